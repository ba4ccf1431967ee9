//! LU with partial pivoting, of a scaled member.

use crate::backend::{Data, Matrices};
use crate::cpu::{Double, Outcome, for_counted_members};
use crate::field::Field;
use crate::matrix::Matrix;
use crate::range::power_of_two;
use crate::routines::substitution::cpu::{Coefficients, Form, first_zero};
use crate::{Dtype, Result, Scalar};

pub fn factor<T: Scalar>(a: Matrices) -> Result<Vec<Data>> {
    let (m, n) = (a.rows, a.cols);
    for_counted_members::<T, 1>(a.batch, m * n, [m * n], Some(m.min(n)), |index| {
        let mut packed = Coefficients::new::<T>(a, index, Form::General, Dtype::F64)?;
        let pivots = T::Wide::lu(&mut packed.columns, m, n);
        Some(lu_outcome(&packed, m, n, pivots))
    })
}

pub fn lu_outcome<F: Field>(
    packed: &Coefficients<F>,
    m: usize,
    n: usize,
    pivots: Vec<u32>,
) -> Outcome<1> {
    let unscale = power_of_two(-packed.shift);
    let entry = |i: usize, j: usize| packed.columns[j * m + i] * if i <= j { unscale } else { 1.0 };
    let status = first_zero(&packed.columns, m, n);
    Outcome { status, counts: pivots, ..[Matrix::from_fn(m, n, entry).entries].into() }
}
