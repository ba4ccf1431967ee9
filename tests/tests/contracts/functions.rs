//! Functions of matrices: the exponential, those of Hermitian ones, and powers.

use manymat::{Array, Context, MatrixResult, Scalar};
use manymat_tests::*;

fn outcome(result: manymat::Result<MatrixResult<f32>>) -> (Vec<f64>, Vec<i32>) {
    let result = result.unwrap();
    (wide(&read(&result.matrices)), read(&result.status).into_data())
}

/// A 2×2 block in the corner of a matrix of n×n, which has `rest` on its diagonal.
fn padded(blocks: &[[f64; 4]], n: usize, rest: f64) -> Array<f32> {
    let entry = |block: &[f64; 4], i, j| {
        if i < 2 && j < 2 { block[2 * i + j] } else { rest * f64::from(i == j) }
    };
    array(
        &[blocks.len(), n, n],
        blocks.iter().flat_map(|block| (0..n * n).map(move |at| entry(block, at / n, at % n))),
    )
}

fn corner(x: &[f64], n: usize, member: usize) -> [f64; 4] {
    [0, 1, n, n + 1].map(|at| x[member * n * n + at])
}

#[test]
fn each_member_is_scaled_for_itself() {
    let (e, (sin, cos)) = (std::f64::consts::E, 0.01_f64.sin_cos());
    let cases = [
        ([-3000., 3000., 1000., -1000.], [0.25, 0.75, 0.25, 0.75], 3e-4),
        ([0., -0.01, 0.01, 0.], [cos, -sin, sin, cos], 1e-7),
        // The scaling that the first entry needs must not round the last away.
        ([-1e9, 0., 0., 1.], [0., 0., 0., e], 2e-6),
        ([1., 1e8, 0., -1.], [e, 1e8 * 1_f64.sinh(), 0., 1. / e], 2e-6),
        ([-50., 0., 0., -50.], [(-50_f64).exp(), 0., 0., (-50_f64).exp()], 2e-5),
        ([0.; 4], [1., 0., 0., 1.], 0.0),
    ];
    let blocks =
        [&cases.map(|case| case.0)[..], &[[100., 0., 0., 0.], [0., f64::NAN, 0., 0.]]].concat();
    for (context, n) in own_backends().iter().flat_map(|context| [(context, 2), (context, 9)]) {
        let (x, status) = outcome(context.expm(&padded(&blocks, n, 0.0)));
        assert_eq!(status, [0, 0, 0, 0, 0, 0, -2, -1], "{context:?}");
        for (member, (a, exact, tolerance)) in cases.iter().enumerate() {
            for (found, exact) in corner(&x, n, member).into_iter().zip(exact) {
                assert_close(
                    &[found],
                    &[*exact],
                    tolerance * exact.abs(),
                    &format!("{context:?}: {a:?} in {n}"),
                );
            }
        }
    }
}

#[test]
fn hard_exponentials_pass_the_cross_check() {
    for context in own_backends() {
        for n in abridged([3, 1, 4, 32, 6, 7, 16], 5) {
            assert_agrees(&context, &call("expm"), &[&nonsymmetric::<f32>(60, n, 1)]);
        }
        for n in abridged([5, 2, 3, 20], 4) {
            assert_agrees(&context, &call("expm"), &[&nonsymmetric::<C128>(60, n, 1)]);
        }
    }
}

