//! The kernels of the Jacobi eigensolver.

use crate::dense::members_that_fit;
use crate::tuning::{self, WARP};
use crate::{DenseKernel, Kernel, Operand, Scalar, Shape, Target};

/// Diagonalises the lower triangle of `a`, which is square and has entries.
pub fn jacobi(
    target: &Target,
    scalar: Scalar,
    a: Shape,
    values: Shape,
    vectors: Option<Shape>,
) -> DenseKernel {
    let n = a.rows;
    let tuned = tuning::jacobi(target, scalar, n, vectors.is_some());
    let mut operands = eigen_operands(scalar, a, values);
    operands.extend(vectors.map(|shape| Operand::output("vectors", scalar, shape)));
    let template = if tuned.serial { "jacobi_serial.wgsl" } else { "jacobi_ring.wgsl" };
    let kernel = Kernel::new(template, scalar).with("n", n).tuned(&tuned);
    let kernel = kernel.with("vectors", vectors.is_some());
    if tuned.serial {
        let kernel = kernel.with("rounds", round_robin(n));
        let tiles = [("a", 0), ("values", 1), ("vectors", 0)];
        return DenseKernel::serial(target, kernel, operands, &tiles, tuned.size);
    }

    let pairs = n.div_ceil(2);
    let blocks = pairs / 2;
    let column_bytes = (2 * blocks + 2).next_multiple_of(scalar.pack()) * scalar.size();
    let bytes = (pairs + blocks) * 2 * scalar.size() + pairs * (column_bytes + 8);
    let split = tuned.split;
    let vector_lanes = if split { 2 * pairs } else { 0 };
    // Where the roles are split, vector lanes begin at a multiple of WARP, so that none diverges.
    let size = |members: u32| match split {
        true => (members * pairs).next_multiple_of(WARP) + members * vector_lanes,
        false => members * pairs,
    };
    let mut members = members_that_fit(target, tuned.size, pairs + vector_lanes, bytes);
    while members > 1 && size(members) > tuned.size.min(target.lanes) {
        members -= 1;
    }
    DenseKernel::new(kernel.with("split", split), operands, members, size(members))
}

/// A function of real numbers, and so of Hermitian matrices.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs)]
pub enum Function {
    Sqrt,
    Log,
    Exp,
    Power(f64),
}

impl Function {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sqrt => "Sqrt",
            Self::Log => "Log",
            Self::Exp => "Exp",
            Self::Power(_) => "Power",
        }
    }

    /// What `shared/scalar_function.wgsl` has to be given.
    pub fn number(self) -> f64 {
        if let Self::Power(exponent) = self { exponent } else { 0.0 }
    }
}

/// For matrices with entries, if they are small enough for one lane.
fn cyclic(
    target: &Target,
    template: &'static str,
    scalar: Scalar,
    n: u32,
    vectors: bool,
) -> Option<(Kernel, u32)> {
    let tuned = tuning::jacobi(target, scalar, n, vectors);
    let kernel = || Kernel::new(template, scalar).with("n", n).with("vectors", vectors);
    tuned.serial.then(|| (kernel().with("rounds", round_robin(n)), tuned.size))
}

/// The whole generalized problem from the lower triangles of `a` and `b`, if one kernel holds it.
pub fn eigh_generalized(
    target: &Target,
    scalar: Scalar,
    [a, b]: [Shape; 2],
    values: Shape,
    vectors: Option<Shape>,
) -> Option<DenseKernel> {
    let (kernel, size) =
        cyclic(target, "eigh_generalized.wgsl", scalar, a.rows, vectors.is_some())?;
    let mut operands = vec![
        Operand::input("a", scalar, a),
        Operand::input("b", scalar, b.in_entries()),
        Operand::output("values", scalar.real(), values),
        Operand::status(),
    ];
    operands.extend(vectors.map(|shape| Operand::output("vectors", scalar, shape)));
    let tiles = [("a", 0), ("b", 1), ("values", 2), ("vectors", 0)];
    Some(DenseKernel::serial(target, kernel, operands, &tiles, size))
}

/// Likewise for a function of `a`. Its parameters are the most sweeps, the tolerance and the function's number.
pub fn hermitian_function(
    target: &Target,
    scalar: Scalar,
    function: Function,
    a: Shape,
    x: Shape,
) -> Option<DenseKernel> {
    let (kernel, size) = cyclic(target, "hermitian_function.wgsl", scalar, a.rows, true)?;
    let kernel = (kernel.with("function", function.name()))
        .with("numbers", vec!["max_sweeps", "tolerance", "low_word", "high_word"]);
    let operands =
        vec![Operand::input("a", scalar, a), Operand::output("x", scalar, x), Operand::status()];
    Some(DenseKernel::serial(target, kernel, operands, &[("a", 0), ("x", 0)], size))
}

/// The operands of an eigensolver, but for its vectors.
pub(crate) fn eigen_operands(scalar: Scalar, a: Shape, values: Shape) -> Vec<Operand> {
    let values = Operand::output("values", scalar.real(), values);
    [&[Operand::input("a", scalar, a), values, Operand::status()][..], &statistics(scalar)].concat()
}

pub(crate) fn statistics(scalar: Scalar) -> [Operand; 2] {
    [Operand::report("sweeps", Scalar::U32), Operand::report("residuals", scalar.real())]
}

/// Rounds of disjoint pairs p < q in which every two of `n` indices meet once.
pub(crate) fn round_robin(n: u32) -> Vec<Vec<Vec<u32>>> {
    // Round r pairs the indices that add up to r, modulo an odd number. The one left over meets
    // the last index, if n is even.
    let modulus = (n - 1) | 1;
    let round = |r: u32| {
        let pair = |p: u32| {
            let q = (r + modulus - p) % modulus;
            let q = if q == p { modulus } else { q };
            (p < q && q < n).then(|| vec![p, q])
        };
        (0..modulus).filter_map(pair).collect()
    };
    (0..modulus).map(round).collect()
}
