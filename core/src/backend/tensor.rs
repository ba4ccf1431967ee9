//! Arrays that stay with their back end, and the inputs that become them.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::block::Block;
use super::context::Context;
use super::primitive::{Data, Matrices};
use crate::data::array::{check_len, element_count};
use crate::data::strided::Strided;
use crate::error::ensure;
use crate::memory::{map_pages, zeroed};
use crate::{
    AnyArray, Array, Dtype, Element, Named, Result, Scalar, View, for_element, with_array,
};

/// An array that stays with its back end until it is read. No call changes it, so its clones and views share it.
#[derive(Clone)]
pub struct Tensor<T>(pub(crate) AnyTensor, pub(super) PhantomData<T>);

/// A [`Tensor`] whose element type is known only at run time.
#[derive(Clone)]
pub struct AnyTensor {
    pub(crate) context: Context,
    pub(super) data: Data,
    pub(super) dtype: Dtype,
    pub(super) shape: Vec<usize>,
    /// The elements that the data holds.
    pub(super) stored: usize,
    /// Unless it is all of those, in C order.
    pub(super) view: Option<Strided>,
}

/// A batch of matrices, with the status of the step that made each.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MatrixResult<T: Scalar> {
    /// Shape `(…, rows, columns)`.
    pub matrices: Tensor<T>,
    /// Shape `(…)`; see [`failures`](crate::failures).
    pub status: Tensor<i32>,
}

impl<T: Scalar> MatrixResult<T> {
    /// Of a primitive whose two outputs these are.
    pub(crate) fn new(outputs: Named<AnyTensor>) -> Self {
        let [matrices, status] = outputs.into_values().try_into().expect("it has two outputs");
        Self { matrices: Tensor(matrices, PhantomData), status: Tensor(status, PhantomData) }
    }
}

impl Named<AnyTensor> {
    /// The output of this name, whose type the caller knows.
    pub(crate) fn tensor<T: Element>(&self, name: &str) -> Tensor<T> {
        self[name].typed().expect("the primitive declares this type")
    }
}

impl<T: Element> Tensor<T> {
    /// The length of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    /// Waits for the work that makes this array, and brings it to the host.
    pub async fn read(&self) -> Result<Array<T>> {
        let packed = Self(self.0.computed()?.packed()?, PhantomData);
        let AnyTensor { context, data, shape, .. } = &packed.0;
        if let Some(shared) = context.backend.on_host(data).and_then(Block::shared) {
            return Array::sharing(shape.clone(), shared);
        }
        let mut elements = zeroed::<T>(element_count(shape)?)?;
        map_pages(bytemuck::cast_slice_mut(&mut elements));
        packed.read_into(&mut elements).await?;
        Array::new(shape.clone(), elements)
    }

    /// As [`read`](Self::read), into memory of your own, which has exactly as many elements. Memory that
    /// has been used before is faster to fill than a new array.
    pub async fn read_into(&self, elements: &mut [T]) -> Result<()> {
        check_len(self.shape(), elements.len())?;
        let packed = self.0.computed()?.packed()?;
        self.context().backend.download(&packed.data, bytemuck::cast_slice_mut(elements)).await
    }

    /// [`read_into`](Self::read_into), blocking this thread.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn read_into_blocking(&self, elements: &mut [T]) -> Result<()> {
        pollster::block_on(self.read_into(elements))
    }

    /// [`read`](Self::read), blocking this thread.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn read_blocking(&self) -> Result<Array<T>> {
        self.wait()
    }

    /// The same, also in a browser, where only the CPU back end may be waited for.
    #[cfg(any(feature = "cpu", not(target_arch = "wasm32")))]
    pub(crate) fn wait(&self) -> Result<Array<T>> {
        pollster::block_on(self.read())
    }

    pub(crate) fn context(&self) -> &Context {
        &self.0.context
    }
}

impl AnyTensor {
    /// The length of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of the elements.
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// The tensor, if its elements are of this type.
    pub fn typed<T: Element>(&self) -> Result<Tensor<T>> {
        ensure!(
            self.dtype == T::DTYPE,
            Input,
            "expected a tensor of {}, not {}",
            T::DTYPE,
            self.dtype
        );
        Ok(Tensor(self.clone(), PhantomData))
    }

    /// As [`Tensor::read`].
    pub async fn read(&self) -> Result<AnyArray> {
        for_element!(self.dtype, T => self.typed::<T>()?.read().await.map(AnyArray::from))
    }

