//! Plans the validation of a sparse pattern that is on the device.

use manymat_shaders::{CHECK_DEPTH, sparse_check};

use crate::Result;
use crate::error::ensure;
use crate::plan::builder::Builder;
use crate::plan::limits::Limits;
use crate::plan::program::{Argument, Binding};

/// The first two arguments of a program that validates a pattern. Its last is the status.
pub(super) const OFFSETS: usize = 0;
pub(super) const COLUMNS: usize = 1;

/// The kernel's binding numbers.
mod slot {
    pub const WORDS: u32 = 1;
    pub const IS_REJECTED: u32 = 2;
    pub const STATUS: u32 = 3;
}

/// `step` in `sparse_check.wgsl`.
#[derive(Clone, Copy)]
enum Step {
    Clear,
    Offsets,
    Columns,
}

/// What the host knows of such a pattern. All fit the kernels' 32-bit indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PatternSizes {
    pub rows: u64,
    pub cols: u64,
    pub entries: u64,
    pub longest_row: u64,
}

impl PatternSizes {
    pub fn new(
        limits: &Limits,
        [rows, cols]: [usize; 2],
        entries: usize,
        longest_row: Option<usize>,
    ) -> Result<Self> {
        limits.scalar(crate::Dtype::U32)?;
        ensure!(cols > 0 || entries == 0, Input, "there are entries, but no columns for them");
        ensure!(
            cols.max(entries) < 1 << 31 && rows < 1 << 30,
            Unsupported,
            "WGSL takes under 2³⁰ rows, and under 2³¹ columns and entries, not {rows}, {cols} and {entries}"
        );
        let room = limits.binding_room();
        ensure!(room >= 8, Unsupported, "bindings of {room} bytes do not hold two offsets");
        let longest_row = longest_row.map_or(entries, |longest| longest.min(entries));
        let [rows, cols, entries, longest_row] =
            [rows, cols, entries, longest_row].map(|len| len as u64);
        Ok(Self { rows, cols, entries, longest_row })
    }

    /// The offsets and the columns, as a program's first arguments.
    pub fn arguments(self) -> Vec<Argument> {
        vec![words("offsets", self.rows + 1, false), words("columns", self.entries, false)]
    }

    /// Adds the status as an argument, and the launches that write it. They set the word that this returns where
    /// clamping does not mend the offsets.
    pub fn check(self, builder: &mut Builder, limits: &Limits) -> Binding {
        let (kernel, last) = (sparse_check(&limits.target), builder.program.arguments.len());
        builder.program.arguments.push(words("status", 1, true));
        let (is_rejected, (status, _)) = (builder.scratch(4), builder.window(last, 4, 0..1));
        let (span, room) = (u64::from(kernel.size() * CHECK_DEPTH), most_words(limits));
        for (step, argument, len, largest) in [
            (Step::Clear, OFFSETS, 1, 0),
            (Step::Offsets, OFFSETS, self.rows + 1, self.entries),
            (Step::Columns, COLUMNS, self.entries, self.cols.saturating_sub(1)),
        ] {
            // Windows overlap, since an offset is compared with the one before it.
            for start in (0..len).step_by(room as usize - 1) {
                let stop = len.min(start + room);
                let (window, base) = builder.window(argument, 4, start..stop);
                let bindings = vec![
                    (slot::WORDS, window),
                    (slot::IS_REJECTED, is_rejected.clone()),
                    (slot::STATUS, status.clone()),
                ];
                for run in builder.runs(&kernel, span, (stop - base).div_ceil(span)) {
                    let params =
                        [run.start, stop - base - 1, step as u64, largest, self.longest_row];
                    let groups = ((run.end - run.start) as u32, span);
                    builder.launch(
                        &kernel,
                        &params.map(|word| word as u32),
                        bindings.clone(),
                        groups,
                    );
                }
            }
        }
        is_rejected
    }
}

/// The most words in one binding of the kernels on patterns, which add two places in 32 bits.
pub(super) fn most_words(limits: &Limits) -> u64 {
    (limits.binding_room() / 4).min(1 << 30)
}

/// An argument of so many `u32`.
pub(super) fn words(name: &'static str, len: u64, written: bool) -> Argument {
    Argument { name, first: 0, bytes: 4 * len, written }
}
