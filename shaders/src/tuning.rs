//! The tuning table: every choice that affects speed alone. The values come from
//! `manymat-bench --tune` on an H200; it overrules those that have a knob.
//!
//! Three things shape them. A workgroup of one warp passes barriers almost for free. Stores of less
//! than 32 adjacent bytes are slow. And under Vulkan a multiprocessor has only 48 KiB of workgroup
//! memory, so a kernel that wants much of it has few workgroups in flight; under CUDA it has 228.
//!
//! Other makers' GPUs have fewer registers, and `tuning/classes.rs` lowers some of the values for them.

pub mod blocked;
mod classes;
pub mod condensed;
pub mod general;
pub mod solvers;
pub mod tall;

use crate::{Class, Op, Reduction, Scalar, Target};

/// The lanes that run in step on the hardware tuned for. No result depends on it.
pub const WARP: u32 = 32;

/// A copying kernel's lanes, and the entries that each has in flight.
pub const COPY_SIZE: u32 = 256;
pub const COPY_DEPTH: u32 = 8;

/// The lanes of the kernel for matrices without entries.
pub const EMPTY_SIZE: u32 = 64;

/// The routines that switch from registers to blocks at one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Family {
    Qr,
    Cholesky,
    Lu,
    Solve,
    Jacobi,
    Tridiagonal,
    Bidiagonal,
    Product,
}

/// The longest side of a matrix that is held in registers. Longer ones are worked on in blocks.
pub fn register_side(target: &Target, scalar: Scalar, family: Family) -> u32 {
    let wide = target.lanes >= 256;
    // By the size of an entry.
    let sides = match family {
        _ if target.is_software() => [if scalar.is_complex() { 16 } else { 24 }; 3],
        Family::Solve => [1024_u32; 3],
        Family::Qr if wide => [160, 96, 48],
        Family::Tridiagonal if wide => [160, 96, 64],
        Family::Cholesky if wide => [256, 160, 96],
        Family::Qr | Family::Tridiagonal | Family::Cholesky | Family::Lu => [128, 96, 48],
        Family::Bidiagonal => [96, 48, 32],
        Family::Jacobi if wide => match target.workgroup_bytes {
            ..=20_000 => [112, 64, 32],
            20_001..=30_000 => [128, 64, 48],
            _ => [128, 96, 64],
        },
        Family::Jacobi => [64, 64, 32],
        Family::Product => [64; 3],
    };
    target.knob("side", scalar.by_size(sides).min(side_of_class(target, scalar, family)))
}

/// What the target's class lowers that to, if it has one.
fn side_of_class(target: &Target, scalar: Scalar, family: Family) -> u32 {
    target.class().map_or(u32::MAX, |class| classes::register_side(class, scalar, family))
}

/// The smallest workgroup, of `least` lanes or more, that members of `lanes` lanes fill about as
/// well as any.
fn filled_size(lanes: u32, least: u32) -> u32 {
    if lanes > 2 * WARP {
        return lanes;
    }
    // Three warps share out badly over four schedulers.
    let sizes = [WARP, 2 * WARP, 4 * WARP].into_iter().filter(|&size| size >= least);
    let percent = |size: &u32| size / lanes * lanes * 100 / size;
    let bar = sizes.clone().map(|size| percent(&size)).max().unwrap_or(0).saturating_sub(20);
    sizes.clone().find(|size| percent(size) > bar).unwrap_or(least)
}

/// A kernel whose lanes hold columns in registers.
#[derive(Debug)]
pub struct Columns {
    /// The lanes that share a matrix. Matrices with one lane are staged, to coalesce accesses.
    pub lanes: u32,
    /// The columns that each of them holds.
    pub slots: u32,
    /// The most lanes in a workgroup.
    pub size: u32,
    /// The steps that share a loop body. More waste arithmetic on zeros; fewer make the code long.
    pub phase: u32,
    /// Whether the pivot lane broadcasts its sum of squares, at the price of a second barrier.
    pub broadcasts_squares: bool,
}

