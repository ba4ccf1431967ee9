//! The form in which the WGSL back end keeps an array.

use std::sync::Arc;

use super::ledger::{Owned, Verdicts};
use super::program::Chunks;
use crate::backend::{Data, own};
use crate::{Gpu, Result};

pub(crate) struct Resident {
    chunks: Owned,
    /// Those of every call that the array depends on.
    verdicts: Verdicts,
}

impl Resident {
    /// Runs one call of the host layer, which gives the chunks of each of its outputs. Its other
    /// buffers are freed, so it must have submitted all work that uses them.
    pub(super) fn make<const N: usize>(
        gpu: &Gpu,
        inputs: &[&Data],
        call: impl FnOnce() -> Result<[Vec<wgpu::Buffer>; N]>,
    ) -> Result<[Data; N]> {
        let (outputs, mut ledger) = gpu.accounted(call);
        let outputs = outputs?;
        if let Some(Owned(buffers)) = &mut ledger.buffers {
            buffers.retain(|buffer| !outputs.iter().any(|chunks| chunks.contains(buffer)));
        }
        for input in inputs {
            ledger.verdicts.inherit(&own::<Self>(input).verdicts);
        }
        Ok(outputs.map(|chunks| {
            Arc::new(Self { chunks: Owned(chunks), verdicts: ledger.verdicts.clone() }) as Data
        }))
    }

    pub fn chunks(&self) -> Chunks<'_> {
        &self.chunks.0
    }

    /// Waits until the device has accepted the work that makes this array, or refused it.
    pub async fn accepted(&self) -> Result<()> {
        self.verdicts.wait().await
    }
}
