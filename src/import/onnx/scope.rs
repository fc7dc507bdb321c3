//! Evaluates graphs and functions, node by node.
//!
//! A refused node does not end the walk. Its outputs are marked, and the nodes that need them
//! are still checked for their operator and attributes, so that one run lists them all.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use deeploy_dialects::ensure;
use deeploy_dialects::ir::named_location;
use deeploy_dialects::ir::prelude::*;
use deeploy_passes::graph::Graph;
use itertools::Itertools;
use pliron::location::Location;

use super::item::Item;
use super::node::Node;
use super::proto::{
    AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto,
};
use super::registry::{RULES, Rule, qualified};
use super::{order, tensors, whole};

/// How deep graphs and function calls may nest.
pub const MAX_DEPTH: usize = 32;
/// How many nodes a model may have once its loops are unrolled and its functions inlined.
pub const MAX_NODES: usize = 200_000;
/// The attribute in which onnxruntime's training exporter describes any node.
const COMMENT: &str = "description";

/// What all scopes of a model share.
pub struct Model<'a> {
    /// Where its external data is.
    pub folder: &'a Path,
    /// What was assumed, for the user to read.
    pub notes: RefCell<BTreeSet<String>>,
    proto: &'a ModelProto,
    rules: HashMap<&'static str, &'static Rule>,
    evaluated_nodes: Cell<usize>,
}

impl<'a> Model<'a> {
    /// The model that was read from a file in `folder`.
    pub fn new(proto: &'a ModelProto, folder: &'a Path) -> Self {
        let rules = RULES.iter().map(|rule| (rule.name, rule)).collect();
        Self { folder, notes: RefCell::default(), proto, rules, evaluated_nodes: Cell::new(0) }
    }

    /// Tells the user if the data type numbered `code` is computed in another precision.
    pub fn note_precision(&self, code: i64) {
        let note = tensors::substituted(code).map(|name| format!("{name} is computed as float32"));
        self.notes.borrow_mut().extend(note);
    }

    /// The scope of the main graph.
    pub fn scope(&self) -> Scope<'_> {
        Scope {
            model: self,
            parent: None,
            names: HashMap::new(),
            opsets: &self.proto.opset_import,
            arguments: Vec::new(),
            prefix: String::new(),
            depth: 0,
        }
    }
}

/// The names of one graph, or of one call of a function.
pub struct Scope<'a> {
    /// The model.
    pub model: &'a Model<'a>,
    parent: Option<&'a Scope<'a>>,
    /// `None` for what could not be evaluated, which has been reported.
    names: HashMap<&'a str, Option<Item>>,
    opsets: &'a [OperatorSetIdProto],
    /// The attributes of the function's caller, then the function's defaults.
    arguments: Vec<(&'a str, &'a AttributeProto)>,
    /// Goes before the names of nodes.
    prefix: String,
    depth: usize,
}

