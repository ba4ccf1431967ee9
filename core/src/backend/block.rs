//! The form in which a back end keeps an array in host memory.

use std::any::Any;
use std::sync::Arc;

use bytemuck::Pod;

use super::primitive::{Data, own};
use crate::memory::{copy, zeroed};
use crate::{AnyArray, Array, Dtype, Element, Result, for_element};

/// An array's bytes, aligned for its elements. An [`Array`] may share them.
#[derive(Clone)]
pub struct Block {
    storage: Arc<dyn Storage>,
    len: usize,
}

trait Storage: Any + Send + Sync {
    fn bytes(&self) -> &[u8];
    fn bytes_mut(&mut self) -> &mut [u8];
}

impl<T: Pod + Send + Sync> Storage for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(self)
    }
}

impl Block {
    /// Aligned for any element.
    pub fn zeroed<T>(len: usize) -> Result<Self> {
        let len = len * size_of::<T>();
        Ok(Self { storage: Arc::new(zeroed::<u64>(len.div_ceil(8))?), len })
    }

    /// Zeros that an array of this type can share.
    pub fn typed(dtype: Dtype, len: usize) -> Result<Self> {
        for_element!(dtype, T => Ok(Self::sharing(Arc::new(zeroed::<T>(len)?))))
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut block = Self::zeroed::<u8>(bytes.len())?;
        copy(block.elements_mut(), bytes);
        Ok(block)
    }

    pub(crate) fn sharing<T: Element>(elements: Arc<Vec<T>>) -> Self {
        Self { len: size_of_val(&elements[..]), storage: elements }
    }

    /// Its elements, if they were made in this type.
    pub(crate) fn shared<T: Element>(&self) -> Option<Arc<Vec<T>>> {
        (self.storage.clone() as Arc<dyn Any + Send + Sync>).downcast().ok()
    }

    pub fn elements<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.storage.bytes()[..self.len])
    }

    /// Only for a block that is still being made.
    pub fn elements_mut<T: Pod>(&mut self) -> &mut [T] {
        let storage = Arc::get_mut(&mut self.storage).expect("nothing shares a new block");
        bytemuck::cast_slice_mut(&mut storage.bytes_mut()[..self.len])
    }

    /// For one that [`typed`](Self::typed) made.
    pub(crate) fn into_array(self, dtype: Dtype, shape: &[usize]) -> Result<AnyArray> {
        for_element!(dtype, T => Array::<T>::sharing(shape.into(), self.shared().expect("it has that type")).map(AnyArray::from))
    }

    pub fn into_data(self) -> Data {
        Arc::new(self)
    }
}

pub fn elements<T: Pod>(data: &Data) -> &[T] {
    own::<Block>(data).elements()
}
