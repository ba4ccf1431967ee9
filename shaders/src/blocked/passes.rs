//! The steps before and after a routine's arithmetic: screening, scaling, swapping and reporting.

use super::{Batch, Builder, Step, tuning};
use crate::{Function, View};

/// The entries (i, j) whose i − j lies between two bounds.
#[derive(Clone, Copy, Debug)]
pub struct Band {
    bounds: [i32; 2],
    /// Whether the imaginary parts on the diagonal are left out.
    hermitian: bool,
}

impl Band {
    /// All entries.
    pub const ALL: Self = Self::between(i32::MIN, i32::MAX);

    /// No entry.
    pub const NONE: Self = Self::between(1, 0);

    /// The diagonal, and the entries just above it.
    pub const BIDIAGONAL: Self = Self::between(-1, 0);

    /// What is read of a Hermitian matrix: its lower triangle, and the real parts of its diagonal.
    pub const HERMITIAN: Self = Self { hermitian: true, ..Self::between(0, i32::MAX) };

    const fn between(lowest: i32, highest: i32) -> Self {
        Self { bounds: [lowest, highest], hermitian: false }
    }

    /// The lower triangle or else the upper, with the diagonal unless it is `strict`.
    pub fn triangle(lower: bool, strict: bool) -> Self {
        if lower {
            Self::between(strict.into(), i32::MAX)
        } else {
            Self::between(i32::MIN, -i32::from(strict))
        }
    }
}

/// What a copy reads.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// The identity.
    Identity,
    /// These matrices, which may be the ones that are written.
    Plain(View),
    /// The Hermitian matrices of which these hold the lower triangles.
    Mirrored(View),
    /// These matrices, whose columns go to the places that [`Batch::ranks`] gave. If they are `signed`,
    /// those of negative singular values are negated.
    #[expect(missing_docs)]
    Ranked { view: View, ranks: View, signed: bool },
    /// The vectors and β of the reflectors of these columns, from the records of [`Batch::reflect`].
    Reflectors(View, View),
    /// The sums of slices, which lie one below another.
    Summed(View),
}

/// By which power of two a copy scales on the way in. On the way out it divides by that.
#[derive(Clone, Copy, Debug)]
pub enum Scaling {
    /// By 1.
    None,
    /// Each matrix, as far as LU needs.
    Lu,
    /// Each matrix, as far as Cholesky needs.
    Cholesky,
    /// By the root of that, for a Cholesky factor.
    Root,
    /// Each matrix, for Jacobi.
    Symmetric,
    /// Each matrix, for a reduction to a band.
    Condensed,
    /// Each column, for the making of reflectors.
    Columns,
    /// Each column, to between 1 and 2.
    UnitColumns,
    /// Each column, from there to the scale of [`Columns`](Self::Columns).
    ColumnsFromUnit,
    /// Each column, to be reflected.
    Reflected,
    /// Each column, as an earlier step has recorded in the place of its range.
    Recorded,
    /// Each right-hand side, for a product of `power` triangles whose pivots have been recorded. If it
    /// `was_shifted`, that was for LU with one, and for Cholesky with two.
    #[expect(missing_docs)]
    Sides { power: u32, was_shifted: bool },
}

/// A copy.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// What it reads.
    pub source: Source,
    /// What it writes.
    pub to: View,
    /// How it scales.
    pub scaling: Scaling,
    /// The entries that it scales.
    pub band: Band,
    /// Whether the others are copied as they are. If not, they become zeros.
    pub keep: bool,
}

impl Pass {
    /// Of whole matrices.
    pub fn new(source: Source, to: View, scaling: Scaling) -> Self {
        Self { source, to, scaling, band: Band::ALL, keep: false }
    }

    /// Of whole matrices onto themselves.
    pub fn in_place(view: View, scaling: Scaling) -> Self {
        Self::new(Source::Plain(view), view, scaling)
    }
}

fn in_column_chunks(builder: Builder, view: View, band: Band, depth: u32) -> Step {
    (builder.with("depth", depth).number("rows", view.rows).number("columns", view.cols))
        .number("lowest", band.bounds[0] as u32)
        .number("highest", band.bounds[1] as u32)
        .number("hermitian", band.hermitian)
        .lanes(view.rows.div_ceil(depth) * view.cols, depth)
}

