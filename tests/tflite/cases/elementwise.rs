//! Functions of one element, of several, and of a row.

use super::prelude::*;

pub(super) fn add(cases: &mut Cases) {
    unary(cases);
    binary(cases);
    conversions(cases);
    rows(cases);
}

/// A tensor with room for every value of 8 bits.
fn line(m: &mut Model, element: Element, reach: f32) -> Tensor {
    m.tensor(element, &[if element.bytes() == 1 { 256 } else { 24 }], reach)
}

fn unary(cases: &mut Cases) {
    let ops: [(&[&str], &[Element]); 5] = [
        (&["CEIL", "COS", "EXP", "FLOOR", "NEG", "ROUND", "SIN", "SQUARE"], &[F32]),
        (&["RELU_0_TO_1", "RELU_N1_TO_1"], &[F32]),
        (&["ABS", "RELU", "RELU6"], USUAL),
        (&["ELU", "HARD_SWISH"], &[F32, I8]),
        (&["LOGICAL_NOT"], &[Bool]),
    ];
    for (op, elements) in ops.into_iter().flat_map(|(ops, it)| ops.iter().map(move |&op| (op, it)))
    {
        cases.add(op, elements, move |m, e| {
            m.needs_litert = op.ends_with("_TO_1");
            let reach = m.between(0.5, 12.0);
            let (x, y) = (line(m, e, reach), line(m, e, reach));
            let x = m.input(&x);
            m.output(op, NONE, &[x], &y);
        });
    }
    for op in ["RELU", "ABS"] {
        cases.add(&format!("{op}_at_one_scale"), &[I8, I16], move |m, e| {
            let tensor = line(m, e, 4.0);
            let x = m.input(&tensor);
            m.output(op, NONE, &[x], &tensor);
        });
    }
    for (op, elements) in [("LOG", &[F32][..]), ("SQRT", &[F32]), ("RSQRT", &[F32, I8])] {
        cases.add(op, elements, move |m, e| {
            let (x, y) = (line(m, e, 2.0), line(m, e, 4.0));
            let (min, max) = if e == I8 { (-128.0, 127.0) } else { (0.01, 9.0) };
            let x = m.input_in(&x.encoded(x.scale(), -128), min, max);
            m.output(op, NONE, &[x], &y);
        });
    }
    for (name, sign) in [("LEAKY_RELU", 1.0), ("LEAKY_RELU_negative", -1.0)] {
        cases.add(name, USUAL, move |m, e| {
            let (x, y, alpha) = (line(m, e, 4.0), line(m, e, 4.0), m.between(0.01, 0.9));
            let x = m.input(&x);
            m.output("LEAKY_RELU", (75, &[Float(sign * alpha)]), &[x], &y);
        });
    }
    for (op, steps, zero_point) in [("LOGISTIC", 256.0, -128), ("TANH", 128.0, 0)] {
        cases.add(op, USUAL, move |m, e| {
            let reach = m.between(2.0, 20.0);
            let x = line(m, e, reach);
            let y = if e == I8 {
                x.encoded(1.0 / steps, zero_point)
            } else {
                x.encoded(1.0 / 32768.0, 0)
            };
            let x = m.input(&x);
            m.output(op, NONE, &[x], &y);
        });
        cases.add(&format!("{op}_at_powers_of_two"), &[I16], move |m, e| {
            for steps in [2048.0, 4096.0, 8192.0] {
                let tensor = plain(e, &[24]);
                let x = m.input(&tensor.encoded(1.0 / steps, 0));
                m.output(op, NONE, &[x], &tensor.encoded(1.0 / 32768.0, 0));
            }
        });
    }
}

/// Two inputs that broadcast on both sides.
fn pair(m: &mut Model, element: Element) -> [Id; 2] {
    [(&[2, 1, 4][..], 4.0), (&[5, 1], 3.0)].map(|(shape, reach)| {
        let tensor = m.tensor(element, shape, reach);
        m.input(&tensor)
    })
}

const BOTH: &[i64] = &[2, 5, 4];

