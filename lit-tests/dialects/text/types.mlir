// RUN: roundtrip-upstream %s | FileCheck %s

!row = tensor<1x?xf32>
#two = dense<2> : tensor<i32>

// CHECK: @aliases(%arg0: tensor<1x?xf32>)
func.func @aliases(%a: !row) {
  // CHECK-NEXT: arith.constant dense<2> : tensor<i32>
  %0 = arith.constant #two
  return
}

// CHECK: @tensors(%arg0: tensor<0x1xi1>, %arg1: tensor<ui32>, %arg2: tensor<2xindex>)
func.func @tensors(%a: tensor<0x1xi1>, %b: tensor<ui32>, %c: tensor<2 x index>) {
  return
}

// CHECK: @layout(%arg0: tensor<2x3xi8, #kernel.layout<[1, 0], [0, 1], [0, 2], fill -5>>)
func.func @layout(%a: tensor<2x3xi8, #kernel.layout<[1, 0], [0, 1], [0, 2], fill -5>>) {
  return
}

// Types that no op computes with are kept as they are written.
// CHECK: @foreign(%arg0: f64, %arg1: vector<4xi8>, %arg2: !demo.handle, %arg3: (i8) -> (() -> ()))
func.func @foreign(%a: f64, %b: vector<4xi8>, %c: !demo.handle, %d: (i8) -> (() -> ())) {
  return
}
