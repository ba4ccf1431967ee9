//! The matrix product.

use crate::backend::{Data, Matrices, batch_of};
use crate::cpu::{for_members, rows_of};
use crate::field::{Field, add_multiple};
use crate::{Result, Scalar, Transpose};

pub fn multiply<T: Scalar>(a: Matrices, b: Matrices, [s, t]: [Transpose; 2]) -> Result<Vec<Data>> {
    let ((m, inner), (_, n)) = (s.shape(a.rows, a.cols), t.shape(b.rows, b.cols));
    for_members::<T, 1>(batch_of(&[a, b]), (m + n) * inner, [m * n], |index| {
        let (a, b) = (rows_of::<T>(a, index, s)?, rows_of::<T>(b, index, t)?);
        let mut c = vec![T::Wide::ZERO; m * n];
        for (c, a) in c.chunks_mut(n.max(1)).zip(a.chunks(inner.max(1))) {
            a.iter().zip(b.chunks(n)).for_each(|(&a, b)| add_multiple(c, a, b));
        }
        Some([c].into())
    })
}
