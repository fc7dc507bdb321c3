//! Fused ops that keep state in variable tensors. A sequence is unrolled.

use itertools::Itertools;

use super::arithmetic::of_product;
use super::fused::TANH;
use super::layers::{Epilogue, Kernel, accumulator, bias, weights};
use super::prelude::*;
use super::state::update;

rules! {
    "UNIDIRECTIONAL_SEQUENCE_LSTM" [F32, I8, I16]
        "With tanh and four gates; no peepholes, projection or layer normalisation" => lstm;
    "SVDF" [F32, I8] "As in TFLite Micro, int8 applies no activation" => svdf;
}

// The inputs of an LSTM. Each list has the gates in the order input, forget, cell, output.
const INPUT_WEIGHTS: [usize; 4] = [1, 2, 3, 4];
const RECURRENT_WEIGHTS: [usize; 4] = [5, 6, 7, 8];
const BIASES: [usize; 4] = [12, 13, 14, 15];
const HIDDEN: usize = 18;
const CELL: usize = 19;
const VARIANTS: [(&[usize], &str); 3] = [
    (&[9, 10, 11], "peepholes"),
    (&[16, 17], "a projection"),
    (&[20, 21, 22, 23], "layer normalisation"),
];

/// The arguments of an integer LSTM's gates.
const ARGUMENT: Encoding = Encoding { element: Element::I16, scale: 1.0 / 4096.0, zero_point: 0 };
/// Their results.
const GATE: Encoding = Encoding { scale: 1.0 / 32768.0, ..ARGUMENT };

/// One dense layer for all four gates.
struct Gates {
    weights: Value,
    zero_point: i64,
    epilogue: Epilogue,
}

impl Gates {
    fn new(
        graph: &mut Graph<'_>,
        node: &Node<'_>,
        positions: [usize; 4],
        input: Encoding,
        bias: Option<Value>,
    ) -> Result<Self> {
        let (mut parts, mut scales) = (Vec::new(), Vec::new());
        for position in positions {
            let (part, own) = weights(graph, node, (position, 0), input, Kernel::Dense)?;
            let [units, _] = dims(graph, part)?;
            scales.extend(own.into_iter().cycle().take(units as usize));
            parts.push(part);
        }
        let joined = graph.concat(&parts, 0)?;
        let output = Output::plain(if input.is_quantized() { ARGUMENT } else { input });
        Ok(Self {
            weights: graph.transpose(joined, vec![1, 0])?,
            zero_point: input.zero_point,
            epilogue: Epilogue {
                scales,
                bias,
                accumulator: accumulator(graph, input, None, 0),
                output,
            },
        })
    }

    fn apply(&self, graph: &mut Graph<'_>, x: Value) -> Result<Value> {
        let x = graph.centred(x, self.zero_point)?;
        let sums = graph.matmul(x, self.weights, self.epilogue.accumulator)?;
        self.epilogue.apply(graph, sums)
    }
}

/// The arithmetic of one step after the dense layers.
#[derive(Clone, Copy)]
enum Cell {
    Float {
        clip: Option<f32>,
    },
    Integer {
        limits: (i64, i64),
        /// The cell's scale over that of [`ARGUMENT`], as a power of two.
        power: i64,
        kept: Multiplier,
        added: Multiplier,
        shown: Multiplier,
        hidden: Codomain,
    },
}

fn saturating_add<'f>(x: Term<'f>, y: Term<'f>) -> Term<'f> {
    (x + y).clamp(-32768, 32767)
}

impl Cell {
    fn new(cell: Encoding, hidden: Encoding, clip: f32) -> Result<Self> {
        let clip = (clip > 0.0).then_some(clip);
        let wanted = if hidden.is_quantized() { Element::I16 } else { Element::F32 };
        ensure!(cell.element == wanted, "needs a float32 cell for floats, and else an int16 one");
        if !hidden.is_quantized() {
            return Ok(Self::Float { clip });
        }
        let limit = |clip: f32| (f64::from(clip) / f64::from(cell.scale)).min(32767.0) as i64;
        Ok(Self::Integer {
            limits: clip.map(limit).map_or((-32768, 32767), |limit| (-limit, limit)),
            power: ((cell.scale / ARGUMENT.scale).log2().round() as i64).clamp(-31, 15),
            kept: of_product(GATE, cell, cell)?,
            added: of_product(GATE, GATE, cell)?,
            shown: of_product(GATE, GATE, hidden)?,
            hidden: hidden.codomain(),
        })
    }

    /// The next cell state, from the arguments of three gates.
    fn next<'f>(self, [cell, input, forget, candidate]: [Term<'f>; 4]) -> Term<'f> {
        match self {
            Self::Float { clip } => {
                let added = input.sigmoid() * candidate.map(Function::Tanh);
                let next = forget.sigmoid() * cell + added;
                clip.map_or(next, |clip| next.clamp(-clip, clip))
            }
            Self::Integer { limits: (min, max), kept, added, .. } => {
                let [input, forget] =
                    [input, forget].map(|gate| fixed_point::logistic_16(gate * 3));
                let kept = kept.rescale(forget * cell, GATE.codomain());
                let added =
                    added.rescale(input * fixed_point::tanh_16(candidate * 3), GATE.codomain());
                (kept + added).clamp(min, max)
            }
        }
    }

    /// The next hidden state, from the cell state and the argument of the output gate.
    fn hidden<'f>(self, [cell, output]: [Term<'f>; 2]) -> Term<'f> {
        match self {
            Self::Float { .. } => cell.map(Function::Tanh) * output.sigmoid(),
            Self::Integer { power, shown, hidden, .. } => {
                let argument = (cell * (3 << power.max(0))).shr_half_up((-power).max(0));
                let product = fixed_point::tanh_16(argument) * fixed_point::logistic_16(output * 3);
                shown.rescale(product, hidden)
            }
        }
    }
}

