// RUN: roundtrip %s | FileCheck %s

!plain = tensor<2x4xi8>
!turned = tensor<2x4xi8, #kernel.layout<[1, 0], [0, 1], [0, 1], fill -3>>
!near = !kernel.buffer<8xi8, [1], l1>
!far = !kernel.buffer<8xi8, [1], l2>

// CHECK: kernel.layer @copy attributes {binding = {kernel = "generic"}} {
kernel.layer @copy attributes {binding = {kernel = "generic"}} {
^bb0(%x: !plain):
  nn.yield %x : !plain
}

func.func @tensors(%x: !plain) {
  // CHECK: kernel.relayout %arg0 : tensor<2x4xi8> to tensor<2x4xi8, #kernel.layout<[1, 0], [0, 1], [0, 1], fill -3>>
  %0 = kernel.relayout %x : !plain to !turned
  // CHECK: kernel.launch @copy(%arg0) : (tensor<2x4xi8>) -> tensor<2x4xi8>
  %1 = kernel.launch @copy(%x) : (!plain) -> !plain
  return
}

// CHECK: func.func @elements(%arg0: !kernel.buffer<2x4xui32, [16, 1], l1>, %arg1: i32)
func.func @elements(%buffer: !kernel.buffer<2x4xui32, [16, 1], l1>, %at: i32) {
  // CHECK: %[[VALUE:.*]] = kernel.load %arg0[%arg1] : i64
  %0 = kernel.load %buffer[%at] : i64
  // CHECK: kernel.store %[[VALUE]], %arg0[%arg1]
  kernel.store %0, %buffer[%at]
  return
}

// CHECK: kernel.program {
kernel.program {
  // CHECK: %[[STATE:.*]] = kernel.alloc : !kernel.buffer<8xi8, [1], l2>
  %state = kernel.alloc : !far
  // CHECK: %[[TILE:.*]] = kernel.alloc at 16 : !kernel.buffer<8xi8, [1], l1>
  %tile = kernel.alloc at 16 : !near
  // CHECK: kernel.constant dense<{{.}}[1, 2], [3, 4]]> : tensor<2x2xi8>
  %weights = kernel.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  // CHECK: kernel.port state 0, %[[STATE]] {initial = dense<0> : tensor<8xi8>}
  kernel.port state 0, %state {initial = dense<0> : tensor<8xi8>}
  // CHECK: kernel.fork 4 {
  kernel.fork 4 {
    // CHECK: %[[FOUR:.*]] = arith.constant 4
    %four = arith.constant 4 : i32
    // CHECK: %[[HALF:.*]] = kernel.view %[[TILE]][%[[FOUR]]] : !kernel.buffer<2x2xi8, [1, 2], l1>
    %half = kernel.view %tile[%four] : !kernel.buffer<2x2xi8, [1, 2], l1>
    // CHECK: kernel.fill %[[TILE]] with -1
    kernel.fill %tile with -1
    // CHECK: kernel.barrier
    kernel.barrier
    // CHECK: kernel.call @copy(%{{[0-9]+}}, %[[HALF]], %[[FOUR]]) tiles [1]
    kernel.call @copy(%weights, %half, %four) tiles [1]
    kernel.barrier
    // CHECK: %[[STORE:.*]] = kernel.transfer %[[TILE]] to %[[STATE]] on cluster_dma
    %store = kernel.transfer %tile to %state on cluster_dma
    // CHECK: kernel.wait %[[STORE]]
    kernel.wait %store
    // CHECK: kernel.ready
    %nothing = kernel.ready
    kernel.wait %nothing
  }
}
