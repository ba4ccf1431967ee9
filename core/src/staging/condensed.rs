//! The results of the reductions to condensed forms and of the SVD, from those of a scaled member:
//! of a lower triangle, or of a matrix that is not wide.

use super::Len::{Reals, Scalars};
use super::{Len, Outcome, transposed};
use crate::Triangle;
use crate::backend::Matrix;
use crate::field::{Field, conjugated, into_parts};

/// What a member has in each output of [`tridiagonal_outcome`].
pub fn tridiagonal_lens(n: usize) -> [Len; 4] {
    let beside = n.saturating_sub(1);
    [Scalars(n * n), Reals(n), Reals(beside), Scalars(beside)]
}

/// The packed factors, the diagonal, the entries beside it and τ, from the reduction of
/// [`Scaled::lower`](super::Scaled::lower).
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
/// reduction of [`Scaled::tall`](super::Scaled::tall).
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

/// The singular value decomposition of [`Scaled::tall`](super::Scaled::tall).
pub struct Decomposed<F = f64> {
    pub values: Vec<f64>,
    /// The left vectors one after another, or nothing if they were not asked for.
    pub left: Vec<F>,
    /// The right vectors likewise.
    pub right: Vec<F>,
    pub converged: bool,
}

impl Decomposed {
    /// The elements that a member has in each output of [`outcome`](Self::outcome).
    pub fn lens([rows, cols]: [usize; 2], vectors: bool) -> [Len; 3] {
        let k = rows.min(cols);
        let kept = if vectors { k } else { 0 };
        [Reals(k), Scalars(rows * kept), Scalars(kept * cols)]
    }
}

impl<F: Field> Decomposed<F> {
    /// The values, U and Vᴴ.
    pub fn outcome(self, [rows, cols]: [usize; 2], unscale: f64) -> Outcome<3> {
        let (u, v) = if rows < cols { (self.right, self.left) } else { (self.left, self.right) };
        let u = if u.is_empty() { u } else { transposed(&u, rows.min(cols), rows) };
        let values = self.values.iter().map(|value| value * unscale).collect();
        let outputs = [values, into_parts(u), into_parts(conjugated(v))];
        Outcome { status: i32::from(!self.converged), ..outputs.into() }
    }
}
