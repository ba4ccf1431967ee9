//! Any executor, with values of the tuning table overruled.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};

use manymat::backend::{Data, Download};
use manymat::exec::Executor;
use manymat::plan::{Limits, Program};
use manymat::{Context, Result};
use manymat_shaders::Kernel;

#[derive(Clone)]
pub struct Tuned {
    inner: Arc<dyn Executor>,
    limits: Limits,
    dispatched: Arc<Mutex<HashSet<Kernel>>>,
}

impl Tuned {
    pub fn new(inner: &Arc<dyn Executor>, knobs: BTreeMap<String, u32>) -> Self {
        let mut limits = inner.limits().clone();
        limits.target.knobs = knobs;
        Self { inner: inner.clone(), limits, dispatched: Arc::default() }
    }

    pub fn context(&self) -> Context {
        Context::with_executor(self.clone())
    }

    pub fn dispatched(&self) -> HashSet<Kernel> {
        self.dispatched.lock().unwrap().clone()
    }

    /// Runs a program on the arguments that it reads, and gives those that it writes.
    pub fn compute(&self, program: Program, inputs: &[&[u8]]) -> Vec<Vec<u8>> {
        let (program, inputs) = (
            Arc::new(program),
            Vec::from_iter(inputs.iter().map(|bytes| self.upload(bytes).unwrap())),
        );
        let outputs = self.run("", &program, &Vec::from_iter(&inputs)).unwrap();
        let written = program.arguments.iter().filter(|argument| argument.written).zip(outputs);
        Vec::from_iter(written.map(|(argument, data)| {
            let mut bytes = vec![0; argument.bytes as usize];
            pollster::block_on(self.download(&data, &mut bytes)).unwrap();
            bytes
        }))
    }
}

impl Executor for Tuned {
    fn name(&self) -> &'static str {
        self.inner.name()
    }

    fn device(&self) -> String {
        self.inner.device()
    }

    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn upload(&self, bytes: &[u8]) -> Result<Data> {
        self.inner.upload(bytes)
    }

    fn download<'a>(&'a self, data: &Data, bytes: &'a mut [u8]) -> Download<'a> {
        self.inner.download(data, bytes)
    }

    fn run(
        &self,
        primitive: &'static str,
        program: &Arc<Program>,
        inputs: &[&Data],
    ) -> Result<Vec<Data>> {
        self.dispatched.lock().unwrap().extend(program.kernels.clone());
        self.inner.run(primitive, program, inputs)
    }
}
