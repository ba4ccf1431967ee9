//! The results of Cholesky and LU, from the factors of scaled [`Coefficients`].

use std::f64::consts::LN_2;

use super::scaled::{power_of_two, shift_to, shifted};
use super::{Coefficients, Outcome, first_zero};
use crate::Triangle;
use crate::backend::Matrix;

/// `l` holds L in its lower triangle, up to the pivot that a `status` other than 0 names.
pub fn cholesky_outcome(l: &Coefficients, n: usize, triangle: Triangle, status: i32) -> Outcome<1> {
    let valid = if status == 0 { n } else { status as usize - 1 };
    let unscale = power_of_two(-l.shift / 2);
    let entry = |i: usize, j: usize| {
        let (i, j) = if triangle == Triangle::Lower { (i, j) } else { (j, i) };
        if j <= i && i < valid { l.columns[j * n + i] * unscale } else { 0.0 }
    };
    Outcome { status, ..[Matrix::from_fn(n, n, entry).entries].into() }
}

pub fn lu_outcome(packed: &Coefficients, m: usize, n: usize, pivots: Vec<u32>) -> Outcome<1> {
    let unscale = power_of_two(-packed.shift);
    let entry = |i, j| packed.columns[j * m + i] * if i <= j { unscale } else { 1.0 };
    let status = first_zero(&packed.columns, m, n);
    Outcome { outputs: [Matrix::from_fn(m, n, entry).entries], status, counts: pivots }
}

/// The determinant's value, its sign and the logarithm of its magnitude.
pub fn determinant_outcome(packed: &Coefficients, pivots: &[u32]) -> Outcome<3> {
    let n = pivots.len();
    let status = first_zero(&packed.columns, n, n);
    if status != 0 {
        return Outcome { status, ..[0.0, 0.0, f64::NEG_INFINITY].map(|x| vec![x]).into() };
    }
    // The product is kept as a number near 1 and an exponent, so that no partial one overflows.
    let (mut product, mut exponent) = (1.0, -packed.shift * n as i64);
    let mut near_one = |x: f64| {
        let shift = shift_to(0, x.abs());
        exponent -= shift;
        x * power_of_two(shift)
    };
    for (k, &pivot) in pivots.iter().enumerate() {
        let factor = near_one(packed.columns[k * n + k]);
        product = near_one(product * if pivot as usize == k { factor } else { -factor });
    }
    let value = shifted(product, exponent);
    let log_abs = match value.is_normal() {
        true => value.abs().ln(),
        false => product.abs().ln() + exponent as f64 * LN_2,
    };
    [value, product.signum(), log_abs].map(|x| vec![x]).into()
}
