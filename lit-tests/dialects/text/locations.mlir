// RUN: roundtrip-upstream %s | FileCheck %s

// Of a location, only the name of the model's node is kept.
func.func @f(%a: i8 loc("model.py":1:2)) {
  // CHECK: arith.constant {node = "plain"} 0 : i8
  %0 = arith.constant 0 : i8 loc("plain")
  // CHECK-NEXT: arith.constant {node = "defined last"} 1 : i8
  %1 = arith.constant 1 : i8 loc(#outer)
  // CHECK-NEXT: arith.constant {node = "callee"} 2 : i8
  %2 = arith.constant 2 : i8 loc(fused<"why">[unknown, callsite("callee"("a.py":3:4) at "caller")])
  // CHECK-NEXT: arith.constant 3 : i8
  %3 = arith.constant 3 : i8 loc("model.py":5:6 to :9)
  return
}
#inner = loc("defined last")
#outer = loc(#inner)
