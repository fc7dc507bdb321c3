//! Register allocation by linear scan.
//!
//! Instruction `i` reads at position `2i` and writes at `2i + 1`. A register is live from its first
//! mention to its last, and through any loop that it enters from outside.
//!
//! 1. Wherever too many are live, spill the one whose mentions run least often. Those are the
//!    counters and pointers of outer loops, so the inner loop keeps all the registers.
//! 2. Give each mention of a spilled register its own short-lived register.
//! 3. Colour the intervals in order. A freed register is reused as late as possible, which leaves
//!    the scheduler few false dependencies.

use std::collections::{BTreeMap, VecDeque};

use deeploy_dialects::ir::Verdict;
use deeploy_dialects::xpulp::{Effect, Mnemonic, REGISTERS};
use itertools::Itertools;

use super::{Control, FREE_REGISTERS, Instruction, Item, Register, Routine};
use crate::pipeline::{PASSES, Pass};

/// The port keeps this many words of stack for a kernel.
const SLOTS: usize = 32;
/// A loop is taken to run this many times.
const LOOP_WEIGHT: u64 = 8;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "allocate-registers",
    summary: "Gives every virtual register of an xpulp kernel a real one, spilling if need be",
    options: &[],
    run: |ctx, module, _| Routine::rewrite_all(ctx, module, allocate),
};

#[derive(Clone, Debug)]
struct Interval {
    start: usize,
    end: usize,
    mentions: Vec<usize>,
    weight: u64,
}

type Intervals = BTreeMap<Register, Interval>;

fn allocate(mut routine: Routine) -> Verdict<Routine> {
    let mut intervals = intervals_of(&routine.items);
    let spilled = choose_spills(&intervals);
    if !spilled.is_empty() {
        let slots = colour(&spilled, (0..SLOTS).collect(), BTreeMap::new())
            .ok_or("needs too many spill slots")?;
        let next =
            intervals.last_key_value().map_or(0, |(last, _)| last.0 + 1).max(REGISTERS.len());
        let arguments = slots.iter().filter(|(register, _)| !register.is_virtual());
        let mut items = arguments
            .map(|(&argument, &slot)| stack(Mnemonic::Spill, argument, slot))
            .collect_vec();
        items.extend(Spiller { slots: &slots, next }.rewrite(routine.items));
        routine.items = items;
        intervals = intervals_of(&routine.items);
    }
    let fixed: BTreeMap<_, _> =
        intervals.keys().filter(|it| !it.is_virtual()).map(|&it| (it, it.0)).collect();
    let free =
        (1..REGISTERS.len()).filter(|&register| !fixed.contains_key(&Register(register))).collect();
    let names = colour(&intervals, free, fixed).ok_or("needs too many registers at once")?;
    rename(&mut routine.items, &names);
    Ok(routine)
}

fn intervals_of(items: &[Item]) -> Intervals {
    fn mention(intervals: &mut Intervals, register: Register, position: usize, weight: u64) {
        if register != Register::ZERO {
            let start = if register.is_virtual() { position } else { 0 };
            let interval = intervals.entry(register).or_insert(Interval {
                start,
                end: 0,
                mentions: Vec::new(),
                weight: 0,
            });
            interval.end = interval.end.max(position);
            interval.mentions.push(position);
            interval.weight = interval.weight.saturating_add(weight);
        }
    }

    fn scan(items: &[Item], intervals: &mut Intervals, position: &mut usize, weight: u64) {
        for item in items {
            *position += 2;
            match item {
                Item::Instruction(instruction) => {
                    let reads =
                        instruction.effects().filter(|(_, effect)| *effect != Effect::Write);
                    reads.for_each(|(register, _)| mention(intervals, register, *position, weight));
                    let writes =
                        instruction.effects().filter(|(_, effect)| *effect != Effect::Read);
                    writes.for_each(|(register, _)| {
                        mention(intervals, register, *position + 1, weight)
                    });
                }
                Item::Region(control, register, body) => {
                    let (entry, loops) = (*position, *control != Control::IfPositive);
                    let inner = if loops { weight.saturating_mul(LOOP_WEIGHT) } else { weight };
                    if *control != Control::DoWhile {
                        mention(intervals, *register, entry, weight);
                    }
                    scan(body, intervals, position, inner);
                    *position += 2;
                    if *control == Control::DoWhile {
                        mention(intervals, *register, *position, inner);
                    }
                    let entering = intervals
                        .values_mut()
                        .filter(|it| loops && it.start <= entry && entry < it.end);
                    entering.for_each(|interval| interval.end = *position);
                }
            }
        }
    }

    let mut intervals = Intervals::new();
    scan(items, &mut intervals, &mut 0, 1);
    intervals
}

