//! Any chain of reflectors as that of a QR factorisation, which every back end can form and apply.
//!
//! A chain that begins beyond the diagonal gets a first reflector with τ = 0. That of an upper
//! triangle acts on vectors in reverse order.

use super::{largest, member, share, transposed};
use crate::backend::{Chain, Matrices, Reflectors};
use crate::{Real, Triangle};

const REVERSED: Chain = Chain::Tridiagonal(Triangle::Upper);

/// The length and the number of the reflectors that [`reflectors_of`] gives.
pub fn chain_shape(Reflectors { packed, chain, .. }: Reflectors) -> [usize; 2] {
    let len = if chain == Chain::BidiagonalP { packed.cols } else { packed.rows };
    [len, packed.rows.min(packed.cols)]
}

/// One member's reflectors as columns, which are zero down to the diagonal, and their τ. `None` if
/// the member was not finite.
pub fn reflectors_of<T: Real>(reflectors: Reflectors, index: usize) -> Option<[Vec<f64>; 2]> {
    let Reflectors { packed: matrices @ Matrices { rows, cols, .. }, tau, chain } = reflectors;
    let ([len, count], offset) = (chain_shape(reflectors), chain.offset(rows, cols));
    let packed = member::<T>(matrices, index);
    let stored = share::<T>(matrices, tau, index, chain.taus(rows, cols));
    let (mut columns, mut taus) = (vec![0.0; len * count], vec![0.0; count]);
    for k in 0..count.saturating_sub(offset) {
        let j = k + offset;
        taus[j] = stored[if chain == REVERSED { stored.len() - 1 - k } else { k }].into();
        for i in j + 1..len {
            let at = match chain {
                Chain::BidiagonalP => k * cols + i,
                REVERSED => packed.len() - 1 - (i * cols + k),
                _ => i * cols + k,
            };
            columns[j * len + i] = packed[at].into();
        }
    }
    // A chain may have no reflector to hold the NaN.
    let spoilt = packed.first().is_some_and(|&first| first.into().is_nan());
    largest(&columns).and(largest(&taus)).filter(|_| !spoilt).map(|_| [columns, taus])
}

/// Puts vectors of length `len` into the order in which those reflectors act on them, or back.
pub fn orient(chain: Chain, mut vectors: Vec<f64>, len: usize) -> Vec<f64> {
    if chain == REVERSED {
        vectors.chunks_mut(len.max(1)).for_each(<[f64]>::reverse);
    }
    vectors
}

/// The rows of Q or of Pᵀ, from the first `count` columns of those reflectors' product.
pub fn formed_rows(chain: Chain, mut columns: Vec<f64>, count: usize, len: usize) -> Vec<f64> {
    if chain == REVERSED {
        columns.reverse();
    }
    if chain == Chain::BidiagonalP { columns } else { transposed(&columns, count, len) }
}
