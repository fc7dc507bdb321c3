// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: i8) {
  // expected-error @+1 {{expects a tensor, not i8}}
  %0 = nn.elementwise abs %a : (i8) -> tensor<i8>
  return
}

// -----

func.func @f(%a: tensor<?xi8>) {
  // expected-error @+1 {{needs a static shape, not tensor<?xi8>}}
  %0 = nn.elementwise abs %a : (tensor<?xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%a: tensor<2x2xi8, #kernel.layout<[1, 0]>>) {
  // expected-error @+1 {{works in the canonical domain}}
  %0 = nn.elementwise abs %a : (tensor<2x2xi8, #kernel.layout<[1, 0]>>) -> tensor<2x2xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{computes the shape [4], not that of tensor<5xi8>}}
  %0 = nn.elementwise abs %t : (tensor<4xi8>) -> tensor<5xi8>
  return
}

// -----

func.func @f(%a: tensor<1x1xi8>) {
  // expected-error @+1 {{is past the limit of 2147483648 elements}}
  %0 = nn.broadcast %a to [65536, 65536] : (tensor<1x1xi8>) -> tensor<1x1xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{applies add to 2 operands, not 1}}
  %0 = nn.elementwise add %t : (tensor<4xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{expects integers, not tensor<4xf32>}}
  %0 = nn.elementwise xor %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<4xi8>, %u: tensor<3xi8>) {
  // expected-error @+1 {{cannot broadcast [4] with [3]}}
  %0 = nn.elementwise add %t, %u : (tensor<4xi8>, tensor<3xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%k: tensor<i32>) {
  // expected-error @+1 {{clamps to 0..=255, which is no range of i8}}
  %0 = nn.rescale floor %k, %k, %k, %k {min = 0, max = 255, zero_point = 0}
    : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<i8>
  return
}

// -----

func.func @f(%a: tensor<2x3xi8>) {
  // expected-error @+1 {{cannot multiply tensor<2x3xi8> by tensor<2x3xi8>}}
  %0 = nn.matmul %a, %a : (tensor<2x3xi8>, tensor<2x3xi8>) -> tensor<2x3xi32>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{reduces with add, mul, min or max, not sub}}
  %0 = nn.reduce sub %t along [0] : (tensor<4xi8>) -> tensor<1xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{names an axis twice}}
  %0 = nn.reduce add %t along [0, 0] : (tensor<4xi8>) -> tensor<1xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{names axis 1 of tensor<4xi8>}}
  %0 = nn.gather %t[%t] along 1 : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{needs a permutation of 1 axes, not [1]}}
  %0 = nn.transpose %t by [1] : (tensor<4xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{cannot shrink tensor<4xi8> to [1]}}
  %0 = nn.broadcast %t to [1] : (tensor<4xi8>) -> tensor<1xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{needs an input and a weight of one rank, 3 or more}}
  %0 = nn.conv %t, %t {groups = 1, window = {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}}
    : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi32>
  return
}

// -----

func.func @f(%a: tensor<2x2x1xi8>) {
  // expected-error @+1 {{cannot apply tensor<2x2x1xi8> to 2 channels in 2 groups}}
  %0 = nn.conv %a, %a {groups = 2, window = {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}}
    : (tensor<2x2x1xi8>, tensor<2x2x1xi8>) -> tensor<2x2x1xi32>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{needs attribute 'window' to be a dictionary of strides, dilations, low, high}}
  %0 = nn.pool max %t {size = array<i64: 1>, window = {strides = array<i64: 1>}} : (tensor<4xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{needs a window with 1 axes}}
  %0 = nn.pool max %t {size = array<i64: 1>, window = {strides = array<i64: 1, 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}} : (tensor<4xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{needs positive sizes, strides and dilations, and no negative padding}}
  %0 = nn.pool max %t {size = array<i64: 1>, window = {strides = array<i64: 0>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}} : (tensor<4xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{has a window of 6 on an axis of 5}}
  %0 = nn.pool max %t {size = array<i64: 6>, window = {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 1>, high = array<i64: 0>}} : (tensor<4xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{needs its body to take its operands}}
  %0 = nn.fused %t : (tensor<4xi8>) -> tensor<4xi32> {
  ^bb0(%a: tensor<4xi32>):
    nn.yield %a : tensor<4xi32>
  }
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{needs its body to yield its result}}
  %0 = nn.fused %t : (tensor<4xi8>) -> tensor<4xi32> {
  ^bb0(%a: tensor<4xi8>):
    nn.yield %a : tensor<4xi8>
  }
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{holds more than one reduction}}
  %0 = nn.fused %t : (tensor<4xi8>) -> tensor<1xi8> {
  ^bb0(%a: tensor<4xi8>):
    %low = nn.reduce min %a along [0] : (tensor<4xi8>) -> tensor<1xi8>
    %high = nn.reduce max %a along [0] : (tensor<4xi8>) -> tensor<1xi8>
    %span = nn.elementwise sub %high, %low : (tensor<1xi8>, tensor<1xi8>) -> tensor<1xi8>
    nn.yield %span : tensor<1xi8>
  }
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{must hold only splats and a few ops that describe their elements}}
  %0 = nn.fused %t : (tensor<4xi8>) -> tensor<4xi8> {
  ^bb0(%a: tensor<4xi8>):
    %table = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi8>
    nn.yield %table : tensor<4xi8>
  }
  return
}

// -----

func.func @f(%t: tensor<2x4xi8>, %u: tensor<3x4xi8>) {
  // expected-error @+1 {{cannot put updates of shape [3, 4] into tensor<2x4xi8>}}
  %0 = nn.scatter add %t[%u], %u along 1 : (tensor<2x4xi8>, tensor<3x4xi8>, tensor<3x4xi8>) -> tensor<2x4xi8>
  return
}
