//! Proves a program's schedule safe, by stepping through it with addresses and no data.
//!
//! Control flow does not depend on data, so one run covers every run. An access is taken as the
//! whole span of its view. This shares no reasoning with the passes that build the schedule.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{
    AllocOp, BarrierOp, BufferType, CallOp, ConstantOp, FillOp, ForkOp, Level, PortOp, ReadyOp,
    Role, TransferOp, ViewOp, WaitOp,
};
use crate::arith::{self, IntPredicate};
use crate::ir::prelude::*;
use crate::{ensure, scf};

/// The DMA's ids, less a few for the firmware.
pub const MAX_PENDING_TRANSFERS: usize = 12;
/// A schedule of more steps is refused.
const MAX_STEPS: u64 = 20_000_000;

pub(super) fn check(ctx: &Context, program: OpPtr) -> Result<()> {
    if !program.body(ctx).arguments(ctx).is_empty() {
        return Err(program.error(ctx, "takes no block arguments"));
    }
    let mut run = Run::new(ctx);
    run.block(program.body(ctx))?;
    run.finish()?;
    let mut overwritten = run.allocations.iter().filter(|it| it.content == Content::Overwritten);
    let lost = overwritten.find_map(|it| Some((it.op, it.kept_as?)));
    lost.map_or(Ok(()), |(op, role)| {
        Err(op.error(ctx, format!("is {role}, but another buffer overwrites it")))
    })
}

/// What a value is during the run.
#[derive(Clone, Copy)]
enum Known {
    Int(i64),
    Buffer { allocation: usize, offset: i64, span: i64 },
    Future(Option<u64>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Junk,
    Written,
    Constant,
    Overwritten,
}

struct Allocation {
    op: OpPtr,
    /// Levels, and allocations with no offset yet, lie far apart on one line.
    addresses: Range<i64>,
    content: Content,
    /// Why its content must outlast the run, if it must.
    kept_as: Option<Role>,
}

#[derive(Clone)]
struct Access {
    addresses: Range<i64>,
    writes: bool,
}

impl Access {
    fn conflicts(&self, other: &Self) -> bool {
        (self.writes || other.writes) && overlap(&self.addresses, &other.addresses)
    }
}

fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

struct Run<'a> {
    ctx: &'a Context,
    steps: u64,
    values: FxHashMap<Value, Known>,
    allocations: Vec<Allocation>,
    /// The allocations that hold their bytes now, by first address.
    owners: BTreeMap<i64, usize>,
    /// Transfers that have started, by the step that started them.
    pending: BTreeMap<u64, (OpPtr, [Access; 2])>,
    /// Whether a transfer or the cores have touched memory yet.
    has_worked: bool,
    is_forked: bool,
    /// Since the last barrier: what the cores did, and what the awaited transfers did.
    computed: Vec<Access>,
    awaited: Vec<Access>,
}

impl<'a> Run<'a> {
    fn new(ctx: &'a Context) -> Self {
        Self {
            ctx,
            steps: 0,
            values: FxHashMap::default(),
            allocations: Vec::new(),
            owners: BTreeMap::new(),
            pending: BTreeMap::new(),
            has_worked: false,
            is_forked: false,
            computed: Vec::new(),
            awaited: Vec::new(),
        }
    }

    fn finish(&self) -> Result<()> {
        let forgotten = self.pending.values().next();
        forgotten.map_or(Ok(()), |(op, _)| Err(op.error(self.ctx, "is never awaited")))
    }

    fn get(&self, values: &[Value]) -> Vec<Known> {
        values.iter().map(|value| self.values[value]).collect()
    }