fn binary(cases: &mut Cases) {
    for (op, tag) in [("ADD", 11), ("SUB", 28), ("MUL", 21)] {
        cases.add(&format!("{op}_of_one_tensor"), &[I8, I16], move |m, e| {
            let [x, number, result] = [(&[3, 8][..], 4.0), (&[1, 1], 2.0), (&[3, 8], 8.0)]
                .map(|(shape, reach)| m.tensor(e, shape, reach));
            let (x, number) = (m.input(&x), m.constant(&number));
            for inputs in [[x, number], [number, x], [x, x]] {
                m.output(op, (tag, &[]), &inputs, &result);
            }
        });
        cases.add(op, &[F32, I8, I16, I32], move |m, e| {
            let inputs = pair(m, e);
            for activation in 0..if e == I32 { 1 } else { 4 } {
                let result = m.tensor(e, BOTH, 8.0);
                m.output(op, (tag, &[Byte(activation)]), &inputs, &result);
            }
        });
    }
    for (op, elements) in [
        ("DIV", &[F32, I8, I32][..]),
        ("FLOOR_DIV", &[F32]),
        ("FLOOR_MOD", &[F32]),
        ("POW", &[F32]),
    ] {
        cases.add(op, elements, move |m, e| {
            m.needs_litert = op == "POW";
            let (x, y, result) =
                (m.tensor(e, BOTH, 4.0), m.tensor(e, &[5, 1], 4.0), m.tensor(e, BOTH, 8.0));
            // Zero is avoided: TFLite Micro has no answer for an int8 quotient there.
            let (min, max) = if e == F32 { (0.3, 2.0) } else { (63.0, 127.0) };
            let (positive, negative) = ((min, max), (-max, -min));
            let base = if op == "POW" { positive } else { negative };
            for (of_x, of_y) in [(positive, negative), (base, positive), (base, negative)] {
                let (x, y) = (m.input_in(&x, of_x.0, of_x.1), m.input_in(&y, of_y.0, of_y.1));
                m.output(op, NONE, &[x, y], &result);
            }
        });
    }
    cases.add("SQUARED_DIFFERENCE", &[F32, I8, I16, I32], |m, e| {
        let (inputs, result) = (pair(m, e), m.tensor(e, BOTH, 60.0));
        m.output("SQUARED_DIFFERENCE", NONE, &inputs, &result);
    });
    cases.add("PRELU", USUAL, |m, e| {
        let (x, y) = (m.tensor(e, &[1, 3, 3, 4], 4.0), m.tensor(e, &[1, 3, 3, 4], 4.0));
        let slopes = m.tensor(if e == F32 { F32 } else { I8 }, &[1, 1, 4], 0.5);
        let inputs = [m.input(&x), m.constant(&slopes)];
        m.output("PRELU", NONE, &inputs, &y);
    });
    cases.add("MAXIMUM_and_MINIMUM", &[F32, I8, I16, I32, I64], |m, e| {
        let result = m.tensor(e, BOTH, 4.0);
        let inputs = [m.input(&result), m.input(&result.shaped(&[4]))];
        ["MAXIMUM", "MINIMUM"].iter().for_each(|op| m.output(op, NONE, &inputs, &result));
    });
    cases.add("comparisons", &[F32, I8, I32], |m, e| {
        let [x, y] = pair(m, e);
        for op in ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"] {
            m.output(op, NONE, &[x, y], &plain(Bool, BOTH));
            m.output(op, NONE, &[y, y], &plain(Bool, &[5, 1]));
        }
    });
    cases.add("LOGICAL_AND_and_OR", &[Bool], |m, e| {
        let inputs = pair(m, e);
        ["LOGICAL_AND", "LOGICAL_OR"]
            .iter()
            .for_each(|op| m.output(op, NONE, &inputs, &plain(e, BOTH)));
    });
    cases.add("SELECT_V2", USUAL, |m, e| {
        let result = m.tensor(e, BOTH, 4.0);
        let inputs =
            [plain(Bool, &[5, 1]), result.clone(), result.shaped(&[4])].map(|it| m.input(&it));
        m.output("SELECT_V2", NONE, &inputs, &result);
    });
    cases.add("ADD_N", &[F32, I8], |m, e| {
        let (term, sum) = (m.tensor(e, &[3, 8], 4.0), m.tensor(e, &[3, 8], 12.0));
        let inputs = [(); 3].map(|()| m.input(&term));
        m.output("ADD_N", NONE, &inputs, &sum);
    });
}

