//! Plans for the reductions to tridiagonal and bidiagonal form. The packed forms are those of
//! [`Tridiagonal`](crate::Tridiagonal) and [`Bidiagonal`](crate::Bidiagonal).

use wgpu::{Buffer, CommandEncoder};

use super::dense::{Operand, expect_shape, expect_square, listed};
use super::program::Program;
use super::routines::Condensed;
use super::{ApplyQPlan, FormQPlan, Groups, Layout};
use crate::backend::Chain;
use crate::{Dtype, Gpu, Result, Scalar, Side, Transpose, Triangle};

/// Reduces a batch to tridiagonal form. See [`Gpu::plan_tridiagonal`].
#[derive(Debug)]
pub struct TridiagonalPlan(Program);

/// Reduces a batch to bidiagonal form. See [`Gpu::plan_bidiagonal`].
#[derive(Debug)]
pub struct BidiagonalPlan(Program);

/// The buffers that both reductions write. All but the factors are packed from their start.
#[derive(Clone, Copy, Debug)]
pub struct BandOutputs<'a>([&'a Buffer; 4]);

impl<'a> BandOutputs<'a> {
    /// With k = min(m, n), a member has k real values in `diagonal`, k − 1 in `off_diagonal`, and one
    /// `i32` of status.
    pub fn new(
        factors: &'a Buffer,
        diagonal: &'a Buffer,
        off_diagonal: &'a Buffer,
        status: &'a Buffer,
    ) -> Self {
        Self([factors, diagonal, off_diagonal, status])
    }
}

impl Gpu {
    /// Plans the reduction of one `triangle` of the symmetric or Hermitian n×n matrices `a` into the
    /// packed n×n `factors`.
    #[doc(alias = "sytrd", alias = "hetrd")]
    pub fn plan_tridiagonal<T: Scalar>(
        &self,
        a: impl Groups,
        triangle: Triangle,
        factors: impl Groups,
    ) -> Result<TridiagonalPlan> {
        self.tridiagonal_program(T::DTYPE, a.as_ref(), triangle, factors.as_ref())
            .map(TridiagonalPlan)
    }

    /// Plans forming the n×n Q of such `factors`.
    #[doc(alias = "orgtr", alias = "ungtr")]
    pub fn plan_form_tridiagonal_q<T: Scalar>(
        &self,
        factors: impl Groups,
        triangle: Triangle,
        q: impl Groups,
    ) -> Result<FormQPlan> {
        let chain = Chain::Tridiagonal(triangle);
        self.form_q_program(T::DTYPE, chain, factors.as_ref(), q.as_ref()).map(FormQPlan)
    }

    /// Plans multiplying by that Q, as [`plan_apply_q`](Self::plan_apply_q) does.
    #[doc(alias = "ormtr", alias = "unmtr")]
    pub fn plan_apply_tridiagonal_q<T: Scalar>(
        &self,
        factors: impl Groups,
        triangle: Triangle,
        side: Side,
        transpose: Transpose,
        c: impl Groups,
        product: impl Groups,
    ) -> Result<ApplyQPlan> {
        let groups = [factors.as_ref(), c.as_ref(), product.as_ref()];
        self.apply_q_program(T::DTYPE, Chain::Tridiagonal(triangle), side, transpose, groups)
            .map(ApplyQPlan)
    }

    /// Plans the reduction of the m×n matrices `a` into the packed m×n `factors`.
    #[doc(alias = "gebrd")]
    pub fn plan_bidiagonal<T: Scalar>(
        &self,
        a: impl Groups,
        factors: impl Groups,
    ) -> Result<BidiagonalPlan> {
        self.bidiagonal_program(T::DTYPE, a.as_ref(), factors.as_ref()).map(BidiagonalPlan)
    }