/// For m×n matrices. Those of up to `serial_words` 32-bit words get one lane each.
fn columns(
    target: &Target,
    scalar: Scalar,
    (m, n): (u32, u32),
    serial_words: u32,
    least_lanes: u32,
    phase: u32,
) -> Columns {
    let words = scalar.size() / 4;
    // More columns a lane share the cost of the broadcast, as long as a row of lanes stays 32 bytes
    // long and the columns fit the registers.
    let longest_paired = if target.class() == Some(Class::Amd) && words > 1 { 80 } else { 96 };
    let lanes = match n {
        _ if m * n * words <= serial_words => 1,
        65.. => n.next_multiple_of(WARP),
        _ if n * words < 16 || m * words > longest_paired || target.is_software() => n,
        24 if words == 1 && m <= 32 => 8,
        _ => n.div_ceil(2),
    };
    // Lanes without a column still help to load the reflectors of a tall product.
    let lanes = target.knob("lanes", lanes.max(least_lanes));
    // Work this small is bound by the number of workgroups in flight.
    let small = m * n <= if lanes == 1 { 16 } else { 81 };
    Columns {
        lanes,
        slots: n.div_ceil(lanes),
        size: target.knob("size", filled_size(lanes, if small { 2 * WARP } else { WARP })),
        phase: target.knob("phase", if lanes > 1 && target.is_software() { 16 } else { phase }),
        broadcasts_squares: target.knob("relay", m > 16) != 0,
    }
}

pub fn qr_factor(target: &Target, scalar: Scalar, m: u32, n: u32) -> Columns {
    let phase = match m {
        ..=15 => 1,
        16..=20 => 4,
        _ if scalar == Scalar::C128 && target.is_cuda() => 4,
        _ => 8,
    };
    let serial_words = if target.is_cuda() { [100, 100, 16] } else { [36, 18, 16] };
    columns(target, scalar, (m, n), scalar.by_size(serial_words), 1, phase)
}

/// A factorisation whose lanes hold strips of neighbouring columns.
#[derive(Debug)]
pub struct Strips {
    /// The lanes that share a matrix.
    pub lanes: u32,
    /// The most lanes in a workgroup.
    pub size: u32,
    /// The most rows that pass through workgroup memory at once, or 0 if they go straight to memory.
    pub band: u32,
}

/// For n×n matrices whose rows are whole packs, if strips are the faster way.
pub fn qr_strips(target: &Target, scalar: Scalar, n: u32) -> Option<Strips> {
    let lanes = n / scalar.pack();
    (lanes > 1 && target.knob("strips", n <= 14) != 0).then(|| Strips {
        lanes,
        size: target.knob("size", if scalar == Scalar::F64 && n <= 8 { 2 * WARP } else { WARP }),
        band: target.knob("band", if scalar == Scalar::F32 { 4_u32 } else { 0 }),
    })
}

/// For a product of m×n.
pub fn qr_apply(target: &Target, scalar: Scalar, m: u32, n: u32) -> Columns {
    columns(target, scalar, (m, n), 4, if n < m && m > 4 { (m / 4).max(4) } else { 1 }, 8)
}

#[derive(Debug)]
pub struct Jacobi {
    /// Whether one lane takes a whole matrix. Past these sizes it runs out of registers.
    pub serial: bool,
    /// Whether lanes of their own hold the vectors, which would not fit beside the band.
    pub split: bool,
    /// The most lanes in a workgroup.
    pub size: u32,
}

pub fn jacobi(target: &Target, scalar: Scalar, n: u32, vectors: bool) -> Jacobi {
    let most_serial = match scalar {
        Scalar::F32 => [7, 9],
        Scalar::F64 => [6, 8],
        Scalar::C64 => [5, 7],
        _ => [5, 6],
    }[usize::from(target.is_cuda())];
    let serial = n < 3 || target.knob("serial", n <= most_serial) != 0;
    let split = vectors && target.knob("split", n > scalar.by_size([96, 44, 24])) != 0;
    let size = match (serial, split) {
        (true, _) => WARP,
        (_, true) if n > 64 => 6 * WARP,
        (_, true) if (49..=54).contains(&n) => 8 * WARP,
        (_, true) => 3 * WARP,
        // With all registers taken, a multiprocessor holds only eight warps.
        _ if scalar != Scalar::F32 && n > 32 => 2 * WARP,
        _ => filled_size(n.div_ceil(2), WARP),
    };
    Jacobi { serial, split, size: target.knob("size", size) }
}

/// The columns that a workgroup carries at once.
pub const CARRY_SPAN: u32 = 8;
/// A lane walks fixed segments shorter than this whole, in tiles of about `WALK_WHOLE_TILE`.
pub const WALK_WHOLE: u32 = 257;
pub const WALK_WHOLE_TILE: u32 = 16;

