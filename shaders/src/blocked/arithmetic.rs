//! The steps that factor panels and update the rest.

use super::{Batch, Builder, PANEL, Step, tuning};
use crate::tuning::blocked::Sums;
use crate::{SUBGROUP, Target, View};

/// Which entries of a product's operand are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// All.
    Full,
    /// Those below the diagonal, which is ones.
    UnitLower,
    /// Those above it.
    UnitUpper,
    /// For a B whose first columns are the adjoint of A: those as for `UnitLower`, and all of the others.
    Augmented,
}

/// What a product does to C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Update {
    Set,
    Subtract,
}

/// A·B, into C.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Product {
    pub a: (View, Kind),
    pub b: (View, Kind),
    pub c: View,
    pub update: Update,
    /// The pieces that each sum is cut into. C has the rows of A for each.
    pub slices: u32,
    /// Whether only the lower triangle of C is written.
    pub lower: bool,
}

impl Product {
    /// Of full matrices, in one slice.
    pub fn new(a: View, b: View, c: View, update: Update) -> Self {
        Self { a: (a, Kind::Full), b: (b, Kind::Full), c, update, slices: 1, lower: false }
    }
}

impl Builder {
    fn tiled(self, target: &Target, tuned: tuning::Product) -> Self {
        (self.with("down", tuned.down).with("across", tuned.across))
            .with("tall", tuned.tall)
            .with("wide", tuned.wide)
            .with("depth", tuned.depth)
            .with("has_interior", tuned.has_interior)
            .within(target, tuned.registers)
            .tuned(tuned)
    }
}