impl Batch<'_> {
    /// Sets a row of words to zero.
    pub fn clear(self, state: View) -> Step {
        let builder = self.flat("blocked/clear.wgsl").write("state", state);
        builder.number("words", state.cols).lanes(state.cols, 1)
    }

    /// Records the range of a band of `a`, or of each of its columns.
    pub fn scan(self, a: View, band: Band, by_column: bool, state: View) -> Step {
        let builder = self.flat("blocked/scan.wgsl").read("a", a).write("state", state);
        in_column_chunks(builder.number("by_column", by_column), a, band, tuning::SCAN_DEPTH)
    }

    /// Copies on the way in, or on the way `out`, where it also records an overflow.
    pub fn copy(self, pass: Pass, out: bool, state: View) -> Step {
        let (source, a, beside) = match pass.source {
            Source::Identity => ("Identity", None, None),
            Source::Plain(a) => ("Plain", Some(a), None),
            Source::Mirrored(a) => ("Mirrored", Some(a), None),
            Source::Ranked { view, ranks, .. } => ("Ranked", Some(view), Some(ranks)),
            Source::Reflectors(a, records) => ("Reflectors", Some(a), Some(records)),
            Source::Summed(a) => ("Summed", Some(a), None),
        };
        let batch = Self { scalar: pass.to.scalar, ..self };
        let builder = (batch.flat("blocked/copy.wgsl").with("source", source).with("out", out))
            .read("a", a)
            .read(if source == "Ranked" { "ranks" } else { "records" }, beside)
            .write("b", pass.to)
            .number("keep", pass.keep)
            .number("negates", matches!(pass.source, Source::Ranked { signed: true, .. }))
            .number("source_rows", a.map_or(0, |a| a.rows));
        let builder =
            if out { builder.write("state", state) } else { builder.read("state", state) };
        let builder = match pass.scaling {
            Scaling::Sides { power, was_shifted } => (builder.with("scaling", "Sides"))
                .number("power", power)
                .number("was_shifted", was_shifted),
            other => builder.named("scaling", other),
        };
        let depth = match pass.scaling {
            Scaling::Root => tuning::FILL_DEPTH,
            _ => tuning::COPY_DEPTH,
        };
        in_column_chunks(builder.with("held", tuning::COPY_DEPTH), pass.to, pass.band, depth)
    }

    /// Writes the status that follows from the state, and from the `inner` one of an iteration.
    pub fn status(self, state: View, inner: Option<View>, status: View) -> Step {
        let builder = self.flat("blocked/status.wgsl").with("nested", inner.is_some());
        let builder = builder.with("ranked", false);
        builder.read("state", state).read("inner", inner).write("status", status).lanes(1, 1)
    }

    /// The same for a `result` that is complete unless its input was not finite, when it becomes NaN.
    pub fn finish(self, result: View, state: View, status: View) -> Step {
        let lanes = (result.rows * result.cols).div_ceil(tuning::FILL_DEPTH);
        (self.flat("blocked/finish.wgsl").write("result", result).read("state", state))
            .write("status", status)
            .number("rows", result.rows)
            .number("columns", result.cols)
            .number("lanes", lanes)
            .lanes(lanes, tuning::FILL_DEPTH)
    }

    /// Lets a status of success give way to a `later` step's.
    pub fn next_status(self, later: View, status: View) -> Step {
        self.flat("blocked/next_status.wgsl")
            .read("later", later)
            .write("status", status)
            .lanes(1, 1)
    }

    /// Multiplies the eigenvectors of `a` by a function of their values, and records any failure.
    pub fn weigh_vectors(
        self,
        function: Function,
        [a, values, vectors]: [View; 3],
        weighted: View,
        state: View,
    ) -> Step {
        (self.flat("blocked/weigh_vectors.wgsl").with("function", function.name()))
            .read("a", a)
            .read("values", values)
            .read("vectors", vectors)
            .write("weighted", weighted)
            .write("state", state)
            .float(self.scalar, function.number())
            .number("order", a.rows)
            .lanes(a.rows * a.rows, 64)
    }

    /// Ranks a row of eigenvalues or `singular` values. After Jacobi it also raises a word to the largest
    /// magnitude off the diagonal of a matrix.
    pub fn ranks(self, values: View, singular: bool, ranks: View, left: Option<[View; 2]>) -> Step {
        (self.flat("blocked/ranks.wgsl").with("singular", singular).with("jacobi", left.is_some()))
            .read("values", values)
            .write("ranks", ranks)
            .read("a", left.map(|[a, _]| a))
            .write("largest_off", left.map(|[_, word]| word))
            .number("order", values.cols)
            .lanes(values.cols, 4 * values.cols)
    }

    /// Records the range of the diagonal of `a`, and its first zero.
    pub fn diagonal(self, a: View, state: View) -> Step {
        let builder = self.flat("blocked/diagonal.wgsl").read("a", a).write("state", state);
        builder.number("order", a.cols).lanes(a.cols, 1)
    }

    /// Writes the value, sign, logarithm and status of the determinant of packed LU factors. With
    /// `state` they are those of a matrix that was shifted.
    pub fn determinant(
        self,
        a: View,
        pivots: View,
        state: Option<View>,
        outputs: [View; 4],
    ) -> Step {
        let builder = self.flat("blocked/determinant.wgsl").with("was_shifted", state.is_some());
        let builder = builder.read("a", a).read("pivots", pivots).read("state", state);
        let outputs = ["value", "signs", "log_abs", "status"].into_iter().zip(outputs);
        let builder = outputs.fold(builder, |builder, (name, view)| builder.write(name, view));
        builder.number("order", a.rows).lanes(1, a.rows.max(1))
    }

    /// Swaps the `rows` of `a` with those that their pivots name, but not in the columns of `gap`.
    pub fn swap(
        self,
        a: View,
        pivots: View,
        rows: std::ops::Range<u32>,
        gap: std::ops::Range<u32>,
        reverse: bool,
    ) -> Step {
        let (columns, size) =
            (a.cols - gap.len() as u32, tuning::swap_size(self.target, self.scalar));
        (self.builder("blocked/swap.wgsl", size).write("a", a).read("pivots", pivots))
            .number("rows", a.rows)
            .number("columns", columns)
            .number("first", rows.start)
            .number("end", rows.end)
            .number("gap_start", gap.start)
            .number("gap", gap.len() as u32)
            .number("reverse", reverse)
            .groups(columns.div_ceil(size), u64::from(16 * size) * rows.len() as u64)
    }
}
