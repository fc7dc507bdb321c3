// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

func.func @f(%t: tensor<?xi8>, %axis: i32) {
  // expected-error @+1 {{takes and gives an index}}
  %0 = shape.extent %axis {cube_shape_buffer_idx = 0}
  return
}

// -----

func.func @f(%t: tensor<?xi8>, %axis: index) {
  // expected-error @+1 {{names input 1, which is not a tensor input}}
  %0 = shape.extent %axis {cube_shape_buffer_idx = 1}
  return
}

// -----

func.func @f(%t: tensor<?xi8>) {
  %axis = arith.constant 1 : index
  // expected-error @+1 {{asks for axis 1 of tensor<?xi8>}}
  %0 = shape.extent %axis {cube_shape_buffer_idx = 0}
  return
}
