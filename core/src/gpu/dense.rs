//! Cuts a batch into dispatches of a dense kernel that stay within the device's limits.

use manymat_shaders::{DenseKernel, Scalar, Target};

use super::Layout;
use super::program::{Argument, Builder, Program};
use crate::error::ensure;
use crate::{Dtype, Gpu, Result};

/// The most members × n³ in one dispatch, which keeps a slow GPU clear of its driver's watchdog.
const MOST_WORK: u64 = 1 << 32;

/// One buffer of a dense routine, under the name that its kernel knows.
pub(super) struct Operand {
    name: &'static str,
    layout: Layout,
    size: u32,
    written: bool,
}

impl Operand {
    pub fn input(name: &'static str, dtype: Dtype, layout: Layout) -> Self {
        Self { name, layout, size: dtype.size() as u32, written: false }
    }

    pub fn output(name: &'static str, dtype: Dtype, layout: Layout) -> Self {
        Self { written: true, ..Self::input(name, dtype, layout) }
    }

    /// An output with one entry a member.
    pub fn report(name: &'static str, dtype: Dtype, batch: usize) -> Self {
        Self::output(name, dtype, Layout::new(batch, 1, 1))
    }

    pub fn status(batch: usize) -> Self {
        Self::report("status", Dtype::I32, batch)
    }

    fn argument(&self) -> Argument {
        let Self { name, layout, size, written } = *self;
        let elements = if layout.is_empty() { 0 } else { layout.reach(0, layout.batch).1 + 1 };
        Argument { name, bytes: elements as u64 * u64::from(size), written }
    }

    /// How many members one binding of `room` bytes holds.
    fn capacity(&self, room: u64) -> Result<usize> {
        let (low, high) = self.layout.reach(0, 1);
        let spare = i128::from(room / u64::from(self.size)) - (high - low + 1);
        ensure!(
            spare >= 0,
            Unsupported,
            "one matrix of {} spans more than the {room} bytes that this device can bind",
            self.name
        );
        let further = (spare as usize).checked_div(self.layout.strides[0].unsigned_abs());
        Ok(further.map_or(usize::MAX, |further| further + 1))
    }
}

impl Gpu {
    /// Plans a dense routine, whose buffers are `operands` in this order. `kernel` is asked only
    /// once they are known to be valid, and only if the batch has members; it may answer that
    /// there is nothing to do. `params` follow `zero` in the kernel's `Params`.
    pub(super) fn plan_dense(
        &self,
        dtype: Dtype,
        operands: &[Operand],
        params: &[u32],
        kernel: impl FnOnce(&Target, Scalar) -> Option<DenseKernel>,
    ) -> Result<Program> {
        let (target, scalar) = self.target(dtype)?;
        let Operand { name: first_name, layout: Layout { batch, .. }, .. } = operands[0];
        for Operand { name, layout, written, .. } in operands {
            let own = layout.batch;
            ensure!(own == batch, Input, "{first_name} has {batch} members, but {name} has {own}");
            layout.validate(name, *written)?;
        }
        let mut builder = Builder::new(self, operands.iter().map(Operand::argument).collect());
        let Some(kernel) = (batch > 0).then(|| kernel(target, scalar)).flatten() else {
            return builder.finish();
        };

        let find = |name| operands.iter().position(|operand| operand.name == name);
        let used: Vec<_> = kernel.operands.iter().map(|operand| find(operand.name)).collect();
        let most_groups = self.limits().max_compute_workgroups_per_dimension;
        let mut chunk = most_groups as usize * kernel.members as usize;
        for &argument in used.iter().flatten() {
            let operand = &operands[argument];
            let Layout { rows, cols, .. } = operand.layout;
            let by_work = (MOST_WORK / (rows * cols * rows.max(cols)) as u64).min(batch as u64);
            chunk = chunk.min(operand.capacity(self.binding_room())?).min(by_work as usize);
        }
        for first in (0..batch).step_by(chunk) {
            let count = chunk.min(batch - first);
            let mut starts = [0; 8];
            let mut bindings = Vec::new();
            for ((number, start), argument) in (1..).zip(&mut starts).zip(&used) {
                let Some(argument) = *argument else {
                    // An output that the parameters turn off.
                    bindings.push((number, builder.scratch(16)?));
                    continue;
                };
                let Operand { layout, size, .. } = operands[argument];
                let (low, high) = layout.reach(first, count);
                let (binding, base) =
                    builder.window(argument, size, low as u64..high as u64 + 1)?;
                let corner = layout.offset as i128 + first as i128 * layout.strides[0] as i128;
                *start = (corner - i128::from(base)) as u32;
                bindings.push((number, binding));
            }
            let params = [&starts[..], &[count as u32, 0], params].concat();
            builder.dispatch(
                &kernel.kernel,
                &params,
                bindings,
                (count as u32).div_ceil(kernel.members),
            )?;
        }
        builder.finish()
    }
}

/// Checks that a layout has the shape that a routine gives or takes.
pub(super) fn expect_shape(name: &str, layout: Layout, rows: usize, cols: usize) -> Result<()> {
    ensure!(
        (layout.rows, layout.cols) == (rows, cols),
        Input,
        "{name} must be {rows}×{cols}, not {}×{}",
        layout.rows,
        layout.cols
    );
    Ok(())
}
