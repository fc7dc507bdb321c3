// RUN: roundtrip %s --fuse --bind-kernels --convert-domains --cancel-relayouts | FileCheck %s

// In a residual block only the network's input crosses. Each kernel writes the border that the next
// one needs, the sum shares the first result with a convolution, and it writes the caller's layout.
// CHECK: func.func @main
// CHECK: %[[IN:.*]] = kernel.relayout %arg0
// CHECK-NOT: kernel.relayout
// CHECK: %[[FIRST:.*]] = kernel.launch @first(%[[IN]], {{.*}} -> tensor<1x16x8x8xi8, #kernel.layout<[0, 2, 3, 1], [0, 0, 1, 1], [0, 0, 1, 1], fill 0>>
// CHECK-NOT: kernel.relayout
// CHECK: %[[SECOND:.*]] = kernel.launch @second(%[[FIRST]],
// CHECK-NEXT: %[[SUM:.*]] = kernel.launch @sum(%[[FIRST]], %[[SECOND]]) {{.*}} -> tensor<1x16x8x8xi16>
// CHECK-NEXT: return %[[SUM]]

!image = tensor<1x16x8x8xi8>
!sums = tensor<1x16x8x8xi32>
!wide = tensor<1x16x8x8xi16>
!weights = tensor<16x16x3x3xi8>
!k = tensor<1x1x1x1xi8>
#same = {dilations = array<i64: 1, 1>, high = array<i64: 1, 1>, low = array<i64: 1, 1>, strides = array<i64: 1, 1>}

func.func @main(%x: !image) -> !wide {
  %w = arith.constant dense<1> : !weights
  %k = arith.constant dense<7> : !k
  %0 = nn.conv %x, %w {groups = 1, node = "first", window = #same} : (!image, !weights) -> !sums
  %1 = nn.rescale half_up %0, %k, %k, %k {max = 127, min = -128, zero_point = 0} : (!sums, !k, !k, !k) -> !image
  %2 = nn.conv %1, %w {groups = 1, node = "second", window = #same} : (!image, !weights) -> !sums
  %3 = nn.rescale half_up %2, %k, %k, %k {max = 127, min = -128, zero_point = 0} : (!sums, !k, !k, !k) -> !image
  %4 = nn.elementwise add %1, %3 {node = "sum"} : (!image, !image) -> !wide
  return %4 : !wide
}
