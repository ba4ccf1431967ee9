//! Segmented reductions, each a balanced tree over its segment.

use std::ops::Range;

use bytemuck::Pod;

use super::Reduce;
use crate::backend::{Block, Data, Matrices, Primitive};
use crate::cpu::{elements, from_fn};
use crate::range::{power_of_two, shift_to};
use crate::{CovarianceOptions, Element, ErrorKind, Extreme, Real, Reduction, Result, Segments};

/// Where segments begin and end.
#[derive(Clone, Copy, Debug)]
pub enum Bounds<'a> {
    Offsets(&'a [u32]),
    Fixed(usize),
}

impl Bounds<'_> {
    /// Where a segment begins, which is where the one before it ends.
    pub fn start(&self, segment: usize) -> usize {
        match self {
            Self::Offsets(offsets) => offsets[segment] as usize,
            Self::Fixed(length) => segment * length,
        }
    }
}

/// Rows of `width` values, cut into segments, perhaps after being picked through `indices`.
#[derive(Clone, Copy)]
pub struct Segmented<'a> {
    pub data: &'a Data,
    pub rows: usize,
    pub width: usize,
    pub segments: usize,
    pub bounds: Bounds<'a>,
    pub indices: Option<&'a [u32]>,
}

impl Reduce {
    /// Its outputs, and a status. With bad segments those are the results for empty ones.
    pub(super) fn validating(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let [bounds, indices] = [1, 2].map(|at| elements::<u32>(inputs[at].data));
        let segments = match self.fixed {
            Some(length) => Segments::fixed(length),
            None if self.keyed => Segments::keys(bounds, self.segments),
            None => Segments::offsets(bounds),
        };
        let segments = if self.gathers { segments.through(indices) } else { segments };
        let (offsets, fixed, status) = match segments.of(&inputs[0].shape()) {
            Ok(valid) => (Block::copy_of(bytemuck::cast_slice(&valid.offsets))?, self.fixed, 0),
            Err(why) if why.kind() == ErrorKind::Input => {
                (Block::zeroed::<u32>(self.segments + 1)?, None, 1)
            }
            Err(why) => return Err(why),
        };
        let (offsets, plain) =
            (offsets.into_data(), Self { fixed, keyed: false, is_validated: true, ..*self });
        let outputs =
            plain.on_cpu(&[inputs[0], Matrices { data: &offsets, ..inputs[1] }, inputs[2]])?;
        Ok([outputs, vec![from_fn::<i32>(1, &|_| status)?]].concat())
    }

    /// From its inputs in host memory.
    pub fn segmented<'a>(
        &self,
        values: Matrices<'a>,
        [offsets, indices]: [&'a Data; 2],
    ) -> Segmented<'a> {
        Segmented {
            data: values.data,
            rows: values.rows,
            width: values.cols,
            segments: self.segments,
            bounds: self.fixed.map_or(Bounds::Offsets(elements(offsets)), Bounds::Fixed),
            indices: self.gathers.then(|| elements(indices)),
        }
    }
}

/// The type that an element's arithmetic is done in: f64 for floats, and a wrapping i64 for integers.
pub trait Wide: Copy + Send + From<u8> {
    fn add(self, other: Self) -> Self;
    /// The product of the values at some positions.
    fn product(positions: Range<usize>, value: &(impl Fn(usize) -> Self + Sync)) -> Self;
}

impl Wide for i64 {
    fn add(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    fn product(positions: Range<usize>, value: &(impl Fn(usize) -> Self + Sync)) -> Self {
        tree(positions, value, &Self::wrapping_mul).unwrap_or(1)
    }
}

impl Wide for f64 {
    fn add(self, other: Self) -> Self {
        self + other
    }

    /// The exponent is kept apart, so that no part overflows before the whole does.
    fn product(positions: Range<usize>, value: &(impl Fn(usize) -> Self + Sync)) -> Self {
        let normalised = |fraction: f64, exponent: i64| {
            let shift = shift_to(0, fraction.abs());
            (fraction * power_of_two(shift), exponent - shift)
        };
        let total = tree(positions, &|at| normalised(value(at), 0), &|a, b| {
            normalised(a.0 * b.0, a.1 + b.1)
        });
        let (fraction, exponent) = total.unwrap_or((1.0, 0));
        let exponent = exponent.clamp(-2044, 2044);
        fraction * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
    }
}

/// An element with its range and its wider type.
pub trait Number: Element + PartialOrd + Into<Self::Wide> {
    type Wide: Wide;
    const LEAST: Self;
    const GREATEST: Self;

