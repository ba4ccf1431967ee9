//! What a back end gives the host layer. Only manymat's own crates implement it: it is no part of
//! the stable interface.
//!
//! The host layer has validated every shape, offset and index before a call arrives here. All
//! arrays are packed in C order.

#![allow(missing_docs)]

use std::any::Any;
use std::pin::Pin;
use std::sync::Arc;

pub use crate::matrix::Matrix;
use crate::{
    CovarianceOptions, Dtype, EighOptions, Extreme, Reduction, Result, Side, Transpose, Triangle,
};

/// An array's elements, wherever and however its back end keeps them.
pub type Data = Arc<dyn Any + Send + Sync>;

/// A read that finishes once the work before it has.
pub type Download<'a> = Pin<Box<dyn Future<Output = Result<()>> + Send + 'a>>;

/// A batch of matrices.
#[derive(Clone, Copy)]
pub struct Matrices<'a> {
    pub data: &'a Data,
    pub dtype: Dtype,
    pub batch: usize,
    pub rows: usize,
    pub cols: usize,
}

/// The packed reflectors and τ of a QR factorisation.
#[derive(Clone, Copy)]
pub struct Reflectors<'a> {
    pub packed: Matrices<'a>,
    pub tau: &'a Data,
}

/// The outputs of the symmetric eigensolver.
pub struct Eigen {
    pub values: Data,
    pub vectors: Option<Data>,
    pub status: Data,
    pub sweeps: Data,
    pub residuals: Data,
}

/// What [`EighOptions`] come to for one type.
#[derive(Clone, Copy, Debug)]
pub struct EighSettings {
    pub triangle: Triangle,
    /// Whether no other method will do.
    pub jacobi: bool,
    pub tolerance: f64,
    pub sweeps: u32,
    /// Whether the sweeps are fewer than the default, which is always enough.
    pub hurried: bool,
}

impl EighSettings {
    pub fn new(options: &EighOptions, dtype: Dtype) -> Self {
        Self {
            triangle: options.triangle,
            jacobi: options.needs_jacobi(),
            tolerance: options.tolerance_for(dtype),
            sweeps: options.sweep_limit(),
            hurried: options.sweep_limit() < EighOptions::new().sweep_limit(),
        }
    }
}

/// Where segments begin and end.
#[derive(Clone, Copy, Debug)]
pub enum Bounds<'a> {
    Offsets(&'a [u32]),
    Fixed(usize),
}

impl Bounds<'_> {
    /// Where a segment begins, which is where the one before it ends.
    pub fn start(&self, segment: usize) -> usize {
        match self {
            Self::Offsets(offsets) => offsets[segment] as usize,
            Self::Fixed(length) => segment * length,
        }
    }
}

/// Rows of `width` values, cut into segments, perhaps after being picked through `indices`.
#[derive(Clone, Copy)]
pub struct Segmented<'a> {
    pub data: &'a Data,
    pub dtype: Dtype,
    pub rows: usize,
    pub width: usize,
    pub segments: usize,
    pub bounds: Bounds<'a>,
    pub indices: Option<&'a [u32]>,
}

/// A back end. Calls queue in order, and only `download` waits.
pub trait Backend: Send + Sync {
    /// The name that the command's `--backend` takes.
    fn name(&self) -> &'static str;
    /// The device, in words.
    fn device(&self) -> String;

    fn upload(&self, bytes: &[u8]) -> Result<Data>;
    fn download<'a>(&'a self, data: &'a Data, bytes: &'a mut [u8]) -> Download<'a>;

    /// The packed factors, τ and the status.
    fn qr(&self, a: Matrices) -> Result<[Data; 3]>;
    /// The first `cols` columns of Q, and the status.
    fn form_q(&self, reflectors: Reflectors, cols: usize) -> Result<[Data; 2]>;
    /// The first `rows` rows of R.
    fn form_r(&self, packed: Matrices, rows: usize) -> Result<Data>;
    /// The product and the status.
    fn apply_q(
        &self,
        reflectors: Reflectors,
        side: Side,
        transpose: Transpose,
        c: Matrices,
    ) -> Result<[Data; 2]>;

    fn eigh(&self, a: Matrices, vectors: bool, options: &EighOptions) -> Result<Eigen>;

    fn reduce(&self, input: Segmented, reduction: Reduction) -> Result<Data>;
    fn arg_reduce(&self, input: Segmented, extreme: Extreme) -> Result<Data>;
    /// The means and the covariances.
    fn covariance(&self, input: Segmented, options: &CovarianceOptions) -> Result<[Data; 2]>;
}

/// The back end's own form of an array that it made.
pub fn own<T: 'static>(data: &Data) -> &T {
    data.downcast_ref().expect("the host layer refuses a tensor of another context")
}
