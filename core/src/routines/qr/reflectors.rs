//! Any chain of reflectors as that of a QR factorisation, which every back end can form and apply.
//!
//! A chain that begins beyond the diagonal gets a first reflector with τ = 0. That of an upper
//! triangle acts on vectors in reverse order.

use super::chain::Chain;
use crate::backend::{Data, Matrices};
use crate::cpu::{member, share, transposed};
use crate::field::{Field, conjugated};
use crate::range::largest;
use crate::{Scalar, Side, Transpose, Triangle};

/// Packed factors, and the τ of one chain of their reflectors.
#[derive(Clone, Copy)]
pub struct PackedChain<'a> {
    pub packed: Matrices<'a>,
    pub tau: &'a Data,
    pub chain: Chain,
}

impl Chain {
    /// From the first two inputs of a primitive.
    pub fn of<'a>(self, inputs: &[Matrices<'a>]) -> PackedChain<'a> {
        PackedChain { packed: inputs[0], tau: inputs[1].data, chain: self }
    }
}

const REVERSED: Chain = Chain::Tridiagonal(Triangle::Upper);

/// The length and the number of the reflectors that [`reflectors_of`] gives.
pub fn chain_shape(PackedChain { packed, chain, .. }: PackedChain) -> [usize; 2] {
    let len = if chain == Chain::BidiagonalP { packed.cols } else { packed.rows };
    [len, packed.rows.min(packed.cols)]
}

/// One member's reflectors as columns, which are zero down to the diagonal, and their τ. `None` if
/// the member was not finite.
pub fn reflectors_of<T: Scalar>(
    reflectors: PackedChain,
    index: usize,
) -> Option<[Vec<T::Wide>; 2]> {
    let PackedChain { packed: matrices @ Matrices { rows, cols, .. }, tau, chain } = reflectors;
    let ([len, count], offset) = (chain_shape(reflectors), chain.offset(rows, cols));
    let packed = member::<T>(matrices, index);
    let stored = share::<T>(matrices, tau, index, chain.taus().entries([rows, cols]));
    let (mut columns, mut taus) = (vec![T::Wide::ZERO; len * count], vec![T::Wide::ZERO; count]);
    for k in 0..count.saturating_sub(offset) {
        let j = k + offset;
        taus[j] = stored[if chain == REVERSED { stored.len() - 1 - k } else { k }].widen();
        for i in j + 1..len {
            columns[j * len + i] = match chain {
                Chain::BidiagonalP => packed[k * cols + i].widen().conj(),
                REVERSED => packed[packed.len() - 1 - (i * cols + k)].widen(),
                _ => packed[i * cols + k].widen(),
            };
        }
    }
    // A chain may have no reflector to hold the NaN.
    let has_nan = packed.first().is_some_and(|&first| first.widen().has_nan());
    largest(&columns).and(largest(&taus)).filter(|_| !has_nan).map(|_| [columns, taus])
}

/// Puts vectors of length `len` into the order in which those reflectors act on them, or back.
pub fn orient<F>(chain: Chain, mut vectors: Vec<F>, len: usize) -> Vec<F> {
    if chain == REVERSED {
        vectors.chunks_mut(len.max(1)).for_each(<[F]>::reverse);
    }
    vectors
}

/// The rows of Q or of Pᴴ, from the first `count` columns of those reflectors' product.
pub fn formed_rows<F: Field>(
    chain: Chain,
    mut columns: Vec<F>,
    count: usize,
    len: usize,
) -> Vec<F> {
    if chain == REVERSED {
        columns.reverse();
    }
    if chain == Chain::BidiagonalP { conjugated(columns) } else { transposed(&columns, count, len) }
}

/// Any product with Q, as Q or Qᴴ times each of [`Scaled::vectors`](crate::cpu::Scaled::vectors).
#[derive(Clone, Copy)]
pub struct FromLeft {
    /// Whether it is Qᴴ.
    pub adjoint: bool,
    /// Whether the vectors are conjugated before and after.
    pub conjugates: bool,
}

impl FromLeft {
    pub fn new(side: Side, transpose: Transpose) -> Self {
        let left = side == Side::Left;
        Self {
            adjoint: left == (transpose != Transpose::No),
            conjugates: left == (transpose == Transpose::Yes),
        }
    }

    /// Makes the vectors ready for the product, or its result from them.
    pub fn convert<F: Field>(self, vectors: Vec<F>) -> Vec<F> {
        if self.conjugates { conjugated(vectors) } else { vectors }
    }
}
