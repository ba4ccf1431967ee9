//! The reductions to tridiagonal and bidiagonal form, and the QR iteration on the second. A large matrix
//! takes one dispatch for each reflector.

use manymat_shaders::blocked::{Band, Pass, STATE_WORDS, Scaling, Source, Sweeps};
use manymat_shaders::{self as shaders, Family, Report, Scalar, View};

use crate::plan::Planner;
use crate::routines::qr::steps::Reflectors;

/// A plan holds the dispatches for this many sweeps a value. Matrices take about two.
const MOST_SWEEPS: u32 = 6;

/// The outputs of a reduction, but for τ.
#[derive(Clone, Copy)]
pub struct Condensed {
    pub factors: View,
    pub diagonal: View,
    pub off_diagonal: View,
    pub status: View,
}

impl Condensed {
    fn views(self) -> [(&'static str, Option<View>); 4] {
        let Self { factors, diagonal, off_diagonal, status } = self;
        [
            ("factors", factors),
            ("diagonal", diagonal),
            ("off_diagonal", off_diagonal),
            ("status", status),
        ]
        .map(|(name, view)| (name, Some(view)))
    }
}

impl Planner<'_> {
    /// From the lower triangle.
    pub(crate) fn tridiagonal(&mut self, a: View, outputs: Condensed, tau: View) {
        let Condensed { factors, status, .. } = outputs;
        if a.is_empty() {
            return self.succeed(status);
        }
        if self.holds(Family::Tridiagonal, &[a]) {
            return self.tridiagonal_in_registers(a, outputs, tau, Report::Status);
        }
        let state = self.state(0);
        let reflectors = self.tridiagonalise(a, factors, state);
        let band = Band::HERMITIAN;
        self.copy_in(Pass { band, ..Pass::in_place(factors, Scaling::None) }, state);
        self.finish_band(factors.transposed(), outputs, &[(reflectors, tau)], state);
    }

    /// The status of the `outputs` is what the kernel reports.
    fn tridiagonal_in_registers(&mut self, a: View, outputs: Condensed, tau: View, report: Report) {
        let own = [("a", Some(a)), ("tau", Some(tau)), ("state", Some(outputs.status))];
        let shapes =
            [outputs.factors, outputs.diagonal, outputs.off_diagonal, tau].map(|view| view.shape());
        self.run_whole(&[&outputs.views()[..], &own].concat(), &[], |target, scalar| {
            shaders::tridiagonal(target, scalar, a.shape(), shapes, report)
        });
    }

    /// Of the lower triangle of `a` at the scale for reductions: the reflectors, the band and the state. A member that is
    /// not finite has NaN for τ, and zeros for a band.
    pub(crate) fn scaled_tridiagonal(&mut self, a: View) -> (Reflectors, [View; 2], View) {
        let (n, factors) = (a.rows, self.matrix(a.rows, a.rows));
        if !self.holds(Family::Tridiagonal, &[a]) {
            let state = self.state(0);
            let reflectors = self.tridiagonalise(a, factors, state);
            self.copy_out(Pass::in_place(reflectors.tau, Scaling::None), state);
            return (reflectors, band_of(factors.transposed()), state);
        }
        let (diagonal, off_diagonal, tau) =
            (self.values(n), self.values(n - 1), self.matrix(1, n - 1));
        let state = self.scratch_of(Scalar::U32, 1, STATE_WORDS);
        let outputs = Condensed { factors, diagonal, off_diagonal, status: state };
        self.tridiagonal_in_registers(a, outputs, tau, Report::State);
        (Reflectors { factors, tau, offset: 1 }, [diagonal, off_diagonal], state)
    }

    /// A is not wide.
    pub(crate) fn bidiagonal(&mut self, a: View, outputs: Condensed, [tau_q, tau_p]: [View; 2]) {
        let Condensed { factors, diagonal, off_diagonal, status } = outputs;
        if a.is_empty() {
            return self.succeed(status);
        }
        if self.holds(Family::Bidiagonal, &[a]) {
            let own = [("a", Some(a)), ("tau_q", Some(tau_q)), ("tau_p", Some(tau_p))];
            let shapes = [factors, diagonal, off_diagonal, tau_q, tau_p].map(|view| view.shape());
            return self.run_whole(
                &[&outputs.views()[..], &own].concat(),
                &[],
                |target, scalar| shaders::bidiagonal(target, scalar, a.shape(), shapes),
            );
        }
        let state = self.state(0);
        let [p, q] = self.bidiagonalise(a, factors, state);
        let [tau_p, last] = tau_p.split_cols(a.cols - 1);
        self.blank(last, state);
        self.finish_band(factors, outputs, &[(q, tau_q), (p, tau_p)], state);
    }

    /// Scales back the band that lies on and above the diagonal of `upper`, and writes the outputs.
    fn finish_band(
        &mut self,
        upper: View,
        to: Condensed,
        taus: &[(Reflectors, View)],
        state: View,
    ) {
        let whole = Pass::in_place(upper, Scaling::Condensed);
        self.copy_out(Pass { band: Band::BIDIAGONAL, keep: true, ..whole }, state);
        let taus = taus.iter().map(|&(reflectors, tau)| (reflectors.tau, tau));
        for (from, to) in band_of(upper).into_iter().zip([to.diagonal, to.off_diagonal]).chain(taus)
        {
            self.copy_out(Pass::new(Source::Plain(from), to, Scaling::None), state);
        }
        self.report(state, to.status);
    }

