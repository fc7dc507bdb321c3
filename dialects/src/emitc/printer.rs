//! Prints `emitc` ops as C99.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::operators::binary_spelling;
use super::*;
use crate::builtin::ModuleOp;
use crate::ir::prelude::*;
use crate::ir::{FunctionType, ScalarType};

const LINE_WIDTH: usize = 100;

/// The C of a verified module that holds only `emitc` ops.
pub fn to_c(ctx: &Context, module: ModuleOp) -> Result<String> {
    let mut printer = Printer {
        ctx,
        text: String::new(),
        depth: 0,
        expressions: FxHashMap::default(),
        variables: 0,
    };
    printer.block(module.body(ctx))?;
    Ok(printer.text)
}

/// A number as a C constant of its type.
pub fn number_in_c(value: Scalar, element: Element) -> String {
    match value {
        Scalar::Float(value) if value.is_nan() => "NAN".into(),
        Scalar::Float(value) if value.is_infinite() => {
            format!("{}INFINITY", if value < 0.0 { "-" } else { "" })
        }
        Scalar::Float(value) => format!("{value:?}f"),
        Scalar::Int(i64::MIN) => "INT64_MIN".into(),
        Scalar::Int(value) if element.bytes() == 8 => format!("INT64_C({value})"),
        Scalar::Int(value) if value == i32::MIN.into() => "INT32_MIN".into(),
        Scalar::Int(value) if element == Element::U32 => format!("{value}u"),
        Scalar::Int(value) => value.to_string(),
    }
}

/// How tightly an expression holds together, loosest first. Operators whose mixtures draw
/// warnings are all `Loose`, so they are always put in parentheses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Loose,
    Sum,
    Product,
    Prefix,
    Atom,
}

struct Printer<'a> {
    ctx: &'a Context,
    text: String,
    depth: usize,
    expressions: FxHashMap<Value, (String, Binding)>,
    variables: usize,
}

