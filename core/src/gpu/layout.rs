//! Where a plan's data lies in its buffers.

use manymat_shaders::Shape;

use super::MAX_SIDE;
use crate::Result;
use crate::array::{element_count, reach};
use crate::error::ensure;

/// Where a batch of matrices lies in a buffer. Entry (i, j) of member b is the element
/// `offset + b·batch_stride + i·row_stride + j·col_stride`.
///
/// An input may have any strides, zero and negative ones too. An output's entries must not overlap,
/// and what lies between them is left untouched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(super) batch: usize,
    pub(super) rows: usize,
    pub(super) cols: usize,
    pub(super) offset: usize,
    /// Batch, row and column.
    pub(super) strides: [isize; 3],
}

impl Layout {
    /// Row-major matrices, one after another from the start of the buffer.
    pub fn new(batch: usize, rows: usize, cols: usize) -> Self {
        let strides = [rows.wrapping_mul(cols) as isize, cols as isize, 1];
        Self { batch, rows, cols, offset: 0, strides }
    }

    /// Column-major matrices, one after another from the start of the buffer.
    pub fn column_major(batch: usize, rows: usize, cols: usize) -> Self {
        Self::new(batch, cols, rows).transposed()
    }

    /// The same shape with these strides, in elements.
    #[must_use]
    pub fn strides(self, batch_stride: isize, row_stride: isize, col_stride: isize) -> Self {
        Self { strides: [batch_stride, row_stride, col_stride], ..self }
    }

    /// The same shape, with the first member's entry (0, 0) at this element.
    #[must_use]
    pub fn offset(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// The same entries, seen as the transposed matrices.
    #[must_use]
    pub fn transposed(self) -> Self {
        let [batch, row, col] = self.strides;
        Self { rows: self.cols, cols: self.rows, strides: [batch, col, row], ..self }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.batch == 0 || self.rows == 0 || self.cols == 0
    }

    /// The first and the last element that `count` members from `first` on touch.
    pub(super) fn reach(&self, first: usize, count: usize) -> (i128, i128) {
        let skipped = first as i128 * self.strides[0] as i128;
        let (low, high) =
            reach(self.offset, [count, self.rows, self.cols].into_iter().zip(self.strides));
        (low + skipped, high + skipped)
    }

    /// Checks that kernels can read, or write, matrices that lie so.
    pub(super) fn validate(&self, name: &str, written: bool) -> Result<()> {
        let Self { batch, rows, cols, strides, .. } = *self;
        element_count(&[batch, rows, cols])?;
        ensure!(
            u32::try_from(batch).is_ok(),
            Unsupported,
            "WGSL takes batches of under 2³² matrices, not {batch}"
        );
        if self.is_empty() {
            return Ok(());
        }
        ensure!(
            rows.max(cols) <= MAX_SIDE,
            Unsupported,
            "WGSL takes matrices of up to {MAX_SIDE} a side, not {rows}×{cols}; the CPU back end takes any"
        );
        let (low, high) = self.reach(0, batch);
        ensure!(
            low >= 0 && high < 1 << 56,
            Input,
            "the layout of {name} reaches elements {low} to {high}, which no buffer has"
        );
        // Entries are distinct if each stride steps over all that the smaller ones span.
        let mut dims = [(strides[0], batch), (strides[1], rows), (strides[2], cols)];
        dims.sort_by_key(|(stride, _)| stride.unsigned_abs());
        let mut spanned = 0;
        for (stride, len) in dims.into_iter().filter(|&(_, len)| written && len > 1) {
            ensure!(
                stride.unsigned_abs() > spanned,
                Input,
                "{name} is written, but its strides {strides:?} make entries overlap or interleave"
            );
            spanned += stride.unsigned_abs() * (len - 1);
        }
        Ok(())
    }

    /// The shape that is compiled into a kernel. Strides wrap, as the kernels' indices do.
    pub(super) fn shape(&self) -> Shape {
        let [batch_stride, row_stride, col_stride] = self.strides.map(|stride| stride as i32);
        Shape {
            rows: self.rows as u32,
            cols: self.cols as u32,
            batch_stride,
            row_stride,
            col_stride,
            aligned: self.offset.is_multiple_of(4),
        }
    }
}

/// Rows of `width` values, packed from the start of a buffer, and how they are cut into segments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SegmentLayout {
    pub(super) rows: usize,
    pub(super) width: usize,
    pub(super) cut: Cut,
    pub(super) indices: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cut {
    Offsets { segments: usize },
    Fixed { length: usize },
}

impl SegmentLayout {
    /// A buffer of `segments + 1` `u32` offsets cuts the rows, as in
    /// [`Segments::offsets`](crate::Segments::offsets).
    pub fn offsets(rows: usize, width: usize, segments: usize) -> Self {
        Self { rows, width, cut: Cut::Offsets { segments }, indices: None }
    }

    /// Every segment is `length` rows long, which must divide the number of rows.
    pub fn fixed(rows: usize, width: usize, length: usize) -> Self {
        Self { rows, width, cut: Cut::Fixed { length }, indices: None }
    }

    /// Cuts a buffer of this many `u32` indices into segments instead, each standing for the row
    /// that it names.
    #[must_use]
    pub fn through(self, indices: usize) -> Self {
        Self { indices: Some(indices), ..self }
    }

    /// The length of the sequence that is cut.
    pub(super) fn positions(&self) -> usize {
        self.indices.unwrap_or(self.rows)
    }

    pub(super) fn segments(&self) -> Result<usize> {
        match self.cut {
            Cut::Offsets { segments } => Ok(segments),
            Cut::Fixed { length } => crate::options::fixed_segments(self.positions(), length),
        }
    }
}
