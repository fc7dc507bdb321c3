// RUN: roundtrip %s --schedule-instructions | FileCheck %s

// An independent instruction fills the cycle after a load.
// CHECK-LABEL: @stall scheduled
// CHECK: instruction lw
// CHECK-NEXT: instruction lui
// CHECK-NEXT: instruction p.abs
xpulp.func @stall {
  %p = xpulp.register named "a1"
  %x = xpulp.register named "t0"
  %y = xpulp.register named "t1"
  xpulp.instruction lw %x, %p #0
  xpulp.instruction p.abs %x, %x
  xpulp.instruction lui %y #1
}

// A load may not pass a store, even to hide a stall.
// CHECK-LABEL: @memory scheduled
// CHECK: instruction lw
// CHECK-NEXT: instruction sw
// CHECK-NEXT: instruction lb
xpulp.func @memory {
  %p = xpulp.register named "a1"
  %x = xpulp.register named "t0"
  %y = xpulp.register named "t1"
  xpulp.instruction lw %x, %p #0
  xpulp.instruction sw %x, %p #4
  xpulp.instruction lb %y, %p #4
}

// A loop is padded to three instructions, and to two after an inner loop.
// CHECK-LABEL: @loops scheduled
// CHECK: %[[ZERO:.*]] = xpulp.register named "zero"
// CHECK: level 0 {
// CHECK-NEXT:   p.sw.post
// CHECK-NEXT:   addi %[[ZERO]], %[[ZERO]] #0
// CHECK-NEXT:   addi %[[ZERO]], %[[ZERO]] #0
// CHECK-NEXT: }
// CHECK-NEXT: addi %[[ZERO]], %[[ZERO]] #0
// CHECK-NEXT: addi %[[ZERO]], %[[ZERO]] #0
// CHECK-NEXT: }
xpulp.func @loops {
  %p = xpulp.register named "a1"
  %n = xpulp.register named "a2"
  xpulp.repeat %n level 1 {
    xpulp.repeat %n level 0 {
      xpulp.instruction p.sw.post %n, %p #4
    }
  }
}
