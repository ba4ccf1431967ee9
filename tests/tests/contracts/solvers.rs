//! LAPACK's ratios for Cholesky, LU, solves, least squares, inverses and products.

use manymat::Transpose::{Conjugate, No, Yes};
use manymat::Triangle::{Lower, Upper};
use manymat::check::{self, Ratios};
use manymat::field::Field;
use manymat::field::parts;
use manymat::matrix::Matrix;
use manymat::{Array, Context, MatrixResult, Real, Scalar, Transpose, Triangle, TriangularOptions};
use manymat_tests::*;

use crate::complex::{self, for_many_shapes};

/// A prime number of members leaves the last workgroup partly empty.
fn batch_for(m: usize, n: usize) -> usize {
    if m * n < 300 { 139 } else { 13 }
}

/// Each case with each back end.
pub fn with_backends<C: Copy>(cases: impl IntoIterator<Item = C>) -> Vec<(Context, C)> {
    let pairs = |case| backends().into_iter().map(move |context| (context, case));
    cases.into_iter().flat_map(pairs).collect()
}

/// Those that differ for this type.
pub fn transposes<T: Scalar>() -> &'static [Transpose] {
    if T::DTYPE.is_complex() { &[No, Yes, Conjugate] } else { &[No, Yes] }
}

pub fn used<T: Scalar>(a: &Array<T>, transpose: Transpose) -> Array<T> {
    let &[batch, m, n] = a.shape() else { unreachable!() };
    let (rows, cols) = transpose.shape(m, n);
    let member = |index| Matrix::member(a, index, m, n).used(transpose).entries;
    array(&[batch, rows, cols], (0..batch).flat_map(member))
}

/// `a` with each entry replaced by what `entry` makes of its row, its column and itself.
pub fn with_entries<T: Scalar>(
    a: &Array<T>,
    entry: impl Fn(usize, usize, T::Wide) -> T::Wide,
) -> Array<T> {
    let &[.., m, n] = a.shape() else { unreachable!() };
    array(a.shape(), wide(a).into_iter().enumerate().map(|(at, x)| entry(at / n % m, at % n, x)))
}

/// `a` with `filler` strictly outside a triangle.
pub fn only<T: Scalar>(a: &Array<T>, triangle: Triangle, filler: f64) -> Array<T> {
    with_entries(
        a,
        |i, j, x| if i == j || (i > j) == (triangle == Lower) { x } else { filler.into() },
    )
}

/// `a` with NaN in all that a Hermitian routine does not read: the other triangle, and the imaginary
/// parts of the diagonal.
pub fn half<T: Scalar>(a: &Array<T>, triangle: Triangle) -> Array<T> {
    let diagonal = |i, j, x: T::Wide| if i == j { Field::from_parts(x.re(), f64::NAN) } else { x };
    with_entries(&only(a, triangle, f64::NAN), diagonal)
}

/// Right-hand sides whose solutions are of modest size, whatever the scale of `a`.
pub fn sides_for<T: Scalar>(a: &Array<T>, k: usize) -> Array<T> {
    let shape = [&a.shape()[..a.shape().len() - 2], &[a.shape()[a.shape().len() - 1], k]].concat();
    let x = with_entries(&random::<T>(&shape, 9), |_, _, x| x / shape[shape.len() - 2] as f64);
    read(&Context::cpu().matmul(a, No, &x, No).unwrap().matrices)
}

/// Asserts each member's ratios. Only one of a `doubtful` kind may fail instead, with a pivot's
/// number and NaN, or with a result that overflows.
#[track_caller]
fn assert_solved<T: Scalar>(
    result: manymat::Result<MatrixResult<T>>,
    doubtful: &[Kind],
    check: impl Fn(&Array<T>) -> manymat::Result<Vec<Ratios>>,
    what: &str,
) {
    let result = result.unwrap_or_else(|why| panic!("{what}: {why}"));
    let (x, status) = (read(&result.matrices), read(&result.status));
    let (ratios, entries) = (check(&x).unwrap(), wide(&x));
    for (index, x) in entries.chunks(entries.len() / ratios.len()).map(parts).enumerate() {
        let (kind, status) = (KINDS[index % KINDS.len()], status.data()[index]);
        let right = match status {
            0 => ratios[index].passed(),
            -2 => doubtful.contains(&kind) && x.iter().any(|x| !x.is_finite()),
            _ => doubtful.contains(&kind) && status > 0 && x.iter().all(|x| x.is_nan()),
        };
        assert!(right, "{what}: member {index}, {kind:?}: status {status}, {:?}", ratios[index]);
    }
}

