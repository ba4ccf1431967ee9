//! Plans the analysis of a sparse pattern on the device: its validation, and the writing of its schedule.

use bytemuck::{Pod, Zeroable};
use manymat_shaders::Kernel;

use super::check::{OFFSETS, PatternSizes, words};
use super::product::{SparseLayout, expect_rows};
use super::schedule::Schedule;
use crate::plan::builder::Builder;
use crate::plan::layout::Layout;
use crate::plan::limits::Limits;
use crate::plan::program::{Binding, Program};
use crate::{Dtype, Result};

/// The kernels' binding numbers.
mod slot {
    pub const OFFSETS: u32 = 1;
    pub const IS_REJECTED: u32 = 2;
    pub const LEVEL_TOTALS: u32 = 3;
    pub const SPANS: u32 = 4;
    pub const CHUNK_COUNTS: u32 = 5;
    pub const SCHEDULE: u32 = 6;
    pub const NEXT_OFFSETS: u32 = 7;
}

/// The bytes of `Counts` and of `Span` in `shared/spans.wgsl`.
const RECORD: u64 = 16;

/// `Params` in `shared/spans.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    first: u32,
    count: u32,
    level: u32,
    rows: u32,
    entries: u32,
    is_checked: u32,
    first_tile: u32,
    groups: u32,
    list: u32,
    next_list: u32,
}

/// The analysis of a pattern of which the host knows only the sizes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CsrAnalysis {
    sizes: PatternSizes,
    /// A pattern that is too large for one is only validated.
    schedule: Option<Schedule>,
}

impl CsrAnalysis {
    pub fn new(
        limits: &Limits,
        shape: [usize; 2],
        entries: usize,
        longest_row: Option<usize>,
    ) -> Result<Self> {
        let sizes = PatternSizes::new(limits, shape, entries, longest_row)?;
        let schedule = Schedule::new(limits, [sizes.rows, sizes.entries, sizes.longest_row])?;
        Ok(Self { sizes, schedule })
    }

    /// The length of the array of `u32` that holds its schedule.
    pub fn schedule_words(&self) -> usize {
        self.schedule.as_ref().map_or(0, Schedule::words)
    }

    /// Its arguments are the offsets, the columns, the schedule and the status.
    pub fn program(&self, limits: &Limits) -> Program {
        let mut builder = Builder::new(limits, self.sizes.arguments());
        builder.program.arguments.push(words("schedule", self.schedule_words() as u64, true));
        let is_rejected = self.sizes.check(&mut builder, limits);
        if let Some(schedule) = &self.schedule {
            schedule.write(&mut builder, limits, 2, Some(is_rejected));
        }
        builder.program
    }

    /// The program of α·A·B + β·C, with no status, and whether it takes the schedule in the offsets' place.
    pub fn product(
        &self,
        limits: &Limits,
        dtype: Dtype,
        [b, c]: [Layout; 2],
        factors: [f64; 2],
    ) -> Result<(Program, bool)> {
        let PatternSizes { rows, cols, entries, .. } = self.sizes;
        expect_rows([rows as usize, cols as usize], b, c)?;
        let product = SparseLayout::new(dtype, entries as usize, [b, c], factors)?;
        let schedule = self.schedule.as_ref().filter(|_| product.takes_schedule(limits));
        Ok((product.program(limits, schedule, false)?, schedule.is_some()))
    }
}

impl Schedule {
    /// Writes it for a validated pattern. The arguments are the offsets and the schedule.
    pub fn program(&self, limits: &Limits) -> Program {
        let offsets = words("offsets", self.levels[0].rows + 1, false);
        let mut builder = Builder::new(limits, vec![offsets, words("schedule", self.words, true)]);
        self.write(&mut builder, limits, 1, None);
        builder.program
    }

    /// Adds the launches that write it into an argument, from the offsets in the first. Unless those are known to
    /// be sound, a check has set `is_rejected`.
    fn write(
        &self,
        builder: &mut Builder,
        limits: &Limits,
        argument: usize,
        is_rejected: Option<Binding>,
    ) {
        let [count_spans, write_spans, write_tiles] = self.tile.analysis(&limits.target);
        let is_checked = is_rejected.is_some();
        let is_rejected = is_rejected.unwrap_or_else(|| builder.scratch(4));
        let totals = builder.scratch(RECORD * self.levels.len() as u64);
        let (schedule, _) = builder.window(argument, 4, 0..self.words);
        let (mut offsets, _) = builder.window(OFFSETS, 4, 0..self.levels[0].rows + 1);
        for (number, level) in self.levels.iter().enumerate() {
            let params = Params {
                first: 0,
                count: 0,
                level: number as u32,
                rows: level.rows as u32,
                entries: level.entries as u32,
                is_checked: (is_checked && number == 0).into(),
                first_tile: level.first_tile as u32,
                groups: level.groups as u32,
                list: level.list as u32,
                next_list: (level.list + level.rows) as u32,
            };
            let [counts, spans, next_offsets] =
                [RECORD * level.chunks, RECORD * (level.tiles + 1), 4 * (level.long_rows + 1)]
                    .map(|bytes| builder.scratch(bytes));
            let shared = [
                (slot::OFFSETS, offsets),
                (slot::IS_REJECTED, is_rejected.clone()),
                (slot::LEVEL_TOTALS, totals.clone()),
            ];
            // A lane makes about `loads` accesses.
            let mut launch = |kernel: &Kernel, lanes: u64, loads: u64, own: &[(u32, Binding)]| {
                let size = u64::from(kernel.size());
                for run in builder.runs(kernel, size * loads, lanes.div_ceil(size)) {
                    let params =
                        Params { first: (run.start * size) as u32, count: lanes as u32, ..params };
                    let groups = ((run.end - run.start) as u32, size * loads);
                    let bindings = [&shared[..], own].concat();
                    builder.launch(kernel, bytemuck::cast_slice(&[params]), bindings, groups);
                }
            };
            let (counts, spans) = ((slot::CHUNK_COUNTS, counts), (slot::SPANS, spans));
            let (walk, marks) = (32 * self.tile.chunk, 4 * self.tile.rows);
            launch(&count_spans, level.chunks, walk.into(), std::slice::from_ref(&counts));
            launch(&write_spans, level.chunks, walk.into(), &[counts, spans.clone()]);
            let written = [
                spans,
                (slot::SCHEDULE, schedule.clone()),
                (slot::NEXT_OFFSETS, next_offsets.clone()),
            ];
            launch(&write_tiles, level.tiles, marks.into(), &written);
            offsets = next_offsets;
        }
    }
}
