//! Ops that only move elements.

use super::prelude::*;
use crate::model::Options;

/// The shape and the values of a constant operand.
type Constant = (&'static [i64], &'static [i64]);

/// A case of one op, on an input of `shape` and then `constants`.
fn moves(
    cases: &mut Cases,
    (op, variant): (&'static str, &str),
    options: Options<'static>,
    shape: &'static [i64],
    constants: &'static [Constant],
    results: &'static [&'static [i64]],
) {
    let needs_litert =
        ["TILE", "SPACE_TO_BATCH_ND"].contains(&op) || ["_ellipsis", "_offset"].contains(&variant);
    cases.add(&format!("{op}{variant}"), &[F32, I8], move |m, e| {
        m.needs_litert = needs_litert;
        let input = m.tensor(e, shape, 4.0);
        let mut inputs = vec![m.input(&input)];
        inputs.extend(constants.iter().map(|(shape, values)| m.ints_shaped(shape, values)));
        if op == "SPLIT" {
            inputs.reverse();
        }
        m.outputs(
            op,
            options,
            &inputs,
            &results.iter().map(|it| input.shaped(it)).collect::<Vec<_>>(),
        );
    });
}

#[rustfmt::skip]
pub(super) fn add(cases: &mut Cases) {
    const BOX: &[i64] = &[2, 3, 4];
    let mut case = |name, options, shape, constants, results| {
        moves(cases, name, options, shape, constants, results);
    };
    case(("RESHAPE", ""), NONE, BOX, &[(&[2], &[-1, 6])], &[&[4, 6]]);
    case(("SQUEEZE", ""), (30, &[]), &[1, 3, 1, 2], &[], &[&[3, 2]]);
    case(("EXPAND_DIMS", ""), NONE, &[2, 3], &[(&[], &[-2])], &[&[2, 1, 3]]);
    case(("TRANSPOSE", ""), NONE, BOX, &[(&[3], &[2, 0, 1])], &[&[4, 2, 3]]);
    case(("BROADCAST_TO", ""), NONE, &[3, 1], &[(&[3], BOX)], &[BOX]);
    case(("TILE", ""), NONE, &[2, 3], &[(&[2], &[2, 3])], &[&[4, 9]]);
    case(("ZEROS_LIKE", ""), NONE, &[2, 3], &[], &[&[2, 3]]);
    case(("SPACE_TO_DEPTH", ""), (19, &[Int(2)]), &[1, 4, 2, 3], &[], &[&[1, 2, 1, 12]]);
    case(("DEPTH_TO_SPACE", ""), (94, &[Int(2)]), &[1, 2, 2, 8], &[], &[&[1, 4, 4, 2]]);
    case(("SPACE_TO_BATCH_ND", ""), NONE, &[2, 3, 4, 1], &[(&[2], &[2, 3]), (&[2, 2], &[1, 0, 0, 2])], &[&[12, 2, 2, 1]]);
    case(("SPACE_TO_BATCH_ND", "_1d"), NONE, &[1, 5, 2], &[(&[1], &[2]), (&[1, 2], &[1, 0])], &[&[2, 3, 2]]);
    case(("BATCH_TO_SPACE_ND", ""), NONE, &[12, 2, 2, 1], &[(&[2], &[2, 3]), (&[2, 2], &[1, 0, 0, 2])], &[&[2, 3, 4, 1]]);
    case(("BATCH_TO_SPACE_ND", "_1d"), NONE, &[2, 3, 2], &[(&[1], &[2]), (&[1, 2], &[1, 0])], &[&[1, 5, 2]]);
    case(("SLICE", ""), NONE, BOX, &[(&[3], &[1, 0, 1]), (&[3], &[1, -1, 2])], &[&[1, 3, 2]]);
    case(("STRIDED_SLICE", ""), (32, &[Int(1), Int(2)]), BOX, &[(&[3], &[1, -3, -1]), (&[3], &[9, 0, 0]), (&[3], &[1, 2, -2])], &[&[2, 2, 2]]);
    case(("STRIDED_SLICE", "_shrink"), (32, &[Int(4), Int(4), Int(0), Int(0), Int(2)]), BOX, &[(&[3], &[0, -1, 0]), (&[3], &[2, 0, 0]), (&[3], &[1, 1, -1])], &[&[2, 4]]);
    case(("STRIDED_SLICE", "_offset"), (32, &[Int(0), Int(0), Int(0), Int(0), Int(0), Byte(1)]), &[3, 4], &[(&[2], &[1, 1]), (&[2], &[2, 2]), (&[2], &[1, 1])], &[&[2, 2]]);
    case(("STRIDED_SLICE", "_ellipsis"), (32, &[Int(0), Int(0), Int(2), Int(4), Int(1)]), BOX, &[(&[4], &[1, 0, 0, 1]), (&[4], &[2, 0, 0, 3]), (&[4], &[1, 1, 1, 1])], &[&[3, 1, 2]]);
    case(("SPLIT", ""), (35, &[Int(2)]), BOX, &[(&[], &[-1])], &[&[2, 3, 2], &[2, 3, 2]]);
    case(("SPLIT_V", ""), (79, &[Int(2)]), BOX, &[(&[2], &[-1, 1]), (&[], &[1])], &[&[2, 2, 4], &[2, 1, 4]]);
    case(("UNPACK", ""), (64, &[Int(3), Int(-2)]), BOX, &[], &[&[2, 4], &[2, 4], &[2, 4]]);
    case(("REVERSE_V2", ""), NONE, BOX, &[(&[2], &[1, 2])], &[BOX]);
    case(("PAD", ""), NONE, &[1, 2, 3, 1], &[(&[4, 2], &[0, 0, 1, 2, 0, 1, 1, 0])], &[&[1, 5, 4, 2]]);
    case(("MIRROR_PAD", "_reflect"), (77, &[Byte(0)]), &[3, 4], &[(&[2, 2], &[2, 1, 0, 3])], &[&[6, 7]]);
    case(("MIRROR_PAD", "_symmetric"), (77, &[Byte(1)]), &[3, 4], &[(&[2, 2], &[3, 1, 0, 2])], &[&[7, 6]]);
    joins(cases);
    indexing(cases);
}

