//! Everything to `emitc`: the program, its kernels and the network's C interface.

mod assembly;
mod code;
mod dma;
mod interface;
mod program;
mod scalars;

use deeploy_dialects::builtin::{ModuleOp, SymbolDefinition};
use deeploy_dialects::emitc::{self, LiteralOp, Opaque, OpaqueType, PointerType};
use deeploy_dialects::ir::FunctionType;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::ProgramOp;
use deeploy_dialects::{func, xpulp};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::refuse_leftovers;
use crate::network::{self, Footprint};
use crate::pipeline::{Options, PASSES, Pass};
use crate::target::Target;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "convert-to-emitc",
    summary: "Converts the program and its kernels to C constructs, and adds the C interface",
    options: &[],
    run,
};

/// What all parts of the C file share.
struct File {
    prefix: String,
    target: Target,
    /// The kernels, by their symbols.
    kernels: FxHashMap<String, OpPtr>,
    /// The array that holds each `kernel.constant`.
    constants: FxHashMap<Value, (String, emitc::ArrayType)>,
}

impl File {
    fn kernel_name(&self, symbol: &str) -> String {
        format!("{}_layer_{symbol}", self.prefix)
    }

    /// The type through which kernels reach an element. The arena holds one type after another,
    /// so those wider than a byte are declared to alias anything.
    fn storage_name(&self, element: Element) -> String {
        if element.bytes() == 1 {
            element.c_name().into()
        } else {
            format!("{}_{element}", self.prefix)
        }
    }
}

fn run(ctx: &mut Context, module: ModuleOp, _: &Options) -> Result<()> {
    let program = network::program(ctx, module)?;
    let footprint = Footprint::of(ctx, module)
        .ok_or_else(|| module.error(ctx, "has no memory plan").remedy("run --plan-memory first"))?;
    let (old, is_kernel) = (module.body(ctx).ops(ctx), |op: &OpPtr| {
        op.is::<func::FuncOp>(ctx) || op.is::<xpulp::FuncOp>(ctx)
    });
    let (kernels, others): (Vec<_>, Vec<_>) = old.iter().copied().partition(is_kernel);
    refuse_leftovers(
        ctx,
        others.into_iter().filter(|op| !op.is::<ProgramOp>(ctx)),
        "run --generate-kernels first",
    )?;
    let (prefix, target) = (network::prefix(ctx, module)?, Target::of(ctx, module)?);
    let mut file =
        File { prefix, target, kernels: module.symbols(ctx), constants: FxHashMap::default() };
    let signature = network::Signature::of(ctx, module)?;

    let builder = &mut Builder::at_end(ctx, module.body(ctx));
    interface::preamble(builder, &file, module, &signature, &footprint);
    program::constants(builder, &mut file, program);
    for kernel in kernels {
        builder.location = kernel.location(builder.ctx);
        match kernel.get::<xpulp::FuncOp>(builder.ctx) {
            Some(function) => assembly::convert(builder, &file, function)?,
            None => code::convert_function(builder, &file, func::FuncOp::from_operation(kernel))?,
        }
    }
    builder.location = pliron::location::Location::Unknown;
    interface::functions(builder, &file, program, &signature)?;
    old.into_iter().for_each(|op| op.erase(ctx));
    Ok(())
}

fn opaque(ctx: &Context, name: &str) -> TypeHandle {
    OpaqueType(name.into()).handle(ctx)
}

fn pointer_to(ctx: &Context, pointee: TypeHandle) -> TypeHandle {
    PointerType(pointee).handle(ctx)
}

fn byte_pointer(ctx: &Context) -> TypeHandle {
    pointer_to(ctx, Element::U8.handle(ctx))
}

fn line(builder: &mut Builder<'_>, text: impl Into<String>) {
    emitc::VerbatimOp::build(builder, text.into());
}

fn number(builder: &mut Builder<'_>, element: Element, value: impl Into<Scalar>) -> Value {
    LiteralOp::build(
        builder,
        emitc::number_in_c(value.into(), element),
        element.handle(builder.ctx),
    )
}

fn cast(builder: &mut Builder<'_>, value: Value, ty: TypeHandle) -> Value {
    if value.ty(builder.ctx) == ty { value } else { emitc::CastOp::build(builder, value, ty) }
}

/// `pointer + bytes`
fn advanced(builder: &mut Builder<'_>, pointer: Value, bytes: i64) -> Value {
    if bytes == 0 {
        return pointer;
    }
    let (bytes, ty) = (number(builder, Element::I32, bytes), pointer.ty(builder.ctx));
    emitc::AddOp::build(builder, pointer, bytes, ty)
}

/// The address of a global array.
fn address_of(builder: &mut Builder<'_>, name: &str, array: &emitc::ArrayType) -> Value {
    let element = array.element.handle(builder.ctx);
    let whole = emitc::GetGlobalOp::build(
        builder,
        deeploy_dialects::ir::Symbol(name.into()),
        array.clone().handle(builder.ctx),
    );
    let zero = number(builder, Element::I32, 0);
    let first = emitc::SubscriptOp::build(
        builder,
        whole,
        zero,
        emitc::LValueType(element).handle(builder.ctx),
    );
    emitc::AddressOfOp::build(builder, first, pointer_to(builder.ctx, element))
}

fn call(
    builder: &mut Builder<'_>,
    callee: &str,
    arguments: &[Value],
    result: Option<TypeHandle>,
) -> emitc::CallOpaqueOp {
    emitc::CallOpaqueOp::build(builder, arguments, callee.into(), None, result.as_slice())
}

/// A call whose first argument is a function, by its name.
fn call_with_function(
    builder: &mut Builder<'_>,
    callee: &str,
    function: String,
    arguments: &[Value],
    result: Option<TypeHandle>,
) -> emitc::CallOpaqueOp {
    let positions =
        (0..arguments.len() as i64).map(|position| Attr::Number(position.into(), Element::Index));
    let args = Opaque(function).to_attr().into_iter().chain(positions).collect();
    emitc::CallOpaqueOp::build(builder, arguments, callee.into(), Some(args), result.as_slice())
}

/// Inserts a function. `body` gets the parameters and returns the result, if there is one.
fn function(
    builder: &mut Builder<'_>,
    specifiers: &[&str],
    name: String,
    parameters: &[(String, TypeHandle)],
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Result<Option<Value>>,
) -> Result<()> {
    let strings = |words: Vec<String>| {
        (!words.is_empty()).then(|| words.into_iter().map(Attr::String).collect_vec())
    };
    let (names, inputs): (Vec<_>, Vec<_>) = parameters.iter().cloned().unzip();
    let specifiers = strings(specifiers.iter().map(|word| word.to_string()).collect());
    let unfinished =
        FunctionType { inputs: inputs.clone(), results: Vec::new() }.handle(builder.ctx);
    let function = emitc::FuncOp::build(builder, SymbolDefinition(name), unfinished, specifiers);
    function.set_attr(builder.ctx, emitc::PARAMETERS, strings(names));
    let (mut inner, arguments) = builder.enter(function, 0, &inputs);
    let result = body(&mut inner, &arguments)?;
    emitc::ReturnOp::build(&mut inner, result.as_slice());
    let results = builder.types(result.as_slice());
    function.set_attr(
        builder.ctx,
        "function_type",
        FunctionType { inputs, results }.handle(builder.ctx),
    );
    Ok(())
}
