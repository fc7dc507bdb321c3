//! What a name in a graph stands for while the graph is evaluated.

use deeploy_dialects::ir::prelude::*;

/// A tensor, or a composite of tensors.
///
/// A tensor is known when its value is a constant, which is erased unless an op needs it.
/// Composites exist only during import: no op builds one or takes it apart.
#[derive(Clone, Debug)]
pub enum Item {
    /// A tensor of the type that the model declares.
    Tensor(Value),
    /// Integers that the model declares as floats, as Deeploy's graphs do.
    Whole(Value),
    /// A sequence, whose length is known.
    Sequence(Vec<Item>),
    /// An empty optional, or an omitted input. A full optional is its content.
    Absent,
}

impl Item {
    /// The tensor that this is.
    pub fn tensor(&self) -> Result<Value> {
        match self {
            Self::Tensor(value) | Self::Whole(value) => Ok(*value),
            Self::Sequence(_) => Err("expects a tensor, not a sequence".into()),
            Self::Absent => Err("expects a tensor, and has none".into()),
        }
    }

    /// Appends the tensors in order, each named by its path from `name`.
    pub fn flatten(&self, name: String, leaves: &mut Vec<(String, Value)>) {
        match self {
            Self::Tensor(value) | Self::Whole(value) => leaves.push((name, *value)),
            Self::Sequence(items) => (items.iter().enumerate())
                .for_each(|(position, item)| item.flatten(format!("{name}.{position}"), leaves)),
            Self::Absent => {}
        }
    }
}

impl From<Value> for Item {
    fn from(value: Value) -> Self {
        Self::Tensor(value)
    }
}

/// What a rule may return: one output, or several.
pub trait Outputs {
    /// The outputs, in order.
    fn into_items(self) -> Vec<Item>;
}

impl Outputs for Value {
    fn into_items(self) -> Vec<Item> {
        vec![self.into()]
    }
}

impl Outputs for Item {
    fn into_items(self) -> Vec<Item> {
        vec![self]
    }
}

impl<T: Into<Item>> Outputs for Vec<T> {
    fn into_items(self) -> Vec<Item> {
        self.into_iter().map(T::into).collect()
    }
}
