//! Waits for a device's callbacks.
//!
//! A native device runs them only when it is polled or given work. `Device::poll` panics if it finds the device
//! lost, so empty submissions take its place.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use futures_channel::oneshot;
use futures_util::FutureExt;

use super::device::Gpu;
use super::pending::IN_BROWSER;
use crate::Result;
use crate::error::error;

/// A wait of up to this long neither sleeps nor changes its thread, which would take as long again.
const SHORT: Duration = Duration::from_micros(400);

/// The way to a device's thread for long waits, which would block the caller's executor. The thread ends
/// with the device.
pub(super) type Waiter = mpsc::Sender<Box<dyn FnOnce() + Send>>;

pub(super) fn start_waiter() -> Result<Waiter> {
    let (waiter, waits): (Waiter, _) = mpsc::channel();
    (thread::Builder::new()
        .name("manymat-waiter".into())
        .spawn(|| waits.into_iter().for_each(|wait| wait())))
    .map_err(|why| error!(Device, "cannot start a thread to wait for the GPU: {why}"))?;
    Ok(waiter)
}

enum Polled<R> {
    Finished(R),
    Lost,
    TimedOut,
}

impl<R> Polled<R> {
    fn finished(self) -> Option<R> {
        if let Self::Finished(result) = self { Some(result) } else { None }
    }
}

impl Gpu {
    /// Waits for what the device's callbacks finish, or gives `None` if the device is lost first.
    pub(super) async fn wait_for<R: Send + 'static>(
        &self,
        mut finished: impl Future<Output = R> + Send + Unpin + 'static,
    ) -> Result<Option<R>> {
        if IN_BROWSER {
            return Ok(Some(finished.await));
        }
        match self.poll(&mut finished, SHORT)? {
            Polled::TimedOut => {}
            polled => return Ok(polled.finished()),
        }
        let (gpu, (sender, done)) = (self.clone(), oneshot::channel());
        _ = self.waiter()?.send(Box::new(move || {
            let outcome = gpu.poll(&mut finished, Duration::MAX).map(Polled::finished);
            // The last to drop a device unloads its driver, which crashes a process that is exiting.
            drop((finished, gpu));
            _ = sender.send(outcome);
        }));
        done.await.unwrap_or(Ok(None))
    }

    /// What finishes with all work that has been submitted.
    pub(super) fn submitted(&self) -> Result<oneshot::Receiver<()>> {
        let (sender, done) = oneshot::channel();
        self.guarded(|_| {
            self.queue().on_submitted_work_done(|| _ = sender.send(()));
            self.queue().submit([]);
        })?;
        Ok(done)
    }

    /// Blocks this thread until then, and says whether that came within the limit.
    pub(super) fn finish(
        &self,
        mut submitted: oneshot::Receiver<()>,
        limit: Duration,
    ) -> Result<bool> {
        Ok(self.poll(&mut submitted, limit)?.finished().is_some())
    }

    fn poll<R>(
        &self,
        finished: &mut (impl Future<Output = R> + Unpin),
        limit: Duration,
    ) -> Result<Polled<R>> {
        let start = Instant::now();
        loop {
            if let Some(result) = finished.now_or_never() {
                return Ok(Polled::Finished(result));
            }
            match start.elapsed() {
                waited if waited > limit => return Ok(Polled::TimedOut),
                waited if waited > SHORT => {
                    thread::sleep((waited / 32).min(Duration::from_millis(2)))
                }
                _ => {}
            }
            if self.guarded(|_| self.queue().submit([]))?.is_none() {
                return Ok(Polled::Lost);
            }
        }
    }
}
