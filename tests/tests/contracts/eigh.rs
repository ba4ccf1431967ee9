//! The symmetric eigensolver.

use std::f64::consts::PI;

use manymat::{Array, Context, EighMethod, EighOptions, ErrorKind, Real, Scalar, Triangle, check};
use manymat_tests::*;

use crate::complex::{self, for_many_shapes};
use crate::solvers::half;

/// Sizes on both sides of the tuning table's switches, with every remainder by 4.
const SIZES: [usize; 18] = [1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 16, 19, 32, 33, 44, 49, 63, 64];

fn jacobi() -> EighOptions {
    EighOptions::new().method(EighMethod::Jacobi)
}

pub fn both_methods() -> [EighOptions; 2] {
    [EighOptions::new(), jacobi()]
}

fn ratios_hold<T: Scalar>(context: &Context, n: usize) {
    let a = symmetric::<T>(if n < 12 { 139 } else { 13 }, n, 1);
    let eigen = checked_eigh(context, &a, &jacobi());
    for (&sweeps, residual) in read(&eigen.sweeps).data().iter().zip(wide(&read(&eigen.residuals)))
    {
        let is_unknown = sweeps == manymat::UNKNOWN_SWEEPS && residual.is_nan();
        let is_small = sweeps <= 40 && (0.0..=n as f64 * T::Real::EPSILON).contains(&residual);
        assert!(is_small || is_unknown && context.backend() == "cuda", "{sweeps}, {residual}");
    }
}

#[test]
fn ratios_hold_in_f32() {
    abridged(SIZES, 2)
        .iter()
        .for_each(|&n| backends().iter().for_each(|context| ratios_hold::<f32>(context, n)));
}

#[test]
fn ratios_hold_in_f64() {
    abridged(SIZES, 3)
        .iter()
        .for_each(|&n| backends().iter().for_each(|context| ratios_hold::<f64>(context, n)));
}

fn the_default_method_holds<T: Scalar>(context: &Context, n: usize) {
    checked_eigh(
        context,
        &symmetric::<T>(if n < 12 { 139 } else { 25 }, n, 1),
        &EighOptions::new(),
    );
    values_alone_match::<T>(context, n, &EighOptions::new());
}

#[test]
fn ratios_hold_by_the_default_method() {
    for context in backends() {
        [13, 16].into_iter().for_each(|n| the_default_method_holds::<f32>(&context, n));
        the_default_method_holds::<f64>(&context, 49);
    }
}

fn both_methods_hold<T: Scalar>(context: &Context, n: usize) {
    ratios_hold::<T>(context, n);
    values_alone_match::<T>(context, n, &jacobi());
    the_default_method_holds::<T>(context, n);
}

/// By default a software adapter takes the tridiagonal form from a side of 13 on.
#[test]
fn complex_ratios_hold_by_both_methods() {
    for context in backends() {
        complex::SINGLE_SIDES.into_iter().for_each(|n| both_methods_hold::<C64>(&context, n));
        the_default_method_holds::<C64>(&context, 13);
        [3, complex::BLOCKED].into_iter().for_each(|n| both_methods_hold::<C128>(&context, n));
    }
}

#[test]
#[ignore = "thorough: compiles some 300 kernels"]
fn complex_ratios_hold_at_many_sizes() {
    fn test<T: Scalar>(context: &Context, m: usize, n: usize) {
        if m == n {
            both_methods_hold::<T>(context, n);
        }
    }
    for_many_shapes([test::<C64>, test::<C128>]);
}

/// Every sweep for the block below passes through the entries that stand alone.
#[test]
fn lone_diagonal_entries_keep_their_digits() {
    let (lone, block) = ([3.3, 4.7, 5.9], wide(&random::<f32>(&[16, 16], 11)));
    let entry = |at: usize| match (at / 16, at % 16) {
        (i, j) if i.min(j) >= 3 => block[at] / 4.0,
        (i, j) => {
            if i == j {
                lone[i]
            } else {
                0.0
            }
        }
    };
    let a = array::<f32>(&[16, 16], (0..256).map(entry));
    for context in own_backends() {
        let values = read(&checked_eigh(&context, &a, &EighOptions::new()).values);
        assert_eq!(values.data()[13..], lone.map(|x| x as f32), "{context:?}");
    }
}

