//! The contracts, on every back end. One binary, so that the tests share their compiled kernels.

mod covariance;
mod eigh;
mod qr;
mod reduce;
