//! The text of attributes and types.

use std::fmt;

use itertools::Itertools;

use super::lexer::is_word;
use super::{Quoted, Reader, SymbolName};
use crate::ensure;
use crate::ir::prelude::*;
use crate::ir::{
    Attrs, ForeignTensorType, ForeignType, FunctionType, Layout, ScalarType, Storage, TYPES,
    check_shape,
};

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
            return self.tensor_type();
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

    /// What follows the word `tensor`.
    pub fn tensor_type(&mut self) -> Result<TypeHandle> {
        self.expect("<")?;
        let (shape, location, element) = (self.shape_prefix()?, self.location(), self.ty()?);
        let ctx = &*self.ctx();
        let ty = match element.get(ctx) {
            Some(ScalarType(element)) => {
                self.with_layout(TensorType::new(shape, element))?.handle(self.ctx())
            }
            None if Storage::of(ctx, element).is_some() => {
                ForeignTensorType { shape, element }.handle(ctx)
            }
            None => {
                let reason = format!("'{}' is not a supported element type", element.text(ctx));
                return Err(Error::new(reason).at(&location));
            }
        };
        self.expect(">").map(|()| ty)
    }

    fn with_layout(&mut self, mut tensor: TensorType) -> Result<TensorType> {
        if self.eat(",") {
            let layout = Layout::read(self)?;
            layout.check(tensor.rank())?;
            ensure!(tensor.is_static(), "a tensor with a layout needs a static shape");
            check_shape(&layout.bordered(&tensor.shape))?;
            tensor.layout = Some(layout);
        }
        Ok(tensor)
    }

    /// What follows `->`: one type, or any number in parentheses.
    pub fn result_types(&mut self) -> Result<Vec<TypeHandle>> {
        if self.peek() == Some('(') { self.list("(", ")", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    /// `{key = value, flag}`, added to `attrs`, if it comes next.
    pub fn optional_dict(&mut self, attrs: &mut Attrs) -> Result<()> {
        self.optional_dict_with(attrs, |reader, _| reader.attr())
    }

    /// [`Self::optional_dict`], where `value` reads the value of each key.
    pub fn optional_dict_with(
        &mut self,
        attrs: &mut Attrs,
        value: impl Fn(&mut Self, &str) -> Result<Attr>,
    ) -> Result<()> {
        if self.peek() == Some('{') {
            self.list("{", "}", |reader| {
                let location = reader.location();
                let key = reader.word_or_string()?;
                let value = if reader.eat("=") { value(reader, &key)? } else { Attr::Unit };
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
            _ if self.eat("dense_resource") => {
                self.resource_elements().and_then(|it| self.typed_elements(it))?
            }
            _ if self.eat("dense") => self.elements().and_then(|it| self.typed_elements(it))?,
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

    /// What follows the word `dense`, where the text does not spell the type after it.
    pub fn dense(&mut self, ty: TensorType) -> Result<Dense> {
        self.elements()?.fill(ty.shape, Storage::Plain(ty.element))
    }

    /// `"0x..."`
    pub(super) fn blob(&mut self) -> Result<Vec<u8>> {
        let malformed = self.error("expected \"0x\" and pairs of hexadecimal digits");
        let text = self.raw_string()?;
        text.strip_prefix("0x").and_then(|digits| hex::decode(digits).ok()).ok_or(malformed)
    }

    fn elements(&mut self) -> Result<Elements> {
        self.expect("<")?;
        let elements = match self.peek() {
            Some('"') => Elements::Bytes(self.blob()?),
            Some('>') => Elements::Literals(Vec::new(), Vec::new()),
            _ => {
                let mut literals = Vec::new();
                let sizes = self.dense_literals(&mut literals)?;
                Elements::Literals(literals, sizes)
            }
        };
        self.expect(">").map(|()| elements)
    }

    fn resource_elements(&mut self) -> Result<Elements> {
        self.expect("<")?;
        let name = self.word_or_string()?;
        self.expect(">")?;
        self.resource(&name).map(Elements::Bytes)
    }

    /// Reads the type that follows `elements`.
    fn typed_elements(&mut self, elements: Elements) -> Result<Attr> {
        self.expect(":")?;
        let (ty, ctx) = (self.ty()?, &*self.ctx());
        let (shape, storage) =
            Storage::of_tensor(ctx, ty).ok_or("dense elements need a tensor type")?;
        let dense = elements.fill(shape, storage)?;
        Ok(if ty.get::<TensorType>(ctx).is_some() {
            Attr::Dense(dense)
        } else {
            Attr::ForeignDense(dense, ty)
        })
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

/// The elements of a tensor, before their type is known.
enum Elements {
    Bytes(Vec<u8>),
    /// With the shape of the nested list that they were in, which is empty for a splat.
    Literals(Vec<String>, Vec<i64>),
}

impl Elements {
    fn fill(self, shape: Vec<i64>, storage: Storage) -> Result<Dense> {
        let ty = TensorType::new(shape, storage.element());
        ensure!(ty.is_static(), "dense elements need a static shape, not {ty}");
        match self {
            Self::Bytes(bytes) => {
                let unfilled = format!("{} bytes do not fill a {ty}", bytes.len());
                Ok(from_bytes(bytes, ty, storage).ok_or(unfilled)?)
            }
            Self::Literals(literals, sizes) => {
                let fits = match literals.len() {
                    0 => ty.count() == 0,
                    _ => sizes.is_empty() || sizes == ty.shape,
                };
                ensure!(fits, "the elements do not have the shape of {ty}");
                let values: Vec<_> =
                    literals.iter().map(|text| stored(text, storage)).try_collect()?;
                Ok(Dense::new(ty.shape, ty.element, values))
            }
        }
    }
}

fn from_bytes(mut bytes: Vec<u8>, ty: TensorType, storage: Storage) -> Option<Dense> {
    if ty.element == Element::Bool && bytes.len() as i64 == (ty.count() + 7) / 8 {
        bytes = (0..ty.count() as usize).map(|bit| bytes[bit / 8] >> (bit % 8) & 1).collect();
    }
    if !matches!(storage, Storage::Plain(_)) {
        bytes.len().is_multiple_of(storage.bytes()).then_some(())?;
        let widened = bytes.chunks(storage.bytes()).flat_map(|narrow| {
            let bits = narrow.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
            storage.decode(bits).bits().to_le_bytes().into_iter().take(ty.element.bytes() as usize)
        });
        bytes = widened.collect();
    }
    Dense::from_bytes(ty.shape, ty.element, &bytes)
}

/// [`scalar`], for any storage.
fn stored(text: &str, storage: Storage) -> Result<Scalar> {
    let bits = match storage {
        Storage::Plain(element) => return scalar(text, element),
        _ if storage.is_half() && !text.starts_with("0x") => {
            storage.encode(scalar(text, Element::F32)?)
        }
        _ => scalar(text, Element::I64)?.as_int(),
    };
    let width = storage.bits();
    ensure!((-1 << (width - 1)..1 << width).contains(&bits), "{text} does not fit in {width} bits");
    Ok(storage.decode(bits))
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

/// [`write_dense`] for elements that are narrower than the type that holds them.
fn write_stored(dense: &Dense, storage: Storage, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let is_list = dense.stored_values().count() as i64 <= LONGEST_LIST && !storage.is_half();
    if is_list || dense.count() == 0 || matches!(storage, Storage::Plain(_)) {
        return write_dense(dense, f);
    }
    let bytes = |value| storage.encode(value).to_le_bytes().into_iter().take(storage.bytes());
    write!(
        f,
        "dense<\"0x{}\">",
        hex::encode_upper(dense.stored_values().flat_map(bytes).collect_vec())
    )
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
        Attr::ForeignDense(dense, ty) => {
            let (_, storage) = Storage::of_tensor(ctx, *ty).ok_or(fmt::Error)?;
            write_stored(dense, storage, f)?;
            write!(f, " : {}", ty.text(ctx))
        }
        Attr::Dialect(name, body) => write!(f, "#{name}<{body}>"),
        Attr::Foreign(text) => f.write_str(text),
    }
}
