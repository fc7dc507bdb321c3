//! The C that people read. `UPDATE_EXPECT=1` rewrites the files.

use expect_test::expect_file;
use itertools::Itertools;
use libtest_mimic::Trial;

use crate::{Folder, trial};

pub fn trials() -> Vec<Trial> {
    vec![trial("snapshots::portable", true, portable), trial("snapshots::kernel", true, kernel)]
}

fn portable(folder: &Folder) {
    let c = folder.run("deeploy-opt in.mlir --lower-to-c");
    let is_weights = |line: &str| line.starts_with("  ") && line.ends_with(',');
    let code: String =
        c.split_inclusive('\n').filter(|line| !is_weights(line.trim_end())).collect();
    expect_file!["snapshots/digits_without_weights.c"].assert_eq(&code);
}

fn kernel(folder: &Folder) {
    let c = folder.run("deeploy-opt in.mlir --lower-to-pulp");
    let lines = c.split_inclusive('\n').skip_while(|line| !line.contains("network_layer_dense("));
    let function: String = lines.take_while_inclusive(|&line| line != "}\n").collect();
    expect_file!["snapshots/dense_kernel.c"].assert_eq(&function);
}
