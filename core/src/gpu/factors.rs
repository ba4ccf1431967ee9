//! Plans for the Cholesky and LU factorisations, whose results are those of
//! [`Cholesky`](crate::Cholesky) and [`Lu`](crate::Lu). A `pivots` buffer holds min(m, n) `i32` a member
//! and a `status` buffer one, both packed from their start.

use wgpu::{Buffer, CommandEncoder};

use super::dense::{Operand, expect_shape, expect_square};
use super::program::Program;
use super::{Groups, Layout};
use crate::{Dtype, Gpu, Result, Scalar, Triangle};

/// Factors a batch into another buffer. See [`Gpu::plan_cholesky`].
#[derive(Debug)]
pub struct CholeskyPlan(Program);

/// Factors a batch where it lies. See [`Gpu::plan_cholesky_in_place`].
#[derive(Debug)]
pub struct CholeskyInPlacePlan(Program);

/// Factors a batch into other buffers. See [`Gpu::plan_lu`].
#[derive(Debug)]
pub struct LuPlan(Program);

/// Factors a batch where it lies. See [`Gpu::plan_lu_in_place`].
#[derive(Debug)]
pub struct LuInPlacePlan(Program);

impl Gpu {
    /// Plans the factorisation of one triangle of the positive definite matrices `a` into the same
    /// triangle of `factor`, whose other triangle becomes zeros.
    #[doc(alias = "potrf")]
    pub fn plan_cholesky<T: Scalar>(
        &self,
        a: impl Groups,
        triangle: Triangle,
        factor: impl Groups,
    ) -> Result<CholeskyPlan> {
        self.cholesky_program(T::DTYPE, Some(a.as_ref()), triangle, factor.as_ref())
            .map(CholeskyPlan)
    }

    /// Plans a factorisation that overwrites the matrices, both triangles, with their factors.
    pub fn plan_cholesky_in_place<T: Scalar>(
        &self,
        a: impl Groups,
        triangle: Triangle,
    ) -> Result<CholeskyInPlacePlan> {
        self.cholesky_program(T::DTYPE, None, triangle, a.as_ref()).map(CholeskyInPlacePlan)
    }

    /// Plans the factorisation of the m×n matrices `a` into the packed m×n `factors`.
    #[doc(alias = "getrf")]
    pub fn plan_lu<T: Scalar>(&self, a: impl Groups, factors: impl Groups) -> Result<LuPlan> {
        self.lu_program(T::DTYPE, Some(a.as_ref()), factors.as_ref()).map(LuPlan)
    }

    /// Plans a factorisation that overwrites the matrices with their packed factors.
    pub fn plan_lu_in_place<T: Scalar>(&self, a: impl Groups) -> Result<LuInPlacePlan> {
        self.lu_program(T::DTYPE, None, a.as_ref()).map(LuInPlacePlan)
    }

    pub(super) fn cholesky_program(
        &self,
        dtype: Dtype,
        a: Option<&[Layout]>,
        triangle: Triangle,
        factor: &[Layout],
    ) -> Result<Program> {
        let mut operands = Vec::from_iter(a.map(|a| Operand::input("a", dtype, a)));
        operands.extend([Operand::output("factor", dtype, factor), Operand::status(factor)]);
        self.plan_dense(dtype, &operands, |planner, views| {
            let (&[factor, status], a) = (views.last_chunk().expect("listed above"), views[0]);
            expect_square("Cholesky", a)?;
            expect_shape("factor", factor, a.rows, a.cols)?;
            planner.cholesky(a, triangle == Triangle::Upper, factor, status);
            Ok(())
        })
    }

    pub(super) fn lu_program(
        &self,
        dtype: Dtype,
        a: Option<&[Layout]>,
        factors: &[Layout],
    ) -> Result<Program> {
        let mut operands = Vec::from_iter(a.map(|a| Operand::input("a", dtype, a)));
        operands.extend([
            Operand::output("factors", dtype, factors),
            Operand::diagonals("pivots", Dtype::I32, factors).written(),
            Operand::status(factors),
        ]);
        self.plan_dense(dtype, &operands, |planner, views| {
            let (&[factors, pivots, status], a) =
                (views.last_chunk().expect("listed above"), views[0]);
            expect_shape("factors", factors, a.rows, a.cols)?;
            planner.lu(a, factors, pivots, status);
            Ok(())
        })
    }
}

impl CholeskyPlan {
    /// Reads one triangle of `a`; writes `factor` and `status` (one `i32` a member).
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        a: &Buffer,
        factor: &Buffer,
        status: &Buffer,
    ) -> Result<()> {
        self.0.record(encoder, &[a, factor, status])
    }
}

impl CholeskyInPlacePlan {
    /// Overwrites `a` with its factors; writes `status` (one `i32` a member).
    pub fn record(&self, encoder: &mut CommandEncoder, a: &Buffer, status: &Buffer) -> Result<()> {
        self.0.record(encoder, &[a, status])
    }
}

impl LuPlan {
    /// Reads `a`; writes `factors`, `pivots` (min(m, n) `i32` a member) and `status` (one).
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        a: &Buffer,
        factors: &Buffer,
        pivots: &Buffer,
        status: &Buffer,
    ) -> Result<()> {
        self.0.record(encoder, &[a, factors, pivots, status])
    }
}

impl LuInPlacePlan {
    /// Overwrites `a` with its factors; writes `pivots` and `status` as [`LuPlan::record`] does.
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        a: &Buffer,
        pivots: &Buffer,
        status: &Buffer,
    ) -> Result<()> {
        self.0.record(encoder, &[a, pivots, status])
    }
}
