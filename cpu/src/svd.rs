//! The singular value decomposition: Householder reduction to bidiagonal form, then implicit QR steps
//! (Golub and Kahan).

use bytemuck::zeroed_vec;

use crate::householder::{Product, apply, bidiagonalise};
use crate::matrix::{Keep, Mut, Order, Owned, copy};
use crate::number::{Blend, Mask, Number, Part, PartOf, Real};
use crate::rotation::{Block, SCALE, STEPS, rotate, rotation, sort, widen};
use crate::vector::{largest, normalise, scale};

/// A = U·Σ·Vᴴ, for an A that is not wide.
pub struct Svd<N: Number> {
    /// The input. It is overwritten.
    pub a: Owned<N>,
    /// Descending.
    pub values: Vec<N::Real>,
    /// With no columns, unless they are wanted.
    pub u: Owned<N>,
    pub v: Owned<N>,
    beside: Vec<N::Real>,
    taus: [Vec<N>; 2],
    work: Vec<N>,
    /// The products of the rotations on the left and on the right.
    z: [Owned<N::Real>; 2],
}

impl<N: Number> Svd<N> {
    pub fn new(m: usize, n: usize, vectors: bool) -> Self {
        let kept = if vectors { n } else { 0 };
        Self {
            a: Owned::zeros(m, n),
            values: zeroed_vec(n),
            u: Owned::zeros(m, kept),
            v: Owned::zeros(n, kept),
            beside: zeroed_vec(n),
            taus: [zeroed_vec(n), zeroed_vec(n)],
            work: zeroed_vec(m + n),
            z: [Owned::zeros(kept, n), Owned::zeros(kept, n)],
        }
    }

    /// Says whether the input was finite and the iteration converged.
    #[inline(always)]
    pub fn solve(&mut self) -> Mask<N> {
        #[cfg(simd)]
        if N::LANES == 1 && self.a.cols > crate::faer_calls::LEAST_ITERATED {
            return N::Real::mask(self.by_faer());
        }
        self.iterate()
    }

    /// faer would begin with its own QR of a tall matrix, which drops what is left of a nearly dependent column.
    #[cfg(simd)]
    fn by_faer(&mut self) -> bool {
        let Self { a, values, u, v, taus: [taus, _], .. } = self;
        let (m, n) = (a.rows, a.cols);
        if 2 * m < 3 * n {
            return crate::faer_calls::svd(a.view_mut(), values, u.view_mut(), v.view_mut());
        }
        crate::householder::qr(a.view_mut(), taus);
        let mut r = Owned::zeros(n, n);
        copy(r.view_mut(), a.block(0..n, 0..n), Order::PLAIN, Keep::Upper);
        let passes = crate::faer_calls::svd(
            r.view_mut(),
            values,
            u.block_mut(0..n, 0..u.cols),
            v.view_mut(),
        );
        (0..u.cols).for_each(|j| u.column_mut(j)[n..].fill(N::zero()));
        apply(a.view(), taus, Product::Plain, u.view_mut());
        passes && N::Real::any(a.largest().is_finite())
    }

    /// As [`solve`](Self::solve), without faer.
    pub fn iterate(&mut self) -> Mask<N> {
        vectorized!(N, {
            let Self { a, values, u, v, beside, taus: [left, right], work, z: [of_left, of_right] } =
                self;
            let n = a.cols;
            let unscale = normalise(a.view_mut(), SCALE);
            bidiagonalise(a.view_mut(), [left, right], work);
            for k in 0..n {
                values[k] = a[(k, k)].re();
                beside[k] = if k + 1 < n { a[(k, k + 1)].re() } else { N::Real::zero() };
            }
            of_left.set_identity();
            of_right.set_identity();
            let converged = diagonalise(values, beside, of_left.view_mut(), of_right.view_mut());
            for (j, value) in values.iter_mut().enumerate() {
                scale(of_right.column_mut(j), N::Real::splat(1.0).signed_like(*value));
                *value = value.abs();
            }
            sort(values, true, &mut [of_left.view_mut(), of_right.view_mut()]);
            scale(values, unscale);
            if u.cols > 0 {
                // U is not yet in use, and holds the reflectors on the right as columns.
                copy(u.block_mut(0..n, 0..n), a.block(0..n, 0..n), Order::ADJOINT, Keep::Lower);
                widen(v.view_mut(), of_right.view());
                let taus = &right[..n - 1];
                apply(u.block(1..n, 0..n - 1), taus, Product::Plain, v.block_mut(1..n, 0..n));
                widen(u.view_mut(), of_left.view());
                apply(a.view(), left, Product::Plain, u.view_mut());
            }
            converged & unscale.is_finite()
        })
    }
}

