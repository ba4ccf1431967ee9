//! Seeded batches with one member of each kind that has broken a solver.

use std::f64::consts::SQRT_2;

use fastrand::Rng;
use manymat::field::{Field, conjugated, parts};
use manymat::matrix::Matrix;
use manymat::{Array, Real, Scalar, Triangle};

use crate::array;

/// A kind of matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Uniform entries.
    Random,
    /// Singular values falling evenly in their logarithm, to the machine epsilon.
    Conditioned,
    /// Half of the singular values are zero.
    RankDeficient,
    /// Two tight clusters of singular values.
    Clustered,
    /// Columns, and for a symmetric matrix rows too, falling by 1e-24 in all.
    Graded,
    /// Rows falling by 1e-24; for a symmetric matrix, grading that rises.
    GradedRows,
    /// Random, with a norm just under overflow.
    Huge,
    /// Random, just far enough above underflow that results are normal numbers.
    Tiny,
    /// Every entry is 1.
    Ones,
    /// Every entry is 0.
    Zero,
    /// Ones on the diagonal.
    Identity,
    /// Most entries are 0, and so is the diagonal.
    Sparse,
}

/// Every kind, in the order of a batch's members.
pub const KINDS: [Kind; 12] = {
    use Kind::*;
    [
        Random,
        Conditioned,
        RankDeficient,
        Clustered,
        Graded,
        GradedRows,
        Huge,
        Tiny,
        Ones,
        Zero,
        Identity,
        Sparse,
    ]
};

/// Uniform entries whose modulus is at most 1.
pub fn random<T: Scalar>(shape: &[usize], seed: u64) -> Array<T> {
    let mut rng = Rng::with_seed(seed);
    array(shape, (0..shape.iter().product()).map(|_| uniform(&mut rng)))
}

/// `batch` m×n matrices that go through [`KINDS`] in turn.
pub fn general<T: Scalar>(batch: usize, m: usize, n: usize, seed: u64) -> Array<T> {
    let mut rng = Rng::with_seed(seed);
    let members = KINDS.iter().cycle().take(batch);
    array(&[batch, m, n], members.flat_map(|&kind| member::<T>(kind, m, n, false, &mut rng)))
}

/// `batch` n×n matrices that go through [`KINDS`], and through those on which the QR iteration for general matrices
/// stalls or loses accuracy.
pub fn nonsymmetric<T: Scalar>(batch: usize, n: usize, seed: u64) -> Array<T> {
    let mut rng = Rng::with_seed(seed);
    let members = (0..batch).flat_map(|index| {
        let x =
            Matrix { rows: n, cols: n, entries: member::<T>(Kind::Random, n, n, false, &mut rng) };
        let flag = |holds: bool| T::Wide::from(f64::from(holds));
        let q = Matrix { rows: n, cols: n, entries: mixed(n, n, false, &mut rng, |_| 1.0) };
        let special = match index % 20 {
            // A cyclic shift, a companion matrix, and a skew one.
            12 => Matrix::from_fn(n, n, |i, j| flag(i == (j + 1) % n)),
            13 => Matrix::from_fn(n, n, |i, j| if i == 0 { x[[0, j]] } else { flag(i == j + 1) }),
            14 => x.minus(&x.adjoint()),
            // A Jordan block, as it is and turned.
            15 => Matrix::from_fn(n, n, |i, j| flag(i + 1 == j)),
            16 => q
                .times(&Matrix::from_fn(n, n, |i, j| flag(i == j || i + 1 == j)))
                .times(&q.adjoint()),
            // One that needs balancing; a unitary one; and the same quarter turn again and again, barely coupled.
            17 => Matrix::from_fn(n, n, |i, j| x[[i, j]] * (fall(i, n, 1e-6) / fall(j, n, 1e-6))),
            18 => q,
            19 => Matrix::from_fn(n, n, |i, j| {
                flag(i ^ 1 == j) * if i < j { -1.0 } else { 1.0 } + x[[i, j]] * T::Real::EPSILON
            }),
            kind => return member::<T>(KINDS[kind], n, n, false, &mut rng),
        };
        special.entries
    });
    array(&[batch, n, n], members)
}

/// `batch` symmetric or Hermitian n×n matrices that go through [`KINDS`] in turn.
pub fn symmetric<T: Scalar>(batch: usize, n: usize, seed: u64) -> Array<T> {
    let mut rng = Rng::with_seed(seed);
    let members = KINDS.iter().cycle().take(batch);
    array(
        &[batch, n, n],
        members.flat_map(|&kind| mirrored(&member::<T>(kind, n, n, true, &mut rng), n)),
    )
}

