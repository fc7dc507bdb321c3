// RUN: deeploy-opt %s --tosa-to-nn --split-input-file --verify-diagnostics

// One run reports them all.
func.func @f(%x: tensor<1x2x2xf32>, %i: tensor<4xi8>, %zero: tensor<1xi8>) {
  // expected-error @+1 {{'tosa.rfft2d' op cannot be converted: it is not supported}}
  %0:2 = tosa.rfft2d %x : (tensor<1x2x2xf32>) -> (tensor<?x2x2xf32>, tensor<?x2x2xf32>)
  // expected-error @+1 {{it computes in 16-bit floats}}
  %1 = tosa.cast %0#0 : (tensor<?x2x2xf32>) -> tensor<?x2x2xf16>
  // expected-error @+1 {{it needs operand 1 to be a constant}}
  %2 = tosa.negate %i, %zero, %zero : (tensor<4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4xi8>
  // expected-error @+1 {{it needs 256 entries for i8, or 513 for i16}}
  %3 = tosa.table %i, %i : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  // expected-error @+1 {{its bounds are out of order}}
  %4 = tosa.clamp %i {min_val = 1 : i8, max_val = 0 : i8} : (tensor<4xi8>) -> tensor<4xi8>
  // expected-error @+1 {{it computes a tensor<8xi8>, not a tensor<7xi8>}}
  %5 = tosa.concat %i, %i {axis = 0 : i32} : (tensor<4xi8>, tensor<4xi8>) -> tensor<7xi8>
  // expected-error @+1 {{no variable is called "v"}}
  %6 = tosa.variable_read @v : tensor<4xi8>
  return
}

// -----

tosa.variable @v : tensor<3xi8>
func.func @f(%i: tensor<4xi8>) {
  // expected-error @+1 {{the variable holds a tensor<3xi8>}}
  tosa.variable_write @v, %i : tensor<4xi8>
  return
}

// -----

// expected-error @+1 {{takes a tensor<4xf16> as "input_0"}}
func.func @f(%x: tensor<4xf16>) {
  %0 = tosa.abs %x : (tensor<4xf16>) -> tensor<4xf16>
  return
}

// -----

// expected-error @+1 {{is left unconverted}}
%0 = "tosa.const"() <{values = dense<1> : tensor<i8>}> : () -> tensor<i8>
