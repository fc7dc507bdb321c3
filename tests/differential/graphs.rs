//! Networks whose layers feed one another.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{Function, Window};
use deeploy_dialects::tensor::Slice;
use deeploy_passes::graph::Conv;

use crate::layers::{add, convolve, pool, requantize};
use crate::network::{Network, random_values};

/// Convolutions, pools and residual sums, with tensors that several layers read.
pub fn convolutional(network: &mut Network<'_>) {
    let (channels_last, element) = (network.rng.bool(), network.byte_type());
    let (mut shape, channel) = (
        vec![1, network.rng.i64(9..=30), network.rng.i64(9..=30)],
        if channels_last { 3 } else { 1 },
    );
    shape.insert(channel, network.pick(&[1, 3, 8]));
    let input = network.input(&shape, element);
    let mut tensors = vec![convolve(network, (input, channels_last), 8, 1, 3)];
    for _ in 0..7 {
        let recent = network.pick(&tensors[tensors.len().saturating_sub(3)..]);
        let (image, depth, channels) = (
            (recent, channels_last),
            network.graph.shape(recent)[channel],
            network.pick(&[4, 8, 10, 16]),
        );
        tensors.push(match network.rng.u8(..6) {
            0 => convolve(network, image, channels, 1, 3),
            1 => convolve(network, image, channels, 1, 1),
            2 => convolve(network, image, depth, depth, 3),
            3 => pool(network, image),
            _ => {
                let weight = network.constant(&[depth, depth, 3, 3], Element::I8);
                let window = Window { low: vec![1, 1], high: vec![1, 1], ..Window::unit(2) };
                let sums = network
                    .graph
                    .conv(recent, weight, Conv { window, groups: 1, channels_last }, Element::I32)
                    .unwrap();
                let branch = requantize(network, sums, channel, 9 * depth);
                add(network, [recent, branch])
            }
        });
    }
    let inner = network.pick(&tensors);
    network.outputs = [&tensors[tensors.len() - 3..], &[inner]].concat();
}

fn any_element(network: &mut Network<'_>) -> Element {
    network.pick(
        &[&Element::INTEGERS[..], &[Element::U8, Element::I8, Element::Bool, Element::F32]]
            .concat(),
    )
}

/// Every scalar function, on every mixture of types.
pub fn formulas(network: &mut Network<'_>) {
    for _ in 0..8 {
        let mut tensors = Vec::new();
        for shape in [[3, 11], [1, 11], [3, 1]] {
            let element = any_element(network);
            tensors.push(network.input(&shape, element));
        }
        let element = any_element(network);
        tensors.push(network.constant(&[], element));
        for step in 0..4 {
            // Functions of `libm` may differ in their last bit, which later steps could magnify.
            let is_last = step == 3;
            let functions = Function::ALL
                .iter()
                .copied()
                .filter(|function| !function.needs_floats() || is_last && network.rng.u8(..4) == 0);
            let functions: Vec<_> = functions.collect();
            let function = network.pick(&functions);
            let mut operands: Vec<_> =
                (0..function.arity()).map(|_| network.pick(&tensors)).collect();
            let position = network.rng.usize(..operands.len());
            operands[position] = tensors[if step == 0 { 0 } else { tensors.len() - 1 }];
            let element = if function.needs_floats() { Element::F32 } else { any_element(network) };
            tensors.extend(network.graph.apply(function, &operands, element));
        }
        network.outputs.extend(tensors.pop());
    }
}

fn slice(network: &mut Network<'_>, shape: &[i64]) -> Slice {
    let mut slice = Slice { offsets: vec![], sizes: vec![], strides: vec![] };
    for &size in shape {
        let (offset, stride) = (network.rng.i64(0..=size / 3), network.pick(&[1, 1, 2]));
        let most = (size - offset + stride - 1) / stride;
        slice.sizes.push(network.rng.i64(most / 2..=most));
        slice.offsets.push(offset);
        slice.strides.push(stride);
    }
    slice
}

/// Ops that move elements, reductions and products; with state, empty tensors, and outputs that
/// are inputs or constants.
pub fn structural(network: &mut Network<'_>) {
    let element =
        network.pick(&[Element::I8, Element::U8, Element::I16, Element::I32, Element::F32]);
    let shape = [(); 3].map(|()| network.rng.i64(2..=9));
    let indices = network.input(&[2], Element::I8);
    let mut tensors = vec![network.input(&shape, element), network.constant(&shape, element)];
    let states = [(); 2].map(|()| network.input(&shape, element));
    tensors.extend(states);
    for _ in 0..10 {
        let (input, axis) = (network.pick(&tensors), network.rng.usize(..3));
        let sizes = network.graph.shape(input);
        let made = match network.rng.u8(..10) {
            0 => {
                let mut permutation = vec![0, 1, 2];
                network.rng.shuffle(&mut permutation);
                network.graph.transpose(input, permutation)
            }
            1 => {
                let slice = slice(network, &sizes);
                network.graph.slice(input, slice)
            }
            2 => {
                let slice = slice(network, &sizes);
                let source = network.constant(&slice.sizes, element);
                network.graph.update(input, slice, source)
            }
            3 => {
                let [low, high] = [(); 2].map(|()| (0..3).map(|_| network.rng.i64(0..3)).collect());
                network.graph.pad(input, low, high, Scalar::Int(7))
            }
            4 => {
                let other = network.constant(&sizes, element);
                network.graph.concat(&[input, other, input], axis as i64)
            }
            5 => network.graph.reshape(input, &[sizes[1], sizes[2], sizes[0]]),
            6 => network.graph.gather(input, indices, axis as i64),
            7 => {
                let function = network.pick(&[Function::Add, Function::Max, Function::Min]);
                network.graph.reduce(function, input, vec![axis as i64], element)
            }
            8 => {
                let transposed = network.graph.transpose(input, vec![0, 2, 1]).unwrap();
                network.graph.matmul(input, transposed, element)
            }
            _ => {
                let other = network.pick(&tensors);
                network.graph.apply(Function::Max, &[input, other], element)
            }
        };
        let is_small = |made: &Value| network.graph.ty(*made).count() < 5000;
        tensors.extend(made.ok().filter(is_small));
    }
    network.outputs = tensors.clone();
    network.outputs.retain(|_| network.rng.bool());
    let updated = network.graph.apply(Function::Sub, &[states[1], tensors[0]], element).unwrap();
    network.outputs.push(updated);
    for next in [updated, states[0]] {
        let initial = random_values(&mut network.rng, &TensorType::new(shape.to_vec(), element));
        network.state.push((initial, next));
    }
}