impl Printer<'_> {
    fn line(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n("  ", self.depth).chain([line, "\n"]));
    }

    fn block(&mut self, block: Block) -> Result<()> {
        let ctx = self.ctx;
        block
            .ops(ctx)
            .into_iter()
            .try_for_each(|op| self.op(op).map_err(|error| error.at(&op.location(ctx))))
    }

    fn braces(&mut self, head: &str, block: Block) -> Result<()> {
        self.line(&format!("{head} {{"));
        self.depth += 1;
        self.block(block)?;
        self.depth -= 1;
        Ok(())
    }

    fn operand(&self, value: Value, least: Binding) -> String {
        let (text, binding) = &self.expressions[&value];
        if *binding >= least { text.clone() } else { format!("({text})") }
    }

    fn whole(&self, value: Value) -> String {
        self.operand(value, Binding::Loose)
    }

    /// Names a value, and returns its declaration.
    fn declare(&mut self, value: Value, name: String) -> Result<String> {
        let declaration = self.declaration(value.ty(self.ctx), &name)?;
        self.expressions.insert(value, (name, Binding::Atom));
        Ok(declaration)
    }

    fn fresh(&mut self, letter: char) -> String {
        self.variables += 1;
        format!("{letter}{}", self.variables)
    }

    /// `type name`; with no name, the type alone.
    fn declaration(&self, ty: TypeHandle, name: &str) -> Result<String> {
        let ctx = self.ctx;
        if let Some(PointerType(pointee)) = ty.get(ctx) {
            return self.declaration(pointee, &format!("*{name}"));
        }
        let spelling = match (ty.get(ctx), ty.get(ctx), ty.get(ctx)) {
            (Some(LValueType(held)), ..) => return self.declaration(held, name),
            (_, Some(OpaqueType(spelling)), _) => spelling,
            (.., Some(ScalarType(Element::Bool))) => "_Bool".into(),
            (.., Some(ScalarType(element))) => element.c_name().into(),
            _ => return Err(format!("the type {} has no spelling in C", ty.text(ctx)).into()),
        };
        Ok(format!("{spelling} {name}").trim_end().into())
    }

    fn op(&mut self, op: OpPtr) -> Result<()> {
        let ctx = self.ctx;
        let operands = op.operands(ctx);
        match op.name(ctx) {
            IncludeOp::NAME => {
                let op = IncludeOp::from_operation(op);
                let (open, close) =
                    if op.is_standard_include(ctx) { ('<', '>') } else { ('"', '"') };
                self.line(&format!("#include {open}{}{close}", op.include(ctx)));
            }
            VerbatimOp::NAME => self.line(&VerbatimOp::from_operation(op).value(ctx)),
            GlobalOp::NAME => self.global(GlobalOp::from_operation(op)),
            FuncOp::NAME => self.function(FuncOp::from_operation(op))?,
            ReturnOp::NAME | YieldOp::NAME if operands.is_empty() => {}
            ReturnOp::NAME => self.line(&format!("return {};", self.whole(operands[0]))),
            VariableOp::NAME => {
                let (name, Opaque(initial)) =
                    (self.fresh('v'), VariableOp::from_operation(op).value(ctx));
                let declaration = self.declare(op.result(ctx), name)?;
                let equals = if initial.is_empty() { "" } else { " = " };
                self.line(&format!("{declaration}{equals}{initial};"));
            }
            AssignOp::NAME => {
                self.line(&format!("{} = {};", self.whole(operands[0]), self.whole(operands[1])))
            }
            ForOp::NAME => {
                let (lower, upper) =
                    (self.whole(operands[0]), self.operand(operands[1], Binding::Sum));
                let (step, name) = (self.whole(operands[2]), self.fresh('i'));
                let counter = self.declare(op.body(ctx).arguments(ctx)[0], name.clone())?;
                self.braces(
                    &format!("for ({counter} = {lower}; {name} < {upper}; {name} += {step})"),
                    op.body(ctx),
                )?;
                self.line("}");
            }
            IfOp::NAME => {
                self.braces(&format!("if ({})", self.whole(operands[0])), op.body(ctx))?;
                op.block(ctx, 1).map_or(Ok(()), |otherwise| self.braces("} else", otherwise))?;
                self.line("}");
            }
            _ => self.value(op, &operands)?,
        }
        Ok(())
    }

    fn global(&mut self, op: GlobalOp) {
        let (ctx, values) = (self.ctx, op.initial_value(self.ctx));
        let specifiers =
            [(op.static_specifier(ctx), "static "), (op.const_specifier(ctx), "const ")];
        let specifiers: String =
            specifiers.iter().filter(|(given, _)| *given).map(|(_, word)| *word).collect();
        let (element, name) = (values.element(), op.sym_name(ctx).0);
        self.line(&format!("\n{specifiers}{} {name}[{}] = {{", element.c_name(), values.count()));
        let mut line = String::from("  ");
        for value in values.values() {
            let number = number_in_c(value, element);
            if line.len() + number.len() >= LINE_WIDTH {
                self.line(&line);
                line.truncate(2);
            }
            line.extend([&number, ","]);
        }
        self.line(&line);
        self.line("};");
    }

    fn function(&mut self, op: FuncOp) -> Result<()> {
        let ctx = self.ctx;
        self.variables = 0;
        let words = |list: Option<Vec<Attr>>| {
            list.into_iter().flatten().filter_map(|it| String::from_attr(Some(&it)))
        };
        let mut names = words(op.attr(ctx, PARAMETERS));
        let parameters = op.body(ctx).arguments(ctx).into_iter().map(|parameter| {
            let name = names.next().unwrap_or_else(|| self.fresh('v'));
            self.declare(parameter, name)
        });
        let parameters: Vec<_> = parameters.try_collect()?;
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let head = format!("{}({parameters})", op.sym_name(ctx).0);
        let head = match op.function_type(ctx).get::<FunctionType>(ctx).expect("verified").results[..]
        {
            [result] => self.declaration(result, &head)?,
            _ => format!("void {head}"),
        };
        self.braces(
            &format!("\n{}", words(op.specifiers(ctx)).chain([head]).join(" ")),
            op.body(ctx),
        )?;
        self.line("}");
        Ok(())
    }

    /// An op that is an expression: a statement, a new variable, or part of its user.
    fn value(&mut self, op: OpPtr, operands: &[Value]) -> Result<()> {
        let ctx = self.ctx;
        let expression = self.expression(op, operands)?;
        let is_inline =
            matches!(op.name(ctx), LiteralOp::NAME | GetGlobalOp::NAME | SubscriptOp::NAME)
                || op.attr(ctx, INLINE) == Some(true);
        match op.results(ctx)[..] {
            [result] if is_inline => drop(self.expressions.insert(result, expression)),
            [result] => {
                let name = self.fresh('v');
                let declaration = self.declare(result, name)?;
                self.line(&format!("{declaration} = {};", expression.0));
            }
            _ => self.line(&format!("{};", expression.0)),
        }
        Ok(())
    }

    fn expression(&self, op: OpPtr, operands: &[Value]) -> Result<(String, Binding)> {
        use Binding::{Atom, Loose, Prefix, Product, Sum};
        let ctx = self.ctx;
        let operand = |position: usize, least| self.operand(operands[position], least);
        let binary = |spelling: &str| {
            let (binding, left, right) = match spelling {
                "+" | "-" => (Sum, Sum, Product),
                "*" | "/" | "%" => (Product, Product, Prefix),
                "<<" | ">>" | "&" | "|" | "^" => (Loose, Prefix, Prefix),
                _ => (Loose, Sum, Sum),
            };
            (format!("{} {spelling} {}", operand(0, left), operand(1, right)), binding)
        };
        Ok(match op.name(ctx) {
            LiteralOp::NAME => {
                let text = LiteralOp::from_operation(op).value(ctx);
                let binding = if text.starts_with('-') { Prefix } else { Atom };
                (text, binding)
            }
            GetGlobalOp::NAME => (GetGlobalOp::from_operation(op).name(ctx).0, Atom),
            SubscriptOp::NAME => (format!("{}[{}]", operand(0, Atom), operand(1, Loose)), Atom),
            LoadOp::NAME => (operand(0, Atom), Atom),
            AddressOfOp::NAME => (format!("&{}", operand(0, Atom)), Prefix),
            CastOp::NAME => (
                format!(
                    "({}){}",
                    self.declaration(op.result(ctx).ty(ctx), "")?,
                    operand(0, Prefix)
                ),
                Prefix,
            ),
            ConditionalOp::NAME => {
                (format!("{} ? {} : {}", operand(0, Sum), operand(1, Sum), operand(2, Sum)), Loose)
            }
            CmpOp::NAME => binary(
                ["==", "!=", "<", "<=", ">", ">="]
                    [CmpOp::from_operation(op).predicate(ctx) as usize],
            ),
            CallOpaqueOp::NAME => (self.call(CallOpaqueOp::from_operation(op), operands), Atom),
            name => binary(binary_spelling(name).ok_or_else(|| {
                op.error(ctx, "is not C")
                    .remedy("lower it first, with --lower-to-pulp or --lower-to-c")
            })?),
        })
    }

    fn call(&self, op: CallOpaqueOp, operands: &[Value]) -> String {
        let argument = |arg: &Attr| match *arg {
            Attr::Number(position, Element::Index) => {
                self.whole(operands[position.as_int() as usize])
            }
            Attr::Number(value, element) => number_in_c(value, element),
            _ => Opaque::from_attr(Some(arg)).expect("verified").0,
        };
        let arguments = match op.args(self.ctx) {
            Some(args) => args.iter().map(argument).join(", "),
            None => operands.iter().map(|&operand| self.whole(operand)).join(", "),
        };
        format!("{}({arguments})", op.callee(self.ctx))
    }
}
