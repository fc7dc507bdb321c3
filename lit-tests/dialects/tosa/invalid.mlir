// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

func.func @f(%a0: f32) {
  // expected-error @+1 {{expects a tensor, not f32}}
  %0 = tosa.abs %a0 : (f32) -> f32
  return
}

// -----

func.func @f(%a0: tensor<4xf32>, %a1: tensor<4xi32>) {
  // expected-error @+1 {{needs tensor<4xi32> to have the elements of tensor<4xf32>}}
  %0 = tosa.add %a0, %a1 : (tensor<4xf32>, tensor<4xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a0: tensor<4xi8>) {
  // expected-error @+1 {{expects floats, not tensor<4xi8>}}
  %0 = tosa.exp %a0 : (tensor<4xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%a0: tensor<4xf32>) {
  // expected-error @+1 {{expects integers, not tensor<4xf32>}}
  %0 = tosa.bitwise_not %a0 : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a0: tensor<4xi8>, %a1: tensor<4xi8>) {
  // expected-error @+1 {{expects elements of i1, not tensor<4xi8>}}
  %0 = tosa.equal %a0, %a1 : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%a0: tensor<1x4xf32>, %a1: tensor<4xf32>) {
  // expected-error @+1 {{expects rank 2, not tensor<4xf32>}}
  %0 = tosa.add %a0, %a1 : (tensor<1x4xf32>, tensor<4xf32>) -> tensor<1x4xf32>
  return
}

// -----

func.func @f(%a0: tensor<?x4xf32>, %a1: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot broadcast its operands to its result along axis 1}}
  %0 = tosa.add %a0, %a1 : (tensor<?x4xf32>, tensor<2x3xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%a0: tensor<4xi32>, %a1: tensor<4xi32>, %a2: tensor<2xi8>) {
  // expected-error @+1 {{expects one element, not tensor<2xi8>}}
  %0 = tosa.mul %a0, %a1, %a2 : (tensor<4xi32>, tensor<4xi32>, tensor<2xi8>) -> tensor<4xi32>
  return
}

// -----

func.func @f(%a0: tensor<4xf32>, %a1: tensor<1xi32>) {
  // expected-error @+1 {{expects a !tosa.shape, not tensor<1xi32>}}
  %0 = tosa.reshape %a0, %a1 : (tensor<4xf32>, tensor<1xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a0: tensor<4xf32>, %a1: !tosa.shape<2>) {
  // expected-error @+1 {{expects rank 1, not !tosa.shape<2>}}
  %0 = tosa.tile %a0, %a1 : (tensor<4xf32>, !tosa.shape<2>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a0: tensor<4xf32>) {
  // expected-error @+1 {{names axis 1 of a tensor of rank 1}}
  %0 = tosa.reverse %a0 {axis = 1 : i32} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a0: tensor<1x2x2x1xf32>) {
  // expected-error @+1 {{needs 'stride' to be 2 32-bit integers of at least 1}}
  %0 = tosa.max_pool2d %a0 {kernel = array<i64: 1, 1>, stride = array<i64: 1, 0>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  return
}

// -----

func.func @f(%a0: tensor<4xf32>, %a1: tensor<4xf32>) {
  // expected-error @+1 {{needs attribute 'nan_mode' to be one of PROPAGATE, IGNORE}}
  %0 = tosa.maximum %a0, %a1 {nan_mode = SOMETIMES} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a0: tensor<1x2x2xf32>) {
  // expected-error @+1 {{has 2 results, not 1}}
  %0 = tosa.rfft2d %a0 : (tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs elements of tensor<3xi8>}}
  %0 = "tosa.const"() <{values = dense<1> : tensor<2xi8>}> : () -> tensor<3xi8>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{16 does not fit in 4 bits}}
  %0 = "tosa.const"() <{values = dense<16> : tensor<2xi4>}> : () -> tensor<2xi4>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the file does not hold the resource __elided__}}
  %0 = "tosa.const"() <{values = dense_resource<__elided__> : tensor<2xi8>}> : () -> tensor<2xi8>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs a list of 3 indices}}
  %0 = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<3>
  return
}

// -----

// expected-error @+1 {{needs a static shape, and an element type}}
tosa.variable @v : tensor<?xi8>

// -----

// expected-error @+1 {{needs an initial value of its type}}
"tosa.variable"() <{sym_name = "v", type = i8, var_shape = dense<2> : tensor<1xindex>, initial_value = dense<0> : tensor<3xi8>}> : () -> ()

// -----

// expected-error @+1 {{a resource starts with four bytes of alignment}}
{-# dialect_resources: {builtin: {short: "0x04"}} #-}

// -----

func.func @f(%a: tensor<4xi8>) {
  // expected-error @+1 {{cannot view tensor<4xi8> as tensor<4xi16>}}
  %0 = builtin.unrealized_conversion_cast %a : tensor<4xi8> to tensor<4xi16>
  return
}
