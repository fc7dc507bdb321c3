//! Blocks of `scf`, `arith` and `kernel` ops to C statements.

use deeploy_dialects::emitc::{self, LValueType, Opaque, PointerType};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{BufferType, FutureType, LoadOp, StoreOp};
use deeploy_dialects::{func, scf};
use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::program::Arenas;
use super::{File, byte_pointer, cast, function, opaque, pointer_to, scalars};

/// Converts the body of one C function.
pub(super) struct Code<'a> {
    pub file: &'a File,
    /// Present in the program, and absent in a kernel.
    pub arenas: Option<Arenas>,
    pub values: FxHashMap<Value, Value>,
    /// For each value that a loop carries, its variable and the value that it is to have next.
    carried: FxHashMap<Value, (Value, Value)>,
}

/// The C type of each parameter of a kernel. Buffers that it does not store to are `const`.
pub(super) fn parameter_types(ctx: &Context, file: &File, kernel: func::FuncOp) -> Vec<TypeHandle> {
    let convert = |parameter: Value| {
        let Some(buffer) = parameter.ty(ctx).get::<BufferType>(ctx) else {
            return parameter.ty(ctx);
        };
        let qualifier = if parameter.users(ctx).iter().all(|user| user.is::<LoadOp>(ctx)) {
            "const "
        } else {
            ""
        };
        pointer_to(ctx, opaque(ctx, &format!("{qualifier}{}", file.storage_name(buffer.element))))
    };
    kernel.body(ctx).arguments(ctx).into_iter().map(convert).collect()
}

pub(super) fn convert_function(
    builder: &mut Builder<'_>,
    file: &File,
    kernel: func::FuncOp,
) -> Result<()> {
    let (ctx, body) = (&*builder.ctx, kernel.body(builder.ctx));
    let (old, name) = (body.arguments(ctx), file.kernel_name(&kernel.sym_name(ctx).0));
    let output = old.iter().rposition(|parameter| parameter.scalar(ctx).is_none()).unwrap_or(0);
    let names = (0..old.len()).map(|position| match position {
        0 => "core".into(),
        _ if position < output => format!("in{}", position - 1),
        _ if position == output => "out".into(),
        _ => format!("origin{}", position - output - 1),
    });
    let parameters = names.zip(parameter_types(ctx, file, kernel)).collect_vec();
    function(builder, &["static"], name, &parameters, |builder, new| {
        let mut code = Code::new(file, None);
        code.values.extend(izip!(old, new.iter().copied()));
        Ok(code.block(builder, body)?.pop())
    })
}

impl<'a> Code<'a> {
    pub fn new(file: &'a File, arenas: Option<Arenas>) -> Self {
        Self { file, arenas, values: FxHashMap::default(), carried: FxHashMap::default() }
    }

    /// Converts a block, and returns what it yields.
    pub fn block(&mut self, builder: &mut Builder<'_>, block: Block) -> Result<Vec<Value>> {
        for op in block.ops(builder.ctx) {
            if self.is_address(builder.ctx, op) {
                continue;
            }
            let operands: Vec<_> = op
                .operands(builder.ctx)
                .into_iter()
                .map(|operand| self.value(builder, operand))
                .try_collect()?;
            let results = match op.name(builder.ctx) {
                scf::YieldOp::NAME | func::ReturnOp::NAME => return Ok(operands),
                scf::ForOp::NAME => self.repeat(builder, op, &operands)?,
                scf::IfOp::NAME => self.choose(builder, op, operands[0])?,
                LoadOp::NAME if self.arenas.is_none() => {
                    let (place, ty) = (
                        element(builder, operands[0], operands[1]),
                        op.result(builder.ctx).ty(builder.ctx),
                    );
                    let stored = load(builder, place);
                    vec![cast(builder, stored, ty)]
                }
                StoreOp::NAME if self.arenas.is_none() => {
                    let place = element(builder, operands[1], operands[2]);
                    assign(builder, &[place], &operands[..1]);
                    Vec::new()
                }
                _ if let Some(result) = scalars::convert(builder, op, &operands) => vec![result],
                _ => self.step(builder, op, &operands)?,
            };
            self.values.extend(izip!(op.results(builder.ctx), results));
        }
        Ok(Vec::new())
    }

