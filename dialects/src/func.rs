//! The `func` dialect: functions.

use std::fmt::{self, Write};

use crate::builtin::SymbolDefinition;
use crate::ir::prelude::*;
use crate::ir::{Attrs, Draft, FunctionType, Syntax};
use crate::text::{Reader, SymbolName, Writer};
use crate::{ensure, op};

op! {
    /// A function. The public one is the network; `nn.name` on its arguments and results
    /// gives their names in the model.
    ///
    /// A network with state has the attribute `nn.state`, a list of initial values. As many of
    /// its last arguments are the state, and as many of its last results are the next state.
    FuncOp = "func.func"() {
        sym_name: SymbolDefinition,
        function_type: TypeHandle,
        sym_visibility: Option<String>,
        arg_attrs: Option<Vec<Attr>>,
        res_attrs: Option<Vec<Attr>>,
    } -> Nothing;
    regions: 1,
    isolated: true,
    terminator: Some(ReturnOp::NAME),
    syntax: Syntax::Custom(read_function, write_function);
    @verify(op, ctx) {
        verify_function(op.op(), ctx)?;
        let listed: Option<Option<Vec<Attr>>> = op.attr(ctx, STATE);
        ensure!(
            listed.is_some_and(|list| list.iter().flatten().all(|it| matches!(it, Attr::Dense(_)))),
            "needs '{STATE}' to be a list of dense elements"
        );
        let state = op.state(ctx).into_iter().map(|initial| TensorType::of(&initial).handle(ctx));
        let (state, signature) = (state.collect::<Vec<_>>(), signature_of(op.body(ctx), ctx));
        ensure!(
            signature.inputs.ends_with(&state) && signature.results.ends_with(&state),
            "needs its last arguments and results to have the types of its state"
        );
        Ok(())
    }
}

op! {
    /// Ends a function with its results.
    ReturnOp = "func.return"(; values) {} -> Nothing;
    syntax: Syntax::Format("attr-dict $values {: type($values)}");
}

/// The attribute that names an argument or result of the network.
pub const PORT_NAME: &str = "nn.name";
/// The attribute that lists the initial values of the network's state.
pub const STATE: &str = "nn.state";

impl FuncOp {
    /// The initial value of each tensor of state.
    pub fn state(self, ctx: &Context) -> Vec<Dense> {
        let values: Vec<Attr> = self.attr(ctx, STATE).unwrap_or_default();
        values.iter().filter_map(|value| Dense::from_attr(Some(value))).collect()
    }

    /// Inserts a function with no body yet; [`Builder::enter`] gives it one.
    pub fn declare(builder: &mut Builder<'_>, name: &str, signature: FunctionType) -> Self {
        let signature = signature.handle(builder.ctx);
        Self::build(builder, SymbolDefinition(name.into()), signature, None, None, None)
    }

    /// Whether other modules may call it.
    pub fn is_public(self, ctx: &Context) -> bool {
        self.sym_visibility(ctx).is_none_or(|visibility| visibility == "public")
    }

    /// Makes the signature that of the body.
    pub fn update_signature(self, ctx: &Context) {
        self.set_attr(ctx, "function_type", signature_of(self.body(ctx), ctx).handle(ctx));
    }

    /// The model's name for each input.
    pub fn input_names(self, ctx: &Context) -> Vec<Option<String>> {
        port_names(self.arg_attrs(ctx), self.body(ctx).arguments(ctx).len())
    }

    /// The model's name for each output.
    pub fn output_names(self, ctx: &Context) -> Vec<Option<String>> {
        port_names(self.res_attrs(ctx), self.body(ctx).yielded(ctx).len())
    }

    /// Sets the model's names for the inputs and the outputs.
    pub fn name_ports(self, ctx: &Context, inputs: &[String], outputs: &[String]) {
        let named =
            |name: &String| Attr::Dict([(PORT_NAME.into(), Attr::String(name.clone()))].into());
        for (key, names) in [("arg_attrs", inputs), ("res_attrs", outputs)] {
            let attrs: Vec<_> = names.iter().map(named).collect();
            self.set_attr(ctx, key, (!attrs.is_empty()).then_some(attrs));
        }
    }
}

