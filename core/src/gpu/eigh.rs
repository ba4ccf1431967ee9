//! The plan for the symmetric or Hermitian eigenproblem.

use wgpu::{Buffer, CommandEncoder};

use super::dense::{Operand, expect_shape};
use super::program::{Program, optional};
use super::routines::Eigenproblem;
use super::{Groups, Layout};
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
    /// n real values a member, and one `i32` of status.
    pub fn new(values: &'a Buffer, status: &'a Buffer) -> Self {
        Self { values, status, vectors: None, statistics: None }
    }

    /// The eigenvectors, for a plan that was made with their layout.
    #[must_use]
    pub fn vectors(self, vectors: &'a Buffer) -> Self {
        Self { vectors: Some(vectors), ..self }
    }

    /// Also each member's sweeps (one `u32`) and residual (one real value).
    #[must_use]
    pub fn statistics(self, sweeps: &'a Buffer, residuals: &'a Buffer) -> Self {
        Self { statistics: Some([sweeps, residuals]), ..self }
    }
}

impl Gpu {
    /// Plans the eigenvalues of the symmetric or Hermitian n×n matrices `a`, and their eigenvectors
    /// as the columns of `vectors`.
    #[doc(alias = "syev", alias = "heev", alias = "syevj", alias = "heevj")]
    pub fn plan_eigh<T: Scalar>(
        &self,
        a: impl Groups,
        vectors: impl Groups,
        options: &EighOptions,
    ) -> Result<EighPlan> {
        self.eigh_plan(T::DTYPE, a.as_ref(), Some(vectors.as_ref()), options)
    }

    /// As [`plan_eigh`](Self::plan_eigh), without the vectors, and faster for it.
    pub fn plan_eigvalsh<T: Scalar>(
        &self,
        a: impl Groups,
        options: &EighOptions,
    ) -> Result<EighPlan> {
        self.eigh_plan(T::DTYPE, a.as_ref(), None, options)
    }

    fn eigh_plan(
        &self,
        dtype: Dtype,
        a: &[Layout],
        vectors: Option<&[Layout]>,
        options: &EighOptions,
    ) -> Result<EighPlan> {
        Ok(EighPlan {
            plain: self.eigh_program(dtype, a, vectors, options, false)?,
            with_statistics: self.eigh_program(dtype, a, vectors, options, true)?,
            vectors: vectors.is_some(),
        })
    }

    /// Its buffers are a, values, status, then sweeps and residuals if any, then vectors if any.
    pub(super) fn eigh_program(
        &self,
        dtype: Dtype,
        a: &[Layout],
        vectors: Option<&[Layout]>,
        options: &EighOptions,
        statistics: bool,
    ) -> Result<Program> {
        let mut operands = vec![
            Operand::input("a", dtype, a),
            Operand::diagonals("values", dtype.real(), a).written(),
            Operand::status(a),
        ];
        if statistics {
            operands.push(Operand::report("sweeps", Dtype::U32, a));
            operands.push(Operand::report("residuals", dtype.real(), a));
        }
        operands.extend(vectors.map(|vectors| Operand::output("vectors", dtype, vectors)));
        self.plan_dense(dtype, &operands, |planner, views| {
            let (a, vectors) = (views[0], vectors.and(views.last().copied()));
            options.validate(a.rows as usize, a.cols as usize)?;
            vectors.map_or(Ok(()), |vectors| expect_shape("vectors", vectors, a.rows, a.cols))?;
            planner.eigh(&Eigenproblem {
                a,
                upper: options.triangle == Triangle::Upper,
                values: views[1],
                vectors,
                status: views[2],
                statistics: statistics.then(|| [views[3], views[4]]),
                max_sweeps: options.sweep_limit(),
                tolerance: options.tolerance_for(dtype),
                needs_jacobi: options.needs_jacobi(),
            });
            Ok(())
        })
    }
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
