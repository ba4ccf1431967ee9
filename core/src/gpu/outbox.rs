//! Holds back the host layer's work while a grouped call runs, so that it is submitted at once.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::ledger::IN_BROWSER;
use crate::{Gpu, Result};

#[derive(Default)]
pub(super) struct Outbox(Mutex<Held>);

#[derive(Default)]
struct Held {
    /// The grouped calls that are running, on any thread.
    holders: usize,
    work: Vec<wgpu::CommandBuffer>,
}

impl Outbox {
    fn lock(&self) -> MutexGuard<'_, Held> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Records into a new encoder, and submits it after all earlier work: now, unless that is held.
    pub fn send(
        &self,
        gpu: &Gpu,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<()>,
    ) -> Result<()> {
        let work = gpu.encode(record)?;
        let mut held = self.lock();
        held.work.push(work);
        if held.holders == 0 { held.submit(gpu) } else { Ok(()) }
    }

    /// Submits what is held, as a read needs.
    pub fn flush(&self, gpu: &Gpu) -> Result<()> {
        self.lock().submit(gpu)
    }

    pub fn hold(&self, gpu: &Gpu, calls: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        // There each call destroys its scratch as it returns, and a submission costs little.
        if IN_BROWSER {
            return calls();
        }
        self.lock().holders += 1;
        let made = calls();
        let mut held = self.lock();
        held.holders -= 1;
        made.and(held.submit(gpu))
    }
}

impl Held {
    fn submit(&mut self, gpu: &Gpu) -> Result<()> {
        if self.work.is_empty() {
            return Ok(());
        }
        gpu.guarded(|_| _ = gpu.queue().submit(self.work.drain(..)))
    }
}
