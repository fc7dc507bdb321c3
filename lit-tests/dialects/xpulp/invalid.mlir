// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{takes no block arguments}}
xpulp.func @f {
^bb0(%r: !xpulp.register):
}

// -----

// expected-error @+1 {{cannot hold 'arith.constant'}}
xpulp.func @f {
  %0 = arith.constant 0 : i32
}

// -----

func.func @f() {
  // expected-error @+1 {{must stand inside 'xpulp.func'}}
  %r = xpulp.register
  return
}

// -----

xpulp.func @f {
  // expected-error @+1 {{to give a register}}
  %r = "xpulp.register"() : () -> i32
}

// -----

xpulp.func @f {
  // expected-error @+1 {{names the unknown register 'sp'}}
  %r = xpulp.register named "sp"
}

// -----

xpulp.func @f scheduled {
  // expected-error @+1 {{needs a name in a scheduled function}}
  %r = xpulp.register
}

// -----

xpulp.func @f {
  %r = xpulp.register named "a0"
  // expected-error @+1 {{add takes 3 registers, not 2}}
  xpulp.instruction add %r, %r
}

// -----

xpulp.func @f {
  %r = xpulp.register named "a0"
  // expected-error @+1 {{add takes no immediate}}
  xpulp.instruction add %r, %r, %r #1
}

// -----

xpulp.func @f {
  %r = xpulp.register named "a0"
  // expected-error @+1 {{addi takes an immediate in -2048..=2047}}
  xpulp.instruction addi %r, %r #2048
}

// -----

xpulp.func @f {
  %r = xpulp.register named "a0"
  // expected-error @+1 {{slli takes an immediate in 0..=31}}
  xpulp.instruction slli %r, %r
}

// -----

func.func @f(%r: !xpulp.register) {
  // expected-error @+1 {{takes only registers}}
  xpulp.instruction addi %r, %r #1
  return
}

// -----

xpulp.func @f {
  %r = xpulp.register named "a0"
  // expected-error @+1 {{cannot hold 'kernel.ready'}}
  xpulp.do_while %r {
    %0 = kernel.ready
  }
}

// -----

xpulp.func @f {
  %r = xpulp.register named "a0"
  // expected-error @+1 {{is hardware loop 0 or 1, not 2}}
  xpulp.repeat %r level 2 {
    xpulp.instruction addi %r, %r #1
  }
}

// -----

xpulp.func @f {
  %r = xpulp.register named "a0"
  // expected-error @+1 {{holds no branch and only hardware loops of a lower level}}
  xpulp.repeat %r level 0 {
    xpulp.if_positive %r {
      xpulp.instruction addi %r, %r #1
    }
  }
}

// -----

xpulp.func @f {
  %r = xpulp.register named "a0"
  // expected-error @+1 {{holds no branch and only hardware loops of a lower level}}
  xpulp.repeat %r level 0 {
    xpulp.repeat %r level 0 {
      xpulp.instruction addi %r, %r #1
    }
  }
}

// -----

xpulp.func @f {
  %r = xpulp.register named "a0"
  // expected-error @+1 {{holds no branch and only hardware loops of a lower level}}
  xpulp.repeat %r level 0 {
    xpulp.repeat %r level 1 {
      xpulp.instruction addi %r, %r #1
    }
  }
}

// -----

xpulp.func @f scheduled {
  %r = xpulp.register named "a0"
  // expected-error @+1 {{is a hardware loop of 2 instructions, not 3 to 1023}}
  xpulp.repeat %r level 0 {
    xpulp.instruction addi %r, %r #1
    xpulp.instruction addi %r, %r #1
  }
}

// -----

xpulp.func @f scheduled {
  %r = xpulp.register named "a0"
  // expected-error @+1 {{must end at least 2 instructions after its inner loop}}
  xpulp.repeat %r level 1 {
    xpulp.repeat %r level 0 {
      xpulp.instruction addi %r, %r #1
      xpulp.instruction addi %r, %r #1
      xpulp.instruction addi %r, %r #1
    }
    xpulp.instruction addi %r, %r #1
  }
}
