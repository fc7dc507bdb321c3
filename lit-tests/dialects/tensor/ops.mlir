// RUN: roundtrip-upstream %s | FileCheck %s

func.func @structure(%t: tensor<4x6xi8>, %open: tensor<?x3xf32>, %axis: index) {
  // CHECK: tensor.dim %{{.*}}, %{{.*}} : tensor<?x3xf32>
  %dim = tensor.dim %open, %axis : tensor<?x3xf32>
  %sizes = arith.constant dense<[2, 12]> : tensor<2xi64>
  // CHECK: tensor.reshape %{{.*}}(%{{.*}}) : (tensor<4x6xi8>, tensor<2xi64>) -> tensor<2x12xi8>
  %0 = tensor.reshape %t(%sizes) : (tensor<4x6xi8>, tensor<2xi64>) -> tensor<2x12xi8>
  // CHECK: tensor.extract_slice %{{.*}}[1, 0] [2, 3] [1, 2] : tensor<4x6xi8> to tensor<2x3xi8>
  %1 = tensor.extract_slice %t[1, 0] [2, 3] [1, 2] : tensor<4x6xi8> to tensor<2x3xi8>
  // CHECK: tensor.insert_slice %{{.*}} into %{{.*}}[0, 3] [2, 3] [2, 1] : tensor<2x3xi8> into tensor<4x6xi8>
  %2 = tensor.insert_slice %1 into %t[0, 3] [2, 3] [2, 1] : tensor<2x3xi8> into tensor<4x6xi8>
  // CHECK: tensor.concat dim(1) %{{.*}}, %{{.*}} : (tensor<4x6xi8>, tensor<4x6xi8>) -> tensor<4x12xi8>
  %3 = tensor.concat dim(1) %t, %2 : (tensor<4x6xi8>, tensor<4x6xi8>) -> tensor<4x12xi8>
  return
}

func.func @padding(%signed: tensor<2x2xi8>, %unsigned: tensor<2xui8>) {
  %value = arith.constant -3 : i8
  // CHECK: tensor.pad %{{.*}} low[0, 1] high[2, 0] {
  %0 = tensor.pad %signed low[0, 1] high[2, 0] {
  ^bb0(%i: index, %j: index):
    // CHECK: tensor.yield %{{.*}} : i8
    tensor.yield %value : i8
  // CHECK: } : tensor<2x2xi8> to tensor<4x3xi8>
  } : tensor<2x2xi8> to tensor<4x3xi8>
  %1 = tensor.pad %unsigned low[1] high[1] {
  ^bb0(%i: index):
    %splat = arith.constant dense<200> : tensor<ui8>
    // CHECK: tensor.extract %{{.*}}[] : tensor<ui8>
    %element = tensor.extract %splat[] : tensor<ui8>
    tensor.yield %element : ui8
  } : tensor<2xui8> to tensor<4xui8>
  return
}
