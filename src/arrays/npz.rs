//! NumPy's `.npz` files: zip archives of `.npy` arrays.

use std::fs;
use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use deeploy_dialects::ir::{Dense, Element};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{Array, Kind, element_count};

/// What an archive may inflate to. A small file can claim any size.
const MAX_INFLATED_BYTES: u64 = 1 << 30;

const NOT_NUMBERS: &str = "its elements are not integers, Booleans or floats of up to 64 bits";

/// Why a file gave no arrays.
#[derive(Debug, thiserror::Error)]
#[error("cannot read arrays from {}: {reason}", path.display())]
pub struct NpzError {
    path: PathBuf,
    reason: io::Error,
}

/// The arrays of a file, in the archive's order.
pub fn read(path: &Path) -> Result<Vec<Array>, NpzError> {
    let arrays = fs::read(path).and_then(|bytes| decode(&bytes));
    arrays.map_err(|reason| NpzError { path: path.into(), reason })
}

/// The arrays of an archive, in its order.
pub fn decode(archive: &[u8]) -> io::Result<Vec<Array>> {
    decode_within(archive, MAX_INFLATED_BYTES)
}

fn decode_within(archive: &[u8], limit: u64) -> io::Result<Vec<Array>> {
    let mut archive = ZipArchive::new(Cursor::new(archive))
        .map_err(|error| io::Error::other(format!("{error}; write it with numpy.savez")))?;
    let (mut arrays, mut left) = (Vec::new(), limit);
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let name = name.strip_suffix(".npy").unwrap_or(&name);
        let mut file = Vec::new();
        let size = entry.take(left + 1).read_to_end(&mut file)?;
        left = left.checked_sub(size as u64).ok_or_else(|| {
            io::Error::other(format!("they take more than {limit} bytes; use fewer samples"))
        })?;
        let in_array = |error| io::Error::other(format!("array '{name}': {error}"));
        arrays.push(decode_array(name, &file).map_err(in_array)?);
    }
    Ok(arrays)
}

fn decode_array(name: &str, mut file: &[u8]) -> io::Result<Array> {
    let unsupported = || io::Error::other(NOT_NUMBERS);
    if has_nested_header(file) {
        return Err(unsupported());
    }
    let header = NpyHeader::from_reader(&mut file)?;
    let DType::Plain(dtype) = header.dtype() else { return Err(unsupported()) };
    let kind = match (dtype.type_char(), dtype.size_field()) {
        (TypeChar::Bool | TypeChar::Uint, 1..=8) => Kind::Unsigned,
        (TypeChar::Int, 1..=8) => Kind::Signed,
        (TypeChar::Float, 2 | 4 | 8) => Kind::Float,
        _ => return Err(unsupported()),
    };
    let width = dtype.size_field() as usize;
    let shape: Vec<i64> = header.shape().iter().map(|&size| size as i64).collect();
    if element_count(&shape).and_then(|count| count.checked_mul(width)) != Some(file.len()) {
        let (shape, size) = (header.shape(), file.len());
        return Err(io::Error::other(format!("its {size} bytes do not fit its shape {shape:?}")));
    }
    let mut bytes = match header.order() {
        Order::C => file.to_vec(),
        Order::Fortran => to_row_major(file, &header, width),
    };
    if dtype.endianness() == Endianness::Big {
        bytes.chunks_exact_mut(width).for_each(<[u8]>::reverse);
    }
    Ok(Array { name: name.into(), shape, kind, width, bytes })
}

/// Whether a header has more brackets than one dictionary and one shape. Its parser recurses on
/// each, and only arrays of records need more.
fn has_nested_header(file: &[u8]) -> bool {
    let (length, text) = match file {
        [_, _, _, _, _, _, 1, _, a, b, text @ ..] => ([*a, *b, 0, 0], text),
        [_, _, _, _, _, _, _, _, a, b, c, d, text @ ..] => ([*a, *b, *c, *d], text),
        _ => return false,
    };
    let header = text.iter().take(u32::from_le_bytes(length) as usize);
    header.filter(|byte| b"([{".contains(byte)).count() > 2
}

fn to_row_major(data: &[u8], header: &NpyHeader, width: usize) -> Vec<u8> {
    let element = |mut position: u64| {
        let mut offset = 0;
        for (size, stride) in header.shape().iter().zip(header.strides()).rev() {
            offset += position % size * stride;
            position /= size;
        }
        &data[offset as usize * width..][..width]
    };
    (0..header.len()).flat_map(element).copied().collect()
}

