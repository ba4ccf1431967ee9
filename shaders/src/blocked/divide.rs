//! The steps of divide and conquer on a real tridiagonal matrix. `shared/secular.wgsl` says how a merge works.

use super::{Batch, Builder, Step, tuning};
use crate::View;

/// How a matrix is cut up, with padding to fill the last leaves.
#[derive(Clone, Copy, Debug)]
pub struct Leaves {
    /// The order of each, which is even.
    pub order: u32,
    /// A power of two, from 2 on.
    pub count: u32,
}

/// The operands of one level of merges. The first two have a row for each member, and the others are views of blocks.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    /// The member's state.
    pub state: View,
    /// A state with the range of its band.
    pub range: View,
    /// How many blocks a member has.
    pub blocks: u32,
    /// The entry of the band between the halves.
    pub cut: View,
    /// The statuses of the first two leaves.
    pub converged: View,
    /// The eigenvalues of the halves, and afterwards of the block.
    pub values: View,
    /// The vectors of the halves, one square below the other.
    pub vectors: View,
    /// Scratch of [`Merge::ROWS`] real rows.
    pub table: View,
    /// And of so many rows of `i32`.
    pub places: View,
}

impl Merge {
    /// Those of `table` and of `places`.
    pub const ROWS: [u32; 2] = [10, 4];
}

impl Batch<'_> {
    /// The leaves of a matrix of order n.
    pub fn leaves(self, n: u32) -> Leaves {
        let count = n.div_ceil(tuning::leaf(self.target)).next_power_of_two().max(2);
        Leaves { order: n.div_ceil(count).next_multiple_of(2), count }
    }

    /// Writes the `leaves` one below another, and for each the entry at the cut after it.
    pub fn tear(
        self,
        [diagonal, off_diagonal]: [View; 2],
        range: View,
        leaves: View,
        cuts: View,
    ) -> Step {
        (self
            .flat("blocked/tear.wgsl")
            .read("diagonal", diagonal)
            .read("off_diagonal", off_diagonal))
        .read("range", range)
        .write("leaves", leaves)
        .write("cuts", cuts)
        .number("order", diagonal.cols)
        .number("padded", leaves.rows)
        .number("leaf", leaves.cols)
        .lanes(leaves.rows, leaves.cols)
    }

    /// Raises negative `values` to zero. With the diagonals of two R, it also negates each column of a square where
    /// their signs differ.
    pub fn singular_pairs(self, values: View, signed: Option<([View; 2], View)>) -> Step {
        (self
            .flat("blocked/singular_pairs.wgsl")
            .with("vectors", signed.is_some())
            .write("values", values))
        .read("first", signed.map(|([first, _], _)| first))
        .read("second", signed.map(|([_, second], _)| second))
        .write("q", signed.map(|(_, q)| q))
        .number("order", values.cols)
        .lanes(values.cols * signed.map_or(1, |(_, q)| q.rows), 1)
    }

    /// The steps that find the eigenvalues of each block, and any `joined`: the square by which the vectors of its
    /// halves are to be multiplied.
    pub fn merge(self, merge: &Merge, joined: Option<View>) -> Vec<Step> {
        let Merge { state, range, blocks, cut, converged, values, vectors, table, places } = *merge;
        let n = values.cols;
        let sized = |builder: Builder| builder.number("order", n).number("blocks", blocks);
        let writing = |builder: Builder| {
            sized(builder.write("table", table).write("places", places).read("range", range))
        };
        let mut steps = vec![
            (writing(self.flat("blocked/merge_poles.wgsl"))
                .read("values", values)
                .read("vectors", vectors))
            .read("cut", cut)
            .lanes(n, 64),
            (writing(self.builder("blocked/deflate.wgsl", tuning::DEFLATE_SIZE)).read("cut", cut))
                .read("converged", converged)
                .write("state", state)
                .lanes(1, 256 * n),
            (sized(self.flat("blocked/secular_roots.wgsl"))
                .write("table", table)
                .read("places", places))
            .write("state", state)
            .lanes(n, 128 * n),
            writing(self.flat("blocked/secular_weights.wgsl"))
                .write("values", values)
                .lanes(n, 32 * n),
        ];
        steps.extend(joined.map(|joined| {
            let builder = sized(self.flat("blocked/secular_vectors.wgsl")).read("table", table);
            builder.read("places", places).write("joined", joined).lanes(n, 48 * n)
        }));
        steps
    }
}
