//! The text after every pass holds all that the later passes need.

use libtest_mimic::Trial;

use crate::{Folder, TIGHT, trial};

pub fn trials() -> Vec<Trial> {
    let mlir_opt = ["mlir-opt-22", "mlir-opt"].into_iter().find(|name| which::which(name).is_ok());
    let pipelines = [
        ("pulp", "--lower-to-pulp", ""),
        ("pulp::tight", "--lower-to-pulp", TIGHT),
        ("c", "--lower-to-c", ""),
    ];
    let trials = pipelines.into_iter().flat_map(|(name, pipeline, flags)| {
        let name = format!("resuming::{name}");
        [
            trial(&name, true, move |folder| check(folder, pipeline, flags, None)),
            trial(&format!("{name}::mlir-opt"), mlir_opt.is_some(), move |folder| {
                check(folder, pipeline, flags, mlir_opt)
            }),
        ]
    });
    trials.collect()
}

fn check(folder: &Folder, pipeline: &str, flags: &str, mlir_opt: Option<&str>) {
    let whole = format!("deeploy-opt in.mlir {pipeline} {flags}");
    let c = folder.run(&whole);
    for pass in folder.run(&format!("{whole} --print-pipeline")).trim().split(',') {
        let text = folder.run(&format!("{whole} --stop-after {pass}"));
        folder.write("stop.mlir", &text);
        if let Some(mlir_opt) = mlir_opt {
            folder.run("deeploy-opt stop.mlir --emit generic -o generic.mlir");
            folder
                .run(&format!("{mlir_opt} --allow-unregistered-dialect generic.mlir -o stop.mlir"));
        }
        assert!(folder.run("deeploy-opt stop.mlir") == text, "the text after {pass} changes");
        // The target's flags are not given again: the text has them.
        let resumed = folder.run(&format!("deeploy-opt stop.mlir {pipeline}"));
        assert!(resumed == c, "the text after {pass} resumes to other C");
    }
}
