//! The symmetric or Hermitian eigenproblem by cyclic Jacobi rotations.

use crate::cpu::unit_vectors;
use crate::field::{Field, length};

/// The power of two for a matrix's largest entry: as high as the sum of its squares allows.
pub const MIDDLE: i64 = 480;

/// Off-diagonal entries under this count as zero whatever the diagonal, so singular matrices converge.
const FLOOR: f64 = 1e-290;

/// A matrix made diagonal.
pub struct Diagonalised<F> {
    pub values: Vec<f64>,
    /// The eigenvectors as rows, or nothing if they were not asked for.
    pub vectors: Vec<F>,
    pub converged: bool,
    pub sweeps: u32,
    pub residual: f64,
}

/// `a` holds the columns of A, which are the rows of its conjugate. The rotations that make that
/// diagonal multiply to the transpose of A's eigenvectors.
pub fn jacobi<F: Field>(
    mut a: Vec<F>,
    n: usize,
    vectors: bool,
    tolerance: f64,
    limit: u32,
) -> Diagonalised<F> {
    let norm = a.iter().map(|x| x.modulus()).fold(FLOOR, f64::max);
    let mut rows = if vectors { unit_vectors(n, n) } else { Vec::new() };
    let pairs = || (0..n).flat_map(|p| (p + 1..n).map(move |q| (p, q)));
    let negligible = |a: &[F], (p, q): (usize, usize)| {
        let mean = a[p * n + p].re().abs().sqrt() * a[q * n + q].re().abs().sqrt();
        a[p * n + q].modulus() <= FLOOR.max(tolerance * mean)
    };
    let mut sweeps = 0;
    let converged = loop {
        let converged = pairs().all(|pair| negligible(&a, pair));
        if converged || sweeps == limit {
            break converged;
        }
        for (p, q) in pairs() {
            if negligible(&a, (p, q)) {
                continue;
            }
            let (app, aqq, apq) = (a[p * n + p].re(), a[q * n + q].re(), a[p * n + q].modulus());
            let gap = aqq - app;
            let t = 2.0 * apq / (gap + length(gap, 2.0 * apq).copysign(gap));
            let c = (1.0 + t * t).sqrt().recip();
            let s = a[p * n + q].phase() * (t * c);
            rotate_rows(&mut a, n, (p, q), c, s);
            for k in 0..n {
                (a[k * n + p], a[k * n + q]) = (a[p * n + k].conj(), a[q * n + k].conj());
            }
            (a[p * n + p], a[q * n + q]) = ((app - t * apq).into(), (aqq + t * apq).into());
            (a[p * n + q], a[q * n + p]) = (F::ZERO, F::ZERO);
            if vectors {
                rotate_rows(&mut rows, n, (p, q), c, s);
            }
        }
        sweeps += 1;
    };
    let residual = pairs().map(|(p, q)| a[p * n + q].modulus()).fold(0.0, f64::max) / norm;
    let values = (0..n).map(|p| a[p * n + p].re()).collect();
    Diagonalised { values, vectors: rows, converged, sweeps, residual }
}

/// Replaces rows p < q of a matrix `len` wide by c·p − s·q and s̄·p + c·q.
fn rotate_rows<F: Field>(matrix: &mut [F], len: usize, (p, q): (usize, usize), c: f64, s: F) {
    let (upper, lower) = matrix.split_at_mut(q * len);
    for (x, y) in upper[p * len..][..len].iter_mut().zip(&mut lower[..len]) {
        (*x, *y) = (*x * c - s * *y, s.conj() * *x + *y * c);
    }
}
