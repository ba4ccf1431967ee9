//! The steps of norms, condition numbers and ranks.

use super::{Batch, Step};
use crate::View;

/// How moduli become one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Fold {
    Sum,
    Largest,
    Least,
    /// The root of the sum of their squares. It serves only `down`, with `Sum` across.
    Length,
}

impl Batch<'_> {
    /// Folds each tile of `a` down its columns, and then across. Infinities in the input are no overflow.
    pub fn fold(
        self,
        (a, reads_input): (View, bool),
        [down, across]: [Fold; 2],
        folded: View,
        status: Option<View>,
    ) -> Step {
        let [rows, cols] = [a.rows.div_ceil(folded.rows), a.cols.div_ceil(folded.cols)];
        let batch = Self { scalar: a.scalar, ..self };
        (batch.flat("blocked/fold.wgsl").named("down", down).named("across", across))
            .with("reports", status.is_some())
            .read("a", a)
            .write("folded", folded)
            .write("status", status)
            .number("rows", a.rows)
            .number("columns", a.cols)
            .number("tile_rows", rows)
            .number("tile_columns", cols)
            .number("reads_input", reads_input)
            .lanes(folded.rows * folded.cols, 16 * rows * cols)
    }

    /// Writes the product of two norms, or if it `divides` the quotient of two singular values.
    pub fn condition(
        self,
        [first, second]: [View; 2],
        divides: bool,
        condition: View,
        status: View,
    ) -> Step {
        let builder = self.real().flat("blocked/condition.wgsl").with("divides", divides);
        let builder = builder.read("first", first).read("second", second);
        builder.write("condition", condition).write("status", status).lanes(1, 8)
    }

    /// Counts the singular values over a cutoff, which may be a share of the largest.
    pub fn count_values(self, values: View, (cutoff, is_share): (f64, bool), rank: View) -> Step {
        (self.real().flat("blocked/count_values.wgsl").read("values", values).write("rank", rank))
            .float(self.scalar, cutoff)
            .number("is_share", is_share)
            .number("order", values.cols)
            .lanes(1, values.cols)
    }
}
