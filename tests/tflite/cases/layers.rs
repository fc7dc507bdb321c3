//! Convolutions, products of matrices, pooling, reductions and resampling.

use deeploy_dialects::ir::{Dense, dense_strides};

use super::prelude::*;

pub(super) fn add(cases: &mut Cases) {
    convolutions(cases);
    products(cases);
    reductions(cases);
}

/// How a layer's parameters are stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    PerTensor,
    PerChannel,
    NoBias,
    /// An int32 bias for int16 activations.
    NarrowBias,
    /// int8 weights for float activations.
    Hybrid,
    Int4,
}

const FORMS: [(&str, Form, &[Element]); 6] = [
    ("per_tensor", Form::PerTensor, USUAL),
    ("per_channel", Form::PerChannel, &[I8, I16]),
    ("no_bias", Form::NoBias, USUAL),
    ("narrow_bias", Form::NarrowBias, &[I16]),
    ("hybrid", Form::Hybrid, &[F32]),
    ("int4", Form::Int4, &[I8]),
];

/// Weights of up to about 0.3 with their output channels along `axis`, and a bias.
pub fn parameters(
    m: &mut Model,
    form: Form,
    input: &Tensor,
    shape: &[i64],
    axis: usize,
) -> [Id; 2] {
    let by_channel = matches!(form, Form::PerChannel | Form::Hybrid);
    let unit = if form == Form::Int4 { 0.04 } else { 0.0025 };
    let scales: Vec<_> =
        (0..if by_channel { shape[axis] } else { 1 }).map(|_| unit * m.between(0.5, 1.5)).collect();
    let stored = Tensor { scales: scales.clone(), axis: axis as i32, ..plain(I8, shape) };
    let values = m.random_in(&stored, -127.0, 127.0);
    let weights = if form == Form::Int4 {
        let nibbles =
            values.to_bytes().into_iter().take(values.count().cast_unsigned().div_ceil(2) as usize);
        m.with_bytes(&Tensor { stored_as: Some(17), ..stored }, nibbles.collect())
    } else if input.element != F32 || form == Form::Hybrid && !m.is_for_oracle {
        m.with_bytes(&stored, values.to_bytes())
    } else {
        let scale = |at: i64| scales[(at / dense_strides(shape)[axis]) as usize % scales.len()];
        let reals = (0..).zip(values.ints()).map(|(at, value)| value as f32 * scale(at));
        m.with_bytes(&plain(F32, shape), Dense::new(shape.into(), F32, reals).to_bytes())
    };
    let element = match input.element {
        I16 if form != Form::NarrowBias => I64,
        F32 => F32,
        _ => I32,
    };
    let scales =
        scales.iter().map(|scale| scale * input.scale()).filter(|_| element != F32).collect();
    let bias = Tensor { scales, ..plain(element, &[shape[axis]]) };
    let reach = 0.5 / bias.scale();
    [weights, if form == Form::NoBias { ABSENT } else { m.constant_in(&bias, -reach, reach) }]
}

fn convolutions(cases: &mut Cases) {
    for (name, form, elements) in FORMS {
        cases.add(&format!("CONV_2D_{name}"), elements, move |m, e| {
            let input = m.tensor(e, &[1, 5, 6, 4], 4.0);
            let x = m.input(&input);
            // Unequal padding; then dilation, with groups.
            for (filter, padding, [stride_h, stride_w], dilation, size, activation) in
                [([3, 2, 3, 4], 0, [1, 2], 1, [5, 3], 0), ([4, 2, 2, 2], 1, [2, 1], 2, [2, 4], 3)]
            {
                let [weights, bias] = parameters(m, form, &input, &filter, 0);
                let result = m.tensor(e, &[1, size[0], size[1], filter[0]], 5.0);
                let options = [
                    Byte(padding),
                    Int(stride_w),
                    Int(stride_h),
                    Byte(activation),
                    Int(dilation),
                    Int(dilation),
                ];
                m.output("CONV_2D", (1, &options), &[x, weights, bias], &result);
            }
        });
        if form == Form::NarrowBias {
            continue;
        }
        cases.add(&format!("DEPTHWISE_CONV_2D_{name}"), elements, move |m, e| {
            let input = m.tensor(e, &[2, 4, 5, 2], 4.0);
            let (x, [weights, bias]) =
                (m.input(&input), parameters(m, form, &input, &[1, 3, 2, 4], 3));
            let result = m.tensor(e, &[2, 2, 5, 4], 3.0);
            let options = [Byte(0), Int(1), Int(2), Int(2), Byte(1), Int(3), Int(1)];
            let inputs = &[x, weights, bias][..if bias == ABSENT { 2 } else { 3 }];
            m.output("DEPTHWISE_CONV_2D", (2, &options), inputs, &result);
        });
        if form == Form::Int4 {
            continue;
        }
        cases.add(&format!("TRANSPOSE_CONV_{name}"), elements, move |m, e| {
            let input = m.tensor(e, &[1, 3, 2, 3], 4.0);
            let x = m.input(&input);
            for (filter, padding, shape) in
                [([2, 3, 4, 3], 0, [1, 6, 5, 2]), ([1, 3, 2, 3], 1, [1, 7, 6, 1])]
            {
                let ([weights, bias], sizes) =
                    (parameters(m, form, &input, &filter, 0), m.ints(&shape));
                let inputs = &[sizes, weights, x, bias][..if bias == ABSENT { 3 } else { 4 }];
                let (result, options) =
                    (m.tensor(e, &shape, 3.0), [Byte(padding), Int(3), Int(2), Byte(padding)]);
                m.output("TRANSPOSE_CONV", (49, &options), inputs, &result);
            }
        });
    }
}

