//! Cuts a segmented reduction into tiles, and those into launches within the device's limits.
//! `shared/segments.wgsl` explains tiles, ends and carries.

use std::ops::{Range, RangeInclusive};

use bytemuck::{Pod, Zeroable};
use manymat_shaders::{self as shaders, Kernel, ReduceKernels, Scalar, Target};

use super::product::SparseLayout;
use super::task::{ADDEND, INDICES, MEANS, OFFSETS, ORDER, RESULTS, Sizes, Task, VALUES, WEIGHTS};
use crate::Result;
use crate::error::ensure;
use crate::plan::builder::Builder;
use crate::plan::limits::Limits;
use crate::plan::program::{Binding, Program};
use crate::plan::{Layout, Linker, Place, copy_program};

/// The kernels' binding numbers.
pub(super) mod slot {
    pub const RESULTS: u32 = 1;
    pub const MEANS: u32 = 2;
    pub const VALUES: u32 = 3;
    pub const OFFSETS: u32 = 4;
    pub const SPLITS: u32 = 5;
    pub const INDICES: u32 = 6;
    pub const STATUS: u32 = 7;
    pub const CARRIES: u32 = 8;
    pub const NEXT_LEVEL: u32 = 9;
    pub const INDEX_QUADS: u32 = 9;
    pub const QUADS: u32 = 10;
    pub const WEIGHTS: u32 = 11;
}

/// `Params` in `shared/segments.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Params {
    pub zero: u32,
    pub rows: u32,
    pub ends: u32,
    pub tile_length: u32,
    pub fixed_length: u32,
    pub source_rows: u32,
    pub ddof: u32,
    pub first: u32,
    pub count: u32,
    pub first_row: u32,
    pub last_row: u32,
    pub first_end: u32,
    pub last_end: u32,
    pub rows_base: u32,
    pub offsets_base: u32,
    pub results_base: u32,
    pub means_base: u32,
    pub weights_base: u32,
    pub alpha: [u32; 2],
    pub beta: [u32; 2],
    pub source_strides: [u32; 2],
    pub result_strides: [u32; 2],
    pub source_base: u32,
    pub list: u32,
}

impl Task {
    /// Its arguments are the values, the offsets or keys, the indices, the results, a covariance's means,
    /// and the status if it reports one.
    pub fn program(self, limits: &Limits) -> Result<Program> {
        self.tiler(limits)?.finish()
    }

    pub(super) fn tiler(self, limits: &Limits) -> Result<Tiler<'_>> {
        let (target, scalar) = (&limits.target, limits.scalar(self.dtype)?);
        let sizes = Sizes::new(self, limits.binding_room())?;
        let kernels = shaders::reduce(
            target,
            shaders::Reduction {
                scalar,
                op: self.op,
                width: sizes.width.max(1) as u32 / self.product.map_or(1, |product| product.pack),
                offsets: sizes.fixed.is_none(),
                gather: sizes.gather,
            },
        )
        .of_length(sizes.fixed.unwrap_or(0));
        let tile_length = sizes.tile_length(&kernels);
        let mut params = Params {
            rows: sizes.positions as u32,
            ends: sizes.segments as u32 + 1,
            tile_length: tile_length as u32,
            fixed_length: sizes.fixed.unwrap_or(0) as u32,
            source_rows: sizes.rows as u32,
            ddof: self.ddof,
            ..Params::default()
        };
        if let Some(SparseLayout { b, c, factors, pack, .. }) = self.product {
            [params.alpha, params.beta] = factors;
            (params.source_strides, params.result_strides) = (b.strides(pack), c.strides(pack));
        }
        let mut builder = Builder::new(limits, sizes.arguments());
        if let Some(SparseLayout { c, has_addend: true, .. }) = self.product {
            let entries = Layout::new(c.end() as usize, 1, 1);
            let mut linker = Linker::of(builder.program);
            let places = [ADDEND, RESULTS].map(Place::Argument);
            linker.append(copy_program(limits, self.dtype, entries, entries)?, &places);
            builder.program = linker.program;
        }
        let (size, lanes) =
            (u64::from(kernels.tile(true).size()), u64::from(kernels.lanes_per_tile(true)));
        let work = (tile_length * kernels.row_work * size).div_ceil(lanes);
        // A tile's workgroups are not parted.
        let within_budget = limits
            .groups_in_budget(&kernels.tile(false), work)
            .max(kernels.groups_per_tile().into());
        let most_groups = within_budget.min(limits.groups.into());
        let tiles = sizes.items().div_ceil(tile_length);
        Ok(Tiler {
            builder,
            target,
            scalar,
            sizes,
            kernels,
            params,
            tile_length,
            tiles,
            most_groups,
            work,
        })
    }
}

