//! Deeploy's convention: a graph declares floats, and means integers.
//!
//! An input that the user gives an integer type is [`Item::Whole`]. That spreads through the
//! rules that can compute on integers, and ends at any other, which gets floats.

use deeploy_dialects::ir::prelude::*;
use deeploy_passes::graph::Graph;
use itertools::Itertools;

use super::item::Item;
use super::registry::Numbers;

/// Gives `inputs` the form that a rule asks for, and tells whether that is integers.
pub fn adapt(graph: &mut Graph<'_>, numbers: Numbers, inputs: &mut [Item]) -> Result<bool> {
    let has_whole = inputs.iter().any(|item| matches!(item, Item::Whole(_)));
    if !has_whole && numbers != Numbers::Integer {
        return Ok(false);
    }
    let floats = inputs.iter().enumerate().filter_map(|(position, item)| match *item {
        Item::Tensor(value) if graph.element(value).is_float() => {
            // An empty input, such as a cache before the first step, has no values to type it by.
            let ty = graph.ty(value);
            let empty = (ty.count() == 0).then(|| Dense::splat(ty.shape, ty.element, 0));
            Some((position, graph.known(value).or(empty).and_then(|values| as_integers(&values))))
        }
        _ => None,
    });
    let floats = floats.collect_vec();
    let is_whole = match numbers {
        Numbers::Declared => false,
        Numbers::Whole => floats.iter().all(|(_, integers)| integers.is_some()),
        Numbers::Integer => true,
    };
    if is_whole {
        for (position, integers) in floats {
            if let Some(integers) = integers {
                inputs[position] = Item::Whole(graph.constant(integers));
            }
        }
    } else {
        for item in inputs {
            if let Item::Whole(value) = *item {
                *item = graph.cast(value, Element::F32)?.into();
            }
        }
    }
    Ok(is_whole)
}

/// Marks an output of a rule that got integers. Indices and truth values are what they seem.
pub fn mark(graph: &Graph<'_>, item: &mut Item) {
    if let Item::Tensor(value) = *item
        && !matches!(graph.element(value), Element::F32 | Element::I64 | Element::Bool)
    {
        *item = Item::Whole(value);
    }
}

/// Floats as the narrowest integers, signed if that costs nothing, if they are whole and fit 32 bits.
fn as_integers(values: &Dense) -> Option<Dense> {
    let floats = values.stored_values();
    floats.clone().all(|value| value.as_float().fract() == 0.0).then_some(())?;
    let (min, max) = floats.map(Scalar::as_int).minmax().into_option().unwrap_or((0, 0));
    let elements = [Element::I8, Element::U8, Element::I16, Element::I32];
    elements.into_iter().find(|it| it.holds(min, max)).map(|element| values.converted(element))
}