const SINGULAR: [Kind; 5] =
    [Kind::Conditioned, Kind::RankDeficient, Kind::Ones, Kind::Zero, Kind::Sparse];

fn cholesky_holds<T: Scalar>(context: &Context, n: usize, k: usize, triangle: Triangle) {
    let what = format!("{context:?}: {triangle:?} Cholesky of {} {n}×{n}, {k} sides", T::DTYPE);
    let whole = positive_definite::<T>(batch_for(n, n), n, 1);
    let (a, b) = (half(&whole, triangle), sides_for(&whole, k));
    let cholesky = context.cholesky(&a, triangle).unwrap();
    let factor = read(cholesky.factor());
    assert_ratios(
        &check::cholesky(&a, triangle, &factor).unwrap(),
        &read(cholesky.status()),
        &what,
    );
    let real_diagonal = with_entries(&factor, |i, j, x| if i == j { x.re().into() } else { x });
    assert!(factor == only(&real_diagonal, triangle, 0.0), "{what}");
    for x in [cholesky.solve(&b), context.solve_spd(&a, triangle, &b)] {
        assert_solved(x, &[], |x| check::solve_spd(&a, triangle, &b, x), &what);
    }
}

fn lu_holds<T: Scalar>(context: &Context, m: usize, n: usize) {
    let a = general::<T>(batch_for(m, n), m, n, 2);
    let lu = context.lu(&a).unwrap();
    let (packed, status) = (read(lu.packed()), read(lu.status()));
    let ratios = check::lu(&a, &packed, &read(lu.pivots())).unwrap();
    for (index, packed) in wide(&packed).chunks(m * n).enumerate() {
        let zero =
            (0..m.min(n)).find(|k| packed[k * n + k] == Field::ZERO).map_or(0, |k| k as i32 + 1);
        let (status, ratios) = (status.data()[index], ratios[index]);
        assert!(
            status == zero && ratios.passed(),
            "{context:?}: LU of {} {m}×{n}: member {index}: status {status}, {ratios:?}",
            T::DTYPE
        );
    }
}

fn solves_hold<T: Scalar>(context: &Context, n: usize, k: usize) {
    let what = format!("{context:?}: solve of {} {n}×{n}, {k} sides", T::DTYPE);
    let a = general::<T>(batch_for(n, n), n, n, 3);
    let (lu, b) = (context.lu(&a).unwrap(), sides_for(&a, k));
    assert_solved(context.solve(&a, &b), &SINGULAR, |x| check::solve(&a, &b, x), &what);
    for &transpose in transposes::<T>() {
        let (a, what) = (used(&a, transpose), format!("{what}, {transpose:?}"));
        let b = sides_for(&a, k);
        assert_solved(lu.solve(transpose, &b), &SINGULAR, |x| check::solve(&a, &b, x), &what);
    }
}

fn inverses_hold<T: Scalar>(context: &Context, n: usize) {
    let what = format!("{context:?}: inverse of {} {n}×{n}", T::DTYPE);
    // The inverse of the huge member must be normal numbers.
    let a = general::<T>(batch_for(n, n), n, n, 4);
    let a = with_entries(&a, |_, _, x| if x.modulus() > 1e20 { x * 1e-8 } else { x });
    for x in [context.inverse(&a), context.lu(&a).unwrap().inverse()] {
        assert_solved(x, &SINGULAR, |x| check::inverse(&a, x), &what);
    }
}

