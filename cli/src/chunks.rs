//! Cuts a batch into chunks, and overlaps their reading, computing and writing.

use std::ops::Range;
use std::sync::mpsc;
use std::thread::{self, Scope, ScopedJoinHandle};

use crate::error::{Error, Result};

/// What one chunk's input and results may take. Three chunks are under way at a time, and a back end
/// holds a few copies of each.
const CHUNK_BYTES: usize = 40 << 20;

/// Runs of a batch whose members take `bytes` each, of which there is at least one. Work on `shared`
/// bytes is repeated for each, so they are no smaller than that.
pub fn cut(batch: usize, bytes: usize, shared: usize) -> impl Iterator<Item = Range<usize>> {
    let len = (CHUNK_BYTES.max(shared) / bytes.max(1)).max(1);
    // A last member alone would share nothing, and so be computed in another way than the rest.
    let joined = usize::from(shared > 0 && len > 1 && batch > 1 && batch % len == 1);
    let end = move |start: usize| if start + len + joined >= batch { batch } else { start + len };
    (0..(batch - joined).max(1)).step_by(len).map(move |start| start..end(start))
}

/// Draws `inputs` on one thread, `compute`s each on one of its own, and lets this one `take` the
/// results in order. The first error ends it.
pub fn overlap<I: Send, O: Send>(
    inputs: impl Iterator<Item = Result<I>> + Send,
    compute: impl Fn(I) -> Result<O> + Sync,
    mut take: impl FnMut(O) -> Result<()>,
) -> Result<()> {
    thread::scope(|scope| {
        let ((started, running), compute) = (mpsc::sync_channel(1), &compute);
        spawn(scope, move || {
            let mut threads = inputs.map(|input| spawn(scope, move || compute(input?)));
            _ = threads.try_for_each(|thread| started.send(thread));
        })?;
        running.into_iter().try_for_each(|thread| {
            take(thread?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
        })
    })
}

fn spawn<'a, T: Send + 'a>(
    scope: &'a Scope<'a, '_>,
    work: impl FnOnce() -> T + Send + 'a,
) -> Result<ScopedJoinHandle<'a, T>> {
    let thread = thread::Builder::new().spawn_scoped(scope, work);
    thread.map_err(|why| Error::backend(format!("cannot start a thread: {why}")))
}
