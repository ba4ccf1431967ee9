//! Least squares and solutions of least norm at any rank, through QR.

use std::sync::LazyLock;

use super::Cutoff;
use super::pseudoinverse::{Pseudoinverse, has_full_rank, rescale};
use crate::Transpose::{Conjugate, No, Yes};
use crate::Triangle::Upper;
use crate::backend::{Data, Matrices};
use crate::cpu::{Outcome, for_counted_members, member, share, tall_columns, transposed};
use crate::field::{Field, conjugate, widened};
use crate::matrix::Matrix;
use crate::range::{largest, shifted, unit_shift};
use crate::routines::substitution::cpu::Substitution;
use crate::{LeastSquaresOptions, Result, Scalar, Transpose};

/// How the matrices of a least-squares problem are given, and how their rank is decided.
#[derive(Clone, Copy)]
pub struct Fit<'a> {
    /// If they are packed factors, which are not wide: their τ, and whether the system is that of A, Aᵀ
    /// or Aᴴ.
    pub factors: Option<(&'a Data, Transpose)>,
    pub options: LeastSquaresOptions,
}

impl Fit<'_> {
    /// The equations and the unknowns of a system whose matrices are stored as `rows`×`cols`.
    pub fn shape(self, rows: usize, cols: usize) -> (usize, usize) {
        self.factors.map_or(Transpose::No, |(_, transpose)| transpose).shape(rows, cols)
    }
}

pub fn solve<T: Scalar>(a: Matrices, fit: Fit, b: Matrices) -> Result<Vec<Data>> {
    let shared = (a.batch == 1).then(|| LazyLock::new(|| Design::new::<T>(a, fit, 0)));
    // A pseudoinverse takes as much as a second copy of A.
    let operands = 2 * a.rows * a.cols + b.rows * b.cols;
    let lens = [fit.shape(a.rows, a.cols).1 * b.cols];
    for_counted_members::<T, 1>(b.batch, operands, lens, Some(1), |index| match &shared {
        Some(design) => design.as_ref()?.solve::<T>(b, index),
        None => Design::new::<T>(a, fit, index)?.solve::<T>(b, index),
    })
}

/// One member's packed factors, as `n` columns of length `m` ≥ `n`, each of which has been shifted.
pub struct Design<F> {
    columns: Vec<F>,
    m: usize,
    taus: Vec<F>,
    shifts: Vec<i64>,
    transpose: Transpose,
    /// That of R, unless R has an inverse.
    pseudoinverse: Option<Pseudoinverse<F>>,
}

impl<F: Field> Design<F> {
    /// `None` if the member is not finite.
    pub fn new<T: Scalar<Wide = F>>(a: Matrices, fit: Fit, index: usize) -> Option<Self> {
        let (m, n) = (a.rows.max(a.cols), a.rows.min(a.cols));
        let mut columns = tall_columns(member::<T>(a, index), a.rows, a.cols);
        largest(&columns)?;
        let shifts = Vec::from_iter(columns.chunks_mut(m).enumerate().map(|(j, column)| {
            let scaled = if fit.factors.is_some() { &mut column[..=j] } else { column };
            let shift = unit_shift(scaled);
            scaled.iter_mut().for_each(|x| *x = shifted(*x, shift));
            shift
        }));
        let (taus, transpose) = match fit.factors {
            Some((tau, transpose)) => (widened(share::<T>(a, tau, index, n)), transpose),
            None => (F::qr(&mut columns, m, n), if a.rows < m { Conjugate } else { No }),
        };
        largest(&taus)?;
        let r = columns.chunks(m).enumerate().map(|(j, column)| {
            Vec::from_iter((0..n).map(|i| if i <= j { column[i] } else { F::ZERO }))
        });
        let pseudoinverse = match fit.options.cutoff(T::DTYPE, m, n) {
            Cutoff::Distance(cutoff) if has_full_rank(&columns, m, n, cutoff) => None,
            Cutoff::Distance(cutoff) => Some(Pseudoinverse::pivoted(r, &shifts, cutoff)),
            Cutoff::SingularValues(rcond) => Some(Pseudoinverse::truncated(r, &shifts, rcond)),
        };
        Some(Self { columns, m, taus, shifts, transpose, pseudoinverse })
    }

    /// The solutions for a member of `b`, and as its one count the rank. `None` if that member is not
    /// finite.
    pub fn solve<T: Scalar<Wide = F>>(&self, b: Matrices, index: usize) -> Option<Outcome<1>> {
        let mut sides = transposed(member::<T>(b, index), b.rows, b.cols);
        largest(&sides)?;
        // Aᵀ·x = b is Aᴴ·x̄ = b̄.
        let convert = |values: &mut [F]| (self.transpose == Yes).then(|| conjugate(values));
        convert(&mut sides);
        let mut x = if self.transpose == No { self.fit(sides) } else { self.least_norm(&sides) };
        convert(&mut x);
        let unknowns = x.len() / b.cols;
        let x = Matrix::from_fn(unknowns, b.cols, |i, j| x[j * unknowns + i]).entries;
        Some(Outcome { counts: vec![self.rank()], ..[x].into() })
    }

    pub fn rank(&self) -> u32 {
        self.pseudoinverse.as_ref().map_or(self.taus.len(), Pseudoinverse::rank) as u32
    }

    fn system<'a>(&'a self, b: &'a mut [F]) -> Substitution<'a, F> {
        Substitution { a: &self.columns, m: self.m, n: self.taus.len(), b }
    }

    /// A⁺·B, by columns.
    pub fn fit(&self, mut b: Vec<F>) -> Vec<F> {
        let shifts = Vec::from_iter(b.chunks_mut(self.m).map(|b| rescale(b, 0, |_| 0)));
        F::reflect(&self.columns, self.m, &self.taus, true, &mut b);
        if self.pseudoinverse.is_none() {
            self.system(&mut b).substitute(Upper, No, false);
        }
        let solve = |(c, shift): (&[F], i64)| match &self.pseudoinverse {
            Some(pseudoinverse) => {
                let (x, shift) = pseudoinverse.solve(c[..self.taus.len()].to_vec(), shift);
                Vec::from_iter(x.iter().map(|&x| shifted(x, -shift)))
            }
            None => c.iter().zip(&self.shifts).map(|(&x, own)| shifted(x, own - shift)).collect(),
        };
        b.chunks(self.m).zip(shifts).flat_map(solve).collect()
    }

    /// (Aᴴ)⁺·B, by columns.
    pub fn least_norm(&self, b: &[F]) -> Vec<F> {
        let (n, mut x, mut shifts) = (self.taus.len(), Vec::new(), Vec::new());
        for mut b in b.chunks(n).map(<[F]>::to_vec) {
            let shift;
            match &self.pseudoinverse {
                Some(pseudoinverse) => (b, shift) = pseudoinverse.solve_adjoint(b, n),
                None => shift = rescale(&mut b, 0, |i| self.shifts[i]),
            }
            b.resize(self.m, F::ZERO);
            x.extend(b);
            shifts.push(shift);
        }
        if self.pseudoinverse.is_none() {
            self.system(&mut x).substitute(Upper, Conjugate, false);
        }
        F::reflect(&self.columns, self.m, &self.taus, false, &mut x);
        for (x, shift) in x.chunks_mut(self.m).zip(shifts) {
            x.iter_mut().for_each(|x| *x = shifted(*x, -shift));
        }
        x
    }
}
