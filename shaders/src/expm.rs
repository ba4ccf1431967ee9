//! The kernels of the matrix exponential.

use crate::dense::{WORK, members_that_fit};
use crate::tuning::general as tuning;
use crate::{DenseKernel, Kernel, Operand, Scalar, Shape, Target};

/// Of `a`, which is square and has entries.
pub fn expm(target: &Target, scalar: Scalar, a: Shape, x: Shape) -> DenseKernel {
    let (n, tuned) = (a.rows, tuning::expm(target, scalar, a.rows));
    let mut operands =
        vec![Operand::input("a", scalar, a), Operand::output("x", scalar, x), Operand::status()];
    let Some(tile) = tuned.tile else {
        let kernel = Kernel::new("expm_serial.wgsl", scalar).with("n", n);
        return DenseKernel::serial(target, kernel, operands, &[("a", 0), ("x", 0)], tuned.size);
    };
    let (tiles, tile_len) = (n.div_ceil(tile).pow(2), tile * tile + scalar.pack());
    let bytes = 5 * tiles * tile_len * scalar.size();
    let in_storage = target.knob("storage", bytes + 144 > target.workgroup_bytes) != 0;
    let size = tuned.size.clamp(2, target.lanes);
    let lanes = tiles.div_ceil(tiles.div_ceil(size)).max(2);
    let members = if in_storage { 1 } else { members_that_fit(target, size, lanes, bytes) };
    let work = Operand::output(WORK, scalar, Shape::packed(5 * tiles, tile_len));
    operands.extend(in_storage.then(|| work.also_read(true).in_packs(scalar.pack() > 1)));
    let kernel = Kernel::new("expm.wgsl", scalar).with("n", n).with("tile", tile);
    DenseKernel::new(kernel.with("in_storage", in_storage), operands, members, members * lanes)
}
