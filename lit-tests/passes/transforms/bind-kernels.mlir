// RUN: roundtrip %s --bind-kernels | FileCheck %s
// RUN: deeploy-opt %s --bind-kernels --l1 128 | FileCheck %s --check-prefix=SMALL
// RUN: deeploy-opt %s --bind-kernels=forbid=xpulp.conv+xpulp.loops | FileCheck %s --check-prefix=FORBID
// RUN: not deeploy-opt %s --bind-kernels=forbid=fast 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not deeploy-opt %s --bind-kernels --l1 71 2>&1 | FileCheck %s --check-prefix=TINY
// RUN: deeploy-opt %s --lower-to-pulp --l1 72

// The cheapest kernel is taken, and each of the others has its reason.
// CHECK: discarded = {generic = "would take {{[0-9]+}} cycles, against {{[0-9]+}}"
// CHECK-SAME: xpulp.depthwise = "needs one input and one output channel in each group"
// CHECK-SAME: kernel = "xpulp.conv"

// SMALL: xpulp.conv = "needs {{[0-9]+}} bytes of L1 for its smallest tile"
// SMALL-SAME: kernel = "xpulp.loops"

// FORBID: xpulp.conv = "is forbidden"
// FORBID-SAME: xpulp.loops = "is forbidden"
// FORBID-SAME: kernel = "generic"

// UNKNOWN: there is no kernel 'fast'; the kernels are generic,

// TINY: node "dense": the smallest tile of this layer needs 72 bytes of L1, and the budget is 71
// TINY: --l1 72 would do

func.func @main(%x: tensor<8x64xi8>) -> tensor<8x16xi32> {
  %w = arith.constant dense<3> : tensor<64x16xi8>
  %0 = nn.matmul %x, %w {node = "dense"} : (tensor<8x64xi8>, tensor<64x16xi8>) -> tensor<8x16xi32>
  return %0 : tensor<8x16xi32>
}
