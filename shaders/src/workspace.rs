//! The kernels on `shared/workspace.wgsl`, which keep each member within one workgroup.

use crate::dense::{WORK, members_that_fit};
use crate::tuning::general as tuning;
use crate::{DenseKernel, Kernel, Operand, Scalar, Shape, Target};

/// The most entries of a matrix that one workgroup takes from start to end. A larger one could keep it busy for so
/// long that a driver resets the GPU, or that lavapipe leaves its loops.
pub fn most_entries(target: &Target) -> u32 {
    if target.is_software() { 32 * 32 } else { 256 * 256 }
}

/// What is wanted of a general matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// Its eigenvalues.
    Values,
    /// Those and its eigenvectors.
    Vectors,
    /// T and Z.
    Schur,
}

impl Wanted {
    /// The outputs that hold it.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Values => &["values"],
            Self::Vectors => &["values", "vectors"],
            Self::Schur => &["t", "z"],
        }
    }
}

/// Of `a`, which is square and has entries.
pub fn eig(
    target: &Target,
    scalar: Scalar,
    wanted: Wanted,
    a: Shape,
    outputs: &[Shape],
) -> DenseKernel {
    let (n, of_outputs) = (a.rows, if wanted == Wanted::Schur { scalar } else { scalar.complex() });
    let outputs = wanted.names().iter().zip(outputs);
    let outputs = outputs.map(|(name, &shape)| Operand::output(name, of_outputs, shape));
    let work = match wanted {
        Wanted::Values => [n, n],
        Wanted::Vectors => [2 * n + 3, n + 1],
        Wanted::Schur => [2 * n, n],
    };
    let kernel = Kernel::new("eig.wgsl", scalar).with("wanted", format!("{wanted:?}"));
    in_workspace(target, kernel, Operand::input("a", scalar, a), outputs, work)
}

/// Of `a`, which has entries.
pub fn qr_pivoted(
    target: &Target,
    scalar: Scalar,
    a: Shape,
    [factors, tau, permutation]: [Shape; 3],
) -> DenseKernel {
    let outputs = [
        Operand::output("factors", scalar, factors),
        Operand::output("tau", scalar, tau),
        Operand::output("permutation", Scalar::I32, permutation),
    ];
    let kernel = Kernel::new("qr_pivoted.wgsl", scalar);
    in_workspace(target, kernel, Operand::input("a", scalar, a), outputs, [a.rows + 2, a.cols])
}

fn in_workspace(
    target: &Target,
    kernel: Kernel,
    a: Operand,
    outputs: impl IntoIterator<Item = Operand>,
    [rows, cols]: [u32; 2],
) -> DenseKernel {
    let Operand { scalar, shape, .. } = a;
    let tuned = tuning::workspace(target, rows * cols * scalar.size(), shape.rows.max(shape.cols));
    // Lanes that own rows meet in no bank if those are of odd length.
    let pitch = if tuned.serial { cols } else { cols | 1 };
    let bytes = rows * pitch * scalar.size();
    let in_storage =
        !tuned.serial && target.knob("storage", bytes + 128 > target.workgroup_bytes) != 0;
    let mut operands = Vec::from_iter([a].into_iter().chain(outputs).chain([Operand::status()]));
    operands.extend(
        in_storage
            .then(|| Operand::output(WORK, scalar, Shape::packed(rows, pitch)).also_read(true)),
    );
    let kernel = (kernel.with("m", shape.rows).with("n", shape.cols).with("reductions", 1))
        .with("work_rows", rows)
        .with("pitch", pitch)
        .with("in_storage", in_storage);
    if tuned.serial {
        let members = members_that_fit(target, tuned.size, 1, bytes);
        return DenseKernel::new(kernel, operands, members, members);
    }
    DenseKernel::new(kernel, operands, 1, tuned.size.clamp(2, target.lanes))
}
