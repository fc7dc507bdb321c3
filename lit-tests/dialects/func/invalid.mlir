// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{is declared as (i32) -> f32, but its body is (i32) -> i32}}
func.func @f(%a: i32) -> f32 {
  return %a : i32
}

// -----

// expected-error @+1 {{needs its region to end in 'func.return'}}
func.func @f() {
}

// -----

func.func @f() {
  // expected-error @+1 {{must end a region of its own dialect}}
  return
  return
}

// -----

// expected-error @+1 {{needs its last arguments and results to have the types of its state}}
func.func @f(%a: tensor<2xi8>) attributes {nn.state = [dense<0> : tensor<2xi8>]} {
  return
}

// -----

// expected-error @+1 {{needs 'nn.state' to be a list of dense elements}}
func.func @f() attributes {nn.state = [1]} {
  return
}

// -----

// expected-error @+1 {{needs attribute 'function_type' to be a type}}
"func.func"() <{sym_name = "f"}> ({
  return
}) : () -> ()
