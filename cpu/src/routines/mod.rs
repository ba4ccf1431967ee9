//! Each routine's way through a batch: load a group, compute, test, store.
//!
//! A NaN or an infinity in an input, and an overflow on the way, reach an output or a pivot, since no step
//! skips a zero. Underflow is gradual, so it does no harm where the pivots are moderate.

mod decompositions;
mod least_squares;
mod products;
mod systems;

use crate::group::Group;
use crate::number::Number;
use crate::task::Routine;

pub fn run<N: Number>(routine: Routine, group: &mut Group<N::Real>) {
    match routine {
        Routine::Cholesky { upper } => systems::cholesky::<N>(group, upper),
        Routine::Lu => systems::lu::<N>(group),
        Routine::Solve { form, inverts } => systems::solve::<N>(group, form, inverts),
        Routine::Determinant { factored } => systems::determinant::<N>(group, factored),
        Routine::Qr => decompositions::qr::<N>(group),
        Routine::Tridiagonal { upper } => decompositions::tridiagonal::<N>(group, upper),
        Routine::Bidiagonal => decompositions::bidiagonal::<N>(group),
        Routine::Eigh { upper, vectors } => decompositions::eigh::<N>(group, upper, vectors),
        Routine::Svd { vectors } => decompositions::svd::<N>(group, vectors),
        Routine::FormQ { chain, cols } => products::form_q::<N>(group, chain, cols),
        Routine::ApplyQ { chain, order, adjoint } => {
            products::apply_q::<N>(group, chain, order, adjoint)
        }
        Routine::Multiply(orders) => products::multiply::<N>(group, orders),
        Routine::LeastSquares { factors, rank } => least_squares::solve::<N>(group, factors, rank),
        Routine::Pseudoinverse { rcond } => least_squares::pseudoinverse::<N>(group, rcond),
    }
}
