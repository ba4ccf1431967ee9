//! The solvers on inputs whose results are known: failures, extremes, and other libraries' faults.

use manymat::Transpose::{No, Yes};
use manymat::Triangle::{Lower, Upper};
use manymat::{Array, Context, ErrorKind, MatrixResult, Real, Result, TriangularOptions, check};
use manymat::{failures, wgpu};
use manymat_tests::*;

use crate::solvers::{only, sides_for, used, with_backends, with_entries};

fn outcome<T: Real>(result: Result<impl Into<MatrixResult<T>>>) -> (Vec<f64>, Vec<i32>) {
    let result = result.unwrap().into();
    (wide(&read(&result.matrices)), read(&result.status).into_data())
}

/// A batch of 3×3 matrices.
fn threes(members: &[[f64; 9]]) -> Array<f32> {
    array(&[members.len(), 3, 3], members.concat())
}

#[test]
fn a_pivot_that_is_not_positive_is_named() {
    let a = array::<f32>(&[3, 2, 2], [4., 2., 2., 2., 4., 2., 2., 1., -1., 0., 0., 1.]);
    let factors = array::<f32>(&[3, 2, 2], [2., 0., 1., 1., 2., 0., 0., 0., 0., 0., 0., 0.]);
    let b = array::<f32>(&[3, 2, 1], [6.0, 4.0].repeat(3));
    for (context, triangle) in backends().iter().flat_map(|c| [(c, Lower), (c, Upper)]) {
        let cholesky = context.cholesky(&a, triangle).unwrap();
        assert_eq!(read(cholesky.status()).data(), [0, 2, 1], "{context:?}");
        let expected = used(&factors, if triangle == Lower { No } else { Yes });
        assert_close(&wide(&read(cholesky.factor())), &wide(&expected), 1e-6, "factors");
        for (x, status) in [cholesky.solve(&b), context.solve_spd(&a, triangle, &b)].map(outcome) {
            assert_close(&x[..2], &[1.0, 1.0], 1e-6, "x");
            assert!(status == [0, 2, 1] && x[2..].iter().all(|x| x.is_nan()), "{context:?}");
        }
    }
}

/// 16·min(i, j), counting from 1, whose factor is 4 on and below the diagonal.
fn staircase(batch: usize, n: usize) -> Array<f32> {
    with_entries(&array(&[batch, n, n], vec![0.0; batch * n * n]), |i, j, _| {
        16.0 * (i.min(j) + 1) as f64
    })
}

#[test]
fn a_failed_factor_keeps_its_leading_block() {
    for (context, (n, k)) in with_backends([(17, 9), (130, 100)]) {
        let a = with_entries(
            &staircase(3, n),
            |i, j, x| if i == j && i + 1 == k { x - 17.0 } else { x },
        );
        let cholesky = context.cholesky(&a, Lower).unwrap();
        assert_eq!(read(cholesky.status()).data(), [k as i32; 3], "{context:?}");
        let expected = with_entries(&a, |i, j, _| if j <= i && i + 1 < k { 4.0 } else { 0.0 });
        assert_close(&wide(&read(cholesky.factor())), &wide(&expected), 1e-3, "L");
    }
}

#[test]
fn ties_for_the_pivot_go_to_the_first_row() {
    for context in own_backends() {
        for (m, n) in abridged([(17, 17), (32, 32), (23, 23), (300, 40), (1500, 20)], 3) {
            assert_ties_go_to_the_first_row::<f32>(&context, m, n);
            assert_ties_go_to_the_first_row::<f64>(&context, m, n);
        }
        assert_ties_go_to_the_first_row::<C64>(&context, 32, 32);
    }
}

#[test]
fn a_product_of_whole_tiles_reports_bad_input_and_overflow() {
    for (context, (s, t)) in with_backends([(No, No), (Yes, Yes), (No, Yes)]) {
        let [mut a, mut b] = [1, 2].map(|seed| random::<f32>(&[4, 256, 256], seed).into_data());
        let corner = |member: usize| (member + 1) * 256 * 256 - 1;
        (a[corner(1)], b[corner(2)]) = (f32::NAN, f32::INFINITY);
        (a[corner(3)], b[corner(3)]) = (1e30, 1e30);
        let [a, b] = [a, b].map(|entries| Array::new([4, 256, 256], entries).unwrap());
        let product = context.matmul(&a, s, &b, t).unwrap();
        assert_eq!(read(&product.status).data(), [0, -1, -1, -2], "{context:?}");
        let c = read(&product.matrices);
        assert!(check::matmul(&a, s, &b, t, &c).unwrap()[0].passed(), "{context:?}");
        assert!(c.data()[corner(0) + 1..=corner(2)].iter().all(|x| x.is_nan()), "{context:?}");
    }
}

