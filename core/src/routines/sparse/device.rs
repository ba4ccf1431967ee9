//! Plans for a sparse matrix times a dense one.

use wgpu::Buffer;

use crate::exec::wgpu::{Encoder, Gpu, Plan};
use crate::plan::Layout;
use crate::plan::segments::{CsrAnalysis, CsrTranspose, SparseLayout, expect_rows};
use crate::{Pattern, Real, Result};

/// Multiplies matrices of one sparse pattern by dense ones. See [`Gpu::plan_spmm`].
#[derive(Debug)]
pub struct SpmmPlan {
    plan: Plan,
    /// The offsets or the schedule, the columns and the order.
    pattern: [Buffer; 3],
}

/// Multiplies a sparse matrix that is on the device by a dense one. See [`Gpu::plan_spmm_csr`].
#[derive(Debug)]
pub struct SpmmCsrPlan(Plan);

/// Validates and analyses a sparse pattern that is on the device, and keeps the analysis. See
/// [`Gpu::plan_csr_analysis`].
#[derive(Debug)]
pub struct CsrAnalysisPlan {
    plan: Plan,
    analysis: CsrAnalysis,
    schedule: Buffer,
}

/// Multiplies a sparse matrix whose pattern the device has analysed by a dense one. See
/// [`Gpu::plan_spmm_analysed`].
#[derive(Debug)]
pub struct SpmmAnalysedPlan {
    plan: Plan,
    /// Unless the product takes the offsets.
    schedule: Option<Buffer>,
}

/// Transposes a sparse pattern that is on the device. See [`Gpu::plan_csr_transpose`].
#[derive(Debug)]
pub struct CsrTransposePlan(Plan);

/// A sparse matrix on the device, in CSR form.
#[derive(Clone, Copy, Debug)]
pub struct CsrBuffers<'a> {
    /// One `u32` for each row, and one more: row i has the entries from offset i to offset i + 1.
    pub offsets: &'a Buffer,
    /// One `u32` for each entry.
    pub columns: &'a Buffer,
    /// One value for each entry.
    pub values: &'a Buffer,
}

impl Gpu {
    /// Plans C = α·A·B + β·C for any A of this pattern, which the plan analyses and keeps. For Aᵀ,
    /// give it [`Pattern::transposed`].
    ///
    /// B and C are one matrix each, of any width and with any strides; packed rows are fastest.
    /// With β = 0, C is not read.
    #[doc(alias = "csrmm", alias = "csrmv", alias = "spmv")]
    pub fn plan_spmm<T: Real>(
        &self,
        alpha: T,
        a: &Pattern,
        b: Layout,
        beta: T,
        c: Layout,
    ) -> Result<SpmmPlan> {
        expect_rows(a.shape(), b, c)?;
        let factors = [alpha.into(), beta.into()];
        let product = SparseLayout::new(T::DTYPE, a.columns().len(), [b, c], factors)?;
        let (program, schedule) = product.program_for(self.limits(), a)?;
        let mut rows = self.upload(a.offsets())?;
        if let Some(schedule) = schedule {
            let words = self.buffer::<u32>(schedule.words())?;
            self.load(schedule.program(self.limits()))?
                .submit(&[&rows, &words].map(std::slice::from_ref))?;
            rows = words;
        }
        Ok(SpmmPlan {
            plan: self.load(program)?,
            pattern: [rows, self.upload(a.columns())?, self.upload(a.order().unwrap_or_default())?],
        })
    }

    /// As [`plan_spmm`](Self::plan_spmm), for an A of this many entries whose pattern is on the
    /// device, and may change between runs. It has as many rows as C, and as many columns as B has
    /// rows.
    pub fn plan_spmm_csr<T: Real>(
        &self,
        alpha: T,
        entries: usize,
        b: Layout,
        beta: T,
        c: Layout,
    ) -> Result<SpmmCsrPlan> {
        let product = SparseLayout::new(T::DTYPE, entries, [b, c], [alpha.into(), beta.into()])?;
        self.load(product.program(self.limits(), None, true)?).map(SpmmCsrPlan)
    }

