//! The kernel for products of small matrices.

use crate::dense::members_that_fit;
use crate::{DenseKernel, Kernel, Operand, Scalar, Shape, Target, tuning};

/// Multiplies `a` by `b`. All three have entries.
pub fn matmul(target: &Target, scalar: Scalar, a: Shape, b: Shape, product: Shape) -> DenseKernel {
    let tuned = tuning::solvers::matmul(target, product.rows, product.cols);
    let operands = vec![
        Operand::input("a", scalar, a),
        Operand::input("b", scalar, b),
        Operand::output("product", scalar, product),
        Operand::status(),
    ];
    let members = members_that_fit(target, tuned.size, tuned.lanes(), 0);
    let kernel = (Kernel::new("matmul.wgsl", scalar).with("m", a.rows).with("n", b.cols))
        .with("depth", a.cols)
        .with("down", tuned.down)
        .with("across", tuned.across)
        .tuned(&tuned);
    DenseKernel::new(kernel, operands, members, members * tuned.lanes())
}
