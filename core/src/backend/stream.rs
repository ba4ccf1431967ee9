//! Passes a batch from host memory through a back end, and back, in chunks.

use std::collections::VecDeque;

use super::block::Block;
use super::primitive::{Backend, Data, Download, Matrices, Output, Primitive, batch_of};
use crate::data::broadcast::Broadcast;
use crate::{Result, memory};

/// How a back end takes a batch from host memory best.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chunking {
    Never,
    /// A chunk's results are waited for once the next has been queued. So copies on the host overlap
    /// with the device's work, and the device holds two chunks however large the batch.
    InTurn,
    /// Each core takes chunks that stay in its cache.
    SideBySide,
}

/// A chunk has enough members to fill a GPU, as far as its bytes lie between these.
const FILLING_MEMBERS: usize = 2048;
const LEAST_BYTES: usize = 48 << 20;
const MOST_BYTES: usize = 256 << 20;

/// The bytes of a core's chunk.
const CACHED_BYTES: usize = 256 << 10;

/// An input's bytes, and how its members serve the batch.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Each(&'a [u8]),
    /// One serves all.
    Shared(&'a [u8]),
    /// Each chunk gathers its own.
    Broadcast(&'a [u8], &'a Broadcast),
}

impl Source<'_> {
    /// Its bytes for each member of a batch, and for the whole.
    fn bytes(&self, batch: usize) -> [usize; 2] {
        match *self {
            Self::Each(bytes) => [bytes.len() / batch, 0],
            Self::Shared(bytes) => [0, bytes.len()],
            Self::Broadcast(bytes, broadcast) => [bytes.len() / broadcast.stored(), 0],
        }
    }
}

/// Queues the work on so many members, and gives its outputs.
pub type Chunk<'a> = &'a (dyn Fn(usize, &[Data]) -> Result<Vec<Data>> + Sync);

/// Fills the outputs of a batch that is not empty. If the device has no room, it tries smaller chunks.
pub fn stream(
    backend: &dyn Backend,
    batch: usize,
    inputs: &[Source],
    outputs: &mut [&mut [u8]],
    run: Chunk,
) -> Result<()> {
    let [own, shared] =
        [0, 1].map(|at| inputs.iter().map(|input| input.bytes(batch)[at]).sum::<usize>());
    let member = (own + outputs.iter().map(|output| output.len()).sum::<usize>() / batch).max(1);
    // Work on what is shared is repeated for each chunk.
    let least = 8 * shared / member;
    let (mut len, side_by_side) = match backend.chunking() {
        Chunking::Never => (batch, false),
        Chunking::InTurn => {
            (member.saturating_mul(FILLING_MEMBERS).clamp(LEAST_BYTES, MOST_BYTES) / member, false)
        }
        Chunking::SideBySide if member.max(shared) <= CACHED_BYTES / 4 => {
            (CACHED_BYTES / member, true)
        }
        Chunking::SideBySide => (memory::threads()?.max(LEAST_BYTES / member), false),
    };
    len = len.max(least).min(batch);
    loop {
        match in_chunks(backend, cut(batch, len, side_by_side), inputs, outputs, run, side_by_side)
        {
            Err(why) if why.is_out_of_memory && len > 2 => len /= 4,
            outcome => return outcome,
        }
    }
}

/// Streams a dense primitive, whose inputs are in host memory or the back end's own. No chunk's inputs are broadcast.
pub fn run_in_chunks(
    backend: &dyn Backend,
    primitive: &dyn Primitive,
    inputs: &[Matrices],
    outputs: &[Output],
) -> Result<Vec<Block>> {
    let on_host = |input: &Matrices| {
        input.data.downcast_ref().cloned().map_or_else(
            || {
                let mut block = Block::typed(input.dtype, input.len())?;
                pollster::block_on(backend.download(input.data, block.elements_mut()))
                    .map(|()| block)
            },
            Ok,
        )
    };
    let (batch, given) =
        (batch_of(inputs), inputs.iter().map(on_host).collect::<Result<Vec<_>>>()?);
    let bytes = given.iter().map(Block::elements);
    let blocks = outputs.iter().map(|output| Block::typed(output.dtype, output.elements()));
    let mut blocks = blocks.collect::<Result<Vec<_>>>()?;
    let sources =
        Vec::from_iter(inputs.iter().zip(bytes).map(|(input, bytes)| match input.broadcast {
            Some(broadcast) => Source::Broadcast(bytes, broadcast),
            None if input.batch < batch => Source::Shared(bytes),
            None => Source::Each(bytes),
        }));
    let run = |count, chunks: &[Data]| {
        let chunks = inputs.iter().zip(&sources).zip(chunks).map(|((input, source), data)| {
            let members = if matches!(source, Source::Shared(_)) { 1 } else { count };
            Matrices::new(data, input.dtype, members, input.shape())
        });
        backend.run(primitive, &Vec::from_iter(chunks), outputs)
    };
    stream(
        backend,
        batch,
        &sources,
        &mut Vec::from_iter(blocks.iter_mut().map(Block::elements_mut)),
        &run,
    )?;
    Ok(blocks)
}

