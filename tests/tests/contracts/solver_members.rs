//! In the solvers too, no member changes a bit of another's result.

use manymat::Transpose::{No, Yes};
use manymat::Triangle::Lower;
use manymat::{Array, Context, Scalar, TriangularOptions};
use manymat_tests::*;

use crate::complex::{self, non_finite_entries};
use crate::members::Outputs;

/// Every routine that takes A and B, and then those that take A alone.
fn every_routine<T: Scalar>(context: &Context, a: &Array<T>, b: &Array<T>) -> [Vec<Outputs>; 2] {
    let (cholesky, lu) = (context.cholesky(a, Lower).unwrap(), context.lu(a).unwrap());
    let [both @ .., inverse, lu_inverse] = [
        context.solve(a, b),
        context.solve_spd(a, Lower, b),
        context.solve_triangular(a, b, &TriangularOptions::new()),
        context.matmul(a, No, b, No),
        cholesky.solve(b),
        lu.solve(No, b),
        lu.solve(Yes, b),
        context.least_squares(a, b).map(Into::into),
        context.inverse(a),
        lu.inverse(),
    ]
    .map(|x| x.map(|x| Outputs::new(&x.status, &[&x.matrices])).unwrap());
    let [det, lu_det] = [context.determinant(a), lu.determinant()].map(|det| {
        det.map(|det| Outputs::new(&det.status, &[&det.value, &det.sign, &det.log_abs])).unwrap()
    });
    let factor = Outputs::new(cholesky.status(), &[cholesky.factor()]);
    let packed = Outputs::new(lu.status(), &[lu.packed()]);
    [both.into(), vec![inverse, lu_inverse, det, lu_det, factor, packed]]
}

fn non_finite_members_are_flagged<T: Scalar>(
    contexts: &[Context],
    n: usize,
    k: usize,
    patterns: [T; 3],
) {
    let batch = if n < 20 { 1000 } else { 7 };
    let plain = positive_definite::<T>(1, n, 1).into_data();
    let (a, b) =
        (Array::new([batch, n, n], plain.repeat(batch)).unwrap(), random::<T>(&[batch, n, k], 1));
    let (mut bad_a, mut bad_b) = (a.data().to_vec(), b.data().to_vec());
    // On the diagonal, at the start of the last row, and in the last corner.
    let corrupted = [(1, 0), (batch / 2, (n - 1) * n), (batch - 1, n * n - 1)];
    corrupted.iter().zip(patterns).for_each(|((member, at), x)| bad_a[member * n * n + at] = x);
    bad_b[3 * n * k - 1] = patterns[if T::DTYPE.is_complex() { 1 } else { 2 }];
    let [bad_a, bad_b] =
        [(&a, bad_a), (&b, bad_b)].map(|(clean, bad)| Array::new(clean.shape(), bad).unwrap());
    for context in contexts {
        let (before, after) =
            (every_routine(context, &a, &b), every_routine(context, &bad_a, &bad_b));
        for (group, (before, after)) in before.iter().zip(after).enumerate() {
            for (routine, (before, after)) in before.iter().zip(after).enumerate() {
                for index in 0..batch {
                    let what =
                        format!("{context:?}: routine {group}.{routine}, n = {n}, member {index}");
                    let (status, member) = (after.status[index], after.member(index));
                    if corrupted.iter().any(|&(at, _)| at == index) || (group, index) == (0, 2) {
                        assert!(
                            status == -1 && member.iter().all(|x| x.is_nan()),
                            "{what}: {status}"
                        );
                    } else {
                        assert!(
                            status == 0 && bits(&member) == bits(&before.member(index)),
                            "{what}"
                        );
                    }
                }
            }
        }
        let pivots = read(context.lu(&bad_a).unwrap().pivots());
        assert!(pivots.data()[n..2 * n].iter().copied().eq(0..n as i32), "{context:?}");
    }
}

#[test]
fn non_finite_members_are_flagged_in_f32() {
    for (n, k) in [(3, 2), (17, 5), (130, 3)] {
        non_finite_members_are_flagged(
            &backends(),
            n,
            k,
            [0x7fc0_0000, 0xffc0_0001, 0x7f80_0000].map(f32::from_bits),
        );
    }
}

#[test]
fn non_finite_members_are_flagged_in_f64() {
    let patterns = [0x7ff0_0000_0000_0001, 0xfff8_0000_0000_0000, 0xfff0_0000_0000_0000];
    non_finite_members_are_flagged(&backends(), 3, 2, patterns.map(f64::from_bits));
}

#[test]
fn non_finite_complex_members_are_flagged() {
    for n in complex::SINGLE_SIDES {
        non_finite_members_are_flagged::<C64>(&backends(), n, 2, non_finite_entries());
    }
}

/// Failed members count too: the kinds hold singular and indefinite ones.
#[test]
fn neighbours_change_no_bit() {
    let sizes = [(3, 2), (130, 3), (17, 5)].into_iter().enumerate();
    let cases = Vec::from_iter(
        sizes.flat_map(|(at, size)| backends_for(at, 2).into_iter().map(move |own| (own, size))),
    );
    for &(ref context, (n, k)) in cases.iter().filter(|(context, _)| !is_vendor(context)) {
        let a = [positive_definite::<f32>(2, n, 2), general(KINDS.len(), n, n, 2)]
            .map(Array::into_data)
            .concat();
        let batch = KINDS.len() + 2;
        let (a, b) = (Array::new([batch, n, n], a).unwrap(), random::<f32>(&[batch, n, k], 2));
        let together = every_routine(context, &a, &b);
        for index in (0..batch).step_by(if n < 20 { 1 } else { 5 }) {
            let [a, b] = [(&a, n), (&b, k)].map(|(all, cols)| {
                Array::new([1, n, cols], all.data()[index * n * cols..][..n * cols].to_vec())
                    .unwrap()
            });
            let alone = every_routine(context, &a, &b);
            for (routine, (together, alone)) in
                together.iter().flatten().zip(alone.iter().flatten()).enumerate()
            {
                let same =
                    |(x, y): (f64, f64)| x.to_bits() == y.to_bits() || x.is_nan() && y.is_nan();
                assert!(
                    together.status[index] == alone.status[0]
                        && together.member(index).into_iter().zip(alone.member(0)).all(same),
                    "{context:?}: routine {routine}, n = {n}, member {index}"
                );
            }
        }
    }
}
