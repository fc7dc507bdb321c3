//! Converts TOSA to canonical ops, by the formulas of the TOSA 1.0 specification.
//!
//! The function's arguments must have static shapes. Every other shape is inferred afresh, and
//! checked against the sizes that the text gives. Where the specification calls a result
//! unpredictable, as it does for overflow, any value may come out.
//!
//! TOSA spells out in several ops what one layer is, so the rules look back at what they have
//! built. That brings a layer to the form that it has when it is imported from TFLite:
//! 1. A convolution of single pixels is a product of matrices, and one after a slice that only
//!    drops what it would not read takes the whole tensor.
//! 2. A clamp joins the requantisation before it.
//! 3. A chain of elementwise ops on one 8-bit tensor, or on the difference of two, is one table.

mod elementwise;
mod layers;
mod movement;
mod source;
mod tables;

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ensure;
use deeploy_dialects::func::{FuncOp, STATE};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{DYNAMIC, Storage};
use deeploy_dialects::tosa::{self, VariableOp, VariableReadOp, VariableWriteOp};
use itertools::{Itertools, chain};
use pliron::operation::Operation;
use rustc_hash::FxHashMap;

use self::source::Source;
use self::tables::Tables;
use crate::graph::Graph;
use crate::network;
use crate::pipeline::{PASSES, Pass};
use crate::transforms::erase_dead_ops;
use crate::variables::Variables;

/// The name of the pass.
pub const NAME: &str = "tosa-to-nn";

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: NAME,
    summary: "Converts TOSA to canonical ops, and its variables to state",
    options: &[],
    run: |ctx, module, _| convert(ctx, module),
};

/// The name of an op, and what builds its result.
type Rule = (&'static str, fn(&mut Graph<'_>, &Source) -> Result<Value>);

fn rules() -> impl Iterator<Item = &'static Rule> {
    chain!(elementwise::RULES, layers::RULES, movement::RULES)
}

/// The names of the ops that are converted.
pub fn supported_ops() -> Vec<&'static str> {
    let variables = [VariableOp::NAME, VariableReadOp::NAME, VariableWriteOp::NAME];
    rules().map(|(name, _)| *name).chain(variables).sorted().collect()
}

/// Whether the op is TOSA's, or one of the casts that come with it.
fn is_tosa(ctx: &Context, op: OpPtr) -> bool {
    op.spec(ctx).dialect() == tosa::DIALECT
        || op.is::<tosa::ConversionCastOp>(ctx)
        || op.is::<tosa::TensorCastOp>(ctx)
}

/// The TOSA ops under `root`.
pub fn tosa_ops(ctx: &Context, root: impl OpExt) -> Vec<OpPtr> {
    root.walk(ctx).into_iter().filter(|op| is_tosa(ctx, *op)).collect()
}

fn convert(ctx: &mut Context, module: ModuleOp) -> Result<()> {
    let declarations = module.find_all::<VariableOp>(ctx);
    let initial = |variable: &VariableOp| {
        let TensorType { shape, element, .. } = variable.held(ctx).expect("verified");
        let given = variable.initial_value(ctx).and_then(|attr| attr.elements());
        (variable.sym_name(ctx).0, given.unwrap_or_else(|| Dense::splat(shape, element, 0)))
    };
    let initial = declarations.iter().map(initial).collect();
    declarations.into_iter().for_each(|variable| variable.erase(ctx));

    let mut functions = module.members::<FuncOp>(ctx);
    functions.retain(|&function| !tosa_ops(ctx, function).is_empty());
    Error::gather(functions.into_iter().map(|it| convert_function(ctx, module, it, &initial)))?;
    super::refuse_leftovers(ctx, tosa_ops(ctx, module), "put it directly in a function")
}

