//! The ratios of the reductions to condensed forms, and of the singular value decomposition.

use super::{Ratios, expect_shape, for_members, split, unit};
use crate::matrix::Matrix;
use crate::{Array, Real, Result, Triangle};

/// ‖A − QTQᵀ‖ / (n‖A‖u) and ‖I − QᵀQ‖ / (nu), against a limit of 50.
pub fn tridiagonal<T: Real>(
    a: &Array<T>,
    triangle: Triangle,
    q: &Array<T>,
    diagonal: &Array<T>,
    off_diagonal: &Array<T>,
) -> Result<Vec<Ratios>> {
    let (dims, n, _) = split(a, "A")?;
    expect_shape(a, "A", dims, &[n, n])?;
    expect_shape(q, "Q", dims, &[n, n])?;
    expect_band(dims, n, diagonal, off_diagonal)?;
    Ok(for_members(dims.iter().product(), |index| {
        let a = Matrix::symmetric(&a.data()[index * n * n..], n, triangle);
        let q = Matrix::member(q, index, n, n);
        let t = band(index, n, diagonal, off_diagonal, |i, j| i.abs_diff(j) == 1);
        two_sided::<T>(a, &q, t, &q.transposed())
    }))
}

/// ‖A − QBPᵀ‖ / (max(m, n)·‖A‖u), and the larger of ‖I − QᵀQ‖ / (mu) and ‖I − PᵀP‖ / (nu), against a
/// limit of 50. Q and Pᵀ are the reduced ones.
pub fn bidiagonal<T: Real>(
    a: &Array<T>,
    q: &Array<T>,
    diagonal: &Array<T>,
    off_diagonal: &Array<T>,
    ph: &Array<T>,
) -> Result<Vec<Ratios>> {
    let (dims, m, n) = split(a, "A")?;
    let k = m.min(n);
    expect_shape(q, "Q", dims, &[m, k])?;
    expect_shape(ph, "Pᵀ", dims, &[k, n])?;
    expect_band(dims, k, diagonal, off_diagonal)?;
    Ok(for_members(dims.iter().product(), |index| {
        let beside = |i, j| if m < n { i == j + 1 } else { j == i + 1 };
        let b = band(index, k, diagonal, off_diagonal, beside);
        let (q, ph) = (Matrix::member(q, index, m, k), Matrix::member(ph, index, k, n));
        two_sided::<T>(Matrix::member(a, index, m, n), &q, b, &ph)
    }))
}

/// As [`bidiagonal`], for A = UΣVᵀ. Values that do not descend, or are negative, have an infinite
/// residual.
pub fn svd<T: Real>(
    a: &Array<T>,
    u: &Array<T>,
    values: &Array<T>,
    vh: &Array<T>,
) -> Result<Vec<Ratios>> {
    let (dims, m, n) = split(a, "A")?;
    let k = m.min(n);
    expect_shape(u, "U", dims, &[m, k])?;
    expect_shape(values, "the values", dims, &[k])?;
    expect_shape(vh, "Vᵀ", dims, &[k, n])?;
    Ok(for_members(dims.iter().product(), |index| {
        let values = Matrix::member(values, index, 1, k).entries;
        let sigma = Matrix::from_fn(k, k, |i, j| if i == j { values[i] } else { 0.0 });
        let (u, vh) = (Matrix::member(u, index, m, k), Matrix::member(vh, index, k, n));
        let ratios = two_sided::<T>(Matrix::member(a, index, m, n), &u, sigma, &vh);
        let in_order = [0.0].iter().chain(values.iter().rev()).is_sorted();
        if in_order { ratios } else { Ratios { residual: f64::INFINITY, ..ratios } }
    }))
}

fn expect_band<T>(dims: &[usize], k: usize, diagonal: &Array<T>, beside: &Array<T>) -> Result<()> {
    expect_shape(diagonal, "the diagonal", dims, &[k])?;
    expect_shape(beside, "the off-diagonal", dims, &[k.saturating_sub(1)])
}

/// One member's k×k matrix, with its off-diagonal entries where `beside` says.
fn band<T: Real>(
    index: usize,
    k: usize,
    diagonal: &Array<T>,
    off_diagonal: &Array<T>,
    beside: impl Fn(usize, usize) -> bool,
) -> Matrix {
    Matrix::from_fn(k, k, |i, j| match () {
        () if i == j => diagonal.data()[index * k + i].into(),
        () if beside(i, j) => off_diagonal.data()[index * (k - 1) + i.min(j)].into(),
        () => 0.0,
    })
}

/// The ratios of A = left·middle·right.
fn two_sided<T: Real>(a: Matrix, left: &Matrix, middle: Matrix, right: &Matrix) -> Ratios {
    let (m, n, scale) = (a.rows, a.cols, a.unit_scale());
    let identity = Matrix::identity(middle.rows);
    let product = left.times(&middle.scaled(scale).times(right));
    let of_left = identity.relative_distance(&left.transposed().times(left)) / unit::<T>(2 * m);
    let of_right = identity.relative_distance(&right.times(&right.transposed())) / unit::<T>(2 * n);
    Ratios {
        residual: a.scaled(scale).relative_distance(&product) / unit::<T>(2 * m.max(n)),
        orthogonality: if of_left > of_right || of_left.is_nan() { of_left } else { of_right },
        limit: 50.0,
    }
}
