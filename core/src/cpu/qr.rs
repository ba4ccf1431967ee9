//! Householder QR, on a copy of each member that holds its columns one after another.

use rayon::prelude::*;

use super::dense::{CEILING, make_reflector, panel_steps, reflect, split_columns};
use crate::backend::{Data, Matrices, Reflectors};
use crate::staging::{
    Block, Scaled, elements, for_members, largest, member, transposed, unit_vectors,
    unscale_factors, unscale_vectors,
};
use crate::{Real, Result, Side, Transpose};

pub fn factor<T: Real>(a: Matrices) -> Result<[Data; 3]> {
    let (m, n) = (a.rows, a.cols);
    let ([packed, tau], status) = for_members::<T, 2>(a.batch, [m * n, m.min(n)], |index| {
        let Scaled { mut entries, unscales } = Scaled::vectors::<T>(a, index, Side::Left, CEILING)?;
        let taus = factor_columns(&mut entries, m, n);
        Some([unscale_factors(entries, m, &unscales), taus].into())
    })?;
    Ok([packed, tau, status])
}

/// Factors `n` finite columns of length `m` in place, and returns τ.
pub fn factor_columns(columns: &mut [f64], m: usize, n: usize) -> Vec<f64> {
    let mut taus = Vec::with_capacity(m.min(n));
    for (k, panel) in panel_steps(m.min(n), n) {
        if k == taus.len() {
            taus.push(make_reflector(&mut columns[k * m..][k..m]));
        }
        let (pivot, later) = split_columns(columns, m, k, panel);
        later.for_each(|(_, column)| reflect(&mut column[k..], &pivot[k + 1..], taus[k]));
    }
    taus
}

pub fn form_q<T: Real>(reflectors: Reflectors, cols: usize) -> Result<[Data; 2]> {
    let Matrices { batch, rows: m, .. } = reflectors.packed;
    let ([q], status) = for_members::<T, 1>(batch, [m * cols], |index| {
        let list = reflectors_of::<T>(reflectors, index)?;
        let mut columns = unit_vectors(cols, m);
        for (j, column) in columns.chunks_mut(m.max(1)).enumerate() {
            // Reflectors after the j-th leave unit vector j as it is.
            for (k, (tail, tau)) in list.iter().enumerate().take(j + 1).rev() {
                reflect(&mut column[k..], tail, *tau);
            }
        }
        Some([transposed(&columns, cols, m)].into())
    })?;
    Ok([q, status])
}

pub fn form_r<T: Real>(packed: Matrices, rows: usize) -> Result<Data> {
    let n = packed.cols;
    let mut block = Block::zeroed::<T>(packed.batch * rows * n)?;
    block.elements_mut::<T>().par_chunks_mut((rows * n).max(1)).enumerate().for_each(
        |(index, r)| {
            let packed = member::<T>(packed, index);
            let spoilt = packed[0].into().is_nan();
            for (i, (row, packed)) in r.chunks_mut(n).zip(packed.chunks(n)).enumerate() {
                let first = if spoilt { 0 } else { i.min(n) };
                row[first..].copy_from_slice(&packed[first..]);
            }
        },
    );
    Ok(block.into_data())
}

pub fn apply_q<T: Real>(
    reflectors: Reflectors,
    side: Side,
    transpose: Transpose,
    c: Matrices,
) -> Result<[Data; 2]> {
    let m = reflectors.packed.rows;
    // Qᵀ·C and C·Q meet H₀ first; the other two products meet it last.
    let forward = (side == Side::Left) == (transpose == Transpose::Yes);
    let ([product], status) = for_members::<T, 1>(c.batch, [c.rows * c.cols], |index| {
        let list = reflectors_of::<T>(reflectors, index)?;
        let Scaled { mut entries, unscales } = Scaled::vectors::<T>(c, index, side, CEILING)?;
        for vector in entries.chunks_mut(m.max(1)) {
            for step in 0..list.len() {
                let k = if forward { step } else { list.len() - 1 - step };
                reflect(&mut vector[k..], &list[k].0, list[k].1);
            }
        }
        Some([unscale_vectors(entries, m, side, &unscales)].into())
    })?;
    Ok([product, status])
}

/// Each reflector's tail and τ, or `None` if any is not finite.
fn reflectors_of<T: Real>(reflectors: Reflectors, index: usize) -> Option<Vec<(Vec<f64>, f64)>> {
    let Matrices { rows: m, cols: n, .. } = reflectors.packed;
    let packed = member::<T>(reflectors.packed, index);
    let taus = &elements::<T>(reflectors.tau)[index * m.min(n)..][..m.min(n)];
    let reflector = |(k, &tau): (usize, &T)| {
        let tail: Vec<f64> = (k + 1..m).map(|i| packed[i * n + k].into()).collect();
        largest(&[largest(&tail)?, tau.into()]).map(|_| (tail, tau.into()))
    };
    taus.iter().enumerate().map(reflector).collect()
}