/// Clusters, glued Wilkinson matrices and exact zeros are what make a QR iteration stall.
#[test]
fn hard_tridiagonals_converge() {
    fn converge<T: Real>(context: &Context, n: usize) {
        let mut rng = fastrand::Rng::with_seed(10);
        let members = (0..600).flat_map(|member| {
            let glue = T::EPSILON.powf(f64::from(member / 6) / 50.0);
            let band: Vec<[f64; 2]> = Vec::from_iter((0..n).map(|k| match member % 6 {
                0 => [(k % 5).abs_diff(2) as f64, if k % 5 == 4 { glue } else { 1.0 }],
                1 => [1.0, glue * rng.f64()],
                2 => [0.0, if rng.bool() { 1.0 } else { glue }],
                3 => [glue.powf(k as f64 / 4.0); 2],
                4 => [glue.powf((n - k) as f64 / 4.0); 2],
                _ => [0; 2].map(|_| f64::from(rng.i8(-1..2))),
            }));
            let entry =
                move |i: usize, j: usize| *band[i.min(j)].get(i.abs_diff(j)).unwrap_or(&0.0);
            (0..n * n).map(move |at| entry(at / n, at % n))
        });
        let a = array::<T>(&[600, n, n], Vec::from_iter(members));
        checked_eigh(context, &a, &EighOptions::new());
        // The upper half is bidiagonal, with the same troubles.
        let upper = wide(&a).into_iter().enumerate();
        let b =
            array::<T>(a.shape(), upper.map(|(at, x)| if at / n % n > at % n { 0.0 } else { x }));
        let svd = context.svd(&b).unwrap();
        let ratios = check::svd(&b, &read(&svd.u), &read(&svd.values), &read(&svd.vh)).unwrap();
        assert_ratios(&ratios, &read(&svd.status), &format!("{context:?}: {} SVD", T::DTYPE));
    }
    let knobs = |side| [("iterate", 1), ("phase", 16), ("lanes", 16), ("side", side)];
    let wgsl = [64, 0].map(|side| {
        let mut all = portable_gpu().limits().target.knobs.clone();
        all.extend(knobs(side).map(|(name, x)| (name.into(), x)));
        with_target(
            &portable_gpu(),
            manymat_shaders::Target { knobs: all, ..portable_gpu().limits().target.clone() },
        )
    });
    for context in wgsl.map(Context::from).into_iter().chain([Context::cpu()]) {
        converge::<f32>(&context, 16);
        converge::<f64>(&context, 13);
    }
}

#[test]
#[ignore = "thorough: compiles some 500 kernels"]
fn ratios_hold_at_every_size() {
    let context = portable_gpu().into();
    for_every_size(|n| {
        ratios_hold::<f32>(&context, n);
        ratios_hold::<f64>(&context, n);
        values_alone_match::<f32>(&context, n, &jacobi());
        values_alone_match::<f64>(&context, n, &jacobi());
        the_default_method_holds::<f32>(&context, n);
        the_default_method_holds::<f64>(&context, n);
    });
}

#[test]
fn ratios_hold_on_a_great_many_tiny_matrices() {
    for (context, n) in backends().iter().flat_map(|context| [(context, 2), (context, 3)]) {
        checked_eigh(context, &random::<f32>(&[500_000, n, n], 2), &jacobi());
        checked_eigh(context, &random::<f64>(&[500_000, n, n], 2), &jacobi());
    }
}

#[test]
fn the_cpu_takes_large_matrices_by_either_method() {
    for n in [65, 100] {
        checked_eigh(&Context::cpu(), &symmetric::<f32>(KINDS.len(), n, 3), &EighOptions::new());
        checked_eigh(&Context::cpu(), &symmetric::<f64>(KINDS.len(), n, 3), &EighOptions::new());
        ratios_hold::<f64>(&Context::cpu(), n);
    }
}

fn values_alone_match<T: Scalar>(context: &Context, n: usize, options: &EighOptions) {
    let a = symmetric::<T>(KINDS.len(), n, 4);
    let what = format!("{context:?}: eigvalsh of {} {n}×{n}, {options:?}", T::DTYPE);
    let spectrum = context.eigvalsh(&a, options).unwrap();
    assert_eq!(read(&spectrum.status).data(), [0; KINDS.len()], "{what}");
    let expected = wide(&read(&checked_eigh(&Context::cpu(), &a, &jacobi()).values));
    for (values, expected) in wide(&read(&spectrum.values)).chunks(n).zip(expected.chunks(n)) {
        let norm = expected[0].abs().max(expected[n - 1].abs());
        assert_close(values, expected, 8.0 * n as f64 * T::Real::EPSILON * norm, &what);
    }
}

#[test]
fn values_alone_are_the_same_values() {
    for context in backends() {
        for n in [1, 3, 8, 13, 64] {
            values_alone_match::<f32>(&context, n, &jacobi());
            values_alone_match::<f64>(&context, n, &jacobi());
        }
    }
}

