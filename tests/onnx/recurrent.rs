//! Recurrent layers, against the specification's equations, one sequence at a time.

use deeploy_dialects::ir::prelude::*;
use deeploy_opt::import::onnx::proto::NodeProto;
use expect_test::expect;
use itertools::Itertools;

use crate::model::*;
use crate::{Named, named};

pub const CASES: Named<Case> = named![
    rnn_with_an_activation_for_each_direction,
    gru_resets_the_state,
    gru_resets_the_product,
    lstm_with_peepholes,
    coupled_lstm_with_the_batch_first,
    dynamically_quantised_lstm,
];

pub const CHECKS: Named<()> = named![inputs_are_projected_once, bad_layers_are_refused];

const STEPS: i64 = 3;
const FEATURES: i64 = 3;
const SIZE: i64 = 2;
const LENGTHS: [i64; 2] = [2, 3];

fn small(shape: &[i64], seed: u64) -> Dense {
    floats(shape, noise(shape, seed).values().map(|value| value.as_float() / 10.0))
}

fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// What one step of one sequence sees.
struct Step<'a> {
    parameters: &'a [Dense; 4],
    direction: i64,
    input: Vec<f32>,
}

impl Step<'_> {
    /// A unit's product with `values` and its bias: of the input (0), or of the state (1).
    fn affine(&self, side: usize, values: &[f32], gate: i64, unit: i64) -> f32 {
        let (weights, row) = (&self.parameters[side], gate * SIZE + unit);
        let products =
            (0..).zip(values).map(|(k, value)| value * at(weights, &[self.direction, row, k]));
        let bias =
            at(&self.parameters[2], &[self.direction, side as i64 * weights.shape()[1] + row]);
        products.sum::<f32>() + bias
    }

    fn sum(&self, hidden: &[f32], gate: i64, unit: i64) -> f32 {
        self.affine(0, &self.input, gate, unit) + self.affine(1, hidden, gate, unit)
    }

    fn peephole(&self, gate: i64, unit: i64) -> f32 {
        at(&self.parameters[3], &[self.direction, gate * SIZE + unit])
    }
}

