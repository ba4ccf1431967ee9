//! Householder QR, on a copy of each member that holds its columns one after another.

use rayon::prelude::*;

use super::reflectors::{FromLeft, PackedChain, chain_shape, formed_rows, orient, reflectors_of};
use crate::backend::{Data, Matrices};
use crate::cpu::{
    Block, Double, Scaled, elements, for_members, unit_vectors, unscale_factors, unscale_vectors,
};
use crate::field::Field;
use crate::{Dtype, Result, Scalar, Side, Transpose, memory};

pub fn factor<T: Scalar>(a: Matrices) -> Result<Vec<Data>> {
    let (m, n) = (a.rows, a.cols);
    for_members::<T, 2>(a.batch, m * n, [m * n, m.min(n)], |index| {
        let Scaled { mut entries, unscales } =
            Scaled::reflected::<T>(a, index, Side::Left, Dtype::F64)?;
        let taus = T::Wide::qr(&mut entries, m, n);
        Some([unscale_factors(entries, m, &unscales), taus].into())
    })
}

pub fn form_q<T: Scalar>(reflectors: PackedChain, cols: usize) -> Result<Vec<Data>> {
    let (batch, [m, count]) = (reflectors.packed.batch, chain_shape(reflectors));
    for_members::<T, 1>(batch, m * count, [m * cols], |index| {
        let [tails, taus] = reflectors_of::<T>(reflectors, index)?;
        let mut columns = unit_vectors(cols, m);
        T::Wide::reflect(&tails, m, &taus, false, &mut columns);
        Some([formed_rows(reflectors.chain, columns, cols, m)].into())
    })
}

pub fn form_r<T: Scalar>(packed: Matrices, rows: usize) -> Result<Data> {
    let n = packed.cols;
    memory::threads()?;
    let mut block = Block::typed(T::DTYPE, packed.batch * rows * n)?;
    // Runs of members that take some tens of microseconds.
    let (len, run) = ((rows * n).max(1), (1_usize << 15).div_ceil((rows * n).max(1)));
    block.elements_mut::<T>().par_chunks_mut(run * len).enumerate().for_each(|(at, members)| {
        let stored = elements::<T>(packed.data)[at * run * packed.rows * n..]
            .chunks((packed.rows * n).max(1));
        for (r, packed) in members.chunks_mut(len).zip(stored) {
            let (has_nan, shared) = (packed[0].widen().has_nan(), len.min(packed.len()));
            r[..shared].copy_from_slice(&packed[..shared]);
            for (i, row) in r.chunks_mut(n).enumerate().filter(|_| !has_nan) {
                row[..i.min(n)].fill(T::zeroed());
            }
        }
    });
    Ok(block.into_data())
}

pub fn apply_q<T: Scalar>(
    reflectors: PackedChain,
    side: Side,
    transpose: Transpose,
    c: Matrices,
) -> Result<Vec<Data>> {
    let (chain, [m, count]) = (reflectors.chain, chain_shape(reflectors));
    let from_left = FromLeft::new(side, transpose);
    for_members::<T, 1>(c.batch, m * count + c.rows * c.cols, [c.rows * c.cols], |index| {
        let [tails, taus] = reflectors_of::<T>(reflectors, index)?;
        let Scaled { entries, unscales } = Scaled::reflected::<T>(c, index, side, Dtype::F64)?;
        let mut vectors = from_left.convert(orient(chain, entries, m));
        T::Wide::reflect(&tails, m, &taus, from_left.adjoint, &mut vectors);
        let vectors = from_left.convert(orient(chain, vectors, m));
        Some([unscale_vectors(vectors, m, side, &unscales)].into())
    })
}
