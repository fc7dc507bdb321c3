//! Turns each chain of elementwise ops on one tensor of few possible values into one table.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{LoopNest, Range};
use deeploy_dialects::tosa::{ClampOp, TableOp};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::source::Source;
use super::{Rule, elementwise};
use crate::graph::Graph;

/// The most entries of a table: enough for the difference of two 8-bit tensors.
const MAX_ENTRIES: i128 = 511;
/// How many ops back a tensor's range is traced.
const LOOK_BACK: usize = 4;

/// The tensor that a chain starts from, and the values that it may have.
type Start = (Value, Range);

/// For each tensor in a chain, its start, and its value for each of the start's.
#[derive(Default)]
pub struct Tables(FxHashMap<Value, (Start, Value)>);

impl Tables {
    /// Applies `rule`. If the op continues a chain, the rule runs on tables, and so it folds.
    /// Each link reads the chain's start, so those that nothing else needs are left unused.
    pub fn build(
        &mut self,
        graph: &mut Graph<'_>,
        rule: &Rule,
        mut source: Source,
    ) -> Result<Value> {
        let &(name, build) = rule;
        let Some(start @ (first, Range { min, max })) = self.start(graph, name, &source) else {
            return build(graph, &source);
        };
        for operand in &mut source.operands {
            *operand = match (self.0.get(operand), graph.known(*operand)) {
                (Some(&(_, table)), _) => table,
                (_, Some(values)) => graph.reshape(*operand, &[values.count()])?,
                _ => {
                    graph.constant(Dense::new(vec![max - min + 1], graph.element(first), min..=max))
                }
            };
        }
        let table = build(graph, &source)?;
        let result = graph.formula([first], source.element, |[first]| {
            first.tabulated(min, max, |it| it.lift(table))
        })?;
        if result != first {
            self.0.insert(result, (start, table));
        }
        Ok(result)
    }

    /// The one tensor on which an elementwise op's integer result depends, if it has few values.
    fn start(&self, graph: &Graph<'_>, name: &str, source: &Source) -> Option<Start> {
        let is_elementwise = elementwise::RULES.iter().any(|(known, _)| *known == name);
        // A lone clamp is cheaper than a table, and may join a requantisation.
        let is_lone_clamp = name == ClampOp::NAME && !self.0.contains_key(&source.input());
        if !is_elementwise || is_lone_clamp || source.element.is_float() {
            return None;
        }
        let mut starts = Vec::new();
        for (position, &operand) in source.operands.iter().enumerate() {
            let is_table = (name, position) == (TableOp::NAME, 1);
            match graph.known(operand) {
                Some(values) if is_table || values.count() == 1 => {}
                None if position < elementwise::broadcast_operands(name) => {
                    starts.push(self.start_of(graph.builder.ctx, operand)?);
                }
                _ => return None,
            }
        }
        starts.into_iter().all_equal_value().ok()
    }

    fn start_of(&self, ctx: &Context, value: Value) -> Option<Start> {
        if let Some(&(start, _)) = self.0.get(&value) {
            return Some(start);
        }
        let range = range_of(ctx, value, LOOK_BACK)?;
        (i128::from(range.max) - i128::from(range.min) < MAX_ENTRIES).then_some((value, range))
    }
}

fn range_of(ctx: &Context, value: Value, look_back: usize) -> Option<Range> {
    if let Some(values) = deeploy_dialects::arith::known(ctx, value) {
        return Range::of_values(&values);
    }
    let traced = value.defining_op().filter(|_| look_back > 0).and_then(|op| {
        let nest =
            LoopNest::with_ranges(ctx, op, &|operand| range_of(ctx, operand, look_back - 1))?;
        nest.range(nest.result)
    });
    traced.or(Range::of_element(value.ty(ctx).get::<TensorType>(ctx)?.element))
}