/// The hidden state and the memory, from those before.
type Cell = dyn Fn(&Step<'_>, &[Vec<f32>; 2], i64) -> (f32, f32);

/// A bidirectional layer on two sequences of different lengths, from given states.
fn layer(node: NodeProto, gates: i64, is_batch_first: bool, cell: &Cell) -> Case {
    let (x, rows) = (small(&[STEPS, 2, FEATURES], 1), gates * SIZE);
    let shapes: [&[i64]; 4] =
        [&[2, rows, FEATURES], &[2, rows, SIZE], &[2, 2 * rows], &[2, 3 * SIZE]];
    let parameters = [0, 1, 2, 3].map(|at| small(shapes[at], 2 + at as u64));
    let initial = [6, 7].map(|seed| small(&[2, 2, SIZE], seed));
    // The state of a direction and a sequence, after its first `count` steps.
    let state = |direction, sequence, count: i64| {
        let of =
            |all: &Dense| (0..SIZE).map(|unit| at(all, &[direction, sequence, unit])).collect();
        (0..count).fold(initial.each_ref().map(of), |state: [Vec<f32>; 2], step| {
            let time = if direction == 0 { step } else { LENGTHS[sequence as usize] - 1 - step };
            let input = (0..FEATURES).map(|k| at(&x, &[time, sequence, k])).collect();
            let step = Step { parameters: &parameters, direction, input };
            let (hidden, memory) = (0..SIZE).map(|unit| cell(&step, &state, unit)).unzip();
            [hidden, memory]
        })
    };
    let y = tabulate(&[STEPS, 2, 2, SIZE], |i| match LENGTHS[i[2] as usize] {
        length if i[0] >= length => 0.0,
        length => {
            state(i[1], i[2], if i[1] == 0 { i[0] + 1 } else { length - i[0] })[0][i[3] as usize]
        }
    });
    let last = |which: usize| {
        tabulate(&[2, 2, SIZE], |i| state(i[0], i[1], LENGTHS[i[1] as usize])[which][i[2] as usize])
    };
    // The batch is the last axis but one in every tensor.
    let laid_out = |values: &Dense| {
        let mut shape = values.shape().to_vec();
        let moved = if is_batch_first { shape.len() - 1 } else { 1 };
        shape[..moved].rotate_right(1);
        tabulate(&shape, |index| {
            let mut index = index.to_vec();
            index[..moved].rotate_left(1);
            at(values, &index)
        })
    };
    let mut case = Case::new(14, [node]).input("x", laid_out(&x));
    case = case.input("n", list(&LENGTHS).converted(Element::I32));
    case = case.input("h", laid_out(&initial[0])).constant("c", laid_out(&initial[1]));
    for (name, values) in ["w", "r", "b", "p"].into_iter().zip(&parameters) {
        case = case.constant(name, values.clone());
    }
    case = case.output("y", laid_out(&y)).output("y_h", laid_out(&last(0)));
    if gates == 4 { case.output("y_c", laid_out(&last(1))) } else { case }
}

fn rnn_with_an_activation_for_each_direction() -> Case {
    let node = node!(
        "RNN", "x, w, r, b, n, h" -> "y, y_h", direction = "bidirectional", clip = 0.8,
        activations = vec!["Tanh", "LeakyRelu"], activation_alpha = vec![0.3f32]
    );
    layer(node, 1, false, &|step, [hidden, _], unit| {
        let sum = step.sum(hidden, 0, unit).clamp(-0.8, 0.8);
        (if step.direction == 0 { sum.tanh() } else { sum.max(0.3 * sum) }, 0.0)
    })
}

fn gru(resets_last: bool) -> Case {
    let node = node!(
        "GRU", "x, w, r, b, n, h" -> "y, y_h", direction = "bidirectional",
        linear_before_reset = i64::from(resets_last)
    );
    layer(node, 3, false, &move |step, [hidden, _], unit| {
        let gate = |gate, unit| sigmoid(step.sum(hidden, gate, unit));
        let reset = (0..).zip(hidden).map(|(unit, value)| gate(1, unit) * value).collect_vec();
        let feedback = match resets_last {
            true => gate(1, unit) * step.affine(1, hidden, 2, unit),
            false => step.affine(1, &reset, 2, unit),
        };
        let candidate = (step.affine(0, &step.input, 2, unit) + feedback).tanh();
        ((1.0 - gate(0, unit)) * candidate + gate(0, unit) * hidden[unit as usize], 0.0)
    })
}

fn gru_resets_the_state() -> Case {
    gru(false)
}

fn gru_resets_the_product() -> Case {
    gru(true)
}

fn lstm(is_coupled: bool, is_batch_first: bool) -> Case {
    let node = node!(
        "LSTM", "x, w, r, b, n, h, c, p" -> "y, y_h, y_c", direction = "bidirectional",
        hidden_size = SIZE, input_forget = i64::from(is_coupled), layout = i64::from(is_batch_first)
    );
    layer(node, 4, is_batch_first, &move |step, [hidden, memory], unit| {
        let gate = |gate, seen: f32| {
            sigmoid(step.sum(hidden, gate, unit) + step.peephole(gate, unit) * seen)
        };
        let old = memory[unit as usize];
        let forget = if is_coupled { 1.0 - gate(0, old) } else { gate(2, old) };
        let new = forget * old + gate(0, old) * step.sum(hidden, 3, unit).tanh();
        (gate(1, new) * new.tanh(), new)
    })
}

fn lstm_with_peepholes() -> Case {
    lstm(false, false)
}

fn coupled_lstm_with_the_batch_first() -> Case {
    lstm(true, true)
}

/// The inputs span 2.55, so the second is rounded to 0.5. A state of one unit is not rounded.
fn dynamically_quantised_lstm() -> Case {
    let (w, r) = ([3, -1, 7, 5], [-6, 9, 2, 4]);
    let inputs = "x, w, r, , , h, , , scale, zero, scale, zero";
    let node = NodeProto { input: names(inputs), ..node!("DynamicQuantizeLSTM", "" -> "y") };
    let sum = |gate: usize| ((w[gate] - 1) as f32 * 0.5 + (r[gate] - 1) as f32 * -0.7) * 0.1;
    let y = sigmoid(sum(1)) * (sigmoid(sum(0)) * sum(3).tanh()).tanh();
    Case::new(14, [in_domain("com.microsoft", node)])
        .input("x", floats(&[1, 1, 2], [2.55, 0.504]))
        .input("h", floats(&[1, 1, 1], [-0.7]))
        .constant("w", ints(&[1, 2, 4], [[1; 4], w].concat()).converted(Element::I8))
        .constant("r", ints(&[1, 1, 4], r).converted(Element::I8))
        .constant("scale", floats(&[1], [0.1]))
        .constant("zero", list(&[1]).converted(Element::I8))
        .output("y", floats(&[1, 1, 1, 1], [y]))
}

fn inputs_are_projected_once() {
    let products = lstm_with_peepholes().ops().matches("nn.matmul").count() as i64;
    assert_eq!(products, 2 * (1 + STEPS));
}

fn bad_layers_are_refused() {
    let nodes = [
        node!("RNN", "long, w, w" -> "a"),
        node!("GRU", "long, w, w" -> "b"),
        node!("RNN", "long, w, w" -> "c", direction = "bidirectional"),
        node!("RNN", "long, w, w" -> "d", activations = vec!["Gelu"]),
    ];
    let case = Case::new(14, nodes).declare("long", &["2000", "1", "2"]);
    expect![[r#"
        node "RNN_0": RNN: has 2000 time steps, and can have 1 to 1024; export it for fewer steps, with its state as inputs and outputs
        node "GRU_1": GRU: has weights that do not fit 3 gates of hidden_size 2; check the node against the ONNX specification and docs/onnx.md
        node "RNN_2": RNN: needs 2 directions on axis 0 of tensor<1x2x2xf32>; check the node against the ONNX specification and docs/onnx.md
        node "RNN_3": RNN: does not support the activation "Gelu"; use one of Relu, Tanh, Sigmoid, Softsign, Softplus, Elu, LeakyRelu, ThresholdedRelu, Affine, ScaledTanh, HardSigmoid"#]].assert_eq(&case.constant("w", counting(&[1, 2, 2])).refusal());
}
