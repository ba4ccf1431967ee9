//! The kernel for short tridiagonal systems.

use crate::dense::{members_that_fit, staged_len};
use crate::tuning::general as tuning;
use crate::{DenseKernel, Kernel, Operand, Scalar, Shape, Target};

/// For a `b` with entries, if enough systems fit a workgroup's memory. The diagonals are columns.
pub fn gtsv(
    target: &Target,
    scalar: Scalar,
    [lower, diagonal, upper, b, x]: [Shape; 5],
) -> Option<DenseKernel> {
    let tuned =
        tuning::gtsv(target, u64::from(b.rows) * u64::from(3 + b.cols) * u64::from(scalar.size()))?;
    let input = |name, shape: Shape, tile| {
        Operand::input(name, scalar, shape.in_entries()).staged(true, tile)
    };
    let mut operands = vec![input("b", b, 0), input("diagonal", diagonal, 1)];
    if b.rows > 1 {
        operands.extend([input("lower", lower, 2), input("upper", upper, 3)]);
    }
    operands
        .extend([Operand::output("x", scalar, x.in_entries()).staged(true, 0), Operand::status()]);
    let size = tuned.size.min(target.lanes);
    let members =
        members_that_fit(target, tuned.members.min(size), 1, staged_len(&operands) * scalar.size());
    let kernel = Kernel::new("gtsv.wgsl", scalar).with("n", b.rows).with("p", b.cols);
    Some(DenseKernel::new(kernel, operands, members, size))
}
