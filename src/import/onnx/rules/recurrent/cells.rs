//! One time step of each kind of recurrent layer.

use super::activation::Activation;
use crate::import::onnx::rules::prelude::*;
use crate::import::onnx::rules::quantized::dynamic::Weights;

/// A kind of layer.
#[derive(Clone, Copy)]
pub enum Cell {
    Plain,
    /// Its gates are update, reset and candidate. The reset gate applies to the state, or with
    /// `resets_last` to the state's product with the weights.
    Gru {
        resets_last: bool,
    },
    /// Its gates are input, output, forget and candidate. If `is_coupled`, it forgets as much as
    /// it lets in.
    Lstm {
        is_coupled: bool,
    },
}

impl Cell {
    /// The number of gates.
    pub fn gates(self) -> i64 {
        match self {
            Self::Plain => 1,
            Self::Gru { .. } => 3,
            Self::Lstm { .. } => 4,
        }
    }

    /// The number of tensors of state. The first is the hidden state.
    pub fn states(self) -> usize {
        if matches!(self, Self::Lstm { .. }) { 2 } else { 1 }
    }

    /// The default activations.
    pub fn activations(self) -> &'static [&'static str] {
        match self {
            Self::Plain => &["Tanh"],
            Self::Gru { .. } => &["Sigmoid", "Tanh"],
            Self::Lstm { .. } => &["Sigmoid", "Tanh", "Tanh"],
        }
    }
}

/// Weights with a row for each input and a column for each unit of each gate.
#[derive(Clone, Copy)]
pub enum Matrix {
    Float(Value),
    Quantized(Weights),
}

impl Matrix {
    /// The product of `rows` and this.
    pub fn times(self, graph: &mut Graph<'_>, rows: Value) -> Result<Value> {
        match self {
            Self::Float(matrix) => graph.matmul(rows, matrix, Element::F32),
            Self::Quantized(weights) => weights.times(graph, rows),
        }
    }
}

/// What the time steps of one direction share.
pub struct Layer<'a> {
    pub cell: Cell,
    /// The number of units of a gate.
    pub size: i64,
    /// The weights of the state, but for those of `reset_weights`.
    weights: Matrix,
    /// The candidate's weights, where a GRU applies them to the state that it has reset.
    reset_weights: Option<Value>,
    /// The candidate's bias, where a GRU resets it with the product.
    reset_bias: Option<Value>,
    peepholes: Vec<Value>,
    activations: &'a [Activation],
}

impl<'a> Layer<'a> {
    /// A layer, and the bias that it leaves to be added to the input's projection.
    pub fn new(
        graph: &mut Graph<'_>,
        cell: Cell,
        size: i64,
        mut weights: Matrix,
        [biases, peepholes]: [Option<Value>; 2],
        activations: &'a [Activation],
    ) -> Result<(Self, Option<Value>)> {
        let (mut bias, mut reset_weights, mut reset_bias) = (None, None, None);
        if let (Cell::Gru { resets_last: false }, Matrix::Float(matrix)) = (cell, weights) {
            let parts = graph.split(matrix, 1, &[2 * size, size])?;
            (weights, reset_weights) = (Matrix::Float(parts[0]), Some(parts[1]));
        }
        if let Some(biases) = biases {
            let mut halves = graph.split(biases, 0, &[cell.gates() * size; 2])?;
            if let Cell::Gru { resets_last: true } = cell {
                let parts = graph.split(halves[1], 0, &[2 * size, size])?;
                halves[1] = graph.pad_axis(parts[0], 0, (0, size), Scalar::Float(0.0))?;
                reset_bias = Some(parts[1]);
            }
            bias = Some(graph.apply(Function::Add, &halves, Element::F32)?);
        }
        let peepholes = peepholes.map_or(Ok(Vec::new()), |it| graph.split(it, 0, &[size; 3]))?;
        Ok((Self { cell, size, weights, reset_weights, reset_bias, peepholes, activations }, bias))
    }

    /// The next state, given the `[batch, gates]` that the input adds to the gates.
    pub fn step(
        &self,
        graph: &mut Graph<'_>,
        projection: Value,
        state: &[Value],
    ) -> Result<Vec<Value>> {
        let gates =
            Gates { size: self.size, projection, feedback: self.weights.times(graph, state[0])? };
        match self.cell {
            Cell::Plain => graph
                .formula([projection], Element::F32, |[x]| {
                    self.activations[0].of_gate(gates.sum(x, 0))
                })
                .map(|hidden| vec![hidden]),
            Cell::Gru { .. } => self.gru(graph, gates, state[0]).map(|hidden| vec![hidden]),
            Cell::Lstm { is_coupled } => self.lstm(graph, gates, state[1], is_coupled),
        }
    }

    fn gru(&self, graph: &mut Graph<'_>, gates: Gates, hidden: Value) -> Result<Value> {
        graph.formula([hidden], Element::F32, |[hidden]| {
            let [update, reset] =
                [0, 1].map(|gate| self.activations[0].of_gate(gates.sum(hidden, gate)));
            let feedback = match self.reset_weights {
                Some(weights) => {
                    (reset * hidden).then(|graph, it| graph.matmul(it, weights, Element::F32))
                }
                None => {
                    let product = gates.part(hidden.lift(gates.feedback), 2);
                    reset * self.reset_bias.map_or(product, |bias| product + bias)
                }
            };
            let candidate = self.activations[1]
                .of_gate(gates.part(hidden.lift(gates.projection), 2) + feedback);
            (1.0 - update) * candidate + update * hidden
        })
    }

    fn lstm(
        &self,
        graph: &mut Graph<'_>,
        gates: Gates,
        memory: Value,
        is_coupled: bool,
    ) -> Result<Vec<Value>> {
        let memory = graph.formula([memory], Element::F32, |[old]| {
            let input = self.lstm_gate(gates, old, 0);
            let forget = if is_coupled { 1.0 - input } else { self.lstm_gate(gates, old, 2) };
            forget * old + input * self.activations[1].of_gate(gates.sum(old, 3))
        })?;
        let hidden = graph.formula([memory], Element::F32, |[new]| {
            self.lstm_gate(gates, new, 1) * self.activations[2].of(new)
        })?;
        Ok(vec![hidden, memory])
    }

    fn lstm_gate<'f>(&self, gates: Gates, memory: Term<'f>, gate: i64) -> Term<'f> {
        let (sum, peephole) = (gates.sum(memory, gate), self.peepholes.get(gate as usize));
        self.activations[0].of_gate(peephole.map_or(sum, |&weight| sum + memory * weight))
    }
}

/// What the input and the hidden state add to the gates in one step.
#[derive(Clone, Copy)]
struct Gates {
    size: i64,
    projection: Value,
    feedback: Value,
}

impl Gates {
    /// The columns of `all` that belong to a gate.
    fn part(self, all: Term<'_>, gate: i64) -> Term<'_> {
        all.then(|graph, all| graph.narrow(all, 1, gate * self.size, self.size))
    }

    /// A gate's sum, in the formula that `term` is part of.
    fn sum(self, term: Term<'_>, gate: i64) -> Term<'_> {
        self.part(term.lift(self.projection), gate) + self.part(term.lift(self.feedback), gate)
    }
}
