//! Arrays in host memory: owned and in C order, or borrowed with any strides.

use std::borrow::Cow;
use std::sync::Arc;

use crate::error::{ensure, error};
use crate::memory::zeroed;
use crate::{Element, Result, memory};

/// An n-dimensional array in host memory, in C (row-major) order.
///
/// A batch of matrices has the shape `(…, rows, columns)`, with any number of batch dimensions.
/// It never changes, so its clones, and the CPU back end's tensors, share its elements.
#[derive(Clone, Debug, PartialEq)]
pub struct Array<T> {
    shape: Vec<usize>,
    pub(crate) data: Arc<Vec<T>>,
}

impl<T> Array<T> {
    /// Gives `data` a shape. Fails unless the shape has exactly that many elements.
    pub fn new(shape: impl Into<Vec<usize>>, data: Vec<T>) -> Result<Self> {
        Self::sharing(shape.into(), Arc::new(data))
    }

    pub(crate) fn sharing(shape: Vec<usize>, data: Arc<Vec<T>>) -> Result<Self> {
        check_len(&shape, data.len()).map(|()| Self { shape, data })
    }

    /// The length of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements, in C order.
    pub fn data(&self) -> &[T] {
        &self.data
    }

    /// The elements, in C order. They are copied if a clone or a tensor shares them.
    pub fn into_data(self) -> Vec<T>
    where
        T: Clone,
    {
        Arc::unwrap_or_clone(self.data)
    }

    /// An array of the same shape, with `f` applied to each element.
    pub fn map<U>(&self, f: impl FnMut(&T) -> U) -> Array<U> {
        Array { shape: self.shape.clone(), data: Arc::new(self.data.iter().map(f).collect()) }
    }

    /// As [`map`](Self::map), but a lack of memory is an error. No part of the stable interface.
    #[doc(hidden)]
    pub fn try_map<U>(&self, f: impl FnMut(&T) -> U) -> Result<Array<U>> {
        memory::probe::<U>(self.data.len()).map(|()| self.map(f))
    }
}

/// A borrowed n-dimensional array with any strides: column-major, padded, reversed or broadcast.
#[derive(Clone, Debug)]
pub struct View<'a, T> {
    data: &'a [T],
    shape: Vec<usize>,
    /// The first element's index and the strides; `None` for C order over all of `data`.
    strided: Option<(usize, Vec<isize>)>,
}

impl<'a, T: Element> View<'a, T> {
    /// Sees `data` in C order. Fails unless the shape has exactly that many elements.
    pub fn new(shape: impl Into<Vec<usize>>, data: &'a [T]) -> Result<Self> {
        let shape = shape.into();
        check_len(&shape, data.len())?;
        Ok(Self { data, shape, strided: None })
    }

    /// Sees element `(i, j, …)` at `data[offset + i·strides[0] + j·strides[1] + …]`.
    /// Fails if any element would lie outside `data`.
    pub fn strided(
        shape: impl Into<Vec<usize>>,
        strides: impl Into<Vec<isize>>,
        offset: usize,
        data: &'a [T],
    ) -> Result<Self> {
        let (shape, strides) = (shape.into(), strides.into());
        ensure!(
            shape.len() == strides.len(),
            Input,
            "the shape {shape:?} needs {} strides, not {}",
            shape.len(),
            strides.len()
        );
        if element_count(&shape)? > 0 {
            let (first, last) = reach(offset, shape.iter().copied().zip(strides.iter().copied()));
            ensure!(
                first >= 0 && last < data.len() as i128,
                Input,
                "shape {shape:?} with strides {strides:?} and offset {offset} reaches elements \
                 {first} to {last}, but the data has {}",
                data.len()
            );
        }
        Ok(Self { data, shape, strided: Some((offset, strides)) })
    }

    /// The length of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// A copy in C order.
    pub fn to_array(&self) -> Result<Array<T>> {
        memory::probe::<T>(element_count(&self.shape)?)?;
        Array::new(self.shape.clone(), self.packed()?.into_owned())
    }

    /// The elements in C order, copied only if they do not lie so already.
    pub(crate) fn packed(&self) -> Result<Cow<'a, [T]>> {
        let Some((offset, strides)) = &self.strided else {
            return Ok(Cow::Borrowed(self.data));
        };
        let mut packed = zeroed(element_count(&self.shape)?)?;
        let mut index = vec![0; self.shape.len()];
        let mut at = *offset as isize;
        for element in &mut packed {
            *element = self.data[at as usize];
            for ((i, &len), &stride) in index.iter_mut().zip(&self.shape).zip(strides).rev() {
                if *i + 1 < len {
                    *i += 1;
                    at += stride;
                    break;
                }
                at -= stride * *i as isize;
                *i = 0;
            }
        }
        Ok(Cow::Owned(packed))
    }
}

impl<'a, T> From<&'a Array<T>> for View<'a, T> {
    fn from(array: &'a Array<T>) -> Self {
        Self { data: &array.data, shape: array.shape.clone(), strided: None }
    }
}

impl<'a, T> From<&'a [T]> for View<'a, T> {
    fn from(data: &'a [T]) -> Self {
        Self { data, shape: vec![data.len()], strided: None }
    }
}

/// The lowest and the highest index that non-empty dimensions of `(length, stride)` touch.
pub(crate) fn reach(offset: usize, dims: impl IntoIterator<Item = (usize, isize)>) -> (i128, i128) {
    dims.into_iter().fold((offset as i128, offset as i128), |(first, last), (len, stride)| {
        let span = (len as i128 - 1) * stride as i128;
        (first.saturating_add(span.min(0)), last.saturating_add(span.max(0)))
    })
}

/// How many elements a shape has. The product of its non-zero lengths must be addressable too,
/// so that no product of some of its lengths, nor that product's size in bytes, can overflow.
pub(crate) fn element_count(shape: &[usize]) -> Result<usize> {
    let bytes = shape.iter().try_fold(16_usize, |bytes, &len| bytes.checked_mul(len.max(1)));
    ensure!(bytes.is_some(), Input, "the shape {shape:?} is too large to address");
    Ok(shape.iter().product())
}

/// The batch's own dimensions in a shape `(…, rows, columns)`, and those two.
pub(crate) fn split_matrices(shape: &[usize]) -> Result<(&[usize], [usize; 2])> {
    let (dims, &matrix) = (shape.split_last_chunk()).ok_or_else(|| {
        error!(Input, "expected matrices of shape (…, rows, columns), not {shape:?}")
    })?;
    Ok((dims, matrix))
}

/// A shape as numpy prints it, for messages about files.
pub fn tuple(shape: &[usize]) -> String {
    let lengths: Vec<String> = shape.iter().map(usize::to_string).collect();
    format!("({}{})", lengths.join(", "), if shape.len() == 1 { "," } else { "" })
}

pub(crate) fn check_len(shape: &[usize], len: usize) -> Result<()> {
    let count = element_count(shape)?;
    ensure!(
        count == len,
        Input,
        "the shape {shape:?} has {count} elements, but the data has {len}"
    );
    Ok(())
}
