//! The ratios of the singular value decomposition.

use crate::field::Field;
use crate::judge::ratios::{Ratios, expect_shape, for_members, split};
use crate::matrix::Matrix;
use crate::routines::condensed::check::two_sided;
use crate::{Array, Result, Scalar};

/// As [`bidiagonal`](crate::check::bidiagonal), for A = UΣVᴴ, reduced or full. Values that do not descend, or are negative, have an infinite
/// residual.
pub fn svd<T: Scalar>(
    a: &Array<T>,
    u: &Array<T>,
    values: &Array<T::Real>,
    vh: &Array<T>,
) -> Result<Vec<Ratios>> {
    let (dims, m, n) = split(a, "A")?;
    let k = m.min(n);
    let [left, right] =
        if split(u, "U")?.2 == m && split(vh, "Vᴴ")?.1 == n { [m, n] } else { [k, k] };
    expect_shape(u, "U", dims, &[m, left])?;
    expect_shape(values, "the values", dims, &[k])?;
    expect_shape(vh, "Vᴴ", dims, &[right, n])?;
    for_members(dims, &[a, u, vh], |index| {
        let values = Matrix::member(values, index, 1, k).entries;
        let sigma =
            Matrix::from_fn(
                left,
                right,
                |i, j| if i == j { values[i].into() } else { T::Wide::ZERO },
            );
        let (u, vh) = (Matrix::member(u, index, m, left), Matrix::member(vh, index, right, n));
        let ratios = two_sided::<T>(Matrix::member(a, index, m, n), &u, sigma, &vh);
        let in_order = [0.0].iter().chain(values.iter().rev()).is_sorted();
        if in_order { ratios } else { Ratios { residual: f64::INFINITY, ..ratios } }
    })
}