/// `e` lies above the diagonal `d`, and ends with a zero.
#[inline(always)]
fn diagonalise<R: Real>(d: &mut [R], e: &mut [R], mut left: Mut<R>, mut right: Mut<R>) -> R::Mask {
    let (epsilon, one) = (PartOf::<R>::EPSILON, R::splat(1.0));
    let floor = largest(d).larger(largest(e)) * R::splat(0.5 * epsilon);
    let (mut len, mut steps_left) = (d.len() - 1, STEPS * d.len());
    loop {
        // A shift is a few roundings off, so it cannot tell closer values apart.
        let block = Block::find(d, e, len, floor, 2.0 * epsilon);
        if block.steps.is_empty() || steps_left == 0 {
            return block.is_empty();
        }
        (len, steps_left) = (block.steps.end, steps_left - 1);

        // Steps with no shift move a zero of the diagonal to the end of its block, and split it off.
        let (mut has_zero, mut top) = (R::mask(false), one);
        let mut index = R::splat(block.steps.start as f64);
        for entry in &mut d[block.steps.start..=len] {
            let is_negligible = block.has_entry(index) & !floor.less(entry.abs());
            *entry = R::select(is_negligible, R::zero(), *entry);
            (has_zero, top) =
                (has_zero | is_negligible, R::select(block.has(index)[1], *entry, top));
            index = index + one;
        }
        // Else the shift is the smaller value of the last 2×2 corner.
        let [upper, lower, corner] = block.corner;
        let (sum, gap) = (upper.abs() + lower.abs(), upper.abs() - lower.abs());
        let twice_larger =
            sum.mul_add(sum, corner * corner).sqrt() + gap.mul_add(gap, corner * corner).sqrt();
        let shift = (upper + upper).abs() * lower.abs() / twice_larger;
        // The first column of Bᵀ·B − shift², over a number that keeps it in range.
        let unit = top.abs().larger(shift);
        let first = R::select(has_zero, top, (top.abs() - shift) * ((top.abs() + shift) / unit));
        let second = R::select(has_zero, one, top / unit);

        let (mut kept, mut bulge) = (R::zero(), R::zero());
        index = R::splat(block.steps.start as f64);
        for k in block.steps.clone() {
            let [active, is_first] = block.has(index);
            index = index + one;
            let (x, y) =
                (R::select(is_first, first, kept), R::select(is_first, second * e[k], bulge));
            let [c, s, joined] = rotation(x, y, active);
            if k > 0 {
                Blend::<R>::new(active & !is_first).set(&mut e[k - 1], joined);
            }
            let (above, below) = ((-s).mul_add(d[k], c * e[k]), c * d[k + 1]);
            (kept, bulge) = (s.mul_add(e[k], c * d[k]), s * d[k + 1]);
            rotate(&mut right, k, c, s);

            let [c, s, joined] = rotation(kept, bulge, active);
            (d[k], d[k + 1]) = (joined, (-s).mul_add(above, c * below));
            (kept, bulge) = (s.mul_add(below, c * above), s * e[k + 1]);
            (e[k], e[k + 1]) = (kept, c * e[k + 1]);
            rotate(&mut left, k, c, s);
        }
    }
}