#[test]
fn no_pivot_is_raced() {
    let a = staircase(2000, 96);
    let expected = wide(&only(&a.map(|_| 4.0_f32), Lower, 0.0));
    for context in backends() {
        let cholesky = context.cholesky(&a, Lower).unwrap();
        assert_eq!(read(cholesky.status()).data(), [0; 2000]);
        assert!(wide(&read(cholesky.factor())) == expected, "{context:?}");
    }
}

#[test]
fn exactly_the_failed_of_a_thousand_are_flagged() {
    let mut entries = positive_definite::<f32>(1000, 8, 1).into_data();
    for (member, k) in [(1, 0), (500, 3), (999, 7)] {
        entries[member * 64 + k * 9] *= -1.0;
    }
    let a = Array::new([1000, 8, 8], entries).unwrap();
    for context in backends() {
        let status = read(context.cholesky(&a, Lower).unwrap().status()).into_data();
        let flagged: Vec<_> = failures(&status).map(|(at, _)| (at, status[at])).collect();
        assert_eq!(flagged, [(1, 1), (500, 4), (999, 8)], "{context:?}");
    }
}

#[test]
fn ten_thousand_failing_calls_take_no_more_memory_than_the_first() {
    let (a, b) = (threes(&[[-1.0; 9]; 4]), random::<f32>(&[4, 2, 1], 2));
    let fail = |context: &Context, calls: usize| {
        for _ in 0..calls / 2 {
            assert_eq!(read(context.cholesky(&a, Lower).unwrap().status()).data(), [1; 4]);
            context.solve(&a, &b).unwrap_err();
        }
    };
    if wanted("wgsl") {
        let gpu = limited_gpu(wgpu::Limits::default(), false);
        let [first, last] = [2, 10_000].map(|calls| {
            fail(&gpu.clone().into(), calls);
            gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
            gpu.device().generate_allocator_report().unwrap().total_allocated_bytes
        });
        assert!(last <= first, "{first} bytes, then {last}");
    }
    if let Some(stand_in) = wanted("stand-in").then(StandIn::new).flatten() {
        let context = stand_in.context();
        let [first, last] = [2, 10_000].map(|calls| {
            fail(&context, calls);
            stand_in.counts().peak_bytes
        });
        assert_eq!(last, first);
    }
}

#[test]
fn a_singular_matrix_has_finite_factors_and_no_solution() {
    let a = threes(&[
        [2.0; 9],
        [0., 1., 2., 0., 2., 4., 0., 4., 1.],
        [1., 0., 0., 0., 1., 0., 0., 0., 1.],
    ]);
    let b = random::<f32>(&[3, 3, 2], 3);
    for context in backends() {
        let lu = context.lu(&a).unwrap();
        assert_eq!(read(lu.status()).data(), [2, 1, 0], "{context:?}");
        let ratios = check::lu(&a, &read(lu.packed()), &read(lu.pivots())).unwrap();
        assert!(ratios.iter().all(|ratios| ratios.passed()), "{context:?}: {ratios:?}");
        for (x, status) in [
            context.solve(&a, &b),
            lu.solve(No, &b),
            lu.solve(Yes, &b),
            context.inverse(&a),
            lu.inverse(),
        ]
        .map(outcome)
        {
            let (failed, solved) = x.split_at(x.len() / 3 * 2);
            assert!(status == [2, 1, 0] && failed.iter().all(|x| x.is_nan()), "{context:?}");
            assert!(solved.iter().all(|x| x.is_finite()), "{context:?}");
        }
        let (_, status) = outcome(context.solve_triangular(&a, &b, &TriangularOptions::new()));
        assert_eq!(status, [0, 1, 0], "{context:?}");
        let status = outcome(context.inverse(&a)).1;
        let words = Vec::from_iter(failures(&status).map(|(_, why)| why.to_string()));
        assert!(words[0].starts_with("pivot 2 is zero") && words[1].starts_with("pivot 1 is zero"));
        for det in [context.determinant(&a).unwrap(), lu.determinant().unwrap()] {
            assert_eq!(read(&det.status).data(), [2, 1, 0]);
            assert_eq!([read(&det.value).data(), read(&det.sign).data()], [[0.0, 0.0, 1.0]; 2]);
            assert_eq!(read(&det.log_abs).data()[..2], [f32::NEG_INFINITY; 2]);
        }
    }
}

