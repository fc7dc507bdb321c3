//! Imports small TFLite models, and compares their outputs with TFLite Micro's.
//!
//! Its answers are in `recorded.txt`, so the tests need no Python. Where `$PYTHON` has the packages
//! `tflite-micro` and `ai-edge-litert`, the test `oracle` also draws `$TFLITE_SEEDS` more sets of
//! scales, weights and inputs; with `UPDATE_EXPECT=1` it records the answers anew.

mod cases;
mod model;
mod oracle;
mod structure;

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_opt::evaluate::{Platform, evaluate};
use deeploy_opt::import::{Options, tflite};
use deeploy_opt::run::Backend;
use deeploy_passes::target::Target;
use itertools::Itertools;
use libtest_mimic::{Arguments, Failed, Trial};

use self::cases::Case;

/// Each platform, with the back end whose tools it needs.
const PLATFORMS: [(&str, Platform, Option<Backend>); 3] = [
    ("interpreter", Platform::Interpreter, None),
    ("host", Platform::Host, Some(Backend::Host)),
    ("emulated", Platform::PulpEmulated, Some(Backend::PulpEmulated)),
];

fn import(ctx: &mut Context, file: &[u8]) -> Result<ModuleOp> {
    tflite::import(ctx, file, &Options::default()).map(|imported| imported.module)
}

fn check(case: &Case, seed: u64, platform: Platform, expected: &[Scalar]) -> Result<(), Failed> {
    let (model, ctx) = (case.model(seed, false), &mut Context::new());
    let module = import(ctx, &model.file())?;
    let run =
        evaluate(ctx, module, &Target::default(), platform, &model.feed(), &Default::default())?;
    let shapes = run.outputs[0].iter().map(|output| (output.shape(), output.element()));
    assert!(shapes.eq(model.outputs.iter().map(|output| (&output.shape[..], output.element))));

    let actual = run.outputs.iter().flatten().flat_map(Dense::values);
    let agrees = |actual: Scalar, expected: Scalar| match expected {
        Scalar::Int(_) => actual == expected,
        Scalar::Float(expected) => {
            (actual.as_float() - expected).abs() <= 1e-4 * expected.abs().max(0.1)
        }
    };
    match actual.zip_eq(expected).find_position(|&(actual, &expected)| !agrees(actual, expected)) {
        Some((at, (actual, expected))) => {
            Err(format!("element {at} is {actual}, not {expected}").into())
        }
        None => Ok(()),
    }
}

fn against_the_oracle() -> Result<(), Failed> {
    let cases = cases::all();
    let more = std::env::var("TFLITE_SEEDS").map_or(Ok(1), |count| count.parse())?;
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        expect_test::expect_file!["recorded.txt"]
            .assert_eq(&oracle::record(&cases, &oracle::ask(&cases, 0)));
    }
    let failures = (1..=more).flat_map(|seed| {
        cases.iter().zip(oracle::ask(&cases, seed)).filter_map(move |(case, answer)| {
            let failure = check(case, seed, Platform::Interpreter, &answer).err()?;
            Some(format!("{}, seed {seed}: {}", case.name, failure.message()?))
        })
    });
    let failures = failures.collect_vec();
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

fn main() {
    let mut trials = structure::trials();
    trials
        .push(Trial::test("oracle", against_the_oracle).with_ignored_flag(!oracle::is_installed()));
    for (label, platform, backend) in PLATFORMS {
        let lacks_tools = backend.is_some_and(|backend| backend.check_tools().is_err());
        trials.extend(cases::all().into_iter().map(|case| {
            let name = format!("{label}::{}", case.name);
            let test = move || {
                check(&case, 0, platform, &oracle::recorded(&case).ok_or("nothing is recorded")?)
            };
            Trial::test(name, test).with_ignored_flag(lacks_tools)
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
