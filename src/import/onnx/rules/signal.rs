//! Window functions and Fourier transforms.

use std::f64::consts::TAU;

use deeploy_dialects::nn::Window;
use deeploy_passes::graph::Conv;

use super::prelude::*;

/// A transform is a product with a matrix, whose size is the square of its length.
const MAX_LENGTH: i64 = 2048;

rules! {
    "HannWindow" [output_datatype, periodic] => |graph, node| cosines(graph, node, &[0.5, -0.5]);
    "BlackmanWindow" [output_datatype, periodic] => |graph, node| {
        cosines(graph, node, &[0.42, -0.5, 0.08])
    };
    "HammingWindow" [alpha, beta, output_datatype, periodic] => |graph, node| {
        let (alpha, beta) = if node.opset < 29 { (25.0 / 46.0, 21.0 / 46.0) } else { (0.54, 0.46) };
        cosines(graph, node, &[node.attr_or("alpha", alpha)?, -node.attr_or("beta", beta)?])
    };
    /// A product with a constant matrix, for lengths up to 2048.
    "DFT" [axis, inverse, onesided] => dft;
    /// A convolution with constant weights, for frames up to 2048.
    "STFT" [onesided] => stft;
}

/// The window that sums a cosine of each whole frequency, from 0 on, with these `weights`.
fn cosines(graph: &mut Graph<'_>, node: &Node<'_>, weights: &[f32]) -> Result<Value> {
    let size = node.known_scalar(0)?.ok_or("lacks its size")?.as_int();
    ensure!((0..=1 << 24).contains(&size), "cannot have {size} samples");
    let period = if node.attr_or("periodic", true)? { size } else { size - 1 } as f64;
    let sample = |index: i64| {
        let angles = (0..).map(|frequency| TAU * (frequency * index) as f64 / period);
        izip!(weights, angles).map(|(&weight, angle)| f64::from(weight) * angle.cos()).sum::<f64>()
            as f32
    };
    let element = node.data_type("output_datatype")?.unwrap_or(Element::F32);
    Ok(graph.constant(Dense::new(vec![size], element, (0..size).map(sample))))
}

/// A transform from `inputs` numbers to `outputs` numbers. Each count comes with that of the
/// parts of a number: 1 if it is real, and 2 if it is complex.
struct Transform {
    length: i64,
    is_inverse: bool,
    inputs: (i64, i64),
    outputs: (i64, i64),
}

impl Transform {
    /// The weights, as `[inputs, parts, outputs, parts]`.
    fn matrix(&self, graph: &mut Graph<'_>) -> Result<Value> {
        let Self { length, is_inverse, inputs, outputs } = *self;
        ensure!((1..=MAX_LENGTH).contains(&length), "needs a length from 1 to {MAX_LENGTH}");
        ensure!((1..=2).contains(&inputs.1), "needs a last axis of 1 or 2 parts");
        let places = itertools::iproduct!(0..inputs.0, 0..inputs.1, 0..outputs.0, 0..outputs.1);
        let weights = places.map(|(from, from_part, to, to_part)| {
            let turns = (from * to % length) as f64 / length as f64;
            // An imaginary part is a quarter turn from the real one.
            let turns =
                if is_inverse { turns } else { -turns } + (from_part - to_part) as f64 / 4.0;
            // Half a spectrum stands for its mirror image too.
            let is_mirrored = outputs.1 == 1 && 2 * from % length != 0;
            let gain =
                if is_inverse { (1.0 + f64::from(is_mirrored)) / length as f64 } else { 1.0 };
            (gain * (TAU * turns).cos()) as f32
        });
        let shape = vec![inputs.0, inputs.1, outputs.0, outputs.1];
        Ok(graph.constant(Dense::new(shape, Element::F32, weights)))
    }
}

fn dft(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let input = node.input(0)?;
    let (shape, default) = (graph.shape(input), if node.opset < 20 { 1 } else { -2 });
    let stated = node.known_scalar(2)?.map_or(node.attr_or("axis", default)?, Scalar::as_int);
    let (axis, last) = (axis(stated, shape.len())?, shape.len() - 1);
    ensure!(axis < last, "cannot transform along the axis of real and imaginary parts");
    let (is_inverse, is_half) = (node.attr_or("inverse", false)?, node.attr_or("onesided", false)?);
    let default = if is_inverse && is_half { 2 * (shape[axis] - 1) } else { shape[axis] };
    let length = node.known_scalar(1)?.map_or(default, Scalar::as_int);
    let (used, outputs) = match (is_half, is_inverse) {
        (false, _) => (length, (length, 2)),
        (true, false) => (length, (length / 2 + 1, 2)),
        (true, true) => (length / 2 + 1, (length, 1)),
    };
    let inputs = (used.min(shape[axis]), shape[last]);
    let matrix = Transform { length, is_inverse, inputs, outputs }.matrix(graph)?;
    let matrix = graph.reshape(matrix, &[inputs.0 * inputs.1, outputs.0 * outputs.1])?;
    let signals = graph.narrow(input, axis, 0, inputs.0)?;
    let signals = graph.move_axis(signals, axis, last - 1)?;
    let batch = graph.shape(signals)[..last - 1].to_vec();
    let rows = graph.reshape(signals, &[batch.iter().product(), inputs.0 * inputs.1])?;
    let spectra = graph.matmul(rows, matrix, Element::F32)?;
    let spectra = graph.reshape(spectra, &[batch, vec![outputs.0, outputs.1]].concat())?;
    graph.move_axis(spectra, last - 1, axis)
}

fn stft(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (signal, taper) = (node.input(0)?, node.optional(2)?);
    let [batch, samples, parts] = dims(graph, signal)?;
    let step = node.known_scalar(1)?.ok_or("lacks its frame_step")?.as_int();
    let default = taper.map_or(samples, |taper| graph.ty(taper).count());
    let length = node.known_scalar(3)?.map_or(default, Scalar::as_int);
    let bins = if node.attr_or("onesided", true)? { length / 2 + 1 } else { length };
    let transform =
        Transform { length, is_inverse: false, inputs: (length, parts), outputs: (bins, 2) };
    let matrix = transform.matrix(graph)?;
    let mut weight = graph.shuffle(
        matrix,
        &[length, parts, bins * 2],
        &[2, 1, 0],
        &[bins * 2, parts, length],
    )?;
    if let Some(taper) = taper {
        weight = graph.apply(Function::Mul, &[weight, taper], Element::F32)?;
    }
    let window = Window { strides: vec![step], ..Window::unit(1) };
    let frames = graph.conv(
        signal,
        weight,
        Conv { window, groups: 1, channels_last: true },
        Element::F32,
    )?;
    graph.reshape(frames, &[batch, graph.shape(frames)[1], bins, 2])
}