impl Batch<'_> {
    /// Multiplies.
    pub fn product(self, product: Product) -> Step {
        self.checked_product(product, None)
    }

    /// Multiplies, and records in any `state` whether an operand or C is not finite.
    pub fn checked_product(self, product: Product, state: Option<View>) -> Step {
        let Product { mut a, mut b, mut c, update, slices, lower } = product;
        // The kernel's lanes run along the rows of C.
        let swapped = !c.lies_by_rows() && slices == 1 && !lower && b.1 != Kind::Augmented;
        if swapped {
            let transposed = |(view, kind): (View, Kind)| match kind {
                Kind::Full | Kind::Augmented => (view.transposed(), kind),
                Kind::UnitLower => (view.transposed(), Kind::UnitUpper),
                Kind::UnitUpper => (view.transposed(), Kind::UnitLower),
            };
            (a, b, c) = (transposed(b), transposed(a), c.transposed());
        }
        let (rows, columns, depth) = (a.0.rows, b.0.cols, a.0.cols);
        let sums = match update {
            _ if [a.1, b.1] != [Kind::Full; 2] => Sums::Reflectors,
            Update::Set if depth >= 64 => Sums::Long,
            _ => Sums::Other,
        };
        let is_plain = sums == Sums::Long && slices == 1 && !lower;
        if let Some(step) = is_plain.then(|| self.product_of_packs([a.0, b.0, c], state)).flatten()
        {
            return step;
        }
        let tuned = tuning::product(self.target, self.scalar, [rows, columns, depth], sums);
        let (height, width) = (tuned.down * tuned.tall, 4 * tuned.wide * tuned.across);
        let slice_depth = depth.div_ceil(slices);
        (self.builder("blocked/product.wgsl", tuned.down * tuned.across).named("update", update))
            .tiled(self.target, tuned)
            .with("checks", state.is_some())
            // The order of complex factors shows in the rounding, which no layout may change.
            .with("swapped", swapped && self.scalar.is_complex())
            .named("a_kind", a.1)
            .named("b_kind", b.1)
            .with("a_along_k", a.0.lies_by_rows())
            .with("b_along_k", !b.0.lies_by_rows())
            .read("a", a.0)
            .read("b", b.0)
            .write("c", c)
            .write("state", state)
            .number("rows", rows)
            .number("columns", columns)
            .number("depth", depth)
            .number("slices", slices)
            .number("slice_depth", slice_depth)
            .number("lower", lower)
            .groups(
                slices * rows.div_ceil(height) * columns.div_ceil(width),
                u64::from(height * width) * u64::from(slice_depth.max(16)),
            )
    }

    /// The step for matrices that are whole tiles in aligned packs, if these are.
    fn product_of_packs(self, [a, b, c]: [View; 3], state: Option<View>) -> Option<Step> {
        let sides @ [rows, columns, depth] = [a.rows, b.cols, a.cols];
        let tuned = tuning::product_of_packs(self.target, self.scalar, sides)?;
        let (height, width) = (tuned.down * tuned.tall, 4 * tuned.wide * tuned.across);
        let [a_packs, b_packs] =
            [a, b].map(|view| view.transposed_if(!view.lies_by_rows()).in_packs());
        let builder = self.builder("blocked/product_packs.wgsl", tuned.down * tuned.across);
        let step = (Builder { in_packs: true, ..builder }.tiled(self.target, tuned))
            .with("unrolled", tuning::UNROLLED)
            .with("checks", state.is_some())
            .with("a_along_k", a.lies_by_rows())
            .with("b_along_k", !b.lies_by_rows())
            .read("a", a_packs?)
            .read("b", b_packs?)
            .write("c", c.in_packs()?)
            .write("state", state)
            .number("rows", rows)
            .number("columns", columns)
            .number("depth", depth);
        Some(step.groups(
            rows / height * (columns / width),
            u64::from(height * width) * u64::from(depth),
        ))
    }

    /// Overwrites `b` with its solution by the lower triangle of `a`, of at most [`triangle`](Self::triangle) rows.
    pub fn substitute(self, a: View, unit: bool, b: View) -> Step {
        self.forward(if unit { "Unit" } else { "Divided" }, a, b, |builder| builder)
    }

    /// Turns the first slice of `y` = Vᴴ·C into the W of Qᴴ·C = C − V·W, where `gram` = Vᴴ·V. Both are
    /// sums of slices that are `slice_rows` apart. `tau` holds the conjugates of Q's.
    pub fn weigh(self, gram: View, tau: View, y: View, slices: u32, slice_rows: i32) -> Step {
        self.forward("Reflectors", gram, y, |builder| {
            builder
                .read("tau", tau)
                .number("slices", slices)
                .number("slice_rows", slice_rows as u32)
        })
    }

    fn forward(self, kind: &str, a: View, b: View, more: impl FnOnce(Builder) -> Builder) -> Step {
        let (size, order) =
            (2 * self.triangle(), if a.rows <= PANEL { PANEL } else { self.triangle() });
        let builder =
            self.builder("blocked/triangle.wgsl", size).with("kind", kind).with("order", order);
        (more(builder.read("a", a).write("b", b)).tuned(order))
            .number("order", a.rows)
            .number("columns", b.cols)
            .groups(b.cols.div_ceil(size), (size * order * order).into())
    }

    /// Factors the square `a` below the diagonal block that begins at column `first`, or with none all those blocks. Their
    /// order is [`triangle`](Self::triangle).
    pub fn cholesky_panel(self, a: View, first: Option<u32>, state: View) -> Step {
        let (order, tuned) = (self.triangle(), tuning::cholesky_panel(self.target, self.scalar));
        let below = |first: u32| (a.rows - first - order).div_ceil(tuned.size - order);
        let strips = first.map_or(a.rows.div_ceil(order), below);
        (self.builder("blocked/cholesky_panel.wgsl", tuned.size).with("order", order))
            .with("piece", tuned.piece)
            .with("phase", tuned.phase)
            .with("by_rows", a.lies_by_rows())
            .tuned(&tuned)
            .write("a", a)
            .write("state", state)
            .number("order", a.rows)
            .number("first", first.unwrap_or(0))
            .number("is_diagonal", first.is_none())
            .number("strips", strips)
            .groups(strips, (tuned.size * order * order).into())
    }

    /// The order of the last rows and columns of a square's QR, which a kernel in registers takes, if one does.
    pub fn qr_tail(self, n: u32) -> Option<u32> {
        Some(tuning::qr_tail(self.target, self.scalar)).filter(|tail| (1..n).contains(tail))
    }

    /// The rows and columns of the scratch that a panel of so many rows needs, if it is cut up.
    pub fn exchange(self, rows: u32) -> Option<(u32, u32)> {
        let tuned = tuning::panel(self.target, self.scalar, rows);
        let chunks = rows.div_ceil(tuned.teams * tuned.height);
        (chunks > 1).then_some((2 * chunks, 2 * PANEL + 1))
    }

    /// The steps that factor a panel of at most [`PANEL`] columns by reflections.
    pub fn qr_panel(self, a: View, tau: View, exchange: Option<View>) -> Vec<Step> {
        self.panel("blocked/qr_panel.wgsl", a, exchange, |builder| builder.write("tau", tau))
    }

    /// The steps that factor a panel into L and U. It begins at row `offset` of its matrix.
    pub fn lu_panel(
        self,
        a: View,
        offset: u32,
        pivots: View,
        state: View,
        exchange: Option<View>,
    ) -> Vec<Step> {
        let outputs = |builder: Builder| {
            builder.write("pivots", pivots).write("state", state).number("offset", offset)
        };
        let Some(tuned) = tuning::lu_panel_rows(self.target, self.scalar, a.rows) else {
            return self.panel("blocked/lu_panel.wgsl", a, exchange, outputs);
        };
        let step = outputs(self.builder("blocked/lu_panel_rows.wgsl", tuned.size).write("a", a))
            .with("width", PANEL)
            .with("piece", 64 / self.scalar.size())
            .with("slots", tuned.slots)
            .with("subgroups", tuned.size / SUBGROUP)
            .with("by_rows", a.lies_by_rows())
            .tuned(&tuned)
            .number("rows", a.rows)
            .number("columns", a.cols);
        vec![step.groups(1, (4 * a.rows * PANEL * PANEL).into())]
    }

    fn panel(
        self,
        template: &'static str,
        a: View,
        exchange: Option<View>,
        more: impl Fn(Builder) -> Builder,
    ) -> Vec<Step> {
        let tuned = tuning::panel(self.target, self.scalar, a.rows);
        let rows = tuned.teams * tuned.height;
        let step = |step: u32| {
            let builder = self.builder(template, tuned.teams * PANEL).with("width", PANEL);
            (more(builder.write("a", a).write("exchange", exchange)).with("teams", tuned.teams))
                .with("height", tuned.height)
                .with("top_rows", PANEL.div_ceil(tuned.teams).min(tuned.height))
                .with("chunked", exchange.is_some())
                .tuned((&tuned, exchange.is_some()))
                .number("rows", a.rows)
                .number("columns", a.cols)
                .number("step", step)
                .groups(a.rows.div_ceil(rows), (4 * rows * PANEL * PANEL).into())
        };
        (0..=if exchange.is_some() { a.cols } else { 0 }).map(step).collect()
    }
}
