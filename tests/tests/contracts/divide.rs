//! The tridiagonal matrices on which divide and conquer deflates most, or least.

use std::f64::consts::PI;

use manymat::{Context, EighOptions, Real, Scalar};
use manymat_tests::*;

/// Entry k of the diagonal and the one after it, at order n.
type Band = fn(f64, f64) -> [f64; 2];

const BANDS: [Band; 9] = [
    // The second difference; Wilkinson's matrix; small ones of those, glued; and Clement's.
    |_, _| [2.0, -1.0],
    |k, n| [(k - (n - 1.0) / 2.0).abs(), 1.0],
    |k, _| [(k % 11.0 - 5.0).abs(), if k % 11.0 == 10.0 { 1e-5 } else { 1.0 }],
    |k, n| [0.0, ((k + 1.0) * (n - k - 1.0)).sqrt()],
    // Barely coupled, at the rounding of f32 and of f64.
    |k, _| [1.0 + k * 3e-7, 1e-6],
    |k, _| [1.0 + k * 5e-16, 2e-15],
    // Graded, in two directions; and of rank two.
    |k, n| [1e-20_f64.powf(k / n); 2],
    |k, n| [-(1e-7_f64.powf(1.0 - k / n)), 1e-7_f64.powf(1.0 - k / n)],
    |k, n| [0.0, f64::from(k + 1.0 == (n / 2.0).ceil())],
];

fn bands_hold<T: Scalar>(context: &Context, n: usize) {
    let entries = BANDS.into_iter().flat_map(|band| {
        (0..n * n).map(move |at| {
            let (i, j) = (at / n, at % n);
            band(i.min(j) as f64, n as f64).get(i.abs_diff(j)).copied().unwrap_or(0.0).into()
        })
    });
    let (a, what) =
        (array::<T>(&[BANDS.len(), n, n], entries), format!("{context:?}: {} {n}", T::DTYPE));
    let values = wide(&read(&checked_eigh(context, &a, &EighOptions::new()).values));
    // n·ε·‖A‖
    let tolerance = n as f64 * T::Real::EPSILON * 4.0;
    let exact = Vec::from_iter((1..=n).map(|k| 2.0 - 2.0 * (PI * k as f64 / (n + 1) as f64).cos()));
    assert_close(&values[..n], &exact, tolerance, &what);
    let singular = wide(&read(&context.svdvals(&a).unwrap().values));
    assert_close(&Vec::from_iter(singular[..n].iter().rev().copied()), &exact, tolerance, &what);
    checked_svd(context, &a);
    let alone = wide(&read(&context.eigvalsh(&a, &EighOptions::new()).unwrap().values));
    assert_close(&alone[..n], &exact, tolerance, &what);
}

#[test]
fn hard_bands_hold() {
    for context in own_backends() {
        bands_hold::<f32>(&context, 99);
        bands_hold::<f64>(&context, 65);
    }
}

#[test]
#[ignore = "thorough: for a real GPU"]
fn hard_bands_and_every_kind_hold_at_many_orders() {
    on_all_cores([65, 128, 161, 257, 513], |n| {
        for context in own_backends() {
            bands_hold::<f32>(&context, n);
            bands_hold::<f64>(&context, n);
            checked_eigh(&context, &symmetric::<f32>(KINDS.len(), n, 2), &EighOptions::new());
            checked_svd(&context, &general::<f32>(KINDS.len(), n, n, 2));
            checked_svd(&context, &general::<C128>(KINDS.len(), n.min(170), n.min(161), 2));
            checked_eigh(
                &context,
                &symmetric::<C128>(KINDS.len(), n.min(161), 2),
                &EighOptions::new(),
            );
        }
    });
}
