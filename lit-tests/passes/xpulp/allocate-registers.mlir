// RUN: roundtrip %s --allocate-registers | FileCheck %s

// An argument keeps its register, and two values that are live together get two others.
// CHECK-LABEL: @few
// CHECK-NEXT: %[[X:.*]] = xpulp.register named
// CHECK-NEXT: %[[P:.*]] = xpulp.register named "a1"
// CHECK-NEXT: %[[Y:.*]] = xpulp.register named
// CHECK-NEXT: lw %[[X]], %[[P]] #0
// CHECK-NEXT: lw %[[Y]], %[[P]] #4
// CHECK-NEXT: sw %[[X]], %[[Y]] #0
xpulp.func @few {
  %p = xpulp.register named "a1"
  %x = xpulp.register
  %y = xpulp.register
  xpulp.instruction lw %x, %p #0
  xpulp.instruction lw %y, %p #4
  xpulp.instruction sw %x, %y #0
}

// The loop needs all 30 registers, so the one value that it does not mention waits on the stack.
// CHECK-LABEL: @spill
// CHECK: lui %[[IDLE:.*]] #77
// CHECK-NEXT: xpulp.spill %[[IDLE]] #0
// CHECK-NOT: xpulp.spill
// CHECK: xpulp.do_while
// CHECK-NOT: xpulp.reload
// CHECK: }
// CHECK-NEXT: xpulp.reload %[[BACK:.*]] #0
// CHECK-NEXT: sw %[[BACK]], %[[BACK]] #0
xpulp.func @spill {
  %idle = xpulp.register
  %a0 = xpulp.register  %b0 = xpulp.register  %c0 = xpulp.register
  %a1 = xpulp.register  %b1 = xpulp.register  %c1 = xpulp.register
  %a2 = xpulp.register  %b2 = xpulp.register  %c2 = xpulp.register
  %a3 = xpulp.register  %b3 = xpulp.register  %c3 = xpulp.register
  %a4 = xpulp.register  %b4 = xpulp.register  %c4 = xpulp.register
  %a5 = xpulp.register  %b5 = xpulp.register  %c5 = xpulp.register
  %a6 = xpulp.register  %b6 = xpulp.register  %c6 = xpulp.register
  %a7 = xpulp.register  %b7 = xpulp.register  %c7 = xpulp.register
  %a8 = xpulp.register  %b8 = xpulp.register  %c8 = xpulp.register
  %a9 = xpulp.register  %b9 = xpulp.register  %c9 = xpulp.register
  xpulp.instruction lui %idle #77
  xpulp.instruction lui %a0 #1  xpulp.instruction lui %b0 #1  xpulp.instruction lui %c0 #1
  xpulp.instruction lui %a1 #1  xpulp.instruction lui %b1 #1  xpulp.instruction lui %c1 #1
  xpulp.instruction lui %a2 #1  xpulp.instruction lui %b2 #1  xpulp.instruction lui %c2 #1
  xpulp.instruction lui %a3 #1  xpulp.instruction lui %b3 #1  xpulp.instruction lui %c3 #1
  xpulp.instruction lui %a4 #1  xpulp.instruction lui %b4 #1  xpulp.instruction lui %c4 #1
  xpulp.instruction lui %a5 #1  xpulp.instruction lui %b5 #1  xpulp.instruction lui %c5 #1
  xpulp.instruction lui %a6 #1  xpulp.instruction lui %b6 #1  xpulp.instruction lui %c6 #1
  xpulp.instruction lui %a7 #1  xpulp.instruction lui %b7 #1  xpulp.instruction lui %c7 #1
  xpulp.instruction lui %a8 #1  xpulp.instruction lui %b8 #1  xpulp.instruction lui %c8 #1
  xpulp.instruction lui %a9 #1  xpulp.instruction lui %b9 #1  xpulp.instruction lui %c9 #1
  xpulp.do_while %a0 {
    xpulp.instruction p.mac %a0, %b0, %c0
    xpulp.instruction p.mac %a1, %b1, %c1
    xpulp.instruction p.mac %a2, %b2, %c2
    xpulp.instruction p.mac %a3, %b3, %c3
    xpulp.instruction p.mac %a4, %b4, %c4
    xpulp.instruction p.mac %a5, %b5, %c5
    xpulp.instruction p.mac %a6, %b6, %c6
    xpulp.instruction p.mac %a7, %b7, %c7
    xpulp.instruction p.mac %a8, %b8, %c8
    xpulp.instruction p.mac %a9, %b9, %c9
  }
  xpulp.instruction sw %idle, %idle #0
}