    /// Scales the lower triangle of `a` into all of `work`, and leaves packed factors in its lower one.
    fn tridiagonalise(&mut self, a: View, work: View, state: View) -> Reflectors {
        let n = a.rows;
        self.scan(a, Band::HERMITIAN, state);
        self.copy_in(Pass::new(Source::Mirrored(a), work, Scaling::Condensed), state);
        let (tau, pending) = (self.matrix(1, n - 1), self.matrix(4, n));
        let (tail, carried) = (self.batch.tridiagonal_tail(n), [tau, pending]);
        let end = n - tail.unwrap_or(0);
        (0..end).for_each(|k| self.run(|batch| batch.tridiagonalise(work, k, carried, None)));
        if let Some(tail) = tail {
            self.without_status(|planner, status| {
                let [rest, factors, own_tau] = [[tail, tail], [tail, tail], [1, tail - 1]]
                    .map(|[rows, cols]| planner.matrix(rows, cols));
                let [diagonal, off_diagonal] = [tail, tail - 1].map(|len| planner.values(len));
                planner.run(|batch| batch.tridiagonalise(work, end, carried, Some(rest)));
                let outputs = Condensed { factors, diagonal, off_diagonal, status };
                planner.tridiagonal_in_registers(rest, outputs, own_tau, Report::Status);
                for (from, to) in
                    [(factors, work.rows(end..n).cols(end..n)), (own_tau, tau.cols(end..n - 1))]
                {
                    planner.copy_unscaled(from, to, state);
                }
            });
        }
        Reflectors { factors: work, tau, offset: 1 }
    }

    /// Scales `a` into `work`, and leaves packed factors there. Gives the reflectors of P and of Q.
    pub(crate) fn bidiagonalise(&mut self, a: View, work: View, state: View) -> [Reflectors; 2] {
        let View { rows: m, cols: n, .. } = a;
        self.scale(a, work, Band::ALL, Scaling::Condensed, state);
        let (left, right) = (self.matrix(3, n), self.matrix(3, n - 1));
        for k in 0..n {
            let [column, rest] = work.rows(k..m).cols(k..n).split_cols(1);
            self.run(|batch| batch.reflect(column, rest, left.cols(k..k + 1)));
            if k + 1 < n {
                let [row, rest] = rest.adjoint().split_cols(1);
                self.run(|batch| batch.reflect(row, rest, right.cols(k..k + 1)));
            }
        }
        [(work.adjoint(), 1, right), (work, 0, left)]
            .map(|(factors, offset, records)| self.pack_reflectors(factors, offset, records, state))
    }

    /// Turns the columns that gave reflectors into LAPACK's form of those.
    fn pack_reflectors(
        &mut self,
        factors: View,
        offset: u32,
        records: View,
        state: View,
    ) -> Reflectors {
        let columns = factors.rows(offset..factors.rows).cols(0..records.cols);
        self.copy_in(
            Pass::new(Source::Reflectors(columns, records), columns, Scaling::None),
            state,
        );
        Reflectors { factors, tau: records.rows(1..2), offset }
    }

    /// The state for [`diagonalise`](Self::diagonalise) at order n.
    pub(crate) fn iteration_state(&mut self, n: u32) -> View {
        self.state(1 + self.batch.sweeps_at_once(n))
    }

    /// Finds the SVD of the band that lies on and above the diagonal of the square `upper`. Each of `sides`
    /// is the reflectors that its vectors begin as, and the columns that take them. The right side comes first.
    pub(crate) fn diagonalise(
        &mut self,
        upper: View,
        values: View,
        sides: &[(Reflectors, View)],
        state: View,
    ) {
        let (n, count, has_vectors) = (upper.cols, state.cols - STATE_WORDS - 1, !sides.is_empty());
        let real = self.batch.scalar.real();
        let band = self.scratch_of(real, 2, n);
        let [diagonal, before] = band.split_rows(1);
        for (from, to) in band_of(upper).into_iter().zip([diagonal, before.cols(1..n)]) {
            self.copy_unscaled(from, to, state);
        }
        // Lanes own the rows of the vectors, so those lie side by side.
        let z = self.matrix(n, sides.len() as u32 * n).transposed();
        let squares = (0..).map(|side| z.rows(side * n..(side + 1) * n));
        for (&(reflectors, _), square) in sides.iter().zip(squares.clone()) {
            self.without_status(|planner, status| {
                planner.apply_q(reflectors, None, square, status)
            });
        }
        let turns = has_vectors.then(|| self.scratch_of(real, 2 * sides.len() as u32 * count, n));
        let sweeps = Sweeps { band, count, turns, state };
        for left in (0..=(MOST_SWEEPS * n).div_ceil(count)).rev() {
            self.run(|batch| batch.real().sweeps(&sweeps, left == 0));
            if has_vectors {
                self.run(|batch| batch.rotate(&sweeps, z));
            }
        }

        let ranks = self.scratch_of(Scalar::U32, 1, n);
        self.run(|batch| batch.real().ranks(diagonal, true, ranks, None));
        // A singular value that came out negative hands its sign to its right vector.
        let ranked = |view, signed| Source::Ranked { view, ranks, signed };
        self.copy_out(Pass::new(ranked(diagonal, true), values, Scaling::Condensed), state);
        for (side, (&(_, to), square)) in sides.iter().zip(squares).enumerate() {
            self.copy_out(Pass::new(ranked(square, side == 0), to, Scaling::None), state);
        }
    }
}

/// The diagonal of a matrix that is not wide, and the entries above that, which are all real.
pub(crate) fn band_of(upper: View) -> [View; 2] {
    [upper, upper.cols(1..upper.cols)].map(|view| view.diagonal().real_parts())
}
