//! One member with the results of two sides, and the rules by which most routines judge it.

use std::cell::OnceCell;

use super::condition::Reference;
use super::findings::{Judge, SIDES};
use super::ratios::Ratios;
use super::report::Measure;
use crate::field::{Field, parts};
use crate::matrix::Matrix;
use crate::{AnyArray, Cause, Named, Real, Scalar, for_scalar};

/// LAPACK's limit for the solvers.
pub const LIMIT: f64 = 30.0;

/// Each side's eigenvalues or singular values may be LAPACK's 50 from the truth.
pub const SPECTRUM_LIMIT: f64 = 100.0;

pub struct Member<'a, T: Scalar> {
    /// As far as they are read.
    pub inputs: Vec<Matrix<T::Wide>>,
    pub sides: [Found<'a>; 2],
    /// What a positive status means, if there can be one.
    pub cause: Option<Cause>,
    pub reference: OnceCell<Reference<T::Wide>>,
}

/// What one side made of a member, which is number `at` in its results.
pub struct Found<'a> {
    pub results: &'a Named<AnyArray>,
    pub at: usize,
    pub status: i32,
    pub ratios: Option<Ratios>,
}

impl Found<'_> {
    /// The member's part of a result that is of this type. A vector is one row.
    pub fn matrix<T: Scalar>(&self, name: &str) -> Matrix<T::Wide> {
        let array = self.results[name].typed::<T>().expect("the results have been checked");
        match array.shape()[self.results["status"].shape().len()..] {
            [rows, cols] => Matrix::member(array, self.at, rows, cols),
            [len] => Matrix::member(array, self.at, 1, len),
            _ => Matrix::member(array, self.at, 1, 1),
        }
    }

    /// The same for a result of whole numbers.
    pub fn counts(&self, name: &str) -> &[i32] {
        let array = self.results[name].typed::<i32>().expect("the results have been checked");
        let len = array.shape()[self.results["status"].shape().len()..].iter().product::<usize>();
        &array.data()[self.at * len..][..len]
    }

    fn is_near_overflow<T: Scalar>(&self) -> bool {
        let mut floats =
            self.results.iter().filter(|(_, array)| array.dtype().real() == T::DTYPE.real());
        let largest = |name, dtype| for_scalar!(dtype, U => self.matrix::<U>(name).largest());
        self.status == -2
            || floats.any(|(name, array)| largest(name, array.dtype()) > T::DTYPE.range().1 / 4.0)
    }
}

/// How [`Member::judge_solution`] treats a routine.
pub struct Rules {
    /// About how large the results are at least, or the inputs if that is less.
    pub scale: f64,
    /// Whether an overflow is right, if the inputs tell that by themselves.
    pub overflows: Option<bool>,
    pub has_results: fn(&Found) -> bool,
}

