// RUN: roundtrip-upstream %s --form-expressions | deeploy-opt --emit c | FileCheck %s

// A value with one use joins it, one with two gets a variable, and one with none goes.
// CHECK-LABEL: int32_t uses(
// CHECK-NEXT: (void)idle;
// CHECK-NEXT: int32_t v1 = a + b;
// CHECK-NEXT: return v1 * (v1 - b);
emitc.func @uses(%a: i32, %b: i32, %idle: i32) -> i32 attributes {parameters = ["a", "b", "idle"]} {
  %unused = emitc.div %a, %idle : (i32, i32) -> i32
  %sum = emitc.add %a, %b : (i32, i32) -> i32
  %difference = emitc.sub %sum, %b : (i32, i32) -> i32
  %product = emitc.mul %sum, %difference : (i32, i32) -> i32
  emitc.return %product : i32
}

// A read does not move past a write.
// CHECK-LABEL: void swap(
// CHECK-NEXT: int32_t v1 = p[0];
// CHECK-NEXT: p[0] = p[1];
// CHECK-NEXT: p[1] = v1;
emitc.func @swap(%p: !emitc.ptr<i32>) attributes {parameters = ["p"]} {
  %zero = emitc.literal "0" : i32
  %one = emitc.literal "1" : i32
  %first = emitc.subscript %p[%zero] : (!emitc.ptr<i32>, i32) -> !emitc.lvalue<i32>
  %second = emitc.subscript %p[%one] : (!emitc.ptr<i32>, i32) -> !emitc.lvalue<i32>
  %a = emitc.load %first : <i32>
  %b = emitc.load %second : <i32>
  emitc.assign %b : i32 to %first : <i32>
  emitc.assign %a : i32 to %second : <i32>
  emitc.return
}
