//! Batched linear algebra for any GPU.

mod array;
#[doc(hidden)]
pub mod backend;
pub mod check;
#[cfg(feature = "cpu")]
mod cpu;
mod element;
mod error;
pub mod gpu;
mod host;
#[cfg(feature = "io")]
pub mod io;
#[cfg(feature = "ndarray")]
mod ndarray;
mod options;
mod status;

pub use array::{Array, View};
pub use element::{Dtype, Element, Real, Scalar};
pub use error::{Error, ErrorKind, Result};
pub use gpu::Gpu;
pub use host::{
    Context, Covariance, Input, MatrixResult, Qr, Segments, Spectrum, SymmetricEigen, Tensor,
};
pub use options::{
    CovarianceOptions, EighMethod, EighOptions, Extreme, QrMode, Reduction, Side, Transpose,
    Triangle,
};
pub use status::{Failure, failures};
pub use wgpu;
