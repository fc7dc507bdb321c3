//! Instruction selection for formulas of 32-bit integers, on several elements at once.

use std::collections::BTreeSet;

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{Function, Id, LoopNest, Node, Range};
use deeploy_dialects::xpulp::Mnemonic;
use itertools::Itertools;

use super::epilogue::{Epilogue, Line};
use super::requantize::Requantization;
use crate::xpulp::{Assembler, Pointer, Register};

/// A register for each element of a block, or one for all of them.
pub(super) type Lanes = Vec<Register>;

/// Where an operand's elements are.
pub(super) struct Source {
    pub pointer: Pointer,
    pub element: Element,
    /// The bytes between neighbours along each axis of the operand.
    pub steps: Vec<i64>,
    /// The operand's index at the pointer, when every counter is 0.
    pub start: Vec<i64>,
    /// The bytes from one lane's element to the next.
    pub lane_step: i64,
}

/// `(x * k + addend) >> shift` whose product needs 64 bits, as `x` and an exact requantisation.
/// The addend may depend on the sign of `x`.
fn as_wide_scale(nest: &LoopNest, id: Id) -> Option<(Id, Requantization)> {
    let applied = |id, wanted| match nest.node(id) {
        Node::Apply(function, operands) if *function == wanted => Some((operands[0], operands[1])),
        _ => None,
    };
    let (sum, shift) = applied(id, Function::Shr).filter(|&(sum, _)| {
        nest.range(sum).is_some_and(|it| it != Range::ANY && !it.fits(Element::I32))
    })?;
    let (product, addend) = applied(sum, Function::Add)
        .map_or((sum, None), |(product, addend)| (product, Some(addend)));
    let (x, multiplier) = applied(product, Function::Mul)?;
    let [above, below] = [false, true].map(|is_negative| {
        addend.map_or(Some(0), |addend| given_sign(nest, addend, x, is_negative)).map(i128::from)
    });
    let (above, below) =
        above.zip(below).filter(|(above, below)| above >= below && (above - below) % 2 == 0)?;
    let (multiplier, shift) = (
        i32::try_from(constant(nest, multiplier)?).ok()?.into(),
        constant(nest, shift).filter(|it| (0..63).contains(it))?,
    );
    let (sums, clamp) =
        (nest.range(x).filter(|range| range.fits(Element::I32))?, Range::of_element(Element::I32)?);
    let line = Line {
        sums,
        bias: 0,
        multiplier,
        offset: (above + below) / 2,
        outward: (above - below) / 2,
        shift,
    };
    Some((
        x,
        Requantization::choose(&Epilogue {
            lines: vec![line.simplified(clamp)],
            clamp,
            is_bytes: false,
        })
        .ok()?,
    ))
}

/// The value of a node that depends on nothing but the sign of `x`.
fn given_sign(nest: &LoopNest, id: Id, x: Id, is_negative: bool) -> Option<i64> {
    match nest.node(id) {
        Node::Apply(Function::Less, operands)
            if operands[0] == x && constant(nest, operands[1]) == Some(0) =>
        {
            Some(is_negative.into())
        }
        Node::Apply(function, operands) if id > x => {
            let operands = operands
                .iter()
                .map(|&operand| given_sign(nest, operand, x, is_negative).map(Scalar::Int));
            Some(function.apply(&operands.collect::<Option<Vec<_>>>()?).as_int())
        }
        _ => constant(nest, id),
    }
}

/// The nodes whose values are computed for `root`: all but the affine indices of reads, and the
/// inside of wide products.
pub(super) fn computed(nest: &LoopNest, root: Id) -> Vec<Id> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![root]);
    while let Some(id) = pending.pop() {
        if found.insert(id) {
            match (nest.node(id), as_wide_scale(nest, id)) {
                (_, Some((x, _))) => pending.push(x),
                (Node::Read { at, .. }, _) => {
                    pending.extend(at.iter().filter(|&&index| nest.affine(index).is_none()))
                }
                (node, _) => pending.extend(node.operands()),
            }
        }
    }
    found.into_iter().collect()
}

/// About how many cycles a node takes for one element.
pub(super) fn cycles(nest: &LoopNest, id: Id) -> i64 {
    match (nest.node(id), as_wide_scale(nest, id)) {
        (_, Some((_, requantization))) => requantization.price().0 + requantization.price().1,
        (Node::Constant(_) | Node::Reduced, _) => 0,
        _ => 1,
    }
}

