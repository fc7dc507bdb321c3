//! Writes a routine over virtual registers.
//!
//! A generator says which offset of a [`Pointer`] it wants, and how far the pointer goes in each
//! turn of a [`Loop`]. The assembler tracks where the register really stands, and gets it there
//! with the post-increment of the access before, so most address arithmetic costs nothing.

use std::ops::RangeInclusive;

use deeploy_dialects::ir::Element;
use deeploy_dialects::xpulp::{MAX_LOOP_BODY, Mnemonic, REGISTERS};

use super::{Control, Instruction, Item, Register, Routine};

const IMMEDIATE: RangeInclusive<i64> = -2048..=2047;
/// A longer body gets a branch: spills must still fit in a hardware loop.
const LONGEST_HARDWARE_LOOP: usize = MAX_LOOP_BODY / 3;

/// An address that loops move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer(usize);

struct Cursor {
    register: Register,
    /// The register's distance from the pointer's place in this turn of the innermost loop.
    at: i64,
    /// The item that last used the register, if it could still become a post-increment.
    last_access: Option<usize>,
}

/// How often a loop runs: at least once.
#[derive(Clone, Copy, Debug)]
pub enum Count {
    /// So often.
    Known(i64),
    /// As often as this register says, which the loop may destroy. The pointers that the loop
    /// moves cannot be used after it.
    In(Register),
}

/// One level of a loop nest.
#[derive(Clone, Debug)]
pub struct Loop {
    /// The number of turns.
    pub count: Count,
    /// The bytes that each of these pointers moves in a turn. The others stay.
    pub steps: Vec<(Pointer, i64)>,
}

/// Writes one routine.
#[derive(Default)]
pub struct Assembler {
    items: Vec<Item>,
    virtual_registers: usize,
    cursors: Vec<Cursor>,
    /// The constants that are in registers here.
    constants: Vec<(i64, Register)>,
    /// Where constants are set, if not where they are first used.
    preamble: Option<Vec<Item>>,
}

impl Assembler {
    /// An assembler for a kernel with registers to spare: it sets all constants at the start.
    pub fn hoisting_constants() -> Self {
        Self { preamble: Some(Vec::new()), ..Self::default() }
    }

    /// The routine so far.
    pub fn finish(self) -> Routine {
        Routine {
            items: self.preamble.into_iter().flatten().chain(self.items).collect(),
            is_scheduled: false,
        }
    }

    /// The steps in the body that is being written.
    pub fn length(&self) -> i64 {
        self.items.len() as i64
    }

    /// A new virtual register.
    pub fn register(&mut self) -> Register {
        self.virtual_registers += 1;
        Register(REGISTERS.len() + self.virtual_registers - 1)
    }

    /// Any instruction.
    pub fn emit(&mut self, mnemonic: Mnemonic, registers: &[Register], immediate: Option<i64>) {
        self.items.push(Item::Instruction(Instruction {
            mnemonic,
            registers: registers.to_vec(),
            immediate,
        }));
    }

    /// An instruction whose result goes to a new register.
    pub fn compute(
        &mut self,
        mnemonic: Mnemonic,
        sources: &[Register],
        immediate: Option<i64>,
    ) -> Register {
        let result = self.register();
        self.emit(mnemonic, &[&[result], sources].concat(), immediate);
        result
    }

    /// A new register with the same value.
    pub fn copy(&mut self, source: Register) -> Register {
        self.compute(Mnemonic::Addi, &[source], Some(0))
    }

    /// A new register that holds the low 32 bits of `value`.
    pub fn variable(&mut self, value: i64) -> Register {
        let low = value << 52 >> 52;
        match (value - low) >> 12 & 0xFFFFF {
            0 => self.compute(Mnemonic::Addi, &[Register::ZERO], Some(low)),
            high if low == 0 => self.compute(Mnemonic::Lui, &[], Some(high)),
            high => {
                let upper = self.compute(Mnemonic::Lui, &[], Some(high));
                self.compute(Mnemonic::Addi, &[upper], Some(low))
            }
        }
    }

