//! The device under test, on any executor, with its timers and the copy that is its yardstick.

mod on_stream;
mod on_wgpu;

use std::sync::Arc;
use std::time::{Duration, Instant};

use manymat::Element;
use manymat::backend::Data;
use manymat::plan::{Limits, Program};
use manymat_vendor::{Backend, Backends, Executor};

use crate::Result;

/// Queues what is timed so many times at once, and gives the device's time for each. A run waits for the one
/// before it.
pub type Run<'a> = Box<dyn Fn(usize) -> Result<Vec<Duration>> + Send + Sync + 'a>;

/// One round of timing aims at this much device time, in at most [`MOST_RUNS`] runs.
const ROUND: Duration = Duration::from_millis(20);
const MOST_RUNS: usize = 40;

/// Device memory, in the rig's own form.
#[derive(Clone)]
pub struct Buffer {
    data: Data,
    pub bytes: u64,
}

impl PartialEq for Buffer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.data, &other.data)
    }
}

/// A program, with a buffer for each argument.
pub struct Step {
    pub primitive: &'static str,
    pub program: Arc<Program>,
    pub buffers: Vec<Buffer>,
}

impl Step {
    pub fn new(primitive: &'static str, program: Program, buffers: &[&Buffer]) -> Self {
        Self {
            primitive,
            program: Arc::new(program),
            buffers: buffers.iter().copied().cloned().collect(),
        }
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Buffer> {
        let arguments = self.program.arguments.iter().zip(&self.buffers);
        arguments.filter_map(|(argument, buffer)| argument.written.then_some(buffer))
    }
}

pub trait Device: Send + Sync {
    fn name(&self) -> String;
    fn limits(&self) -> &Limits;
    fn allocate(&self, bytes: u64) -> manymat::Result<Buffer>;
    /// These two begin at the buffer's start.
    fn write(&self, buffer: &Buffer, bytes: &[u8]) -> manymat::Result<()>;
    fn read(&self, buffer: &Buffer, bytes: &mut [u8]) -> Result<()>;
    /// The steps have been planned with this device's limits, or with knobs that their tuner answers for.
    fn load(&self, steps: &[Step]) -> Result<Run<'_>>;
    /// A copy that reads and writes this many bytes in all.
    fn copy(&self, bytes: u64) -> Result<Run<'_>>;
}

#[derive(Clone)]
pub struct Rig(pub Arc<dyn Device>);

pub type LazyRig = std::cell::LazyCell<Result<Rig>>;

impl Rig {
    /// On the executor that the library would take.
    pub fn new() -> Result<Self> {
        let backends = Backends::new();
        let (context, version) =
            (backends.context(Backend::Wgsl)?, backends.version(Backend::Wgsl)?);
        let executor: Executor = context.executor().expect("it runs kernels").parse()?;
        println!("WGSL on {} through {executor} ({version})", context.device());
        Ok(Self(match executor {
            Executor::Wgpu => Arc::new(on_wgpu::OnWgpu::new()?),
            _ => Arc::new(on_stream::OnStream::new(backends.devices(executor)?.remove(0)?)?),
        }))
    }

    pub fn buffer<T>(&self, len: usize) -> manymat::Result<Buffer> {
        self.0.allocate((len * size_of::<T>()) as u64)
    }

    pub fn upload<T: bytemuck::Pod>(&self, elements: &[T]) -> manymat::Result<Buffer> {
        let buffer = self.buffer::<T>(elements.len())?;
        self.0.write(&buffer, bytemuck::cast_slice(elements)).map(|()| buffer)
    }

    pub fn read_first<T: Element>(&self, buffer: &Buffer, len: usize) -> Result<Vec<T>> {
        let mut elements = bytemuck::zeroed_vec(len);
        self.0.read(buffer, bytemuck::cast_slice_mut(&mut elements)).map(|()| elements)
    }

    /// Fills so many bytes of the outputs with a pattern that is NaN as a float and −1 as a status, and runs once.
    pub fn run_on_poison(&self, run: &Run, outputs: &[&Buffer], bytes: u64) -> Result<()> {
        for output in outputs {
            self.0.write(output, &vec![0xff; output.bytes.min(bytes) as usize])?;
        }
        run(1).map(drop)
    }
}

/// Keeps the device busy for a second. An idle GPU drops its clocks, for instance while a kernel compiles.
pub fn warm(run: &Run) -> Result<()> {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(1) {
        round(run)?;
    }
    Ok(())
}

/// Times one run, and then as many as fill a round. The first counts only if it fills one itself.
pub fn round(mut time: impl FnMut(usize) -> Result<Vec<Duration>>) -> Result<Vec<Duration>> {
    let first = time(1)?;
    match (ROUND.div_duration_f64(first[0]) as usize).min(MOST_RUNS) {
        0 => Ok(first),
        runs => time(runs),
    }
}

/// The median, in microseconds.
pub fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e6
}

fn random_bytes(len: u64) -> Vec<u8> {
    let mut bytes = vec![0; len as usize];
    fastrand::Rng::with_seed(0).fill(&mut bytes);
    bytes
}
