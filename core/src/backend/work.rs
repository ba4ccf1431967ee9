//! What a call takes to compute, as far as that decides where it runs.

use std::ops::Add;

use super::primitive::{Matrices, batch_of};
use crate::{Dtype, memory};

#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// The bytes that go from the host to a GPU and back, if it runs there.
    pub to_gpu: f64,
    /// The bytes that have to come from a GPU, if it runs on the CPU.
    pub to_cpu: f64,
    /// Microseconds on this machine's CPU.
    pub cpu: f64,
    /// Multiplications of real numbers, weighted by how far a GPU's kernels for them stay under its peak.
    pub multiplications: f64,
    /// Steps that a GPU takes one after another, however few the members.
    pub steps: f64,
    pub primitives: f64,
    pub is_double: bool,
}

/// Microseconds to wake the CPU's threads and to wait for them.
const WAKING: f64 = 100.0;

/// The bytes that one core, and that all together, read or write for the first time in a microsecond.
const CORE_BANDWIDTH: f64 = 4e3;
const BANDWIDTH: f64 = 3e4;

impl Work {
    /// So many `microseconds` of one core, which can be shared by at most `parts` threads, on so many bytes.
    pub fn on_cpu(dtype: Dtype, microseconds: f64, parts: f64, bytes: f64) -> Self {
        let threads = parts.clamp(1.0, memory::threads().unwrap_or(1) as f64);
        let alone = microseconds + bytes / CORE_BANDWIDTH;
        let shared = WAKING + microseconds / threads + Self::copying(bytes, threads);
        let is_double = dtype.real() == Dtype::F64;
        Self { cpu: alone.min(shared), primitives: 1.0, is_double, ..Self::default() }
    }

    /// The microseconds in which so many threads move so many bytes.
    pub(crate) fn copying(bytes: f64, threads: f64) -> f64 {
        bytes / BANDWIDTH.min(threads * CORE_BANDWIDTH)
    }

    /// A pass over so many values that does little with each, such as their sum.
    pub fn pass(dtype: Dtype, values: f64) -> Self {
        let work =
            Self::on_cpu(dtype, values * 1e-3, values / 4096.0, values * dtype.size() as f64);
        Self { multiplications: 32.0 * values, ..work }
    }

    /// For members that the CPU takes one at a time, each of so many multiplications, and a GPU in so many steps.
    pub fn by_member(inputs: &[Matrices], multiplications: usize, steps: usize) -> Self {
        let (dtype, batch) = (inputs[0].dtype, batch_of(inputs) as f64);
        let multiplications =
            batch * multiplications as f64 * if dtype.is_complex() { 4.0 } else { 1.0 };
        let work = Self::on_cpu(dtype, 0.7 * batch + 7e-4 * multiplications, batch, 0.0);
        Self { multiplications: 2.0 * multiplications, steps: steps as f64, ..work }
    }

    /// With inputs and results of so many bytes in host memory.
    #[must_use]
    pub fn from_host(self, bytes: f64) -> Self {
        Self { to_gpu: bytes, ..self }
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            to_gpu: self.to_gpu + other.to_gpu,
            to_cpu: self.to_cpu + other.to_cpu,
            cpu: self.cpu + other.cpu,
            multiplications: self.multiplications + other.multiplications,
            steps: self.steps + other.steps,
            primitives: self.primitives + other.primitives,
            is_double: self.is_double || other.is_double,
        }
    }
}
