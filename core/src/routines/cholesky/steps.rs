//! The Cholesky factorisation. In blocks it is recursive, so that most of its work is in large products.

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
        self.factor_cholesky(lower, 0, state);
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
        self.factor_cholesky(factors, 0, state);
        let lower = Factors::Cholesky { upper: false };
        self.solve_in_blocks(factors, None, lower, solution, true, state);
    }

    /// Factors some columns from the diagonal down, which begin at row `offset` of their matrix. All those before them have
    /// been eliminated.
    fn factor_cholesky(&mut self, a: View, offset: u32, state: View) {
        if a.cols <= self.batch.triangle() {
            let [block, below] = a.split_rows(a.cols);
            self.run(|batch| batch.cholesky_block(block, offset, state));
            if !below.is_empty() {
                self.substitute(block, false, below.adjoint());
            }
            return;
        }
        let half = middle(a.cols, self.batch.triangle());
        self.factor_cholesky(a.cols(0..half), offset, state);
        let [below, rest] = a.rows(half..a.rows).split_cols(half);
        let update =
            Product::new(below, below.rows(0..rest.cols).adjoint(), rest, Update::Subtract);
        self.run(|batch| batch.product(Product { lower: true, ..update }));
        self.factor_cholesky(rest, offset + half, state);
    }
}
