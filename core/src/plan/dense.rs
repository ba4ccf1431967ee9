//! Plans a dense routine: checks its operands, and cuts each group into chunks of members that the
//! device can bind.

use manymat_shaders::View;
use manymat_shaders::blocked::Batch;

use super::builder::Builder;
use super::layout::Layout;
use super::limits::Limits;
use super::operand::{Extent, Operand, Signature};
use super::planner::{Planner, ScratchSize};
use super::program::{Argument, Binding, Program};
use crate::error::ensure;
use crate::{Dtype, Named, Result};

/// A chunk's members are few enough for all its scratch to stay under this, unless there is one.
const SCRATCH_BYTES: u64 = 320 << 20;

/// Where a routine's matrices lie: a layout for each group.
#[derive(Clone, Copy)]
pub enum Placement<'a> {
    /// Those of each operand that holds matrices, in order.
    Apart(&'a [&'a [Layout]]),
    /// Those of the one input, which the one output overwrites. The program has no argument for the input.
    InPlace(&'a [Layout]),
}

/// The program's arguments are the routine's operands.
pub fn plan_dense(
    limits: &Limits,
    dtype: Dtype,
    routine: &dyn Signature,
    placement: Placement,
) -> Result<Program> {
    let batch = Batch { target: &limits.target, scalar: limits.scalar(dtype)?, count: 0 };
    let mut operands = match placement {
        Placement::Apart(matrices) => place(&routine.operands(), dtype, matrices),
        Placement::InPlace(a) => place(&routine.operands(), dtype, &[a, a]),
    }?;
    let groups = 0..operands[0].groups.len();
    groups.clone().try_for_each(|group| check_shapes(routine, &operands, group))?;
    let overwritten = matches!(placement, Placement::InPlace(_)).then(|| operands.remove(0));

    let mut builder = Builder::new(limits, operands.iter().map(Placed::argument).collect());
    let steps = |count: usize, views: Vec<View>| {
        let input = overwritten.as_ref().map(|input| (input.operand.name, views[0]));
        let views = operands.iter().map(|placed| placed.operand.name).zip(views);
        let mut planner = Planner::new(
            Batch { count: count as u32, ..batch },
            operands.len(),
            limits.binding_bytes,
        );
        routine.plan(&mut planner, &Named::from_iter(views.chain(input)));
        planner
    };
    for group in groups {
        plan_group(&mut builder, limits, (&operands, group), &steps)?;
    }
    Ok(builder.program.without_unbound_scratch())
}

/// The same for one group, from a layout for each operand that holds matrices.
pub fn plan_batch(
    limits: &Limits,
    dtype: Dtype,
    routine: &dyn Signature,
    layouts: &[Layout],
) -> Result<Program> {
    plan_dense(limits, dtype, routine, Placement::Apart(&Vec::from_iter(layouts.chunks(1))))
}

/// An operand with its type, and its layout in each group.
struct Placed {
    operand: Operand,
    dtype: Dtype,
    groups: Vec<Layout>,
}

/// Gives the operands that hold no matrices their layouts too, and checks all.
fn place(operands: &[Operand], dtype: Dtype, matrices: &[&[Layout]]) -> Result<Vec<Placed>> {
    let of_matrices = || operands.iter().filter(|x| x.extent == Extent::Matrix).zip(matrices);
    let has_several = of_matrices().filter(|(operand, _)| !operand.written).count() > 1;
    let serves_all = |operand: &Operand, layout: &Layout| {
        layout.batch == 1 && (operand.shared || has_several && !operand.written)
    };
    let unshared = of_matrices().find(|(operand, groups)| {
        !operand.shared
            && (groups.is_empty() || !groups.iter().all(|layout| serves_all(operand, layout)))
    });
    let (Operand { name: leader, .. }, &batches) = unshared.unwrap_or((&operands[0], &matrices[0]));
    for (Operand { name, .. }, groups) in of_matrices() {
        let (count, own) = (batches.len(), groups.len());
        ensure!(own == count, Input, "{leader} has {count} groups, but {name} has {own}");
    }
    let mut given = matrices.iter();
    let placed = operands.iter().map(|&operand| {
        let mut groups = match operand.extent {
            Extent::Matrix => given.next().expect("each has its layouts").to_vec(),
            extent => packed_rows(
                extent,
                matrices[0],
                if operand.written { batches } else { matrices[0] },
            ),
        };
        for (layout, &Layout { batch, .. }) in groups.iter_mut().zip(batches) {
            if serves_all(&operand, layout) && batch != 1 {
                (layout.batch, layout.strides[0]) = (batch, 0);
            }
            let (name, own) = (operand.name, layout.batch);
            ensure!(own == batch, Input, "{leader} has {batch} members, but {name} has {own}");
            match operand.unbounded {
                true => layout.validate_strides(name, false),
                false => layout.validate(name, operand.written),
            }?;
        }
        Ok(Placed { operand, dtype: operand.entries.of(dtype), groups })
    });
    placed.collect()
}

/// A row for each member of `batches`, packed group after group.
fn packed_rows(extent: Extent, matrices: &[Layout], batches: &[Layout]) -> Vec<Layout> {
    let mut end = 0_usize;
    let rows = matrices.iter().zip(batches).map(|(a, &Layout { batch, .. })| {
        let len = extent.entries(a.shape());
        let layout = Layout::new(batch, 1, len).offset(end);
        end = end.saturating_add(batch.saturating_mul(len));
        layout
    });
    rows.collect()
}