impl<T: Scalar> Member<'_, T> {
    /// Of the first input.
    pub fn reference(&self) -> &Reference<T::Wide> {
        self.reference.get_or_init(|| Reference::new(&self.inputs[0]))
    }

    /// nε, for the first input's longer side.
    pub fn unit(&self) -> f64 {
        self.inputs[0].rows.max(self.inputs[0].cols) as f64 * T::Real::EPSILON / 2.0
    }

    /// Whether the first input is within rounding of singular.
    pub fn is_singular(&self) -> bool {
        let error = LIMIT * self.unit() * self.reference().condition;
        error.is_nan() || error > 0.5 || self.inputs[0].largest() < least_norm::<T>()
    }

    /// Whether a status is an overflow, of results that may be as large as the first input is long.
    pub fn length_explains(&self, status: i32) -> bool {
        status == -2 && self.inputs[0].length() > T::DTYPE.range().1 / 2.0
    }

    /// An empty result reads nothing.
    fn is_finite(&self) -> bool {
        self.inputs.iter().any(|a| a.entries.is_empty())
            || self.inputs.iter().all(|a| all_finite(&a.entries))
    }

    /// Those for results whose size is `size(a, b)`, from the largest entries of A and of any B.
    pub fn rules(&self, size: fn(f64, f64) -> f64) -> Rules {
        let (a, b) = (self.inputs[0].largest(), self.inputs.get(1).map_or(1.0, Matrix::largest));
        let scale = if a == 0.0 || b == 0.0 { 1.0 } else { a.min(b).min(size(a, b)) };
        Rules { scale, overflows: None, has_results: |found| found.status == 0 }
    }

    /// Two results with small residuals are as close as the input's condition lets anyone ask, so each
    /// side is judged by itself. Only a failure is held against the other side and the condition. Says
    /// which sides have results that can be measured.
    pub fn judge_solution(&self, judge: &mut Judge, rules: &Rules) -> [bool; 2] {
        let (is_finite, eliminates) =
            (self.is_finite(), matches!(self.cause, Some(Cause::Singular | Cause::Indefinite)));
        if self.sides.iter().all(rules.has_results) {
            judge.compares();
        }
        [0, 1].map(|side| {
            let (own, other) = (&self.sides[side], &self.sides[1 - side]);
            let fits = match own.status {
                -1 => !is_finite,
                _ if !is_finite => false,
                0 => true,
                -2 => rules.overflows.unwrap_or_else(|| {
                    other.is_near_overflow::<T>() || eliminates && self.is_singular()
                }),
                1.. if self.cause == Some(Cause::Indefinite) && other.status > 0 => true,
                status => status > 0 && eliminates && self.is_singular(),
            };
            judge.require(SIDES[side], Measure::Status, fits);
            let is_measured =
                (rules.has_results)(own) && is_finite && rules.scale >= least_norm::<T>();
            if let Some(ratios) = own.ratios.filter(|_| is_measured) {
                judge.measure_ratios(SIDES[side], ratios);
            }
            is_measured
        })
    }

    /// Judges each side by its own ratios. A failure on finite input has to be an overflow that the other side comes
    /// near, or one that the input `explains`.
    pub fn judge_each(&self, judge: &mut Judge, explains: impl Fn(i32) -> bool) {
        let is_finite = self.inputs.iter().all(|a| all_finite(&a.entries));
        let is_flushed = self
            .inputs
            .iter()
            .map(Matrix::largest)
            .any(|size| size > 0.0 && size < least_norm::<T>());
        if self.sides.iter().all(|side| side.status == 0) {
            judge.compares();
        }
        for (side, (own, other)) in
            SIDES.into_iter().zip(self.sides.iter().zip(self.sides.iter().rev()))
        {
            let fits = match own.status {
                status if !is_finite || status == -1 => !is_finite && status == -1,
                0 => true,
                status => {
                    status == -2 && other.is_near_overflow::<T>() || is_flushed || explains(status)
                }
            };
            judge.require(side, Measure::Status, fits);
            if let Some(ratios) = own.ratios.filter(|_| own.status == 0 && is_finite && !is_flushed)
            {
                judge.measure_ratios(side, ratios);
            }
        }
    }

    /// Judges each side's orthogonal factors of a matrix of this `norm`, and says which sides have any.
    /// No result passes `bound`. The first side `may_give_up` with status 1.
    pub fn judge_factors(
        &self,
        judge: &mut Judge,
        [norm, bound]: [f64; 2],
        may_give_up: bool,
    ) -> [bool; 2] {
        let is_finite = self.is_finite();
        if self.sides.iter().all(|side| side.status == 0) {
            judge.compares();
        }
        [0, 1].map(|side| {
            let (subject, Found { status, ratios, .. }) = (SIDES[side], &self.sides[side]);
            let fits = match status {
                0 => true,
                1 => may_give_up && side == 0,
                -1 => !is_finite,
                -2 => is_finite && bound > T::DTYPE.range().1 / 2.0,
                _ => false,
            };
            if let Some(Ratios { residual, orthogonality, limit }) = ratios.filter(|_| *status == 0)
            {
                judge.measure(
                    subject,
                    Measure::Residual,
                    residual * (norm / least_norm::<T>()).min(1.0),
                    limit,
                );
                judge.measure(subject, Measure::Orthogonality, orthogonality, limit);
            }
            judge.require(subject, Measure::Status, fits);
            *status == 0
        })
    }
}

/// Under this norm, rounding is smaller than what a GPU may flush to zero. So errors are measured
/// against this instead.
pub fn least_norm<T: Scalar>() -> f64 {
    T::DTYPE.range().0 / T::Real::EPSILON
}

pub fn all_finite<F: Field>(entries: &[F]) -> bool {
    parts(entries).iter().all(|x| x.is_finite())
}
