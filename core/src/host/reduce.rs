//! Segmented reductions, means and covariances.

use crate::array::element_count;
use crate::backend::{Bounds, Segmented};
use crate::error::{ensure, error};
use crate::options::fixed_segments;
use crate::{Context, CovarianceOptions, Element, Extreme, Input, Real, Reduction, Result, Tensor};

/// How rows are cut into segments.
#[derive(Clone, Copy, Debug)]
pub struct Segments<'a> {
    bounds: Bounds<'a>,
    indices: Option<&'a [u32]>,
}

impl<'a> Segments<'a> {
    /// Segment s is the rows `offsets[s]..offsets[s + 1]`. Offsets never fall; rows before the
    /// first and after the last belong to no segment.
    pub fn offsets(offsets: &'a [u32]) -> Self {
        Self { bounds: Bounds::Offsets(offsets), indices: None }
    }

    /// Every segment is `length` rows long, which must divide the number of rows.
    pub fn fixed(length: usize) -> Self {
        Self { bounds: Bounds::Fixed(length), indices: None }
    }

    /// Cuts `indices` into segments instead, each entry standing for the row that it names: the
    /// neighbours of each point, for instance.
    #[must_use]
    pub fn through(self, indices: &'a [u32]) -> Self {
        Self { indices: Some(indices), ..self }
    }

    /// Validates these segments of `values`.
    fn of<T: Element>(self, values: &'a Tensor<T>) -> Result<Segmented<'a>> {
        let (rows, width) = match *values.shape() {
            [rows] => (rows, 1),
            [rows, width] => (rows, width),
            ref shape => {
                Err(error!(Input, "expected values of shape (N) or (N, k), not {shape:?}"))?
            }
        };
        let Self { bounds, indices } = self;
        let (len, what) = indices.map_or((rows, "rows"), |indices| (indices.len(), "indices"));
        let segments = match bounds {
            Bounds::Offsets(offsets) => count_between(offsets, len, what)?,
            Bounds::Fixed(length) => fixed_segments(len, length)?,
        };
        for (at, &row) in indices.into_iter().flatten().enumerate() {
            ensure!((row as usize) < rows, Input, "index {at} is {row}, but there are {rows} rows");
        }
        element_count(&[segments, width])?;
        Ok(Segmented {
            data: &values.data,
            dtype: T::DTYPE,
            rows,
            width,
            segments,
            bounds,
            indices,
        })
    }
}

/// Validates offsets into `len` things, and counts the segments between them.
fn count_between(offsets: &[u32], len: usize, what: &str) -> Result<usize> {
    let (&last, starts) = offsets.split_last().ok_or_else(|| {
        error!(Input, "the offsets are empty: they need one entry more than there are segments")
    })?;
    for (at, pair) in offsets.windows(2).enumerate() {
        let (start, end) = (pair[0], pair[1]);
        ensure!(start <= end, Input, "the offsets fall from {start} to {end} at entry {}", at + 1);
    }
    ensure!(
        last as usize <= len,
        Input,
        "the offsets overrun the data: the last is {last}, but there are {len} {what}"
    );
    Ok(starts.len())
}

/// The mean and the covariance of each segment of rows of k values.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Covariance<T: Real> {
    /// Shape `(segments, k)`.
    pub means: Tensor<T>,
    /// Shape `(segments, k, k)`, exactly symmetric.
    pub matrices: Tensor<T>,
}

impl Context {
    /// Reduces each segment of `values`: shape `(N)` gives `(segments)`, and `(N, k)` gives
    /// `(segments, k)`, each column by itself.
    ///
    /// ```
    /// use manymat::{Context, Reduction, Segments};
    ///
    /// let context = Context::gpu_blocking()?;
    /// let values: &[i32] = &[1, 2, 3, 4, 5];
    /// let sums = context.reduce(values, Segments::offsets(&[0, 2, 2, 5]), Reduction::Sum)?;
    /// assert_eq!(sums.read_blocking()?.data(), [3, 0, 12]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn reduce<'a, T: Element>(
        &self,
        values: impl Into<Input<'a, T>>,
        segments: Segments,
        reduction: Reduction,
    ) -> Result<Tensor<T>> {
        reduction.validate(T::DTYPE)?;
        let values = self.upload(values)?;
        let input = segments.of(&values)?;
        let data = self.backend.reduce(input, reduction)?;
        Ok(self.tensor(data, &[input.segments], &values.shape()[1..]))
    }

    /// The row of `values` that holds each segment's extreme, or −1 for an empty segment. Shapes
    /// are as for [`reduce`](Self::reduce).
    #[doc(alias = "argmin", alias = "argmax")]
    pub fn arg_reduce<'a, T: Element>(
        &self,
        values: impl Into<Input<'a, T>>,
        segments: Segments,
        extreme: Extreme,
    ) -> Result<Tensor<i32>> {
        let values = self.upload(values)?;
        let input = segments.of(&values)?;
        let rows = input.rows;
        ensure!(i32::try_from(rows).is_ok(), Input, "an i32 cannot index {rows} rows");
        let data = self.backend.arg_reduce(input, extreme)?;
        Ok(self.tensor(data, &[input.segments], &values.shape()[1..]))
    }

    /// The mean and the covariance of each segment of `rows`, of shape `(N, k)`. Each segment is
    /// centred first, so distance from the origin costs no accuracy.
    pub fn covariance<'a, T: Real>(
        &self,
        rows: impl Into<Input<'a, T>>,
        segments: Segments,
        options: &CovarianceOptions,
    ) -> Result<Covariance<T>> {
        let rows = self.upload(rows)?;
        let input = segments.of(&rows)?;
        let Segmented { segments, width, .. } = input;
        element_count(&[segments, width, width])?;
        let [means, matrices] = self.backend.covariance(input, options)?;
        Ok(Covariance {
            means: self.tensor(means, &[segments], &[width]),
            matrices: self.tensor(matrices, &[segments], &[width, width]),
        })
    }
}
