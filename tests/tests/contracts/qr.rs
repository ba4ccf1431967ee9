//! Householder QR: factor, form Q, apply Q.

use manymat::matrix::Matrix;
use manymat::{Array, Context, ErrorKind, QrMode, Real, Scalar, Side, Transpose};
use manymat_tests::*;

use crate::complex::{self, for_many_shapes};
use crate::solvers::transposes;

/// Sizes on both sides of the tuning table's switches, and tall and wide shapes.
#[rustfmt::skip]
const SHAPES: [(usize, usize); 26] = [
    (1, 1), (2, 2), (3, 3), (4, 4), (6, 6), (7, 7), (8, 8), (9, 9), (12, 12), (14, 14), (15, 15),
    (16, 16), (17, 17), (24, 24), (32, 32), (33, 33), (49, 49), (64, 64), (1, 7), (7, 1), (6, 3),
    (3, 6), (64, 2), (2, 64), (40, 11), (11, 40),
];

fn ratios_hold<T: Scalar>(contexts: &[Context], shapes: &[(usize, usize)]) {
    for &(m, n) in shapes {
        // A prime number of members leaves the last workgroup partly empty.
        let a = general::<T>(if m * n < 300 { 139 } else { 13 }, m, n, 1);
        for context in contexts {
            checked_qr(context, &a, QrMode::Reduced);
            if m > n {
                checked_qr(context, &a, QrMode::Complete);
            }
        }
    }
}

#[test]
fn ratios_hold_in_f32() {
    ratios_hold::<f32>(&backends(), &abridged(SHAPES, 3));
}

#[test]
fn ratios_hold_in_f64() {
    ratios_hold::<f64>(&backends(), &abridged(SHAPES[2..].iter().chain(&SHAPES[..2]).copied(), 6));
}

#[test]
fn complex_ratios_hold() {
    ratios_hold::<C64>(&backends(), &complex::SINGLE_SHAPES);
    ratios_hold::<C64>(&backends(), &[(1, 1), (8, 8), (32, 32), (33, 33)]);
    ratios_hold::<C128>(&backends(), &complex::DOUBLE_SHAPES);
}

#[test]
#[ignore = "thorough: compiles some 500 kernels"]
fn complex_ratios_hold_at_many_sizes() {
    fn test<T: Scalar>(context: &Context, m: usize, n: usize) {
        ratios_hold::<T>(std::slice::from_ref(context), &[(m, n)]);
        products_match::<T>(context, m, n, 1 + n % 5);
    }
    for_many_shapes([test::<C64>, test::<C128>]);
}

#[test]
fn ratios_hold_on_seeded_shapes() {
    let mut rng = fastrand::Rng::with_seed(2);
    for seed in abridged(0..12, 4) {
        let (batch, m, n) = (rng.usize(1..40), rng.usize(1..=30), rng.usize(1..=30));
        let mode = if rng.bool() { QrMode::Reduced } else { QrMode::Complete };
        checked_qr(&portable_gpu().into(), &general::<f32>(batch, m, n, seed), mode);
    }
}

/// The bound is tightest for the smallest sizes, where one member in a million could pass it.
#[test]
fn ratios_hold_on_a_great_many_tiny_matrices() {
    for (context, n) in backends().iter().flat_map(|context| [(context, 2), (context, 3)]) {
        checked_qr(context, &random::<f32>(&[500_000, n, n], 3), QrMode::Reduced);
        checked_qr(context, &random::<f64>(&[500_000, n, n], 3), QrMode::Reduced);
    }
}

#[test]
#[ignore = "thorough: compiles some 700 kernels"]
fn ratios_hold_at_every_size() {
    let context = portable_gpu().into();
    for_every_size(|side| {
        for (m, n) in [(side, side), (side, 1 + side * 37 % 64), (1 + side * 23 % 64, side)] {
            checked_qr(&context, &general::<f32>(37, m, n, 4), QrMode::Complete);
            checked_qr(&context, &general::<f64>(37, m, n, 4), QrMode::Reduced);
        }
    });
}