    /// A new variable for `value`, set to `initial` if that is given.
    fn variable(builder: &mut Builder<'_>, value: Value, initial: Option<Value>) -> Value {
        let (ctx, ty) = (&*builder.ctx, value.ty(builder.ctx));
        let ty = match (ty.get::<BufferType>(ctx), ty.get::<FutureType>(ctx)) {
            (Some(_), _) => byte_pointer(ctx),
            (_, Some(_)) => future_type(ctx),
            _ => ty,
        };
        let literal =
            initial.and_then(|initial| Some(initial.producer::<emitc::LiteralOp>(ctx)?.value(ctx)));
        let (assigned, ty) = (initial.filter(|_| literal.is_none()), LValueType(ty).handle(ctx));
        let variable = emitc::VariableOp::build(builder, Opaque(literal.unwrap_or_default()), ty);
        assign(builder, &[variable], assigned.as_slice());
        variable
    }

    /// The enclosing loop's variable, if `op` takes its value as `initial` and gives it `result`.
    fn inherited(&self, ctx: &Context, op: OpPtr, initial: Value, result: Value) -> Option<Value> {
        let &(variable, next) = self.carried.get(&initial)?;
        let is_enclosing = initial.defining_block() == op.deref(ctx).get_parent_block();
        (is_enclosing && next == result && initial.num_uses(ctx) == 1).then_some(variable)
    }

    fn repeat(
        &mut self,
        builder: &mut Builder<'_>,
        op: OpPtr,
        operands: &[Value],
    ) -> Result<Vec<Value>> {
        let (body, counter) = (op.body(builder.ctx), builder.types(&operands[..1]));
        let starts =
            izip!(op.operands(builder.ctx).split_off(3), &operands[3..], op.results(builder.ctx));
        let variable = |(initial, &converted, result)| {
            self.inherited(builder.ctx, op, initial, result)
                .unwrap_or_else(|| Self::variable(builder, result, Some(converted)))
        };
        let variables = starts.map(variable).collect_vec();
        let nexts = izip!(variables.clone(), body.yielded(builder.ctx));
        self.carried.extend(izip!(body.arguments(builder.ctx).split_off(1), nexts));
        let new = emitc::ForOp::build(builder, operands[0], operands[1], operands[2]);
        let (mut inner, mut arguments) = builder.enter(new, 0, &counter);
        arguments.extend(variables.iter().map(|&variable| load(&mut inner, variable)));
        self.values.extend(izip!(body.arguments(inner.ctx), arguments));
        self.region(&mut inner, body, &variables)?;
        Ok(variables.iter().map(|&variable| load(builder, variable)).collect())
    }

    fn choose(
        &mut self,
        builder: &mut Builder<'_>,
        op: OpPtr,
        condition: Value,
    ) -> Result<Vec<Value>> {
        let variables = op
            .results(builder.ctx)
            .into_iter()
            .map(|result| Self::variable(builder, result, None))
            .collect_vec();
        let new = emitc::IfOp::build(builder, condition);
        for (region, block) in op.blocks(builder.ctx).into_iter().enumerate() {
            self.region(&mut builder.enter(new, region, &[]).0, block, &variables)?;
        }
        Ok(variables.iter().map(|&variable| load(builder, variable)).collect())
    }

    fn region(
        &mut self,
        builder: &mut Builder<'_>,
        block: Block,
        variables: &[Value],
    ) -> Result<()> {
        let yielded = self.block(builder, block)?;
        let is_changed = |&(variable, value): &(Value, Value)| {
            value
                .producer::<emitc::LoadOp>(builder.ctx)
                .is_none_or(|load| load.place(builder.ctx) != variable)
        };
        let (variables, values): (Vec<_>, Vec<_>) =
            izip!(variables.iter().copied(), yielded).filter(is_changed).unzip();
        assign(builder, &variables, &values);
        emitc::YieldOp::build(builder);
        Ok(())
    }
}

pub(super) fn future_type(ctx: &Context) -> TypeHandle {
    opaque(ctx, "pulp_future")
}

fn held(ctx: &Context, place: Value) -> TypeHandle {
    place.ty(ctx).get::<LValueType>(ctx).expect("an lvalue").0
}

fn element(builder: &mut Builder<'_>, pointer: Value, position: Value) -> Value {
    let PointerType(pointee) =
        pointer.ty(builder.ctx).get(builder.ctx).expect("buffers are pointers");
    emitc::SubscriptOp::build(builder, pointer, position, LValueType(pointee).handle(builder.ctx))
}

fn load(builder: &mut Builder<'_>, place: Value) -> Value {
    emitc::LoadOp::build(builder, place, held(builder.ctx, place))
}

fn assign(builder: &mut Builder<'_>, places: &[Value], values: &[Value]) {
    for (&place, &value) in izip!(places, values) {
        let value = cast(builder, value, held(builder.ctx, place));
        emitc::AssignOp::build(builder, place, value);
    }
}
