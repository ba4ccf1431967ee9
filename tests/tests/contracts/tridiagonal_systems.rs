//! Tridiagonal systems.

use manymat::{Array, Context, Scalar};
use manymat_tests::*;

#[test]
fn a_zero_on_the_diagonal_is_pivoted_away() {
    let [lower, upper] = [[3., 0., 1.], [2., 1., f64::NAN]].map(|band| array::<f32>(&[3, 1], band));
    let (diagonal, b) = (array::<f32>(&[2], [0., 1.]), array::<f32>(&[2, 1], [4., 5.]));
    for context in own_backends() {
        let found = context.solve_tridiagonal(&lower, &diagonal, &upper, &b).unwrap();
        let x = wide(&read(&found.matrices));
        assert_eq!(read(&found.status).data(), [0, 1, -1], "{context:?}");
        assert_close(&x[..2], &[1., 2.], 2e-7, "x");
        assert!(x[2..].iter().all(|x| x.is_nan()));
    }
}

/// Random; with a zero diagonal; the second difference; with a zero row; and with a NaN in B.
fn systems_pass<T: Scalar>(context: &Context, [n, p]: [usize; 2]) {
    let band = |len: usize, seed, constants: [f64; 2], zero: usize| {
        changed(&random::<T>(&[5, len, 1], seed), |band| {
            (1..).zip(constants).for_each(|(member, value)| {
                band[member * len..][..len].fill(T::narrow(value.into()))
            });
            band[3 * len..4 * len]
                .iter_mut()
                .skip(zero)
                .take(1)
                .for_each(|x| *x = T::narrow(0.0.into()));
        })
    };
    let row = n / 2;
    let bands = [
        band(n - 1, 1, [1., -1.], row.wrapping_sub(1)),
        band(n, 2, [0., 2.], row),
        band(n - 1, 3, [1., -1.], row),
    ];
    let b = changed(&random::<T>(&[5, n, p], 4), |b| b[5 * n * p - 1] = T::narrow(f64::NAN.into()));
    let results =
        assert_agrees(context, &call("solve_tridiagonal"), &[&bands[0], &bands[1], &bands[2], &b]);
    let status: &Array<i32> = results["status"].typed().unwrap();
    let failed = Vec::from_iter(status.data().iter().map(|status| status.signum()));
    assert_eq!([failed[0], failed[2], failed[3], failed[4]], [0, 0, 1, -1], "{context:?}: {n}");
    assert!(n % 2 == 1 || failed[1] == 0, "{context:?}: {n}");
}

#[test]
fn short_and_long_systems_pass_the_cross_check() {
    for context in own_backends() {
        for shape in abridged([[64, 1], [2, 1], [1, 2], [7, 3]], 2).into_iter().chain([
            [5, 400],
            [1000, 2],
            [100_001, 1],
        ]) {
            systems_pass::<f32>(&context, shape);
        }
        [[6, 2], [514, 1]].into_iter().for_each(|shape| systems_pass::<C128>(&context, shape));
    }
}