fn conversions(cases: &mut Cases) {
    let targets: [(_, &[_]); 5] = [
        (F32, &[I8, I16]),
        (I8, &[I8, U8, I16, I32]),
        (U8, &[I8]),
        (I16, &[I8, I16, I32]),
        (I32, &[I8, I16]),
    ];
    for (from, elements) in targets {
        cases.add(&format!("QUANTIZE_{from}_to"), elements, move |m, e| {
            let [x, y] = [from, e].map(|element| match line(m, element, 3.5) {
                wide if element == I32 => wide.encoded(0.03, 5),
                narrow => narrow,
            });
            let inputs = [m.input(&x)];
            m.output("QUANTIZE", NONE, &inputs, &y.shaped(&x.shape));
        });
    }
    cases.add("unsigned_edges", &[U8], |m, e| {
        let edge = line(m, e, 4.0);
        let inner = Tensor { element: I8, zero_point: edge.zero_point - 128, ..edge.clone() };
        let x = m.input(&edge);
        let x = m.value("QUANTIZE", NONE, &[x], &inner);
        let x = m.value("RELU", NONE, &[x], &inner);
        m.output("QUANTIZE", NONE, &[x], &edge);
    });
    cases.add("DEQUANTIZE", &[I8, U8, I16], |m, e| {
        let x = m.tensor(e, &[12], 4.0);
        let x = m.input(&x);
        m.output("DEQUANTIZE", NONE, &[x], &plain(F32, &[12]));
    });
    cases.add("DEQUANTIZE_constants", &[F32], |m, e| {
        m.needs_litert = true;
        let real = plain(e, &[2, 3]);
        let halves = (0..6).flat_map(|_| m.rng.u16(0x3000..0x4400).to_le_bytes()).collect();
        let halves = m.with_bytes(&Tensor { stored_as: Some(1), ..real.clone() }, halves);
        let by_channel =
            m.constant(&Tensor { scales: vec![0.1, 0.02, 0.3], axis: 1, ..plain(I8, &[2, 3]) });
        let x = m.input(&real);
        for constant in [halves, by_channel] {
            let y = m.value("DEQUANTIZE", NONE, &[constant], &real);
            m.output("ADD", (11, &[]), &[x, y], &real);
        }
    });
    cases.add("CAST", &[F32, I8, I16, I32, Bool], |m, from| {
        let x = m.input(&plain(from, &[12]));
        [F32, I8, I16, I32].iter().for_each(|&to| m.output("CAST", NONE, &[x], &plain(to, &[12])));
    });
}

fn rows(cases: &mut Cases) {
    let ops = [
        ("SOFTMAX", F32, F32, 1.0, 0),
        ("SOFTMAX", I8, I8, 256.0, -128),
        ("SOFTMAX", I8, I16, 65536.0, -32768),
        ("SOFTMAX", I16, I16, 32768.0, 0),
        ("LOG_SOFTMAX", F32, F32, 1.0, 0),
        ("LOG_SOFTMAX", I8, I8, 16.0, 127),
        ("L2_NORMALIZATION", F32, F32, 1.0, 0),
        ("L2_NORMALIZATION", I8, I8, 128.0, 0),
    ];
    for (op, from, to, steps, zero_point) in ops {
        cases.add(&format!("{op}_{from}_to"), &[to], move |m, to| {
            for (shape, reach) in [(&[2, 3, 7][..], 2.0), (&[2, 20], 30.0), (&[3, 1], 6.0)] {
                let (x, beta) = (m.tensor(from, shape, reach), [Float(m.between(0.5, 1.5))]);
                let x = m.input(&x);
                let options = if op == "SOFTMAX" { (9, &beta[..]) } else { NONE };
                m.output(op, options, &[x], &plain(to, shape).encoded(1.0 / steps, zero_point));
            }
        });
    }
}
