//! Buffers, futures, and access to one element.

use std::fmt;

use itertools::{Itertools, izip};

use crate::ir::prelude::*;
use crate::ir::{DYNAMIC, MAX_ELEMENTS, Syntax};
use crate::text::{Reader, ShapePrefix};
use crate::{ensure, ir_type, keywords, op};

keywords! {
    /// A level of memory.
    pub enum Level {
        /// The cluster's scratchpad.
        L1 = "l1",
        /// Main memory.
        L2 = "l2",
    }
}

ir_type! {
    "kernel.buffer",
    /// A strided view of memory: `!kernel.buffer<4x8xi8, [16, 1], l1>`. The value is the address
    /// of its first element.
    pub struct BufferType {
        /// The size of each axis.
        pub shape: Vec<i64>,
        /// The type of the elements.
        pub element: Element,
        /// The distance between neighbours along each axis, in elements.
        pub strides: Vec<i64>,
        /// The memory that it lies in.
        pub level: Level,
    }
}

impl BufferType {
    /// A run of bytes.
    pub fn bytes(count: i64, level: Level) -> Self {
        Self { shape: vec![count], element: Element::I8, strides: vec![1], level }
    }

    /// The distance between neighbours along `axis`, in bytes.
    pub fn step(&self, axis: usize) -> i64 {
        self.strides[axis] * self.element.bytes()
    }

    /// The bytes from the first element to past the last.
    pub fn span(&self) -> i64 {
        if self.shape.contains(&0) {
            return 0;
        }
        let last: i64 =
            izip!(&self.shape, &self.strides).map(|(size, stride)| (size - 1) * stride).sum();
        (last + 1) * self.element.bytes()
    }

    /// The axes longer than 1, from the innermost in memory.
    pub fn axes_inside_out(&self) -> Vec<usize> {
        let long = (0..self.shape.len()).filter(|&axis| self.shape[axis] > 1);
        long.sorted_by_key(|&axis| self.strides[axis]).collect()
    }

    /// Whether the elements fill their span.
    pub fn is_dense(&self) -> bool {
        let next =
            |count, axis: usize| (self.strides[axis] == count).then(|| count * self.shape[axis]);
        self.axes_inside_out().into_iter().try_fold(1, next).is_some()
    }
}

impl TypeSyntax for BufferType {
    fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        reader.expect("<")?;
        let (shape, element) = (reader.shape_prefix()?, reader.element()?);
        reader.expect(",")?;
        let strides = reader.integers()?;
        reader.expect(",")?;
        let level = Level::from_attr(Some(&Level::read_bare(reader)?)).expect("just read");
        reader.expect(">")?;
        ensure!(!shape.contains(&DYNAMIC), "a buffer needs a static shape");
        let reaches =
            izip!(&shape, &strides).map(|(&size, &stride)| size.max(1).saturating_mul(stride));
        ensure!(
            strides.len() == shape.len()
                && reaches.into_iter().all(|it| (0..=MAX_ELEMENTS).contains(&it)),
            "a buffer needs a stride of zero or more for each axis, within {MAX_ELEMENTS} elements"
        );
        Ok(Self { shape, element, strides, level })
    }

    fn write(&self, _: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { shape, element, strides, level } = self;
        write!(f, "!kernel.buffer<{}{element}, {strides:?}, {level}>", ShapePrefix(shape))
    }
}

ir_type! {
    "kernel.future",
    /// Work that an engine has started: `!kernel.future`.
    pub struct FutureType;
}

impl TypeSyntax for FutureType {
    fn read(_: &mut Reader<'_, '_>) -> Result<Self> {
        Ok(Self)
    }

    fn write(&self, _: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("!kernel.future")
    }
}

/// The scalar type that an element has once it is loaded.
pub fn register_type(element: Element) -> Element {
    match element.limits() {
        None => element,
        Some((least, greatest)) if Element::I32.holds(least, greatest) => Element::I32,
        Some(_) => Element::I64,
    }
}

pub(super) fn expect_buffer(ctx: &Context, value: Value) -> Verdict<BufferType> {
    value.expect(ctx, "a buffer")
}

pub(super) fn expect_i32(ctx: &Context, value: Value, role: &str) -> Verdict {
    ensure!(value.scalar(ctx) == Some(Element::I32), "needs its {role} to be an i32");
    Ok(())
}

fn check_access(ctx: &Context, buffer: Value, position: Value, value: Value) -> Verdict {
    let ty = register_type(expect_buffer(ctx, buffer)?.element);
    ensure!(value.scalar(ctx) == Some(ty), "holds this buffer's elements as {ty}");
    expect_i32(ctx, position, "position")
}

op! {
    /// Reads the element that lies `position` elements after a buffer's first. Integers are
    /// widened to `i32`, or to `i64` if they need it.
    LoadOp = "kernel.load"(buffer, position) {} -> Value;
    syntax: Syntax::Format("$buffer[$position] attr-dict : type(results)");
    @verify(op, ctx) { check_access(ctx, op.buffer(ctx), op.position(ctx), op.result(ctx)) }
}

op! {
    /// Writes what `kernel.load` reads. An integer wraps to the element type.
    StoreOp = "kernel.store"(value, buffer, position) {} -> Nothing;
    syntax: Syntax::Format("$value, $buffer[$position] attr-dict");
    @verify(op, ctx) { check_access(ctx, op.buffer(ctx), op.position(ctx), op.value(ctx)) }
}
