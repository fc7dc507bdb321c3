//! What a module's network looks like from outside, at any stage of lowering.

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::func::FuncOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::ProgramOp;
use deeploy_dialects::record;
use itertools::Itertools;

/// The module's attribute that keeps the [`Signature`] once the function is gone.
const SIGNATURE: &str = "kernel.signature";
/// The module's attribute that holds the [`Footprint`] once memory is planned.
const FOOTPRINT: &str = "kernel.footprint";
/// The module's attribute that holds the prefix of every public name in the C.
pub const PREFIX: &str = "kernel.prefix";

/// The module's one public function.
pub fn entry(ctx: &Context, module: ModuleOp) -> Result<FuncOp> {
    let public =
        module.members::<FuncOp>(ctx).into_iter().filter(|function| function.is_public(ctx));
    public.exactly_one().map_err(|functions| {
        let reason =
            format!("needs one public function as the network, and has {}", functions.count());
        module
            .error(ctx, reason)
            .remedy("keep one 'func.func' on tensors, and make any others private")
    })
}

/// The module's one program, which has taken the function's place.
pub fn program(ctx: &Context, module: ModuleOp) -> Result<ProgramOp> {
    let programs = module.members::<ProgramOp>(ctx).into_iter();
    programs
        .exactly_one()
        .map_err(|_| module.error(ctx, "needs one 'kernel.program'").remedy("run --tile first"))
}

/// The prefix of every public name in the C.
pub fn prefix(ctx: &Context, module: ModuleOp) -> Result<String> {
    let prefix = module.attr(ctx, PREFIX).unwrap_or_else(|| String::from("network"));
    if ["pulp", "xpulp"].contains(&prefix.to_lowercase().as_str()) {
        return Err(
            Error::new(format!("the name {prefix:?} is the port's")).remedy("choose another")
        );
    }
    if pliron::identifier::Identifier::is_valid(&prefix) {
        return Ok(prefix);
    }
    Err(Error::new(format!("the name {prefix:?} is not a C identifier"))
        .remedy("use letters, digits and underscores, and start with a letter"))
}

/// An input or output of the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    /// Its name in the model.
    pub name: Option<String>,
    /// Its type.
    pub ty: TensorType,
}

/// The inputs and outputs that a caller sees. State is not among them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Signature {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

record! {
    struct StoredPort {
        name: Option<String>,
        tensor: TypeHandle,
    }
}

record! {
    struct StoredSignature {
        inputs: Vec<Attr>,
        outputs: Vec<Attr>,
    }
}

impl Signature {
    /// The signature of the module's network. Every port is a tensor with a static shape.
    pub fn of(ctx: &Context, module: ModuleOp) -> Result<Self> {
        let port = |name: Option<String>, ty: TypeHandle| {
            let tensor =
                ty.get::<TensorType>(ctx).filter(|it| it.is_static() && it.layout.is_none());
            let refusal = || {
                format!("the network takes and gives tensors of static shape, not {}", ty.text(ctx))
            };
            Ok(Port { name, ty: tensor.ok_or_else(refusal)? })
        };
        if let Some(stored) = module.attr::<StoredSignature>(ctx, SIGNATURE) {
            let ports = |stored: Vec<Attr>| {
                let stored =
                    stored.into_iter().filter_map(|attr| StoredPort::from_attr(Some(&attr)));
                Error::gather(stored.map(|stored| port(stored.name, stored.tensor)))
            };
            return Ok(Self { inputs: ports(stored.inputs)?, outputs: ports(stored.outputs)? });
        }
        let function = entry(ctx, module)?;
        let (body, state) = (function.body(ctx), function.state(ctx).len());
        let ports = |names: Vec<Option<String>>, values: Vec<Value>| {
            let visible = names.into_iter().zip(values).dropping_back(state);
            let ports = Error::gather(visible.map(|(name, value)| port(name, value.ty(ctx))));
            ports.map_err(|error| error.at(&function.location(ctx)))
        };
        Ok(Self {
            inputs: ports(function.input_names(ctx), body.arguments(ctx))?,
            outputs: ports(function.output_names(ctx), body.yielded(ctx))?,
        })
    }

    /// Keeps the signature in the module.
    pub fn record(&self, ctx: &Context, module: ModuleOp) {
        let store = |ports: &[Port]| {
            let stored = ports.iter().map(|port| StoredPort {
                name: port.name.clone(),
                tensor: port.ty.clone().handle(ctx),
            });
            stored.filter_map(|port| port.to_attr()).collect()
        };
        let stored = StoredSignature { inputs: store(&self.inputs), outputs: store(&self.outputs) };
        module.set_attr(ctx, SIGNATURE, stored);
    }
}

record! {
    /// The memory that a planned network needs, in bytes.
    pub struct Footprint {
        /// The caller's arena: inputs, outputs, intermediate tensors and state.
        pub arena: i64,
        /// The part of the arena that is state.
        pub state: i64,
        /// Weights and tables.
        pub constants: i64,
        /// The cluster's L1.
        pub l1: i64,
    }
}

impl Footprint {
    /// The footprint of a module whose memory is planned.
    pub fn of(ctx: &Context, module: ModuleOp) -> Option<Self> {
        module.attr(ctx, FOOTPRINT)
    }

    /// Keeps the footprint in the module.
    pub fn record(&self, ctx: &Context, module: ModuleOp) {
        module.set_attr(ctx, FOOTPRINT, self.clone());
    }
}