fn products(cases: &mut Cases) {
    for (name, form, elements) in FORMS {
        cases.add(&format!("FULLY_CONNECTED_{name}"), elements, move |m, e| {
            let input = m.tensor(e, &[2, 2, 9], 4.0);
            let x = m.input(&input);
            for (filter, shape) in [([5, 9], &[2, 2, 5][..]), ([7, 18], &[2, 7])] {
                let ([weights, bias], result) =
                    (parameters(m, form, &input, &filter, 0), m.tensor(e, shape, 4.0));
                let options = [Byte(0), Absent, Byte((shape.len() == 3).into())];
                m.output("FULLY_CONNECTED", (8, &options), &[x, weights, bias], &result);
            }
        });
    }
    cases.add("BATCH_MATMUL", USUAL, |m, e| {
        for (lhs, rhs, flags) in
            [([2, 1, 3, 5], [2, 5, 2], [0, 0]), ([2, 1, 5, 3], [2, 2, 5], [1, 1])]
        {
            let inputs = [m.tensor(e, &lhs, 4.0), m.tensor(e, &rhs, 1.0)].map(|it| m.input(&it));
            let result = m.tensor(e, &[2, 2, 3, 2], 8.0);
            m.output("BATCH_MATMUL", (101, &flags.map(Byte)), &inputs, &result);
        }
    });
}

fn reductions(cases: &mut Cases) {
    for (op, elements) in
        [("AVERAGE_POOL_2D", USUAL), ("MAX_POOL_2D", USUAL), ("L2_POOL_2D", &[F32])]
    {
        cases.add(op, elements, move |m, e| {
            let input = m.tensor(e, &[1, 5, 6, 3], 4.0);
            let x = m.input(&input);
            for (padding, size, activation) in [(0, [3, 6], 0), (1, [2, 3], 2)] {
                let options = [Byte(padding), Int(1), Int(2), Int(4), Int(3), Byte(activation)];
                m.output(op, (5, &options), &[x], &input.shaped(&[1, size[0], size[1], 3]));
            }
        });
    }
    let ops: [(_, &[_]); 7] = [
        ("MEAN", USUAL),
        ("SUM", USUAL),
        ("REDUCE_MAX", &[F32, I8]),
        ("REDUCE_MIN", &[F32, I8]),
        ("REDUCE_PROD", &[F32]),
        ("REDUCE_ALL", &[Bool]),
        ("REDUCE_ANY", &[Bool]),
    ];
    for (op, elements) in ops {
        cases.add(op, elements, move |m, e| {
            m.needs_litert = ["REDUCE_PROD", "REDUCE_ANY"].contains(&op);
            let input = m.tensor(e, &[2, 3, 5, 2], 4.0);
            let x = m.input(&input);
            for (axes, shape) in [(&[1, 2][..], &[2, 1, 1, 2][..]), (&[-1, 3], &[2, 3, 5])] {
                let result = match op {
                    "MEAN" => m.tensor(e, shape, 3.0),
                    "SUM" => m.tensor(e, shape, 20.0),
                    _ => input.shaped(shape),
                };
                let axes = m.ints(axes);
                m.output(op, (27, &[Byte((shape.len() == 4).into())]), &[x, axes], &result);
            }
        });
    }
    for (op, tag) in [("ARG_MAX", 40), ("ARG_MIN", 57)] {
        cases.add(op, &[F32, I8], move |m, e| {
            let input = m.tensor(e, &[3, 6, 4], 4.0);
            let inputs = [m.input_in(&input, -2.0, 2.0), m.ints(&[-2])];
            m.output(op, (tag, &[Byte(2)]), &inputs, &plain(I32, &[3, 4]));
        });
    }
    cases.add("CUMSUM", &[F32, I8], |m, e| {
        let (input, result) = (m.tensor(e, &[2, 4, 2], 4.0), m.tensor(e, &[2, 4, 2], 12.0));
        let inputs = [m.input(&input), m.ints_shaped(&[], &[1])];
        for flags in [[0, 0], [0, 1], [1, 0], [1, 1]] {
            m.output("CUMSUM", (102, &flags.map(Byte)), &inputs, &result);
        }
    });
    for (op, tag, elements) in
        [("RESIZE_BILINEAR", 15, &[F32, I8][..]), ("RESIZE_NEAREST_NEIGHBOR", 74, USUAL)]
    {
        cases.add(op, elements, move |m, e| {
            let input = m.tensor(e, &[1, 3, 7, 1], 4.0);
            let inputs = [m.input(&input), m.ints(&[7, 4])];
            // TFLite Micro has no half-pixel centres for the nearest neighbour.
            m.needs_litert = tag == 74;
            for [corners, centres] in [[0, 0], [1, 0], [0, 1]] {
                let options = [Absent, Absent, Byte(corners), Byte(centres)];
                let options = &options[if tag == 74 { 2 } else { 0 }..];
                m.output(op, (tag, options), &inputs, &input.shaped(&[1, 7, 4, 1]));
            }
        });
    }
}
