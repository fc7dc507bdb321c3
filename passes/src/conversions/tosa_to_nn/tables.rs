//! Turns each chain of elementwise ops on one 8-bit tensor into one table.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::tosa::{ClampOp, TableOp};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::source::Source;
use super::{Rule, elementwise};
use crate::graph::Graph;

/// For each tensor in a chain, the 8-bit one that the chain starts from, and the tensor's value
/// for each of that one's.
#[derive(Default)]
pub struct Tables(FxHashMap<Value, (Value, Value)>);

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
        let Some(start) = self.start(graph, name, &source) else { return build(graph, &source) };
        let (min, max) = graph.element(start).limits().expect("an integer");
        for operand in &mut source.operands {
            *operand = match (self.0.get(operand), graph.known(*operand)) {
                (Some(&(_, table)), _) => table,
                (_, Some(values)) => {
                    graph.constant(values.reshaped(vec![values.count()]).expect("as many"))
                }
                _ => {
                    graph.constant(Dense::new(vec![max - min + 1], graph.element(start), min..=max))
                }
            };
        }
        let table = build(graph, &source)?;
        let result =
            graph.formula([start], source.element, |[start]| start.mapped(|it| it.lift(table)))?;
        if result != start {
            self.0.insert(result, (start, table));
        }
        Ok(result)
    }

    /// The 8-bit tensor on which alone an elementwise op's integer result depends.
    fn start(&self, graph: &Graph<'_>, name: &str, source: &Source) -> Option<Value> {
        let is_elementwise = elementwise::RULES.iter().any(|(known, _)| *known == name);
        // A lone clamp is cheaper than a table, and may join a requantisation.
        let is_lone_clamp = name == ClampOp::NAME && !self.0.contains_key(&source.input());
        if !is_elementwise || is_lone_clamp || source.element.is_float() {
            return None;
        }
        let starts = source.operands.iter().enumerate().filter_map(|(position, operand)| {
            match (graph.known(*operand), self.0.get(operand)) {
                (Some(values), _)
                    if values.count() == 1 || (name, position) == (TableOp::NAME, 1) =>
                {
                    None
                }
                (Some(_), _) => Some(None),
                _ if (name, position) == (TableOp::NAME, 1) => Some(None),
                (None, Some(&(start, _))) => Some(Some(start)),
                (None, None) => Some((graph.element(*operand).bytes() == 1).then_some(*operand)),
            }
        });
        let start = starts.collect_vec().into_iter().all_equal_value().ok()??;
        // Parameters, which come after the operands that broadcast, cannot be the start.
        (graph.known(source.input()).is_none() || source.operands.len() == 2).then_some(start)
    }
}
