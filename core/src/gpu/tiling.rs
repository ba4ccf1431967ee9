//! Cuts a segmented reduction into tiles, and those into dispatches within the device's limits.
//! `shared/segments.wgsl` explains tiles, ends and carries.

use std::ops::{Range, RangeInclusive};

use bytemuck::{Pod, Zeroable};
use manymat_shaders::{self as shaders, Op, ReduceKernels};

use super::layout::Cut;
use super::program::{Argument, Binding, Builder, Program};
use super::{MAX_SIDE, SegmentLayout};
use crate::array::element_count;
use crate::error::ensure;
use crate::{Dtype, Gpu, Result};

/// The program's arguments, in order. Only a covariance has the last.
const VALUES: usize = 0;
const OFFSETS: usize = 1;
const INDICES: usize = 2;
const STATUS: usize = 3;
const RESULTS: usize = 4;
const MEANS: usize = 5;

/// The kernels' binding numbers.
mod slot {
    pub const RESULTS: u32 = 1;
    pub const MEANS: u32 = 2;
    pub const VALUES: u32 = 3;
    pub const OFFSETS: u32 = 4;
    pub const SPLITS: u32 = 5;
    pub const INDICES: u32 = 6;
    pub const STATUS: u32 = 7;
    pub const CARRIES: u32 = 8;
    pub const NEXT_LEVEL: u32 = 9;
    pub const QUADS: u32 = 10;
}

/// A lane's loops over a tile this long stay under the 65,535 iterations that lavapipe allows.
const LONGEST_TILE: u64 = 8192;

/// `Params` in `shared/segments.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Params {
    zero: u32,
    rows: u32,
    ends: u32,
    tile_length: u32,
    fixed_length: u32,
    source_rows: u32,
    ddof: u32,
    first: u32,
    count: u32,
    first_row: u32,
    last_row: u32,
    first_end: u32,
    last_end: u32,
    rows_base: u32,
    offsets_base: u32,
    results_base: u32,
    means_base: u32,
}

/// What is to be reduced, and how.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub dtype: Dtype,
    pub layout: SegmentLayout,
    pub op: Op,
    pub ddof: u32,
}

impl Task {
    /// Its buffers are values, offsets, indices, status, results and, for a covariance, means.
    pub fn program(self, gpu: &Gpu) -> Result<Program> {
        let (target, scalar) = gpu.target(self.dtype)?;
        let sizes = Sizes::new(self, gpu.binding_room())?;
        let kernels = shaders::reduce(
            target,
            shaders::Reduction {
                scalar,
                op: self.op,
                width: sizes.width.max(1) as u32,
                offsets: sizes.fixed.is_none(),
                gather: sizes.gather,
            },
        );
        let tile_length = sizes.tile_length(&kernels);
        let params = Params {
            rows: sizes.positions as u32,
            ends: sizes.segments as u32 + 1,
            tile_length: tile_length as u32,
            fixed_length: sizes.fixed.unwrap_or(0) as u32,
            source_rows: sizes.rows as u32,
            ddof: self.ddof,
            ..Params::default()
        };
        let builder = Builder::new(gpu, sizes.arguments());
        let most_groups = gpu.limits().max_compute_workgroups_per_dimension.into();
        let tiles = sizes.items().div_ceil(tile_length);
        Tiler { builder, sizes, kernels, params, tile_length, tiles, most_groups }.finish()
    }
}

/// A task's sizes, known to fit the kernels' 32-bit indices.
#[derive(Clone, Copy)]
struct Sizes {
    rows: u64,
    width: u64,
    positions: u64,
    segments: u64,
    fixed: Option<u64>,
    gather: bool,
    covariance: bool,
    value_size: u32,
    result_size: u32,
    /// The bytes that one binding holds.
    room: u64,
}

