//! LU with partial pivoting, and with it inverses and determinants.

use crate::backend::{Data, Form};
use crate::{Context, Input, MatrixResult, Result, Scalar, Tensor, Transpose};

/// The factorisations P·A = L·U of a batch of m×n matrices, in LAPACK's packed form.
#[derive(Clone, Debug)]
pub struct Lu<T: Scalar> {
    packed: Tensor<T>,
    pivots: Tensor<i32>,
    status: Tensor<i32>,
}

/// The determinants of a batch of matrices. Each array has the shape `(…)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Determinant<T: Scalar> {
    /// The determinant: 0 if it underflows, and infinite, with status −2, if it overflows.
    pub value: Tensor<T>,
    /// Its sign, or for complex matrices its phase, of modulus 1; 0 for a singular matrix.
    pub sign: Tensor<T>,
    /// The natural logarithm of its magnitude, which is right even where the value is out of range.
    pub log_abs: Tensor<T::Real>,
    /// As [`Lu::status`].
    pub status: Tensor<i32>,
}

impl Context {
    /// Factors each matrix of a batch of shape `(…, m, n)`: square, tall or wide.
    ///
    /// ```
    /// use manymat::{Array, Context, Transpose};
    ///
    /// let context = Context::gpu_blocking()?;
    /// let lu = context.lu(&Array::new([2, 2], vec![0.0_f32, 2.0, 4.0, 0.0])?)?;
    /// assert_eq!(lu.pivots().read_blocking()?.data(), [1, 1]);
    /// let x = lu.solve(Transpose::No, &Array::new([2, 1], vec![2.0, 8.0])?)?;
    /// assert_eq!(x.matrices.read_blocking()?.data(), [2.0, 1.0]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    #[doc(alias = "getrf")]
    pub fn lu<'a, T: Scalar>(&self, a: impl Into<Input<'a, T>>) -> Result<Lu<T>> {
        let a = self.upload(a)?;
        let (a, dims) = a.matrices()?;
        let [packed, pivots, status] = self.backend.lu(a)?;
        Ok(Lu {
            packed: self.tensor(packed, dims, &[a.rows, a.cols]),
            pivots: self.tensor(pivots, dims, &[a.rows.min(a.cols)]),
            status: self.tensor(status, dims, &[]),
        })
    }

    /// The inverse of each matrix of a batch of shape `(…, n, n)`. With status k, pivot k (from 1)
    /// is zero and the inverse is NaN. To apply an inverse, [`solve`](Self::solve) is faster and
    /// more accurate.
    #[doc(alias = "inv")]
    pub fn inverse<'a, T: Scalar>(&self, a: impl Into<Input<'a, T>>) -> Result<MatrixResult<T>> {
        self.inverse_of(&self.upload(a)?, None)
    }

    /// The determinant of each matrix of a batch of shape `(…, n, n)`.
    #[doc(alias = "det", alias = "slogdet")]
    pub fn determinant<'a, T: Scalar>(&self, a: impl Into<Input<'a, T>>) -> Result<Determinant<T>> {
        self.determinant_of(&self.upload(a)?, None)
    }

    fn inverse_of<T: Scalar>(
        &self,
        a: &Tensor<T>,
        pivots: Option<&Data>,
    ) -> Result<MatrixResult<T>> {
        let (a, dims) = a.squares("the inverse")?;
        Ok(self.matrix_result(self.backend.inverse(a, pivots)?, dims, [a.rows; 2]))
    }

    fn determinant_of<T: Scalar>(
        &self,
        a: &Tensor<T>,
        pivots: Option<&Data>,
    ) -> Result<Determinant<T>> {
        let (a, dims) = a.squares("the determinant")?;
        let [value, sign, log_abs, status] = self.backend.determinant(a, pivots)?;
        Ok(Determinant {
            value: self.tensor(value, dims, &[]),
            sign: self.tensor(sign, dims, &[]),
            log_abs: self.tensor(log_abs, dims, &[]),
            status: self.tensor(status, dims, &[]),
        })
    }
}

impl<T: Scalar> Lu<T> {
    /// Shape `(…, m, n)`: U on and above the diagonal, and below it L, whose diagonal holds ones.
    pub fn packed(&self) -> &Tensor<T> {
        &self.packed
    }

    /// Shape `(…, min(m, n))`: step j exchanged row j with this row, counted from 0. It is the first
    /// with the largest |re| + |im|.
    pub fn pivots(&self) -> &Tensor<i32> {
        &self.pivots
    }

    /// Shape `(…)`; see [`failures`](crate::failures). With status k, pivot k (from 1) is the first
    /// that is exactly zero. The factors are complete even then.
    pub fn status(&self) -> &Tensor<i32> {
        &self.status
    }

    /// Solves A·X = B, Aᵀ·X = B or Aᴴ·X = B. Shapes and statuses are as for [`Context::solve`].
    #[doc(alias = "getrs")]
    pub fn solve<'a>(
        &self,
        transpose: Transpose,
        b: impl Into<Input<'a, T>>,
    ) -> Result<MatrixResult<T>> {
        let context = &self.packed.context;
        self.packed.squares("a solve")?;
        let form = Form::Lu { pivots: &self.pivots.data, transpose };
        context.solve_as(&self.packed, form, &context.upload(b)?)
    }

    /// As [`Context::inverse`].
    #[doc(alias = "getri")]
    pub fn inverse(&self) -> Result<MatrixResult<T>> {
        self.packed.context.inverse_of(&self.packed, Some(&self.pivots.data))
    }

    /// As [`Context::determinant`].
    pub fn determinant(&self) -> Result<Determinant<T>> {
        self.packed.context.determinant_of(&self.packed, Some(&self.pivots.data))
    }
}
