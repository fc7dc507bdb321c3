// RUN: roundtrip %s --plan-memory | FileCheck %s
// RUN: not deeploy-opt %s --plan-memory --l2 139 2>&1 | FileCheck %s --check-prefix=FULL
// RUN: deeploy-opt %s --plan-memory --l2 140

// The output takes the place of the input, which is dead by then.
// CHECK: kernel.footprint = {arena = 128, constants = 12, l1 = 0, state = 0}
// CHECK: kernel.alloc at 0 :
// CHECK-NEXT: kernel.alloc at 64 :
// CHECK-NEXT: kernel.alloc at 0 :

// FULL: the network needs 140 bytes of L2 (12 of constants and 128 of tensors), and the budget is 139
// FULL: --l2 140 would do

!far = !kernel.buffer<64xi8, [1], l2>
kernel.program {
  %in = kernel.alloc : !far
  %between = kernel.alloc : !far
  %out = kernel.alloc : !far
  %weights = kernel.constant dense<[1, 2, 3]> : tensor<3xi32>
  kernel.port input 0, %in
  kernel.call @first(%in, %weights, %between) tiles []
  kernel.call @second(%between, %out) tiles []
  kernel.port output 0, %out
}
