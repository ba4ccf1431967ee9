//! The variants of the reductions to a band, and of the eigensolver and the SVD that follow them.

use manymat_shaders::*;

use super::{Variant, is_float, strided};

pub fn variants(target: &Target, scalar: Scalar) -> Vec<Variant> {
    if !is_float(scalar) {
        return Vec::new();
    }
    let mut kernels = Vec::new();
    for n in [1, 2, 3, 8, 17, 49, register_side(target, scalar, Family::Tridiagonal)] {
        let (a, row) = (Shape::packed(n, n), Shape::packed(1, n));
        kernels.push(tridiagonal(
            target,
            scalar,
            strided(n, n),
            [a, row, row, row],
            [Report::Status, Report::State][n as usize % 2],
        ));
        kernels.extend(eigh(target, scalar, a, row, Some(strided(n, n))));
        kernels.extend(eigh(target, scalar, a, row, None));
    }
    let most = register_side(target, scalar, Family::Bidiagonal);
    for (m, n) in [(1, 1), (2, 2), (3, 3), (12, 2), (13, 1), (9, 9), (33, 17), (most, most)] {
        let (a, row) = (Shape::packed(m, n), Shape::packed(1, n));
        kernels.push(bidiagonal(target, scalar, a, [strided(m, n), row, row, row, row]));
        kernels.extend(svd(target, scalar, a, row, Some([a, Shape::packed(n, n)])));
        kernels.extend(svd(target, scalar, strided(m, n), row, None));
    }
    kernels.into_iter().map(Variant::from).collect()
}
