// RUN: roundtrip %s --bind-kernels --convert-domains --tile | FileCheck %s

// What fits stays in L1: nothing moves between the layers.
// CHECK: kernel.program
// CHECK: kernel.port input 0
// CHECK: %[[LOAD:.*]] = kernel.transfer
// CHECK-NEXT: kernel.wait %[[LOAD]]
// CHECK: kernel.call @first(%{{.*}}, %[[BETWEEN:.*]]) tiles []
// CHECK-NOT: kernel.transfer
// CHECK: kernel.call @second(%[[BETWEEN]], %[[RESULT:.*]]) tiles []
// CHECK: %[[STORE:.*]] = kernel.transfer %[[RESULT]] to
// CHECK-NEXT: kernel.wait %[[STORE]]
// CHECK-NEXT: kernel.port output 0

!t = tensor<8xf32>
func.func @main(%x: !t) -> !t {
  %0 = nn.elementwise exp %x {node = "first"} : (!t) -> !t
  %1 = nn.elementwise sqrt %0 {node = "second"} : (!t) -> !t
  return %1 : !t
}
