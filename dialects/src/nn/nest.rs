//! An op's meaning as a loop nest: an iteration space, and a formula for each element.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Affine, Function, Range, as_computation};
use crate::arith;
use crate::ir::prelude::*;

/// A node of a [`LoopNest`]'s formula. A node's operands have smaller numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub usize);

/// One step of a formula. Its value is an integer or a float, never either.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A number.
    Constant(Scalar),
    /// A function of the loop counters.
    Index(Affine),
    /// An element of an operand.
    Read {
        /// The position in [`LoopNest::operands`].
        operand: usize,
        /// The index along each axis.
        at: Vec<Id>,
        /// The value outside the operand, if an index can be outside.
        outside: Option<Scalar>,
    },
    /// A function of other nodes.
    Apply(Function, Vec<Id>),
    /// Another node, [converted](Element::convert).
    Convert(Element, Id),
    /// The outcome of the [`Reduction`].
    Reduced,
}

impl Node {
    /// The nodes that this one is computed from.
    pub fn operands(&self) -> &[Id] {
        match self {
            Self::Read { at: operands, .. } | Self::Apply(_, operands) => operands,
            Self::Convert(_, operand) => std::slice::from_ref(operand),
            Self::Constant(_) | Self::Index(_) | Self::Reduced => &[],
        }
    }
}

/// The inner loops of a nest, which combine one term for each of their points.
#[derive(Clone, Debug, PartialEq)]
pub struct Reduction {
    /// Combines the value so far with the next term.
    pub function: Function,
    /// The value before the first term.
    pub initial: Scalar,
    /// The term.
    pub term: Id,
    /// The [`Node::Reduced`].
    pub outcome: Id,
}

/// `for each index of the result: result[index] = formula`, with at most one reduction inside.
#[derive(Clone, Debug)]
pub struct LoopNest {
    /// The tensors that the formula reads.
    pub operands: Vec<Value>,
    /// The extent of each loop: first the result's axes, then the reduction's.
    pub extents: Vec<i64>,
    /// The type of the result.
    pub result_type: TensorType,
    /// The inner loops, if any.
    pub reduction: Option<Reduction>,
    /// The element of the result.
    pub result: Id,
    /// Each node, with its range if it is an integer.
    nodes: Vec<(Node, Option<Range>)>,
}

impl LoopNest {
    /// The nest of a verified op, if it is a [`Computation`](super::Computation).
    pub fn of(ctx: &Context, op: OpPtr) -> Option<Self> {
        Self::with_ranges(ctx, op, &|_| None)
    }

    /// The same, where `ranges` may know more about an operand than its type says.
    pub fn with_ranges(
        ctx: &Context,
        op: OpPtr,
        ranges: &dyn Fn(Value) -> Option<Range>,
    ) -> Option<Self> {
        as_computation(ctx, op, |_| ())?;
        let operands = op.operands(ctx).into_iter().unique().collect();
        Some(NestBuilder::describe(ctx, operands, op.result(ctx), ranges).expect("verified"))
    }

    /// The nest of the value that a block yields. Its operands are the block's arguments.
    pub fn of_block(
        ctx: &Context,
        block: Block,
        ranges: &dyn Fn(Value) -> Option<Range>,
    ) -> Verdict<Self> {
        NestBuilder::describe(ctx, block.arguments(ctx), block.yielded(ctx)[0], ranges)
    }

    /// The number of the result's axes.
    pub fn rank(&self) -> usize {
        self.result_type.rank()
    }

