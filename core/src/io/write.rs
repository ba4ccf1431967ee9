//! Writes `.npy`.

use std::io::{self, Write};

use npyz::WriterBuilder;

use crate::{Array, Complex};

mod sealed {
    pub trait Sealed: bytemuck::Pod {
        fn dtype() -> npyz::DType;
    }
}

/// A type that [`write_npy`] takes: `f32`, `f64`, a [`Complex`] of either, `i32`, `u32` or `i64`. Sealed.
pub trait NpyElement: sealed::Sealed {}

macro_rules! npy_elements {
    ($($type:ty),*) => {$(
        impl sealed::Sealed for $type {
            fn dtype() -> npyz::DType {
                <Self as npyz::AutoSerialize>::default_dtype()
            }
        }
        impl NpyElement for $type {}
    )*};
}

npy_elements!(f32, f64, Complex<f32>, Complex<f64>, i32, u32, i64);

/// Writes an array as `numpy.save` would: in C order, with this machine's byte order.
pub fn write_npy<T: NpyElement>(mut writer: impl Write, array: &Array<T>) -> io::Result<()> {
    write_npy_header::<T>(&mut writer, array.shape())?;
    writer.write_all(bytemuck::cast_slice(array.data()))?;
    writer.flush()
}

/// Begins a `.npy` file of this shape. Its elements' bytes must follow, in C order.
pub fn write_npy_header<T: NpyElement>(mut writer: impl Write, shape: &[usize]) -> io::Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&len| len as u64).collect();
    let options = npyz::WriteOptions::new_header_only().dtype(T::dtype()).shape(&shape);
    writer.write_all(&options.writer(Vec::new()).write_header_only()?)
}
