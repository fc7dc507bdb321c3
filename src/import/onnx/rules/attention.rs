//! Attention, and rotary position embeddings.

use super::indexing::along;
use super::prelude::*;

rules! {
    /// The softmax is computed in float32.
    "Attention" [
        is_causal, kv_num_heads, left_window_size, q_num_heads, qk_matmul_output_mode,
        right_window_size, scale, softcap, softmax_precision
    ] => attention;
    "RotaryEmbedding" [interleaved, num_heads, rotary_embedding_dim] => rotary_embedding;
}

/// An input as `[batch, heads, sequence, width]`. One of rank 3 has its heads side by side, and
/// the attribute `count` says how many.
fn by_head(graph: &mut Graph<'_>, node: &Node<'_>, position: usize, count: &str) -> Result<Value> {
    let input = node.input(position)?;
    let [batch, sequence, hidden] = graph.shape(input)[..] else {
        return dims::<4>(graph, input).map(|_| input);
    };
    let heads: i64 = node.required(count)?;
    ensure!(heads > 0, "needs a positive {count}");
    let split = graph.reshape(input, &[batch, sequence, heads, hidden / heads])?;
    graph.move_axis(split, 2, 1)
}

/// Undoes [`by_head`] for a result that has the form of the first input.
fn like_input(graph: &mut Graph<'_>, node: &Node<'_>, result: Value) -> Result<Value> {
    if graph.rank(node.input(0)?) == 4 {
        return Ok(result);
    }
    let shape @ [batch, heads, sequence, width] = dims(graph, result)?;
    graph.shuffle(result, &shape, &[0, 2, 1, 3], &[batch, sequence, heads * width])
}

/// A product in which each head of `shared` serves a run of the heads of `own`.
fn grouped_product(graph: &mut Graph<'_>, own: Value, shared: Value) -> Result<Value> {
    let ([batch, heads, rows, depth], [_, groups, _, columns]) =
        (dims(graph, own)?, dims(graph, shared)?);
    ensure!(groups > 0 && heads % groups == 0, "cannot share {groups} heads among {heads}");
    let runs = graph.reshape(own, &[batch, groups, heads / groups * rows, depth])?;
    let product = graph.matmul(runs, shared, Element::F32)?;
    graph.reshape(product, &[batch, heads, rows, columns])
}

fn attention(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let queries = by_head(graph, node, 0, "q_num_heads")?;
    let mut with_past = |position, past| {
        let new = by_head(graph, node, position, "kv_num_heads")?;
        node.optional(past)?.map_or(Ok(new), |past| graph.concat(&[past, new], 2))
    };
    let (keys, values) = (with_past(1, 4)?, with_past(2, 5)?);
    let scale = node.attr_or("scale", 1.0 / (graph.shape(queries)[3] as f32).sqrt())?;
    let cap: f32 = node.attr_or("softcap", 0.0)?;

    let columns = graph.move_axis(keys, 3, 2)?;
    let products = grouped_product(graph, queries, columns)?;
    let scores = graph.formula([products], Element::F32, |[x]| x * scale)?;
    let capped = graph.formula([scores], Element::F32, |[x]| {
        if cap > 0.0 { (x / cap).map(Function::Tanh) * cap } else { x }
    })?;
    let masked = mask(graph, node, capped)?;
    let weights = graph.formula([masked], Element::F32, |[x]| {
        x.reduce(Function::Max, &[3]).equals(f32::NEG_INFINITY).select(0.0, x.softmax(&[3]))
    })?;
    let output = grouped_product(graph, weights, values)?;
    let stage = node.attr_or("qk_matmul_output_mode", 0i64)?;
    let shown = [scores, capped, masked, weights].get(stage as usize).copied();
    let shown = shown.ok_or(format!("has no qk_matmul_output_mode {stage}"))?;
    Ok(vec![like_input(graph, node, output)?, keys, values, shown])
}

/// The scores, with minus infinity for each key that its query may not see.
fn mask(graph: &mut Graph<'_>, node: &Node<'_>, mut scores: Value) -> Result<Value> {
    let shape = graph.shape(scores);
    if let Some(given) = node.optional(3)? {
        let bias = match graph.element(given) {
            Element::Bool => {
                graph.formula([given], Element::F32, |[x]| x.select(0.0, f32::NEG_INFINITY))?
            }
            _ => given,
        };
        let last = axis(-1, graph.rank(bias))?;
        let missing = shape[3] - graph.shape(bias)[last];
        let bias = graph.pad_axis(bias, last, (0, missing.max(0)), f32::NEG_INFINITY.into())?;
        scores = graph.apply(Function::Add, &[scores, bias], Element::F32)?;
    }
    let lengths = node.optional(6)?.map(|lengths| along(graph, lengths, 0, 4)).transpose()?;
    let past = node.optional(4)?.map_or(0, |past| graph.shape(past)[2]);
    let reach = |name| node.attr::<i64>(name).map(|size| size.filter(|&size| size >= 0));
    let behind = reach("left_window_size")?;
    let ahead =
        if node.attr_or("is_causal", false)? { Some(0) } else { reach("right_window_size")? };
    let terms = [scores, graph.iota(&shape, 2), graph.iota(&shape, 3)];
    graph.formula(terms, Element::F32, |[scores, query, key]| {
        // The queries are the last of the keys that hold data.
        let place = lengths.map_or(query + past, |lengths| query - shape[2] + lengths);
        let hidden = [
            behind.map(|reach| key.less(place - reach)),
            ahead.map(|reach| (place + reach).less(key)),
            lengths.map(|lengths| key.lift(lengths).less(key + 1)),
        ];
        let hidden = hidden.into_iter().flatten().reduce(Term::max);
        hidden.map_or(scores, |hidden| hidden.select(f32::NEG_INFINITY, scores))
    })
}

fn rotary_embedding(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let input = by_head(graph, node, 0, "num_heads")?;
    let shape = graph.shape(input);
    let rotated = node.attr("rotary_embedding_dim")?.filter(|&size| size != 0).unwrap_or(shape[3]);
    ensure!((0..=shape[3]).contains(&rotated), "cannot rotate {rotated} of {} values", shape[3]);
    let mut table = |position| {
        let rows = node.input(position)?;
        let rows = node.optional(3)?.map_or(Ok(rows), |places| graph.gather(rows, places, 0))?;
        dims::<3>(graph, rows)?;
        graph.unsqueeze(rows, 1)
    };
    let (cos, sin, pairs) = (table(1)?, table(2)?, rotated / 2);
    let is_interleaved = node.attr_or("interleaved", false)?;
    let (second, step) = if is_interleaved { (1, 2) } else { (pairs, 1) };
    let parts =
        [graph.stride(input, 3, (0, pairs, step))?, graph.stride(input, 3, (second, pairs, step))?];
    let real = graph.formula(parts, Element::F32, |[x, y]| x * cos - y * sin)?;
    let imaginary = graph.formula(parts, Element::F32, |[x, y]| x * sin + y * cos)?;
    let turned = graph.stack(&[real, imaginary], if is_interleaved { 4 } else { 3 })?;
    let turned = graph.reshape(turned, &[&shape[..3], &[rotated]].concat())?;
    let rest = graph.narrow(input, 3, rotated, shape[3] - rotated)?;
    let joined = super::movement::join(graph, &[turned, rest], 3)?;
    like_input(graph, node, joined)
}
