//! The steps that find the rank of a least-squares problem, and its solution of least norm.

use super::{Batch, Builder, Step, tuning};
use crate::{Scalar, View};

/// What takes the place of an n×n R, for the members that need it.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub enum Basis {
    /// As `shared/basis.wgsl` lays them out: 2n + 2 rows of entries, and 3 of `i32`.
    Pivoted { columns: View, keys: View },
    /// R = U·Σ·Vᴴ, and the status of that decomposition.
    Singular { u: View, values: View, v: View, status: View },
}

/// The operands of `blocked/least_norm.wgsl`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct LeastNorm {
    pub basis: Basis,
    /// The state of the matrix.
    pub matrix: View,
    pub adjoint: bool,
    /// X, or for the adjoint B.
    pub outer: View,
    pub unknowns: View,
    pub terms: View,
    /// The state of the right-hand sides.
    pub state: View,
    /// The ranks, if only the members that those mark as pending are to be solved.
    pub pending: Option<View>,
}

impl Builder {
    fn among(self, pending: Option<View>) -> Self {
        self.with("pending", pending.is_some()).read("rank", pending)
    }
}

impl Batch<'_> {
    /// The word of `shared/scalar.wgsl` for a number.
    pub(super) fn word_of(self, number: f64) -> u32 {
        match self.scalar.real() {
            Scalar::F32 => (number as f32).to_bits(),
            _ => (number.to_bits() >> 32) as u32,
        }
    }

    fn rank_test(self, matrix: View, n: u32, cutoff: f64, singular: bool) -> Builder {
        (self.flat("blocked/rank_test.wgsl").with("singular", singular).write("matrix", matrix))
            .number("order", n)
            .number("cutoff", self.word_of(cutoff))
    }

    /// The order up to which a triangle's rank is tested in registers.
    pub fn tested_order(self) -> u32 {
        tuning::tested_order(self.scalar)
    }

    /// Records which members may not have full rank.
    pub fn test_rank(self, r: View, inverse: View, cutoff: f64, matrix: View) -> Step {
        let builder = self.rank_test(matrix, r.cols, cutoff, false);
        builder.read("r", r).read("r_inverse", inverse).lanes(r.cols, 2 * r.cols)
    }

    /// The same without an inverse, for at most [`tested_order`](Self::tested_order) columns.
    pub fn test_triangle(self, r: View, cutoff: f64, matrix: View) -> Step {
        let order = r.cols.next_power_of_two().max(4);
        let builder = self.builder("blocked/rank_triangle.wgsl", tuning::RANK_SIZE);
        (builder.with("singular", false).with("order", order).tuned(order))
            .read("r", r)
            .write("matrix", matrix)
            .number("order", r.cols)
            .number("cutoff", self.word_of(cutoff))
            .lanes(order, order * order)
    }

    /// Records how many singular values are at most `rcond` times the largest.
    pub fn count_singular_values(self, values: View, rcond: f64, matrix: View) -> Step {
        let builder = self.real().rank_test(matrix, values.cols, rcond, true);
        builder.read("values", values).lanes(values.cols, 1)
    }

    /// The steps that make the pivoted basis of each member that may be rank-deficient, among those that are `pending`.
    pub fn rank_basis(
        self,
        r: View,
        [columns, keys]: [View; 2],
        cutoff: f64,
        matrix: View,
        pending: Option<View>,
    ) -> Vec<Step> {
        let (n, most) = (r.cols, tuning::most_iterations(self.target));
        let size = tuning::basis_size(self.target, n);
        // Few members are pending, so the fewer lanes that find that out, the better.
        let lanes =
            if pending.is_some() { n.div_ceil(tuning::COLUMNS_OF_A_LANE) } else { n.min(size) }
                .min(size);
        let iterations = |strips: u32| n + (3 * n + 8) * n.div_ceil(lanes * strips);
        let (strips, phases) = match iterations(1) {
            each if each <= most => (1, most / each),
            _ => (n.div_ceil(lanes), 1),
        };
        let groups = super::Groups { items: 1, together: size / lanes, strips };
        let step = |first: u32| {
            let end = (first + phases).min(n + 1);
            (self.builder("blocked/rank_basis.wgsl", size).with("singular", false))
                .among(pending)
                .write("r", r)
                .write("basis", columns)
                .write("keys", keys)
                .write("matrix", matrix)
                .number("order", n)
                .number("cutoff", self.word_of(cutoff))
                .number("lanes", lanes)
                .number("strips", strips)
                .number("first", first)
                .number("end", end)
                .finish(groups, u64::from(size * (end - first)) * u64::from(iterations(strips)))
        };
        (0..=n).step_by(phases as usize).map(step).collect()
    }

    /// The steps that solve with the basis, and undo the scaling of the columns.
    pub fn least_norm(self, operands: &LeastNorm) -> Vec<Step> {
        self.least_norm_steps(operands, None, None)
    }

    /// All steps for the members that are pending: their basis from `r` and the cutoff, their solutions and their reports. Few
    /// members are, so it is the number of dispatches that costs time.
    pub fn solve_pending(
        self,
        operands: &LeastNorm,
        (r, cutoff): (View, f64),
        reports: [View; 2],
    ) -> Vec<Step> {
        let LeastNorm {
            basis: basis @ Basis::Pivoted { columns, keys },
            matrix,
            unknowns,
            state,
            pending,
            ..
        } = *operands
        else {
            unreachable!("with singular values every member is solved alike")
        };
        let bases = || self.rank_basis(r, [columns, keys], cutoff, matrix, pending);
        let is_one_step = self.least_norm_run(unknowns.rows) > unknowns.rows;
        if unknowns.cols != 1 || !is_one_step {
            let status = self.ranked_status(basis, [matrix, state], reports, true);
            [bases(), self.least_norm(operands), vec![status]].concat()
        } else if r.cols > tuning::COLUMNS_OF_A_LANE {
            [bases(), self.least_norm_steps(operands, Some(reports), None)].concat()
        } else {
            self.least_norm_steps(operands, Some(reports), Some((r, cutoff)))
        }
    }

    /// How many of the n + 1 steps of `blocked/least_norm.wgsl` one dispatch takes.
    fn least_norm_run(self, n: u32) -> u32 {
        (tuning::most_iterations(self.target) / (4 * n + 4)).saturating_sub(4).max(1)
    }

    fn least_norm_steps(
        self,
        operands: &LeastNorm,
        reports: Option<[View; 2]>,
        triangle: Option<(View, f64)>,
    ) -> Vec<Step> {
        let LeastNorm { basis, matrix, adjoint, outer, unknowns, terms, state, pending } =
            *operands;
        let n = unknowns.rows;
        let steps = self.least_norm_run(n);
        let step = |first: u32| {
            let (builder, end) = (self.flat("blocked/least_norm.wgsl"), (first + steps).min(n + 1));
            let builder = match basis {
                Basis::Pivoted { columns, keys } => match triangle {
                    None => {
                        builder.with("singular", false).read("basis", columns).read("keys", keys)
                    }
                    Some((r, cutoff)) => (builder.with("singular", false).write("r", r))
                        .write("basis", columns)
                        .write("keys", keys)
                        .number("cutoff", self.word_of(cutoff)),
                },
                Basis::Singular { u, values, v, .. } => {
                    builder.with("singular", true).read("u", u).read("values", values).read("v", v)
                }
            };
            (if adjoint { builder.read("b", outer) } else { builder.write("x", outer) })
                .with("adjoint", adjoint)
                .among(pending.filter(|_| reports.is_none()))
                .with("pending", pending.is_some())
                .with("reports", reports.is_some())
                .write("rank", reports.map(|[rank, _]| rank))
                .write("status", reports.map(|[_, status]| status))
                .with("makes_basis", triangle.is_some())
                .operand("matrix", matrix, triangle.is_some())
                .write("unknowns", unknowns)
                .write("terms", terms)
                .operand("state", state, reports.is_none())
                .number("order", n)
                .number("columns", unknowns.cols)
                .number("first", first)
                .number("end", end)
                .lanes(unknowns.cols, 4 * n * (end - first))
        };
        (0..=n).step_by(steps as usize).map(step).collect()
    }

    /// Writes the rank and the status that follow from the states of the matrix and the right-hand sides.
    pub fn ranked_status(
        self,
        basis: Basis,
        [matrix, state]: [View; 2],
        [rank, status]: [View; 2],
        only_pending: bool,
    ) -> Step {
        let (n, inner) = match basis {
            Basis::Pivoted { columns, .. } => (columns.cols, None),
            Basis::Singular { values, status, .. } => (values.cols, Some(status)),
        };
        (self.flat("blocked/status.wgsl").with("nested", inner.is_some()))
            .with("ranked", true)
            .with("pending", only_pending)
            .with("singular", false)
            .read("state", state)
            .read("matrix", matrix)
            .read("inner", inner)
            .write("rank", rank)
            .write("status", status)
            .number("order", n)
            .lanes(1, 1)
    }
}
