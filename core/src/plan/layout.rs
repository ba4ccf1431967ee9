//! Where a plan's data lies in its buffers.

use manymat_shaders::OuterAxes;

use crate::Result;
use crate::data::array::{element_count, reach};
use crate::data::segments::fixed_segments;
use crate::error::ensure;

/// The most that WGSL takes of a matrix's shorter side. A matrix must also fit one of the device's
/// bindings. The CPU back end takes any size.
pub const MAX_SIDE: usize = 1 << 14;

/// The most that WGSL takes of a matrix's longer side.
pub const MAX_ROWS: usize = 1 << 22;

/// Where a batch of matrices lies in a buffer. Entry (i, j) of member b is the element
/// `offset + b·batch_stride + i·row_stride + j·col_stride`.
///
/// An input may have any strides, zero and negative ones too. An output's entries must not overlap,
/// and what lies between them is left untouched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(crate) batch: usize,
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    pub(crate) offset: usize,
    /// Batch, row and column.
    pub(crate) strides: [isize; 3],
    pub(crate) conjugated: bool,
    /// The length and the stride of each axis of the batch past its innermost, from the inside out.
    outer: [Option<(usize, isize)>; OuterAxes::MOST],
}

impl Layout {
    /// Row-major matrices, one after another from the start of the buffer.
    pub fn new(batch: usize, rows: usize, cols: usize) -> Self {
        let strides = [rows.wrapping_mul(cols) as isize, cols as isize, 1];
        Self {
            batch,
            rows,
            cols,
            offset: 0,
            strides,
            conjugated: false,
            outer: [None; OuterAxes::MOST],
        }
    }

    /// Column-major matrices, one after another from the start of the buffer.
    pub fn column_major(batch: usize, rows: usize, cols: usize) -> Self {
        Self::new(batch, cols, rows).transposed()
    }

    /// The same shape with these strides, in elements.
    #[must_use]
    pub fn strides(self, batch_stride: isize, row_stride: isize, col_stride: isize) -> Self {
        Self {
            strides: [batch_stride, row_stride, col_stride],
            outer: [None; OuterAxes::MOST],
            ..self
        }
    }

    /// The same matrices in a batch of several axes, each with its length and its stride, from the outermost on. A
    /// stride of 0 broadcasts. Members are counted in C order. Axes that continue one another count as one, and it
    /// fails if more than four are left.
    ///
    /// ```
    /// // Two matrices of 4×5, each of which serves three members.
    /// let b = manymat::gpu::Layout::new(2, 4, 5).batch_axes(&[(2, 20), (3, 0)])?;
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn batch_axes(self, axes: &[(usize, isize)]) -> Result<Self> {
        let batch = element_count(&Vec::from_iter(axes.iter().map(|axis| axis.0)))?;
        let mut merged: Vec<(usize, isize)> = Vec::new();
        for &(len, stride) in axes.iter().rev().filter(|axis| axis.0 > 1 && batch > 0) {
            match merged.last_mut() {
                Some(inner) if inner.1.checked_mul(inner.0 as isize) == Some(stride) => {
                    inner.0 *= len
                }
                _ => merged.push((len, stride)),
            }
        }
        ensure!(
            merged.len() <= 1 + OuterAxes::MOST,
            Unsupported,
            "WGSL takes batches of up to {} axes with strides of their own, not {}; the CPU back end takes any",
            1 + OuterAxes::MOST,
            merged.len()
        );
        let [stride, row, col] = self.strides;
        let strides = [merged.first().map_or(stride, |inner| inner.1), row, col];
        Ok(Self {
            batch,
            strides,
            outer: std::array::from_fn(|at| merged.get(at + 1).copied()),
            ..self
        })
    }

    /// The lengths and the strides of the batch's axes, from the inside out.
    fn axes(&self) -> impl Iterator<Item = (usize, isize)> {
        let outer = self.outer.into_iter().flatten();
        let inner = outer.clone().fold(self.batch, |members, (len, _)| members / len);
        [(inner, self.strides[0])].into_iter().chain(outer)
    }

    pub(crate) fn has_outer_axes(&self) -> bool {
        self.outer[0].is_some()
    }

