//! A batch of matrices within one of a dispatch's buffers.

use std::ops::Range;

use crate::{Scalar, Shape};

/// Entry (i, j) of member b is the element `start + b·strides[0] + i·strides[1] + j·strides[2]` of a
/// binding, and further by what any outer axes add. Sums wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub struct View {
    /// Tells the buffers of a plan apart.
    pub buffer: usize,
    pub scalar: Scalar,
    pub start: u32,
    pub strides: [i32; 3],
    pub rows: u32,
    pub cols: u32,
    /// Whether the buffer holds the conjugates of the entries. Never for real ones.
    pub conjugated: bool,
    pub outer: OuterAxes,
}

/// The axes of a batch past its innermost, where no one stride covers them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OuterAxes {
    /// The number in the whole batch of the view's first member.
    pub first: u32,
    /// After each period of members comes a further step.
    pub axes: [Option<(u32, i32)>; Self::MOST],
}

impl OuterAxes {
    /// How many a kernel takes.
    pub const MOST: usize = 3;

    pub(crate) fn count(&self) -> u32 {
        self.axes.iter().flatten().count() as u32
    }

    /// As `shared/outer_axes.jinja` declares them.
    pub fn params(self) -> impl Iterator<Item = u32> {
        let axes = self.axes.into_iter().flatten().flat_map(|(period, step)| [period, step as u32]);
        self.axes[0].map(|_| self.first).into_iter().chain(axes)
    }
}

impl View {
    /// Row-major matrices, one after another from the start of the buffer.
    pub fn packed(buffer: usize, scalar: Scalar, rows: u32, cols: u32) -> Self {
        Self {
            buffer,
            scalar,
            start: 0,
            strides: [(rows * cols) as i32, cols as i32, 1],
            rows,
            cols,
            conjugated: false,
            outer: OuterAxes::default(),
        }
    }

    /// The whole of its buffer, as [`packed`](Self::packed) matrices of another shape.
    pub fn repacked(self, rows: u32, cols: u32) -> Self {
        Self::packed(self.buffer, self.scalar, rows, cols)
    }

    /// Whether all members are the same one.
    pub fn is_shared(&self) -> bool {
        self.strides[0] == 0 && self.outer.count() == 0
    }

    /// Whether a member has no entries.
    pub fn is_empty(&self) -> bool {
        self.rows == 0 || self.cols == 0
    }

    fn moved(self, by: [u32; 3]) -> Self {
        let steps =
            by.into_iter().zip(self.strides).map(|(by, stride)| by.wrapping_mul(stride as u32));
        Self { start: steps.fold(self.start, u32::wrapping_add), ..self }
    }

    /// The members from `first` on.
    #[must_use]
    pub fn from_member(self, first: u32) -> Self {
        let outer = OuterAxes { first: self.outer.first + first, ..self.outer };
        Self { outer, ..self.moved([first, 0, 0]) }
    }

    /// The first member, in the place of all; or else the same view.
    #[must_use]
    pub fn broadcast_if(self, broadcast: bool) -> Self {
        let [_, row, col] = self.strides;
        if broadcast {
            Self { strides: [0, row, col], outer: OuterAxes::default(), ..self }
        } else {
            self
        }
    }

    /// Some rows of each member.
    #[must_use]
    pub fn rows(self, rows: Range<u32>) -> Self {
        Self { rows: rows.len() as u32, ..self.moved([0, rows.start, 0]) }
    }

    /// Some columns of each member.
    #[must_use]
    pub fn cols(self, cols: Range<u32>) -> Self {
        Self { cols: cols.len() as u32, ..self.moved([0, 0, cols.start]) }
    }

    /// The rows 0, 2, 4, …
    #[must_use]
    pub fn every_other_row(self) -> Self {
        let [batch, row, col] = self.strides;
        Self { rows: self.rows.div_ceil(2), strides: [batch, row.wrapping_mul(2), col], ..self }
    }

    /// The rows before `at`, and the rest.
    pub fn split_rows(self, at: u32) -> [Self; 2] {
        [self.rows(0..at), self.rows(at..self.rows)]
    }

