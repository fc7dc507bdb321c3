// RUN: roundtrip %s --bind-kernels --convert-domains --tile --l1 16384 | FileCheck %s --check-prefix=FEW
// RUN: roundtrip %s --bind-kernels --convert-domains --tile --l1 1024 | FileCheck %s --check-prefix=MANY

// A few tiles are written out. The second is loaded, and the first stored, during the other's work.
// FEW: kernel.port input 0
// FEW-NOT: scf.for
// FEW: %[[LOAD0:.*]] = kernel.transfer %{{.*}} to %[[IN0:[0-9]+]]
// FEW: %[[LOAD1:.*]] = kernel.transfer %{{.*}} to %[[IN1:[0-9]+]]
// FEW-NEXT: kernel.wait %[[LOAD0]]
// FEW: kernel.call @exp(%[[IN0]], %[[OUT0:[0-9]+]], %{{.*}}) tiles [0]
// FEW: %[[STORE0:.*]] = kernel.transfer %[[OUT0]] to
// FEW: kernel.wait %[[LOAD1]]
// FEW: kernel.call @exp(%[[IN1]],
// FEW-NEXT: kernel.wait %[[STORE0]]

// Many tiles get a loop, which carries two buffers and a future for each side, and swaps them.
// MANY: scf.for {{.*}} iter_args(%[[IN:arg[0-9]]] = %{{[0-9]+}}, %[[OUT:arg[0-9]]] = %{{[0-9]+}},
// MANY-SAME: %[[SPARE_IN:arg[0-9]]] = %{{[0-9]+}}, %[[SPARE_OUT:arg[0-9]]] = %{{[0-9]+}},
// MANY-SAME: %[[LOAD:arg[0-9]]] = %{{[0-9]+}}, %[[STORE:arg[0-9]]] =
// MANY: %[[NEXT_LOAD:.*]] = scf.if
// MANY: kernel.view %[[SPARE_IN]]
// MANY-NEXT: kernel.transfer
// MANY: kernel.wait %[[LOAD]]
// MANY: kernel.call @exp
// MANY-NEXT: kernel.wait %[[STORE]]
// MANY: %[[NEXT_STORE:.*]] = kernel.transfer
// MANY-NEXT: scf.yield %[[SPARE_IN]], %[[SPARE_OUT]], %[[IN]], %[[OUT]], %[[NEXT_LOAD]], %[[NEXT_STORE]]
// MANY-NEXT: }
// MANY-NEXT: kernel.wait

!t = tensor<4096xf32>
func.func @main(%x: !t) -> !t {
  %0 = nn.elementwise exp %x {node = "exp"} : (!t) -> !t
  return %0 : !t
}
