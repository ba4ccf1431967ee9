//! Planning: from shapes and a device's [`Limits`] to a [`Program`], which is plain data. Nothing here
//! compiles, allocates device memory or knows wgpu. No part of the stable interface.

#![allow(missing_docs)]

mod builder;
mod copy;
mod dense;
mod layout;
mod limits;
mod link;
mod operand;
mod planner;
mod program;
pub mod segments;

pub use copy::copy_program;
pub use dense::{Placement, plan_batch, plan_dense};
pub(crate) use layout::Cut;
pub use layout::{Groups, Layout, MAX_ROWS, MAX_SIDE, SegmentLayout};
pub use limits::Limits;
pub use link::{Linker, Place};
pub use operand::{Entries, Extent, Operand, Signature, expect_square};
pub use planner::{Planner, middle};
pub use program::{Argument, Binding, Launch, Members, Program};
