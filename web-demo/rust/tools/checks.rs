//! The library's residual checks, and its words for a status.

use manymat::check::{self, Ratios};
use manymat::{Array, Triangle, failures};
use wasm_bindgen::prelude::*;

use crate::array::{Number, from_js};
use crate::error::Result;
use crate::js;

fn floats(object: &JsValue, name: &str) -> Result<Array<f32>> {
    from_js(&js::get(object, name), name)
}

/// One typed array for each field, with an entry for each member.
fn columns(ratios: &[Ratios]) -> JsValue {
    let column =
        |field: fn(&Ratios) -> f64| f64::typed_array(&Vec::from_iter(ratios.iter().map(field)));
    js::object([
        ("residual", column(|ratios| ratios.residual)),
        ("orthogonality", column(|ratios| ratios.orthogonality)),
        ("limit", ratios.first().map_or(f64::NAN, |ratios| ratios.limit).into()),
    ])
}

#[wasm_bindgen(js_name = checkQr)]
pub fn check_qr(a: &JsValue, results: &JsValue) -> Result<JsValue> {
    Ok(columns(&check::qr(&from_js(a, "a")?, &floats(results, "q")?, &floats(results, "r")?)?))
}

#[wasm_bindgen(js_name = checkEigh)]
pub fn check_eigh(a: &JsValue, results: &JsValue, upper: bool) -> Result<JsValue> {
    let triangle = if upper { Triangle::Upper } else { Triangle::Lower };
    let (values, vectors) = (floats(results, "values")?, floats(results, "vectors")?);
    Ok(columns(&check::eigh(&from_js(a, "a")?, triangle, &values, &vectors)?))
}

/// Why a member with this status failed.
#[wasm_bindgen]
pub fn failure(status: i32) -> Option<String> {
    failures(&[status]).next().map(|(_, why)| why.to_string())
}
