//! The executor on wgpu, for the host layer and for the plans of the device layer.

mod compile;
mod device;
mod host;
mod passes;
mod pending;
mod plan;
mod read;
mod resident;
mod sentinel;
mod transfer;
mod wait;

pub use device::Gpu;
pub use plan::Plan;
pub(crate) use plan::{optional, typed_plan};