fn convert_function(
    ctx: &mut Context,
    module: ModuleOp,
    function: FuncOp,
    initial: &FxHashMap<String, Dense>,
) -> Result<()> {
    let body = function.body(ctx);
    for (position, argument) in body.arguments(ctx).into_iter().enumerate() {
        let Some((shape, storage)) = Storage::of_tensor(ctx, argument.ty(ctx)) else { continue };
        if shape.contains(&DYNAMIC) || storage.is_half() {
            let reason = format!("takes a {} as argument {position}", argument.ty(ctx).text(ctx));
            return Err(function
                .error(ctx, reason)
                .remedy("give it a static shape, and integers or f32"));
        }
        argument.set_type(ctx, TensorType::new(shape, storage.element()).handle(ctx));
    }

    let mut converter =
        Converter { initial, variables: Variables::new(body), tables: Tables::default() };
    let mut ops = body.ops(ctx);
    ops.retain(|op| is_tosa(ctx, *op));
    Error::gather(ops.into_iter().map(|op| {
        converter.replace(ctx, op).map_err(|mut error| {
            guess_result_types(ctx, op);
            for problem in &mut error.0 {
                problem.reason =
                    format!("'{}' op cannot be converted: {}", op.name(ctx), problem.reason);
            }
            error.at(&op.location(ctx)).remedy("see docs/tosa.md for the forms that are supported")
        })
    }))?;

    let state = converter.variables.finish();
    if !state.is_empty() && network::entry(ctx, module)?.op() != function.op() {
        return Err(function.error(ctx, "reads variables, which only the public function may"));
    }
    add_state(ctx, function, state);
    function.update_signature(ctx);
    erase_dead_ops(ctx, function)
}

/// Lets the users of an op that is refused be judged too.
fn guess_result_types(ctx: &Context, op: OpPtr) {
    for result in op.results(ctx) {
        if let Some((shape, storage)) = Storage::of_tensor(ctx, result.ty(ctx)) {
            let shape = shape.into_iter().map(|size| if size == DYNAMIC { 1 } else { size });
            result.set_type(ctx, TensorType::new(shape.collect(), storage.element()).handle(ctx));
        }
    }
}

/// Returns the next state too. The arguments for it are there already.
fn add_state(ctx: &Context, function: FuncOp, state: Vec<(Dense, Value)>) {
    let terminator = function.body(ctx).last(ctx).expect("verified");
    for (initial, next) in state {
        Operation::push_operand(terminator, ctx, next);
        let all = function.state(ctx).into_iter().chain([initial]);
        function.set_attr(ctx, STATE, all.map(Attr::Dense).collect_vec());
        for key in ["arg_attrs", "res_attrs"] {
            let attrs: Option<Vec<Attr>> = function.attr(ctx, key);
            function.set_attr(
                ctx,
                key,
                attrs.map(|it| [it, vec![Attr::Dict(Default::default())]].concat()),
            );
        }
    }
}

struct Converter<'a> {
    initial: &'a FxHashMap<String, Dense>,
    variables: Variables<String>,
    tables: Tables,
}

impl Converter<'_> {
    fn replace(&mut self, ctx: &mut Context, op: OpPtr) -> Result<()> {
        if let Some(write) = op.get::<VariableWriteOp>(ctx) {
            let (name, value) = (write.name(ctx).0, write.input(ctx));
            let (held, given) = (TensorType::of(self.initial(&name)?), value.ty(ctx));
            ensure!(given.get(ctx).as_ref() == Some(&held), "the variable holds a {held}");
            self.variables.write(ctx, name, value)?;
            op.erase(ctx);
            return Ok(());
        }
        let value = match op.get::<VariableReadOp>(ctx) {
            Some(read) => {
                let name = read.name(ctx).0;
                let initial = self.initial(&name)?.clone();
                self.variables.read(ctx, name, initial)
            }
            None => {
                let rule = rules().find(|(name, _)| *name == op.name(ctx));
                let rule = rule.ok_or("it is not supported")?;
                let source = Source::of(ctx, op)?;
                let graph = &mut Graph { builder: Builder::before(ctx, op) };
                self.tables.build(graph, rule, source)?
            }
        };
        let declared = op.result(ctx).ty(ctx);
        if let Some((shape, storage)) = Storage::of_tensor(ctx, declared) {
            let actual = value.tensor(ctx);
            let agrees = |(&size, &given): (&i64, &i64)| given == size || given == DYNAMIC;
            ensure!(
                (actual.element, actual.rank()) == (storage.element(), shape.len())
                    && actual.shape.iter().zip(&shape).all(agrees),
                "it computes a {actual}, not a {}",
                declared.text(ctx)
            );
        }
        op.replace(ctx, &[value]);
        Ok(())
    }

    fn initial(&self, name: &str) -> Result<&Dense> {
        Ok(self.initial.get(name).ok_or_else(|| format!("no variable is called {name:?}"))?)
    }
}
