//! The kernels that only a validated sparse pattern can use. The others are those of a reduction.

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
}

impl ScheduleTile {
    /// The tile that is tuned for a target.
    pub fn new(target: &Target) -> Self {
        let (runs, depth, rows_per_run) = tuning::schedule_tile(target);
        let runs = runs.min(target.lanes).min(target.workgroup_bytes / 32).max(2);
        Self { runs, depth, rows: rows_per_run * runs }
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
        let Self { runs, depth, rows } = self;
        if !(1..=tuning::scheduled_width(target)).contains(&width) {
            return None;
        }
        let bytes = width * ((rows + runs) * pack * scalar.size() + 4 * runs) + 48;
        let kernel = Kernel::segmented("sparse_scheduled.wgsl", scalar, runs * width, width);
        let kernel = (kernel.scanning(runs, width, 1).with("op", "weighted").with("packed", pack))
            .with("depth", depth)
            .with("rows", rows)
            .tuned(self);
        (runs * width <= target.lanes && bytes <= target.workgroup_bytes)
            .then(|| [true, false].map(|gather| kernel.clone().with("gather", gather)))
    }
}

/// Puts a sparse matrix's values in the order of its rows, one lane each.
pub fn sparse_order(target: &Target, scalar: Scalar) -> Kernel {
    let size = target.knob("search", tuning::COPY_SIZE).min(target.lanes);
    Kernel::segmented("sparse_order.wgsl", scalar, size, 1)
}
