// RUN: roundtrip %s | FileCheck %s

// Until it is scheduled, a function may have virtual registers and short loops.
// CHECK: xpulp.func @draft {
xpulp.func @draft {
  // CHECK: %[[P:.*]] = xpulp.register named "a1"
  %p = xpulp.register named "a1"
  // CHECK: %[[X:.*]] = xpulp.register
  %x = xpulp.register
  // CHECK: xpulp.if_positive %[[P]] {
  xpulp.if_positive %p {
    // CHECK: xpulp.do_while %[[X]] {
    xpulp.do_while %x {
      // CHECK: xpulp.instruction p.lw.post %[[X]], %[[P]] #-4
      xpulp.instruction p.lw.post %x, %p #-4
    }
  }
  // CHECK: xpulp.repeat %[[X]] level 0 {
  xpulp.repeat %x level 0 {
    // CHECK: xpulp.instruction pv.sdotusp.b %[[X]], %[[P]], %[[P]]
    xpulp.instruction pv.sdotusp.b %x, %p, %p
  }
}

// The shortest nest that the cores' rules allow.
// CHECK: xpulp.func @nest scheduled {
xpulp.func @nest scheduled {
  %r = xpulp.register named "t0"
  // CHECK: xpulp.repeat %{{.*}} level 1 {
  xpulp.repeat %r level 1 {
    xpulp.repeat %r level 0 {
      // CHECK: xpulp.instruction lui %{{.*}} #1048575
      xpulp.instruction lui %r #1048575
      xpulp.instruction p.addN %r, %r, %r #31
      xpulp.instruction p.abs %r, %r
    }
    // CHECK: xpulp.instruction xpulp.spill %{{.*}} #0
    xpulp.instruction xpulp.spill %r #0
    xpulp.instruction xpulp.reload %r #0
  }
}
