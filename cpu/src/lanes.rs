//! Moves matrices between members that lie one after another and the lanes of numbers.

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};

use crate::matrix::{Keep, Order};
use crate::number::{Number, Part, Real};

/// The way of one input or output.
pub struct Route<R: Real> {
    /// A member's parts.
    len: usize,
    /// For each of them the index of its first register in the matrix, or one that is out of bounds if it is
    /// not kept. They fill whole registers.
    places: Vec<usize>,
    conjugated: bool,
    /// Stands in for the members at the end of an array.
    padded: Vec<R::Part>,
}

const MOST_LANES: usize = 16;

impl<R: Real> Route<R> {
    const WIDTH: usize = R::Register::LANES;

    /// Between row-major members and a matrix of this shape and stride, which is them in some order.
    pub fn new(parts: usize, [rows, cols, stride]: [usize; 3], order: Order, keep: Keep) -> Self {
        let [height, width] = order.shape([rows, cols]);
        let mut places = Vec::with_capacity(rows * cols * parts + Self::WIDTH);
        for row in 0..height {
            for col in 0..width {
                let [i, j] = order.shape([row, col]);
                let place = |part| ((j * stride + i) * parts + part) * (R::LANES / Self::WIDTH);
                let is_kept = keep.rows(rows, j).contains(&i);
                places.extend(
                    (0..parts).map(|part| if is_kept { place(part) } else { usize::MAX / 2 }),
                );
            }
        }
        let len = places.len();
        places.resize(len.next_multiple_of(Self::WIDTH), usize::MAX / 2);
        Self { len, places, conjugated: order.conjugated && parts > 1, padded: Vec::new() }
    }

    /// Loads `count` members, or if they are `shared` one for all. Other lanes get any members. Entries that are
    /// not kept stay as they are.
    pub fn load<'a>(
        &'a mut self,
        mut stored: &'a [R::Part],
        count: usize,
        shared: bool,
        to: &mut [R],
    ) {
        let step = if shared { 0 } else { self.len };
        // A member's last register reaches into the next one's parts, which are not used.
        let reach = (R::LANES - 1) * step + self.places.len();
        if stored.len() < reach {
            self.padded.clear();
            for lane in 0..if shared { 1 } else { R::LANES } {
                self.padded.extend(&stored[lane.min(count - 1) * step..][..self.len]);
            }
            self.padded.resize(reach, Part::from_f64(0.0));
            stored = &self.padded;
        }
        let (to, width) = (cast_slice_mut::<R, R::Register>(to), Self::WIDTH);
        let (places, conjugated) = (&self.places[..], self.conjugated);
        vectorized!(R, {
            for half in 0..R::LANES / width {
                for (at, places) in (0..).step_by(width).zip(places.chunks_exact(width)) {
                    let mut square = [R::Register::zero(); MOST_LANES];
                    for (lane, register) in square[..width].iter_mut().enumerate() {
                        *register = pod_read_unaligned(cast_slice(
                            &stored[(half * width + lane) * step + at..][..width],
                        ));
                    }
                    let square = conjugate_if(conjugated, transposed(square));
                    for lane in 0..width {
                        if let Some(register) = to.get_mut(places[lane] + half) {
                            *register = square[lane];
                        }
                    }
                }
            }
        });
    }

    /// Stores `count` members, with zeros for entries that are not kept. It may overwrite the members after
    /// them. Gives the largest magnitude of any part, or a NaN.
    pub fn store(&mut self, rest: &mut [R::Part], count: usize, from: &[R]) -> R {
        let (len, width) = (self.len, Self::WIDTH);
        let reach = (R::LANES - 1) * len + self.places.len();
        let is_short = rest.len() < reach;
        if is_short {
            self.padded.resize(reach, Part::from_f64(0.0));
        }
        let stored = if is_short { &mut self.padded[..] } else { &mut *rest };
        let (from, places, conjugated) =
            (cast_slice::<R, R::Register>(from), &self.places[..], self.conjugated);
        let mut largest = [R::zero()];
        vectorized!(R, {
            for (half, largest) in
                cast_slice_mut::<R, R::Register>(&mut largest).iter_mut().enumerate()
            {
                // A member's last register reaches into the next one's parts, so it is written before them.
                let (squares, mut found) = (places.len() / width, R::Register::zero());
                for step in 0..squares {
                    let at = width * step.checked_sub(1).unwrap_or(squares - 1);
                    let (mut square, places) =
                        ([R::Register::zero(); MOST_LANES], &places[at..][..width]);
                    for lane in 0..width {
                        if let Some(&register) = from.get(places[lane] + half) {
                            (square[lane], found) = (register, found.larger(register.abs()));
                        }
                    }
                    let square = transposed(conjugate_if(conjugated, square));
                    for lane in 0..width {
                        let to = &mut stored[(half * width + lane) * len + at..][..width];
                        to.copy_from_slice(cast_slice(&[square[lane]]));
                    }
                }
                *largest = found;
            }
        });
        if is_short {
            rest[..count * len].copy_from_slice(&self.padded[..count * len]);
        }
        largest[0]
    }
}

/// Every second register holds imaginary parts.
#[inline(always)]
fn conjugate_if<R: Real>(conjugated: bool, mut square: [R; MOST_LANES]) -> [R; MOST_LANES] {
    if conjugated {
        for i in 0..R::LANES / 2 {
            square[2 * i + 1] = R::zero() - square[2 * i + 1];
        }
    }
    square
}

/// Of the square that the first registers make. Each round interleaves its two halves.
#[inline(always)]
fn transposed<R: Real>(mut square: [R; MOST_LANES]) -> [R; MOST_LANES] {
    for _ in 0..R::LANES.ilog2() {
        let before = square;
        for i in 0..R::LANES / 2 {
            [square[2 * i], square[2 * i + 1]] = before[i].interleave(before[i + R::LANES / 2]);
        }
    }
    square
}
