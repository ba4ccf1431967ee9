//! The WGSL kernels of [manymat](https://docs.rs/manymat): templates, and the table that tunes them.
//!
//! A routine's function takes shapes and a [`Target`], and returns a [`Kernel`]: a template with its
//! values. Nothing here touches a device. This crate serves `manymat` alone, which pins its exact
//! version; it has no stable interface of its own.

pub mod blocked;
mod class;
mod condensed;
mod dense;
mod expm;
mod gtsv;
mod inline;
mod jacobi;
mod kabsch;
mod kernel;
mod matmul;
mod one_sided;
mod qr;
mod real;
mod reduce;
mod solvers;
mod sparse;
mod tuning;
mod view;
mod workspace;

pub use class::Class;
pub use condensed::{bidiagonal, eigh, svd, tridiagonal};
pub use dense::{DenseKernel, Operand, ROTATIONS, Shape, WORK, empty};
pub use expm::expm;
pub use gtsv::gtsv;
pub use inline::{Inlined, PrivateBuffer};
pub use jacobi::{Function, eigh_generalized, hermitian_function, jacobi};
pub use kabsch::{PointSets, kabsch};
use kernel::FACTORS;
pub use kernel::{Kernel, MOST_REGISTERS, SOURCES, SUBGROUP, Scalar, Target, Templates};
pub use matmul::{Sum, matmul};
pub use one_sided::{pinv, polar};
pub use qr::{Reflected, Report, qr_apply, qr_factor, qr_triangle};
pub use reduce::{Op, ReduceKernels, Reduction, reduce};
pub use solvers::{Factors, Pass, Sequel, Sides, cholesky, lu, solve};
pub use sparse::{CHECK_DEPTH, ScheduleTile, TransposeKernels, sparse_check, sparse_order};
pub use tuning::condensed::{prefers_division, prefers_division_for_svd, prefers_qr_iteration};
pub use tuning::solvers::prefers_tiles;
pub use tuning::{Family, register_side};
pub use view::{OuterAxes, View};
pub use workspace::{Wanted, eig, most_entries, qr_pivoted};
