//! Reads Matrix Market into a dense matrix.

use super::banner::{Banner, Field, Symmetry};
use super::{AnyArray, Contents, Format, check_empty_shape, numbers};
use crate::array::zeroed;
use crate::error::{ensure, error};
use crate::{Array, Error, Result};

/// The most entries of the dense form, which is then 2 GiB. An allocation that succeeds proves
/// nothing, since systems promise more memory than they have.
const DENSE_LIMIT: usize = 1 << 28;

pub fn read(bytes: &[u8]) -> Result<Contents> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim);
    let mut lines = (1..).zip(lines).filter(|(_, line)| !line.is_empty());
    let (number, line) = lines.next().unwrap_or_default();
    let banner = Banner::parse(line).ok_or_else(|| {
        error!(Input, "this is neither .npy nor Matrix Market, which begins with `%%MatrixMarket`")
    })?;
    let banner = banner.map_err(on_line(number))?;

    let mut lines = lines.filter(|(_, line)| !line.starts_with('%'));
    let (mut last, line) =
        lines.next().ok_or_else(|| error!(Input, "the file is truncated: it has no size line"))?;
    let mut matrix = Matrix::new(banner, line).map_err(on_line(last))?;
    for (number, line) in lines {
        matrix.add(line).map_err(on_line(number))?;
        last = number;
    }
    matrix.finish().map_err(on_line(last))
}

fn on_line(number: usize) -> impl Fn(Error) -> Error {
    move |why| Error::new(why.kind(), format!("line {number}: {why}"))
}

/// The words of a line that must have exactly `N`.
fn words<'a, const N: usize>(line: &'a str, expected: &str) -> Result<[&'a str; N]> {
    let mut words = line.split_whitespace();
    let first = [(); N].map(|()| words.next().unwrap_or_default());
    ensure!(
        !first.contains(&"") && words.next().is_none(),
        Input,
        "expected {expected}, not `{line:.60}`"
    );
    Ok(first)
}

fn size(word: &str) -> Result<usize> {
    word.parse().map_err(|_| error!(Input, "`{word:.40}` is not a size, or is too large"))
}

/// An index that counts from 1, as one that counts from 0.
fn index(word: &str, len: usize, what: &str) -> Result<usize> {
    let index = word.parse::<usize>().ok().filter(|index| (1..=len).contains(index));
    let index = index.ok_or_else(|| {
        error!(Input, "the {what} index `{word:.40}` is out of range: {what}s are 1 to {len}")
    })?;
    Ok(index - 1)
}

/// A matrix as far as it has been read. Entries are mirrored only at the end.
struct Matrix {
    banner: Banner,
    rows: usize,
    cols: usize,
    values: Vec<f64>,
    promised: usize,
    found: usize,
    /// The row and the column of an array file's next entry.
    next: (usize, usize),
    rounded: usize,
}

impl Matrix {
    fn new(banner: Banner, size_line: &str) -> Result<Self> {
        let (rows, cols, listed) = if banner.coordinate {
            let [rows, cols, entries] = words(size_line, "the size as `ROWS COLUMNS ENTRIES`")?;
            (size(rows)?, size(cols)?, Some(size(entries)?))
        } else {
            let [rows, cols] = words(size_line, "the size as `ROWS COLUMNS`")?;
            (size(rows)?, size(cols)?, None)
        };
        ensure!(
            banner.symmetry == Symmetry::General || rows == cols,
            Input,
            "a symmetric or skew-symmetric matrix must be square, not {rows}×{cols}"
        );
        check_empty_shape(&[rows, cols])?;
        ensure!(
            rows.saturating_mul(cols) <= DENSE_LIMIT,
            Input,
            "a {rows}×{cols} matrix is too large: held dense it takes {:.0} GiB of memory, and the \
             limit for Matrix Market is 2 GiB",
            rows as f64 * cols as f64 * 8.0 / f64::from(1 << 30)
        );
        let promised = listed.unwrap_or(match banner.symmetry {
            Symmetry::General => rows * cols,
            Symmetry::Symmetric => (rows * cols + rows) / 2,
            Symmetry::Skew => (rows * cols - rows) / 2,
        });
        let (values, next) = (zeroed(rows * cols)?, (first_row(banner.symmetry, 0), 0));
        Ok(Self { banner, rows, cols, values, promised, found: 0, next, rounded: 0 })
    }

    fn add(&mut self, line: &str) -> Result<()> {
        ensure!(
            self.found < self.promised,
            Input,
            "too many entries: `{line:.60}` follows the {} that the size line calls for",
            self.promised
        );
        self.found += 1;
        if self.banner.coordinate { self.add_indexed(line) } else { self.add_next(line) }
    }

    fn add_next(&mut self, line: &str) -> Result<()> {
        // Several values a line may well be a row, and would be read as a column.
        let [value] = words(line, "one value a line, column by column")?;
        let (i, j) = self.next;
        self.values[i * self.cols + j] = self.value(value)?;
        let next_column = (first_row(self.banner.symmetry, j + 1), j + 1);
        self.next = if i + 1 < self.rows { (i + 1, j) } else { next_column };
        Ok(())
    }

    fn add_indexed(&mut self, line: &str) -> Result<()> {
        let (row, column, value) = if self.banner.field == Field::Pattern {
            let [row, column] = words(line, "`ROW COLUMN`")?;
            (row, column, 1.0)
        } else {
            let [row, column, value] = words(line, "`ROW COLUMN VALUE`")?;
            (row, column, self.value(value)?)
        };
        let (i, j) = (index(row, self.rows, "row")?, index(column, self.cols, "column")?);
        let mirrored = self.banner.symmetry != Symmetry::General && i != j;
        ensure!(
            !mirrored || value == 0.0 || self.values[j * self.cols + i] == 0.0,
            Input,
            "both ({row}, {column}) and ({column}, {row}) are listed: keep one triangle, or call \
             the matrix `general`"
        );
        self.values[i * self.cols + j] += value;
        Ok(())
    }

    fn value(&mut self, word: &str) -> Result<f64> {
        let value = numbers::decimal(word)?;
        if self.banner.field == Field::Integer {
            ensure!(
                value.fract() == 0.0,
                Input,
                "`{word:.40}` is no integer: is the field `real`?"
            );
            self.rounded += usize::from(word.parse().is_ok_and(|n| !numbers::integer(n).1));
        }
        Ok(value)
    }

    fn finish(self) -> Result<Contents> {
        let Self { banner, rows, cols, mut values, promised, found, rounded, .. } = self;
        ensure!(
            found == promised,
            Input,
            "the file is truncated: it ends after {found} of its {promised} entries"
        );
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
}

/// The row at which an array file's column begins.
fn first_row(symmetry: Symmetry, column: usize) -> usize {
    match symmetry {
        Symmetry::General => 0,
        Symmetry::Symmetric => column,
        Symmetry::Skew => column + 1,
    }
}