/// The values are those of LAPACK's dgetrf.
#[test]
fn the_packed_form_is_lapacks() {
    let a = array::<f64>(&[3, 3], [1., 2., 4., -4., 4., 8., 4., 2., 2.]);
    for context in backends() {
        let lu = context.lu(&a).unwrap();
        assert_eq!(read(lu.pivots()).data(), [1, 2, 2], "{context:?}");
        let packed = [-4., 4., 8., -1., 6., 10., -0.25, 0.5, 1.];
        assert_close(read(lu.packed()).data(), &packed, 1e-15, "packed");
    }
}

#[test]
fn overflow_is_flagged_and_outranked() {
    let diagonal = |[a, b, c]: [f64; 3]| [a, 0., 0., 0., b, 0., 0., 0., c];
    let a =
        threes(&[[1e-30, 1e-30, 1e-30], [1e-30, 1e-30, 0.0], [1e-30, 1e-30, 0.0]].map(diagonal));
    let b = array::<f32>(&[3, 3, 2], (0..18).map(|at| if at == 17 { f64::NAN } else { 1e30 }));
    for context in backends() {
        for (_, status) in [
            context.solve(&a, &b),
            context.solve_spd(&a, Lower, &b),
            context.solve_triangular(&a, &b, &TriangularOptions::new()),
        ]
        .map(outcome)
        {
            assert_eq!(status, [-2, 3, -1], "{context:?}");
        }
        assert_eq!(outcome(context.least_squares(&a, &b)).1, [-2, -2, -1], "{context:?}");
        assert_eq!(outcome(context.matmul(&b, Yes, &b, No)).1, [-2, -2, -1], "{context:?}");
        let grows = threes(&[[3e38, 3e38, 0., -3e38, 3e38, 0., 0., 0., 3e38]]);
        assert_eq!(read(context.lu(&grows).unwrap().status()).data(), [-2], "{context:?}");
        // Only U is out of range.
        let (x, status) = outcome(context.solve(&grows, &array(&[1, 3, 2], [3e38; 6])));
        assert_eq!(status, [0], "{context:?}");
        assert_close(&x, &[0., 0., 1., 1., 1., 1.], 1e-6, "x");
    }
}

#[test]
fn a_determinant_out_of_range_keeps_its_sign_and_logarithm() {
    let swapped = |[a, b, c]: [f64; 3]| [0., a, 0., b, 0., 0., 0., 0., c];
    let diagonals =
        [[1e30, 1e30, 1e30], [1e-30, -1e-30, 1e-30], [1e30, 1e30, 1e-30], [1e-30, 1e-30, 1e30]];
    let a = threes(&diagonals.map(swapped));
    for context in backends() {
        let det = context.determinant(&a).unwrap();
        let value = wide(&read(&det.value));
        assert_eq!(read(&det.status).data(), [-2, 0, 0, 0], "{context:?}");
        assert_eq!(read(&det.sign).data(), [-1.0, 1.0, -1.0, -1.0]);
        assert_eq!(value[..2], [f64::NEG_INFINITY, 0.0]);
        assert_close(&[value[2] / 1e30, value[3] / 1e-30], &[-1.0; 2], 1e-6, "values");
        let logs = [1e90_f64, 1e-90, 1e30, 1e-30].map(f64::ln);
        assert_close(&wide(&read(&det.log_abs)), &logs, 1e-4, "logarithms");
    }
}

