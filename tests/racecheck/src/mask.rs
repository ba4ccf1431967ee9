//! Sets of lanes.

use std::ops::{BitOr, Sub};

/// The most lanes in a workgroup.
pub const MOST_LANES: usize = 1024;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Mask([u64; MOST_LANES / 64]);

impl Mask {
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    pub fn contains(&self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 != 0
    }

    /// In ascending order.
    pub fn lanes(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let mut left = word;
            std::iter::from_fn(move || {
                let bit = (left != 0).then(|| left.trailing_zeros() as usize)?;
                left &= left - 1;
                Some(64 * index + bit)
            })
        })
    }

    pub fn filter(&self, keep: impl Fn(usize) -> bool) -> Self {
        self.lanes().filter(|&lane| keep(lane)).collect()
    }
}

impl FromIterator<usize> for Mask {
    fn from_iter<I: IntoIterator<Item = usize>>(lanes: I) -> Self {
        let mut mask = Self::default();
        lanes.into_iter().for_each(|lane| mask.0[lane / 64] |= 1 << (lane % 64));
        mask
    }
}

impl BitOr for Mask {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }
}

impl Sub for Mask {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] & !other.0[at]))
    }
}
