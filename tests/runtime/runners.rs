//! The harness: several tensors, state, and figures.

use std::fs;

use deeploy_dialects::ir::{Dense, Element};
use deeploy_opt::run::{Backend, Program, RunError, execute};

use crate::{Fixture, Setup};

/// Sums its first input over the steps, and halves its second. Its last output is empty.
const RUNNING_SUM: &str = "
#include <stdint.h>
#define SUM_ARENA_BYTES 16
typedef struct { int64_t sum; float x; int8_t terms[2]; } tensors;
int8_t *sum_input_0(void *arena) { return ((tensors *)arena)->terms; }
float *sum_input_1(void *arena) { return &((tensors *)arena)->x; }
int64_t *sum_output_0(void *arena) { return &((tensors *)arena)->sum; }
float *sum_output_1(void *arena) { return &((tensors *)arena)->x; }
uint8_t *sum_output_2(void *arena) { return arena; }
void sum_reset(void *arena) { ((tensors *)arena)->sum = 0; }
int sum_run(void *arena) {
  tensors *t = arena;
  t->sum += t->terms[0] + t->terms[1];
  t->x /= 2;
  return 0;
}
";

pub fn state_carries_over(setup: &Setup) {
    let program = Program {
        source: RUNNING_SUM.into(),
        prefix: "sum".into(),
        inputs: vec![(vec![2], Element::I8), (vec![], Element::F32)],
        outputs: vec![(vec![1], Element::I64), (vec![], Element::F32), (vec![0], Element::U8)],
    };
    let float = |x: f32| Dense::splat(vec![], Element::F32, x);
    let inputs = |terms: [i64; 2], x| vec![Dense::new(vec![2], Element::I8, terms), float(x)];
    let empty = Dense::splat(vec![0], Element::U8, 0);
    let outputs = |sum, x| vec![Dense::splat(vec![1], Element::I64, sum), float(x), empty.clone()];
    let run = |steps: &[Vec<Dense>]| execute(&setup.backend, &program, steps, &setup.options);

    let outcome = run(&[inputs([1, 2], 3.0), inputs([-9, -9], -1.0)]).unwrap();
    assert_eq!(outcome.outputs, [outputs(3, 1.5), outputs(-15, -0.5)]);
    assert_eq!(outcome.nanoseconds.is_some(), setup.backend == Backend::Host);
    assert_eq!(outcome.cycles.is_some_and(|cycles| cycles > 0), setup.backend != Backend::Host);
    assert!(matches!(run(&[vec![float(1.0)]]), Err(RunError::WrongInputs { step: 0 })));
}

/// The second network is the first under another prefix, and is called from its reset.
pub fn two_networks_link(setup: &Setup) {
    let fixture = Fixture {
        cores: 2,
        l1_bytes: 4,
        output_words: 1,
        kernels: "static XPULP_KERNEL void increment(void) {
                    XPULP_BEGIN(); LW(t0, a1, 0); ADDI(t0, t0, 1); SW(t0, a1, 0); XPULP_END();
                  }"
        .into(),
        body: "pulp_wait(pulp_load(l1, l2, 4));
               if (core == 1) xpulp_call(increment, l1);
               pulp_wait(pulp_store(l1, l2 + OUTPUT, 4));"
            .into(),
    };
    let mut program = fixture.program(1);
    let folder = tempfile::tempdir().unwrap();
    let second = folder.path().join("second.c");
    fs::write(&second, program.source.replace("fixture_", "second_")).unwrap();
    let call_second = "int second_run(void *); void fixture_reset(void *a) { second_run(a); }";
    let reset = "void fixture_reset(void *arena) { (void)arena; }";
    assert!(program.source.contains(reset));
    program.source = program.source.replace(reset, call_second);

    let mut options = setup.options.clone();
    options.c_flags.push(second.display().to_string());
    let word = |value: i64| vec![Dense::splat(vec![1], Element::U32, value)];
    let outcome = execute(&setup.backend, &program, &[word(7)], &options).unwrap();
    assert_eq!(outcome.outputs, [word(8)]);
}
