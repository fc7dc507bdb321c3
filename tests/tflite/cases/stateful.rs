//! Models with state, and with several subgraphs.

use super::layers::{Form, parameters};
use super::prelude::*;

pub(super) fn add(cases: &mut Cases) {
    cases.add("LSTM", USUAL, |m, e| lstm(m, e, Form::PerTensor, false, 11, 10.0));
    cases.add("LSTM_time_major", USUAL, |m, e| lstm(m, e, Form::PerTensor, true, 12, 0.0));
    cases.add("LSTM_clipped", USUAL, |m, e| lstm(m, e, Form::PerTensor, false, 14, 0.4));
    cases.add("LSTM_hybrid", &[F32], |m, e| lstm(m, e, Form::Hybrid, false, 0, 0.0));
    cases.add("SVDF", USUAL, svdf);
    cases.add("resource_variables", &[F32, I8], resource_variables);
    cases.add("IF", &[F32], branch);
    cases.add("WHILE", &[F32], repeat);
}

fn variable(m: &mut Model, tensor: &Tensor) -> Id {
    m.declare(&Tensor { is_variable: true, ..tensor.clone() })
}

fn lstm(m: &mut Model, e: Element, form: Form, time_major: bool, cell_bits: i32, clip: f32) {
    m.steps = 2;
    let (input, hidden) = (m.tensor(e, &[2, 3, 5], 4.0), m.tensor(e, &[2, 3, 4], 1.0));
    let mut inputs = [ABSENT; 24];
    inputs[0] = m.input(&input);
    for gate in 0..4 {
        [inputs[1 + gate], inputs[12 + gate]] = parameters(m, form, &input, &[4, 5], 0);
        [inputs[5 + gate], _] = parameters(m, form, &hidden, &[4, 4], 0);
    }
    let shape = [if time_major { 3 } else { 2 }, 4];
    let cell = plain(if e == F32 { F32 } else { I16 }, &shape).encoded(2f32.powi(-cell_bits), 0);
    [inputs[18], inputs[19]] = [variable(m, &hidden.shaped(&shape)), variable(m, &cell)];
    let options = [Byte(4), Float(clip), Float(0.0), Byte(time_major.into())];
    m.output("UNIDIRECTIONAL_SEQUENCE_LSTM", (71, &options), &inputs, &hidden);
}

/// `of_state` is the type of the state; the input is int8 unless that is float.
fn svdf(m: &mut Model, of_state: Element) {
    m.steps = 4;
    let e = if of_state == F32 { F32 } else { I8 };
    let (input, state) = (m.tensor(e, &[2, 5], 4.0), m.tensor(of_state, &[2, 18], 4.0));
    let [features, _] = parameters(m, Form::NoBias, &input, &[6, 5], 0);
    let time = m.tensor(of_state, &[6, 3], 0.5);
    let time = time.encoded(time.scale(), 0);
    let bias =
        plain(if e == F32 { F32 } else { I32 }, &[3]).encoded(state.scale() * time.scale(), 0);
    let inputs =
        [m.input(&input), features, m.constant(&time), m.constant(&bias), variable(m, &state)];
    let result = m.tensor(e, &[2, 3], 3.0);
    m.output("SVDF", (6, &[Int(2), Byte(1)]), &inputs, &result);
}

fn handle(m: &mut Model, name: &str) -> Id {
    let resource = Tensor { stored_as: Some(13), ..plain(I32, &[]) };
    m.value("VAR_HANDLE", (111, &[Text(String::new()), Text(name.into())]), &[], &resource)
}

/// A delay line of two stages, of which only the first is initialised.
fn resource_variables(m: &mut Model, e: Element) {
    m.steps = 4;
    let tensor = m.tensor(e, &[2, 3], 4.0);
    let initialise = m.subgraph(|m| {
        let inputs = [handle(m, "first"), m.constant(&tensor)];
        m.op("ASSIGN_VARIABLE", NONE, &inputs, &[]);
    });
    m.op("CALL_ONCE", (103, &[initialise]), &[], &[]);
    let mut carried = m.input(&tensor);
    for name in ["first", "second"] {
        let handle = handle(m, name);
        let old = m.value("READ_VARIABLE", NONE, &[handle], &tensor);
        m.op("ASSIGN_VARIABLE", NONE, &[handle, carried], &[]);
        m.output("READ_VARIABLE", NONE, &[handle], &tensor);
        carried = old;
    }
    m.expose(carried, &tensor);
}

fn branch(m: &mut Model, e: Element) {
    m.steps = 4;
    let tensor = plain(e, &[3]);
    let branches = ["SIN", "SQUARE"].map(|op| {
        m.subgraph(|m| {
            let x = m.input(&tensor);
            m.output(op, NONE, &[x], &tensor);
        })
    });
    let (x, flag) = (m.input(&tensor), plain(Bool, &[1]));
    for condition in [m.input(&flag), m.with_bytes(&flag, vec![0]), m.with_bytes(&flag, vec![1])] {
        m.output("IF", (92, &branches), &[condition, x], &tensor);
    }
}

fn repeat(m: &mut Model, e: Element) {
    let (counter, tensor) = (plain(I32, &[1]), plain(e, &[3]));
    let condition = m.subgraph(|m| {
        let (count, _, limit) = (m.input(&counter), m.input(&tensor), m.ints(&[3]));
        m.output("LESS", NONE, &[count, limit], &plain(Bool, &[1]));
    });
    let body = m.subgraph(|m| {
        let (count, x, one) = (m.input(&counter), m.input(&tensor), m.ints(&[1]));
        m.output("ADD", (11, &[]), &[count, one], &counter);
        m.output("COS", NONE, &[x], &tensor);
    });
    let inputs = [m.ints(&[0]), m.input(&tensor)];
    m.outputs("WHILE", (93, &[condition, body]), &inputs, &[counter, tensor]);
}