#[test]
fn functions_of_hermitian_matrices_know_their_domains() {
    let blocks = [
        [5., 4., 4., 5.],
        [1., 1., 1., 1.],
        [0., 1., 1., 0.],
        [2., 1., 0., 2.],
        [1., f64::NAN, 0., 1.],
    ];
    // Of the eigenvalues 9 and 1.
    let of = |f: fn(f64) -> f64| {
        [f(9.) + f(1.), f(9.) - f(1.), f(9.) - f(1.), f(9.) + f(1.)].map(|x| x / 2.0)
    };
    for (context, n) in own_backends().iter().flat_map(|context| [(context, 2), (context, 14)]) {
        let (a, what) = (padded(&blocks, n, 1.0), format!("{context:?}: {n}"));
        for (result, exact, statuses) in [
            (context.sqrtm(&a), of(f64::sqrt), [0, 3, 2, -1]),
            (context.logm(&a), of(f64::ln), [0, 3, 2, -1]),
            (context.expm_hermitian(&a), of(f64::exp), [0, 0, 2, -1]),
            (context.powm(&a, -0.5), of(|x| x.powf(-0.5)), [0, 3, 2, -1]),
            (context.powm(&a, -3.0), of(|x| x.powi(-3)), [0, 0, 2, -1]),
        ] {
            let (x, status) = outcome(result);
            assert_eq!([status[0], status[2], status[3], status[4]], statuses, "{what}");
            assert_close(&corner(&x, n, 0), &exact, 4e-6 * exact[0].abs(), &what);
            assert!(
                x.chunks(n * n).zip(status).all(
                    |(x, status)| status == -2 || x.iter().all(|x| x.is_nan() == (status != 0))
                ),
                "{what}"
            );
        }
        let (root, status) = outcome(context.sqrtm(&a));
        assert_eq!(status[1], 0, "{what}: a singular matrix has a root");
        assert_close(&corner(&root, n, 1), &[0.5_f64.sqrt(); 4], 1e-3, &what);
        assert_close(&corner(&outcome(context.powm(&a, -3.0)).0, n, 2), &blocks[2], 2e-6, &what);
    }
}

fn hermitian_matrices_pass<T: Scalar>(context: &Context, n: usize) {
    for a in [symmetric::<T>(60, n, 1), positive_definite::<T>(60, n, 1)] {
        for name in ["sqrtm", "logm", "expm_hermitian", "powm exponent=3"] {
            assert_agrees(context, &call(name), &[&a]);
        }
        assert_agrees(context, &call("powm exponent=3").with("exponent", -1.3).unwrap(), &[&a]);
    }
}

#[test]
fn hard_hermitian_matrices_pass_the_cross_check() {
    for context in own_backends() {
        abridged([2, 1, 3, 14, 7, 33], 3)
            .into_iter()
            .for_each(|n| hermitian_matrices_pass::<f32>(&context, n));
        abridged([2, 12], 2).into_iter().for_each(|n| hermitian_matrices_pass::<C128>(&context, n));
    }
}

#[test]
fn whole_powers_of_fibonaccis_matrix_are_exact() {
    let a =
        padded(&[[1., 1., 1., 0.], [1., 1., 1., 1.], [1e30, 0., 0., 1.], [f64::NAN; 4]], 2, 0.0);
    for context in own_backends() {
        for (exponent, exact, statuses) in [
            (0, [1., 0., 0., 1.], [0, 0, 0, -1]),
            (1, [1., 1., 1., 0.], [0, 0, 0, -1]),
            (2, [2., 1., 1., 1.], [0, 0, -2, -1]),
            (11, [144., 89., 89., 55.], [0, 0, -2, -1]),
            (-1, [0., 1., 1., -1.], [0, 2, 0, -1]),
            (-6, [5., -8., -8., 13.], [0, 2, 0, -1]),
        ] {
            let (x, status) = outcome(context.matrix_power(&a, exponent));
            assert_eq!(
                (corner(&x, 2, 0), &status[..]),
                (exact, &statuses[..]),
                "{context:?}: {exponent}"
            );
        }
    }
}

#[test]
fn a_slight_asymmetry_is_refused_but_rounding_is_not() {
    let (turn, ulp) = (4e-4, f64::from(f32::EPSILON));
    let a = array::<f32>(
        &[3, 2, 2],
        [[1., -turn, turn, 1.], [0.9995, 5e-4, 1e-4, 0.9999], [2., 1. + 4. * ulp, 1., 2.]].concat(),
    );
    for context in own_backends() {
        assert_eq!(read(&context.logm(&a).unwrap().status).data(), [2, 2, 0], "{context:?}");
    }
}