fn lstm(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let options: schema::LstmOptions = node.options()?;
    ensure!(options.activation == TANH, "has an activation other than tanh");
    ensure!(!options.diagonal_recurrence, "has diagonal recurrent weights");
    ensure!(node.optional(INPUT_WEIGHTS[0]).is_some(), "couples its input and forget gates");
    for (positions, variant) in VARIANTS {
        ensure!(positions.iter().all(|&it| node.optional(it).is_none()), "has {variant}");
    }
    let ((x, input), (hidden, of_hidden)) = (node.operand(0)?, node.operand(HIDDEN)?);
    let (cell, of_cell) = node.encoded(CELL)?;
    let (shape, time) = (dims::<3>(graph, x)?, usize::from(!options.time_major));
    let [units, _] = dims(graph, node.value(INPUT_WEIGHTS[0])?)?;
    let batch = shape[1 - time];
    node.importer.spend(shape[time] as usize * 16)?;

    let biases: Vec<_> = BIASES.iter().map(|&position| node.value(position)).try_collect()?;
    let bias = graph.concat(&biases, 0)?;
    let from_input = Gates::new(graph, node, INPUT_WEIGHTS, input, Some(bias))?;
    let from_hidden = Gates::new(graph, node, RECURRENT_WEIGHTS, of_hidden, None)?;
    let arithmetic = Cell::new(of_cell, of_hidden, options.cell_clip)?;

    let mut hidden = graph.reshape(hidden, &[batch, units])?;
    let mut cell = graph.reshape(cell, &[batch, units])?;
    let mut step_shape = [shape[0], shape[1], units];
    step_shape[time] = 1;
    let mut steps = Vec::new();
    for step in 0..shape[time] {
        let x = graph.narrow(x, time, step, 1)?;
        let x = graph.reshape(x, &[batch, shape[2]])?;
        let halves = [from_input.apply(graph, x)?, from_hidden.apply(graph, hidden)?];
        let arguments = graph.formula(halves, of_cell.element, |[x, y]| {
            if input.is_quantized() { saturating_add(x, y) } else { x + y }
        })?;
        let mut gate = |number: i64| graph.narrow(arguments, 1, number * units, units);
        let (operands, output) = ([cell, gate(0)?, gate(1)?, gate(2)?], gate(3)?);
        cell = graph.formula(operands, of_cell.element, |terms| arithmetic.next(terms))?;
        hidden = graph.formula([cell, output], input.element, |terms| arithmetic.hidden(terms))?;
        steps.push(graph.reshape(hidden, &step_shape)?);
    }
    update(graph, node, HIDDEN, hidden)?;
    update(graph, node, CELL, cell)?;
    graph.concat(&steps, time as i64)
}

/// Each filter keeps its last responses to the input. A unit weighs those of `rank` filters.
fn svdf(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    const STATE: usize = 4;
    let options: schema::SvdfOptions = node.options()?;
    let ((x, input), (state, of_state)) = (node.operand(0)?, node.encoded(STATE)?);
    ensure!(input.is_quantized() == of_state.is_quantized(), "mixes floats and integers");
    let (of_features, feature_scales) = weights(graph, node, (1, 0), input, Kernel::Dense)?;
    let (of_time, time_scales) = weights(graph, node, (2, 0), of_state, Kernel::Dense)?;
    ensure!(
        feature_scales.len() + time_scales.len() == 2,
        "needs one scale for each weight tensor"
    );
    let ([batch, _], [filters, memory]) = (dims(graph, x)?, dims(graph, of_time)?);
    let rank = i64::from(options.rank);
    ensure!(rank > 0 && filters % rank == 0, "cannot share {filters} filters at rank {rank}");
    let accumulator = accumulator(graph, input, None, 0);
    let epilogue = |scales: &[f64], bias, output: Output| {
        let scales = vec![scales[0]];
        Epilogue { scales, bias, accumulator, output }
    };

    let (x, of_features) =
        (graph.centred(x, input.zero_point)?, graph.transpose(of_features, vec![1, 0])?);
    let sums = graph.matmul(x, of_features, accumulator)?;
    let centred = Output::plain(Encoding { zero_point: 0, ..of_state });
    let newest = epilogue(&feature_scales, None, centred).apply(graph, sums)?;
    let newest = graph.formula([newest], of_state.element, |[it]| it + of_state.zero_point)?;
    let newest = graph.reshape(newest, &[batch, filters, 1])?;
    let state = graph.reshape(state, &[batch, filters, memory])?;
    let older = graph.narrow(state, 2, 1, memory - 1)?;
    let state = graph.concat(&[older, newest], 2)?;
    update(graph, node, STATE, state)?;

    let units = filters / rank;
    let state = graph.reshape(state, &[batch, units, 1, rank * memory])?;
    let state = graph.centred(state, of_state.zero_point)?;
    let of_time = graph.reshape(of_time, &[units, rank * memory, 1])?;
    let sums = graph.matmul(state, of_time, accumulator)?;
    let sums = graph.reshape(sums, &[batch, units])?;
    let output = Output::of(node, if input.is_quantized() { 0 } else { options.activation })?;
    epilogue(&time_scales, bias(graph, node, 3)?, output).apply(graph, sums)
}
