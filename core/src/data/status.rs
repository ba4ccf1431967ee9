//! What a member's status code means.

use std::fmt;

pub(crate) const NON_FINITE: i32 = -1;
pub(crate) const OVERFLOW: i32 = -2;
/// No convergence, in a routine whose other positive statuses count pivots.
pub(crate) const UNCONVERGED: i32 = i32::MAX;

/// Why one member of a batch failed. Status 0 is success, and has no `Failure`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// Status −1: the input held a NaN or an infinity. The member's outputs are NaN, in both parts if
    /// they are complex.
    NonFinite,
    /// Status −2: the result is too large for its type.
    Overflow,
    /// Any other status, whose [`Cause`] depends on the routine.
    Numerical(i32),
}

/// What a positive status k means in a routine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// In LU and all that is made of it, and in triangular solves: pivot k, counted from 1, is zero.
    Singular,
    /// In Cholesky and its solves: pivot k is not positive.
    Indefinite,
    /// In `eigh`, the SVD and what is made of it, where k is 1.
    NoConvergence,
    /// In the generalized eigenproblem: pivot k of B is not positive; or no convergence, if k is `i32::MAX`.
    IndefiniteB,
    /// In a function of a Hermitian matrix: 1 for no convergence, 2 if the matrix is not Hermitian, and 3 if an
    /// eigenvalue is outside the function's domain.
    Domain,
    /// In Kabsch: 1 for no convergence, and 2 for a negative weight.
    Weights,
}

impl Failure {
    /// The failure in words, for a routine whose positive statuses have this cause. Its `Display` has to
    /// name every cause that the status could have.
    ///
    /// ```
    /// use manymat::{Cause, Failure};
    ///
    /// let why = Failure::Numerical(2).explain(Cause::Singular);
    /// assert_eq!(why, "singular: pivot 2 is zero, counting from 1");
    /// ```
    pub fn explain(self, cause: Cause) -> String {
        match (self, cause) {
            (Self::Numerical(k), Cause::Singular) => {
                format!("singular: pivot {k} is zero, counting from 1")
            }
            (Self::Numerical(k), Cause::Indefinite) => {
                format!("not positive definite: pivot {k} is not positive, counting from 1")
            }
            (Self::Numerical(k), Cause::IndefiniteB) if k != UNCONVERGED => {
                format!(
                    "B is not positive definite: its pivot {k} is not positive, counting from 1"
                )
            }
            (Self::Numerical(2), Cause::Domain) => {
                "not symmetric or Hermitian; if it is meant to be, pass (A + Aᴴ)/2".into()
            }
            (Self::Numerical(3), Cause::Domain) => {
                "an eigenvalue is negative or zero, where the function has no real value".into()
            }
            (Self::Numerical(2), Cause::Weights) => "a weight is negative".into(),
            (Self::Numerical(_), _) => "no convergence within the sweep limit".into(),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NonFinite => f.write_str("the input holds a NaN or an infinity"),
            Self::Overflow => f.write_str("the result overflowed"),
            Self::Numerical(1) => f.write_str(
                "pivot 1 is zero (for Cholesky: not positive; for eigh and the SVD: no convergence)",
            ),
            Self::Numerical(UNCONVERGED) => f.write_str("no convergence"),
            Self::Numerical(k) => write!(f, "pivot {k} is zero (for Cholesky: not positive)"),
        }
    }
}

/// The members that failed, each with its index in the flattened batch.
///
/// ```
/// use manymat::{Failure, failures};
///
/// assert_eq!(failures(&[0, -1, 0]).collect::<Vec<_>>(), [(1, Failure::NonFinite)]);
/// ```
pub fn failures(status: &[i32]) -> impl Iterator<Item = (usize, Failure)> + '_ {
    status.iter().enumerate().filter_map(|(index, &code)| match code {
        0 => None,
        NON_FINITE => Some((index, Failure::NonFinite)),
        OVERFLOW => Some((index, Failure::Overflow)),
        _ => Some((index, Failure::Numerical(code))),
    })
}
