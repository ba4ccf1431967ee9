//! The host step of the CPU, CUDA and ROCm back ends: it screens members for values that are not
//! finite, scales them by powers of two, lays them out by columns, and undoes all that for the
//! results. It is no part of the stable interface.

#![allow(missing_docs)]

mod block;
mod members;
mod scaled;

pub use block::{Block, copy, elements};
pub use members::{Outcome, for_members, member};
pub use scaled::{Scaled, largest, transposed, unit_vectors, unscale_factors, unscale_vectors};
pub(crate) use scaled::{normalise, power_of_two, shift_to};

pub use crate::cpu::{Cpu, factor_columns};
