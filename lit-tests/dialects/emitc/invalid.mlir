// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{an array has one axis, of positive size}}
!t = !emitc.array<2x2xi8>

// -----

// expected-error @+1 {{a global is an array}}
emitc.global @g : i32 = 0

// -----

// expected-error @+1 {{needs 'type' to be the array that its value fills}}
"emitc.global"() {sym_name = "g", type = !emitc.array<3xi8>, initial_value = dense<0> : tensor<2xi8>} : () -> ()

// -----

// expected-error @+1 {{needs a C identifier, not "a.b"}}
emitc.global @"a.b" : !emitc.array<2xi8> = dense<0>

// -----

emitc.func @f() {
  // expected-error @+1 {{to give an array}}
  %0 = emitc.get_global @g : i32
  emitc.return
}

// -----

emitc.func @f() {
  // expected-error @+1 {{needs a C identifier, not "a.b"}}
  %0 = emitc.get_global @"a.b" : !emitc.array<2xi8>
  emitc.return
}

// -----

// expected-error @+1 {{needs a C identifier, not "a.b"}}
emitc.func @"a.b"() {
  emitc.return
}

// -----

// expected-error @+1 {{has one result at most}}
emitc.func @f(%a: i32) -> (i32, i32) {
  "emitc.return"(%a, %a) : (i32, i32) -> ()
}

// -----

// expected-error @+1 {{is declared as (i32) -> i8, but its body is (i32) -> i32}}
emitc.func @f(%a: i32) -> i8 {
  emitc.return %a : i32
}

// -----

emitc.func @f() {
  // expected-error @+1 {{has one result at most}}
  %0:2 = emitc.call_opaque "g"() : () -> (i32, i32)
  emitc.return
}

// -----

emitc.func @f(%a: i32) {
  // expected-error @+1 {{needs 'args' to be numbers, opaque values or positions of operands}}
  emitc.call_opaque "g"(%a) {args = [1 : index]} : (i32) -> ()
  emitc.return
}

// -----

emitc.func @f() {
  // expected-error @+1 {{needs a C identifier, not "g()"}}
  emitc.call_opaque "g()"() : () -> ()
  emitc.return
}

// -----

emitc.func @f() {
  // expected-error @+1 {{needs some text}}
  %0 = emitc.literal "" : i32
  emitc.return
}

// -----

emitc.func @f() {
  // expected-error @+1 {{to give an lvalue}}
  %v = "emitc.variable"() <{value = #emitc.opaque<"">}> : () -> i32
  emitc.return
}

// -----

emitc.func @f() {
  %v = "emitc.variable"() <{value = #emitc.opaque<"">}> : () -> !emitc.lvalue<i32>
  // expected-error @+1 {{needs a value of type i32}}
  %0 = "emitc.load"(%v) : (!emitc.lvalue<i32>) -> i8
  emitc.return
}

// -----

emitc.func @f(%a: i8) {
  %v = "emitc.variable"() <{value = #emitc.opaque<"">}> : () -> !emitc.lvalue<i32>
  // expected-error @+1 {{needs a value of type i32}}
  emitc.assign %a : i8 to %v : <i32>
  emitc.return
}

// -----

emitc.func @f(%a: i32) {
  %v = "emitc.variable"() <{value = #emitc.opaque<"">}> : () -> !emitc.lvalue<i32>
  // expected-error @+1 {{works on values, not on lvalues or arrays}}
  %0 = emitc.add %v, %a : (!emitc.lvalue<i32>, i32) -> i32
  emitc.return
}

// -----

emitc.func @f() {
  %v = "emitc.variable"() <{value = #emitc.opaque<"">}> : () -> !emitc.lvalue<i32>
  // expected-error @+1 {{works on values, not on lvalues or arrays}}
  %0 = emitc.cast %v : !emitc.lvalue<i32> to i8
  emitc.return
}

// -----

emitc.func @f(%a: i32) {
  // expected-error @+1 {{needs its result to be an i1}}
  %0 = emitc.cmp lt, %a, %a : (i32, i32) -> i32
  emitc.return
}

// -----

emitc.func @f(%c: i1, %a: i32, %b: i8) {
  // expected-error @+1 {{needs both values of its result's type}}
  %0 = "emitc.conditional"(%c, %a, %b) : (i1, i32, i8) -> i32
  emitc.return
}

// -----

emitc.func @f(%p: !emitc.ptr<i8>, %i: i32) {
  // expected-error @+1 {{gives an lvalue of an array's or pointer's element}}
  %0 = emitc.subscript %p[%i] : (!emitc.ptr<i8>, i32) -> !emitc.lvalue<i32>
  emitc.return
}

// -----

emitc.func @f(%p: !emitc.ptr<i8>, %i: f32) {
  // expected-error @+1 {{expects an integer index}}
  %0 = emitc.subscript %p[%i] : (!emitc.ptr<i8>, f32) -> !emitc.lvalue<i8>
  emitc.return
}

// -----

emitc.func @f(%a: i32) {
  // expected-error @+1 {{an lvalue}}
  %0 = "emitc.address_of"(%a) : (i32) -> !emitc.ptr<i32>
  emitc.return
}

// -----

emitc.func @f() {
  %v = "emitc.variable"() <{value = #emitc.opaque<"">}> : () -> !emitc.lvalue<i32>
  // expected-error @+1 {{gives a pointer to its operand}}
  %0 = "emitc.address_of"(%v) : (!emitc.lvalue<i32>) -> !emitc.ptr<i8>
  emitc.return
}

// -----

emitc.func @f(%a: i8, %n: i32) {
  // expected-error @+1 {{expects scalars of one signless integer type, not i8, i32, i32}}
  emitc.for %i = %a to %n step %n : i32 {
  }
  emitc.return
}

// -----

emitc.func @f(%a: i32) {
  // expected-error @+1 {{needs its condition to be an i1}}
  emitc.if %a {
  }
  emitc.return
}
