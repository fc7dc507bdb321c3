//! Tests of the ONNX importer, on models that are built here.
//!
//! A [`Case`] is a model with inputs and expected outputs. It is a test on each platform, and
//! shows as ignored on one whose tools are missing.

mod deeploy;
mod evaluation;
mod forms;
mod ml;
mod model;
mod operators;
mod quantized;
mod recurrent;
mod reference;
mod refusals;
mod windows;

use deeploy_opt::evaluate::Platform;
use deeploy_opt::run::Backend;
use libtest_mimic::{Arguments, Trial};
use model::Case;

/// Each platform, with the back end whose tools it needs.
const PLATFORMS: [(&str, Platform, Option<Backend>); 3] = [
    ("interpreter", Platform::Interpreter, None),
    ("host", Platform::Host, Some(Backend::Host)),
    ("emulated", Platform::PulpEmulated, Some(Backend::PulpEmulated)),
];

/// Functions with their names.
type Named<T> = &'static [(&'static str, fn() -> T)];

/// Lists functions as [`Named`].
macro_rules! named {
    ($($function:ident),+ $(,)?) => { &[$((stringify!($function), $function)),+] };
}
use named;

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

fn main() {
    let cases: [Named<Case>; 8] = [
        deeploy::CASES,
        evaluation::CASES,
        forms::CASES,
        ml::CASES,
        operators::CASES,
        quantized::CASES,
        recurrent::CASES,
        windows::CASES,
    ];
    let checks = [
        deeploy::CHECKS,
        evaluation::CHECKS,
        quantized::CHECKS,
        recurrent::CHECKS,
        reference::CHECKS,
        refusals::CHECKS,
    ]
    .concat();
    let mut trials: Vec<_> =
        checks.into_iter().map(|(name, check)| trial(name.into(), check)).collect();
    for (label, platform, backend) in PLATFORMS {
        let lacks_tools = backend.is_some_and(|backend| backend.check_tools().is_err());
        trials.extend(cases.concat().into_iter().map(|(name, case)| {
            trial(format!("{label}::{name}"), move || case().check(platform))
                .with_ignored_flag(lacks_tools)
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
