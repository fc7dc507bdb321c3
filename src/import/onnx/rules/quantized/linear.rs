//! Reads a tensor of floats as a sum of scaled integers, by looking back at the ops behind it.
//!
//! The integer ops are built on the way. If the search fails, they are left unused.

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::func::FuncOp;
use deeploy_dialects::ir::{Draft, dense_strides};
use deeploy_dialects::nn::{
    BroadcastOp, ConvOp, ElementwiseOp, GatherOp, MatmulOp, PoolOp, Range, ReduceOp, TransposeOp,
};
use deeploy_dialects::tensor::{ExtractSliceOp, PadOp, ReshapeOp};
use deeploy_passes::graph::only_at;
use deeploy_passes::transforms::erase_dead_ops;

use super::encoding::{centred, uniform};
use crate::import::onnx::rules::prelude::*;
use crate::import::onnx::rules::ranges::range;

/// The most ops that one search looks at, which keeps the import linear in the model's size.
const MAX_VISITS: usize = 256;
/// The greatest factor of a product: a 16-bit integer less its zero point.
const MAX_FACTOR: i128 = 1 << 16;

/// `(stored - zero_point) * scale`. The scale has the rank of the integers.
#[derive(Clone, Copy)]
pub struct Scaled {
    pub stored: Value,
    pub zero_point: i64,
    pub scale: Value,
}

impl Scaled {
    /// `stored - zero_point`
    pub fn centred(self, graph: &mut Graph<'_>) -> Option<Value> {
        let zero_point = graph.scalar(Element::I32, self.zero_point);
        centred(graph, self.stored, Some(zero_point)).ok()
    }
}

/// The sum of some terms and a constant.
#[derive(Default)]
pub struct Linear {
    pub terms: Vec<Scaled>,
    pub offset: Option<Value>,
}

impl From<Scaled> for Linear {
    fn from(term: Scaled) -> Self {
        Self { terms: vec![term], offset: None }
    }
}

/// One search through the ops behind a tensor.
pub struct Search<'g, 'a> {
    pub graph: &'g mut Graph<'a>,
    visits_left: usize,
}

impl<'g, 'a> Search<'g, 'a> {
    pub fn new(graph: &'g mut Graph<'a>) -> Self {
        Self { graph, visits_left: MAX_VISITS }
    }

    pub fn ctx(&self) -> &Context {
        self.graph.builder.ctx
    }

    /// The op behind a value, unless the search has gone on for too long.
    pub fn visit(&mut self, value: Value) -> Option<OpPtr> {
        self.visits_left = self.visits_left.checked_sub(1)?;
        value.defining_op()
    }

    /// The operands of the op behind a value, if that applies `function`.
    pub fn applied<const N: usize>(&self, function: Function, value: Value) -> Option<[Value; N]> {
        let op = value.producer::<ElementwiseOp>(self.ctx())?;
        (op.function(self.ctx()) == function).then(|| op.inputs(self.ctx()).try_into().ok())?
    }

    /// Whether an op only picks or reorders the elements of its first operand.
    pub fn moves(&self, op: OpPtr) -> bool {
        [
            ReshapeOp::NAME,
            TransposeOp::NAME,
            ExtractSliceOp::NAME,
            BroadcastOp::NAME,
            GatherOp::NAME,
        ]
        .contains(&op.name(self.ctx()))
    }

    /// A copy of `op`, from the same node, with other leading operands and another element type.
    pub fn repeat(&mut self, op: OpPtr, leading: &[Value], element: Element) -> Option<Value> {
        let ctx = self.ctx();
        let (mut draft, location) = (Draft::new(op.spec(ctx)), op.location(ctx));
        draft.operands = [leading, &op.operands(ctx)[leading.len()..]].concat();
        draft.attrs = op.attrs(ctx);
        let outer = std::mem::replace(&mut self.graph.builder.location, location);
        let copy = self.graph.compute(element, |builder, ty| {
            draft.results = vec![ty];
            builder.insert(draft).result(builder.ctx)
        });
        self.graph.builder.location = outer;
        copy.ok()
    }

    /// [`Self::repeat`] for an op that sums: in 32 bits, unless they could overflow.
    fn accumulate(&mut self, op: OpPtr, operands: &[Value]) -> Option<Value> {
        let wide = self.repeat(op, operands, Element::I64)?;
        let fits = range(self.graph, wide).fits(Element::I32);
        if fits { self.repeat(op, operands, Element::I32) } else { Some(wide) }
    }

    /// `value` as one term with no offset, and with an integer for each of its elements.
    pub fn scaled(&mut self, value: Value) -> Option<Scaled> {
        let Linear { terms, offset: None } = self.linear(value)? else { return None };
        let term = terms.into_iter().exactly_one().ok()?;
        (self.graph.shape(term.stored) == self.graph.shape(value)).then_some(term)
    }