    /// The columns before `at`, and the rest.
    pub fn split_cols(self, at: u32) -> [Self; 2] {
        [self.cols(0..at), self.cols(at..self.cols)]
    }

    /// The same entries, seen as the transposed matrices.
    #[must_use]
    pub fn transposed(self) -> Self {
        let [batch, row, col] = self.strides;
        Self { rows: self.cols, cols: self.rows, strides: [batch, col, row], ..self }
    }

    /// [`transposed`](Self::transposed), or else the same view.
    #[must_use]
    pub fn transposed_if(self, transposed: bool) -> Self {
        if transposed { self.transposed() } else { self }
    }

    /// The conjugates of the entries, or else the same view.
    #[must_use]
    pub fn conjugated_if(self, conjugated: bool) -> Self {
        Self { conjugated: self.conjugated != (conjugated && self.scalar.is_complex()), ..self }
    }

    /// The conjugates of the entries, seen as the transposed matrices.
    #[must_use]
    pub fn adjoint(self) -> Self {
        self.transposed().conjugated_if(true)
    }

    /// [`adjoint`](Self::adjoint), or else the same view.
    #[must_use]
    pub fn adjoint_if(self, adjoint: bool) -> Self {
        self.transposed_if(adjoint).conjugated_if(adjoint)
    }

    /// The real parts of the entries.
    #[must_use]
    pub fn real_parts(self) -> Self {
        let parts = self.scalar.size() / self.scalar.real().size();
        let in_parts = |(period, step): (u32, i32)| (period, step.wrapping_mul(parts as i32));
        Self {
            outer: OuterAxes { axes: self.outer.axes.map(|axis| axis.map(in_parts)), ..self.outer },
            scalar: self.scalar.real(),
            start: self.start.wrapping_mul(parts),
            strides: self.strides.map(|stride| stride.wrapping_mul(parts as i32)),
            conjugated: false,
            ..self
        }
    }

    /// The rows from the last to the first.
    #[must_use]
    pub fn upside_down(self) -> Self {
        let [batch, row, col] = self.strides;
        Self { strides: [batch, row.wrapping_neg(), col], ..self.moved([0, self.rows - 1, 0]) }
    }

    /// Both rows and columns from the last to the first, which makes an upper triangle a lower one.
    #[must_use]
    pub fn reversed(self) -> Self {
        self.upside_down().transposed().upside_down().transposed()
    }

    /// [`reversed`](Self::reversed) if there are entries, or else the same view.
    #[must_use]
    pub fn reversed_if(self, reversed: bool) -> Self {
        if reversed && !self.is_empty() { self.reversed() } else { self }
    }

    /// The diagonal of matrices that are not wide, as a row.
    #[must_use]
    pub fn diagonal(self) -> Self {
        let [batch, row, col] = self.strides;
        Self { rows: 1, strides: [batch, 0, row.wrapping_add(col)], ..self }
    }

    /// The matrices of aligned packs that their rows are, if they are that.
    pub(crate) fn in_packs(self) -> Option<Self> {
        let (pack, [batch, row, col]) = (self.scalar.pack(), self.strides);
        let is_whole = [self.start, self.cols, batch as u32, row as u32]
            .iter()
            .all(|x| x.is_multiple_of(pack));
        let strides = [batch / pack as i32, row / pack as i32, 1];
        (is_whole && col == 1 && self.outer.count() == 0).then_some(Self {
            start: self.start / pack,
            cols: self.cols / pack,
            strides,
            ..self
        })
    }

    /// Whether a row's entries lie closer together than a column's.
    pub fn lies_by_rows(&self) -> bool {
        self.strides[2].unsigned_abs() <= self.strides[1].unsigned_abs()
    }

    /// What a kernel for one shape is compiled for.
    pub fn shape(&self) -> Shape {
        let Self { rows, cols, strides: [batch_stride, row_stride, col_stride], start, .. } = *self;
        let aligned = start.is_multiple_of(self.scalar.pack());
        let (conjugated, outer_axes) = (self.conjugated, self.outer.count());
        Shape { rows, cols, batch_stride, row_stride, col_stride, aligned, conjugated, outer_axes }
    }
}
