//! Kernels for sizes that a program is likely to meet next.
//!
//! A kernel is made for one size, and compiles on one core. A program that has met three nearby sizes is taken
//! to go through many, so the other cores compile those around a new one meanwhile. They are the same kernels
//! that their calls would compile, so no result depends on this.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use manymat_shaders::Kernel;

use crate::Dtype;
use crate::backend::{Matrices, Primitive};
use crate::plan::Limits;

/// Sizes that differ by up to this are near each other.
const NEAR: usize = 8;

/// Past this, kernels serve any size.
const LARGEST: usize = 160;

const MOST_REMEMBERED: usize = 1024;

/// The sizes that have been met or compiled, each with its primitive and its type.
#[derive(Default)]
pub struct Neighbours(Mutex<VecDeque<(String, Dtype, usize)>>);

impl Neighbours {
    /// For a call that has just been planned, of a primitive with this description: the kernels of up to
    /// `most` other sizes, if its own is new.
    pub fn kernels(
        &self,
        primitive: &dyn Primitive,
        name: &str,
        inputs: &[Matrices],
        limits: &Limits,
        most: usize,
    ) -> Vec<Kernel> {
        let n = inputs[0].rows.min(inputs[0].cols);
        let resized = |size: usize| {
            let side = |own: usize| if own == n { size } else { own };
            Vec::from_iter(inputs.iter().map(|a| Matrices {
                rows: side(a.rows),
                cols: side(a.cols),
                ..*a
            }))
        };
        let sizes = self.sizes(name, inputs[0].dtype, n, most).into_iter();
        sizes
            .flat_map(|size| primitive.program(limits, &resized(size)))
            .flat_map(|program| program.kernels)
            .collect()
    }

    fn sizes(&self, name: &str, dtype: Dtype, n: usize, most: usize) -> Vec<usize> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let own = Vec::from_iter(
            known.iter().filter(|known| (&*known.0, known.1) == (name, dtype)).map(|known| known.2),
        );
        if own.contains(&n) || n > LARGEST {
            return Vec::new();
        }
        let near = Vec::from_iter(own.iter().filter(|size| size.abs_diff(n) <= NEAR));
        // A program whose sizes have only risen, or only fallen, is taken to go on so.
        let (rises, falls) = (own.iter().all(|&size| size < n), own.iter().all(|&size| size > n));
        let around = (1..=most)
            .flat_map(|step| [(!falls).then(|| n + step), n.checked_sub(step).filter(|_| !rises)]);
        let new =
            around.flatten().filter(|size| (2..=LARGEST).contains(size) && !own.contains(size));
        let sizes = Vec::from_iter(new.take(if near.len() >= 2 { most } else { 0 }));
        known.extend(sizes.iter().chain([&n]).map(|&size| (name.into(), dtype, size)));
        let excess = known.len().saturating_sub(MOST_REMEMBERED);
        known.drain(..excess);
        sizes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sizes at which a program on 16 cores waits for the compiler.
    fn waits(sizes: impl IntoIterator<Item = usize>) -> (usize, usize) {
        let (neighbours, mut compiled, mut waits) = (Neighbours::default(), Vec::new(), 0);
        for n in sizes {
            let others = neighbours.sizes("eigh", Dtype::F32, n, 15);
            waits += usize::from(!compiled.contains(&n));
            compiled.extend(others.into_iter().chain((!compiled.contains(&n)).then_some(n)));
        }
        (waits, compiled.len())
    }

    #[test]
    fn many_sizes_wait_a_few_times_and_a_few_compile_nothing_more() {
        assert_eq!(waits(2..=65), (6, 66));
        assert_eq!(waits((2..=65).rev()), (6, 64));
        assert!(waits((0..64).map(|at| 2 + at * 37 % 64)).0 < 16);
        assert_eq!(waits([3, 6, 3, 32, 64, 6, 128]), (5, 5));
    }
}
