//! An executor that runs nothing: it keeps the host layer's programs, to be timed.

use std::sync::{Arc, Mutex};

use manymat::backend::{Data, Download, own};
use manymat::exec::Executor;
use manymat::plan::{Limits, Program};
use manymat::{Context, Result};

use crate::rig::{Buffer, Rig, Step};

/// The arrays of one computation, in the order in which it asks for them. All its recordings share them.
#[derive(Clone, Default)]
pub struct Arrays(Arc<Mutex<Vec<Buffer>>>);

impl Arrays {
    /// The steps of `compute` within these limits, and what it returns. Its tensors hold [`Buffer`]s.
    pub fn record<R>(
        &self,
        rig: &Rig,
        limits: &Limits,
        compute: impl FnOnce(&Context) -> Result<R>,
    ) -> Result<(Vec<Step>, R)> {
        let steps = Arc::new(Mutex::new(Vec::new()));
        let recorder = Recorder {
            rig: rig.clone(),
            limits: limits.clone(),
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
    rig: Rig,
    limits: Limits,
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
    fn name(&self) -> &'static str {
        "recorder"
    }

    fn device(&self) -> String {
        self.rig.0.name()
    }

    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn upload(&self, bytes: &[u8]) -> Result<Data> {
        Ok(Arc::new(self.next_array(|| self.rig.upload(bytes))?))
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
            true => self.next_array(|| self.rig.0.allocate(argument.bytes)),
            false => Ok(inputs.next().expect("each is given")),
        });
        let buffers = buffers.collect::<Result<_>>()?;
        let step = Step { primitive, program: program.clone(), buffers };
        let outputs = step.outputs().map(|buffer| Arc::new(buffer.clone()) as Data).collect();
        self.steps.lock().unwrap().push(step);
        Ok(outputs)
    }
}
