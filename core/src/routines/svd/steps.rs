//! The singular value decomposition. A tall matrix goes through QR, unless it is small.

use manymat_shaders::blocked::{
    Band, Batch, Pass, STATE_WORDS, Scaling, Source, TallReport, TallUse,
};
use manymat_shaders::{self as shaders, Family, Scalar, View};

use crate::plan::Planner;
use crate::routines::condensed::steps::band_of;
use crate::routines::eigh::steps::encode_tolerance;
use crate::routines::qr::steps::Reflectors;

impl Planner<'_> {
    /// The vectors are U and Vᴴ.
    pub(crate) fn svd(&mut self, a: View, values: View, vectors: Option<[View; 2]>, status: View) {
        if a.is_empty() {
            return self.succeed(status);
        }
        if a.rows < a.cols {
            let vectors = vectors.map(|[u, vh]| [vh, u].map(View::transposed));
            return self.svd(a.transposed(), values, vectors, status);
        }
        if a.rows > a.cols && self.batch.is_tall(a, TallUse::Svd) {
            return self.svd_by_rows(a, values, vectors, status);
        }
        if self.holds(Family::Bidiagonal, &[a]) {
            let views = [
                ("a", Some(a)),
                ("values", Some(values)),
                ("u", vectors.map(|[u, _]| u)),
                ("vh", vectors.map(|[_, vh]| vh)),
                ("status", Some(status)),
            ];
            let shapes = vectors.map(|vectors| vectors.map(|view| view.shape()));
            let Batch { target, scalar, .. } = self.batch;
            let stages = shaders::svd(target, scalar, a.shape(), values.shape(), shapes);
            return self.run_stages(stages, &views, &[0, self.one_sided_tolerance()]);
        }
        if a.rows > a.cols {
            return self.tall_svd(a, values, vectors, status);
        }
        let divides = shaders::prefers_division_for_svd(self.batch.target, a.cols)
            && self.can_divide(2 * a.cols);
        let state = if divides { self.state(0) } else { self.iteration_state(a.cols) };
        let work = self.matrix(a.rows, a.cols);
        let [p, q] = self.bidiagonalise(a, work, state);
        let sides = vectors.map(|[u, vh]| vec![(p, vh.adjoint()), (q, u)]).unwrap_or_default();
        if divides {
            self.divide_bidiagonal(band_of(work), values, &sides, state);
        } else {
            self.diagonalise(work, values, &sides, state);
        }
        self.report(state, status);
    }

    /// One-sided Jacobi stops a little above the rounding errors of its products.
    pub(crate) fn one_sided_tolerance(&self) -> u32 {
        encode_tolerance(2.0 * self.real().epsilon(), self.batch.scalar)
    }

    /// Scratch for so many eigenvalues or singular values.
    pub(crate) fn values(&mut self, count: u32) -> View {
        self.scratch_of(self.batch.scalar.real(), 1, count)
    }

    /// Of a matrix whose rows fit the registers. Between steps its reflectors wait in the place of U.
    fn svd_by_rows(&mut self, a: View, values: View, vectors: Option<[View; 2]>, status: View) {
        if let Some(whole) =
            self.batch.tall_svd(a, [values, status], vectors, self.one_sided_tolerance())
        {
            return self.run(|_| whole);
        }
        let (n, state) = (a.cols, self.scratch_of(Scalar::U32, 1, STATE_WORDS));
        let (r, converged) = (self.matrix(n, n), self.scratch_of(Scalar::I32, 1, 1));
        let packed = vectors.map(|[u, _]| [u, self.matrix(1, n)]);
        let of_r = vectors.map(|[_, vh]| [self.matrix(n, n), vh]);
        self.run(|batch| batch.tall_qr(a, packed, TallReport::Triangle { r, state }));
        self.with_scratch_scope(|planner| planner.svd(r, values, of_r, converged));
        if let Some((packed @ [u, _], [left, _])) = packed.zip(of_r) {
            self.run(|batch| batch.tall_q_times(packed, left, u));
        }
        self.copy_out(Pass::in_place(values, Scaling::Condensed), state);
        self.run(|batch| batch.status(state, Some(converged), status));
    }

    fn tall_svd(&mut self, a: View, values: View, vectors: Option<[View; 2]>, status: View) {
        let (View { rows: m, cols: n, .. }, state) = (a, self.state(0));
        let (factors, tau, r) = (self.matrix(m, n), self.matrix(1, n), self.matrix(n, n));
        self.scale(a, factors, Band::ALL, Scaling::Condensed, state);
        self.without_status(|planner, status| planner.qr(factors, factors, tau, status));
        let triangle = Pass::new(Source::Plain(factors), r, Scaling::None);
        self.copy_in(Pass { band: Band::triangle(false, false), ..triangle }, state);

        let padded = vectors.map(|_| self.matrix(m, n));
        let of_r = padded.zip(vectors).map(|(padded, [_, vh])| [padded.rows(0..n), vh]);
        let converged = self.scratch_of(Scalar::I32, 1, 1);
        self.with_scratch_scope(|planner| planner.svd(r, values, of_r, converged));
        self.copy_out(Pass::in_place(values, Scaling::Condensed), state);
        if let Some((padded, [u, vh])) = padded.zip(vectors) {
            self.fill(padded.rows(n..m), Band::NONE, state);
            let reflectors = Reflectors { factors, tau, offset: 0 };
            self.without_status(|planner, status| {
                planner.apply_q(reflectors, Some((padded, false)), u, status)
            });
            for view in [u, vh] {
                self.copy_out(Pass::in_place(view, Scaling::None), state);
            }
        }
        self.run(|batch| batch.status(state, Some(converged), status));
    }
}
