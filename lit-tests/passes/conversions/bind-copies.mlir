// RUN: deeploy-opt %s --split-input-file --bind-kernels --convert-domains --bind-copies | FileCheck %s

// A crossing that is left becomes a launch, named after the layer that it serves.
// CHECK-LABEL: func.func @crossing
// CHECK-NOT: kernel.relayout
// CHECK: %[[IN:.*]] = kernel.launch @conv_input(%arg0) {{.*}} -> tensor<1x8x6x6xi8, #kernel.layout<[0, 2, 3, 1]>>
// CHECK-NEXT: kernel.launch @conv(%[[IN]],
// CHECK-NOT: kernel.relayout
#valid = {dilations = array<i64: 1, 1>, high = array<i64: 0, 0>, low = array<i64: 0, 0>, strides = array<i64: 1, 1>}
func.func @crossing(%x: tensor<1x8x6x6xi8>) -> tensor<1x4x4x4xi32> {
  %w = arith.constant dense<3> : tensor<4x8x3x3xi8>
  %0 = nn.conv %x, %w {groups = 1, node = "conv", window = #valid} : (tensor<1x8x6x6xi8>, tensor<4x8x3x3xi8>) -> tensor<1x4x4x4xi32>
  return %0 : tensor<1x4x4x4xi32>
}

// -----

// The present state is an output, so it is saved before the next state takes its place.
// CHECK-LABEL: func.func @delay
// CHECK-NEXT: %[[OUT:.*]] = kernel.launch @{{.*}}(%arg1)
// CHECK-NEXT: %[[NEXT:.*]] = kernel.launch @{{.*}}(%arg0)
// CHECK-NEXT: return %[[OUT]], %[[NEXT]]
!t = tensor<2xi8>
func.func @delay(%x: !t, %last: !t) -> (!t, !t) attributes {nn.state = [dense<0> : !t]} {
  return %last, %x : !t, !t
}
