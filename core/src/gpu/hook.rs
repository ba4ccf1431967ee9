//! How the tests see the dispatches that plans really make. No part of the stable interface.

use std::ops::Range;
use std::sync::Arc;

use manymat_shaders::Kernel;

/// What a [`Gpu`](crate::Gpu) does with each dispatch of its plans.
#[derive(Clone)]
pub enum Hook {
    /// Is told the kernel when the plan is made. The device runs it as always.
    Watch(Arc<dyn Fn(&Kernel) + Send + Sync>),
    /// Runs the dispatch in the device's place, at once, when the plan is recorded. It reads and
    /// writes the buffers through the queue. Nothing is compiled, and the encoder stays empty.
    Emulate(Arc<dyn Fn(Launch) + Send + Sync>),
}

/// One dispatch, as the device would get it.
pub struct Launch<'a> {
    /// What runs.
    pub kernel: &'a Kernel,
    /// The bytes of binding 0.
    pub params: &'a [u8],
    /// The other bindings.
    pub bindings: &'a [Bound],
    /// The workgroups, all along x.
    pub groups: u32,
}

/// A binding's number, its buffer, and the bytes of that buffer which it reaches.
pub type Bound = (u32, wgpu::Buffer, Range<u64>);
