//! The results of the reductions to condensed forms and of the SVD, from those of a scaled member:
//! of a lower triangle, or of a matrix that is not wide.

use super::{Outcome, transposed};
use crate::Triangle;
use crate::backend::Matrix;

/// The packed factors, the diagonal, the entries beside it and τ, from the reduction of
/// [`Scaled::lower`](super::Scaled::lower).
pub fn tridiagonal_outcome(
    mut columns: Vec<f64>,
    taus: Vec<f64>,
    n: usize,
    triangle: Triangle,
    unscale: f64,
) -> Outcome<4> {
    let [diagonal, beside] = unscale_band(&mut columns, [n, n], 1, unscale);
    let packed = Matrix::from_fn(n, n, |i, j| if j <= i { columns[j * n + i] } else { 0.0 });
    let mut outputs = [packed.entries, diagonal, beside, taus];
    if triangle == Triangle::Upper {
        outputs.iter_mut().for_each(|output| output.reverse());
    }
    outputs.into()
}

/// The packed factors, the diagonal, the entries beside it, and the τ of Q and of P, from the
/// reduction of [`Scaled::tall`](super::Scaled::tall).
pub fn bidiagonal_outcome(
    mut columns: Vec<f64>,
    [left, right]: [Vec<f64>; 2],
    [rows, cols]: [usize; 2],
    unscale: f64,
) -> Outcome<5> {
    let (m, n) = (rows.max(cols), rows.min(cols));
    let [diagonal, beside] = unscale_band(&mut columns, [m, n], m, unscale);
    match rows < cols {
        true => [columns, diagonal, beside, right, left].into(),
        false => [transposed(&columns, n, m), diagonal, beside, left, right].into(),
    }
}

/// Unscales the diagonal of m×n columns, and the entries that lie `step` after it, and gives both.
fn unscale_band(
    columns: &mut [f64],
    [m, n]: [usize; 2],
    step: usize,
    unscale: f64,
) -> [Vec<f64>; 2] {
    [(0, n), (step, n.saturating_sub(1))].map(|(first, len)| {
        let entries = columns.iter_mut().skip(first).step_by(m + 1).take(len);
        let unscaled = |entry: &mut f64| {
            *entry *= unscale;
            *entry
        };
        entries.map(unscaled).collect()
    })
}

/// The singular value decomposition of [`Scaled::tall`](super::Scaled::tall).
pub struct Decomposed {
    pub values: Vec<f64>,
    /// The left vectors one after another, or nothing if they were not asked for.
    pub left: Vec<f64>,
    /// The right vectors likewise.
    pub right: Vec<f64>,
    pub converged: bool,
}

impl Decomposed {
    /// The elements that a member has in each output of [`outcome`](Self::outcome).
    pub fn lens([rows, cols]: [usize; 2], vectors: bool) -> [usize; 3] {
        let k = rows.min(cols);
        if vectors { [k, rows * k, k * cols] } else { [k, 0, 0] }
    }

    /// The values, U and Vᵀ.
    pub fn outcome(self, [rows, cols]: [usize; 2], unscale: f64) -> Outcome<3> {
        let (u, vh) = if rows < cols { (self.right, self.left) } else { (self.left, self.right) };
        let u = if u.is_empty() { u } else { transposed(&u, rows.min(cols), rows) };
        let values = self.values.iter().map(|value| value * unscale).collect();
        Outcome { status: i32::from(!self.converged), ..[values, u, vh].into() }
    }
}
