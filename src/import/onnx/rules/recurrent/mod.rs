//! Recurrent layers, unrolled. The inputs of all time steps are projected in one product.

mod activation;
mod cells;

use self::activation::Activation;
use self::cells::{Cell, Layer, Matrix};
use super::control::MAX_TRIPS;
use super::prelude::*;
use super::quantized::dynamic::Weights;

rules! {
    /// Unrolled, up to 1024 time steps.
    "RNN" [activation_alpha, activation_beta, activations, clip, direction, hidden_size, layout]
        => |graph, node| recur(graph, node, Cell::Plain, float_matrix);
    /// Unrolled, up to 1024 time steps.
    "GRU" [
        activation_alpha, activation_beta, activations, clip, direction, hidden_size, layout,
        linear_before_reset
    ] => |graph, node| {
        let resets_last = node.attr_or("linear_before_reset", false)?;
        recur(graph, node, Cell::Gru { resets_last }, float_matrix)
    };
    /// Unrolled, up to 1024 time steps.
    "LSTM" [
        activation_alpha, activation_beta, activations, clip, direction, hidden_size, input_forget,
        layout
    ] => |graph, node| recur(graph, node, lstm(node)?, float_matrix);
    /// Unrolled, up to 1024 time steps. The rows of a batch are quantised together.
    "com.microsoft.DynamicQuantizeLSTM" [
        activation_alpha, activation_beta, activations, clip, direction, hidden_size, input_forget
    ] => |graph, node| recur(graph, node, lstm(node)?, quantized_matrix);
}

// The positions of the inputs.
const INPUT_WEIGHTS: usize = 1;
const RECURRENT_WEIGHTS: usize = 2;
const BIASES: usize = 3;
const LENGTHS: usize = 4;
const INITIAL_STATE: usize = 5;
const PEEPHOLES: usize = 7;
const ENCODINGS: usize = 8;

fn lstm(node: &Node<'_>) -> Result<Cell> {
    Ok(Cell::Lstm { is_coupled: node.attr_or("input_forget", false)? })
}

/// One direction of a node.
#[derive(Clone, Copy)]
struct Direction<'n> {
    node: &'n Node<'n>,
    index: i64,
    count: i64,
}

impl Direction<'_> {
    /// This direction's part of an input that has one for each along `axis`.
    fn part(self, graph: &mut Graph<'_>, input: Value, axis: usize) -> Result<Value> {
        let ty = graph.ty(input);
        let count = self.count;
        ensure!(
            ty.shape.get(axis) == Some(&count),
            "needs {count} directions on axis {axis} of {ty}"
        );
        graph.pick(input, axis, self.index)
    }

    /// Its part of an input that may be omitted, and must otherwise have `shape`.
    fn optional(
        self,
        graph: &mut Graph<'_>,
        position: usize,
        axis: usize,
        shape: &[i64],
    ) -> Result<Option<Value>> {
        let Some(input) = self.node.optional(position)? else { return Ok(None) };
        let part = self.part(graph, input, axis)?;
        let found = graph.shape(part);
        ensure!(
            found == shape,
            "needs {shape:?} for each direction of input {position}, not {found:?}"
        );
        Ok(Some(part))
    }
}

/// Reads a direction's weights at a position, and gives their rows and columns too.
type Reader = fn(&mut Graph<'_>, Direction<'_>, usize) -> Result<(Matrix, [i64; 2])>;

fn float_matrix(
    graph: &mut Graph<'_>,
    direction: Direction<'_>,
    position: usize,
) -> Result<(Matrix, [i64; 2])> {
    let stored = direction.part(graph, direction.node.input(position)?, 0)?;
    let matrix = graph.transpose(stored, vec![1, 0])?;
    Ok((Matrix::Float(matrix), dims(graph, matrix)?))
}

fn quantized_matrix(
    graph: &mut Graph<'_>,
    direction: Direction<'_>,
    position: usize,
) -> Result<(Matrix, [i64; 2])> {
    let encoding = ENCODINGS + 2 * (position - INPUT_WEIGHTS);
    let mut part = |position| direction.part(graph, direction.node.input(position)?, 0);
    let (stored, scale, zero_point) = (part(position)?, part(encoding)?, part(encoding + 1)?);
    Ok((
        Matrix::Quantized(Weights::new(graph, stored, scale, Some(zero_point))?),
        dims(graph, stored)?,
    ))
}