    /// The number of nodes.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// A node.
    #[inline]
    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id.0].0
    }

    /// The values that a node can take, or `None` if it is a float.
    pub fn range(&self, id: Id) -> Option<Range> {
        self.nodes[id.0].1
    }

    /// The node as a function of the counters, if it is one.
    pub fn affine(&self, id: Id) -> Option<Affine> {
        match self.node(id) {
            Node::Index(affine) => Some(affine.clone()),
            Node::Constant(Scalar::Int(value)) => Some(Affine::constant(*value)),
            _ => None,
        }
    }

    /// The node to store: the result, short of a last wrap that storing an integer does anyway.
    pub fn stored(&self) -> Id {
        let element = self.result_type.element;
        let wraps = !element.is_float() && element != Element::Bool;
        match *self.node(self.result) {
            Node::Convert(to, wide) if wraps && to == element && self.range(wide).is_some() => wide,
            _ => self.result,
        }
    }

    /// Whether `at` is the index of the result's element.
    pub fn is_result_index(&self, at: &[Id]) -> bool {
        let own =
            |axis| if self.extents[axis] == 1 { Affine::default() } else { Affine::counter(axis) };
        at.iter().map(|&id| self.affine(id)).eq((0..self.rank()).map(|axis| Some(own(axis))))
    }

    /// The nodes that `root` is computed from, then `root`.
    pub fn steps(&self, root: Id) -> Vec<Id> {
        let mut needed = vec![false; root.0 + 1];
        needed[root.0] = true;
        for id in (0..=root.0).rev() {
            if needed[id] {
                self.node(Id(id)).operands().iter().for_each(|operand| needed[operand.0] = true);
            }
        }
        needed.into_iter().positions(|is_needed| is_needed).map(Id).collect()
    }

    /// For each node, whether it changes from one term of the reduction to the next.
    pub fn varies_in_reduction(&self) -> Vec<bool> {
        let mut varies = Vec::with_capacity(self.size());
        for (node, _) in &self.nodes {
            varies.push(match node {
                Node::Index(affine) => affine.terms.iter().any(|term| term.axis >= self.rank()),
                _ => node.operands().iter().any(|operand| varies[operand.0]),
            });
        }
        varies
    }

    /// The index of each read of an operand that counts, and its value outside the operand.
    pub fn reads_of(&self, operand: usize) -> Vec<(&[Id], Option<Scalar>)> {
        let roots = self.reduction.iter().map(|reduction| reduction.term).chain([self.result]);
        let steps = roots.flat_map(|root| self.steps(root)).sorted().dedup();
        let reads = steps.filter_map(|id| match self.node(id) {
            Node::Read { operand: read, at, outside } if *read == operand => {
                Some((&at[..], *outside))
            }
            _ => None,
        });
        reads.collect()
    }
}

/// Builds a [`LoopNest`]. Equal nodes are shared, and what the ranges decide is folded.
pub struct NestBuilder<'a> {
    /// The context that owns the ops.
    pub ctx: &'a Context,
    nest: LoopNest,
    ranges: &'a dyn Fn(Value) -> Option<Range>,
    known: FxHashMap<Node, Id>,
    inlined: FxHashMap<(Value, Vec<Id>), Id>,
    /// Block arguments that stand for values outside their region.
    aliases: FxHashMap<Value, Value>,
    is_reducing: bool,
    broken_rule: Option<&'static str>,
}

/// Formulas are built by recursion, and reads at different indices are not shared.
const MAX_NODES: usize = 20_000;

impl<'a> NestBuilder<'a> {
    fn describe(
        ctx: &'a Context,
        operands: Vec<Value>,
        result: Value,
        ranges: &'a dyn Fn(Value) -> Option<Range>,
    ) -> Verdict<LoopNest> {
        let result_type = result.tensor(ctx);
        let extents = result_type.shape.clone();
        let nest = LoopNest {
            operands,
            extents,
            result_type,
            reduction: None,
            result: Id(0),
            nodes: Vec::new(),
        };
        let mut builder = Self {
            ctx,
            nest,
            ranges,
            known: FxHashMap::default(),
            inlined: FxHashMap::default(),
            aliases: FxHashMap::default(),
            is_reducing: false,
            broken_rule: None,
        };
        let at: Vec<_> =
            (0..builder.nest.rank()).map(|axis| builder.index(Affine::counter(axis))).collect();
        builder.nest.result = builder.read(result, &at);
        builder.broken_rule.map_or(Ok(builder.nest), |rule| Err(rule.into()))
    }

