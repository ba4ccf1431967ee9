//! Sparse matrices, and their products with dense ones.

use std::sync::Arc;

use super::Csrmm;
use super::preparation::PatternStep;
use crate::backend::Output;
use crate::error::{ensure, error};
use crate::memory::zeroed;
use crate::plan::Limits;
use crate::plan::segments::{CsrTranspose, Schedule};
use crate::{Context, Dtype, Input, Pattern, Real, Reduction, Result, Segments, Tensor};

/// The host transposes fewer entries than this, which are not worth a dozen dispatches.
const FEWEST_TRANSPOSED: usize = 1 << 16;

/// A [`Pattern`] that stays with its back end. See [`Context::prepare`]. Clones share it.
#[derive(Clone, Debug)]
pub struct SparsePattern {
    shape: [usize; 2],
    offsets: Tensor<u32>,
    columns: Tensor<u32>,
    /// With its words, on a back end that runs programs.
    schedule: Option<(Arc<Schedule>, Tensor<u32>)>,
    order: Option<Order>,
}

/// Each entry's place among the values.
#[derive(Clone, Debug)]
enum Order {
    OnHost(Arc<Vec<u32>>),
    OnDevice(Tensor<u32>),
}

/// A sparse matrix that stays with its back end. It never changes; clones share it.
#[derive(Clone, Debug)]
pub struct SparseMatrix<T: Real> {
    pattern: SparsePattern,
    /// Row by row.
    values: Tensor<T>,
}

impl Context {
    /// Hands a pattern to the back end, which analyses it once for all the matrices and products that have it. For
    /// products with the transpose, see [`prepare_transposed`](Self::prepare_transposed).
    ///
    /// ```
    /// use manymat::{Context, Pattern};
    ///
    /// let context = Context::gpu_blocking()?;
    /// let pattern = Pattern::from_csr([2, 2], &[0, 2, 3], &[0, 1, 1])?;
    /// let (values, x): (&[f32], &[f32]) = (&[1.0, 2.0, 3.0], &[1.0, 10.0]);
    ///
    /// let a = context.prepare(&pattern)?.with_values(values)?;
    /// assert_eq!(a.multiply(x)?.read_blocking()?.data(), [21.0, 30.0]);
    /// let transposed = context.prepare(&pattern.transposed()?)?.with_values(values)?;
    /// assert_eq!(transposed.multiply(x)?.read_blocking()?.data(), [1.0, 32.0]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn prepare(&self, pattern: &Pattern) -> Result<SparsePattern> {
        let lists = [self.upload(pattern.offsets())?, self.upload(pattern.columns())?];
        let order = pattern.shared_order().map(Order::OnHost);
        self.analyse(pattern.shape(), lists, pattern.longest_row(), order)
    }

    /// [`prepare`](Self::prepare) of [`Pattern::transposed`], with the same results. On WGSL the device transposes
    /// a large pattern, which is far faster.
    pub fn prepare_transposed(&self, pattern: &Pattern) -> Result<SparsePattern> {
        let ([rows, cols], entries) = (pattern.shape(), pattern.columns().len());
        // The device then gathers the values too, from one binding.
        let fits = |limits: &&Limits| entries as u64 * 8 <= limits.binding_room();
        let limits = self.limits().filter(|_| entries >= FEWEST_TRANSPOSED).filter(fits);
        let Some(Ok(mut transpose)) =
            limits.map(|limits| CsrTranspose::new(limits, [rows, cols], entries))
        else {
            return self.prepare(&pattern.transposed()?);
        };
        (transpose.reordered, transpose.reports) = (pattern.order().is_some(), false);
        let [offsets, columns] = [self.upload(pattern.offsets())?, self.upload(pattern.columns())?];
        let order = pattern.order().map(|order| self.upload(order)).transpose()?;
        let inputs =
            [&offsets, &columns, order.as_ref().unwrap_or(&columns)].map(|list| list.0.as_row());
        let outputs = [("offsets", cols + 1), ("columns", entries), ("order", entries)];
        let made =
            self.run(&PatternStep::Transpose(transpose), &inputs, outputs.map(list).into())?;
        let [offsets, columns, order] = outputs.map(|(name, _)| made.tensor(name));
        self.analyse([cols, rows], [offsets, columns], entries, Some(Order::OnDevice(order)))
    }

    /// For a validated pattern, with no row longer than `longest_row`.
    fn analyse(
        &self,
        shape: [usize; 2],
        [offsets, columns]: [Tensor<u32>; 2],
        longest_row: usize,
        order: Option<Order>,
    ) -> Result<SparsePattern> {
        let sizes = [shape[0], columns.shape()[0], longest_row].map(|len| len as u64);
        let schedule = self.limits().map(|limits| Schedule::new(limits, sizes)).transpose()?;
        let write = |schedule: Arc<Schedule>| {
            let (step, words) = (PatternStep::Schedule(schedule.clone()), schedule.words());
            let made = self.run(&step, &[offsets.0.as_row()], vec![list(("schedule", words))])?;
            Ok((schedule, made.tensor("schedule")))
        };
        let schedule = schedule.flatten().map(Arc::new).map(write).transpose()?;
        Ok(SparsePattern { shape, offsets, columns, schedule, order })
    }
}

