//! The reductions to tridiagonal and to bidiagonal form, and their orthogonal factors.

use manymat::Triangle::{Lower, Upper};
use manymat::field::Field;
use manymat::matrix::Matrix;
use manymat::{Array, Context, ErrorKind, QrMode, Real, Scalar, Side, Tensor, Transpose, Triangle};
use manymat_tests::*;

use crate::complex::{self, non_finite_entries};
use crate::members::Outputs;
use crate::solvers::{half, transposes};
use crate::svd::{
    DOUBLE_SHAPES, LARGE, SINGLE_SHAPES, for_large_shapes, for_many_shapes, members_for,
};

fn member<T: Scalar>(array: &Array<T>, index: usize) -> Matrix<T::Wide> {
    let &[rows, cols] = array.shape().last_chunk().unwrap();
    Matrix::member(array, index, rows, cols)
}

/// One member's part of a batch of vectors.
fn part<T: Scalar>(vectors: &Array<T>, index: usize) -> Vec<T::Wide> {
    Matrix::member(vectors, index, 1, vectors.shape()[1]).entries
}

/// The same, of a band, in the type of its matrix.
fn band<F: Field>(vectors: &Array<impl Real>, index: usize) -> Vec<F> {
    part(vectors, index).into_iter().map(F::from).collect()
}

/// The product, in this order, of each I − τ·v·vᴴ. A reflector is its τ, where v has its 1, and v's
/// other entries.
fn product<F: Field>(n: usize, reflectors: impl Iterator<Item = (F, usize, Vec<F>)>) -> Matrix<F> {
    reflectors.fold(Matrix::identity(n), |q, (tau, one, mut v)| {
        v[one] = F::ONE;
        let q_v = q.times(&Matrix::from_fn(n, 1, |i, _| v[i]));
        Matrix::from_fn(n, n, |i, j| q.at(i, j) - tau * q_v.at(i, 0) * v[j].conj())
    })
}

/// `entry` within `range`, and zeros elsewhere.
fn within<F: Field>(n: usize, range: std::ops::Range<usize>, entry: impl Fn(usize) -> F) -> Vec<F> {
    (0..n).map(|i| if range.contains(&i) { entry(i) } else { F::ZERO }).collect()
}

#[track_caller]
fn assert_same<T: Scalar>(formed: &Matrix<T::Wide>, expected: &Matrix<T::Wide>, what: &str) {
    let tolerance = 4.0 * expected.rows as f64 * T::Real::EPSILON;
    assert_close(&formed.entries, &expected.entries, tolerance, what);
}

/// Asserts the ratios, and that the packed form means what that of `sytrd` or `hetrd` does.
fn tridiagonal_holds<T: Scalar>(context: &Context, batch: usize, n: usize, triangle: Triangle) {
    let unread =
        |at: usize| if triangle == Lower { at / n % n < at % n } else { at / n % n > at % n };
    let a = half(&symmetric::<T>(batch, n, 1), triangle);
    let reduced = checked_tridiagonal(context, &a, triangle);
    let [d, e] = [reduced.diagonal(), reduced.off_diagonal()].map(read);
    let [packed, tau, q] =
        [reduced.packed(), reduced.tau(), &reduced.q().unwrap().matrices].map(read);
    for index in 0..if n > 100 { 1 } else { batch } {
        let what = format!("{context:?}: {triangle:?} of {} {n}×{n}, member {index}", T::DTYPE);
        let (packed, tau) = (member(&packed, index), part(&tau, index));
        assert!((0..n * n).all(|at| !unread(at) || packed.entries[at] == Field::ZERO), "{what}");
        let beside = |k| if triangle == Lower { packed.at(k + 1, k) } else { packed.at(k, k + 1) };
        assert_eq!(band::<T::Wide>(&d, index), within(n, 0..n, |k| packed.at(k, k)), "{what}");
        assert_eq!(band::<T::Wide>(&e, index), within(n - 1, 0..n, beside), "{what}");
        let lower = |k: usize| (tau[k], k + 1, within(n, k + 2..n, |i| packed.at(i, k)));
        let upper = |k: usize| (tau[k], k, within(n, 0..k, |i| packed.at(i, k + 1)));
        let expected = match triangle {
            Lower => product(n, (0..n - 1).map(lower)),
            Upper => product(n, (0..n - 1).rev().map(upper)),
        };
        assert_same::<T>(&member(&q, index), &expected, &what);
    }
}

