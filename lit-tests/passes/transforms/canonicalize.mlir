// RUN: roundtrip %s --canonicalize | FileCheck %s
// RUN: deeploy-opt %s --canonicalize --canonicalize | FileCheck %s

// CHECK-LABEL: @constant_operands
// CHECK-NEXT: %[[SQUARES:.*]] = arith.constant {node = "square"} dense<[4, 9]> : tensor<2xi16>
// CHECK-NEXT: return %[[SQUARES]]
func.func @constant_operands() -> tensor<2xi16> {
  %c = arith.constant dense<[2, -3]> : tensor<2xi8>
  %0 = nn.elementwise mul %c, %c {node = "square"} : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi16>
  return %0 : tensor<2xi16>
}

// CHECK-LABEL: @constant_by_range
// CHECK-NEXT: arith.constant dense<true> : tensor<2xi1>
// CHECK-NEXT: arith.constant dense<> : tensor<0xf32>
// CHECK-NEXT: return
func.func @constant_by_range(%x: tensor<2xui8>, %none: tensor<0xf32>) -> (tensor<2xi1>, tensor<0xf32>) {
  %c = arith.constant dense<256> : tensor<1xi32>
  %0 = nn.elementwise less %x, %c : (tensor<2xui8>, tensor<1xi32>) -> tensor<2xi1>
  %1 = nn.elementwise exp %none : (tensor<0xf32>) -> tensor<0xf32>
  return %0, %1 : tensor<2xi1>, tensor<0xf32>
}

// CHECK-LABEL: @dimension
// CHECK-NEXT: %[[AXIS:.*]] = arith.constant 0 : index
// CHECK-NEXT: %[[OPEN:.*]] = shape.extent %[[AXIS]] {cube_shape_buffer_idx = 1}
// CHECK-NEXT: %[[THREE:.*]] = arith.constant 3 : index
// CHECK-NEXT: %[[FIVE:.*]] = arith.constant 5 : index
// CHECK-NEXT: return %[[OPEN]], %[[THREE]], %[[FIVE]]
func.func @dimension(%a: tensor<5xi8>, %b: tensor<?x3xi8>) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = tensor.dim %b, %c0 : tensor<?x3xi8>
  %1 = tensor.dim %b, %c1 : tensor<?x3xi8>
  %2 = shape.extent %c0 {cube_shape_buffer_idx = 0}
  return %0, %1, %2 : index, index, index
}

// CHECK-LABEL: @identity
// CHECK-NEXT: return %arg0
func.func @identity(%x: tensor<2x3xui8>) -> tensor<2x3xui8> {
  %zero = arith.constant dense<0> : tensor<1x1xi8>
  %0 = nn.elementwise max %x, %zero : (tensor<2x3xui8>, tensor<1x1xi8>) -> tensor<2x3xui8>
  %1 = tensor.extract_slice %0[0, 0] [2, 3] [1, 1] : tensor<2x3xui8> to tensor<2x3xui8>
  %2 = tensor.concat dim(0) %1 : (tensor<2x3xui8>) -> tensor<2x3xui8>
  return %2 : tensor<2x3xui8>
}

