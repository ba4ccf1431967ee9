//! Least squares and solutions of least norm, through QR.

use manymat_shaders::blocked::{Band, Pass, Scaling};
use manymat_shaders::{Factors, View};

use super::{Reflectors, Solution};
use crate::gpu::planner::Planner;

impl Planner<'_> {
    /// Factors A, or Aᴴ if A is wide, and solves. The matrices have entries.
    pub fn least_squares(&mut self, a: View, b: View, x: View, status: View) {
        let wide = a.rows < a.cols;
        let (notes, tall) = (self.notes(x.cols), a.adjoint_if(wide));
        let (factors, tau) = (self.matrix(tall.rows, tall.cols), self.matrix(1, tall.cols));
        self.tame(tall, factors, Band::ALL, notes);
        self.quietly(|planner, status| planner.qr(factors, factors, tau, status));
        self.reflect_and_solve([factors, tau], wide, [b, x], true, notes);
        self.report(notes, status);
    }

    /// Solves with the factors of a matrix that is not wide, or with its adjoint.
    pub fn solve_by_qr(
        &mut self,
        reflectors: [View; 2],
        adjoint: bool,
        b: View,
        x: View,
        status: View,
    ) {
        let notes = self.notes(x.cols);
        reflectors.into_iter().for_each(|view| self.scan(view, Band::ALL, notes));
        self.reflect_and_solve(reflectors, adjoint, [b, x], false, notes);
        self.report(notes, status);
    }

    fn reflect_and_solve(
        &mut self,
        reflectors: [View; 2],
        adjoint: bool,
        [b, x]: [View; 2],
        tamed: bool,
        notes: View,
    ) {
        let View { rows: m, cols: n, .. } = reflectors[0];
        let r = reflectors[0].rows(0..n);
        self.run(|batch| batch.diagonal(r, Some(m), notes));
        let (scaled, between) = (self.matrix(b.rows, b.cols), self.matrix(m, b.cols));
        let scaling = Scaling::Sides { power: 1, tamed };
        self.scale_columns(b, scaled, scaling, notes);
        let solve = |planner: &mut Self, b: View, x: View| {
            let factors = Factors::Triangle { upper: true, transposed: adjoint, unit: false };
            planner.quietly(|planner, status| {
                planner.solve(
                    r.conjugated_if(adjoint),
                    None,
                    factors,
                    Solution { b: Some(b), x, status },
                )
            });
        };
        let [factors, tau] = reflectors;
        let reflectors = Reflectors { factors, tau, offset: 0 };
        let apply = |planner: &mut Self, c: View, product: View| {
            planner.quietly(|planner, status| {
                planner.apply_q(reflectors, Some((c, !adjoint)), product, status)
            });
        };
        let [upper, lower] = between.split_rows(n);
        if adjoint {
            solve(self, scaled, upper);
            self.fill(lower, Band::NONE, notes);
            apply(self, between, x);
        } else {
            apply(self, scaled, between);
            solve(self, upper, x);
        }
        self.copy_out(Pass::in_place(x, scaling), notes);
    }
}
