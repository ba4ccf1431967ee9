//! The singular value decomposition of a scaled member.

pub use manymat_cpu::Decomposition;

use crate::backend::{Data, Matrices};
use crate::cpu::Len::{Reals, Scalars};
use crate::cpu::{Double, Len, Outcome, Scaled, for_members, transposed};
use crate::field::{Field, conjugated, into_parts};
use crate::{Result, Scalar};

/// U or nothing, the values, Vᴴ or nothing, and the status.
pub fn svd<T: Scalar>(a: Matrices, vectors: bool) -> Result<Vec<Data>> {
    let (shape, m, n) = ([a.rows, a.cols], a.rows.max(a.cols), a.rows.min(a.cols));

    for_members::<T, 3>(a.batch, m * n, svd_lens(shape, vectors), |index| {
        let Scaled { entries, unscales } = Scaled::tall::<T>(a, index, 0)?;
        Some(svd_outcome(T::Wide::svd(&entries, m, n, vectors), shape, unscales[0]))
    })
}

/// What a member has in each output of [`svd_outcome`].
pub fn svd_lens([rows, cols]: [usize; 2], vectors: bool) -> [Len; 3] {
    let k = rows.min(cols);
    let kept = if vectors { k } else { 0 };
    [Scalars(rows * kept), Reals(k), Scalars(kept * cols)]
}

/// U, the values and Vᴴ, from the decomposition of [`Scaled::tall`].
pub fn svd_outcome<F: Field>(
    svd: Decomposition<F>,
    [rows, cols]: [usize; 2],
    unscale: f64,
) -> Outcome<3> {
    let (u, v) = if rows < cols { (svd.right, svd.left) } else { (svd.left, svd.right) };
    let u = if u.is_empty() { u } else { transposed(&u, rows.min(cols), rows) };
    let values = svd.values.iter().map(|value| value * unscale).collect();
    let outputs = [into_parts(u), values, into_parts(conjugated(v))];
    Outcome { status: i32::from(!svd.converged), ..outputs.into() }
}
