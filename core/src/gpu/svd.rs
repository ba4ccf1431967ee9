//! The plan for the singular value decomposition.

use wgpu::{Buffer, CommandEncoder};

use super::dense::{Operand, expect_shape};
use super::program::{Program, optional};
use super::{Groups, Layout};
use crate::{Dtype, Gpu, Result, Scalar};

/// Finds singular values, and vectors if it was made for them. See [`Gpu::plan_svd`].
#[derive(Debug)]
pub struct SvdPlan {
    program: Program,
    vectors: bool,
}

/// The buffers that an [`SvdPlan`] writes, with the meanings of [`Svd`](crate::Svd). All but the
/// vectors are packed from their start.
#[derive(Clone, Copy, Debug)]
pub struct SvdOutputs<'a> {
    values: &'a Buffer,
    status: &'a Buffer,
    u: Option<&'a Buffer>,
    vh: Option<&'a Buffer>,
}

impl<'a> SvdOutputs<'a> {
    /// min(m, n) real values a member, and one `i32` of status.
    pub fn new(values: &'a Buffer, status: &'a Buffer) -> Self {
        Self { values, status, u: None, vh: None }
    }

    /// U and Vᴴ, for a plan that was made with their layouts.
    #[must_use]
    pub fn vectors(self, u: &'a Buffer, vh: &'a Buffer) -> Self {
        Self { u: Some(u), vh: Some(vh), ..self }
    }
}

impl Gpu {
    /// Plans the reduced decomposition of the m×n matrices `a`. With k = min(m, n), `u` is m×k and
    /// `vh` is k×n.
    #[doc(alias = "gesvd", alias = "gesvdj")]
    pub fn plan_svd<T: Scalar>(
        &self,
        a: impl Groups,
        u: impl Groups,
        vh: impl Groups,
    ) -> Result<SvdPlan> {
        let program = self.svd_program(T::DTYPE, a.as_ref(), Some([u.as_ref(), vh.as_ref()]))?;
        Ok(SvdPlan { program, vectors: true })
    }

    /// As [`plan_svd`](Self::plan_svd), without the vectors, and faster for it.
    pub fn plan_svdvals<T: Scalar>(&self, a: impl Groups) -> Result<SvdPlan> {
        Ok(SvdPlan { program: self.svd_program(T::DTYPE, a.as_ref(), None)?, vectors: false })
    }

    /// Its buffers are a, values, status, and then u and vh if there are any.
    pub(super) fn svd_program(
        &self,
        dtype: Dtype,
        a: &[Layout],
        vectors: Option<[&[Layout]; 2]>,
    ) -> Result<Program> {
        let mut operands = vec![
            Operand::input("a", dtype, a),
            Operand::diagonals("values", dtype.real(), a).written(),
            Operand::status(a),
        ];
        let named = ["u", "vh"].into_iter().zip(vectors.into_iter().flatten());
        operands.extend(named.map(|(name, groups)| Operand::output(name, dtype, groups)));
        self.plan_dense(dtype, &operands, |planner, views| {
            let (a, vectors) = (views[0], <[_; 2]>::try_from(&views[3..]).ok());
            if let Some([u, vh]) = vectors {
                expect_shape("u", u, a.rows, a.rows.min(a.cols))?;
                expect_shape("vh", vh, u.cols, a.cols)?;
            }
            planner.svd(a, views[1], vectors, views[2]);
            Ok(())
        })
    }
}

impl SvdPlan {
    /// Reads `a`, and writes the outputs.
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        a: &Buffer,
        outputs: SvdOutputs,
    ) -> Result<()> {
        let mut buffers = vec![a, outputs.values, outputs.status];
        buffers.extend(optional("vectors", self.vectors, outputs.u)?.into_iter().chain(outputs.vh));
        self.program.record(encoder, &buffers)
    }
}
