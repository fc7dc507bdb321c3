//! Walks the ops of a subgraph, and gathers the reasons for all that it refuses.

use std::cell::{Cell, RefCell};

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{DYNAMIC, named_location};
use deeploy_passes::graph::Graph;
use deeploy_passes::variables::Variables;
use itertools::{Itertools, izip};
use pliron::basic_block::BasicBlock;
use pliron::location::Location;
use rustc_hash::FxHashMap;

use super::builtins;
use super::node::{Input, Node};
use super::rules::{self, Rule, state};
use super::schema::{Model, Operator, Subgraph, damaged, entry};
use super::tensor::{Declared, type_name};

/// How deep subgraphs may call each other.
const MAX_DEPTH: usize = 16;
/// The most ops that a model may come to once its loops are unrolled.
const MAX_NODES: usize = 100_000;

/// What lasts for the import of a whole model.
pub struct Importer<'a> {
    file: &'a [u8],
    model: Model<'a>,
    body: Block,
    pub store: RefCell<state::Store>,
    depth: Cell<usize>,
    nodes: Cell<usize>,
}

/// The tensors of one call of a subgraph.
struct Frame<'a> {
    number: i32,
    subgraph: Subgraph<'a>,
    /// `None` for the output of a refused op, when not even its type is supported.
    values: FxHashMap<i32, Option<Value>>,
}

impl<'a> Importer<'a> {
    /// An importer into `body`, the block of the network's function.
    pub fn new(file: &'a [u8], model: Model<'a>, body: Block) -> Self {
        let store = RefCell::new(state::Store::new(Variables::new(body)));
        Self { file, model, body, store, depth: Cell::new(0), nodes: Cell::new(0) }
    }

    /// Counts `count` more ops against [`MAX_NODES`].
    pub fn spend(&self, count: usize) -> Result<()> {
        self.nodes.set(self.nodes.get().saturating_add(count));
        ensure!(self.nodes.get() <= MAX_NODES, "unrolls to more than {MAX_NODES} ops");
        Ok(())
    }

    /// Inlines a subgraph, and returns its outputs.
    pub fn call(&self, graph: &mut Graph<'_>, number: i32, inputs: &[Value]) -> Result<Vec<Value>> {
        let subgraph = entry(self.model.subgraphs, number, "subgraph")?;
        let (expected, depth) = (subgraph.inputs.len(), self.depth.get());
        ensure!(inputs.len() == expected, "subgraph {number} takes {expected} inputs");
        ensure!(depth < MAX_DEPTH, "nests subgraphs past the limit of {MAX_DEPTH} levels");
        self.spend(subgraph.operators.len() + 1)?;
        let values = subgraph.inputs.iter().zip(inputs.iter().copied().map(Some)).collect();
        let mut frame = Frame { number, subgraph, values };

        self.depth.set(depth + 1);
        let location = graph.builder.location.clone();
        let operators = subgraph.operators.iter();
        let imported = Error::gather(
            operators.map(|operator| self.import(graph, &mut frame, operator.map_err(damaged)?)),
        );
        graph.builder.location = location;
        self.depth.set(depth);
        imported?;
        let output = |tensor| Ok(self.input(graph, &mut frame, tensor)?.value);
        subgraph.outputs.iter().map(output).collect()
    }

    fn declared(&self, frame: &Frame<'_>, tensor: i32) -> Result<Declared> {
        Declared::read(self.file, &self.model, &entry(frame.subgraph.tensors, tensor, "tensor")?)
    }

    fn input(&self, graph: &mut Graph<'_>, frame: &mut Frame<'_>, tensor: i32) -> Result<Input> {
        let (declared, place) = (self.declared(frame, tensor)?, (frame.number, tensor));
        let name = &declared.name;
        let value = match (frame.values.get(&tensor), &declared.values) {
            (Some(&Some(value)), _) => value,
            _ if declared.is_variable => {
                let variables = &mut self.store.borrow_mut().variables;
                variables.read(
                    graph.builder.ctx,
                    state::Key::Tensor(place),
                    declared.initial_state(),
                )
            }
            (_, Some(values)) => {
                let constant = graph.constant(values.clone());
                frame.values.insert(tensor, Some(constant));
                constant
            }
            _ => return Err(damaged(format!("the tensor {name:?} is read before it is written"))),
        };
        let (actual, element) = (graph.ty(value), type_name(declared.element));
        ensure!(actual.element == declared.element, "{name:?} holds {element}, but is a {actual}");
        Ok(Input { value, declared, place })
    }

