//! The symmetric or Hermitian eigenproblem: Householder reduction to tridiagonal form, then implicit QR
//! steps with Wilkinson's shift.

use bytemuck::zeroed_vec;

use crate::householder::{Product, apply, tridiagonalise};
use crate::matrix::{Mut, Owned};
use crate::number::{Blend, Mask, Number, Part, PartOf, Real};
use crate::rotation::{Block, SCALE, STEPS, rotate, rotation, sort, widen};
use crate::vector::{largest, normalise};

pub struct Eigenproblem<N: Number> {
    /// The input, which has zeros above its diagonal. It is overwritten.
    pub a: Owned<N>,
    /// Ascending.
    pub values: Vec<N::Real>,
    /// With no columns, unless they are wanted.
    pub vectors: Owned<N>,
    beside: Vec<N::Real>,
    taus: Vec<N>,
    work: Vec<N>,
    /// The product of the rotations.
    z: Owned<N::Real>,
}

impl<N: Number> Eigenproblem<N> {
    pub fn new(n: usize, vectors: bool) -> Self {
        let kept = if vectors { n } else { 0 };
        Self {
            a: Owned::zeros(n, n),
            values: zeroed_vec(n),
            vectors: Owned::zeros(n, kept),
            beside: zeroed_vec(n),
            taus: zeroed_vec(n - 1),
            work: zeroed_vec(n),
            z: Owned::zeros(kept, n),
        }
    }

    /// Says whether the input was finite and the iteration converged.
    #[inline(always)]
    pub fn solve(&mut self) -> Mask<N> {
        #[cfg(simd)]
        if N::LANES == 1 && self.a.rows > crate::faer_calls::LEAST_ITERATED {
            let Self { a, values, vectors, .. } = self;
            return N::Real::mask(crate::faer_calls::eigh(
                a.view_mut(),
                values,
                vectors.view_mut(),
            ));
        }
        self.iterate()
    }

    /// As [`solve`](Self::solve), without faer.
    pub fn iterate(&mut self) -> Mask<N> {
        vectorized!(N, {
            let Self { a, values, vectors, beside, taus, work, z } = self;
            let n = a.rows;
            a.make_hermitian();
            let unscale = normalise(a.view_mut(), SCALE);
            tridiagonalise(a.view_mut(), taus, work);
            for k in 0..n {
                values[k] = a[(k, k)].re();
                beside[k] = if k + 1 < n { a[(k + 1, k)].re() } else { N::Real::zero() };
            }
            z.set_identity();
            let converged = diagonalise(values, beside, z.view_mut());
            sort(values, false, &mut [z.view_mut()]);
            for value in values {
                *value = *value * unscale + N::Real::zero();
            }
            if vectors.cols > 0 {
                widen(vectors.view_mut(), z.view());
                apply(a.block(1..n, 0..n - 1), taus, Product::Plain, vectors.block_mut(1..n, 0..n));
            }
            converged & unscale.is_finite()
        })
    }
}

/// `e` lies beside the diagonal `d`, and ends with a zero.
#[inline(always)]
fn diagonalise<R: Real>(d: &mut [R], e: &mut [R], mut z: Mut<R>) -> R::Mask {
    let epsilon = PartOf::<R>::EPSILON;
    let floor = largest(d).larger(largest(e)) * R::splat(epsilon * epsilon);
    let (mut len, mut steps_left) = (d.len() - 1, STEPS * d.len());
    loop {
        let block = Block::find(d, e, len, floor, 0.5 * epsilon);
        if block.steps.is_empty() || steps_left == 0 {
            return block.is_empty();
        }
        (len, steps_left) = (block.steps.end, steps_left - 1);

        let [upper, lower, corner] = block.corner;
        let half_gap = (upper - lower) * R::splat(0.5);
        let root = half_gap.mul_add(half_gap, corner * corner).sqrt().signed_like(half_gap);
        let shift = lower - corner * corner / (half_gap + root);
        let (mut kept, mut bulge) = (R::zero(), R::zero());
        let mut index = R::splat(block.steps.start as f64);
        for k in block.steps.clone() {
            let [active, is_first] = block.has(index);
            index = index + R::splat(1.0);
            let (x, y) =
                (R::select(is_first, d[k] - shift, kept), R::select(is_first, e[k], bulge));
            let [c, s, joined] = rotation(x, y, active);
            if k > 0 {
                Blend::<R>::new(active & !is_first).set(&mut e[k - 1], joined);
            }
            let mixed = s.mul_add(d[k + 1] - d[k], (c + c) * e[k]);
            (d[k], d[k + 1]) = (s.mul_add(mixed, d[k]), (-s).mul_add(mixed, d[k + 1]));
            (kept, bulge) = (c.mul_add(mixed, -e[k]), s * e[k + 1]);
            (e[k], e[k + 1]) = (kept, c * e[k + 1]);
            rotate(&mut z, k, c, s);
        }
    }
}