/// Asserts the ratios, and that the packed form means what that of `gebrd` does.
fn bidiagonal_holds<T: Scalar>(context: &Context, batch: usize, m: usize, n: usize) {
    let (reduced, k) = (checked_bidiagonal(context, &oblong::<T>(batch, m, n, 2)), m.min(n));
    let [d, e] = [reduced.diagonal(), reduced.off_diagonal()].map(read);
    let [packed, tau_q, tau_p, q, ph] = [
        reduced.packed(),
        reduced.tau_q(),
        reduced.tau_p(),
        &reduced.q(QrMode::Complete).unwrap().matrices,
        &reduced.ph(QrMode::Complete).unwrap().matrices,
    ]
    .map(read);
    assert_eq!([q.shape(), ph.shape()], [[batch, m, m], [batch, n, n]]);
    for index in 0..if m.max(n) > 100 { 1 } else { batch } {
        let what = format!("{context:?}: bidiagonal of {} {m}×{n}, member {index}", T::DTYPE);
        let (packed, tau_q, tau_p) =
            (member(&packed, index), part(&tau_q, index), part(&tau_p, index));
        let (down, right) = (usize::from(m < n), usize::from(m >= n));
        assert_eq!(band::<T::Wide>(&d, index), within(k, 0..k, |j| packed.at(j, j)), "{what}");
        assert_eq!(
            band::<T::Wide>(&e, index),
            within(k - 1, 0..k, |j| packed.at(j + down, j + right)),
            "{what}"
        );
        assert_eq!(if m < n { tau_q[k - 1] } else { tau_p[k - 1] }, Field::ZERO, "{what}");
        let of_q = |j: usize| (tau_q[j], j + down, within(m, j + down..m, |i| packed.at(i, j)));
        let of_p =
            |j: usize| (tau_p[j], j + right, within(n, j + right..n, |i| packed.at(j, i).conj()));
        assert_same::<T>(&member(&q, index), &product(m, (0..k - down).map(of_q)), &what);
        let p = product(n, (0..k - right).map(of_p));
        assert_same::<T>(&member(&ph, index), &p.adjoint(), &what);
    }
}

fn forms_hold<T: Scalar>(shapes: &[(usize, usize)]) {
    for &(m, n) in shapes {
        for context in backends() {
            bidiagonal_holds::<T>(&context, members_for(m.max(n)), m, n);
        }
    }
}

#[test]
fn bidiagonal_forms_hold_in_f32() {
    forms_hold::<f32>(&SINGLE_SHAPES);
    forms_hold::<f32>(&[(LARGE, LARGE)]);
}

#[test]
fn bidiagonal_forms_hold_in_f64() {
    forms_hold::<f64>(&DOUBLE_SHAPES);
}

#[test]
fn tridiagonal_forms_hold() {
    for (n, triangle) in [(3, Lower), (3, Upper), (9, Lower), (LARGE, Upper)] {
        for context in backends() {
            tridiagonal_holds::<f32>(&context, members_for(n), n, triangle);
        }
    }
    for context in backends() {
        tridiagonal_holds::<f64>(&context, members_for(3), 3, Lower);
        tridiagonal_holds::<f64>(&context, members_for(9), 9, Upper);
    }
}

#[test]
fn complex_bidiagonal_forms_hold() {
    forms_hold::<C64>(&complex::SINGLE_SHAPES);
    forms_hold::<C128>(&complex::DOUBLE_SHAPES);
}

#[test]
fn complex_tridiagonal_forms_hold() {
    for context in backends() {
        for (n, triangle) in complex::SINGLE_SIDES.into_iter().zip([Upper, Lower, Upper]) {
            tridiagonal_holds::<C64>(&context, members_for(n), n, triangle);
        }
        tridiagonal_holds::<C128>(&context, members_for(3), 3, Lower);
        tridiagonal_holds::<C128>(&context, KINDS.len(), complex::BLOCKED, Lower);
    }
}

#[test]
#[ignore = "thorough: compiles some 500 kernels"]
fn complex_forms_hold_at_many_sizes() {
    complex::for_many_shapes([
        |context, m, n| both_forms_hold::<C64>(context, KINDS.len(), m, n),
        |context, m, n| both_forms_hold::<C128>(context, KINDS.len(), m, n),
    ]);
}

fn both_forms_hold<T: Scalar>(context: &Context, batch: usize, m: usize, n: usize) {
    bidiagonal_holds::<T>(context, batch, m, n);
    if m == n {
        let triangle = [Lower, Upper][(n + size_of::<T::Real>() / 4) % 2];
        tridiagonal_holds::<T>(context, batch, n, triangle);
        if n % 8 == 1 {
            products_match::<T>(context, 3, n, triangle);
        }
    }
}

