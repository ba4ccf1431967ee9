//! Cases for the routines on large matrices. Knobs make them take small ones, in small pieces.

use std::collections::BTreeSet;

use manymat::Transpose;
use manymat_shaders::blocked::{Batch, Product, Round, Update};
use manymat_shaders::{Scalar, View};
use manymat_tests::{C64, C128, assert_ties_go_to_the_first_row};

use crate::device::Device;
use crate::emulator::{Answer, CUDA, Case, SCALARS, SUBGROUPS, TARGETS, all_targets, target};
use crate::solvers::{Problem, Routine};
use crate::{dense, layouts};

const BLOCKS: (&str, u32) = ("side", 0);
const SOFTWARE: &[(&str, u32)] = &[BLOCKS, ("software", 1)];
/// Panels are cut into chunks of 16 rows, and pairs of Jacobi's blocks have 16.
const PIECES: &[(&str, u32)] = &[BLOCKS, ("teams", 2), ("height", 8), ("pair", 16), ("spread", 8)];
/// The rows on either side of each switch between panels.
const HEIGHTS: [u32; 7] = [20, 40, 70, 130, 260, 520, 1030];

/// The answers that depend on sizes, for all sizes that matter.
pub fn tunings() -> BTreeSet<String> {
    let mut answers = BTreeSet::new();
    let software = [target(TARGETS[1], SOFTWARE), target(TARGETS[3], SOFTWARE)];
    let targets = [&all_targets()[..], &software].concat();
    for (target, scalar) in targets.iter().flat_map(|target| SCALARS.map(|scalar| (target, scalar)))
    {
        let batch = Batch { target, scalar, count: 1 };
        let view = |rows, cols| View::packed(0, scalar, rows, cols);
        let a = view(1, 1);
        let round = Round {
            a,
            vectors: None,
            q: a,
            state: a,
            sweep: 0,
            round: 0,
            max_sweeps: 1,
            tolerance: 0,
        };
        let mut steps = Vec::new();
        for rows in 1..2100 {
            let order = batch.pair_order(rows);
            let round = Round { q: view(order, order), ..round };
            steps.extend([batch.jacobi_pairs(&round), batch.jacobi_turn(&round)]);
            let exchange = batch.exchange(rows).map(|_| a);
            steps.extend(batch.qr_panel(view(rows, 1), a, exchange));
            steps.extend(batch.lu_panel(view(rows, 1), 0, a, a, exchange));
            steps.extend([[1, 1], [1, 32], [1, 64], [64, 128]].map(|[depth, cols]| {
                batch.product(Product::new(view(rows, depth), view(depth, cols), a, Update::Set))
            }));
        }
        answers.extend(steps.iter().map(|step| step.kernel.answer()));
    }
    answers
}

