//! Least squares and solutions of least norm at any rank, through QR. Only the members whose R may be
//! singular pay for more than a test, unless there is an `rcond`: that takes the SVD of every R.

use manymat_shaders::blocked::{Band, Basis, LeastNorm, Pass, Product, Scaling, Source, Update};
use manymat_shaders::{Factors, Scalar, View};

use crate::data::options::Cutoff;
use crate::plan::{Planner, middle};
use crate::routines::qr::steps::Reflectors;
use crate::routines::substitution::steps::Solution;

/// The matrices of a problem, which have entries and are not wide.
#[derive(Clone, Copy)]
pub struct Design {
    /// They are packed factors if there is τ.
    pub a: View,
    pub tau: Option<View>,
    /// Whether the system is that of their adjoints.
    pub adjoint: bool,
    pub cutoff: Cutoff,
}

/// A design's factors. Those that only some members need may hold anything for the others.
struct Factored {
    reflectors: Reflectors,
    /// Scaled, and the identity where there is a basis.
    r: View,
    basis: Basis,
    state: View,
}

impl Planner<'_> {
    pub(crate) fn least_squares(&mut self, design: Design, [b, x]: [View; 2], reports: [View; 2]) {
        let is_shared = design.tau.iter().chain([&design.a]).all(View::is_shared);
        let is_plain = !is_shared && !design.adjoint && design.tau.is_none();
        if is_plain && self.batch.is_tall_fit(design.a, x.cols) {
            return self.tall_least_squares(design, [b, x], reports);
        }
        let factored = self.once_if(is_shared, |planner| planner.factor_design(design, is_shared));
        let state = match x.is_empty() {
            true => self.state(0),
            false => self.solve_design(&factored, design.adjoint, [b, x]),
        };
        self.run(|batch| {
            batch.ranked_status(factored.basis, [factored.state, state], reports, false)
        });
    }

    fn factor_design(
        &mut self,
        Design { a, tau, cutoff, .. }: Design,
        is_shared: bool,
    ) -> Factored {
        let (n, upper) = (a.cols, Band::triangle(false, false));
        let shared = |view: View| view.broadcast_if(is_shared);
        let by_column = matches!(cutoff, Cutoff::Distance(_));
        let scale = |planner: &mut Self, from: View, band: Band| {
            let (to, state) = (planner.matrix(from.rows, from.cols), planner.column_state(n));
            let scaling = if by_column { Scaling::UnitColumns } else { Scaling::Condensed };
            planner.run(|batch| batch.scan(from, band, by_column, state));
            planner.copy_in(Pass { band, ..Pass::new(Source::Plain(from), to, scaling) }, state);
            (to, state)
        };
        let (factors, tau, r, state) = match tau {
            Some(tau) => {
                let (r, state) = scale(self, a.rows(0..n), upper);
                [a, tau].into_iter().for_each(|view| self.scan(view, Band::ALL, state));
                (a, tau, r, state)
            }
            None if by_column => {
                let (factors, tau) = (self.matrix(a.rows, n), self.matrix(1, n));
                (factors, tau, factors.rows(0..n), self.qr_of_unit_columns(a, factors, tau))
            }
            None => {
                let ((factors, state), tau) = (scale(self, a, Band::ALL), self.matrix(1, n));
                self.without_status(|planner, status| planner.qr(factors, factors, tau, status));
                (factors, tau, factors.rows(0..n), state)
            }
        };
        let basis = match cutoff {
            Cutoff::Distance(cutoff) => {
                let [columns, keys] = self.basis_scratch(n);
                if n <= self.batch.tested_order() {
                    self.run(|batch| batch.test_triangle(r, cutoff, state));
                } else {
                    // The inverse is dead before any basis is made.
                    let inverse = columns.repacked(n, n);
                    self.fill(inverse, Band::ALL, state);
                    self.invert_lower(r.transposed(), inverse);
                    self.run(|batch| batch.test_rank(r, inverse.transposed(), cutoff, state));
                }
                self.run_all(|batch| batch.rank_basis(r, [columns, keys], cutoff, state, None));
                Basis::Pivoted { columns: shared(columns), keys: shared(keys) }
            }
            Cutoff::SingularValues(rcond) => self.singular_basis(r, rcond, state, is_shared),
        };
        let [factors, tau, r, state] = [factors, tau, r, state].map(shared);
        Factored { reflectors: Reflectors { factors, tau, offset: 0 }, r, basis, state }
    }

    /// The columns and the keys of a pivoted basis.
    pub(super) fn basis_scratch(&mut self, n: u32) -> [View; 2] {
        [self.matrix(2 * n + 2, n), self.scratch_of(Scalar::I32, 3, n)]
    }

    /// The SVD of the upper triangle of `r`. It records the rank.
    pub(super) fn singular_basis(
        &mut self,
        r: View,
        rcond: f64,
        state: View,
        is_shared: bool,
    ) -> Basis {
        let [triangle, u, vh] = [(); 3].map(|()| self.matrix(r.cols, r.cols));
        let (values, status) = (self.values(r.cols), self.scratch_of(Scalar::I32, 1, 1));
        let copy = Pass::new(Source::Plain(r), triangle, Scaling::None);
        self.copy_in(Pass { band: Band::triangle(false, false), ..copy }, state);
        self.with_scratch_scope(|planner| planner.svd(triangle, values, Some([u, vh]), status));
        self.run(|batch| batch.count_singular_values(values, rcond, state));
        let [u, values, v, status] =
            [u, values, vh.adjoint(), status].map(|view| view.broadcast_if(is_shared));
        Basis::Singular { u, values, v, status }
    }

    /// Substitutes with a lower triangle in the rows of the identity that end on its diagonal.
    fn invert_lower(&mut self, a: View, rows: View) {
        if a.rows <= self.batch.triangle() {
            return self.run(|batch| batch.substitute(a, false, rows));
        }
        let half = middle(a.rows, self.batch.triangle());
        let [[first, _], [below, rest]] = a.split_rows(half).map(|rows| rows.split_cols(half));
        let [upper, left] = rows.cols(0..rows.cols - rest.rows).split_rows(half);
        self.invert_lower(first, upper);
        self.run(|batch| batch.product(Product::new(below, upper, left, Update::Subtract)));
        self.invert_lower(rest, rows.rows(half..a.rows));
    }

    /// Gives the state of the right-hand sides.
    fn solve_design(&mut self, factored: &Factored, adjoint: bool, [b, x]: [View; 2]) -> View {
        let Factored { reflectors, r, basis, state: matrix } = *factored;
        let (m, n, k) = (reflectors.factors.rows, r.cols, x.cols);
        let (reflected, between) = (self.matrix(m, k), self.matrix(n, k));
        let ([upper, lower], substitutes) =
            (reflected.split_rows(n), matches!(basis, Basis::Pivoted { .. }));
        // The triangular solve reads the first of these, and writes the second.
        let [from, to] = match (substitutes, adjoint) {
            (true, true) | (false, false) => [between, upper],
            _ => [upper, between],
        };
        let substitute = |planner: &mut Self| {
            let factors = Factors::Triangle { upper: true, transposed: adjoint, unit: false };
            if substitutes {
                planner.without_status(|planner, status| {
                    let solution = Solution { b: Some(from), x: to, status };
                    planner.solve(r.conjugated_if(adjoint), None, factors, solution);
                });
            }
        };
        let (outer, state) = match adjoint {
            true => (b, self.column_state(k)),
            false => (x, self.reflect_sides(reflectors, b, reflected)),
        };
        let operands = LeastNorm {
            basis,
            matrix,
            adjoint,
            outer,
            unknowns: from,
            terms: to,
            state,
            pending: None,
        };
        if adjoint {
            self.run_all(|batch| batch.least_norm(&operands));
            substitute(self);
            self.fill(lower, Band::NONE, state);
            self.without_status(|planner, status| {
                planner.apply_q(reflectors, Some((reflected, false)), x, status);
            });
            self.copy_out(Pass::in_place(x, Scaling::Recorded), state);
        } else {
            substitute(self);
            self.run_all(|batch| batch.least_norm(&operands));
        }
        state
    }
}
