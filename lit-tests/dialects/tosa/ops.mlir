// The forms of the text. Each op is in ../../passes/conversions/tosa-to-nn/values.mlir.
// RUN: roundtrip-upstream %s | FileCheck %s

!q = !quant.uniform<u8:f32, 5.000000e-01:3>
#mode = #tosa.nan_mode<IGNORE>

// CHECK: tosa.variable @"a/b" = dense<1> : tensor<2xi32>
tosa.variable @"a/b" = dense<1> : tensor<2xi32>
// CHECK: tosa.variable @empty : tensor<2x3xf32>
tosa.variable @empty : tensor<2x3xf32>

// CHECK: @variables
func.func @variables() {
  // CHECK: %0 = tosa.variable_read @"a/b" : tensor<2xi32>
  %0 = tosa.variable_read @"a/b" : tensor<2xi32>
  // CHECK: tosa.variable_write @"a/b", %0 : tensor<2xi32>
  tosa.variable_write @"a/b", %0 : tensor<2xi32>
  return
}

// CHECK: @types(%arg0: tensor<?x!quant.uniform<u8:f32, 5.000000e-01:3>>
func.func @types(%x: tensor<?x!q>) {
  %0 = tosa.identity %x : (tensor<?x!q>) -> tensor<?x!q>
  // CHECK: builtin.unrealized_conversion_cast %0 : {{.*}} to tensor<?xi8>
  %stored = builtin.unrealized_conversion_cast %0 : tensor<?x!q> to tensor<?xi8>
  // CHECK: tensor.cast %1 : tensor<?xi8> to tensor<4xi8>
  %sized = tensor.cast %stored : tensor<?xi8> to tensor<4xi8>
  // CHECK: dense<[-2, 1]> : tensor<2xi48>
  %1 = "tosa.const"() <{values = dense<"0xFEFFFFFFFFFF010000000000"> : tensor<2xi48>}> : () -> tensor<2xi48>
  // CHECK: dense<[-1, 7]> : tensor<2xi4>
  %2 = "tosa.const"() <{values = dense<"0x0F07"> : tensor<2xi4>}> : () -> tensor<2xi4>
  // CHECK: dense<"0x003E007C"> : tensor<2xf16>
  %3 = "tosa.const"() <{values = dense<[1.5, 0x7C00]> : tensor<2xf16>}> : () -> tensor<2xf16>
  // CHECK: dense<"0xC03F"> : tensor<2xbf16>
  %4 = "tosa.const"() <{values = dense<1.5> : tensor<2xbf16>}> : () -> tensor<2xbf16>
  // CHECK: dense<[1, 2]> : tensor<2xi32>
  %5 = "tosa.const"() <{values = dense_resource<weights> : tensor<2xi32>}> : () -> tensor<2xi32>
  // CHECK: tosa.const_shape {values = dense<> : tensor<0xindex>} : () -> !tosa.shape<0>
  %6 = tosa.const_shape {values = dense<> : tensor<0xindex>} : () -> !tosa.shape<0>
  return
}

// CHECK: @enums
func.func @enums(%x: tensor<4xf32>) {
  // CHECK: tosa.maximum %arg0, %arg0 {nan_mode = IGNORE, node = "first"}
  %0 = tosa.maximum %x, %x {nan_mode = #mode} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> loc(#named)
  // CHECK: tosa.minimum %arg0, %arg0 {nan_mode = IGNORE}
  %1 = tosa.minimum %x, %x {nan_mode = "IGNORE"} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  // CHECK: tosa.minimum %arg0, %arg0 :
  %2 = "tosa.minimum"(%x, %x) <{nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// CHECK: @unconverted
func.func @unconverted(%x: tensor<1x4x4xf32>) {
  // CHECK: %0:2 = tosa.fft2d %arg0, %arg0 {inverse = true}
  %0:2 = tosa.fft2d %x, %x {inverse = true} : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> (tensor<1x4x4xf32>, tensor<1x4x4xf32>)
  // CHECK: %1:2 = tosa.rfft2d %0#1
  %1:2 = tosa.rfft2d %0#1 : (tensor<1x4x4xf32>) -> (tensor<1x4x3xf32>, tensor<1x4x3xf32>)
  // CHECK: tosa.custom %arg0 {domain_name = "d", implementation_attrs = "", operator_name = "o"}
  %2 = tosa.custom %x {operator_name = "o", domain_name = "d", implementation_attrs = ""} : (tensor<1x4x4xf32>) -> tensor<1xf32>
  return
}

#named = loc("first")

{-#
  dialect_resources: {builtin: {weights: "0x040000000100000002000000"}},
  external_resources: {mlir_reproducer: {verify_each: true}}
#-}
