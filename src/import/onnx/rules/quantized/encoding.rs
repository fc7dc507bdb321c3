//! How integers stand for real numbers: `real = (stored - zero_point) * scale`.

use deeploy_dialects::nn::{self, ElementwiseOp};
use deeploy_passes::graph::{Codomain, Operand, only_at};

use super::requantize::{Target, requantize};
use crate::import::onnx::rules::prelude::*;
use crate::import::onnx::rules::ranges::range;

/// Which elements of a tensor share a scale and a zero point.
#[derive(Clone, Copy)]
pub enum Granularity {
    /// All of them.
    Tensor,
    /// Those at one index of an axis, which may count from the end. One value is for all, and
    /// values of a higher rank broadcast.
    Axis(i64),
    /// Runs of `size` along an axis.
    Blocks { axis: i64, size: i64 },
}

impl Granularity {
    /// [`Self::spread`] for an input that may be omitted.
    pub fn parameter(
        self,
        graph: &mut Graph<'_>,
        node: &Node<'_>,
        position: usize,
        tensor: Value,
    ) -> Result<Option<Value>> {
        node.optional(position)?.map(|values| self.spread(graph, values, tensor)).transpose()
    }

    /// Scales or zero points, shaped to broadcast to `tensor`.
    pub fn spread(self, graph: &mut Graph<'_>, values: Value, tensor: Value) -> Result<Value> {
        let (given, shape) = (graph.ty(values), graph.shape(tensor));
        let misfit = || format!("cannot apply scales or zero points of {given} to {shape:?}");
        match (self, &given.shape[..]) {
            _ if given.count() == 1 => graph.reshape(values, &[]),
            (Self::Tensor, _) => Err(misfit().into()),
            (Self::Axis(stated), &[count]) => {
                let axis = axis(stated, shape.len())?;
                ensure!(count == shape[axis], "{} along axis {axis}", misfit());
                graph.reshape(values, &only_at(axis, count, 1, shape.len()))
            }
            (Self::Axis(_), sizes) => {
                let fits = |(size, extent): (&i64, &i64)| *size == 1 || size == extent;
                let all_fit = izip!(sizes.iter().rev(), shape.iter().rev()).all(fits);
                ensure!(all_fit && sizes.len() <= shape.len(), "{}", misfit());
                Ok(values)
            }
            (Self::Blocks { axis: stated, size }, sizes) => {
                let (axis, mut blocks) = (axis(stated, shape.len())?, shape.clone());
                blocks[axis] = (shape[axis] - 1).div_euclid(size) + 1;
                ensure!(sizes == blocks, "{} in blocks of {size}", misfit());
                graph.take(values, axis, (0..shape[axis]).map(|index| index / size).collect())
            }
        }
    }
}

/// A scale and a zero point, which broadcast to their tensor.
#[derive(Clone, Copy)]
pub struct Encoding {
    pub scale: Value,
    pub zero_point: Option<Value>,
}

impl Encoding {
    /// That of `tensor`, from the input at `position` and the one after it.
    pub fn of(
        graph: &mut Graph<'_>,
        node: &Node<'_>,
        position: usize,
        tensor: Value,
        granularity: Granularity,
    ) -> Result<Self> {
        let scale = granularity.spread(graph, node.input(position)?, tensor)?;
        let zero_point = granularity.parameter(graph, node, position + 1, tensor)?;
        Ok(Self { scale: graph.cast(scale, Element::F32)?, zero_point })
    }

    /// The real numbers that `stored` stands for.
    pub fn dequantize(self, graph: &mut Graph<'_>, stored: Value) -> Result<Value> {
        let (centred, ty) = (centred(graph, stored, self.zero_point)?, graph.ty(stored));
        if ty.rank() <= 1 || ty.count() == 1 {
            return graph.apply(Function::Mul, &[centred, self.scale], Element::F32);
        }
        // Biases and scalars fold. Weights must not, or their integers would be lost.
        let factors = graph.aligned(&[centred, self.scale])?;
        nn::infer(&mut graph.builder, Element::F32, |builder, ty| {
            ElementwiseOp::build(builder, &factors, Function::Mul, ty)
        })
    }

    /// The integers of type `element` that stand for `real`.
    pub fn quantize(self, graph: &mut Graph<'_>, real: Value, element: Element) -> Result<Value> {
        let is_narrow = element.bytes() <= 4 && !matches!(element, Element::F32 | Element::Bool);
        ensure!(is_narrow, "cannot quantise to {element}");
        let zero_point = self.zero_point.unwrap_or_else(|| graph.scalar(element, 0));
        match (uniform(graph, self.scale).map(Scalar::as_float), uniform(graph, zero_point)) {
            (Some(scale), Some(zero)) if scale > 0.0 && scale.is_finite() => {
                let codomain = Codomain::whole(element, zero.as_int());
                requantize(graph, real, Target { scale, codomain })
            }
            _ => graph.formula([real], element, |[x]| rounded(x, self.scale, zero_point)),
        }
    }
}

/// The formula of `QuantizeLinear`, in floats. A conversion to integers saturates them.
pub fn rounded(real: Term<'_>, scale: impl Operand, zero_point: impl Operand) -> Term<'_> {
    (real / scale).map(Function::RoundEven) + zero_point
}

/// The value of a constant whose elements are all equal.
pub fn uniform(graph: &Graph<'_>, value: Value) -> Option<Scalar> {
    graph.known(value)?.as_splat()
}

/// `stored - zero_point`. Constants get 8 signed bits where they fit, as the tuned kernels need.
pub fn centred(graph: &mut Graph<'_>, stored: Value, zero_point: Option<Value>) -> Result<Value> {
    let zero_point = zero_point.unwrap_or_else(|| graph.scalar(Element::I8, 0));
    for ty in [stored, zero_point].map(|value| graph.ty(value)) {
        ensure!(!ty.element.is_float(), "needs quantised integers, not {ty}");
    }
    let zero = uniform(graph, zero_point).map(Scalar::as_int);
    if let (Some(zero), None) = (zero, graph.known(stored)) {
        return graph.centred(stored, zero);
    }
    let mut difference = stored;
    if zero != Some(0) {
        difference = graph.formula([stored], Element::I64, |[x]| x - zero_point)?;
    }
    let (bounds, signed) = (range(graph, difference), [Element::I8, Element::I16, Element::I32]);
    graph.cast(difference, signed.into_iter().find(|&it| bounds.fits(it)).unwrap_or(Element::I64))
}
