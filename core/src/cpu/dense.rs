//! What the dense routines share: sums, reflectors and rotations.

use std::ops::Range;

use crate::staging::normalise;

/// Nothing is scaled past this power of two: high in the range, but clear of overflow.
pub const CEILING: i64 = 960;

/// The power of two for matrices that are rotated: as high as the sum of their squares allows.
pub const MIDDLE: i64 = 480;

/// How many vectors a loop updates together, so that they stay in the cache while the rest of a
/// matrix passes by once.
pub const PANEL: usize = 32;

/// The order of a factorisation of `n` columns in `steps` steps: each panel of columns in turn
/// takes every step up to its end. Gives the step, and the panel's columns after that step's own.
pub fn panel_steps(steps: usize, n: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    (0..n).step_by(PANEL).flat_map(move |start| {
        let end = n.min(start + PANEL);
        (0..steps.min(end)).map(move |k| (k, start.max(k + 1)..end))
    })
}

/// Column `k` of columns of length `m`, and some `later` ones with their indices.
pub fn split_columns(
    columns: &mut [f64],
    m: usize,
    k: usize,
    later: Range<usize>,
) -> (&[f64], impl Iterator<Item = (usize, &mut [f64])>) {
    let (before, after) = columns.split_at_mut(later.start * m);
    (&before[k * m..][..m], later.zip(after.chunks_exact_mut(m)))
}

/// Adds `factor`·`x` to `sum`.
pub fn add_multiple(sum: &mut [f64], factor: f64, x: &[f64]) {
    if factor != 0.0 {
        sum.iter_mut().zip(x).for_each(|(sum, x)| *sum += factor * x);
    }
}

pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    // Independent partial sums let the compiler use vector instructions.
    let mut sums = [0.0; 4];
    let ((x_quads, x_rest), (y_quads, y_rest)) = (x.as_chunks::<4>(), y.as_chunks::<4>());
    for (x, y) in x_quads.iter().zip(y_quads) {
        sums = std::array::from_fn(|i| sums[i] + x[i] * y[i]);
    }
    sums.iter().sum::<f64>() + x_rest.iter().zip(y_rest).map(|(x, y)| x * y).sum::<f64>()
}

/// Turns finite `x` into (β, v₁, v₂, …) and returns τ, so that I − τ·v·vᵀ with v₀ = 1 maps `x` to
/// (β, 0, 0, …). As LAPACK's `larfg`.
pub fn make_reflector(x: &mut [f64]) -> f64 {
    if x[1..].iter().all(|&entry| entry == 0.0) {
        return 0.0;
    }
    let unscale = normalise(x, 0).unwrap_or(f64::NAN);
    let alpha = x[0];
    let beta = -dot(x, x).sqrt().copysign(alpha);
    x[0] = beta * unscale;
    x[1..].iter_mut().for_each(|entry| *entry /= alpha - beta);
    (beta - alpha) / beta
}

/// Applies I − τ·v·vᵀ to `x`, where v is 1 followed by `tail`.
pub fn reflect(x: &mut [f64], tail: &[f64], tau: f64) {
    if tau == 0.0 {
        return;
    }
    let step = tau * (x[0] + dot(&x[1..], tail));
    x[0] -= step;
    x[1..].iter_mut().zip(tail).for_each(|(x, v)| *x -= step * v);
}

/// As `hypot`, which is slow, and needed only where the squares leave the range.
pub fn length(x: f64, y: f64) -> f64 {
    let squares = x * x + y * y;
    if (1e-290..f64::MAX).contains(&squares) { squares.sqrt() } else { x.hypot(y) }
}

/// The c, s and r with c·x + s·y = r and c·y − s·x = 0.
pub fn rotation(x: f64, y: f64) -> (f64, f64, f64) {
    let r = length(x, y);
    if r == 0.0 { (1.0, 0.0, 0.0) } else { (x / r, y / r, r) }
}

/// Replaces rows p < q of a matrix `len` wide by c·p − s·q and s·p + c·q.
pub fn rotate_rows(matrix: &mut [f64], len: usize, (p, q): (usize, usize), c: f64, s: f64) {
    let (upper, lower) = matrix.split_at_mut(q * len);
    for (x, y) in upper[p * len..][..len].iter_mut().zip(&mut lower[..len]) {
        (*x, *y) = (c * *x - s * *y, s * *x + c * *y);
    }
}