/// `batch` positive definite n×n matrices: in turn random, with a condition of 1/√ε, graded, huge
/// and tiny.
pub fn positive_definite<T: Scalar>(batch: usize, n: usize, seed: u64) -> Array<T> {
    let mut rng = Rng::with_seed(seed);
    let kinds = [Kind::Random, Kind::Conditioned, Kind::Graded, Kind::Huge, Kind::Tiny];
    let members = kinds.iter().cycle().take(batch).flat_map(|&kind| {
        if kind == Kind::Conditioned {
            return mirrored(
                &mixed(n, n, true, &mut rng, |at| fall(at, n, T::Real::EPSILON.sqrt())),
                n,
            );
        }
        // Random entries have no eigenvalue far under −1.2·√n.
        let (mut a, shift) =
            (member::<T>(Kind::Random, n, n, true, &mut rng), 2.0 * (n as f64).sqrt());
        (0..n).for_each(|i| a[i * n + i] = (a[i * n + i].modulus() + shift).into());
        let entry =
            |at: usize| shaped::<T>(kind, (n, n), true, (at / n, at % n), a[at] / (shift + 1.0));
        mirrored(&(0..n * n).map(entry).collect::<Vec<_>>(), n)
    });
    array(&[batch, n, n], members)
}

/// A symmetric matrix with these eigenvalues and random eigenvectors.
pub fn with_spectrum(values: &[f64], rng: &mut Rng) -> Vec<f64> {
    let n = values.len();
    mirrored(&mixed(n, n, true, rng, |k| values[k]), n)
}

fn uniform<F: Field>(rng: &mut Rng) -> F {
    let mut part = || 2.0 * rng.f64() - 1.0;
    if F::PARTS == 1 { part().into() } else { F::from_parts(part(), part()) / SQRT_2 }
}

fn mirrored<F: Field>(a: &[F], n: usize) -> Vec<F> {
    Matrix::symmetric(a, n, Triangle::Lower).entries
}

fn fall(at: usize, len: usize, to: f64) -> f64 {
    to.powf(at as f64 / (len.max(2) - 1) as f64)
}

/// What a kind makes of the uniform value `x` at (i, j).
fn shaped<T: Scalar>(
    kind: Kind,
    (m, n): (usize, usize),
    symmetric: bool,
    (i, j): (usize, usize),
    x: T::Wide,
) -> T::Wide {
    let single = size_of::<T::Real>() == 4;
    match kind {
        Kind::Graded if symmetric => x * fall(i, m, 1e-12) * fall(j, n, 1e-12),
        Kind::GradedRows if symmetric => x * fall(m - 1 - i, m, 1e-12) * fall(n - 1 - j, n, 1e-12),
        Kind::Graded => x * fall(j, n, 1e-24),
        Kind::GradedRows => x * fall(i, m, 1e-24),
        Kind::Huge => x * if single { 3e38 } else { 1.7e308 } / m as f64,
        Kind::Tiny => x * if single { 1e-30 } else { 1e-291 },
        Kind::Ones => T::Wide::ONE,
        Kind::Zero => T::Wide::ZERO,
        Kind::Identity => f64::from(i == j).into(),
        Kind::Sparse if i == j || x.modulus() < 0.8 => T::Wide::ZERO,
        _ => x,
    }
}

fn member<T: Scalar>(
    kind: Kind,
    m: usize,
    n: usize,
    symmetric: bool,
    rng: &mut Rng,
) -> Vec<T::Wide> {
    let k = m.min(n);
    let entry = |i, j, x| shaped::<T>(kind, (m, n), symmetric, (i, j), x);
    match kind {
        Kind::Conditioned => mixed(m, n, symmetric, rng, |at| fall(at, k, T::Real::EPSILON)),
        Kind::RankDeficient => {
            mixed(m, n, symmetric, rng, |at| f64::from(at % 2 == 0) * (at as f64 - 3.0))
        }
        Kind::Clustered => mixed(m, n, symmetric, rng, |at| {
            (at % 2) as f64 * 2.0 - 1.0 + at as f64 * T::Real::EPSILON
        }),
        _ => (0..m * n).map(|at| entry(at / n, at % n, uniform(rng))).collect(),
    }
}

/// A diagonal matrix between random unitary ones, which are each other's adjoint if `similar`.
fn mixed<F: Field>(
    m: usize,
    n: usize,
    similar: bool,
    rng: &mut Rng,
    diagonal: impl Fn(usize) -> f64,
) -> Vec<F> {
    let entry = |at| F::from(if at / n == at % n { diagonal(at % n) } else { 0.0 });
    let mut a: Vec<F> = (0..m * n).map(entry).collect();
    let mut unit = |len: usize| {
        let v: Vec<F> = (0..len).map(|_| uniform(rng)).collect();
        let norm = parts(&v).iter().map(|x| x * x).sum::<f64>().sqrt();
        v.into_iter().map(|x| x / norm).collect::<Vec<_>>()
    };
    for _ in 0..m.max(n) {
        let left = unit(m);
        let right = if similar { conjugated(left.clone()) } else { unit(n) };
        for (v, lines, step, line_step) in [(&left, n, n, 1), (&right, m, 1, n)] {
            for line in 0..lines {
                let at = |i: usize| line * line_step + i * step;
                let along: F = v.iter().enumerate().map(|(i, v)| v.conj() * a[at(i)]).sum();
                v.iter().enumerate().for_each(|(i, &v)| a[at(i)] -= along * 2.0 * v);
            }
        }
    }
    a
}
