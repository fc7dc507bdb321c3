// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

func.func @f(%t: tensor<4xi8>, %axis: i32) {
  // expected-error @+1 {{takes and gives an index}}
  %0 = tensor.dim %t, %axis : tensor<4xi8>
  return
}

// -----

func.func @f(%a: index) {
  // expected-error @+1 {{expects a tensor, not index}}
  %0 = tensor.dim %a, %a : index
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  %axis = arith.constant -1 : index
  // expected-error @+1 {{asks for axis -1 of tensor<4xi8>}}
  %0 = tensor.dim %t, %axis : tensor<4xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>, %sizes: tensor<1xi64>) {
  // expected-error @+1 {{needs a constant list of sizes}}
  %0 = tensor.reshape %t(%sizes) : (tensor<4xi8>, tensor<1xi64>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  %sizes = arith.constant dense<5> : tensor<1xi64>
  // expected-error @+1 {{cannot give tensor<4xi8> the shape [5]}}
  %0 = tensor.reshape %t(%sizes) : (tensor<4xi8>, tensor<1xi64>) -> tensor<5xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  %sizes = arith.constant dense<-2> : tensor<2xi64>
  // expected-error @+1 {{computes the shape [-2, -2], with a negative size}}
  %0 = tensor.reshape %t(%sizes) : (tensor<4xi8>, tensor<2xi64>) -> tensor<2x2xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{cannot turn tensor<4xi8> into elements of i32}}
  %0 = tensor.extract_slice %t[0] [2] [1] : tensor<4xi8> to tensor<2xi32>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{has a slice [1] [2] [3] that is not inside tensor<4xi8>}}
  %0 = tensor.extract_slice %t[1] [2] [3] : tensor<4xi8> to tensor<2xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{needs tensor<4xi8> to have the size of the slice}}
  %0 = tensor.insert_slice %t into %t[0] [2] [1] : tensor<4xi8> into tensor<4xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{needs inputs that have an axis 1}}
  %0 = tensor.concat dim(1) %t : (tensor<4xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%a: tensor<1x2xi8>, %b: tensor<1x3xi8>) {
  // expected-error @+1 {{cannot join tensor<1x3xi8> to tensor<1x2xi8>}}
  %0 = tensor.concat dim(0) %a, %b : (tensor<1x2xi8>, tensor<1x3xi8>) -> tensor<2x2xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>, %v: i8) {
  // expected-error @+1 {{needs a constant of its element type as padding}}
  %0 = tensor.pad %t low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %v : i8
  } : tensor<4xi8> to tensor<7xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  %v = arith.constant 0 : i8
  // expected-error @+1 {{needs padding of zero or more for each axis}}
  %0 = tensor.pad %t low[-1] high[2] {
  ^bb0(%i: index):
    tensor.yield %v : i8
  } : tensor<4xi8> to tensor<7xi8>
  return
}

// -----

func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{takes the element of a tensor of rank 0}}
  %0 = tensor.extract %t[] : tensor<4xi8>
  return
}
