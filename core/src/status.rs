//! What a member's status code means.

use std::fmt;

pub(crate) const NON_FINITE: i32 = -1;
pub(crate) const OVERFLOW: i32 = -2;

/// Why one member of a batch failed. Status 0 is success, and has no `Failure`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// Status −1: the input held a NaN or an infinity. The member's outputs are NaN, in both parts if
    /// they are complex.
    NonFinite,
    /// Status −2: the result is too large for its type.
    Overflow,
    /// Any other status, with the routine's own meaning. For `eigh` and the SVD, 1 is no convergence.
    /// For the solvers it is the pivot or the column that failed, counted from 1.
    Numerical(i32),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NonFinite => f.write_str("the input holds a NaN or an infinity"),
            Self::Overflow => f.write_str("the result overflowed"),
            Self::Numerical(code) => write!(f, "the method did not finish (status {code})"),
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