fn joins(cases: &mut Cases) {
    cases.add("CONCATENATION_and_PACK", USUAL, |m, e| {
        let part = m.tensor(e, &[2, 3], 4.0);
        let (x, y, z) = (m.input(&part), m.constant(&part), m.input(&part.shaped(&[2, 1])));
        m.output("CONCATENATION", (10, &[Int(-1)]), &[x, z, y, x], &part.shaped(&[2, 10]));
        m.output("PACK", (59, &[Int(2), Int(1)]), &[x, y], &part.shaped(&[2, 2, 3]));
    });
    cases.add("PADV2_and_FILL", &[F32, I8], |m, e| {
        let input = m.tensor(e, &[2, 3], 4.0);
        let inputs = [
            m.input(&input),
            m.ints_shaped(&[2, 2], &[1, 0, 0, 2]),
            m.constant(&input.shaped(&[])),
        ];
        m.output("PADV2", NONE, &inputs, &input.shaped(&[3, 5]));
        let inputs = [m.ints(&[2, 3]), m.input(&input.shaped(&[]))];
        m.output("FILL", NONE, &inputs, &input);
    });
    cases.add("SHAPE_and_BROADCAST_ARGS", &[F32], |m, e| {
        let x = m.input(&plain(e, &[3, 1]));
        let shapes =
            [m.value("SHAPE", (55, &[Byte(2)]), &[x], &plain(I32, &[2])), m.ints(&[2, 1, 4])];
        m.output("BROADCAST_ARGS", NONE, &shapes, &plain(I32, &[3]));
    });
    cases.add("open_batch", &[F32], |m, e| {
        let open = |shape| Tensor { has_open_batch: true, ..plain(e, shape) };
        let x = m.input(&open(&[1, 2, 3]));
        let squeezed = m.value("RESHAPE", (17, &[Ints(vec![-1, 6, 1])]), &[x], &open(&[1, 6, 1]));
        m.output("SQUEEZE", (30, &[Ints(vec![-1])]), &[squeezed], &open(&[1, 6]));
    });
}

fn indexing(cases: &mut Cases) {
    cases.add("GATHER", &[F32, I8], |m, e| {
        let data = m.tensor(e, &[2, 2, 4, 2], 4.0);
        let inputs = [m.input(&data), m.input_in(&plain(I32, &[2, 3]), 0.0, 3.0)];
        m.output("GATHER", (23, &[Int(2), Int(0)]), &inputs, &data.shaped(&[2, 2, 2, 3, 2]));
        m.output("GATHER", (23, &[Int(-2), Int(1)]), &inputs, &data.shaped(&[2, 2, 3, 2]));
    });
    cases.add("GATHER_ND", &[F32, I8], |m, e| {
        let data = m.tensor(e, &[3, 4, 2], 4.0);
        let inputs = [m.input(&data), m.input_in(&plain(I32, &[5, 2]), 0.0, 2.0)];
        m.output("GATHER_ND", NONE, &inputs, &data.shaped(&[5, 2]));
    });
    cases.add("EMBEDDING_LOOKUP", &[F32, I8], |m, e| {
        let table = m.tensor(I8, &[6, 3], 4.0);
        let table = table.encoded(table.scale(), 0);
        let inputs = [m.input_in(&plain(I32, &[4]), 0.0, 5.0), m.constant(&table)];
        let result = if e == F32 { plain(e, &[4, 3]) } else { table.shaped(&[4, 3]) };
        m.output("EMBEDDING_LOOKUP", NONE, &inputs, &result);
    });
    cases.add("DYNAMIC_UPDATE_SLICE", &[F32, I8], |m, e| {
        let dest = m.tensor(e, &[4, 2, 5], 4.0);
        let (x, update) = (m.input(&dest), m.input(&dest.shaped(&[2, 2, 3])));
        for starts in [m.input_in(&plain(I32, &[3]), -1.0, 4.0), m.ints(&[1, 1, 9])] {
            m.output("DYNAMIC_UPDATE_SLICE", NONE, &[x, update, starts], &dest);
        }
    });
}
