//! Matches the arrays in files with a network's inputs and outputs, by position.

use std::path::Path;

use deeploy_dialects::ir::prelude::*;
use deeploy_passes::network::Port;
use itertools::{Itertools, izip};

use super::diagnostics::note;
use crate::arrays::{self, Array};

/// The arrays of a file.
pub fn read(path: &Path) -> Result<Vec<Array>> {
    Ok(arrays::read(path).map_err(|error| error.to_string())?)
}

/// What messages call an input or output.
pub fn label(role: &str, index: usize, port: &Port) -> String {
    match &port.name {
        Some(name) => format!("{role} {index} ({name:?}, {})", port.ty),
        None => format!("{role} {index} ({})", port.ty),
    }
}

/// The inputs of each call. With `has_steps`, the arrays' leading axis counts the calls.
pub fn calls(arrays: &[Array], ports: &[Port], has_steps: bool) -> Result<Vec<Vec<Dense>>> {
    if let Some(port) = ports.get(arrays.len()) {
        let reason = format!("there is no array for {}", label("input", arrays.len(), port));
        return Err(Error::new(reason)
            .remedy("give --inputs FILE.npz, with one array for each input, in order"));
    }
    let (arrays, surplus) = arrays.split_at(ports.len());
    if !surplus.is_empty() {
        let names = surplus.iter().map(Array::name).join(", ");
        note(&format!("the network has no input for these arrays, so they are ignored: {names}"));
    }
    if !has_steps {
        return Ok(vec![conform(arrays, ports)?]);
    }
    let slices = |array: &Array| Ok(array.steps().map_err(|it| it.to_string())?.collect_vec());
    let slices = Error::gather(arrays.iter().map(slices))?;
    let count = slices.iter().map(Vec::len).all_equal_value().ok().filter(|&count| count > 0);
    let count = count.ok_or_else(|| {
        let counts = slices.iter().map(Vec::len).join(", ");
        Error::new(format!("the inputs have [{counts}] steps"))
            .remedy("give each input a leading axis of the same size, at least 1, or drop --steps")
    })?;
    let call = |step: usize| slices.iter().map(|steps| steps[step].clone()).collect_vec();
    (0..count).map(|step| conform(&call(step), ports)).collect()
}

fn conform(arrays: &[Array], ports: &[Port]) -> Result<Vec<Dense>> {
    Error::gather(izip!(0.., arrays, ports).map(|(index, array, port)| {
        arrays::conform(array, &port.ty.shape, port.ty.element).map_err(|error| {
            let remedy = match error {
                arrays::ArrayError::Shape { .. } => {
                    "check the order of the arrays; for a sequence of calls, give --steps"
                }
                _ => "check the order of the arrays, and give values of the input's type",
            };
            Error::new(format!("{}: {error}", label("input", index, port))).remedy(remedy)
        })
    }))
}

/// Each output over all calls, on a new leading axis.
pub fn stack(calls: &[Vec<Dense>], ports: &[Port]) -> Vec<Dense> {
    let stacked = ports.iter().enumerate().map(|(index, port)| {
        let shape = [&[calls.len() as i64], &port.ty.shape[..]].concat();
        Dense::new(shape, port.ty.element, calls.iter().flat_map(|call| call[index].values()))
    });
    stacked.collect()
}

/// An archive of outputs, under the model's names if those tell them apart.
pub fn encode(outputs: &[Dense], ports: &[Port]) -> Result<Vec<u8>> {
    let names: Option<Vec<_>> = ports.iter().map(|port| port.name.clone()).collect();
    let names = names.filter(|names| names.iter().all_unique());
    let names =
        names.unwrap_or_else(|| (0..ports.len()).map(|at| format!("output_{at}")).collect());
    let named = names.into_iter().zip(outputs.iter().cloned()).collect_vec();
    Ok(arrays::encode(&named).map_err(|error| format!("cannot save the outputs: {error}"))?)
}

/// Fails with each output that differs from its array.
pub fn compare(outputs: &[Dense], expected: &[Array], ports: &[Port]) -> Result<()> {
    if expected.len() != outputs.len() {
        let (outputs, arrays) = (outputs.len(), expected.len());
        return Err(format!("the network has {outputs} outputs, and {arrays} are expected").into());
    }
    let checks = izip!(0.., outputs, expected, ports).map(|(index, output, array, port)| {
        let reason = match arrays::compare(output, array) {
            Ok(None) => return Ok(()),
            Ok(Some(differences)) => differences.to_string(),
            Err(error) => error.to_string(),
        };
        Err(Error::new(format!("{}: {reason}", label("output", index, port))))
    });
    Error::gather(checks).map(drop)
}
