//! A Householder reflector, applied to the rows or the columns of one matrix.

use std::ops::Range;

use crate::field::{Field, dot};
use crate::matrix::Matrix;
use crate::range::{shifted, unit_shift};

/// I − τ·v·vᴴ, whose adjoint maps a vector to (β, 0, …), as in larfg.
pub struct Reflector<'a, F> {
    /// It begins with 1.
    pub v: &'a [F],
    pub tau: F,
    pub beta: f64,
}

impl<'a, F: Field> Reflector<'a, F> {
    /// Overwrites the vector by v.
    pub fn new(x: &'a mut [F]) -> Self {
        let shift = unit_shift(x);
        x.iter_mut().for_each(|x| *x = shifted(*x, shift));
        let (alpha, below) = (std::mem::replace(&mut x[0], F::ONE), dot(&x[1..], &x[1..]).re());
        if below + alpha.im().powi(2) < 1e-290 {
            x[1..].fill(F::ZERO);
            return Self { v: x, tau: F::ZERO, beta: shifted(alpha.re(), -shift) };
        }
        let beta = -((alpha.conj() * alpha).re() + below).sqrt().copysign(alpha.re());
        let scale = F::ONE.over(alpha - beta.into());
        x[1..].iter_mut().for_each(|x| *x = *x * scale);
        Self { v: x, tau: (F::from(beta) - alpha) / beta, beta: shifted(beta, -shift) }
    }

    /// Multiplies some columns, from row `top` on, by its adjoint.
    pub fn reflect_columns(&self, a: &mut Matrix<F>, top: usize, columns: Range<usize>) {
        // A few columns at a time, so that rows are read in order.
        for first in columns.clone().step_by(32).filter(|_| self.tau != F::ZERO) {
            let (mut sums, len) = ([F::ZERO; 32], 32.min(columns.end - first));
            let sums = &mut sums[..len];
            for (i, v) in (top..).zip(self.v) {
                let row = &a.entries[i * a.cols + first..][..len];
                sums.iter_mut().zip(row).for_each(|(sum, &x)| *sum += v.conj() * x);
            }
            sums.iter_mut().for_each(|sum| *sum = self.tau.conj() * *sum);
            for (i, &v) in (top..).zip(self.v) {
                let row = &mut a.entries[i * a.cols + first..][..len];
                row.iter_mut().zip(&*sums).for_each(|(x, &sum)| *x -= v * sum);
            }
        }
    }

    /// Multiplies some rows, from column `left` on, by it.
    pub fn reflect_rows(&self, a: &mut Matrix<F>, rows: Range<usize>, left: usize) {
        for i in rows.filter(|_| self.tau != F::ZERO) {
            let row = &mut a.entries[i * a.cols + left..][..self.v.len()];
            let step = row.iter().zip(self.v).map(|(&x, &v)| x * v).sum::<F>() * self.tau;
            row.iter_mut().zip(self.v).for_each(|(x, v)| *x -= step * v.conj());
        }
    }
}
