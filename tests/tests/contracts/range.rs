//! Matrices and right-hand sides that span the range of their type. Every entry and every result is a normal
//! number, so none may be lost to a scale.

use manymat::Side::Left;
use manymat::Transpose::{No, Yes};
use manymat::Triangle::{Lower, Upper};
use manymat::field::Field;
use manymat::{
    Array, Context, Dtype, EighMethod, EighOptions, MatrixResult, Real, Result, Scalar,
    TriangularOptions,
};
use manymat_tests::*;

use crate::complex;

/// An n×n matrix that is the identity but for a 2×2 block in its first and last rows and columns.
fn embedded<T: Scalar>(n: usize, block: [f64; 4]) -> Array<T> {
    let entry =
        |i: usize, j: usize| match [i, j].map(|at| [0, n - 1].iter().position(|&end| end == at)) {
            [Some(i), Some(j)] => block[2 * i + j],
            _ => f64::from(i == j),
        };
    array(&[1, n, n], (0..n * n).map(|at| entry(at / n, at % n).into()))
}

/// Two equal right-hand sides or solutions: these in the first and the last row, and between them `rest`.
fn ends<T: Scalar>(n: usize, [first, last]: [f64; 2], rest: f64) -> Array<T> {
    let entry = |i: usize| {
        if i == 0 {
            first
        } else if i == n - 1 {
            last
        } else {
            rest
        }
    };
    array(&[1, n, 2], (0..2 * n).map(|at| entry(at / 2).into()))
}

/// Each entry is right to its own last digits.
#[track_caller]
fn assert_entries<T: Scalar>(found: &Array<T>, exact: &Array<T>, what: &str) {
    assert_eq!(found.shape(), exact.shape(), "{what}");
    for (at, (found, exact)) in wide(found).into_iter().zip(wide(exact)).enumerate() {
        let is_right = (found - exact).modulus() <= 8.0 * T::Real::EPSILON * exact.modulus();
        assert!(is_right, "{what}: entry {at} is {found:?}, not {exact:?}");
    }
}

#[track_caller]
fn assert_result<T: Scalar>(
    result: Result<impl Into<MatrixResult<T>>>,
    exact: &Array<T>,
    what: &str,
) {
    let result = result.unwrap().into();
    assert_eq!(read(&result.status).data(), [0], "{what}");
    assert_entries(&read(&result.matrices), exact, what);
}

/// Pairs of a huge and a tiny number, the last of which is in the type's highest and lowest binades.
fn extremes<T: Scalar>() -> [[f64; 2]; 3] {
    match T::DTYPE.real() {
        Dtype::F32 => [[1e29, 1e-29], [1e36, 1e-36], [3e38, 2e-38]],
        _ => [[1e240, 1e-240], [1e300, 1e-300], [1.6e308, 4e-308]],
    }
}

/// Whether a subnormal product of f64 becomes zero, as the contracts allow, and as it does on Mesa 26.
fn flushes_f64(context: &Context) -> bool {
    let [least, half] = [f64::MIN_POSITIVE, 0.5].map(|x| array::<f64>(&[1, 1], [x]));
    read(&context.matmul(&least, No, &half, No).unwrap().matrices).data() == [0.0]
}