    /// Plans forming Q from such `factors` and the τ of Q. `q` has m rows, and min(m, n) to m columns.
    #[doc(alias = "orgbr", alias = "ungbr")]
    pub fn plan_form_bidiagonal_q<T: Scalar>(
        &self,
        factors: impl Groups,
        q: impl Groups,
    ) -> Result<FormQPlan> {
        self.form_q_program(T::DTYPE, Chain::BidiagonalQ, factors.as_ref(), q.as_ref())
            .map(FormQPlan)
    }

    /// Plans forming Pᴴ from such `factors` and the τ of P. `ph` has n columns, and min(m, n) to n rows.
    #[doc(alias = "orgbr", alias = "ungbr")]
    pub fn plan_form_bidiagonal_ph<T: Scalar>(
        &self,
        factors: impl Groups,
        ph: impl Groups,
    ) -> Result<FormQPlan> {
        self.form_q_program(T::DTYPE, Chain::BidiagonalP, factors.as_ref(), ph.as_ref())
            .map(FormQPlan)
    }

    /// Its buffers are a, those of [`BandOutputs`], and τ.
    pub(super) fn tridiagonal_program(
        &self,
        dtype: Dtype,
        a: &[Layout],
        triangle: Triangle,
        factors: &[Layout],
    ) -> Result<Program> {
        let mut operands = band_operands(dtype, a, factors);
        operands.push(Operand::off_diagonals("tau", dtype, a).written());
        self.plan_dense(dtype, &operands, |planner, views| {
            expect_square("the tridiagonal reduction", views[0])?;
            // The upper triangle is the lower one with every order reversed.
            let [a, factors, diagonal, off_diagonal, status, tau] =
                listed(views).map(|view| view.reversed_if(triangle == Triangle::Upper));
            expect_shape("factors", factors, a.rows, a.cols)?;
            planner.tridiagonal(a, Condensed { factors, diagonal, off_diagonal, status }, tau);
            Ok(())
        })
    }

    /// Its buffers are a, those of [`BandOutputs`], and the τ of Q and of P.
    pub(super) fn bidiagonal_program(
        &self,
        dtype: Dtype,
        a: &[Layout],
        factors: &[Layout],
    ) -> Result<Program> {
        let mut operands = band_operands(dtype, a, factors);
        operands
            .extend(["tau_q", "tau_p"].map(|name| Operand::diagonals(name, dtype, a).written()));
        self.plan_dense(dtype, &operands, |planner, views| {
            let [a, factors, diagonal, off_diagonal, status, tau_q, tau_p] = listed(views);
            expect_shape("factors", factors, a.rows, a.cols)?;
            let wide = a.rows < a.cols;
            let [a, factors] = [a, factors].map(|view| view.adjoint_if(wide));
            let taus = if wide { [tau_p, tau_q] } else { [tau_q, tau_p] };
            planner.bidiagonal(a, Condensed { factors, diagonal, off_diagonal, status }, taus);
            Ok(())
        })
    }
}

fn band_operands(dtype: Dtype, a: &[Layout], factors: &[Layout]) -> Vec<Operand> {
    vec![
        Operand::input("a", dtype, a),
        Operand::output("factors", dtype, factors),
        Operand::diagonals("diagonal", dtype.real(), a).written(),
        Operand::off_diagonals("off_diagonal", dtype.real(), a).written(),
        Operand::status(a),
    ]
}

impl TridiagonalPlan {
    /// Reads one triangle of `a`; writes the outputs, and `tau` (n − 1 values a member).
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        a: &Buffer,
        outputs: BandOutputs,
        tau: &Buffer,
    ) -> Result<()> {
        self.0.record(encoder, &[&[a][..], &outputs.0, &[tau]].concat())
    }
}

impl BidiagonalPlan {
    /// Reads `a`; writes the outputs, and `tau_q` and `tau_p` (min(m, n) values a member each).
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        a: &Buffer,
        outputs: BandOutputs,
        tau_q: &Buffer,
        tau_p: &Buffer,
    ) -> Result<()> {
        self.0.record(encoder, &[&[a][..], &outputs.0, &[tau_q, tau_p]].concat())
    }
}
