//! Column-major matrices of numbers, their blocks, and copies between them.

use std::ops::{Deref, DerefMut, Index, IndexMut, Range};

use bytemuck::Pod;

use crate::number::{Number, Real};
use crate::vector::largest;

#[derive(Clone, Copy)]
pub struct Matrix<D> {
    pub entries: D,
    pub rows: usize,
    pub cols: usize,
    /// From one column to the next.
    pub stride: usize,
}

pub type Ref<'a, N> = Matrix<&'a [N]>;
pub type Mut<'a, N> = Matrix<&'a mut [N]>;
pub type Owned<N> = Matrix<Vec<N>>;

impl<N: Pod> Owned<N> {
    pub fn zeros(rows: usize, cols: usize) -> Self {
        // Columns that lie a large power of two apart would share their sets in the cache.
        let is_aliased = (rows * size_of::<N>()).is_multiple_of(512) && rows > 0;
        let stride = rows + if is_aliased { 64_usize.div_ceil(size_of::<N>()) } else { 0 };
        Self { entries: bytemuck::zeroed_vec(stride * cols), rows, cols, stride }
    }
}

impl<N, D: Deref<Target = [N]>> Matrix<D> {
    #[inline(always)]
    pub fn packed(entries: D, rows: usize, cols: usize) -> Self {
        Self { entries, rows, cols, stride: rows }
    }

    #[inline(always)]
    pub fn column(&self, j: usize) -> &[N] {
        &self.entries[j * self.stride..][..self.rows]
    }

    #[inline(always)]
    pub fn view(&self) -> Ref<'_, N> {
        Matrix { entries: &self.entries, rows: self.rows, cols: self.cols, stride: self.stride }
    }

    #[inline(always)]
    pub fn block(&self, rows: Range<usize>, cols: Range<usize>) -> Ref<'_, N> {
        let start = self.entries.len().min(cols.start * self.stride + rows.start);
        Matrix {
            entries: &self.entries[start..],
            rows: rows.len(),
            cols: cols.len(),
            ..self.view()
        }
    }
}

impl<N, D: DerefMut<Target = [N]>> Matrix<D> {
    #[inline(always)]
    pub fn column_mut(&mut self, j: usize) -> &mut [N] {
        &mut self.entries[j * self.stride..][..self.rows]
    }

    #[inline(always)]
    pub fn view_mut(&mut self) -> Mut<'_, N> {
        self.block_mut(0..self.rows, 0..self.cols)
    }

    #[inline(always)]
    pub fn block_mut(&mut self, rows: Range<usize>, cols: Range<usize>) -> Mut<'_, N> {
        let start = self.entries.len().min(cols.start * self.stride + rows.start);
        let entries = &mut self.entries[start..];
        Matrix { entries, rows: rows.len(), cols: cols.len(), stride: self.stride }
    }

    /// The columns before `j`, and the rest.
    #[inline(always)]
    pub fn split(&mut self, j: usize) -> (Mut<'_, N>, Mut<'_, N>) {
        let (rows, stride, len) = (self.rows, self.stride, self.entries.len());
        let (left, right) = self.entries.split_at_mut(len.min(j * stride));
        (
            Matrix { entries: left, rows, cols: j, stride },
            Matrix { entries: right, rows, cols: self.cols - j, stride },
        )
    }

    /// Columns `p` < `q`.
    #[inline(always)]
    pub fn pair(&mut self, p: usize, q: usize) -> (&mut [N], &mut [N]) {
        let (left, right) = self.entries.split_at_mut(q * self.stride);
        (&mut left[p * self.stride..][..self.rows], &mut right[..self.rows])
    }

    /// Puts the rows into reverse order.
    pub fn reverse_rows(&mut self) {
        (0..self.cols).for_each(|j| self.column_mut(j).reverse());
    }

    /// Puts the rows and the columns into reverse order.
    pub fn reverse(&mut self) {
        self.reverse_rows();
        for j in 0..self.cols / 2 {
            let (left, right) = self.pair(j, self.cols - 1 - j);
            left.swap_with_slice(right);
        }
    }
}

impl<N: Number, D: Deref<Target = [N]>> Matrix<D> {
    /// The largest magnitude of any part, or a NaN.
    #[inline(always)]
    pub fn largest(&self) -> N::Real {
        let mut found = N::Real::zero();
        for j in 0..self.cols {
            found = found.larger(largest(self.column(j)));
        }
        found
    }
}

impl<N: Number, D: DerefMut<Target = [N]>> Matrix<D> {
    #[inline(always)]
    pub fn set_identity(&mut self) {
        for j in 0..self.cols {
            for (i, x) in self.column_mut(j).iter_mut().enumerate() {
                *x = N::splat(f64::from(i == j));
            }
        }
    }

    /// Drops the imaginary parts of the diagonal.
    #[inline(always)]
    pub fn make_hermitian(&mut self) {
        for k in 0..self.cols * (N::PARTS - 1) {
            self[(k, k)] = N::real(self[(k, k)].re());
        }
    }
}

impl<N, D: Deref<Target = [N]>> Index<(usize, usize)> for Matrix<D> {
    type Output = N;

    #[inline(always)]
    fn index(&self, (i, j): (usize, usize)) -> &N {
        &self.entries[j * self.stride + i]
    }
}