pub fn cases() -> Vec<Case> {
    use Routine::*;
    let mut cases = Vec::new();
    let mut add = |routine, scalar, shape, variant, limits, knobs: &[_]| {
        let problem = Problem { routine, scalar, shape, variant };
        let knobs = [knobs, &[("tall", 0)]].concat();
        cases.push(Case::new(format!("{problem:?}"), target(limits, &knobs), move |device| {
            problem.run(device, 4)
        }));
    };
    for (turn, routine) in
        [Cholesky, Lu, Solve, SolveSpd, Inverse, Determinant, Matmul].into_iter().enumerate()
    {
        add(routine, Scalar::F32, [37, 37, 2], turn as u32, TARGETS[0], PIECES);
        add(routine, Scalar::F64, [70, 70, 5], 8 + turn as u32 + 1, TARGETS[1], &[BLOCKS]);
        add(routine, SCALARS[2 + turn % 2], [37, 37, 2], turn as u32 + 3, TARGETS[1], PIECES);
    }
    for variant in [0, 3, 5, 6, 8, 9, 16, 18] {
        add(Substitute, Scalar::F32, [35, 35, 1 + variant], variant, TARGETS[1], &[BLOCKS]);
        add(Substitute, Scalar::C128, [19, 19, 2], variant, TARGETS[1], &[BLOCKS]);
    }
    add(LeastSquares, Scalar::F32, [3, 2, 1], 0, TARGETS[0], &[]);
    for (shape, variant) in [([9, 4, 2], 0), ([4, 9, 1], 0), ([7, 7, 3], 8), ([9, 4, 1], 10)] {
        add(LeastSquares, Scalar::F32, shape, variant, TARGETS[0], &[]);
        add(LeastSquares, Scalar::F64, shape.map(|side| 5 * side), variant, TARGETS[1], PIECES);
        add(LeastSquares, Scalar::C64, shape.map(|side| 4 * side), variant, TARGETS[1], PIECES);
    }
    // With an `rcond`; and with each phase of the basis in a dispatch of its own, and in several workgroups.
    for shape in [[9, 4, 2], [4, 9, 1]] {
        add(LeastSquares, Scalar::F32, shape, 16, TARGETS[0], &[]);
        add(LeastSquares, Scalar::C64, shape, 0, TARGETS[0], &[("iterations", 1), ("size", 3)]);
    }
    add(Matmul, Scalar::F32, [120, 101, 67], 0, TARGETS[1], &[]);
    for variant in [0, 2] {
        add(Matmul, Scalar::F32, [128, 128, 64], variant, TARGETS[0], CUDA);
    }
    add(Cholesky, Scalar::F32, [101, 101, 0], 0, TARGETS[1], &[BLOCKS]);
    add(Cholesky, Scalar::C128, [50, 50, 0], 0, TARGETS[1], &[BLOCKS]);
    add(Lu, Scalar::F32, [20, 45, 0], 0, TARGETS[0], PIECES);
    for scalar in SCALARS {
        for shape in [
            [60, 60, 17],
            [20, 60, 5],
            [60, 20, 5],
            [20, 20, 5],
            [20, 3, 5],
            [3, 20, 5],
            [3, 60, 2],
            [60, 3, 40],
            [2, 3, 2100],
        ] {
            add(Matmul, scalar, shape, shape[2], TARGETS[1], &[BLOCKS]);
        }
        // Where CUDA has other tiles.
        for shape in [
            [64, 64, 3],
            [20, 60, 5],
            [60, 20, 5],
            [3, 60, 2],
            [60, 3, 2],
            [3, 60, 33],
            [3, 3, 2],
            [3, 30, 2],
            [30, 3, 2],
            [30, 30, 2],
        ] {
            add(Matmul, scalar, shape, 0, TARGETS[0], &[CUDA, &[BLOCKS]].concat());
        }
        for (rows, limits) in
            HEIGHTS.into_iter().flat_map(|rows| [(rows, TARGETS[1]), (rows, TARGETS[2])])
        {
            add(Lu, scalar, [rows, 3, 0], 0, limits, &[BLOCKS]);
            add(LeastSquares, scalar, [rows, 2, 1], 0, limits, &[BLOCKS]);
        }
        for rows in HEIGHTS {
            add(Lu, scalar, [rows, 3, 0], 0, TARGETS[0], &[SUBGROUPS, &[BLOCKS]].concat());
        }
        add(Lu, scalar, [150, 21, 0], 0, TARGETS[0], SUBGROUPS);
        add(Cholesky, scalar, [75, 75, 0], 1, TARGETS[0], &[BLOCKS, ("panel_lanes", 64)]);
        for (routine, shape) in [
            (SolveSpd, [19, 19, 2]),
            (Solve, [19, 19, 2]),
            (Lu, [130, 3, 0]),
            (LeastSquares, [130, 2, 1]),
            (LeastSquares, [19, 17, 1]),
        ] {
            add(routine, scalar, shape, 0, TARGETS[1], SOFTWARE);
        }
    }

    let mut add = |name: &str, limits, knobs: &[_], calls: fn(&Device)| {
        cases.push(Case::new(format!("{name} in blocks"), target(limits, knobs), calls));
    };
    add("QR", TARGETS[0], PIECES, |device| dense::factor::<f32>(device, 4, 40, 35));
    add("QR with a tail", TARGETS[0], &[BLOCKS, ("tail", 9)], |device| {
        dense::factor::<C64>(device, 4, 44, 44)
    });
    add("LU with ties", TARGETS[0], CUDA, |device| {
        for (m, n) in [(21, 21), (140, 19)] {
            assert_ties_go_to_the_first_row::<f32>(&device.context(), m, n);
            assert_ties_go_to_the_first_row::<f64>(&device.context(), m, n);
        }
    });
    add("wide QR", TARGETS[1], &[BLOCKS], |device| dense::factor::<f64>(device, 4, 18, 40));
    add("Q", TARGETS[1], &[BLOCKS], |device| layouts::form_q::<f32>(device, 2, 40, 35));
    add("Q·C", TARGETS[1], &[BLOCKS], |device| {
        layouts::apply_q::<f64>(device, 2, (300, 3, 34), Transpose::No)
    });
    add("eigh", TARGETS[0], PIECES, |device| dense::jacobi::<f32>(device, 4, 21));
    add("complex QR", TARGETS[1], PIECES, |device| dense::factor::<C128>(device, 4, 35, 20));
    add("complex eigh", TARGETS[1], PIECES, |device| dense::jacobi::<C128>(device, 4, 21));
    for pair in [16, 32, 48, 64] {
        let knobs = [BLOCKS, ("pair", pair)];
        add("f32 pairs", TARGETS[0], &knobs, |device| dense::jacobi_values::<f32>(device, 4, 66));
        if pair <= 32 {
            add("f64 pairs", TARGETS[0], &knobs, |device| {
                dense::jacobi_values::<f64>(device, 4, 35)
            });
            add("c64 pairs", TARGETS[0], &knobs, |device| {
                dense::jacobi_values::<C64>(device, 4, 35)
            });
        }
    }
    for style in 1..5 {
        let calls = move |device: &Device| {
            crate::typed!(SCALARS[style % 2 * 2], layouts::all::<T>(device, style, 5, 6));
        };
        cases.push(Case::new(
            format!("layout {style} in blocks"),
            target(TARGETS[1], PIECES),
            calls,
        ));
    }
    for routine in [Solve, LeastSquares] {
        let problem = Problem { routine, scalar: Scalar::F32, shape: [30, 30, 2], variant: 0 };
        let case =
            Case::new(format!("{problem:?}"), target(TARGETS[1], &[BLOCKS]), move |device| {
                problem.run(device, 31)
            });
        cases.push(case.within_tiny_limits());
    }
    cases
}
