//! The symmetric eigenproblem for large matrices: Householder reduction to tridiagonal form, then
//! implicit QR steps with Wilkinson's shift.

use super::dense::{dot, make_reflector, reflect, rotate_rows};
use super::eigh::Diagonalised;
use crate::staging::{largest, unit_vectors};

/// Diagonalises the whole symmetric matrix `a`, which is finite and scaled clear of overflow.
pub fn diagonalise(mut a: Vec<f64>, n: usize, vectors: bool) -> Diagonalised {
    let floor = largest(&a).unwrap_or(0.0) * f64::EPSILON * f64::EPSILON;
    let taus = reduce(&mut a, n);
    let mut diagonal: Vec<f64> = (0..n).map(|k| a[k * n + k]).collect();
    let mut beside: Vec<f64> = (1..n).map(|k| a[(k - 1) * n + k]).collect();
    let mut rows = if vectors { unit_vectors(n, n) } else { Vec::new() };
    for (j, row) in rows.chunks_mut(n).enumerate() {
        for k in (0..j).rev() {
            reflect(&mut row[k + 1..], &a[k * n + k + 2..(k + 1) * n], taus[k]);
        }
    }

    let mut last = n - 1;
    let mut steps_left = 30 * n;
    while last > 0 && steps_left > 0 {
        let splits = |k: &usize| {
            let neighbours = diagonal[k - 1].abs() + diagonal[*k].abs();
            beside[k - 1].abs() <= floor.max(0.5 * f64::EPSILON * neighbours)
        };
        let first = (1..=last).rev().find(splits).unwrap_or(0);
        if first == last {
            last -= 1;
        } else {
            steps_left -= 1;
            qr_step(&mut diagonal[first..=last], &mut beside[first..last], |k, c, s| {
                if vectors {
                    rotate_rows(&mut rows, n, (first + k, first + k + 1), c, s);
                }
            });
        }
    }
    Diagonalised { values: diagonal, vectors: rows, converged: last == 0, sweeps: 0, residual: 0.0 }
}

/// Makes `a` tridiagonal. Row k keeps its reflector's tail right of the band. Returns each τ.
fn reduce(a: &mut [f64], n: usize) -> Vec<f64> {
    let step = |k: usize| {
        let (row, below) = a[k * n..].split_at_mut(n);
        let tau = make_reflector(&mut row[k + 1..]);
        let v = [&[1.0], &row[k + 2..]].concat();
        // H·B·H = B − v·wᵀ − w·vᵀ, with p = τ·B·v and w = p − (τ/2)·(p·v)·v.
        let mut w: Vec<f64> = below.chunks(n).map(|row| tau * dot(&row[k + 1..], &v)).collect();
        let along = 0.5 * tau * dot(&w, &v);
        w.iter_mut().zip(&v).for_each(|(w, v)| *w -= along * v);
        for (i, row) in below.chunks_mut(n).enumerate() {
            for ((entry, v_j), w_j) in row[k + 1..].iter_mut().zip(&v).zip(&w) {
                *entry -= v[i] * w_j + w[i] * v_j;
            }
        }
        tau
    };
    (0..n - 1).map(step).collect()
}

/// Chases one bulge down an unreduced block, and reports each rotation of rows k and k + 1.
fn qr_step(diagonal: &mut [f64], beside: &mut [f64], mut rotated: impl FnMut(usize, f64, f64)) {
    let last = beside.len();
    let (half_gap, corner) = (0.5 * (diagonal[last - 1] - diagonal[last]), beside[last - 1]);
    let root = half_gap + half_gap.hypot(corner).copysign(half_gap);
    let shift = diagonal[last] - corner * (corner / root);
    let (mut kept, mut bulge) = (diagonal[0] - shift, beside[0]);
    for k in 0..last {
        let length = kept.hypot(bulge);
        let (c, s) = if length == 0.0 { (1.0, 0.0) } else { (kept / length, -bulge / length) };
        if k > 0 {
            beside[k - 1] = length;
        }
        let (gap, off) = (diagonal[k] - diagonal[k + 1], beside[k]);
        let moved = s * (s * gap + 2.0 * c * off);
        diagonal[k] -= moved;
        diagonal[k + 1] += moved;
        beside[k] = c * s * gap + (c * c - s * s) * off;
        if k + 1 < last {
            (kept, bulge) = (beside[k], -s * beside[k + 1]);
            beside[k + 1] *= c;
        }
        rotated(k, c, s);
    }
}
