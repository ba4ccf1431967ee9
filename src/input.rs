//! Reads the input files, and settles their precision.

use std::path::Path;

use manymat::io::{self, AnyArray, Contents, Format};
use manymat::{Array, Real};

use crate::args::Precision;
use crate::console;
use crate::error::{Error, Result};
use crate::output::Number;
use crate::preview::{position, tuple};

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

pub fn read(path: &Path) -> Result<Contents> {
    let bytes = std::fs::read(path).map_err(|why| Error::at(path, why))?;
    io::read(&bytes).map_err(|why| Error::at(path, why))
}

/// A file's array, in the given precision or else its own.
fn numbers(path: &Path, precision: Option<Precision>) -> Result<AnyArray> {
    let Contents { array, rounded, .. } = read(path)?;
    warn_of_rounding(path, rounded, precision);
    Ok(match precision {
        None => array,
        Some(Precision::F32) => {
            let shape = array.shape().to_vec();
            AnyArray::F32(f32::convert(array, path, |at| position(&shape, at))?)
        }
        Some(Precision::F64) => AnyArray::F64(array.into_f64()?),
    })
}

pub fn warn_of_rounding(path: &Path, rounded: usize, precision: Option<Precision>) {
    if rounded > 0 && precision.is_none() {
        let file = path.display();
        let warning =
            format!("{file}: f64 cannot hold {rounded} of the entries, so they are rounded");
        console::tell("warning", &warning);
    }
}

/// A type in which matrices are computed.
pub trait Float: Real + Number {
    /// Converts some of a file's elements. `locate` gives the place in the file of one of them.
    fn convert(
        array: AnyArray,
        path: &Path,
        locate: impl Fn(usize) -> Vec<usize>,
    ) -> Result<Array<Self>>;
}

impl Float for f64 {
    fn convert(array: AnyArray, _: &Path, _: impl Fn(usize) -> Vec<usize>) -> Result<Array<f64>> {
        Ok(array.into_f64()?)
    }
}

impl Float for f32 {
    fn convert(
        array: AnyArray,
        path: &Path,
        locate: impl Fn(usize) -> Vec<usize>,
    ) -> Result<Array<f32>> {
        let array = match array {
            AnyArray::F32(array) => return Ok(array),
            other => other.into_f64()?,
        };
        let overflows = |&x: &f64| x.is_finite() && (x as f32).is_infinite();
        if let Some(at) = array.data().iter().position(overflows) {
            let (entry, value) = (locate(at), array.data()[at]);
            let why = format!("entry {entry:?} is {value:e}, too large for f32: use --dtype f64");
            return Err(Error::at(path, why));
        }
        Ok(array.map(|&x| x as f32))
    }
}
