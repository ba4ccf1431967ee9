//! The Hermitian eigenproblem, through the tridiagonal form or by Jacobi. In blocks, each round of
//! Jacobi sweeps once over disjoint pairs of blocks, and then applies their rotations to the rest.

use manymat_shaders::blocked::{Band, Batch, Pass, Round, STATE_WORDS, Scaling, Source};
use manymat_shaders::{self as shaders, Family, Scalar, View};

use crate::EighOptions;
use crate::plan::Planner;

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
    pub tolerance: f64,
    pub needs_jacobi: bool,
}

impl Planner<'_> {
    pub(crate) fn eigh(&mut self, problem: &Eigenproblem) {
        let (a, Batch { target, scalar, .. }) = (problem.a, self.batch);
        let iterates = !problem.needs_jacobi
            && shaders::prefers_qr_iteration(target, scalar, a.rows)
            && self.can_divide(a.rows);
        let fits = self.holds(if iterates { Family::Tridiagonal } else { Family::Jacobi }, &[a]);
        if iterates && (!fits || shaders::prefers_division(target, scalar, a.rows)) {
            self.large_eigh(problem);
        } else if fits {
            self.eigh_in_registers(problem, iterates);
        } else {
            self.block_jacobi(problem);
        }
    }

    /// By the QR iteration, or else by Jacobi.
    pub(crate) fn eigh_in_registers(&mut self, problem: &Eigenproblem, iterates: bool) {
        let Eigenproblem { a, upper, values, vectors, status, statistics, .. } = *problem;
        let a = a.adjoint_if(upper);
        let views = [
            ("a", Some(a)),
            ("values", Some(values)),
            ("vectors", vectors),
            ("status", Some(status)),
            ("sweeps", statistics.map(|[sweeps, _]| sweeps)),
            ("residuals", statistics.map(|[_, residuals]| residuals)),
        ];
        let tolerance = encode_tolerance(problem.tolerance, self.batch.scalar);
        let params = [problem.max_sweeps, tolerance, statistics.is_some().into()];
        let Batch { target, scalar, .. } = self.batch;
        let (a, values, vectors) = (a.shape(), values.shape(), vectors.map(|view| view.shape()));
        let stages = match iterates {
            _ if problem.a.is_empty() => vec![shaders::empty(target, scalar, statistics.is_some())],
            true => shaders::eigh(target, scalar, a, values, vectors),
            false => vec![shaders::jacobi(target, scalar, a, values, vectors)],
        };
        self.run_stages(stages, &views, &params);
    }

    /// Of the lower triangle of `a`, with the default options.
    pub(crate) fn plain_eigh(
        &mut self,
        a: View,
        values: View,
        vectors: Option<View>,
        status: View,
    ) {
        let problem = self.plain_problem(a, values, vectors, status);
        self.with_scratch_scope(|planner| planner.eigh(&problem));
    }

    pub(crate) fn plain_problem(
        &self,
        a: View,
        values: View,
        vectors: Option<View>,
        status: View,
    ) -> Eigenproblem {
        let (max_sweeps, tolerance) = self.jacobi_defaults();
        let (upper, statistics, needs_jacobi) = (false, None, false);
        Eigenproblem {
            a,
            upper,
            values,
            vectors,
            status,
            statistics,
            max_sweeps,
            tolerance,
            needs_jacobi,
        }
    }

    fn jacobi_defaults(&self) -> (u32, f64) {
        (EighOptions::new().sweep_limit(), EighOptions::new().tolerance_for(self.real()))
    }

    /// The same as the parameters of a kernel that goes on from Jacobi.
    pub(crate) fn jacobi_params(&self) -> [u32; 2] {
        let (max_sweeps, tolerance) = self.jacobi_defaults();
        [max_sweeps, encode_tolerance(tolerance, self.batch.scalar)]
    }

    fn large_eigh(&mut self, problem: &Eigenproblem) {
        let (reflectors, band, state) =
            self.scaled_tridiagonal(problem.a.adjoint_if(problem.upper));
        let (values, z) = self.divide_and_conquer(band, problem.vectors.is_some(), state);
        self.copy_out(Pass::new(Source::Plain(values), problem.values, Scaling::Condensed), state);
        if let Some((z, vectors)) = z.zip(problem.vectors) {
            self.transform_back(reflectors, z, vectors, state);
        }
        if let Some([sweeps, residuals]) = problem.statistics {
            self.run(|batch| batch.clear(sweeps));
            self.blank(residuals, state);
        }
        self.report(state, problem.status);
    }

    fn block_jacobi(&mut self, problem: &Eigenproblem) {
        let (lower, n, order) = (
            problem.a.adjoint_if(problem.upper),
            problem.a.rows,
            self.batch.pair_order(problem.a.rows),
        );
        let pairs = n.div_ceil(order);
        // The words of `shared/blocks.wgsl`, and one for what is left off the diagonal.
        let state = self.state(2 + pairs + 1);
        let left = state.cols(STATE_WORDS + 2 + pairs..state.cols);
        let (a, q) = (self.matrix(n, n), self.matrix(pairs * order, order));
        let vectors = problem.vectors.map(|_| self.matrix(n, n));
        self.scan(lower, Band::HERMITIAN, state);
        self.copy_in(Pass::new(Source::Mirrored(lower), a, Scaling::Symmetric), state);
        vectors.into_iter().for_each(|vectors| self.fill(vectors, Band::ALL, state));

        let (max_sweeps, tolerance) = (
            problem.max_sweeps.min(MOST_BLOCK_SWEEPS),
            encode_tolerance(problem.tolerance, self.batch.scalar),
        );
        let first = Round { a, vectors, q, state, sweep: 0, round: 0, max_sweeps, tolerance };
        for sweep in 0..=max_sweeps {
            for round in (0..2 * pairs - 1).map(|round| Round { sweep, round, ..first }) {
                self.run(|batch| batch.jacobi_pairs(&round));
                if sweep < max_sweeps {
                    self.run(|batch| batch.jacobi_turn(&round));
                }
            }
        }

        let ranks = self.scratch_of(Scalar::U32, 1, n);
        self.run(|batch| batch.ranks(a.diagonal(), false, ranks, Some([a, left])));
        let ranked = |view| Source::Ranked { view, ranks, signed: false };
        let diagonal = ranked(a.diagonal().real_parts());
        self.copy_out(Pass::new(diagonal, problem.values, Scaling::Symmetric), state);
        if let Some((from, to)) = vectors.zip(problem.vectors) {
            self.copy_out(Pass::new(ranked(from), to, Scaling::None), state);
        }
        self.run(|batch| batch.jacobi_report(&first, left, problem.status, problem.statistics));
    }
}

/// The tolerance as the fixed-point logarithm that `negligible` in `shared/rotation.wgsl` adds to
/// magnitudes. An eighth of an octave less allows for the error of those.
pub fn encode_tolerance(tolerance: f64, scalar: Scalar) -> u32 {
    let fraction_bits = if scalar.real() == Scalar::F32 { 23.0_f64 } else { 20.0 };
    // The conversion saturates, at a bound below every magnitude.
    ((tolerance.log2() - 0.125) * fraction_bits.exp2()) as i32 as u32
}
