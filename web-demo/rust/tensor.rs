//! An array that stays with its back end, as JavaScript holds it.

use std::any::Any;
use std::rc::Rc;

use js_sys::Promise;
use manymat::{Context, Element, Scalar, SparseMatrix, SparsePattern, Tensor};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use crate::array::{self, C64, from_js, holds};
use crate::error::{Error, Result, error};

#[derive(Clone)]
pub enum AnyTensor {
    F32(Tensor<f32>),
    C64(Tensor<C64>),
    I32(Tensor<i32>),
    U32(Tensor<u32>),
}

/// Evaluates one expression for a tensor of any type.
macro_rules! with_tensor {
    ($any:expr, $tensor:ident => $body:expr) => {
        match $any {
            $crate::tensor::AnyTensor::F32($tensor) => $body,
            $crate::tensor::AnyTensor::C64($tensor) => $body,
            $crate::tensor::AnyTensor::I32($tensor) => $body,
            $crate::tensor::AnyTensor::U32($tensor) => $body,
        }
    };
}

pub(crate) use with_tensor;

/// A type that [`AnyTensor`] has a variant for.
pub trait Stored: Element {
    fn wrap(tensor: Tensor<Self>) -> AnyTensor;
    fn within(tensor: &AnyTensor) -> Option<&Tensor<Self>>;
}

macro_rules! variants {
    ($($type:ty: $variant:ident),*) => {$(
        impl Stored for $type {
            fn wrap(tensor: Tensor<Self>) -> AnyTensor {
                AnyTensor::$variant(tensor)
            }

            fn within(tensor: &AnyTensor) -> Option<&Tensor<Self>> {
                if let AnyTensor::$variant(tensor) = tensor { Some(tensor) } else { None }
            }
        }
    )*};
}

variants!(f32: F32, C64: C64, i32: I32, u32: U32);

impl<T: Stored> From<Tensor<T>> for AnyTensor {
    fn from(tensor: Tensor<T>) -> Self {
        T::wrap(tensor)
    }
}

/// A type that the dense routines take.
pub trait Float: Scalar<Real = f32> + Stored {}

impl<T: Scalar<Real = f32> + Stored> Float for T {}

impl AnyTensor {
    /// Copies a `{ data, shape }` to the back end. `name` is what errors call it.
    pub fn upload(context: &Context, value: &JsValue, name: &str) -> Result<Self> {
        Ok(match value {
            _ if holds::<f32>(value) => context.upload(&from_js::<f32>(value, name)?)?.into(),
            _ if holds::<C64>(value) => context.upload(&from_js::<C64>(value, name)?)?.into(),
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
            Self::C64(_) => "c64",
            Self::I32(_) => "i32",
            Self::U32(_) => "u32",
        }
    }
}

/// What stays with its back end and is no array.
#[derive(Clone)]
pub enum Prepared {
    /// Those of [`factor`](crate::solvers::factor), in the type of their handle's tensor.
    Factors(Rc<dyn Any>),
    Sparse(SparsePattern, SparseMatrix<f32>),
}

/// The first argument of a routine that takes either.
pub enum Operand<T: Float> {
    Floats(Tensor<T>),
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

impl<T: Stored> From<Tensor<T>> for Handle {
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
