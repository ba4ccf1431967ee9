//! The steps that reduce large matrices to a band, and diagonalise it.

use super::{Batch, Step, tuning};
use crate::View;
use crate::tuning::tall::TEAM;

/// The operands of some sweeps of the QR iteration on a bidiagonal matrix.
#[derive(Clone, Copy, Debug)]
pub struct Sweeps {
    /// The diagonal and, below it, the entries before it.
    pub band: View,
    /// How many sweeps: [`Batch::sweeps_at_once`].
    pub count: u32,
    /// If there are vectors, the rotations: a row of cosines and one of sines for each sweep and side.
    pub turns: Option<View>,
    /// With one word of their own, and one more for each sweep.
    pub state: View,
}

impl Batch<'_> {
    /// Applies the reflector of the column `x` to `c` from the left, and writes its β, τ and scale down
    /// the column `records`.
    pub fn reflect(self, x: View, c: View, records: View) -> Step {
        let (teams, width) = tuning::reflect(self.target, c.rows);
        let strips = c.cols.div_ceil(width).max(1);
        (self.builder("blocked/reflect.wgsl", teams * width).with("teams", teams))
            .with("depth", tuning::REFLECT_DEPTH)
            .tuned(teams)
            .read("x", x)
            .write("c", if c.is_empty() { x } else { c })
            .write("records", records)
            .number("rows", c.rows)
            .number("columns", c.cols)
            .number("strips", strips)
            .number("by_rows", c.lies_by_rows())
            .groups(strips, 16 * u64::from(c.rows) * u64::from(width))
    }

    /// Step k of the reduction of the whole Hermitian `a`, of which there are as many as it has rows. `pending` has
    /// four rows. With a `rest` it writes what is left to that instead.
    pub fn tridiagonalise(
        self,
        a: View,
        k: u32,
        [tau, pending]: [View; 2],
        rest: Option<View>,
    ) -> Step {
        let left = a.rows - k - u32::from(rest.is_none());
        let (lanes, rows) = tuning::tridiagonalise(self.target, self.scalar, left);
        let (teams, strips) = (lanes.div_ceil(TEAM), left.div_ceil(rows).max(1));
        (self
            .builder("blocked/tridiagonalise.wgsl", lanes)
            .with("lanes", lanes)
            .with("teams", teams))
        .with("rows", rows)
        .with("totals", rows + 1)
        .with("entries", (rows + 1) * (lanes + teams))
        .write("a", a)
        .write("tau", tau)
        .write("pending", pending)
        .with("hands_over", rest.is_some())
        .write("rest", rest)
        .number("order", a.rows)
        .number("step", k)
        .number("strips", strips)
        .groups(strips, 16 * u64::from(rows) * u64::from(left + 1))
    }

    /// The order of the last rows and columns of such a reduction, which a kernel in registers takes, if one does.
    pub fn tridiagonal_tail(self, n: u32) -> Option<u32> {
        Some(tuning::tridiagonal_tail(self.target, self.scalar))
            .filter(|tail| (2..n).contains(tail))
    }

    /// The sweeps of one step at order n.
    pub fn sweeps_at_once(self, n: u32) -> u32 {
        tuning::sweeps(self.target, n)
    }

    /// Finds the rotations of some sweeps. After the last such step, a member has converged or failed.
    pub fn sweeps(self, sweeps: &Sweeps, is_last: bool) -> Step {
        let n = sweeps.band.cols;
        (self
            .builder("blocked/sweeps.wgsl", tuning::SWEEPS_SIZE)
            .with("ahead", tuning::SWEEPS_AHEAD))
        .with("singular", true)
        .with("shears", false)
        .with("vectors", sweeps.turns.is_some())
        .write("band", sweeps.band)
        .write("rotations", sweeps.turns)
        .write("state", sweeps.state)
        .number("order", n)
        .number("sweeps", sweeps.count)
        .number("is_last", is_last)
        .lanes(1, 64 * sweeps.count * n)
    }

    /// Applies them to the rows of `z`, which holds one square below another for the sides.
    pub fn rotate(self, sweeps: &Sweeps, z: View) -> Step {
        let (n, size) = (z.cols, tuning::WAVE * tuning::WAVE);
        (self.builder("blocked/rotate.wgsl", size).with("wave", tuning::WAVE))
            .write("z", z)
            .read("rotations", sweeps.turns)
            .read("state", sweeps.state)
            .number("order", n)
            .number("sides", z.rows / n)
            .number("sweeps", sweeps.count)
            .groups(
                z.rows / n * n.div_ceil(size),
                u64::from(4 * sweeps.count * size) * u64::from(n),
            )
    }
}