/// The values are those of LAPACK's dgeqrf, through `numpy.linalg.qr(a, mode="raw")`.
#[test]
fn the_packed_form_is_lapacks() {
    let a = array::<f64>(&[3, 3], [12.0, -51.0, 4.0, 6.0, 167.0, -68.0, -4.0, 24.0, -41.0]);
    let packed = [-14.0, -21.0, 14.0, 3.0 / 13.0, -175.0, 70.0, -2.0 / 13.0, 1.0 / 18.0, -35.0];
    for context in backends() {
        let qr = context.qr(&a).unwrap();
        assert_close(read(qr.packed()).data(), &packed, 1e-12, "packed");
        assert_close(read(qr.tau()).data(), &[13.0 / 7.0, 648.0 / 325.0, 0.0], 1e-15, "tau");
    }
}

fn products_match<T: Scalar>(context: &Context, m: usize, n: usize, p: usize) {
    let batch = KINDS.len() + 1;
    let qr = context.qr(&general::<T>(batch, m, n, 5)).unwrap();
    let q = read(&qr.q(QrMode::Complete).unwrap().matrices);
    for side in [Side::Left, Side::Right] {
        for &transpose in transposes::<T>() {
            let (rows, cols) = if side == Side::Left { (m, p) } else { (p, m) };
            // Reversed, so that each kind of C meets another kind of Q.
            let c = general::<T>(batch, rows, cols, 6);
            let shrink = if side == Side::Left { 1.0 } else { (rows as f64 / m as f64).min(1.0) };
            let members =
                wide(&c).chunks(m * p).rev().flatten().map(|&x| x * shrink).collect::<Vec<_>>();
            let c = array::<T>(c.shape(), members);
            let product = qr.apply(side, transpose, &c).unwrap();
            assert_eq!(read(&product.status).data(), vec![0; batch]);
            for (b, product) in wide(&read(&product.matrices)).chunks(m * p).enumerate() {
                let q = Matrix::member(&q, b, m, m).used(transpose);
                let c = Matrix::member(&c, b, rows, cols);
                let expected = if side == Side::Left { q.times(&c) } else { c.times(&q) };
                let what = format!("{context:?}: {m}×{n}, {side:?}, {transpose:?}, member {b}");
                let tolerance = 15.0 * m as f64 * T::Real::EPSILON * c.largest();
                assert_close(product, &expected.entries, tolerance, &what);
            }
        }
    }
}

#[test]
fn applying_q_is_multiplying_by_it() {
    for context in backends() {
        for (m, n, p) in
            abridged([(3, 3, 3), (1, 1, 1), (4, 7, 1), (9, 4, 20), (64, 10, 3), (20, 20, 1)], 2)
        {
            products_match::<f32>(&context, m, n, p);
        }
        products_match::<f64>(&context, 6, 6, 64);
    }
    products_match::<f64>(&portable_gpu().into(), 64, 17, 64);
}

#[test]
fn applying_a_complex_q_is_multiplying_by_it() {
    for context in backends() {
        products_match::<C64>(&context, 9, 9, 2);
        products_match::<C64>(&context, complex::BLOCKED, complex::BLOCKED, 2);
        products_match::<C128>(&context, 3, 3, 2);
    }
}

#[test]
fn squares_do_not_underflow() {
    let a = array::<f32>(&[2, 2], [3.0, 1.0, 4.0, 2.0].map(|x| x * 1e-24));
    for context in backends() {
        let r = wide(&checked_qr(&context, &a, QrMode::Reduced).1.map(|x| x.abs()));
        assert_close(&r, &[5e-24, 2.2e-24, 0.0, 0.4e-24], 2e-30, "R");
    }
}

#[test]
fn a_tiny_remainder_of_a_column_keeps_its_digits() {
    let a = array::<f32>(&[3, 2], [1.0, 1.0, 0.0, 3e-30, 0.0, 4e-30]);
    for context in backends() {
        let r = checked_qr(&context, &a, QrMode::Reduced).1;
        assert_close(&wide(&r)[3..], &[-5e-30], 5e-36, "R");
    }
}

