// RUN: roundtrip %s --bind-kernels --convert-domains --tile --generate-kernels | FileCheck %s

// The two sums share one function in assembly. Floats take the generic kernel.
// CHECK-NOT: kernel.layer
// CHECK: xpulp.func @first
// CHECK-NOT: xpulp.func
// CHECK: func.func private @root(
// CHECK: math.sqrt
// CHECK: kernel.program
// CHECK: kernel.call @first({{[^)]*}}) tiles [] {layer = "first"}
// CHECK: kernel.call @first({{[^)]*}}) tiles [] {layer = "second"}
// CHECK: kernel.call @root(

!t = tensor<16xi8>
func.func @main(%x: !t, %y: !t) -> tensor<16xf32> {
  %0 = nn.elementwise add %x, %y {node = "first"} : (!t, !t) -> !t
  %1 = nn.elementwise add %0, %y {node = "second"} : (!t, !t) -> !t
  %2 = nn.elementwise sqrt %1 {node = "root"} : (!t) -> tensor<16xf32>
  return %2 : tensor<16xf32>
}
