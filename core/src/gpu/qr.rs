//! Plans for Householder QR. The packed form is that of [`Qr`](crate::Qr). A `tau` buffer holds
//! min(m, n) values a member and a `status` buffer one `i32`, both packed from their start.

use manymat_shaders::{self as shaders, Reflected};
use wgpu::{Buffer, CommandEncoder};

use super::Layout;
use super::dense::{Operand, expect_shape};
use super::program::Program;
use crate::error::ensure;
use crate::{Dtype, Gpu, Result, Scalar, Side, Transpose};

/// Factors a batch into other buffers. See [`Gpu::plan_qr`].
#[derive(Debug)]
pub struct QrPlan(Program);

/// Factors a batch where it lies. See [`Gpu::plan_qr_in_place`].
#[derive(Debug)]
pub struct QrInPlacePlan(Program);

/// Forms Q. See [`Gpu::plan_form_q`].
#[derive(Debug)]
pub struct FormQPlan(Program);

/// Forms R. See [`Gpu::plan_form_r`].
#[derive(Debug)]
pub struct FormRPlan(Program);

/// Multiplies by Q or Qᵀ. See [`Gpu::plan_apply_q`].
#[derive(Debug)]
pub struct ApplyQPlan(Program);

impl Gpu {
    /// Plans the factorisation of the m×n matrices `a` into the packed m×n `factors`.
    #[doc(alias = "geqrf")]
    pub fn plan_qr<T: Scalar>(&self, a: Layout, factors: Layout) -> Result<QrPlan> {
        self.qr_program(T::DTYPE, Some(a), factors).map(QrPlan)
    }

    /// Plans a factorisation that overwrites the matrices with their packed factors.
    pub fn plan_qr_in_place<T: Scalar>(&self, a: Layout) -> Result<QrInPlacePlan> {
        self.qr_program(T::DTYPE, None, a).map(QrInPlacePlan)
    }

    /// Plans forming the first columns of Q from m×n `factors`. `q` has m rows, and min(m, n)
    /// columns for the reduced Q or up to m for the complete one.
    #[doc(alias = "orgqr")]
    pub fn plan_form_q<T: Scalar>(&self, factors: Layout, q: Layout) -> Result<FormQPlan> {
        self.form_q_program(T::DTYPE, factors, q).map(FormQPlan)
    }

    /// Plans copying R out of m×n `factors`, with zeros below its diagonal. `r` has n columns, and
    /// min(m, n) rows for the reduced R or up to m for the complete one.
    pub fn plan_form_r<T: Scalar>(&self, factors: Layout, r: Layout) -> Result<FormRPlan> {
        self.form_r_program(T::DTYPE, factors, r).map(FormRPlan)
    }

    /// Plans multiplying `c` by the m×m Q of m×n `factors`, or by Qᵀ, into `product`, which has
    /// the shape of `c`.
    #[doc(alias = "ormqr")]
    pub fn plan_apply_q<T: Scalar>(
        &self,
        factors: Layout,
        side: Side,
        transpose: Transpose,
        c: Layout,
        product: Layout,
    ) -> Result<ApplyQPlan> {
        self.apply_q_program(T::DTYPE, factors, side, transpose, c, product).map(ApplyQPlan)
    }

    pub(super) fn qr_program(
        &self,
        dtype: Dtype,
        a: Option<Layout>,
        factors: Layout,
    ) -> Result<Program> {
        let mut operands = Vec::new();
        if let Some(a) = a {
            expect_shape("factors", factors, a.rows, a.cols)?;
            operands.push(Operand::input("a", dtype, a));
        }
        operands.extend([
            Operand::output("factors", dtype, factors),
            Operand::output("tau", dtype, tau_layout(factors)),
            Operand::status(factors.batch),
        ]);
        self.plan_dense(dtype, &operands, &[], |target, scalar| {
            Some(if factors.is_empty() {
                shaders::empty(target, scalar, false)
            } else {
                shaders::qr_factor(target, scalar, a.map(|a| a.shape()), factors.shape())
            })
        })
    }

    pub(super) fn form_q_program(
        &self,
        dtype: Dtype,
        factors: Layout,
        q: Layout,
    ) -> Result<Program> {
        expect_shape("q", q, factors.rows, q.cols)?;
        check_inner_size("q", "columns", q.cols, factors)?;
        self.reflect_program(dtype, factors, None, q)
    }

    pub(super) fn form_r_program(
        &self,
        dtype: Dtype,
        factors: Layout,
        r: Layout,
    ) -> Result<Program> {
        expect_shape("r", r, r.rows, factors.cols)?;
        check_inner_size("r", "rows", r.rows, factors)?;
        let operands = [Operand::input("factors", dtype, factors), Operand::output("r", dtype, r)];
        self.plan_dense(dtype, &operands, &[], |target, scalar| {
            (!r.is_empty())
                .then(|| shaders::qr_triangle(target, scalar, factors.shape(), r.shape()))
        })
    }

    pub(super) fn apply_q_program(
        &self,
        dtype: Dtype,
        factors: Layout,
        side: Side,
        transpose: Transpose,
        c: Layout,
        product: Layout,
    ) -> Result<Program> {
        side.validate(factors.rows, c.rows, c.cols)?;
        expect_shape("product", product, c.rows, c.cols)?;
        let transposed = transpose == Transpose::Yes;
        match side {
            Side::Left => self.reflect_program(dtype, factors, Some((c, transposed)), product),
            // C·Q = (Qᵀ·Cᵀ)ᵀ
            Side::Right => self.reflect_program(
                dtype,
                factors,
                Some((c.transposed(), !transposed)),
                product.transposed(),
            ),
        }
    }

    /// Multiplies from the left: `c` by Q or, if its flag is set, by Qᵀ; or the identity by Q.
    fn reflect_program(
        &self,
        dtype: Dtype,
        factors: Layout,
        c: Option<(Layout, bool)>,
        product: Layout,
    ) -> Result<Program> {
        let mut operands = vec![
            Operand::input("factors", dtype, factors),
            Operand::input("tau", dtype, tau_layout(factors)),
        ];
        operands.extend(c.map(|(c, _)| Operand::input("c", dtype, c)));
        operands
            .extend([Operand::output("product", dtype, product), Operand::status(factors.batch)]);
        let reflected = match c {
            None => Reflected::Identity,
            Some((c, false)) => Reflected::ByQ(c.shape()),
            Some((c, true)) => Reflected::ByTranspose(c.shape()),
        };
        self.plan_dense(dtype, &operands, &[], |target, scalar| {
            Some(if product.is_empty() {
                shaders::empty(target, scalar, false)
            } else {
                shaders::qr_apply(target, scalar, factors.shape(), reflected, product.shape())
            })
        })
    }
}

fn tau_layout(factors: Layout) -> Layout {
    Layout::new(factors.batch, 1, factors.rows.min(factors.cols))
}

/// Checks the columns of a Q, or the rows of an R.
fn check_inner_size(name: &str, what: &str, size: usize, factors: Layout) -> Result<()> {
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
