//! The time of a call on a GPU, from the kind of device.
//!
//! The constants of [`GpuKind::DataCentre`] are fitted to an H200. The others are estimates for a middling
//! device of their kind.

use crate::backend::Work;
use crate::{Gpu, memory};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuKind {
    Integrated,
    Discrete,
    /// With f64 at half the rate of f32.
    DataCentre,
}

/// A GPU has to be this much faster, since its first calls are slow and the estimate is rough.
const MARGIN: f64 = 1.1;

impl GpuKind {
    /// The kind that takes the least time for any work.
    pub const FASTEST: Self = Self::DataCentre;

    /// `None` for a software adapter, which is slower than the CPU back end.
    pub fn of(gpu: &Gpu) -> Option<Self> {
        let info = gpu.device().adapter_info();
        Self::of_adapter(info.device_type, &info.name)
    }

    fn of_adapter(device_type: wgpu::DeviceType, name: &str) -> Option<Self> {
        match device_type {
            wgpu::DeviceType::Cpu => None,
            wgpu::DeviceType::DiscreteGpu => Some(Self::of_discrete(name)),
            _ => Some(Self::Integrated),
        }
    }

    pub fn of_discrete(name: &str) -> Self {
        const DATA_CENTRE: [&str; 9] =
            ["V100", "A30", "A100", "H100", "H200", "GH200", "B200", "GB200", "Instinct"];
        let mut words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
        if words.any(|word| DATA_CENTRE.contains(&word)) {
            Self::DataCentre
        } else {
            Self::Discrete
        }
    }

    /// Microseconds from host memory to host memory, with the kernels compiled.
    pub fn time(self, work: &Work) -> f64 {
        // Microseconds for a call and for a step, and bytes and multiplications in a microsecond.
        let (latency, step, bus, rate, slowdown_in_f64) = match self {
            Self::Integrated => (300.0, 4.0, 1e4, 1e5, 16.0),
            Self::Discrete => (200.0, 2.0, 1e4, 1e6, 24.0),
            Self::DataCentre => (200.0, 2.0, 3e4, 3e6, 2.0),
        };
        // The host reads and writes each byte, though a part of that stays in its cache.
        let copies = Work::copying(1.75 * work.to_gpu, memory::threads().unwrap_or(1) as f64);
        let rate = if work.is_double { rate / slowdown_in_f64 } else { rate };
        let kernels = 30.0 * work.primitives + step * work.steps + work.multiplications / rate;
        latency + copies.max(work.to_gpu / bus) + kernels
    }

    /// Whether it is the better place for some work, if it takes `delay` microseconds longer to start.
    pub fn pays(self, work: &Work, delay: f64) -> bool {
        match work.to_cpu > 0.0 {
            true => {
                self.time(work) + delay
                    < work.cpu + self.time(&Work::default().from_host(work.to_cpu))
            }
            false => MARGIN * self.time(work) + delay < work.cpu,
        }
    }
}

#[cfg(test)]
mod tests {
    use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu};

    use super::GpuKind::*;
    use super::*;
    use crate::{Dtype, routines};

    #[test]
    fn the_kind_comes_from_the_adapter() {
        assert_eq!(GpuKind::of_adapter(DiscreteGpu, "NVIDIA A100-SXM4-80GB"), Some(DataCentre));
        assert_eq!(GpuKind::of_adapter(DiscreteGpu, "NVIDIA RTX A1000"), Some(Discrete));
        assert_eq!(GpuKind::of_adapter(IntegratedGpu, "Apple M2"), Some(Integrated));
        assert_eq!(GpuKind::of_adapter(Cpu, "llvmpipe"), None);
    }

    #[test]
    fn no_gpu_gets_a_few_small_matrices_and_none_beats_the_fastest() {
        for call in routines::dense().flat_map(|routine| routine.variants()) {
            for (dtype, batch, n) in
                [(Dtype::F32, 8, 3), (Dtype::C128, 8, 3), (Dtype::F64, 4096, 100)]
            {
                let inputs = call.samples(dtype, 0, [n; 3]).unwrap();
                let shapes =
                    Vec::from_iter(inputs.iter().map(|a| [batch, a.shape()[1], a.shape()[2]]));
                let work = call
                    .work(inputs[0].dtype(), &Vec::from_iter(shapes.iter().map(|shape| &shape[..])))
                    .unwrap();
                for kind in [Integrated, Discrete, DataCentre] {
                    assert!(batch > 8 || !kind.pays(&work, 0.0), "{call} on {kind:?}");
                    assert!(GpuKind::FASTEST.time(&work) <= kind.time(&work), "{call} on {kind:?}");
                }
            }
        }
    }
}
