//! `{ data, shape }`, to and from the library's arrays. A complex one also has a `dtype`.

use js_sys::{Float32Array, Float64Array, Int32Array, Uint32Array};
use manymat::{AnyArray, Array, Complex, Dtype, Element, for_element, with_array};
use wasm_bindgen::prelude::*;

use crate::error::{Result, error};
use crate::js;

/// An element type that has a typed array.
pub trait Number: Element + Default {
    const CLASS: &str;

    fn typed_array(elements: &[Self]) -> JsValue;

    /// `data` is of this type's class.
    fn elements(data: &JsValue) -> Result<Vec<Self>>;
}

macro_rules! numbers {
    ($($type:ty: $class:ident),*) => {$(
        impl Number for $type {
            const CLASS: &str = stringify!($class);

            fn typed_array(elements: &[Self]) -> JsValue {
                $class::from(elements).into()
            }

            fn elements(data: &JsValue) -> Result<Vec<Self>> {
                let data: &$class = data.unchecked_ref();
                let mut elements = zeros(data.length() as usize)?;
                // An array whose buffer was transferred is empty, and throws when it is copied.
                if !elements.is_empty() {
                    data.copy_to(&mut elements);
                }
                Ok(elements)
            }
        }
    )*};
}

numbers!(f32: Float32Array, f64: Float64Array, i32: Int32Array, u32: Uint32Array);

/// Real and imaginary parts alternate.
impl<T: Number> Number for Complex<T>
where
    Self: Element + Default,
{
    const CLASS: &str = T::CLASS;

    fn typed_array(elements: &[Self]) -> JsValue {
        T::typed_array(bytemuck::cast_slice(elements))
    }

    fn elements(data: &JsValue) -> Result<Vec<Self>> {
        bytemuck::try_cast_vec(T::elements(data)?).map_err(|(_, parts)| {
            let (dtype, len) = (Self::DTYPE, parts.len());
            error!(Input, "{dtype} data has two numbers an element, so it cannot have {len}")
        })
    }
}

/// A vector of zeros, or an error where WebAssembly's memory has no room for it.
pub fn zeros<T: Number>(len: usize) -> Result<Vec<T>> {
    let mut zeros = Vec::new();
    zeros.try_reserve_exact(len).map_err(|_| {
        error!(Device, "out of WebAssembly memory for {len} elements: cut the batch into parts")
    })?;
    zeros.resize(len, T::default());
    Ok(zeros)
}

/// The type of a value's elements. `name` is what errors call the value.
pub fn dtype(value: &JsValue, name: &str) -> Result<Dtype> {
    let (data, marked) = (js::get(value, "data"), js::get(value, "dtype").as_string());
    if data.is_undefined() {
        return Err(error!(Input, "{name} must be {{ data, shape }}, not {}", js::describe(value)));
    }
    let wrong =
        |expected| error!(Input, "{name}.data must be {expected}, not {}", js::describe(&data));
    match (js::class(&data).as_deref(), marked.as_deref()) {
        (Some(f32::CLASS), Some("c64")) => Ok(Dtype::C64),
        (Some(f64::CLASS), Some("c128")) => Ok(Dtype::C128),
        (_, Some("c64")) => Err(wrong("a Float32Array for the dtype c64")),
        (_, Some("c128")) => Err(wrong("a Float64Array for the dtype c128")),
        (Some(f32::CLASS), _) => Ok(Dtype::F32),
        (Some(f64::CLASS), _) => Ok(Dtype::F64),
        (Some(i32::CLASS), _) => Ok(Dtype::I32),
        (Some(u32::CLASS), _) => Ok(Dtype::U32),
        _ => Err(wrong("a Float32Array, Float64Array, Int32Array or Uint32Array")),
    }
}

/// The value's [`dtype`] is that of `T`.
fn from_js<T: Number>(value: &JsValue, name: &str) -> Result<Array<T>> {
    let (shape, elements) = (shape(value, name)?, T::elements(&js::get(value, "data"))?);
    let is_twice =
        shape.iter().fold(2, |len: usize, &side| len.saturating_mul(side)) == elements.len();
    let hint = match is_twice && !T::DTYPE.is_complex() {
        true => "; a complex array has the dtype \"c64\" or \"c128\"",
        false => "",
    };
    Array::new(shape, elements).map_err(|why| error!(Input, "{name}: {why}{hint}"))
}

pub fn any_from_js(value: &JsValue, name: &str) -> Result<AnyArray> {
    for_element!(dtype(value, name)?, T => from_js::<T>(value, name).map(AnyArray::from))
}

pub fn shape(value: &JsValue, name: &str) -> Result<Vec<usize>> {
    let shape = js::get(value, "shape").dyn_into::<js_sys::Array>().map_err(|other| {
        error!(Input, "{name}.shape must be an array of lengths, not {}", js::describe(&other))
    })?;
    let length = |(at, length): (usize, JsValue)| {
        let count = length.as_f64().and_then(js::count).map(|count| count as usize);
        count.ok_or_else(|| {
            let length = js::describe(&length);
            error!(Input, "{name}.shape[{at}] must be a whole number under 2³², not {length}")
        })
    };
    shape.iter().enumerate().map(length).collect()
}

/// A vector of offsets or indices: whole numbers under 2³², in any of the four types.
pub fn counts(value: &JsValue, name: &str) -> Result<Array<u32>> {
    fn convert<T: Number + Into<f64>>(value: &JsValue, name: &str) -> Result<Array<u32>> {
        let array = from_js::<T>(value, name)?;
        let mut counts = zeros(array.data().len())?;
        for (at, (count, &entry)) in counts.iter_mut().zip(array.data()).enumerate() {
            *count = js::count(entry.into()).ok_or_else(|| {
                error!(
                    Input,
                    "{name} must be whole numbers from 0 to 2³² − 1, but entry {at} is {entry:?}"
                )
            })?;
        }
        Ok(Array::new(array.shape(), counts)?)
    }
    match dtype(value, name)? {
        Dtype::U32 => from_js(value, name),
        Dtype::I32 => convert::<i32>(value, name),
        Dtype::F32 => convert::<f32>(value, name),
        Dtype::F64 => convert::<f64>(value, name),
        other => Err(error!(Input, "{name} must be whole numbers, not {other}")),
    }
}

/// As [`counts`], of one dimension.
pub fn vector_of_counts(value: &JsValue, name: &str) -> Result<Vec<u32>> {
    let counts = counts(value, name)?;
    match counts.shape() {
        [_] => Ok(counts.into_data()),
        shape => Err(error!(Input, "expected a vector of {name}, not the shape {shape:?}")),
    }
}

pub fn shape_to_js(shape: &[usize]) -> JsValue {
    shape.iter().map(|&length| JsValue::from(length)).collect::<js_sys::Array>().into()
}

pub fn any_to_js(array: &AnyArray) -> JsValue {
    with_shape(
        with_array!(array, own => Number::typed_array(own.data())),
        array.dtype(),
        array.shape(),
    )
}

/// The array whose elements are this typed array's.
pub fn with_shape(data: JsValue, dtype: Dtype, shape: &[usize]) -> JsValue {
    let marked = dtype.is_complex().then(|| ("dtype", dtype.to_string().into()));
    js::object([("data", data), ("shape", shape_to_js(shape))].into_iter().chain(marked))
}
