//! Single layers of each kind that has a tuned kernel, several to a network.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{Function, Rounding, Window};
use deeploy_passes::graph::{Conv, Rescale};

use crate::network::Network;

const LAYERS: usize = 4;

fn several(network: &mut Network<'_>, layer: impl Fn(&mut Network<'_>) -> Value) {
    for _ in 0..LAYERS {
        let output = layer(network);
        network.outputs.push(output);
    }
}

/// An image of 8-bit values with one to `most_axes` spatial axes, and where its channels are.
fn image(network: &mut Network<'_>, channels: i64, most_axes: usize) -> (Value, bool) {
    let (axes, channels_last) = (network.pick(&[1, 2, 2, 2, most_axes]), network.rng.bool());
    let mut shape = vec![network.pick(&[1, 1, 1, 2])];
    shape.extend((0..axes).map(|_| network.rng.i64(1..=[70, 19, 6][axes - 1])));
    shape.insert(if channels_last { axes + 1 } else { 1 }, channels);
    let element = network.byte_type();
    (network.input(&shape, element), channels_last)
}

/// A window of up to `most_taps` along each axis, padded enough to fit.
fn window(network: &mut Network<'_>, sizes: &[i64], most_taps: i64) -> (Vec<i64>, Window) {
    let (mut taps, mut window) = (Vec::new(), Window::unit(sizes.len()));
    for (axis, size) in sizes.iter().enumerate() {
        let any = network.rng.i64(1..=most_taps);
        let count = network.pick(&[any, most_taps.min(3)]);
        (window.strides[axis], window.dilations[axis]) =
            (network.pick(&[1, 1, 2, 3]), network.pick(&[1, 1, 1, 2]));
        let span = (count - 1) * window.dilations[axis] + 1;
        window.low[axis] = network.rng.i64(0..span);
        window.high[axis] = network.rng.i64(0..span).max(span - size - window.low[axis]);
        taps.push(count);
    }
    (taps, window)
}

/// The input, less a zero point half of the time.
fn centred(network: &mut Network<'_>, input: Value) -> Value {
    let (least, greatest) = network.graph.element(input).limits().unwrap();
    let zero = network.integers(&[], Element::I32, least, greatest);
    if network.rng.bool() {
        input
    } else {
        network.graph.apply(Function::Sub, &[input, zero], Element::I32).unwrap()
    }
}

/// A bias and a requantisation, as one of the frameworks writes them, that leave most outputs
/// unsaturated. `terms` products went into each sum.
pub fn requantize(network: &mut Network<'_>, sums: Value, channel: usize, terms: i64) -> Value {
    let (sizes, is_per_channel) = (network.graph.shape(sums), network.rng.u8(..4) > 0);
    let shape: Vec<_> = (0..sizes.len())
        .map(|axis| if axis == channel && is_per_channel { sizes[axis] } else { 1 })
        .collect();
    let bias = network.integers(&shape, Element::I32, -5000, 5000);
    let sums = network.graph.apply(Function::Add, &[sums, bias], Element::I32).unwrap();
    let (element, rounding) = (network.byte_type(), network.pick(Rounding::ALL));
    let (least, greatest) = element.limits().unwrap();
    let is_narrow = matches!(rounding, Rounding::Floor | Rounding::HalfUp) && network.rng.bool();
    let bits = if is_narrow { network.pick(&[4, 9, 14]) } else { 31 };
    let multiplier = network.integers(
        &shape,
        Element::I32,
        if is_narrow { -(1 << bits) / 4 } else { 1 << 30 },
        (1 << bits) - 1,
    );
    let shift = bits + 6 + i64::from(terms.ilog2() / 2);
    let (shift, offset) = match is_narrow {
        true => (
            network.integers(&[], Element::I32, shift, shift),
            network.integers(&shape, Element::I32, -1 << shift, 64 << shift),
        ),
        false => (
            network.integers(&shape, Element::I32, shift, shift + 3),
            network.graph.scalar(Element::I32, 0),
        ),
    };
    let anywhere = network.rng.i64(least..=greatest);
    let zero_point = network.pick(&[0, least, anywhere]);
    let (min, max) = network.pick(&[
        (least, greatest),
        (least, greatest),
        (zero_point, greatest.min(zero_point + 100)),
    ]);
    network
        .graph
        .rescale(
            sums,
            Rescale { multiplier, offset, shift, rounding, zero_point, min, max },
            element,
        )
        .unwrap()
}

/// A convolution with its requantisation. `groups` divides both numbers of channels.
pub fn convolve(
    network: &mut Network<'_>,
    (input, channels_last): (Value, bool),
    channels: i64,
    groups: i64,
    most_taps: i64,
) -> Value {
    let mut sizes = network.graph.shape(input);
    let channel = if channels_last { sizes.len() - 1 } else { 1 };
    let depth = sizes.remove(channel) / groups;
    let (taps, window) = window(network, &sizes[1..], most_taps);
    let (input, weight) = (
        centred(network, input),
        network.constant(&[&[channels, depth], &taps[..]].concat(), Element::I8),
    );
    let sums = network
        .graph
        .conv(input, weight, Conv { window, groups, channels_last }, Element::I32)
        .unwrap();
    requantize(network, sums, channel, depth * taps.iter().product::<i64>())
}