#[test]
fn the_least_normal_scale_loses_nothing() {
    fn solves<T: Real>(context: &Context, scale: f64) {
        let a = array::<T>(&[3, 3], [4., 2., 0., 2., 5., 2., 0., 2., 5.].map(|x| x * scale));
        let b = array::<T>(&[3, 2], [8., 6., 18., 9., 19., 7.].map(|x| x * scale));
        for (x, status) in [
            context.solve(&a, &b),
            context.solve_spd(&a, Lower, &b),
            context.least_squares(&a, &b).map(Into::into),
            context.lu(&a).unwrap().solve(No, &b),
            context.cholesky(&a, Lower).unwrap().solve(&b),
        ]
        .map(outcome)
        {
            assert_eq!(status, [0], "{context:?}: {scale:e}");
            assert_close(
                &x,
                &[1., 1., 2., 1., 3., 1.],
                30.0 * T::EPSILON,
                &format!("{context:?}: {scale:e}"),
            );
        }
    }
    for context in backends() {
        solves::<f32>(&context, f32::MIN_POSITIVE.into());
        solves::<f32>(&context, 2.0_f64.powi(123));
        solves::<f64>(&context, f64::MIN_POSITIVE);
        solves::<f64>(&context, 2.0_f64.powi(1019));
    }
}

#[test]
fn more_members_than_a_dimension_has_workgroups() {
    const BATCH: usize = 70_001;
    let one = array::<f32>(&[2, 2], [0.0, 2.0, 4.0, 0.0]);
    let all = Array::new([BATCH, 2, 2], one.data().repeat(BATCH)).unwrap();
    let multiples = |pair: [f64; 2]| (0..BATCH).flat_map(move |k| pair.map(|x| x * k as f64));
    let b = array::<f32>(&[BATCH, 2, 1], multiples([2.0, 8.0]));
    let limits = wgpu::Limits { max_compute_workgroups_per_dimension: 5, ..Default::default() };
    let cramped = wanted("wgsl").then(|| limited_gpu(limits, false).into());
    for context in backends().into_iter().chain(cramped) {
        for a in [&all, &one] {
            let (x, status) = outcome(context.solve(a, &b));
            assert!(status == [0; BATCH] && x.into_iter().eq(multiples([2.0, 1.0])), "{context:?}");
        }
    }
}

#[test]
fn one_matrix_serves_a_batch() {
    let b = random::<f32>(&[5, 7, 3, 2], 5);
    let (square, flat) = (positive_definite::<f32>(1, 3, 5), random::<f32>(&[3, 6], 5));
    let (tall, long_b) = (random::<f32>(&[6, 3], 5), random::<f32>(&[5, 7, 6, 2], 5));
    let lower = only(&square, Lower, 0.0);
    for context in backends() {
        let passes = |result: Result<MatrixResult<f32>>,
                      check: &dyn Fn(&Array<f32>) -> Result<_>| {
            let MatrixResult { matrices, status, .. } = result.unwrap();
            assert_eq!(status.shape(), [5, 7]);
            let ratios: Vec<_> = check(&read(&matrices)).unwrap();
            assert_ratios(&ratios, &read(&status), &format!("{context:?}"));
        };
        passes(context.solve(&square, &b), &|x| check::solve(&square, &b, x));
        passes(context.solve_spd(&square, Upper, &b), &|x| check::solve(&square, &b, x));
        let options = TriangularOptions::new();
        passes(context.solve_triangular(&square, &b, &options), &|x| check::solve(&lower, &b, x));
        let fit = |a, b| context.least_squares(a, b).map(Into::into);
        passes(fit(&flat, &b), &|x| check::least_squares(&flat, &b, x));
        passes(fit(&tall, &long_b), &|x| check::least_squares(&tall, &long_b, x));
        passes(context.matmul(&square, No, &b, No), &|c| check::matmul(&square, No, &b, No, c));
        passes(context.matmul(&b, Yes, &square, No), &|c| check::matmul(&b, Yes, &square, No, c));
        let (x, status) = outcome(context.solve(&threes(&[[2.0; 9]]), &b));
        assert!(status == [2; 35] && x.iter().all(|x| x.is_nan()), "{context:?}");
    }
}

#[test]
fn normal_equations_run_with_no_read_between_their_steps() {
    let j = random::<f32>(&[40, 6, 3], 6);
    let r = sides_for(&j, 2);
    for context in backends() {
        let [normal, sides] = [&j, &r].map(|b| context.matmul(&j, Yes, b, No).unwrap().matrices);
        let (x, status) = outcome(context.cholesky(&normal, Lower).unwrap().solve(&sides));
        assert_eq!(status, [0; 40]);
        assert_close(&x, &outcome(Context::cpu().least_squares(&j, &r)).0, 1e-4, "x");
    }
}

