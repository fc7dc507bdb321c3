// RUN: roundtrip %s --bind-kernels --convert-domains | FileCheck %s
// RUN: not deeploy-opt %s --convert-domains 2>&1 | FileCheck %s --check-prefix=UNBOUND

// The layer keeps its meaning.
// CHECK: kernel.layer @conv
// CHECK: nn.conv

// The weights are packed now. The input crosses to channels last, and the result crosses back.
// CHECK: func.func @main
// CHECK-NEXT: %[[PACKED:.*]] = arith.constant {{.*}} : tensor<4x{{[0-9]+}}xi8>
// CHECK-NEXT: %[[IN:.*]] = kernel.relayout %arg0 {{.*}} to tensor<1x8x6x6xi8, #kernel.layout<[0, 2, 3, 1]>>
// CHECK-NEXT: %[[SUMS:.*]] = kernel.launch @conv(%[[IN]], %[[PACKED]])
// CHECK-NEXT: %[[OUT:.*]] = kernel.relayout %[[SUMS]] {{.*}} to tensor<1x4x4x4xi32>
// CHECK-NEXT: return %[[OUT]]

// UNBOUND: 'nn.conv' op
// UNBOUND: run --bind-kernels first

#valid = {dilations = array<i64: 1, 1>, high = array<i64: 0, 0>, low = array<i64: 0, 0>, strides = array<i64: 1, 1>}
func.func @main(%x: tensor<1x8x6x6xi8>) -> tensor<1x4x4x4xi32> {
  %w = arith.constant dense<3> : tensor<4x8x3x3xi8>
  %0 = nn.conv %x, %w {groups = 1, node = "conv", window = #valid} : (tensor<1x8x6x6xi8>, tensor<4x8x3x3xi8>) -> tensor<1x4x4x4xi32>
  return %0 : tensor<1x4x4x4xi32>
}
