//! Runs every instruction of `xpulp.h` on edge and random operands, against a model in Rust.

use std::array;

use crate::{Fixture, Setup};

const EDGES: [u32; 12] =
    [0, 1, 31, 127, 128, 256, 0x7F7F_7F7F, 0x7FFF_FFFF, 1 << 31, 0x8080_8080, !128, !0];
const RANDOM_ROWS: usize = 112;
const SHIFTS: [i64; 7] = [0, 1, 8, 9, 16, 30, 31];
const IMMEDIATES: [i64; 6] = [-2048, -33, -1, 0, 37, 2047];

/// Instructions that take `s1`, `t4` and `s11`, and what they leave in `s1`. Operands are
/// sign-extended, and the low 32 bits of the result count. `a3` points to 8 bytes of scratch.
type Case = (String, Box<dyn Fn(i64, i64, i64) -> i64>);

fn unsigned(value: i64) -> i64 {
    (value as u32).into()
}

fn wrapped(value: i64) -> i64 {
    (value as i32).into()
}

fn unsigned_bytes(value: i64) -> [i64; 4] {
    (value as u32).to_le_bytes().map(i64::from)
}

fn signed_bytes(value: i64) -> [i64; 4] {
    unsigned_bytes(value).map(|byte| (byte as i8).into())
}

fn pack(lane: impl Fn(usize) -> i64) -> i64 {
    u32::from_le_bytes(array::from_fn(|i| lane(i) as u8)).into()
}

fn dot(a: [i64; 4], b: i64) -> i64 {
    a.iter().zip(signed_bytes(b)).map(|(a, b)| a * b).sum()
}

fn clip_top(n: i64) -> i64 {
    (1 << (n - 1).max(0)) - 1
}