fn port_attrs(all: &Option<Vec<Attr>>, position: usize) -> Attrs {
    Attrs::from_attr(all.as_ref().and_then(|all| all.get(position))).unwrap_or_default()
}

fn port_names(all: Option<Vec<Attr>>, count: usize) -> Vec<Option<String>> {
    (0..count)
        .map(|position| String::from_attr(port_attrs(&all, position).get(PORT_NAME)))
        .collect()
}

fn signature_of(body: Block, ctx: &Context) -> FunctionType {
    let types = |values: Vec<Value>| values.iter().map(|value| value.ty(ctx)).collect();
    FunctionType { inputs: types(body.arguments(ctx)), results: types(body.yielded(ctx)) }
}

pub(crate) fn verify_function(op: OpPtr, ctx: &Context) -> Verdict {
    let declared: TypeHandle = op.attr(ctx, "function_type").expect("declared");
    let actual = signature_of(op.body(ctx), ctx).handle(ctx);
    ensure!(
        declared == actual,
        "is declared as {}, but its body is {}",
        declared.text(ctx),
        actual.text(ctx)
    );
    Ok(())
}

pub(crate) fn read_function(reader: &mut Reader<'_, '_>, draft: &mut Draft) -> Result<()> {
    let visibility = ["private", "public", "nested"].into_iter().find(|word| reader.eat(word));
    draft.set("sym_visibility", visibility.map(String::from));
    draft.set("sym_name", reader.symbol()?);
    let (mut arg_attrs, mut res_attrs) = (Vec::new(), Vec::new());
    let arguments =
        reader.list("(", ")", |reader| reader.argument(arg_attrs.push_mut(Attrs::new())))?;
    let mut results = Vec::new();
    if reader.eat("->") {
        results = match reader.peek() {
            Some('(') => reader.list("(", ")", |reader| {
                let ty = reader.ty()?;
                reader.optional_dict(res_attrs.push_mut(Attrs::new())).map(|()| ty)
            })?,
            _ => vec![reader.ty()?],
        };
    }
    for (key, attrs) in [("arg_attrs", arg_attrs), ("res_attrs", res_attrs)] {
        if attrs.iter().any(|dict| !dict.is_empty()) {
            draft.set(key, attrs.into_iter().map(Attr::Dict).collect::<Vec<_>>());
        }
    }
    let inputs = arguments.iter().map(|argument| argument.ty).collect();
    draft.set("function_type", FunctionType { inputs, results }.handle(reader.ctx()));
    if reader.eat("attributes") {
        reader.optional_dict(&mut draft.attrs)?;
    }
    draft.regions[0] = reader.region(draft.spec, arguments)?;
    Ok(())
}

pub(crate) fn write_function(writer: &mut Writer<'_, '_>, op: OpPtr) -> fmt::Result {
    let (ctx, body) = (writer.ctx, op.body(writer.ctx));
    if let Some(visibility) = op.attr::<String>(ctx, "sym_visibility") {
        write!(writer, " {visibility}")?;
    }
    write!(writer, " {}(", SymbolName(&op.attr::<String>(ctx, "sym_name").ok_or(fmt::Error)?))?;
    let (arg_attrs, res_attrs) = (op.attr(ctx, "arg_attrs"), op.attr(ctx, "res_attrs"));
    writer.separated(
        body.arguments(ctx).into_iter().enumerate(),
        |writer, (position, value)| {
            writer.argument(value)?;
            writer.dict(" ", &port_attrs(&arg_attrs, position))
        },
    )?;
    writer.write_str(")")?;
    let results = body.yielded(ctx);
    if !results.is_empty() {
        let bare = results.len() == 1 && res_attrs.is_none();
        writer.write_str(if bare { " -> " } else { " -> (" })?;
        writer.separated(results.into_iter().enumerate(), |writer, (position, value)| {
            writer.types(&[value])?;
            writer.dict(" ", &port_attrs(&res_attrs, position))
        })?;
        writer.write_str(if bare { "" } else { ")" })?;
    }
    let shown = ["sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"];
    writer.attr_dict(" attributes ", op, &shown)?;
    writer.write_str(" ")?;
    writer.region(body, false)
}
