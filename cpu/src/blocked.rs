//! LU and QR of one large matrix, by blocks that faer multiplies. faer's own factorisations do not follow
//! LAPACK: its LU divides by a pivot of zero, and its QR skips dependent columns.

use crate::elimination::{self, Triangular, permute, substitute};
use crate::faer_calls::{multiply, subtract_product, update_below};
use crate::householder::{self, Product};
use crate::matrix::{Keep, Mut, Order, Owned, Ref, by_panels, copy};
use crate::number::Number;

/// Up to so many columns are not worth cutting into blocks.
pub const PANEL: usize = 8;

/// Recursive, as LAPACK's `getrf2`.
pub fn lu<N: Number>(mut a: Mut<N>, pivots: &mut [N::Real]) {
    let (m, n, half) = (a.rows, a.cols, (pivots.len() / 2).next_multiple_of(PANEL));
    let ((mut left, mut right), (early, late)) = (a.split(half), pivots.split_at_mut(half));
    elimination::lu(left.view_mut(), early);
    by_panels(right.view_mut(), half * m, &|mut panel| {
        permute(panel.view_mut(), early, true);
        let upper = panel.block_mut(0..half, 0..panel.cols);
        substitute(left.block(0..half, 0..half), Triangular::UNIT_LOWER, upper);
    });
    update_below(right.view_mut(), left.block(half..m, 0..half));
    elimination::lu(right.block_mut(half..m, 0..n - half), late);
    by_panels(left.block_mut(half..m, 0..half), 32 * late.len(), &|panel| {
        permute(panel, late, true)
    });
    late.iter_mut().for_each(|row| *row = *row + N::Real::splat(half as f64));
}

/// Reflectors are applied so many at a time.
const BLOCK: usize = 32;

pub fn qr<N: Number>(mut a: Mut<N>, taus: &mut [N]) {
    let (m, n, width) = (a.rows, a.cols, if taus.len() > BLOCK { BLOCK } else { PANEL });
    for (start, taus) in (0..).step_by(width).zip(taus.chunks_mut(width)) {
        let mut rest = a.block_mut(start..m, start..n);
        let (mut panel, later) = rest.split(taus.len());
        householder::qr(panel.view_mut(), taus);
        apply_block(panel.view(), taus, true, later);
    }
}

pub fn apply<N: Number>(v: Ref<N>, taus: &[N], product: Product, mut c: Mut<N>) {
    let width = if taus.len() > 2 * BLOCK { BLOCK } else { BLOCK / 2 };
    let (m, n, blocks) = (c.rows, c.cols, taus.len().div_ceil(width));
    for step in 0..blocks {
        let start = width * if product == Product::Adjoint { step } else { blocks - 1 - step };
        let end = taus.len().min(start + width);
        let first = if product == Product::OfTriangle { start.min(n) } else { 0 };
        let (v, c) = (v.block(start..m, start..end), c.block_mut(start..m, first..n));
        apply_block(v, &taus[start..end], product == Product::Adjoint, c);
    }
}

/// The product is C − V·Y. Row k of Y is τₖ·vₖᴴ times what the reflectors that come first leave of C, so Y
/// solves a triangular system in Vᴴ·V.
fn apply_block<N: Number>(packed: Ref<N>, taus: &[N], adjoint: bool, c: Mut<N>) {
    if c.cols == 0 {
        return;
    }
    let (m, count) = (packed.rows, taus.len());
    let mut v = Owned::zeros(m, count);
    copy(v.view_mut(), packed, Order::PLAIN, Keep::Lower);
    (0..count).for_each(|k| v[(k, k)] = N::splat(1.0));
    let along = |c: Ref<N>| {
        let mut y = Owned::zeros(count, c.cols);
        multiply(y.view_mut(), v.view(), true, c);
        for j in 0..y.cols {
            let rows = y.column_mut(j).iter_mut().zip(taus);
            rows.for_each(|(y, tau)| *y = *y * if adjoint { tau.conj() } else { *tau });
        }
        y
    };
    let (gram, form) = (along(v.view()), Triangular { upper: !adjoint, ..Triangular::UNIT_LOWER });
    by_panels(c, 2 * m * count, &|panel| {
        let mut y = along(panel.view());
        substitute(gram.view(), form, y.view_mut());
        subtract_product(panel, v.view(), y.view());
    });
}
