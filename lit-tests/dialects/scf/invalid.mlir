// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: i8, %n: i32) {
  // expected-error @+1 {{expects scalars of one signless integer type, not i8, i32, i32}}
  scf.for %i = %a to %n step %n : i32 {
  }
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @+1 {{needs an initial value for each result}}
  %0 = "scf.for"(%n, %n, %n) ({
  ^bb0(%i: i32):
    scf.yield
  }) : (i32, i32, i32) -> i32
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @+1 {{needs its body to take the counter and the carried values}}
  "scf.for"(%n, %n, %n) ({
    scf.yield
  }) : (i32, i32, i32) -> ()
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{needs its body to yield its results' types}}
  %0 = scf.for %i = %n to %n step %n iter_args(%a = %n) -> (index) {
  }
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{needs an else region to have results}}
  %0 = scf.if %c -> (i1) {
    scf.yield %c : i1
  }
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{takes no block arguments}}
  scf.if %c {
  ^bb0(%a: i1):
  }
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{needs each region to yield its results' types}}
  %0 = scf.if %c -> (i1) {
    scf.yield %c : i1
  } else {
  }
  return
}

// -----

func.func @f(%c: i8) {
  // expected-error @+1 {{needs its condition to be an i1}}
  scf.if %c {
  }
  return
}
