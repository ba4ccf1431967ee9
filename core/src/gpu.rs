//! The device layer: plans that record into your encoder, on your device and buffers.
//!
//! A plan is made once for a shape and owns its pipelines, parameters and scratch. Recording it
//! never submits, waits, allocates device memory or changes shared state, so encoders may be
//! submitted in any order, or dropped. Every buffer needs [`wgpu::BufferUsages::STORAGE`], and one
//! that a plan writes must not be another of the same call's buffers, unless it was planned for
//! [shared ones](PlanOptions::shared_buffers). It records into an [`Encoder`]: a command encoder, or a compute pass.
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

pub use crate::exec::wgpu::{Count, Encoder, Gpu, Plan};
pub use crate::plan::{Groups, Layout, MAX_ROWS, MAX_SIDE, SegmentLayout};
#[doc(inline)]
pub use crate::registry::PlanOptions;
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
pub use crate::routines::sparse::device::{
    CsrAnalysisPlan, CsrBuffers, CsrTransposePlan, SpmmAnalysedPlan, SpmmCsrPlan, SpmmPlan,
};
pub use crate::routines::svd::device::{SvdOutputs, SvdPlan};

impl Gpu {
    /// Plans any [routine](crate::routines::ALL) on matrices. `layouts` has one for each input, by its name. An input
    /// of one member serves the whole batch. A result may have a layout too, and is else packed; that
    /// of vectors has one row or one column, and that of single numbers one of each. The plan's buffers are the inputs and then the results, in the routine's order.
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
        self.plan_call_with(call, dtype, layouts, PlanOptions::new())
    }

    /// [`plan_call`](Self::plan_call), with options.
    ///
    /// ```
    /// use manymat::gpu::{Count, Layout, PlanOptions};
    /// use manymat::{Dtype, routines};
    ///
    /// // Three structs of a number, its inverse and a status.
    /// let field = |offset| Layout::new(3, 1, 1).strides(3, 1, 1).offset(offset);
    /// let layouts = [("a", field(0)), ("inverse", field(1)), ("status", field(2))];
    /// let gpu = manymat::Gpu::new_blocking()?;
    /// let options = PlanOptions::new().shared_buffers().counted();
    /// let plan = gpu.plan_call_with(&routines::find("inv")?.call(), Dtype::F32, &layouts, options)?;
    ///
    /// let structs = gpu.upload(&[2.0_f32, 9.0, 9.0, 4.0, 9.0, 9.0, 8.0, 9.0, 9.0])?;
    /// let count = gpu.upload(&[2_u32])?;
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// let mut pass = encoder.begin_compute_pass(&Default::default());
    /// plan.record_ranges(&mut pass, &[structs.slice(..); 3], Count::In(count.slice(..)))?;
    /// drop(pass);
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.read_blocking::<f32>(&structs)?, [2.0, 0.5, 0.0, 4.0, 0.25, 0.0, 8.0, 9.0, 9.0]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn plan_call_with(
        &self,
        call: &Call,
        dtype: Dtype,
        layouts: &[(&str, Layout)],
        options: PlanOptions,
    ) -> Result<Plan> {
        self.load_counted(
            call.program_with(self.limits(), dtype, layouts, options)?.into(),
            options.is_counted,
        )
    }
}
