//! What goes into the C harness, and what comes out of it.

use deeploy_dialects::ir::{Dense, Element};

use super::workspace::Workspace;
use super::{Program, RunError};
use crate::runtime::{BOOT, HARNESS, HEADERS};

const TIME_TAG: &str = "@time ";
const DATA_TAG: &str = "@data ";

/// Writes every file that a build may need.
pub fn write(
    workspace: &Workspace,
    program: &Program,
    steps: &[Vec<Dense>],
) -> Result<(), RunError> {
    let fits = |inputs: &Vec<Dense>| {
        let expected = program.inputs.iter().map(|(shape, element)| (&shape[..], *element));
        inputs.iter().map(|input| (input.shape(), input.element())).eq(expected)
    };
    if let Some(step) = steps.iter().position(|inputs| !fits(inputs)) {
        return Err(RunError::WrongInputs { step });
    }
    for file in [HEADERS, BOOT, HARNESS].concat() {
        workspace.write(file.path, file.text)?;
    }
    workspace.write("network.c", &program.source)?;
    workspace.write("table.c", table(program, steps.len()))?;
    let inputs: Vec<u8> = steps.iter().flatten().flat_map(Dense::to_bytes).collect();
    workspace.write("inputs.bin", inputs)
}

fn bytes((shape, element): &(Vec<i64>, Element)) -> usize {
    (shape.iter().product::<i64>() * element.bytes()) as usize
}

/// The definition of `harness_subject`. It includes the network, for the size of the arena.
fn table(program: &Program, steps: usize) -> String {
    let prefix = &program.prefix;
    let arena_bytes = format!("{}_ARENA_BYTES", prefix.to_uppercase());
    let inputs = tensor_list(prefix, "input", &program.inputs);
    let outputs = tensor_list(prefix, "output", &program.outputs);
    format!(
        r#"#include "network.c"
#include "harness/harness.h"

static unsigned char table_arena[{arena_bytes} > 0 ? {arena_bytes} : 1] __attribute__((aligned(8)));
{inputs}{outputs}
const harness_network harness_subject = {{
  table_arena, {arena_bytes}, {prefix}_reset, {prefix}_run, table_inputs, table_outputs, {steps}
}};
"#
    )
}

fn tensor_list(prefix: &str, role: &str, tensors: &[(Vec<i64>, Element)]) -> String {
    let (mut functions, mut entries) = (String::new(), String::new());
    for (index, tensor) in tensors.iter().enumerate() {
        let locate = format!("table_locate_{role}{index}");
        functions +=
            &format!("static void *{locate}(void *a) {{ return {prefix}_{role}_{index}(a); }}\n");
        entries += &format!("{{{locate}, {}}}, ", bytes(tensor));
    }
    format!("\n{functions}static const harness_tensor table_{role}s[] = {{{entries}{{0, 0}}}};\n")
}

/// The outputs and the time of each step, or `None` unless exactly those were printed.
pub fn parse(
    printed: &str,
    program: &Program,
    steps: usize,
) -> Option<(Vec<Vec<Dense>>, Vec<u64>)> {
    let tagged = |tag| {
        let digits: String = printed.lines().filter_map(|line| line.strip_prefix(tag)).collect();
        hex::decode(digits).ok()
    };
    let times: Vec<u64> =
        tagged(TIME_TAG)?.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    let data = tagged(DATA_TAG)?;
    let mut rest = &data[..];
    let mut take = |tensor: &(Vec<i64>, Element)| {
        Dense::from_bytes(tensor.0.clone(), tensor.1, rest.split_off(..bytes(tensor))?)
    };
    let outputs = (0..steps)
        .map(|_| program.outputs.iter().map(&mut take).collect())
        .collect::<Option<_>>()?;
    (rest.is_empty() && times.len() == steps).then_some((outputs, times))
}

/// The start of what a command printed for people to read.
pub fn messages(printed: &str) -> String {
    const MAX_LINES: usize = 60;
    let is_data = |line: &str| line.starts_with(TIME_TAG) || line.starts_with(DATA_TAG);
    let mut lines = printed.lines().filter(|line| !is_data(line));
    let shown = lines.by_ref().take(MAX_LINES).collect::<Vec<_>>().join("\n");
    match lines.count() {
        0 => shown,
        left => format!("{shown}\n({left} more lines; --keep saves them all)"),
    }
}