#[test]
#[ignore = "thorough: compiles some 700 kernels"]
fn forms_hold_at_many_sizes() {
    for_many_shapes([both_forms_hold::<f32>, both_forms_hold::<f64>]);
    fn large<T: Scalar>(context: &Context, a: &Array<T>) {
        checked_bidiagonal(context, a);
        if a.shape()[1] == a.shape()[2] {
            checked_tridiagonal(context, a, Upper);
        }
    }
    for_large_shapes(large, large);
}

/// A reflector takes its vector to the side opposite the first entry, and one with nothing to do has
/// τ = 0. That leaves no choice.
#[test]
fn the_signs_are_lapacks() {
    let a = array::<f32>(&[3, 3], [1.0, 3.0, 4.0, 3.0, 1.0, 0.0, 4.0, 0.0, 1.0]);
    let b = array::<f32>(&[3, 3], [3.0, 0.0, 0.0, 4.0, 5.0, 0.0, 0.0, 0.0, 2.0]);
    for context in backends() {
        let close = |actual: &Tensor<f32>, expected: &[f64]| {
            assert_close(&wide(&read(actual)), expected, 4e-6, &format!("{context:?}"));
        };
        let reduced = context.tridiagonal(&a, Lower).unwrap();
        close(reduced.packed(), &[1.0, 0.0, 0.0, -5.0, 1.0, 0.0, 0.5, 0.0, 1.0]);
        close(reduced.tau(), &[1.6, 0.0]);
        let reduced = context.bidiagonal(&b).unwrap();
        close(reduced.packed(), &[-5.0, -4.0, 0.0, 0.5, 3.0, 0.0, 0.0, 0.0, 2.0]);
        close(reduced.tau_q(), &[1.6, 0.0, 0.0]);
        close(reduced.tau_p(), &[0.0; 3]);
    }
}

fn forms_match_the_cpu<T: Scalar>(n: usize, shapes: &[(usize, usize)]) {
    let forms = |context: &Context| {
        let reduced = context.tridiagonal(&random::<T>(&[5, n, n], 3), Upper).unwrap();
        let mut tensors = vec![reduced.packed().clone(), reduced.tau().clone()];
        for &(m, n) in shapes {
            let reduced = context.bidiagonal(&random::<T>(&[5, m, n], 3)).unwrap();
            tensors.extend([reduced.packed(), reduced.tau_q(), reduced.tau_p()].map(Tensor::clone));
        }
        tensors.iter().flat_map(|tensor| wide(&read(tensor))).collect::<Vec<_>>()
    };
    for context in backends() {
        assert_close(&forms(&context), &forms(&Context::cpu()), 1e-11, &format!("{context:?}"));
    }
}

#[test]
fn packed_forms_are_those_of_the_cpu() {
    forms_match_the_cpu::<f64>(9, &DOUBLE_SHAPES);
}

#[test]
fn complex_packed_forms_are_those_of_the_cpu() {
    forms_match_the_cpu::<C128>(complex::BLOCKED, &complex::DOUBLE_SHAPES);
}

fn products_match<T: Scalar>(context: &Context, batch: usize, n: usize, triangle: Triangle) {
    let reduced = context.tridiagonal(&symmetric::<T>(batch, n, 4), triangle).unwrap();
    let q = read(&reduced.q().unwrap().matrices);
    for (side, shape) in [(Side::Left, [batch, n, 2]), (Side::Right, [batch, 2, n])] {
        for &transpose in transposes::<T>() {
            let what = format!("{context:?}: {triangle:?} {n}×{n}, {side:?}, {transpose:?}");
            let c = random::<T>(&shape, 5);
            let product = reduced.apply(side, transpose, &c).unwrap();
            assert_eq!(read(&product.status).data(), vec![0; batch], "{what}");
            let expected = (0..batch).flat_map(|index| {
                let (q, c) = (member(&q, index).used(transpose), member(&c, index));
                if side == Side::Left { q.times(&c).entries } else { c.times(&q).entries }
            });
            let (actual, tolerance) =
                (wide(&read(&product.matrices)), 8.0 * n as f64 * T::Real::EPSILON);
            assert_close(&actual, &expected.collect::<Vec<_>>(), tolerance, &what);
        }
    }
}

/// The vendors take few members one by one, and many together.
#[test]
fn applying_q_is_multiplying_by_it() {
    for context in backends() {
        for batch in [2, 13] {
            products_match::<f32>(&context, batch, 9, Lower);
            products_match::<f32>(&context, batch, 3, Upper);
        }
    }
}

