//! Routines as values: for programs that choose one at run time, as the command and the browser package
//! do. [`routines::ALL`](crate::routines::ALL) lists them.
//!
//! ```
//! use manymat::{Array, Context, routines};
//!
//! let call = routines::find("eigh")?.call().with("values_only", true)?;
//! let a = Array::new([2, 2], vec![2.0_f32, 1.0, 1.0, 2.0])?.into();
//! let results = call.compute(&Context::gpu_blocking()?, &[&a])?;
//! assert!((results["values"].typed::<f32>()?.data()[1] - 3.0).abs() < 1e-6);
//! # Ok::<(), manymat::Error>(())
//! ```

mod call;
mod compute;
#[cfg(feature = "cpu")]
pub(crate) mod cross_check;
mod dry_run;
mod in_shader;
mod info;
mod link;
mod preparation;
#[cfg(feature = "cpu")]
mod samples;

pub(crate) use call::Declaration;
#[cfg(feature = "cpu")]
pub(crate) use call::{ByMember, Checked};
pub use call::{Call, Results, Routine};
pub use in_shader::IN_SHADERS;
pub use info::{Info, InputInfo, InputKind, OptionInfo, OptionKind, ResultInfo, Value};

pub use crate::plan::Entries;
pub use compute::Destination;
#[doc(hidden)]
pub use link::PlanOptions;
pub use preparation::Preparation;