#[derive(Clone, Copy)]
enum Operator<'a> {
    Rule(&'static Rule),
    Function(&'a FunctionProto),
}

impl<'a> Scope<'a> {
    /// The scope of a graph within the node called `owner`.
    pub fn nested(&self, owner: &str) -> Result<Scope<'_>> {
        ensure!(self.depth < MAX_DEPTH, "nests graphs or functions more than {MAX_DEPTH} deep");
        Ok(Scope {
            parent: Some(self),
            names: HashMap::new(),
            arguments: self.arguments.clone(),
            prefix: format!("{owner}/"),
            depth: self.depth + 1,
            ..*self
        })
    }

    /// The attribute that gives the value of `attribute`: itself, or one of the caller's.
    pub fn resolve(&self, attribute: &'a AttributeProto) -> Option<&'a AttributeProto> {
        if attribute.ref_attr_name.is_empty() {
            return Some(attribute);
        }
        self.arguments.iter().find(|(name, _)| *name == attribute.ref_attr_name).map(|it| it.1)
    }

    /// Whether the model imports the domain that only Deeploy's exporter writes.
    pub fn is_deeploys(&self) -> bool {
        opset(&self.model.proto.opset_import, "PACTOps").is_some()
    }

    /// The rank that the main graph declares for a tensor.
    pub fn declared_rank(&self, name: &str) -> Option<usize> {
        let main = self.model.proto.graph.as_ref().filter(|_| self.depth == 0)?;
        let info = main.output.iter().chain(&main.value_info).find(|info| info.name == name)?;
        Some(info.r#type.as_ref()?.tensor_type.as_ref()?.shape.as_ref()?.dim.len())
    }

    fn find(&self, name: &str) -> Result<Option<Item>> {
        match (self.names.get(name), self.parent) {
            _ if name.is_empty() => Ok(Some(Item::Absent)),
            (Some(item), _) => Ok(item.clone()),
            (None, Some(parent)) => parent.find(name),
            (None, None) => Err(Error::new(format!("nothing defines the tensor {name:?}"))
                .remedy("the model is incomplete: export it again")),
        }
    }

    /// The outputs of a graph, given those of its inputs that have no initialiser.
    pub fn run_graph(
        mut self,
        graph: &mut Graph<'_>,
        proto: &'a GraphProto,
        inputs: Vec<Item>,
    ) -> Result<Vec<Item>> {
        let names = super::fed_inputs(proto).map(|input| input.name.as_str()).collect_vec();
        let (takes, gets) = (names.len(), inputs.len());
        ensure!(takes == gets, "has a graph that takes {takes} inputs, and gives it {gets}");
        self.names.extend(names.into_iter().zip(inputs.into_iter().map(Some)));
        let stored = Error::gather(proto.initializer.iter().map(|tensor| {
            self.model.note_precision(tensor.data_type.into());
            let values = tensors::read(tensor, self.model.folder);
            let item = values.as_ref().ok().map(|values| graph.constant(values.clone()).into());
            self.names.insert(&tensor.name, item);
            values.map_err(|error| prefixed(error, &format!("tensor {:?}:", tensor.name)))
        }));
        let evaluated = self.run_nodes(graph, &proto.node);
        Error::gather([stored.map(drop), evaluated])?;
        self.outputs(proto.output.iter().map(|output| &output.name))
    }

    fn outputs(&self, names: impl Iterator<Item = &'a String>) -> Result<Vec<Item>> {
        names
            .map(|name| self.find(name)?.ok_or(format!("cannot compute {name:?}").into()))
            .collect()
    }

    fn run_nodes(&mut self, graph: &mut Graph<'_>, nodes: &'a [NodeProto]) -> Result<()> {
        let outer = graph.builder.location.clone();
        let mut verdicts = Vec::new();
        for position in order::sorted(nodes)? {
            let (proto, count) = (&nodes[position], &self.model.evaluated_nodes);
            count.set(count.get() + 1);
            ensure!(count.get() <= MAX_NODES, "unrolls to more than {MAX_NODES} nodes");
            let name = match proto.name.as_str() {
                "" => format!("{}{}_{position}", self.prefix, proto.op_type),
                name => format!("{}{name}", self.prefix),
            };
            let location = named_location(&name, Location::Unknown);
            graph.builder.location = location.clone();
            let outcome = self.run_node(graph, proto, &name);
            let items = outcome.as_ref().ok().and_then(Option::as_ref);
            for (position, output) in proto.output.iter().enumerate() {
                self.names.insert(output, items.and_then(|items| items.get(position).cloned()));
            }
            verdicts.push(outcome.map_err(|error| {
                prefixed(error, &format!("{}:", qualified(&proto.domain, &proto.op_type)))
                    .at(&location)
                    .remedy("check the node against the ONNX specification and docs/onnx.md")
            }));
        }
        graph.builder.location = outer;
        Error::gather(verdicts).map(drop)
    }

    /// The node's outputs, or `None` if it needs those of a refused node.
    fn run_node(
        &self,
        graph: &mut Graph<'_>,
        proto: &NodeProto,
        name: &str,
    ) -> Result<Option<Vec<Item>>> {
        let operator = self.operator(proto)?;
        let reads: Vec<_> = order::reads(proto).iter().map(|name| self.find(name)).try_collect()?;
        if reads.iter().any(Option::is_none) {
            return Ok(None);
        }
        let inputs = self.outputs(proto.input.iter())?;
        let outputs = match operator {
            Operator::Rule(rule) => self.apply(graph, rule, proto, name, inputs)?,
            Operator::Function(function) => self.call(graph, function, proto, name, inputs)?,
        };
        let missing = proto.output.iter().skip(outputs.len()).find(|name| !name.is_empty());
        missing.map_or(Ok(Some(outputs)), |name| {
            Err(Error::new(format!("cannot give the output {name:?}"))
                .remedy("export the model for inference, without that output"))
        })
    }

    /// What evaluates a node, if that honours all the node's attributes.
    fn operator(&self, node: &NodeProto) -> Result<Operator<'a>> {
        let function = self.model.proto.functions.iter().find(|it| {
            (&it.domain, &it.name, &it.overload) == (&node.domain, &node.op_type, &node.overload)
        });
        if let Some(function) = function {
            return Ok(Operator::Function(function));
        }
        let rule = self.model.rules.get(qualified(&node.domain, &node.op_type).as_str());
        let rule = rule.ok_or_else(|| {
            Error::new("this operator is not supported")
                .remedy("express it with those in docs/onnx.md, or cut the model before it")
        })?;
        let names = node.attribute.iter().map(|attribute| attribute.name.as_str());
        let unknown =
            names.filter(|name| *name != COMMENT && !rule.attributes.contains(name)).collect_vec();
        if unknown.is_empty() {
            return Ok(Operator::Rule(rule));
        }
        Err(Error::new(format!("the attribute {:?} is not supported", unknown.iter().format(", ")))
            .remedy("export the node with only the attributes that docs/onnx.md lists"))
    }

    fn apply(
        &self,
        graph: &mut Graph<'_>,
        rule: &Rule,
        proto: &NodeProto,
        name: &str,
        mut inputs: Vec<Item>,
    ) -> Result<Vec<Item>> {
        let is_whole = whole::adapt(graph, rule.numbers, &mut inputs)?;
        let constants = inputs.iter().map(|item| graph.known(item.tensor().ok()?)).collect();
        let opset = opset(self.opsets, &proto.domain).unwrap_or(1);
        let node = Node { opset, inputs, is_whole, constants, name, proto, scope: self };
        let mut outputs = (rule.build)(graph, &node)?;
        if is_whole {
            outputs.iter_mut().for_each(|item| whole::mark(graph, item));
        }
        Ok(outputs)
    }

    fn call(
        &self,
        graph: &mut Graph<'_>,
        function: &FunctionProto,
        caller: &NodeProto,
        name: &str,
        inputs: Vec<Item>,
    ) -> Result<Vec<Item>> {
        let given = caller.attribute.iter().filter_map(|it| Some((&*it.name, self.resolve(it)?)));
        let defaults = function.attribute_proto.iter().map(|it| (&*it.name, it));
        let inputs = inputs.into_iter().chain(std::iter::repeat(Item::Absent)).map(Some);
        let has_opsets = !function.opset_import.is_empty();
        let mut scope = Scope {
            parent: None,
            names: function.input.iter().map(String::as_str).zip(inputs).collect(),
            opsets: if has_opsets { &function.opset_import } else { self.opsets },
            arguments: given.chain(defaults).collect(),
            ..self.nested(name)?
        };
        scope.run_nodes(graph, &function.node)?;
        scope.outputs(function.output.iter())
    }
}

/// The version of a domain's operator set. Some exporters import one several times.
pub(super) fn opset(imports: &[OperatorSetIdProto], domain: &str) -> Option<i64> {
    let is_default = |domain: &str| ["", "ai.onnx"].contains(&domain);
    let matches = |other: &str| other == domain || is_default(other) && is_default(domain);
    imports.iter().filter(|import| matches(&import.domain)).map(|import| import.version).max()
}

/// Puts `subject` before the reasons, but for those that an inner node has placed already.
fn prefixed(mut error: Error, subject: &str) -> Error {
    for diagnostic in error.0.iter_mut().filter(|diagnostic| diagnostic.location.is_unknown()) {
        diagnostic.reason = format!("{subject} {}", diagnostic.reason);
    }
    error
}
