//! Operations entry by entry.

use manymat_shaders::blocked::Elementwise;
use rayon::prelude::*;

use crate::backend::elementwise::Map;
use crate::backend::{Block, Data, Matrices, elements};
use crate::data::strided::joined;
use crate::{Element, Result, Scalar, for_element, for_real, for_scalar, memory};

/// The elements that a thread takes at a time.
const PIECE: usize = 1 << 14;

/// Where an element lies in the data of each operand.
type Places = [usize; 3];

pub fn map(map: &Map, inputs: &[Matrices]) -> Result<Data> {
    let dtype = inputs[0].dtype;
    match map.op {
        Elementwise::Copy | Elementwise::Select => for_element!(dtype, T => pick::<T>(map, inputs)),
        Elementwise::Less => for_real!(dtype, T => {
            let [a, b] = [0, 1].map(|at| elements::<T>(inputs[at].data));
            fill(map, |_, [i, j, _]| i32::from(a[i] < b[j]))
        }),
        _ => for_scalar!(dtype, T => calculate::<T>(map, inputs)),
    }
}

fn pick<T: Element>(map: &Map, inputs: &[Matrices]) -> Result<Data> {
    let a = elements::<T>(inputs[0].data);
    let [_, b, mask] = inputs else { return fill(map, |_, [i, ..]| a[i]) };
    let (b, mask) = (elements::<T>(b.data), elements::<i32>(mask.data));
    fill(map, |_, [i, j, k]| if mask[k] != 0 { a[i] } else { b[j] })
}

fn calculate<T: Scalar>(map: &Map, inputs: &[Matrices]) -> Result<Data> {
    let [a, b] = [0, inputs.len() - 1].map(|at| elements::<T>(inputs[at].data));
    match map.op {
        Elementwise::Combine([alpha, _]) if inputs.len() == 1 => {
            fill(map, |_, [i, ..]| T::narrow(a[i].widen() * alpha))
        }
        Elementwise::Combine([alpha, beta]) => {
            fill(map, |_, [i, j, _]| T::narrow(a[i].widen() * alpha + b[j].widen() * beta))
        }
        Elementwise::Multiply => fill(map, |_, [i, j, _]| T::narrow(a[i].widen() * b[j].widen())),
        Elementwise::AddDiagonal => {
            let &[rows, cols] = map.shape.last_chunk().expect("they are matrices");
            fill(map, |at, [i, j, _]| match at / cols % rows == at % cols {
                true => T::narrow(a[i].widen() + b[j].widen()),
                false => a[i],
            })
        }
        other => unreachable!("{other:?} does no arithmetic on operands"),
    }
}

/// The result, from each element's number and places.
fn fill<T: Element>(map: &Map, element: impl Fn(usize, Places) -> T + Sync) -> Result<Data> {
    let mut block = Block::typed(T::DTYPE, map.shape.iter().product())?;
    in_runs(map, block.elements_mut(), size_of::<T>(), &|first, mut places, steps, bytes| {
        for (at, slot) in (first..).zip(bytemuck::cast_slice_mut(bytes)) {
            *slot = element(at, places);
            places = [0, 1, 2].map(|own| places[own] + steps[own]);
        }
    })?;
    Ok(block.into_data())
}

/// Fills a run along the innermost axis, from the number and the places of its first element, and their steps.
type Run<'a> = &'a (dyn Fn(usize, Places, Places, &mut [u8]) + Sync);

fn in_runs(map: &Map, result: &mut [u8], size: usize, run: Run) -> Result<()> {
    let of_each =
        |own: &dyn Fn(usize) -> usize| [0, 1, 2].map(|at| own(at.min(map.operands.len() - 1)));
    let axes = joined(&map.shape, &Vec::from_iter(&map.operands));
    let axes = Vec::from_iter(
        axes.iter().rev().map(|(len, own)| (*len, of_each(&|at| own[at].unsigned_abs()))),
    );
    let (offsets, &(inner, steps)) =
        (of_each(&|at| map.operands[at].offset), axes.first().unwrap_or(&(1, [0; 3])));
    memory::threads()?;
    result.par_chunks_mut(PIECE * size).enumerate().for_each(|(piece, mut rest)| {
        let mut first = piece * PIECE;
        while !rest.is_empty() {
            let (mut places, mut left) = (offsets, first);
            for &(len, strides) in &axes {
                places = [0, 1, 2].map(|at| places[at] + left % len * strides[at]);
                left /= len;
            }
            let len = (inner - first % inner).min(rest.len() / size);
            run(first, places, steps, rest.split_off_mut(..len * size).expect("it has these"));
            first += len;
        }
    });
    Ok(())
}