#[test]
fn applying_a_complex_q_is_multiplying_by_it() {
    for context in backends() {
        products_match::<C64>(&context, 2, 9, Lower);
        products_match::<C64>(&context, 13, 3, Upper);
        products_match::<C64>(&context, 2, complex::BLOCKED, Upper);
    }
}

/// Both reductions with their factors, and the SVD.
fn every_routine<T: Scalar>(context: &Context, a: &Array<T>, triangle: Triangle) -> [Outputs; 7] {
    let (t, b) = (context.tridiagonal(a, triangle).unwrap(), context.bidiagonal(a).unwrap());
    let [q, left, right] = [t.q(), b.q(QrMode::Reduced), b.ph(QrMode::Reduced)]
        .map(Result::unwrap)
        .map(|formed| Outputs::new(&formed.status, &[&formed.matrices]));
    let (svd, alone) = (context.svd(a).unwrap(), context.svdvals(a).unwrap());
    [
        Outputs::new(t.status(), &[t.packed(), t.diagonal(), t.off_diagonal(), t.tau()]),
        Outputs::new(
            b.status(),
            &[b.packed(), b.diagonal(), b.off_diagonal(), b.tau_q(), b.tau_p()],
        ),
        q,
        left,
        right,
        Outputs::new(&svd.status, &[&svd.u, &svd.values, &svd.vh]),
        Outputs::new(&alone.status, &[&alone.values]),
    ]
}

fn non_finite_members_are_flagged<T: Scalar>(n: usize, triangle: Triangle, patterns: [T; 3]) {
    let batch = members_for(n);
    let clean = random::<T>(&[batch, n, n], 6);
    let corner = if triangle == Lower { (n - 1) * n } else { n - 1 };
    let (corrupted, mut data) = ([1, batch / 2, batch - 1], clean.data().to_vec());
    for ((member, at), pattern) in corrupted.into_iter().zip([0, corner, n * n - 1]).zip(patterns) {
        data[member * n * n + at] = pattern;
    }
    let dirty = Array::new(clean.shape(), data).unwrap();
    for context in backends() {
        let [before, after] = [&clean, &dirty].map(|a| every_routine(&context, a, triangle));
        for (routine, (before, after)) in before.iter().zip(after).enumerate() {
            for index in 0..batch {
                let what = format!("{context:?}: routine {routine}, n = {n}, member {index}");
                let (before, found) = (before.member(index), after.member(index));
                assert_eq!(after.status[index], -i32::from(corrupted.contains(&index)), "{what}");
                if corrupted.contains(&index) {
                    assert!(found.iter().all(|x| x.is_nan()), "{what}: {found:?}");
                } else if is_vendor(&context) {
                    assert!(found.iter().all(|x| x.is_finite()), "{what}");
                } else {
                    assert!(bits(&found) == bits(&before), "{what}");
                }
            }
        }
    }
}

#[test]
fn non_finite_members_are_flagged_and_affect_no_other() {
    let single = [0x7fc0_0000, 0xffc0_0001, 0x7f80_0000].map(f32::from_bits);
    for (n, triangle) in [(3, Upper), (9, Lower)] {
        non_finite_members_are_flagged(n, triangle, single);
    }
    let double = [0x7ff0_0000_0000_0001, 0xfff8_0000_0000_0000, 0xfff0_0000_0000_0000];
    non_finite_members_are_flagged(3, Lower, double.map(f64::from_bits));
}

#[test]
fn non_finite_complex_members_are_flagged_and_affect_no_other() {
    for (n, triangle) in complex::SINGLE_SIDES.into_iter().zip([Upper, Lower, Upper]) {
        non_finite_members_are_flagged::<C64>(n, triangle, non_finite_entries());
    }
}

/// Such a matrix has no reflector to carry a NaN.
#[test]
fn a_single_entry_is_its_own_form() {
    let a = array::<f32>(&[2, 1, 1], [-2.0, f64::INFINITY]);
    for context in backends() {
        let what = format!("{context:?}");
        let reduced = context.tridiagonal(&a, Lower).unwrap();
        let (q, svd) = (reduced.q().unwrap(), context.svd(&a).unwrap());
        for (status, result, first) in [
            (reduced.status(), reduced.diagonal(), -2.0),
            (&q.status, &q.matrices, 1.0),
            (&svd.status, &svd.values, 2.0),
        ] {
            assert_eq!(read(status).data(), [0, -1], "{what}");
            assert!(matches!(*read(result).data(), [x, y] if x == first && y.is_nan()), "{what}");
        }
    }
}

