//! The loop over a batch's members, which gives each its status.

use rayon::prelude::*;

use super::{Block, elements};
use crate::backend::{Data, Matrices};
use crate::status::{NON_FINITE, OVERFLOW};
use crate::{Real, Result};

/// One member's entries, row by row.
pub fn member<'a, T: Real>(a: Matrices<'a>, index: usize) -> &'a [T] {
    let len = a.rows * a.cols;
    &elements(a.data)[index * len..][..len]
}

/// What a routine makes of one member: its outputs, its status, and a count of its own.
pub struct Outcome<const N: usize> {
    pub outputs: [Vec<f64>; N],
    pub status: i32,
    pub count: u32,
}

impl<const N: usize> From<[Vec<f64>; N]> for Outcome<N> {
    fn from(outputs: [Vec<f64>; N]) -> Self {
        Self { outputs, status: 0, count: 0 }
    }
}

/// Runs `routine` on every member, and gathers the outputs (`lens` elements a member), the
/// statuses and the counts. `None` from the routine means that its input was not finite.
pub fn for_members<T: Real, const N: usize>(
    batch: usize,
    lens: [usize; N],
    routine: impl Fn(usize) -> Option<Outcome<N>> + Sync,
) -> Result<([Data; N], Data, Data)> {
    let blocks: Result<Vec<_>> = lens.iter().map(|len| Block::zeroed::<T>(batch * len)).collect();
    let mut blocks = blocks?;
    let (mut statuses, mut counts) = (Block::zeroed::<i32>(batch)?, Block::zeroed::<u32>(batch)?);

    // Each job takes the next run of members from the front of every output.
    let run = batch.div_ceil(8 * rayon::current_num_threads()).max(1);
    let mut rests: Vec<&mut [T]> = blocks.iter_mut().map(Block::elements_mut).collect();
    let jobs: Vec<_> = (statuses.elements_mut::<i32>().chunks_mut(run))
        .zip(counts.elements_mut::<u32>().chunks_mut(run))
        .map(|(statuses, counts)| {
            let outputs: [&mut [T]; N] = std::array::from_fn(|i| {
                rests[i].split_off_mut(..statuses.len() * lens[i]).expect("sized for the batch")
            });
            (outputs, statuses, counts)
        })
        .collect();
    jobs.into_par_iter().enumerate().for_each(|(job, (mut outputs, statuses, counts))| {
        for (at, (status, count)) in statuses.iter_mut().zip(counts).enumerate() {
            let outcome = routine(job * run + at).unwrap_or_else(|| Outcome {
                outputs: lens.map(|len| vec![f64::NAN; len]),
                status: NON_FINITE,
                count: 0,
            });
            let mut finite = true;
            for ((output, values), len) in outputs.iter_mut().zip(outcome.outputs).zip(lens) {
                for (slot, value) in output[at * len..][..len].iter_mut().zip(values) {
                    *slot = T::from_f64(value);
                    finite &= (*slot).into().is_finite();
                }
            }
            *status = if finite || outcome.status < 0 { outcome.status } else { OVERFLOW };
            *count = outcome.count;
        }
    });
    let mut blocks = blocks.into_iter().map(Block::into_data);
    let outputs = std::array::from_fn(|_| blocks.next().expect("one block an output"));
    Ok((outputs, statuses.into_data(), counts.into_data()))
}
