// RUN: roundtrip-upstream %s | FileCheck %s

// CHECK-LABEL: @numbers
// CHECK-SAME: a = -9223372036854775808, b = -1 : i8, c = 255 : ui8, d = 16 : i32, e = false
// CHECK-SAME: f = 1.0e-10 : f32, g = -0.0 : f32, h = 0x7FC00000 : f32, i = 3.4028235e38 : f32
func.func @numbers() attributes {
  a = -9223372036854775808, b = 255 : i8, c = 255 : ui8, d = 0x10 : i32, e = false,
  f = 1.000000e-10 : f32, g = -0.0 : f32, h = 0x7FC00000 : f32, i = 3.40282347E+38 : f32
} { return }

// CHECK-LABEL: @texts
// CHECK-SAME: a = "\22\\\0A\C3\A9 // x", b = @numbers, c = @"two words", "d e", f = #demo.any<"a>", (b) -> c>
func.func @texts() attributes {
  a = "\"\\\né // x", b = @numbers, c = @"two words", "d e" = unit, f = #demo.any<"a>", (b) -> c>
} { return }

// CHECK-LABEL: @collections
// CHECK-SAME: a = [1 : i64, [], {k = i8}], b = array<i64>, c = array<i32: 1, -2>
func.func @collections() attributes {a = [1, [], {k = i8}], b = array<i64>, c = array<i32: 1, -2>} {
  return
}

// CHECK-LABEL: @elements
func.func @elements() {
  // CHECK-NEXT: dense<7> : tensor<2xi8>
  %splat = arith.constant dense<[7, 7]> : tensor<2xi8>
  // CHECK-NEXT: dense<> : tensor<2x0xf32>
  %empty = arith.constant dense<> : tensor<2x0xf32>
  // CHECK-NEXT: dense<{{.}}[1.5], [0xFF800000]]> : tensor<2x1xf32>
  %rows = arith.constant dense<[[1.5], [0xFF800000]]> : tensor<2x1xf32>
  // CHECK-NEXT: dense<[513, -1]> : tensor<2xi16>
  %bytes = arith.constant dense<"0x0102FFFF"> : tensor<2xi16>
  // CHECK-NEXT: dense<"0x{{(00)+}}0102"> : tensor<101xi8>
  %long = arith.constant dense<"0x0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000102"> : tensor<101xi8>
  // MLIR packs a long list of Booleans into bits.
  // CHECK-NEXT: dense<[true, false, true, false, false, {{.*}}, false, true]> : tensor<104xi1>
  %bits = arith.constant dense<"0x05000000000000000000000080"> : tensor<104xi1>
  return
}
