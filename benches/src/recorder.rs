//! An executor that runs nothing: it keeps the host layer's programs as plans, to be recorded and timed.

use std::sync::{Arc, Mutex};

use manymat::backend::{Data, Download, own};
use manymat::exec::Executor;
use manymat::gpu::Plan;
use manymat::plan::{Limits, Program};
use manymat::wgpu::{Buffer, CommandEncoder};
use manymat::{Context, Gpu, Result};

/// One primitive, with a buffer for each argument.
pub struct Step {
    pub primitive: &'static str,
    plan: Plan,
    pub buffers: Vec<Buffer>,
}

impl Step {
    pub fn record(&self, encoder: &mut CommandEncoder) -> Result<()> {
        self.plan.record(encoder, &Vec::from_iter(&self.buffers))
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Buffer> {
        let arguments = self.plan.program().arguments.iter().zip(&self.buffers);
        arguments.filter_map(|(argument, buffer)| argument.written.then_some(buffer))
    }
}

/// The arrays of one computation, in the order in which it asks for them. All its recordings share them.
#[derive(Clone, Default)]
pub struct Arrays(Arc<Mutex<Vec<Buffer>>>);

impl Arrays {
    /// The steps of `compute` on this device, and what it returns. Its tensors hold [`Buffer`]s.
    pub fn record<R>(
        &self,
        gpu: &Gpu,
        compute: impl FnOnce(&Context) -> Result<R>,
    ) -> Result<(Vec<Step>, R)> {
        let steps = Arc::new(Mutex::new(Vec::new()));
        let recorder = Recorder {
            gpu: gpu.clone(),
            arrays: self.clone(),
            used: Mutex::new(0),
            steps: steps.clone(),
        };
        let found = compute(&Context::with_executor(recorder))?;
        let steps = std::mem::take(&mut *steps.lock().unwrap());
        Ok((steps, found))
    }
}

struct Recorder {
    gpu: Gpu,
    arrays: Arrays,
    used: Mutex<usize>,
    steps: Arc<Mutex<Vec<Step>>>,
}

impl Recorder {
    fn next_array(&self, make: impl FnOnce() -> Result<Buffer>) -> Result<Buffer> {
        let (mut arrays, mut used) = (self.arrays.0.lock().unwrap(), self.used.lock().unwrap());
        if *used == arrays.len() {
            arrays.push(make()?);
        }
        *used += 1;
        Ok(arrays[*used - 1].clone())
    }
}

impl Executor for Recorder {
    fn device(&self) -> String {
        self.gpu.device().adapter_info().name
    }

    fn limits(&self) -> &Limits {
        self.gpu.limits()
    }

    fn upload(&self, bytes: &[u8]) -> Result<Data> {
        Ok(Arc::new(
            self.next_array(|| self.gpu.upload(&bytemuck::pod_collect_to_vec::<_, u32>(bytes)))?,
        ))
    }

    fn download<'a>(&'a self, _: &Data, _: &'a mut [u8]) -> Download<'a> {
        unreachable!("no routine reads")
    }

    fn run(
        &self,
        primitive: &'static str,
        program: &Arc<Program>,
        inputs: &[&Data],
    ) -> Result<Vec<Data>> {
        let mut inputs = inputs.iter().map(|input| own::<Buffer>(input).clone());
        let buffers = program.arguments.iter().map(|argument| match argument.written {
            true => self.next_array(|| self.gpu.buffer::<u32>(argument.bytes as usize / 4)),
            false => Ok(inputs.next().expect("each is given")),
        });
        let buffers = buffers.collect::<Result<_>>()?;
        #[expect(unsafe_code)]
        // SAFETY: the library has just planned it with this device's limits.
        let plan = unsafe { self.gpu.load_unchecked(program.clone()) }?;
        let step = Step { primitive, plan, buffers };
        let outputs = step.outputs().map(|buffer| Arc::new(buffer.clone()) as Data).collect();
        self.steps.lock().unwrap().push(step);
        Ok(outputs)
    }
}
