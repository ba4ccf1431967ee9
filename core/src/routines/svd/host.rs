//! The singular value decomposition.

use super::Gesvd;
use crate::{AnyTensor, Context, Input, Named, Real, Result, Scalar, Tensor};

/// The singular values of a batch of m×n matrices, with k = min(m, n).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SingularValues<T: Real> {
    /// Shape `(…, k)`, descending and not negative.
    pub values: Tensor<T>,
    /// Shape `(…)`; see [`failures`](crate::failures). Status 1 means no convergence.
    pub status: Tensor<i32>,
}

/// The reduced decompositions A = U·Σ·Vᴴ of a batch of m×n matrices, with k = min(m, n). The
/// vectors are orthonormal whatever the rank.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Svd<T: Scalar> {
    /// Shape `(…, m, k)`: column j is the left vector of value j.
    pub u: Tensor<T>,
    /// As [`SingularValues::values`].
    pub values: Tensor<T::Real>,
    /// Shape `(…, k, n)`: row j is the conjugate of the right vector of value j.
    pub vh: Tensor<T>,
    /// As [`SingularValues::status`].
    pub status: Tensor<i32>,
}

impl<T: Scalar> Svd<T> {
    fn new(found: Named<AnyTensor>) -> Self {
        Self {
            u: found.tensor("u"),
            values: found.tensor("values"),
            vh: found.tensor("vh"),
            status: found.tensor("status"),
        }
    }
}

impl Context {
    /// The singular values and vectors of each matrix of a batch of shape `(…, m, n)`.
    ///
    /// ```
    /// use manymat::{Array, Context};
    ///
    /// let context = Context::gpu_blocking()?;
    /// let a = Array::new([2, 2], vec![3.0_f32, 0.0, 4.0, 5.0])?;
    /// let values = context.svd(&a)?.values.read_blocking()?;
    /// assert!((values.data()[0] - 45.0_f32.sqrt()).abs() < 1e-5);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    #[doc(alias = "gesvd", alias = "gesvdj")]
    pub fn svd<'a, T: Scalar>(&self, a: impl Into<Input<'a, T>>) -> Result<Svd<T>> {
        self.call(&Gesvd { vectors: true }, &[&self.upload(a)?.0]).map(Svd::new)
    }

    /// As [`svd`](Self::svd), with U of m×m and Vᴴ of n×n. Their further vectors span the null spaces.
    pub fn svd_full<'a, T: Scalar>(&self, a: impl Into<Input<'a, T>>) -> Result<Svd<T>> {
        let reduced = self.call(&Gesvd { vectors: true }, &[&self.upload(a)?.0])?;
        super::full::completed(self, reduced).map(Svd::new)
    }

    /// As [`svd`](Self::svd), without the vectors, and faster for it.
    pub fn svdvals<'a, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
    ) -> Result<SingularValues<T::Real>> {
        let found = self.call(&Gesvd { vectors: false }, &[&self.upload(a)?.0])?;
        Ok(SingularValues { values: found.tensor("values"), status: found.tensor("status") })
    }
}
