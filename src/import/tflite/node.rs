//! One op of the model, as its rule sees it.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use deeploy_passes::graph::Graph;

use super::schema::{OpOptions, Operator, damaged};
use super::subgraph::Importer;
use super::tensor::{Declared, Encoding, type_name};

/// How many slots past the known ones are searched for options of a later version of the format.
const LATER_FIELDS: usize = 16;

/// An input of a node.
#[derive(Clone)]
pub struct Input {
    pub value: Value,
    pub declared: Declared,
    /// The number of its subgraph, and its own number there.
    pub place: (i32, i32),
}

/// An op, with its inputs imported.
pub struct Node<'a> {
    pub importer: &'a Importer<'a>,
    pub operator: Operator<'a>,
    /// `None` for an optional input that is left out.
    pub inputs: Vec<Option<Input>>,
    pub outputs: Vec<Declared>,
}

impl<'a> Node<'a> {
    /// The op's options, unless it has some that we do not know.
    pub fn options<T: OpOptions<'a>>(&self) -> Result<T> {
        let Operator { options_tag, options, .. } = self.operator;
        if options_tag == 0 {
            return Ok(T::default());
        }
        ensure!(T::TAGS.contains(&options_tag), "has the options of another op");
        for slot in T::FIELDS..T::FIELDS + LATER_FIELDS {
            ensure!(!options.has(slot).map_err(damaged)?, "sets option {slot}, which is unknown");
        }
        options.read().map_err(damaged)
    }

    pub fn optional(&self, position: usize) -> Option<&Input> {
        self.inputs.get(position)?.as_ref()
    }

    pub fn input(&self, position: usize) -> Result<&Input> {
        Ok(self.optional(position).ok_or_else(|| format!("lacks input {position}"))?)
    }

    pub fn value(&self, position: usize) -> Result<Value> {
        Ok(self.input(position)?.value)
    }

    /// Every input.
    pub fn values(&self) -> Result<Vec<Value>> {
        (0..self.inputs.len()).map(|position| self.value(position)).collect()
    }

    /// An input of any type, and what its elements stand for.
    pub fn encoded(&self, position: usize) -> Result<(Value, Encoding)> {
        let input = self.input(position)?;
        Ok((input.value, input.declared.encoding()?))
    }

    /// An input of the result's type, and what its elements stand for.
    pub fn operand(&self, position: usize) -> Result<(Value, Encoding)> {
        let (input, result) = (self.input(position)?.declared.element, self.output()?.element);
        let [from, to] = [input, result].map(type_name);
        ensure!(input == result, "cannot make {to} from {from}");
        self.encoded(position)
    }

    /// The elements of an input that must be known at compile time.
    pub fn ints(&self, graph: &Graph<'_>, position: usize) -> Result<Vec<i64>> {
        let input = self.input(position)?;
        let name = &input.declared.name;
        let values = graph.known(input.value).ok_or_else(|| {
            Error::new(format!("needs input {position}, {name:?}, to be known at compile time"))
                .remedy("make it a constant")
        })?;
        let is_small = |value| Element::I32.holds(value, value);
        ensure!(
            !values.element().is_float()
                && values.count() <= 1 << 16
                && values.ints().all(is_small),
            "needs a short list of 32-bit integers in {name:?}"
        );
        Ok(values.ints().collect())
    }

    /// The same, where there must be `N` of them.
    pub fn array<const N: usize>(&self, graph: &Graph<'_>, position: usize) -> Result<[i64; N]> {
        let wrong = |_| format!("needs {N} values in input {position}").into();
        self.ints(graph, position)?.try_into().map_err(wrong)
    }

    /// The first output.
    pub fn output(&self) -> Result<&Declared> {
        Ok(self.outputs.first().ok_or("has no output")?)
    }

    /// What the elements of the first output stand for.
    pub fn result(&self) -> Result<Encoding> {
        self.output()?.encoding()
    }
}

/// An axis that may be counted from the end.
pub fn axis(axis: impl Into<i64>, rank: usize) -> Result<usize> {
    let (axis, rank) = (axis.into(), rank as i64);
    ensure!((-rank..rank).contains(&axis), "names axis {axis} of a tensor of rank {rank}");
    Ok(axis.rem_euclid(rank) as usize)
}

/// The shape of a tensor that must have rank `N`.
pub fn dims<const N: usize>(graph: &Graph<'_>, value: Value) -> Result<[i64; N]> {
    let wrong = |shape| format!("needs a tensor of rank {N}, not one of shape {shape:?}").into();
    graph.shape(value).try_into().map_err(wrong)
}