/// Among neighbours that need more steps a member stands still; alone it does not have to. The
/// batch comes again after those smaller calls.
#[test]
fn neighbours_and_earlier_calls_change_no_bit() {
    for context in backends().iter().filter(|context| !is_vendor(context)) {
        for (n, triangle) in [(3, Lower), (9, Lower)] {
            let a = symmetric::<f32>(KINDS.len(), n, 7);
            let first = every_routine(context, &a, triangle);
            let single = |member: &[f32]| Array::new([1, n, n], member.to_vec()).unwrap();
            let members = a.data().chunks(n * n).map(single);
            let alone: Vec<_> = members.map(|a| every_routine(context, &a, triangle)).collect();
            let again = every_routine(context, &a, triangle);
            for (index, routine) in (0..KINDS.len()).flat_map(|at| (0..7).map(move |r| (at, r))) {
                let what = format!("{context:?}: routine {routine}, n = {n}, {:?}", KINDS[index]);
                let expected = first[routine].member(index);
                assert!(bits(&alone[index][routine].member(0)) == bits(&expected), "{what}");
                assert!(bits(&again[routine].member(index)) == bits(&expected), "{what}");
            }
        }
    }
}

#[test]
fn a_form_too_large_for_its_type_is_flagged() {
    for (context, n) in backends().iter().flat_map(|context| [(context, 3), (context, 9)]) {
        let a = array::<f32>(&[3, n, n], (0..3 * n * n).map(|at| [1.0, 3e38, 2.0][at / (n * n)]));
        let (t, b) = (context.tridiagonal(&a, Lower).unwrap(), context.bidiagonal(&a).unwrap());
        for status in [t.status(), b.status()] {
            assert_eq!(read(status).data(), [0, -2, 0], "{context:?}: n = {n}");
        }
    }
}

/// 2·I, six times on each of two threads, with no wait between a reduction and its factors.
fn factors_follow_their_reduction(n: usize) {
    let diagonal =
        |x: f64| array::<f32>(&[n, n], (0..n * n).map(|at| f64::from(at % (n + 1) == 0) * x));
    let (a, identity) = (diagonal(2.0), diagonal(1.0));
    let six_times = |context: &Context| {
        for _ in 0..6 {
            let (t, b) = (context.tridiagonal(&a, Lower).unwrap(), context.bidiagonal(&a).unwrap());
            for formed in [t.q(), b.q(QrMode::Reduced), b.ph(QrMode::Reduced)] {
                assert!(read(&formed.unwrap().matrices) == identity, "{context:?}: n = {n}");
            }
            assert!(read(t.packed()) == a && read(b.packed()) == a, "{context:?}: n = {n}");
        }
    };
    for context in backends() {
        std::thread::scope(|scope| {
            scope.spawn(|| six_times(&context));
            six_times(&context);
        });
    }
}

#[test]
fn factors_follow_their_reduction_from_any_thread() {
    factors_follow_their_reduction(9);
}

#[test]
#[ignore = "thorough: large matrices"]
fn factors_follow_their_reduction_at_large_sizes() {
    [256, 512, 1024].into_iter().for_each(factors_follow_their_reduction);
}

#[test]
fn empty_shapes_succeed_and_wrong_ones_are_refused() {
    for context in backends() {
        for [batch, m, n] in [[0, 3, 3], [5, 0, 0], [2, 3, 0], [2, 0, 3]] {
            let a = array::<f32>(&[batch, m, n], []);
            let reduced = checked_bidiagonal(&context, &a);
            for (formed, side) in
                [(reduced.q(QrMode::Complete), m), (reduced.ph(QrMode::Complete), n)]
            {
                let identities = Matrix::<f64>::identity(side).entries.repeat(batch);
                assert_eq!(wide(&read(&formed.unwrap().matrices)), identities, "{context:?}");
            }
            if m == n {
                let product =
                    checked_tridiagonal(&context, &a, Upper).apply(Side::Left, Transpose::No, &a);
                assert_eq!(read(&product.unwrap().status).data(), vec![0; batch], "{context:?}");
            }
        }
        let (square, tall) = (random::<f32>(&[3, 3], 8), random::<f32>(&[4, 2], 8));
        let reduced = context.tridiagonal(&square, Lower).unwrap();
        for (error, words) in [
            (context.tridiagonal(&tall, Lower).unwrap_err(), "square"),
            (reduced.apply(Side::Left, Transpose::No, &tall).unwrap_err(), "needs 3 rows"),
        ] {
            assert!(
                error.kind() == ErrorKind::Input && error.to_string().contains(words),
                "{error}"
            );
        }
    }
}
