// RUN: deeploy-opt %s --lower-to-c --stop-after plan-memory | FileCheck %s

// The caller fills the inputs in any order, so even an unused one has bytes of its own.
// CHECK: %[[UNUSED:.*]] = kernel.alloc at 0 :
// CHECK-NEXT: %[[USED:.*]] = kernel.alloc at 8 :
// CHECK: kernel.port input 0, %[[UNUSED]]
// CHECK-NEXT: kernel.port input 1, %[[USED]]
!t = tensor<8xi8>
func.func @main(%unused: !t, %x: !t) -> !t {
  %0 = nn.elementwise add %x, %x : (!t, !t) -> !t
  return %0 : !t
}
