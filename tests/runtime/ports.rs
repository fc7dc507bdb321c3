//! Fork, barriers and DMA, and what happens to a program that breaks their rules.

use std::fs;
use std::time::Duration;

use libtest_mimic::Trial;

use crate::{Fixture, Setup};

/// What every port must do.
pub fn features(setup: &Setup) -> Vec<Trial> {
    let team = |cores| setup.trial(&format!("team_of_{cores}"), move |setup| team(setup, cores));
    let mut trials = Vec::from([1, 3, 8].map(team));
    trials.push(setup.trial("kernels_may_use_every_register", every_register));
    trials.push(setup.trial("floats_and_libm", floats));
    trials
}

/// Gathers two words of each row of four, has each core add its neighbour's, and scatters them.
fn team(setup: &Setup, cores: usize) {
    let body = "
        uint32_t *words = (uint32_t *)l1;
        pulp_future in = pulp_transfer();
        pulp_load_rows(l1, l2, 40, 8, 16);
        pulp_load_rows(l1 + 40, l2 + 80, 24, 8, 16);
        pulp_wait(PULP_READY);
        pulp_wait(in);
        pulp_barrier();
        const uint32_t neighbour = words[(core + 1) % PULP_CORES];
        pulp_barrier();
        words[core] += neighbour;
        pulp_barrier();
        pulp_future out = pulp_transfer();
        pulp_store_rows(l1, l2 + OUTPUT, 32, 4, 8);
        pulp_store_rows(l1 + 32, l2 + OUTPUT + 4, 32, 4, 8);
        pulp_wait(out);";
    let fixture =
        Fixture { cores, l1_bytes: 64, output_words: 16, body: body.into(), ..Fixture::default() };
    // More forks than the dispatch FIFO has entries, and more transfers than the DMA has ids.
    let steps: Vec<Vec<u32>> = (1..=10).map(|step| (0..32).map(|i| step * i).collect()).collect();
    let outputs = setup.run(&fixture, &steps.iter().map(Vec::as_slice).collect::<Vec<_>>());
    for (input, output) in steps.iter().zip(outputs) {
        let gathered = |i: usize| input[i / 2 * 4 + i % 2];
        let sum = |i| gathered(i) + if i < cores { gathered((i + 1) % cores) } else { 0 };
        assert_eq!(output, (0..16).map(|i| sum(i % 2 * 8 + i / 2)).collect::<Vec<_>>());
    }
}

/// Each core gives every register its own value, and stores their sum through the last argument.
fn every_register(setup: &Setup) {
    let registers: Vec<_> =
        "ra gp tp t0 t1 t2 t3 t4 t5 t6 s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 a1 a2 a3 a4 a5 a6 a7"
            .split(' ')
            .collect();
    let set = |(value, register)| format!("ADDI({register}, a0, {value});");
    let set: String = registers.iter().enumerate().map(set).collect();
    let sum: String =
        registers.iter().map(|register| format!("ADD(a0, a0, {register});")).collect();
    let kernels = format!(
        "static XPULP_KERNEL void kernel(void) {{
           XPULP_BEGIN(); XPULP_SPILL(a7, 31); {set} {sum}
           XPULP_RELOAD(a7, 31); SW(a0, a7, 0); XPULP_END();
         }}"
    );
    let body = "xpulp_call(kernel, l1, l1, l1, l1, l1, l1, l1 + 4 * core);
                pulp_barrier();
                pulp_wait(pulp_store(l1, l2 + OUTPUT, 32));";
    let fixture = Fixture { cores: 8, l1_bytes: 32, output_words: 8, kernels, body: body.into() };
    let count = registers.len() as u32;
    let expected = (0..8).map(|core| (count + 1) * core + (0..count).sum::<u32>());
    assert_eq!(setup.run(&fixture, &[&[0]]), [expected.collect::<Vec<_>>()]);
}

fn floats(setup: &Setup) {
    let body = "((uint32_t *)(l2 + OUTPUT))[core] = 1000 * expf(((uint32_t *)l2)[core] * 0.5f);";
    let fixture = Fixture { cores: 3, output_words: 3, body: body.into(), ..Fixture::default() };
    assert_eq!(setup.run(&fixture, &[&[0, 1, 2]]), [[1000, 1648, 2718]]);
}

/// Two cores, 16 bytes of L1 and one word of output.
fn small(body: &str, kernel: &str) -> Fixture {
    let kernels = format!(
        "static XPULP_KERNEL __attribute__((unused)) void kernel(void) {{
           XPULP_BEGIN(); {kernel}; XPULP_END();
         }}"
    );
    Fixture { cores: 2, l1_bytes: 16, output_words: 1, kernels, body: body.into() }
}

