//! The Cholesky factorisation. In blocks it is recursive, so that most of its work is in large products.

use std::ops::Range;

use manymat_shaders::blocked::{Band, Pass, Product, Scaling, Update};
use manymat_shaders::{self as shaders, Factors, Family, View};

use crate::plan::{Planner, middle};
use crate::routines::substitution::steps::Solution;

impl Planner<'_> {
    pub(crate) fn cholesky(&mut self, a: View, upper: bool, factors: View, status: View) {
        if a.is_empty() {
            return self.succeed(status);
        }
        if self.holds(Family::Cholesky, &[a]) {
            let a = (a != factors).then_some(a);
            let views = [("a", a), ("factors", Some(factors)), ("status", Some(status))];
            return self.run_whole(&views, &[], |target, scalar| {
                shaders::cholesky(
                    target,
                    scalar,
                    a.map(|a| a.shape()),
                    factors.shape(),
                    upper,
                    None,
                )
            });
        }
        let (state, lower, band) = (self.state(0), factors.transposed_if(upper), Band::HERMITIAN);
        self.scale(a.transposed_if(upper), lower, band, Scaling::Cholesky, state);
        self.factor_cholesky(lower, state);
        self.copy_out(Pass { band, ..Pass::in_place(lower, Scaling::Root) }, state);
        self.report(state, status);
    }

    /// Factors and solves.
    pub(crate) fn solve_positive_definite(&mut self, a: View, upper: bool, solution: Solution) {
        let factors = self.matrix(a.rows, a.cols);
        if self.holds(Family::Cholesky, &[a]) && self.holds_solution(solution) {
            let views =
                [&[("a", Some(a)), ("factors", Some(factors))][..], &solution.views()].concat();
            return self.run_whole(&views, &[], |target, scalar| {
                shaders::cholesky(
                    target,
                    scalar,
                    Some(a.shape()),
                    factors.shape(),
                    upper,
                    Some(solution.sides()),
                )
            });
        }
        let state = self.column_state(solution.x.cols);
        self.scale(a.adjoint_if(upper), factors, Band::HERMITIAN, Scaling::Cholesky, state);
        self.factor_cholesky(factors, state);
        let lower = Factors::Cholesky { upper: false };
        self.solve_in_blocks(factors, None, lower, solution, true, state);
    }

    fn factor_cholesky(&mut self, a: View, state: View) {
        self.factor_below_blocks(a, 0..a.cols, state);
        self.run(|batch| batch.cholesky_panel(a, None, state));
    }

    /// Factors some columns, but for their diagonal blocks. All those before them have been eliminated.
    fn factor_below_blocks(&mut self, a: View, Range { start, end }: Range<u32>, state: View) {
        if end - start <= self.batch.triangle() {
            if end < a.rows {
                self.run(|batch| batch.cholesky_panel(a, Some(start), state));
            }
            return;
        }
        let half = start + middle(end - start, self.batch.triangle());
        self.factor_below_blocks(a, start..half, state);
        let [below, rest] = a.rows(half..a.rows).cols(start..end).split_cols(half - start);
        let update =
            Product::new(below, below.rows(0..rest.cols).adjoint(), rest, Update::Subtract);
        self.run(|batch| batch.product(Product { lower: true, ..update }));
        self.factor_below_blocks(a, half..end, state);
    }
}
