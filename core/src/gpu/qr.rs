//! Plans for Householder QR. The packed form is that of [`Qr`](crate::Qr). A `tau` buffer holds
//! min(m, n) values a member and a `status` buffer one `i32`, both packed from their start.

use manymat_shaders::View;
use wgpu::{Buffer, CommandEncoder};

use super::dense::{Operand, expect_shape, expect_square, listed};
use super::program::Program;
use super::routines::Reflectors;
use super::{Groups, Layout};
use crate::backend::Chain;
use crate::error::ensure;
use crate::{Dtype, Gpu, Result, Scalar, Side, Transpose, Triangle};

/// Factors a batch into other buffers. See [`Gpu::plan_qr`].
#[derive(Debug)]
pub struct QrPlan(Program);

/// Factors a batch where it lies. See [`Gpu::plan_qr_in_place`].
#[derive(Debug)]
pub struct QrInPlacePlan(Program);

/// Forms Q. See [`Gpu::plan_form_q`].
#[derive(Debug)]
pub struct FormQPlan(pub(super) Program);

/// Forms R. See [`Gpu::plan_form_r`].
#[derive(Debug)]
pub struct FormRPlan(Program);

/// Multiplies by Q, Qᵀ or Qᴴ. See [`Gpu::plan_apply_q`].
#[derive(Debug)]
pub struct ApplyQPlan(pub(super) Program);

impl Gpu {
    /// Plans the factorisation of the m×n matrices `a` into the packed m×n `factors`.
    #[doc(alias = "geqrf")]
    pub fn plan_qr<T: Scalar>(&self, a: impl Groups, factors: impl Groups) -> Result<QrPlan> {
        self.qr_program(T::DTYPE, Some(a.as_ref()), factors.as_ref()).map(QrPlan)
    }

    /// Plans a factorisation that overwrites the matrices with their packed factors.
    pub fn plan_qr_in_place<T: Scalar>(&self, a: impl Groups) -> Result<QrInPlacePlan> {
        self.qr_program(T::DTYPE, None, a.as_ref()).map(QrInPlacePlan)
    }

    /// Plans forming the first columns of Q from m×n `factors`. `q` has m rows, and min(m, n)
    /// columns for the reduced Q or up to m for the complete one.
    #[doc(alias = "orgqr", alias = "ungqr")]
    pub fn plan_form_q<T: Scalar>(
        &self,
        factors: impl Groups,
        q: impl Groups,
    ) -> Result<FormQPlan> {
        self.form_q_program(T::DTYPE, Chain::Qr, factors.as_ref(), q.as_ref()).map(FormQPlan)
    }

    /// Plans copying R out of m×n `factors`, with zeros below its diagonal. `r` has n columns, and
    /// min(m, n) rows for the reduced R or up to m for the complete one.
    pub fn plan_form_r<T: Scalar>(
        &self,
        factors: impl Groups,
        r: impl Groups,
    ) -> Result<FormRPlan> {
        self.form_r_program(T::DTYPE, factors.as_ref(), r.as_ref()).map(FormRPlan)
    }

    /// Plans multiplying `c` by the m×m Q of m×n `factors`, or by Qᵀ or Qᴴ, into `product`, which
    /// has the shape of `c`.
    #[doc(alias = "ormqr", alias = "unmqr")]
    pub fn plan_apply_q<T: Scalar>(
        &self,
        factors: impl Groups,
        side: Side,
        transpose: Transpose,
        c: impl Groups,
        product: impl Groups,
    ) -> Result<ApplyQPlan> {
        let groups = [factors.as_ref(), c.as_ref(), product.as_ref()];
        self.apply_q_program(T::DTYPE, Chain::Qr, side, transpose, groups).map(ApplyQPlan)
    }

    pub(super) fn qr_program(
        &self,
        dtype: Dtype,
        a: Option<&[Layout]>,
        factors: &[Layout],
    ) -> Result<Program> {
        let mut operands = Vec::from_iter(a.map(|a| Operand::input("a", dtype, a)));
        operands.extend([
            Operand::output("factors", dtype, factors),
            Operand::diagonals("tau", dtype, factors).written(),
            Operand::status(factors),
        ]);
        self.plan_dense(dtype, &operands, |planner, views| {
            let (&[factors, tau, status], a) =
                (views.last_chunk().expect("listed above"), views[0]);
            expect_shape("factors", factors, a.rows, a.cols)?;
            planner.qr(a, factors, tau, status);
            Ok(())
        })
    }

    pub(super) fn form_q_program(
        &self,
        dtype: Dtype,
        chain: Chain,
        factors: &[Layout],
        q: &[Layout],
    ) -> Result<Program> {
        let of_p = chain == Chain::BidiagonalP;
        let (name, inner) = if of_p { ("ph", "rows") } else { ("q", "columns") };
        let operands = [
            Operand::input("factors", dtype, factors),
            taus(chain, dtype, factors),
            Operand::output(name, dtype, q),
            Operand::status(factors),
        ];
        self.plan_dense(dtype, &operands, |planner, views| {
            let [factors, tau, q, status] = listed(views);
            let (rows, cols) = if of_p { (q.rows, factors.cols) } else { (factors.rows, q.cols) };
            expect_shape(name, q, rows, cols)?;
            let (reflectors, reversed) = reflectors(chain, factors, tau)?;
            let q = q.adjoint_if(of_p).reversed_if(reversed);
            check_inner_size(name, inner, q.cols, reflectors.factors)?;
            planner.apply_q(reflectors, None, q, status);
            Ok(())
        })
    }

