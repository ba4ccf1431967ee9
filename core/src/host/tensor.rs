//! Arrays that stay with their back end, and the inputs that become them.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::array::{check_len, element_count, zeroed};
use crate::backend::{Data, Matrices};
use crate::error::{ensure, error};
use crate::{Array, Context, Element, Result, View};

/// An array that stays with its back end until it is read. It never changes; clones share it.
#[derive(Clone)]
pub struct Tensor<T> {
    pub(super) context: Context,
    pub(super) data: Data,
    shape: Vec<usize>,
    element: PhantomData<T>,
}

impl<T: Element> Tensor<T> {
    /// The length of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The same elements in another shape, with no copy. Fails unless that has as many.
    pub fn reshaped(&self, shape: impl Into<Vec<usize>>) -> Result<Self> {
        let shape = shape.into();
        check_len(&shape, self.shape.iter().product())?;
        Ok(Self { shape, ..self.clone() })
    }

    /// Waits for the work that makes this array, and copies it to the host.
    pub async fn read(&self) -> Result<Array<T>> {
        let mut data = zeroed::<T>(element_count(&self.shape)?)?;
        self.context.backend.download(&self.data, bytemuck::cast_slice_mut(&mut data)).await?;
        Array::new(self.shape.clone(), data)
    }

    /// [`read`](Self::read), blocking this thread.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn read_blocking(&self) -> Result<Array<T>> {
        pollster::block_on(self.read())
    }

    /// This array as a batch of matrices, and the batch's own dimensions.
    pub(super) fn matrices(&self) -> Result<(Matrices<'_>, &[usize])> {
        let (dims, &[rows, cols]) = self.shape.split_last_chunk().ok_or_else(|| {
            error!(Input, "expected matrices of shape (…, rows, columns), not {:?}", self.shape)
        })?;
        let batch = dims.iter().product();
        Ok((Matrices { data: &self.data, dtype: T::DTYPE, batch, rows, cols }, dims))
    }

    /// As [`matrices`](Self::matrices), for a `routine` that needs them square.
    pub(super) fn squares(&self, routine: &str) -> Result<(Matrices<'_>, &[usize])> {
        let (a, dims) = self.matrices()?;
        let Matrices { rows, cols, .. } = a;
        ensure!(rows == cols, Input, "{routine} needs square matrices, not {rows}×{cols}");
        Ok((a, dims))
    }
}

/// For the browser package. No part of the stable interface.
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
impl<T: Element> Tensor<T> {
    fn resident(&self) -> Option<&crate::gpu::resident::Resident> {
        self.data.downcast_ref()
    }

    /// The buffers that hold the elements in order, and live as long as this array or a clone.
    pub fn buffers(&self) -> &[wgpu::Buffer] {
        self.resident().map_or(&[], |resident| resident.chunks())
    }

    /// Waits for the errors that [`read`](Self::read) would report, but not for the kernels.
    pub async fn accepted(&self) -> Result<()> {
        match self.resident() {
            Some(resident) => resident.accepted().await,
            None => Ok(()),
        }
    }
}

impl<T: Element> fmt::Debug for Tensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({} {:?} on {})", T::DTYPE, self.shape, self.context.backend())
    }
}

/// What a routine takes: an [`&Array`](Array), a [`View`], a slice, or a [`&Tensor`](Tensor) of
/// the same context. Routines convert these themselves.
pub struct Input<'a, T>(pub(super) Source<'a, T>);

pub(super) enum Source<'a, T> {
    Host(View<'a, T>),
    Resident(&'a Tensor<T>),
}

impl<'a, T> From<View<'a, T>> for Input<'a, T> {
    fn from(view: View<'a, T>) -> Self {
        Self(Source::Host(view))
    }
}

impl<'a, T> From<&'a Array<T>> for Input<'a, T> {
    fn from(array: &'a Array<T>) -> Self {
        View::from(array).into()
    }
}

impl<'a, T> From<&'a [T]> for Input<'a, T> {
    fn from(values: &'a [T]) -> Self {
        View::from(values).into()
    }
}

impl<'a, T> From<&'a Tensor<T>> for Input<'a, T> {
    fn from(tensor: &'a Tensor<T>) -> Self {
        Self(Source::Resident(tensor))
    }
}

impl Context {
    /// Hands an array to the back end, so that several calls can use one copy of it.
    pub fn upload<'a, T: Element>(&self, input: impl Into<Input<'a, T>>) -> Result<Tensor<T>> {
        match input.into().0 {
            Source::Host(view) => {
                let data = self.backend.upload(bytemuck::cast_slice(&view.packed()?))?;
                Ok(self.tensor(data, view.shape(), &[]))
            }
            Source::Resident(tensor) => {
                ensure!(
                    Arc::ptr_eq(&tensor.context.backend, &self.backend),
                    Input,
                    "the tensor belongs to another context: read it, and pass the array"
                );
                Ok(tensor.clone())
            }
        }
    }

    /// Wraps a back end's output, whose shape is `outer` followed by `inner`.
    pub(super) fn tensor<T>(&self, data: Data, outer: &[usize], inner: &[usize]) -> Tensor<T> {
        Tensor { context: self.clone(), data, shape: [outer, inner].concat(), element: PhantomData }
    }
}
