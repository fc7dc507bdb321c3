//! What the file declares about a tensor: its type, its quantisation and its values.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{DYNAMIC, check_shape};
use deeploy_passes::graph::{Codomain, Term};

use super::schema::{self, Model, damaged, entry};

const FLOAT16: i8 = 1;
pub const INT32: i8 = 2;
const RESOURCE: i8 = 13;
const INT4: i8 = 17;

/// The format's element types in the order of their numbers, and the types that hold them here.
const TYPES: [(&str, Option<Element>); 19] = [
    ("float32", Some(Element::F32)),
    ("float16", Some(Element::F32)),
    ("int32", Some(Element::I32)),
    ("uint8", Some(Element::U8)),
    ("int64", Some(Element::I64)),
    ("string", None),
    ("bool", Some(Element::Bool)),
    ("int16", Some(Element::I16)),
    ("complex64", None),
    ("int8", Some(Element::I8)),
    ("float64", None),
    ("complex128", None),
    ("uint64", None),
    // A handle is the number of its variable.
    ("resource", Some(Element::I32)),
    ("variant", None),
    ("uint32", Some(Element::U32)),
    ("uint16", Some(Element::U16)),
    ("int4", Some(Element::I8)),
    ("bfloat16", None),
];

/// The format's name for an element type.
pub fn type_name(element: Element) -> &'static str {
    TYPES.iter().find(|(_, held)| *held == Some(element)).map_or(element.name(), |(name, _)| name)
}

/// How a tensor's elements stand for real numbers: `scale * (element - zero_point)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding {
    pub element: Element,
    pub scale: f32,
    pub zero_point: i64,
}

impl Encoding {
    /// Whether this is one of the narrow integer types, whose ops requantise.
    pub fn is_quantized(self) -> bool {
        is_narrow(self.element)
    }

    /// The integer that stands for the number nearest to `real`.
    pub fn nearest(self, real: f32) -> i64 {
        let exact = (real / self.scale).round() + self.zero_point as f32;
        self.element.convert(exact.into()).as_int()
    }

    /// What a step of this encoding is in steps of `other`.
    pub fn over(self, other: Self) -> f64 {
        f64::from(self.scale) / f64::from(other.scale)
    }

    /// All the integers of this encoding.
    pub fn codomain(self) -> Codomain {
        Codomain::whole(self.element, self.zero_point)
    }

