// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

// The proof that a program's schedule is safe: each case breaks one of its rules.

// A dropped wait.
!near = !kernel.buffer<8xi8, [1], l1>
!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %in = kernel.alloc : !far
  %tile = kernel.alloc : !near
  kernel.port input 0, %in
  // expected-error @+1 {{is never awaited}}
  %load = kernel.transfer %in to %tile on cluster_dma
}

// -----

// A dropped wait inside the fork.
!near = !kernel.buffer<8xi8, [1], l1>
!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %in = kernel.alloc : !far
  %tile = kernel.alloc : !near
  kernel.port input 0, %in
  kernel.fork 8 {
    // expected-error @+1 {{is never awaited}}
    %load = kernel.transfer %in to %tile on cluster_dma
  }
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %in = kernel.alloc : !far
  %tile = kernel.alloc : !near
  kernel.port input 0, %in
  %load = kernel.transfer %in to %tile on cluster_dma
  kernel.wait %load
  // expected-error @+1 {{awaits a future a second time}}
  kernel.wait %load
}

// -----

// One wait in the text, but two in the run.
!near = !kernel.buffer<8xi8, [1], l1>
!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %in = kernel.alloc : !far
  %tile = kernel.alloc : !near
  kernel.port input 0, %in
  %load = kernel.transfer %in to %tile on cluster_dma
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %count = arith.constant 2 : i32
  scf.for %i = %zero to %count step %one : i32 {
    // expected-error @+1 {{awaits a future a second time}}
    kernel.wait %load
  }
}

// -----

// Reading a pending destination.
!near = !kernel.buffer<8xi8, [1], l1>
!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %out = kernel.alloc : !near
  %in = kernel.alloc : !far
  %tile = kernel.alloc : !near
  kernel.port input 0, %in
  %load = kernel.transfer %in to %tile on cluster_dma
  // expected-error @+1 {{touches a buffer whose transfer is pending}}
  kernel.call @layer(%tile, %out) tiles []
  kernel.wait %load
}

// -----

// Writing a pending source.
!near = !kernel.buffer<8xi8, [1], l1>
!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %in = kernel.alloc : !far
  %tile = kernel.alloc : !near
  kernel.port input 0, %in
  kernel.fill %tile with 0
  %store = kernel.transfer %tile to %in on cluster_dma
  // expected-error @+1 {{touches a buffer whose transfer is pending}}
  kernel.fill %tile with 1
  kernel.wait %store
}

// -----

// Only one core waits, so the others must hear of it.
!near = !kernel.buffer<8xi8, [1], l1>
!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %out = kernel.alloc : !near
  %in = kernel.alloc : !far
  %tile = kernel.alloc : !near
  kernel.port input 0, %in
  kernel.fork 8 {
    %load = kernel.transfer %in to %tile on cluster_dma
    kernel.wait %load
    // expected-error @+1 {{needs a barrier after the wait for a transfer}}
    kernel.call @layer(%tile, %out) tiles []
  }
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
kernel.program {
  %out = kernel.alloc : !near
  %tile = kernel.alloc : !near
  kernel.fork 8 {
    kernel.fill %tile with 0
    // expected-error @+1 {{needs a barrier after the cores' earlier work}}
    kernel.call @layer(%tile, %out) tiles []
  }
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %in = kernel.alloc : !far
  %tile = kernel.alloc : !near
  kernel.port input 0, %in
  kernel.fork 8 {
    kernel.fill %tile with 0
    // expected-error @+1 {{needs a barrier after the cores' work}}
    %store = kernel.transfer %tile to %in on cluster_dma
    kernel.wait %store
  }
}

// -----

// Two live buffers share four bytes.
!near = !kernel.buffer<8xi8, [1], l1>
kernel.program {
  %a = kernel.alloc at 0 : !near
  %b = kernel.alloc at 4 : !near
  %out = kernel.alloc at 16 : !near
  kernel.fill %a with 0
  kernel.fill %b with 0
  // expected-error @+1 {{uses a buffer that another has overwritten}}
  kernel.call @layer(%a, %b, %out) tiles []
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
kernel.program {
  %a = kernel.alloc : !near
  kernel.fill %a with 0
  // expected-error @+1 {{writes over its own input}}
  kernel.call @layer(%a, %a) tiles []
}

// -----

// Only the last turn reaches too far.
!near = !kernel.buffer<8xi8, [1], l1>
kernel.program {
  %a = kernel.alloc : !near
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %count = arith.constant 6 : i32
  scf.for %i = %zero to %count step %one : i32 {
    // expected-error @+1 {{reaches outside its allocation}}
    %part = kernel.view %a[%i] : !kernel.buffer<4xi8, [1], l1>
  }
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
kernel.program {
  %out = kernel.alloc : !near
  %a = kernel.alloc : !near
  // expected-error @+1 {{reads a buffer that nothing has written}}
  kernel.call @layer(%a, %out) tiles []
}

// -----

kernel.program {
  %weights = kernel.constant dense<1> : tensor<8xi8>
  // expected-error @+1 {{writes a constant}}
  kernel.call @layer(%weights) tiles []
}

// -----

!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  // expected-error @+1 {{is state, but another buffer overwrites it}}
  %state = kernel.alloc at 0 : !far
  %a = kernel.alloc at 0 : !far
  kernel.port state 0, %state {initial = dense<0> : tensor<8xi8>}
  kernel.call @layer(%a) tiles []
}

// -----

// The caller reads an output after the run, wherever its port stands.
!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  // expected-error @+1 {{is output, but another buffer overwrites it}}
  %out = kernel.alloc at 0 : !far
  %a = kernel.alloc at 0 : !far
  kernel.call @layer(%out) tiles []
  kernel.port output 0, %out
  kernel.call @layer(%a) tiles []
}

// -----

// The caller fills an input before the run, wherever its port stands.
!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %in = kernel.alloc at 0 : !far
  %a = kernel.alloc at 0 : !far
  kernel.call @layer(%a) tiles []
  // expected-error @+1 {{must come before the first transfer or call}}
  kernel.port input 0, %in
}

// -----

!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %in = kernel.alloc : !far
  %tiles = kernel.alloc : !kernel.buffer<16xi8, [1], l1>
  kernel.port input 0, %in
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %count = arith.constant 13 : i32
  scf.for %i = %zero to %count step %one : i32 {
    %from = kernel.view %in[%zero] : !kernel.buffer<1xi8, [1], l2>
    %to = kernel.view %tiles[%i] : !kernel.buffer<1xi8, [1], l1>
    // expected-error @+1 {{makes more than 12 transfers pending}}
    %load = kernel.transfer %from to %to on cluster_dma
  }
}

// -----

// Control flow may not depend on data.
!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %in = kernel.alloc : !far
  kernel.port input 0, %in
  %zero = arith.constant 0 : i32
  // expected-error @+1 {{cannot be part of a schedule}}
  %value = kernel.load %in[%zero] : i32
}
