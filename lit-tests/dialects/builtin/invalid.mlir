// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{'builtin.module' op takes no block arguments}}
"builtin.module"() ({
^bb0(%a: i32):
}) : () -> ()

// -----

// expected-error @+1 {{defines @f twice}}
module {
  func.func @f() { return }
  func.func @f() { return }
}

// -----

// expected-error @+1 {{needs a body}}
"builtin.module"() ({}) : () -> ()

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{'arith.addi' op takes 2 operands, not 1}}
  %0 = "arith.addi"(%a) : (i32) -> i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{takes at least 3 operands, not 1}}
  "scf.for"(%a) ({ scf.yield }) : (i32) -> ()
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{has 1 results, not 0}}
  "arith.addi"(%a, %a) : (i32, i32) -> ()
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{has 0 regions, not 1}}
  %0 = "arith.addi"(%a, %a) ({ ^bb0: }) : (i32, i32) -> i32
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{has 2 regions, not 0}}
  "scf.if"(%c) : (i1) -> ()
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{needs attribute 'predicate' to be one of eq, ne}}
  %0 = "arith.cmpi"(%a, %a) <{predicate = 9}> : (i32, i32) -> i1
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{'scf.yield' op must end a region of its own dialect}}
  scf.yield
  return
}