    /// Runs a block, and returns what it yields.
    fn block(&mut self, block: Block) -> Result<Vec<Known>> {
        let ctx = self.ctx;
        for op in block.ops(ctx) {
            self.steps += 1;
            if self.steps > MAX_STEPS {
                let error = op
                    .error(ctx, format!("takes the schedule past the limit of {MAX_STEPS} steps"));
                return Err(error.remedy("give the network more L1, so that it needs fewer tiles"));
            }
            let operands = self.get(&op.operands(ctx));
            let results = match (op.name(ctx), &operands[..]) {
                (scf::YieldOp::NAME, _) => return Ok(operands),
                (
                    scf::ForOp::NAME,
                    &[Known::Int(lower), Known::Int(upper), Known::Int(step @ 1..), ..],
                ) => {
                    let mut carried = operands[3..].to_vec();
                    for counter in (lower..upper).step_by(step as usize) {
                        let known = [Known::Int(counter)].into_iter().chain(carried);
                        self.values.extend(op.body(ctx).arguments(ctx).into_iter().zip(known));
                        carried = self.block(op.body(ctx))?;
                    }
                    carried
                }
                (scf::IfOp::NAME, &[Known::Int(condition)]) => {
                    let taken = op.block(ctx, usize::from(condition == 0));
                    taken.map_or(Ok(Vec::new()), |block| self.block(block))?
                }
                (ForkOp::NAME, _) => self.fork(op.body(ctx)).map(|()| Vec::new())?,
                _ => op.judge(ctx, self.step(op, &operands))?.into_iter().collect(),
            };
            self.values.extend(op.deref(ctx).results().zip(results));
        }
        Ok(Vec::new())
    }

    fn fork(&mut self, body: Block) -> Result<()> {
        self.is_forked = true;
        self.block(body)?;
        self.is_forked = false;
        self.meet();
        self.finish()
    }

    fn meet(&mut self) {
        self.computed.clear();
        self.awaited.clear();
    }

    fn step(&mut self, op: OpPtr, operands: &[Known]) -> Verdict<Option<Known>> {
        let ctx = self.ctx;
        let buffer = || op.result(ctx).ty(ctx).get::<BufferType>(ctx).expect("verified");
        self.has_worked |= matches!(op.name(ctx), TransferOp::NAME | CallOp::NAME | FillOp::NAME);
        match (op.name(ctx), operands) {
            (AllocOp::NAME | ConstantOp::NAME, _) => return Ok(Some(self.allocate(op, &buffer()))),
            (ViewOp::NAME, &[Known::Buffer { allocation, offset, .. }, Known::Int(further)]) => {
                let (offset, span, whole) =
                    (offset + further, buffer().span(), &self.allocations[allocation].addresses);
                ensure!(
                    offset >= 0 && offset + span <= whole.end - whole.start,
                    "reaches outside its allocation"
                );
                return Ok(Some(Known::Buffer { allocation, offset, span }));
            }
            (ReadyOp::NAME, _) => return Ok(Some(Known::Future(None))),
            (TransferOp::NAME, &[source, destination]) => {
                let accesses = [self.access(source, false)?, self.access(destination, true)?];
                separate(&accesses, &self.computed, "the cores' work")?;
                self.pending.insert(self.steps, (op, accesses));
                ensure!(
                    self.pending.len() <= MAX_PENDING_TRANSFERS,
                    "makes more than {MAX_PENDING_TRANSFERS} transfers pending"
                );
                return Ok(Some(Known::Future(Some(self.steps))));
            }
            (WaitOp::NAME, &[Known::Future(None)]) => {}
            (WaitOp::NAME, &[Known::Future(Some(started))]) => {
                let (_, accesses) =
                    self.pending.remove(&started).ok_or("awaits a future a second time")?;
                self.awaited.extend(accesses.into_iter().filter(|_| self.is_forked));
            }
            (CallOp::NAME | FillOp::NAME, _) => {
                let buffers =
                    operands.iter().take_while(|it| matches!(it, Known::Buffer { .. })).count();
                let access = |position| self.access(operands[position], position + 1 == buffers);
                let accesses = (0..buffers).map(access).collect::<Verdict<Vec<_>>>()?;
                let (output, inputs) = accesses.split_last().expect("verified");
                ensure!(
                    !inputs.iter().any(|input| input.conflicts(output)),
                    "writes over its own input"
                );
                separate(&accesses, &self.computed, "the cores' earlier work")?;
                separate(&accesses, &self.awaited, "the wait for a transfer")?;
                self.computed.extend(accesses.into_iter().filter(|_| self.is_forked));
            }
            (BarrierOp::NAME, _) => self.meet(),
            (PortOp::NAME, &[buffer @ Known::Buffer { allocation, .. }]) => {
                let role: Role = op.attr(ctx, "role").expect("verified");
                ensure!(
                    role == Role::Output || !self.has_worked,
                    "must come before the first transfer or call"
                );
                if role != Role::Input {
                    self.allocations[allocation].kept_as = Some(role);
                }
                self.access(buffer, role != Role::Output)?;
            }
            _ => {
                return Ok(Some(Known::Int(
                    arithmetic(ctx, op, operands).ok_or("cannot be part of a schedule")?,
                )));
            }
        }
        Ok(None)
    }

