//! Reads the input files, and settles their precision.

use std::path::Path;

use manymat::Array;
use manymat::io::{self, AnyArray, Contents, Format};

use crate::args::Precision;
use crate::console;
use crate::error::{Error, Result};
use crate::preview::{position, tuple};

/// A batch of matrices, in the precision in which it will be computed.
pub enum Matrices {
    F32(Array<f32>),
    F64(Array<f64>),
}

pub fn matrices(path: &Path, precision: Option<Precision>) -> Result<Matrices> {
    let array = numbers(path, precision)?;
    if array.shape().len() < 2 {
        return Err(wrong_shape(path, "matrices of shape (…, m, n)", array.shape()));
    }
    Ok(match array {
        AnyArray::F32(array) => Matrices::F32(array),
        other => Matrices::F64(other.into_f64()?),
    })
}

pub fn values(path: &Path, precision: Option<Precision>) -> Result<AnyArray> {
    let array = numbers(path, precision)?;
    if !matches!(array.shape().len(), 1 | 2) {
        return Err(wrong_shape(path, "values of shape (N) or (N, k)", array.shape()));
    }
    Ok(array)
}

/// Whether they fall or overrun is the library's to say.
pub fn offsets(path: &Path) -> Result<Vec<u32>> {
    let Contents { array, format, .. } = read(path)?;
    match (array.shape(), format) {
        ([_], _) | ([_, 1] | [1, _], Format::MatrixMarket) => {}
        (shape, _) => return Err(wrong_shape(path, "a vector of offsets", shape)),
    }
    let offset = |(at, &value): (usize, &f64)| {
        let fault = match value {
            _ if value.fract() != 0.0 => "is not a whole number",
            _ if value < 0.0 => "is negative",
            _ if value > u32::MAX.into() => "is too large: offsets must be under 2³²",
            _ => return Ok(value as u32),
        };
        Err(Error::at(path, format!("offset {at} is {value}, which {fault}")))
    };
    array.into_f64()?.data().iter().enumerate().map(offset).collect()
}

pub fn wrong_shape(path: &Path, expected: &str, shape: &[usize]) -> Error {
    Error::at(path, format!("expected {expected}, but the shape is {}", tuple(shape)))
}

fn read(path: &Path) -> Result<Contents> {
    let bytes = std::fs::read(path).map_err(|why| Error::at(path, why))?;
    io::read(&bytes).map_err(|why| Error::at(path, why))
}

/// A file's array, in the given precision or else its own.
fn numbers(path: &Path, precision: Option<Precision>) -> Result<AnyArray> {
    let Contents { array, rounded, .. } = read(path)?;
    if rounded > 0 && precision.is_none() {
        let file = path.display();
        let warning =
            format!("{file}: f64 cannot hold {rounded} of the entries, so they are rounded");
        console::tell("warning", &warning);
    }
    Ok(match (precision, array) {
        (None, array) | (Some(Precision::F32), array @ AnyArray::F32(_)) => array,
        (Some(Precision::F32), array) => AnyArray::F32(narrow(path, &array.into_f64()?)?),
        (Some(Precision::F64), array) => AnyArray::F64(array.into_f64()?),
    })
}

fn narrow(path: &Path, array: &Array<f64>) -> Result<Array<f32>> {
    let overflows = |&x: &f64| x.is_finite() && (x as f32).is_infinite();
    if let Some(at) = array.data().iter().position(overflows) {
        let (entry, value) = (position(array.shape(), at), array.data()[at]);
        let why = format!("entry {entry:?} is {value:e}, too large for f32: use --dtype f64");
        return Err(Error::at(path, why));
    }
    Ok(array.map(|&x| x as f32))
}
