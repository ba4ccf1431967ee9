//! The rig on CUDA or HIP, timed by events.

#![allow(unsafe_code)]

use std::sync::Arc;

use manymat::backend::own;
use manymat::plan::Limits;
use manymat_vendor::exec::objects::{Memory, Stream};
use manymat_vendor::exec::staging::Staging;

use super::{Buffer, Device, Run, Step};
use crate::Result;

pub struct OnStream {
    device: manymat_vendor::Device,
    stream: Arc<Stream>,
    staging: Staging,
}

impl OnStream {
    pub fn new(device: manymat_vendor::Device) -> Result<Self> {
        let stream = device.stream()?;
        Ok(Self { device, staging: Staging::new(&stream), stream })
    }
}

impl Device for OnStream {
    fn name(&self) -> String {
        self.device.name().into()
    }

    fn limits(&self) -> &Limits {
        self.device.limits()
    }

    fn allocate(&self, bytes: u64) -> manymat::Result<Buffer> {
        Ok(Buffer { data: Arc::new(Memory::new(&self.stream, bytes)?), bytes })
    }

    fn write(&self, buffer: &Buffer, bytes: &[u8]) -> manymat::Result<()> {
        self.staging.write(own(&buffer.data), bytes)
    }

    fn read(&self, buffer: &Buffer, bytes: &mut [u8]) -> Result<()> {
        Ok(pollster::block_on(
            self.staging
                .read(buffer.data.clone().downcast::<Memory>().expect("it is this rig's"), bytes),
        )?)
    }

    /// A long program runs as a graph, as it does in the host layer once it repeats.
    fn load(&self, steps: &[Step]) -> Result<Run<'_>> {
        let load = |step: &Step| {
            let plan = self.device.load(step.program.clone())?;
            let workspace = Memory::new(&self.stream, plan.workspace_bytes())?;
            let addresses = Vec::from_iter(
                step.buffers.iter().map(|buffer| own::<Memory>(&buffer.data).address()),
            );
            Ok((
                plan.graph(&addresses, workspace.address())?,
                plan,
                addresses,
                workspace,
                step.buffers.clone(),
            ))
        };
        let loaded = steps.iter().map(load).collect::<Result<Vec<_>>>()?;
        Ok(Box::new(move |runs| {
            let queue = || {
                // SAFETY: each step holds its buffers, which have the sizes of its arguments.
                loaded.iter().try_for_each(|(graph, plan, addresses, workspace, _)| unsafe {
                    plan.queue_as(graph.as_ref(), &self.stream, addresses, workspace.address())
                })
            };
            Ok(self.stream.time(runs, queue)?)
        }))
    }

    /// The driver's own.
    fn copy(&self, bytes: u64) -> Result<Run<'_>> {
        let [from, to] = [self.allocate(bytes / 2)?, self.allocate(bytes / 2)?];
        self.write(&from, &super::random_bytes(bytes / 2))?;
        Ok(Box::new(move |runs| {
            let [from, to] = [&from, &to].map(|buffer| own::<Memory>(&buffer.data));
            Ok(self.stream.time(runs, || to.copy_from(from))?)
        }))
    }
}