    fn push(&mut self, node: Node, range: Option<Range>) -> Id {
        let node = match range {
            Some(range) if range.min == range.max => Node::Constant(range.min.into()),
            _ => node,
        };
        let nodes = &mut self.nest.nodes;
        *self.known.entry(node).or_insert_with_key(|node| {
            nodes.push((node.clone(), range));
            Id(nodes.len() - 1)
        })
    }

    /// The values that a node can take, or `None` if it is a float.
    pub fn range(&self, id: Id) -> Option<Range> {
        self.nest.range(id)
    }

    /// A number.
    pub fn constant(&mut self, value: impl Into<Scalar>) -> Id {
        let value = value.into();
        self.push(
            Node::Constant(value),
            (!value.is_float()).then(|| Range::spanning([value.as_int()])),
        )
    }

    /// The value of a node that is a number.
    pub fn as_constant(&self, id: Id) -> Option<Scalar> {
        match self.nest.node(id) {
            Node::Constant(value) => Some(*value),
            _ => None,
        }
    }

    fn index(&mut self, affine: Affine) -> Id {
        let range = affine.range(&self.nest.extents);
        self.push(Node::Index(affine), Some(range))
    }

    /// `constant + sum of factor * node`
    pub fn linear(&mut self, constant: i64, terms: &[(i64, Id)]) -> Id {
        terms.iter().fold(self.constant(constant), |sum, &(factor, id)| {
            let term = self.apply_to(Function::Mul, id, factor);
            self.apply(Function::Add, &[sum, term])
        })
    }

    /// A function of a node and a number.
    pub fn apply_to(&mut self, function: Function, left: Id, right: impl Into<Scalar>) -> Id {
        let right = self.constant(right);
        self.apply(function, &[left, right])
    }

    /// `(value * multiplier + addend) >> shift`, with a constant multiplier's factors of two
    /// cancelled, which keeps the product narrow.
    pub fn scale(&mut self, value: Id, multiplier: Id, addend: Id, shift: Id) -> Id {
        let constant = |id| self.as_constant(id).map(Scalar::as_int);
        let twos = match (constant(multiplier), constant(shift)) {
            (Some(multiplier), Some(shift @ 0..=63)) => {
                shift.min(multiplier.trailing_zeros().into())
            }
            _ => 0,
        };
        let [multiplier, addend] =
            [multiplier, addend].map(|id| self.apply_to(Function::Shr, id, twos));
        let shift = self.apply_to(Function::Sub, shift, twos);
        let product = self.apply(Function::Mul, &[value, multiplier]);
        let sum = self.apply(Function::Add, &[product, addend]);
        self.apply(Function::Shr, &[sum, shift])
    }

    /// A node held within `min..=max`.
    pub fn clamp(&mut self, id: Id, min: i64, max: i64) -> Id {
        let raised = self.apply_to(Function::Max, id, min);
        self.apply_to(Function::Min, raised, max)
    }

    /// A function of nodes.
    pub fn apply(&mut self, function: Function, operands: &[Id]) -> Id {
        let mut operands = operands.to_vec();
        let values = usize::from(function == Function::Select)..;
        if function == Function::Select && self.range(operands[0]).is_none() {
            operands[0] = self.convert(Element::Bool, operands[0]);
        }
        let is_float = function.needs_floats()
            || operands[values.clone()].iter().any(|&id| self.range(id).is_none());
        if is_float {
            for operand in &mut operands[values] {
                *operand = self.convert(Element::F32, *operand);
            }
        }
        if let Some(values) =
            operands.iter().map(|&id| self.as_constant(id)).collect::<Option<Vec<_>>>()
        {
            return self.constant(function.apply(&values));
        }
        if let Some(simpler) = self.simplify(function, &operands) {
            return simpler;
        }
        let range = match operands.iter().map(|&id| self.range(id)).collect::<Option<Vec<_>>>() {
            Some(ranges) => Some(function.range(&ranges)),
            None => function.is_comparison().then_some(Range { min: 0, max: 1 }),
        };
        self.push(Node::Apply(function, operands), range)
    }