impl Sizes {
    fn new(task: Task, room: u64) -> Result<Self> {
        let Task { dtype, layout, op, .. } = task;
        let SegmentLayout { rows, width, cut, indices } = layout;
        let (positions, segments) = (layout.positions(), layout.segments()?);
        let (covariance, arg) = (op == Op::Covariance, matches!(op, Op::ArgMin | Op::ArgMax));
        element_count(&[rows.max(segments), width])?;
        ensure!(
            rows > 0 || positions == 0,
            Input,
            "there are indices, but no rows for them to name"
        );
        ensure!(
            rows.max(positions) < 1 << 31 && segments < 1 << 30,
            Unsupported,
            "WGSL reduces under 2³¹ rows in under 2³⁰ segments, not {positions} in {segments}"
        );
        let widest = if covariance { MAX_SIDE } else { 1 << 20 };
        ensure!(
            width <= widest,
            Unsupported,
            "WGSL takes rows of up to {widest} values here, not {width}; the CPU back end takes any"
        );
        let bytes = (rows * width * dtype.size()) as u64;
        ensure!(
            indices.is_none() || bytes <= room,
            Unsupported,
            "rows that are picked through indices must fit one binding of {room} bytes, not {bytes}"
        );
        Ok(Self {
            rows: rows as u64,
            width: width as u64,
            positions: positions as u64,
            segments: segments as u64,
            fixed: match cut {
                Cut::Fixed { length } => Some(length.min(positions.max(1)) as u64),
                Cut::Offsets { .. } => None,
            },
            gather: indices.is_some(),
            covariance,
            value_size: dtype.size() as u32,
            result_size: if arg { 4 } else { dtype.size() as u32 },
            room,
        })
    }

    /// The rows and the ends that tiles share out.
    fn items(&self) -> u64 {
        self.positions + self.segments + u64::from(self.fixed.is_none())
    }

    fn results_per_segment(&self) -> u64 {
        if self.covariance { self.width * self.width } else { self.width }
    }

    fn arguments(&self) -> Vec<Argument> {
        let argument = |name, elements: u64, size: u32, written| Argument {
            name,
            bytes: elements * u64::from(size),
            written,
        };
        let mut arguments = vec![
            argument("values", self.rows * self.width, self.value_size, false),
            argument("offsets", if self.fixed.is_none() { self.segments + 1 } else { 0 }, 4, false),
            argument("indices", if self.gather { self.positions } else { 0 }, 4, false),
            argument("status", 1, 4, true),
            argument("results", self.segments * self.results_per_segment(), self.result_size, true),
        ];
        if self.covariance {
            arguments.push(argument("means", self.segments * self.width, self.value_size, true));
        }
        arguments
    }

    /// How many rows there are and one binding holds, and then the same for ends.
    fn capacities(&self) -> [(u64, u64); 2] {
        let row = if self.gather { 4 } else { self.width * u64::from(self.value_size) };
        let end = self.results_per_segment() * u64::from(self.result_size);
        [(self.positions, self.room / row.max(4)), (self.segments + 1, self.room / end.max(4))]
    }

    fn tile_length(&self, kernels: &ReduceKernels) -> u64 {
        let mut longest = if kernels.stretches { LONGEST_TILE } else { kernels.tile_length.into() };
        // Windows overlap by a tile, so one must hold several.
        for (count, capacity) in self.capacities() {
            if count > capacity {
                longest = longest.min(capacity / 4).max(1);
            }
        }
        if let Some(length) =
            self.fixed.filter(|&length| length < longest.min(kernels.longest_whole.into()))
        {
            let segments = u64::from(kernels.whole_tile_length).min(longest) / (length + 1);
            return segments.max(1) * (length + 1);
        }
        // Tiles grow where the carries would not fit one binding.
        let most_tiles = (self.room / u64::from(kernels.carry_bytes)).saturating_sub(1).max(1);
        self.items().div_ceil(most_tiles).max(kernels.tile_length.into()).min(longest)
    }
}

struct Tiler<'a> {
    builder: Builder<'a>,
    sizes: Sizes,
    kernels: ReduceKernels,
    params: Params,
    tile_length: u64,
    tiles: u64,
    most_groups: u64,
}

/// The places where some tiles begin, and the bindings that those tiles need.
struct Window {
    begins: RangeInclusive<u64>,
    params: Params,
    offsets: Option<(u32, Binding)>,
    bindings: Vec<(u32, Binding)>,
}