    /// Plans the analysis of a pattern of this shape and this many entries that is on the device, for the
    /// products of [`plan_spmm_analysed`](Self::plan_spmm_analysed). Nothing is read back.
    ///
    /// `longest_row` is the most entries that a row may have, if you know it. Up to 509, it saves each product
    /// the dispatches that sum long rows.
    ///
    /// ```
    /// use manymat::gpu::{CsrBuffers, Layout};
    ///
    /// let gpu = manymat::Gpu::new_blocking()?;
    /// let (offsets, columns) = (&gpu.upload(&[0_u32, 2, 3])?, &gpu.upload(&[0_u32, 1, 1])?);
    /// let a = CsrBuffers { offsets, columns, values: &gpu.upload(&[1.0_f32, 2.0, 3.0])? };
    /// let (x, y, status) = (gpu.upload(&[1.0_f32, 10.0])?, gpu.buffer::<f32>(2)?, gpu.buffer::<i32>(1)?);
    ///
    /// let (analysis, vector) = (gpu.plan_csr_analysis([2, 2], 3, None)?, Layout::new(1, 2, 1));
    /// let product = gpu.plan_spmm_analysed(1.0_f32, &analysis, vector, 0.0, vector)?;
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// analysis.record(&mut encoder, offsets, columns, &status)?;
    /// product.record(&mut encoder, a, &x, &y)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.read_blocking::<i32>(&status)?, [0]);
    /// assert_eq!(gpu.read_blocking::<f32>(&y)?, [21.0, 30.0]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn plan_csr_analysis(
        &self,
        shape: [usize; 2],
        entries: usize,
        longest_row: Option<usize>,
    ) -> Result<CsrAnalysisPlan> {
        let analysis = CsrAnalysis::new(self.limits(), shape, entries, longest_row)?;
        Ok(CsrAnalysisPlan {
            plan: self.load(analysis.program(self.limits()))?,
            schedule: self.buffer::<u32>(analysis.schedule_words())?,
            analysis,
        })
    }

    /// As [`plan_spmm`](Self::plan_spmm), for the pattern that `a` has last analysed whenever the product runs.
    /// `a` is a plan of this device. Products of any types and widths may share it.
    pub fn plan_spmm_analysed<T: Real>(
        &self,
        alpha: T,
        a: &CsrAnalysisPlan,
        b: Layout,
        beta: T,
        c: Layout,
    ) -> Result<SpmmAnalysedPlan> {
        let factors = [alpha.into(), beta.into()];
        let (program, is_scheduled) =
            a.analysis.product(self.limits(), T::DTYPE, [b, c], factors)?;
        let schedule = is_scheduled.then(|| a.schedule.clone());
        Ok(SpmmAnalysedPlan { plan: self.load(program)?, schedule })
    }

    /// Plans [`Pattern::transposed`] for a pattern of this shape and this many entries that is on the device.
    #[doc(alias = "csr2csc")]
    pub fn plan_csr_transpose(
        &self,
        shape: [usize; 2],
        entries: usize,
    ) -> Result<CsrTransposePlan> {
        let transpose = CsrTranspose::new(self.limits(), shape, entries)?;
        self.load(transpose.program(self.limits())).map(CsrTransposePlan)
    }
}

impl SpmmPlan {
    /// Updates `c`. There is one of A's `values` for each entry, in the order in which the entries
    /// were given.
    pub fn record(
        &self,
        encoder: &mut dyn Encoder,
        values: &Buffer,
        b: &Buffer,
        c: &Buffer,
    ) -> Result<()> {
        let [offsets, columns, order] = &self.pattern;
        self.plan.record(encoder, &[b, offsets, columns, c, values, order])
    }

    /// The device memory that this plan holds for its pattern and for partial results.
    pub fn scratch_bytes(&self) -> u64 {
        self.plan.scratch_bytes() + self.pattern.iter().map(Buffer::size).sum::<u64>()
    }
}

impl SpmmCsrPlan {
    /// Updates `c`, and writes `status` as [`ReducePlan::record`](crate::gpu::ReducePlan::record) does,
    /// with the columns as its indices.
    pub fn record(
        &self,
        encoder: &mut dyn Encoder,
        CsrBuffers { offsets, columns, values }: CsrBuffers,
        b: &Buffer,
        c: &Buffer,
        status: &Buffer,
    ) -> Result<()> {
        // The program never looks at what stands in for the order.
        self.0.record(encoder, &[b, offsets, columns, c, values, columns, status])
    }

    /// The device memory that this plan holds for partial results.
    pub fn scratch_bytes(&self) -> u64 {
        self.0.scratch_bytes()
    }
}

impl CsrAnalysisPlan {
    /// Replaces the analysis, and writes `status` as [`SpmmCsrPlan::record`] does, plus 4 if a row is longer than
    /// the plan allows. The products' results are then unspecified, as they are if offsets fall.
    pub fn record(
        &self,
        encoder: &mut dyn Encoder,
        offsets: &Buffer,
        columns: &Buffer,
        status: &Buffer,
    ) -> Result<()> {
        self.plan.record(encoder, &[offsets, columns, &self.schedule, status])
    }

    /// The device memory that this plan holds for the analysis and for partial results.
    pub fn scratch_bytes(&self) -> u64 {
        self.plan.scratch_bytes() + self.schedule.size()
    }
}

impl SpmmAnalysedPlan {
    /// Updates `c`. The result is unspecified unless the offsets are those that were last analysed. The columns
    /// and the values may have changed since, and a column that is out of range counts as the last.
    pub fn record(
        &self,
        encoder: &mut dyn Encoder,
        CsrBuffers { offsets, columns, values }: CsrBuffers,
        b: &Buffer,
        c: &Buffer,
    ) -> Result<()> {
        let rows = self.schedule.as_ref().unwrap_or(offsets);
        // The program never looks at what stands in for the order.
        self.plan.record(encoder, &[b, rows, columns, c, values, columns])
    }

    /// The device memory that this plan holds for partial results.
    pub fn scratch_bytes(&self) -> u64 {
        self.plan.scratch_bytes()
    }
}

impl CsrTransposePlan {
    /// Writes the transpose's offsets and columns, and its [`order`](Pattern::order): the place of each of its entries
    /// among the pattern's. Entries that lie in no row come last, and in no row again. `status` is as
    /// [`SpmmCsrPlan::record`] writes it.
    pub fn record(
        &self,
        encoder: &mut dyn Encoder,
        [offsets, columns]: [&Buffer; 2],
        [new_offsets, new_columns, order]: [&Buffer; 3],
        status: &Buffer,
    ) -> Result<()> {
        // The program never looks at what stands in for the pattern's own order.
        self.0
            .record(encoder, &[offsets, columns, columns, new_offsets, new_columns, order, status])
    }

    /// The device memory that this plan holds for partial results.
    pub fn scratch_bytes(&self) -> u64 {
        self.0.scratch_bytes()
    }
}
