//! Arithmetic on tensors, written with Rust's operators.

use std::cell::RefCell;
use std::ops;

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{ElementwiseOp, Function, GatherOp};

use super::Graph;

/// A tensor in a [formula](Graph::formula). Operands broadcast as NumPy's do, and integers are
/// exact in 64 bits; `narrow-types` later finds the types that they need.
#[derive(Clone, Copy)]
pub struct Term<'f> {
    sheet: &'f dyn Sheet,
    value: Value,
}

/// Where the ops of a formula go. It keeps the first error, so that operators need return none.
trait Sheet {
    fn write(&self, build: &mut dyn FnMut(&mut Graph<'_>) -> Result<Value>) -> Option<Value>;
}

impl Sheet for RefCell<Result<&mut Graph<'_>>> {
    fn write(&self, build: &mut dyn FnMut(&mut Graph<'_>) -> Result<Value>) -> Option<Value> {
        let mut state = self.borrow_mut();
        build(state.as_mut().ok()?).map_err(|error| *state = Err(error)).ok()
    }
}

/// What a [`Term`] combines with: another, a tensor or a number.
pub trait Operand: Copy {
    /// The operand as a tensor.
    fn tensor_in(self, graph: &mut Graph<'_>) -> Value;
}

impl Operand for Term<'_> {
    fn tensor_in(self, _: &mut Graph<'_>) -> Value {
        self.value
    }
}

impl Operand for Value {
    fn tensor_in(self, _: &mut Graph<'_>) -> Value {
        self
    }
}

impl Operand for i64 {
    fn tensor_in(self, graph: &mut Graph<'_>) -> Value {
        graph.scalar(Element::narrowest(self, self), self)
    }
}

impl Operand for f32 {
    fn tensor_in(self, graph: &mut Graph<'_>) -> Value {
        graph.scalar(Element::F32, self)
    }
}

impl Graph<'_> {
    /// What `body` computes from `inputs`, [converted](Element::convert) to `element`.
    pub fn formula<const N: usize>(
        &mut self,
        inputs: [Value; N],
        element: Element,
        body: impl for<'f> FnOnce([Term<'f>; N]) -> Term<'f>,
    ) -> Result<Value> {
        let sheet = RefCell::new(Ok(&mut *self));
        let result = body(inputs.map(|value| Term { sheet: &sheet, value })).value;
        sheet.into_inner()?;
        let (ctx, ty) = (&*self.builder.ctx, self.ty(result));
        let is_exact = result.producer::<GatherOp>(ctx).is_some()
            || result.producer::<ElementwiseOp>(ctx).is_some() && ty.element == Element::I64;
        if is_exact && !inputs.contains(&result) && result.users(ctx).is_empty() {
            // The last op converts by itself.
            result.set_type(ctx, TensorType { element, ..ty }.handle(ctx));
        }
        self.cast(result, element)
    }

    /// [`Self::apply`], with a result type that holds the result.
    fn apply_exactly(&mut self, function: Function, operands: &[Value]) -> Result<Value> {
        let numbers = &operands[usize::from(function == Function::Select)..];
        let has_floats = numbers.iter().any(|&value| self.element(value).is_float());
        let element = match function {
            _ if function.is_comparison() => Element::Bool,
            _ if has_floats || function.needs_floats() => Element::F32,
            _ => Element::I64,
        };
        self.apply(function, operands, element)
    }
}

