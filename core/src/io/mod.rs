//! Files: numpy's `.npy`, read and written, and Matrix Market, read. Either may be gzipped.
//!
//! ```
//! use manymat::Array;
//! use manymat::io::{self, AnyArray};
//!
//! let a = Array::new([2, 2], vec![1.0, 2.0, 3.0, 4.0])?;
//! let mut npy = Vec::new();
//! io::write_npy(&mut npy, &a)?;
//! assert_eq!(io::read(&npy)?.array, AnyArray::F64(a.clone()));
//!
//! let mtx = b"%%MatrixMarket matrix array real general\n2 2\n1\n3\n2\n4\n";
//! assert_eq!(io::read(mtx)?.array, AnyArray::F64(a));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod banner;
mod dense;
mod gzip;
mod matrix_market;
mod npy;
mod numbers;
mod sparse;
mod stream;
mod write;

#[doc(hidden)]
pub use gzip::unpacked;
pub use sparse::{Entries, read_sparse};
pub use stream::NpyReader;
pub use write::{NpyElement, write_npy, write_npy_header};

use std::collections::TryReserveError;

pub use crate::AnyArray;
use crate::data::array::tuple;
use crate::error::{ensure, error};
use crate::{Error, Result};

/// A file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// numpy's `.npy`.
    Npy,
    /// Matrix Market, whose arrays always have two dimensions.
    MatrixMarket,
}

/// What a file held.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Contents {
    /// The values, dense and in C order.
    pub array: AnyArray,
    /// The format that they came in.
    pub format: Format,
    /// How many integers and long doubles had more digits than f64, and were rounded to it.
    /// Tell the user unless it is 0.
    pub rounded: usize,
}

/// Reads the bytes of a `.npy` or a Matrix Market file, gzipped or not, telling these apart by their
/// content.
///
/// A file that is damaged, or holds anything but numbers, is an [`Input`] error that names
/// the cause. Memory is in proportion to the unpacked file, whatever its header claims, except that a
/// sound Matrix Market file of few entries may stand for up to 2 GiB.
///
/// [`Input`]: crate::ErrorKind::Input
pub fn read(bytes: &[u8]) -> Result<Contents> {
    let bytes = &gzip::unpacked(bytes)?;
    if is_npy(bytes)? { npy::read(bytes) } else { dense::read(bytes) }
}

/// Whether a file is `.npy`, and not Matrix Market, unless it is clearly neither.
fn is_npy(bytes: &[u8]) -> Result<bool> {
    ensure!(!bytes.is_empty(), Input, "the file is empty");
    ensure!(
        !bytes.starts_with(b"PK\x03\x04") && !bytes.starts_with(b"PK\x05\x06"),
        Input,
        "this is a zip archive such as .npz: unpack it, or save one array with numpy.save"
    );
    let is_npy = npy::recognises(bytes);
    ensure!(
        is_npy || !matches!(bytes.get(257..265), Some(b"ustar\x0000" | b"ustar  \0")),
        Input,
        "this is a tar archive: unpack it, and name the matrix's own file"
    );
    Ok(is_npy)
}

fn no_room(_: TryReserveError) -> Error {
    error!(Device, "out of host memory for the file's entries")
}

/// An empty array takes no room in a file whatever its other lengths, but its results would.
fn check_empty_shape(shape: &[usize]) -> Result<()> {
    const LIMIT: usize = 1 << 24;
    let span = shape.iter().fold(1_usize, |span, &len| span.saturating_mul(len.max(1)));
    ensure!(
        !shape.contains(&0) || span <= LIMIT,
        Input,
        "the shape {} is empty but too large: its other lengths multiply to over {LIMIT}",
        tuple(shape)
    );
    Ok(())
}
