//! The kernels of the segmented reductions.

use crate::{Kernel, Scalar, Target, tuning};

/// What is computed for each segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Op {
    Sum,
    Prod,
    Min,
    Max,
    Mean,
    ArgMin,
    ArgMax,
    Covariance,
    /// The same with the last value of each row as its weight.
    WeightedCovariance,
    /// The sum of rows that are picked through indices, each times a weight: a sparse product. The
    /// rows are read in packs of 1, 2 or 4 values, which the width counts.
    Weighted {
        pack: u32,
    },
}

impl Op {
    /// Whether it gives means and covariances.
    pub fn is_covariance(self) -> bool {
        matches!(self, Self::Covariance | Self::WeightedCovariance)
    }
}

/// A segmented reduction, apart from its sizes.
#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    /// The values' type.
    pub scalar: Scalar,
    /// What is computed.
    pub op: Op,
    /// The values in a row; at least 1.
    pub width: u32,
    /// Whether segments are given by offsets, and not by a fixed length.
    pub offsets: bool,
    /// Whether rows are picked through indices.
    pub gather: bool,
}

impl Reduction {
    /// The partial results that a run of rows has.
    fn columns(&self) -> u32 {
        if self.op.is_covariance() { self.width * (self.width + 1) / 2 } else { self.width }
    }

    /// The size and the alignment of `Partial` in `shared/partial.wgsl`.
    fn partial(&self) -> (u32, u32) {
        let size = self.scalar.size();
        match self.op {
            Op::Weighted { pack } => (pack * size, pack * size),
            Op::Covariance => (6 * size, 2 * size),
            Op::WeightedCovariance => (8 * size, 2 * size),
            Op::ArgMin | Op::ArgMax => (2 * size, size),
            Op::Prod if matches!(self.scalar, Scalar::F32 | Scalar::F64) => (2 * size, size),
            _ => (size, size),
        }
    }
}

/// The three steps of a reduction, and what the host needs to know to launch them. Binding 0 of
/// each is its `Params`, as `shared/segments.wgsl` declares them.
#[derive(Clone, Debug)]
pub struct ReduceKernels {
    /// Clears the status, and finds where tiles begin. One lane a tile, and one more.
    pub split: Kernel,
    /// The lanes of a workgroup of `split` and of `keys`.
    pub split_size: u32,
    /// Turns keys into offsets, one lane an end; and checks them, one lane a key.
    pub keys: [Kernel; 2],
    tile: Kernel,
    /// What takes its place where there are no carries, with one lane a tile.
    neighbourhoods: Option<Kernel>,
    /// The rows that such a lane holds.
    held: u32,
    lanes_per_tile: u32,
    /// The rows and ends in a tile.
    pub tile_length: u32,
    /// About how many multiplications each of those is worth, with the time that it takes to move.
    pub row_work: u64,
    /// Whether the tile kernel also takes longer tiles. Any takes shorter ones.
    pub stretches: bool,
    /// Whether the tile kernel also binds the values as vectors of four, from a row that is a
    /// multiple of four on.
    pub quads: bool,
    /// Fixed segments shorter than this go whole into tiles, which then need no carries.
    pub longest_whole: u32,
    /// The length to aim at for such tiles.
    pub whole_tile_length: u32,
    /// Finishes the segments that reach over tiles, one level a dispatch.
    pub carry: Kernel,
    /// The carries of a block, which become one at the next level.
    pub carry_block: u32,
    /// The workgroups that one block takes.
    pub carry_strips: u32,
    /// The bytes of one tile's carries.
    pub carry_bytes: u32,
}

impl ReduceKernels {
    /// The same, for segments that all have this length.
    #[must_use]
    pub fn of_length(self, length: u64) -> Self {
        let is_short = (1..=self.held.into()).contains(&length);
        Self {
            neighbourhoods: self.neighbourhoods.map(|own| own.with("is_short", is_short)),
            ..self
        }
    }

    /// Reduces each tile. Without `carries`, no segment may reach over a tile's edge.
    pub fn tile(&self, carries: bool) -> Kernel {
        let own = self.neighbourhoods.as_ref().filter(|_| !carries);
        own.unwrap_or(&self.tile).clone().with("carries", carries)
    }

    /// The lanes that a tile takes in that kernel.
    pub fn lanes_per_tile(&self, carries: bool) -> u32 {
        if carries || self.neighbourhoods.is_none() { self.lanes_per_tile } else { 1 }
    }

    /// The most workgroups that a tile takes.
    pub fn groups_per_tile(&self) -> u32 {
        self.lanes_per_tile.div_ceil(self.tile.size())
    }
}

