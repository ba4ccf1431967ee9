//! A dense primitive on the kernels of `manymat-cpu`, and the members that they leave over.

use manymat_cpu::{Input, Order, Outputs, PACKING, REDO, Routine, Task};
use rayon::prelude::*;

use crate::backend::primitive::member_outputs;
use crate::backend::{Block, Data, Dense, Matrices, Output, Work, batch_of, elements};
use crate::plan::Extent;
use crate::{Result, Transpose, memory};

/// A primitive's outputs for any members.
type Scaled<'a> = &'a dyn Fn(&[Matrices]) -> Result<Vec<Data>>;

/// Members that are left over are copied out so many bytes at a time.
const LEFT_OVER_BYTES: usize = 16 << 20;

impl From<Transpose> for Order {
    fn from(transpose: Transpose) -> Self {
        Self {
            transposed: transpose != Transpose::No,
            conjugated: transpose == Transpose::Conjugate,
        }
    }
}

/// The kernel's view of a primitive, with `bytes` giving each input's elements.
fn task<'a>(
    dense: &dyn Dense,
    inputs: &[Matrices<'a>],
    bytes: fn(&'a Data) -> &'a [u8],
) -> Option<Task<'a>> {
    let (batch, dtype) = (batch_of(inputs), inputs[0].dtype);
    let input = |a: &Matrices<'a>| Input {
        bytes: bytes(a.data),
        shape: a.shape(),
        shared: a.batch < batch && a.broadcast.is_none(),
    };
    let entry = [dtype.real().size(), 1 + usize::from(dtype.is_complex())];
    Task::new(dense.cpu_kernel(inputs)?, entry, inputs.iter().map(input).collect())
}

fn outputs_of_one(dense: &dyn Dense, inputs: &[Matrices]) -> Result<Vec<Output>> {
    let matrices =
        dense.operands().into_iter().zip(inputs).filter(|(x, _)| x.extent == Extent::Matrix);
    member_outputs(dense, inputs[0].dtype, &Vec::from_iter(matrices.map(|(_, a)| a.shape())))
}

pub fn work(dense: &dyn Dense, inputs: &[Matrices]) -> Work {
    let Some(task) = task(dense, inputs, |_| &[]) else { return dense.work_without_kernel(inputs) };
    let (batch, dtype, cost) = (batch_of(inputs), inputs[0].dtype, task.cost());
    let written =
        outputs_of_one(dense, inputs).into_iter().flatten().map(|own| batch * own.elements());
    let entries =
        inputs.iter().map(|input| input.len()).chain(written).map(|len| len as f64).sum::<f64>();
    let groups = batch.div_ceil(cost.group) as f64;
    let microseconds = groups * cost.group as f64 * cost.nanoseconds * 1e-3;
    let side = inputs[0].rows.min(inputs[0].cols) as f64;
    Work {
        multiplications: batch as f64
            * cost.multiplications
            * if cost.is_iterated { 2.0 } else { 1.0 },
        // A matrix that is too large for a GPU's registers takes a dispatch for every few columns of a panel.
        steps: match (dense.cpu_kernel(inputs), side > 128.0) {
            (Some(Routine::Pseudoinverse { .. }), true) => 128.0 * side,
            (Some(Routine::Tridiagonal { .. } | Routine::Bidiagonal), true) => 20.0 * side,
            _ if cost.is_iterated => {
                side * (side / 8.0).min(40.0) * if dtype.is_complex() { 2.0 } else { 1.0 }
            }
            (_, true) if cost.has_panels => 8.0 * side,
            _ => side,
        },
        ..Work::on_cpu(dtype, microseconds, groups * cost.threads, entries * dtype.size() as f64)
    }
}

