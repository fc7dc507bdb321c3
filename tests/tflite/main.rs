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
use deeploy_passes::pipeline::parse_pipeline;
use deeploy_passes::target::Target;
use itertools::Itertools;
use libtest_mimic::{Arguments, Failed, Trial};

use self::cases::Case;

/// Where the cases run, and the passes that come first.
const PLATFORMS: [(&str, Platform, &str); 2] = [
    ("interpreter", Platform::Interpreter, ""),
    ("optimized", Platform::Interpreter, "canonicalize,narrow-types,fuse"),
];

fn import(ctx: &mut Context, file: &[u8]) -> Result<ModuleOp> {
    tflite::import(ctx, file, &Options::default()).map(|imported| imported.module)
}

fn check(
    case: &Case,
    seed: u64,
    platform: Platform,
    passes: &str,
    expected: &[Scalar],
) -> Result<(), Failed> {
    let (model, ctx) = (case.model(seed, false), &mut Context::new());
    let module = import(ctx, &model.file())?;
    parse_pipeline(passes)?.iter().try_for_each(|step| step.run(ctx, module))?;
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
        let (_, platform, passes) = PLATFORMS[1];
        cases.iter().zip(oracle::ask(&cases, seed)).filter_map(move |(case, answer)| {
            let failure = check(case, seed, platform, passes, &answer).err()?;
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
    for ((name, platform, passes), case) in PLATFORMS.into_iter().cartesian_product(cases::all()) {
        trials.push(Trial::test(format!("{name}::{}", case.name), move || {
            check(
                &case,
                0,
                platform,
                passes,
                &oracle::recorded(&case).ok_or("nothing is recorded")?,
            )
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