/// A mnemonic, and its result from three operands.
type Model = (&'static str, fn(i64, i64, i64) -> i64);

/// From the old destination and two registers.
const ON_REGISTERS: &[Model] = &[
    ("ADD", |_, a, b| a + b),
    ("SUB", |_, a, b| a - b),
    ("AND", |_, a, b| a & b),
    ("OR", |_, a, b| a | b),
    ("XOR", |_, a, b| a ^ b),
    ("SLL", |_, a, b| a << (b & 31)),
    ("SRL", |_, a, b| unsigned(a) >> (b & 31)),
    ("SRA", |_, a, b| a >> (b & 31)),
    ("SLT", |_, a, b| (a < b).into()),
    ("SLTU", |_, a, b| (unsigned(a) < unsigned(b)).into()),
    ("MUL", |_, a, b| a * b),
    ("MULH", |_, a, b| (a * b) >> 32),
    ("MULHU", |_, a, b| unsigned(a).wrapping_mul(unsigned(b)) >> 32),
    ("DIV", |_, a, b| a.checked_div(b).unwrap_or(-1)),
    ("REM", |_, a, b| a.checked_rem(b).unwrap_or(a)),
    ("P_MAC", |d, a, b| d + a * b),
    ("P_MSU", |d, a, b| d - a * b),
    ("P_MIN", |_, a, b| a.min(b)),
    ("P_MAX", |_, a, b| a.max(b)),
    ("P_ADDNR", |d, a, b| wrapped(d + a) >> (b & 31)),
    ("P_MACHHU", |d, a, b| d + (unsigned(a) >> 16) * (unsigned(b) >> 16)),
    ("PV_DOTUSP_B", |_, a, b| dot(unsigned_bytes(a), b)),
    ("PV_DOTSP_B", |_, a, b| dot(signed_bytes(a), b)),
    ("PV_SDOTUSP_B", |d, a, b| d + dot(unsigned_bytes(a), b)),
    ("PV_SDOTSP_B", |d, a, b| d + dot(signed_bytes(a), b)),
    ("PV_MAX_B", |_, a, b| pack(|i| signed_bytes(a)[i].max(signed_bytes(b)[i]))),
    ("PV_MAXU_B", |_, a, b| pack(|i| unsigned_bytes(a)[i].max(unsigned_bytes(b)[i]))),
    ("PV_SHUFFLE2_B", |d, a, b| {
        let bytes = [d, a].map(unsigned_bytes).concat();
        pack(|i| bytes[unsigned_bytes(b)[i] as usize % 8])
    }),
];

/// From two registers and a shift.
const SHIFTED: &[Model] = &[
    ("P_ADDN", |a, b, n| wrapped(a + b) >> n),
    ("P_ADDRN", |a, b, n| wrapped(a + b + (1 << n) / 2) >> n),
    ("P_MULUN", |a, b, n| ((a & 0xFFFF) * (b & 0xFFFF)) >> n),
];

/// A mnemonic, the immediates to try, and its result from a register and one of them.
type ImmediateModel = (&'static str, &'static [i64], fn(i64, i64) -> i64);

const ON_IMMEDIATES: &[ImmediateModel] = &[
    ("ADDI", &IMMEDIATES, |a, i| a + i),
    ("ANDI", &IMMEDIATES, |a, i| a & i),
    ("XORI", &IMMEDIATES, |a, i| a ^ i),
    ("SLTI", &IMMEDIATES, |a, i| (a < i).into()),
    ("SLLI", &SHIFTS, |a, n| a << n),
    ("SRLI", &SHIFTS, |a, n| unsigned(a) >> n),
    ("SRAI", &SHIFTS, |a, n| a >> n),
    ("P_CLIP", &SHIFTS, |a, n| a.clamp(-clip_top(n) - 1, clip_top(n))),
    ("P_CLIPU", &SHIFTS, |a, n| a.clamp(0, clip_top(n))),
    ("PV_EXTRACT_B", &[0, 1, 2, 3], |a, lane| signed_bytes(a)[lane as usize]),
    ("PV_EXTRACTU_B", &[0, 1, 2, 3], |a, lane| unsigned_bytes(a)[lane as usize]),
];

/// Sequences, from `s1`, `t4` and `s11`.
const SEQUENCES: &[Model] = &[
    ("LUI(s1, 0xFEDCB)", |_, _, _| 0xFEDC_B000),
    ("LUI(s1, -2)", |_, _, _| -0x2000),
    ("P_ABS(s1, t4)", |_, a, _| a.abs()),
    ("SRLI(t0, s11, 1); P_CLIPR(s1, t4, t0)", |_, a, b| {
        a.clamp(-unsigned(b) / 2 - 1, unsigned(b) / 2)
    }),
    ("SRLI(t0, s11, 1); P_CLIPUR(s1, t4, t0)", |_, a, b| a.clamp(0, unsigned(b) / 2)),
    ("ADDI(zero, t4, 1); ADD(s1, s11, zero)", |_, _, b| b),
    ("XPULP_SPILL(t4, 0); XPULP_SPILL(s11, 31); XPULP_RELOAD(s1, 0)", |_, a, _| a),
    ("XPULP_SPILL(s11, 31); XPULP_SPILL(t4, 30); XPULP_RELOAD(s1, 31)", |_, _, b| b),
    ("BNEZ(t4, 2); ADDI(s1, s11, 0); XPULP_LABEL(2)", |d, a, b| if a != 0 { d } else { b }),
    ("BLEZ(t4, 2); ADDI(s1, s11, 0); XPULP_LABEL(2)", |d, a, b| if a <= 0 { d } else { b }),
    (
        "ANDI(t0, s11, 3); ADDI(t0, t0, 1); ADDI(t1, zero, 3); LP_BEGIN(1, t1, 6); \
         LP_BEGIN(0, t0, 3); ADD(s1, s1, t4); ADDI(s1, s1, 1); ADDI(s1, s1, 2); LP_END(0); \
         ADDI(s1, s1, 5); ADDI(s1, s1, 6); LP_END(1)",
        |d, a, b| d + 3 * (((b & 3) + 1) * (a + 3) + 11),
    ),
];

/// Loads and stores at a misaligned address, with an offset or with a step.
fn memory_cases(cases: &mut Vec<Case>) {
    let fill = "SW(t4, a3, 0); SW(s11, a3, 4)";
    let scratch = |a: i64, b: i64| b << 32 | unsigned(a);
    for i in [-2044, -33, 37, 2047] {
        let offset = |name: &str, r: &str| format!("ADDI(t0, a3, {}); {name}({r}, t0, {i})", 3 - i);
        // The step is seen by adding the base's distance from the scratch to the result.
        let step = |name: &str, r: &str| format!("ADDI(t0, a3, 3); P_{name}_POST({r}, t0, {i})");
        let moved = "SUB(t0, t0, a3); ADD(s1, s1, t0)";
        for (name, bits) in [("LB", 8), ("LBU", 8), ("LH", 16), ("LHU", 16), ("LW", 32)] {
            let load = move |a, b| {
                let high = scratch(a, b) << (40 - bits);
                let mask = if name.ends_with('U') { (1 << bits) - 1 } else { -1 };
                high >> (64 - bits) & mask
            };
            let (plain, post) = (offset(name, "s1"), step(name, "s1"));
            cases.push((format!("{fill}; {plain}"), Box::new(move |_, a, b| load(a, b))));
            let stepped = move |_, a, b| load(a, b) + 3 + i;
            cases.push((format!("{fill}; {post}; {moved}"), Box::new(stepped)));
        }
        for (name, bits) in [("SB", 8), ("SH", 16), ("SW", 32)] {
            let mask: i64 = (1 << bits) - 1;
            let store = move |d, a, b| scratch(a, b) >> 24 & !mask | d & mask;
            let (plain, post) = (offset(name, "s1"), step(name, "s1"));
            cases.push((format!("{fill}; {plain}; LW(s1, a3, 3)"), Box::new(store)));
            let stepped = move |d, a, b| store(d, a, b) + 3 + i;
            cases.push((format!("{fill}; {post}; LW(s1, a3, 3); {moved}"), Box::new(stepped)));
        }
    }
}

fn cases() -> Vec<Case> {
    let mut cases: Vec<Case> = Vec::new();
    for &(name, model) in ON_REGISTERS {
        cases.push((format!("{name}(s1, t4, s11)"), Box::new(model)));
    }
    for &(name, model) in SHIFTED {
        for n in SHIFTS {
            let result = move |_, a, b| model(a, b, n);
            cases.push((format!("{name}(s1, t4, s11, {n})"), Box::new(result)));
        }
    }
    for &(name, immediates, model) in ON_IMMEDIATES {
        for &i in immediates {
            cases.push((format!("{name}(s1, t4, {i})"), Box::new(move |_, a, _| model(a, i))));
        }
    }
    for &(text, model) in SEQUENCES {
        cases.push((text.into(), Box::new(model)));
    }
    memory_cases(&mut cases);
    cases
}

fn operands() -> Vec<[u32; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    let edges = EDGES.iter().flat_map(|&a| EDGES.map(|b| [random.u32(..), a, b]));
    let mut rows: Vec<_> = edges.collect();
    rows.extend((0..RANDOM_ROWS).map(|_| array::from_fn(|_| random.u32(..))));
    rows
}

pub fn check(setup: &Setup) {
    let (cases, rows) = (cases(), operands());
    let (count, input_bytes, result_bytes) = (rows.len(), 12 * rows.len(), 4 * rows.len());
    let mut fixture = Fixture {
        cores: 1,
        l1_bytes: input_bytes + result_bytes + 8,
        output_words: cases.len() * count,
        body: format!("pulp_wait(pulp_load(l1, l2, {input_bytes}));\n"),
        ..Fixture::default()
    };
    for (index, (text, _)) in cases.iter().enumerate() {
        fixture.kernels += &format!(
            "static XPULP_KERNEL void case_{index}(void) {{
               XPULP_BEGIN(); ADDI(ra, zero, {count}); XPULP_LABEL(1);
               P_LW_POST(s1, a1, 4); P_LW_POST(t4, a1, 4); P_LW_POST(s11, a1, 4);
               {text};
               P_SW_POST(s1, a2, 4); ADDI(ra, ra, -1); BNEZ(ra, 1); XPULP_END();
             }}\n"
        );
        fixture.body += &format!(
            "xpulp_call(case_{index}, l1, l1 + OUTPUT, l1 + OUTPUT + {result_bytes});
             pulp_wait(pulp_store(l1 + OUTPUT, l2 + OUTPUT + {index} * {result_bytes}, \
             {result_bytes}));\n"
        );
    }

    let results = setup.run(&fixture, &[rows.as_flattened()]).remove(0);
    let mut wrong = Vec::new();
    for ((text, model), results) in cases.iter().zip(results.chunks(count)) {
        wrong.extend(rows.iter().zip(results).find_map(|(row, &result)| {
            let [d, a, b] = row.map(|word| wrapped(word.into()));
            let expected = model(d, a, b) as u32;
            (result != expected)
                .then(|| format!("{text} on {row:x?}: {result:x}, not {expected:x}"))
        }));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
