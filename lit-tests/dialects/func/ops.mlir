// RUN: roundtrip-upstream %s | FileCheck %s

// CHECK: func.func @nothing() {
func.func @nothing() {
  // CHECK: func.return
  func.return
}

// CHECK: func.func private @"a name"(%arg0: i32, %arg1: f32) -> (f32, i32) {
func.func private @"a name"(%a: i32, %b: f32) -> (f32, i32) {
  // CHECK-NEXT: func.return %arg1, %arg0 : f32, i32
  return %b, %a : f32, i32
}

// CHECK: func.func @stream(%arg0: tensor<2xi8> {nn.name = "in"}, %arg1: tensor<2xi8>)
// CHECK-SAME: -> (tensor<2xi8> {nn.name = "out"}, tensor<2xi8>)
// CHECK-SAME: attributes {nn.state = [dense<0> : tensor<2xi8>]}
func.func @stream(%x: tensor<2xi8> {nn.name = "in"}, %previous: tensor<2xi8>)
    -> (tensor<2xi8> {nn.name = "out"}, tensor<2xi8>)
    attributes {nn.state = [dense<0> : tensor<2xi8>]} {
  return %previous, %x : tensor<2xi8>, tensor<2xi8>
}
