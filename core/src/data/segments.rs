//! How the rows of a reduction are cut into segments.

use std::borrow::Cow;

use super::array::element_count;
use super::memory::zeroed;
use crate::Result;
use crate::error::{ensure, error};

/// How rows are cut into segments.
#[derive(Clone, Copy, Debug)]
pub struct Segments<'a> {
    cut: Cut<'a>,
    indices: Option<&'a [u32]>,
}

#[derive(Clone, Copy, Debug)]
enum Cut<'a> {
    Offsets(&'a [u32]),
    Fixed(usize),
    Keys(&'a [u32], usize),
    Runs(&'a [u32]),
}

impl<'a> Segments<'a> {
    /// Segment s is the rows `offsets[s]..offsets[s + 1]`. Offsets never fall; rows before the
    /// first and after the last belong to no segment.
    pub fn offsets(offsets: &'a [u32]) -> Self {
        Self { cut: Cut::Offsets(offsets), indices: None }
    }

    /// Every segment is `length` rows long, which must divide the number of rows.
    pub fn fixed(length: usize) -> Self {
        Self { cut: Cut::Fixed(length), indices: None }
    }

    /// Segment s is the rows whose key is s, as for the edges of a graph that are sorted by node.
    /// There is one key a row. They never fall, and are under `segments`.
    #[doc(alias = "segment_sum")]
    pub fn keys(keys: &'a [u32], segments: usize) -> Self {
        Self { cut: Cut::Keys(keys, segments), indices: None }
    }

    /// Each run of equal keys is a segment, as for points that are sorted by voxel. There is one key
    /// a row, and [`Vec::dedup`] leaves one a segment.
    #[doc(alias = "reduce_by_key")]
    pub fn runs(keys: &'a [u32]) -> Self {
        Self { cut: Cut::Runs(keys), indices: None }
    }

    /// Cuts `indices` into segments instead, each entry standing for the row that it names: the
    /// neighbours of each point, for instance.
    #[must_use]
    pub fn through(self, indices: &'a [u32]) -> Self {
        Self { indices: Some(indices), ..self }
    }

    /// Validates these segments of values of this shape.
    pub(crate) fn of(self, shape: &[usize]) -> Result<Validated<'a>> {
        let (rows, width) = match *shape {
            [rows] => (rows, 1),
            [rows, width] => (rows, width),
            _ => Err(error!(Input, "expected values of shape (N) or (N, k), not {shape:?}"))?,
        };
        let Self { cut, indices } = self;
        let (len, what) = indices.map_or((rows, "rows"), |indices| (indices.len(), "indices"));
        if let Cut::Keys(keys, _) | Cut::Runs(keys) = cut {
            ensure!(keys.len() == len, Input, "there are {} keys, but {len} {what}", keys.len());
            ensure!(u32::try_from(len).is_ok(), Input, "a u32 cannot count {len} keys");
        }
        let (offsets, fixed) = match cut {
            Cut::Offsets(offsets) => (offsets.into(), None),
            Cut::Fixed(length) => (Cow::default(), Some(length)),
            Cut::Keys(keys, segments) => (offsets_of_keys(keys, segments)?.into(), None),
            Cut::Runs(keys) => (offsets_of_runs(keys)?.into(), None),
        };
        let segments = match fixed {
            Some(length) => fixed_segments(len, length),
            None => count_between(&offsets, len, what),
        }?;
        for (at, &row) in indices.into_iter().flatten().enumerate() {
            ensure!((row as usize) < rows, Input, "index {at} is {row}, but there are {rows} rows");
        }
        element_count(&[segments, width])?;
        Ok(Validated { rows, width, segments, offsets, fixed, indices })
    }

    /// About how many segments there are among so many rows. No part of the stable interface.
    #[doc(hidden)]
    pub fn count(self, rows: usize) -> usize {
        match self.cut {
            Cut::Offsets(offsets) => offsets.len().saturating_sub(1),
            Cut::Fixed(length) => self.indices.map_or(rows, <[u32]>::len) / length.max(1),
            Cut::Keys(_, segments) => segments,
            Cut::Runs(keys) => keys.chunk_by(|a, b| a == b).count(),
        }
    }
}

/// Segments that fit their `rows` of `width` values.
pub(crate) struct Validated<'a> {
    pub rows: usize,
    pub width: usize,
    pub segments: usize,
    /// None for segments of a `fixed` length.
    pub offsets: Cow<'a, [u32]>,
    pub fixed: Option<usize>,
    pub indices: Option<&'a [u32]>,
}

fn offsets_of_keys(keys: &[u32], segments: usize) -> Result<Vec<u32>> {
    for (at, pair) in keys.windows(2).enumerate() {
        let (before, key) = (pair[0], pair[1]);
        ensure!(before <= key, Input, "the keys fall from {before} to {key} at entry {}", at + 1);
    }
    if let Some(&last) = keys.last().filter(|&&last| last as usize >= segments) {
        return Err(error!(Input, "the last key is {last}, but there are {segments} segments"));
    }
    offsets_by_counting(keys, segments)
}

fn offsets_of_runs(keys: &[u32]) -> Result<Vec<u32>> {
    let runs = || keys.chunk_by(|a, b| a == b);
    let mut offsets = zeroed::<u32>(runs().count() + 1)?;
    runs().enumerate().for_each(|(at, run)| offsets[at + 1] = offsets[at] + run.len() as u32);
    Ok(offsets)
}

/// How many segments of `length` rows `rows` make.
pub(crate) fn fixed_segments(rows: usize, length: usize) -> Result<usize> {
    ensure!(
        length > 0 && rows.is_multiple_of(length),
        Input,
        "{rows} rows cannot be cut into segments of {length}"
    );
    Ok(rows / length)
}

/// Validates offsets into `len` things, and counts the segments between them.
pub(crate) fn count_between(offsets: &[u32], len: usize, what: &str) -> Result<usize> {
    let (&last, starts) = offsets.split_last().ok_or_else(|| {
        error!(Input, "the offsets are empty: they need one entry more than there are segments")
    })?;
    for (at, pair) in offsets.windows(2).enumerate() {
        let (start, end) = (pair[0], pair[1]);
        ensure!(start <= end, Input, "the offsets fall from {start} to {end} at entry {}", at + 1);
    }
    ensure!(
        last as usize <= len,
        Input,
        "the offsets overrun the data: the last is {last}, but there are {len} {what}"
    );
    Ok(starts.len())
}

/// Where each key, from 0 to `count`, would begin if the keys were sorted. All are under `count`.
pub(crate) fn offsets_by_counting(keys: &[u32], count: usize) -> Result<Vec<u32>> {
    let mut offsets = zeroed::<u32>(element_count(&[count])? + 1)?;
    keys.iter().for_each(|&key| offsets[key as usize + 1] += 1);
    (0..count).for_each(|key| offsets[key + 1] += offsets[key]);
    Ok(offsets)
}
