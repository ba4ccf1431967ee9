//! The CPU kernels of [manymat](https://docs.rs/manymat), which is their only user: nothing here is a
//! stable interface.
//!
//! Each algorithm is written once, for a number with any count of lanes. Small matrices go one to a SIMD
//! lane, with masks where members take different branches. A large matrix has one lane, and its
//! algorithms hand their blocks to faer. The choice follows the shapes alone, so a member's bits depend
//! neither on the rest of its batch nor on the number of threads.
//!
//! A [`Task`] computes a batch in its own precision, and marks the members that it cannot vouch for. The
//! caller scales those, and computes them with [`Double`].

#[macro_use]
mod number;

#[cfg(simd)]
mod blocked;
mod cost;
mod double;
mod eigh;
mod elimination;
#[cfg(simd)]
mod faer_calls;
mod group;
mod householder;
mod lanes;
mod matrix;
#[cfg(simd)]
mod probe;
mod rotation;
mod routines;
#[cfg(simd)]
mod simd;
mod svd;
mod task;
#[cfg(simd)]
mod twice;
mod vector;

pub use cost::Cost;
pub use double::{Decomposition, Double};
pub use elimination::Triangular;
pub use matrix::Order;
pub use task::{Chain, Form, Input, Outputs, PACKING, REDO, Rank, Routine, Task};
