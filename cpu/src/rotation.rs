//! What the QR iterations on a tridiagonal and on a bidiagonal matrix share.
//!
//! Each lane works on a block of its own. Outside it the lane takes rotations by no angle, which can
//! change the sign of a zero and nothing else. No step looks at that sign, and [`widen`] removes it.

use std::ops::Range;

use crate::matrix::{Mut, Ref};
use crate::number::{Blend, Number, Part, PartOf, Real};

/// A matrix is scaled to this before it is rotated: as high as sums of squares allow in f32.
pub const SCALE: f64 = (1_u64 << 40) as f64;

/// The steps that an iteration may take for each value.
pub const STEPS: usize = 30;

/// The c, s and r with c·x + s·y = r and c·y − s·x = 0. Where it is not `active`, or x and y are too
/// small to be squared, c is 1 and s is 0.
#[inline(always)]
pub fn rotation<R: Real>(x: R, y: R, active: R::Mask) -> [R; 3] {
    let squares = x.mul_add(x, y * y);
    let turns = active & R::splat(PartOf::<R>::MIN_POSITIVE * 16.0).less(squares);
    let r = squares.sqrt();
    [
        R::select(turns, x / r, R::splat(1.0)),
        R::select(turns, y / r, R::zero()),
        R::select(turns, r, x),
    ]
}

/// Replaces columns k and k + 1, if there are any, by c·first + s·second and c·second − s·first.
#[inline(always)]
pub fn rotate<R: Real>(z: &mut Mut<R>, k: usize, c: R, s: R) {
    let (first, second) = z.pair(k, k + 1);
    for (x, y) in first.iter_mut().zip(second) {
        (*x, *y) = (c.mul_add(*x, s * *y), (-s).mul_add(*x, c * *y));
    }
}

/// Each lane's last block whose entries beside the diagonal are all too large to neglect.
pub struct Block<R> {
    /// The first and the last of its diagonal entries, which are equal in a lane that has none.
    first: R,
    last: R,
    /// The entries beside the diagonal that lie in any lane's block.
    pub steps: Range<usize>,
    /// Its last two diagonal entries, and the one beside them.
    pub corner: [R; 3],
}

impl<R: Real> Block<R> {
    /// Looks at the first `len` entries of `e`, and sets to zero those that are at most `floor`, or
    /// `tolerance` times their neighbours in `d`. A NaN is one of them.
    #[inline(always)]
    pub fn find(d: &[R], e: &mut [R], len: usize, floor: R, tolerance: f64) -> Self {
        let mut block =
            Self { first: R::zero(), last: R::zero(), steps: 0..0, corner: [R::zero(); 3] };
        let (mut found, mut closed, mut index) =
            (R::mask(false), R::mask(false), R::splat(len as f64));
        for k in (0..len).rev() {
            let bound = floor.larger(R::splat(tolerance) * (d[k].abs() + d[k + 1].abs()));
            let counts = bound.less(e[k].abs());
            e[k] = R::select(counts, e[k], R::zero());
            let (ends, inside) = (counts & !found, counts & !closed);
            block.last = R::select(ends, index, block.last);
            let [upper, lower, beside] = block.corner;
            block.corner = [
                R::select(ends, d[k], upper),
                R::select(ends, d[k + 1], lower),
                R::select(ends, e[k], beside),
            ];
            index = index - R::splat(1.0);
            block.first = R::select(inside, index, block.first);
            (found, closed) = (found | counts, closed | found & !counts);
            if R::any(inside) {
                block.steps = k..block.steps.end.max(k + 1);
            }
        }
        block
    }

    /// Whether a lane has none.
    #[inline(always)]
    pub fn is_empty(&self) -> R::Mask {
        self.first.equals(self.last)
    }

    /// Whether the step with this index is in the block, and whether it is its first.
    #[inline(always)]
    pub fn has(&self, index: R) -> [R::Mask; 2] {
        [!index.less(self.first) & index.less(self.last), index.equals(self.first)]
    }

    /// Whether the diagonal entry with this index is in the block.
    #[inline(always)]
    pub fn has_entry(&self, index: R) -> R::Mask {
        !(index.less(self.first) | self.last.less(index) | self.is_empty())
    }
}

/// Sorts values, and the columns that go with them, by Batcher's merge exchange. Its comparisons are the
/// same for any values.
#[inline(always)]
pub fn sort<R: Real>(values: &mut [R], descending: bool, columns: &mut [Mut<R>]) {
    let n = values.len();
    let top = n.next_power_of_two() / 2;
    let mut p = top;
    while p > 0 {
        let (mut q, mut r, mut distance) = (top, 0, p);
        while distance > 0 {
            for i in 0..n - distance {
                if i & p != r {
                    continue;
                }
                let (x, y) = (values[i], values[i + distance]);
                let swaps = if descending { x.less(y) } else { y.less(x) };
                if !R::any(swaps) {
                    continue;
                }
                let (blend, (early, late)) =
                    (Blend::<R>::new(swaps), values.split_at_mut(i + distance));
                blend.swap(&mut early[i], &mut late[0]);
                for z in &mut *columns {
                    let (first, second) = z.pair(i, i + distance);
                    for (x, y) in first.iter_mut().zip(second) {
                        blend.swap(x, y);
                    }
                }
            }
            (distance, q, r) = (q - p, q / 2, p);
        }
        p /= 2;
    }
}

/// Copies real columns to the top of `to`, with no negative zero, and puts zeros under them.
#[inline(always)]
pub fn widen<N: Number>(mut to: Mut<N>, from: Ref<N::Real>) {
    for j in 0..to.cols {
        let (top, rest) = to.column_mut(j).split_at_mut(from.rows);
        for (x, &real) in top.iter_mut().zip(from.column(j)) {
            *x = N::real(real + N::Real::zero());
        }
        rest.fill(N::zero());
    }
}
