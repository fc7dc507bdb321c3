// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{needs a number or dense elements of its result's type}}
  %0 = "arith.constant"() <{value = 1 : i8}> : () -> i32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{cannot tell the type of this 'arith.constant'}}
  %0 = arith.constant "text"
  return
}

// -----

func.func @f(%a: i32, %b: i8) {
  // expected-error @+1 {{expects scalars of one signless integer type, not i32, i8, i32}}
  %0 = arith.addi %a, %b : i32
  return
}

// -----

func.func @f(%a: ui8) {
  // expected-error @+1 {{expects scalars of one signless integer type, not ui8}}
  %0 = arith.andi %a, %a : ui8
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{expects scalars of one float type, not i32}}
  %0 = arith.addf %a, %a : i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{expected 'nsw'}}
  %0 = arith.addi %a, %a overflow<nuw> : i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{expected one of eq, ne, slt, sle, sgt, sge}}
  %0 = arith.cmpi ult, %a, %a : i32
  return
}

// -----

func.func @f(%a: f32) {
  // expected-error @+1 {{needs its result to be an i1}}
  %0 = "arith.cmpf"(%a, %a) <{predicate = 1}> : (f32, f32) -> i8
  return
}

// -----

func.func @f(%c: i1, %a: i32, %b: i8) {
  // expected-error @+1 {{needs both values of its result's type}}
  %0 = arith.select %c, %a, %b : i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{needs its condition to be an i1}}
  %0 = arith.select %a, %a, %a : i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{cannot turn i32 into i8}}
  %0 = arith.extsi %a : i32 to i8
  return
}

// -----

func.func @f(%a: i8) {
  // expected-error @+1 {{cannot turn i8 into i32}}
  %0 = arith.trunci %a : i8 to i32
  return
}

// -----

func.func @f(%a: index) {
  // expected-error @+1 {{cannot turn index into f32}}
  %0 = arith.sitofp %a : index to f32
  return
}

// -----

func.func @f(%a: f32) {
  // expected-error @+1 {{cannot turn f32 into index}}
  %0 = arith.fptosi %a : f32 to index
  return
}
