//! The kernels in which one lane goes on from the SVD of a tiny matrix to what is made of it.

use crate::jacobi::round_robin;
use crate::tuning::condensed::serial_svd;
use crate::{DenseKernel, Kernel, Operand, Scalar, Shape, Target};

/// With the values that `shared/one_sided.jinja` reads.
pub(crate) fn one_sided(template: &'static str, scalar: Scalar, [m, n]: [u32; 2]) -> Kernel {
    let kernel = Kernel::new(template, scalar).with("m", m).with("n", n);
    kernel.with("vectors", true).with("rounds", round_robin(n))
}

/// Of `a`, which has entries and is not wide, if one lane holds it. Its parameter is the tolerance.
pub fn polar(
    target: &Target,
    scalar: Scalar,
    [a, u, p]: [Shape; 3],
    proper: bool,
) -> Option<DenseKernel> {
    let size = serial_svd(target, scalar, a.rows, a.cols)?;
    let kernel = one_sided("polar.wgsl", scalar, [a.rows, a.cols]);
    let kernel = kernel.with("proper", proper).with("numbers", vec!["tolerance"]);
    let operands = vec![
        Operand::input("a", scalar, a),
        Operand::output("u", scalar, u),
        Operand::output("p", scalar, p),
        Operand::status(),
    ];
    Some(DenseKernel::serial(target, kernel, operands, &[("a", 0), ("u", 0), ("p", 1)], size))
}

/// Likewise. Its parameters are the tolerance and the cutoff.
pub fn pinv(target: &Target, scalar: Scalar, a: Shape, x: Shape) -> Option<DenseKernel> {
    let size = serial_svd(target, scalar, a.rows, a.cols)?;
    let kernel = one_sided("pinv.wgsl", scalar, [a.rows, a.cols]);
    let kernel = kernel.with("numbers", vec!["tolerance", "low_word", "high_word"]);
    let operands = vec![
        Operand::input("a", scalar, a),
        Operand::output("x", scalar, x),
        Operand::report("rank", Scalar::I32),
        Operand::status(),
    ];
    Some(DenseKernel::serial(target, kernel, operands, &[("a", 0), ("x", 0)], size))
}
