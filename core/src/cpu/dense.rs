//! What the dense routines share: the loop over members, screening, scaling and reflectors.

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

/// The largest magnitude, or `None` if any value is a NaN or an infinity.
pub fn largest(values: &[f64]) -> Option<f64> {
    values.iter().try_fold(0.0, |max: f64, x| x.is_finite().then(|| max.max(x.abs())))
}

pub fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The power of two that brings a magnitude near 2^`exponent`, as far as a normal factor can.
pub fn shift_to(exponent: i64, magnitude: f64) -> i64 {
    (exponent + 1023 - (magnitude.to_bits() >> 52) as i64).clamp(-1022, 1022)
}

/// Scales values so that the largest is near 2^`exponent`. Returns the factor that undoes it, or
/// `None` if a value is not finite.
pub fn normalise(values: &mut [f64], exponent: i64) -> Option<f64> {
    let shift = shift_to(exponent, largest(values)?);
    values.iter_mut().for_each(|x| *x *= power_of_two(shift));
    Some(power_of_two(-shift))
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

/// The transpose of a row-major matrix, in f64.
pub fn transposed<T: Real>(a: &[T], rows: usize, cols: usize) -> Vec<f64> {
    (0..a.len()).map(|at| a[at % rows * cols + at / rows].into()).collect()
}

/// `count` unit vectors of length `len`, one after another.
pub fn unit_vectors(count: usize, len: usize) -> Vec<f64> {
    (0..count * len).map(|at| f64::from(at / len == at % len)).collect()
}

pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    // Independent partial sums let the compiler use vector instructions.
    let mut sums = [0.0; 4];
    let ((x_quads, x_rest), (y_quads, y_rest)) = (x.as_chunks::<4>(), y.as_chunks::<4>());
    for (x, y) in x_quads.iter().zip(y_quads) {
        sums = std::array::from_fn(|i| sums[i] + x[i] * y[i]);
    }
    sums.iter().sum::<f64>() + x_rest.iter().zip(y_rest).map(|(x, y)| x * y).sum::<f64>()
}

/// Turns finite `x` into (β, v₁, v₂, …) and returns τ, so that I − τ·v·vᵀ with v₀ = 1 maps `x` to
/// (β, 0, 0, …). As LAPACK's `larfg`.
pub fn make_reflector(x: &mut [f64]) -> f64 {
    if x[1..].iter().all(|&entry| entry == 0.0) {
        return 0.0;
    }
    let unscale = normalise(x, 0).unwrap_or(f64::NAN);
    let alpha = x[0];
    let beta = -dot(x, x).sqrt().copysign(alpha);
    x[0] = beta * unscale;
    x[1..].iter_mut().for_each(|entry| *entry /= alpha - beta);
    (beta - alpha) / beta
}

/// Applies I − τ·v·vᵀ to `x`, where v is 1 followed by `tail`.
pub fn reflect(x: &mut [f64], tail: &[f64], tau: f64) {
    if tau == 0.0 {
        return;
    }
    let step = tau * (x[0] + dot(&x[1..], tail));
    x[0] -= step;
    x[1..].iter_mut().zip(tail).for_each(|(x, v)| *x -= step * v);
}

/// Replaces rows p < q of a matrix `len` wide by c·p − s·q and s·p + c·q.
pub fn rotate_rows(matrix: &mut [f64], len: usize, (p, q): (usize, usize), c: f64, s: f64) {
    let (upper, lower) = matrix.split_at_mut(q * len);
    for (x, y) in upper[p * len..][..len].iter_mut().zip(&mut lower[..len]) {
        (*x, *y) = (c * *x - s * *y, s * *x + c * *y);
    }
}
