// RUN: roundtrip %s --fuse | FileCheck %s
// RUN: deeploy-opt %s --fuse --fuse | FileCheck %s

// The epilogue ends after the requantisation and its clamp. Splats move into the body.
// CHECK-LABEL: @epilogue
// CHECK-NEXT: %[[BIAS:.*]] = arith.constant dense<{{.}}[1, 2]]>
// CHECK-NEXT: %[[LAYER:.*]] = nn.fused %arg0, %arg1, %[[BIAS]] {node = "dense"}
// CHECK-NEXT: ^bb0
// CHECK-NEXT:   nn.matmul
// CHECK-NEXT:   nn.elementwise add
// CHECK-NEXT:   arith.constant dense<3>
// CHECK-NEXT:   nn.rescale
// CHECK-NEXT:   nn.elementwise max
// CHECK-NEXT:   nn.yield
// CHECK-NEXT: }
// CHECK-NEXT: nn.elementwise abs %[[LAYER]]
func.func @epilogue(%x: tensor<1x4xi8>, %w: tensor<4x2xi8>) -> tensor<1x2xi8> {
  %bias = arith.constant dense<[[1, 2]]> : tensor<1x2xi32>
  %k = arith.constant dense<3> : tensor<1x1xi32>
  %0 = nn.matmul %x, %w {node = "dense"} : (tensor<1x4xi8>, tensor<4x2xi8>) -> tensor<1x2xi32>
  %1 = nn.elementwise add %0, %bias : (tensor<1x2xi32>, tensor<1x2xi32>) -> tensor<1x2xi32>
  %2 = nn.rescale half_up %1, %k, %k, %k {min = -128, max = 127, zero_point = 0}
    : (tensor<1x2xi32>, tensor<1x1xi32>, tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x2xi8>
  %3 = nn.elementwise max %2, %k : (tensor<1x2xi8>, tensor<1x1xi32>) -> tensor<1x2xi8>
  %4 = nn.elementwise abs %3 : (tensor<1x2xi8>) -> tensor<1x2xi8>
  return %4 : tensor<1x2xi8>
}

// CHECK-LABEL: @sum_with_two_users
// CHECK-NEXT: nn.reduce
// CHECK-NEXT: nn.elementwise sqrt
// CHECK-NEXT: return
func.func @sum_with_two_users(%x: tensor<4xf32>) -> (tensor<1xf32>, tensor<1xf32>) {
  %0 = nn.reduce add %x along [0] : (tensor<4xf32>) -> tensor<1xf32>
  %1 = nn.elementwise sqrt %0 : (tensor<1xf32>) -> tensor<1xf32>
  return %0, %1 : tensor<1xf32>, tensor<1xf32>
}

// CHECK-LABEL: @diamond
// CHECK-NEXT: nn.fused %arg0
// CHECK-NEXT: ^bb0
// CHECK-NEXT:   nn.transpose
// CHECK-NEXT:   nn.elementwise exp
// CHECK-NEXT:   nn.elementwise tanh
// CHECK-NEXT:   nn.elementwise mul
// CHECK-NEXT:   nn.yield
func.func @diamond(%x: tensor<3x2xf32>) -> tensor<2x3xf32> {
  %0 = nn.transpose %x by [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %1 = nn.elementwise exp %0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = nn.elementwise tanh %1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %3 = nn.elementwise mul %1, %2 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// Fused, the exponential would be computed once for each element that it is repeated to.
// CHECK-LABEL: @smaller_operand
// CHECK-NEXT: nn.elementwise exp
// CHECK-NEXT: nn.elementwise mul
// CHECK-NEXT: return
func.func @smaller_operand(%x: tensor<8xf32>, %scale: tensor<1xf32>) -> tensor<8xf32> {
  %0 = nn.elementwise exp %scale : (tensor<1xf32>) -> tensor<1xf32>
  %1 = nn.elementwise mul %x, %0 : (tensor<8xf32>, tensor<1xf32>) -> tensor<8xf32>
  return %1 : tensor<8xf32>
}

// CHECK-LABEL: @table
// CHECK-NEXT: arith.constant
// CHECK-NEXT: nn.fused
// CHECK:        nn.gather
// CHECK-NEXT:   nn.yield
func.func @table(%x: tensor<8xi8>) -> tensor<8xi8> {
  %table = arith.constant dense<[5, 6, 8]> : tensor<3xi8>
  %0 = nn.elementwise abs %x : (tensor<8xi8>) -> tensor<8xui8>
  %1 = nn.gather %table[%0] along 0 : (tensor<3xi8>, tensor<8xui8>) -> tensor<8xi8>
  return %1 : tensor<8xi8>
}
