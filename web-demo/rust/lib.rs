//! manymat's host layer for JavaScript. It is built twice: with the feature `package` for the npm
//! package, and with `tools` for the demo's worker. `src/wasm.d.ts` declares what each exports.

#![cfg(all(target_arch = "wasm32", any(feature = "package", feature = "tools")))]

mod arguments;
mod array;
mod backend;
mod error;
#[cfg(feature = "package")]
mod gpu;
mod js;
mod routines;
mod solvers;
mod sparse;
mod tensor;
#[cfg(feature = "tools")]
mod tools;
mod two_sided;
