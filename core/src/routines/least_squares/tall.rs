//! Least squares with few columns and few right-hand sides. One kernel solves the members of full rank, and the steps
//! after it return at once for those.

use manymat_shaders::blocked::{Band, Basis, LeastNorm, STATE_WORDS, TallFit, TallSolution};
use manymat_shaders::{Scalar, View};

use super::steps::Design;
use crate::data::options::Cutoff;
use crate::plan::Planner;

impl Planner<'_> {
    /// For matrices that are not yet factored.
    pub(super) fn tall_least_squares(
        &mut self,
        Design { a, cutoff, .. }: Design,
        [b, x]: [View; 2],
        [rank, status]: [View; 2],
    ) {
        let (n, sides) = (a.cols, b.cols);
        let fit = self.stacked_fit(a, b);
        let [matrix, state] = fit.states;
        let ([r, terms], unknowns) =
            (self.matrix(n, n + sides).split_cols(n), self.matrix(n, sides));
        let solution = |solved| TallSolution { r, terms, rank, solved };
        let operands = |basis, pending| LeastNorm {
            basis,
            matrix,
            adjoint: false,
            outer: x,
            unknowns,
            terms,
            state,
            pending,
        };
        match cutoff {
            Cutoff::Distance(cutoff) => {
                let [columns, keys] = self.basis_scratch(n);
                let operands = operands(Basis::Pivoted { columns, keys }, Some(rank));
                self.run(|batch| batch.tall_solve(fit, solution(Some((cutoff, [x, status])))));
                self.run_all(|batch| batch.solve_pending(&operands, (r, cutoff), [rank, status]));
            }
            Cutoff::SingularValues(rcond) => {
                self.run(|batch| batch.tall_solve(fit, solution(None)));
                let basis = self.singular_basis(r, rcond, matrix, false);
                self.run_all(|batch| batch.least_norm(&operands(basis, None)));
                self.run(|batch| batch.ranked_status(basis, fit.states, [rank, status], false));
            }
        }
    }

    /// A problem with the same solutions, whose rows fit one workgroup.
    fn stacked_fit(&mut self, a: View, b: View) -> TallFit {
        let chunks = |planner: &Self, a| {
            Some(planner.batch.tall_chunks(a, b.cols)).filter(|&chunks| chunks > 1)
        };
        // The two states share a buffer, since a kernel has few bindings.
        let [of_a, of_b] = [a, b].map(|view| STATE_WORDS + 2 * view.cols);
        let both = self.scratch_of(Scalar::U32, 1, of_a + of_b);
        let states = both.split_cols(of_a);
        if chunks(self, a).is_some() {
            self.run(|batch| batch.clear(both));
            for (view, state) in [a, b].into_iter().zip(states) {
                self.run(|batch| batch.scan(view, Band::ALL, true, state));
            }
        }
        let mut fit = TallFit { a, b, stacked: false, states };
        while let Some(chunks) = chunks(self, fit.a) {
            let stack = self.matrix(chunks * a.cols, a.cols + b.cols);
            self.run(|batch| batch.tall_stack(fit, stack));
            let [a, b] = stack.split_cols(a.cols);
            fit = TallFit { a, b, stacked: true, states };
        }
        fit
    }
}
