//! The text of attributes and types.

use std::fmt;

use itertools::Itertools;

use super::lexer::is_word;
use super::{Quoted, Reader, SymbolName};
use crate::ensure;
use crate::ir::prelude::*;
use crate::ir::{Attrs, ForeignType, FunctionType, ScalarType, TYPES};

/// Longer tensors are printed in hexadecimal, as MLIR prints them.
const LONGEST_LIST: i64 = 100;

impl Reader<'_, '_> {
    /// A type.
    pub fn ty(&mut self) -> Result<TypeHandle> {
        let location = self.location();
        self.nested(Self::unplaced_type).map_err(|error| error.at(&location))
    }

    fn unplaced_type(&mut self) -> Result<TypeHandle> {
        let name = match self.peek() {
            Some('(') => return Ok(FunctionType::read(self)?.handle(self.ctx())),
            Some('!') => format!("!{}", self.suffix("!")?),
            Some(c) if c.is_ascii_alphabetic() => self.word()?,
            _ => return Err(self.unexpected("a type")),
        };
        if let Ok(element) = name.parse::<Element>() {
            return Ok(element.handle(self.ctx()));
        }
        if name == "tensor" {
            return Ok(TensorType::read(self)?.handle(self.ctx()));
        }
        if let Some(spec) = TYPES.iter().find(|spec| name.strip_prefix('!') == Some(spec.name)) {
            return (spec.read)(self);
        }
        if name.starts_with('!') && !name.contains('.') {
            let Attr::Type(ty) = self.alias(&name)? else { unreachable!("'!' names types") };
            return Ok(ty);
        }
        let is_number =
            |prefix| name.strip_prefix(prefix).is_some_and(|n| n.parse::<u32>().is_ok());
        let text = match self.adjacent() {
            Some('<') => format!("{name}<{}>", self.angled()?),
            _ if name.starts_with('!') || name == "none" => name,
            _ if ["i", "si", "ui", "f", "bf"].into_iter().any(is_number) => name,
            _ => return Err(format!("'{name}' is not a type").into()),
        };
        Ok(ForeignType(text).handle(self.ctx()))
    }

