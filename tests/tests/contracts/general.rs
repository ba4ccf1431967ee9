//! The general eigenproblem, the Schur form and the generalized eigenproblem.

use manymat::field::Field;
use manymat::{Array, Cause, Context, Failure, Scalar, Triangle};
use manymat_tests::*;

/// Sorted by their real parts, to three digits, and then by their imaginary ones.
fn spectrum<T: Scalar>(context: &Context, a: &Array<T>) -> Vec<C128> {
    assert_agrees(context, &call("eig"), &[a]);
    let found = context.eig(a).unwrap();
    assert_eq!(read(&found.status).data(), [0], "{context:?}");
    let mut values = wide(&read(&found.values));
    values.sort_by(|a, b| {
        ((a.re * 1e3).round(), a.im).partial_cmp(&((b.re * 1e3).round(), b.im)).unwrap()
    });
    values
}

fn square(entries: &[f64]) -> Array<f32> {
    array(&[1, entries.len().isqrt(), entries.len().isqrt()], entries.to_vec())
}

#[test]
fn known_eigenvalues_are_found() {
    let (real, i) = (|values: [f64; 4]| values.map(C128::from), C128::I);
    let cyclic = [0., 0., 0., 2., 2., 0., 0., 0., 0., 2., 0., 0., 0., 0., 2., 0.];
    // Of (x − 1)(x − 2)(x − 3)(x − 4).
    let companion = [10., -35., 50., -24., 1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0.];
    // Only its permutation keeps a lower Jordan block's eigenvalues from scattering by the fourth root of ε.
    let jordan = [3., 0., 0., 0., 1., 3., 0., 0., 0., 1., 3., 0., 0., 0., 1., 3.];
    // A symmetric matrix between diag(1, 2³⁰, 2⁶⁰, 2⁹⁰) and its inverse.
    let (up, down) = (2_f64.powi(30), 2_f64.powi(-30));
    let unbalanced = [2., up, 0., 0., down, 2., up, 0., 0., down, 2., up, 0., 0., down, 2.];
    let chain = [4., 3., 2., 1.].map(|k| 2.0 + 2.0 * (k * std::f64::consts::PI / 5.0).cos());
    for context in own_backends() {
        for (a, exact, tolerance) in [
            (cyclic, [C128::from(-2.0), -2.0 * i, 2.0 * i, C128::from(2.0)], 4e-6),
            (companion, real([1., 2., 3., 4.]), 3e-4),
            (jordan, real([3.; 4]), 0.0),
            (unbalanced, real(chain), 4e-6),
            ([0.; 16], real([0.; 4]), 0.0),
        ] {
            assert_close(
                &spectrum(&context, &square(&a)),
                &exact,
                tolerance,
                &format!("{context:?}: {a:?}"),
            );
        }
    }
}

#[test]
fn weakly_coupled_oscillators_converge() {
    let couplings = (0..300).map(|k| 10_f64.powf(-f64::from(k) / 20.0));
    let entries = Vec::from_iter(couplings.flat_map(|e| {
        let skew = [0., 1., 0., 0., -1., 0., e, 0., 0., -e, 0., 1., 0., 0., -1., 0.];
        [skew, [0., 1., 0., 0., -1. - e, 0., e, 0., 0., 0., 0., 1., e, 0., -1. - e, 0.]].concat()
    }));
    for context in own_backends() {
        assert_solved(&context, &array::<f32>(&[600, 4, 4], entries.clone()));
    }
    assert_solved(&Context::cpu(), &array::<f64>(&[600, 4, 4], entries));
}

fn assert_solved<T: Scalar>(context: &Context, a: &Array<T>) {
    assert!(
        read(&context.eig(a).unwrap().status).data().iter().all(|&status| status == 0),
        "{context:?}"
    );
    assert_agrees(context, &call("eig"), &[a]);
}

#[test]
fn balancing_does_not_ruin_the_vectors_of_nearly_triangular_matrices() {
    for n in [4, 17] {
        let noise = wide(&random::<f64>(&[200, n, n], 1));
        let entry = |(at, &x): (usize, &f64)| {
            if at / n % n <= at % n {
                (2.0 * x).round()
            } else {
                x * 0.1_f64.powi(5 + (at / n / n % 16) as i32)
            }
        };
        let entries = Vec::from_iter(noise.iter().enumerate().map(entry));
        for context in own_backends() {
            assert_solved(&context, &array::<f32>(&[200, n, n], entries.clone()));
        }
        assert_solved(&Context::cpu(), &array::<f64>(&[200, n, n], entries));
    }
}

