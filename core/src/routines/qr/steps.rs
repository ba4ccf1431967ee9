//! Householder QR. In blocks, each block of reflectors V is applied as C − V·W.

use manymat_shaders::blocked::{
    Band, Kind, PANEL, Pass, Product, STATE_WORDS, Scaling, Source, TallReport, TallUse, Update,
};
use manymat_shaders::{self as shaders, Family, Reflected, Report, Scalar, View};

use crate::plan::Planner;

/// Vᴴ·C is summed in slices of this many rows, and those in a tree with so many branches. Rounding errors
/// that grew with the length of a sum would hide dependent columns from least squares. A small block has
/// shorter slices, so that it has more workgroups.
const SLICE: u32 = 256;
const BRANCHES: u32 = 32;

/// Reflectors in the columns of `factors`, whose leading 1 lies `offset` rows below the diagonal.
#[derive(Clone, Copy)]
pub struct Reflectors {
    pub factors: View,
    pub tau: View,
    pub offset: u32,
}

impl Planner<'_> {
    pub(crate) fn qr(&mut self, a: View, factors: View, tau: View, status: View) {
        if a.is_empty() {
            return self.succeed(status);
        }
        if self.batch.is_tall(a, TallUse::Qr) {
            return self
                .run(|batch| batch.tall_qr(a, Some([factors, tau]), TallReport::Status(status)));
        }
        if self.holds(Family::Qr, &[a]) {
            return self.qr_in_registers(a, [factors, tau], (Report::Status, status));
        }
        let state = self.qr_in_blocks(a, [factors, tau], Scaling::Columns);
        self.copy_out(Pass::in_place(tau, Scaling::None), state);
        self.report(state, status);
    }

    /// Factors `a` with each column shifted to between 1 and 2, and gives the state that holds their ranges.
    pub(crate) fn qr_of_unit_columns(&mut self, a: View, factors: View, tau: View) -> View {
        if !self.holds(Family::Qr, &[a]) {
            return self.qr_in_blocks(a, [factors, tau], Scaling::ColumnsFromUnit);
        }
        let state = self.scratch_of(Scalar::U32, 1, STATE_WORDS + 2 * a.cols);
        self.qr_in_registers(a, [factors, tau], (Report::State, state));
        state
    }

    fn qr_in_registers(
        &mut self,
        a: View,
        [factors, tau]: [View; 2],
        (report, to): (Report, View),
    ) {
        let a = (a != factors).then_some(a);
        let views = [
            ("a", a),
            ("factors", Some(factors)),
            ("tau", Some(tau)),
            ("status", Some(to)),
            ("state", Some(to)),
        ];
        self.run_whole(&views, &[], |target, scalar| {
            let a = a.map(|a| a.shape());
            shaders::qr_factor(target, scalar, a, factors.shape(), tau.shape(), report)
        });
    }

    /// Gives the state. R is copied out by `scaling`.
    fn qr_in_blocks(&mut self, a: View, [factors, tau]: [View; 2], scaling: Scaling) -> View {
        let state = self.column_state(a.cols);
        self.scale_columns(a, factors, Scaling::Columns, state);
        let tail = self.batch.qr_tail(a.rows).filter(|_| a.rows == a.cols);
        let [first, last] = tau.split_cols(tau.cols - tail.unwrap_or(0));
        self.factor_qr(factors, first, self.batch.triangle(), state);
        if let Some(tail) = tail {
            self.without_status(|planner, status| {
                let corner = factors.rows(first.cols..a.rows).cols(first.cols..a.cols);
                let [packed, own] = [tail, 1].map(|rows| planner.matrix(rows, tail));
                planner.copy_unscaled(corner, packed, state);
                planner.qr_in_registers(packed, [packed, own], (Report::Status, status));
                planner.copy_unscaled(packed, corner, state);
                planner.copy_unscaled(own, last, state);
            });
        }
        let band = Band::triangle(false, false);
        self.copy_out(Pass { band, keep: true, ..Pass::in_place(factors, scaling) }, state);
        state
    }

    /// Factors blocks of `width` columns from left to right, and a block that is no panel likewise.
    fn factor_qr(&mut self, a: View, tau: View, width: u32, state: View) {
        for first in (0..tau.cols).step_by(width as usize) {
            let end = tau.cols.min(first + width);
            let (lower, tau) = (a.rows(first..a.rows), tau.cols(first..end));
            let [block, rest] = lower.cols(first..a.cols).split_cols(end - first);
            if block.cols > PANEL {
                self.factor_qr(block, tau, PANEL, state);
            } else {
                self.with_exchange(block, |planner, exchange| {
                    planner.run_all(|batch| batch.qr_panel(block, tau, exchange));
                });
            }
            if !rest.is_empty() {
                self.reflect(block, tau, rest, true, Some(lower.cols(first..a.cols)), state);
            }
        }
    }

    /// Multiplies `c` in place by the Q of one block of reflectors, or by Qᴴ. If `c` lies right after them, `both` is
    /// the view of the two.
    fn reflect(
        &mut self,
        v: View,
        tau: View,
        c: View,
        adjoint: bool,
        both: Option<View>,
        state: View,
    ) {
        self.with_scratch_scope(|planner| {
            let is_small = v.cols <= PANEL && v.rows <= 2 * SLICE;
            let (width, least) =
                (v.cols, v.rows.div_ceil(if is_small { SLICE / 2 } else { SLICE }));
            let mut slices =
                least.next_multiple_of(BRANCHES.pow((least - 1).max(1).ilog(BRANCHES)));
            let mut sums = planner.matrix(slices * width, width + c.cols);
            let [gram, y] = sums.split_cols(width);
            let apart = vec![((v, Kind::UnitLower), gram), ((c, Kind::Full), y)];
            for (b, c) in both.map_or(apart, |both| vec![((both, Kind::Augmented), sums)]) {
                let a = (v.adjoint(), Kind::UnitUpper);
                planner.run(|batch| {
                    batch.product(Product { a, b, c, update: Update::Set, slices, lower: false })
                });
            }
            while slices > BRANCHES {
                slices /= BRANCHES;
                let fewer = planner.matrix(slices * width, sums.cols);
                planner.copy_in(Pass::new(Source::Summed(sums), fewer, Scaling::None), state);
                sums = fewer;
            }
            let [gram, w] = sums.rows(0..width).split_cols(width);
            planner.run(|batch| match adjoint {
                true => batch.weigh(gram, tau.conjugated_if(true), w, slices, width as i32),
                false => batch.weigh(
                    gram.reversed(),
                    tau.reversed(),
                    w.upside_down(),
                    slices,
                    -(width as i32),
                ),
            });
            let update = Product::new(v, w, c, Update::Subtract);
            planner.run(|batch| batch.product(Product { a: (v, Kind::UnitLower), ..update }));
        });
    }

    /// Multiplies from the left: `c` by Q or, if its flag is set, by Qᴴ; or else the identity by Q.
    /// `product` is not `c`.
    pub(crate) fn apply_q(
        &mut self,
        reflectors: Reflectors,
        c: Option<(View, bool)>,
        product: View,
        status: View,
    ) {
        if product.is_empty() {
            return self.succeed(status);
        }
        let Reflectors { factors, tau, offset } = reflectors;
        let tau = tau.cols(0..tau.cols.min(product.rows - offset));
        let reflectors = Reflectors { tau, ..reflectors };
        if c.is_none()
            && offset == 0
            && tau.cols == product.cols
            && self.batch.is_tall(product, TallUse::Qr)
        {
            return self
                .run(|batch| batch.tall_q([factors.cols(0..tau.cols), tau], product, status));
        }
        if self.holds(Family::Qr, &[product]) && product.rows > offset {
            return self.apply_in_registers(reflectors, c, product, (Report::Status, status));
        }
        let state = self.column_state(product.cols);
        self.scan(
            factors.rows(offset..factors.rows).cols(0..tau.cols),
            Band::triangle(true, true),
            state,
        );
        // A single entry has no reflector to show that its input was not finite.
        self.scan(
            if product.rows > offset { tau } else { factors.rows(0..1).cols(0..1) },
            Band::ALL,
            state,
        );
        self.apply_in_blocks(reflectors, c, product, state);
        let scaling = if c.is_some() { Scaling::Reflected } else { Scaling::None };
        self.copy_out(Pass::in_place(product, scaling), state);
        self.report(state, status);
    }

    /// Writes Qᴴ·`b` at the scale for reflections, and gives the state that holds the ranges of its columns.
    pub(crate) fn reflect_sides(&mut self, reflectors: Reflectors, b: View, product: View) -> View {
        if !self.holds(Family::Qr, &[product]) {
            let state = self.column_state(b.cols);
            self.apply_in_blocks(reflectors, Some((b, true)), product, state);
            return state;
        }
        let state = self.scratch_of(Scalar::U32, 1, STATE_WORDS + 2 * b.cols);
        self.apply_in_registers(reflectors, Some((b, true)), product, (Report::State, state));
        state
    }

    fn apply_in_registers(
        &mut self,
        Reflectors { factors, tau, offset }: Reflectors,
        c: Option<(View, bool)>,
        product: View,
        (report, to): (Report, View),
    ) {
        let reflected = match c {
            None => Reflected::Identity,
            Some((c, false)) => Reflected::ByQ(c.shape()),
            Some((c, true)) => Reflected::ByAdjoint(c.shape()),
        };
        let views = [
            ("factors", Some(factors.cols(0..tau.cols))),
            ("tau", Some(tau)),
            ("c", c.map(|(c, _)| c)),
            ("product", Some(product)),
            ("status", Some(to)),
            ("state", Some(to)),
        ];
        self.run_whole(&views, &[], |target, scalar| {
            let shapes = [factors.shape(), tau.shape()];
            shaders::qr_apply(target, scalar, shapes, offset, reflected, product.shape(), report)
        });
    }

    /// Leaves the product of a `c` at the scale for reflections.
    fn apply_in_blocks(
        &mut self,
        Reflectors { factors, tau, offset }: Reflectors,
        c: Option<(View, bool)>,
        product: View,
        state: View,
    ) {
        match c {
            Some((c, _)) => self.scale_columns(c, product, Scaling::Reflected, state),
            None => self.fill(product, Band::ALL, state),
        }
        let (width, adjoint) = (self.batch.triangle(), c.is_some_and(|c| c.1));
        let blocks = tau.cols.div_ceil(width);
        for turn in 0..blocks {
            let first = width * if adjoint { turn } else { blocks - 1 - turn };
            let (own, below) = (first..tau.cols.min(first + width), first + offset..product.rows);
            // Columns of the identity left of the block are zero in all of its rows.
            let part =
                product.rows(below.clone()).cols(if c.is_some() { 0 } else { first }..product.cols);
            let v = factors.rows(below).cols(own.clone());
            self.reflect(v, tau.cols(own), part, adjoint, None, state);
        }
    }

    pub(crate) fn form_r(&mut self, factors: View, r: View) {
        if r.is_empty() {
            return;
        }
        if self.holds(Family::Qr, &[r]) {
            let factors = factors.rows(0..r.rows);
            return self.run_whole(
                &[("factors", Some(factors)), ("r", Some(r))],
                &[],
                |target, scalar| shaders::qr_triangle(target, scalar, factors.shape(), r.shape()),
            );
        }
        // The corner is NaN if the member is not finite.
        let state = self.state(0);
        self.scan(factors.rows(0..1).cols(0..1), Band::ALL, state);
        let whole = Pass::new(Source::Plain(factors), r, Scaling::None);
        self.copy_out(Pass { band: Band::triangle(false, false), ..whole }, state);
    }
}
