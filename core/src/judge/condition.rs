//! A matrix's condition and determinant, by another method than any routine's.

use crate::field::{Field, parts};
use crate::matrix::Matrix;

/// What a QR in double precision tells of a matrix's leading square.
pub struct Reference<F> {
    /// The Frobenius norm of the inverse of R, once its columns are brought to one length.
    pub condition: f64,
    pub sign: F,
    pub log_abs: f64,
}

impl<F: Field> Reference<F> {
    pub fn new(a: &Matrix<F>) -> Self {
        let (m, n) = (a.rows, a.rows.min(a.cols));
        let (mut columns, mut log_abs) = (Vec::new(), 0.0);
        for j in 0..n {
            let column = a.column(j);
            let scale = column.unit_scale();
            let column = column.scaled(scale).entries;
            let norm =
                parts(&column).iter().map(|x| x * x).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
            columns.extend(column.iter().map(|&x| x / norm));
            log_abs += norm.ln() - scale.ln();
        }
        // A reflector's determinant is −τ/τ̄.
        let taus = F::qr(&mut columns, m, n).into_iter().filter(|&tau| tau != F::ZERO);
        let mut sign = taus.fold(F::ONE, |sign, tau| -sign * tau.over(tau.conj()));
        let mut squares = 0.0;
        for j in 0..n {
            let mut x: Vec<F> = (0..=j).map(|i| f64::from(i == j).into()).collect();
            while let Some(last) = x.pop() {
                let r = &columns[x.len() * m..];
                let entry = last.over(r[x.len()]);
                x.iter_mut().zip(r).for_each(|(x, &r)| *x -= entry * r);
                squares += (entry.conj() * entry).re();
            }
            sign *= columns[j * m + j].re().signum();
            log_abs += columns[j * m + j].modulus().ln();
        }
        Self { condition: squares.sqrt(), sign, log_abs }
    }
}
