//! The part of an operand that a tile of the result reads.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{Affine, LoopNest};
use itertools::Itertools;

use crate::index::{Index, ceil_div};

/// The indices along one axis of an operand that a tile reads.
#[derive(Clone, Debug)]
pub struct Span {
    /// The first index, as a function of the tile's origin.
    start: Affine,
    /// The number of indices for a tile of one element.
    least: i64,
    /// The size of the axis, if the span could leave it and must be moved back inside.
    bound: Option<i64>,
}

impl Span {
    fn whole(size: i64) -> Self {
        Self { start: Affine::default(), least: size, bound: None }
    }

    fn following(axis: usize) -> Self {
        Self { start: Affine::counter(axis), least: 1, bound: None }
    }

    /// The span that holds every one of `indices`, if they all move alike, and forwards.
    fn covering(nest: &LoopNest, indices: &[Option<Affine>]) -> Option<Self> {
        let (mut moving, mut reaches) = (Vec::new(), Vec::new());
        for index in indices {
            let Affine { constant, terms } = index.clone()?;
            let (outer, inner): (Vec<_>, _) =
                terms.into_iter().partition(|term| term.axis < nest.rank());
            moving.push(outer);
            reaches.push(Affine { constant, terms: inner }.range(&nest.extents));
        }
        let terms = moving.into_iter().all_equal_value().ok()?;
        let reach = reaches.into_iter().reduce(|a, b| a.union(b))?;
        let start = terms
            .iter()
            .all(|term| term.factor > 0)
            .then_some(Affine { constant: reach.min, terms })?;
        Some(Self { start, least: reach.max - reach.min + 1, bound: None })
    }

    /// Whether the span moves when the tile moves along an axis that `moves` picks.
    pub fn follows(&self, moves: impl Fn(usize) -> bool) -> bool {
        self.start.terms.iter().any(|term| moves(term.axis))
    }

    /// The number of indices for a tile of a result of `extents`.
    pub fn size(&self, tile: &[i64], extents: &[i64]) -> i64 {
        let size = self.start.terms.iter().fold(self.least, |size, term| {
            let last = tile[term.axis] - 1;
            let starts_anywhere = tile[term.axis] < extents[term.axis];
            size + term.factor
                * if starts_anywhere { ceil_div(last, term.divisor) } else { last / term.divisor }
        });
        self.bound.map_or(size, |bound| size.min(bound))
    }

    /// The first index for the tile at `origin`, given the span's [size](Self::size).
    pub fn start(&self, builder: &mut Builder<'_>, origin: &[Index], size: i64) -> Index {
        match self.bound {
            Some(bound) if bound == size => Index::default(),
            Some(bound) => Index::of(builder, &self.start, origin)
                .at_least(builder, 0)
                .at_most(builder, bound - size),
            None => Index::of(builder, &self.start, origin),
        }
    }
}

/// The box of an operand that a tile reads.
#[derive(Clone, Debug)]
pub struct Window {
    /// One for each axis of the operand.
    pub spans: Vec<Span>,
    /// Whether some index depends on data, so that little of the box is read.
    pub is_sparse: bool,
}

impl Window {
    /// The tile itself.
    pub fn tile(rank: usize) -> Self {
        Self { spans: (0..rank).map(Span::following).collect(), is_sparse: false }
    }

    /// The rows of a matrix that go with the tile's indices along `axis`.
    pub fn rows(axis: usize, columns: i64) -> Self {
        Self { spans: vec![Span::following(axis), Span::whole(columns)], is_sparse: false }
    }

    fn of(nest: &LoopNest, operand: usize, shape: &[i64]) -> Self {
        let reads = nest.reads_of(operand).into_iter().map(|(at, _)| at).collect_vec();
        let is_sparse = reads.iter().copied().flatten().any(|&id| nest.affine(id).is_none());
        let span = |(axis, &size): (usize, &i64)| {
            let indices = reads.iter().map(|at| nest.affine(at[axis])).collect_vec();
            Span::covering(nest, &indices).unwrap_or(Span::whole(size))
        };
        let mut spans = shape.iter().enumerate().map(span).collect_vec();
        for (span, &size) in spans.iter_mut().zip(shape) {
            // A span's size is rounded up where it follows a quotient.
            span.bound = span.start.terms.iter().any(|term| term.divisor > 1).then_some(size);
        }
        Self { spans, is_sparse }
    }

    /// The window on an operand of `shape`, kept inside it. It has the same size for every tile:
    /// at an edge it is moved, not cut.
    pub fn inside(nest: &LoopNest, operand: usize, shape: &[i64]) -> Self {
        let mut window = Self::of(nest, operand, shape);
        for (span, &size) in window.spans.iter_mut().zip(shape) {
            if !span.start.range(&nest.extents).is_within(0, size - span.least) {
                span.bound = Some(size);
            }
        }
        window
    }

    /// The window on an operand whose border holds whatever is read outside it.
    pub fn bordered(nest: &LoopNest, operand: usize, shape: &[i64], overread: &[i64]) -> Self {
        let mut window = Self::of(nest, operand, shape);
        window.spans.iter_mut().zip(overread).for_each(|(span, overread)| span.least += overread);
        window
    }

    /// The size along each axis for a tile of a result of `extents`.
    pub fn sizes(&self, tile: &[i64], extents: &[i64]) -> Vec<i64> {
        self.spans.iter().map(|span| span.size(tile, extents)).collect()
    }
}
