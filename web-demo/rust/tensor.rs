//! An array that stays with its back end, as JavaScript holds it.

use js_sys::Promise;
use manymat::{Cholesky, Context, Lu, Qr, SparseMatrix, SparsePattern, Tensor};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use crate::array::{self, from_js, holds};
use crate::error::{Error, Result, error};

#[derive(Clone)]
pub enum AnyTensor {
    F32(Tensor<f32>),
    I32(Tensor<i32>),
    U32(Tensor<u32>),
}

/// Evaluates one expression for a tensor of any type.
macro_rules! with_tensor {
    ($any:expr, $tensor:ident => $body:expr) => {
        match $any {
            $crate::tensor::AnyTensor::F32($tensor) => $body,
            $crate::tensor::AnyTensor::I32($tensor) => $body,
            $crate::tensor::AnyTensor::U32($tensor) => $body,
        }
    };
}

pub(crate) use with_tensor;

macro_rules! conversions {
    ($($type:ty: $variant:ident),*) => {$(
        impl From<Tensor<$type>> for AnyTensor {
            fn from(tensor: Tensor<$type>) -> Self {
                Self::$variant(tensor)
            }
        }
    )*};
}

conversions!(f32: F32, i32: I32, u32: U32);

impl AnyTensor {
    /// Copies a `{ data, shape }` to the back end. `name` is what errors call it.
    pub fn upload(context: &Context, value: &JsValue, name: &str) -> Result<Self> {
        Ok(match value {
            _ if holds::<f32>(value) => context.upload(&from_js::<f32>(value, name)?)?.into(),
            _ if holds::<i32>(value) => context.upload(&from_js::<i32>(value, name)?)?.into(),
            _ if holds::<u32>(value) => context.upload(&from_js::<u32>(value, name)?)?.into(),
            _ if holds::<f64>(value) => Err(error!(
                Unsupported,
                "{name} is f64, which WebGPU does not have: convert it with Float32Array.from(data), \
                 or use the native library"
            ))?,
            _ => Err(array::mismatch(value, name, "a Float32Array, Int32Array or Uint32Array"))?,
        })
    }

    pub fn dtype(&self) -> &'static str {
        match self {
            Self::F32(_) => "f32",
            Self::I32(_) => "i32",
            Self::U32(_) => "u32",
        }
    }
}

/// What stays with its back end and is no array.
#[derive(Clone)]
pub enum Prepared {
    Lu(Lu<f32>),
    Cholesky(Cholesky<f32>),
    Qr(Qr<f32>),
    Sparse(SparsePattern, SparseMatrix<f32>),
}

/// The first argument of a routine that takes either.
pub enum Operand {
    Floats(Tensor<f32>),
    Prepared(Prepared),
}

/// One share in a tensor, whose memory is freed with the last. What is prepared goes with one of its
/// tensors, which tells whether the device accepted the work.
#[wasm_bindgen]
pub struct Handle(pub(crate) AnyTensor, pub(crate) Option<Prepared>);

impl Handle {
    pub fn prepared(carrier: impl Into<AnyTensor>, prepared: Prepared) -> Self {
        Self(carrier.into(), Some(prepared))
    }
}

impl<T> From<Tensor<T>> for Handle
where
    Tensor<T>: Into<AnyTensor>,
{
    fn from(tensor: Tensor<T>) -> Self {
        Self(tensor.into(), None)
    }
}

#[wasm_bindgen]
impl Handle {
    pub fn share(&self) -> Self {
        Self(self.0.clone(), self.1.clone())
    }

    pub fn dtype(&self) -> String {
        self.0.dtype().into()
    }

    pub fn shape(&self) -> JsValue {
        with_tensor!(&self.0, tensor => array::shape_to_js(tensor.shape()))
    }

    /// The read has a share of its own, so the handle may be freed meanwhile.
    pub fn read(&self) -> Promise {
        with_tensor!(self.0.clone(), tensor => future_to_promise(async move {
            Ok(array::to_js(&tensor.read().await.map_err(Error::from)?))
        }))
    }
}
