//! The matrix product.

use crate::array::{element_count, zeroed};
use crate::backend::Data;
use crate::error::ensure;
use crate::{Context, Input, MatrixResult, Result, Scalar, Transpose};

impl Context {
    /// The product of each matrix of `a` and its member of `b`, each used as its [`Transpose`] says.
    /// One matrix on either side serves any batch on the other.
    ///
    /// ```
    /// use manymat::{Array, Context, Transpose};
    ///
    /// let context = Context::gpu_blocking()?;
    /// let j = context.upload(&Array::new([3, 2], vec![1.0_f32, 0.0, 1.0, 1.0, 1.0, 2.0])?)?;
    /// let normal = context.matmul(&j, Transpose::Yes, &j, Transpose::No)?;
    /// assert_eq!(normal.matrices.read_blocking()?.data(), [3.0, 3.0, 3.0, 5.0]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    #[doc(alias = "gemm")]
    pub fn matmul<'a, 'b, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        transpose_a: Transpose,
        b: impl Into<Input<'b, T>>,
        transpose_b: Transpose,
    ) -> Result<MatrixResult<T>> {
        let (a, b) = (self.upload(a)?, self.upload(b)?);
        let ((a, a_dims), (b, b_dims)) = (a.matrices()?, b.matrices()?);
        let (m, inner) = transpose_a.shape(a.rows, a.cols);
        let (rows, n) = transpose_b.shape(b.rows, b.cols);
        ensure!(inner == rows, Input, "cannot multiply {m}×{inner} by {rows}×{n} matrices");
        let dims = &broadcast(a_dims, b_dims)?;
        self.sums(dims, [m, inner, n], || self.backend.matmul(a, b, [transpose_a, transpose_b]))
    }

    /// The `rows`×`cols` result of a routine that sums over `inner` terms: zeros with status 0 if a
    /// size is 0, and otherwise what it `compute`s.
    pub(super) fn sums<T: Scalar>(
        &self,
        dims: &[usize],
        [rows, inner, cols]: [usize; 3],
        compute: impl FnOnce() -> Result<[Data; 2]>,
    ) -> Result<MatrixResult<T>> {
        let (batch, len) = (element_count(dims)?, element_count(&[dims, &[rows, cols]].concat())?);
        let zeros = |bytes| self.backend.upload(&zeroed(bytes)?);
        let outputs = match len.min(inner) {
            0 => [zeros(len * size_of::<T>())?, zeros(batch * size_of::<i32>())?],
            _ => compute()?,
        };
        Ok(self.matrix_result(outputs, dims, [rows, cols]))
    }
}

/// The batch shape of a result of two batches, of which one may be a single matrix.
pub fn broadcast(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let single = |dims: &[usize]| dims.iter().all(|&len| len == 1);
    ensure!(
        a == b || single(a) || single(b),
        Input,
        "A has the batch shape {a:?}, but B has {b:?}: they must agree, or one must be one matrix"
    );
    let (dims, other) = if single(a) { (b, a) } else { (a, b) };
    // As in numpy, the result has as many dimensions as the longer of the two.
    Ok([&other[dims.len().min(other.len())..], dims].concat())
}