impl<N, D: DerefMut<Target = [N]>> IndexMut<(usize, usize)> for Matrix<D> {
    #[inline(always)]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut N {
        &mut self.entries[j * self.stride + i]
    }
}

/// How a matrix is used: as it is, or as its transpose, its conjugate or both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Order {
    pub transposed: bool,
    pub conjugated: bool,
}

impl Order {
    pub(crate) const PLAIN: Self = Self::adjoint_if(false);
    pub(crate) const ADJOINT: Self = Self::adjoint_if(true);

    pub(crate) const fn adjoint_if(is_adjoint: bool) -> Self {
        Self { transposed: is_adjoint, conjugated: is_adjoint }
    }

    pub(crate) const fn transposed(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    pub(crate) const fn shape(self, [rows, cols]: [usize; 2]) -> [usize; 2] {
        if self.transposed { [cols, rows] } else { [rows, cols] }
    }
}

/// The entries of a copy that come from its source. The others are zeros.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    All,
    Lower,
    Upper,
}

impl Keep {
    pub fn transposed_if(self, transposed: bool) -> Self {
        match self {
            Self::Lower if transposed => Self::Upper,
            Self::Upper if transposed => Self::Lower,
            _ => self,
        }
    }

    /// Of so many rows, those of column `j`.
    #[inline(always)]
    pub fn rows(self, rows: usize, j: usize) -> Range<usize> {
        match self {
            Self::All => 0..rows,
            Self::Lower => j.min(rows)..rows,
            Self::Upper => 0..rows.min(j + 1),
        }
    }
}

/// Fills `to`, and gives the largest magnitude of any part of it, or a NaN.
pub fn copy<N: Number>(to: Mut<N>, from: Ref<N>, order: Order, keep: Keep) -> N::Real {
    copy_columns(to, 0, from, order, keep)
}

/// With one lane, a transposition goes by square tiles of this side.
const TILE: usize = 8;

/// `to` holds the columns of the copy from `first` on.
fn copy_columns<N: Number>(
    mut to: Mut<N>,
    first: usize,
    from: Ref<N>,
    order: Order,
    keep: Keep,
) -> N::Real {
    if N::LANES == 1 && to.rows * to.cols > 1 << 15 && to.cols > 4 * TILE {
        let half = (to.cols / 2).next_multiple_of(2 * TILE);
        let (left, right) = to.split(half);
        let (left, right) = rayon::join(
            || copy_columns(left, first, from, order, keep),
            || copy_columns(right, first + half, from, order, keep),
        );
        return left.larger(right);
    }
    vectorized!(N, {
        let is_tiled = N::LANES == 1 && order.transposed;
        let [tiled_rows, tiled_cols] =
            if is_tiled { [to.rows / TILE * TILE, to.cols / TILE * TILE] } else { [0, 0] };
        let mut found = N::Real::zero();
        for j in 0..to.cols {
            if j < tiled_cols && j % TILE == 0 {
                let start = keep.rows(tiled_rows, first + j).start / TILE * TILE;
                for i in (start..keep.rows(tiled_rows, first + j + TILE - 1).end).step_by(TILE) {
                    let tile = from.block(first + j..first + j + TILE, i..i + TILE);
                    transpose_tile(to.block_mut(i..i + TILE, j..j + TILE), tile);
                }
            }
            let (kept, column) = (keep.rows(to.rows, first + j), to.column_mut(j));
            let start =
                if j < tiled_cols { tiled_rows.clamp(kept.start, kept.end) } else { kept.start };
            if order.transposed {
                for (i, x) in (start..).zip(&mut column[start..kept.end]) {
                    *x = from[(first + j, i)];
                }
            } else {
                column[kept.clone()].copy_from_slice(&from.column(first + j)[kept.clone()]);
            }
            if N::PARTS > 1 && order.conjugated {
                for x in &mut column[kept.clone()] {
                    *x = x.conj();
                }
            }
            found = found.larger(largest(&column[kept.clone()]));
            column[..kept.start].fill(N::zero());
            column[kept.end..].fill(N::zero());
        }
        found
    })
}

#[inline(always)]
fn transpose_tile<N: Number>(mut to: Mut<N>, from: Ref<N>) {
    let mut tile = [[N::zero(); TILE]; TILE];
    for (i, row) in tile.iter_mut().enumerate() {
        row.copy_from_slice(from.column(i));
    }
    for j in 0..TILE {
        for (x, row) in to.column_mut(j).iter_mut().zip(&tile) {
            *x = row[j];
        }
    }
}

/// Work of up to so many multiplications stays on one thread.
pub const ONE_THREAD: usize = 1 << 22;

/// Does some work on a few columns at a time, on all cores if there is enough of it. A column takes
/// `cost` multiplications.
pub fn by_panels<N: Number>(mut c: Mut<N>, cost: usize, work: &(dyn Fn(Mut<N>) + Sync)) {
    if N::LANES > 1 || c.cols <= 64 || c.cols * cost <= ONE_THREAD {
        return work(c);
    }
    let (left, right) = c.split((c.cols / 2).next_multiple_of(16));
    rayon::join(|| by_panels(left, cost, work), || by_panels(right, cost, work));
}
