//! The Cholesky factorisation of a scaled member.

use crate::backend::{Data, Matrices};
use crate::cpu::{Double, Outcome, for_members};
use crate::field::Field;
use crate::matrix::Matrix;
use crate::range::power_of_two;
use crate::routines::substitution::cpu::{Coefficients, Form};
use crate::{Dtype, Result, Scalar, Triangle};

pub fn factor<T: Scalar>(a: Matrices, triangle: Triangle) -> Result<Vec<Data>> {
    let n = a.rows;
    for_members::<T, 1>(a.batch, n * n, [n * n], |index| {
        let mut l = Coefficients::new::<T>(a, index, Form::PositiveDefinite(triangle), Dtype::F64)?;
        let status = T::Wide::cholesky(&mut l.columns, n);
        Some(cholesky_outcome(&l, n, triangle, status))
    })
}

/// `l` holds L in its lower triangle, up to the pivot that a `status` other than 0 names.
pub fn cholesky_outcome<F: Field>(
    l: &Coefficients<F>,
    n: usize,
    triangle: Triangle,
    status: i32,
) -> Outcome<1> {
    let valid = if status == 0 { n } else { status as usize - 1 };
    let unscale = power_of_two(-l.shift / 2);
    let lower = |i: usize, j: usize| {
        if j <= i && i < valid { l.columns[j * n + i] * unscale } else { F::ZERO }
    };
    let entry = |i, j| if triangle == Triangle::Lower { lower(i, j) } else { lower(j, i).conj() };
    Outcome { status, ..[Matrix::from_fn(n, n, entry).entries].into() }
}
