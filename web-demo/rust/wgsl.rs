//! WGSL functions for the caller's shaders.

use manymat::Dtype;
use wasm_bindgen::prelude::*;

use crate::error::{Result, error};
use crate::options::Options;
use crate::routines;

#[wasm_bindgen]
pub fn wgsl(routine: &str, options: JsValue) -> Result<String> {
    let mut options = Options::new(routine, options)?;
    let call = routines::call(routines::find(routine)?, &mut options)?;
    let size = options
        .count("size")?
        .ok_or_else(|| error!(Input, "wgsl needs the option size, as in {{ size: 3 }}"))?;
    let name = options.parsed("name", "a string", JsValue::as_string)?;
    let dtype = if options.choice("dtype", &["f32", "c64"])? == Some("c64") {
        Dtype::C64
    } else {
        Dtype::F32
    };
    options.finish()?;
    Ok(call.wgsl(dtype, size as usize, &name.unwrap_or_else(|| format!("{routine}{size}")))?)
}