/// An output of so many `u32`.
fn list((name, len): (&'static str, usize)) -> Output {
    Output { name, dtype: Dtype::U32, shape: vec![len] }
}

impl SparsePattern {
    /// The matrix with these values: a vector with one for each entry, in the order in which the
    /// entries were given.
    pub fn with_values<'a, T: Real>(
        &self,
        values: impl Into<Input<'a, T>>,
    ) -> Result<SparseMatrix<T>> {
        let (context, values) = (self.columns.context(), values.into());
        let entries = self.columns.shape();
        let shape = values.shape();
        ensure!(shape == entries, Input, "expected values of shape {entries:?}, not {shape:?}");
        let values = match (&self.order, values.on_host()) {
            (None, _) => context.upload(values)?,
            (Some(Order::OnDevice(order)), _) => {
                context.reduce(values, Segments::fixed(1).through_tensor(order), Reduction::Sum)?
            }
            (Some(Order::OnHost(order)), None) => {
                context.reduce(values, Segments::fixed(1).through(order), Reduction::Sum)?
            }
            (Some(Order::OnHost(order)), Some(view)) => {
                let (given, mut picked) = (view.packed()?, zeroed::<T>(order.len())?);
                picked
                    .iter_mut()
                    .zip(order.iter())
                    .for_each(|(value, &at)| *value = given[at as usize]);
                context.upload(&picked[..])?
            }
        };
        Ok(SparseMatrix { pattern: self.clone(), values })
    }
}

impl<T: Real> SparseMatrix<T> {
    /// The rows and the columns.
    pub fn shape(&self) -> [usize; 2] {
        self.pattern.shape
    }

    /// A·B. For this m×n matrix, a B of shape `(n)` gives `(m)`, and `(n, k)` gives `(m, k)`.
    #[doc(alias = "spmm", alias = "spmv", alias = "csrmm", alias = "csrmv")]
    pub fn multiply<'a>(&self, b: impl Into<Input<'a, T>>) -> Result<Tensor<T>> {
        self.product(1.0, b.into(), None)
    }

    /// α·A·B + β·C, as a new array of C's shape. With β = 0, C may hold anything.
    pub fn multiply_add<'a>(
        &self,
        alpha: T,
        b: impl Into<Input<'a, T>>,
        beta: T,
        c: impl Into<Input<'a, T>>,
    ) -> Result<Tensor<T>> {
        let c = self.values.context().upload(c)?;
        self.product(alpha.into(), b.into(), Some((beta.into(), &c)))
    }

    fn product(
        &self,
        alpha: f64,
        b: Input<T>,
        addend: Option<(f64, &Tensor<T>)>,
    ) -> Result<Tensor<T>> {
        let (context, [m, n]) = (self.values.context(), self.shape());
        let b = context.upload(b)?.packed()?;
        let (cols, inner) = match b.shape() {
            &[rows] if rows == n => (1, &[][..]),
            shape @ &[rows, cols] if rows == n => (cols, &shape[1..]),
            shape => Err(error!(
                Input,
                "the sparse matrix is {m}×{n}, so B needs the shape ({n}) or ({n}, k), not {shape:?}"
            ))?,
        };
        let shape = [&[m], inner].concat();
        if let Some((_, c)) = addend {
            ensure!(c.shape() == shape, Input, "C needs the shape {shape:?}, not {:?}", c.shape());
        }
        let (beta, c) = addend.filter(|&(beta, _)| beta != 0.0).unzip();
        let (values, c) = (self.values.packed()?, c.map(Tensor::packed).transpose()?);
        let mut csrmm = Csrmm { rows: m, alpha, beta: beta.unwrap_or(0.0), schedule: None };
        let (b, SparsePattern { offsets, columns, .. }) =
            (b.0.as_matrices(1, [n, cols]), &self.pattern);
        let mut rows = offsets;
        if let Some(((schedule, words), limits)) =
            self.pattern.schedule.as_ref().zip(context.limits())
            && csrmm.layout(b, columns.shape()[0])?.takes_schedule(limits)
        {
            (csrmm.schedule, rows) = (Some(schedule.clone()), words);
        }
        let lists = [&rows.0, &columns.0, &values.0, &columns.0]
            .into_iter()
            .chain(c.as_ref().map(|c| &c.0));
        let inputs = Vec::from_iter([b].into_iter().chain(lists.map(|list| list.as_row())));
        Ok(context
            .run(&csrmm, &inputs, vec![Output { name: "c", dtype: T::DTYPE, shape }])?
            .tensor("c"))
    }
}
