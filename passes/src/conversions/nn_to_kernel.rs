//! Domain conversion: bound canonical ops become launches of kernels.
//!
//! A canonical tensor is row-major. Each operand that a kernel wants in another layout crosses
//! into it through a `kernel.relayout`, and each result crosses back. Every op is converted on its
//! own; `cancel-relayouts` then removes the crossings that undo each other.

use deeploy_dialects::arith;
use deeploy_dialects::builtin::{ModuleOp, SymbolDefinition};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{Symbol, node_name};
use deeploy_dialects::kernel::{LaunchOp, LayerOp, RelayoutOp};
use deeploy_dialects::nn::{FusedOp, as_computation};
use deeploy_dialects::tensor::ReshapeOp;
use itertools::{Itertools, izip};
use pliron::operation::Operation;

use super::refuse_leftovers;
use crate::kernels::{BINDING, Bound, Input};
use crate::names::Names;
use crate::network;
use crate::pipeline::{PASSES, Pass};
use crate::target::Target;
use crate::transforms::erase_dead_ops;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "convert-domains",
    summary: "Turns bound layers into kernel launches, in each kernel's layouts, and packs weights",
    options: &[],
    run: |ctx, module, _| {
        let function = network::entry(ctx, module)?;
        let is_bound =
            |op: &OpPtr| op.is::<FusedOp>(ctx) && op.attr::<Attr>(ctx, BINDING).is_some();
        let layers = function.body(ctx).ops(ctx).into_iter().filter(is_bound).collect_vec();
        launch_all(ctx, module, &layers)?;
        let is_left =
            |&op: &OpPtr| !op.is::<ReshapeOp>(ctx) && as_computation(ctx, op, |_| ()).is_some();
        refuse_leftovers(
            ctx,
            function.body(ctx).ops(ctx).into_iter().filter(is_left),
            "run --bind-kernels first",
        )
    },
};

/// What the [`DomainConverter`] needs to know about one kind of target op.
pub trait InputHandler {
    /// Inserts the target op for `origin`, and hands it `origin`'s operands as they are.
    fn handover(&mut self, builder: &mut Builder<'_>, origin: OpPtr) -> OpPtr;

    /// The target op's operands that must cross into another domain: each position and type.
    fn inputs_to_convert(&self) -> Vec<(usize, TensorType)>;

    /// Gives the target op a converted operand.
    fn set(&self, ctx: &Context, replacer: OpPtr, position: usize, value: Value) {
        Operation::replace_operand(replacer, ctx, position, value);
    }

    /// Detaches `origin`, whose users get `value` instead.
    fn nullify(&self, ctx: &mut Context, origin: OpPtr, value: Value) {
        origin.replace(ctx, &[value]);
    }
}

/// Replaces canonical ops by target ops, with the crossings between their domains.
pub struct DomainConverter;

impl DomainConverter {
    /// Converts one op with one result.
    pub fn convert(ctx: &mut Context, origin: OpPtr, handler: &mut dyn InputHandler) {
        let replacer = handler.handover(&mut Builder::before(ctx, origin), origin);
        for (position, ty) in handler.inputs_to_convert() {
            let operand = replacer.operands(ctx)[position];
            let converted = cross(&mut Builder::before(ctx, replacer), operand, ty);
            handler.set(ctx, replacer, position, converted);
        }
        let (result, canonical) = (replacer.result(ctx), origin.result(ctx).tensor(ctx));
        let result = cross(&mut Builder::before(ctx, origin), result, canonical);
        handler.nullify(ctx, origin, result);
    }
}

/// `value` in the layout of `ty`.
pub(crate) fn cross(builder: &mut Builder<'_>, value: Value, ty: TensorType) -> Value {
    let ty = ty.handle(builder.ctx);
    if value.ty(builder.ctx) == ty { value } else { RelayoutOp::build(builder, value, ty) }
}

/// Launches the kernel that an `nn.fused` is bound to.
struct LaunchHandler {
    bound: Bound,
    layer: String,
    packed: Option<Dense>,
}

impl InputHandler for LaunchHandler {
    fn handover(&mut self, builder: &mut Builder<'_>, origin: OpPtr) -> OpPtr {
        let taken = izip!(origin.operands(builder.ctx), &self.bound.inputs)
            .filter(|(_, input)| !matches!(input, Input::Absorbed));
        let mut operands = taken.map(|(operand, _)| operand).collect_vec();
        operands.extend(self.packed.take().map(|packed| arith::tensor(builder, packed)));
        let ty = self.bound.result.clone().handle(builder.ctx);
        LaunchOp::build(builder, &operands, Symbol(self.layer.clone()), ty)
            .defining_op()
            .expect("just built")
    }

    fn inputs_to_convert(&self) -> Vec<(usize, TensorType)> {
        self.bound.operands.iter().map(|(ty, _)| ty.clone()).enumerate().collect()
    }
}

/// Converts bound `nn.fused` ops. Each leaves its body to a `kernel.layer`.
pub(super) fn launch_all(ctx: &mut Context, module: ModuleOp, layers: &[OpPtr]) -> Result<()> {
    let (target, function) = (Target::of(ctx, module)?, network::entry(ctx, module)?);
    let mut names = Names::default();
    module.symbols(ctx).into_keys().for_each(|symbol| names.reserve(symbol));
    for &origin in layers {
        let (bound, layer) = Bound::load(ctx, origin, &target)?;
        let pack = |_| {
            let (bytes, ty) =
                (bound.kernel.pack(&layer)?, &bound.operands[bound.operands.len() - 1].0);
            Ok(Dense::from_bytes(ty.shape.clone(), ty.element, &bytes)
                .expect("as many bytes as `packing` says"))
        };
        let packed = origin.judge(ctx, bound.kernel.packing().map(pack).transpose())?;
        let (location, first) =
            (origin.location(ctx), layer.ops().first().map_or("copy", |op| op.name(ctx)));
        let name = names.fresh(node_name(&location).unwrap_or(first));

        let (mut draft, body) = (LayerOp::draft(), origin.body(ctx));
        body.unlink(ctx);
        draft.regions[0] = Some(body);
        draft.set("sym_name", SymbolDefinition(name.clone()));
        draft.set(BINDING, origin.attr::<Attr>(ctx, BINDING));
        let mut builder = Builder::before(ctx, function);
        builder.location = location;
        builder.insert(draft);
        DomainConverter::convert(ctx, origin, &mut LaunchHandler { bound, layer: name, packed });
    }
    erase_dead_ops(ctx, function)
}