    /// `total / divisor`, in this type.
    fn narrow(total: Self::Wide, divisor: usize) -> Self;
}

macro_rules! numbers {
    ($($type:ty),+ => $wide:ty, $least:ident, $greatest:ident) => {$(
        impl Number for $type {
            type Wide = $wide;
            const LEAST: Self = Self::$least;
            const GREATEST: Self = Self::$greatest;

            fn narrow(total: $wide, divisor: usize) -> Self {
                (total / divisor as $wide) as Self
            }
        }
    )+};
}

numbers!(f32, f64 => f64, NEG_INFINITY, INFINITY);
numbers!(i32, u32 => i64, MIN, MAX);

/// The values of a [`Segmented`], by position in the segmented sequence.
struct Table<'a, T> {
    input: Segmented<'a>,
    values: &'a [T],
}

impl<'a, T: Element> Table<'a, T> {
    fn new(input: Segmented<'a>) -> Self {
        Self { input, values: elements(input.data) }
    }

    fn row(&self, position: usize) -> usize {
        self.input.indices.map_or(position, |indices| indices[position] as usize)
    }

    fn value(&self, position: usize, column: usize) -> T {
        self.values[self.row(position) * self.input.width + column]
    }

    fn positions(&self, segment: usize) -> Range<usize> {
        self.input.bounds.start(segment)..self.input.bounds.start(segment + 1)
    }

    /// `f(positions, column)` for `columns` outputs of every segment.
    fn map<U: Pod + Send>(
        &self,
        columns: usize,
        f: impl Fn(Range<usize>, usize) -> U + Sync,
    ) -> Result<Data> {
        from_fn(self.input.segments * columns, &|at| f(self.positions(at / columns), at % columns))
    }

    /// The position of the first extreme or the first NaN.
    fn find(&self, positions: Range<usize>, column: usize, extreme: Extreme) -> Option<usize>
    where
        T: PartialOrd,
    {
        let is_nan = |x: T| x.partial_cmp(&x).is_none();
        let entry = |position| (position, self.value(position, column));
        let best = tree(positions, &entry, &|first, second| {
            let better = match extreme {
                Extreme::Min => second.1 < first.1,
                Extreme::Max => second.1 > first.1,
            };
            if better || is_nan(second.1) && !is_nan(first.1) { second } else { first }
        });
        best.map(|(position, _)| position)
    }
}

/// Combines the items of a range pairwise, in order. The tree depends on the length alone.
pub fn tree<A: Send>(
    range: Range<usize>,
    item: &(impl Fn(usize) -> A + Sync),
    combine: &(impl Fn(A, A) -> A + Sync),
) -> Option<A> {
    const SERIAL: usize = 16;
    const WORTH_A_THREAD: usize = 1 << 16;
    if range.len() <= SERIAL {
        return range.map(item).reduce(combine);
    }
    let middle = range.start + range.len() / 2;
    let mut halves = (None, None);
    let mut left = || halves.0 = tree(range.start..middle, item, combine);
    let mut right = || halves.1 = tree(middle..range.end, item, combine);
    if range.len() < WORTH_A_THREAD {
        left();
        right();
    } else {
        join(&mut left, &mut right);
    }
    Some(combine(halves.0?, halves.1?))
}

fn join(left: &mut (dyn FnMut() + Send), right: &mut (dyn FnMut() + Send)) {
    rayon::join(left, right);
}

pub fn reduce<T: Number>(input: Segmented, reduction: Reduction) -> Result<Data> {
    let table = Table::<T>::new(input);
    table.map(input.width, |positions, column| {
        let wide = |position| -> T::Wide { table.value(position, column).into() };
        let sum = || tree(positions.clone(), &wide, &Wide::add).unwrap_or(0.into());
        let extreme = |extreme, identity| {
            let position = table.find(positions.clone(), column, extreme);
            position.map_or(identity, |position| table.value(position, column))
        };
        match reduction {
            Reduction::Sum => T::narrow(sum(), 1),
            Reduction::Mean => T::narrow(sum(), positions.len()),
            Reduction::Prod => T::narrow(Wide::product(positions, &wide), 1),
            Reduction::Min => extreme(Extreme::Min, T::GREATEST),
            Reduction::Max => extreme(Extreme::Max, T::LEAST),
        }
    })
}

pub fn arg_reduce<T: Number>(input: Segmented, extreme: Extreme) -> Result<Data> {
    let table = Table::<T>::new(input);
    table.map(input.width, |positions, column| {
        table.find(positions, column, extreme).map_or(-1, |position| table.row(position) as i32)
    })
}

