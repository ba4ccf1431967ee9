//! A call's arrays and options, taken one by one. An option that nothing takes is an error.

use std::collections::VecDeque;

use js_sys::Object;
use manymat::{Context, Segments, Tensor, Transpose, Triangle};
use wasm_bindgen::convert::TryFromJsValue;
use wasm_bindgen::prelude::*;

use crate::error::{Result, error};
use crate::tensor::{AnyTensor, Float, Handle, Operand};
use crate::{array, js};

pub struct Arguments<'a> {
    pub context: &'a Context,
    routine: &'a str,
    /// Each is a tensor already, or else whatever the caller passed.
    arrays: VecDeque<std::result::Result<Handle, JsValue>>,
    options: JsValue,
    known: Vec<&'static str>,
}

/// The owner of what a [`Segments`] borrows.
pub struct Cut {
    bounds: Bounds,
    indices: Option<Vec<u32>>,
}

enum Bounds {
    Offsets(Vec<u32>),
    Fixed(u32),
    /// With the number of segments, unless each run of keys is one.
    Keys(Vec<u32>, Option<u32>),
}

impl Cut {
    pub fn segments(&self) -> Segments<'_> {
        let segments = match &self.bounds {
            Bounds::Offsets(offsets) => Segments::offsets(offsets),
            Bounds::Fixed(length) => Segments::fixed(*length as usize),
            Bounds::Keys(keys, Some(count)) => Segments::keys(keys, *count as usize),
            Bounds::Keys(keys, None) => Segments::runs(keys),
        };
        self.indices.as_ref().map_or(segments, |indices| segments.through(indices))
    }
}

impl<'a> Arguments<'a> {
    /// Consumes the handles among `arrays`.
    pub fn new(
        context: &'a Context,
        routine: &'a str,
        arrays: Vec<JsValue>,
        options: JsValue,
    ) -> Result<Self> {
        let arrays = arrays.into_iter().map(Handle::try_from_js_value).collect();
        if !options.is_undefined() && (!options.is_object() || options.is_array()) {
            let options = js::describe(&options);
            return Err(error!(Input, "the options of {routine} must be an object, not {options}"));
        }
        Ok(Self { context, routine, arrays, options, known: Vec::new() })
    }

    pub fn next(&mut self) -> std::result::Result<Handle, JsValue> {
        self.arrays.pop_front().unwrap_or(Err(JsValue::UNDEFINED))
    }

    /// Whether the next argument is complex.
    pub fn is_complex(&self) -> bool {
        self.arrays.front().is_some_and(|next| match next {
            Ok(Handle(tensor, _)) => matches!(tensor, AnyTensor::C64(_)),
            Err(value) => array::is_complex(value),
        })
    }

    /// The next array, of any type.
    pub fn array(&mut self, name: &str) -> Result<AnyTensor> {
        match self.next() {
            Ok(Handle(tensor, None)) => Ok(tensor),
            Ok(_) => Err(error!(
                Input,
                "{} takes an array as {name}, not prepared factors or a sparse matrix",
                self.routine
            )),
            Err(value) => AnyTensor::upload(self.context, &value, name),
        }
    }

    /// The next array, which must hold floats.
    pub fn floats<T: Float>(&mut self, name: &str) -> Result<Tensor<T>> {
        let (tensor, routine) = (self.array(name)?, self.routine);
        T::within(&tensor).cloned().ok_or_else(|| match (&tensor, tensor.dtype()) {
            (AnyTensor::I32(_) | AnyTensor::U32(_), dtype) => {
                error!(Input, "{routine} takes a Float32Array, but {name} holds {dtype}")
            }
            (_, dtype) => error!(Input, "{routine} needs {} here, but {name} is {dtype}", T::DTYPE),
        })
    }

    /// The next argument, which is prepared or holds floats.
    pub fn operand<T: Float>(&mut self, name: &str) -> Result<Operand<T>> {
        if let Some(Ok(Handle(_, prepared))) = self.arrays.front_mut()
            && let Some(prepared) = prepared.take()
        {
            self.arrays.pop_front();
            return Ok(Operand::Prepared(prepared));
        }
        self.floats(name).map(Operand::Floats)
    }

