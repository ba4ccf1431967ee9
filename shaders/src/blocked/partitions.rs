//! The steps for long tridiagonal systems. `shared/partitions.wgsl` explains links and runs.

use super::{Batch, Builder, Step};
use crate::View;
use crate::tuning::general::run_of_links;

/// One level of the reduction of the systems whose solutions are `x`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Links {
    pub x: View,
    /// How many links of the first level each of this one stands for.
    pub span: u32,
    /// The pivot rows of each run, and the link that it becomes.
    pub pivots: View,
    pub merged: View,
    pub state: View,
}

impl Batch<'_> {
    /// The links in a run.
    pub fn run_of_links(self) -> u32 {
        run_of_links(self.target)
    }

    fn on_runs(self, builder: Builder, Links { x, span, merged, state, .. }: Links) -> Step {
        (builder.with("run", self.run_of_links()).write("state", state))
            .number("order", x.rows)
            .number("sides", x.cols)
            .number("links", x.rows.div_ceil(2).div_ceil(span))
            .number("span", span)
            .lanes(merged.cols, 256 * self.run_of_links())
    }

    /// Merges the links of the level before, or at the first those of the three diagonals and B.
    pub fn merge_links(self, level: Links, from: &[View]) -> Step {
        let names: &[_] =
            if from.len() > 1 { &["lower", "diagonal", "upper", "b"] } else { &["links"] };
        let builder = self.flat("blocked/merge_links.wgsl").with("from_band", from.len() > 1);
        let builder =
            names.iter().zip(from).fold(builder, |builder, (name, &view)| builder.read(name, view));
        self.on_runs(builder.write("pivots", level.pivots).write("merged", level.merged), level)
    }

    /// Finds the unknowns that this level has eliminated.
    pub fn solve_links(self, level: Links) -> Step {
        let builder = self.flat("blocked/solve_links.wgsl").write("x", level.x);
        self.on_runs(builder.read("pivots", level.pivots).read("merged", level.merged), level)
    }
}
