//! The kernels on one matrix in double precision, whose columns lie one after another.

use bytemuck::{Pod, cast_slice, cast_slice_mut, zeroed_vec};
use num_complex::Complex;

use crate::eigh::Eigenproblem;
use crate::elimination::{self, Triangular};
use crate::householder::{self, Product};
use crate::matrix::{Keep, Matrix, Mut, Order, Owned, copy};
use crate::number::{Number, Pair};
use crate::svd::Svd;

/// Eigenvalues, which ascend, or singular values, which descend.
pub struct Decomposition<F> {
    /// The values.
    pub values: Vec<f64>,
    /// The eigenvectors or the left singular vectors one after another, if they were asked for.
    pub left: Vec<F>,
    /// The right singular vectors likewise.
    pub right: Vec<F>,
    /// Whether the iteration did.
    pub converged: bool,
}

/// `f64` or `Complex<f64>`. A matrix has `m` rows and `n` columns of finite entries, and a mutable one
/// is overwritten as in LAPACK. A Hermitian one is given by its lower triangle.
pub trait Double: Pod {
    /// Returns the first pivot that is not positive, from 1; or 0.
    fn cholesky(a: &mut [Self], n: usize) -> i32;
    /// Returns the pivots.
    fn lu(a: &mut [Self], m: usize, n: usize) -> Vec<u32>;
    /// Solves for the first n entries of each column of `b`. Both have columns of length `m`.
    fn substitute(a: &[Self], m: usize, n: usize, form: Triangular, b: &mut [Self]);
    /// Returns τ. Its sums are pairwise.
    fn qr(a: &mut [Self], m: usize, n: usize) -> Vec<Self>;
    /// Multiplies the columns of `c` by the Q of a QR factorisation, or by Qᴴ.
    fn reflect(factors: &[Self], m: usize, taus: &[Self], adjoint: bool, c: &mut [Self]);
    /// Returns τ.
    fn tridiagonalise(a: &mut [Self], n: usize) -> Vec<Self>;
    /// Returns the τ of the reflectors on the left and on the right, for `m` ≥ `n`.
    fn bidiagonalise(a: &mut [Self], m: usize, n: usize) -> [Vec<Self>; 2];
    /// For `n` > 0.
    fn eigh(a: &[Self], n: usize, vectors: bool) -> Decomposition<Self>;
    /// For `m` ≥ `n`.
    fn svd(a: &[Self], m: usize, n: usize, vectors: bool) -> Decomposition<Self>;
}

fn columns<F: Pod, N: Number>(a: &mut [F], m: usize) -> Mut<'_, N> {
    let cols = a.len() / m.max(1);
    Matrix::packed(cast_slice_mut(a), m, cols)
}

fn packed<F: Pod, N: Number>(a: &Owned<N>) -> Vec<F> {
    (0..a.cols).flat_map(|j| cast_slice(a.column(j))).copied().collect()
}

/// A macro, since generic methods would be compiled anew, with faer, in each crate that calls them.
macro_rules! double {
    ($type:ty, $number:ty) => {
        impl Double for $type {
            fn cholesky(a: &mut [Self], n: usize) -> i32 {
                let mut a = columns::<_, $number>(a, n);
                elimination::cholesky(a.view_mut());
                let is_positive = |k: usize| a[(k, k)].re() > 0.0;
                (0..n).find(|&k| !is_positive(k)).map_or(0, |k| k as i32 + 1)
            }

            fn lu(a: &mut [Self], m: usize, n: usize) -> Vec<u32> {
                let mut pivots = vec![0.0; m.min(n)];
                elimination::lu::<$number>(columns(a, m), &mut pivots);
                pivots.iter().map(|&row| row as u32).collect()
            }

            fn substitute(a: &[Self], m: usize, n: usize, form: Triangular, b: &mut [Self]) {
                let a = Matrix { entries: cast_slice(a), rows: n, cols: n, stride: m };
                elimination::substitute::<$number>(a, form, Matrix { rows: n, ..columns(b, m) });
            }

            fn qr(a: &mut [Self], m: usize, n: usize) -> Vec<Self> {
                let mut taus = zeroed_vec(m.min(n));
                householder::unblocked_qr::<$number>(columns(a, m), cast_slice_mut(&mut taus));
                taus
            }

            fn reflect(factors: &[Self], m: usize, taus: &[Self], adjoint: bool, c: &mut [Self]) {
                let v = Matrix::packed(cast_slice(factors), m, taus.len());
                let product = if adjoint { Product::Adjoint } else { Product::Plain };
                householder::apply::<$number>(v, cast_slice(taus), product, columns(c, m));
            }

            fn tridiagonalise(a: &mut [Self], n: usize) -> Vec<Self> {
                let (mut taus, mut work) =
                    (zeroed_vec(n.saturating_sub(1)), zeroed_vec::<$number>(n));
                householder::tridiagonalise(columns(a, n), cast_slice_mut(&mut taus), &mut work);
                taus
            }

            fn bidiagonalise(a: &mut [Self], m: usize, n: usize) -> [Vec<Self>; 2] {
                let (mut taus, mut work) =
                    ([zeroed_vec(n), zeroed_vec(n)], zeroed_vec::<$number>(m + n));
                let both = taus.each_mut().map(|taus| cast_slice_mut(taus));
                householder::bidiagonalise(columns(a, m), both, &mut work);
                taus
            }

            fn eigh(a: &[Self], n: usize, vectors: bool) -> Decomposition<Self> {
                let mut problem = Eigenproblem::<$number>::new(n, vectors);
                let given = Matrix::packed(cast_slice(a), n, n);
                copy(problem.a.view_mut(), given, Order::PLAIN, Keep::Lower);
                let (converged, left) = (problem.iterate(), packed(&problem.vectors));
                Decomposition { values: problem.values, left, right: Vec::new(), converged }
            }

            fn svd(a: &[Self], m: usize, n: usize, vectors: bool) -> Decomposition<Self> {
                let mut svd = Svd::<$number>::new(m, n, vectors);
                copy(
                    svd.a.view_mut(),
                    Matrix::packed(cast_slice(a), m, n),
                    Order::PLAIN,
                    Keep::All,
                );
                let (converged, left, right) =
                    (n == 0 || svd.iterate(), packed(&svd.u), packed(&svd.v));
                Decomposition { values: svd.values, left, right, converged }
            }
        }
    };
}

double!(f64, f64);
double!(Complex<f64>, Pair<f64>);
