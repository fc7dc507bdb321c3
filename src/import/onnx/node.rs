//! A node as a rule sees it: checked access to its inputs and attributes.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use deeploy_passes::graph::Graph;
use itertools::Itertools;

use super::attributes::Attribute;
use super::item::Item;
use super::proto::{AttributeProto, GraphProto, NodeProto};
use super::registry::RULES;
use super::scope::Scope;
use super::tensors;

/// A node whose inputs are evaluated.
pub struct Node<'a> {
    /// The version of the node's operator set.
    pub opset: i64,
    /// The inputs.
    pub inputs: Vec<Item>,
    /// Whether the inputs are [integers that are declared as floats](Item::Whole).
    pub is_whole: bool,
    pub(super) constants: Vec<Option<Dense>>,
    pub(super) name: &'a str,
    pub(super) proto: &'a NodeProto,
    pub(super) scope: &'a Scope<'a>,
}

impl Node<'_> {
    /// An input of any kind.
    pub fn item(&self, position: usize) -> &Item {
        self.inputs.get(position).unwrap_or(&Item::Absent)
    }

    /// A tensor input that must be there.
    pub fn input(&self, position: usize) -> Result<Value> {
        self.optional(position)?.ok_or_else(|| format!("lacks input {position}").into())
    }

    /// The first `N` inputs, which must be there.
    pub fn first<const N: usize>(&self) -> Result<[Value; N]> {
        let values: Vec<_> = (0..N).map(|position| self.input(position)).try_collect()?;
        Ok(values.try_into().expect("as many as asked for"))
    }

    /// All inputs, of which there must be one at least.
    pub fn all(&self) -> Result<Vec<Value>> {
        (0..self.inputs.len().max(1)).map(|position| self.input(position)).collect()
    }

    /// A tensor input that may be omitted.
    pub fn optional(&self, position: usize) -> Result<Option<Value>> {
        match self.item(position) {
            Item::Absent => Ok(None),
            item => item.tensor().map(Some),
        }
    }

    /// The values of an input that may be omitted, but must otherwise be known at compile time.
    pub fn optional_known(&self, position: usize) -> Result<Option<Dense>> {
        self.optional(position)?.map(|_| self.known(position)).transpose()
    }

    /// The values of an input that must be known at compile time.
    pub fn known(&self, position: usize) -> Result<Dense> {
        self.input(position)?;
        self.constants[position].clone().ok_or_else(|| {
            let name = &self.proto.input[position];
            Error::new(format!("needs its input {name:?} at compile time, but it depends on data"))
                .remedy("export it as a constant, or fix a scalar input with --set NAME=VALUE")
        })
    }

    /// The one value of an input that may be omitted, and is otherwise known at compile time.
    pub fn known_scalar(&self, position: usize) -> Result<Option<Scalar>> {
        let Some(values) = self.optional_known(position)? else { return Ok(None) };
        ensure!(values.count() == 1, "needs one value as input {position}");
        Ok(Some(values.get(0)))
    }

    /// Integers that older operator sets give as the attribute `name`, and newer as an input.
    pub fn ints(&self, name: &str, position: usize) -> Result<Option<Vec<i64>>> {
        match self.optional_known(position)? {
            Some(values) => Ok(Some(values.ints().collect())),
            None => self.attr(name),
        }
    }

    fn attribute(&self, name: &str) -> Option<&AttributeProto> {
        self.scope.resolve(self.proto.attribute.iter().find(|attribute| attribute.name == name)?)
    }

    /// An attribute that may be absent.
    pub fn attr<T: Attribute>(&self, name: &str) -> Result<Option<T>> {
        let value = self.attribute(name).map(|it| T::read(it, self.scope.model.folder));
        value.transpose().map_err(|error| format!("cannot read {name:?}: {error}").into())
    }

    /// An attribute that has a default.
    pub fn attr_or<T: Attribute>(&self, name: &str, default: T) -> Result<T> {
        Ok(self.attr(name)?.unwrap_or(default))
    }

    /// An attribute that must be there.
    pub fn required<T: Attribute>(&self, name: &str) -> Result<T> {
        self.attr(name)?.ok_or_else(|| format!("lacks the attribute {name:?}").into())
    }

    /// What an attribute's word stands for in `choices`, of which the first is the default.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let word: String = self.attr_or(name, choices[0].0.into())?;
        let chosen = choices.iter().find(|(choice, _)| *choice == word);
        chosen.map(|(_, meaning)| *meaning).ok_or_else(|| {
            let words = choices.iter().map(|(word, _)| word).join(", ");
            Error::new(format!("does not support {name} = {word:?}"))
                .remedy(format!("use one of {words}"))
        })
    }

    /// The attribute `axis`, counted from the front of `rank` axes.
    pub fn axis(&self, default: i64, rank: usize) -> Result<usize> {
        axis(self.attr_or("axis", default)?, rank)
    }

    /// The element that an attribute names by its ONNX data type.
    pub fn data_type(&self, name: &str) -> Result<Option<Element>> {
        let code = self.attr(name)?.filter(|&code| code != 0);
        code.inspect(|&code| self.scope.model.note_precision(code));
        code.map(tensors::element).transpose()
    }

    /// The number of outputs that the node declares.
    pub fn output_count(&self) -> usize {
        self.proto.output.len()
    }

    /// Whether the node names an output.
    pub fn has_output(&self, position: usize) -> bool {
        self.proto.output.get(position).is_some_and(|name| !name.is_empty())
    }

    /// The rank that the model declares for an output, if it declares one.
    pub fn declared_rank(&self, position: usize) -> Option<usize> {
        self.scope.declared_rank(self.proto.output.get(position)?)
    }

    /// The type of sums and products of `operand`: its own, but 32 bits for Deeploy's integers.
    pub fn sum_element(&self, graph: &Graph<'_>, operand: Value) -> Element {
        if self.is_whole { Element::I32 } else { graph.element(operand) }
    }

    /// An input of one of Deeploy's integer operators.
    pub fn integer(&self, graph: &Graph<'_>, position: usize) -> Result<Value> {
        let value = self.input(position)?;
        if graph.element(value).is_float() {
            let name = &self.proto.input[position];
            return Err(Error::new(format!("works on integers, but {name:?} holds floats"))
                .remedy(
                    "Deeploy's graphs declare integers as floats: give the inputs' real types with \
                 --types-from inputs.npz or --input-type NAME=i8",
                ));
        }
        Ok(value)
    }

    /// The first output that a standard operator gives for `inputs`, with this node's attributes.
    pub fn as_operator(
        &self,
        graph: &mut Graph<'_>,
        name: &str,
        inputs: &[Value],
    ) -> Result<Value> {
        let rule = RULES.iter().find(|rule| rule.name == name).expect("a standard operator");
        let constants = inputs.iter().map(|&input| graph.known(input)).collect();
        let inputs = inputs.iter().copied().map(Item::Tensor).collect();
        (rule.build)(graph, &Self { inputs, constants, ..*self })?[0].tensor()
    }

    /// The graph that an attribute holds.
    pub fn subgraph(&self, name: &str) -> Result<&GraphProto> {
        let graph = self.attribute(name).and_then(|attribute| attribute.g.as_ref());
        graph.ok_or_else(|| format!("lacks the graph {name:?}").into())
    }

    /// Evaluates the graph that an attribute holds. It sees the names around the node.
    pub fn run(&self, graph: &mut Graph<'_>, name: &str, inputs: Vec<Item>) -> Result<Vec<Item>> {
        self.scope.nested(self.name)?.run_graph(graph, self.subgraph(name)?, inputs)
    }
}

/// An axis that may count from the end, counted from the front of `rank` axes.
pub fn axis(axis: i64, rank: usize) -> Result<usize> {
    let rank = rank as i64;
    ensure!((-rank..rank).contains(&axis), "names axis {axis} of a tensor of rank {rank}");
    Ok(axis.rem_euclid(rank) as usize)
}

/// Distinct axes that may count from the end, counted from the front of `rank` axes.
pub fn axes(axes: &[i64], rank: usize) -> Result<Vec<usize>> {
    let axes: Vec<_> = axes.iter().map(|&each| axis(each, rank)).try_collect()?;
    ensure!(axes.iter().all_unique(), "names an axis twice");
    Ok(axes)
}

/// The sizes of a tensor that must have `N` axes.
pub fn dims<const N: usize>(graph: &Graph<'_>, value: Value) -> Result<[i64; N]> {
    let wrong = |_| format!("needs a tensor of rank {N}, not {}", graph.ty(value)).into();
    graph.shape(value).try_into().map_err(wrong)
}
