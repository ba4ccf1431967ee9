//! The ratio of the product.

use crate::data::broadcast::broadcast;
use crate::judge::ratios::{Ratios, expect_shape, for_members, ratio, serving, split, unit};
use crate::matrix::Matrix;
use crate::{Array, Result, Scalar, Transpose};

/// ‖C − AB‖ / (k‖A‖‖B‖ε) for the inner size k, against a limit of 30.
pub fn matmul<T: Scalar>(
    a: &Array<T>,
    transpose_a: Transpose,
    b: &Array<T>,
    transpose_b: Transpose,
    c: &Array<T>,
) -> Result<Vec<Ratios>> {
    let ((a_dims, a_rows, a_cols), (b_dims, b_rows, b_cols)) = (split(a, "A")?, split(b, "B")?);
    let ((m, k), (_, n)) = (transpose_a.shape(a_rows, a_cols), transpose_b.shape(b_rows, b_cols));
    let dims = &broadcast(a_dims, b_dims)?;
    expect_shape(b, "B", b_dims, &<[usize; 2]>::from(transpose_b.shape(k, n)))?;
    expect_shape(c, "C", dims, &[m, n])?;
    for_members(dims, &[a, b, c], |index| {
        let a = serving(a, dims, index).used(transpose_a);
        let b = serving(b, dims, index).used(transpose_b);
        let (a_scale, b_scale) = (a.unit_scale(), b.unit_scale());
        let (a, b) = (a.scaled(a_scale), b.scaled(b_scale));
        let c = Matrix::member(c, index, m, n).scaled_twice(a_scale, b_scale);
        Ratios::of_residual(ratio(c.minus(&a.times(&b)).norm(), a.norm() * b.norm() * unit::<T>(k)))
    })
}
