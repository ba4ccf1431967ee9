//! The steps that factor panels, and solve with their triangles.

use super::{Batch, Builder, PANEL, Step, tuning};
use crate::{SUBGROUP, View};

impl Batch<'_> {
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
