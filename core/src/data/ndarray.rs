//! Conversions from and to ndarray's arrays.

use ::ndarray::{ArrayBase, ArrayD, Data, Dimension};

use crate::{Array, Element};

/// Copies any ndarray, whatever its strides.
impl<T: Element, S: Data<Elem = T>, D: Dimension> TryFrom<&ArrayBase<S, D>> for Array<T> {
    type Error = crate::Error;

    fn try_from(array: &ArrayBase<S, D>) -> crate::Result<Self> {
        Self::new(array.shape(), array.iter().copied().collect())
    }
}

impl<T: Clone> From<Array<T>> for ArrayD<T> {
    fn from(array: Array<T>) -> Self {
        Self::from_shape_vec(array.shape().to_vec(), array.into_data())
            .expect("an Array's shape matches its data")
    }
}
