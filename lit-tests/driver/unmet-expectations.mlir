// RUN: not deeploy-opt %s --split-input-file --verify-diagnostics 2>&1 | FileCheck %s

// CHECK: error: expected error "anything" was not produced
// CHECK-NEXT: unmet-expectations.mlir:5:4
// expected-error @+1 {{anything}}
func.func @valid() { return }

// -----

// CHECK: error: unexpected error: unknown op 'surprise'
// CHECK-NEXT: unmet-expectations.mlir:14:1
// CHECK: error: expected error "unknown op" was not produced
// expected-error @+2 {{unknown op}}
surprise

// -----

// CHECK: error: this expectation is malformed
// expected-error @somewhere {{unknown op}}