    fn import(
        &self,
        graph: &mut Graph<'_>,
        frame: &mut Frame<'a>,
        operator: Operator<'a>,
    ) -> Result<()> {
        let named = operator.outputs.first().or(operator.inputs.last());
        let tensor = named.and_then(|tensor| entry(frame.subgraph.tensors, tensor, "tensor").ok());
        let name = tensor.map(|tensor| String::from_utf8_lossy(tensor.name));
        let op = self.op_name(operator)?;
        let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| match named {
            Some(tensor) => format!("tensor_{tensor}").into(),
            None => op.to_lowercase().into(),
        });
        let location = named_location(name, Location::Unknown);
        graph.builder.location = location.clone();

        let outcome = rules::find(&op).and_then(|rule| self.apply(graph, frame, operator, rule));
        outcome.map_err(|mut error| {
            self.stand_in_for_outputs(graph, frame, operator);
            for problem in error.0.iter_mut().filter(|problem| problem.location.is_unknown()) {
                problem.reason = format!("{op}: {}", problem.reason);
            }
            error.at(&location).remedy("see docs/tflite.md for the forms that are supported")
        })
    }

    fn op_name(&self, operator: Operator<'_>) -> Result<String> {
        let code = entry(self.model.operator_codes, operator.code, "op code")?;
        let number = code.builtin.max(code.short_builtin.into());
        Ok(match builtins::name(number) {
            Some("CUSTOM") => format!("custom op {:?}", String::from_utf8_lossy(code.custom)),
            Some(name) => name.into(),
            None => format!("builtin op {number}"),
        })
    }

    fn apply(
        &self,
        graph: &mut Graph<'_>,
        frame: &mut Frame<'a>,
        operator: Operator<'a>,
        rule: &Rule,
    ) -> Result<()> {
        if operator.inputs.iter().any(|tensor| frame.values.get(&tensor) == Some(&None)) {
            // The cause has been reported.
            self.stand_in_for_outputs(graph, frame, operator);
            return Ok(());
        }
        let input = |tensor| (tensor != -1).then(|| self.input(graph, frame, tensor)).transpose();
        let inputs = operator.inputs.iter().map(input).try_collect()?;
        let outputs = operator.outputs.iter().map(|tensor| self.declared(frame, tensor));
        let node = Node { importer: self, operator, inputs, outputs: outputs.try_collect()? };

        let results = rule.apply(graph, &node)?;
        let (made, declared) = (results.len(), node.outputs.len());
        ensure!(made == declared, "gives {made} outputs, but the file lists {declared}");
        for (tensor, declared, result) in izip!(operator.outputs, &node.outputs, results) {
            frame.values.insert(tensor, Some(conform(graph, result, declared)?));
        }
        Ok(())
    }

    /// Gives the outputs of a refused op unknown values, so that later ops can still be judged.
    fn stand_in_for_outputs(&self, graph: &Graph<'_>, frame: &mut Frame<'_>, op: Operator<'_>) {
        let ctx = &*graph.builder.ctx;
        for tensor in op.outputs {
            let declared = self.declared(frame, tensor).ok();
            let unknown = declared.map(|declared| {
                let ty = TensorType::new(declared.stored_shape, declared.element).handle(ctx);
                let position = BasicBlock::push_argument(self.body, ctx, ty);
                self.body.deref(ctx).get_argument(position)
            });
            frame.values.insert(tensor, unknown);
        }
    }
}

/// Checks a result against the file. Converters differ in where they put axes of size 1.
fn conform(graph: &mut Graph<'_>, result: Value, declared: &Declared) -> Result<Value> {
    let actual = graph.ty(result);
    let wanted = TensorType::new(declared.shape.clone(), declared.element);
    let agrees = |(&size, &wanted): (&i64, &i64)| wanted == size || wanted == DYNAMIC;
    let fits = actual.rank() == wanted.rank() && izip!(&actual.shape, &wanted.shape).all(agrees);
    let same_count = declared.stored_shape.iter().product::<i64>() == actual.count();
    ensure!(
        actual.element == wanted.element && (fits || same_count),
        "computes a {actual}, but the file declares a {wanted}"
    );
    if fits { Ok(result) } else { graph.reshape(result, &declared.stored_shape) }
}