pub fn covariance<T: Real>(input: Segmented, options: &CovarianceOptions) -> Result<Vec<Data>> {
    let table = Table::<T>::new(input);
    let sum = |positions, term: &(dyn Fn(usize) -> f64 + Sync)| {
        tree(positions, &term, &|a, b| a + b).unwrap_or(f64::NAN)
    };
    let mean = |segment, column: Centred| {
        let positions = table.positions(segment);
        sum(positions.clone(), &|at| table.deviation(at, column) / positions.len() as f64)
    };
    moments::<T>(input, mean, |segment, [a, b]| {
        let positions = table.positions(segment);
        let divisor = positions.len().checked_sub(options.ddof as usize).filter(|&len| len > 0);
        let divisor = divisor.map_or(f64::NAN, |len| len as f64);
        sum(positions, &|at| table.deviation(at, a) / divisor * table.deviation(at, b))
    })
}

/// As [`covariance`], with the last column as the weights.
pub fn weighted_covariance<T: Real>(
    input: Segmented,
    options: &CovarianceOptions,
) -> Result<Vec<Data>> {
    let (table, k, ddof) = (Table::<T>::new(input), input.width, f64::from(options.ddof));
    let weight = |position| match Into::<f64>::into(table.value(position, k - 1)) {
        none if none.abs() < T::DTYPE.range().0 => 0.0,
        weight if weight > 0.0 => weight,
        _ => f64::NAN,
    };
    // The sum of the weights, and what the mean product of the deviations is divided by.
    let totals = table.map(1, |positions, _| {
        let join = |[a, a_evenness, a_count]: [f64; 3], [b, b_evenness, b_count]: [f64; 3]| {
            let [s, t] = [a, b].map(|own| if own == 0.0 { 0.0 } else { own / (a + b) });
            [a + b, s * s * a_evenness + t * t * b_evenness + 2.0 * s * t, a_count + b_count]
        };
        let row = |at| [weight(at), 0.0, f64::from(weight(at) != 0.0)];
        let [total, evenness, count] = tree(positions, &row, &join).unwrap_or_default();
        let divisor = (1.0 - ddof) + ddof * evenness;
        let is_in_range =
            total > 0.0 && total.is_finite() && (count == 1.0 || total < T::DTYPE.range().1 / 4.0);
        // From a ddof of 2 on the divisor is a difference, which must be more than its rounding error.
        let rounding = (ddof - 1.0).max(0.0) * 8.0 * T::DTYPE.epsilon();
        [(total, is_in_range), (divisor, count > ddof && divisor > rounding)]
            .map(|(own, is_valid)| if is_valid { own } else { f64::NAN })
    })?;
    let totals = elements::<[f64; 2]>(&totals);
    let mean = |segment: usize, term: &(dyn Fn(usize) -> f64 + Sync)| {
        let [total, _] = totals[segment];
        let share = |at| if weight(at) == 0.0 { 0.0 } else { weight(at) / total * term(at) };
        tree(table.positions(segment), &share, &|a, b| a + b)
            .filter(|_| total > 0.0)
            .unwrap_or(f64::NAN)
    };
    moments::<T>(
        input,
        |segment, column| mean(segment, &|at| table.deviation(at, column)),
        |segment, [a, b]| {
            mean(segment, &|at| table.deviation(at, a) * table.deviation(at, b))
                / totals[segment][1]
        },
    )
}

/// A column, with the two numbers that are taken from its values in turn.
type Centred = (usize, [f64; 2]);

impl<T: Real> Table<'_, T> {
    fn deviation(&self, position: usize, (column, [pivot, shift]): Centred) -> f64 {
        self.value(position, column).into() - pivot - shift
    }
}

/// The covariances and the means, from a segment's `mean` deviation in a column, and its `covariance` of two.
fn moments<T: Real>(
    Segmented { segments, width: k, .. }: Segmented,
    mean: impl Fn(usize, Centred) -> f64 + Sync,
    covariance: impl Fn(usize, [Centred; 2]) -> f64 + Sync,
) -> Result<Vec<Data>> {
    // A column's mean as rounded, and the mean distance from that.
    let centres = from_fn(segments * k, &|at| {
        let mean = |from| mean(at / k, (at % k, [from, 0.0]));
        // Corrected once, the mean of equal values is exact, whose rounding error might have no finite square.
        let rough = mean(0.0);
        let pivot = Some(rough + mean(rough)).filter(|pivot| pivot.is_finite()).unwrap_or(rough);
        [pivot, mean(pivot)]
    })?;
    let centres = elements::<[f64; 2]>(&centres);
    let matrices = from_fn(centres.len() * k, &|at| {
        let (segment, i, j) = (at / (k * k), at / k % k, at % k);
        T::from_f64(covariance(
            segment,
            [i.min(j), i.max(j)].map(|own| (own, centres[segment * k + own])),
        ))
    })?;
    Ok(vec![matrices, from_fn(centres.len(), &|at| T::from_f64(centres[at][0]))?])
}
