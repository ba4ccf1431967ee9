//! Where the entries of a sparse matrix lie.

use std::sync::Arc;

use crate::data::segments::{count_between, offsets_by_counting};
use crate::error::ensure;
use crate::memory::zeroed;
use crate::{Result, memory};

/// The places of a sparse matrix's entries, validated and arranged by rows.
///
/// A row's columns may come in any order, and repeated ones add up. Values are kept apart, so one
/// pattern serves many matrices. They are always given in the order in which the entries were.
///
/// ```
/// use manymat::Pattern;
///
/// let pattern = Pattern::from_triplets([2, 3], &[1, 0, 1], &[2, 1, 0])?;
/// assert_eq!((pattern.offsets(), pattern.columns()), (&[0, 1, 3][..], &[1, 2, 0][..]));
/// assert_eq!(pattern.transposed()?.order(), Some(&[2, 1, 0][..]));
/// # Ok::<(), manymat::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    shape: [usize; 2],
    offsets: Vec<u32>,
    columns: Vec<u32>,
    order: Option<Arc<Vec<u32>>>,
}

impl Pattern {
    /// Row i has the entries `offsets[i]..offsets[i + 1]`, which lie in those `columns`. The offsets
    /// begin at 0 and end at the number of entries.
    pub fn from_csr(shape: [usize; 2], offsets: &[u32], columns: &[u32]) -> Result<Self> {
        check_sizes(shape, columns.len())?;
        Self::from_csr_vecs(shape, copied(offsets)?, copied(columns)?)
    }

    /// As [`from_csr`](Self::from_csr), with no copy.
    pub fn from_csr_vecs(shape: [usize; 2], offsets: Vec<u32>, columns: Vec<u32>) -> Result<Self> {
        check_sizes(shape, columns.len())?;
        let rows = count_between(&offsets, columns.len(), "entries")?;
        ensure!(
            rows == shape[0],
            Input,
            "a matrix of {} rows needs one offset more than that, not {}",
            shape[0],
            offsets.len()
        );
        let (first, last, entries) = (offsets[0], offsets[rows], columns.len());
        ensure!(
            first == 0 && last as usize == entries,
            Input,
            "the offsets must run from 0 to the {entries} entries, not from {first} to {last}"
        );
        check_indices(&columns, shape[1], "column")?;
        Ok(Self { shape, offsets, columns, order: None })
    }

    /// Entry e lies in `rows[e]` and `columns[e]`. The entries may come in any order.
    #[doc(alias = "coo")]
    pub fn from_triplets(shape: [usize; 2], rows: &[u32], columns: &[u32]) -> Result<Self> {
        let entries = columns.len();
        check_sizes(shape, entries)?;
        ensure!(
            rows.len() == entries,
            Input,
            "there are {} rows for {entries} columns",
            rows.len()
        );
        check_indices(rows, shape[0], "row")?;
        check_indices(columns, shape[1], "column")?;
        Self::sorted(shape, rows, columns.iter().copied().zip(0..))
    }

    /// The pattern of the transposed matrix, which takes the same values in the same order.
    pub fn transposed(&self) -> Result<Self> {
        let rows = self.offsets.windows(2).zip(0..);
        let entries = rows.flat_map(|(ends, row)| (ends[0]..ends[1]).map(move |at| (row, at)));
        let place = |at: u32| self.order.as_ref().map_or(at, |order| order[at as usize]);
        let [rows, cols] = self.shape;
        Self::sorted([cols, rows], &self.columns, entries.map(|(row, at)| (row, place(at))))
    }

    /// A stable counting sort by `rows` of entries that are a column and the place of a value.
    fn sorted(
        shape: [usize; 2],
        rows: &[u32],
        entries: impl Iterator<Item = (u32, u32)>,
    ) -> Result<Self> {
        let mut offsets = offsets_by_counting(rows, shape[0])?;
        let (mut columns, mut order) = (zeroed(rows.len())?, zeroed::<u32>(rows.len())?);
        for (&row, entry) in rows.iter().zip(entries) {
            let next = &mut offsets[row as usize];
            (columns[*next as usize], order[*next as usize]) = entry;
            *next += 1;
        }
        // Each row's offset has moved on to the next row's.
        offsets.rotate_right(1);
        offsets[0] = 0;
        let order = (!order.is_sorted()).then(|| Arc::new(order));
        Ok(Self { shape, offsets, columns, order })
    }

    /// The rows and the columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// Where each row's entries begin, and where the last row's end.
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// Each entry's column, row by row.
    pub fn columns(&self) -> &[u32] {
        &self.columns
    }

    /// Each entry's place among the values, row by row; `None` if the values lie in that order.
    pub fn order(&self) -> Option<&[u32]> {
        self.order.as_ref().map(|order| &order[..])
    }

    pub(crate) fn shared_order(&self) -> Option<Arc<Vec<u32>>> {
        self.order.clone()
    }

    /// The most entries in a row.
    pub(crate) fn longest_row(&self) -> usize {
        let lengths = self.offsets[1..].iter().zip(&self.offsets).map(|(end, start)| end - start);
        lengths.fold(0, u32::max) as usize
    }
}

fn copied(list: &[u32]) -> Result<Vec<u32>> {
    let mut copy = zeroed(list.len())?;
    memory::copy(bytemuck::cast_slice_mut(&mut copy), bytemuck::cast_slice(list));
    Ok(copy)
}

fn check_sizes([rows, cols]: [usize; 2], entries: usize) -> Result<()> {
    ensure!(
        u32::try_from(rows.max(cols).max(entries)).is_ok(),
        Input,
        "a sparse matrix has under 2³² rows, columns and entries, not {rows}, {cols} and {entries}"
    );
    Ok(())
}

/// `len` fits a `u32`.
fn check_indices(indices: &[u32], len: usize, what: &str) -> Result<()> {
    // A pass with no early exit is vectorised.
    if !indices.iter().fold(false, |found, &index| found | (index >= len as u32)) {
        return Ok(());
    }
    for (at, &index) in indices.iter().enumerate() {
        ensure!(
            (index as usize) < len,
            Input,
            "entry {at} is in {what} {index}, but there are {len} {what}s"
        );
    }
    Ok(())
}
