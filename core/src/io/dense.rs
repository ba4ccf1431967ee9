//! Holds a Matrix Market file as a dense matrix.

use super::banner::Symmetry;
use super::matrix_market::{self, Header, Store};
use super::{AnyArray, Contents, Format, check_empty_shape};
use crate::array::zeroed;
use crate::error::ensure;
use crate::{Array, Result};

/// The most entries of the dense form, which is then 2 GiB. An allocation that succeeds proves
/// nothing, since systems promise more memory than they have.
const DENSE_LIMIT: usize = 1 << 28;

/// A matrix as far as it has been read. Entries are mirrored only at the end.
struct Dense {
    header: Header,
    values: Vec<f64>,
}

impl Store for Dense {
    fn new(header @ Header { rows, cols, .. }: Header) -> Result<Self> {
        check_empty_shape(&[rows, cols])?;
        ensure!(
            rows.saturating_mul(cols) <= DENSE_LIMIT,
            Input,
            "a {rows}×{cols} matrix is too large: held dense it takes {:.0} GiB of memory, and the \
             limit for Matrix Market is 2 GiB",
            rows as f64 * cols as f64 * 8.0 / f64::from(1 << 30)
        );
        Ok(Self { header, values: zeroed(rows * cols)? })
    }

    fn has(&mut self, row: usize, column: usize) -> bool {
        self.values[row * self.header.cols + column] != 0.0
    }

    fn add(&mut self, row: usize, column: usize, value: f64) -> Result<()> {
        let entry = &mut self.values[row * self.header.cols + column];
        // An array's −0 stays as it is.
        *entry = if self.header.banner.coordinate { *entry + value } else { value };
        Ok(())
    }
}

pub fn read(bytes: &[u8]) -> Result<Contents> {
    let (Dense { header, mut values }, rounded) = matrix_market::parse(bytes)?;
    let Header { banner, rows, cols, .. } = header;
    if banner.symmetry != Symmetry::General {
        let sign = if banner.symmetry == Symmetry::Skew { -1.0 } else { 1.0 };
        for (i, j) in (0..rows).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let (lower, upper) = (values[i * cols + j], values[j * cols + i]);
            values[i * cols + j] += sign * upper;
            values[j * cols + i] += sign * lower;
        }
    }
    let array = AnyArray::F64(Array::new([rows, cols], values)?);
    Ok(Contents { array, format: Format::MatrixMarket, rounded })
}
