// RUN: deeploy-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: @first
func.func @first() { return }

// -----

here // expected-error {{unknown op 'here'}}

// -----

previous
// expected-error@-1 {{unknown op 'previous'}}

// -----

// expected-error @below {{unknown op 'lower'}}
lower

// -----

upper
// expected-error @above {{unknown op 'upper'; convert it}}

// -----

// CHECK-COUNT-5: {{^// -----$}}
// CHECK: @last
func.func @last() { return }
