// Each op on constants, which fold. The expected values are worked out from the specification.
// RUN: deeploy-opt %s --tosa-to-nn | FileCheck %s
// RUN: roundtrip-upstream %s

// CHECK-LABEL: @integers(
func.func @integers() -> (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<5xi32>, tensor<3xi8>, tensor<2xi8>) {
  %0 = "tosa.const"() <{values = dense<[-7, 6, 100]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %1 = "tosa.const"() <{values = dense<[2, -4, 3]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %2 = "tosa.const"() <{values = dense<[1, 2, 3]> : tensor<3xi32>}> : () -> tensor<3xi32>
  // CHECK: dense<[7, 6, 100]> : tensor<3xi32>
  %3 = tosa.abs %0 : (tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[-5, 2, 103]> : tensor<3xi32>
  %4 = tosa.add %0, %1 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[-9, 10, 97]> : tensor<3xi32>
  %5 = tosa.sub %0, %1 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[-3, -1, 33]> : tensor<3xi32>
  %6 = tosa.intdiv %0, %1 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[2, 6, 100]> : tensor<3xi32>
  %7 = tosa.maximum %0, %1 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[-7, -4, 3]> : tensor<3xi32>
  %8 = tosa.minimum %0, %1 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[0, 4, 0]> : tensor<3xi32>
  %9 = tosa.bitwise_and %0, %1 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[-5, -2, 103]> : tensor<3xi32>
  %10 = tosa.bitwise_or %0, %1 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[-5, -6, 103]> : tensor<3xi32>
  %11 = tosa.bitwise_xor %0, %1 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[6, -7, -101]> : tensor<3xi32>
  %12 = tosa.bitwise_not %0 : (tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[-14, 24, 800]> : tensor<3xi32>
  %13 = tosa.logical_left_shift %0, %2 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[2147483644, 1, 12]> : tensor<3xi32>
  %14 = tosa.logical_right_shift %0, %2 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[-4, 1, 12]> : tensor<3xi32>
  %15 = tosa.arithmetic_right_shift %0, %2 {round = false} : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  // CHECK: dense<[-3, 2, 13]> : tensor<3xi32>
  %16 = tosa.arithmetic_right_shift %0, %2 {round = true} : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  %17 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // CHECK: dense<[-14, -24, 300]> : tensor<3xi32>
  %18 = tosa.mul %0, %1, %17 : (tensor<3xi32>, tensor<3xi32>, tensor<1xi8>) -> tensor<3xi32>
  %19 = "tosa.const"() <{values = dense<2> : tensor<1xi8>}> : () -> tensor<1xi8>
  // CHECK: dense<[-3, -6, 75]> : tensor<3xi32>
  %20 = tosa.mul %0, %1, %19 : (tensor<3xi32>, tensor<3xi32>, tensor<1xi8>) -> tensor<3xi32>
  %21 = "tosa.const"() <{values = dense<[0, -1, 256, 65536, 2147483647]> : tensor<5xi32>}> : () -> tensor<5xi32>
  // CHECK: dense<[32, 0, 23, 15, 1]> : tensor<5xi32>
  %22 = tosa.clz %21 : (tensor<5xi32>) -> tensor<5xi32>
  %23 = "tosa.const"() <{values = dense<[-7, 6, 100]> : tensor<3xi8>}> : () -> tensor<3xi8>
  // CHECK: dense<[-5, 6, 9]> : tensor<3xi8>
  %24 = tosa.clamp %23 {min_val = -5 : i8, max_val = 9 : i8} : (tensor<3xi8>) -> tensor<3xi8>
  %25 = "tosa.const"() <{values = dense<[-128, 5]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %26 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %27 = "tosa.const"() <{values = dense<2> : tensor<1xi8>}> : () -> tensor<1xi8>
  // CHECK: dense<[127, -2]> : tensor<2xi8>
  %28 = tosa.negate %25, %26, %27 : (tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %18, %20, %22, %24, %28 : tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<5xi32>, tensor<3xi8>, tensor<2xi8>
}

// CHECK-LABEL: @truth(
func.func @truth() -> (tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi32>, tensor<1xi1>, tensor<1xi1>) {
  %0 = "tosa.const"() <{values = dense<[1, 2, 3]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %1 = "tosa.const"() <{values = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
  // CHECK: dense<[false, true, false]> : tensor<3xi1>
  %2 = tosa.equal %0, %1 : (tensor<3xi32>, tensor<1xi32>) -> tensor<3xi1>
  // CHECK: dense<[false, false, true]> : tensor<3xi1>
  %3 = tosa.greater %0, %1 : (tensor<3xi32>, tensor<1xi32>) -> tensor<3xi1>
  // CHECK: dense<[false, true, true]> : tensor<3xi1>
  %4 = tosa.greater_equal %0, %1 : (tensor<3xi32>, tensor<1xi32>) -> tensor<3xi1>
  %5 = "tosa.const"() <{values = dense<[true, true, false]> : tensor<3xi1>}> : () -> tensor<3xi1>
  %6 = "tosa.const"() <{values = dense<[true, false, false]> : tensor<3xi1>}> : () -> tensor<3xi1>
  // CHECK: dense<[true, false, false]> : tensor<3xi1>
  %7 = tosa.logical_and %5, %6 : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  // CHECK: dense<[true, true, false]> : tensor<3xi1>
  %8 = tosa.logical_or %5, %6 : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  // CHECK: dense<[false, true, false]> : tensor<3xi1>
  %9 = tosa.logical_xor %5, %6 : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  // CHECK: dense<[false, false, true]> : tensor<3xi1>
  %10 = tosa.logical_not %5 : (tensor<3xi1>) -> tensor<3xi1>
  // CHECK: dense<[1, 2, 2]> : tensor<3xi32>
  %11 = tosa.select %5, %0, %1 : (tensor<3xi1>, tensor<3xi32>, tensor<1xi32>) -> tensor<3xi32>
  // CHECK: dense<false> : tensor<1xi1>
  %12 = tosa.reduce_all %5 {axis = 0 : i32} : (tensor<3xi1>) -> tensor<1xi1>
  // CHECK: dense<true> : tensor<1xi1>
  %13 = tosa.reduce_any %5 {axis = 0 : i32} : (tensor<3xi1>) -> tensor<1xi1>
  return %2, %3, %4, %7, %8, %9, %10, %11, %12, %13 : tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi32>, tensor<1xi1>, tensor<1xi1>
}

// CHECK-LABEL: @floats(
func.func @floats() -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<4xi8>, tensor<2xi8>, tensor<2xf32>) {
  %0 = "tosa.const"() <{values = dense<[0.25, 4.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // CHECK: dense<[1.0, 4.0]> : tensor<2xf32>
  %2 = tosa.ceil %0 : (tensor<2xf32>) -> tensor<2xf32>
  // CHECK: dense<[0.0, 4.0]> : tensor<2xf32>
  %3 = tosa.floor %0 : (tensor<2xf32>) -> tensor<2xf32>
  // CHECK: dense<[4.0, 0.25]> : tensor<2xf32>
  %4 = tosa.reciprocal %0 : (tensor<2xf32>) -> tensor<2xf32>
  // CHECK: dense<[2.0, 0.5]> : tensor<2xf32>
  %5 = tosa.rsqrt %0 : (tensor<2xf32>) -> tensor<2xf32>
  %6 = "tosa.const"() <{values = dense<2.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // CHECK: dense<[0.0625, 16.0]> : tensor<2xf32>
  %7 = tosa.pow %0, %6 : (tensor<2xf32>, tensor<1xf32>) -> tensor<2xf32>
  // CHECK: dense<[-0.25, -4.0]> : tensor<2xf32>
  %8 = tosa.negate %0, %1, %1 : (tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
  %9 = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // CHECK: dense<2.7182{{[0-9]*}}> : tensor<1xf32>
  %10 = tosa.exp %9 : (tensor<1xf32>) -> tensor<1xf32>
  // CHECK: dense<0.8414{{[0-9]*}}> : tensor<1xf32>
  %11 = tosa.sin %9 : (tensor<1xf32>) -> tensor<1xf32>
  // CHECK: dense<0.5403{{[0-9]*}}> : tensor<1xf32>
  %12 = tosa.cos %9 : (tensor<1xf32>) -> tensor<1xf32>
  // CHECK: dense<0.7615{{[0-9]*}}> : tensor<1xf32>
  %13 = tosa.tanh %9 : (tensor<1xf32>) -> tensor<1xf32>
  // CHECK: dense<0.8427{{[0-9]*}}> : tensor<1xf32>
  %14 = tosa.erf %9 : (tensor<1xf32>) -> tensor<1xf32>
  // CHECK: dense<0.7310{{[0-9]*}}> : tensor<1xf32>
  %15 = tosa.sigmoid %9 : (tensor<1xf32>) -> tensor<1xf32>
  %16 = "tosa.const"() <{values = dense<2.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // CHECK: dense<0.6931{{[0-9]*}}> : tensor<1xf32>
  %17 = tosa.log %16 : (tensor<1xf32>) -> tensor<1xf32>
  %18 = "tosa.const"() <{values = dense<[0.5, 1.5, -2.5, 300.0]> : tensor<4xf32>}> : () -> tensor<4xf32>
  // CHECK: dense<[0, 2, -2, 127]> : tensor<4xi8>
  %19 = tosa.cast %18 : (tensor<4xf32>) -> tensor<4xi8>
  %20 = "tosa.const"() <{values = dense<[300, -1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  // CHECK: dense<[44, -1]> : tensor<2xi8>
  %21 = tosa.cast %20 : (tensor<2xi32>) -> tensor<2xi8>
  %22 = "tosa.const"() <{values = dense<[1.5, -0.25]> : tensor<2xf16>}> : () -> tensor<2xf16>
  // CHECK: dense<[1.5, -0.25]> : tensor<2xf32>
  %23 = tosa.cast %22 : (tensor<2xf16>) -> tensor<2xf32>
  return %2, %3, %4, %5, %7, %8, %10, %11, %12, %13, %14, %15, %17, %19, %21, %23 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<4xi8>, tensor<2xi8>, tensor<2xf32>
}

// CHECK-LABEL: @nans(
func.func @nans() -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<i32>, tensor<i32>, tensor<1x1x2x1xf32>) {
  %0 = "tosa.const"() <{values = dense<[1.0, 0x7FC00000, 3.0]> : tensor<3xf32>}> : () -> tensor<3xf32>
  %1 = "tosa.const"() <{values = dense<2.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // CHECK: dense<[2.0, 0x7FC00000, 3.0]> : tensor<3xf32>
  %2 = tosa.maximum %0, %1 : (tensor<3xf32>, tensor<1xf32>) -> tensor<3xf32>
  // CHECK: dense<[2.0, 2.0, 3.0]> : tensor<3xf32>
  %3 = tosa.maximum %0, %1 {nan_mode = IGNORE} : (tensor<3xf32>, tensor<1xf32>) -> tensor<3xf32>
  // CHECK: dense<[1.0, 0.0, 2.0]> : tensor<3xf32>
  %4 = tosa.clamp %0 {min_val = 0.0 : f32, max_val = 2.0 : f32, nan_mode = IGNORE} : (tensor<3xf32>) -> tensor<3xf32>
  // CHECK: dense<0x7FC00000> : tensor<1xf32>
  %5 = tosa.reduce_min %0 {axis = 0 : i32} : (tensor<3xf32>) -> tensor<1xf32>
  // CHECK: dense<1.0> : tensor<1xf32>
  %6 = tosa.reduce_min %0 {axis = 0 : i32, nan_mode = IGNORE} : (tensor<3xf32>) -> tensor<1xf32>
  // CHECK: dense<1> : tensor<i32>
  %7 = tosa.argmax %0 {axis = 0 : i32} : (tensor<3xf32>) -> tensor<i32>
  // CHECK: dense<2> : tensor<i32>
  %8 = tosa.argmax %0 {axis = 0 : i32, nan_mode = IGNORE} : (tensor<3xf32>) -> tensor<i32>
  %9 = "tosa.const"() <{values = dense<[[[[0x7FC00000], [0x7FC00000], [3.0]]]]> : tensor<1x1x3x1xf32>}> : () -> tensor<1x1x3x1xf32>
  // CHECK{LITERAL}: dense<[[[[0x7FC00000], [3.0]]]]> : tensor<1x1x2x1xf32>
  %10 = tosa.max_pool2d %9 {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, nan_mode = IGNORE} : (tensor<1x1x3x1xf32>) -> tensor<1x1x2x1xf32>
  return %2, %3, %4, %5, %6, %7, %8, %10 : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<i32>, tensor<i32>, tensor<1x1x2x1xf32>
}

// CHECK-LABEL: @rescale(
func.func @rescale() -> (tensor<3xi8>, tensor<3xi8>, tensor<2xi16>, tensor<2xi8>, tensor<2xui8>) {
  %0 = "tosa.const"() <{values = dense<[5, -6, 2000]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %1 = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %2 = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %4 = "tosa.const"() <{values = dense<10> : tensor<1xi8>}> : () -> tensor<1xi8>
  // CHECK: dense<[11, 9, 127]> : tensor<3xi8>
  %5 = tosa.rescale %0, %1, %2, %3, %4 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<3xi8>
  // CHECK: dense<[12, 8, 127]> : tensor<3xi8>
  %6 = tosa.rescale %0, %1, %2, %3, %4 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<3xi8>
  %7 = "tosa.const"() <{values = dense<[8589934592, -3]> : tensor<2xi48>}> : () -> tensor<2xi48>
  %8 = "tosa.const"() <{values = dense<[16384, 24576]> : tensor<2xi16>}> : () -> tensor<2xi16>
  %9 = "tosa.const"() <{values = dense<[34, 15]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %10 = "tosa.const"() <{values = dense<0> : tensor<1xi48>}> : () -> tensor<1xi48>
  %11 = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  // CHECK: dense<[8192, -2]> : tensor<2xi16>
  %12 = tosa.rescale %7, %8, %9, %10, %11 {scale32 = false, rounding_mode = SINGLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<2xi48>, tensor<2xi16>, tensor<2xi8>, tensor<1xi48>, tensor<1xi16>) -> tensor<2xi16>
  %13 = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %14 = "tosa.const"() <{values = dense<[-1, 0]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %15 = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %16 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // CHECK: dense<[127, -128]> : tensor<2xi8>
  %17 = tosa.rescale %14, %1, %13, %15, %16 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = true, output_unsigned = false} : (tensor<2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  // CHECK: dense<[127, 128]> : tensor<2xui8>
  %18 = tosa.rescale %14, %1, %13, %16, %15 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = true} : (tensor<2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xui8>
  return %5, %6, %12, %17, %18 : tensor<3xi8>, tensor<3xi8>, tensor<2xi16>, tensor<2xi8>, tensor<2xui8>
}

// CHECK-LABEL: @layers(
func.func @layers() -> (tensor<1x2x2x1xi32>, tensor<1x2x1x2xi32>, tensor<1x1x1x1x1xi32>, tensor<1x1x5x1xi32>, tensor<1x2x1xi32>, tensor<1x1x2x1xi8>, tensor<1x1x2x1xi8>, tensor<2x1xi32>, tensor<1x3xi32>, tensor<2xi32>, tensor<1xf32>) {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %1 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = "tosa.const"() <{values = dense<[[[[1], [2], [3]], [[4], [5], [6]]]]> : tensor<1x2x3x1xi8>}> : () -> tensor<1x2x3x1xi8>
  %3 = "tosa.const"() <{values = dense<10> : tensor<1xi32>}> : () -> tensor<1xi32>
  %4 = "tosa.const"() <{values = dense<[[[[2], [4]]]]> : tensor<1x1x2x1xi8>}> : () -> tensor<1x1x2x1xi8>
  // CHECK{LITERAL}: dense<[[[[10], [17]], [[19], [29]]]]> : tensor<1x2x2x1xi32>
  %5 = tosa.conv2d %2, %4, %3, %1, %1 {acc_type = i32, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 2>, dilation = array<i64: 1, 1>} : (tensor<1x2x3x1xi8>, tensor<1x1x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x1xi32>
  %6 = "tosa.const"() <{values = dense<[[[[1, 2]], [[1, 4]]]]> : tensor<1x2x1x2xi8>}> : () -> tensor<1x2x1x2xi8>
  // CHECK{LITERAL}: dense<[[[[14, 24]], [[20, 42]]]]> : tensor<1x2x1x2xi32>
  %7 = tosa.depthwise_conv2d %2, %6, %3, %0, %0 {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 2>} : (tensor<1x2x3x1xi8>, tensor<1x2x1x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x1x2xi32>
  %8 = "tosa.const"() <{values = dense<[[[[[1]]], [[[2]]]]]> : tensor<1x2x1x1x1xi8>}> : () -> tensor<1x2x1x1x1xi8>
  %9 = "tosa.const"() <{values = dense<[[[[[2]]], [[[4]]]]]> : tensor<1x2x1x1x1xi8>}> : () -> tensor<1x2x1x1x1xi8>
  // CHECK: dense<20> : tensor<1x1x1x1x1xi32>
  %10 = tosa.conv3d %8, %9, %3, %0, %0 {acc_type = i32, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>, dilation = array<i64: 1, 1, 1>} : (tensor<1x2x1x1x1xi8>, tensor<1x2x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x1x1xi32>
  %11 = "tosa.const"() <{values = dense<[[[[2], [3]]]]> : tensor<1x1x2x1xi8>}> : () -> tensor<1x1x2x1xi8>
  // CHECK{LITERAL}: dense<[[[[10], [12], [14], [14], [18]]]]> : tensor<1x1x5x1xi32>
  %12 = tosa.transpose_conv2d %11, %4, %3, %1, %0 {acc_type = i32, out_pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x2x1xi8>, tensor<1x1x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x5x1xi32>
  %13 = "tosa.const"() <{values = dense<[[[1, 2], [3, 4]]]> : tensor<1x2x2xi8>}> : () -> tensor<1x2x2xi8>
  %14 = "tosa.const"() <{values = dense<[[[2], [5]]]> : tensor<1x2x1xi8>}> : () -> tensor<1x2x1xi8>
  // CHECK{LITERAL}: dense<[[[5], [19]]]> : tensor<1x2x1xi32>
  %15 = tosa.matmul %13, %14, %1, %0 : (tensor<1x2x2xi8>, tensor<1x2x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x1xi32>
  %16 = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  // CHECK{LITERAL}: dense<[[[[-2], [0]]]]> : tensor<1x1x2x1xi8>
  %17 = tosa.avg_pool2d %2, %16, %1 {acc_type = i32, kernel = array<i64: 2, 2>, stride = array<i64: 1, 2>, pad = array<i64: 0, 0, 1, 0>} : (tensor<1x2x3x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x2x1xi8>
  // CHECK{LITERAL}: dense<[[[[4], [6]]]]> : tensor<1x1x2x1xi8>
  %18 = tosa.max_pool2d %2 {kernel = array<i64: 2, 2>, stride = array<i64: 1, 2>, pad = array<i64: 0, 0, 1, 0>} : (tensor<1x2x3x1xi8>) -> tensor<1x1x2x1xi8>
  %19 = "tosa.const"() <{values = dense<[[2, 5, 5], [4, 3, -1]]> : tensor<2x3xi32>}> : () -> tensor<2x3xi32>
  // CHECK{LITERAL}: dense<[[12], [6]]> : tensor<2x1xi32>
  %20 = tosa.reduce_sum %19 {axis = 1 : i32} : (tensor<2x3xi32>) -> tensor<2x1xi32>
  // CHECK{LITERAL}: dense<[[4, 5, 5]]> : tensor<1x3xi32>
  %21 = tosa.reduce_max %19 {axis = 0 : i32} : (tensor<2x3xi32>) -> tensor<1x3xi32>
  // CHECK: dense<[1, 0]> : tensor<2xi32>
  %22 = tosa.argmax %19 {axis = 1 : i32} : (tensor<2x3xi32>) -> tensor<2xi32>
  %23 = "tosa.const"() <{values = dense<[2.0, -1.5]> : tensor<2xf32>}> : () -> tensor<2xf32>
  // CHECK: dense<-3.0> : tensor<1xf32>
  %24 = tosa.reduce_product %23 {axis = 0 : i32} : (tensor<2xf32>) -> tensor<1xf32>
  return %5, %7, %10, %12, %15, %17, %18, %20, %21, %22, %24 : tensor<1x2x2x1xi32>, tensor<1x2x1x2xi32>, tensor<1x1x1x1x1xi32>, tensor<1x1x5x1xi32>, tensor<1x2x1xi32>, tensor<1x1x2x1xi8>, tensor<1x1x2x1xi8>, tensor<2x1xi32>, tensor<1x3xi32>, tensor<2xi32>, tensor<1xf32>
}

// CHECK-LABEL: @movement(
func.func @movement() -> (tensor<3x2xi8>, tensor<3x2xi8>, tensor<2x3xi8>, tensor<2x1xi8>, tensor<6xi8>, tensor<4xi8>, tensor<5xi8>, tensor<2x2x1xi8>, tensor<2x3x1xi8>, tensor<1x1x4x1xi32>, tensor<1x1x4x1xi8>, tensor<1x1x4x1xf32>) {
  %0 = "tosa.const"() <{values = dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>}> : () -> tensor<2x3xi8>
  %1 = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // CHECK{LITERAL}: dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi8>
  %2 = tosa.reshape %0, %1 : (tensor<2x3xi8>, !tosa.shape<2>) -> tensor<3x2xi8>
  // CHECK{LITERAL}: dense<[[1, 4], [2, 5], [3, 6]]> : tensor<3x2xi8>
  %3 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (tensor<2x3xi8>) -> tensor<3x2xi8>
  // CHECK{LITERAL}: dense<[[3, 2, 1], [6, 5, 4]]> : tensor<2x3xi8>
  %4 = tosa.reverse %0 {axis = 1 : i32} : (tensor<2x3xi8>) -> tensor<2x3xi8>
  %5 = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %6 = tosa.const_shape {values = dense<[-1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // CHECK{LITERAL}: dense<[[2], [5]]> : tensor<2x1xi8>
  %7 = tosa.slice %0, %5, %6 : (tensor<2x3xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x1xi8>
  %8 = "tosa.const"() <{values = dense<[1, 2]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %9 = tosa.identity %8 : (tensor<2xi8>) -> tensor<2xi8>
  %10 = tosa.const_shape {values = dense<[3]> : tensor<1xindex>} : () -> !tosa.shape<1>
  // CHECK: dense<[1, 2, 1, 2, 1, 2]> : tensor<6xi8>
  %11 = tosa.tile %9, %10 : (tensor<2xi8>, !tosa.shape<1>) -> tensor<6xi8>
  // CHECK: dense<[1, 2, 1, 2]> : tensor<4xi8>
  %12 = tosa.concat %9, %9 {axis = 0 : i32} : (tensor<2xi8>, tensor<2xi8>) -> tensor<4xi8>
  %13 = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %14 = "tosa.const"() <{values = dense<9> : tensor<1xi8>}> : () -> tensor<1xi8>
  // CHECK: dense<[9, 1, 2, 9, 9]> : tensor<5xi8>
  %15 = tosa.pad %9, %13, %14 : (tensor<2xi8>, !tosa.shape<2>, tensor<1xi8>) -> tensor<5xi8>
  %16 = "tosa.const"() <{values = dense<[[[1], [2], [3]], [[4], [5], [6]]]> : tensor<2x3x1xi8>}> : () -> tensor<2x3x1xi8>
  %17 = "tosa.const"() <{values = dense<[[2, 0], [1, 2]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  // CHECK{LITERAL}: dense<[[[3], [1]], [[5], [6]]]> : tensor<2x2x1xi8>
  %18 = tosa.gather %16, %17 : (tensor<2x3x1xi8>, tensor<2x2xi32>) -> tensor<2x2x1xi8>
  %19 = "tosa.const"() <{values = dense<[[[7], [8]], [[9], [0]]]> : tensor<2x2x1xi8>}> : () -> tensor<2x2x1xi8>
  // CHECK{LITERAL}: dense<[[[8], [2], [7]], [[4], [9], [0]]]> : tensor<2x3x1xi8>
  %20 = tosa.scatter %16, %17, %19 : (tensor<2x3x1xi8>, tensor<2x2xi32>, tensor<2x2x1xi8>) -> tensor<2x3x1xi8>
  %21 = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %22 = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %23 = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %24 = "tosa.const"() <{values = dense<[[[[4], [8]]]]> : tensor<1x1x2x1xi8>}> : () -> tensor<1x1x2x1xi8>
  // CHECK{LITERAL}: dense<[[[[16], [20], [28], [32]]]]> : tensor<1x1x4x1xi32>
  %25 = tosa.resize %24, %21, %22, %23 {mode = BILINEAR} : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x4x1xi32>
  // CHECK{LITERAL}: dense<[[[[4], [4], [8], [8]]]]> : tensor<1x1x4x1xi8>
  %26 = tosa.resize %24, %21, %22, %23 {mode = NEAREST_NEIGHBOR} : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x4x1xi8>
  %27 = "tosa.const"() <{values = dense<[[[[4.0], [8.0]]]]> : tensor<1x1x2x1xf32>}> : () -> tensor<1x1x2x1xf32>
  // CHECK{LITERAL}: dense<[[[[4.0], [5.0], [7.0], [8.0]]]]> : tensor<1x1x4x1xf32>
  %28 = tosa.resize %27, %21, %22, %23 {mode = BILINEAR} : (tensor<1x1x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x4x1xf32>
  return %2, %3, %4, %7, %11, %12, %15, %18, %20, %25, %26, %28 : tensor<3x2xi8>, tensor<3x2xi8>, tensor<2x3xi8>, tensor<2x1xi8>, tensor<6xi8>, tensor<4xi8>, tensor<5xi8>, tensor<2x2x1xi8>, tensor<2x3x1xi8>, tensor<1x1x4x1xi32>, tensor<1x1x4x1xi8>, tensor<1x1x4x1xf32>
}

// CHECK-LABEL: @tables(
func.func @tables() -> (tensor<3xi32>, tensor<3xi8>) {
  %0 = "tosa.const"() <{values = dense<[10, 20, 40]> : tensor<3xi16>}> : () -> tensor<3xi16>
  %1 = tosa.const_shape {values = dense<[171]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %2 = tosa.tile %0, %1 : (tensor<3xi16>, !tosa.shape<1>) -> tensor<513xi16>
  %3 = "tosa.const"() <{values = dense<[-32768, -32639, 32767]> : tensor<3xi16>}> : () -> tensor<3xi16>
  // CHECK: dense<[1280, 2580, 5100]> : tensor<3xi32>
  %4 = tosa.table %3, %2 : (tensor<3xi16>, tensor<513xi16>) -> tensor<3xi32>
  %5 = "tosa.const"() <{values = dense<[1, 2, 3, 4]> : tensor<4xi8>}> : () -> tensor<4xi8>
  %6 = tosa.const_shape {values = dense<[64]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %7 = tosa.tile %5, %6 : (tensor<4xi8>, !tosa.shape<1>) -> tensor<256xi8>
  %8 = "tosa.const"() <{values = dense<[-128, 1, 127]> : tensor<3xi8>}> : () -> tensor<3xi8>
  // CHECK: dense<[1, 2, 4]> : tensor<3xi8>
  %9 = tosa.table %8, %7 : (tensor<3xi8>, tensor<256xi8>) -> tensor<3xi8>
  return %4, %9 : tensor<3xi32>, tensor<3xi8>
}