    fn allocate(&mut self, op: OpPtr, ty: &BufferType) -> Known {
        const APART: i64 = 1 << 36;
        let (allocation, span) = (self.allocations.len(), ty.span());
        let start = match op.get::<AllocOp>(self.ctx).and_then(|op| op.offset(self.ctx)) {
            Some(offset) => offset + if ty.level == Level::L1 { 0 } else { APART },
            None => (2 + allocation as i64) * APART,
        };
        let content = if op.is::<ConstantOp>(self.ctx) { Content::Constant } else { Content::Junk };
        self.allocations.push(Allocation {
            op,
            addresses: start..start + span,
            content,
            kept_as: None,
        });
        Known::Buffer { allocation, offset: 0, span }
    }

    fn access(&mut self, buffer: Known, writes: bool) -> Verdict<Access> {
        let Known::Buffer { allocation, offset, span } = buffer else { unreachable!("verified") };
        let start = self.allocations[allocation].addresses.start + offset;
        let access = Access { addresses: start..start + span, writes };
        let mut in_flight = self.pending.values().flat_map(|(_, accesses)| accesses);
        ensure!(
            !in_flight.any(|other| other.conflicts(&access)),
            "touches a buffer whose transfer is pending"
        );
        match (self.allocations[allocation].content, writes) {
            _ if span == 0 => {}
            (Content::Overwritten, _) => {
                return Err("uses a buffer that another has overwritten".into());
            }
            (Content::Junk, false) => return Err("reads a buffer that nothing has written".into()),
            (Content::Constant, true) => return Err("writes a constant".into()),
            (Content::Junk, true) => self.claim(allocation),
            _ => {}
        }
        Ok(access)
    }

    /// Gives an allocation its bytes, which those that held them lose for good.
    fn claim(&mut self, allocation: usize) {
        let addresses = self.allocations[allocation].addresses.clone();
        while let Some((&start, &owner)) = self.owners.range(..addresses.end).next_back()
            && overlap(&self.allocations[owner].addresses, &addresses)
        {
            self.owners.remove(&start);
            self.allocations[owner].content = Content::Overwritten;
        }
        self.owners.insert(addresses.start, allocation);
        self.allocations[allocation].content = Content::Written;
    }
}

fn separate(accesses: &[Access], earlier: &[Access], what: &str) -> Verdict {
    let races =
        itertools::iproduct!(accesses, earlier).any(|(access, other)| access.conflicts(other));
    ensure!(!races, "needs a barrier after {what}");
    Ok(())
}

/// The result of an op on 32-bit integers.
fn arithmetic(ctx: &Context, op: OpPtr, operands: &[Known]) -> Option<i64> {
    let result = match *operands {
        [] => op.get::<arith::ConstantOp>(ctx)?.attr(ctx, "value")?,
        [Known::Int(a), Known::Int(b)] => match op.name(ctx) {
            arith::AddIOp::NAME => a + b,
            arith::SubIOp::NAME => a - b,
            arith::MulIOp::NAME => a * b,
            arith::DivSIOp::NAME => a.checked_div(b)?,
            arith::RemSIOp::NAME => a.checked_rem(b)?,
            arith::MinSIOp::NAME => a.min(b),
            arith::MaxSIOp::NAME => a.max(b),
            _ => match op.get::<arith::CmpIOp>(ctx)?.predicate(ctx) {
                IntPredicate::Equal => a == b,
                IntPredicate::NotEqual => a != b,
                IntPredicate::Less => a < b,
                IntPredicate::LessOrEqual => a <= b,
                IntPredicate::Greater => a > b,
                IntPredicate::GreaterOrEqual => a >= b,
            }
            .into(),
        },
        _ => return None,
    };
    i32::try_from(result).ok().map(i64::from)
}