/// An archive of tensors, whose names must differ. The same tensors give the same bytes.
pub fn encode(tensors: &[(String, Dense)]) -> io::Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, tensor) in tensors {
        archive.start_file(format!("{name}.npy"), SimpleFileOptions::default())?;
        let shape: Vec<u64> = tensor.shape().iter().map(|&size| size as u64).collect();
        let options = WriteOptions::new_header_only().dtype(dtype(tensor.element())).shape(&shape);
        options.writer(&mut archive).write_header_only()?;
        archive.write_all(&tensor.to_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}

fn dtype(element: Element) -> DType {
    let kind = match element.limits() {
        None => 'f',
        Some((0, 1)) => 'b',
        Some((0, _)) => 'u',
        Some(_) => 'i',
    };
    DType::Plain(format!("<{kind}{}", element.bytes()).parse().expect("a type that NumPy has"))
}

#[cfg(test)]
mod tests {
    use super::super::{Number, conform};
    use super::*;

    /// An uncompressed archive of one array.
    fn archive(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let header =
            format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
        let length = (header.len() as u16).to_le_bytes();
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        let stored =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file("x.npy", stored).unwrap();
        archive
            .write_all(&[b"\x93NUMPY\x01\0", &length[..], header.as_bytes(), data].concat())
            .unwrap();
        archive.finish().unwrap().into_inner()
    }

    fn numbers(archive: &[u8]) -> Vec<Number> {
        decode(archive).unwrap()[0].numbers().collect()
    }

    #[test]
    fn tensors_come_back_in_order() {
        let elements = Element::INTEGERS.into_iter().chain([Element::F32, Element::Bool]);
        let mut tensors: Vec<_> = elements
            .map(|element| (element.to_string(), Dense::new(vec![3, 1], element, [-2, 0, 77])))
            .collect();
        tensors.push(("scalar".into(), Dense::splat(vec![], Element::I8, 3)));
        tensors.push(("empty".into(), Dense::splat(vec![2, 0], Element::I8, 3)));
        let arrays = decode(&encode(&tensors).unwrap()).unwrap();
        assert_eq!(arrays.len(), tensors.len());
        for (array, (name, tensor)) in arrays.iter().zip(&tensors) {
            assert_eq!(array.name(), name);
            assert_eq!(&conform(array, array.shape(), tensor.element()).unwrap(), tensor);
        }
    }

    #[test]
    fn every_width_and_byte_order_is_read() {
        let cases: [(_, &[u8], _); 5] = [
            ("'>i2'", &[0xFF, 0x01], Number::Int(-255)),
            ("'<u8'", &[0xFF; 8], Number::Int(u64::MAX.into())),
            ("'|b1'", &[1], Number::Int(1)),
            ("'<f2'", &[0x00, 0xBE], Number::Float(-1.5)),
            ("'>f8'", &0.1f64.to_be_bytes(), Number::Float(0.1)),
        ];
        for (descr, data, number) in cases {
            assert_eq!(numbers(&archive(descr, "False", "()", data)), [number], "{descr}");
        }
    }

    #[test]
    fn fortran_order_becomes_row_major() {
        let archive = archive("'|u1'", "True", "(2, 3, 2)", &Vec::from_iter(0..12));
        assert_eq!(numbers(&archive), [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11].map(Number::Int));
    }

    #[test]
    fn bad_files_are_refused() {
        let nested = "[".repeat(20_000);
        let cases = [
            (b"\x93NUMPY".to_vec(), "numpy.savez"),
            (archive("'<c8'", "False", "(1,)", &[0; 8]), NOT_NUMBERS),
            (archive(&nested, "False", "(1,)", &[0]), NOT_NUMBERS),
            (archive("'<i4'", "False", "(3,)", &[0; 8]), "8 bytes do not fit its shape [3]"),
            (archive("'|u1'", "False", "(4294967296, 4294967296)", &[]), "do not fit"),
        ];
        for (file, message) in cases {
            let error = decode(&file).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
        let large = archive("'|u1'", "False", "(2000,)", &[0; 2000]);
        let error = decode_within(&large, 1000).unwrap_err().to_string();
        assert!(error.contains("more than 1000 bytes"), "{error}");
    }
}
