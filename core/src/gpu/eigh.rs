//! The plan for the symmetric eigenproblem.

use manymat_shaders as shaders;
use wgpu::{Buffer, CommandEncoder};

use super::Layout;
use super::dense::{Operand, expect_shape};
use super::program::{Program, optional};
use crate::{Dtype, EighOptions, Gpu, Result, Scalar, Triangle};

/// Finds eigenvalues, and eigenvectors if it was made for them. See [`Gpu::plan_eigh`].
#[derive(Debug)]
pub struct EighPlan {
    plain: Program,
    with_statistics: Program,
    vectors: bool,
}

/// The buffers that an [`EighPlan`] writes, with the meanings of
/// [`SymmetricEigen`](crate::SymmetricEigen). All but the vectors are packed from their start.
#[derive(Clone, Copy, Debug)]
pub struct EighOutputs<'a> {
    values: &'a Buffer,
    status: &'a Buffer,
    vectors: Option<&'a Buffer>,
    statistics: Option<[&'a Buffer; 2]>,
}

impl<'a> EighOutputs<'a> {
    /// n values a member, and one `i32` of status.
    pub fn new(values: &'a Buffer, status: &'a Buffer) -> Self {
        Self { values, status, vectors: None, statistics: None }
    }

    /// The eigenvectors, for a plan that was made with their layout.
    #[must_use]
    pub fn vectors(self, vectors: &'a Buffer) -> Self {
        Self { vectors: Some(vectors), ..self }
    }

    /// Also each member's sweeps (one `u32`) and residual (one value).
    #[must_use]
    pub fn statistics(self, sweeps: &'a Buffer, residuals: &'a Buffer) -> Self {
        Self { statistics: Some([sweeps, residuals]), ..self }
    }
}

impl Gpu {
    /// Plans the eigenvalues of the symmetric n×n matrices `a`, and their eigenvectors as the
    /// columns of `vectors` if that layout is given.
    #[doc(alias = "syevj")]
    pub fn plan_eigh<T: Scalar>(
        &self,
        a: Layout,
        vectors: Option<Layout>,
        options: &EighOptions,
    ) -> Result<EighPlan> {
        Ok(EighPlan {
            plain: self.eigh_program(T::DTYPE, a, vectors, options, false)?,
            with_statistics: self.eigh_program(T::DTYPE, a, vectors, options, true)?,
            vectors: vectors.is_some(),
        })
    }

    /// Its buffers are a, values, status, then sweeps and residuals if any, then vectors if any.
    pub(super) fn eigh_program(
        &self,
        dtype: Dtype,
        a: Layout,
        vectors: Option<Layout>,
        options: &EighOptions,
        statistics: bool,
    ) -> Result<Program> {
        options.validate(a.rows, a.cols)?;
        let mut operands = vec![
            Operand::input("a", dtype, a),
            Operand::output("values", dtype, Layout::new(a.batch, 1, a.rows)),
            Operand::status(a.batch),
        ];
        if statistics {
            operands.push(Operand::report("sweeps", Dtype::U32, a.batch));
            operands.push(Operand::report("residuals", dtype, a.batch));
        }
        if let Some(vectors) = vectors {
            expect_shape("vectors", vectors, a.rows, a.cols)?;
            operands.push(Operand::output("vectors", dtype, vectors));
        }
        let tolerance = encode_tolerance(options.tolerance_for(dtype), dtype);
        let params = [options.sweep_limit(), tolerance, statistics.into()];
        self.plan_dense(dtype, &operands, &params, |target, scalar| {
            Some(if a.is_empty() {
                shaders::empty(target, scalar, statistics)
            } else {
                let upper = options.triangle == Triangle::Upper;
                shaders::jacobi(target, scalar, a.shape(), upper, vectors.map(|v| v.shape()))
            })
        })
    }
}

/// The tolerance as the fixed-point logarithm that `negligible` in `shared/rotation.wgsl` adds to
/// magnitudes. An eighth of an octave less allows for the error of those.
fn encode_tolerance(tolerance: f64, dtype: Dtype) -> u32 {
    let fraction_bits = if dtype == Dtype::F32 { 23.0_f64 } else { 20.0 };
    // The conversion saturates, at a bound below every magnitude.
    ((tolerance.log2() - 0.125) * fraction_bits.exp2()) as i32 as u32
}

impl EighPlan {
    /// Reads one triangle of `a`, and writes the outputs.
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        a: &Buffer,
        outputs: EighOutputs,
    ) -> Result<()> {
        let mut buffers = vec![a, outputs.values, outputs.status];
        buffers.extend(outputs.statistics.into_iter().flatten());
        buffers.extend(optional("vectors", self.vectors, outputs.vectors)?);
        let program =
            if outputs.statistics.is_some() { &self.with_statistics } else { &self.plain };
        program.record(encoder, &buffers)
    }
}