#[test]
fn a_real_matrix_has_real_vectors_or_exact_pairs() {
    for context in own_backends() {
        let found = context.eig(&random::<f32>(&[50, 4, 4], 1)).unwrap();
        let (values, vectors) = (wide(&read(&found.values)), wide(&read(&found.vectors)));
        assert!(
            values.iter().any(|value| value.im > 0.0) && values.iter().any(|value| value.im == 0.0)
        );
        for (at, value) in values.iter().enumerate() {
            let partner = at.wrapping_add_signed(value.im.partial_cmp(&0.0).unwrap() as isize);
            let entry = |at: usize, i: usize| vectors[at / 4 * 16 + i * 4 + at % 4];
            assert_eq!(values[partner], value.conj(), "{context:?}");
            assert!((0..4).all(|i| entry(partner, i) == entry(at, i).conj()), "{context:?}");
        }
    }
}

fn hard_matrices_pass<T: Scalar>(context: &Context, n: usize) {
    let a = nonsymmetric::<T>(if n < 20 { 120 } else { 40 }, n, 1);
    for name in ["eig", "schur"] {
        assert_agrees(context, &call(name), &[&a]);
    }
}

#[test]
fn hard_matrices_pass_the_cross_check() {
    for context in own_backends() {
        abridged([4, 1, 2, 3, 17, 9, 32], 4)
            .into_iter()
            .for_each(|n| hard_matrices_pass::<f32>(&context, n));
        abridged([3, 2, 13], 3).into_iter().for_each(|n| hard_matrices_pass::<C64>(&context, n));
        abridged([5, 2, 32], 3).into_iter().for_each(|n| hard_matrices_pass::<f64>(&context, n));
    }
}

#[test]
#[ignore = "hundreds of kernels: for a real GPU"]
fn every_size_passes_the_cross_check() {
    for context in own_backends() {
        for_every_size(|n| {
            hard_matrices_pass::<f32>(&context, n);
            if n % 5 == 2 {
                hard_matrices_pass::<C128>(&context, n);
            }
        });
        [100, 256].into_iter().for_each(|n| hard_matrices_pass::<f32>(&context, n));
    }
}

#[test]
fn a_b_that_is_not_definite_has_its_pivot_named() {
    let a = array::<f32>(&[2, 2], [2., 1., 1., 2.]);
    let b = array::<f32>(&[3, 2, 2], [4., 0., 0., 4., 1., 2., 2., 1., 1., 0., f64::NAN, 1.]);
    for context in own_backends() {
        let found = context.eigh_generalized(&a, &b, Triangle::Lower).unwrap();
        let (values, vectors) = (wide(&read(&found.values)), wide(&read(&found.vectors)));
        assert_eq!(read(&found.status).data(), [0, 2, -1], "{context:?}");
        assert_close(&values[..2], &[0.25, 0.75], 1e-7, "the values");
        assert_close(
            &Vec::from_iter(vectors[..4].iter().map(|x| x.abs())),
            &[0.125_f64.sqrt(); 4],
            1e-7,
            "the vectors",
        );
        assert!(values[2..].iter().chain(&vectors[4..]).all(|x| x.has_nan()), "{context:?}");
    }
    assert!(
        Failure::Numerical(2)
            .explain(Cause::IndefiniteB)
            .contains("B is not positive definite: its pivot 2")
    );
}

#[test]
fn unknowns_of_any_scales_keep_their_digits_on_the_cpu() {
    let a = array::<f64>(&[2, 2], [2e200, 0., 0., 3e-200]);
    let b = array::<f64>(&[2, 2], [1e200, 0., 0., 1e-200]);
    let found = Context::cpu().eigh_generalized(&a, &b, Triangle::Lower).unwrap();
    let x = wide(&read(&found.vectors));
    assert_close(&wide(&read(&found.values)), &[2., 3.], 2e-15, "the values");
    assert_close(
        &[x[0].abs() * 1e100, x[1], x[2], x[3].abs() / 1e100],
        &[1., 0., 0., 1.],
        1e-15,
        "the vectors",
    );
}

fn pencils_pass<T: Scalar>(context: &Context, n: usize) {
    let b = changed(&positive_definite::<T>(60, n, 2), |b| b[n * n - 1] = T::narrow((-1.0).into()));
    assert_agrees(context, &call("eigh_generalized"), &[&symmetric::<T>(60, n, 1), &b]);
}

#[test]
fn hard_pencils_pass_the_cross_check() {
    for context in own_backends() {
        abridged([3, 1, 7, 14, 8, 40], 3)
            .into_iter()
            .for_each(|n| pencils_pass::<f32>(&context, n));
        abridged([3, 12], 2).into_iter().for_each(|n| pencils_pass::<C128>(&context, n));
    }
}
