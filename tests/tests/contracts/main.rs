//! The contracts, on every back end. One binary, so that the tests share their compiled kernels.

mod complex;
mod condensed;
mod covariance;
mod cpu;
mod eigh;
mod groups;
mod host;
mod large;
mod least_squares;
mod limits;
mod members;
mod pinv;
mod plans;
mod qr;
mod range;
mod real_data;
mod reduce;
mod registry;
mod solver_cases;
mod solver_data;
mod solver_members;
mod solvers;
mod sparse;
mod streaming;
mod svd;
mod watchdog;
