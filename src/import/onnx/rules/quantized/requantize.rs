//! Quantises floats without computing them, where they come from integers.
//!
//! Quantisation is monotone and works on each element alone. So it moves back, with no change
//! to the result, through ops that pick among elements, until it meets the arithmetic.

use deeploy_dialects::nn::{ElementwiseOp, PoolOp, ReduceOp};
use deeploy_dialects::tensor::{ConcatOp, PadOp};
use deeploy_passes::graph::Codomain;

use super::encoding::{rounded, uniform};
use super::linear::Search;
use super::rescale::rescale;
use crate::import::onnx::rules::prelude::*;

/// The result of a quantisation with one known scale, which is positive, and one zero point.
#[derive(Clone, Copy)]
pub struct Target {
    pub scale: f32,
    pub codomain: Codomain,
}

impl Target {
    /// The quantisation of `real`, computed in floats.
    pub fn in_floats(self, graph: &mut Graph<'_>, real: Value) -> Result<Value> {
        let Codomain { element, zero_point, min, max } = self.codomain;
        graph.formula([real], element, |[x]| {
            let steps = rounded(x, self.scale, zero_point);
            if element.limits() == Some((min, max)) { steps } else { steps.clamp(min, max) }
        })
    }

    fn of_number(self, graph: &mut Graph<'_>, real: Scalar) -> Option<Scalar> {
        let real = graph.scalar(Element::F32, real);
        let stored = self.in_floats(graph, real).ok()?;
        uniform(graph, stored)
    }
}

/// The quantisation of `real`: from the integers behind it if there is a way, or else in floats.
pub fn requantize(graph: &mut Graph<'_>, real: Value, target: Target) -> Result<Value> {
    let found = Search::new(graph).integers(real, target);
    found.map_or_else(|| target.in_floats(graph, real), Ok)
}

impl Search<'_, '_> {
    fn integers(&mut self, real: Value, target: Target) -> Option<Value> {
        let is_computed = self.graph.element(real).is_float() && self.graph.known(real).is_none();
        let op = self.visit(real).filter(|_| is_computed)?;
        let (ctx, element) = (self.ctx(), target.codomain.element);
        let (operands, function) = (op.operands(ctx), op.attr(ctx, "function"));
        let compares = matches!(function, Some(Function::Min | Function::Max));
        if self.moves(op) || compares && (op.is::<PoolOp>(ctx) || op.is::<ReduceOp>(ctx)) {
            let source = self.integers(operands[0], target)?;
            return self.repeat(op, &[source], element);
        }
        if let Some(pad) = op.get::<PadOp>(ctx) {
            let (low, high, value) = (pad.static_low(ctx), pad.static_high(ctx), pad.padding(ctx)?);
            let (source, value) =
                (self.integers(operands[0], target)?, target.of_number(self.graph, value)?);
            return self.graph.pad(source, low, high, value).ok();
        }
        if op.is::<ConcatOp>(ctx) {
            let parts = self.choices(&operands, target)?;
            return self.repeat(op, &parts, element);
        }
        let is_elementwise = op.is::<ElementwiseOp>(ctx);
        if is_elementwise && let Some(table) = self.table(real, target) {
            return Some(table);
        }
        match (function, &operands[..]) {
            (Some(function), &[value, bound]) if compares => {
                self.clamped(function, value, bound, target).or_else(|| {
                    self.choices(&operands, target).and_then(|it| self.repeat(op, &it, element))
                })
            }
            (Some(Function::Select), &[condition, if_true, if_false]) => {
                let choices = self.choices(&[if_true, if_false], target)?;
                self.repeat(op, &[condition, choices[0], choices[1]], element)
            }
            _ => self.softmax(real, target).or_else(|| {
                let linear = self.linear(real)?;
                rescale(self.graph, &linear, target)
            }),
        }
    }

    /// The quantisation of each of `reals`, if one at least comes from integers.
    fn choices(&mut self, reals: &[Value], target: Target) -> Option<Vec<Value>> {
        let found = reals.iter().map(|&real| self.integers(real, target)).collect_vec();
        found.iter().flatten().next()?;
        let complete = |(found, &real): (Option<_>, _)| {
            found.or_else(|| target.in_floats(self.graph, real).ok())
        };
        izip!(found, reals).map(complete).collect()
    }

    /// The `min` or `max` with a constant narrows the target's range.
    fn clamped(
        &mut self,
        function: Function,
        value: Value,
        bound: Value,
        mut target: Target,
    ) -> Option<Value> {
        let is_scalar = self.graph.ty(bound).count() == 1;
        let bound = uniform(self.graph, bound).filter(|it| is_scalar && !it.as_float().is_nan())?;
        let bound = target.of_number(self.graph, bound)?.as_int();
        match function {
            Function::Max => target.codomain.min = bound,
            _ => target.codomain.max = bound,
        }
        self.integers(value, target)
    }
}