#[derive(Debug)]
pub struct Reduce {
    /// Whether a lane walks one column of a tile, or a workgroup scans all of it.
    pub walk: bool,
    /// The most lanes in a workgroup.
    pub size: u32,
    /// The rows that a lane takes. For a scan it is 4, 8, 16 or 32.
    pub depth: u32,
    /// The offsets that a scanning lane has in flight, or the rows that a lane on a strip has.
    pub ahead: u32,
    /// Instead of either, a workgroup takes a strip of a tile, with this many lanes side by side.
    pub strip: Option<u32>,
    /// The most lanes in a workgroup that carries.
    pub carry_size: u32,
    /// The most lanes in a workgroup that searches for the tiles.
    pub split_size: u32,
    /// The bits of its answer that one step of the search finds.
    pub probe_bits: u32,
}

/// `partial` is the size of one partial result.
pub fn reduce(target: &Target, reduction: &Reduction, partial: u32) -> Reduce {
    let row = reduction.width * partial;
    let walk = reduction.op.is_covariance() || target.knob("walk", row > 24) != 0;
    let depth = match row {
        _ if walk => 64_u32,
        ..=8 if partial == 4 => 32,
        ..=16 => 16,
        _ => 8,
    };
    Reduce {
        walk,
        size: target.knob("size", 128_u32),
        depth: target.knob("depth", depth),
        ahead: target.knob("ahead", 7_u32),
        strip: None,
        carry_size: target.knob("carry", 256_u32),
        split_size: target.knob("search", 64_u32),
        probe_bits: target.knob("probe", 2_u32),
    }
}

/// The lanes of a workgroup, if one lane should take a whole covariance where there are no carries.
pub fn neighbourhoods(target: &Target, reduction: &Reduction) -> Option<u32> {
    let Reduction { scalar, op, width, offsets, .. } = *reduction;
    let fitting =
        || (target.workgroup_bytes - 64) / ((width * width + width + 1) * scalar.size() + 72);
    (op == Op::Covariance && !offsets && (2..=4).contains(&width)).then(|| {
        target
            .knob("size", if target.is_cuda() { 2 * WARP } else { WARP })
            .min(target.lanes)
            .min(fitting())
    })
}

/// The rows that such a lane holds at once.
pub fn held_rows(reduction: &Reduction) -> u32 {
    if reduction.width * reduction.scalar.size() <= 16 { 16 } else { 8 }
}

/// For a sparse matrix times rows of `width` packs of `pack` values.
pub fn weighted(target: &Target, reduction: &Reduction, pack: u32) -> Reduce {
    let span = reduction.width.next_power_of_two().min(target.knob("span", 16_u32));
    let (strip, size, depth, ahead) = match span {
        1 if pack == 1 => (None, 2 * WARP, 16, 1),
        ..=2 => (Some(span), 2 * WARP, 8, 4),
        _ => (Some(span), 16 * span, (4 * span).min(32), 8_u32),
    };
    Reduce {
        walk: false,
        size: target.knob("size", size),
        depth: target.knob("depth", depth),
        ahead: target.knob("ahead", ahead),
        strip,
        ..reduce(target, reduction, 4)
    }
}

/// The runs in a tile of a prepared sparse pattern, and the entries and the most rows for each.
pub fn schedule_tile(target: &Target) -> (u32, u32, u32) {
    (target.knob("size", 2 * WARP), target.knob("depth", 8_u32), target.knob("rows", 2_u32))
}

/// The tiles' worth of rows, or of entries, that one lane cuts into tiles when a pattern is analysed.
pub fn schedule_chunk(target: &Target) -> u32 {
    target.knob("chunk", 64_u32)
}

/// About as many workgroups of a scheduled product as run at once, so that idle ones among them cost no time.
pub fn schedule_wave(target: &Target) -> u32 {
    target.knob("wave", if target.is_software() { 8_u32 } else { 4096 })
}

/// The lanes of a workgroup that sorts a pattern's entries, and the keys that each takes.
pub fn sort_tile(target: &Target) -> (u32, u32) {
    (target.knob("search", 4 * WARP), target.knob("rounds", 32_u32))
}

/// The most packs in a dense row for which a product follows a schedule.
pub fn scheduled_width(target: &Target) -> u32 {
    target.knob("narrow", 4_u32)
}
