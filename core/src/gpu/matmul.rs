//! The plan for the matrix product.

use wgpu::{Buffer, CommandEncoder};

use super::dense::{Operand, expect_shape, listed};
use super::program::Program;
use super::{Groups, Layout};
use crate::{Dtype, Gpu, Result, Scalar};

/// Multiplies two batches. See [`Gpu::plan_matmul`].
#[derive(Debug)]
pub struct MatmulPlan(Program);

impl Gpu {
    /// Plans the m×n `product` of the m×k matrices `a` and the k×n matrices `b`. For a transposed
    /// operand, pass its [`transposed`](Layout::transposed) layout, and for its adjoint make that
    /// [`conjugated`](Layout::conjugated). An operand of one member serves all members of the product.
    #[doc(alias = "gemm")]
    pub fn plan_matmul<T: Scalar>(
        &self,
        a: impl Groups,
        b: impl Groups,
        product: impl Groups,
    ) -> Result<MatmulPlan> {
        self.matmul_program(T::DTYPE, a.as_ref(), b.as_ref(), product.as_ref()).map(MatmulPlan)
    }

    pub(super) fn matmul_program(
        &self,
        dtype: Dtype,
        a: &[Layout],
        b: &[Layout],
        product: &[Layout],
    ) -> Result<Program> {
        let operands = [
            Operand::input("a", dtype, a).broadcast(product),
            Operand::input("b", dtype, b).broadcast(product),
            Operand::output("product", dtype, product),
            Operand::status(product),
        ];
        self.plan_dense(dtype, &operands, |planner, views| {
            let [a, b, product, status] = listed(views);
            expect_shape("b", b, a.cols, b.cols)?;
            expect_shape("product", product, a.rows, b.cols)?;
            planner.matmul(a, b, product, status);
            Ok(())
        })
    }
}

impl MatmulPlan {
    /// Reads `a` and `b`, which may be one buffer; writes `product` and `status` (one `i32` a member).
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        a: &Buffer,
        b: &Buffer,
        product: &Buffer,
        status: &Buffer,
    ) -> Result<()> {
        self.0.record(encoder, &[a, b, product, status])
    }
}