/// Work on factors once raced with the factorisation in other libraries, from the second run on.
#[test]
fn a_solve_follows_the_factorisation_from_any_thread() {
    let repeat = |context: &Context, n: usize| {
        let a = with_entries(&staircase(1, n), |i, j, _| 4.0 * f64::from(i == j));
        let b = random::<f32>(&[1, n, 3], 7);
        for _ in 0..3 {
            let (cholesky, lu) = (context.cholesky(&a, Lower).unwrap(), context.lu(&a).unwrap());
            for (x, _) in [cholesky.solve(&b), lu.solve(No, &b)].map(outcome) {
                assert_eq!(x, wide(&b.map(|x| x / 4.0)), "{context:?}");
            }
        }
    };
    for (context, n) in with_backends([17, 256]) {
        repeat(&context, n);
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| repeat(&context, n)))));
    }
}

#[test]
fn empty_shapes_succeed() {
    let empty = |shape: [usize; 3]| array::<f32>(&shape, vec![0.0; shape.iter().product()]);
    for context in backends() {
        let zeros = |result: Result<MatrixResult<f32>>, shape: [usize; 3]| {
            let MatrixResult { matrices, status, .. } = result.unwrap();
            assert_eq!(
                (read(&matrices), read(&status).into_data()),
                (empty(shape), vec![0; shape[0]])
            );
        };
        for shape @ [batch, m, n] in [[0, 4, 4], [5, 0, 0], [5, 0, 3], [5, 3, 0]] {
            let (a, b) = (empty(shape), random::<f32>(&[batch, m, 2], 8));
            let lu = context.lu(&a).unwrap();
            assert_eq!(
                (read(lu.packed()), read(lu.status()).into_data()),
                (a.clone(), vec![0; batch])
            );
            assert_eq!(read(lu.pivots()).shape(), [batch, m.min(n)]);
            assert_eq!(read(&context.least_squares(&a, &b).unwrap().rank).data(), vec![0; batch]);
            zeros(context.least_squares(&a, &b).map(Into::into), [batch, n, 2]);
            zeros(context.matmul(&a, Yes, &b, No), [batch, n, 2]);
            if m == n {
                let cholesky = context.cholesky(&a, Lower).unwrap();
                assert_eq!(read(cholesky.status()).into_data(), vec![0; batch]);
                zeros(cholesky.solve(&b), [batch, n, 2]);
                zeros(context.solve(&a, &b), [batch, n, 2]);
                zeros(context.inverse(&a), shape);
                zeros(lu.inverse(), shape);
                for det in [context.determinant(&a).unwrap(), lu.determinant().unwrap()] {
                    let parts = [det.value, det.sign, det.log_abs].map(|x| read(&x).into_data());
                    assert_eq!(parts, [1.0, 1.0, 0.0].map(|x| vec![x; batch]), "{context:?}");
                }
            }
        }
        zeros(context.solve(&random(&[2, 3, 3], 8), &empty([2, 3, 0])), [2, 3, 0]);
        zeros(context.solve(&random(&[3, 3], 8), &empty([0, 3, 2])), [0, 3, 2]);
    }
}

#[test]
fn wrong_shapes_are_named() {
    let context = Context::cpu();
    let [square, flat, other] =
        [&[2, 3, 3][..], &[2, 3, 4], &[4, 3, 3]].map(|shape| random::<f32>(shape, 9));
    for (error, words) in [
        (context.cholesky(&flat, Lower).map(drop), "square matrices, not 3×4"),
        (context.inverse(&flat).map(drop), "square"),
        (context.determinant(&flat).map(drop), "square"),
        (context.solve(&flat, &square).map(drop), "square"),
        (context.lu(&flat).unwrap().solve(No, &square).map(drop), "square"),
        (context.qr(&flat).unwrap().solve(No, &square).map(drop), "wide"),
        (context.solve(&square, &used(&flat, Yes)).map(drop), "3 rows, not 4"),
        (context.solve(&square, &other).map(drop), "batch shapes [2] and [4]"),
        (context.matmul(&flat, No, &square, No).map(drop), "3×4 by 3×3"),
        (context.matmul(&square, No, &other, No).map(drop), "batch shapes [2] and [4]"),
    ] {
        let error = error.unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.to_string().contains(words), "{error}");
    }
}
