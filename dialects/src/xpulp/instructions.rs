//! The instructions, and what each does with its operands.
//! Their encodings and meanings are in the port's `xpulp.h`.

use std::ops::RangeInclusive;

use crate::keywords;

/// What an instruction does with one of its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Effect {
    Read,
    Write,
    Update,
}

/// What an instruction does with memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Memory {
    None,
    Load,
    Store,
}

/// The operands of an instruction: registers, then perhaps an immediate.
#[derive(Clone, Debug)]
pub struct Operands {
    /// The effect on each register.
    pub registers: &'static [Effect],
    /// The values of the immediate.
    pub immediate: Option<RangeInclusive<i64>>,
    /// The effect on memory.
    pub memory: Memory,
}

use Effect::{Read, Update, Write};

const fn compute(registers: &'static [Effect], immediate: Option<RangeInclusive<i64>>) -> Operands {
    Operands { registers, immediate, memory: Memory::None }
}

const fn access(registers: &'static [Effect], memory: Memory) -> Operands {
    Operands { registers, immediate: Some(-2048..=2047), memory }
}

const fn slot(registers: &'static [Effect], memory: Memory) -> Operands {
    Operands { registers, immediate: Some(0..=31), memory }
}

macro_rules! instructions {
    ($($operands:expr => $($variant:ident = $word:literal),+;)+) => {
        keywords! {
            /// An instruction. In C it is the macro of the same name, in capitals with `_` for `.`.
            pub enum Mnemonic { $($($variant = $word,)+)+ }
        }

        impl Mnemonic {
            /// What the instruction takes.
            pub fn operands(self) -> Operands {
                match self {
                    $($(Self::$variant)|+ => $operands,)+
                }
            }
        }
    };
}

instructions! {
    compute(&[Write], Some(0..=0xFFFFF)) => Lui = "lui";
    compute(&[Write, Read], Some(-2048..=2047)) =>
        Addi = "addi", Slti = "slti", Xori = "xori", Andi = "andi";
    compute(&[Write, Read], Some(0..=31)) =>
        Slli = "slli", Srli = "srli", Srai = "srai", Clip = "p.clip", Clipu = "p.clipu";
    compute(&[Write, Read], Some(0..=3)) => Extract = "pv.extract.b", Extractu = "pv.extractu.b";
    compute(&[Write, Read], None) => Abs = "p.abs";
    compute(&[Write, Read, Read], None) =>
        Add = "add", Sub = "sub", Sll = "sll", Sra = "sra", Slt = "slt", Sltu = "sltu",
        And = "and", Or = "or", Xor = "xor", Mul = "mul", Mulh = "mulh", Div = "div", Rem = "rem",
        Min = "p.min", Max = "p.max", Clipur = "p.clipur",
        Dotusp = "pv.dotusp.b", Dotsp = "pv.dotsp.b", MaxBytes = "pv.max.b", MaxuBytes = "pv.maxu.b";
    compute(&[Write, Read, Read], Some(0..=31)) => AddN = "p.addN", MuluN = "p.muluN";
    compute(&[Update, Read, Read], None) =>
        Mac = "p.mac", Msu = "p.msu", AddNr = "p.addNr", Machhu = "p.machhu",
        Sdotusp = "pv.sdotusp.b", Sdotsp = "pv.sdotsp.b";
    access(&[Write, Read], Memory::Load) => Lb = "lb", Lbu = "lbu", Lh = "lh", Lhu = "lhu", Lw = "lw";
    access(&[Write, Update], Memory::Load) =>
        LbPost = "p.lb.post", LbuPost = "p.lbu.post", LhPost = "p.lh.post", LhuPost = "p.lhu.post",
        LwPost = "p.lw.post";
    access(&[Read, Read], Memory::Store) => Sb = "sb", Sh = "sh", Sw = "sw";
    access(&[Read, Update], Memory::Store) =>
        SbPost = "p.sb.post", ShPost = "p.sh.post", SwPost = "p.sw.post";
    slot(&[Write], Memory::Load) => Reload = "xpulp.reload";
    slot(&[Read], Memory::Store) => Spill = "xpulp.spill";
}

impl Mnemonic {
    /// The form of a load or store that steps its base register by the immediate.
    pub fn post_incremented(self) -> Option<Self> {
        Some(match self {
            Self::Lb => Self::LbPost,
            Self::Lbu => Self::LbuPost,
            Self::Lh => Self::LhPost,
            Self::Lhu => Self::LhuPost,
            Self::Lw => Self::LwPost,
            Self::Sb => Self::SbPost,
            Self::Sh => Self::ShPost,
            Self::Sw => Self::SwPost,
            _ => return None,
        })
    }

    /// Whether the very next instruction stalls if it reads this one's result.
    pub fn is_late(self) -> bool {
        self.operands().memory == Memory::Load || matches!(self, Self::Mul | Self::Mulh)
    }
}