    fn simplify(&mut self, function: Function, operands: &[Id]) -> Option<Id> {
        use Function::*;
        let (left, right) = match *operands {
            [only] => return (function == Function::Identity).then_some(only),
            [left, right] => (left, right),
            [_, if_true, if_false] if if_true == if_false => return Some(if_true),
            _ => {
                return Some(
                    operands[if self.as_constant(operands[0])?.as_int() != 0 { 1 } else { 2 }],
                );
            }
        };
        let (a, b) = (self.range(left)?, self.range(right)?);
        let is = |range: Range, value| range.is_within(value, value);
        match function {
            Min | Max | And | Or if left == right => return Some(left),
            Sub | Xor | Rem | Less if left == right => return Some(self.constant(0)),
            Equal | LessOrEqual if left == right => return Some(self.constant(1)),
            Add | Sub | Or | Xor | Shl | Shr if is(b, 0) => return Some(left),
            Mul | Div | FloorDiv if is(b, 1) => return Some(left),
            Min if a.max <= b.min => return Some(left),
            Max if a.min >= b.max => return Some(left),
            Add | Or | Xor if is(a, 0) => return Some(right),
            Mul if is(a, 1) => return Some(right),
            Min if b.max <= a.min => return Some(right),
            Max if b.min >= a.max => return Some(right),
            _ => {}
        }
        let (a, b) = (self.nest.affine(left)?, self.nest.affine(right)?);
        let affine = match function {
            Add => a.plus(1, &b),
            Sub => a.plus(-1, &b),
            Mul if b.terms.is_empty() => Affine::default().plus(b.constant, &a),
            FloorDiv if b.terms.is_empty() => a.floor_div(b.constant),
            _ => None,
        };
        Some(self.index(affine?))
    }

    /// A node [converted](Element::convert) to `element`.
    pub fn convert(&mut self, element: Element, id: Id) -> Id {
        if let Some(value) = self.as_constant(id) {
            return self.constant(element.convert(value));
        }
        if self.range(id).map_or(element.is_float(), |range| range.fits(element)) {
            return id;
        }
        self.push(Node::Convert(element, id), Range::of_element(element))
    }

    /// Combines `term` over loops of the given extents; `term` gets their counters.
    pub fn reduce(
        &mut self,
        function: Function,
        extents: &[i64],
        term: impl FnOnce(&mut Self, &[Id]) -> Id,
    ) -> Id {
        if std::mem::replace(&mut self.is_reducing, true) {
            self.broken_rule = Some("holds more than one reduction");
        }
        let first = self.nest.extents.len();
        self.nest.extents.extend(extents);
        let counters: Vec<_> = (first..self.nest.extents.len())
            .map(|axis| self.index(Affine::counter(axis)))
            .collect();
        let term = term(self, &counters);
        let range = self.range(term);
        let initial = function.neutral(range).expect("verified to be a reducing function");
        let count = extents.iter().fold(1i64, |count, &extent| count.saturating_mul(extent));
        if count <= 1 {
            self.nest.extents.truncate(first);
            return if count == 0 { self.constant(initial) } else { term };
        }
        let range = range.map(|range| match function {
            Function::Add => Function::Mul.range(&[range, Range::spanning([0, count])]),
            Function::Mul => Range::ANY,
            _ => range,
        });
        let outcome = self.push(Node::Reduced, range);
        self.nest.reduction = Some(Reduction { function, initial, term, outcome });
        outcome
    }

    /// Makes reads of the block argument `argument` read `value`.
    pub fn alias(&mut self, argument: Value, value: Value) {
        self.aliases.insert(argument, value);
    }

