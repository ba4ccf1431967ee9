//! What the ratios of linear systems share. As in the routines, batches broadcast.

use crate::data::broadcast::broadcast;
use crate::field::Field;
use crate::judge::ratios::{Ratios, expect_shape, for_members, serving, split, worst_column};
use crate::matrix::Matrix;
use crate::{Array, Result, Scalar};

/// One member, scaled so that A and each column of X are near 1.
pub struct Residuals<F> {
    pub a: Matrix<F>,
    pub b: Matrix<F>,
    pub x: Matrix<F>,
    pub residuals: Matrix<F>,
}

impl<F: Field> Residuals<F> {
    pub fn new(a: Matrix<F>, b: &Matrix<F>, x: &Matrix<F>) -> Self {
        let (a_scale, m, n, k) = (a.unit_scale(), a.rows, a.cols, b.cols);
        let scales: Vec<_> = (0..k).map(|j| x.column(j).unit_scale()).collect();
        let b: Vec<_> = (0..k).map(|j| b.column(j).scaled_twice(a_scale, scales[j])).collect();
        let (a, b) = (a.scaled(a_scale), Matrix::from_fn(m, k, |i, j| b[j].entries[i]));
        let x = Matrix::from_fn(n, k, |i, j| x.at(i, j) * scales[j]);
        Self { residuals: b.minus(&a.times(&x)), a, b, x }
    }

    pub fn backward_error(&self) -> f64 {
        let norm = self.a.norm();
        worst_column(&self.residuals, |j| norm * self.x.column(j).norm())
    }
}

/// Judges each member by its index, and its A, B and X.
pub fn for_systems<T: Scalar>(
    [a, b, x]: [&Array<T>; 3],
    judge: impl Fn(usize, [Matrix<T::Wide>; 3]) -> Ratios + Send + Sync,
) -> Result<Vec<Ratios>> {
    let ((a_dims, m, n), (b_dims, _, k)) = (split(a, "A")?, split(b, "B")?);
    let dims = &broadcast(a_dims, b_dims)?;
    expect_shape(b, "B", b_dims, &[m, k])?;
    expect_shape(x, "X", dims, &[n, k])?;
    for_members(dims, &[a, b, x], |index| {
        judge(index, [a, b, x].map(|array| serving(array, dims, index)))
    })
}

/// The largest entry of U over that of A, from an elimination of its own, so that no result can
/// widen its own limit.
pub fn pivot_growth<F: Field>(a: &Matrix<F>) -> f64 {
    let mut rows: Vec<Vec<F>> = a.entries.chunks(a.cols.max(1)).map(<[F]>::to_vec).collect();
    let mut largest = 0.0;
    for k in 0..a.rows.min(a.cols) {
        let size = |i: &usize| rows[*i][k].taxicab();
        let row = (0..rows.len()).reduce(|p, i| if size(&i) > size(&p) { i } else { p });
        let pivot = rows.remove(row.unwrap_or(0));
        largest = pivot[k..].iter().fold(largest, |max: f64, x| max.max(x.modulus()));
        for row in rows.iter_mut().filter(|row| row[k] != F::ZERO) {
            let factor = row[k].over(pivot[k]);
            row[k..].iter_mut().zip(&pivot[k..]).for_each(|(x, &u)| *x -= factor * u);
        }
    }
    largest / a.largest()
}
