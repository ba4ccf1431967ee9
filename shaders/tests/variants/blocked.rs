//! The variants of the steps for matrices that are worked on in blocks.

use manymat_shaders::blocked::*;
use manymat_shaders::{Scalar, Target, View};

use super::{Variant, is_float};

pub fn variants(target: &Target, scalar: Scalar) -> Vec<Variant> {
    let batch = Batch { target, scalar, count: 1 };
    let [a, b, c] = [0, 1, 2].map(|buffer| View::packed(buffer, scalar, 128, 128));
    let [state, ranks] = [4, 5].map(|buffer| View::packed(buffer, Scalar::U32, 1, 128));
    let [pivots, status] = [6, 7].map(|buffer| View::packed(buffer, Scalar::I32, 1, 128));
    let [band, turns] = [8, 9].map(|buffer| View::packed(buffer, scalar.real(), 128, 128));
    let moves = [
        batch.elementwise(Elementwise::Copy, &[a], c),
        batch.elementwise(Elementwise::Select, &[a, b, status], c),
    ];
    if !is_float(scalar) {
        return moves.map(|step| step.kernel.into()).into();
    }
    let q = View::packed(2, scalar, 128, batch.pair_order(128));
    let corner = a.rows(0..batch.triangle()).cols(0..batch.triangle());
    let round =
        Round { a, vectors: Some(b), q, state, sweep: 0, round: 0, max_sweeps: 1, tolerance: 0 };
    let mut steps = vec![
        batch.elementwise(Elementwise::Combine([1.0; 2]), &[a], c),
        batch.elementwise(Elementwise::Multiply, &[a, b], c),
        batch.elementwise(Elementwise::AddDiagonal, &[a, b], c),
        batch.elementwise(Elementwise::Less, &[band, turns], status),
        batch.elementwise(Elementwise::Identity(1.0), &[], c),
        batch.accumulate([1.0; 2], Some(a), c, state),
        batch.clear(state),
        batch.scan(a, Band::ALL, true, state),
        batch.status(state, None, status),
        batch.status(state, Some(pivots), status),
        batch.diagonal(a, state),
        batch.test_rank(a, b, 1e-6, state),
        batch.test_triangle(a.cols(0..batch.tested_order()), 1e-6, state),
        batch.test_triangle(corner.cols(0..3), 1e-6, state),
        batch.count_singular_values(band, 1e-6, state),
        batch.rank_basis(a, [b, pivots], 1e-6, state, None).remove(0),
        batch.rank_basis(a, [b, pivots], 1e-6, state, Some(status)).remove(0),
        batch.finish(a, state, status),
        batch.checked_product(Product::new(a, b, c, Update::Set), Some(state)),
        batch.tridiagonalise(a, 0, [b, c], None),
        batch.tridiagonalise(a, 9, [b, b], Some(c)),
        batch.tridiagonalise(View { rows: 2000, ..a }, 0, [b, c], None),
        batch.determinant(a, pivots, None, [b, c, band, status]),
        batch.determinant(a, pivots, Some(state), [b, c, band, status]),
        batch.swap(a, pivots, 0..1, 0..0, false),
        batch.substitute(corner, false, b),
        batch.substitute(corner, false, b.transposed()),
        batch.substitute(corner.rows(0..9), true, a),
        batch.weigh(corner, b, a, 2, 32),
        batch.cholesky_panel(corner, None, state),
        batch.cholesky_panel(a.transposed(), Some(0), state),
        batch.checked_product(Product::new(a.transposed(), b.transposed(), c, Update::Set), None),
        batch.jacobi_pairs(&round),
        batch.jacobi_turn(&round),
        batch.jacobi_turn(&Round { vectors: None, ..round }),
        batch.ranks(a.diagonal(), false, ranks, Some([a, state])),
        batch.real().ranks(band.diagonal(), true, ranks, None),
        batch.reflect(a.cols(0..1), a, b),
        batch.jacobi_report(&round, state, status, None),
        batch.jacobi_report(&round, state, status, Some([ranks, band])),
    ];
    steps.extend(moves);
    for (source, scaling) in [
        (Source::Identity, Scaling::None),
        (Source::Plain(b), Scaling::Lu),
        (Source::Plain(a), Scaling::Cholesky),
        (Source::Plain(a), Scaling::UnitColumns),
        (Source::Plain(a), Scaling::ColumnsFromUnit),
        (Source::Plain(a), Scaling::Reflected),
        (Source::Plain(b), Scaling::Recorded),
        (Source::Plain(b), Scaling::Root),
        (Source::Mirrored(a), Scaling::Symmetric),
        (Source::Ranked { view: a, ranks, signed: true }, Scaling::Columns),
        (Source::Reflectors(b, a), Scaling::Condensed),
        (Source::Summed(a), Scaling::Sides { power: 1, was_shifted: true }),
    ] {
        steps
            .extend([false, true].map(|out| batch.copy(Pass::new(source, b, scaling), out, state)));
    }
    let [outer, unknowns, terms] = [10, 11, 12].map(|buffer| View { buffer, ..a });
    let singular = Basis::Singular { u: a, values: band, v: b, status: pivots };
    for basis in [Basis::Pivoted { columns: a, keys: pivots }, singular] {
        let rank = View { buffer: 13, ..status };
        let is_pivoted = matches!(basis, Basis::Pivoted { .. });
        steps.push(batch.ranked_status(basis, [ranks, state], [rank, status], is_pivoted));
        for adjoint in [false, true] {
            let pending = (is_pivoted && !adjoint).then_some(rank);
            let operands =
                LeastNorm { basis, matrix: ranks, adjoint, outer, unknowns, terms, state, pending };
            steps.push(batch.least_norm(&operands).remove(0));
            for n in [3, 9].into_iter().filter(|_| pending.is_some()) {
                let one_side =
                    LeastNorm { unknowns: unknowns.cols(0..1), matrix: state, ..operands };
                steps.extend(
                    batch.solve_pending(&one_side, (terms.cols(0..n), 1e-6), [rank, status]).pop(),
                );
            }
        }
    }
    for (rows, cols) in [(128, 128), (128, 16), (16, 128), (16, 16)] {
        let product =
            Product::new(a.rows(0..rows), b.transposed().cols(0..cols), c, Update::Subtract);
        let reflectors = (a.transposed().rows(0..rows), Kind::UnitUpper);
        let sums = Product {
            a: reflectors,
            b: (a.cols(0..cols), Kind::UnitLower),
            update: Update::Set,
            ..product
        };
        steps.extend([product, sums].map(|product| batch.product(product)));
    }
    for turns in [None, Some(turns)] {
        let sweeps = Sweeps { band, count: 8, turns, state };
        steps.push(batch.real().sweeps(&sweeps, false));
        steps.extend(turns.map(|_| batch.rotate(&sweeps, c)));
    }
    for rows in [40, 250, 9000] {
        let (panel, exchange) = (View::packed(0, scalar, rows, 1), batch.exchange(rows).map(|_| c));
        steps.push(batch.qr_panel(panel, b, exchange).remove(0));
        steps.push(batch.lu_panel(panel, 0, pivots, state, exchange).remove(0));
    }
    if !scalar.is_complex() {
        let (cut, values, vectors) = (band, turns, a);
        let merge = Merge {
            state,
            range: ranks,
            blocks: 2,
            cut,
            converged: status,
            values,
            vectors,
            table: b,
            places: pivots,
        };
        steps.extend([None, Some(([a, a], b))].map(|signed| batch.singular_pairs(c, signed)));
        steps.push(batch.tear([a, a], ranks, b, c));
        steps.extend(batch.merge(&merge, Some(c)));
    }
    steps.extend(tall_steps(batch));
    let variant = |step: Step| Variant { kernel: step.kernel, operands: Some(step.buffers.len()) };
    steps.into_iter().map(variant).collect()
}