fn one_triangle_is_read<T: Scalar>(context: &Context, n: usize, options: EighOptions) {
    let a = symmetric::<T>(KINDS.len(), n, 5);
    let whole = checked_eigh(context, &a, &options);
    for triangle in [Triangle::Lower, Triangle::Upper] {
        let what = format!("{context:?}: {triangle:?}, n = {n}");
        let eigen = context.eigh(&half(&a, triangle), &options.triangle(triangle)).unwrap();
        assert_eq!(read(&eigen.status), read(&whole.status), "{what}");
        assert_eq!(read(&eigen.values), read(&whole.values), "{what}");
        assert_eq!(read(&eigen.vectors), read(&whole.vectors), "{what}");
    }
}

#[test]
fn only_one_triangle_is_read() {
    for context in backends() {
        for (n, options) in [(3, jacobi()), (11, jacobi()), (13, EighOptions::new())] {
            one_triangle_is_read::<f32>(&context, n, options);
        }
    }
}

#[test]
fn only_one_complex_triangle_is_read() {
    for context in backends() {
        for n in complex::SINGLE_SIDES {
            one_triangle_is_read::<C64>(&context, n, jacobi());
        }
        for n in [13, complex::BLOCKED] {
            one_triangle_is_read::<C64>(&context, n, EighOptions::new());
        }
    }
}

#[test]
fn the_sweep_limit_and_the_tolerance_count() {
    for context in own_backends() {
        for n in [6, 16] {
            let a = symmetric::<f32>(KINDS.len(), n, 6);
            let run = |options: EighOptions| {
                let eigen = context.eigh(&a, &options).unwrap();
                assert!(read(&eigen.vectors).data().iter().all(|x| x.is_finite()));
                (
                    read(&eigen.status).into_data(),
                    read(&eigen.sweeps).into_data(),
                    read(&eigen.residuals).into_data(),
                )
            };
            let (_, needed, _) = run(jacobi());
            for limit in [0, 1, needed[0] - 1, needed[0]] {
                let (status, sweeps, residuals) = run(jacobi().max_sweeps(limit));
                assert_eq!(
                    status,
                    needed.iter().map(|&s| i32::from(s > limit)).collect::<Vec<_>>()
                );
                assert_eq!(sweeps, needed.iter().map(|&s| s.min(limit)).collect::<Vec<_>>());
                assert!(limit > 1 || (0.01..2.0).contains(&residuals[0]), "{}", residuals[0]);
            }
            let (status, sweeps, residuals) = run(jacobi().tolerance(0.05));
            assert_eq!(status, [0; KINDS.len()]);
            assert!(sweeps[0] < needed[0] && (1e-5..0.05 * n as f32).contains(&residuals[0]));
            assert_eq!(run(jacobi().tolerance(1e-300).max_sweeps(u32::MAX)).0[0], 0);
        }
    }
}

/// D·B·D with a well-conditioned B has its small eigenvalues determined to high relative accuracy.
#[test]
fn small_eigenvalues_of_graded_matrices_keep_their_digits() {
    for n in [4, 16] {
        let mut rng = fastrand::Rng::with_seed(7);
        let b =
            with_spectrum(&(0..n).map(|k| 1.0 + k as f64 / n as f64).collect::<Vec<_>>(), &mut rng);
        let grade = |k: usize| 1e-15_f64.powf((k * 3 % n) as f64 / (n - 1) as f64);
        let a = array::<f32>(&[n, n], (0..n * n).map(|at| b[at] * grade(at / n) * grade(at % n)));
        let exact =
            read(&Context::cpu().eigvalsh(&a.map(|&x| f64::from(x)), &jacobi()).unwrap().values);
        assert!(exact.data()[0] < 1e-29);
        for context in own_backends() {
            let values = wide(&read(&checked_eigh(&context, &a, &jacobi()).values));
            let ratios: Vec<f64> =
                values.iter().zip(exact.data()).map(|(x, exact)| x / exact).collect();
            assert_close(&ratios, &vec![1.0; n], 2e-6, "relative to the exact values");
        }
    }
}

