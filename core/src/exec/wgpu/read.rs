//! Reads buffers through staging buffers, which are kept for later reads.

use std::collections::VecDeque;

use futures_channel::oneshot;
use futures_util::future::try_join_all;
use wgpu::{Buffer, BufferUsages as Usages};

use super::device::Gpu;
use super::pending::{IN_BROWSER, Pending};
use super::sentinel::Sentinel;
use super::transfer::{PIECE, PIECES_IN_FLIGHT};
use crate::error::{ensure, error};
use crate::exec::pool::Pool;
use crate::memory::{copy, map_pages, zeroed};
use crate::{Element, Result};

/// Staging buffers that are not mapped, by their sizes.
pub(super) fn staging_pool() -> Pool<u64, Buffer> {
    Pool::new(if IN_BROWSER { 0 } else { 64 }, 7 * PIECE as u64)
}

/// Some bytes of a buffer on their way to the host.
struct Piece<'a> {
    to: &'a mut [u8],
    staging: Buffer,
    /// A copy of the sentinel's counter. It is new each time, so that it holds 0 if the copies never ran.
    counter: Option<Buffer>,
    mapped: Vec<oneshot::Receiver<Result<(), wgpu::BufferAsyncError>>>,
    pending: Pending,
}

impl Gpu {
    /// Waits for the work submitted so far, and copies a whole buffer to the host. The buffer
    /// needs [`wgpu::BufferUsages::COPY_SRC`].
    ///
    /// It fails if the GPU dropped work of this `Gpu`'s plans, for instance at its watchdog's word.
    /// A browser reports errors only after a call has returned, so there this also fails if the
    /// device refused a buffer, plan or recording of this `Gpu` since the last read.
    pub async fn read<T: Element>(&self, buffer: &wgpu::Buffer) -> Result<Vec<T>> {
        ensure!(
            buffer.usage().contains(Usages::COPY_SRC),
            Input,
            "a buffer that is read needs the usage COPY_SRC"
        );
        let mut data = zeroed::<T>(buffer.size() as usize / size_of::<T>())?;
        map_pages(bytemuck::cast_slice_mut(&mut data));
        let earlier = std::mem::take(&mut self.pending().errors);
        // All copies are queued now, since later work may write the buffer.
        let read = self
            .read_into([(buffer.clone(), bytemuck::cast_slice_mut(&mut data))], usize::MAX)
            .await;
        earlier.wait().await.and(read)?;
        Ok(data)
    }

    /// [`read`](Self::read), blocking this thread.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn read_blocking<T: Element>(&self, buffer: &wgpu::Buffer) -> Result<Vec<T>> {
        pollster::block_on(self.read(buffer))
    }

    /// Fills bytes from the starts of buffers. So many pieces are queued before it returns.
    pub(super) fn read_into<'a>(
        &'a self,
        reads: impl IntoIterator<Item = (Buffer, &'a mut [u8])>,
        at_once: usize,
    ) -> impl Future<Output = Result<()>> + Send + 'a {
        let mut later = VecDeque::new();
        for (buffer, bytes) in reads {
            later.extend(
                (0..)
                    .step_by(PIECE)
                    .zip(bytes.chunks_mut(PIECE))
                    .map(|(at, to)| (buffer.clone(), at, to)),
            );
        }
        let mut start_next =
            move || later.pop_front().map(|(buffer, at, to)| self.start_piece(&buffer, at, to));
        let mut started = VecDeque::from_iter(std::iter::from_fn(&mut start_next).take(at_once));
        async move {
            started.extend(std::iter::from_fn(&mut start_next).take(PIECES_IN_FLIGHT - 1));
            while let Some(piece) = started.pop_front() {
                self.finish_piece(piece?).await?;
                started.extend(start_next());
            }
            Ok(())
        }
    }

    fn start_piece<'a>(&self, from: &Buffer, at: u64, to: &'a mut [u8]) -> Result<Piece<'a>> {
        let (len, usage) = (to.len() as u64, Usages::MAP_READ | Usages::COPY_DST);
        let size = if IN_BROWSER {
            len
        } else {
            len.next_power_of_two().min(self.device_limits().max_buffer_size)
        };
        let (started, pending) = self.tracked(|| {
            let staging =
                self.staging().take(&size).map_or_else(|| self.allocate(size, usage), Ok)?;
            let counter = self.sentinel.as_ref().map(|_| self.allocate(4, usage)).transpose()?;
            self.submit(|encoder| {
                encoder.copy_buffer_to_buffer(from, at, &staging, 0, len);
                if let Some((sentinel, counter)) = self.sentinel.as_ref().zip(counter.as_ref()) {
                    encoder.copy_buffer_to_buffer(&sentinel.counter, 0, counter, 0, 4);
                }
            })?;
            let map = |(buffer, len): (&Buffer, u64)| {
                let (sender, mapped) = oneshot::channel();
                buffer.map_async(wgpu::MapMode::Read, ..len, |result| _ = sender.send(result));
                mapped
            };
            let both =
                [(&staging, len)].into_iter().chain(counter.iter().map(|counter| (counter, 4)));
            let mapped = self.guarded(|_| both.map(map).collect())?;
            Ok((staging, counter, mapped))
        });
        started.map(|(staging, counter, mapped)| Piece { to, staging, counter, mapped, pending })
    }

    async fn finish_piece(
        &self,
        Piece { to, staging, counter, mapped, pending }: Piece<'_>,
    ) -> Result<()> {
        pending.errors.wait().await?;
        let lost = || error!(Device, "the GPU device was lost before its results could be read");
        let mapped =
            self.wait_for(try_join_all(mapped)).await?.and_then(Result::ok).ok_or_else(lost)?;
        mapped.into_iter().try_for_each(|mapped| mapped.map_err(|_| lost()))?;
        if let Some(counter) = counter {
            Sentinel::check(bytemuck::pod_read_unaligned(
                &counter.get_mapped_range(..).map_err(|_| lost())?,
            ))?;
        }
        copy(to, &staging.get_mapped_range(..to.len() as u64).map_err(|_| lost())?);
        if !IN_BROWSER {
            self.guarded(|_| staging.unmap())?;
            self.staging().put(staging.size(), staging.clone(), staging.size());
        }
        Ok(())
    }
}