    /// The next argument, which is offsets, keys or a fixed length, with the option `indices`.
    pub fn cut(&mut self) -> Result<Cut> {
        let on_host = |name| error!(Unsupported, "{name} cannot be a GpuArray: read() it first");
        let bounds = self.next().err().ok_or_else(|| on_host("offsets"))?;
        let indices = self.option("indices").map(|indices| {
            if js::class(&indices).as_deref() == Some("GpuArray") {
                return Err(on_host("indices"));
            }
            Ok(array::counts(&indices, "indices")?.into_data())
        });
        let indices = indices.transpose()?;
        let whole = |value: &JsValue, what| {
            (value.as_f64().and_then(js::count)).ok_or_else(|| {
                error!(Input, "{what} must be a whole number, not {}", js::describe(value))
            })
        };
        let [keys, count] = ["keys", "count"].map(|key| js::get(&bounds, key));
        let bounds = if bounds.as_f64().is_some() {
            Bounds::Fixed(whole(&bounds, "the length of a segment")?)
        } else if keys.is_object() {
            let count = (!count.is_undefined()).then(|| whole(&count, "the count of segments"));
            Bounds::Keys(array::vector_of_counts(&keys, "keys")?, count.transpose()?)
        } else {
            Bounds::Offsets(array::vector_of_counts(&bounds, "offsets")?)
        };
        Ok(Cut { bounds, indices })
    }

    pub fn option(&mut self, name: &'static str) -> Option<JsValue> {
        self.known.push(name);
        Some(js::get(&self.options, name)).filter(|value| !value.is_undefined())
    }

    fn parsed<T>(
        &mut self,
        name: &'static str,
        expected: &str,
        parse: impl FnOnce(&JsValue) -> Option<T>,
    ) -> Result<Option<T>> {
        let parsed = self.option(name).map(|value| {
            parse(&value).ok_or_else(|| {
                error!(Input, "the option {name} must be {expected}, not {}", js::describe(&value))
            })
        });
        parsed.transpose()
    }

    pub fn flag(&mut self, name: &'static str) -> Result<bool> {
        Ok(self.parsed(name, "true or false", JsValue::as_bool)?.unwrap_or(false))
    }

    /// The option `upper`.
    pub fn triangle(&mut self) -> Result<Triangle> {
        Ok(if self.flag("upper")? { Triangle::Upper } else { Triangle::Lower })
    }

    pub fn transpose(&mut self, name: &'static str) -> Result<Transpose> {
        let parse = |value: &JsValue| match value.as_bool() {
            Some(true) => Some(Transpose::Yes),
            Some(false) => Some(Transpose::No),
            None => (value == "conjugate").then_some(Transpose::Conjugate),
        };
        Ok(self.parsed(name, "true, false or \"conjugate\"", parse)?.unwrap_or(Transpose::No))
    }

    pub fn number(&mut self, name: &'static str) -> Result<Option<f64>> {
        self.parsed(name, "a number", JsValue::as_f64)
    }

    pub fn count(&mut self, name: &'static str) -> Result<Option<u32>> {
        self.parsed(name, "a whole number from 0 on", |value| js::count(value.as_f64()?))
    }

    pub fn choice<T: Copy>(
        &mut self,
        name: &'static str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        let words: Vec<_> = choices.iter().map(|(word, _)| format!("\"{word}\"")).collect();
        self.parsed(name, &format!("one of {}", words.join(", ")), |value| {
            choices.iter().find(|(word, _)| value == word).map(|&(_, choice)| choice)
        })
    }

    pub fn finish(self) -> Result<()> {
        let Self { routine, options, known, .. } = self;
        let keys = options.is_object().then(|| Object::keys(options.unchecked_ref::<Object>()));
        match keys.into_iter().flatten().find(|key| !known.iter().any(|name| key == name)) {
            None => Ok(()),
            Some(key) => {
                let (key, known) = (js::describe(&key), known.join(", "));
                Err(error!(Input, "{routine} has no option {key}; it has {known}"))
            }
        }
    }
}
