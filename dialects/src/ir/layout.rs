//! Where a tensor's elements lie in memory.

use std::fmt;

use itertools::{Itertools, izip};

use super::{MAX_ELEMENTS, Result, Verdict};
use crate::ensure;
use crate::text::Reader;

/// The order of a tensor's axes in memory, and a border around each axis.
///
/// In text: `#kernel.layout<[0, 2, 3, 1], [0, 0, 1, 1], [0, 0, 1, 1], fill 0>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The axes, from the outermost in memory to the innermost.
    pub order: Vec<usize>,
    /// For each axis, the elements of border before it.
    pub low: Vec<i64>,
    /// For each axis, the elements of border after it.
    pub high: Vec<i64>,
    /// The value of the border's elements, if any reader depends on it.
    pub fill: Option<i64>,
}

/// The strides, in elements, of a row-major tensor.
pub fn dense_strides(shape: &[i64]) -> Vec<i64> {
    Layout::dense(shape.len()).strides(shape)
}

impl Layout {
    /// Row-major, with no border.
    pub fn dense(rank: usize) -> Self {
        Self::ordered((0..rank).collect())
    }

    /// The axes in `order`, with no border.
    pub fn ordered(order: Vec<usize>) -> Self {
        Self { low: vec![0; order.len()], high: vec![0; order.len()], order, fill: None }
    }

    /// The size of each axis with its border.
    pub fn bordered(&self, shape: &[i64]) -> Vec<i64> {
        izip!(shape, &self.low, &self.high).map(|(size, low, high)| low + size + high).collect()
    }

    /// The stride of each axis, in elements, when a box of `sizes` is stored in this order.
    pub fn strides(&self, sizes: &[i64]) -> Vec<i64> {
        let mut strides = vec![0; sizes.len()];
        let mut stride = 1;
        for &axis in self.order.iter().rev() {
            strides[axis] = stride;
            stride *= sizes[axis].max(1);
        }
        strides
    }

    /// Whether any axis has a border.
    pub fn has_border(&self) -> bool {
        self.low.iter().chain(&self.high).any(|&size| size != 0)
    }

    /// Whether a tensor of `shape` has the same bytes in both layouts.
    pub fn same_bytes(&self, other: &Self, shape: &[i64]) -> bool {
        let sizes = self.bordered(shape);
        let long = |axis: &&usize| sizes[**axis] > 1;
        (&self.low, &self.high, self.fill) == (&other.low, &other.high, other.fill)
            && self.order.iter().filter(long).eq(other.order.iter().filter(long))
    }

    /// The least layout that serves readers of both: the same order and fill, and borders as wide
    /// as either's. There is none if they differ along the innermost axis, whose size readers
    /// build into their weights.
    pub fn merged(&self, other: &Self) -> Option<Self> {
        let same_border = |&axis: &usize| {
            (self.low[axis], self.high[axis]) == (other.low[axis], other.high[axis])
        };
        let fills_agree = self.fill.zip(other.fill).is_none_or(|(ours, theirs)| ours == theirs);
        let wider =
            |ours: &[i64], theirs: &[i64]| izip!(ours, theirs).map(|(a, b)| *a.max(b)).collect();
        (self.order == other.order && self.order.last().is_none_or(same_border) && fills_agree)
            .then(|| Self {
                order: self.order.clone(),
                low: wider(&self.low, &other.low),
                high: wider(&self.high, &other.high),
                fill: self.fill.or(other.fill),
            })
    }

    pub(crate) fn check(&self, rank: usize) -> Verdict {
        ensure!(
            self.order.iter().copied().sorted().eq(0..rank),
            "a layout must list each axis once"
        );
        let is_border = |sizes: &[i64]| {
            sizes.len() == rank && sizes.iter().all(|size| (0..=MAX_ELEMENTS).contains(size))
        };
        ensure!(
            is_border(&self.low) && is_border(&self.high),
            "a layout needs a border of zero or more for each axis"
        );
        Ok(())
    }

    pub(crate) fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        reader.expect("#kernel.layout")?;
        reader.expect("<")?;
        let mut layout =
            Self::ordered(reader.integers()?.iter().map(|&axis| axis as usize).collect());
        if reader.eat(",") {
            layout.low = reader.integers()?;
            reader.expect(",")?;
            layout.high = reader.integers()?;
        }
        if reader.eat(",") {
            reader.expect("fill")?;
            layout.fill = Some(reader.integer()?);
        }
        reader.expect(">")?;
        Ok(layout)
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#kernel.layout<{:?}", self.order)?;
        if self.has_border() || self.fill.is_some() {
            write!(f, ", {:?}, {:?}", self.low, self.high)?;
        }
        self.fill.iter().try_for_each(|fill| write!(f, ", fill {fill}"))?;
        f.write_str(">")
    }
}