fn assert_fails(setup: &Setup, fixture: &Fixture, message: &str) {
    let error = setup.try_run(fixture, &[&[7]]).expect_err("a failure").to_string();
    assert!(error.contains(message), "{error}");
}

/// A name, the forked statements, and the message with which the emulated port stops them.
const BROKEN_RULES: &[(&str, &str, &str)] = &[
    ("no_wait", "pulp_load(l1, l2, 4);", "pending at the join"),
    ("two_waits", "pulp_future f = pulp_load(l1, l2, 4); pulp_wait(f); pulp_wait(f);", "twice"),
    ("seventeen_transfers", "for (int i = 0; i < 17; i++) pulp_transfer();", "too many transfers"),
    ("transfer_past_l1", "pulp_wait(pulp_load(l1 + 13, l2, 4));", "outside the 16 bytes of L1"),
    ("rows_without_transfer", "pulp_load_rows(l1, l2, 4, 2, 2);", "no open transfer"),
    ("uneven_barriers", "if (core) pulp_barrier();", "another waits at a barrier"),
];

/// Programs that must not pass for right.
pub fn faults() -> Vec<Trial> {
    let (emulated, gvsoc) = (Setup::emulated(), Setup::gvsoc());
    let call = |kernel| small("xpulp_call(kernel, l1);", kernel);
    let short_loop = "ADDI(t0, zero, 2); LP_BEGIN(0, t0, 2); ADDI(t1, t1, 1); LP_END(0)";
    let long_loop = "LP_BEGIN(0, t0, 1); ADDI(t1, t1, 1); ADDI(t1, t1, 1); LP_END(0)";
    let all_of_l1 = Fixture { l1_bytes: 256 << 10, ..small("", "") };
    let mut cases = vec![
        (&emulated, "load_past_l1", call("LW(t0, a1, 13)"), "4 bytes at 0x1000000d are outside"),
        (&emulated, "store_before_l1", call("SB(t0, a1, -1)"), "at 0x0fffffff are outside"),
        (&emulated, "empty_loop", call("LP_BEGIN(0, zero, 1); LP_END(0)"), "a count of 0"),
        (&emulated, "wide_immediate", call("ADDI(t0, t0, 2048)"), "build failed"),
        (&gvsoc, "wide_immediate", call("ADDI(t0, t0, 2048)"), "immediate is out of range"),
        (&gvsoc, "loop_longer_than_stated", call(long_loop), "build failed"),
        (&gvsoc, "loop_shorter_than_stated", call(short_loop), "run failed"),
        (&gvsoc, "trap", small(r#"if (core) __asm__("ecall");"#, ""), "core 1: trap"),
        (&gvsoc, "l1_too_small", all_of_l1, "the network returned 1"),
    ];
    for &(name, body, message) in BROKEN_RULES {
        cases.push((&emulated, name, small(body, ""), message));
    }
    let mut trials = vec![
        emulated.trial("a_late_wait_gives_wrong_numbers", late_wait),
        emulated.trial("a_stuck_run_is_stopped_and_kept", stuck_run),
    ];
    for (setup, name, fixture, message) in cases {
        trials.push(setup.trial(name, move |setup| assert_fails(setup, &fixture, message)));
    }
    trials
}

fn late_wait(setup: &Setup) {
    let copy = |before: &str, after: &str| {
        let body = format!(
            "pulp_future in = pulp_load(l1, l2, 4); {before}
             pulp_wait(pulp_store(l1, l2 + OUTPUT, 4)); {after}"
        );
        setup.run(&small(&body, ""), &[&[7]])
    };
    assert_eq!(copy("pulp_wait(in);", ""), [[7]]);
    assert_ne!(copy("", "pulp_wait(in);"), [[7]]);
}

fn stuck_run(setup: &Setup) {
    let folder = tempfile::tempdir().unwrap();
    let mut setup = setup.clone();
    setup.options.keep = Some(folder.path().join("a b"));
    setup.options.timeout = Duration::from_secs(3);
    let asleep = "unsigned sleep(unsigned); for (;;) sleep(1);";
    assert_fails(&setup, &small(asleep, ""), "was stopped after 3s");
    let command = fs::read_to_string(folder.path().join("a b/build.sh")).unwrap();
    assert!(command.contains("-Werror table.c"), "{command}");
}
