//! Linear systems: a factorisation unless one is given, and then substitutions.

use crate::Transpose::{No, Yes};
use crate::backend::{Data, Matrices};
use crate::cpu::{Double, Outcome, for_members};
use crate::field::conjugate;
use crate::routines::substitution::cpu::{
    Coefficients, Form, RightSides, Substitution, first_zero, pivots_of,
};
use crate::{Dtype, Result, Scalar, TriangularOptions};

/// With no `b`, the right-hand sides are the identity.
pub fn solve<T: Scalar>(a: Matrices, form: Form, b: Option<Matrices>) -> Result<Vec<Data>> {
    let Matrices { batch, cols, .. } = b.unwrap_or(a);
    for_members::<T, 1>(batch, a.rows * (a.rows + cols), [a.rows * cols], |index| {
        solve_member::<T>(a, form, b, index)
    })
}

/// One member's solution, or `None` if its operands are not finite.
pub fn solve_member<T: Scalar>(
    a: Matrices,
    form: Form,
    b: Option<Matrices>,
    index: usize,
) -> Option<Outcome<1>> {
    let Coefficients { mut columns, shift } = Coefficients::new::<T>(a, index, form, Dtype::F64)?;
    let n = a.rows;
    let mut b = RightSides::new::<T>((b, n), index, shift, Dtype::F64)?;
    // Aᵀ·x = b is Aᴴ·x̄ = b̄.
    let conjugates = form.transpose() == Yes;
    if conjugates {
        conjugate(&mut b.columns);
    }
    let mut pivots = Vec::new();
    let failed = match form {
        Form::General => {
            pivots = T::Wide::lu(&mut columns, n, n);
            0
        }
        Form::PositiveDefinite(_) => T::Wide::cholesky(&mut columns, n),
        _ => 0,
    };
    let mut system = Substitution { a: &columns, m: n, n, b: &mut b.columns };
    let status = match form {
        _ if failed != 0 => failed,
        Form::General => system.with_lu(&pivots, No),
        Form::Lu { pivots, transpose } => system.with_lu(pivots_of(a, pivots, index), transpose),
        Form::PositiveDefinite(_) | Form::Cholesky(_) => system.with_cholesky(),
        Form::Triangular(TriangularOptions { triangle, transpose, .. }) => {
            system.substitute(triangle, transpose, false);
            first_zero(system.a, n, n)
        }
    };
    if conjugates {
        conjugate(&mut b.columns);
    }
    Some(b.solution(n, shift, status))
}
