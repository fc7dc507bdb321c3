//! Reads and writes at indices that are tensors. Indices count from the front.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::dense_strides;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{Function, ScatterOp};

use super::Graph;

impl Graph<'_> {
    /// The row-major position, in a tensor of `shape`, of the index whose parts are `index`.
    pub fn position(&mut self, index: &[Value], shape: &[i64]) -> Result<Value> {
        let mut position = self.scalar(Element::I32, 0);
        for (&part, stride) in index.iter().zip(dense_strides(shape)) {
            position = self.formula([position, part], Element::I32, |[sum, i]| sum + i * stride)?;
        }
        Ok(position)
    }

    /// For each index, the element of `data` in the same place, but at that index along `axis`.
    pub fn gather_elements(&mut self, data: Value, indices: Value, axis: usize) -> Result<Value> {
        let (ty, places) = (self.ty(data), self.shape(indices));
        let fits = |other| other == axis || places[other] <= ty.shape[other];
        ensure!(
            places.len() == ty.rank() && (0..ty.rank()).all(fits),
            "cannot index {ty} with indices of shape {places:?}"
        );
        // Starting from the indices keeps the constant parts from merging into one large table.
        let strides = dense_strides(&ty.shape);
        let mut position = self.formula([indices], Element::I32, |[i]| i * strides[axis])?;
        for other in (0..ty.rank()).filter(|&other| other != axis && places[other] != 1) {
            let terms = [position, self.iota(&places, other)];
            position = self.formula(terms, Element::I32, |[sum, i]| sum + i * strides[other])?;
        }
        let flat = self.flatten(data)?;
        self.gather(flat, position, 0)
    }

    /// A [`ScatterOp`]. With no `function`, an update replaces, and the last one counts.
    pub fn scatter(
        &mut self,
        function: Option<Function>,
        [dest, indices, updates]: [Value; 3],
        axis: usize,
    ) -> Result<Value> {
        let ty = self.ty(dest);
        if let Some(function) = function {
            return self.compute(ty.element, |builder, ty| {
                ScatterOp::build(builder, dest, indices, updates, function, axis as i64, ty)
            });
        }
        // Find which update wins each place, and fetch it. Known indices leave only the fetch.
        let mut places = self.shape(indices);
        let order = self.iota(&places, axis);
        let count = std::mem::replace(&mut places[axis], ty.shape[axis]);
        let is_shared = places.iter().product::<i64>() == places[axis];
        let nobody = self.full(places, Element::narrowest(-1, count), -1)?;
        let winner = self.scatter(Some(Function::Max), [nobody, indices, order], axis)?;
        let fetched = if is_shared {
            let winner = self.flatten(winner)?;
            self.gather(updates, winner, axis as i64)?
        } else {
            self.gather_elements(updates, winner, axis)?
        };
        let operands = [winner, dest, fetched];
        self.formula(operands, ty.element, |[winner, old, new]| winner.less(0).select(old, new))
    }
}
