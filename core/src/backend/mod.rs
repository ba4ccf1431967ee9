//! The seam between the host layer and its back ends. Only manymat's own crates use it: it is no part
//! of the stable interface.
//!
//! The host layer has validated every shape, offset and index before a call arrives at a back end, but for
//! those in tensors. All arrays are packed in C order, and views say where they lie in those.

#![allow(missing_docs)]

mod block;
mod call;
mod context;
#[cfg(feature = "cpu")]
pub(crate) mod cpu;
mod elementwise;
mod primitive;
mod recording;
pub(crate) mod segments;
mod sequence;
pub(crate) mod stream;
mod tape;
mod tensor;
mod views;
#[cfg(feature = "cpu")]
mod work;

pub use block::{Block, elements};
pub use context::Context;

pub use primitive::{
    Backend, Data, Dense, Download, Matrices, Output, Primitive, Progress, batch_of, own,
};
pub use recording::{Recorder, Recording, Tensors};
pub use segments::Segments;
pub use stream::{Chunking, run_in_chunks};
pub use tensor::{AnyTensor, Input, MatrixResult, Tensor};

#[cfg(feature = "cpu")]
pub use work::Work;

pub use crate::data::array::tuple;
pub use crate::data::broadcast::{Broadcast, broadcast};