#[test]
fn columns_with_nothing_to_reflect() {
    let a = array::<f32>(&[3, 3], [0.0, 1.0, 2.0, 0.0, 2.0, 4.0, 0.0, 2.0, 4.0]);
    for context in backends() {
        checked_qr(&context, &a, QrMode::Reduced);
    }
}

/// Forming Q once raced with the factorisation in other libraries, from the second run on.
fn q_follows_the_factorisation(sides: [usize; 2]) {
    let repeat = |context: &Context, n: usize| {
        let identity: Vec<f64> = (0..n * n).map(|at| f64::from(at / n == at % n)).collect();
        let a = array::<f32>(&[n, n], identity.iter().map(|x| 2.0 * x));
        for _ in 0..6 {
            let qr = context.qr(&a).unwrap();
            let (q, r) = (qr.q(QrMode::Reduced).unwrap(), qr.r(QrMode::Reduced).unwrap());
            assert_eq!(wide(&read(&q.matrices)), identity);
            assert_eq!(read(&r), a);
        }
    };
    for n in sides {
        for context in backends() {
            repeat(&context, n);
            std::thread::scope(|scope| {
                (0..4).for_each(|_| drop(scope.spawn(|| repeat(&context, n))))
            });
        }
    }
}

#[test]
fn q_follows_the_factorisation_from_any_thread() {
    q_follows_the_factorisation([64, 256]);
}

#[test]
#[ignore = "thorough: large matrices"]
fn q_follows_the_factorisation_at_large_sizes() {
    q_follows_the_factorisation([512, 1024]);
}

#[test]
fn a_result_too_large_for_its_type_is_flagged() {
    for context in backends() {
        for n in [2, 16] {
            let a = array::<f32>(
                &[2, n, n],
                (0..2 * n * n).map(|at| if at < n * n { 3e38 } else { 1.0 }),
            );
            let qr = context.qr(&a).unwrap();
            assert_eq!(read(qr.status()).data(), [-2, 0]);
            let product = qr.apply(Side::Left, Transpose::Yes, &a).unwrap();
            assert_eq!(read(&product.status).data(), [-2, 0]);
        }
    }
}

#[test]
fn empty_shapes_succeed() {
    for context in backends() {
        for shape in [[0, 4, 4], [5, 0, 0], [5, 0, 3], [5, 3, 0]] {
            let a = Array::<f32>::new(shape, vec![]).unwrap();
            for mode in [QrMode::Reduced, QrMode::Complete] {
                let (q, _) = checked_qr(&context, &a, mode);
                let cols = if mode == QrMode::Reduced { shape[1].min(shape[2]) } else { shape[1] };
                assert_eq!(q.shape(), [shape[0], shape[1], cols]);
            }
            let c = random::<f32>(&[shape[0], shape[1], 2], 7);
            let product = context.qr(&a).unwrap().apply(Side::Left, Transpose::No, &c).unwrap();
            assert_eq!(read(&product.matrices), c);
        }
    }
}

#[test]
fn batches_may_have_any_number_of_dimensions() {
    for context in backends() {
        let qr = context.qr(&random::<f32>(&[2, 3, 1, 6, 3], 8)).unwrap();
        assert_eq!((qr.tau().shape(), qr.status().shape()), (&[2, 3, 1, 3][..], &[2, 3, 1][..]));
        assert_eq!(read(context.qr(&random::<f32>(&[6, 3], 8)).unwrap().status()).shape(), [0; 0]);
    }
}

#[test]
fn wrong_shapes_are_named() {
    for context in backends() {
        let error = context.qr(&random::<f32>(&[4], 9)).unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.to_string().contains("[4]"), "{error}");
        let qr = context.qr(&random::<f32>(&[2, 3, 3], 9)).unwrap();
        for (shape, words) in [([2, 4, 3], "3 rows, not 4"), ([3, 3, 3], "batch shape")] {
            let error = qr.apply(Side::Left, Transpose::No, &random::<f32>(&shape, 9)).unwrap_err();
            assert!(error.to_string().contains(words), "{error}");
        }
    }
}
