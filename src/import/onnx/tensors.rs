//! ONNX's data types, and the values of its stored tensors.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use deeploy_dialects::ensure;
use deeploy_dialects::ir::check_shape;
use deeploy_dialects::ir::prelude::*;
use half::{bf16, f16};

use super::proto::TensorProto;

const FLOAT16: i64 = 10;
const DOUBLE: i64 = 11;
const BFLOAT16: i64 = 16;

/// From code 1 on: each data type's name, and the element that holds it.
const DATA_TYPES: [(&str, Option<Element>); 23] = [
    ("float", Some(Element::F32)),
    ("uint8", Some(Element::U8)),
    ("int8", Some(Element::I8)),
    ("uint16", Some(Element::U16)),
    ("int16", Some(Element::I16)),
    ("int32", Some(Element::I32)),
    ("int64", Some(Element::I64)),
    ("string", None),
    ("bool", Some(Element::Bool)),
    ("float16", Some(Element::F32)),
    ("double", Some(Element::F32)),
    ("uint32", Some(Element::U32)),
    ("uint64", None),
    ("complex64", None),
    ("complex128", None),
    ("bfloat16", Some(Element::F32)),
    ("float8e4m3fn", None),
    ("float8e4m3fnuz", None),
    ("float8e5m2", None),
    ("float8e5m2fnuz", None),
    ("uint4", None),
    ("int4", None),
    ("float4e2m1", None),
];

fn data_type(code: i64) -> Option<(&'static str, Option<Element>)> {
    DATA_TYPES.get(usize::try_from(code).ok()?.checked_sub(1)?).copied()
}

/// The element that holds the data type numbered `code`.
pub fn element(code: i64) -> Result<Element> {
    let (name, element) = data_type(code).unwrap_or(("unknown", None));
    element.ok_or_else(|| {
        Error::new(format!("the data type {name} ({code}) is not supported"))
            .remedy("export with floats, Booleans, int64, or integers of 8 to 32 bits")
    })
}

/// The name of a data type, if it is a float that is computed in another precision.
pub fn substituted(code: i64) -> Option<&'static str> {
    data_type(code).filter(|_| [FLOAT16, DOUBLE, BFLOAT16].contains(&code)).map(|(name, _)| name)
}

/// The values of a tensor of the model that is in `folder`.
pub fn read(tensor: &TensorProto, folder: &Path) -> Result<Dense> {
    let (shape, code) = (tensor.dims.clone(), i64::from(tensor.data_type));
    let element = element(code)?;
    ensure!(shape.iter().all(|&size| size >= 0), "the shape {shape:?} has a negative size");
    check_shape(&shape)?;
    let width = match code {
        DOUBLE => 8,
        FLOAT16 | BFLOAT16 => 2,
        _ => element.bytes() as usize,
    };
    let length = width * shape.iter().product::<i64>() as usize;
    let bytes = match tensor.data_location {
        1 => external_bytes(tensor, folder, length)?,
        _ => inline_bytes(tensor, width),
    };
    ensure!(bytes.len() == length, "it holds {} bytes where {shape:?} needs {length}", bytes.len());
    let halves = bytes.as_chunks().0.iter().copied();
    let doubles = bytes.as_chunks().0.iter().copied();
    Ok(match code {
        DOUBLE => Dense::new(shape, element, doubles.map(|it| f64::from_le_bytes(it) as f32)),
        FLOAT16 => Dense::new(shape, element, halves.map(|it| f16::from_le_bytes(it).to_f32())),
        BFLOAT16 => Dense::new(shape, element, halves.map(|it| bf16::from_le_bytes(it).to_f32())),
        _ => Dense::from_bytes(shape, element, &bytes).expect("the length is checked"),
    })
}

/// Little-endian elements of `width` bytes, from whichever field holds them.
fn inline_bytes(tensor: &TensorProto, width: usize) -> Vec<u8> {
    let words = itertools::chain!(
        tensor.float_data.iter().map(|value| value.to_bits().into()),
        tensor.int32_data.iter().map(|&value| value as u64),
        tensor.int64_data.iter().map(|&value| value as u64),
        tensor.double_data.iter().map(|value| value.to_bits()),
        tensor.uint64_data.iter().copied(),
    );
    let mut bytes = tensor.raw_data.clone();
    bytes.extend(words.flat_map(|word: u64| word.to_le_bytes().into_iter().take(width)));
    bytes
}

fn external_bytes(tensor: &TensorProto, folder: &Path, length: usize) -> Result<Vec<u8>> {
    let entry = |key| tensor.external_data.iter().find(|it| it.key == key).map(|it| &it.value[..]);
    let location = entry("location").ok_or("its external data has no location")?;
    let offset = entry("offset").map_or(Ok(0), str::parse::<u64>);
    let offset = offset.map_err(|_| "the offset of its external data is no number")?;
    let remedy = "keep the data file in the model's folder, under the name it was exported with";
    let unreadable = |error: std::io::Error| {
        Error::new(format!("cannot read the external data {location:?}: {error}")).remedy(remedy)
    };
    // A model must not be able to copy the user's other files into the generated code.
    let path = folder.join(location).canonicalize().map_err(unreadable)?;
    if !path.starts_with(folder.canonicalize().map_err(unreadable)?) || !path.is_file() {
        let reason = format!("the external data {location:?} is no file inside the model's folder");
        return Err(Error::new(reason).remedy(remedy));
    }
    let (mut file, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
    file.seek(SeekFrom::Start(offset)).map_err(unreadable)?;
    file.take(length as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    ensure!(bytes.len() == length, "the external data {location:?} is cut short");
    Ok(bytes)
}
