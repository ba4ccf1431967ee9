//! What the tests of the SVD and of the reductions to condensed forms share.

use manymat::{Array, Bidiagonal, Context, QrMode, Scalar, Svd, Triangle, Tridiagonal, check};

use crate::{assert_ratios, general, read};

/// As [`general`], but wide members are the transposes of tall ones, whose 2-norm never overflows.
pub fn oblong<T: Scalar>(batch: usize, m: usize, n: usize, seed: u64) -> Array<T> {
    if m >= n {
        return general(batch, m, n, seed);
    }
    let tall = general::<T>(batch, n, m, seed).into_data();
    let entries = tall.chunks(m * n).flat_map(|a| (0..m * n).map(|at| a[at % n * m + at / n]));
    Array::new([batch, m, n], entries.collect()).unwrap()
}

/// Decomposes `a`, and asserts LAPACK's ratios and status 0 for every member.
#[track_caller]
pub fn checked_svd<T: Scalar>(context: &Context, a: &Array<T>) -> Svd<T> {
    let what = format!("{context:?}: SVD of {} {:?}", T::DTYPE, a.shape());
    let svd = context.svd(a).unwrap();
    let ratios = check::svd(a, &read(&svd.u), &read(&svd.values), &read(&svd.vh));
    assert_ratios(&ratios.unwrap(), &read(&svd.status), &what);
    svd
}

/// The same for the reduction to tridiagonal form, with Q.
#[track_caller]
pub fn checked_tridiagonal<T: Scalar>(
    context: &Context,
    a: &Array<T>,
    triangle: Triangle,
) -> Tridiagonal<T> {
    let what = format!("{context:?}: {triangle:?} tridiagonal of {} {:?}", T::DTYPE, a.shape());
    let reduced = context.tridiagonal(a, triangle).unwrap();
    let q = reduced.q().unwrap();
    let (d, e) = (read(reduced.diagonal()), read(reduced.off_diagonal()));
    let ratios = check::tridiagonal(a, triangle, &read(&q.matrices), &d, &e).unwrap();
    for status in [reduced.status(), &q.status] {
        assert_ratios(&ratios, &read(status), &what);
    }
    reduced
}

/// The same for the reduction to bidiagonal form, with the reduced Q and Pᴴ.
#[track_caller]
pub fn checked_bidiagonal<T: Scalar>(context: &Context, a: &Array<T>) -> Bidiagonal<T> {
    let what = format!("{context:?}: bidiagonal of {} {:?}", T::DTYPE, a.shape());
    let reduced = context.bidiagonal(a).unwrap();
    let (q, ph) = (reduced.q(QrMode::Reduced).unwrap(), reduced.ph(QrMode::Reduced).unwrap());
    let (d, e) = (read(reduced.diagonal()), read(reduced.off_diagonal()));
    let ratios = check::bidiagonal(a, &read(&q.matrices), &d, &e, &read(&ph.matrices)).unwrap();
    for status in [reduced.status(), &q.status, &ph.status] {
        assert_ratios(&ratios, &read(status), &what);
    }
    reduced
}
