//! The device layer: plans that record into your encoder, on your device and buffers.
//!
//! A plan is made once for a shape and owns its pipelines, parameters and scratch. Recording it
//! never submits, waits, allocates device memory or changes shared state, so encoders may be
//! submitted in any order, or dropped. Every buffer needs [`wgpu::BufferUsages::STORAGE`], and one
//! that a plan writes must not be another of the same call's buffers.
//!
//! A plan cuts long work into dispatches and passes that no driver's watchdog minds. Some drivers time a
//! whole submission, so give a batch that takes seconds several plans and submissions.
//!
//! ```
//! use manymat::gpu::Layout;
//!
//! let gpu = manymat::Gpu::new_blocking()?;
//! let layout = Layout::new(1, 2, 2);
//! let plan = gpu.plan_qr::<f32>(layout, layout)?;
//!
//! let a = gpu.upload(&[3.0_f32, 1.0, 4.0, 2.0])?;
//! let (factors, tau) = (gpu.buffer::<f32>(4)?, gpu.buffer::<f32>(2)?);
//! let status = gpu.buffer::<i32>(1)?;
//! let mut encoder = gpu.device().create_command_encoder(&Default::default());
//! plan.record(&mut encoder, &a, &factors, &tau, &status)?;
//! gpu.queue().submit([encoder.finish()]);
//!
//! assert_eq!(manymat::failures(&gpu.read_blocking(&status)?).count(), 0);
//! assert!((gpu.read_blocking::<f32>(&factors)?[0] + 5.0).abs() < 1e-5);
//! # Ok::<(), manymat::Error>(())
//! ```

use crate::registry::Call;
use crate::{Dtype, Result};

pub use crate::exec::wgpu::{Gpu, Plan};
pub use crate::plan::{Groups, Layout, MAX_ROWS, MAX_SIDE, SegmentLayout};
pub use crate::routines::cholesky::device::{CholeskyInPlacePlan, CholeskyPlan};
pub use crate::routines::condensed::device::{BandOutputs, BidiagonalPlan, TridiagonalPlan};
pub use crate::routines::determinant::device::{DeterminantOutputs, DeterminantPlan};
pub use crate::routines::eigh::device::{EighOutputs, EighPlan};
pub use crate::routines::least_squares::device::LeastSquaresPlan;
pub use crate::routines::lu::device::{LuInPlacePlan, LuPlan};
pub use crate::routines::matmul::device::MatmulPlan;
pub use crate::routines::qr::device::{ApplyQPlan, FormQPlan, FormRPlan, QrInPlacePlan, QrPlan};
pub use crate::routines::reduce::device::{CovariancePlan, ReduceInputs, ReducePlan};
pub use crate::routines::solve::System;
pub use crate::routines::solve::device::{InversePlan, SolvePlan};
pub use crate::routines::sparse::device::{CsrBuffers, SpmmCsrPlan, SpmmPlan};
pub use crate::routines::svd::device::{SvdOutputs, SvdPlan};

impl Gpu {
    /// Plans any [routine](crate::routines::ALL) on matrices. `layouts` has one for each input, by its name. An input
    /// of one member serves the whole batch. A result that holds matrices may have a layout too, and all others are
    /// packed. The plan's buffers are the inputs and then the results, in the routine's order.
    ///
    /// ```
    /// use manymat::gpu::Layout;
    /// use manymat::{Dtype, routines};
    ///
    /// let gpu = manymat::Gpu::new_blocking()?;
    /// let plan = gpu.plan_call(&routines::find("expm")?.call(), Dtype::F32, &[("a", Layout::new(1, 2, 2))])?;
    ///
    /// let a = gpu.upload(&[0.0_f32, 3.0, 0.0, 0.0])?;
    /// let (x, status) = (gpu.buffer::<f32>(4)?, gpu.buffer::<i32>(1)?);
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// plan.record(&mut encoder, &[&a, &x, &status])?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.read_blocking::<f32>(&x)?, [1.0, 3.0, 0.0, 1.0]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn plan_call(&self, call: &Call, dtype: Dtype, layouts: &[(&str, Layout)]) -> Result<Plan> {
        self.load(call.program(self.limits(), dtype, layouts)?)
    }
}
