// Layers reach the forms that they have when they are imported from TFLite.
// RUN: deeploy-opt %s --tosa-to-nn --split-input-file | FileCheck %s

// CHECK-LABEL: @strided_conv(
// CHECK-NOT: extract_slice
// CHECK: %[[CENTRED:.*]] = nn.elementwise sub %arg0
// CHECK: %[[SUMS:.*]] = nn.conv %[[CENTRED]]
// CHECK: %[[BIASED:.*]] = nn.elementwise add %[[SUMS]]
// CHECK: %[[Y:.*]] = nn.rescale double %[[BIASED]]{{.*}} {max = 90, min = 0, zero_point = 0}
// CHECK-NEXT: return %[[Y]] : tensor<1x2x2x2xi8>
func.func @strided_conv(%x: tensor<?x4x4x2xi8>) -> tensor<?x2x2x2xi8> {
  %0 = tosa.const_shape {values = dense<[0, 0, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %1 = tosa.const_shape {values = dense<[-1, 3, 3, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %2 = tosa.slice %x, %0, %1 : (tensor<?x4x4x2xi8>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<?x3x3x2xi8>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = "tosa.const"() <{values = dense<[[[[1, 2]]], [[[3, 4]]]]> : tensor<2x1x1x2xi8>}> : () -> tensor<2x1x1x2xi8>
  %5 = "tosa.const"() <{values = dense<[5, 6]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %6 = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.conv2d %2, %4, %5, %6, %3 {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>} : (tensor<?x3x3x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x2x2x2xi32>
  %8 = "tosa.const"() <{values = dense<[1073741824, 1500000000]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %9 = "tosa.const"() <{values = dense<[35, 36]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %10 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %11 = tosa.rescale %7, %8, %9, %10, %3 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<?x2x2x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<?x2x2x2xi8>
  %12 = tosa.clamp %11 {min_val = 0 : i8, max_val = 90 : i8} : (tensor<?x2x2x2xi8>) -> tensor<?x2x2x2xi8>
  return %12 : tensor<?x2x2x2xi8>
}

// -----

// CHECK-LABEL: @dense(
// CHECK: %[[SUMS:.*]] = nn.matmul {{.*}} : (tensor<3x2xi16>, tensor<2x2xi8>)
// CHECK: %[[BIASED:.*]] = nn.elementwise add %[[SUMS]]
// CHECK: %[[Y:.*]] = nn.rescale double %[[BIASED]]{{.*}} {max = 90, min = 0, zero_point = 0}
// CHECK: tensor.reshape %[[Y]]
func.func @dense(%x: tensor<3x1x1x2xi8>) -> tensor<3x1x1x2xi8> {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %1 = "tosa.const"() <{values = dense<[[[[1, 2]]], [[[3, 4]]]]> : tensor<2x1x1x2xi8>}> : () -> tensor<2x1x1x2xi8>
  %2 = "tosa.const"() <{values = dense<[5, 6]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %3 = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.conv2d %x, %1, %2, %3, %0 {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<3x1x1x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<3x1x1x2xi32>
  %5 = "tosa.const"() <{values = dense<[1073741824, 1500000000]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %6 = "tosa.const"() <{values = dense<[35, 36]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %7 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %8 = tosa.rescale %4, %5, %6, %7, %0 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<3x1x1x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<3x1x1x2xi8>
  %9 = tosa.clamp %8 {min_val = 0 : i8, max_val = 90 : i8} : (tensor<3x1x1x2xi8>) -> tensor<3x1x1x2xi8>
  return %9 : tensor<3x1x1x2xi8>
}

// -----

// CHECK-LABEL: @clamp_of_a_shared_tensor(
// CHECK: nn.rescale {{.*}} {max = 127, min = -128,
// CHECK: nn.elementwise max
// CHECK: nn.elementwise min
func.func @clamp_of_a_shared_tensor(%x: tensor<1x2x2x2xi8>) -> tensor<2x2x2x2xi8> {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %1 = "tosa.const"() <{values = dense<[[[[1, 2]]], [[[3, 4]]]]> : tensor<2x1x1x2xi8>}> : () -> tensor<2x1x1x2xi8>
  %2 = "tosa.const"() <{values = dense<[5, 6]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %3 = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.conv2d %x, %1, %2, %3, %0 {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x2x2x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x2xi32>
  %5 = "tosa.const"() <{values = dense<[1073741824, 1500000000]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %6 = "tosa.const"() <{values = dense<[35, 36]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %7 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %8 = tosa.rescale %4, %5, %6, %7, %0 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x2x2x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x2x2x2xi8>
  %9 = tosa.clamp %8 {min_val = 0 : i8, max_val = 90 : i8} : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  %10 = tosa.concat %8, %9 {axis = 0 : i32} : (tensor<1x2x2x2xi8>, tensor<1x2x2x2xi8>) -> tensor<2x2x2x2xi8>
  return %10 : tensor<2x2x2x2xi8>
}

// -----

// CHECK-LABEL: @chain_on_8_bits(
// CHECK-NOT: nn.rescale
// CHECK: %[[Y:.*]] = nn.gather {{.*}} : (tensor<256xi32>,
// CHECK-NEXT: return %[[Y]]
func.func @chain_on_8_bits(%x: tensor<8xi8>) -> tensor<8xi32> {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %1 = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %2 = "tosa.const"() <{values = dense<10> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = "tosa.const"() <{values = dense<4> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.rescale %x, %1, %2, %3, %0 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<8xi32>
  %5 = "tosa.const"() <{values = dense<1234567890> : tensor<1xi32>}> : () -> tensor<1xi32>
  %6 = "tosa.const"() <{values = dense<33> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.rescale %4, %5, %6, %0, %0 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<8xi32>
  return %7 : tensor<8xi32>
}

// -----

// CHECK-LABEL: @chain_on_a_difference(
// CHECK: nn.reduce max
// CHECK: %[[Y:.*]] = nn.gather {{.*}} : (tensor<511x
// CHECK-NEXT: return %[[Y]]
func.func @chain_on_a_difference(%x: tensor<8xi8>) -> tensor<8xi32> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.cast %x : (tensor<8xi8>) -> tensor<8xi32>
  %1 = tosa.reduce_max %0 {axis = 0 : i32} : (tensor<8xi32>) -> tensor<1xi32>
  %2 = tosa.sub %0, %1 : (tensor<8xi32>, tensor<1xi32>) -> tensor<8xi32>
  %3 = tosa.mul %2, %2, %zero : (tensor<8xi32>, tensor<8xi32>, tensor<1xi8>) -> tensor<8xi32>
  %4 = tosa.add %3, %2 : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
  return %4 : tensor<8xi32>
}
