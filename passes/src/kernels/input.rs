//! How a kernel takes its operands.

use deeploy_dialects::ir::Layout;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::LoopNest;
use itertools::Itertools;

use crate::tiling::Window;

/// How a kernel takes one argument of its layer.
#[derive(Clone, Debug)]
pub enum Input {
    /// Not at run time: it is unused, or among the packed constants.
    Absorbed,
    /// With any strides. The kernel reads nothing outside the tensor.
    AnyLayout,
    /// In one order, with a border.
    Needs(Demand),
}

impl Input {
    /// What a tile reads of the nest's operand number `argument`, which has `shape`.
    pub fn window(&self, nest: &LoopNest, argument: usize, shape: &[i64]) -> Option<Window> {
        match self {
            Self::Absorbed => None,
            Self::AnyLayout => Some(Window::inside(nest, argument, shape)),
            Self::Needs(demand) => Some(Window::bordered(nest, argument, shape, &demand.overread)),
        }
    }
}

/// What a kernel demands of an operand's memory.
#[derive(Clone, Debug)]
pub struct Demand {
    /// The layout. The border may be wider, except along the innermost axis.
    pub layout: Layout,
    /// For each axis, the elements past a window that the kernel reads and ignores.
    pub overread: Vec<i64>,
}

impl Demand {
    /// A row-major layout whose border holds all that the nest reads outside an operand, if it is
    /// read once, moving forwards, and the padding is one byte repeated.
    pub fn padding(nest: &LoopNest, argument: usize, ty: &TensorType) -> Option<Self> {
        let (at, outside) = nest.reads_of(argument).into_iter().exactly_one().ok()?;
        let fill = outside?.bits();
        let mut layout = Layout { fill: Some(fill), ..Layout::dense(ty.rank()) };
        for (axis, &index) in at.iter().enumerate() {
            let index = nest
                .affine(index)
                .filter(|index| index.terms.iter().all(|term| term.factor > 0))?;
            let range = index.range(&nest.extents);
            // A window that follows a quotient is moved to stay inside, so it reaches no border.
            if index.terms.iter().any(|term| term.divisor > 1)
                && !range.is_within(0, ty.shape[axis] - 1)
            {
                return None;
            }
            (layout.low[axis], layout.high[axis]) =
                ((-range.min).max(0), (range.max + 1 - ty.shape[axis]).max(0));
        }
        let is_byte = fill == 0 || ty.element.bytes() == 1 && ty.element.holds(fill, fill);
        is_byte.then(|| Self { layout, overread: vec![0; ty.rank()] })
    }
}
