//! The Rust types that attributes are read as.
//!
//! Exporters write one number as an int, a float, a list or a tensor, so each form is accepted
//! wherever it loses nothing.

use std::path::Path;

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use itertools::Itertools;

use super::proto::{AttributeProto, attribute_kind as kind};
use super::tensors;

/// A type that an attribute can hold.
pub trait Attribute: Sized {
    /// The value of an attribute of the model that is in `folder`.
    fn read(attribute: &AttributeProto, folder: &Path) -> Result<Self>;
}

impl Attribute for Dense {
    fn read(attribute: &AttributeProto, folder: &Path) -> Result<Self> {
        let AttributeProto { f, i, floats, ints, .. } = attribute;
        Ok(match (attribute.kind, &attribute.t) {
            (kind::FLOAT, _) => Self::splat(Vec::new(), Element::F32, *f),
            (kind::INT, _) => Self::splat(Vec::new(), Element::I64, *i),
            (kind::FLOATS, _) => Self::new(vec![floats.len() as i64], Element::F32, floats.clone()),
            (kind::INTS, _) => Self::new(vec![ints.len() as i64], Element::I64, ints.clone()),
            (_, Some(tensor)) => tensors::read(tensor, folder)?,
            _ => return Err("it holds no numbers".into()),
        })
    }
}

impl Attribute for Vec<i64> {
    fn read(attribute: &AttributeProto, folder: &Path) -> Result<Self> {
        let values = Dense::read(attribute, folder)?;
        ensure!(values.values().all(|it| it.as_float().fract() == 0.0), "it holds no integers");
        Ok(values.ints().collect())
    }
}

impl Attribute for Vec<f32> {
    fn read(attribute: &AttributeProto, folder: &Path) -> Result<Self> {
        Ok(Dense::read(attribute, folder)?.values().map(Scalar::as_float).collect())
    }
}

impl Attribute for Vec<String> {
    fn read(attribute: &AttributeProto, _: &Path) -> Result<Self> {
        let text = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).into_owned();
        match attribute.kind {
            kind::STRING => Ok(vec![text(&attribute.s)]),
            kind::STRINGS => Ok(attribute.strings.iter().map(text).collect()),
            _ => Err("it holds no text".into()),
        }
    }
}

macro_rules! one_of_a_list {
    ($($type:ty),+) => {$(
        impl Attribute for $type {
            fn read(attribute: &AttributeProto, folder: &Path) -> Result<Self> {
                let values = Vec::<Self>::read(attribute, folder)?.into_iter();
                values.exactly_one().map_err(|_| "it must hold one value".into())
            }
        }
    )+};
}

one_of_a_list!(i64, f32, String);

impl Attribute for bool {
    fn read(attribute: &AttributeProto, folder: &Path) -> Result<Self> {
        // Runtimes disagree on what other numbers mean.
        let value = i64::read(attribute, folder)?;
        ensure!(value == 0 || value == 1, "it must be 0 or 1, not {value}");
        Ok(value == 1)
    }
}