    /// A register that holds `value` and must not be written. It is shared with any earlier
    /// request in this body or one around it.
    pub fn constant(&mut self, value: i64) -> Register {
        let mut held = self.constants.iter().chain(&[(0, Register::ZERO)]);
        if let Some(&(_, register)) = held.find(|(held, _)| *held == value) {
            return register;
        }
        let first = self.items.len();
        let register = self.variable(value);
        if let Some(preamble) = &mut self.preamble {
            preamble.extend(self.items.drain(first..));
        }
        self.constants.push((value, register));
        register
    }

    /// `result = source + value`
    pub fn add_constant(&mut self, result: Register, source: Register, value: i64) {
        if IMMEDIATE.contains(&value) {
            self.emit(Mnemonic::Addi, &[result, source], Some(value));
        } else if IMMEDIATE.contains(&(value - value / 2)) {
            self.emit(Mnemonic::Addi, &[result, source], Some(value / 2));
            self.emit(Mnemonic::Addi, &[result, result], Some(value - value / 2));
        } else {
            let addend = self.variable(value);
            self.emit(Mnemonic::Add, &[result, source, addend], None);
        }
    }

    /// A value held within `min..=max`.
    pub fn clamp(&mut self, value: Register, min: i64, max: i64) -> Register {
        let bits = i64::from((max as u64).wrapping_add(1).trailing_zeros()) + 1;
        if bits < 32 && max == (1 << (bits - 1)) - 1 && (min == 0 || min == !max) {
            return self.compute(
                if min == 0 { Mnemonic::Clipu } else { Mnemonic::Clip },
                &[value],
                Some(bits),
            );
        }
        let bounds = [(Mnemonic::Max, min, i32::MIN), (Mnemonic::Min, max, i32::MAX)];
        bounds.into_iter().filter(|&(_, bound, none)| bound != none.into()).fold(
            value,
            |value, (mnemonic, bound, _)| {
                let bound = self.constant(bound);
                self.compute(mnemonic, &[value, bound], None)
            },
        )
    }

    /// Makes `register` a pointer, whose offset 0 is the address that it holds.
    pub fn pointer(&mut self, register: Register) -> Pointer {
        self.cursors.push(Cursor { register, at: 0, last_access: None });
        Pointer(self.cursors.len() - 1)
    }

    /// Forgets every pointer, so that later loops need not bring them back.
    pub fn drop_pointers(&mut self) {
        self.cursors.clear();
    }

    /// Moves the register to `offset` by a post-increment, if that can be done.
    fn slide(&mut self, pointer: Pointer, offset: i64) -> bool {
        let cursor = &mut self.cursors[pointer.0];
        let distance = offset - cursor.at;
        if distance != 0
            && IMMEDIATE.contains(&distance)
            && let Some(Item::Instruction(access)) =
                cursor.last_access.take().map(|item| &mut self.items[item])
        {
            access.mnemonic = access.mnemonic.post_incremented().expect("a plain access");
            (access.immediate, cursor.at) = (Some(distance), offset);
        }
        cursor.at == offset
    }

    /// Moves the pointer's register to `offset`, and returns it.
    pub fn seek(&mut self, pointer: Pointer, offset: i64) -> Register {
        let Cursor { register, at, .. } = self.cursors[pointer.0];
        if !self.slide(pointer, offset) {
            self.add_constant(register, register, offset - at);
        }
        self.cursors[pointer.0] = Cursor { register, at: offset, last_access: None };
        register
    }

    fn access(&mut self, mnemonic: Mnemonic, value: Register, pointer: Pointer, offset: i64) {
        if !self.slide(pointer, offset)
            && !IMMEDIATE.contains(&(offset - self.cursors[pointer.0].at))
        {
            self.seek(pointer, offset);
        }
        let Cursor { register, at, .. } = self.cursors[pointer.0];
        self.cursors[pointer.0].last_access = (offset == at).then_some(self.items.len());
        self.emit(mnemonic, &[value, register], Some(offset - at));
    }