    /// The back end's own form of it, or of what it is a view of. No part of the stable interface.
    #[doc(hidden)]
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// For one that is packed.
    pub(crate) fn as_matrices(&self, batch: usize, shape: [usize; 2]) -> Matrices<'_> {
        assert!(self.view.is_none(), "a view is packed first");
        Matrices::new(&self.data, self.dtype, batch, shape)
    }

    /// Vectors, as matrices of one column. No part of the stable interface.
    #[doc(hidden)]
    pub fn as_columns(&self) -> Result<Self> {
        ensure!(!self.shape.is_empty(), Input, "expected vectors, not a single number");
        self.reshaped([&self.shape[..], &[1]].concat())
    }

    /// All that its data holds, as one row.
    pub(crate) fn as_row(&self) -> Matrices<'_> {
        Matrices::new(&self.data, self.dtype, 1, [1, self.stored])
    }
}

impl<T> From<Tensor<T>> for AnyTensor {
    fn from(tensor: Tensor<T>) -> Self {
        tensor.0
    }
}

impl<T> AsRef<AnyTensor> for Tensor<T> {
    fn as_ref(&self) -> &AnyTensor {
        &self.0
    }
}

impl AsRef<AnyTensor> for AnyTensor {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl fmt::Debug for AnyTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({} {:?} on {})", self.dtype, self.shape, self.context.backend())
    }
}

impl<T: Element> fmt::Debug for Tensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a routine takes: an [`&Array`](Array), a [`View`], a slice, or a [`&Tensor`](Tensor) of
/// the same context. Routines convert these themselves.
pub struct Input<'a, T>(Source<'a, T>);

enum Source<'a, T> {
    /// With its elements, if they can be shared.
    Host(View<'a, T>, Option<&'a Arc<Vec<T>>>),
    Resident(&'a Tensor<T>),
}

impl<'a, T> From<View<'a, T>> for Input<'a, T> {
    fn from(view: View<'a, T>) -> Self {
        Self(Source::Host(view, None))
    }
}

impl<'a, T> From<&'a Array<T>> for Input<'a, T> {
    fn from(array: &'a Array<T>) -> Self {
        Self(Source::Host(array.into(), Some(&array.data)))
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

impl<'a, T: Element> Input<'a, T> {
    pub(crate) fn shape(&self) -> &[usize] {
        match &self.0 {
            Source::Host(view, _) => view.shape(),
            Source::Resident(tensor) => tensor.shape(),
        }
    }

    /// The array, unless it is with a back end already.
    pub(crate) fn on_host(&self) -> Option<&View<'a, T>> {
        if let Source::Host(view, _) = &self.0 { Some(view) } else { None }
    }
}

impl Context {
    /// Hands an array to the back end, so that several calls can use one copy of it.
    pub fn upload<'a, T: Element>(&self, input: impl Into<Input<'a, T>>) -> Result<Tensor<T>> {
        let tensor = match input.into().0 {
            Source::Host(view, shared) => {
                let data = match (shared, view.packed()?) {
                    (Some(shared), _) => self.backend.adopt(Block::sharing(shared.clone())),
                    (_, Cow::Owned(packed)) => self.backend.adopt(Block::sharing(Arc::new(packed))),
                    (_, Cow::Borrowed(elements)) => {
                        self.backend.upload(bytemuck::cast_slice(elements))
                    }
                }?;
                self.tensor(data, T::DTYPE, view.shape().to_vec())
            }
            Source::Resident(tensor) => self.expect_own(&tensor.0).map(|()| tensor.0.clone())?,
        };
        Ok(Tensor(tensor, PhantomData))
    }

    /// As [`upload`](Self::upload), for an array of any type.
    pub fn upload_any(&self, array: &AnyArray) -> Result<AnyTensor> {
        with_array!(array, array => self.upload(array).map(AnyTensor::from))
    }

    pub(crate) fn expect_own(&self, tensor: &AnyTensor) -> Result<()> {
        ensure!(
            Arc::ptr_eq(&tensor.context.backend, &self.backend),
            Input,
            "the tensor belongs to another context: read it, and pass the array"
        );
        Ok(())
    }

    pub(crate) fn tensor(&self, data: Data, dtype: Dtype, shape: Vec<usize>) -> AnyTensor {
        AnyTensor {
            context: self.clone(),
            data,
            dtype,
            stored: shape.iter().product(),
            shape,
            view: None,
        }
    }
}