    pub(super) fn form_r_program(
        &self,
        dtype: Dtype,
        factors: &[Layout],
        r: &[Layout],
    ) -> Result<Program> {
        let operands = [Operand::input("factors", dtype, factors), Operand::output("r", dtype, r)];
        self.plan_dense(dtype, &operands, |planner, views| {
            let [factors, r] = listed(views);
            expect_shape("r", r, r.rows, factors.cols)?;
            check_inner_size("r", "rows", r.rows, factors)?;
            planner.form_r(factors, r);
            Ok(())
        })
    }

    pub(super) fn apply_q_program(
        &self,
        dtype: Dtype,
        chain: Chain,
        side: Side,
        transpose: Transpose,
        [factors, c, product]: [&[Layout]; 3],
    ) -> Result<Program> {
        let operands = [
            Operand::input("factors", dtype, factors),
            taus(chain, dtype, factors),
            Operand::input("c", dtype, c),
            Operand::output("product", dtype, product),
            Operand::status(factors),
        ];
        self.plan_dense(dtype, &operands, |planner, views| {
            let [factors, tau, c, product, status] = listed(views);
            side.validate(factors.rows as usize, c.rows as usize, c.cols as usize)?;
            expect_shape("product", product, c.rows, c.cols)?;
            // Qᵀ is the adjoint of the Q of the conjugates.
            let [factors, tau] =
                [factors, tau].map(|x| x.conjugated_if(transpose == Transpose::Yes));
            let (reflectors, reversed) = reflectors(chain, factors, tau)?;
            // C·Q = (Qᴴ·Cᴴ)ᴴ
            let right = side == Side::Right;
            let [c, product] = [c, product].map(|x| x.adjoint_if(right).reversed_if(reversed));
            let c = (c, right != (transpose != Transpose::No));
            planner.apply_q(reflectors, Some(c), product, status);
            Ok(())
        })
    }
}

fn taus(chain: Chain, dtype: Dtype, factors: &[Layout]) -> Operand {
    match chain {
        Chain::Tridiagonal(_) => Operand::off_diagonals("tau", dtype, factors),
        _ => Operand::diagonals("tau", dtype, factors),
    }
}

/// A chain as columns that run downwards, and whether rows and columns were reversed to make it so.
fn reflectors(chain: Chain, factors: View, tau: View) -> Result<(Reflectors, bool)> {
    if let Chain::Tridiagonal(_) = chain {
        expect_square("the Q of a tridiagonal form", factors)?;
    }
    let offset = chain.offset(factors.rows as usize, factors.cols as usize) as u32;
    let reversed = chain == Chain::Tridiagonal(Triangle::Upper);
    let factors = factors.adjoint_if(chain == Chain::BidiagonalP);
    let [factors, tau] = [factors, tau].map(|view| view.reversed_if(reversed));
    Ok((Reflectors { factors, tau, offset }, reversed))
}

/// Checks the columns of a Q, or the rows of an R.
fn check_inner_size(name: &str, what: &str, size: u32, factors: View) -> Result<()> {
    let (least, most) = (factors.rows.min(factors.cols), factors.rows);
    ensure!(
        (least..=most).contains(&size),
        Input,
        "{name} needs {least} to {most} {what}, not {size}"
    );
    Ok(())
}

impl QrPlan {
    /// Reads `a`; writes `factors`, `tau` (min(m, n) values a member) and `status` (one `i32`).
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        a: &Buffer,
        factors: &Buffer,
        tau: &Buffer,
        status: &Buffer,
    ) -> Result<()> {
        self.0.record(encoder, &[a, factors, tau, status])
    }
}

impl QrInPlacePlan {
    /// Overwrites `a` with its factors; writes `tau` and `status` as [`QrPlan::record`] does.
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        a: &Buffer,
        tau: &Buffer,
        status: &Buffer,
    ) -> Result<()> {
        self.0.record(encoder, &[a, tau, status])
    }
}

impl FormQPlan {
    /// Reads `factors` and `tau`; writes `q` and `status` (one `i32` a member).
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        factors: &Buffer,
        tau: &Buffer,
        q: &Buffer,
        status: &Buffer,
    ) -> Result<()> {
        self.0.record(encoder, &[factors, tau, q, status])
    }
}

impl FormRPlan {
    /// Reads `factors`; writes `r`.
    pub fn record(&self, encoder: &mut CommandEncoder, factors: &Buffer, r: &Buffer) -> Result<()> {
        self.0.record(encoder, &[factors, r])
    }
}

impl ApplyQPlan {
    /// Reads `factors`, `tau` and `c`; writes `product` and `status` (one `i32` a member).
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        factors: &Buffer,
        tau: &Buffer,
        c: &Buffer,
        product: &Buffer,
        status: &Buffer,
    ) -> Result<()> {
        self.0.record(encoder, &[factors, tau, c, product, status])
    }
}
