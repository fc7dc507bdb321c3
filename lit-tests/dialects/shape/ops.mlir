// RUN: roundtrip %s | FileCheck %s

func.func @extent(%a: tensor<2xi8>, %b: tensor<?x3xf32>, %axis: index) -> index {
  // CHECK: shape.extent %{{.*}} {cube_shape_buffer_idx = 1}
  %0 = shape.extent %axis {cube_shape_buffer_idx = 1}
  return %0 : index
}
