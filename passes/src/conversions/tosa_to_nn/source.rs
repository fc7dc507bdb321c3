//! A TOSA op, as its rule sees it.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{Attrs, Storage};
use deeploy_dialects::tosa::{ConstOp, NanMode};

use crate::graph::{Graph, Term};

/// A verified op whose operands have been converted.
#[derive(Clone)]
pub struct Source {
    pub operands: Vec<Value>,
    /// The element type of the result.
    pub element: Element,
    /// The rank of the result.
    pub rank: usize,
    /// Whether nothing else uses the first operand.
    pub owns_input: bool,
    attrs: Attrs,
}

impl Source {
    pub fn of(ctx: &Context, op: OpPtr) -> Result<Self> {
        let operands = op.operands(ctx);
        for ty in operands.iter().map(|operand| operand.ty(ctx)) {
            let is_static = ty.get::<TensorType>(ctx).is_some_and(|tensor| tensor.is_static());
            ensure!(is_static, "it needs tensors of static shape, not {}", ty.text(ctx));
        }
        let result = Storage::of_tensor(ctx, op.result(ctx).ty(ctx));
        let (shape, storage) = result.unwrap_or((vec![0], Storage::Plain(Element::Index)));
        if storage.is_half() && !op.is::<ConstOp>(ctx) {
            return Err(
                Error::new("it computes in 16-bit floats").remedy("convert the model to f32")
            );
        }
        let owns_input = operands.first().is_some_and(|input| input.users(ctx).len() == 1);
        Ok(Self {
            operands,
            element: storage.element(),
            rank: shape.len(),
            owns_input,
            attrs: op.attrs(ctx),
        })
    }

    pub fn input(&self) -> Value {
        self.operands[0]
    }

    /// An attribute that the op declares.
    pub fn attr<T: AttrValue>(&self, name: &str) -> T {
        T::from_attr(self.attrs.get(name)).expect("verified")
    }

    /// The attribute `axis`.
    pub fn axis(&self, graph: &Graph<'_>) -> Result<usize> {
        ensure!(graph.rank(self.input()) > 0, "its input has no axis");
        Ok(self.attr::<i64>("axis") as usize)
    }

    /// Whether the input holds floats, and a NaN among them is passed over.
    pub fn ignores_nans(&self, graph: &Graph<'_>) -> bool {
        graph.element(self.input()).is_float()
            && self.attr::<Option<_>>("nan_mode") == Some(NanMode::Ignore)
    }

    /// An operand that the profiles require to be known at compile time.
    pub fn constant(&self, graph: &Graph<'_>, position: usize) -> Result<Dense> {
        let unknown = || format!("it needs operand {position} to be a constant");
        Ok(graph.known(self.operands[position]).ok_or_else(unknown)?)
    }

    /// The value of a constant operand of one element.
    pub fn scalar(&self, graph: &Graph<'_>, position: usize) -> Result<Scalar> {
        Ok(self.constant(graph, position)?.as_splat().ok_or("it needs one value, not a list")?)
    }

    /// A zero point, which floats do not have.
    pub fn zero_point(&self, graph: &Graph<'_>, position: usize) -> Result<i64> {
        let zero = self.scalar(graph, position)?;
        let is_allowed = if zero.is_float() {
            zero.as_float() == 0.0
        } else {
            zero.as_int().unsigned_abs() < 1 << 16
        };
        ensure!(is_allowed, "it cannot have the zero point {zero}");
        Ok(zero.as_int())
    }

    /// An operand less its zero point.
    pub fn centred(
        &self,
        graph: &mut Graph<'_>,
        position: usize,
        zero_point: usize,
    ) -> Result<Value> {
        graph.centred(self.operands[position], self.zero_point(graph, zero_point)?)
    }

    /// The entries of a `!tosa.shape` operand.
    pub fn sizes(&self, graph: &Graph<'_>, position: usize) -> Result<Vec<i64>> {
        let sizes: Vec<_> = self.constant(graph, position)?.ints().collect();
        ensure!(
            sizes.iter().all(|&size| Element::I32.holds(size, size)),
            "{sizes:?} is out of range"
        );
        Ok(sizes)
    }

    /// A formula on the first `N` operands.
    pub fn formula<const N: usize>(
        &self,
        graph: &mut Graph<'_>,
        body: impl for<'f> FnOnce([Term<'f>; N]) -> Term<'f>,
    ) -> Result<Value> {
        graph.formula(std::array::from_fn(|position| self.operands[position]), self.element, body)
    }
}
