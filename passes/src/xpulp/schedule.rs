//! Orders instructions around stalls, and pads hardware loops to the cores' rules.
//!
//! The cores stall for one cycle when an instruction reads what the one before loaded or
//! multiplied. Generators write good orders, so a look at the near neighbours is enough.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::Verdict;
use deeploy_dialects::xpulp::{Effect, MIN_LOOP_BODY, MIN_LOOP_TAIL, Memory, Mnemonic};

use super::routine::visit_registers;
use super::{Control, Instruction, Item, Register, Routine};
use crate::pipeline::{PASSES, Pass};

/// How far an instruction is moved at most.
const REACH: usize = 12;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "schedule-instructions",
    summary: "Hides the stalls of xpulp kernels, and makes their hardware loops legal",
    options: &[],
    run: |ctx, module, _| Routine::rewrite_all(ctx, module, schedule),
};

fn schedule(mut routine: Routine) -> Verdict<Routine> {
    let mut is_allocated = true;
    visit_registers(&routine.items, &mut |register| is_allocated &= !register.is_virtual());
    ensure!(is_allocated, "has virtual registers, so it needs --allocate-registers first");
    schedule_body(&mut routine.items);
    Ok(Routine { is_scheduled: true, ..routine })
}

fn as_instruction(item: &Item) -> Option<&Instruction> {
    match item {
        Item::Instruction(instruction) => Some(instruction),
        Item::Region(..) => None,
    }
}

fn schedule_body(items: &mut Vec<Item>) {
    let is_idle_move = |it: &Instruction| {
        (it.mnemonic, it.immediate) == (Mnemonic::Addi, Some(0))
            && it.registers[0] == it.registers[1]
    };
    items.retain(|item| !as_instruction(item).is_some_and(is_idle_move));
    for item in items.iter_mut() {
        if let Item::Region(control, _, body) = item {
            schedule_body(body);
            if matches!(control, Control::Repeat(_)) {
                pad(body);
            }
        }
    }
    for late in 0..items.len().saturating_sub(1) {
        if stalls(&items[late], &items[late + 1]) {
            separate(items, late);
        }
    }
}

fn pad(body: &mut Vec<Item>) {
    let tail = body.iter().rev().map_while(as_instruction).count();
    let wanted = if tail == body.len() { MIN_LOOP_BODY } else { MIN_LOOP_TAIL };
    let nothing = Instruction {
        mnemonic: Mnemonic::Addi,
        registers: vec![Register::ZERO; 2],
        immediate: Some(0),
    };
    body.extend(std::iter::repeat_n(Item::Instruction(nothing), wanted.saturating_sub(tail)));
}

fn stalls(first: &Item, second: &Item) -> bool {
    let pair = as_instruction(first).zip(as_instruction(second));
    pair.is_some_and(|(first, second)| first.mnemonic.is_late() && second.reads(first.registers[0]))
}

/// Puts another instruction after the one at `late`: a later one, or else an earlier one.
fn separate(items: &mut [Item], late: usize) {
    let can_rise = |moved: &usize| {
        items[late + 1..*moved].iter().all(|passed| commute(passed, &items[*moved]))
            && !stalls(&items[late], &items[*moved])
    };
    let can_sink = |moved: &usize| {
        let leaves_stall = *moved > 0 && stalls(&items[moved - 1], &items[moved + 1]);
        items[moved + 1..=late].iter().all(|passed| commute(passed, &items[*moved]))
            && !leaves_stall
            && !stalls(&items[*moved], &items[late + 1])
    };
    if let Some(moved) = (late + 2..items.len()).take(REACH).find(can_rise) {
        items[late + 1..=moved].rotate_right(1);
    } else if let Some(moved) = (0..late).rev().take(REACH).find(can_sink) {
        items[moved..=late].rotate_left(1);
    }
}

/// Whether two neighbours may change places.
fn commute(a: &Item, b: &Item) -> bool {
    let (Some(a), Some(b)) = (as_instruction(a), as_instruction(b)) else { return false };
    let writes_for = |a: &Instruction, b: &Instruction| {
        a.effects()
            .any(|(register, effect)| effect != Effect::Read && b.registers.contains(&register))
    };
    let slot = |it: &Instruction| {
        it.immediate.filter(|_| matches!(it.mnemonic, Mnemonic::Spill | Mnemonic::Reload))
    };
    let share_memory = match (a.mnemonic.operands().memory, b.mnemonic.operands().memory) {
        (Memory::None, _) | (_, Memory::None) | (Memory::Load, Memory::Load) => false,
        _ => slot(a) == slot(b),
    };
    !writes_for(a, b) && !writes_for(b, a) && !share_memory
}
