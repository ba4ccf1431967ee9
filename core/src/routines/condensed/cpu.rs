//! Householder reductions to tridiagonal and to bidiagonal form, on a copy of each member that holds
//! its columns one after another.

use crate::backend::{Data, Matrices};
use crate::cpu::Len::{Reals, Scalars};
use crate::cpu::{Double, Len, Outcome, Scaled, for_members, transposed};
use crate::field::{Field, conjugated, into_parts};
use crate::matrix::Matrix;
use crate::{Result, Scalar, Triangle};

/// The power of two to which a matrix is scaled: high in the range, but clear of overflow.
const CEILING: i64 = 960;

pub fn tridiagonal<T: Scalar>(a: Matrices, triangle: Triangle) -> Result<Vec<Data>> {
    let n = a.rows;
    for_members::<T, 4>(a.batch, n * n, tridiagonal_lens(n), |index| {
        let Scaled { mut entries, unscales } = Scaled::lower::<T>(a, index, triangle, CEILING)?;
        let taus = T::Wide::tridiagonalise(&mut entries, n);
        Some(tridiagonal_outcome(entries, taus, n, triangle, unscales[0]))
    })
}

pub fn bidiagonal<T: Scalar>(a: Matrices) -> Result<Vec<Data>> {
    let (m, n) = (a.rows.max(a.cols), a.rows.min(a.cols));
    for_members::<T, 5>(a.batch, m * n, bidiagonal_lens([a.rows, a.cols]), |index| {
        let Scaled { mut entries, unscales } = Scaled::tall::<T>(a, index, CEILING)?;
        let taus = T::Wide::bidiagonalise(&mut entries, m, n);
        Some(bidiagonal_outcome(entries, taus, [a.rows, a.cols], unscales[0]))
    })
}

/// What a member has in each output of [`tridiagonal_outcome`].
pub fn tridiagonal_lens(n: usize) -> [Len; 4] {
    let beside = n.saturating_sub(1);
    [Scalars(n * n), Reals(n), Reals(beside), Scalars(beside)]
}

/// The packed factors, the diagonal, the entries beside it and τ, from the reduction of
/// [`Scaled::lower`].
pub fn tridiagonal_outcome<F: Field>(
    mut columns: Vec<F>,
    mut taus: Vec<F>,
    n: usize,
    triangle: Triangle,
    unscale: f64,
) -> Outcome<4> {
    let [mut diagonal, mut beside] = unscale_band(&mut columns, [n, n], 1, unscale);
    let entry = |i, j| if j <= i { columns[j * n + i] } else { F::ZERO };
    let mut packed = Matrix::from_fn(n, n, entry).entries;
    if triangle == Triangle::Upper {
        packed.reverse();
        diagonal.reverse();
        beside.reverse();
        taus.reverse();
    }
    [into_parts(packed), diagonal, beside, into_parts(taus)].into()
}

/// What a member has in each output of [`bidiagonal_outcome`].
pub fn bidiagonal_lens([rows, cols]: [usize; 2]) -> [Len; 5] {
    let k = rows.min(cols);
    [Scalars(rows * cols), Reals(k), Reals(k.saturating_sub(1)), Scalars(k), Scalars(k)]
}

/// The packed factors, the diagonal, the entries beside it, and the τ of Q and of P, from the
/// reduction of [`Scaled::tall`].
pub fn bidiagonal_outcome<F: Field>(
    mut columns: Vec<F>,
    taus: [Vec<F>; 2],
    [rows, cols]: [usize; 2],
    unscale: f64,
) -> Outcome<5> {
    let (m, n) = (rows.max(cols), rows.min(cols));
    let [diagonal, beside] = unscale_band(&mut columns, [m, n], m, unscale);
    let [left, right] = taus.map(into_parts);
    match rows < cols {
        true => [into_parts(conjugated(columns)), diagonal, beside, right, left].into(),
        false => [into_parts(transposed(&columns, n, m)), diagonal, beside, left, right].into(),
    }
}

/// Unscales the diagonal of m×n columns, and the entries that lie `step` after it, and gives both.
/// They are real.
fn unscale_band<F: Field>(
    columns: &mut [F],
    [m, n]: [usize; 2],
    step: usize,
    unscale: f64,
) -> [Vec<f64>; 2] {
    [(0, n), (step, n.saturating_sub(1))].map(|(first, len)| {
        let entries = columns.iter_mut().skip(first).step_by(m + 1).take(len);
        let unscaled = |entry: &mut F| {
            *entry = F::from(entry.re() * unscale);
            entry.re()
        };
        entries.map(unscaled).collect()
    })
}