/// The reference is the diagonal of R, and the determinant −τ/τ̄ of each reflector.
fn determinants_hold<T: Scalar>(context: &Context, n: usize) {
    let a = general::<T>(batch_for(n, n), n, n, 5);
    let qr = Context::cpu().qr(&a.map(|x| x.widen())).unwrap();
    let (r, tau): (Array<T::Wide>, _) = (read(qr.packed()), read(qr.tau()));
    for det in [context.determinant(&a), context.lu(&a).unwrap().determinant()] {
        let det = det.unwrap();
        let [value, sign] = [det.value, det.sign].map(|x| wide(&read(&x)));
        let log_abs = wide(&read(&det.log_abs));
        for (index, &status) in read(&det.status).data().iter().enumerate() {
            let kind = KINDS[index % KINDS.len()];
            if SINGULAR.contains(&kind) || kind == Kind::GradedRows {
                continue;
            }
            let what = format!("{context:?}: determinant of {} {n}×{n}, {kind:?}", T::DTYPE);
            let diagonal = (0..n).map(|k| r.data()[index * n * n + k * n + k]);
            let taus = tau.data()[index * n..][..n].iter().filter(|&&tau| tau != Field::ZERO);
            let turns = taus.map(|&tau| -tau.over(tau.conj()));
            let log: f64 = diagonal.clone().map(|x| x.modulus().ln()).sum();
            let exact_sign =
                diagonal.map(Field::phase).chain(turns).fold(T::Wide::ONE, |p, x| p * x);
            let tolerance = T::Real::EPSILON * (2000.0 * n as f64 + 4.0 * log.abs());
            assert_close(&[log_abs[index]], &[log], tolerance, &what);
            assert_close(&[sign[index]], &[exact_sign], tolerance, &what);
            let exact = T::narrow(exact_sign * log.exp()).widen();
            assert_eq!(status, if exact.modulus().is_finite() { 0 } else { -2 }, "{what}");
            let near = (value[index] - exact).modulus() <= tolerance * exact.modulus() + 2e-38;
            assert!(value[index] == exact || near, "{what}: {:?}, not {exact:?}", value[index]);
        }
    }
}

fn triangles_hold<T: Scalar>(
    context: &Context,
    n: usize,
    k: usize,
    (triangle, transpose, unit): (Triangle, Transpose, bool),
) {
    let options =
        TriangularOptions::new().triangle(triangle).transpose(transpose).unit_diagonal(unit);
    let what = format!("{context:?}: {options:?} of {} {n}×{n}, {k} sides", T::DTYPE);
    let shape = [batch_for(n, n), n, n];
    // It gives a complex diagonal its imaginary parts.
    let turn = |i: usize| T::Wide::from_parts(1.0, i as f64 - 1.5).phase();
    let whole =
        match unit {
            true => with_entries(&random::<T>(&shape, 6), |i, j, x| {
                if i == j { Field::ONE } else { x / n as f64 }
            }),
            false => with_entries(&positive_definite::<T>(shape[0], n, 6), |i, _, x| x * turn(i)),
        };
    let stored = only(&whole, triangle, f64::NAN);
    let stored = with_entries(&stored, |i, j, x| if unit && i == j { Field::NAN } else { x });
    let a = used(&only(&whole, triangle, 0.0), transpose);
    let b = sides_for(&a, k);
    assert_solved(
        context.solve_triangular(&stored, &b, &options),
        &[],
        |x| check::solve(&a, &b, x),
        &what,
    );
}

fn least_squares_hold<T: Scalar>(context: &Context, m: usize, n: usize, k: usize) {
    let what = format!("{context:?}: least squares of {} {m}×{n}, {k} sides", T::DTYPE);
    let tall = if m < n { &transposes::<T>()[1..] } else { &[No] };
    let a = used(&general::<T>(batch_for(m, n), m.max(n), m.min(n), 7), tall[0]);
    // Turning rows' signs takes B out of A's range.
    let b = with_entries(&sides_for(&a, k), |i, _, x| if i % 3 == 0 { -x } else { x });
    let by_factors = tall.iter().map(|&tall| context.qr(&used(&a, tall)).unwrap().solve(tall, &b));
    for fit in by_factors.chain([context.least_squares(&a, &b)]) {
        let (rank, options) = (read(&fit.as_ref().unwrap().rank), Default::default());
        let check = |x: &_| check::least_squares_with(&a, &b, &options, x, &rank);
        assert_solved(fit.map(Into::into), &[], check, &what);
    }
}

