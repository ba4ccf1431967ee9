//! Holds a Matrix Market file as a dense matrix.

use super::banner::{self, Symmetry};
use super::matrix_market::{self, Header, Store};
use super::{AnyArray, Contents, Format, check_empty_shape};
use crate::array::zeroed;
use crate::error::ensure;
use crate::field::Field;
use crate::{Array, Complex, Result};

/// The most bytes of the dense form. An allocation that succeeds proves nothing, since systems
/// promise more memory than they have.
const DENSE_LIMIT: usize = 1 << 31;

/// A matrix as far as it has been read. Entries are mirrored only at the end.
struct Dense<F> {
    header: Header,
    values: Vec<F>,
}

impl<F: Field> Store for Dense<F> {
    fn new(header @ Header { rows, cols, .. }: Header) -> Result<Self> {
        check_empty_shape(&[rows, cols])?;
        ensure!(
            rows.saturating_mul(cols) <= DENSE_LIMIT / size_of::<F>(),
            Input,
            "a {rows}×{cols} matrix is too large: held dense it takes {:.0} GiB of memory, and the \
             limit for Matrix Market is 2 GiB",
            rows as f64 * cols as f64 * size_of::<F>() as f64 / f64::from(1 << 30)
        );
        Ok(Self { header, values: zeroed(rows * cols)? })
    }

    fn has(&mut self, row: usize, column: usize) -> bool {
        self.values[row * self.header.cols + column] != F::ZERO
    }

    fn add(&mut self, row: usize, column: usize, value: Complex<f64>) -> Result<()> {
        let entry = &mut self.values[row * self.header.cols + column];
        let value = F::from_parts(value.re, value.im);
        // An array's −0 stays as it is.
        *entry = if self.header.banner.coordinate { *entry + value } else { value };
        Ok(())
    }
}

pub fn read(bytes: &[u8]) -> Result<Contents> {
    let file = matrix_market::File::new(bytes)?;
    match file.banner.field {
        banner::Field::Complex => read_as(&file, AnyArray::C128),
        _ => read_as(&file, AnyArray::F64),
    }
}

fn read_as<F: Field>(
    file: &matrix_market::File,
    variant: fn(Array<F>) -> AnyArray,
) -> Result<Contents> {
    let (Dense::<F> { header, mut values }, rounded) = file.parse()?;
    let Header { banner, rows, cols, .. } = header;
    if banner.symmetry != Symmetry::General {
        for (i, j) in (0..rows).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let (lower, upper) = (i * cols + j, j * cols + i);
            for (at, other) in [(lower, values[upper]), (upper, values[lower])] {
                values[at] += banner.symmetry.mirrored(other).unwrap_or(F::ZERO);
            }
        }
    }
    let array = variant(Array::new([rows, cols], values)?);
    Ok(Contents { array, format: Format::MatrixMarket, rounded })
}
