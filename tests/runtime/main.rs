//! Tests of the C ports and the runners. One whose tools are missing shows as ignored.

mod instructions;
mod ports;
mod runners;

use deeploy_dialects::ir::{Dense, Element};
use deeploy_opt::run::{Backend, Chip, Options, Outcome, Program, RunError, execute};
use deeploy_opt::runtime::{Port, self_contained};
use libtest_mimic::{Arguments, Trial};

/// Where and how a test's C runs.
#[derive(Clone)]
struct Setup {
    name: &'static str,
    backend: Backend,
    options: Options,
}

impl Setup {
    fn new(name: &'static str, backend: Backend, flags: &[&str]) -> Self {
        let c_flags = flags.iter().chain(&["-Werror"]).map(|&flag| flag.into()).collect();
        Self { name, backend, options: Options { c_flags, ..Options::default() } }
    }

    fn emulated() -> Self {
        Self::new("emulated", Backend::PulpEmulated, &[])
    }

    fn gvsoc() -> Self {
        let chip = Chip { target: "siracusa".into(), l1_bytes: 256 << 10, l2_bytes: 2 << 20 };
        Self::new("gvsoc", Backend::Gvsoc(chip), &[])
    }

    fn trial(&self, name: &str, test: impl FnOnce(&Setup) + Send + 'static) -> Trial {
        let setup = self.clone();
        let trial = Trial::test(format!("{}::{name}", self.name), move || {
            test(&setup);
            Ok(())
        });
        trial.with_ignored_flag(self.backend.check_tools().is_err())
    }

    /// Runs a fixture on each of `steps`.
    fn try_run(&self, fixture: &Fixture, steps: &[&[u32]]) -> Result<Outcome, RunError> {
        let tensor = |words: &&[u32]| {
            let values = words.iter().map(|&word| i64::from(word));
            vec![Dense::new(vec![words.len() as i64], Element::U32, values)]
        };
        let inputs: Vec<_> = steps.iter().map(tensor).collect();
        execute(&self.backend, &fixture.program(steps[0].len()), &inputs, &self.options)
    }

    /// The output of each step.
    fn run(&self, fixture: &Fixture, steps: &[&[u32]]) -> Vec<Vec<u32>> {
        let outcome = self.try_run(fixture, steps).unwrap_or_else(|error| panic!("{error}"));
        let words = |step: &Vec<Dense>| step[0].ints().map(|word| word as u32).collect();
        outcome.outputs.iter().map(words).collect()
    }
}

/// A network written by hand. Its arena holds the input's words, then from `OUTPUT` the output's.
#[derive(Default)]
struct Fixture {
    cores: usize,
    l1_bytes: usize,
    output_words: usize,
    /// What comes before the forked function.
    kernels: String,
    /// The statements of the forked function, which see `l2`, `l1` and `core`.
    body: String,
}

impl Fixture {
    fn program(&self, input_words: usize) -> Program {
        let Self { cores, l1_bytes, output_words, kernels, body } = self;
        let source = format!(
            r#"#define PULP_CORES {cores}
#define PULP_L1_BYTES {l1_bytes}
#include "pulp.h"
#include <math.h>
#define OUTPUT (4 * {input_words})
#define FIXTURE_ARENA_BYTES (OUTPUT + 4 * {output_words})
{kernels}
static void body(uint8_t *l2, uint8_t *l1, int32_t core) {{
  (void)l2, (void)l1, (void)core;
  {body}
}}
uint32_t *fixture_input_0(void *arena) {{ return arena; }}
uint32_t *fixture_output_0(void *arena) {{ return (uint32_t *)arena + {input_words}; }}
void fixture_reset(void *arena) {{ (void)arena; }}
int fixture_run(void *arena) {{ return pulp_fork(body, arena, PULP_CORES); }}
"#
        );
        Program {
            source: self_contained(&source, Port::BareMetal),
            prefix: "fixture".into(),
            inputs: vec![(vec![input_words as i64], Element::U32)],
            outputs: vec![(vec![*output_words as i64], Element::U32)],
        }
    }
}

fn main() {
    let sanitizers = ["-O2", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"];
    let sanitized = Setup::new("sanitized", Backend::PulpEmulated, &sanitizers);
    let mut trials = ports::faults();
    for setup in [Setup::emulated(), sanitized, Setup::gvsoc()] {
        trials.push(setup.trial("instructions", instructions::check));
        trials.extend(ports::features(&setup));
    }
    for setup in [Setup::new("host", Backend::Host, &[]), Setup::gvsoc()] {
        trials.push(setup.trial("state_carries_over", runners::state_carries_over));
        trials.push(setup.trial("two_networks_link", runners::two_networks_link));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
