//! The kernels of Householder QR.

use crate::blocked::STATE_WORDS;
use crate::dense::{column_bytes, members_that_fit, phases, staged_len};
use crate::{DenseKernel, Kernel, Operand, Scalar, Shape, Target, tuning};

/// What a kernel says about each member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    /// Its `status`.
    Status,
    /// Its `state`, with the ranges by which the results are left scaled: for QR, that of each column.
    State,
}

impl Report {
    pub(crate) fn operand(self, columns: u32, staged: bool, tile: usize) -> Operand {
        let state =
            Operand::output("state", Scalar::U32, Shape::packed(1, STATE_WORDS + 2 * columns));
        if self == Self::State { state.staged(staged, tile) } else { Operand::status() }
    }
}

/// Factors `a`, or `factors` in place if there is no `a`. The matrices have entries.
pub fn qr_factor(
    target: &Target,
    scalar: Scalar,
    a: Option<Shape>,
    factors: Shape,
    tau: Shape,
    report: Report,
) -> DenseKernel {
    let (m, n) = (factors.rows, factors.cols);
    let in_packs = a.into_iter().chain([factors, tau]).all(|shape| shape.lies_in_packs(scalar));
    let may_be_strips = m == n && in_packs && report == Report::Status;
    if let Some(tuned) = tuning::qr_strips(target, scalar, n).filter(|_| may_be_strips) {
        return qr_strips(target, scalar, a, factors, &tuned);
    }
    let tuned = tuning::qr_factor(target, scalar, m, n);
    let (lanes, staged) = (tuned.lanes, tuned.lanes == 1);
    let mut operands = Vec::from_iter(a.map(|a| Operand::input("a", scalar, a).staged(staged, 0)));
    operands.extend([
        Operand::output("factors", scalar, factors).also_read(a.is_none()).staged(staged, 0),
        Operand::output("tau", scalar, tau).staged(staged, 1),
        report.operand(n, staged, 2),
    ]);
    let broadcast_bytes = if lanes > 1 { 2 * column_bytes(scalar, m) + scalar.size() } else { 0 };
    let bytes = broadcast_bytes + staged_len(&operands) * scalar.size();
    let members = members_that_fit(target, tuned.size, lanes, bytes);
    let kernel = columns_kernel("qr_factor.wgsl", scalar, factors, &tuned)
        .with("in_place", a.is_none())
        .with("broadcasts_squares", tuned.broadcasts_squares)
        .with("writes_state", report == Report::State)
        .with("phases", phases(m.min(n), tuned.phase, lanes));
    DenseKernel::new(kernel, operands, members, members * lanes)
}

fn qr_strips(
    target: &Target,
    scalar: Scalar,
    a: Option<Shape>,
    factors: Shape,
    tuned: &tuning::Strips,
) -> DenseKernel {
    let (n, lanes) = (factors.cols, tuned.lanes);
    let mut operands = Vec::from_iter(a.map(|a| Operand::input("a", scalar, a).in_packs(true)));
    operands.extend([
        Operand::output("factors", scalar, factors).also_read(a.is_none()).in_packs(true),
        Operand::output("tau", scalar, Shape::packed(1, n)).in_packs(true),
        Operand::status(),
    ]);
    // The broadcast buffers take as much as two rows. An odd number of rows, or with no band of packs, spreads
    // members over the banks.
    let pitch = if tuned.band == 0 { 2 * lanes + 1 } else { (tuned.band.clamp(2, n) | 1) * lanes };
    let members = members_that_fit(target, tuned.size, lanes, 16 * pitch);
    let kernel = (Kernel::new("qr_strips.wgsl", scalar).with("n", n))
        .with("lanes", lanes)
        .with("pitch", pitch)
        .with("bands", if tuned.band == 0 { Vec::new() } else { phases(n, tuned.band, n) })
        .with("in_place", a.is_none())
        .tuned(tuned);
    DenseKernel::new(kernel, operands, members, members * lanes)
}

/// What [`qr_apply`] multiplies by the reflectors.
#[derive(Clone, Copy, Debug)]
pub enum Reflected {
    /// The first columns of the identity, by Q.
    Identity,
    /// These matrices, by Q.
    ByQ(Shape),
    /// These matrices, by Qᴴ.
    ByAdjoint(Shape),
}

/// Multiplies from the left, into a `product` that has entries. The reflectors begin `offset` rows below
/// the diagonal.
pub fn qr_apply(
    target: &Target,
    scalar: Scalar,
    [factors, tau]: [Shape; 2],
    offset: u32,
    reflected: Reflected,
    product: Shape,
    report: Report,
) -> DenseKernel {
    let (m, n) = (product.rows, product.cols);
    let k = tau.cols;
    let tuned = tuning::qr_apply(target, scalar, m, n);
    let mut operands = Vec::new();
    if k > 0 {
        operands.push(Operand::input("factors", scalar, factors));
        operands.push(Operand::input("tau", scalar, tau));
    }
    if let Reflected::ByQ(c) | Reflected::ByAdjoint(c) = reflected {
        operands.push(Operand::input("c", scalar, c).staged(tuned.lanes == 1, 0));
    }
    operands.push(Operand::output("product", scalar, product).staged(tuned.lanes == 1, 0));
    operands.push(report.operand(n, tuned.lanes == 1, 1));
    let panel = tuned.phase.min(k);
    let broadcast_bytes = (panel | 1) * (column_bytes(scalar, m) + scalar.size());
    let bytes = broadcast_bytes + staged_len(&operands) * scalar.size();
    let members = members_that_fit(target, tuned.size, tuned.lanes, bytes);
    let kernel = columns_kernel("qr_apply.wgsl", scalar, product, &tuned)
        .with("identity", matches!(reflected, Reflected::Identity))
        .with("forward", matches!(reflected, Reflected::ByAdjoint(_)))
        .with("writes_state", report == Report::State)
        .with("offset", offset)
        .with("panel", panel)
        .with("phases", phases(k, tuned.phase, k));
    DenseKernel::new(kernel, operands, members, members * tuned.lanes)
}

/// Copies the upper triangle of `factors` into an `r` that has entries.
pub fn qr_triangle(target: &Target, scalar: Scalar, factors: Shape, r: Shape) -> DenseKernel {
    let size = target.knob("size", tuning::COPY_SIZE).min(target.lanes);
    let members = (size * tuning::COPY_DEPTH / r.len()).max(1);
    let operands =
        vec![Operand::input("factors", scalar, factors), Operand::output("r", scalar, r)];
    let kernel = Kernel::new("qr_triangle.wgsl", scalar).with("m", r.rows).with("n", r.cols);
    DenseKernel::new(kernel, operands, members, size)
}

pub(crate) fn columns_kernel(
    template: &'static str,
    scalar: Scalar,
    shape: Shape,
    tuned: &tuning::Columns,
) -> Kernel {
    (Kernel::new(template, scalar).with("m", shape.rows).with("n", shape.cols))
        .with("lanes", tuned.lanes)
        .with("slots", tuned.slots)
        .tuned(tuned)
}