/// rocSOLVER's small-matrix syevj lost orthogonality on these.
#[test]
fn vectors_of_near_null_spectra_are_orthonormal() {
    let mut rng = fastrand::Rng::with_seed(8);
    for n in [39, 48, 56, 58] {
        let value = |k: usize| if k < 8 { 1e-12_f64.powf(k as f64 / 7.0) } else { 1e-16 };
        let spectrum: Vec<f64> = (0..n).map(value).collect();
        let a = array::<f64>(&[12, n, n], (0..12).flat_map(|_| with_spectrum(&spectrum, &mut rng)));
        let identity: Vec<f64> = (0..n * n).map(|at| f64::from(at / n == at % n)).collect();
        for context in backends() {
            let eigen = context.eigh(&a, &jacobi().tolerance(1e-12).max_sweeps(100)).unwrap();
            assert_eq!(read(&eigen.status).data(), [0; 12]);
            for v in read(&eigen.vectors).data().chunks(n * n) {
                let dot = |at: usize| (0..n).map(|k| v[k * n + at / n] * v[k * n + at % n]).sum();
                assert_close(&(0..n * n).map(dot).collect::<Vec<_>>(), &identity, 1e-13, "VᵀV");
            }
        }
    }
}

#[test]
fn squares_do_not_overflow() {
    let a = array::<f32>(&[2, 2], [5e25, 2e25, 2e25, 2e25]);
    for context in backends() {
        assert_close(
            &wide(&read(&checked_eigh(&context, &a, &jacobi()).values)),
            &[1e25, 6e25],
            2e19,
            "values",
        );
    }
}

#[test]
fn all_ones_and_all_zeros() {
    let a = array::<f32>(&[2, 40, 40], (0..3200).map(|at| f64::from(at < 1600)));
    let mut expected = [0.0; 80];
    expected[39] = 40.0;
    for (context, options) in
        backends().iter().flat_map(|c| both_methods().map(|options| (c, options)))
    {
        assert_close(
            &wide(&read(&checked_eigh(context, &a, &options).values)),
            &expected,
            4e-5,
            "values",
        );
    }
}

#[test]
fn earlier_calls_leave_no_state() {
    for context in backends() {
        let runs = [300, 7, 1000, 7, 300].map(|batch| {
            let a = array::<f32>(&[batch, 2, 2], [2.0, 1.0, 1.0, 2.0].repeat(batch));
            let eigen = checked_eigh(&context, &a, &jacobi());
            assert_close(&wide(&read(&eigen.values)), &[1.0, 3.0].repeat(batch), 5e-7, "values");
            [read(&eigen.values).into_data(), read(&eigen.vectors).into_data()].concat()
        });
        assert_eq!((bits(&runs[0]), bits(&runs[1])), (bits(&runs[4]), bits(&runs[3])));
    }
}

#[test]
fn the_second_difference_matrix_across_kernel_switches() {
    for context in backends() {
        for n in [31, 32, 33, 63, 64, 65_usize] {
            let entry = |at: usize| [2.0, -1.0, 0.0][(at / n).abs_diff(at % n).min(2)];
            let a = array::<f32>(&[n, n], (0..n * n).map(entry));
            let exact: Vec<f64> =
                (1..=n).map(|k| 2.0 - 2.0 * (k as f64 * PI / (n + 1) as f64).cos()).collect();
            assert_close(
                &wide(&read(&checked_eigh(&context, &a, &jacobi()).values)),
                &exact,
                // cuSOLVER's Jacobi is off by about n·u·‖A‖, of the 50 times that which LAPACK allows.
                if is_vendor(&context) {
                    8.0 * n as f64 * f64::from(f32::EPSILON) * 4.0
                } else {
                    1e-5
                },
                "values",
            );
        }
    }
}

#[test]
fn a_value_too_large_for_its_type_is_flagged() {
    for context in backends() {
        for (n, options) in [(2, jacobi()), (16, jacobi()), (16, EighOptions::new())] {
            let a = array::<f32>(
                &[2, n, n],
                (0..2 * n * n).map(|at| if at < n * n { 3e38 } else { 1.0 }),
            );
            assert_eq!(read(&context.eigh(&a, &options).unwrap().status).data(), [-2, 0]);
        }
    }
}

#[test]
fn empty_shapes_succeed() {
    for context in backends() {
        for shape in [[0, 4, 4], [5, 0, 0]] {
            let eigen =
                checked_eigh(&context, &Array::<f32>::new(shape, vec![]).unwrap(), &jacobi());
            assert_eq!(read(&eigen.sweeps).data(), vec![0; shape[0]]);
        }
    }
}

#[test]
fn wrong_arguments_are_named() {
    for context in backends() {
        let error = context.eigh(&random::<f32>(&[3, 4], 9), &jacobi()).unwrap_err();
        assert!(error.to_string().contains("square matrices, not 3×4"), "{error}");
        for tolerance in [-1e-3, 1.0, f64::NAN] {
            let error = context
                .eigh(&random::<f32>(&[3, 3], 9), &jacobi().tolerance(tolerance))
                .unwrap_err();
            assert!(error.kind() == ErrorKind::Input && error.to_string().contains("tolerance"));
        }
    }
}
