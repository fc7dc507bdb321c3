// RUN: roundtrip %s --narrow-types | FileCheck %s

// CHECK-LABEL: @ranges_flow_forward
// CHECK-SAME: (%arg0: tensor<1x2xui8>) -> tensor<1x1xi64>
func.func @ranges_flow_forward(%x: tensor<1x2xui8>) -> tensor<1x1xi64> {
  // CHECK-NEXT: arith.constant {{.*}} : tensor<2x1xi8>
  %w = arith.constant dense<[[-1], [3]]> : tensor<2x1xi64>
  // CHECK-NEXT: nn.matmul {{.*}} -> tensor<1x1xi16>
  %0 = nn.matmul %x, %w : (tensor<1x2xui8>, tensor<2x1xi64>) -> tensor<1x1xi64>
  // CHECK-NEXT: nn.elementwise mul {{.*}} -> tensor<1x1xi32>
  %1 = nn.elementwise mul %0, %0 : (tensor<1x1xi64>, tensor<1x1xi64>) -> tensor<1x1xi64>
  // CHECK-NEXT: nn.elementwise abs {{.*}} -> tensor<1x1xi64>
  %2 = nn.elementwise abs %1 : (tensor<1x1xi64>) -> tensor<1x1xi64>
  return %2 : tensor<1x1xi64>
}

// CHECK-LABEL: @through_a_reshape
func.func @through_a_reshape(%x: tensor<2xi32>) -> tensor<1x2xf32> {
  // CHECK: nn.rescale {{.*}} -> tensor<2xui8>
  %0 = nn.rescale floor %x, %x, %x, %x {min = 0, max = 255, zero_point = 0}
    : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  // CHECK-NEXT: arith.constant dense<[1, 2]> : tensor<2xi64>
  %sizes = arith.constant dense<[1, 2]> : tensor<2xi64>
  // CHECK-NEXT: tensor.reshape {{.*}} -> tensor<1x2xui8>
  %1 = tensor.reshape %0(%sizes) : (tensor<2xi32>, tensor<2xi64>) -> tensor<1x2xi32>
  %2 = nn.elementwise sqrt %1 : (tensor<1x2xi32>) -> tensor<1x2xf32>
  return %2 : tensor<1x2xf32>
}

// A concatenation needs one type, and a padded pool's result depends on its input's.
// CHECK-LABEL: @users_that_fix_the_type
// CHECK-COUNT-2: (tensor<2xi8>) -> tensor<2xi32>
func.func @users_that_fix_the_type(%x: tensor<2xi8>, %y: tensor<2xi32>) {
  %0 = nn.elementwise abs %x : (tensor<2xi8>) -> tensor<2xi32>
  %1 = nn.elementwise identity %x : (tensor<2xi8>) -> tensor<2xi32>
  %2 = tensor.concat dim(0) %0, %y : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  %3 = nn.pool max %1 {size = array<i64: 1>, window = {
    strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 1>, high = array<i64: 0>
  }} : (tensor<2xi32>) -> tensor<3xi32>
  return
}

// CHECK-LABEL: @wrapping
// CHECK-NEXT: nn.elementwise mul {{.*}} -> tensor<2xi16>
func.func @wrapping(%x: tensor<2xi16>) {
  %0 = nn.elementwise mul %x, %x : (tensor<2xi16>, tensor<2xi16>) -> tensor<2xi16>
  return
}