impl Kernel {
    /// One that includes `shared/segments.wgsl`.
    pub(crate) fn segmented(template: &'static str, scalar: Scalar, size: u32, width: u32) -> Self {
        Self::new(template, scalar).with("size", size).with("width", width).with("columns", width)
    }

    /// With the values of `shared/run_scan.wgsl`.
    pub(crate) fn scanning(self, runs: u32, span: u32, parts: u32) -> Self {
        let levels = runs.next_power_of_two().ilog2().div_ceil(2);
        self.with("runs", runs).with("span", span).with("parts", parts).with("levels", levels)
    }
}

/// The kernels of a reduction.
pub fn reduce(target: &Target, reduction: Reduction) -> ReduceKernels {
    let Reduction { scalar, op, width, offsets, gather } = reduction;
    let columns = reduction.columns();
    let (partial, align) = reduction.partial();
    let carry = (2 * partial + 8).next_multiple_of(align);
    let (tuned, name, packed) = match op {
        Op::Weighted { pack } => {
            (tuning::weighted(target, &reduction, pack), "weighted".into(), pack)
        }
        Op::WeightedCovariance => {
            (tuning::reduce(target, &reduction, partial), "covariance".into(), 1)
        }
        _ => (tuning::reduce(target, &reduction, partial), format!("{op:?}").to_lowercase(), 1),
    };
    let kernel = |template, size: u32| {
        (Kernel::segmented(template, scalar, size, width).with("columns", columns))
            .with("op", name.as_str())
            .with("has_weights", op == Op::WeightedCovariance)
            .with("packed", packed)
            .tuned(&tuned)
    };
    // A kernel that scans `parts` columns a lane across runs of `span` lanes, each of which
    // has `bytes` of workgroup memory.
    let scanning = |template, size: u32, span: u32, parts: u32, bytes: u32| {
        let fit = size.min(target.lanes).min((target.workgroup_bytes - 64) / bytes) / span;
        // With one run, a level of carries would be no shorter than the last.
        let runs = 1_u32 << fit.max(2).ilog2();
        (kernel(template, runs * span).scanning(runs, span, parts), runs)
    };

    let (tile, lanes_per_tile, tile_length) = if let Some(span) = tuned.strip {
        // `Run` in the template, and the places of the scan.
        let run = tuned.depth * (8 + scalar.size()) + 4 * scalar.size();
        let bytes = run.div_ceil(span) + partial + 4;
        let (tile, runs) = scanning("sparse_strips.wgsl", tuned.size, span, 1, bytes);
        let tile = tile.with("depth", tuned.depth).with("ahead", tuned.ahead);
        (tile, runs * span * width.div_ceil(span), runs * tuned.depth)
    } else if tuned.walk {
        let size = tuned.size.min(target.lanes);
        (kernel("reduce_walk.wgsl", size), columns, tuned.depth)
    } else {
        let bytes = tuned.depth / 4 * width * partial + align;
        // One round of loads covers whole runs.
        let size = tuned.size.max(tuned.depth / 4);
        let (tile, runs) = scanning("reduce_scan.wgsl", size, 1, width, bytes);
        let tile = tile.with("depth", tuned.depth).with("ahead", tuned.ahead);
        (tile, runs, runs * tuned.depth - 4)
    };
    let span = columns.min(tuning::CARRY_SPAN);
    let (carry_kernel, carry_block) =
        scanning("reduce_carry.wgsl", tuned.carry_size, span, 1, partial + align);
    let held = tuning::held_rows(&reduction);
    let split_size = tuned.split_size.min(target.lanes);
    let plain = |template| Kernel::segmented(template, Scalar::U32, split_size, 1);
    ReduceKernels {
        keys: [false, true].map(|check| plain("reduce_keys.wgsl").with("check", check)),
        split: plain("reduce_split.wgsl")
            .with("offsets", offsets)
            .with("probe_bits", tuned.probe_bits),
        split_size,
        tile: tile.with("offsets", offsets).with("gather", gather),
        neighbourhoods: tuning::neighbourhoods(target, &reduction).map(|size| {
            let kernel = kernel("reduce_neighbourhoods.wgsl", size).with("held", held);
            kernel.with("offsets", false).with("gather", gather).with("is_short", false)
        }),
        held,
        lanes_per_tile,
        tile_length,
        row_work: u64::from(columns * packed) * if gather { 64 } else { 16 },
        stretches: tuned.walk,
        quads: !tuned.walk && !gather,
        longest_whole: if tuned.walk { tile_length.max(tuning::WALK_WHOLE) } else { tile_length },
        whole_tile_length: if tuned.walk { tuning::WALK_WHOLE_TILE } else { tile_length },
        carry: carry_kernel,
        carry_block,
        carry_strips: columns.div_ceil(span),
        carry_bytes: carry * columns,
    }
}
