//! One string gives an op's custom form in both directions.

use std::fmt::{self, Write};
use std::ops::Range;

use super::{Reader, Writer};
use crate::ir::prelude::*;
use crate::ir::{AttrSpec, Draft, OpSpec};

/// A custom form, after MLIR's `assemblyFormat`. It is printed with the spaces that it is
/// written with, and operands appear in their order.
///
/// | Piece | Text |
/// |---|---|
/// | `$name` | That operand or attribute; `$operands` is all of them |
/// | `attr-dict` | The attributes that are not shown elsewhere; `attr-list` says `attributes` first |
/// | `type($name)`, `type(results)` | Their types |
/// | `functional-type` | `(operand types) -> result types` |
/// | `region` | The first region, with its block's arguments declared inside |
/// | `{ ... }` | Left out when the first `$name` or type in it is absent; starts with a literal |
/// | anything else | Itself |
pub struct Format {
    pieces: Vec<Spaced>,
    shown: Vec<&'static str>,
}

/// A piece, and whether a space comes before it.
type Spaced = (bool, Piece);

enum Piece {
    Literal(&'static str),
    /// The operands at these positions, as far as they exist.
    Operands(Range<usize>),
    Attribute(&'static AttrSpec),
    AttrDict,
    AttrList,
    OperandTypes(Range<usize>),
    ResultTypes,
    FunctionalType,
    Region,
    Optional(Vec<Spaced>),
}

impl Format {
    pub(super) fn of(spec: &'static OpSpec, mut text: &'static str) -> &'static Self {
        spec.format.get_or_init(|| {
            let mut shown = Vec::new();
            let mut pieces = compile(spec, &mut text, &mut shown);
            pieces[0].0 = !matches!(pieces[0].1, Piece::Literal("("));
            Self { pieces, shown }
        })
    }

    pub(super) fn read(&self, reader: &mut Reader<'_, '_>, draft: &mut Draft) -> Result<()> {
        read(&self.pieces, reader, draft)
    }

    pub(super) fn write(&self, writer: &mut Writer<'_, '_>, op: OpPtr) -> fmt::Result {
        self.write_pieces(&self.pieces, writer, op, false)
    }

    fn write_pieces(
        &self,
        pieces: &[Spaced],
        writer: &mut Writer<'_, '_>,
        op: OpPtr,
        mut owes_space: bool,
    ) -> fmt::Result {
        let ctx = writer.ctx;
        let operands = op.operands(ctx);
        for (spaced, piece) in pieces {
            let space = if std::mem::take(&mut owes_space) || *spaced { " " } else { "" };
            match piece {
                Piece::AttrDict => writer.attr_dict(" ", op, &self.shown)?,
                Piece::AttrList => writer.attr_dict(" attributes ", op, &self.shown)?,
                _ if is_present(piece, op, ctx) == Some(false) => {}
                Piece::Optional(inner) => {
                    self.write_pieces(inner, writer, op, !space.is_empty())?
                }
                _ => {
                    writer.write_str(space)?;
                    write_piece(piece, writer, op, &operands)?;
                }
            }
        }
        Ok(())
    }
}

fn compile(
    spec: &'static OpSpec,
    text: &mut &'static str,
    shown: &mut Vec<&'static str>,
) -> Vec<Spaced> {
    let operands = |name: &str| match spec.operands.iter().position(|&operand| operand == name) {
        Some(position) => Some(position..position + 1),
        None if spec.variadic == Some(name) => Some(spec.operands.len()..usize::MAX),
        None => (name == "operands").then_some(0..usize::MAX),
    };
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let spaced = text.starts_with(' ');
        let piece = match token(text) {
            "}" => break,
            "{" => Piece::Optional(compile(spec, text, shown)),
            "attr-dict" => Piece::AttrDict,
            "attr-list" => Piece::AttrList,
            "functional-type" => Piece::FunctionalType,
            "region" => Piece::Region,
            "type" => match [token(text), token(text), token(text)][1] {
                "results" => Piece::ResultTypes,
                name => Piece::OperandTypes(operands(&name[1..]).expect("a declared operand")),
            },
            word => match word.strip_prefix('$') {
                None => Piece::Literal(word),
                Some(name) => operands(name).map(Piece::Operands).unwrap_or_else(|| {
                    shown.push(name);
                    Piece::Attribute(spec.attribute(name).expect("a declared attribute"))
                }),
            },
        };
        pieces.push((spaced, piece));
    }
    pieces
}

