//! The loop over a batch's members, which gives each its status.

use rayon::prelude::*;

use super::scaled::rows_of;
use crate::backend::{Block, Data, Matrices, elements};
use crate::data::status::{NON_FINITE, OVERFLOW};
use crate::field::{Field, into_parts};
use crate::matrix::Matrix;
use crate::{Dtype, Element, Real, Result, Scalar, Transpose, memory};

/// How many copies of a member, in double precision, the work on it may hold at once.
pub const COPIES: usize = 3;

/// One member's entries, row by row. A batch of one stands for any.
pub fn member<'a, T: Scalar>(a: Matrices<'a>, index: usize) -> &'a [T] {
    share(a, a.data, index, a.rows * a.cols)
}

/// The same in double precision, or `None` for a NaN or an infinity.
pub fn matrix<T: Scalar>(a: Matrices, index: usize) -> Option<Matrix<T::Wide>> {
    Some(Matrix { rows: a.rows, cols: a.cols, entries: rows_of::<T>(a, index, Transpose::No)? })
}

/// One member's `len` elements of an array that goes with `a`, such as its pivots.
pub fn share<'a, T: Element>(a: Matrices, data: &'a Data, index: usize, len: usize) -> &'a [T] {
    &elements(data)[if a.batch == 1 { 0 } else { index * len }..][..len]
}

/// The elements that a member has in one output. A bare number counts scalars.
#[derive(Clone, Copy)]
pub enum Len {
    Scalars(usize),
    Reals(usize),
    Complexes(usize),
    /// One real number that describes the work. It may be NaN, and has no say in the status.
    Statistic,
}

impl From<usize> for Len {
    fn from(len: usize) -> Self {
        Self::Scalars(len)
    }
}

/// What a routine makes of one member: its outputs, its status, and counts or indices.
pub struct Outcome<const N: usize> {
    /// Complex outputs are given as their [parts](into_parts).
    pub outputs: [Vec<f64>; N],
    pub status: i32,
    pub counts: Vec<u32>,
}

impl<F: Field, const N: usize> From<[Vec<F>; N]> for Outcome<N> {
    fn from(outputs: [Vec<F>; N]) -> Self {
        Self { outputs: outputs.map(into_parts), status: 0, counts: Vec::new() }
    }
}

/// Runs `routine` on every member, and gives the outputs (`lens` elements a member) and then the
/// statuses. `None` from the routine means that its input was not finite. A member's `operands`
/// have that many entries, and the routine may hold [`COPIES`] of them and of its outputs at once.
pub fn for_members<T: Scalar, const N: usize>(
    batch: usize,
    operands: usize,
    lens: [impl Into<Len>; N],
    routine: impl Fn(usize) -> Option<Outcome<N>> + Sync,
) -> Result<Vec<Data>> {
    for_counted_members::<T, N>(batch, operands, lens, None, routine)
}

/// As [`for_members`], with so many counts a member, if any, before the statuses: 0, 1, 2, … where its input was
/// not finite.
pub fn for_counted_members<T: Scalar, const N: usize>(
    batch: usize,
    operands: usize,
    lens: [impl Into<Len>; N],
    counted: Option<usize>,
    routine: impl Fn(usize) -> Option<Outcome<N>> + Sync,
) -> Result<Vec<Data>> {
    gather::<T::Real, N>(T::DTYPE, batch, operands, lens.map(Into::into), counted, &routine)
}

/// `routine` is dynamic, since rayon's code for each closure takes long to compile.
fn gather<R: Real, const N: usize>(
    dtype: Dtype,
    batch: usize,
    operands: usize,
    kinds: [Len; N],
    counted: Option<usize>,
    routine: &(dyn Fn(usize) -> Option<Outcome<N>> + Sync),
) -> Result<Vec<Data>> {
    let (has_counts, counted) = (counted.is_some(), counted.unwrap_or(0));
    let parts = if dtype.is_complex() { 2 } else { 1 };
    let lens = kinds.map(|len| match len {
        Len::Scalars(len) => len * parts,
        Len::Reals(len) => len,
        Len::Complexes(len) => 2 * len,
        Len::Statistic => 1,
    });
    let blocks: Result<Vec<_>> = lens.iter().map(|len| Block::zeroed::<R>(batch * len)).collect();
    let mut blocks = blocks?;
    let mut statuses = Block::zeroed::<i32>(batch)?;
    let mut counts = Block::zeroed::<u32>(batch * counted)?;

    // Each job takes the next run of members from the front of every output.
    let run = batch.div_ceil(8 * memory::threads()?).max(1);
    memory::probe::<&[u8]>(batch.div_ceil(run) * (N + 2))?;
    let mut rests: Vec<&mut [R]> = blocks.iter_mut().map(Block::elements_mut).collect();
    let mut rest = counts.elements_mut::<u32>();
    let jobs: Vec<_> = (statuses.elements_mut::<i32>().chunks_mut(run))
        .map(|statuses| {
            let counts = rest.split_off_mut(..statuses.len() * counted).expect("sized likewise");
            let outputs: [&mut [R]; N] = std::array::from_fn(|i| {
                rests[i].split_off_mut(..statuses.len() * lens[i]).expect("sized for the batch")
            });
            (outputs, statuses, counts)
        })
        .collect();
    let entries = operands + lens.iter().sum::<usize>() / parts;
    memory::probe_members(dtype, batch, COPIES.saturating_mul(entries), 0)?;
    jobs.into_par_iter().enumerate().for_each(|(job, (outputs, statuses, counts))| {
        for (at, status) in statuses.iter_mut().enumerate() {
            let outcome = routine(job * run + at).unwrap_or_else(|| Outcome {
                outputs: lens.map(|len| vec![f64::NAN; len]),
                status: NON_FINITE,
                counts: (0..counted as u32).collect(),
            });
            let mut finite = true;
            for (i, values) in outcome.outputs.into_iter().enumerate() {
                for (slot, value) in outputs[i][at * lens[i]..][..lens[i]].iter_mut().zip(values) {
                    *slot = R::from_f64(value);
                    finite &= slot.widen().is_finite() || matches!(kinds[i], Len::Statistic);
                }
            }
            *status = if finite || outcome.status != 0 { outcome.status } else { OVERFLOW };
            counts[at * counted..][..counted].copy_from_slice(&outcome.counts);
        }
    });
    let all = blocks.into_iter().chain(has_counts.then_some(counts)).chain([statuses]);
    Ok(all.map(Block::into_data).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_statistic_is_no_overflow() {
        let members = [[1.0, f64::NAN], [1e300, 0.0]];
        let outcome = |index: usize| Some(members[index].map(|value| vec![value]).into());
        let outputs =
            for_members::<f32, 2>(2, 1, [Len::Reals(1), Len::Statistic], outcome).unwrap();
        assert_eq!(elements::<i32>(&outputs[2]), [0, OVERFLOW]);
    }
}
