//! The two sides of a linear system, screened and scaled, and the substitutions that solve it.
//!
//! Elimination squares nothing, so only data that lies near one end of the range is scaled, as in
//! `shared/range.wgsl`. Data that spans the range is computed as it is. That range is the one of the type
//! in which a back end computes, which each constructor is told.

use crate::backend::{Data, Matrices};
use crate::cpu::{Outcome, member, scale_by, share, transposed, unit_vectors};
use crate::field::{Field, conjugated};
use crate::matrix::Matrix;
use crate::range::{Exponents, bias, exponent, largest, shifted};
use crate::{Dtype, Scalar, Transpose, Triangle, TriangularOptions};

/// What the square matrices of a system hold, and so how it is solved.
#[derive(Clone, Copy)]
pub enum Form<'a> {
    General,
    PositiveDefinite(Triangle),
    Lu { pivots: &'a Data, transpose: Transpose },
    Cholesky(Triangle),
    Triangular(TriangularOptions),
}

impl<'a> Form<'a> {
    /// The form of a square matrix that is given whole, or with `pivots` as its LU factors.
    pub fn square(pivots: Option<&'a Data>) -> Self {
        pivots.map_or(Self::General, |pivots| Self::Lu { pivots, transpose: Transpose::No })
    }

    /// The triangle that a triangular system reads.
    pub fn triangle(self) -> Option<Triangle> {
        if let Self::Triangular(options) = self { Some(options.triangle) } else { None }
    }

    /// How the system uses its matrices.
    pub fn transpose(self) -> Transpose {
        match self {
            Self::Lu { transpose, .. } => transpose,
            Self::Triangular(options) => options.transpose,
            _ => Transpose::No,
        }
    }
}

/// One member's matrix by columns. The entries that its form does not read are zeros or mirrored, a
/// unit diagonal holds ones, and a Cholesky factor is the lower one.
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
        computed_in: Dtype,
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
            _ => transposed(stored, m, n),
        };
        largest(&columns)?;
        // Of packed factors only the upper triangle has the matrix's scale.
        let is_packed = matches!(form, Form::Lu { .. });
        let scaled = |j: usize| j * m..j * m + if is_packed { m.min(j + 1) } else { m };
        let entries = (0..n).flat_map(|j| &columns[scaled(j)]);
        let power = if matches!(form, Form::Cholesky(_)) { 2 } else { 1 };
        let shift = Exponents::new(entries.filter_map(|&x| Some(power * exponent(x)?)))
            .map_or(0, |range| (-16 - range.highest).max(0) + downward(range, 15, computed_in));
        // An even shift has a whole square root.
        let shift = shift.clamp(-1022, 1022) & !1;
        (0..n).for_each(|j| _ = scale_by(&mut columns[scaled(j)], shift / power));
        Some(Self { columns, shift })
    }
}

/// The shift that leaves huge data so many bits of `room` to grow, unless it has small entries too.
fn downward(range: Exponents, room: i64, dtype: Dtype) -> i64 {
    range.shift_within(bias(dtype) - room, bias(dtype) / 2).min(0)
}

/// One member's right-hand sides, one after another and each scaled by itself.
pub struct RightSides<F = f64> {
    pub columns: Vec<F>,
    pub shifts: Vec<i64>,
}

impl<F: Field> RightSides<F> {
    /// Those of `b`, or else the n columns of the identity, for a matrix that has been shifted by
    /// `matrix_shift`.
    pub fn new<T: Scalar<Wide = F>>(
        (b, n): (Option<Matrices>, usize),
        index: usize,
        matrix_shift: i64,
        computed_in: Dtype,
    ) -> Option<Self> {
        let mut columns =
            b.map_or_else(|| unit_vectors(n, n), |b| transposed(member::<T>(b, index), n, b.cols));
        largest(&columns)?;
        let shifts = columns.chunks_mut(n.max(1)).map(|column| {
            let shift = match matrix_shift {
                1.. => matrix_shift,
                _ => Exponents::of(column).map_or(0, |range| downward(range, 27, computed_in)),
            };
            scale_by(column, shift);
            shift
        });
        Some(Self { shifts: shifts.collect(), columns })
    }

    /// The row-major solution, once the columns are that of the system whose matrix has been shifted
    /// by `shift`. It is NaN if the solver's `status` is not 0.
    pub fn solution(&self, unknowns: usize, shift: i64, status: i32) -> Outcome<1> {
        let entry = |i: usize, j: usize| match status {
            0 => shifted(self.columns[j * unknowns + i], shift - self.shifts[j]),
            _ => F::NAN,
        };
        Outcome { status, ..[Matrix::from_fn(unknowns, self.shifts.len(), entry).entries].into() }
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

/// `n` columns of factors and some right-hand sides, all of length `m`. Solvers give the status,
/// and take either transpose for the adjoint.
pub struct Substitution<'a, F> {
    pub a: &'a [F],
    pub m: usize,
    pub n: usize,
    pub b: &'a mut [F],
}

impl<F: Field> Substitution<'_, F> {
    pub fn with_lu(&mut self, pivots: &[u32], transpose: Transpose) -> i32 {
        if transpose == Transpose::No {
            self.permute(pivots, true);
            self.substitute(Triangle::Lower, Transpose::No, true);
            self.substitute(Triangle::Upper, Transpose::No, false);
        } else {
            self.substitute(Triangle::Upper, Transpose::Conjugate, false);
            self.substitute(Triangle::Lower, Transpose::Conjugate, true);
            self.permute(pivots, false);
        }
        first_zero(self.a, self.n, self.n)
    }

    pub fn with_cholesky(&mut self) -> i32 {
        self.substitute(Triangle::Lower, Transpose::No, false);
        self.substitute(Triangle::Lower, Transpose::Conjugate, false);
        first_zero(self.a, self.n, self.n)
    }

    pub fn substitute(&mut self, triangle: Triangle, transpose: Transpose, unit_diagonal: bool) {
        let (upper, adjoint) = (triangle == Triangle::Upper, transpose != Transpose::No);
        let form = manymat_cpu::Triangular { upper, adjoint, unit: unit_diagonal };
        F::substitute(self.a, self.m, self.n, form, self.b);
    }

    /// Makes the swaps of LU, or undoes them.
    fn permute(&mut self, pivots: &[u32], forward: bool) {
        for x in self.b.chunks_mut(self.m.max(1)) {
            for k in (0..self.n).map(|k| if forward { k } else { self.n - 1 - k }) {
                x.swap(k, pivots[k] as usize);
            }
        }
    }
}
