//! Householder QR, on a copy of each member that holds its columns one after another.

use super::dense::{
    for_members, largest, make_reflector, member, normalise, reflect, transposed, unit_vectors,
};
use super::{Block, elements};
use crate::backend::{Data, Matrices, Reflectors};
use crate::{Real, Result, Side, Transpose};

pub fn factor<T: Real>(a: Matrices) -> Result<[Data; 3]> {
    let (m, n) = (a.rows, a.cols);
    let ([packed, tau], status, _) = for_members::<T, 2>(a.batch, [m * n, m.min(n)], |index| {
        let mut columns = transposed(member::<T>(a, index), m, n);
        let unscales = normalise_each(&mut columns, m)?;
        let mut taus = vec![0.0; m.min(n)];
        for (k, tau) in taus.iter_mut().enumerate() {
            let (pivot, rest) = columns[k * m..].split_at_mut(m);
            *tau = make_reflector(&mut pivot[k..]);
            rest.chunks_mut(m).for_each(|column| reflect(&mut column[k..], &pivot[k + 1..], *tau));
        }
        for (j, unscale) in unscales.iter().enumerate() {
            columns[j * m..][..m.min(j + 1)].iter_mut().for_each(|r| *r *= unscale);
        }
        Some([transposed(&columns, n, m), taus].into())
    })?;
    Ok([packed, tau, status])
}

pub fn form_q<T: Real>(reflectors: Reflectors, cols: usize) -> Result<[Data; 2]> {
    let Matrices { batch, rows: m, .. } = reflectors.packed;
    let ([q], status, _) = for_members::<T, 1>(batch, [m * cols], |index| {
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
    for (index, r) in block.elements_mut::<T>().chunks_mut((rows * n).max(1)).enumerate() {
        let packed = member::<T>(packed, index);
        let spoilt = packed[0].into().is_nan();
        for (at, entry) in r.iter_mut().enumerate() {
            if at / n <= at % n || spoilt {
                *entry = packed[at];
            }
        }
    }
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
    let ([product], status, _) = for_members::<T, 1>(c.batch, [c.rows * c.cols], |index| {
        let list = reflectors_of::<T>(reflectors, index)?;
        let entries = member::<T>(c, index);
        let mut vectors = match side {
            Side::Left => transposed(entries, c.rows, c.cols),
            Side::Right => entries.iter().map(|&x| x.into()).collect(),
        };
        let unscales = normalise_each(&mut vectors, m)?;
        for (vector, unscale) in vectors.chunks_mut(m.max(1)).zip(unscales) {
            for step in 0..list.len() {
                let k = if forward { step } else { list.len() - 1 - step };
                reflect(&mut vector[k..], &list[k].0, list[k].1);
            }
            vector.iter_mut().for_each(|x| *x *= unscale);
        }
        Some(match side {
            Side::Left => [transposed(&vectors, c.cols, c.rows)].into(),
            Side::Right => [vectors].into(),
        })
    })?;
    Ok([product, status])
}

/// Scales each vector of length `len` by itself, high in the range but clear of overflow.
fn normalise_each(vectors: &mut [f64], len: usize) -> Option<Vec<f64>> {
    vectors.chunks_mut(len.max(1)).map(|vector| normalise(vector, 960)).collect()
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
