// RUN: roundtrip %s --cse | FileCheck %s

// CHECK-LABEL: @chain
// CHECK-NEXT: %[[SUM:.*]] = arith.addi
// CHECK-NEXT: %[[SQUARE:.*]] = arith.muli %[[SUM]], %[[SUM]]
// CHECK-NEXT: return %[[SQUARE]], %[[SQUARE]]
func.func @chain(%a: i32) -> (i32, i32) {
  %0 = arith.addi %a, %a {node = "first"} : i32
  %1 = arith.addi %a, %a {node = "second"} : i32
  %2 = arith.muli %0, %0 : i32
  %3 = arith.muli %0, %1 : i32
  return %2, %3 : i32, i32
}

// CHECK-LABEL: @attributes_and_types_count
// CHECK-COUNT-2: arith.constant
// CHECK-COUNT-2: arith.extsi
func.func @attributes_and_types_count(%a: i8) {
  %0 = arith.constant 0.0 : f32
  %1 = arith.constant -0.0 : f32
  %2 = arith.extsi %a : i8 to i16
  %3 = arith.extsi %a : i8 to i32
  return
}

// A region sees what comes before it, and nothing sees into a region.
// CHECK-LABEL: @scopes
// CHECK-NEXT: %[[OUTER:.*]] = arith.addi
// CHECK-NEXT: scf.if
// CHECK-NEXT:   arith.muli %[[OUTER]]
// CHECK-NEXT: } else {
// CHECK-NEXT:   arith.muli %[[OUTER]]
// CHECK-NEXT: }
// CHECK-NEXT: arith.muli %[[OUTER]]
func.func @scopes(%c: i1, %a: i32) {
  %outer = arith.addi %a, %a : i32
  scf.if %c {
    %inner = arith.addi %a, %a : i32
    %0 = arith.muli %inner, %a : i32
  } else {
    %0 = arith.muli %outer, %a : i32
  }
  %0 = arith.muli %outer, %a : i32
  return
}

// CHECK-LABEL: @isolated
// CHECK-COUNT-2: arith.constant
func.func @isolated() {
  %0 = arith.constant dense<1> : tensor<2xi8>
  %1 = nn.fused : () -> tensor<2xi8> {
    %2 = arith.constant dense<1> : tensor<2xi8>
    nn.yield %2 : tensor<2xi8>
  }
  return
}
