//! The cross-check of the symmetric or Hermitian eigenproblem.

use super::Syev;
use crate::field::Field;
use crate::judge::findings::Judge;
use crate::judge::member::{Member, SPECTRUM_LIMIT, least_norm};
use crate::judge::ratios::larger;
use crate::judge::report::{Measure, Report, Subject};
use crate::registry::cross_check::{Contender, CrossCheck};
use crate::registry::{Results, Routine, Value};
use crate::{Array, EighOptions, Real, Result, Scalar, Triangle};

impl CrossCheck {
    /// Checks two eigendecompositions of `a`, to LAPACK's limits whatever the tolerance.
    ///
    /// The second side uses the same triangle and method, but neither a tolerance nor a sweep limit.
    /// A member that the first side gave up on at such a limit is not compared.
    pub fn eigh<'a, T: Scalar>(
        &self,
        a: &Array<T>,
        options: &EighOptions,
        first: impl Into<Contender<'a, Results>>,
        second: impl Into<Contender<'a, Results>>,
    ) -> Result<Report> {
        let mut call = const { Routine::of::<Syev>() }.call();
        for (name, value) in [
            ("upper", Some((options.triangle == Triangle::Upper).into())),
            ("method", options.needs_jacobi().then_some(Value::Word("jacobi"))),
            ("tol", options.tolerance.map(Value::Number)),
            ("max_sweeps", options.max_sweeps.map(Value::Count)),
        ] {
            call = value.into_iter().try_fold(call, |call, value| call.with(name, value))?;
        }
        self.typed(&call, a, [first.into(), second.into()])
    }
}

/// The first side may give up if it `has_few_sweeps`.
pub fn judge<T: Scalar>(member: &Member<T>, judge: &mut Judge, has_few_sweeps: bool) {
    let a = &member.inputs[0];
    if member.judge_factors(judge, [a.norm(); 2], has_few_sweeps) != [true; 2] {
        return;
    }
    let (n, scale) = (a.rows, a.unit_scale());
    let [values, other_values] =
        member.sides.each_ref().map(|side| side.matrix::<T::Real>("values").scaled(scale).entries);
    let [vectors, other_vectors] = member.sides.each_ref().map(|side| side.matrix::<T>("vectors"));
    let unit =
        n as f64 * T::Real::EPSILON * a.clone().scaled(scale).norm().max(least_norm::<T>() * scale);
    let gap = |i: usize, j: usize| (values[i] - other_values[j]).abs() / unit;
    judge.measure(
        Subject::Both,
        Measure::Values,
        (0..n).map(|i| gap(i, i)).fold(0.0, larger),
        SPECTRUM_LIMIT,
    );
    // Eigenvectors may mix as far as their values are close, so a cluster is free within
    // itself, and bound against the others by the gap to them.
    let cosines = vectors.adjoint().times(&other_vectors);
    let mixing = (0..n * n)
        .filter(|at| at / n != at % n)
        .map(|at| cosines.entries[at].modulus() * gap(at / n, at % n));
    judge.measure(Subject::Both, Measure::Eigenspaces, mixing.fold(0.0, larger), SPECTRUM_LIMIT);
}
