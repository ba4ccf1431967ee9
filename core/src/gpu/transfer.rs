//! Making buffers, and moving data to and from them.

use wgpu::BufferUsages as Usages;

use super::ledger::IN_BROWSER;
use crate::array::zeroed;
use crate::error::{ensure, error};
use crate::{Element, Gpu, Result};

const STORAGE: Usages = Usages::STORAGE.union(Usages::COPY_SRC).union(Usages::COPY_DST);

impl Gpu {
    /// A storage buffer of `len` zeros, which can also be copied from and to.
    pub fn buffer<T: Element>(&self, len: usize) -> Result<wgpu::Buffer> {
        self.storage((len as u64).saturating_mul(size_of::<T>() as u64))
    }

    /// As [`buffer`](Self::buffer), holding `data` from the next submit on.
    pub fn upload<T: Element>(&self, data: &[T]) -> Result<wgpu::Buffer> {
        self.filled_storage(bytemuck::cast_slice(data))
    }

    /// Waits for the work submitted so far, and copies a whole buffer to the host. The buffer
    /// needs [`wgpu::BufferUsages::COPY_SRC`].
    ///
    /// A browser reports errors only after a call has returned, so there this also fails if the
    /// device refused a buffer, plan or recording of this `Gpu` since the last read.
    pub async fn read<T: Element>(&self, buffer: &wgpu::Buffer) -> Result<Vec<T>> {
        ensure!(
            buffer.usage().contains(Usages::COPY_SRC),
            Input,
            "a buffer that is read needs the usage COPY_SRC"
        );
        let mut data = zeroed::<T>(buffer.size() as usize / size_of::<T>())?;
        let earlier = std::mem::take(&mut self.ledger().verdicts);
        let read = self.read_into(buffer, bytemuck::cast_slice_mut(&mut data)).await;
        earlier.wait().await.and(read)?;
        Ok(data)
    }

    /// [`read`](Self::read), blocking this thread.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn read_blocking<T: Element>(&self, buffer: &wgpu::Buffer) -> Result<Vec<T>> {
        pollster::block_on(self.read(buffer))
    }

    pub(super) fn storage(&self, size: u64) -> Result<wgpu::Buffer> {
        self.allocate(size, STORAGE)
    }

    pub(super) fn filled_storage(&self, bytes: &[u8]) -> Result<wgpu::Buffer> {
        self.filled(bytes, STORAGE)
    }

    pub(super) fn filled(&self, bytes: &[u8], usage: Usages) -> Result<wgpu::Buffer> {
        let buffer = self.allocate(bytes.len() as u64, usage | Usages::COPY_DST)?;
        self.guarded(|_| self.queue().write_buffer(&buffer, 0, bytes))?;
        Ok(buffer)
    }

    fn allocate(&self, size: u64, usage: Usages) -> Result<wgpu::Buffer> {
        let limit = self.limits().max_buffer_size;
        ensure!(size <= limit, Unsupported, "{size} bytes are past this device's {limit} a buffer");
        let label = Some("manymat");
        let buffer = self.guarded(|device| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label,
                size,
                usage,
                mapped_at_creation: false,
            })
        })?;
        if let Some(owned) = &mut self.ledger().buffers {
            owned.0.push(buffer.clone());
        }
        Ok(buffer)
    }

    /// Records into a new encoder.
    pub(super) fn encode(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<()>,
    ) -> Result<wgpu::CommandBuffer> {
        self.guarded(|device| {
            let mut encoder = device.create_command_encoder(&Default::default());
            record(&mut encoder).map(|()| encoder.finish())
        })?
    }

    /// Records into a new encoder, and submits it.
    pub(super) fn submit(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<()>,
    ) -> Result<Option<wgpu::SubmissionIndex>> {
        let work = self.encode(record)?;
        self.guarded(|_| self.queue().submit([work]))
    }

    /// Fills `bytes` from the start of `buffer`.
    pub(super) async fn read_into(&self, buffer: &wgpu::Buffer, bytes: &mut [u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let size = bytes.len() as u64;
        let (sender, mapped) = futures_channel::oneshot::channel();
        let (started, ledger) = self.accounted(|| {
            let staging = self.allocate(size, Usages::MAP_READ | Usages::COPY_DST)?;
            let submission = self.submit(|encoder| {
                encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, size);
                Ok(())
            })?;
            self.guarded(|_| {
                staging.map_async(wgpu::MapMode::Read, .., |result| _ = sender.send(result))
            })?;
            Ok((staging, submission))
        });
        let (staging, submission) = started?;
        ledger.verdicts.wait().await?;
        self.wait_for(submission).await?;
        let lost = || error!(Device, "the GPU device was lost before its results could be read");
        mapped.await.map_err(|_| lost())?.map_err(|_| lost())?;
        bytes.copy_from_slice(&staging.get_mapped_range(..).map_err(|_| lost())?);
        Ok(())
    }

    /// A native device runs its callbacks only while someone polls it. A thread of its own does so,
    /// since the wait would block the caller's executor.
    async fn wait_for(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        if IN_BROWSER {
            return Ok(());
        }
        let (sender, done) = futures_channel::oneshot::channel();
        let device = self.device().clone();
        let wait = wgpu::PollType::Wait { submission_index, timeout: None };
        (std::thread::Builder::new().spawn(move || sender.send(device.poll(wait))))
            .map_err(|why| error!(Device, "cannot start a thread to wait for the GPU: {why}"))?;
        let polled = done.await.map_err(|_| error!(Device, "the GPU device was lost"))?;
        polled.map(drop).map_err(|why| error!(Device, "the GPU failed: {why}"))
    }
}
