//! What the routines' forms in `cpu.rs` are made of: they screen and scale each member, and compute in double
//! precision. The vendor back ends screen and scale their input with the same code. No part of the stable interface.

#![allow(missing_docs)]

mod members;
mod reflector;
mod scaled;

use bytemuck::Pod;
pub use manymat_cpu::Double;
use rayon::prelude::*;

pub(crate) use members::matrix;
pub use members::{COPIES, Len, Outcome, for_counted_members, for_members, member, share};
pub(crate) use reflector::Reflector;
pub use scaled::{Scaled, rows_of, transposed, unit_vectors, unscale_factors, unscale_vectors};
pub(crate) use scaled::{scale_by, tall_columns};

use crate::backend::Data;
pub use crate::backend::{Block, cpu::Cpu, elements};
pub use crate::memory::copy;
use crate::{Result, memory};

/// The array of `element(0)`, `element(1)` and so on, made on all cores.
pub fn from_fn<T: Pod + Send>(len: usize, element: &(dyn Fn(usize) -> T + Sync)) -> Result<Data> {
    let mut block = Block::zeroed::<T>(len)?;
    memory::threads()?;
    block.elements_mut().par_iter_mut().enumerate().for_each(|(at, slot)| *slot = element(at));
    Ok(block.into_data())
}
