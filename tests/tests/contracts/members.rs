//! Every member has its own status, and no member changes a bit of another's result.

use manymat::field::into_parts;
use manymat::{Array, Context, QrMode, Scalar, Side, Tensor, Transpose};
use manymat_tests::*;

use crate::complex::{self, non_finite_entries};
use crate::eigh::both_methods;

/// A tensor of any scalar type.
pub trait Output {
    /// Its values, with complex ones as their two parts.
    fn parts(&self) -> Vec<f64>;
}

impl<T: Scalar> Output for Tensor<T> {
    fn parts(&self) -> Vec<f64> {
        into_parts(wide(&read(self)))
    }
}

/// One routine's status and its other outputs, by member.
pub struct Outputs {
    pub status: Vec<i32>,
    arrays: Vec<Vec<f64>>,
}

impl Outputs {
    pub fn new(status: &Tensor<i32>, arrays: &[&dyn Output]) -> Self {
        let arrays = arrays.iter().map(|tensor| tensor.parts()).collect();
        Self { status: read(status).into_data(), arrays }
    }

    pub fn member(&self, index: usize) -> Vec<f64> {
        let part = |array: &'_ Vec<f64>| {
            array.chunks(array.len() / self.status.len()).nth(index).unwrap().to_vec()
        };
        self.arrays.iter().flat_map(part).collect()
    }
}

/// Every dense routine on `a`. The product takes `a` as C, and reflectors that are all the same.
fn every_routine<T: Scalar>(context: &Context, a: &Array<T>) -> [Outputs; 5] {
    let &[batch, n, _] = a.shape() else { unreachable!() };
    let qr = context.qr(a).unwrap();
    let (q, r) = (qr.q(QrMode::Reduced).unwrap(), qr.r(QrMode::Reduced).unwrap());
    let same = Array::new(a.shape(), random::<T>(&[n, n], 1).data().repeat(batch)).unwrap();
    let product = context.qr(&same).unwrap().apply(Side::Left, Transpose::No, a).unwrap();
    let [eigen, jacobi] = both_methods().map(|options| context.eigh(a, &options).unwrap());
    [
        Outputs::new(qr.status(), &[qr.packed(), qr.tau(), &r]),
        Outputs::new(&q.status, &[&q.matrices]),
        Outputs::new(&product.status, &[&product.matrices]),
        Outputs::new(&eigen.status, &[&eigen.values, &eigen.vectors, &eigen.residuals]),
        Outputs::new(&jacobi.status, &[&jacobi.values, &jacobi.vectors, &jacobi.residuals]),
    ]
}

fn non_finite_members_are_flagged<T: Scalar>(
    contexts: &[Context],
    sizes: &[usize],
    patterns: [T; 3],
) {
    for context in contexts {
        for &n in sizes {
            let batch = if n < 20 { 1000 } else { 12 };
            let clean = random::<T>(&[batch, n, n], 2);
            let mut data = clean.data().to_vec();
            // On the diagonal, at the start of the last row, and in the last corner.
            let corrupted = [(1, 0), (batch / 2, (n - 1) * n), (batch - 1, n * n - 1)];
            for ((member, at), pattern) in corrupted.into_iter().zip(patterns) {
                data[member * n * n + at] = pattern;
            }
            let after = every_routine(context, &Array::new(clean.shape(), data).unwrap());
            for (routine, (before, after)) in
                every_routine(context, &clean).iter().zip(after).enumerate()
            {
                for index in 0..batch {
                    let what = format!("{context:?}: routine {routine}, n = {n}, member {index}");
                    if corrupted.iter().any(|&(member, _)| member == index) {
                        assert_eq!(after.status[index], -1, "{what}");
                        assert!(after.member(index).iter().all(|x| x.is_nan()), "{what}");
                    } else {
                        assert_eq!(after.status[index], 0, "{what}");
                        assert!(
                            bits(&after.member(index)) == bits(&before.member(index)),
                            "{what}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn non_finite_members_are_flagged_in_f32() {
    non_finite_members_are_flagged(
        &backends(),
        &[1, 3, 8, 9, 33],
        [0x7fc0_0000, 0xffc0_0001, 0x7f80_0000].map(f32::from_bits),
    );
}

#[test]
fn non_finite_members_are_flagged_in_f64() {
    let patterns = [0x7ff0_0000_0000_0001, 0xfff8_0000_0000_0000, 0xfff0_0000_0000_0000];
    non_finite_members_are_flagged(&backends(), &[2, 9, 49], patterns.map(f64::from_bits));
}

#[test]
fn non_finite_complex_members_are_flagged() {
    non_finite_members_are_flagged::<C64>(
        &backends(),
        &complex::SINGLE_SIDES,
        non_finite_entries(),
    );
    non_finite_members_are_flagged::<C128>(&backends(), &[3], non_finite_entries());
}

/// Among neighbours that need more sweeps a member stands still; alone it does not have to.
fn neighbours_change_no_bit<T: Scalar>(contexts: &[Context], sizes: &[usize]) {
    for context in contexts.iter().filter(|context| !is_vendor(context)) {
        for &n in sizes {
            let a = symmetric::<T>(KINDS.len(), n, 3);
            let together = every_routine(context, &a);
            for (index, member) in a.data().chunks(n * n).enumerate() {
                let alone =
                    every_routine(context, &Array::new([1, n, n], member.to_vec()).unwrap());
                for (routine, (together, alone)) in together.iter().zip(alone).enumerate() {
                    let what =
                        format!("{context:?}: routine {routine}, n = {n}, {:?}", KINDS[index]);
                    assert!(bits(&together.member(index)) == bits(&alone.member(0)), "{what}");
                }
            }
        }
    }
}

#[test]
fn neighbours_change_no_bit_in_f32() {
    neighbours_change_no_bit::<f32>(&own_backends(), &[3, 8, 9, 16, 33]);
}

#[test]
fn neighbours_change_no_bit_in_f64() {
    neighbours_change_no_bit::<f64>(&own_backends(), &[9, 49]);
}

#[test]
fn complex_neighbours_change_no_bit() {
    neighbours_change_no_bit::<C64>(&backends(), &[3, 9]);
}

/// The member keeps its place, since which of two NaNs a product keeps may differ between lanes.
#[test]
fn neighbours_change_no_bit_of_a_failed_member() {
    for context in backends() {
        for n in [3, 9, 10] {
            // The neighbour is diagonal, then needs one sweep, then several.
            let [calm, one, several] = [0, n + 1, n * n].map(|filled| {
                let entry = |at: usize| if at < filled { 0.5 / (at + 1) as f64 } else { 0.0 };
                let mut entries: Vec<f64> =
                    (0..n * n).map(|_| 1.0).chain((0..n * n).map(entry)).collect();
                entries[0] = f64::NAN;
                every_routine(&context, &array::<f32>(&[2, n, n], entries))
                    .map(|outputs| outputs.member(0))
                    .concat()
            });
            assert!(
                bits(&calm) == bits(&one) && bits(&calm) == bits(&several),
                "{context:?}: n = {n}"
            );
        }
    }
}
