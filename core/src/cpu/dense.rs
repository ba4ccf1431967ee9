//! What the dense routines share: reflectors and rotations.

use crate::staging::normalise;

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

/// Replaces rows p < q of a matrix `len` wide by c·p − s·q and s·p + c·q.
pub fn rotate_rows(matrix: &mut [f64], len: usize, (p, q): (usize, usize), c: f64, s: f64) {
    let (upper, lower) = matrix.split_at_mut(q * len);
    for (x, y) in upper[p * len..][..len].iter_mut().zip(&mut lower[..len]) {
        (*x, *y) = (c * *x - s * *y, s * *x + c * *y);
    }
}
