//! The symmetric or Hermitian eigenproblem: the choice of method, and the order of its results.

use manymat_cpu::Decomposition;

use super::jacobi::{Diagonalised, MIDDLE, jacobi};
use crate::backend::{Data, Matrices};
use crate::cpu::{Double, Len, Outcome, Scaled, for_counted_members};
use crate::field::into_parts;
use crate::{EighOptions, Result, Scalar};

/// The values, the vectors or nothing, the sweeps, the residuals and the status.
pub fn eigh<T: Scalar>(a: Matrices, vectors: bool, options: &EighOptions) -> Result<Vec<Data>> {
    let n = a.rows;
    let use_jacobi = n == 0 || options.needs_jacobi();
    let vectors_len = if vectors { n * n } else { 0 };
    let lens = [Len::Reals(n), Len::Scalars(vectors_len), Len::Statistic];

    let mut outputs = for_counted_members::<T, 3>(a.batch, n * n, lens, Some(1), |index| {
        let Scaled { entries: full, unscales } =
            Scaled::symmetric::<T>(a, index, options.triangle, MIDDLE)?;
        let result = if use_jacobi {
            jacobi(full, n, vectors, options.tolerance_for(T::DTYPE), options.sweep_limit())
        } else {
            let Decomposition { values, left, converged, .. } = T::Wide::eigh(&full, n, vectors);
            Diagonalised { values, vectors: left, converged, sweeps: 0, residual: 0.0 }
        };
        let mut order: Vec<usize> = (0..n).collect();
        order.sort_by(|&i, &j| result.values[i].total_cmp(&result.values[j]));
        let values = order.iter().map(|&j| result.values[j] * unscales[0]).collect();
        let columns = (0..vectors_len).map(|at| result.vectors[order[at % n] * n + at / n]);
        Some(Outcome {
            outputs: [values, into_parts(columns.collect()), vec![result.residual]],
            status: i32::from(!result.converged),
            counts: vec![result.sweeps],
        })
    })?;
    outputs.swap(2, 3);
    Ok(outputs)
}