    /// What follows `->`: one type, or any number in parentheses.
    pub fn result_types(&mut self) -> Result<Vec<TypeHandle>> {
        if self.peek() == Some('(') { self.list("(", ")", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    /// `{key = value, flag}`, added to `attrs`, if it comes next.
    pub fn optional_dict(&mut self, attrs: &mut Attrs) -> Result<()> {
        if self.peek() == Some('{') {
            self.list("{", "}", |reader| {
                let location = reader.location();
                let key = reader.word_or_string()?;
                let value = if reader.eat("=") { reader.attr()? } else { Attr::Unit };
                match attrs.insert(key.clone(), value) {
                    Some(_) => Err(Error::new(format!("'{key}' is given twice")).at(&location)),
                    None => Ok(()),
                }
            })?;
        }
        Ok(())
    }

    /// An attribute.
    pub fn attr(&mut self) -> Result<Attr> {
        let location = self.location();
        self.unplaced_attr().map_err(|error| error.at(&location))
    }

    fn unplaced_attr(&mut self) -> Result<Attr> {
        Ok(match self.peek() {
            Some('"') => Attr::String(self.string()?),
            Some('@') => Attr::Symbol(self.symbol()?),
            Some('[') => Attr::List(self.list("[", "]", Self::attr)?),
            Some('{') => {
                let mut dict = Attrs::new();
                self.optional_dict(&mut dict)?;
                Attr::Dict(dict)
            }
            Some('#') => match self.suffix("#")? {
                name if self.adjacent() == Some('<') => Attr::Dialect(name, self.angled()?),
                name => self.alias(&format!("#{name}"))?,
            },
            Some('-' | '0'..='9') => self.typed_number()?,
            _ if self.eat("unit") => Attr::Unit,
            _ if self.eat("true") => Attr::Number(Scalar::Int(1), Element::Bool),
            _ if self.eat("false") => Attr::Number(Scalar::Int(0), Element::Bool),
            _ if self.eat("array") => self.array()?,
            _ if self.eat("dense") => Attr::Dense(self.dense(None)?),
            _ => Attr::Type(self.ty()?),
        })
    }

    fn typed_number(&mut self) -> Result<Attr> {
        let text = self.number()?;
        let element = if self.eat(":") {
            let ty = self.ty()?;
            match ty.get::<ScalarType>(self.ctx()) {
                Some(scalar) => scalar.0,
                None => return Ok(Attr::Foreign(format!("{text} : {}", ty.text(self.ctx())))),
            }
        } else if text.contains('.') {
            return Ok(Attr::Foreign(format!("{text} : f64")));
        } else {
            Element::I64
        };
        Ok(Attr::Number(scalar(&text, element)?, element))
    }

    fn array(&mut self) -> Result<Attr> {
        self.expect("<")?;
        let element = self.element()?;
        let values = if self.eat(":") { self.separated(Self::integer)? } else { Vec::new() };
        self.expect(">")?;
        Ok(Attr::Array(values, element))
    }

    /// What follows the word `dense`. The type is read after it unless it is given.
    pub fn dense(&mut self, ty: Option<TensorType>) -> Result<Dense> {
        self.expect("<")?;
        let (mut literals, mut sizes, mut blob) = (Vec::new(), Vec::new(), None);
        match self.peek() {
            Some('"') => blob = Some(self.raw_string()?),
            Some('>') => {}
            _ => sizes = self.dense_literals(&mut literals)?,
        }
        self.expect(">")?;
        let ty = match ty {
            Some(ty) => ty,
            None => {
                self.expect(":")?;
                self.ty()?.get(self.ctx()).ok_or("dense elements need a tensor type")?
            }
        };
        ensure!(ty.is_static(), "dense elements need a static shape, not {ty}");
        if let Some(blob) = blob {
            let digits = blob.strip_prefix("0x").and_then(|digits| hex::decode(digits).ok());
            let mut bytes = digits.ok_or("expected \"0x\" and pairs of hexadecimal digits")?;
            if ty.element == Element::Bool && bytes.len() as i64 == (ty.count() + 7) / 8 {
                bytes =
                    (0..ty.count() as usize).map(|bit| bytes[bit / 8] >> (bit % 8) & 1).collect();
            }
            let dense = Dense::from_bytes(ty.shape.clone(), ty.element, &bytes);
            return Ok(dense.ok_or(format!("{} bytes do not fill a {ty}", bytes.len()))?);
        }
        let fits = match literals.len() {
            0 => ty.count() == 0,
            _ => sizes.is_empty() || sizes == ty.shape,
        };
        ensure!(fits, "the elements do not have the shape of {ty}");
        let values: Vec<_> = literals.iter().map(|text| scalar(text, ty.element)).try_collect()?;
        Ok(Dense::new(ty.shape, ty.element, values))
    }

    /// Appends the literals of a nested list, and returns its shape.
    fn dense_literals(&mut self, literals: &mut Vec<String>) -> Result<Vec<i64>> {
        match self.peek() {
            Some('[') => {
                let rows = self.list("[", "]", |reader| reader.dense_literals(literals))?;
                ensure!(rows.iter().all_equal(), "the rows of the elements differ in length");
                let inner = rows.first().into_iter().flatten().copied();
                return Ok([rows.len() as i64].into_iter().chain(inner).collect());
            }
            _ if self.eat("true") => literals.push("1".into()),
            _ if self.eat("false") => literals.push("0".into()),
            _ => literals.push(self.number()?),
        }
        Ok(Vec::new())
    }
}

fn scalar(text: &str, element: Element) -> Result<Scalar> {
    let hexadecimal = text.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16).ok());
    let value = match (element.limits(), hexadecimal) {
        (None, Some(bits)) => {
            bits.and_then(|bits| Some(f32::from_bits(bits.try_into().ok()?).into()))
        }
        (None, None) => text.parse::<f32>().ok().map(Scalar::Float),
        (Some((least, greatest)), _) => {
            // As in MLIR, a signless integer may be written as unsigned.
            let range = i128::from(least)..=i128::from(greatest) - i128::from(least);
            let value = hexadecimal.map_or_else(|| text.parse().ok(), |bits| bits.map(i128::from));
            value.filter(|value| range.contains(value)).map(|value| Scalar::Int(value as i64))
        }
    };
    Ok(element.convert(value.ok_or_else(|| format!("{text} is not a value of type {element}"))?))
}

fn literal(value: Scalar, element: Element) -> impl fmt::Display {
    fmt::from_fn(move |f| match value {
        Scalar::Int(value) if element == Element::Bool => write!(f, "{}", value != 0),
        Scalar::Int(value) => write!(f, "{value}"),
        Scalar::Float(value) if !value.is_finite() => write!(f, "0x{:08X}", value.to_bits()),
        Scalar::Float(value) => match format!("{value:?}") {
            text if text.contains('.') => f.write_str(&text),
            text => f.write_str(&text.replace('e', ".0e")),
        },
    })
}

/// Writes `dense<...>`, without the type.
pub(super) fn write_dense(dense: &Dense, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    fn rows(dense: &Dense, shape: &[i64], first: i64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((&count, inner)) = shape.split_first() else {
            return write!(f, "{}", literal(dense.get(first), dense.element()));
        };
        let stride: i64 = inner.iter().product();
        let row = |index| fmt::from_fn(move |f| rows(dense, inner, first + index * stride, f));
        write!(f, "[{}]", (0..count).map(row).format(", "))
    }
    f.write_str("dense<")?;
    match dense.as_splat() {
        Some(value) => write!(f, "{}", literal(value, dense.element()))?,
        None if dense.count() == 0 => {}
        None if dense.count() > LONGEST_LIST && dense.element() != Element::Bool => {
            write!(f, "\"0x{}\"", hex::encode_upper(dense.stored_bytes()))?;
        }
        None => rows(dense, dense.shape(), 0, f)?,
    }
    f.write_str(">")
}

pub(super) fn write_dict(dict: &Attrs, ctx: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_str("{")?;
    for (position, (key, value)) in dict.iter().enumerate() {
        f.write_str(if position == 0 { "" } else { ", " })?;
        if is_word(key) { f.write_str(key) } else { write!(f, "{}", Quoted(key)) }?;
        if *value != Attr::Unit {
            f.write_str(" = ")?;
            match value {
                Attr::Number(value, Element::I64) => write!(f, "{value}")?,
                _ => write_attr(value, ctx, f)?,
            }
        }
    }
    f.write_str("}")
}

pub(crate) fn write_attr(attr: &Attr, ctx: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match attr {
        Attr::Unit => f.write_str("unit"),
        Attr::Number(value, Element::Bool) => write!(f, "{}", literal(*value, Element::Bool)),
        Attr::Number(value, element) => write!(f, "{} : {element}", literal(*value, *element)),
        Attr::String(text) => write!(f, "{}", Quoted(text)),
        Attr::Symbol(name) => write!(f, "{}", SymbolName(name)),
        Attr::Type(ty) => write!(f, "{}", ty.text(ctx)),
        Attr::List(items) => {
            let item = |attr| fmt::from_fn(move |f| write_attr(attr, ctx, f));
            write!(f, "[{}]", items.iter().map(item).format(", "))
        }
        Attr::Array(values, element) if values.is_empty() => write!(f, "array<{element}>"),
        Attr::Array(values, element) => {
            write!(f, "array<{element}: {}>", values.iter().format(", "))
        }
        Attr::Dict(dict) => write_dict(dict, ctx, f),
        Attr::Dense(dense) => {
            write_dense(dense, f)?;
            write!(f, " : {}", TensorType::of(dense))
        }
        Attr::Dialect(name, body) => write!(f, "#{name}<{body}>"),
        Attr::Foreign(text) => f.write_str(text),
    }
}
