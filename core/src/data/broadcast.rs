//! Batches whose shapes differ, and are broadcast by numpy's rule.

use crate::Result;
use crate::error::ensure;

/// The batch shape of a result of two batches.
pub fn broadcast(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let (longer, shorter) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut dims = longer.to_vec();
    for (len, &other) in dims.iter_mut().rev().zip(shorter.iter().rev()) {
        ensure!(
            *len == other || *len == 1 || other == 1,
            Input,
            "the batch shapes {a:?} and {b:?} do not broadcast: counted from the last, two lengths must agree, or one \
             must be 1"
        );
        *len = if other == 1 { *len } else { other };
    }
    Ok(dims)
}

/// Which of an input's members serves each member of a result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Broadcast {
    /// The length of each of the result's axes, and the input's stride along it in members.
    axes: Vec<(usize, usize)>,
    stored: usize,
}

impl Broadcast {
    /// From the input's own batch shape to the result's, to which it broadcasts.
    pub fn new(own: &[usize], dims: &[usize]) -> Self {
        let (mut axes, mut stored) = (Vec::from_iter(dims.iter().map(|&len| (len, 0))), 1);
        for ((_, stride), &len) in axes.iter_mut().rev().zip(own.iter().rev()) {
            *stride = if len == 1 { 0 } else { stored };
            stored *= len;
        }
        Self { axes, stored }
    }

    /// The result's members.
    pub fn batch(&self) -> usize {
        self.axes.iter().map(|(len, _)| len).product()
    }

    /// The input's members.
    pub fn stored(&self) -> usize {
        self.stored
    }

    /// The input's member for this one of the result's.
    pub fn member(&self, mut index: usize) -> usize {
        self.axes.iter().rev().fold(0, |member, &(len, stride)| {
            let along = index % len;
            index /= len;
            member + along * stride
        })
    }

    /// The lengths and the strides of the result's axes in an input whose members have `len` elements.
    pub fn axes(&self, len: usize) -> Vec<(usize, isize)> {
        self.axes.iter().map(|&(own, stride)| (own, (stride * len) as isize)).collect()
    }

    /// Copies the input's members for those of the result from `first` on.
    pub fn gather<T: Copy>(&self, stored: &[T], first: usize, to: &mut [T]) {
        let len = stored.len() / self.stored.max(1);
        for (index, to) in (first..).zip(to.chunks_mut(len.max(1))) {
            to.copy_from_slice(&stored[self.member(index) * len..][..len]);
        }
    }
}