/// The hidden state at each step, then the last value of each state.
fn recur(graph: &mut Graph<'_>, node: &Node<'_>, cell: Cell, read: Reader) -> Result<Vec<Value>> {
    let choices: [(_, &[bool]); 3] =
        [("forward", &[false]), ("reverse", &[true]), ("bidirectional", &[false, true])];
    let backwards = node.choice("direction", &choices)?;
    let activations = Activation::all(node, cell.activations(), backwards.len())?;
    // Time and direction come first, or else come after the batch.
    let outer = usize::from(node.attr_or("layout", false)?);
    dims::<3>(graph, node.input(0)?)?;
    let input = graph.move_axis(node.input(0)?, outer, 0)?;
    let mut runs = Vec::new();
    let of_each = activations.chunks(cell.activations().len());
    for (index, &is_backward, activations) in izip!(0.., backwards, of_each) {
        let direction = Direction { node, index, count: backwards.len() as i64 };
        let (layer, projections) = layer(graph, direction, cell, read, activations, input)?;
        runs.push(unroll(graph, direction, &layer, projections, is_backward, outer)?);
    }
    let join = |output: usize| {
        let parts = runs.iter().map(|run: &Vec<Value>| run[output]).collect_vec();
        graph.stack(&parts, outer + usize::from(output == 0))
    };
    (0..=cell.states()).map(join).collect()
}

/// A direction's layer, and the `[steps, batch, gates]` that the input adds to its gates.
fn layer<'a>(
    graph: &mut Graph<'_>,
    direction: Direction<'_>,
    cell: Cell,
    read: Reader,
    activations: &'a [Activation],
    input: Value,
) -> Result<(Layer<'a>, Value)> {
    let (of_input, [_, columns]) = read(graph, direction, INPUT_WEIGHTS)?;
    let (of_state, [size, gates]) = read(graph, direction, RECURRENT_WEIGHTS)?;
    let stated = direction.node.attr_or("hidden_size", size)?;
    ensure!(
        stated == size && [columns, gates] == [cell.gates() * size; 2],
        "has weights that do not fit {} gates of hidden_size {stated}",
        cell.gates()
    );
    let biases = direction.optional(graph, BIASES, 0, &[2 * gates])?;
    let peepholes = match cell {
        Cell::Lstm { .. } => direction.optional(graph, PEEPHOLES, 0, &[3 * size])?,
        _ => None,
    };
    let (layer, bias) = Layer::new(graph, cell, size, of_state, [biases, peepholes], activations)?;
    let [steps, batch, features] = dims(graph, input)?;
    let rows = graph.reshape(input, &[steps * batch, features])?;
    let mut projections = of_input.times(graph, rows)?;
    if let Some(bias) = bias {
        projections = graph.apply(Function::Add, &[projections, bias], Element::F32)?;
    }
    Ok((layer, graph.reshape(projections, &[steps, batch, gates])?))
}

fn unroll(
    graph: &mut Graph<'_>,
    direction: Direction<'_>,
    layer: &Layer<'_>,
    projections: Value,
    is_backward: bool,
    outer: usize,
) -> Result<Vec<Value>> {
    let [steps, batch, _] = dims(graph, projections)?;
    if !(1..=MAX_TRIPS).contains(&steps) {
        return Err(Error::new(format!("has {steps} time steps, and can have 1 to {MAX_TRIPS}"))
            .remedy("export it for fewer steps, with its state as inputs and outputs"));
    }
    let (shape, mut state) = ([batch, layer.size], Vec::new());
    for position in INITIAL_STATE..INITIAL_STATE + layer.cell.states() {
        let initial = direction.optional(graph, position, outer, &shape)?;
        state.push(initial.map_or_else(|| graph.full(shape.into(), Element::F32, 0), Ok)?);
    }
    let lengths = direction.node.optional(LENGTHS)?;
    let lengths = lengths.map(|lengths| graph.reshape(lengths, &[batch, 1])).transpose()?;
    let mut outputs = Vec::new();
    for step in (0..steps).map(|step| if is_backward { steps - 1 - step } else { step }) {
        let projection = graph.pick(projections, 0, step)?;
        let mut next = layer.step(graph, projection, &state)?;
        let mut output = next[0];
        // Past its end a sequence keeps its state and gives zeros, so a backward run starts there.
        let has_ended = |length: i64| length <= step;
        let may_end = |&it: &Value| graph.known(it).is_none_or(|it| it.ints().any(has_ended));
        if let Some(lengths) = lengths.filter(may_end) {
            let runs = graph.formula([lengths], Element::Bool, |[n]| n.lift(step).less(n))?;
            output = graph.formula([runs], Element::F32, |[runs]| runs.select(output, 0.0))?;
            for (new, &old) in izip!(&mut next, &state) {
                *new = graph.apply(Function::Select, &[runs, *new, old], Element::F32)?;
            }
        }
        outputs.push(output);
        state = next;
    }
    if is_backward {
        outputs.reverse();
    }
    Ok([vec![graph.stack(&outputs, outer)?], state].concat())
}