fn check_shapes(routine: &dyn Signature, operands: &[Placed], group: usize) -> Result<()> {
    let matrices = || operands.iter().filter(|placed| placed.operand.extent == Extent::Matrix);
    let given = Vec::from_iter(matrices().map(|placed| placed.groups[group].shape()));
    let outputs = matrices().filter(|placed| placed.operand.written);
    for (Placed { operand, groups, .. }, [rows, cols]) in outputs.zip(routine.shapes(&given)?) {
        let (name, [m, n]) = (operand.name, groups[group].shape());
        ensure!([m, n] == [rows, cols], Input, "{name} must be {rows}×{cols}, not {m}×{n}");
    }
    Ok(())
}

impl Placed {
    fn size(&self) -> u64 {
        self.dtype.size() as u64
    }

    fn argument(&self) -> Argument {
        let groups = self.groups.iter().filter(|group| !group.is_empty());
        let first = groups.clone().map(|group| group.reach(0, group.batch).0).min().unwrap_or(0);
        let elements = groups.map(|group| group.reach(0, group.batch).1 + 1).max().unwrap_or(0);
        let Operand { name, written, .. } = self.operand;
        Argument {
            name,
            first: first as u64 * self.size(),
            bytes: elements as u64 * self.size(),
            written,
        }
    }

    /// How many members of a group one binding of `room` bytes holds, with under 2³¹ entries.
    fn capacity(&self, group: usize, room: u64) -> usize {
        let layout = self.groups[group];
        if layout.is_empty() || self.operand.unbounded {
            return usize::MAX;
        }
        let (low, high) = layout.reach(0, 1);
        let spare = (i128::from(room / self.size()) - (high - low + 1)).max(0) as usize;
        let further = spare
            .checked_div(layout.strides[0].unsigned_abs())
            .filter(|_| !layout.has_outer_axes());
        let by_entries = i32::MAX as usize / (layout.rows * layout.cols);
        further.map_or(by_entries, |further| by_entries.min(further + 1))
    }

    /// A group's members from `first` on, as buffer number `buffer` from its element `start` on.
    fn view(
        &self,
        limits: &Limits,
        [group, first]: [usize; 2],
        buffer: usize,
        start: u32,
    ) -> Result<View> {
        let outer = self.groups[group].outer_axes(first);
        let Layout { rows, cols, strides, conjugated, .. } = self.groups[group];
        let (rows, cols, strides) = (rows as u32, cols as u32, strides.map(|stride| stride as i32));
        let view = View::packed(buffer, limits.scalar(self.dtype)?, 0, 0);
        Ok(View { start, strides, rows, cols, outer, ..view.conjugated_if(conjugated) })
    }
}

/// `steps` gives those for so many members, from a view of each operand.
fn plan_group<'a>(
    builder: &mut Builder,
    limits: &Limits,
    (operands, group): (&[Placed], usize),
    steps: &dyn Fn(usize, Vec<View>) -> Planner<'a>,
) -> Result<()> {
    let (members, limit) = (operands[0].groups[group].batch, limits.binding_bytes);
    if members == 0 {
        return Ok(());
    }
    // Planning for no members finds the scratch that a member needs.
    let views =
        (0..).zip(operands).map(|(buffer, placed)| placed.view(limits, [group, 0], buffer, 0));
    let Planner { scratch: sizes, refusal, .. } = steps(0, views.collect::<Result<_>>()?);
    refusal.map_or(Ok(()), Err)?;
    let check_size = |what: &str, bytes: u64| {
        ensure!(
            bytes <= limit,
            Unsupported,
            "one matrix of {what} spans more than the {limit} bytes that this device can bind"
        );
        Ok(())
    };
    let each = || sizes.iter().map(|size| size.each_member);
    let by_scratch = each().map(|bytes| (limit, bytes)).chain([(SCRATCH_BYTES, each().sum())]);
    let by_scratch = by_scratch.filter_map(|(room, bytes)| room.checked_div(bytes));
    let by_operands = operands.iter().map(|placed| placed.capacity(group, limits.binding_room()));
    let chunk =
        by_operands.chain(by_scratch.map(|most| most as usize)).fold(members, usize::min).max(1);

    let mut scratch = Vec::new();
    for first in (0..members).step_by(chunk) {
        let count = chunk.min(members - first);
        let (mut bindings, mut views) = (Vec::new(), Vec::new());
        for (buffer, placed) in operands.iter().enumerate() {
            let layout = placed.groups[group];
            let (low, high) = if layout.is_empty() { (0, -1) } else { layout.reach(first, count) };
            let elements = low as u64..(high + 1) as u64;
            let (binding, base) = builder.window(buffer, placed.size() as u32, elements);
            if let Binding::Argument(_, bytes) = &binding {
                check_size(placed.operand.name, bytes.end - bytes.start)?;
            }
            let corner = layout.offset as i128 + first as i128 * layout.strides[0] as i128;
            views.push(placed.view(
                limits,
                [group, first],
                buffer,
                (corner - i128::from(base)) as u32,
            )?);
            bindings.push(binding);
        }
        for &ScratchSize { each_member, shared } in &sizes[scratch.len()..] {
            check_size("the workspace", each_member.max(shared))?;
            scratch.push(builder.scratch(shared.max(each_member * chunk as u64)));
        }
        bindings.extend(scratch.iter().cloned());
        builder.with_same_windows(|builder| {
            steps(count, views).launch(builder, first as u32, &bindings)
        });
    }
    Ok(())
}