    /// The element of `tensor` at an index that is inside it.
    pub fn read(&mut self, tensor: Value, at: &[Id]) -> Id {
        self.read_or(tensor, at, None)
    }

    /// The element of `tensor` at an index of the result, where its axes of size 1 repeat.
    pub fn read_broadcast(&mut self, tensor: Value, at: &[Id]) -> Id {
        let (shape, zero) = (tensor.tensor(self.ctx).shape, self.constant(0));
        let at: Vec<_> =
            shape.iter().zip(at).map(|(&size, &id)| if size == 1 { zero } else { id }).collect();
        self.read(tensor, &at)
    }

    /// The element of `tensor` at `at`, or `outside` if there is none.
    pub fn read_or(&mut self, tensor: Value, at: &[Id], outside: Option<Scalar>) -> Id {
        let tensor = std::iter::successors(Some(tensor), |it| self.aliases.get(it).copied())
            .last()
            .unwrap_or(tensor);
        let ty = tensor.tensor(self.ctx);
        let outside = outside
            .map(|value| if ty.element.is_float() { value.as_float().into() } else { value });
        if ty.count() == 0 {
            return self.constant(outside.unwrap_or(ty.element.convert(Scalar::Int(0))));
        }
        let stays_inside =
            |(&id, &size): (&Id, &i64)| self.range(id).is_some_and(|it| it.is_within(0, size - 1));
        let outside = outside.filter(|_| !at.iter().zip(&ty.shape).all(stays_inside));
        let values = arith::known::<Dense>(self.ctx, tensor);
        let splat = values.as_ref().and_then(Dense::as_splat);
        if let (Some(value), None) = (splat, outside) {
            return self.constant(value);
        }
        if let Some(operand) = self.nest.operands.iter().position(|&operand| operand == tensor) {
            let known = (self.ranges)(tensor).or_else(|| Range::of_values(values.as_ref()?));
            let range = known.or(Range::of_element(ty.element));
            let range = range.map(|range| {
                outside.map_or(range, |it| range.union(Range::spanning([it.as_int()])))
            });
            return self.push(Node::Read { operand, at: at.to_vec(), outside }, range);
        }
        match outside {
            None => self.inline(tensor, at),
            Some(outside) => {
                let clamped: Vec<_> = at
                    .iter()
                    .zip(&ty.shape)
                    .map(|(&id, size)| self.clamp(id, 0, size - 1))
                    .collect();
                let (inside, value) = (self.is_inside(at, &ty.shape), self.read(tensor, &clamped));
                let outside = self.constant(outside);
                self.apply(Function::Select, &[inside, value, outside])
            }
        }
    }

    /// Whether `at` is an index of a tensor of `shape`.
    pub fn is_inside(&mut self, at: &[Id], shape: &[i64]) -> Id {
        let (zero, mut inside) = (self.constant(0), self.constant(1));
        for (&id, &size) in at.iter().zip(shape) {
            let tests = [
                self.apply(Function::LessOrEqual, &[zero, id]),
                self.apply_to(Function::Less, id, size),
            ];
            inside = tests
                .iter()
                .fold(inside, |inside, &test| self.apply(Function::Min, &[inside, test]));
        }
        inside
    }

    /// Substitutes the formula of the op that computes `tensor`.
    fn inline(&mut self, tensor: Value, at: &[Id]) -> Id {
        let key = (tensor, at.to_vec());
        if let Some(&id) = self.inlined.get(&key) {
            return id;
        }
        let ctx = self.ctx;
        let producer = tensor.defining_op().filter(|_| self.nest.size() < MAX_NODES);
        let formula = producer.and_then(|op| as_computation(ctx, op, |it| it.element_at(self, at)));
        let Some(formula) = formula else {
            self.broken_rule =
                Some("must hold only splats and a few ops that describe their elements");
            return self.constant(0);
        };
        let id = self.convert(tensor.tensor(ctx).element, formula);
        self.inlined.insert(key, id);
        id
    }
}
