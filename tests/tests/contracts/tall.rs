//! Tall matrices of few columns, whose rows lie in the registers of one workgroup or of several.

use manymat::{Context, QrMode, Real, Scalar, check};
use manymat_tests::*;

use crate::solvers::with_entries;

fn routines_hold<T: Scalar>(context: &Context, [m, n, sides]: [usize; 3]) {
    let (a, what) =
        (general::<T>(KINDS.len(), m, n, 1), format!("{context:?}: {} {m}×{n}", T::DTYPE));
    checked_qr(context, &a, QrMode::Reduced);
    checked_svd(context, &a);
    let b = read(
        &Context::cpu()
            .matmul(
                &a,
                manymat::Transpose::No,
                &with_entries(&random::<T>(&[1, n, sides], 2), |_, _, x| x / n as f64),
                manymat::Transpose::No,
            )
            .unwrap()
            .matrices,
    );
    let fit = context.least_squares(&a, &b).unwrap();
    assert_ratios(
        &check::least_squares(&a, &b, &read(&fit.matrices)).unwrap(),
        &read(&fit.status),
        &what,
    );
}

#[test]
fn every_kind_of_tall_matrix_holds() {
    for context in own_backends() {
        routines_hold::<f32>(&context, [50, 3, 1]);
        routines_hold::<C64>(&context, [20, 2, 2]);
    }
}

#[test]
#[ignore = "thorough: for a real GPU"]
fn every_kind_holds_at_many_sizes() {
    let shapes = [
        [16, 3, 1],
        [17, 1, 4],
        [64, 7, 1],
        [129, 16, 4],
        [1000, 10, 1],
        [2049, 4, 2],
        [3100, 9, 1],
        [4500, 5, 3],
    ];
    on_all_cores(shapes, |shape| {
        for context in own_backends() {
            routines_hold::<f32>(&context, shape);
            routines_hold::<f64>(&context, shape);
            routines_hold::<C64>(&context, shape);
            routines_hold::<C128>(&context, shape);
        }
    });
}

/// The rows are so many that they are reduced in chunks.
#[test]
fn each_member_of_a_long_fit_has_its_own_scale_rank_and_status() {
    const ROWS: usize = 5000;
    let scales = [
        [1.0, 1.0, 1.0],
        [1e37, 1e-3, 1e30],
        [1e-35, 1e-20, 1e-30],
        [1.0, 0.0, 1.0],
        [1.0, 1.0, f64::NAN],
        [1e-30, 1.0, 1e30],
    ];
    let t = |at: usize| (at % ROWS) as f64 / ROWS as f64;
    let a = (0..6 * ROWS).flat_map(|at| [scales[at / ROWS][0], scales[at / ROWS][1] * t(at)]);
    let b = (0..6 * ROWS).map(|at| scales[at / ROWS][2] * (2.0 + 3.0 * t(at)));
    let (a, b) = (array::<f32>(&[6, ROWS, 2], a), array::<f32>(&[6, ROWS, 1], b));
    for context in own_backends() {
        let (fit, what) = (context.least_squares(&a, &b).unwrap(), format!("{context:?}"));
        assert_eq!(read(&fit.status).data(), [0, 0, 0, 0, -1, -2], "{what}");
        assert_eq!(read(&fit.rank).data(), [2, 2, 2, 1, 0, 2], "{what}");
        let x = wide(&read(&fit.matrices));
        let in_units =
            Vec::from_iter((0..8).map(|at| x[at] * scales[at / 2][at % 2] / scales[at / 2][2]));
        let mean = 3.5 - 1.5 / ROWS as f64;
        assert_close(
            &in_units,
            &[2.0, 3.0, 2.0, 3.0, 2.0, 3.0, mean, 0.0],
            100.0 * <f32 as Real>::EPSILON,
            &what,
        );
        assert!(x[8..10].iter().all(|x| x.is_nan()), "{what}");
    }
}

#[test]
fn a_right_hand_side_may_span_the_range() {
    let a = array::<f32>(&[40, 1], [1.0; 40]);
    let b = changed(&array::<f32>(&[40, 1], [2e37; 40]), |b| b[39] = 2e-38);
    for context in own_backends() {
        let x = wide(&read(&context.least_squares(&a, &b).unwrap().matrices));
        assert_close(&[x[0] / 2e37], &[39.0 / 40.0], 1e-6, &format!("{context:?}"));
    }
}
