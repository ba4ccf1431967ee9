//! Cholesky, LU with partial pivoting, and substitution.

use crate::matrix::{Mut, Ref};
use crate::number::{Blend, Mask, Number, Real};
use crate::vector::{add_multiple, dot};

/// Turns the lower triangle into L. A pivot that is not positive leaves a zero or a NaN on the diagonal,
/// and the rows above it as they should be.
pub fn cholesky<N: Number>(mut a: Mut<N>) {
    #[cfg(simd)]
    if N::LANES == 1 && a.cols > 40 {
        return crate::faer_calls::cholesky(a);
    }
    vectorized!(N, {
        for j in 0..a.cols {
            let (done, mut rest) = a.split(j);
            let column = &mut rest.column_mut(0)[j..];
            for k in 0..j {
                let l = &done.column(k)[j..];
                // Unfused, so that a singular matrix of small integers has a pivot of exactly zero.
                column[0] = column[0] - l[0].conj() * l[0];
                add_multiple(&mut column[1..], -l[0].conj(), &l[1..]);
            }
            let root = column[0].re().sqrt();
            column[0] = N::real(root);
            for x in &mut column[1..] {
                *x = x.divided(root);
            }
        }
    });
}

/// Factors in place, and gives the row of each pivot. A pivot of zero leaves its column as it is.
pub fn lu<N: Number>(mut a: Mut<N>, pivots: &mut [N::Real]) {
    #[cfg(simd)]
    if N::LANES == 1 && a.cols > crate::blocked::PANEL && a.rows > crate::blocked::PANEL {
        return crate::blocked::lu(a, pivots);
    }
    vectorized!(N, {
        for (k, pivot_row) in pivots.iter_mut().enumerate() {
            let mut row = N::Real::splat(k as f64);
            let (mut size, mut i) = (a[(k, k)].taxicab(), row);
            for x in &a.column(k)[k + 1..] {
                i = i + N::Real::splat(1.0);
                let is_larger = size.less(x.taxicab());
                row = N::Real::select(is_larger, i, row);
                size = N::Real::select(is_larger, x.taxicab(), size);
            }
            *pivot_row = row;
            swap_rows(a.view_mut(), k, row);

            let pivot = N::select(size.equals(N::Real::zero()), N::splat(1.0), a[(k, k)]);
            let (mut done, mut rest) = a.split(k + 1);
            let l = &mut done.column_mut(k)[k + 1..];
            for x in &mut *l {
                *x = x.over(pivot);
            }
            for j in 0..rest.cols {
                let (u, column) = rest.column_mut(j)[k..].split_first_mut().expect("k is a row");
                // Unfused, so that a row that is a multiple of another leaves exact zeros.
                for (x, &l) in column.iter_mut().zip(&*l) {
                    *x = *x - l * *u;
                }
            }
        }
    });
}

/// Swaps row `k` with `row`, which is no earlier and differs from lane to lane.
#[inline(always)]
fn swap_rows<N: Number>(mut a: Mut<N>, k: usize, row: N::Real) {
    if N::LANES == 1 {
        return (0..a.cols).for_each(|j| a.column_mut(j).swap(k, row.lane(0) as usize));
    }
    let mut candidate = N::Real::splat(k as f64);
    for i in k + 1..a.rows {
        candidate = candidate + N::Real::splat(1.0);
        let is_chosen = row.equals(candidate);
        if N::Real::any(is_chosen) {
            let blend = Blend::<N::Real>::new(is_chosen);
            for j in 0..a.cols {
                let (upper, lower) = a.column_mut(j).split_at_mut(i);
                blend.swap(&mut upper[k], &mut lower[0]);
            }
        }
    }
}

/// Makes the swaps of [`lu`], or undoes them.
pub fn permute<N: Number>(mut b: Mut<N>, pivots: &[N::Real], forward: bool) {
    vectorized!(N, {
        // With one lane, a few columns at a time stay in the cache.
        let (rows, width) = (b.rows, if N::LANES == 1 { 8 } else { b.cols.max(1) });
        for start in (0..b.cols).step_by(width) {
            let columns = start..b.cols.min(start + width);
            for step in 0..pivots.len() {
                let k = if forward { step } else { pivots.len() - 1 - step };
                swap_rows(b.block_mut(0..rows, columns.clone()), k, pivots[k]);
            }
        }
    });
}

/// Whether every entry of the diagonal [is moderate](Number::is_moderate).
#[inline(always)]
pub fn has_moderate_diagonal<N: Number>(a: Ref<N>) -> Mask<N> {
    let mut all = N::Real::mask(true);
    for k in 0..a.rows.min(a.cols) {
        all = all & a[(k, k)].is_moderate();
    }
    all
}

/// The triangle of a matrix that a system has, and how it is used.
#[derive(Clone, Copy, Debug)]
pub struct Triangular {
    /// Whether it is the upper triangle that is stored.
    pub upper: bool,
    /// Whether the system is that of its adjoint.
    pub adjoint: bool,
    /// Whether the diagonal counts as ones, and is not read.
    pub unit: bool,
}

impl Triangular {
    pub(crate) const LOWER: Self = Self { upper: false, adjoint: false, unit: false };
    pub(crate) const UPPER: Self = Self { upper: true, ..Self::LOWER };
    pub(crate) const UNIT_LOWER: Self = Self { unit: true, ..Self::LOWER };
}

/// Replaces B by the solution.
pub fn substitute<N: Number>(a: Ref<N>, form: Triangular, mut b: Mut<N>) {
    // faer multiplies by the reciprocals of the diagonal.
    #[cfg(simd)]
    if N::LANES == 1
        && a.cols > crate::blocked::PANEL
        && (form.unit || N::Real::any(has_moderate_diagonal(a)))
    {
        return crate::faer_calls::substitute(a, form, b);
    }
    vectorized!(N, {
        let n = a.cols;
        for start in (0..b.cols).step_by(32) {
            for step in 0..n {
                let k = if form.upper == form.adjoint { step } else { n - 1 - step };
                let rest = if form.upper { 0..k } else { k + 1..n };
                let (diagonal, column) = (a[(k, k)], &a.column(k)[rest.clone()]);
                for j in start..b.cols.min(start + 32) {
                    let x = b.column_mut(j);
                    if form.adjoint {
                        let left = x[k] - dot(column, &x[rest.clone()]);
                        x[k] = if form.unit { left } else { left.over(diagonal.conj()) };
                    } else {
                        let solved = if form.unit { x[k] } else { x[k].over(diagonal) };
                        x[k] = solved;
                        add_multiple(&mut x[rest.clone()], -solved, column);
                    }
                }
            }
        }
    });
}
