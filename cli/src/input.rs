//! Reads the input files, and settles their type.

use std::path::Path;

use manymat::field::{Field, parts};
use manymat::io::{self, AnyArray, Format};
use manymat::{Array, Dtype, Scalar, for_scalar, with_array};

use crate::args::{Common, Precision};
use crate::error::{Error, Result};
use crate::preview::{exact, position, tuple};
use crate::{console, npz};

pub fn values(path: &Path, common: &Common) -> Result<AnyArray> {
    let array = numbers(path, common)?;
    if !matches!(array.shape().len(), 1 | 2) {
        return Err(wrong_shape(path, "values of shape (N) or (N, k)", array.shape()));
    }
    Ok(array)
}

/// Whether they fall or overrun is the library's to say.
pub fn offsets(path: &Path, common: &Common) -> Result<Vec<u32>> {
    let array = read(path, common)?.flattened().array;
    if array.shape().len() != 1 {
        return Err(wrong_shape(path, "a vector of offsets", array.shape()));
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
    array
        .into_f64()
        .map_err(|why| Error::reading(path, why))?
        .data()
        .iter()
        .enumerate()
        .map(offset)
        .collect()
}

pub fn wrong_shape(path: &Path, expected: &str, shape: &[usize]) -> Error {
    Error::at(path, format!("expected {expected}, but the shape is {}", tuple(shape)))
}

/// What a file held.
pub struct Contents {
    pub array: AnyArray,
    /// Whether its format has only matrices, so that a vector is a row or a column.
    pub is_text: bool,
    pub is_table: bool,
    /// How many of its entries f64 could not hold.
    pub rounded: usize,
}

impl Contents {
    /// With a row or a column of text as a vector.
    pub fn flattened(self) -> Self {
        match *self.array.shape() {
            [len, 1] | [1, len] if self.is_text => {
                Self { array: reshaped(self.array, &[len]), ..self }
            }
            _ => self,
        }
    }
}

pub fn reshaped(array: AnyArray, shape: &[usize]) -> AnyArray {
    with_array!(array, array => Array::new(shape, array.into_data()).expect("it has as many elements").into())
}

/// A file that is in no other format, and is not named as one, is a table.
pub fn read(path: &Path, common: &Common) -> Result<Contents> {
    let bytes = npz::bytes(path)?;
    let bytes = io::unpacked(&bytes).map_err(|why| Error::reading(path, why))?;
    let (name, start) = (path.to_string_lossy().to_lowercase(), &bytes[..bytes.len().min(512)]);
    let text = encoding_rs::UTF_8.decode(start).0.to_lowercase();
    let is_named = [".npy", ".mtx", ".mm", ".tar", ".tgz"]
        .iter()
        .any(|end| name.trim_end_matches(".gz").ends_with(end));
    if is_named
        || start.is_empty()
        || start.starts_with(b"\x93NUMPY")
        || text.contains("%matrixmarket")
    {
        let io::Contents { array, format, rounded, .. } =
            io::read(&bytes).map_err(|why| Error::reading(path, why))?;
        return Ok(Contents {
            array,
            is_text: format == Format::MatrixMarket,
            is_table: false,
            rounded,
        });
    }
    let array = common.tables.read(&bytes).map_err(|why| Error::at(path, why))?;
    Ok(Contents { array, is_text: true, is_table: true, rounded: 0 })
}

/// A file's real array, in the given precision or else its own.
fn numbers(path: &Path, common: &Common) -> Result<AnyArray> {
    if !common.tables.shape.is_empty() {
        return Err(Error::input("--shape is for subcommands on batches of matrices"));
    }
    let (Contents { array, rounded, .. }, precision) = (read(path, common)?, common.dtype);
    if array.dtype().is_complex() || precision.is_some_and(Precision::is_complex) {
        let cause = if array.dtype().is_complex() { "the array is" } else { "--dtype makes it" };
        return Err(Error::at(
            path,
            format!("{cause} complex, and this subcommand takes real numbers"),
        ));
    }
    warn_of_rounding(path, rounded, precision);
    Ok(match precision {
        None => array,
        Some(Precision::F32) => {
            let shape = array.shape().to_vec();
            convert(array, Dtype::F32, path, |at| position(&shape, at))?
        }
        Some(_) => AnyArray::F64(array.into_f64()?),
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

/// The type in which files of these types are computed: complex if anything is, and in single
/// precision only if `precision` or else every file is.
pub fn common_dtype(files: &[Dtype], precision: Option<Precision>) -> Dtype {
    let complex =
        files.iter().any(|file| file.is_complex()) || precision.is_some_and(Precision::is_complex);
    let all_single = files.iter().all(|file| file.real() == Dtype::F32);
    match (complex, precision.map_or(all_single, Precision::is_single)) {
        (false, true) => Dtype::F32,
        (false, false) => Dtype::F64,
        (true, true) => Dtype::C64,
        (true, false) => Dtype::C128,
    }
}

/// Converts some of a file's elements, which are real unless `dtype` is complex. `locate` gives the
/// place in the file of one of them.
pub fn convert(
    array: AnyArray,
    dtype: Dtype,
    path: &Path,
    locate: impl Fn(usize) -> Vec<usize>,
) -> Result<AnyArray> {
    for_scalar!(dtype, T => match array {
        _ if array.dtype() == dtype => Ok(array),
        AnyArray::F32(array) => cast::<_, T>(array, path, locate),
        AnyArray::C64(array) => cast::<_, T>(array, path, locate),
        AnyArray::C128(array) => cast::<_, T>(array, path, locate),
        other => cast::<_, T>(other.into_f64()?, path, locate),
    })
}

fn cast<S: Scalar, T: Scalar>(
    array: Array<S>,
    path: &Path,
    locate: impl Fn(usize) -> Vec<usize>,
) -> Result<AnyArray> {
    let narrows = size_of::<T::Real>() < size_of::<S::Real>();
    let overflows =
        |x: &S| parts(&[x.widen()]).iter().any(|&x| x.is_finite() && (x as f32).is_infinite());
    if let Some(at) = narrows.then(|| array.data().iter().position(overflows)).flatten() {
        let (entry, value) = (locate(at), exact(array.data()[at]));
        let why = format!("entry {entry:?} is {value}, too large for f32: use --dtype f64");
        return Err(Error::at(path, why));
    }
    Ok(array.map(|x| T::narrow(Field::from_parts(x.widen().re(), x.widen().im()))).into())
}
