//! An array that stays with its back end, as JavaScript holds it.

use std::rc::Rc;

use js_sys::Promise;
use manymat::backend::Recorder;
use manymat::{AnyTensor, Recording, SparsePattern};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use crate::array;
use crate::error::{Result, error};
use crate::factors::Solve;
use crate::sparse::Multiply;
use crate::{js, transfer};

/// What stays with its back end and is no array.
#[derive(Clone)]
pub enum Prepared {
    Factors(Rc<Solve>),
    Sparse(Rc<SparsePattern>, Rc<Multiply>),
    Recorder(Rc<Recorder<Vec<AnyTensor>>>),
    Recording(Rc<Recording<Vec<AnyTensor>, Vec<AnyTensor>>>),
}

/// One share in a tensor, whose memory is freed with the last. What is prepared goes with one of its
/// tensors, which tells whether the device accepted the work.
#[wasm_bindgen]
pub struct Handle(pub(crate) AnyTensor, pub(crate) Option<Prepared>);

impl From<AnyTensor> for Handle {
    fn from(tensor: AnyTensor) -> Self {
        Self(tensor, None)
    }
}

#[wasm_bindgen]
impl Handle {
    pub fn share(&self) -> Self {
        Self(self.0.clone(), self.1.clone())
    }

    pub fn dtype(&self) -> String {
        self.0.dtype().to_string()
    }

    pub fn shape(&self) -> JsValue {
        array::shape_to_js(self.0.shape())
    }

    #[wasm_bindgen(js_name = isView)]
    pub fn is_view(&self) -> bool {
        self.0.is_view()
    }

    #[wasm_bindgen(js_name = isPlaceholder)]
    pub fn is_placeholder(&self) -> bool {
        self.0.computed().is_err()
    }

    pub fn transposed(&self) -> Result<Self> {
        Ok(self.0.transposed()?.into())
    }

    pub fn slice(&self, axis: &JsValue, start: &JsValue, end: &JsValue) -> Result<Self> {
        let whole = |value: &JsValue, name| {
            let count = value.as_f64().and_then(js::count).map(|count| count as usize);
            count.ok_or_else(|| {
                error!(
                    Input,
                    "{name} must be a whole number from 0 on, not {}",
                    js::describe(value)
                )
            })
        };
        Ok(self.0.slice(whole(axis, "axis")?, whole(start, "start")?..whole(end, "end")?)?.into())
    }

    /// To the `shape` of that object.
    pub fn reshaped(&self, like: &JsValue) -> Result<Self> {
        let view = self.0.reshaped_in_place(&array::shape(like, "the view")?)?;
        view.map(Self::from).ok_or_else(|| {
            error!(Input, "no strides give this view that shape: reshape its packed() copy")
        })
    }

    /// The read has a share of its own, so the handle may be freed meanwhile.
    pub fn read(&self) -> Promise {
        let tensor = self.0.clone();
        future_to_promise(async move { Ok(transfer::read(&tensor).await?) })
    }
}
