//! The two sides of a linear system, screened and scaled.
//!
//! Elimination squares nothing, so most input needs no scale. Only magnitudes under 1, and those
//! over 2^`ceiling`, which leave no room for growth, are brought to the nearer of the two.

use super::scaled::{power_of_two, shift_to, shifted, tall_columns};
use super::{Outcome, largest, member, normalise, share, transposed, unit_vectors};
use crate::backend::{Data, Form, Matrices, Matrix};
use crate::field::{Field, conjugated, parts};
use crate::{Real, Scalar, Triangle, TriangularOptions};

/// One member's matrix by columns, or its adjoint if it is that of a wide least-squares problem.
/// The entries that its form does not read are zeros or mirrored, a unit diagonal holds ones, and a
/// Cholesky factor is the lower one.
pub struct Coefficients<F = f64> {
    pub columns: Vec<F>,
    /// The system's matrix has been multiplied by 2^`shift`.
    pub shift: i64,
}

impl<F: Field> Coefficients<F> {
    pub fn new<T: Scalar<Wide = F>>(
        a: Matrices,
        index: usize,
        form: Form,
        ceiling: i64,
    ) -> Option<Self> {
        let (stored, m, n) = (member::<T>(a, index), a.rows, a.cols);
        let triangular = |triangle, unit_diagonal| {
            let entry = |j: usize, i: usize| match i == j {
                true if unit_diagonal => F::ONE,
                false if (i > j) != (triangle == Triangle::Lower) => F::ZERO,
                _ => stored[i * n + j].widen(),
            };
            Matrix::from_fn(n, n, entry).entries
        };
        let mut columns = match form {
            Form::PositiveDefinite(triangle) => {
                conjugated(Matrix::symmetric(stored, n, triangle).entries)
            }
            Form::Cholesky(Triangle::Lower) => triangular(Triangle::Lower, false),
            Form::Cholesky(Triangle::Upper) => {
                conjugated(transposed(&triangular(Triangle::Upper, false), n, n))
            }
            Form::Triangular(TriangularOptions { triangle, unit_diagonal, .. }) => {
                triangular(triangle, unit_diagonal)
            }
            Form::LeastSquares => tall_columns(stored, m, n),
            _ => transposed(stored, m, n),
        };
        let whole = largest(&columns)?;
        let shift = match form {
            // Of packed factors only the upper triangle has the matrix's scale.
            Form::Lu { .. } | Form::Qr { .. } => {
                let upper = |j: usize| j * m..j * m + m.min(j + 1);
                let tops: Option<Vec<_>> = (0..n).map(|j| largest(&columns[upper(j)])).collect();
                let shift = shift_within(ceiling, largest(&tops?)?);
                (0..n).for_each(|j| scale(&mut columns[upper(j)], shift));
                shift
            }
            _ => {
                // An even shift has a whole square root.
                let shift = shift_within(ceiling, whole) & !1;
                scale(&mut columns, shift);
                if matches!(form, Form::Cholesky(_)) { 2 * shift } else { shift }
            }
        };
        Some(Self { columns, shift })
    }
}

/// One member's right-hand sides, one after another and each scaled by itself. Each is padded with
/// zeros to a length that also holds its solution.
pub struct RightSides<F = f64> {
    pub columns: Vec<F>,
    pub shifts: Vec<i64>,
}

impl<F: Field> RightSides<F> {
    pub fn new<T: Scalar<Wide = F>>(
        b: Matrices,
        index: usize,
        len: usize,
        ceiling: i64,
    ) -> Option<Self> {
        let stored = member::<T>(b, index);
        let entry =
            |j: usize, i: usize| if i < b.rows { stored[i * b.cols + j].widen() } else { F::ZERO };
        let mut columns = Matrix::from_fn(b.cols, len, entry).entries;
        let shifts = (0..b.cols).map(|j| {
            let column = &mut columns[j * len..][..len];
            let shift = shift_within(ceiling, largest(column)?);
            scale(column, shift);
            Some(shift)
        });
        Some(Self { shifts: shifts.collect::<Option<_>>()?, columns })
    }

    pub fn identity(n: usize) -> Self {
        Self { columns: unit_vectors(n, n), shifts: vec![0; n] }
    }

    /// The row-major solution, once the columns begin with that of the system whose matrix has
    /// been shifted by `shift`. It is NaN if the solver's `status` is not 0.
    pub fn solution(&self, unknowns: usize, shift: i64, status: i32) -> Outcome<1> {
        let count = self.shifts.len();
        let len = self.columns.len() / count.max(1);
        let entry = |i: usize, j: usize| match status {
            0 => shifted(self.columns[j * len + i], shift - self.shifts[j]),
            _ => F::NAN,
        };
        Outcome { status, ..[Matrix::from_fn(unknowns, count, entry).entries].into() }
    }
}

/// One member's pivots.
pub fn pivots_of<'a>(packed: Matrices, pivots: &'a Data, index: usize) -> &'a [u32] {
    share(packed, pivots, index, packed.rows.min(packed.cols))
}

/// The first zero on the diagonal of `n` columns of length `m`, from 1; or 0.
pub fn first_zero<F: Field>(columns: &[F], m: usize, n: usize) -> i32 {
    (0..m.min(n)).find(|k| columns[k * m + k] == F::ZERO).map_or(0, |k| k as i32 + 1)
}

/// The first of R's `n` columns of length `m` that depends on those before it, from 1; or 0.
pub fn first_dependent<T: Scalar>(columns: &[T::Wide], m: usize, n: usize) -> i32 {
    let dependent = |&k: &usize| {
        let mut r = columns[k * m..][..=k].to_vec();
        normalise(&mut r, 0);
        r[k].modulus()
            <= m as f64 * T::Real::EPSILON * parts(&r).iter().map(|x| x * x).sum::<f64>().sqrt()
    };
    (0..n).find(dependent).map_or(0, |k| k as i32 + 1)
}

fn shift_within(ceiling: i64, magnitude: f64) -> i64 {
    if magnitude == 0.0 {
        0
    } else {
        shift_to(0, magnitude).max(0).min(shift_to(ceiling, magnitude))
    }
}

fn scale<F: Field>(values: &mut [F], shift: i64) {
    if shift != 0 {
        values.iter_mut().for_each(|x| *x *= power_of_two(shift));
    }
}