    /// `value` as a sum of scaled integers.
    pub fn linear(&mut self, value: Value) -> Option<Linear> {
        if self.graph.known(value).is_some() {
            return Some(Linear { terms: Vec::new(), offset: Some(value) });
        }
        let op = self.visit(value).filter(|_| self.graph.element(value).is_float())?;
        let term = match op.name(self.ctx()) {
            ElementwiseOp::NAME => return self.arithmetic(op.get(self.ctx())?),
            ConvOp::NAME | MatmulOp::NAME => self.product(op),
            PoolOp::NAME | ReduceOp::NAME => self.total(op),
            PadOp::NAME => self.padded(op.get(self.ctx())?),
            _ if self.moves(op) => self.moved(op),
            _ => None,
        };
        term.map(Linear::from)
    }

    fn arithmetic(&mut self, op: ElementwiseOp) -> Option<Linear> {
        let function = op.function(self.ctx());
        let (a, b) = op.inputs(self.ctx()).into_iter().collect_tuple()?;
        let [a_is_known, b_is_known] = [a, b].map(|it| self.graph.known(it).is_some());
        match function {
            Function::Mul if !self.graph.element(a).is_float() => self.leaf(a, b).map(Linear::from),
            Function::Mul | Function::Div if b_is_known => self.times(a, function, b),
            Function::Mul if a_is_known => self.times(b, function, a),
            Function::Mul => {
                let ([a, b], [a_scale, b_scale]) = self.factors([a, b])?;
                let stored = self.accumulate(op.op(), &[a, b])?;
                self.term(stored, [a_scale, b_scale]).map(Linear::from)
            }
            Function::Add => {
                self.linear(a).and_then(|a| self.linear(b).and_then(|b| self.sum(a, b)))
            }
            Function::Sub => {
                let (a, minus_one) = (self.linear(a)?, self.graph.scalar(Element::F32, -1));
                let b = self.times(b, Function::Mul, minus_one)?;
                self.sum(a, b)
            }
            _ => None,
        }
    }

    /// A dequantisation, as [`Encoding`](super::encoding::Encoding) builds it.
    fn leaf(&mut self, centred: Value, scale: Value) -> Option<Scaled> {
        let ty = self.graph.ty(centred);
        let is_quantized = ty.element.bytes() <= 4 && ty.element != Element::Bool;
        let fits = izip!(self.graph.shape(scale), &ty.shape).all(|(a, b)| a == 1 || a == *b);
        (is_quantized && fits && self.graph.element(scale).is_float()).then_some(())?;
        let parts = self.applied(Function::Sub, centred).and_then(|[stored, zero]| {
            let Scalar::Int(zero) = uniform(self.graph, zero)? else { return None };
            let from = self.graph.ty(stored);
            let exact =
                Function::Sub.range(&[Range::of_element(from.element)?, Range::spanning([zero])]);
            let is_plain = from.shape == ty.shape && Element::I32.holds(zero, zero);
            (is_plain && exact.fits(ty.element)).then_some((stored, zero))
        });
        let (stored, zero_point) = parts.unwrap_or((centred, 0));
        Some(Scaled { stored, zero_point, scale: self.compact(scale)? })
    }

    /// `value` multiplied or divided by a constant.
    fn times(&mut self, value: Value, function: Function, factor: Value) -> Option<Linear> {
        let mut linear = self.linear(value)?;
        for part in linear.terms.iter_mut().map(|term| &mut term.scale).chain(&mut linear.offset) {
            *part = self.graph.apply(function, &[*part, factor], Element::F32).ok()?;
        }
        Some(linear)
    }

    /// The sum, with all that is constant in the offset.
    fn sum(&mut self, a: Linear, b: Linear) -> Option<Linear> {
        let (mut terms, mut constants) =
            (Vec::new(), a.offset.into_iter().chain(b.offset).collect_vec());
        for term in a.terms.into_iter().chain(b.terms) {
            if self.graph.known(term.stored).and(self.graph.known(term.scale)).is_none() {
                terms.push(term);
                continue;
            }
            let factors = [term.centred(self.graph)?, term.scale];
            constants.push(self.graph.apply(Function::Mul, &factors, Element::F32).ok()?);
        }
        let mut offset = constants.pop();
        for constant in constants {
            offset =
                Some(self.graph.apply(Function::Add, &[offset?, constant], Element::F32).ok()?);
        }
        Some(Linear { terms, offset })
    }

    /// The centred integers and the scales of two tensors that are to be multiplied.
    fn factors(&mut self, [lhs, rhs]: [Value; 2]) -> Option<([Value; 2], [Value; 2])> {
        let (rhs, lhs) = (self.scaled(rhs)?, self.scaled(lhs)?);
        let integers = [lhs.centred(self.graph)?, rhs.centred(self.graph)?];
        let are_narrow = integers.iter().all(|&it| range(self.graph, it).magnitude() <= MAX_FACTOR);
        are_narrow.then_some((integers, [lhs.scale, rhs.scale]))
    }

