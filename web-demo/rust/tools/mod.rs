//! What the demo needs beside the package. It all runs in workers.

mod checks;
mod files;
mod neighbours;

use manymat::Context;
use wasm_bindgen::prelude::*;

use crate::backend::Backend;

/// The CPU back end, on the calling thread.
#[wasm_bindgen]
pub fn cpu() -> Backend {
    Backend(Context::cpu())
}