fn choose_spills(intervals: &Intervals) -> Intervals {
    let mut pressure = vec![0; intervals.values().map(|it| it.end + 1).max().unwrap_or(0)];
    for interval in intervals.values() {
        pressure[interval.start..=interval.end].iter_mut().for_each(|live| *live += 1);
    }
    let mut spilled = Intervals::new();
    for position in 0..pressure.len() {
        while pressure[position] > FREE_REGISTERS {
            let can_wait = |(register, it): &(&Register, &Interval)| {
                (it.start..=it.end).contains(&position)
                    && !it.mentions.contains(&position)
                    && !spilled.contains_key(register)
            };
            let cheapest =
                intervals.iter().filter(can_wait).min_by_key(|(_, interval)| interval.weight);
            let (&register, interval) = cheapest.expect("an instruction mentions only a few");
            pressure[interval.start..=interval.end].iter_mut().for_each(|live| *live -= 1);
            interval.mentions.iter().dedup().for_each(|&mention| pressure[mention] += 1);
            spilled.insert(register, interval.clone());
        }
    }
    spilled
}

/// Gives each interval a colour that no overlapping one has, keeping those that `colours` gives.
fn colour(
    intervals: &Intervals,
    mut free: VecDeque<usize>,
    mut colours: BTreeMap<Register, usize>,
) -> Option<BTreeMap<Register, usize>> {
    let mut active: Vec<(usize, usize)> = Vec::new();
    for (&register, interval) in intervals.iter().sorted_by_key(|(_, interval)| interval.start) {
        free.extend(
            active.extract_if(.., |(end, _)| *end < interval.start).map(|(_, colour)| colour),
        );
        let colour = colours.get(&register).copied().or_else(|| free.pop_front())?;
        colours.insert(register, colour);
        active.push((interval.end, colour));
    }
    Some(colours)
}

fn stack(mnemonic: Mnemonic, register: Register, slot: usize) -> Item {
    Item::Instruction(Instruction {
        mnemonic,
        registers: vec![register],
        immediate: Some(slot as i64),
    })
}

struct Spiller<'a> {
    slots: &'a BTreeMap<Register, usize>,
    next: usize,
}

impl Spiller<'_> {
    fn temporary(&mut self) -> Register {
        self.next += 1;
        Register(self.next - 1)
    }

    fn rewrite(&mut self, items: Vec<Item>) -> Vec<Item> {
        let mut rewritten = Vec::new();
        for item in items {
            match item {
                Item::Instruction(instruction) => self.instruction(instruction, &mut rewritten),
                Item::Region(control, mut register, body) => {
                    let mut body = self.rewrite(body);
                    if let Some(&slot) = self.slots.get(&register) {
                        register = self.temporary();
                        let before_test =
                            if control == Control::DoWhile { &mut body } else { &mut rewritten };
                        before_test.push(stack(Mnemonic::Reload, register, slot));
                    }
                    rewritten.push(Item::Region(control, register, body));
                }
            }
        }
        rewritten
    }

    fn instruction(&mut self, mut instruction: Instruction, rewritten: &mut Vec<Item>) {
        let mut spills = Vec::new();
        for register in instruction.registers.clone().into_iter().unique() {
            let Some(&slot) = self.slots.get(&register) else { continue };
            let temporary = self.temporary();
            if instruction.reads(register) {
                rewritten.push(stack(Mnemonic::Reload, temporary, slot));
            }
            if instruction
                .effects()
                .any(|(used, effect)| used == register && effect != Effect::Read)
            {
                spills.push(stack(Mnemonic::Spill, temporary, slot));
            }
            instruction
                .registers
                .iter_mut()
                .filter(|used| **used == register)
                .for_each(|used| *used = temporary);
        }
        rewritten.push(Item::Instruction(instruction));
        rewritten.extend(spills);
    }
}

fn rename(items: &mut [Item], names: &BTreeMap<Register, usize>) {
    let name = |register: &mut Register| {
        *register = names.get(register).map_or(Register::ZERO, |&name| Register(name))
    };
    for item in items {
        match item {
            Item::Instruction(instruction) => instruction.registers.iter_mut().for_each(name),
            Item::Region(_, register, body) => {
                name(register);
                rename(body, names);
            }
        }
    }
}