    fn term(&mut self, stored: Value, scales: [Value; 2]) -> Option<Scaled> {
        let scale = self.graph.apply(Function::Mul, &scales, Element::F32).ok()?;
        Some(Scaled { stored, zero_point: 0, scale })
    }

    /// A convolution or a product of matrices, whose scales do not vary within a sum.
    fn product(&mut self, op: OpPtr) -> Option<Scaled> {
        let (integers, [left, mut right]) =
            self.factors(op.operands(self.ctx()).try_into().ok()?)?;
        let (lefts, rights) = (self.graph.shape(left), self.graph.shape(right));
        let rank = lefts.len();
        if let Some(conv) = op.get::<ConvOp>(self.ctx()) {
            lefts[1..].iter().chain(&rights[1..]).all(|&size| size == 1).then_some(())?;
            let channels = only_at(conv.axes(self.ctx()).0, rights[0], 1, rank);
            right = self.graph.reshape(right, &channels).ok()?;
        } else if (lefts[rank - 1], rights[rank - 2]) != (1, 1) {
            return None;
        }
        let sums = self.accumulate(op, &integers)?;
        self.term(sums, [left, right])
    }

    /// The first operand of an op, as one term.
    fn source(&mut self, op: OpPtr) -> Option<Scaled> {
        self.scaled(op.operands(self.ctx())[0])
    }

    /// A sum over windows or axes.
    fn total(&mut self, op: OpPtr) -> Option<Scaled> {
        let ctx = self.ctx();
        (op.attr(ctx, "function") == Some(Function::Add)).then_some(())?;
        let term = self.source(op).filter(|term| self.graph.ty(term.scale).count() == 1)?;
        let centred = term.centred(self.graph)?;
        (range(self.graph, centred).magnitude() <= MAX_FACTOR).then_some(())?;
        Some(Scaled { stored: self.accumulate(op, &[centred])?, zero_point: 0, ..term })
    }

    fn padded(&mut self, pad: PadOp) -> Option<Scaled> {
        pad.padding(self.ctx()).filter(|value| value.as_float() == 0.0)?;
        let term = self.source(pad.op())?;
        self.graph.element(term.stored).holds(term.zero_point, term.zero_point).then_some(())?;
        let (low, high) = (pad.static_low(self.ctx()), pad.static_high(self.ctx()));
        let mut axes = izip!(self.graph.shape(term.scale), &low, &high);
        axes.all(|(scales, low, high)| scales == 1 || low + high == 0).then_some(())?;
        Some(Scaled {
            stored: self.graph.pad(term.stored, low, high, term.zero_point.into()).ok()?,
            ..term
        })
    }

    /// The scales go where their integers go.
    fn moved(&mut self, op: OpPtr) -> Option<Scaled> {
        let term = self.source(op)?;
        let stored = self.repeat(op, &[term.stored], self.graph.element(term.stored))?;
        let scale = if self.graph.ty(term.scale).count() == 1 {
            self.graph.reshape(term.scale, &vec![1; self.graph.rank(stored)]).ok()?
        } else {
            let scales = self.graph.broadcast(term.scale, self.graph.shape(term.stored)).ok()?;
            let scales = self.repeat(op, &[scales], Element::F32)?;
            self.compact(scales)?
        };
        Some(Scaled { stored, scale, ..term })
    }

    /// Known scales, with size 1 along each axis on which they do not vary.
    fn compact(&mut self, mut scales: Value) -> Option<Value> {
        for axis in 0..self.graph.rank(scales) {
            let Some(values) = self.graph.known(scales) else { break };
            let (size, stride) = (values.shape()[axis], dense_strides(values.shape())[axis]);
            let repeats = |at: i64| values.get(at) == values.get(at - at / stride % size * stride);
            if size > 1 && (0..values.count()).all(repeats) {
                scales = self.graph.narrow(scales, axis, 0, 1).ok()?;
            }
        }
        Some(scales)
    }
}

/// Computes in integers the convolutions and products of dequantised tensors that no
/// quantisation has replaced, because their results are needed as floats.
pub fn use_integer_products(ctx: &mut Context, module: ModuleOp) -> Result<()> {
    for function in module.members::<FuncOp>(ctx) {
        for op in function.body(ctx).ops(ctx) {
            if !op.is::<ConvOp>(ctx) && !op.is::<MatmulOp>(ctx) {
                continue;
            }
            let (floats, mut graph) = (op.result(ctx), Graph { builder: Builder::before(ctx, op) });
            if let Some(Scaled { stored, scale, .. }) = Search::new(&mut graph).scaled(floats) {
                let product = graph.apply(Function::Mul, &[stored, scale], Element::F32)?;
                op.replace(ctx, &[product]);
            }
        }
        erase_dead_ops(ctx, function)?;
    }
    Ok(())
}