pub fn compute(dense: &dyn Dense, inputs: &[Matrices], scaled: Scaled) -> Result<Vec<Data>> {
    let batch = batch_of(inputs);
    let Some(task) = task(dense, inputs, elements).filter(|_| batch > 0) else {
        return scaled(inputs);
    };
    let members = outputs_of_one(dense, inputs)?;
    let blocks = members.iter().map(|own| Block::typed(own.dtype, batch * own.elements()));
    let mut blocks = blocks.collect::<Result<Vec<_>>>()?;
    let sizes = Vec::from_iter(members.iter().map(Output::bytes));

    let threads = memory::threads()?;
    let len = task.run_len(batch, threads);
    let (statuses, arrays) = blocks.split_last_mut().expect("the status is last");
    let mut rests = Vec::from_iter(arrays.iter_mut().map(Block::elements_mut::<u8>));
    let mut runs = Vec::new();
    for (first, statuses) in (0..).step_by(len).zip(statuses.elements_mut::<i32>().chunks_mut(len))
    {
        let arrays = (rests.iter_mut().zip(&sizes)).map(|(rest, size)| {
            rest.split_off_mut(..statuses.len() * size).expect("sized for the batch")
        });
        runs.push(Outputs { first, arrays: arrays.collect(), statuses });
    }
    let has_tiles = task.cost().threads > 1.0;
    let (workspaces, packers) =
        (threads.min(runs.len()), if has_tiles { threads } else { threads.min(runs.len()) });
    memory::probe::<u8>(
        task.workspace().saturating_mul(workspaces).saturating_add(packers * PACKING),
    )?;
    let run_all =
        || runs.into_par_iter().map(|outputs| task.run(outputs)).reduce(|| false, |a, b| a | b);
    // From outside the pool, each set of tiles would have to wake its threads.
    let has_left_over = if has_tiles { rayon::scope(|_| run_all()) } else { run_all() };

    if has_left_over {
        redo(inputs, scaled, &mut blocks, &sizes)?;
    }
    Ok(blocks.into_iter().map(Block::into_data).collect())
}

/// Computes again the members whose status asks for it. Each has so many bytes in each output.
fn redo(inputs: &[Matrices], scaled: Scaled, outputs: &mut [Block], sizes: &[usize]) -> Result<()> {
    let (batch, mut start) = (batch_of(inputs), 0);
    let own_size =
        |a: &Matrices| if a.batch == batch { a.rows * a.cols * a.dtype.size() } else { 0 };
    let size = inputs.iter().map(own_size).sum::<usize>() + sizes.iter().sum::<usize>();
    let most = memory::threads()?.max(LEFT_OVER_BYTES / (size + size_of::<usize>()));
    loop {
        let statuses: &[i32] = outputs.last().expect("the status is last").elements();
        memory::probe::<usize>(2 * most.min(batch))?;
        let members = Vec::from_iter((start..batch).filter(|&at| statuses[at] == REDO).take(most));
        let Some(last) = members.last() else { return Ok(()) };
        start = last + 1;

        let pick = |a: &Matrices| {
            let size @ 1.. = own_size(a) else { return Ok(a.data.clone()) };
            let mut block = Block::zeroed::<u8>(members.len() * size)?;
            for (to, at) in block.elements_mut::<u8>().chunks_mut(size).zip(&members) {
                to.copy_from_slice(&elements(a.data)[at * size..][..size]);
            }
            Ok(block.into_data())
        };
        let picked = inputs.iter().map(pick).collect::<Result<Vec<_>>>()?;
        let picked = inputs.iter().zip(&picked).map(|(a, data)| Matrices {
            data,
            batch: if a.batch == batch { members.len() } else { 1 },
            ..*a
        });
        for ((output, found), &size) in
            outputs.iter_mut().zip(scaled(&Vec::from_iter(picked))?).zip(sizes)
        {
            let to = output.elements_mut::<u8>();
            for (from, at) in elements::<u8>(&found).chunks(size.max(1)).zip(&members) {
                to[at * size..][..size].copy_from_slice(from);
            }
        }
    }
}