/// Refuses a node that has no instructions here.
pub(super) fn check(nest: &LoopNest, id: Id) -> Verdict {
    let range = nest.range(id).ok_or("takes only integers")?;
    ensure!(range.fits(Element::I32), "takes only values that fit in 32 bits");
    let of = |id: Id| nest.range(id).unwrap_or(Range::ANY);
    let is_known = match nest.node(id) {
        Node::Index(_) => return Err("takes no formula that depends on the element's index".into()),
        Node::Apply(Function::Shl | Function::Shr, operands) => {
            of(operands[1]).is_within(0, 31) || as_wide_scale(nest, id).is_some()
        }
        Node::Apply(Function::Div | Function::Rem, operands) => !of(operands[1]).contains(0),
        Node::Apply(Function::FloorDiv, operands) => {
            power_of_two(nest, operands[1]).is_some()
                || of(operands[0]).min >= 0 && of(operands[1]).min > 0
        }
        _ => true,
    };
    ensure!(is_known, "takes no shift or division that needs a guard");
    Ok(())
}

fn constant(nest: &LoopNest, id: Id) -> Option<i64> {
    nest.range(id).filter(|range| range.min == range.max).map(|range| range.min)
}

fn power_of_two(nest: &LoopNest, id: Id) -> Option<i64> {
    constant(nest, id)
        .filter(|&value| value > 0 && value.count_ones() == 1)
        .map(|value| value.ilog2().into())
}

/// Emits a formula node by node for all lanes, so that no instruction waits for the one before.
pub(super) struct Selector<'a> {
    nest: &'a LoopNest,
    sources: &'a [Option<Source>],
    lanes: i64,
    values: Vec<Option<Lanes>>,
}

impl<'a> Selector<'a> {
    pub fn new(nest: &'a LoopNest, sources: &'a [Option<Source>], lanes: i64) -> Self {
        Self { nest, sources, lanes, values: vec![None; nest.size()] }
    }

    pub fn define(&mut self, id: Id, lanes: Lanes) {
        self.values[id.0] = Some(lanes);
    }

    /// The node's register in every lane.
    pub fn lanes(&mut self, asm: &mut Assembler, id: Id) -> Lanes {
        self.value(asm, id).into_iter().cycle().take(self.lanes as usize).collect()
    }

    fn value(&mut self, asm: &mut Assembler, id: Id) -> Lanes {
        if let Some(known) = &self.values[id.0] {
            return known.clone();
        }
        let lanes = match self.nest.node(id) {
            Node::Constant(value) => vec![asm.constant(value.as_int())],
            Node::Read { operand, at, .. } => self.read(asm, *operand, at),
            _ if let Some((x, requantization)) = as_wide_scale(self.nest, id) => {
                let (mut sums, parameters) =
                    (self.value(asm, x), requantization.with_shared(asm, &[]));
                if requantization.destroys_sums() {
                    sums = sums.into_iter().map(|sum| asm.copy(sum)).collect();
                }
                requantization.finish(asm, &parameters, &sums)
            }
            Node::Apply(function, operands) => self.apply(asm, *function, operands),
            Node::Convert(element, operand) => {
                self.map(asm, &[*operand], |asm, wide| wrap(asm, *element, wide[0]))
            }
            Node::Index(_) | Node::Reduced => unreachable!("refused, or defined by the caller"),
        };
        self.values[id.0].insert(lanes).clone()
    }

    /// Calls `write` with each lane of `operands`.
    fn map(
        &mut self,
        asm: &mut Assembler,
        operands: &[Id],
        write: impl Fn(&mut Assembler, &[Register]) -> Register,
    ) -> Lanes {
        let operands = operands.iter().map(|&operand| self.value(asm, operand)).collect_vec();
        let lanes = operands.iter().map(Vec::len).max().unwrap_or(1);
        (0..lanes)
            .map(|lane| write(asm, &operands.iter().map(|it| it[lane % it.len()]).collect_vec()))
            .collect()
    }

    fn instruction(
        &mut self,
        asm: &mut Assembler,
        mnemonic: Mnemonic,
        operands: &[Id],
        immediate: Option<i64>,
    ) -> Lanes {
        self.map(asm, operands, |asm, registers| asm.compute(mnemonic, registers, immediate))
    }

    fn read(&mut self, asm: &mut Assembler, operand: usize, at: &[Id]) -> Lanes {
        let source = self.sources[operand].as_ref().expect("it is read");
        let (mut offset, mut looked_up) = (0, Vec::new());
        for (&index, &step, start) in itertools::izip!(at, &source.steps, &source.start) {
            match self.nest.affine(index) {
                Some(affine) => offset += step * (affine.constant - start),
                None => looked_up.push((self.lanes(asm, index), step)),
            }
        }
        let lanes = if source.lane_step == 0 && looked_up.is_empty() { 1 } else { self.lanes };
        let load = |lane: i64| {
            let offset = offset + lane * source.lane_step;
            if looked_up.is_empty() {
                return asm.load(source.element, source.pointer, offset);
            }
            let address = looked_up.iter().fold(
                asm.seek(source.pointer, offset),
                |address, (indices, step)| {
                    let distance = multiply(asm, indices[lane as usize], *step);
                    asm.compute(Mnemonic::Add, &[address, distance], None)
                },
            );
            asm.compute(Assembler::load_of(source.element), &[address], Some(0))
        };
        (0..lanes).map(load).collect()
    }

