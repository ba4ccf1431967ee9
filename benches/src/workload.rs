//! A case's data on the device, and how to run and judge it.

use std::time::{Duration, Instant};

use manymat::backend::Field;
use manymat::check::Ratios;
use manymat::{Complex, Dtype, Gpu, Real, Result as Planned, Scalar, View};
use manymat_vendor::peer::{Call, Cuda, Routine};

use crate::Result;
use crate::dense::Dense;
use crate::rig::Run;
use crate::segmented::Segmented;
use crate::solvers::{self, Solver};
use crate::sparse;
use crate::svd::{self, TwoSided};

pub const CPU: &str = "CPU back end";

/// Another implementation of a case, whose result has been checked.
pub struct Peer<'a> {
    pub name: String,
    /// Times this many runs.
    pub time: Box<dyn FnMut(usize) -> Result<Vec<Duration>> + 'a>,
}

impl<'a> Peer<'a> {
    /// The CPU back end, by the wall clock.
    pub fn cpu(run: impl Fn() -> Planned<()> + 'a) -> Self {
        let once = move || {
            let start = Instant::now();
            run().map(|()| start.elapsed())
        };
        Self {
            name: CPU.into(),
            time: Box::new(move |runs| (0..runs).map(|_| Ok(once()?)).collect()),
        }
    }

    /// One of NVIDIA's dense routines, under NVIDIA's name for it.
    pub fn vendor(routine: Routine, dtype: Dtype, call: Call<'a>) -> Self {
        let mut name = format!("{routine:?}");
        if dtype.is_complex() {
            name = name.replace("Syevj", "heevj");
        }
        if routine != Routine::XsyevBatched {
            name[..1].make_ascii_lowercase();
        }
        Self { name, time: Box::new(move |runs| Ok(call.time(runs)?)) }
    }

    pub fn is_cpu(&self) -> bool {
        self.name == CPU
    }
}

pub trait Workload: Send + Sync {
    /// The bytes that the routine must read and write.
    fn bytes(&self) -> u64;

    /// Our routine, as the library plans it on `gpu`.
    fn plan(&self, gpu: &Gpu) -> Planned<Run<'_>>;

    /// Runs once on outputs full of NaN, and judges the first `members` results.
    fn check(&self, gpu: &Gpu, run: &Run, members: usize) -> Result<()>;

    /// The vendor's routines for this case, or else the CPU back end.
    fn peers<'a>(&'a self, cuda: Option<&'a Cuda>) -> Result<Vec<Peer<'a>>>;
}

/// Makes the data of a case such as `geqrf/f32/n32/b16384` or `sum/f32/power-law`.
pub fn workload(gpu: &Gpu, case: &str) -> Result<Box<dyn Workload>> {
    let parts: Vec<&str> = case.split('/').collect();
    Ok(match parts[..] {
        [routine @ ("sum" | "argmax" | "covariance"), "f32", pattern, ref more @ ..] => {
            Box::new(Segmented::new(gpu, routine, pattern, more)?)
        }
        [routine, dtype @ ("f32" | "f64"), pattern, k] if routine.starts_with("csrmm") => {
            let new =
                if dtype == "f32" { sparse::workload::<f32> } else { sparse::workload::<f64> };
            new(gpu, routine, pattern, number(k, "k")?)?
        }
        [routine, dtype @ ("f32" | "f64" | "c64" | "c128"), n, batch] => {
            let new = match dtype {
                "f32" => dense::<f32>,
                "f64" => dense::<f64>,
                "c64" => dense::<Complex<f32>>,
                _ => dense::<Complex<f64>>,
            };
            new(gpu, routine, number(n, "n")?, number(batch, "b")?)?
        }
        _ => Err(format!("no case is named {case}, and no listed name contains that"))?,
    })
}

fn dense<T: Scalar>(gpu: &Gpu, routine: &str, n: usize, batch: usize) -> Result<Box<dyn Workload>> {
    if let Some(routine) = svd::Routine::named(routine) {
        return Ok(Box::new(TwoSided::<T>::new(gpu, routine, n, batch)?));
    }
    Ok(match solvers::Routine::named(routine) {
        Some(routine) => Box::new(Solver::<T>::new(gpu, routine, n, batch)?),
        None => Box::new(Dense::<T>::new(gpu, routine, n, batch)?),
    })
}

/// Values whose parts lie between −1 and 1.
pub fn uniform<T: Scalar>(len: usize, seed: u64) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let parts = (0..len * T::Wide::PARTS).map(|_| T::Real::from_f64(2.0 * rng.f64() - 1.0));
    bytemuck::pod_collect_to_vec(&Vec::from_iter(parts))
}

/// Makes n×n matrices symmetric or Hermitian from their lower triangles, and adds `shift` to their
/// diagonals.
pub fn mirror<T: Scalar>(matrices: &mut [T], n: usize, shift: f64) {
    for a in matrices.chunks_mut(n * n) {
        for i in 0..n {
            (0..i).for_each(|j| a[j * n + i] = T::narrow(a[i * n + j].widen().conj()));
            a[i * n + i] = T::narrow((a[i * n + i].widen().re() + shift).into());
        }
    }
}

/// Row-major n×n matrices as column-major ones, or the reverse.
pub fn transposed<T: Scalar>(matrices: &[T], n: usize) -> Result<Vec<T>> {
    let (shape, n) = ([matrices.len() / (n * n), n, n], n as isize);
    Ok(View::strided(shape, [n * n, 1, n], 0, matrices)?.to_array()?.into_data())
}

/// Names the first member whose ratios or status fail, if there is one.
pub fn all_pass(ratios: &[Ratios], status: &[i32]) -> Result<()> {
    let failed =
        |(_, (ratios, status)): &(usize, (&Ratios, &i32))| !ratios.passed() || **status != 0;
    match ratios.iter().zip(status).enumerate().find(failed) {
        Some((member, (ratios, status))) => {
            Err(format!("member {member}: status {status}, {ratios:?}"))?
        }
        None => Ok(()),
    }
}

/// The 32 of `n32`.
pub fn number(part: &str, prefix: &str) -> Result<usize> {
    let number =
        part.strip_prefix(prefix).and_then(|digits| digits.parse().ok()).filter(|&n| n > 0);
    Ok(number.ok_or_else(|| format!("expected {prefix} and a positive number, not {part}"))?)
}

/// Fills the outputs with a pattern that is NaN as a float and −1 as a status, and runs once.
pub fn run_on_poison(
    gpu: &Gpu,
    run: &Run,
    outputs: &[&manymat::wgpu::Buffer],
    bytes: u64,
) -> Result<()> {
    for output in outputs {
        gpu.queue().write_buffer(output, 0, &vec![0xff; output.size().min(bytes) as usize]);
    }
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    run(&mut encoder)?;
    gpu.queue().submit([encoder.finish()]);
    Ok(())
}

/// The first `len` elements of a buffer.
pub fn read_first<T: manymat::Element>(
    gpu: &Gpu,
    buffer: &manymat::wgpu::Buffer,
    len: usize,
) -> Result<Vec<T>> {
    let part = gpu.buffer::<T>(len)?;
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(buffer, 0, &part, 0, part.size());
    gpu.queue().submit([encoder.finish()]);
    Ok(gpu.read_blocking(&part)?)
}
