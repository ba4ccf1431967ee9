//! LU of matrices that are full of ties for the pivot, and that elimination leaves exact.

use fastrand::Rng;
use manymat::{Context, Scalar};

use crate::{array, read, wide};

/// Each row is a run of ones with a sign. Such a matrix is totally unimodular, so that entries stay 0 or ±1.
fn runs_of_ones(m: usize, n: usize, rng: &mut Rng) -> Vec<f64> {
    let row = |_| {
        let (first, sign) = (rng.usize(..n), if rng.bool() { 1.0 } else { -1.0 });
        let run = first..=rng.usize(first..n);
        (0..n).map(move |j| if run.contains(&j) { sign } else { 0.0 })
    };
    (0..m).flat_map(row).collect()
}

/// LAPACK's getf2, in place. Gives the pivots and the status.
fn factor(a: &mut [f64], m: usize, n: usize) -> (Vec<i32>, i32) {
    let (mut pivots, mut status) = (Vec::new(), 0);
    for k in 0..m.min(n) {
        let row = (k..m).find(|i| a[i * n + k] != 0.0);
        pivots.push(row.unwrap_or(k) as i32);
        let Some(row) = row else {
            status = if status == 0 { k as i32 + 1 } else { status };
            continue;
        };
        (0..n).for_each(|j| a.swap(k * n + j, row * n + j));
        for i in k + 1..m {
            a[i * n + k] /= a[k * n + k];
            (k + 1..n).for_each(|j| a[i * n + j] -= a[i * n + k] * a[k * n + j]);
        }
    }
    (pivots, status)
}

/// Of equal candidates the first is the pivot, in the order that the earlier swaps have left.
pub fn assert_ties_go_to_the_first_row<T: Scalar>(context: &Context, m: usize, n: usize) {
    let mut rng = Rng::with_seed(7);
    let mut members = [(); 3].map(|()| runs_of_ones(m, n, &mut rng));
    let entries =
        |members: &[Vec<f64>]| Vec::from_iter(members.concat().into_iter().map(T::Wide::from));
    let lu = context.lu(&array::<T>(&[3, m, n], entries(&members))).unwrap();
    let (pivots, statuses): (Vec<_>, Vec<_>) = members.iter_mut().map(|a| factor(a, m, n)).unzip();
    let what = format!("{context:?}: {} {m}×{n}", T::DTYPE);
    assert_eq!(read(lu.pivots()).data(), pivots.concat(), "{what}");
    assert_eq!(read(lu.status()).data(), statuses, "{what}");
    assert!(wide(&read(lu.packed())) == entries(&members), "{what}");
}
