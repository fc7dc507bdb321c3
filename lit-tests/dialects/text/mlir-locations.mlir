// REQUIRES: mlir-opt
// RUN: mlir-opt %s --mlir-print-debuginfo | deeploy-opt - | FileCheck %s
// RUN: mlir-opt %s --mlir-print-debuginfo --mlir-print-op-generic | deeploy-opt - | FileCheck %s

// CHECK: func.func @f(%arg0: i8) -> i8 {
func.func @f(%a: i8) -> i8 {
  // CHECK-NEXT: arith.addi %arg0, %arg0 {node = "double"} : i8
  %0 = arith.addi %a, %a : i8 loc("double")
  return %0 : i8
}
