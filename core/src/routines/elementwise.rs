//! The steps between routines, which work entry by entry. They have no status, and are not in the registry.

use manymat_shaders::blocked::Elementwise;

use crate::data::array::split_matrices;
use crate::data::broadcast::broadcast;
use crate::error::ensure;
use crate::{AnyTensor, Context, Element, Input, Real, Result, Scalar, Tensor};

impl Context {
    /// A + B. Here and in its like the shapes broadcast by numpy's rule, in all axes.
    ///
    /// ```
    /// use manymat::{Array, Context};
    ///
    /// let context = Context::gpu_blocking()?;
    /// let points = Array::new([2, 2], vec![1.0_f32, 2.0, 3.0, 4.0])?;
    /// let moved = context.add(&points, &[10.0, 20.0][..])?;
    /// assert_eq!(moved.read_blocking()?.data(), [11.0, 22.0, 13.0, 24.0]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn add<'a, 'b, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        b: impl Into<Input<'b, T>>,
    ) -> Result<Tensor<T>> {
        self.on_pair(Elementwise::Combine([1.0, 1.0]), a.into(), b.into())
    }

    /// A − B.
    pub fn subtract<'a, 'b, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        b: impl Into<Input<'b, T>>,
    ) -> Result<Tensor<T>> {
        self.on_pair(Elementwise::Combine([1.0, -1.0]), a.into(), b.into())
    }

    /// The products of the entries of A and B.
    pub fn multiply<'a, 'b, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        b: impl Into<Input<'b, T>>,
    ) -> Result<Tensor<T>> {
        self.on_pair(Elementwise::Multiply, a.into(), b.into())
    }

    /// A mask for [`select`](Self::select): 1 where A is less than B, and else 0, as where either is NaN.
    pub fn less<'a, 'b, T: Real>(
        &self,
        a: impl Into<Input<'a, T>>,
        b: impl Into<Input<'b, T>>,
    ) -> Result<Tensor<i32>> {
        self.on_pair(Elementwise::Less, a.into(), b.into())
    }

    /// A times a real number.
    pub fn scale<'a, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        factor: T::Real,
    ) -> Result<Tensor<T>> {
        self.elementwise(Elementwise::Combine([factor.into(), 0.0]), &[("a", &self.upload(a)?.0)])?
            .typed()
    }

    /// Matrices of shape `(…, m, n)`, with `diagonal` added to theirs. That has the shape `(…, min(m, n))`, or
    /// `(…, 1)` for one number a matrix, or is a single number.
    pub fn add_to_diagonal<'a, 'b, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        diagonal: impl Into<Input<'b, T>>,
    ) -> Result<Tensor<T>> {
        let (a, diagonal) = (self.upload(a)?.0, self.upload(diagonal)?.0);
        let (dims, [m, n]) = split_matrices(a.shape())?;
        let (&len, own_dims) = diagonal.shape().split_last().unwrap_or((&1, &[]));
        ensure!(
            (len == 1 || len == m.min(n)) && broadcast(dims, own_dims).is_ok(),
            Input,
            "a is {:?}, so diagonal needs a shape such as {:?} or {:?}, not {:?}",
            a.shape(),
            [dims, &[m.min(n)]].concat(),
            [dims, &[1]].concat(),
            diagonal.shape()
        );
        let along_shorter_side =
            diagonal.reshaped([own_dims, &if m < n { [len, 1] } else { [1, len] }].concat())?;
        self.elementwise(Elementwise::AddDiagonal, &[("a", &a), ("diagonal", &along_shorter_side)])?
            .typed()
    }

    /// The entries of A where the mask is not 0, and those of B where it is. A mask of fewer axes stands for the first
    /// ones, so a status picks whole members: `select(&status, &fallback, &result)`.
    #[doc(alias = "where")]
    pub fn select<'a, 'b, 'c, T: Element>(
        &self,
        mask: impl Into<Input<'a, i32>>,
        a: impl Into<Input<'b, T>>,
        b: impl Into<Input<'c, T>>,
    ) -> Result<Tensor<T>> {
        self.pick(&self.upload(mask)?.0, &self.upload(a)?.0, &self.upload(b)?.0)?.typed()
    }

    fn on_pair<T: Scalar, R: Element>(
        &self,
        op: Elementwise,
        a: Input<T>,
        b: Input<T>,
    ) -> Result<Tensor<R>> {
        self.elementwise(op, &[("a", &self.upload(a)?.0), ("b", &self.upload(b)?.0)])?.typed()
    }

    fn pick(&self, mask: &AnyTensor, a: &AnyTensor, b: &AnyTensor) -> Result<AnyTensor> {
        let mut shape = mask.shape().to_vec();
        shape.resize(shape.len().max(a.shape().len()).max(b.shape().len()), 1);
        self.elementwise(
            Elementwise::Select,
            &[("a", a), ("b", b), ("mask", &mask.reshaped(shape)?)],
        )
    }

    /// A result, unless a single `status` is not 0. Then every bit is set: NaN, or −1.
    pub(super) fn nan_unless_zero(
        &self,
        status: &AnyTensor,
        result: &AnyTensor,
    ) -> Result<AnyTensor> {
        let dtype = result.dtype();
        let nan = self.tensor(self.backend.upload(&[0xff; 16][..dtype.size()])?, dtype, Vec::new());
        self.pick(status, &nan, result)
    }
}