pub fn convolutions(network: &mut Network<'_>) {
    several(network, |network| {
        let (depth, channels) = (network.pick(&[1, 3, 4, 6, 8, 13, 16]), network.rng.i64(1..=19));
        let image = image(network, depth, 3);
        convolve(network, image, channels, 1, 5)
    });
}

pub fn pointwise_convolutions(network: &mut Network<'_>) {
    several(network, |network| {
        let (depth, channels) = (network.pick(&[2, 7, 8, 16, 36, 64]), network.rng.i64(1..=40));
        let image = image(network, depth, 2);
        convolve(network, image, channels, 1, 1)
    });
}

pub fn depthwise_convolutions(network: &mut Network<'_>) {
    several(network, |network| {
        let (channels, multiplier) = (network.rng.i64(2..=20), network.pick(&[1, 1, 1, 1, 1, 2]));
        let (image, most_taps) = (image(network, channels, 2), network.pick(&[3, 5, 7]));
        convolve(network, image, channels * multiplier, channels, most_taps)
    });
}

pub fn float_convolutions(network: &mut Network<'_>) {
    several(network, |network| {
        let (groups, depth, each) =
            (network.pick(&[1, 1, 3, 4]), network.rng.i64(1..=4), network.rng.i64(1..=4));
        let (shape, channels_last) =
            ([1, groups * depth, network.rng.i64(1..=12), groups * depth], network.rng.bool());
        let (taps, window) = window(network, &shape[if channels_last { 1..3 } else { 2..4 }], 3);
        let input = network.input(&shape, Element::F32);
        let weight = network.constant(&[groups * each, depth, taps[0], taps[1]], Element::F32);
        network
            .graph
            .conv(input, weight, Conv { window, groups, channels_last }, Element::F32)
            .unwrap()
    });
}

pub fn matrix_products(network: &mut Network<'_>) {
    several(network, |network| {
        let (rows, depth, columns) =
            (network.pick(&[1, 1, 2, 7, 24]), network.rng.i64(1..=700), network.rng.i64(1..=70));
        let (batch, element) = (network.pick(&[vec![], vec![], vec![3]]), network.byte_type());
        let input = network.input(&[&batch[..], &[rows, depth]].concat(), element);
        let (input, weight) =
            (centred(network, input), network.constant(&[depth, columns], Element::I8));
        let sums = network.graph.matmul(input, weight, Element::I32).unwrap();
        if network.rng.u8(..4) == 0 {
            sums
        } else {
            requantize(network, sums, batch.len() + 1, depth)
        }
    });
}

/// A maximum or an average over windows of the spatial axes.
pub fn pool(network: &mut Network<'_>, (input, channels_last): (Value, bool)) -> Value {
    let (shape, element) = (network.graph.shape(input), network.graph.element(input));
    let channel = if channels_last { shape.len() - 1 } else { 1 };
    let (mut size, mut window) = window(network, &shape, 4);
    for axis in [0, channel] {
        (size[axis], window.strides[axis], window.low[axis], window.high[axis]) = (1, 1, 0, 0);
    }
    if network.rng.bool() {
        return network.graph.pool(Function::Max, input, size, window, element).unwrap();
    }
    let count = network.graph.scalar(Element::I32, size.iter().product::<i64>());
    let sums = network.graph.pool(Function::Add, input, size, window, Element::I32).unwrap();
    network.graph.apply(Function::Div, &[sums, count], element).unwrap()
}

pub fn pools(network: &mut Network<'_>) {
    let whole = network.input(&[1, 16, 9, 7], Element::I8);
    network
        .outputs
        .push(network.graph.reduce(Function::Add, whole, vec![2, 3], Element::I32).unwrap());
    several(network, |network| {
        let channels = network.pick(&[4, 8, 24, 64, 3, 5]);
        let image = image(network, channels, 3);
        pool(network, image)
    });
}

/// The sum of two tensors of bytes, each with a scale of its own.
pub fn add(network: &mut Network<'_>, operands: [Value; 2]) -> Value {
    let scaled = operands.map(|operand| {
        let factor = network.integers(&[], Element::I32, 1, 300);
        network.graph.apply(Function::Mul, &[operand, factor], Element::I32).unwrap()
    });
    let sum = network.graph.apply(Function::Add, &scaled, Element::I32).unwrap();
    let ranges = network
        .pick(&[[(1, 400), (-9000, 9000), (16, 17)], [(1 << 30, (1 << 31) - 1), (0, 0), (38, 40)]]);
    let [multiplier, offset, shift] =
        ranges.map(|(min, max)| network.integers(&[], Element::I32, min, max));
    let element = network.byte_type();
    let ((min, max), rounding) = (element.limits().unwrap(), network.pick(Rounding::ALL));
    network
        .graph
        .rescale(
            sum,
            Rescale { multiplier, offset, shift, rounding, zero_point: 3, min, max },
            element,
        )
        .unwrap()
}

pub fn additions(network: &mut Network<'_>) {
    several(network, |network| {
        let shape: Vec<_> =
            (0..network.rng.usize(1..=4)).map(|_| network.rng.i64(1..=13)).collect();
        let operands = [(); 2].map(|()| {
            let repeated: Vec<_> =
                shape.iter().map(|&size| network.pick(&[size, size, size, 1])).collect();
            let element = network.byte_type();
            network.input(&repeated, element)
        });
        add(network, operands)
    });
}