fn diagonals_are_exact<T: Scalar>(context: &Context, n: usize, [huge, tiny]: [f64; 2]) {
    let what = |routine| {
        format!("{context:?}: {routine} of {} diag({huge:e}, {tiny:e}), n = {n}", T::DTYPE)
    };
    let a = embedded::<T>(n, [huge, 0.0, 0.0, tiny]);
    let (lu, cholesky) = (context.lu(&a).unwrap(), context.cholesky(&a, Lower).unwrap());
    assert_eq!(
        [lu.status(), cholesky.status()].map(|status| read(status).data()[0]),
        [0; 2],
        "{}",
        what("factors")
    );
    assert_entries(&read(lu.packed()), &a, &what("LU"));
    assert_entries(
        &read(cholesky.factor()),
        &embedded(n, [huge.sqrt(), 0.0, 0.0, tiny.sqrt()]),
        &what("Cholesky"),
    );
    for det in [context.determinant(&a).unwrap(), lu.determinant().unwrap()] {
        assert_eq!(read(&det.status).data(), [0], "{}", what("det"));
        assert_entries(&read(&det.value), &array(&[1], [(huge * tiny).into()]), &what("det"));
    }

    let (identity, spanning, ones) = (
        embedded::<T>(n, [1.0, 0.0, 0.0, 1.0]),
        ends(n, [huge, tiny], 1.0),
        ends(n, [1.0; 2], 1.0),
    );
    for (a, x) in [(&a, &ones), (&identity, &spanning)] {
        let (b, lu) = (&spanning, context.lu(a).unwrap());
        assert_result(context.solve(a, b), x, &what("solve"));
        assert_result(lu.solve(No, b), x, &what("getrs"));
        assert_result(lu.solve(Yes, b), x, &what("transposed getrs"));
        assert_result(context.solve_spd(a, Lower, b), x, &what("posv"));
        assert_result(context.cholesky(a, Lower).unwrap().solve(b), x, &what("potrs"));
        assert_result(context.solve_triangular(a, b, &TriangularOptions::new()), x, &what("trsm"));
        let qr = context.qr(a).unwrap();
        assert_result(qr.apply(Left, No, b), b, &what("Q·C"));
        // Least squares scales such a B until its least entry is barely normal, and then divides it.
        if tiny > 1e-290 || !flushes_f64(context) {
            assert_result(context.least_squares(a, b), x, &what("least squares"));
            assert_result(qr.solve(Yes, b), x, &what("least norm"));
        }
    }
}

/// The rows of the matrix are of unlike size, so that its largest entry says little about the solution.
fn graded_triangles_are_exact<T: Scalar>(context: &Context, n: usize, [huge, tiny]: [f64; 2]) {
    let what = |routine| format!("{context:?}: {routine} of {} with {huge:e}, n = {n}", T::DTYPE);
    let upper = TriangularOptions::new().triangle(Upper);
    if T::narrow(huge.recip().into()).widen().re() >= tiny {
        let (a, inverse) =
            (embedded::<T>(n, [huge, huge, 0.0, 1.0]), embedded(n, [huge.recip(), -1.0, 0.0, 1.0]));
        assert_result(context.inverse(&a), &inverse, &what("inverse"));
        assert_result(context.lu(&a).unwrap().inverse(), &inverse, &what("getri"));
    }
    let b = ends::<T>(n, [0.0, tiny], 0.0);
    for (corner, first) in [(huge, -1.0), (1.0, -huge)] {
        let (a, x) = (embedded::<T>(n, [corner, huge, 0.0, tiny]), ends(n, [first, 1.0], 0.0));
        assert_result(context.solve(&a, &b), &x, &what("solve"));
        assert_result(context.solve_triangular(&a, &b, &upper), &x, &what("trsm"));
    }
}

/// The reciprocal of the first pivot is under the normal range, and a tiny entry forbids a scale.
fn huge_pivots_are_exact<T: Scalar>(context: &Context, n: usize, [huge, tiny]: [f64; 2]) {
    let what = |routine| {
        format!("{context:?}: {routine} of {} with a pivot of {huge:e}, n = {n}", T::DTYPE)
    };
    let with_tiny = |block: [f64; 4], middle: f64| {
        let mut entries = wide(&embedded::<T>(n, block));
        entries[n + 1] = middle.into();
        array::<T>(&[1, n, n], entries)
    };
    let a = with_tiny([1.0, 0.5, 0.5, 0.5].map(|x| x * huge), tiny);
    let packed = with_tiny([huge, 0.5 * huge, 0.5, 0.25 * huge], tiny);
    assert_entries(&read(context.lu(&a).unwrap().packed()), &packed, &what("LU"));
    let factor = with_tiny([1.0, 0.0, 0.5, 0.5].map(|x| x * huge.sqrt()), tiny.sqrt());
    assert_entries(
        &read(context.cholesky(&a, Lower).unwrap().factor()),
        &factor,
        &what("Cholesky"),
    );
    let (b, x) = (ends(n, [0.75 * huge, 0.5 * huge], 0.0), ends(n, [0.5; 2], 0.0));
    assert_result(context.solve(&a, &b), &x, &what("solve"));
    assert_result(context.solve_spd(&a, Lower, &b), &x, &what("posv"));
}

