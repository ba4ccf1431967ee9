//! The kernels that hold square matrices in registers, by their family in the tuning table.

use manymat_shaders::*;

/// The families whose registers grow with the side.
pub const GROWING: [Family; 7] = [
    Family::Qr,
    Family::Cholesky,
    Family::Lu,
    Family::Jacobi,
    Family::Tridiagonal,
    Family::Bidiagonal,
    Family::Product,
];

/// Those of one family for n×n matrices, each with the most that it can do.
pub fn kernels(target: &Target, scalar: Scalar, family: Family, n: u32) -> Vec<Kernel> {
    let (a, row) = (Shape::packed(n, n), Shape::packed(1, n));
    let one_side = Sides { b: Some(Shape::packed(n, 1)), x: Shape::packed(n, 1) };
    let kernels = match family {
        Family::Qr => vec![
            qr_factor(target, scalar, Some(a), a, row, Report::Status),
            qr_apply(target, scalar, [a, row], 0, Reflected::Identity, a, Report::Status),
        ],
        Family::Cholesky => vec![cholesky(target, scalar, Some(a), a, false, Some(one_side))],
        Family::Lu => vec![lu(target, scalar, Some(a), a, Sequel::Solve(one_side))],
        Family::Solve => {
            let (factors, inverse) = (Factors::Lu { transposed: false }, Sides { b: None, x: a });
            vec![solve(target, scalar, (a, Some(row)), factors, inverse)]
        }
        Family::Jacobi => vec![jacobi(target, scalar, a, row, Some(a))],
        Family::Tridiagonal => {
            vec![tridiagonal(target, scalar, a, [a, row, row, row], Report::Status)]
        }
        Family::Bidiagonal => svd(target, scalar, a, row, Some([a, a])),
        Family::Product => vec![matmul(target, scalar, [a; 3], Sum::Plain)],
    };
    kernels.into_iter().map(|dense| dense.kernel).collect()
}
