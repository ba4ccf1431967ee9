//! LAPACK's test ratios, and the loop over members that computes them.

use crate::data::broadcast::Broadcast;
use crate::error::{ensure, error};
use crate::field::Field;
use crate::matrix::Matrix;
use crate::{Array, Element, Real, Result, Scalar, memory};

/// How many copies of a member's matrices, in double precision, its check may hold at once.
pub(crate) const COPIES: usize = 5;

/// How far one member is from exact, in units of what rounding explains.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Ratios {
    /// How far the product of the factors is from the input.
    pub residual: f64,
    /// How far the vectors are from orthonormal; 0 for a routine that has none.
    pub orthogonality: f64,
    /// The bound under which LAPACK's tests pass both ratios.
    pub limit: f64,
}

impl Ratios {
    /// Whether both ratios are under the limit. A NaN fails.
    pub fn passed(&self) -> bool {
        self.residual < self.limit && self.orthogonality < self.limit
    }

    pub(crate) fn of_residual(residual: f64) -> Self {
        Self { residual, orthogonality: 0.0, limit: 30.0 }
    }

    /// Gives a residual that is over the limit the allowance for elimination's pivot growth.
    pub(crate) fn allowing(self, growth: impl FnOnce() -> f64) -> Self {
        if self.passed() { self } else { Self { limit: self.limit * growth().max(1.0), ..self } }
    }
}

/// nε
pub(crate) fn unit<T: Scalar>(n: usize) -> f64 {
    n.max(1) as f64 * T::Real::EPSILON / 2.0
}

/// A member's check may hold [`COPIES`] of its matrices in these `arrays` at once.
pub(crate) fn for_members<T: Scalar>(
    dims: &[usize],
    arrays: &[&Array<T>],
    judge: impl Fn(usize) -> Ratios + Send + Sync,
) -> Result<Vec<Ratios>> {
    let batch = dims.iter().product();
    probe_members(batch, arrays, size_of::<Ratios>())?;
    Ok(judge_all(batch, &judge))
}

fn judge_all(batch: usize, judge: &(dyn Fn(usize) -> Ratios + Sync)) -> Vec<Ratios> {
    #[cfg(feature = "cpu")]
    use rayon::prelude::*;
    let members = 0..batch;
    #[cfg(feature = "cpu")]
    let members = members.into_par_iter();
    members.map(judge).collect()
}

/// Fails unless the host has room to check `batch` members of these matrices, and to keep `kept`
/// bytes of each.
pub(crate) fn probe_members<T: Element>(
    batch: usize,
    arrays: &[&Array<T>],
    kept: usize,
) -> Result<()> {
    let entries = |array: &&Array<T>| match array.shape() {
        [.., rows, cols] => rows * cols,
        _ => 1,
    };
    let entries = COPIES.saturating_mul(arrays.iter().map(entries).sum());
    memory::probe_members(T::DTYPE, batch, entries, kept)
}

pub(crate) fn split<'a, T>(array: &'a Array<T>, name: &str) -> Result<(&'a [usize], usize, usize)> {
    let shape = array.shape();
    let (dims, &[rows, cols]) = (shape.split_last_chunk())
        .ok_or_else(|| error!(Input, "{name} has the shape {shape:?}, not (…, rows, columns)"))?;
    Ok((dims, rows, cols))
}

pub(crate) fn expect_shape<T>(
    array: &Array<T>,
    name: &str,
    dims: &[usize],
    inner: &[usize],
) -> Result<()> {
    let (shape, expected) = (array.shape(), [dims, inner].concat());
    ensure!(shape == expected, Input, "expected the shape {expected:?} for {name}, not {shape:?}");
    Ok(())
}

/// The matrix of an array that serves a member of a batch of the shape `dims`.
pub(crate) fn serving<T: Scalar>(
    array: &Array<T>,
    dims: &[usize],
    index: usize,
) -> Matrix<T::Wide> {
    let (own, &[rows, cols]) = array.shape().split_last_chunk().expect("it holds matrices");
    let index = if own == dims { index } else { Broadcast::new(own, dims).member(index) };
    Matrix::member(array, index, rows, cols)
}

pub(crate) fn ratio(error: f64, size: f64) -> f64 {
    if error == 0.0 { 0.0 } else { error / size }
}

/// The largest ratio of a column's norm to its `size`, or NaN if one is.
pub(crate) fn worst_column<F: Field>(errors: &Matrix<F>, size: impl Fn(usize) -> f64) -> f64 {
    Matrix::from_fn(1, errors.cols, |_, j| ratio(errors.column(j).norm(), size(j))).norm()
}

/// The larger of two ratios. A NaN is the largest.
pub(crate) fn larger(a: f64, b: f64) -> f64 {
    if b > a || b.is_nan() { b } else { a }
}
