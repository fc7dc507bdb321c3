//! What a candidate sees of a layer.

use deeploy_dialects::arith;
use deeploy_dialects::ir::Attrs;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{LoopNest, as_computation};

use crate::target::InstructionSet;

/// The body of an `nn.fused` or a `kernel.layer`, with all that is known about it.
pub struct Layer<'a> {
    /// The context that owns the ops.
    pub ctx: &'a Context,
    /// The canonical ops.
    pub body: Block,
    /// Their meaning. Its operands are the body's arguments.
    pub nest: LoopNest,
    /// The cores that share the work.
    pub cores: i64,
    /// What they can run.
    pub instruction_set: InstructionSet,
    /// The [choices](super::Kernel::choices) of the kernel that it is bound to, if it is.
    pub choices: Option<Attrs>,
    /// The values of the arguments that are constants. Only an `nn.fused` has them.
    pub(super) constants: Vec<Option<Dense>>,
}

impl Layer<'_> {
    /// The ops that compute, in order.
    pub fn ops(&self) -> Vec<OpPtr> {
        let ops = self.body.ops(self.ctx).into_iter();
        ops.filter(|&op| as_computation(self.ctx, op, |_| ()).is_some()).collect()
    }

    /// The position of `value` among the arguments.
    pub fn argument(&self, value: Value) -> Option<usize> {
        self.nest.operands.iter().position(|&argument| argument == value)
    }

    /// The type of each argument.
    pub fn argument_types(&self) -> Vec<TensorType> {
        self.nest.operands.iter().map(|argument| argument.tensor(self.ctx)).collect()
    }

    /// Whether the result depends on an argument.
    pub fn reads(&self, argument: usize) -> bool {
        !self.nest.reads_of(argument).is_empty()
    }

    /// The values of a tensor in the body, if they are known.
    pub fn constant(&self, value: Value) -> Option<Dense> {
        arith::known(self.ctx, value).or_else(|| self.constants.get(self.argument(value)?)?.clone())
    }

    /// The recorded choices as a `T`, or else what `decide` makes them.
    pub fn choices_or<T: AttrValue>(&self, decide: impl FnOnce() -> Verdict<T>) -> Verdict<T> {
        let Some(choices) = &self.choices else { return decide() };
        T::from_attr(choices.to_attr().as_ref())
            .ok_or_else(|| format!("needs its choices to be {}", T::expected()))
    }
}