pub(super) struct Tiler<'a> {
    pub builder: Builder<'a>,
    pub target: &'a Target,
    pub scalar: Scalar,
    pub sizes: Sizes,
    kernels: ReduceKernels,
    pub params: Params,
    tile_length: u64,
    tiles: u64,
    most_groups: u64,
    /// What a workgroup of the tile kernel is worth, and any other at most.
    work: u64,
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
        let Sizes { fixed, room, product, .. } = self.sizes;
        let carried = product.is_some()
            || self.tiles > 1
                && fixed.is_none_or(|length| !self.tile_length.is_multiple_of(length + 1));
        let carry_bytes =
            if carried { self.tiles * u64::from(self.kernels.carry_bytes) } else { 0 };
        ensure!(
            carry_bytes <= room
                && u64::from(self.kernels.groups_per_tile()) <= self.most_groups
                && self
                    .sizes
                    .capacities()
                    .iter()
                    .all(|&(count, capacity)| count <= capacity || capacity >= 16),
            Unsupported,
            "this reduction is too large for bindings of {room} bytes; the CPU back end takes any"
        );

        let of_keys = self.sizes.keyed.then(|| self.offsets_of_keys());
        let ends = self.end_windows(of_keys);
        let last = self.builder.program.arguments.len() - 1;
        // Where no status is wanted, the window is empty and so scratch.
        let status = (slot::STATUS, self.builder.window(last, 4, 0..self.sizes.reports.into()).0);
        let mut shared = Vec::new();
        if fixed.is_none() {
            shared.push((slot::SPLITS, self.builder.scratch(4 * (self.tiles + 1))));
        }
        for window in &ends[..if fixed.is_none() { ends.len() } else { 1 }] {
            let bindings =
                (shared.iter().chain(&window.offsets).chain([&status])).cloned().collect();
            self.split(window, bindings);
        }
        if self.sizes.keyed {
            self.on_keys(1, self.sizes.positions, status.clone());
        }
        if self.sizes.width == 0 {
            return Ok(self.builder.program);
        }

        let weights = product.and_then(|product| self.reorder(product));
        if fixed.is_none() || self.sizes.gather {
            shared.push(status);
        }
        let carries = carried.then(|| self.builder.scratch(carry_bytes));
        shared.extend(carries.clone().map(|carries| (slot::CARRIES, carries)));
        for rows in self.row_windows(weights) {
            for ends in &ends {
                self.reduce_tiles(&rows, ends, &shared, carried);
            }
        }
        if let Some(carries) = carries {
            self.carry(carries, &ends);
        }
        Ok(self.builder.program)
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

    /// Where the values lie in the order of A's rows, if that is not the argument itself.
    pub(super) fn reorder(&mut self, product: SparseLayout) -> Option<Binding> {
        let (entries, size) = (self.sizes.positions, self.sizes.value_size);
        if !product.reordered {
            return None;
        }
        let weights = self.builder.scratch(entries.max(4) * u64::from(size));
        let bindings = vec![
            (slot::VALUES, self.builder.window(WEIGHTS, size, 0..entries).0),
            (slot::INDICES, self.builder.window(ORDER, 4, 0..entries).0),
            (slot::WEIGHTS, weights.clone()),
        ];
        let kernel = shaders::sparse_order(self.target, self.scalar);
        self.spread(&kernel, 0..entries, kernel.size(), self.params, bindings);
        Some(weights)
    }

    /// `reordered` is where a sparse product's weights lie, unless they are its argument.
    fn row_windows(&mut self, reordered: Option<Binding>) -> Vec<Window> {
        let Sizes { rows, width, value_size, gather, .. } = self.sizes;
        let mut windows = Vec::new();
        for (begins, reach) in self.cut(self.sizes.capacities()[0]) {
            let mut params = self.params;
            let (bindings, base) = if let Some(SparseLayout { b, pack, .. }) = self.sizes.product {
                let (values, base) = self.builder.window(VALUES, value_size, b.reach(0..rows));
                params.source_base = b.base(base, pack);
                let (weights, base) = match &reordered {
                    Some(scratch) => (scratch.clone(), 0),
                    None => self.builder.window(WEIGHTS, value_size, reach.clone()),
                };
                params.weights_base = base as u32;
                let (indices, base) = self.builder.window(INDICES, 4, reach);
                let bindings =
                    [(slot::VALUES, values), (slot::INDICES, indices), (slot::WEIGHTS, weights)];
                (bindings.into(), base)
            } else if gather {
                let (values, _) = self.builder.window(VALUES, value_size, 0..rows * width);
                let (indices, base) = self.builder.window(INDICES, 4, reach);
                (vec![(slot::VALUES, values), (slot::INDICES, indices)], base)
            } else {
                let elements = reach.start / 4 * 4 * width..reach.end * width;
                // wgpu binds no array that is shorter than its one element.
                let quads = if elements.end - elements.start < 4 { 0..0 } else { elements.clone() };
                let (values, base) = self.builder.window(VALUES, value_size, elements);
                let mut bindings = vec![(slot::VALUES, values)];
                if self.kernels.quads {
                    bindings.push((slot::QUADS, self.builder.window(VALUES, value_size, quads).0));
                }
                (bindings, base)
            };
            let (first_row, last_row) = (*begins.start() as u32, *begins.end() as u32);
            let params = Params { first_row, last_row, rows_base: base as u32, ..params };
            windows.push(Window { begins, params, offsets: None, bindings });
        }
        windows
    }

    /// `of_keys` is where the offsets lie, unless they are an argument.
    fn end_windows(&mut self, of_keys: Option<Binding>) -> Vec<Window> {
        let Sizes { width, value_size, result_size, product, .. } = self.sizes;
        let mut windows = Vec::new();
        for (begins, reach) in self.cut(self.sizes.capacities()[1]) {
            let (first_end, last_end) = (*begins.start() as u32, *begins.end() as u32);
            let mut params = Params { first_end, last_end, ..self.params };
            // End e reads offsets e − 1 and e, and writes segment e − 1.
            let first = reach.start.saturating_sub(1);
            let of_segments = |each: u64| first * each..(reach.end - 1) * each;
            let elements = match product {
                Some(SparseLayout { c, .. }) => c.reach(of_segments(1)),
                None => of_segments(self.sizes.results_per_segment()),
            };
            let (results, base) = self.builder.window(RESULTS, result_size, elements);
            params.results_base = product.map_or(base as u32, |p| p.c.base(base, p.pack));
            let mut bindings = vec![(slot::RESULTS, results)];
            if self.sizes.covariance {
                let (means, base) = self.builder.window(MEANS, value_size, of_segments(width));
                params.means_base = base as u32;
                bindings.push((slot::MEANS, means));
            }
            let mut offsets = of_keys.clone().map(|scratch| (slot::OFFSETS, scratch));
            if self.sizes.fixed.is_none() && offsets.is_none() {
                let (binding, base) = self.builder.window(OFFSETS, 4, first..reach.end);
                params.offsets_base = base as u32;
                offsets = Some((slot::OFFSETS, binding));
            }
            windows.push(Window { begins, params, offsets, bindings });
        }
        windows
    }

    /// Launches a kernel on some things, of which a workgroup takes `span`.
    pub fn spread(
        &mut self,
        kernel: &Kernel,
        things: Range<u64>,
        span: u32,
        params: Params,
        bindings: Vec<(u32, Binding)>,
    ) {
        runs(things, self.most_groups * u64::from(span)).for_each(|run| {
            let params = Params { first: run.start as u32, ..params };
            let groups = (run.end - run.start).div_ceil(span.into()) as u32;
            self.builder.launch(kernel, words(&params), bindings.clone(), (groups, self.work));
        })
    }

    fn split(&mut self, ends: &Window, bindings: Vec<(u32, Binding)>) {
        let lanes = if self.sizes.fixed.is_none() { self.tiles + 1 } else { 1 };
        let params = Params { count: self.tiles as u32, ..ends.params };
        self.spread(
            &self.kernels.split.clone(),
            0..lanes,
            self.kernels.split_size,
            params,
            bindings,
        )
    }

    fn offsets_of_keys(&mut self) -> Binding {
        let ends = self.sizes.segments + 1;
        let offsets = self.builder.scratch(4 * ends);
        self.on_keys(0, ends, (slot::OFFSETS, offsets.clone()));
        offsets
    }

    fn on_keys(&mut self, step: usize, lanes: u64, output: (u32, Binding)) {
        let (keys, _) = self.builder.window(OFFSETS, 4, 0..self.sizes.positions);
        let (kernel, size) = (self.kernels.keys[step].clone(), self.kernels.split_size);
        let params = Params { count: lanes as u32, ..self.params };
        self.spread(&kernel, 0..lanes, size, params, vec![(slot::INDICES, keys), output])
    }

    /// Launches every tile that could begin in both windows. The others leave at once.
    fn reduce_tiles(
        &mut self,
        rows: &Window,
        ends: &Window,
        shared: &[(u32, Binding)],
        carried: bool,
    ) {
        let kernel = self.kernels.tile(carried);
        let (size, lanes) =
            (u64::from(kernel.size()), u64::from(self.kernels.lanes_per_tile(carried)));
        let first =
            (rows.begins.start() + ends.begins.start()).saturating_sub(1) / self.tile_length;
        let last = (rows.begins.end() + ends.begins.end()) / self.tile_length;
        let all = shared.iter().chain(&rows.bindings).chain(&ends.bindings).chain(&ends.offsets);
        let bindings: Vec<_> = all.cloned().collect();
        let Params { first_end, last_end, offsets_base, results_base, means_base, .. } =
            ends.params;
        let both =
            Params { first_end, last_end, offsets_base, results_base, means_base, ..rows.params };
        for run in
            runs(first..self.tiles.min(last + 1), (self.most_groups * size).min(1 << 31) / lanes)
        {
            let params = Params { first: run.start as u32, count: run.end as u32, ..both };
            let groups = ((run.end - run.start) * lanes).div_ceil(size) as u32;
            self.builder.launch(&kernel, words(&params), bindings.clone(), (groups, self.work));
        }
    }

    fn carry(&mut self, mut carries: Binding, ends: &[Window]) {
        let mut count = self.tiles;
        while count > 1 {
            let blocks = count.div_ceil(self.kernels.carry_block.into());
            let next = self.builder.scratch(blocks * u64::from(self.kernels.carry_bytes));
            for window in ends {
                let levels = [(slot::CARRIES, carries.clone()), (slot::NEXT_LEVEL, next.clone())];
                for run in runs(0..blocks * u64::from(self.kernels.carry_strips), self.most_groups)
                {
                    let params =
                        Params { first: run.start as u32, count: count as u32, ..window.params };
                    let (bindings, groups) =
                        ([&window.bindings, &levels[..]].concat(), run.end - run.start);
                    self.builder.launch(
                        &self.kernels.carry,
                        words(&params),
                        bindings,
                        (groups as u32, self.work),
                    );
                }
            }
            (carries, count) = (next, blocks);
        }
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
