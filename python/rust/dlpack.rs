//! Reads where an array of any library lies from its DLPack capsule.

use std::slice;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// `DLTensor`, with which a `DLManagedTensor` begins.
#[repr(C)]
struct Tensor {
    data: usize,
    device: [i32; 2],
    dimensions: i32,
    dtype: [u8; 4],
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// The address, and the strides in elements unless the array is packed. The capsule is not consumed, so its
/// producer releases the array along with it.
#[pyfunction]
pub fn describe_capsule(capsule: &Bound<PyCapsule>) -> PyResult<(u64, Option<Vec<i64>>)> {
    // SAFETY: a capsule of this name holds such a record, whose strides are null or one for each dimension.
    unsafe {
        let tensor = capsule.pointer_checked(Some(c"dltensor"))?.cast::<Tensor>().as_ref();
        let strides = (!tensor.strides.is_null())
            .then(|| slice::from_raw_parts(tensor.strides, tensor.dimensions as usize).to_vec());
        Ok((tensor.data as u64 + tensor.byte_offset, strides))
    }
}
