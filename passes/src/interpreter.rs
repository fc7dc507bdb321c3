//! The reference interpreter. It evaluates each op's [`LoopNest`], and so does constant folding.

use deeploy_dialects::arith::{self, ConstantOp};
use deeploy_dialects::func::{FuncOp, ReturnOp};
use deeploy_dialects::ir::dense_strides;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{Id, LoopNest, Node, as_computation};
use deeploy_dialects::{ensure, tensor};
use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

/// Runs a network, and keeps its state from one call to the next.
pub struct Interpreter<'a> {
    ctx: &'a Context,
    function: FuncOp,
    state: Vec<Dense>,
}

impl<'a> Interpreter<'a> {
    /// An interpreter of a verified function, with its state reset.
    pub fn new(ctx: &'a Context, function: FuncOp) -> Self {
        Self { ctx, function, state: function.state(ctx) }
    }

    /// Calls the network once.
    pub fn run(&mut self, inputs: &[Dense]) -> Result<Vec<Dense>> {
        let (ctx, body) = (self.ctx, self.function.body(self.ctx));
        let (arguments, given) = (body.arguments(ctx), [inputs, &self.state].concat());
        ensure!(
            given
                .iter()
                .map(|it| TensorType::of(it).handle(ctx))
                .eq(arguments.iter().map(|it| it.ty(ctx))),
            "the inputs do not have the types of the network's arguments"
        );
        let mut values: FxHashMap<Value, Dense> = arguments.into_iter().zip(given).collect();
        for op in body.ops(ctx).into_iter().filter(|op| !op.is::<ReturnOp>(ctx)) {
            let result = match op.get::<ConstantOp>(ctx) {
                Some(constant) => constant.attr(ctx, "value"),
                None => Some(evaluate(ctx, op, |operand| values.get(&operand).cloned()).ok_or_else(|| {
                    let error = op.error(ctx, "cannot be interpreted");
                    error.remedy("the interpreter runs canonical ops: give it the IR from before lowering")
                })?),
            };
            values.extend(result.map(|result| (op.result(ctx), result)));
        }
        let outputs = body
            .yielded(ctx)
            .iter()
            .map(|value| values.get(value).cloned())
            .collect::<Option<Vec<_>>>();
        let mut outputs = outputs.ok_or("the network gives something other than tensors")?;
        self.state = outputs.split_off(outputs.len() - self.state.len());
        Ok(outputs)
    }
}

/// The result of a [`Computation`](deeploy_dialects::nn::Computation) whose operands are all constants.
pub fn fold(ctx: &Context, op: OpPtr) -> Option<Dense> {
    evaluate(ctx, op, |operand| arith::known(ctx, operand))
}

/// The result of a [`Computation`](deeploy_dialects::nn::Computation), if `value_of` knows all its operands.
pub fn evaluate(
    ctx: &Context,
    op: OpPtr,
    value_of: impl Fn(Value) -> Option<Dense>,
) -> Option<Dense> {
    as_computation(ctx, op, |_| ())?;
    let operands: Vec<_> =
        op.operands(ctx).into_iter().unique().map(value_of).collect::<Option<_>>()?;
    if op.is::<tensor::ReshapeOp>(ctx) {
        return operands[0].reshaped(op.result(ctx).tensor(ctx).shape);
    }
    Some(evaluate_nest(&LoopNest::of(ctx, op)?, &operands))
}

/// The result of a nest, given the values of its operands.
pub fn evaluate_nest(nest: &LoopNest, operands: &[Dense]) -> Dense {
    let TensorType { shape, element, .. } = nest.result_type.clone();
    if let Node::Constant(value) = nest.node(nest.result) {
        return Dense::splat(shape, element, *value);
    }
    let mut machine = Machine {
        nest,
        operands: operands.iter().map(|values| (values, dense_strides(values.shape()))).collect(),
        counters: vec![0; nest.extents.len()],
        values: vec![Scalar::Int(0); nest.size()],
    };
    let finish = nest.steps(nest.result);
    let reduction = nest.reduction.as_ref().map(|reduction| {
        let (varying, fixed): (Vec<_>, Vec<_>) = {
            let varies = nest.varies_in_reduction();
            nest.steps(reduction.term).into_iter().partition(|id| varies[id.0])
        };
        (reduction, fixed, varying)
    });
    let rank = nest.rank();
    let elements = (0..nest.result_type.count()).map(|_| {
        if let Some((reduction, fixed, varying)) = &reduction {
            machine.compute(fixed);
            let mut so_far = reduction.initial;
            loop {
                machine.compute(varying);
                so_far = reduction.function.apply(&[so_far, machine.values[reduction.term.0]]);
                if !advance(&mut machine.counters[rank..], &nest.extents[rank..]) {
                    break;
                }
            }
            machine.values[reduction.outcome.0] = so_far;
        }
        machine.compute(&finish);
        advance(&mut machine.counters[..rank], &nest.extents[..rank]);
        machine.values[nest.result.0]
    });
    Dense::new(shape, element, elements)
}

/// Steps to the next point in row-major order; after the last, to the first, and returns false.
fn advance(counters: &mut [i64], extents: &[i64]) -> bool {
    counters.iter_mut().zip(extents).rev().any(|(counter, &extent)| {
        *counter = if *counter + 1 < extent { *counter + 1 } else { 0 };
        *counter != 0
    })
}

struct Machine<'a> {
    nest: &'a LoopNest,
    operands: Vec<(&'a Dense, Vec<i64>)>,
    counters: Vec<i64>,
    values: Vec<Scalar>,
}

impl Machine<'_> {
    fn compute(&mut self, steps: &[Id]) {
        for &id in steps {
            let value = |id: &Id| self.values[id.0];
            self.values[id.0] = match self.nest.node(id) {
                Node::Constant(value) => *value,
                Node::Index(affine) => affine.at(&self.counters).into(),
                Node::Read { operand, at, outside } => {
                    let (tensor, strides) = &self.operands[*operand];
                    let position = izip!(at, tensor.shape(), strides).try_fold(
                        0,
                        |sum, (id, &size, stride)| {
                            let index = value(id).as_int();
                            (0..size).contains(&index).then(|| sum + index * stride)
                        },
                    );
                    position
                        .map(|position| tensor.get(position))
                        .or(*outside)
                        .expect("reads stay inside")
                }
                Node::Apply(function, operands) => match &operands[..] {
                    [a] => function.apply(&[value(a)]),
                    [a, b] => function.apply(&[value(a), value(b)]),
                    more => function.apply(&[value(&more[0]), value(&more[1]), value(&more[2])]),
                },
                Node::Convert(element, operand) => element.convert(value(operand)),
                Node::Reduced => continue,
            };
        }
    }
}
