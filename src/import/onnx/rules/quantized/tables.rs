//! Quantises functions of 8-bit integers by looking them up.

use std::collections::HashMap;

use deeploy_dialects::nn::{ElementwiseOp, Range, ReduceOp};
use deeploy_passes::graph::Codomain;

use super::encoding::uniform;
use super::linear::Search;
use super::requantize::Target;
use crate::import::onnx::rules::prelude::*;

/// The most classes for which the integer softmax has the precision that it needs.
const MAX_CLASSES: i64 = 1024;

/// The evaluation of elementwise ops for every value of the one tensor that they depend on.
#[derive(Default)]
struct Tabulation {
    argument: Option<Value>,
    tables: HashMap<Value, Value>,
}

impl Search<'_, '_> {
    /// The quantisation of a function of one 8-bit tensor. It equals that in floats.
    pub fn table(&mut self, real: Value, target: Target) -> Option<Value> {
        let mut tabulation = Tabulation::default();
        let reals = self.tabulate(real, &mut tabulation)?;
        let argument =
            tabulation.argument.filter(|&it| self.graph.shape(it) == self.graph.shape(real))?;
        let table = target.in_floats(self.graph, reals).ok()?;
        let (min, max) = self.graph.element(argument).limits()?;
        let element = target.codomain.element;
        self.graph.formula([argument], element, |[x]| x.tabulated(min, max, |x| x.lift(table))).ok()
    }

    fn tabulate(&mut self, value: Value, tabulation: &mut Tabulation) -> Option<Value> {
        let element = self.graph.element(value);
        if let Some(&table) = tabulation.tables.get(&value) {
            return Some(table);
        }
        let table = if let Some(constant) = self.graph.known(value) {
            self.graph.scalar(element, constant.as_splat()?)
        } else if matches!(element, Element::I8 | Element::U8) {
            tabulation.argument.replace(value).is_none().then_some(())?;
            let Range { min, max } = Range::of_element(element)?;
            self.graph.constant(Dense::new(vec![max - min + 1], element, min..=max))
        } else {
            let op = self.visit(value)?.get::<ElementwiseOp>(self.ctx())?;
            let inputs = op.inputs(self.ctx()).into_iter();
            let inputs: Vec<_> =
                inputs.map(|it| self.tabulate(it, tabulation)).collect::<Option<_>>()?;
            self.graph.apply(op.function(self.ctx()), &inputs, element).ok()?
        };
        tabulation.tables.insert(value, table);
        Some(table)
    }

    /// The quantisation of a [softmax](Term::softmax) from 8 bits to 8 bits, in 32-bit integers.
    ///
    /// Tables give the power of each distance from the greatest score. The sum of the powers is
    /// within 2^-10 of its true value, which is a quarter of a step of the greatest result.
    pub fn softmax(&mut self, real: Value, target: Target) -> Option<Value> {
        let (scores, axes) = self.softmax_operands(real)?;
        let (scores, shape) = (self.scaled(scores)?, self.graph.shape(real));
        let scale = f64::from(uniform(self.graph, scores.scale)?.as_float());
        let classes: i64 = axes.iter().map(|&axis| shape[axis]).product();
        let Codomain { element, zero_point, min, max } = target.codomain;
        let is_narrow =
            [element, self.graph.element(scores.stored)].iter().all(|it| it.bytes() == 1);
        let is_usual = scale > 0.0 && scale.is_finite() && target.scale >= 1.0 / 65536.0;
        (is_narrow && is_usual && (1..=MAX_CLASSES).contains(&classes)).then_some(())?;
        let mut powers = |of_zero: f64| {
            let power = |gap: i32| (of_zero * libm::exp(-scale * f64::from(gap))).round() as i64;
            let element = Element::narrowest(0, power(0));
            self.graph.constant(Dense::new(vec![256], element, (0..256).map(power)))
        };
        let unit = ((1 << 30) / classes) as f64;
        let (terms, shares) = (powers(unit), powers(unit / 256.0 / f64::from(target.scale)));
        let steps = self.graph.formula([scores.stored], element, |[x]| {
            let gap = (x.reduce(Function::Max, &axes) - x).cast(Element::U8);
            let total = gap.index_into(terms).sum(&axes) >> 8;
            ((gap.index_into(shares) + (total >> 1)) / total + zero_point).clamp(min, max)
        });
        steps.ok()
    }

    /// The scores and the axes of the softmax that `real` is.
    fn softmax_operands(&self, real: Value) -> Option<(Value, Vec<usize>)> {
        let ctx = self.ctx();
        let axes_of = |reduced: Value, function, input| {
            let op = reduced.producer::<ReduceOp>(ctx)?;
            (op.function(ctx) == function && op.input(ctx) == input).then(|| op.axes(ctx))
        };
        let [powers, total] = self.applied(Function::Div, real)?;
        let [shifted] = self.applied(Function::Exp, powers)?;
        let [scores, peak] = self.applied(Function::Sub, shifted)?;
        let axes = axes_of(total, Function::Add, powers)?;
        (axes == axes_of(peak, Function::Max, scores)?)
            .then(|| (scores, axes.iter().map(|&axis| axis as usize).collect()))
    }
}
