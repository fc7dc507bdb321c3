//! Seeded random networks on every back end, against the interpreter.
//!
//! Each kind of network is made of odd shapes and extreme values, is compiled for a random
//! target, and runs twice on dirty memory. `SEEDS=100..200` runs other seeds than the usual few.
//! A failure prints the network and its flags.

mod graphs;
mod layers;
mod network;

use std::env;
use std::ops::Range;

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::text::{Form, to_text};
use deeploy_opt::evaluate::{Platform, evaluate};
use deeploy_opt::{compile, run};
use deeploy_passes::kernels::{BINDING, Binding};
use deeploy_passes::network::Signature;
use deeploy_passes::pipeline::remaining_steps;
use deeploy_passes::target::Target;
use fastrand::Rng;
use libtest_mimic::{Arguments, Failed, Trial};
use network::{Network, random_values};

/// A name, a generator, and the kernel that must take some layer when L1 is ample.
type Kind = (&'static str, fn(&mut Network<'_>), &'static str);

const KINDS: [Kind; 10] = [
    ("conv", layers::convolutions, "xpulp.conv"),
    ("pointwise", layers::pointwise_convolutions, "xpulp.conv"),
    ("depthwise", layers::depthwise_convolutions, "xpulp.depthwise"),
    ("matmul", layers::matrix_products, "xpulp.conv"),
    ("pool", layers::pools, "xpulp.pool"),
    ("add", layers::additions, "xpulp.loops"),
    ("float", layers::float_convolutions, "generic"),
    ("cnn", graphs::convolutional, "xpulp.conv"),
    ("formulas", graphs::formulas, "generic"),
    ("structure", graphs::structural, "generic"),
];

/// Each platform, with the seeds that it runs by default and the flags of its C compiler.
const PLATFORMS: [(Platform, Range<u64>, &str); 3] = [
    (Platform::Host, 0..2, "-Werror -fsanitize=address,undefined -fno-sanitize-recover=all"),
    (Platform::PulpEmulated, 0..6, "-Werror"),
    (Platform::Gvsoc, 0..2, "-Werror"),
];

/// Floats may be summed in another order, and come from another `libm`.
const TOLERANCE: f32 = 1e-4;

fn main() {
    let chosen = env::var("SEEDS").ok().map(|seeds| {
        let (first, end) = seeds.split_once("..").expect("SEEDS=first..end");
        first.parse().expect("a seed")..end.parse().expect("a seed")
    });
    let mut trials = Vec::new();
    for (platform, seeds, c_flags) in PLATFORMS {
        let is_missing = platform.check_tools(&Target::default()).is_err();
        for (kind, seed) in itertools::iproduct!(KINDS, chosen.clone().unwrap_or(seeds)) {
            let name = format!("{}::{platform:?}::{seed}", kind.0);
            trials.push(
                Trial::test(name, move || check(kind, platform, c_flags, seed))
                    .with_ignored_flag(is_missing),
            );
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn check(
    (_, generate, kernel): Kind,
    platform: Platform,
    c_flags: &str,
    seed: u64,
) -> Result<(), Failed> {
    let (ctx, rng) = (&mut Context::new(), &mut Rng::with_seed(seed));
    let [module, copy] = [(); 2].map(|()| Network::generate(ctx, seed, generate));
    let inputs = Signature::of(ctx, module)?.inputs;
    let steps = [(); 2]
        .map(|()| inputs.iter().map(|port| random_values(rng, &port.ty)).collect::<Vec<_>>());
    let options = run::Options {
        c_flags: c_flags.split(' ').map(String::from).collect(),
        ..Default::default()
    };

    let cores = [8, 8, rng.i64(1..=8)][seed as usize % 3];
    let mut target = Target { cores, ..Target::default() };
    let least_l1 = least_l1(ctx, copy, &target, kernel)?;
    let l1 = target.l1.as_mut().expect("a cluster");
    l1.budget = l1.budget.min(
        [
            l1.budget,
            least_l1,
            rng.i64(least_l1..least_l1 + 3000),
            rng.i64(least_l1..least_l1 + 20000),
        ][seed as usize % 4],
    );
    let case = format!(
        "--cores {} --l1 {}\n{}",
        target.cores,
        l1.budget,
        to_text(ctx, module, Form::Custom)
    );

    let mut outputs = |platform| {
        evaluate(ctx, module, &target, platform, &steps, &options)
            .map_err(|error| format!("{error}\n{case}"))
    };
    let (expected, actual) = (outputs(Platform::Interpreter)?.outputs, outputs(platform)?.outputs);
    for (output, (expected, actual)) in
        expected.iter().flatten().zip(actual.iter().flatten()).enumerate()
    {
        if let Some((at, (expected, actual))) =
            expected.values().zip(actual.values()).enumerate().find(|(_, (a, b))| !agree(*a, *b))
        {
            return Err(
                format!("output {output} has {actual} at {at}, not {expected}\n{case}").into()
            );
        }
    }
    Ok(())
}

fn agree(expected: Scalar, actual: Scalar) -> bool {
    match (expected, actual) {
        (Scalar::Float(a), Scalar::Float(b)) => {
            a == b || a.is_nan() && b.is_nan() || (a - b).abs() <= TOLERANCE * (1.0 + a.abs())
        }
        _ => expected == actual,
    }
}

/// Checks that `kernel` takes a layer, and returns the L1 that the compiler asks for when it is
/// given none, which must then be enough.
fn least_l1(
    ctx: &mut Context,
    module: ModuleOp,
    target: &Target,
    kernel: &str,
) -> Result<i64, Failed> {
    compile::retarget(ctx, module, target)?;
    let steps = remaining_steps(ctx, module);
    let binding =
        steps.iter().position(|step| step.pass.name == "bind-kernels").expect("in the pipeline");
    steps[..binding].iter().try_for_each(|step| step.run(ctx, module))?;

    let mut starved = target.clone();
    starved.l1.as_mut().expect("a cluster").budget = 0;
    starved.record(ctx, module);
    let refusal = steps[binding].run(ctx, module).err().and_then(|error| error.0[0].remedy.clone());
    let least = refusal.as_deref().and_then(|remedy| remedy.split(' ').nth(1)?.parse().ok());

    target.record(ctx, module);
    steps[binding].run(ctx, module)?;
    let bindings: Vec<Binding> =
        module.walk(ctx).iter().filter_map(|op| op.attr(ctx, BINDING)).collect();
    if kernel != "generic" && bindings.iter().all(|binding| binding.kernel != kernel) {
        return Err(format!("{kernel} takes no layer: {bindings:?}").into());
    }
    Ok(least.unwrap_or(16))
}