    /// As kernels take them, for the members from `first` on.
    pub(crate) fn outer_axes(&self, first: usize) -> OuterAxes {
        let (mut axes, mut period) = ([None; OuterAxes::MOST], 1);
        for ((slot, (len, inner)), (_, stride)) in
            axes.iter_mut().zip(self.axes()).zip(self.axes().skip(1))
        {
            period *= len;
            *slot =
                Some((period as u32, stride.wrapping_sub(inner.wrapping_mul(len as isize)) as i32));
        }
        OuterAxes { first: first as u32, axes }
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

    /// The conjugates of the entries, which for real ones changes nothing. Together with
    /// [`transposed`](Self::transposed) it gives Aᴴ, at no cost.
    #[must_use]
    pub fn conjugated(self) -> Self {
        Self { conjugated: !self.conjugated, ..self }
    }

    pub(crate) fn shape(&self) -> [usize; 2] {
        [self.rows, self.cols]
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.batch == 0 || self.rows == 0 || self.cols == 0
    }

    /// The first and the last element that `count` members from `first` on touch, or with outer axes that any do.
    pub(crate) fn reach(&self, first: usize, count: usize) -> (i128, i128) {
        if self.has_outer_axes() {
            return reach(
                self.offset,
                self.axes().chain([(self.rows, self.strides[1]), (self.cols, self.strides[2])]),
            );
        }
        let skipped = first as i128 * self.strides[0] as i128;
        let (low, high) =
            reach(self.offset, [count, self.rows, self.cols].into_iter().zip(self.strides));
        (low + skipped, high + skipped)
    }

    /// Checks that kernels can read, or write, matrices that lie so.
    pub(crate) fn validate(&self, name: &str, written: bool) -> Result<()> {
        let Self { batch, rows, cols, .. } = *self;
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
            rows.min(cols) <= MAX_SIDE && rows.max(cols) <= MAX_ROWS,
            Unsupported,
            "WGSL takes matrices of up to {MAX_ROWS}×{MAX_SIDE} or {MAX_SIDE}×{MAX_ROWS}, not {rows}×{cols}; the CPU back end takes any"
        );
        self.validate_strides(name, written)
    }

    /// The same for matrices of any size.
    pub(crate) fn validate_strides(&self, name: &str, written: bool) -> Result<()> {
        let Self { batch, rows, cols, strides, .. } = *self;
        if self.is_empty() {
            return Ok(());
        }
        let (low, high) = self.reach(0, batch);
        ensure!(
            low >= 0 && high < 1 << 56,
            Input,
            "the layout of {name} reaches elements {low} to {high}, which no buffer has"
        );
        // Entries are distinct if each stride steps over all that the smaller ones span.
        let mut dims = Vec::from_iter(self.axes().chain([(rows, strides[1]), (cols, strides[2])]));
        dims.sort_by_key(|(_, stride)| stride.unsigned_abs());
        let mut spanned = 0;
        for (len, stride) in dims.into_iter().filter(|&(len, _)| written && len > 1) {
            ensure!(
                stride.unsigned_abs() > spanned,
                Input,
                "{name} is written, but its strides {strides:?} make entries overlap or interleave"
            );
            spanned += stride.unsigned_abs() * (len - 1);
        }
        Ok(())
    }
}

/// What a dense plan takes for each batch: a [`Layout`], or a slice, array or `Vec` of them for groups
/// of different shapes in one buffer. A plan's operands all have the same number of groups.
///
/// Outputs that have no layout, such as statuses, τ and pivots, are packed from the start of their
/// buffers, group after group. Groups that are written must not overlap.
///
/// ```
/// use manymat::Triangle;
/// use manymat::gpu::Layout;
///
/// let gpu = manymat::Gpu::new_blocking()?;
/// // Two matrices of 1×1, and then one of 2×2.
/// let groups = [Layout::new(2, 1, 1), Layout::new(1, 2, 2).offset(2)];
/// let plan = gpu.plan_cholesky_in_place::<f32>(groups, Triangle::Lower)?;
///
/// let (a, status) = (gpu.upload(&[4.0_f32, -1.0, 4.0, 2.0, 2.0, 2.0])?, gpu.buffer::<i32>(3)?);
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// plan.record(&mut encoder, &a, &status)?;
/// gpu.queue().submit([encoder.finish()]);
///
/// assert_eq!(gpu.read_blocking::<i32>(&status)?, [0, 1, 0]);
/// assert_eq!(gpu.read_blocking::<f32>(&a)?[2..], [2.0, 0.0, 1.0, 1.0]);
/// # Ok::<(), manymat::Error>(())
/// ```
pub trait Groups: AsRef<[Layout]> {}

impl<T: AsRef<[Layout]>> Groups for T {}

impl AsRef<[Layout]> for Layout {
    fn as_ref(&self) -> &[Layout] {
        std::slice::from_ref(self)
    }
}

/// Rows of `width` values, packed from the start of a buffer, and how they are cut into segments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SegmentLayout {
    pub(crate) rows: usize,
    pub(crate) width: usize,
    pub(crate) cut: Cut,
    pub(crate) indices: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cut {
    Offsets { segments: usize },
    Keys { segments: usize },
    Fixed { length: usize },
}

impl SegmentLayout {
    /// A buffer of `segments + 1` `u32` offsets cuts the rows, as in
    /// [`Segments::offsets`](crate::Segments::offsets).
    pub fn offsets(rows: usize, width: usize, segments: usize) -> Self {
        Self { rows, width, cut: Cut::Offsets { segments }, indices: None }
    }

    /// A buffer of one `u32` key a row, which never fall, says to which of the `segments` each
    /// belongs, as in [`Segments::keys`](crate::Segments::keys).
    pub fn keys(rows: usize, width: usize, segments: usize) -> Self {
        Self { rows, width, cut: Cut::Keys { segments }, indices: None }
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
    pub(crate) fn positions(&self) -> usize {
        self.indices.unwrap_or(self.rows)
    }

    pub(crate) fn segments(&self) -> Result<usize> {
        match self.cut {
            Cut::Offsets { segments } | Cut::Keys { segments } => Ok(segments),
            Cut::Fixed { length } => fixed_segments(self.positions(), length),
        }
    }
}
