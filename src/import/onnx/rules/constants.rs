//! Operators that make a tensor from attributes and known inputs.

use deeploy_dialects::ir::MAX_ELEMENTS;

use super::prelude::*;

rules! {
    "Constant" [value, value_float, value_floats, value_int, value_ints] => constant;
    "ConstantOfShape" [value] => |graph, node| {
        let value = node.attr_or("value", Dense::splat(Vec::new(), Element::F32, 0))?;
        let filler = value.as_splat().ok_or("needs one value")?;
        graph.full(node.known(0)?.ints().collect(), value.element(), filler)
    };
    "Range" [stash_type] => range;
    "EyeLike" [dtype, k] => |graph, node| {
        let input = node.input(0)?;
        let (shape, k) = (dims::<2>(graph, input)?, node.attr_or("k", 0i64)?);
        let element = node.data_type("dtype")?.unwrap_or(graph.element(input));
        let places = [graph.iota(&shape, 0), graph.iota(&shape, 1)];
        graph.formula(places, element, |[row, column]| (column - row).equals(k))
    };
}

fn constant(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let names = ["value", "value_float", "value_floats", "value_int", "value_ints"];
    let values: Vec<_> =
        names.iter().filter_map(|name| node.attr(name).transpose()).try_collect()?;
    Ok(graph.constant(values.into_iter().exactly_one().map_err(|_| "needs one value")?))
}

fn range(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [start, _, step] = node.first()?;
    let number = |position| -> Result<f64> {
        Ok(match node.known_scalar(position)?.expect("checked to be there") {
            Scalar::Int(value) => value as f64,
            Scalar::Float(value) => value.into(),
        })
    };
    let count = ((number(1)? - number(0)?) / number(2)?).ceil();
    ensure!(count <= MAX_ELEMENTS as f64, "has no end, or more than {MAX_ELEMENTS} elements");
    let steps = graph.iota(&[count.max(0.0) as i64], 0);
    graph.formula([steps], graph.element(start), |[steps]| steps * step + start)
}
