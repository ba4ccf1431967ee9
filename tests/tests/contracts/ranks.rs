//! Norms, condition numbers, ranks, pivoted QR and the full SVD.

use manymat::matrix::Matrix;
use manymat::{Norm, QrMode, RankTolerance};
use manymat_tests::*;

#[test]
fn norms_and_condition_numbers_are_numpys() {
    let members = [
        [3., 0., 4., 5.],
        [3e30, 0., 4e30, 5e30],
        [3e-30, 0., 4e-30, 5e-30],
        [1., 0., 2., 0.],
        [f64::NAN; 4],
    ];
    let (a, [large, small]) =
        (array::<f32>(&[5, 2, 2], members.concat()), [45_f64.sqrt(), 5_f64.sqrt()]);
    for context in own_backends() {
        for (norm, exact, of_inverse) in [
            (Norm::Frobenius, 50_f64.sqrt(), 50_f64.sqrt() / 15.),
            (Norm::Nuclear, large + small, (large + small) / 15.),
            (Norm::One, 7., 9. / 15.),
            (Norm::MinusOne, 5., 3. / 15.),
            (Norm::Two, large, 1. / small),
            (Norm::MinusTwo, small, 1. / large),
            (Norm::Infinity, 9., 7. / 15.),
            (Norm::MinusInfinity, 3., 5. / 15.),
        ] {
            let what = format!("{context:?}: {norm:?}");
            let [(norms, first), (conds, second)] =
                [context.norm(&a, norm), context.cond(&a, norm)].map(|found| {
                    found
                        .map(|found| (wide(&read(&found.values)), read(&found.status).into_data()))
                        .unwrap()
                });
            assert_eq!([first, second], [[0, 0, 0, 0, -1]; 2], "{what}");
            assert_close(
                &[norms[0], norms[1] / 1e30, norms[2] * 1e30],
                &[exact; 3],
                1e-6 * exact,
                &what,
            );
            assert_close(&conds[..3], &[exact * of_inverse; 3], 2e-6 * exact * of_inverse, &what);
            assert_eq!(
                conds[3],
                if norm == Norm::MinusTwo { 0.0 } else { f64::INFINITY },
                "{what}"
            );
            assert!(norms[4].is_nan() && conds[4].is_nan(), "{what}");
        }
    }
}

#[test]
fn norms_of_large_matrices_pass_the_cross_check() {
    for context in own_backends() {
        for ([m, n], name) in
            [([70_000, 2], "norm"), ([3, 700], "norm ord=-1"), ([300, 20], "norm ord=inf")]
        {
            assert_agrees(
                &context,
                &call(name),
                &[&changed(&random::<f32>(&[4, m, n], 1), |a| (a[0], a[m * n]) = (f32::NAN, 1e38))],
            );
        }
    }
}

#[test]
fn the_rank_follows_the_tolerance() {
    let a = array::<f32>(&[3, 2, 2], [[8., 0., 0., 1e-3], [1., 2., 2., 4.], [0.; 4]].concat());
    for context in own_backends() {
        for (tolerance, ranks) in [
            (RankTolerance::Rounding, [2, 1, 0]),
            (RankTolerance::Relative(1e-3), [1, 1, 0]),
            (RankTolerance::Absolute(6.0), [1, 0, 0]),
        ] {
            assert_eq!(
                read(&context.matrix_rank(&a, tolerance).unwrap().values).data(),
                ranks,
                "{context:?}"
            );
        }
    }
}

#[test]
fn pivoting_takes_the_longest_remaining_column() {
    // The second column is the longest, and the first is nearly parallel to it.
    let a = array::<f32>(&[3, 3], [4., 5., 0., 0.1, 0., 0., 0., 0., 2.]);
    for context in own_backends() {
        let found = context.qr_pivoted(&a, QrMode::Reduced).unwrap();
        assert_eq!(read(&found.permutation).data(), [1, 2, 0], "{context:?}");
        let r = wide(&read(&found.r));
        assert_close(&[0, 4, 8].map(|at| r[at].abs()), &[5., 2., 0.1], 1e-6, "R");
        for [m, n] in abridged([[3, 3], [1, 4], [9, 2], [20, 31], [4, 1], [200, 5]], 3) {
            assert_agrees(&context, &call("qr_pivoted"), &[&general::<f32>(60, m, n, 1)]);
        }
    }
}

#[test]
fn the_full_svd_has_the_null_vector() {
    let a = random::<f32>(&[8, 9], 1);
    for context in own_backends() {
        let found = context.svd_full(&a).unwrap();
        assert_eq!((found.u.shape(), found.vh.shape()), (&[8, 8][..], &[9, 9][..]));
        let vh = Matrix::member(&read(&found.vh), 0, 9, 9);
        assert!(vh.departure_from_orthonormal() < 1e-5, "{context:?}");
        assert!(
            Matrix::member(&a, 0, 8, 9).times(&vh.transposed().column(8)).norm() < 1e-5,
            "{context:?}"
        );
    }
}
