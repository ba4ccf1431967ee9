//! The determinant, from the pivots of LU.

use std::f64::consts::LN_2;

use crate::backend::{Data, Matrices};
use crate::cpu::{Double, Len, Outcome, for_members};
use crate::field::{Field, into_parts};
use crate::range::{power_of_two, shift_to, shifted};
use crate::routines::substitution::cpu::{Coefficients, Form, first_zero, pivots_of};
use crate::{Dtype, Result, Scalar};

pub fn determinant<T: Scalar>(a: Matrices, pivots: Option<&Data>) -> Result<Vec<Data>> {
    for_members::<T, 3>(a.batch, a.rows * a.cols, DETERMINANT_LENS, |index| {
        let mut packed = Coefficients::new::<T>(a, index, Form::square(pivots), Dtype::F64)?;
        let pivots = match pivots {
            Some(pivots) => pivots_of(a, pivots, index),
            None => &T::Wide::lu(&mut packed.columns, a.rows, a.cols),
        };
        Some(determinant_outcome(&packed, pivots))
    })
}

/// What a member has in each output of [`determinant_outcome`].
pub const DETERMINANT_LENS: [Len; 3] = [Len::Scalars(1), Len::Scalars(1), Len::Reals(1)];

/// The determinant's value, its sign and the logarithm of its magnitude.
pub fn determinant_outcome<F: Field>(packed: &Coefficients<F>, pivots: &[u32]) -> Outcome<3> {
    let n = pivots.len();
    let status = first_zero(&packed.columns, n, n);
    let outcome = |value: F, sign: F, log_abs: f64| Outcome {
        status,
        ..[into_parts(vec![value]), into_parts(vec![sign]), vec![log_abs]].into()
    };
    if status != 0 {
        return outcome(F::ZERO, F::ZERO, f64::NEG_INFINITY);
    }
    // The product is kept as a number near 1 and an exponent, so that no partial one overflows.
    let (mut product, mut exponent) = (F::ONE, -packed.shift * n as i64);
    let mut near_one = |x: F| {
        let shift = shift_to(0, x.modulus());
        exponent -= shift;
        x * power_of_two(shift)
    };
    for (k, &pivot) in pivots.iter().enumerate() {
        let factor = near_one(packed.columns[k * n + k]);
        product = near_one(product * if pivot as usize == k { factor } else { -factor });
    }
    let value = shifted(product, exponent);
    let log_abs = match value.modulus().is_normal() {
        true => value.modulus().ln(),
        false => product.modulus().ln() + exponent as f64 * LN_2,
    };
    outcome(value, product.phase(), log_abs)
}
