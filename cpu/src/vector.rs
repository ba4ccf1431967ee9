//! Sums and products of columns.

use crate::matrix::{Mut, Ref};
use crate::number::{Number, Part, PartOf, Real};

/// The largest magnitude of any part, or a NaN.
#[inline(always)]
pub fn largest<N: Number>(x: &[N]) -> N::Real {
    let mut found = N::Real::zero();
    for part in bytemuck::cast_slice::<N, N::Real>(x) {
        found = found.larger(part.abs());
    }
    found
}

/// The power of two that brings a magnitude to `target` or just over it, as far as a number of the type
/// can, and the one that undoes that. `target` is a power of two, from 1 on.
#[inline(always)]
pub fn scales<R: Real>(magnitude: R, target: f64) -> [R; 2] {
    let binade = magnitude.binade().larger(R::splat(PartOf::<R>::MIN_POSITIVE * target));
    [R::splat(target) / binade, binade * R::splat(1.0 / target)]
}

#[inline(always)]
pub fn scale<N: Number>(x: &mut [N], factor: N::Real) {
    for x in x {
        *x = x.times(factor);
    }
}

/// Scales a matrix so that its largest part is near `target`. Gives the factor that undoes it, which is
/// not finite if an entry is not.
#[inline(always)]
pub fn normalise<N: Number>(mut a: Mut<N>, target: f64) -> N::Real {
    let [factor, unscale] = scales(a.largest(), target);
    for j in 0..a.cols {
        scale(a.column_mut(j), factor);
    }
    unscale
}

/// Adds `factor`·`x` to `sum`.
#[inline(always)]
pub fn add_multiple<N: Number>(sum: &mut [N], factor: N, x: &[N]) {
    for (sum, &x) in sum.iter_mut().zip(x) {
        *sum = factor.mul_add(x, *sum);
    }
}

/// xᴴ·y. Long sums are taken pairwise, so that their error hardly grows with their length.
#[inline(always)]
pub fn dot<N: Number>(x: &[N], y: &[N]) -> N {
    if N::LANES == 1 && x.len() >= 16 || x.len() > 32 {
        return long_dot(x, &y[..x.len()]);
    }
    let mut sum = N::zero();
    for (x, &y) in x.iter().zip(y) {
        sum = x.conj().mul_add(y, sum);
    }
    sum
}

#[inline(never)]
fn long_dot<N: Number>(x: &[N], y: &[N]) -> N {
    vectorized!(N, {
        let half = x.len() / 2;
        match (x.len() > 128, N::LANES) {
            (true, _) => long_dot(&x[..half], &y[..half]) + long_dot(&x[half..], &y[half..]),
            (_, 1) => partial_sums::<N, 8>(x, y),
            _ => partial_sums::<N, 4>(x, y),
        }
    })
}

#[inline(always)]
fn partial_sums<N: Number, const SUMS: usize>(x: &[N], y: &[N]) -> N {
    let ((x_runs, x_rest), (y_runs, y_rest)) = (x.as_chunks::<SUMS>(), y.as_chunks::<SUMS>());
    let (mut sums, mut total) = ([N::zero(); SUMS], N::zero());
    for (x, y) in x_runs.iter().zip(y_runs) {
        for i in 0..SUMS {
            sums[i] = x[i].conj().mul_add(y[i], sums[i]);
        }
    }
    for (x, &y) in x_rest.iter().zip(y_rest) {
        total = x.conj().mul_add(y, total);
    }
    for sum in sums {
        total = total + sum;
    }
    total
}

/// Sets C to A·B, or with `adjoint` to Aᴴ·B.
pub fn multiply<N: Number>(mut c: Mut<N>, a: Ref<N>, adjoint: bool, b: Ref<N>) {
    #[cfg(simd)]
    if N::LANES == 1 {
        return crate::faer_calls::multiply(c, a, adjoint, b);
    }
    vectorized!(N, {
        for j in 0..c.cols {
            let (c, b) = (c.column_mut(j), b.column(j));
            if adjoint {
                for (i, c) in c.iter_mut().enumerate() {
                    *c = dot(a.column(i), b);
                }
            } else {
                c.fill(N::zero());
                for (k, &b) in b.iter().enumerate() {
                    add_multiple(c, b, a.column(k));
                }
            }
        }
    });
}