    /// The instruction that loads an integer of at most 32 bits.
    pub fn load_of(element: Element) -> Mnemonic {
        match element {
            Element::Bool | Element::U8 => Mnemonic::Lbu,
            Element::I8 => Mnemonic::Lb,
            Element::U16 => Mnemonic::Lhu,
            Element::I16 => Mnemonic::Lh,
            _ => Mnemonic::Lw,
        }
    }

    /// Loads the element `offset` bytes from a pointer.
    pub fn load(&mut self, element: Element, pointer: Pointer, offset: i64) -> Register {
        let value = self.register();
        self.access(Self::load_of(element), value, pointer, offset);
        value
    }

    /// Loads the word `offset` bytes from a pointer.
    pub fn load_word(&mut self, pointer: Pointer, offset: i64) -> Register {
        self.load(Element::I32, pointer, offset)
    }

    /// Stores an element `offset` bytes from a pointer.
    pub fn store(&mut self, element: Element, value: Register, pointer: Pointer, offset: i64) {
        let mnemonic = [Mnemonic::Sb, Mnemonic::Sh, Mnemonic::Sw][element.bytes().ilog2() as usize];
        self.access(mnemonic, value, pointer, offset);
    }

    fn body(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Item> {
        let forget_accesses =
            |this: &mut Self| this.cursors.iter_mut().for_each(|cursor| cursor.last_access = None);
        let (outer, constants) = (std::mem::take(&mut self.items), self.constants.len());
        forget_accesses(self);
        write(self);
        forget_accesses(self);
        if self.preamble.is_none() {
            self.constants.truncate(constants);
        }
        std::mem::replace(&mut self.items, outer)
    }

    /// Runs what `write` writes if `condition` is positive. Pointers that it moves cannot be used
    /// afterwards.
    pub fn if_positive(&mut self, condition: Register, write: impl FnOnce(&mut Self)) {
        let body = self.body(write);
        self.items.push(Item::Region(Control::IfPositive, condition, body));
    }

    /// Nests `loops`, outermost first, around what `write` writes. The two innermost levels of the
    /// whole routine become hardware loops.
    pub fn nest(&mut self, loops: &[Loop], write: &mut dyn FnMut(&mut Self)) {
        let Some((Loop { count, steps }, inner)) = loops.split_first() else { return write(self) };
        let counter = match *count {
            Count::Known(1) => return self.nest(inner, write),
            Count::Known(count) => self.variable(count),
            Count::In(register) => register,
        };
        let step = |pointer| {
            steps.iter().find(|(moved, _)| *moved == Pointer(pointer)).map_or(0, |(_, step)| *step)
        };
        let starts: Vec<_> = self.cursors.iter().map(|cursor| cursor.at).collect();
        let mut body = self.body(|this| {
            this.nest(inner, write);
            for (pointer, start) in starts.iter().enumerate() {
                this.seek(Pointer(pointer), start + step(pointer));
            }
        });
        if let Count::Known(count) = count {
            starts.iter().enumerate().for_each(|(pointer, start)| {
                self.cursors[pointer].at = start + count * step(pointer)
            });
        }
        let control = match hardware_levels(&body) {
            Some((inner @ 0..2, length)) if length <= LONGEST_HARDWARE_LOOP => {
                Control::Repeat(inner)
            }
            _ => Control::DoWhile,
        };
        if control == Control::DoWhile {
            let decrement = Instruction {
                mnemonic: Mnemonic::Addi,
                registers: vec![counter; 2],
                immediate: Some(-1),
            };
            body.push(Item::Instruction(decrement));
        }
        self.items.push(Item::Region(control, counter, body));
    }
}

/// The levels of hardware loops in a body, and its length, unless it has a branch.
fn hardware_levels(body: &[Item]) -> Option<(i64, usize)> {
    body.iter().try_fold((0, 0), |(levels, length), item| match item {
        Item::Instruction(_) => Some((levels, length + 1)),
        Item::Region(Control::Repeat(level), _, inner) => {
            Some((levels.max(level + 1), length + 1 + hardware_levels(inner)?.1))
        }
        Item::Region(..) => None,
    })
}