fn tall_steps(batch: Batch) -> Vec<Step> {
    let view = |buffer, rows, cols| View::packed(buffer, batch.scalar, rows, cols);
    let states = [4, 5].map(|buffer| View::packed(buffer, Scalar::U32, 1, 64));
    let [rank, status] = [6, 7].map(|buffer| View::packed(buffer, Scalar::I32, 1, 1));
    let mut steps = Vec::new();
    for (m, n, sides) in [(17, 1, 1), (64, 3, 4), (300, 7, 1), (1000, 10, 2), (70_000, 2, 1)] {
        let (a, packed, r) =
            (view(0, m, n), [view(1, n, m).transposed(), view(2, 1, n)], view(3, n, n));
        if batch.is_tall(a, TallUse::Svd) {
            let values = View::packed(8, batch.scalar.real(), 1, n);
            steps.extend(
                [None, Some([view(1, m, n), r])]
                    .map(|vectors| batch.tall_svd(a, [values, status], vectors, 0))
                    .into_iter()
                    .flatten(),
            );
            steps.extend([
                batch.tall_qr(a, Some(packed), TallReport::Status(status)),
                batch.tall_qr(a, None, TallReport::Triangle { r, state: states[0] }),
                batch.tall_q(packed, a, status),
                batch.tall_q_times([a, packed[1]], r, a),
            ]);
        }
        let fit = TallFit { a, b: view(1, m, sides), stacked: sides == 2, states };
        let solved = (sides < 4).then_some((1e-6, [view(2, n, sides), status]));
        steps.extend(batch.is_tall_fit(a, sides).then(|| match batch.tall_chunks(a, sides) {
            1 => batch.tall_solve(fit, TallSolution { r, terms: r, rank, solved }),
            _ => batch.tall_stack(fit, r),
        }));
    }
    steps
}
