// RUN: roundtrip-upstream %s | FileCheck %s
// RUN: deeploy-opt %s --emit c | FileCheck %s --check-prefix=C

// CHECK: emitc.include <"stdint.h">
// C: #include <stdint.h>
emitc.include <"stdint.h">
// CHECK: emitc.include "port.h"
// C: #include "port.h"
emitc.include "port.h"
// CHECK: emitc.verbatim "#define N 2"
// C: #define N 2
emitc.verbatim "#define N 2"
// CHECK: emitc.global static const @table : !emitc.array<2xi16> = dense<[1, -2]>
// C: static const int16_t table[2] = {
emitc.global static const @table : !emitc.array<2xi16> = dense<[1, -2]>

// CHECK: emitc.func @operators(%{{.*}}: i32, %{{.*}}: i32) -> f32 attributes {parameters = ["a", "b"], specifiers = ["static"]} {
// C: static float operators(int32_t a, int32_t b) {
emitc.func @operators(%a: i32, %b: i32) -> f32 attributes {parameters = ["a", "b"], specifiers = ["static"]} {
  // CHECK: emitc.add %{{.*}}, %{{.*}} : (i32, i32) -> i32
  // C: = a + b;
  %0 = emitc.add %a, %b : (i32, i32) -> i32
  // CHECK: emitc.sub %{{.*}}, %{{.*}} : (i32, i32) -> i32
  // C: = a - b;
  %1 = emitc.sub %a, %b : (i32, i32) -> i32
  // CHECK: emitc.mul %{{.*}}, %{{.*}} : (i32, i32) -> i32
  // C: = a * b;
  %2 = emitc.mul %a, %b : (i32, i32) -> i32
  // CHECK: emitc.div %{{.*}}, %{{.*}} : (i32, i32) -> i32
  // C: = a / b;
  %3 = emitc.div %a, %b : (i32, i32) -> i32
  // CHECK: emitc.rem %{{.*}}, %{{.*}} : (i32, i32) -> i32
  // C: = a % b;
  %4 = emitc.rem %a, %b : (i32, i32) -> i32
  // CHECK: emitc.bitwise_and %{{.*}}, %{{.*}} : (i32, i32) -> i32
  // C: = a & b;
  %5 = emitc.bitwise_and %a, %b : (i32, i32) -> i32
  // CHECK: emitc.bitwise_or %{{.*}}, %{{.*}} : (i32, i32) -> i32
  // C: = a | b;
  %6 = emitc.bitwise_or %a, %b : (i32, i32) -> i32
  // CHECK: emitc.bitwise_xor %{{.*}}, %{{.*}} : (i32, i32) -> i32
  // C: = a ^ b;
  %7 = emitc.bitwise_xor %a, %b : (i32, i32) -> i32
  // CHECK: emitc.bitwise_left_shift %{{.*}}, %{{.*}} : (i32, i32) -> i32
  // C: = a << b;
  %8 = emitc.bitwise_left_shift %a, %b : (i32, i32) -> i32
  // CHECK: emitc.bitwise_right_shift %{{.*}}, %{{.*}} : (i32, i32) -> i32
  // C: = a >> b;
  %9 = emitc.bitwise_right_shift %a, %b : (i32, i32) -> i32
  // CHECK: emitc.cmp lt, %{{.*}}, %{{.*}} {inline} : (i32, i32) -> i1
  %less = emitc.cmp lt, %a, %b {inline} : (i32, i32) -> i1
  // CHECK: emitc.conditional %{{.*}}, %{{.*}}, %{{.*}} {inline} : i32
  %least = emitc.conditional %less, %a, %b {inline} : i32
  // CHECK: emitc.cast %{{.*}} {inline} : i32 to f32
  %real = emitc.cast %least {inline} : i32 to f32
  // CHECK: emitc.return %{{.*}} : f32
  // C: return (float)((a < b) ? a : b);
  emitc.return %real : f32
}

emitc.func @statements(%c: i1, %n: i32) attributes {parameters = ["c", "n"]} {
  // CHECK: emitc.literal "1" : i32
  %one = emitc.literal "1" : i32
  // CHECK: emitc.get_global @table : !emitc.array<2xi16>
  %table = emitc.get_global @table : !emitc.array<2xi16>
  // CHECK: emitc.subscript %{{.*}}[%{{.*}}] : (!emitc.array<2xi16>, i32) -> !emitc.lvalue<i16>
  %entry = emitc.subscript %table[%one] : (!emitc.array<2xi16>, i32) -> !emitc.lvalue<i16>
  // CHECK: emitc.load %{{.*}} : !emitc.lvalue<i16>
  // C: int16_t v1 = table[1];
  %value = emitc.load %entry : !emitc.lvalue<i16>
  // CHECK: "emitc.variable"() <{value = #emitc.opaque<"0">}> : () -> !emitc.lvalue<i16>
  // C: int16_t v2 = 0;
  %copy = "emitc.variable"() <{value = #emitc.opaque<"0">}> : () -> !emitc.lvalue<i16>
  // CHECK: emitc.for %{{.*}} = %{{.*}} to %{{.*}} step %{{.*}} : i32 {
  // C: for (int32_t i3 = 1; i3 < n; i3 += 1) {
  emitc.for %i = %one to %n step %one : i32 {
    // CHECK: emitc.if %{{.*}} {
    // C: if (c) {
    emitc.if %c {
      // CHECK: emitc.assign %{{.*}} : i16 to %{{.*}} : !emitc.lvalue<i16>
      // C: v2 = v1;
      emitc.assign %value : i16 to %copy : !emitc.lvalue<i16>
    // CHECK: } else {
    // C: } else {
    } else {
      // CHECK: emitc.address_of %{{.*}} : !emitc.lvalue<i16> {inline}
      %address = emitc.address_of %copy : !emitc.lvalue<i16> {inline}
      // CHECK: emitc.call_opaque "start"(%{{.*}}) {args = [#emitc.opaque<"N">, 0 : index, 7 : i32]} : (!emitc.ptr<i16>) -> !emitc.opaque<"future">
      // C: future v4 = start(N, &v2, 7);
      %future = emitc.call_opaque "start"(%address) {args = [#emitc.opaque<"N">, 0 : index, 7 : i32]} : (!emitc.ptr<i16>) -> !emitc.opaque<"future">
    }
  }
  emitc.return
}
