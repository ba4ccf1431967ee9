//! Holds a Matrix Market file as a dense matrix.

use std::collections::HashMap;

use super::banner::{self, Symmetry};
use super::matrix_market::{self, Header, Store};
use super::{AnyArray, Contents, Format, check_empty_shape, no_room};
use crate::error::ensure;
use crate::field::Field;
use crate::memory::zeroed;
use crate::{Array, Complex, Result};

/// The most bytes of the dense form. An allocation that succeeds proves nothing, since systems
/// promise more memory than they have.
const DENSE_LIMIT: usize = 1 << 31;

/// The dense form is allocated on the header's word only up to this many times the file's size. No
/// sound `array` file has more.
const TRUSTED_RATIO: usize = 16;

/// A matrix as far as it has been read. Entries are mirrored only at the end.
struct Dense<F> {
    header: Header,
    values: Values<F>,
}

/// Entries by their place in C order.
enum Values<F> {
    All(Vec<F>),
    /// Until the whole file has proved sound.
    Listed(HashMap<usize, F>),
}

impl<F: Field> Dense<F> {
    fn into_values(self) -> Result<Vec<F>> {
        match self.values {
            Values::All(all) => Ok(all),
            Values::Listed(listed) => {
                let mut all = zeroed(self.header.rows * self.header.cols)?;
                listed.into_iter().for_each(|(at, value)| all[at] = value);
                Ok(all)
            }
        }
    }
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
        let values = match rows * cols * size_of::<F>() / TRUSTED_RATIO <= header.file_len {
            true => Values::All(zeroed(rows * cols)?),
            false => Values::Listed(HashMap::new()),
        };
        Ok(Self { header, values })
    }

    fn has(&mut self, row: usize, column: usize) -> Result<bool> {
        let at = row * self.header.cols + column;
        Ok(match &self.values {
            Values::All(all) => all[at] != F::ZERO,
            Values::Listed(listed) => listed.get(&at).is_some_and(|&value| value != F::ZERO),
        })
    }

    fn add(&mut self, row: usize, column: usize, value: Complex<f64>) -> Result<()> {
        let at = row * self.header.cols + column;
        let entry = match &mut self.values {
            Values::All(all) => &mut all[at],
            Values::Listed(listed) => {
                listed.try_reserve(1).map_err(no_room)?;
                listed.entry(at).or_insert(F::ZERO)
            }
        };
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
    let (dense, rounded) = file.parse::<Dense<F>>()?;
    let Header { banner, rows, cols, .. } = dense.header;
    let mut values = dense.into_values()?;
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