    fn apply(&mut self, asm: &mut Assembler, function: Function, operands: &[Id]) -> Lanes {
        let (nest, left) = (self.nest, operands[0]);
        let right = operands.get(1).and_then(|&right| constant(nest, right));
        let inner = |wanted: Function| match nest.node(left) {
            Node::Apply(function, operands)
                if *function == wanted && self.values[left.0].is_none() =>
            {
                Some(operands.clone())
            }
            _ => None,
        };
        let floor = inner(Function::Max).and_then(|max| Some((max[0], constant(nest, max[1])?)));
        let mnemonic = match (function, right) {
            (Function::Add | Function::Sub, Some(addend @ -2047..=2047)) => {
                return self.instruction(
                    asm,
                    Mnemonic::Addi,
                    &[left],
                    Some(if function == Function::Add { addend } else { -addend }),
                );
            }
            (Function::Mul, Some(factor)) => {
                return self.map(asm, &[left], |asm, value| multiply(asm, value[0], factor));
            }
            (Function::Shl, Some(_)) => {
                return self.instruction(asm, Mnemonic::Slli, &[left], right);
            }
            (Function::Shr, Some(_)) => {
                return match inner(Function::Add) {
                    Some(sum) => self.instruction(asm, Mnemonic::AddN, &sum, right),
                    None => self.instruction(asm, Mnemonic::Srai, &[left], right),
                };
            }
            (Function::FloorDiv, _) if let shift @ Some(_) = power_of_two(nest, operands[1]) => {
                return self.instruction(asm, Mnemonic::Srai, &[left], shift);
            }
            (Function::Min, Some(max))
                if let Some((value, min)) = floor.filter(|&(_, min)| min <= max) =>
            {
                return self.map(asm, &[value], |asm, value| asm.clamp(value[0], min, max));
            }
            (Function::Equal | Function::LessOrEqual | Function::Select, _) => {
                return self.map(asm, operands, |asm, registers| test(asm, function, registers));
            }
            (Function::Add, _) => Mnemonic::Add,
            (Function::Sub, _) => Mnemonic::Sub,
            (Function::Mul, _) => Mnemonic::Mul,
            (Function::Div | Function::FloorDiv, _) => Mnemonic::Div,
            (Function::Rem, _) => Mnemonic::Rem,
            (Function::Min, _) => Mnemonic::Min,
            (Function::Max, _) => Mnemonic::Max,
            (Function::Abs, _) => Mnemonic::Abs,
            (Function::And, _) => Mnemonic::And,
            (Function::Or, _) => Mnemonic::Or,
            (Function::Xor, _) => Mnemonic::Xor,
            (Function::Shl, _) => Mnemonic::Sll,
            (Function::Shr, _) => Mnemonic::Sra,
            (Function::Less, _) => Mnemonic::Slt,
            _ => unreachable!("{function} takes floats"),
        };
        self.instruction(asm, mnemonic, operands, None)
    }
}

fn multiply(asm: &mut Assembler, value: Register, factor: i64) -> Register {
    if factor == 1 {
        value
    } else if factor > 0 && factor.count_ones() == 1 {
        asm.compute(Mnemonic::Slli, &[value], Some(factor.ilog2().into()))
    } else {
        let factor = asm.constant(factor);
        asm.compute(Mnemonic::Mul, &[value, factor], None)
    }
}

fn is_nonzero(asm: &mut Assembler, value: Register) -> Register {
    asm.compute(Mnemonic::Sltu, &[Register::ZERO, value], None)
}

fn test(asm: &mut Assembler, function: Function, operands: &[Register]) -> Register {
    let opposite = match (function, operands) {
        (Function::Select, &[condition, if_true, if_false]) => {
            let (condition, chosen) = (is_nonzero(asm, condition), asm.copy(if_false));
            let difference = asm.compute(Mnemonic::Sub, &[if_true, if_false], None);
            asm.emit(Mnemonic::Mac, &[chosen, condition, difference], None);
            return chosen;
        }
        (Function::Equal, _) => {
            let difference = asm.compute(Mnemonic::Xor, operands, None);
            is_nonzero(asm, difference)
        }
        _ => asm.compute(Mnemonic::Slt, &[operands[1], operands[0]], None),
    };
    asm.compute(Mnemonic::Xori, &[opposite], Some(1))
}

fn wrap(asm: &mut Assembler, element: Element, value: Register) -> Register {
    if element == Element::Bool {
        return is_nonzero(asm, value);
    }
    let spare = Some(32 - 8 * element.bytes());
    let raised = asm.compute(Mnemonic::Slli, &[value], spare);
    asm.compute(
        if element.holds(-1, 0) { Mnemonic::Srai } else { Mnemonic::Srli },
        &[raised],
        spare,
    )
}
