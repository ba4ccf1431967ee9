//! The eigenproblem of general matrices, and their Schur form.

use manymat_shaders::Wanted;

use super::Geev;
use crate::{Context, Input, Result, Scalar, Tensor};

/// The eigenvalues of a batch of n×n matrices.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Eigenvalues<T: Scalar> {
    /// Shape `(…, n)`, in no order. Those of a real matrix are real, or stand in exact conjugate pairs with the
    /// positive imaginary part first.
    pub values: Tensor<T::Complex>,
    /// Shape `(…)`; see [`failures`](crate::failures). Status 1 means no convergence.
    pub status: Tensor<i32>,
}

/// The solutions of A·V = V·Λ for a batch of n×n matrices.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Eigen<T: Scalar> {
    /// As [`Eigenvalues::values`].
    pub values: Tensor<T::Complex>,
    /// Shape `(…, n, n)`: column j is the unit eigenvector of value j, whose largest entry is positive. Those of a
    /// defective matrix are dependent to within rounding.
    pub vectors: Tensor<T::Complex>,
    /// As [`Eigenvalues::status`].
    pub status: Tensor<i32>,
}

/// The decompositions A = Z·T·Zᴴ of a batch of n×n matrices.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Schur<T: Scalar> {
    /// Shape `(…, n, n)`, upper triangular. For each complex pair of a real matrix it has a 2×2 block with an equal
    /// diagonal instead.
    pub t: Tensor<T>,
    /// Shape `(…, n, n)`, with orthonormal columns.
    pub z: Tensor<T>,
    /// As [`Eigenvalues::status`].
    pub status: Tensor<i32>,
}

impl Context {
    /// The eigenvalues and the right eigenvectors of each matrix of a batch of shape `(…, n, n)`, which is balanced
    /// first, unless that leaves its vectors a large residual.
    ///
    /// ```
    /// use manymat::{Array, Complex, Context};
    ///
    /// let quarter_turn = Array::new([2, 2], vec![0.0_f32, -1.0, 1.0, 0.0])?;
    /// let values = Context::gpu_blocking()?.eig(&quarter_turn)?.values.read_blocking()?;
    /// assert!((values.data()[0] - Complex::I).norm_sqr() < 1e-12);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    #[doc(alias = "geev")]
    pub fn eig<'a, T: Scalar>(&self, a: impl Into<Input<'a, T>>) -> Result<Eigen<T>> {
        let found = self.call(&Geev(Wanted::Vectors), &[&self.upload(a)?.0])?;
        Ok(Eigen {
            values: found.tensor("values"),
            vectors: found.tensor("vectors"),
            status: found.tensor("status"),
        })
    }

    /// As [`eig`](Self::eig), without the vectors, and faster for it.
    pub fn eigvals<'a, T: Scalar>(&self, a: impl Into<Input<'a, T>>) -> Result<Eigenvalues<T>> {
        let found = self.call(&Geev(Wanted::Values), &[&self.upload(a)?.0])?;
        Ok(Eigenvalues { values: found.tensor("values"), status: found.tensor("status") })
    }

    /// The Schur form of each matrix of a batch of shape `(…, n, n)`. That of a real matrix is real.
    #[doc(alias = "gees")]
    pub fn schur<'a, T: Scalar>(&self, a: impl Into<Input<'a, T>>) -> Result<Schur<T>> {
        let found = self.call(&Geev(Wanted::Schur), &[&self.upload(a)?.0])?;
        Ok(Schur { t: found.tensor("t"), z: found.tensor("z"), status: found.tensor("status") })
    }
}
