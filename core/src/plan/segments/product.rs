//! What planning needs to know of a sparse matrix times a dense one.

use super::strided::Strided;
use crate::error::ensure;
use crate::plan::layout::Layout;
use crate::{Dtype, Result};

/// C = α·A·B + β·C, apart from A's offsets.
#[derive(Clone, Copy)]
pub struct SparseLayout {
    pub dtype: Dtype,
    pub entries: usize,
    /// Whether A's values are picked through an order.
    pub reordered: bool,
    /// Whether C begins as a copy of one more argument.
    pub has_addend: bool,
    pub(super) b: Strided,
    pub(super) c: Strided,
    /// The bits of α and of β, the low word first.
    pub factors: [[u32; 2]; 2],
    /// The neighbouring columns that are read and written as one vector.
    pub pack: u32,
    /// The words of the schedule that takes the offsets' place, if one does.
    pub schedule: Option<u64>,
}

impl SparseLayout {
    pub fn new(
        dtype: Dtype,
        entries: usize,
        [b, c]: [Layout; 2],
        factors: [f64; 2],
    ) -> Result<Self> {
        ensure!(b.cols == c.cols, Input, "B has {} columns, but C has {}", b.cols, c.cols);
        let (b, c) = (Strided::new(b, "B", false)?, Strided::new(c, "C", true)?);
        let factors = factors.map(|factor| match dtype {
            _ if factor == 0.0 => [0; 2],
            Dtype::F32 => [(factor as f32).to_bits(), 0],
            _ => [factor.to_bits() as u32, (factor.to_bits() >> 32) as u32],
        });
        let fits = |&pack: &u32| {
            pack as usize * dtype.size() <= 16 && b.has_packs(pack) && c.has_packs(pack)
        };
        let pack = [4, 2].into_iter().find(fits).unwrap_or(1);
        Ok(Self {
            dtype,
            entries,
            reordered: false,
            has_addend: false,
            b,
            c,
            factors,
            pack,
            schedule: None,
        })
    }

    #[must_use]
    pub fn with_addend(self, has_addend: bool) -> Self {
        Self { has_addend, ..self }
    }
}

/// Checks that B and C go with a sparse matrix of this shape.
pub fn expect_rows([m, n]: [usize; 2], b: Layout, c: Layout) -> Result<()> {
    ensure!(
        [c.rows, b.rows] == [m, n],
        Input,
        "A is {m}×{n}, so B needs {n} rows and C {m}, not {} and {}",
        b.rows,
        c.rows
    );
    Ok(())
}
