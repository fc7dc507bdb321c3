// RUN: roundtrip %s --prefetch | FileCheck %s
// RUN: deeploy-opt %s --prefetch --l1 200 | FileCheck %s --check-prefix=FULL

// The second layer's weights arrive during the first layer's work.
// CHECK: %[[LOAD:.*]] = kernel.transfer
// CHECK: kernel.call @first
// CHECK-NEXT: kernel.wait %[[LOAD]]
// CHECK-NEXT: kernel.call @second

// With no room beside the first layer's buffers, the load stays where it is.
// FULL: kernel.call @first
// FULL-NEXT: kernel.transfer

!near = !kernel.buffer<64xi8, [1], l1>
kernel.program {
  %in = kernel.alloc : !kernel.buffer<128xi8, [1], l1>
  %between = kernel.alloc : !near
  %weights = kernel.alloc : !near
  %out = kernel.alloc : !near
  %stored = kernel.constant dense<1> : tensor<64xi8>
  kernel.call @source(%in) tiles []
  kernel.call @first(%in, %between) tiles []
  %load = kernel.transfer %stored to %weights on cluster_dma
  kernel.wait %load
  kernel.call @second(%between, %weights, %out) tiles []
}
