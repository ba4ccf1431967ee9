//! The WGSL kernels of [manymat](https://docs.rs/manymat): templates, and the table that tunes them.
//!
//! A routine's function takes shapes and a [`Target`], and returns a [`Kernel`]: a template with its
//! values. Nothing here touches a device. This crate serves `manymat` alone, which pins its exact
//! version; it has no stable interface of its own.

mod dense;
mod jacobi;
mod kernel;
mod qr;
mod reduce;
mod tuning;

pub use dense::{DenseKernel, Operand, Shape, empty};
pub use jacobi::jacobi;
pub use kernel::{Kernel, SOURCES, Scalar, Target, Templates};
pub use qr::{Reflected, qr_apply, qr_factor, qr_triangle};
pub use reduce::{Op, ReduceKernels, Reduction, reduce};

/// The longest side of a matrix that the dense kernels hold in registers.
pub const MAX_SIDE: u32 = 64;
