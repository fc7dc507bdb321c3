// RUN: roundtrip-upstream %s --plan-memory --convert-to-emitc --form-expressions --cores 2 \
// RUN:   | deeploy-opt --emit c | FileCheck %s
// RUN: not deeploy-opt %s --convert-to-emitc 2>&1 | FileCheck %s --check-prefix=UNPLANNED

// UNPLANNED: has no memory plan
// UNPLANNED: run --plan-memory first

// CHECK: #define NETWORK_ARENA_BYTES 32
module attributes {kernel.signature = {inputs = [{name = "x", tensor = tensor<4x8xi8>}], outputs = []}} {
  // Each instruction is a macro.
  // CHECK: static XPULP_KERNEL void network_layer_peek(void) {
  // CHECK-NEXT: XPULP_BEGIN();
  // CHECK-NEXT: P_LW_POST(t0, a1, 4);
  // CHECK-NEXT: XPULP_END();
  xpulp.func @peek scheduled {
    %p = xpulp.register named "a1"
    %x = xpulp.register named "t0"
    xpulp.instruction p.lw.post %x, %p #4
  }

  // CHECK: int8_t *network_input_0(void *arena) {
  // CHECK: static void network_on_each_core(uint8_t *l2, uint8_t *l1, int32_t core) {
  kernel.program {
    %in = kernel.alloc : !kernel.buffer<32xi8, [1], l2>
    %tile = kernel.alloc : !kernel.buffer<4x2xi8, [2, 1], l1>
    kernel.port input 0, %in
    kernel.fork 2 {
      // Two columns are one command: 8 bytes, in rows of 2 that lie 8 apart.
      // CHECK: pulp_future [[LOAD:v[0-9]+]] = pulp_transfer();
      // CHECK-NEXT: pulp_load_rows(l1, {{.*}}, 8, 2, 8);
      // CHECK-NEXT: pulp_wait([[LOAD]]);
      // CHECK-NEXT: pulp_barrier();
      // CHECK-NEXT: xpulp_call(network_layer_peek, l1);
      %three = arith.constant 3 : i32
      %columns = kernel.view %in[%three] : !kernel.buffer<4x2xi8, [8, 1], l2>
      %load = kernel.transfer %columns to %tile on cluster_dma
      kernel.wait %load
      kernel.barrier
      kernel.call @peek(%tile) tiles []
    }
  }
  // CHECK: int network_run(void *arena) {
  // CHECK: pulp_fork(network_on_each_core, (uint8_t *)arena, PULP_CORES);
}