impl Term<'_> {
    /// Whatever `build` makes of this tensor.
    pub fn then(self, mut build: impl FnMut(&mut Graph<'_>, Value) -> Result<Value>) -> Self {
        let value = self.sheet.write(&mut |graph| build(graph, self.value));
        Self { value: value.unwrap_or(self.value), ..self }
    }

    /// `operand` as a term of the same formula.
    pub fn lift(self, operand: impl Operand) -> Self {
        self.then(|graph, _| Ok(operand.tensor_in(graph)))
    }

    /// A function of one operand.
    pub fn map(self, function: Function) -> Self {
        self.then(|graph, value| graph.apply_exactly(function, &[value]))
    }

    /// A function of two operands.
    pub fn zip(self, function: Function, other: impl Operand) -> Self {
        let other = self.lift(other).value;
        self.then(|graph, value| graph.apply_exactly(function, &[value, other]))
    }

    /// `if_true` where this is not zero, and elsewhere `if_false`.
    pub fn select(self, if_true: impl Operand, if_false: impl Operand) -> Self {
        let operands = [self.value, self.lift(if_true).value, self.lift(if_false).value];
        self.then(|graph, _| graph.apply_exactly(Function::Select, &operands))
    }

    /// 1 where this is less than `other`, and elsewhere 0.
    pub fn less(self, other: impl Operand) -> Self {
        self.zip(Function::Less, other)
    }

    /// 1 where this equals `other`, and elsewhere 0.
    pub fn equals(self, other: impl Operand) -> Self {
        self.zip(Function::Equal, other)
    }

    /// The lesser of the two.
    pub fn min(self, other: impl Operand) -> Self {
        self.zip(Function::Min, other)
    }

    /// The greater of the two.
    pub fn max(self, other: impl Operand) -> Self {
        self.zip(Function::Max, other)
    }

    /// The nearest value from `min` to `max`.
    pub fn clamp(self, min: impl Operand, max: impl Operand) -> Self {
        self.max(min).min(max)
    }

    /// The values [converted](Element::convert) to `element`: integers wrap.
    pub fn cast(self, element: Element) -> Self {
        self.then(|graph, value| graph.cast(value, element))
    }

    /// The reduction along the last axis, which keeps size 1.
    pub fn reduce_rows(self, function: Function) -> Self {
        self.then(|graph, value| {
            let ty = graph.ty(value);
            let element = if ty.element.is_float() { ty.element } else { Element::I64 };
            graph.reduce(function, value, vec![ty.rank() as i64 - 1], element)
        })
    }

    /// The entries of `table` at these positions, which are clamped to it.
    pub fn index_into(self, table: impl Operand) -> Self {
        let table = self.lift(table).value;
        self.then(|graph, positions| graph.gather(table, positions, 0))
    }

    /// A scalar `function` of integers from `min` to `max`, worked out at compile time: a table,
    /// unless a straight line, cut off at both ends, gives the same values.
    pub fn tabulated(self, min: i64, max: i64, function: impl FnOnce(Self) -> Self) -> Self {
        let mut results = None;
        let arguments = Dense::new(vec![max - min + 1], Element::I64, min..=max);
        let table = function(self.then(|graph, _| Ok(graph.constant(arguments.clone()))));
        let table = table.then(|graph, table| {
            let values = graph.known(table).ok_or("a table needs constant parameters")?;
            if values.element().is_float() {
                return Ok(table);
            }
            let ints = results.insert(values.ints().collect::<Vec<_>>());
            let (least, greatest) = extremes(ints);
            graph.cast(table, Element::narrowest(least, greatest))
        });
        let Some(line) = results.and_then(|results| Line::through(min, &results)) else {
            return (self - min).index_into(table);
        };
        let mut term = if line.slope == 1 { self } else { self * line.slope };
        term = if line.offset == 0 { term } else { term + line.offset };
        term = line.floor.map_or(term, |floor| term.max(floor));
        line.ceiling.map_or(term, |ceiling| term.min(ceiling))
    }

    /// A scalar `function`, which is [tabulated](Self::tabulated) if this has 8 bits.
    pub fn mapped(self, function: impl FnOnce(Self) -> Self) -> Self {
        let mut limits = None;
        self.then(|graph, value| {
            let element = graph.element(value);
            limits = element.limits().filter(|_| element.bytes() == 1);
            Ok(value)
        });
        match limits {
            Some((min, max)) => self.tabulated(min, max, function),
            None => function(self),
        }
    }
}

fn extremes(values: &[i64]) -> (i64, i64) {
    values.iter().fold((i64::MAX, i64::MIN), |(min, max), &it| (min.min(it), max.max(it)))
}

/// `slope * x + offset`, kept between a floor and a ceiling where it would pass them.
struct Line {
    slope: i64,
    offset: i64,
    floor: Option<i64>,
    ceiling: Option<i64>,
}

impl Line {
    /// The line that gives `results` at `first`, `first + 1` and so on, if there is one.
    fn through(first: i64, results: &[i64]) -> Option<Self> {
        let (least, greatest) = extremes(results);
        if !Element::I32.holds(least, greatest) {
            return None;
        }
        let (x, pair) = (first..).zip(results.windows(2)).find(|(_, pair)| pair[0] != pair[1])?;
        let slope = pair[1] - pair[0];
        let offset = pair[0] - slope * x;
        let line: Vec<_> = (first..).take(results.len()).map(|x| slope * x + offset).collect();
        let (lowest, highest) = extremes(&line);
        line.iter().map(|y| y.clamp(&least, &greatest)).eq(results).then(|| Self {
            slope,
            offset,
            floor: (lowest < least).then_some(least),
            ceiling: (highest > greatest).then_some(greatest),
        })
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident = $function:ident for $($number:ty),+;)+) => {$(
        impl<T: Operand> ops::$trait<T> for Term<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.zip(Function::$function, other)
            }
        }

        $(impl<'f> ops::$trait<Term<'f>> for $number {
            type Output = Term<'f>;

            fn $method(self, term: Term<'f>) -> Term<'f> {
                term.lift(self).zip(Function::$function, term)
            }
        })+
    )+};
}

operators! {
    Add::add = Add for i64, f32;
    Sub::sub = Sub for i64, f32;
    Mul::mul = Mul for i64, f32;
    Div::div = Div for i64, f32;
    BitAnd::bitand = And for i64;
    Shl::shl = Shl for i64;
    Shr::shr = Shr for i64;
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1
    }
}