// Adding zero turns -0.0 into 0.0, and a square transpose keeps only the type.
// CHECK-LABEL: @not_identity
// CHECK: nn.elementwise add
// CHECK: nn.transpose
func.func @not_identity(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x1xf32>
  %0 = nn.elementwise add %x, %zero : (tensor<2x2xf32>, tensor<1x1xf32>) -> tensor<2x2xf32>
  %1 = nn.transpose %0 by [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: @reshapes
// CHECK-NEXT: arith.constant dense<[3, 2]>
// CHECK-NEXT: %[[DIRECT:.*]] = tensor.reshape %arg0
// CHECK-NEXT: return %[[DIRECT]], %arg0
func.func @reshapes(%x: tensor<2x3xi8>) -> (tensor<3x2xi8>, tensor<2x3xi8>) {
  %flat = arith.constant dense<6> : tensor<1xi64>
  %tall = arith.constant dense<[3, 2]> : tensor<2xi64>
  %wide = arith.constant dense<[2, 3]> : tensor<2xi64>
  %0 = tensor.reshape %x(%flat) : (tensor<2x3xi8>, tensor<1xi64>) -> tensor<6xi8>
  %1 = tensor.reshape %0(%tall) : (tensor<6xi8>, tensor<2xi64>) -> tensor<3x2xi8>
  %2 = tensor.reshape %0(%wide) : (tensor<6xi8>, tensor<2xi64>) -> tensor<2x3xi8>
  return %1, %2 : tensor<3x2xi8>, tensor<2x3xi8>
}

// CHECK-LABEL: @transposes
// CHECK-NEXT: %[[ONE:.*]] = nn.transpose %arg0 by [2, 1, 0]
// CHECK-NEXT: return %[[ONE]], %arg0
func.func @transposes(%x: tensor<2x3x4xi8>) -> (tensor<4x3x2xi8>, tensor<2x3x4xi8>) {
  %0 = nn.transpose %x by [1, 2, 0] : (tensor<2x3x4xi8>) -> tensor<3x4x2xi8>
  %1 = nn.transpose %0 by [1, 0, 2] : (tensor<3x4x2xi8>) -> tensor<4x3x2xi8>
  %2 = nn.transpose %0 by [2, 0, 1] : (tensor<3x4x2xi8>) -> tensor<2x3x4xi8>
  return %1, %2 : tensor<4x3x2xi8>, tensor<2x3x4xi8>
}

// CHECK-LABEL: @transpose_of_unit_axes
// CHECK-NEXT: arith.constant dense<[2, 3, 1]>
// CHECK-NEXT: tensor.reshape %arg0
// CHECK-NEXT: return
func.func @transpose_of_unit_axes(%x: tensor<1x2x3xi8>) -> tensor<2x3x1xi8> {
  %0 = nn.transpose %x by [1, 2, 0] : (tensor<1x2x3xi8>) -> tensor<2x3x1xi8>
  return %0 : tensor<2x3x1xi8>
}

// The second convolution pads with another value, so it cannot take the padding over.
// CHECK-LABEL: @padded_conv
// CHECK: %[[PADDED:.*]] = tensor.pad
// CHECK: nn.conv %arg0, %arg1 {groups = 1, pad_value = 5, {{.*}} high = array<i64: 2>, low = array<i64: 1>
// CHECK: nn.conv %[[PADDED]], %arg1
func.func @padded_conv(%x: tensor<1x1x4xi8>, %w: tensor<1x1x3xi8>) -> (tensor<1x1x5xi32>, tensor<1x1x6xi32>) {
  %five = arith.constant 5 : i8
  %padded = tensor.pad %x low[0, 0, 1] high[0, 0, 2] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %five : i8
  } : tensor<1x1x4xi8> to tensor<1x1x7xi8>
  %0 = nn.conv %padded, %w {groups = 1, window = {
    strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>
  }} : (tensor<1x1x7xi8>, tensor<1x1x3xi8>) -> tensor<1x1x5xi32>
  %1 = nn.conv %padded, %w {groups = 1, window = {
    strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 1>, high = array<i64: 0>
  }} : (tensor<1x1x7xi8>, tensor<1x1x3xi8>) -> tensor<1x1x6xi32>
  return %0, %1 : tensor<1x1x5xi32>, tensor<1x1x6xi32>
}

// The columns of the weight sum to 4 and 6.
// CHECK-LABEL: @zero_point_of_matmul
// CHECK: %[[RAW:.*]] = nn.matmul %arg0
// CHECK-NEXT: %[[CORRECTION:.*]] = arith.constant dense<{{.}}[-40, -60]]>
// CHECK-NEXT: nn.elementwise add %[[RAW]], %[[CORRECTION]]
func.func @zero_point_of_matmul(%x: tensor<3x2xui8>) -> tensor<3x2xi32> {
  %zero = arith.constant dense<10> : tensor<1x1xui8>
  %w = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %0 = nn.elementwise sub %x, %zero : (tensor<3x2xui8>, tensor<1x1xui8>) -> tensor<3x2xi16>
  %1 = nn.matmul %0, %w : (tensor<3x2xi16>, tensor<2x2xi8>) -> tensor<3x2xi32>
  return %1 : tensor<3x2xi32>
}

// The filters sum to 3 and 7, and the padding now holds the zero point.
// CHECK-LABEL: @zero_point_of_conv
// CHECK: nn.conv %arg0, {{.*}} pad_value = -2,
// CHECK-NEXT: arith.constant dense<{{..}}[6], [14]]]> : tensor<1x2x1xi32>
func.func @zero_point_of_conv(%x: tensor<1x1x4xi8>) -> tensor<1x2x4xi32> {
  %zero = arith.constant dense<-2> : tensor<1x1x1xi8>
  %w = arith.constant dense<[[[1, 2]], [[3, 4]]]> : tensor<2x1x2xi8>
  %0 = nn.elementwise sub %x, %zero : (tensor<1x1x4xi8>, tensor<1x1x1xi8>) -> tensor<1x1x4xi16>
  %1 = nn.conv %0, %w {groups = 1, window = {
    strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 1>, high = array<i64: 0>
  }} : (tensor<1x1x4xi16>, tensor<2x1x2xi8>) -> tensor<1x2x4xi32>
  return %1 : tensor<1x2x4xi32>
}

// CHECK-LABEL: @zero_point_that_wraps
// CHECK: %[[WRAPPED:.*]] = nn.elementwise sub
// CHECK-NEXT: nn.matmul %[[WRAPPED]]
func.func @zero_point_that_wraps(%x: tensor<1x2xi8>) -> tensor<1x1xi32> {
  %zero = arith.constant dense<10> : tensor<1x1xi8>
  %w = arith.constant dense<[[1], [3]]> : tensor<2x1xi8>
  %0 = nn.elementwise sub %x, %zero : (tensor<1x2xi8>, tensor<1x1xi8>) -> tensor<1x2xi8>
  %1 = nn.matmul %0, %w : (tensor<1x2xi8>, tensor<2x1xi8>) -> tensor<1x1xi32>
  return %1 : tensor<1x1xi32>
}

// CHECK-LABEL: @dead(%arg0: tensor<2xf32>, %arg1: i8)
// CHECK-NEXT: return
func.func @dead(%x: tensor<2xf32>, %unused: i8) {
  %0 = nn.fused %x : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    %1 = nn.elementwise exp %a : (tensor<2xf32>) -> tensor<2xf32>
    nn.yield %1 : tensor<2xf32>
  }
  return
}
