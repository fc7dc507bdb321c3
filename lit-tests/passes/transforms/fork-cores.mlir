// RUN: roundtrip %s --fork-cores --cores 3 | FileCheck %s

// Work follows a barrier after a wait or after other work, and so does a transfer after work.
// CHECK: kernel.port input 0
// CHECK-NEXT: kernel.fork 3 {
// CHECK-NEXT:   kernel.transfer
// CHECK-NEXT:   kernel.wait
// CHECK-NEXT:   kernel.barrier
// CHECK-NEXT:   kernel.call @first
// CHECK-NEXT:   kernel.barrier
// CHECK-NEXT:   kernel.call @second
// CHECK-NEXT:   kernel.barrier
// CHECK-NEXT:   kernel.transfer
// CHECK-NEXT:   kernel.wait
// CHECK-NEXT: }
// CHECK-NEXT: kernel.port output 0

!near = !kernel.buffer<8xi8, [1], l1>
!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %in = kernel.alloc : !far
  %out = kernel.alloc : !far
  %a = kernel.alloc : !near
  %b = kernel.alloc : !near
  kernel.port input 0, %in
  %load = kernel.transfer %in to %a on cluster_dma
  kernel.wait %load
  kernel.call @first(%a, %b) tiles []
  kernel.call @second(%b, %a) tiles []
  %store = kernel.transfer %a to %out on cluster_dma
  kernel.wait %store
  kernel.port output 0, %out
}
