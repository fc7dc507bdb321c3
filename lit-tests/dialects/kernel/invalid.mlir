// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a buffer needs a static shape}}
!t = !kernel.buffer<?xi8, [1], l1>

// -----

// expected-error @+1 {{a buffer needs a stride of zero or more for each axis}}
!t = !kernel.buffer<2x2xi8, [1], l1>

// -----

// expected-error @+1 {{a buffer needs a stride of zero or more for each axis}}
!t = !kernel.buffer<2xi8, [-1], l1>

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{a buffer}}
  %0 = kernel.load %i[%i] : i32
  return
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
func.func @f(%b: !near, %i: i32) {
  // expected-error @+1 {{holds this buffer's elements as i32}}
  %0 = kernel.load %b[%i] : i8
  return
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
func.func @f(%b: !near, %v: i32, %i: i64) {
  // expected-error @+1 {{needs its position to be an i32}}
  kernel.store %v, %b[%i]
  return
}

// -----

// expected-error @+1 {{expects a tensor, not i32}}
kernel.layer @f attributes {binding = {}} {
^bb0(%x: i32):
  nn.yield %x : i32
}

// -----

func.func @f(%x: tensor<?xi8>) {
  // expected-error @+1 {{needs a static shape, not tensor<?xi8>}}
  %0 = kernel.launch @layer(%x) : (tensor<?xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @f(%x: tensor<2xi8>) {
  // expected-error @+1 {{cannot turn tensor<2xi8> into tensor<2xi16>}}
  %0 = kernel.relayout %x : tensor<2xi8> to tensor<2xi16>
  return
}

// -----

// expected-error @+1 {{takes no block arguments}}
kernel.program {
^bb0(%f: !kernel.future):
  kernel.wait %f
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
func.func @f() {
  // expected-error @+1 {{must stand directly in 'kernel.program'}}
  %0 = kernel.alloc : !near
  return
}

// -----

kernel.program {
  // expected-error @+1 {{needs a dense buffer}}
  %0 = kernel.alloc : !kernel.buffer<8xi8, [2], l1>
}

// -----

kernel.program {
  // expected-error @+1 {{needs an offset of zero or more that is a multiple of 4}}
  %0 = kernel.alloc at 2 : !kernel.buffer<8xi32, [1], l1>
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
kernel.program {
  // expected-error @+1 {{gives a flat buffer of its values in L2}}
  %0 = "kernel.constant"() {value = dense<1> : tensor<8xi8>} : () -> !near
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
kernel.program {
  %0 = kernel.alloc : !near
  // expected-error @+1 {{needs an allocation in L2}}
  kernel.port input 0, %0
}

// -----

!far = !kernel.buffer<8xi8, [1], l2>
kernel.program {
  %0 = kernel.alloc : !far
  // expected-error @+1 {{has an initial value of its buffer's size exactly when it is state}}
  kernel.port state 0, %0
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
!far = !kernel.buffer<8xi8, [1], l2>
func.func @f(%b: !far, %i: i32) {
  // expected-error @+1 {{cannot view l2 as l1}}
  %0 = kernel.view %b[%i] : !near
  return
}

// -----

!far = !kernel.buffer<8xi8, [1], l2>
func.func @f(%b: !far, %i: i64) {
  // expected-error @+1 {{needs its offset to be an i32}}
  %0 = kernel.view %b[%i] : !far
  return
}

// -----

!far = !kernel.buffer<8xi8, [1], l2>
func.func @f(%a: !far, %b: !kernel.buffer<4xi8, [1], l1>) {
  // expected-error @+1 {{needs two buffers of one shape and element type, not empty}}
  %0 = kernel.transfer %a to %b on cluster_dma
  return
}

// -----

!far = !kernel.buffer<8xi8, [1], l2>
func.func @f(%a: !far, %b: !far) {
  // expected-error @+1 {{copies between L1 and L2}}
  %0 = kernel.transfer %a to %b on cluster_dma
  return
}

// -----

!far = !kernel.buffer<8xi8, [1], l2>
func.func @f(%a: !far, %b: !kernel.buffer<8xi8, [2], l1>) {
  // expected-error @+1 {{needs its L1 side to be dense}}
  %0 = kernel.transfer %a to %b on cluster_dma
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{a future}}
  %0 = "kernel.ready"() : () -> i32
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{a future}}
  kernel.wait %i
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{needs an output, and an origin for each tiled axis}}
  kernel.call @layer(%i) tiles [0]
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{a buffer}}
  kernel.call @layer(%i) tiles []
  return
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
func.func @f(%b: !near) {
  // expected-error @+1 {{needs its origin to be an i32}}
  kernel.call @layer(%b, %b) tiles [0]
  return
}

// -----

!far = !kernel.buffer<8xi8, [1], l2>
func.func @f(%b: !far) {
  // expected-error @+1 {{needs a run of whole words in L1}}
  kernel.fill %b with 0
  return
}

// -----

!near = !kernel.buffer<8xi8, [1], l1>
func.func @f(%b: !near) {
  // expected-error @+1 {{needs a value that is one byte}}
  kernel.fill %b with 256
  return
}

// -----

kernel.program {
  // expected-error @+1 {{needs at least one core}}
  kernel.fork 0 {
    kernel.barrier
  }
}

// -----

kernel.program {
  // expected-error @+1 {{takes no block arguments}}
  kernel.fork 2 {
  ^bb0(%i: i32):
    kernel.barrier
  }
}

// -----

kernel.program {
  // expected-error @+1 {{must stand inside 'kernel.fork'}}
  kernel.barrier
}