    /// `x` less the zero point.
    pub fn centre(self, x: Term<'_>) -> Term<'_> {
        x.then(|graph, x| graph.centred(x, self.zero_point))
    }

    /// Centred integers in this encoding, as near as it can come.
    pub fn saturate(self, x: Term<'_>) -> Term<'_> {
        let Codomain { zero_point, min, max, .. } = self.codomain();
        (x + zero_point).clamp(min, max)
    }
}

fn is_narrow(element: Element) -> bool {
    matches!(element, Element::I8 | Element::U8 | Element::I16)
}

/// A tensor of the file.
#[derive(Clone)]
pub struct Declared {
    pub name: String,
    pub element: Element,
    /// The shape that TFLite Micro gives it.
    pub stored_shape: Vec<i64>,
    /// The same, with [`DYNAMIC`] for the sizes that the model leaves open.
    pub shape: Vec<i64>,
    pub is_variable: bool,
    /// The values of a constant.
    pub values: Option<Dense>,
    /// None, one, or one for each channel.
    pub scales: Vec<f32>,
    /// One for each scale.
    pub zero_points: Vec<i64>,
    /// The axis of the channels.
    pub axis: i64,
}

impl Declared {
    pub fn read(file: &[u8], model: &Model<'_>, tensor: &schema::Tensor<'_>) -> Result<Self> {
        let name = String::from_utf8_lossy(tensor.name).into_owned();
        let unsupported = |what: &str| {
            Error::new(format!("the tensor {name:?} {what}, which is not supported"))
                .remedy("convert the model with dense float32, int8 or 16x8 tensors")
        };
        let known = usize::try_from(tensor.element).ok().and_then(|number| TYPES.get(number));
        let &(type_name, element) = known.unwrap_or(&("an unknown type", None));
        let element = element.ok_or_else(|| unsupported(&format!("holds {type_name}")))?;
        for (is_so, what) in [
            (tensor.sparsity.is_present(), "is sparse"),
            (tensor.external_buffer != 0, "is stored in another file"),
            (tensor.quantization.details_tag != 0, "has custom or block-wise quantisation"),
        ] {
            if is_so {
                return Err(unsupported(what));
            }
        }

        let sizes =
            if tensor.element == RESOURCE { planus::Vector::new_empty() } else { tensor.shape };
        let stored_shape: Vec<_> = sizes.iter().map(i64::from).collect();
        check_shape(&stored_shape)
            .map_err(|reason| format!("for the tensor {name:?}, {reason}"))?;
        let size = |(axis, &size): (usize, &i64)| match tensor.shape_signature.get(axis) {
            Some(-1) => DYNAMIC,
            _ => size,
        };
        let shape = stored_shape.iter().enumerate().map(size).collect();

        let bytes = if tensor.is_variable { &[] } else { data(file, model, tensor.buffer)? };
        let values = match tensor.element {
            _ if stored_shape.contains(&0) => Dense::from_bytes(stored_shape.clone(), element, &[]),
            FLOAT16 | INT4 if bytes.is_empty() => {
                return Err(unsupported(&format!("holds {type_name} that is not constant")));
            }
            _ if bytes.is_empty() => None,
            stored => {
                Some(decode(bytes, stored, stored_shape.clone(), element).ok_or_else(|| {
                    unsupported(&format!("is cut short or compressed to {} bytes", bytes.len()))
                })?)
            }
        };

        let schema::Quantization { scales, zero_points, axis, .. } = tensor.quantization;
        let zero_point = |channel| zero_points.get(channel).or(zero_points.first()).unwrap_or(0);
        Ok(Self {
            name,
            element,
            stored_shape,
            shape,
            is_variable: tensor.is_variable,
            values,
            scales: scales.iter().collect(),
            zero_points: (0..scales.len()).map(zero_point).collect(),
            axis: axis.into(),
        })
    }

    /// The encoding of each channel, or one for them all. Floats and plain integers have scale 1.
    pub fn encodings(&self) -> Result<Vec<Encoding>> {
        let (name, element) = (&self.name, self.element);
        if element.is_float() || self.scales.is_empty() && !is_narrow(element) {
            return Ok(vec![Encoding { element, scale: 1.0, zero_point: 0 }]);
        }
        ensure!(!self.scales.is_empty(), "needs a scale and a zero point for the tensor {name:?}");
        let channels = self.scales.iter().zip(&self.zero_points).map(|(&scale, &zero_point)| {
            ensure!(scale.is_finite() && scale > 0.0, "the tensor {name:?} has the scale {scale}");
            ensure!(
                element.holds(zero_point, zero_point) && Element::I32.holds(zero_point, zero_point),
                "the tensor {name:?} has the zero point {zero_point}, which is out of range"
            );
            Ok(Encoding { element, scale, zero_point })
        });
        channels.collect()
    }

    /// The encoding of a tensor that is not quantised by channel.
    pub fn encoding(&self) -> Result<Encoding> {
        let encodings = self.encodings()?;
        ensure!(encodings.len() == 1, "needs one scale for all of the tensor {:?}", self.name);
        Ok(encodings[0])
    }

    /// The element that stands for zero.
    pub fn zero(&self) -> Scalar {
        self.element.convert(self.zero_points.first().copied().unwrap_or(0).into())
    }

    /// What a variable holds until it is written.
    pub fn initial_state(&self) -> Dense {
        let zero = if self.element == Element::I8 { self.zero() } else { Scalar::Int(0) };
        Dense::splat(self.stored_shape.clone(), self.element, zero)
    }
}

fn data<'a>(file: &'a [u8], model: &Model<'a>, buffer: u32) -> Result<&'a [u8]> {
    if buffer == 0 {
        return Ok(&[]);
    }
    let schema::Buffer { data, offset, size } = entry(model.buffers, buffer, "buffer")?;
    if offset <= 1 {
        return Ok(data);
    }
    let appended = || file.get(offset.try_into().ok()?..)?.get(..size.try_into().ok()?);
    appended().ok_or_else(|| damaged(format!("buffer {buffer} is past its end")))
}

fn decode(bytes: &[u8], stored: i8, shape: Vec<i64>, element: Element) -> Option<Dense> {
    let count = usize::try_from(shape.iter().product::<i64>()).ok()?;
    match stored {
        FLOAT16 => {
            let halves = bytes.as_chunks().0.get(..count)?.iter();
            Some(Dense::new(
                shape,
                element,
                halves.map(|&it| half::f16::from_le_bytes(it).to_f32()),
            ))
        }
        INT4 => {
            let pairs = bytes.get(..count.div_ceil(2))?.iter();
            let nibbles = pairs.flat_map(|&pair| [pair << 4, pair]).take(count);
            Some(Dense::new(shape, element, nibbles.map(|high| i64::from(high as i8 >> 4))))
        }
        _ => Dense::from_bytes(shape, element, bytes.get(..count * element.bytes() as usize)?),
    }
}
