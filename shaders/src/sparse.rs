//! The kernels that analyse or transpose a sparse pattern, and those that only a prepared one can use.
//! The others are those of a reduction.

use crate::{Kernel, Scalar, Target, tuning};

/// What a tile of `sparse_scheduled.wgsl` holds. It is the same for every type and width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScheduleTile {
    /// Its runs of lanes.
    pub runs: u32,
    /// The entries of a run: 4, 8, 12 or 16.
    pub depth: u32,
    /// The most rows.
    pub rows: u32,
    /// The tiles' worth of rows, or of entries, in a chunk of `sparse_spans.wgsl`.
    pub chunk: u32,
    /// The workgroups that a product may launch without knowing that each has a tile.
    pub wave: u32,
}

impl ScheduleTile {
    /// The tile that is tuned for a target.
    pub fn new(target: &Target) -> Self {
        let (runs, depth, rows_per_run) = tuning::schedule_tile(target);
        let runs = runs.min(target.lanes).min(target.workgroup_bytes / 32).max(2);
        let (chunk, wave) = (tuning::schedule_chunk(target), tuning::schedule_wave(target));
        Self { runs, depth, rows: rows_per_run * runs, chunk, wave }
    }

    /// The kernels that make a level of a schedule: they count its spans, write those, and write its tiles.
    pub fn analysis(self, target: &Target) -> [Kernel; 3] {
        // Their lanes are few and wait for memory, so small workgroups spread them over the device.
        let size = target.knob("search", tuning::WARP);
        let size = size.min(target.lanes).min(target.workgroup_bytes / 16);
        let kernel = |template| {
            (Kernel::new(template, Scalar::U32).with("size", size).with("runs", self.runs))
                .with("depth", self.depth)
                .with("rows", self.rows)
        };
        let spans =
            |writes| kernel("sparse_spans.wgsl").with("chunk", self.chunk).with("writes", writes);
        [spans(false), spans(true), kernel("sparse_tiles.wgsl")]
    }

    /// For dense rows of `width` packs of `pack` values, if those are narrow enough: the kernel that
    /// multiplies, and the one that sums the pieces of long rows.
    pub fn kernels(
        self,
        target: &Target,
        scalar: Scalar,
        width: u32,
        pack: u32,
    ) -> Option<[Kernel; 2]> {
        let Self { runs, depth, rows, .. } = self;
        if !(1..=tuning::scheduled_width(target)).contains(&width) {
            return None;
        }
        let bytes = width * ((rows + runs) * pack * scalar.size() + 4 * runs) + 48;
        let kernel = Kernel::segmented("sparse_scheduled.wgsl", scalar, runs * width, width);
        let kernel = (kernel.scanning(runs, width, 1).with("op", "weighted").with("packed", pack))
            .with("depth", depth)
            .with("rows", rows)
            .tuned((runs, depth, rows));
        (runs * width <= target.lanes && bytes <= target.workgroup_bytes)
            .then(|| [true, false].map(|gather| kernel.clone().with("gather", gather)))
    }
}

/// The kernels that transpose a pattern.
#[derive(Clone, Debug)]
pub struct TransposeKernels {
    /// The steps before and after the sort.
    pub around: Kernel,
    /// A pass of the sort counts the digits, scans the counts, and moves the keys.
    pub sort: [Kernel; 3],
    /// The keys that a lane of those takes.
    pub rounds: u32,
}

impl TransposeKernels {
    /// Those that are tuned for a target.
    pub fn new(target: &Target) -> Self {
        let (size, rounds) = tuning::sort_tile(target);
        // A word for each of 256 digits, and another for every 32 lanes.
        let size = size.min(target.lanes).min((target.workgroup_bytes / 1024 - 1) * 32);
        let kernel = |template| Kernel::new(template, Scalar::U32).with("size", size);
        let sort = |step| kernel("sparse_sort.wgsl").with("step", step).with("rounds", rounds);
        let (around, sort) =
            (kernel("sparse_transpose.wgsl"), ["count", "scan", "scatter"].map(sort));
        Self { around, sort, rounds }
    }
}

/// The words that a lane of [`sparse_check`] takes.
pub const CHECK_DEPTH: u32 = tuning::COPY_DEPTH;

/// Validates a sparse pattern's offsets or columns.
pub fn sparse_check(target: &Target) -> Kernel {
    let size = target.knob("search", tuning::COPY_SIZE).min(target.lanes);
    Kernel::new("sparse_check.wgsl", Scalar::U32).with("size", size).with("depth", CHECK_DEPTH)
}

/// Puts a sparse matrix's values in the order of its rows, one lane each.
pub fn sparse_order(target: &Target, scalar: Scalar) -> Kernel {
    let size = target.knob("search", tuning::COPY_SIZE).min(target.lanes);
    Kernel::segmented("sparse_order.wgsl", scalar, size, 1)
}
