//! The Jacobi eigensolver. In blocks, each round sweeps once over disjoint pairs of blocks, and then
//! applies their rotations to the rest as products.

use manymat_shaders::blocked::{Band, NOTES, Pass, Round, Scaling, Source};
use manymat_shaders::{self as shaders, Family, Scalar, View};

use crate::gpu::planner::Planner;

/// A plan holds the dispatches of every sweep that it may need, and they take time even if it does not.
const MOST_BLOCK_SWEEPS: u32 = 50;

pub struct Eigenproblem {
    pub a: View,
    pub upper: bool,
    pub values: View,
    pub vectors: Option<View>,
    pub status: View,
    /// The sweeps and the residuals.
    pub statistics: Option<[View; 2]>,
    pub max_sweeps: u32,
    /// As `shared/rotation.wgsl` takes it.
    pub tolerance: u32,
}

impl Planner<'_> {
    pub fn eigh(&mut self, problem: &Eigenproblem) {
        let Eigenproblem { a, upper, values, vectors, status, statistics, .. } = *problem;
        if !self.holds(Family::Jacobi, &[a]) {
            return self.block_jacobi(problem);
        }
        let views = [
            ("a", Some(a)),
            ("values", Some(values)),
            ("vectors", vectors),
            ("status", Some(status)),
            ("sweeps", statistics.map(|[sweeps, _]| sweeps)),
            ("residuals", statistics.map(|[_, residuals]| residuals)),
        ];
        let params = [problem.max_sweeps, problem.tolerance, statistics.is_some().into()];
        self.run_whole(&views, &params, |target, scalar| match a.is_empty() {
            true => shaders::empty(target, scalar, statistics.is_some()),
            false => shaders::jacobi(
                target,
                scalar,
                a.shape(),
                upper,
                values.shape(),
                vectors.map(|v| v.shape()),
            ),
        });
    }

    fn block_jacobi(&mut self, problem: &Eigenproblem) {
        let (lower, n, order) = (
            problem.a.transposed_if(problem.upper),
            problem.a.rows,
            self.batch.pair_order(problem.a.rows),
        );
        let pairs = n.div_ceil(order);
        // The notes of `shared/blocks.wgsl`, and one for what is left off the diagonal.
        let notes = self.notes(2 + pairs + 1);
        let left = notes.cols(NOTES + 2 + pairs..notes.cols);
        let (a, q) = (self.matrix(n, n), self.matrix(pairs * order, order));
        let vectors = problem.vectors.map(|_| self.matrix(n, n));
        self.scan(lower, Band::triangle(true, false), notes);
        self.copy_in(Pass::new(Source::Mirrored(lower), a, Scaling::Symmetric), notes);
        vectors.into_iter().for_each(|vectors| self.fill(vectors, Band::ALL, notes));

        let (max_sweeps, tolerance) =
            (problem.max_sweeps.min(MOST_BLOCK_SWEEPS), problem.tolerance);
        let first = Round { a, vectors, q, notes, sweep: 0, round: 0, max_sweeps, tolerance };
        for sweep in 0..=max_sweeps {
            for round in (0..2 * pairs - 1).map(|round| Round { sweep, round, ..first }) {
                self.run(|batch| batch.jacobi_pairs(&round));
                if sweep < max_sweeps {
                    self.run(|batch| batch.jacobi_turn(&round));
                }
            }
        }

        let ranks = self.scratch_of(Scalar::U32, 1, n);
        self.run(|batch| batch.jacobi_ranks(a, ranks, left));
        self.copy_out(
            Pass::new(Source::Ranked(a.diagonal(), ranks), problem.values, Scaling::Symmetric),
            notes,
        );
        if let Some((from, to)) = vectors.zip(problem.vectors) {
            self.copy_out(Pass::new(Source::Ranked(from, ranks), to, Scaling::None), notes);
        }
        self.run(|batch| batch.jacobi_report(&first, left, problem.status, problem.statistics));
    }
}
