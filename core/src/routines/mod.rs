//! The routines, and the [list](ALL) of them that every front end walks.
//!
//! A routine's folder has its declaration in `mod.rs`, its typed methods of [`Context`](crate::Context)
//! and [`Gpu`](crate::Gpu) in `host.rs` and `device.rs`, its GPU algorithm in `steps.rs`, and `cpu.rs` and
//! `check.rs`. A short routine is one file.

#![allow(missing_docs)]

#[doc(hidden)]
pub mod cholesky;
#[doc(hidden)]
pub mod condensed;
#[doc(hidden)]
pub mod determinant;
pub(crate) mod eig;
#[doc(hidden)]
pub mod eigh;
mod elementwise;
mod expm;
mod gtsv;
mod hermitian;
mod join;
#[doc(hidden)]
pub mod kabsch;
#[doc(hidden)]
pub mod least_squares;
#[doc(hidden)]
pub mod lu;
#[doc(hidden)]
pub mod matmul;
pub(crate) mod norm;
mod pinv;
pub(crate) mod polar;
mod power;
mod prelude;
#[doc(hidden)]
pub mod qr;
#[doc(hidden)]
pub mod reduce;
#[cfg(all(feature = "cpu", not(target_arch = "wasm32")))]
mod refine;
#[doc(hidden)]
pub mod solve;
#[doc(hidden)]
pub mod sparse;
#[doc(hidden)]
pub mod substitution;
#[doc(hidden)]
pub mod svd;

use crate::Result;
use crate::error::error;
use crate::registry::Routine;

/// Every routine.
pub static ALL: &[Routine] = &[
    Routine::of::<qr::Geqrf>(),
    Routine::of::<qr::pivoted::Geqp3>(),
    Routine::of::<qr::Raw>(),
    Routine::of::<eigh::Syev>(),
    Routine::of::<eigh::generalized::Sygv>(),
    Routine::of::<eig::Eig>(),
    Routine::of::<eig::Schur>(),
    Routine::of::<svd::Gesvd>(),
    Routine::of::<polar::Polarise>(),
    Routine::of::<kabsch::Kabsch>(),
    Routine::of::<condensed::Sytrd>(),
    Routine::of::<condensed::Gebrd>(),
    Routine::of::<cholesky::Potrf>(),
    Routine::of::<lu::Getrf>(),
    Routine::of::<solve::General>(),
    Routine::of::<solve::Definite>(),
    Routine::of::<solve::Triangular>(),
    Routine::of::<gtsv::Gtsv>(),
    Routine::of::<least_squares::Gels>(),
    Routine::of::<solve::Inverse>(),
    Routine::of::<pinv::Pinv>(),
    Routine::of::<determinant::Det>(),
    Routine::of::<norm::Measure>(),
    Routine::of::<norm::condition::Cond>(),
    Routine::of::<norm::rank::Rank>(),
    Routine::of::<matmul::Gemm>(),
    Routine::of::<matmul::add::GemmAdd>(),
    Routine::of::<power::Power>(),
    Routine::of::<expm::Expm>(),
    Routine::of::<hermitian::Exp>(),
    Routine::of::<hermitian::Sqrt>(),
    Routine::of::<hermitian::Log>(),
    Routine::of::<hermitian::Power>(),
    Routine::of::<reduce::Reduce>(),
    Routine::of::<reduce::covariance::Cov<1>>(),
    Routine::of::<reduce::covariance::Cov<2>>(),
    Routine::of::<kabsch::segments::OnSegments>(),
    Routine::of::<sparse::Csrmm>(),
];

/// Those on batches of matrices.
pub fn dense() -> impl Iterator<Item = &'static Routine> {
    ALL.iter().filter(|routine| routine.info.is_dense())
}

/// The routine of this name.
pub fn find(name: &str) -> Result<&'static Routine> {
    ALL.iter().find(|routine| routine.info.name == name).ok_or_else(|| {
        let names = Vec::from_iter(ALL.iter().map(|routine| routine.info.name));
        error!(Input, "there is no routine {name}; there are {}", names.join(", "))
    })
}
