//! The op that writes to places which depend on data.

use pliron_derive::op_interface_impl;

use super::ops::{check_axis, check_integers};
use super::windows::check_reducing;
use super::{Computation, Function, Id, NestBuilder, broadcast_shape};
use crate::ir::Syntax;
use crate::ir::prelude::*;
use crate::{ensure, op};

op! {
    /// Combines each of `updates` into `dest` with `function`: `add`, `mul`, `min` or `max`.
    ///
    /// An update keeps its place, except along `axis`, where its index says where it goes. One
    /// whose index is outside `dest` is dropped. `indices` and `updates` broadcast.
    ScatterOp = "nn.scatter"(dest, indices, updates) { function: Function, axis: i64 } -> Value;
    pure: true,
    syntax: Syntax::Format(
        "$function $dest[$indices], $updates along $axis attr-dict : functional-type"
    );
}

impl ScatterOp {
    fn update_shape(self, ctx: &Context) -> Verdict<Vec<i64>> {
        let (indices, updates) = (self.indices(ctx).tensor(ctx), self.updates(ctx).tensor(ctx));
        broadcast_shape([&indices.shape[..], &updates.shape])
    }
}

#[op_interface_impl]
impl Computation for ScatterOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        check_reducing(self.function(ctx))?;
        check_integers(ctx, &[self.indices(ctx)])?;
        let (dest, updates) = (self.dest(ctx).tensor(ctx), self.update_shape(ctx)?);
        let axis = check_axis(self.axis(ctx), &dest)?;
        let agrees = |other| other == axis || [1, dest.shape[other]].contains(&updates[other]);
        ensure!(
            updates.len() == dest.rank() && (0..dest.rank()).all(agrees),
            "cannot put updates of shape {updates:?} into {dest}"
        );
        Ok(dest.shape)
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let ctx = nest.ctx;
        let (function, axis) = (self.function(ctx), self.axis(ctx) as usize);
        let count = self.update_shape(ctx).expect("verified")[axis];
        let old = nest.read(self.dest(ctx), at);
        let combined = nest.reduce(function, &[count], |nest, counter| {
            let place = [&at[..axis], counter, &at[axis + 1..]].concat();
            let index = nest.read_broadcast(self.indices(ctx), &place);
            let update = nest.read_broadcast(self.updates(ctx), &place);
            let lands = nest.apply(Function::Equal, &[index, at[axis]]);
            let neutral = function.neutral(nest.range(old)).expect("verified");
            let neutral = nest.constant(neutral);
            nest.apply(Function::Select, &[lands, update, neutral])
        });
        if count == 0 { old } else { nest.apply(function, &[old, combined]) }
    }
}