fn token(text: &mut &'static str) -> &'static str {
    let rest = text.trim_start();
    let ends_word = |(at, c): &(usize, char)| {
        !(c.is_alphanumeric() || "_-".contains(*c) || (*at, *c) == (0, '$'))
    };
    let word = rest.char_indices().find(ends_word).map_or(rest.len(), |(at, _)| at);
    let (token, rest) = rest.split_at(if rest.starts_with("->") { 2 } else { word.max(1) });
    *text = rest;
    token
}

fn select<'a>(values: &'a [Value], positions: &Range<usize>) -> &'a [Value] {
    values.get(positions.start..positions.end.min(values.len())).unwrap_or_default()
}

/// Whether the op has what `piece` shows, or `None` if the piece is fixed text.
fn is_present(piece: &Piece, op: OpPtr, ctx: &Context) -> Option<bool> {
    match piece {
        Piece::Operands(positions) | Piece::OperandTypes(positions) => {
            Some(op.deref(ctx).get_num_operands() > positions.start)
        }
        Piece::Attribute(attribute) => {
            Some(op.with_attr(ctx, attribute.name, |attr| attr.is_some()))
        }
        Piece::Optional(inner) => inner.iter().find_map(|(_, piece)| is_present(piece, op, ctx)),
        _ => None,
    }
}

fn write_piece(
    piece: &Piece,
    writer: &mut Writer<'_, '_>,
    op: OpPtr,
    operands: &[Value],
) -> fmt::Result {
    let ctx = writer.ctx;
    match piece {
        Piece::Literal(text) => writer.write_str(text),
        Piece::Operands(positions) => writer.values(select(operands, positions)),
        Piece::Attribute(attribute) => op.with_attr(ctx, attribute.name, |attr| {
            (attribute.write_bare)(attr.ok_or(fmt::Error)?, ctx, writer.f)
        }),
        Piece::OperandTypes(positions) => writer.types(select(operands, positions)),
        Piece::ResultTypes => writer.types(&op.results(ctx)),
        Piece::FunctionalType => writer.functional_type(op),
        Piece::Region => writer.region(op.body(ctx), true),
        Piece::AttrDict | Piece::AttrList | Piece::Optional(_) => {
            unreachable!("written by the caller")
        }
    }
}

fn read(pieces: &[Spaced], reader: &mut Reader<'_, '_>, draft: &mut Draft) -> Result<()> {
    for (_, piece) in pieces {
        match piece {
            Piece::Literal(text) => reader.expect(text)?,
            Piece::Operands(positions) if positions.len() == 1 => {
                draft.operands.push(reader.operand()?)
            }
            Piece::Operands(_) if reader.at_operand() => {
                draft.operands.extend(reader.separated(Reader::operand)?);
            }
            Piece::Operands(_) => {}
            Piece::Attribute(attribute) => {
                draft.set(attribute.name, (attribute.read_bare)(reader)?)
            }
            Piece::AttrDict => reader.optional_dict(&mut draft.attrs)?,
            Piece::AttrList if reader.eat("attributes") => {
                reader.optional_dict(&mut draft.attrs)?
            }
            Piece::AttrList => {}
            Piece::OperandTypes(positions) => {
                let location = reader.location();
                let types = match positions.len() {
                    1 => vec![reader.ty()?],
                    _ => reader.separated(Reader::ty)?,
                };
                let checked = reader.check_types(select(&draft.operands, positions), &types);
                checked.map_err(|error| error.at(&location))?;
            }
            Piece::ResultTypes => draft.results = reader.separated(Reader::ty)?,
            Piece::FunctionalType => reader.functional_type(draft)?,
            Piece::Region => draft.regions[0] = reader.region(draft.spec, Vec::new())?,
            Piece::Optional(inner) => {
                if matches!(inner[0].1, Piece::Literal(first) if reader.eat(first)) {
                    read(&inner[1..], reader, draft)?;
                }
            }
        }
    }
    Ok(())
}
