//! The eigenpairs of a real tridiagonal matrix by divide and conquer, and through those the SVD of a bidiagonal one.
//! Leaves are solved in registers. All blocks of a level have one order, so each of its steps is one dispatch.

use manymat_shaders::blocked::{Band, Leaves, Merge, Pass, Product, Scaling, Source, Update};
use manymat_shaders::{Scalar, View, prefers_qr_iteration};

use crate::plan::Planner;
use crate::routines::qr::steps::Reflectors;

impl Planner<'_> {
    /// Whether the device has room for the vectors of a band of this order, with their padding.
    pub(crate) fn can_divide(&self, order: u32) -> bool {
        let leaves = self.batch.leaves(order);
        self.binds_square(leaves.order * leaves.count)
    }

    /// Multiplies the real vectors `z` of a band by the reflectors that led to it.
    pub(crate) fn transform_back(
        &mut self,
        reflectors: Reflectors,
        mut z: View,
        vectors: View,
        state: View,
    ) {
        self.without_status(|planner, status| {
            if planner.batch.scalar.is_complex() {
                let real = std::mem::replace(&mut z, planner.matrix(vectors.rows, vectors.cols));
                planner.fill(z, Band::NONE, state);
                planner.copy_unscaled(real, z.real_parts(), state);
            }
            planner.apply_q(reflectors, Some((z, false)), vectors, status);
        });
    }

    /// The SVD of an upper bidiagonal `band`, with `sides` as for [`diagonalise`](Self::diagonalise).
    ///
    /// The tridiagonal matrix with its entries in turn beside a zero diagonal has the eigenvalues ±σ, and each vector has
    /// those of v and u in turn (Golub and Kahan). Those halves are orthogonal only to ε/(σᵢ + σⱼ), so each side is
    /// replaced by its Q. With σ descending, that changes U·Σ·Vᵀ by no more than rounding.
    pub(crate) fn divide_bidiagonal(
        &mut self,
        band: [View; 2],
        values: View,
        sides: &[(Reflectors, View)],
        state: View,
    ) {
        let (n, real) = (band[0].cols, self.batch.scalar.real());
        let [zeros, beside] = self.scratch_of(real, 2, 2 * n).split_rows(1);
        self.fill(zeros, Band::NONE, state);
        for (first, from) in (0..).zip(band) {
            let to = beside.transposed().rows(first..2 * n - 1).every_other_row().transposed();
            self.copy_unscaled(from, to, state);
        }
        let (both_signs, z) =
            self.divide_and_conquer([zeros, beside.cols(0..2 * n - 1)], !sides.is_empty(), state);
        let descending = |view: View| view.cols(n..2 * n).transposed().upside_down().transposed();
        let [factors, q] = [(); 2].map(|()| self.scratch_of(real, z.map_or(0, |_| 2 * n), n));
        if let Some(z) = z {
            for (first, to) in (0..).zip(factors.split_rows(n)) {
                let half = descending(z).rows(first..2 * n).every_other_row();
                self.copy_unscaled(half, to, state);
            }
            self.on_real_blocks(2, |planner| {
                let ([factors, q], tau) =
                    ([factors, q].map(|both| both.repacked(n, n)), planner.matrix(1, n));
                planner.without_status(|planner, status| planner.qr(factors, factors, tau, status));
                let reflectors = Reflectors { factors, tau, offset: 0 };
                planner
                    .without_status(|planner, status| planner.apply_q(reflectors, None, q, status));
            });
        }
        let [right, left] = q.split_rows(q.rows / 2);
        let signed = z.map(|_| (factors.split_rows(n).map(View::diagonal), right));
        self.run(|batch| batch.real().singular_pairs(descending(both_signs), signed));
        self.copy_out(
            Pass::new(Source::Plain(descending(both_signs)), values, Scaling::Condensed),
            state,
        );
        for (&(reflectors, to), z) in sides.iter().zip([right, left]) {
            self.transform_back(reflectors, z, to, state);
            self.copy_out(Pass::in_place(to, Scaling::None), state);
        }
    }

    /// Gives the eigenvalues of a `band` in ascending order, and its vectors if they are wanted. A failure to converge
    /// goes to the `state`.
    pub(crate) fn divide_and_conquer(
        &mut self,
        band: [View; 2],
        has_vectors: bool,
        state: View,
    ) -> (View, Option<View>) {
        let (n, real) = (band[0].cols, self.batch.scalar.real());
        let Leaves { order: leaf, count } = self.batch.leaves(n);
        let padded = leaf * count;
        let range = self.state(0);
        let [values, cuts] = [padded, count].map(|len| self.values(len));
        let [mut vectors, mut next, joined] =
            [(); 3].map(|()| self.scratch_of(real, padded, padded));
        let table = self.scratch_of(real, Merge::ROWS[0], padded);
        let [places, converged] = [[Merge::ROWS[1], padded], [1, count]]
            .map(|[rows, cols]| self.scratch_of(Scalar::I32, rows, cols));

        self.on_real_blocks(1, |planner| {
            band.into_iter().for_each(|entries| planner.scan(entries, Band::ALL, range));
            planner.run(|batch| batch.tear(band, range, joined.repacked(padded, leaf), cuts));
        });
        self.on_real_blocks(count, |planner| {
            let [a, vectors] = [joined, vectors].map(|scratch| scratch.repacked(leaf, leaf));
            let problem = planner.plain_problem(
                a,
                values.repacked(1, leaf),
                Some(vectors),
                converged.repacked(1, 1),
            );
            planner.eigh_in_registers(
                &problem,
                prefers_qr_iteration(planner.batch.target, real, leaf),
            );
        });
        for leaves in (1..=count.ilog2()).map(|level| 1 << level) {
            let (order, half) = (leaves * leaf, leaves * leaf / 2);
            let merge = Merge {
                state,
                range,
                blocks: count / leaves,
                cut: cuts.repacked(1, leaves).cols(leaves / 2 - 1..leaves / 2),
                converged: converged.repacked(1, leaves),
                values: values.repacked(1, order),
                vectors: vectors.repacked(order, half),
                table: table.repacked(table.rows, order),
                places: places.repacked(places.rows, order),
            };
            let square = (has_vectors || leaves < count).then(|| joined.repacked(order, order));
            self.on_real_blocks(merge.blocks, |planner| {
                planner.run_all(|batch| batch.merge(&merge, square))
            });
            if square.is_some() {
                let [b, c] = [joined, next].map(|scratch| scratch.repacked(half, order));
                let halves = Product::new(vectors.repacked(half, half), b, c, Update::Set);
                self.on_real_blocks(2 * merge.blocks, |planner| {
                    planner.run(|batch| batch.product(halves))
                });
                (vectors, next) = (next, vectors);
            }
        }
        (values.cols(0..n), has_vectors.then(|| vectors.rows(0..n).cols(0..n)))
    }
}