fn products_hold<T: Scalar>(context: &Context, [m, k, n]: [usize; 3], [s, t]: [Transpose; 2]) {
    let what = format!("{context:?}: product of {} {m}×{k}, {s:?}, and {k}×{n}, {t:?}", T::DTYPE);
    let batch = batch_for(m, n);
    let a = used(&general::<T>(batch, m, k, 8), s);
    let b = used(&with_entries(&random::<T>(&[batch, k, n], 8), |_, _, x| x / k as f64), t);
    assert_solved(context.matmul(&a, s, &b, t), &[], |c| check::matmul(&a, s, &b, t, c), &what);
}

/// The routines with a choice of triangles and transpositions, among which `variant` picks.
fn variant_holds<T: Scalar>(context: &Context, n: usize, k: usize, variant: usize) {
    let [upper, transposed, unit] = [1, 2, 4].map(|bit| variant & bit != 0);
    let [firsts, seconds] =
        [transposed, upper].map(|yes| if yes { &transposes::<T>()[1..] } else { &[No] });
    let triangle = if upper { Upper } else { Lower };
    for &first in firsts {
        triangles_hold::<T>(context, n, k, (triangle, first, unit));
        seconds.iter().for_each(|&second| products_hold::<T>(context, [n, n, k], [first, second]));
    }
}

fn square_ratios_hold<T: Scalar>(context: &Context, n: usize, k: usize, variant: usize) {
    cholesky_holds::<T>(context, n, k, if variant.is_multiple_of(2) { Lower } else { Upper });
    lu_holds::<T>(context, n, n);
    solves_hold::<T>(context, n, k);
    inverses_hold::<T>(context, n);
    determinants_hold::<T>(context, n);
    variant_holds::<T>(context, n, k, variant);
}

fn oblong_ratios_hold<T: Scalar>(context: &Context, m: usize, n: usize, k: usize) {
    lu_holds::<T>(context, m, n);
    least_squares_hold::<T>(context, m, n, k);
}

#[test]
fn square_ratios_hold_in_f32() {
    let cases = [(8, 1, 0), (1, 1, 1), (3, 2, 2), (17, 5, 3), (130, 3, 4)];
    for (context, (n, k, variant)) in with_backends(cases) {
        square_ratios_hold::<f32>(&context, n, k, variant);
    }
}

#[test]
fn square_ratios_hold_in_f64() {
    for (context, (n, k, variant)) in with_backends([(3, 2, 6), (130, 3, 5)]) {
        square_ratios_hold::<f64>(&context, n, k, variant);
    }
}

#[test]
fn every_triangle_and_transposition_holds() {
    for (context, (n, k)) in with_backends([(3, 2), (130, 3)]) {
        (0..8).for_each(|variant| variant_holds::<f32>(&context, n, k, variant));
    }
}

#[test]
fn tall_and_wide_ratios_hold() {
    let cases =
        [(3, 3, 2), (6, 3, 2), (3, 6, 2), (20, 9, 1), (200, 7, 2), (70, 140, 3), (300, 140, 3)];
    for (at, (m, n, k)) in cases.into_iter().enumerate() {
        backends_for(at, 2).iter().for_each(|context| oblong_ratios_hold::<f32>(context, m, n, k));
    }
    for (context, (m, n, k)) in with_backends([(6, 3, 2), (7, 200, 2)]) {
        oblong_ratios_hold::<f64>(&context, m, n, k);
    }
}

#[test]
#[ignore = "thorough: compiles some 1,500 kernels"]
fn ratios_hold_on_a_wide_table() {
    const SIDES: [usize; 20] =
        [2, 4, 5, 7, 9, 12, 16, 24, 31, 32, 33, 48, 63, 64, 65, 96, 128, 129, 257, 300];
    let contexts = backends();
    for_every_size(|at| {
        let Some(&n) = SIDES.get(at - 1) else { return };
        let (other, k) = (SIDES[at * 7 % SIDES.len()], [1, 2, 7, 40, 70][at % 5]);
        for context in &contexts {
            square_ratios_hold::<f32>(context, n, k, at);
            square_ratios_hold::<f64>(context, n, k, at + 3);
            oblong_ratios_hold::<f32>(context, n, other, k);
            oblong_ratios_hold::<f64>(context, other, n, k);
        }
    });
}

#[test]
fn complex_square_ratios_hold_in_c64() {
    for context in backends() {
        for (n, variant) in complex::SINGLE_SIDES.into_iter().zip([6, 3, 2]) {
            square_ratios_hold::<C64>(&context, n, 2, variant);
        }
    }
}

