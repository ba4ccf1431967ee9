//! Householder reductions to tridiagonal and to bidiagonal form, on a copy of each member that holds
//! its columns one after another.

use super::dense::{CEILING, add_multiple, dot, make_reflector, reflect, split_columns};
use crate::backend::{Data, Matrices};
use crate::staging::{Scaled, bidiagonal_outcome, for_members, tridiagonal_outcome};
use crate::{Real, Result, Triangle};

pub fn tridiagonal<T: Real>(a: Matrices, triangle: Triangle) -> Result<[Data; 5]> {
    let (n, beside) = (a.rows, a.rows.saturating_sub(1));
    let ([packed, diagonal, off_diagonal, tau], status) =
        for_members::<T, 4>(a.batch, [n * n, n, beside, beside], |index| {
            let Scaled { mut entries, unscales } = Scaled::lower::<T>(a, index, triangle, CEILING)?;
            let taus = tridiagonal_columns(&mut entries, n);
            Some(tridiagonal_outcome(entries, taus, n, triangle, unscales[0]))
        })?;
    Ok([packed, diagonal, off_diagonal, tau, status])
}

pub fn bidiagonal<T: Real>(a: Matrices) -> Result<[Data; 6]> {
    let (m, n) = (a.rows.max(a.cols), a.rows.min(a.cols));
    let ([packed, diagonal, off_diagonal, tau_q, tau_p], status) =
        for_members::<T, 5>(a.batch, [m * n, n, n.saturating_sub(1), n, n], |index| {
            let Scaled { mut entries, unscales } = Scaled::tall::<T>(a, index, CEILING)?;
            let taus = bidiagonal_columns(&mut entries, m, n);
            Some(bidiagonal_outcome(entries, taus, [a.rows, a.cols], unscales[0]))
        })?;
    Ok([packed, diagonal, off_diagonal, tau_q, tau_p, status])
}

/// Reduces the lower triangle of `n` finite columns in place, and returns τ. As LAPACK's `sytd2`.
pub fn tridiagonal_columns(columns: &mut [f64], n: usize) -> Vec<f64> {
    let (mut v, mut w) = (vec![0.0; n], vec![0.0; n]);
    let step = |k: usize| {
        let (pivot, later) = columns[k * n..].split_at_mut(n);
        let tau = make_reflector(&mut pivot[k + 1..]);
        if tau == 0.0 {
            return tau;
        }
        v[k + 1] = 1.0;
        v[k + 2..].copy_from_slice(&pivot[k + 2..]);
        // H·B·H = B − v·wᵀ − w·vᵀ, with p = τ·B·v and w = p − (τ/2)·(p·v)·v.
        w.fill(0.0);
        for (j, column) in (k + 1..).zip(later.chunks(n)) {
            w[j] += tau * dot(&column[j..], &v[j..]);
            add_multiple(&mut w[j + 1..], tau * v[j], &column[j + 1..]);
        }
        let along = 0.5 * tau * dot(&w[k + 1..], &v[k + 1..]);
        add_multiple(&mut w[k + 1..], -along, &v[k + 1..]);
        for (j, column) in (k + 1..).zip(later.chunks_mut(n)) {
            for ((entry, v_i), w_i) in column[j..].iter_mut().zip(&v[j..]).zip(&w[j..]) {
                *entry -= v_i * w[j] + w_i * v[j];
            }
        }
        tau
    };
    (0..n.saturating_sub(1)).map(step).collect()
}

/// Reduces `n` finite columns of length `m` ≥ `n` in place, and returns the τ of the reflectors on
/// the left and on the right. As LAPACK's `gebd2`.
pub fn bidiagonal_columns(columns: &mut [f64], m: usize, n: usize) -> [Vec<f64>; 2] {
    let (mut left, mut right) = (vec![0.0; n], vec![0.0; n]);
    let (mut v, mut w) = (Vec::with_capacity(n), Vec::new());
    for k in 0..n {
        left[k] = make_reflector(&mut columns[k * m..][k..m]);
        let (pivot, later) = split_columns(columns, m, k, k + 1..n);
        later.for_each(|(_, column)| reflect(&mut column[k..], &pivot[k + 1..], left[k]));
        if k + 1 == n {
            break;
        }
        let later = &mut columns[(k + 1) * m..];
        v.clear();
        v.extend(later.chunks(m).map(|column| column[k]));
        right[k] = make_reflector(&mut v);
        later.chunks_mut(m).zip(&v).for_each(|(column, &entry)| column[k] = entry);
        // B·H = B − τ·w·vᵀ, with w = B·v.
        v[0] = 1.0;
        w.clear();
        w.resize(m - k - 1, 0.0);
        later.chunks(m).zip(&v).for_each(|(column, &v)| add_multiple(&mut w, v, &column[k + 1..]));
        for (column, v) in later.chunks_mut(m).zip(&v) {
            add_multiple(&mut column[k + 1..], -right[k] * v, &w);
        }
    }
    [left, right]
}