fn range_is_kept<T: Scalar>(context: &Context, n: usize) {
    for pair in extremes::<T>() {
        diagonals_are_exact::<T>(context, n, pair);
        graded_triangles_are_exact::<T>(context, n, pair);
        huge_pivots_are_exact::<T>(context, n, pair);
    }
}

/// In one lane, in several, and in blocks.
#[test]
fn solvers_keep_the_whole_range() {
    for (at, n) in [3, 17, 130].into_iter().enumerate() {
        backends_for(at, 2).iter().for_each(|context| range_is_kept::<f32>(context, n));
    }
    backends().iter().for_each(|context| range_is_kept::<f64>(context, 3));
}

#[test]
fn complex_solvers_keep_the_whole_range() {
    for (at, n) in complex::SINGLE_SIDES.into_iter().enumerate() {
        backends_for(at, 2).iter().for_each(|context| range_is_kept::<C64>(context, n));
    }
}

#[test]
#[ignore = "thorough: for a real GPU"]
fn the_whole_range_is_kept_at_many_sizes() {
    on_all_cores([4, 8, 32, 64, 300], |n| {
        for context in backends() {
            range_is_kept::<f32>(&context, n);
            range_is_kept::<f64>(&context, n);
            range_is_kept::<C64>(&context, n);
            range_is_kept::<C128>(&context, n);
        }
    });
}

/// LAPACK too brings these routines' matrices to one scale, at which such a spread survives.
#[test]
fn diagonal_spectra_are_exact() {
    for (context, n) in own_backends().iter().flat_map(|context| [(context, 3), (context, 13)]) {
        let a = embedded::<f32>(n, [1e22, 0.0, 0.0, 1e-22]);
        let descending = wide(&ends::<f32>(n, [1e22, 1e-22], 1.0)).into_iter().step_by(2);
        let what = format!("{context:?}: n = {n}");
        let values = read(&context.svd(&a).unwrap().values);
        assert_entries(&values, &array(&[1, n], descending.clone()), &what);
        for method in [EighMethod::Auto, EighMethod::Jacobi] {
            let values =
                read(&context.eigh(&a, &EighOptions::new().method(method)).unwrap().values);
            assert_entries(&values, &array(&[1, n], descending.clone().rev()), &what);
        }
    }
}

/// Two of the first column's multipliers are under the normal range, but their products with the third are not.
#[test]
fn cholesky_keeps_the_products_of_tiny_multipliers() {
    let (sizes, first) =
        ([62.0, -58.0, 0.0, -58.0].map(f64::exp2), [0.0, -12.0, -1.0, -12.0].map(f64::exp2));
    for (context, n) in own_backends().iter().flat_map(|context| [4, 12, 300].map(|n| (context, n)))
    {
        let entry = |i: usize, j: usize| match (i.min(j), i.max(j)) {
            (_, 4..) => f64::from(i == j),
            (0, other) => first[other] * sizes[i] * sizes[j],
            _ => f64::from(i == j) * sizes[i] * sizes[j],
        };
        let a = array::<f32>(&[n, n], (0..n * n).map(|at| entry(at / n, at % n)));
        let l = wide(&read(context.cholesky(&a, Lower).unwrap().factor()));
        let found = [l[n + 1] / sizes[1], l[2 * n + 1] * 8192.0, l[3 * n + 2] / sizes[3] * 8192.0];
        assert_close(
            &found,
            &[1.0, -1.0, -(0.75_f64.sqrt().recip())],
            1e-6,
            &format!("{context:?}: {n}"),
        );
    }
}