/// The members of each chunk: about `len`, and in `whole_groups` a multiple of any register's lanes. A chunk of
/// one would be another kind of call, in which nothing is shared.
fn cut(batch: usize, len: usize, whole_groups: bool) -> Vec<usize> {
    let len = if whole_groups {
        len.next_multiple_of(32)
    } else {
        batch.div_ceil(batch.div_ceil(len.max(2)))
    };
    let mut counts = vec![len; batch.saturating_sub(2) / len];
    counts.push(batch - counts.len() * len);
    counts
}

fn in_chunks(
    backend: &dyn Backend,
    counts: Vec<usize>,
    inputs: &[Source],
    outputs: &mut [&mut [u8]],
    run: Chunk,
    side_by_side: bool,
) -> Result<()> {
    let (batch, mut first) = (counts.iter().sum::<usize>(), 0);
    let shared = inputs.iter().map(|input| match input {
        Source::Shared(bytes) => backend.upload(bytes).map(Some),
        _ => Ok(None),
    });
    let shared = shared.collect::<Result<Vec<_>>>()?;
    let mut rests =
        Vec::from_iter(outputs.iter_mut().map(|output| (output.len() / batch, &mut **output)));
    let chunks = Vec::from_iter(counts.into_iter().map(|count| {
        let parts = rests
            .iter_mut()
            .map(|(size, rest)| rest.split_off_mut(..count * *size).expect("sized for the batch"));
        first += count;
        (first - count..first, Vec::from_iter(parts))
    }));
    let queue = |members: &std::ops::Range<usize>| {
        let upload = |(input, shared): (&Source, &Option<Data>)| {
            let [size, _] = input.bytes(batch);
            match *input {
                Source::Each(bytes) => {
                    backend.upload(&bytes[members.start * size..members.end * size])
                }
                Source::Shared(_) => Ok(shared.clone().expect("it has been uploaded")),
                Source::Broadcast(bytes, broadcast) => {
                    let mut block = Block::zeroed::<u8>(members.len() * size)?;
                    broadcast.gather(bytes, members.start, block.elements_mut());
                    backend.adopt(block)
                }
            }
        };
        run(members.len(), &inputs.iter().zip(&shared).map(upload).collect::<Result<Vec<_>>>()?)
    };
    let finish = |downloads: Vec<Download>| downloads.into_iter().try_for_each(pollster::block_on);
    if side_by_side && chunks.len() > 1 {
        #[cfg(feature = "cpu")]
        return memory::threads().and_then(|_| {
            use rayon::prelude::*;
            chunks.into_par_iter().try_for_each(|(members, parts)| {
                finish(download(backend, &queue(&members)?, parts))
            })
        });
    }
    let mut queued = VecDeque::new();
    for (members, parts) in chunks {
        queued.push_back(download(backend, &queue(&members)?, parts));
        if queued.len() > 1 {
            queued.pop_front().map(finish).transpose()?;
        }
    }
    queued.into_iter().try_for_each(finish)
}

fn download<'a>(
    backend: &'a dyn Backend,
    results: &[Data],
    parts: Vec<&'a mut [u8]>,
) -> Vec<Download<'a>> {
    results.iter().zip(parts).map(|(data, part)| backend.download(data, part)).collect()
}

#[cfg(test)]
mod tests {
    use super::cut;

    #[test]
    fn chunks_cover_the_batch_and_none_is_a_lone_member() {
        for (batch, len) in (1..200).flat_map(|batch| (0..70).map(move |len| (batch, len))) {
            for counts in [cut(batch, len, false), cut(batch, len.max(1), true)] {
                assert_eq!(counts.iter().sum::<usize>(), batch);
                assert!(
                    counts.iter().all(|&count| count >= batch.min(2) && count <= len + 33),
                    "{counts:?}"
                );
            }
        }
    }
}