#[test]
fn complex_square_ratios_hold_in_c128() {
    for context in backends() {
        square_ratios_hold::<C128>(&context, 3, 2, 1);
        square_ratios_hold::<C128>(&context, complex::BLOCKED, 2, 5);
    }
}

#[test]
fn every_complex_triangle_and_transposition_holds() {
    for (context, n) in backends().iter().flat_map(|c| [(c, 3), (c, complex::BLOCKED)]) {
        (0..4).for_each(|variant| variant_holds::<C64>(context, n, 2, variant));
    }
}

#[test]
fn complex_tall_and_wide_ratios_hold() {
    for context in backends() {
        for (m, n) in [(4, 2), (complex::BLOCKED, 5), (35, complex::BLOCKED)] {
            oblong_ratios_hold::<C64>(&context, m, n, 2);
        }
        oblong_ratios_hold::<C128>(&context, 2, 5, 2);
    }
}

#[test]
#[ignore = "thorough: compiles some 1,500 kernels"]
fn complex_ratios_hold_at_many_sizes() {
    fn test<T: Scalar>(context: &Context, m: usize, n: usize) {
        let k = [1, 2, 7, 40, 3][(m + n) % 5];
        if m == n {
            square_ratios_hold::<T>(context, n, k, n + size_of::<T>() / 8);
        }
        oblong_ratios_hold::<T>(context, m, n, k);
    }
    for_many_shapes([test::<C64>, test::<C128>]);
}

/// The tests lean on these checks, so they must be able to fail.
fn checks_catch<T: Scalar>(wrong: T::Wide) {
    let cpu = Context::cpu();
    let (a, b) = (positive_definite::<T>(1, 6, 10), random::<T>(&[1, 6, 2], 10));
    let (tall, flat) = (random::<T>(&[1, 6, 3], 11), random::<T>(&[1, 6, 9], 11));
    let x = |result: manymat::Result<MatrixResult<T>>| read(&result.unwrap().matrices);
    let (lu, factor) = (cpu.lu(&a).unwrap(), read(cpu.cholesky(&a, Lower).unwrap().factor()));
    type Check<'a, T> = &'a dyn Fn(&Array<T>) -> manymat::Result<Vec<Ratios>>;
    let checks: [(Array<T>, Check<T>); 8] = [
        (factor, &|l| check::cholesky(&a, Lower, l)),
        (read(lu.packed()), &|packed| check::lu(&a, packed, &read(lu.pivots()))),
        (x(cpu.solve(&a, &b)), &|x| check::solve(&a, &b, x)),
        (x(cpu.solve(&a, &b)), &|x| check::solve_spd(&a, Upper, &b, x)),
        (x(cpu.least_squares(&tall, &b).map(Into::into)), &|x| check::least_squares(&tall, &b, x)),
        (x(cpu.least_squares(&flat, &b).map(Into::into)), &|x| check::least_squares(&flat, &b, x)),
        (x(cpu.inverse(&a)), &|x| check::inverse(&a, x)),
        (x(cpu.matmul(&a, No, &b, No)), &|c| check::matmul(&a, No, &b, No, c)),
    ];
    for (at, (result, check)) in checks.iter().enumerate() {
        for factor in [Field::ONE, wrong, Field::NAN] {
            let corrupted = with_entries(result, |i, j, x| if i + j == 0 { x * factor } else { x });
            let passed = check(&corrupted).unwrap()[0].passed();
            assert_eq!(passed, factor == Field::ONE, "check {at}, {factor:?}");
        }
    }
}

#[test]
fn the_checks_catch_one_wrong_complex_phase() {
    checks_catch::<C64>(C128::cis(0.02));
}

#[test]
fn the_checks_catch_one_wrong_entry() {
    checks_catch::<f32>(1.02);
    // This solves x₀ + x₁ = 2, but is not its least solution.
    let [a, b, x] = [(1, 2, &[1.0, 1.0][..]), (1, 1, &[2.0]), (2, 1, &[2.0, 0.0])]
        .map(|(m, n, entries)| array::<f32>(&[m, n], entries.to_vec()));
    assert!(!check::least_squares(&a, &b, &x).unwrap()[0].passed());
}