impl Tiler<'_> {
    fn finish(mut self) -> Result<Program> {
        let Sizes { fixed, room, .. } = self.sizes;
        let carried = self.tiles > 1
            && fixed.is_none_or(|length| !self.tile_length.is_multiple_of(length + 1));
        let carry_bytes =
            if carried { self.tiles * u64::from(self.kernels.carry_bytes) } else { 0 };
        let tile_groups = u64::from(self.kernels.lanes_per_tile.div_ceil(self.kernels.tile_size));
        ensure!(
            carry_bytes <= room
                && tile_groups <= self.most_groups
                && self
                    .sizes
                    .capacities()
                    .iter()
                    .all(|&(count, capacity)| count <= capacity || capacity >= 8),
            Unsupported,
            "this reduction is too large for bindings of {room} bytes; the CPU back end takes any"
        );

        let ends = self.end_windows()?;
        let status = (slot::STATUS, self.builder.window(STATUS, 4, 0..1)?.0);
        let mut shared = Vec::new();
        if fixed.is_none() {
            shared.push((slot::SPLITS, self.builder.scratch(4 * (self.tiles + 1))?));
        }
        for window in &ends[..if fixed.is_none() { ends.len() } else { 1 }] {
            let bindings =
                (shared.iter().chain(&window.offsets).chain([&status])).cloned().collect();
            self.split(window, bindings)?;
        }
        if self.sizes.width == 0 {
            return self.builder.finish();
        }

        if fixed.is_none() || self.sizes.gather {
            shared.push(status);
        }
        let carries = carried.then(|| self.builder.scratch(carry_bytes)).transpose()?;
        shared.extend(carries.clone().map(|carries| (slot::CARRIES, carries)));
        for rows in self.row_windows()? {
            for ends in &ends {
                self.reduce_tiles(&rows, ends, &shared, carried)?;
            }
        }
        if let Some(carries) = carries {
            self.carry(carries, &ends)?;
        }
        self.builder.finish()
    }

    /// Cuts `count` things into windows: where tiles may begin, and what such tiles reach.
    fn cut(&self, (count, capacity): (u64, u64)) -> Vec<(RangeInclusive<u64>, Range<u64>)> {
        let step = if count <= capacity { count + 1 } else { capacity - self.tile_length - 4 };
        let window = |first: u64| {
            let last = if first + step >= count { count } else { first + step - 1 };
            (first..=last, first..(last + self.tile_length).min(count))
        };
        (0..count.max(1)).step_by(step as usize).map(window).collect()
    }

    fn row_windows(&mut self) -> Result<Vec<Window>> {
        let Sizes { rows, width, value_size, gather, .. } = self.sizes;
        let mut windows = Vec::new();
        for (begins, reach) in self.cut(self.sizes.capacities()[0]) {
            let (bindings, base) = if gather {
                let (values, _) = self.builder.window(VALUES, value_size, 0..rows * width)?;
                let (indices, base) = self.builder.window(INDICES, 4, reach)?;
                (vec![(slot::VALUES, values), (slot::INDICES, indices)], base)
            } else {
                let elements = reach.start / 4 * 4 * width..reach.end * width;
                // wgpu binds no array that is shorter than its one element.
                let quads = if elements.end - elements.start < 4 { 0..0 } else { elements.clone() };
                let (values, base) = self.builder.window(VALUES, value_size, elements)?;
                let mut bindings = vec![(slot::VALUES, values)];
                if self.kernels.quads {
                    bindings.push((slot::QUADS, self.builder.window(VALUES, value_size, quads)?.0));
                }
                (bindings, base)
            };
            let (first_row, last_row) = (*begins.start() as u32, *begins.end() as u32);
            let params = Params { first_row, last_row, rows_base: base as u32, ..self.params };
            windows.push(Window { begins, params, offsets: None, bindings });
        }
        Ok(windows)
    }

    fn end_windows(&mut self) -> Result<Vec<Window>> {
        let Sizes { width, value_size, result_size, .. } = self.sizes;
        let mut windows = Vec::new();
        for (begins, reach) in self.cut(self.sizes.capacities()[1]) {
            let (first_end, last_end) = (*begins.start() as u32, *begins.end() as u32);
            let mut params = Params { first_end, last_end, ..self.params };
            // End e reads offsets e − 1 and e, and writes segment e − 1.
            let first = reach.start.saturating_sub(1);
            let of_segments = |each: u64| first * each..(reach.end - 1) * each;
            let elements = of_segments(self.sizes.results_per_segment());
            let (results, base) = self.builder.window(RESULTS, result_size, elements)?;
            params.results_base = base as u32;
            let mut bindings = vec![(slot::RESULTS, results)];
            if self.sizes.covariance {
                let (means, base) = self.builder.window(MEANS, value_size, of_segments(width))?;
                params.means_base = base as u32;
                bindings.push((slot::MEANS, means));
            }
            let mut offsets = None;
            if self.sizes.fixed.is_none() {
                let (binding, base) = self.builder.window(OFFSETS, 4, first..reach.end)?;
                params.offsets_base = base as u32;
                offsets = Some((slot::OFFSETS, binding));
            }
            windows.push(Window { begins, params, offsets, bindings });
        }
        Ok(windows)
    }

    fn split(&mut self, ends: &Window, bindings: Vec<(u32, Binding)>) -> Result<()> {
        let size = u64::from(self.kernels.split_size);
        let lanes = if self.sizes.fixed.is_none() { self.tiles + 1 } else { 1 };
        for run in runs(0..lanes, self.most_groups * size) {
            let params =
                Params { first: run.start as u32, count: self.tiles as u32, ..ends.params };
            let groups = (run.end - run.start).div_ceil(size) as u32;
            self.builder.dispatch(&self.kernels.split, words(&params), bindings.clone(), groups)?;
        }
        Ok(())
    }

    /// Dispatches every tile that could begin in both windows. The others leave at once.
    fn reduce_tiles(
        &mut self,
        rows: &Window,
        ends: &Window,
        shared: &[(u32, Binding)],
        carried: bool,
    ) -> Result<()> {
        let kernel = self.kernels.tile(carried);
        let (size, lanes) =
            (u64::from(self.kernels.tile_size), u64::from(self.kernels.lanes_per_tile));
        let first =
            (rows.begins.start() + ends.begins.start()).saturating_sub(1) / self.tile_length;
        let last = (rows.begins.end() + ends.begins.end()) / self.tile_length;
        let all = shared.iter().chain(&rows.bindings).chain(&ends.bindings).chain(&ends.offsets);
        let bindings: Vec<_> = all.cloned().collect();
        let Params { first_row, last_row, rows_base, .. } = rows.params;
        for run in
            runs(first..self.tiles.min(last + 1), (self.most_groups * size).min(1 << 31) / lanes)
        {
            let (first, count) = (run.start as u32, run.end as u32);
            let params = Params { first, count, first_row, last_row, rows_base, ..ends.params };
            let groups = ((run.end - run.start) * lanes).div_ceil(size) as u32;
            self.builder.dispatch(&kernel, words(&params), bindings.clone(), groups)?;
        }
        Ok(())
    }

    fn carry(&mut self, mut carries: Binding, ends: &[Window]) -> Result<()> {
        let mut count = self.tiles;
        while count > 1 {
            let blocks = count.div_ceil(self.kernels.carry_block.into());
            let next = self.builder.scratch(blocks * u64::from(self.kernels.carry_bytes))?;
            for window in ends {
                let levels = [(slot::CARRIES, carries.clone()), (slot::NEXT_LEVEL, next.clone())];
                for run in runs(0..blocks * u64::from(self.kernels.carry_strips), self.most_groups)
                {
                    let params =
                        Params { first: run.start as u32, count: count as u32, ..window.params };
                    let (bindings, groups) =
                        ([&window.bindings, &levels[..]].concat(), run.end - run.start);
                    self.builder.dispatch(
                        &self.kernels.carry,
                        words(&params),
                        bindings,
                        groups as u32,
                    )?;
                }
            }
            (carries, count) = (next, blocks);
        }
        Ok(())
    }
}

/// Cuts a range into runs of at most `longest`.
fn runs(range: Range<u64>, longest: u64) -> impl Iterator<Item = Range<u64>> {
    let end = range.end;
    range.step_by(longest as usize).map(move |start| start..end.min(start + longest))
}

fn words(params: &Params) -> &[u32] {
    bytemuck::cast_slice(std::slice::from_ref(params))
}
