//! The tuning of the solvers and the product for matrices that are held in registers.

use super::{Columns, Family, WARP, classes, columns, filled_size};
use crate::{SUBGROUP, Scalar, Target};

/// A kernel whose lanes form a grid over each matrix.
#[derive(Debug)]
pub struct Grid {
    pub down: u32,
    pub across: u32,
    /// The most lanes in a workgroup.
    pub size: u32,
}

impl Grid {
    fn new(target: &Target, (down, across): (u32, u32), least: u32) -> Self {
        let across = target.knob("across", across);
        let down = target.knob("down", down).min(target.lanes / across);
        Self { down, across, size: target.knob("size", filled_size(down * across, least)) }
    }

    pub fn lanes(&self) -> u32 {
        self.down * self.across
    }
}

/// Whether one lane takes a whole n×n matrix, which is then staged to coalesce its accesses.
pub fn is_serial(target: &Target, scalar: Scalar, family: Family, n: u32) -> bool {
    let sides = match (target.is_cuda(), family) {
        (true, Family::Cholesky) => [15, 10, 5],
        (true, _) => [11, 9, 3],
        (false, _) => [7, 5, 3],
    };
    target.knob("serial", n <= scalar.by_size(sides)) != 0
}

/// The most entries of right-hand sides that fit the tile of a member with one lane.
pub fn serial_sides(target: &Target, scalar: Scalar) -> u32 {
    target.knob("sides", if target.is_cuda() && scalar == Scalar::F32 { 100_u32 } else { 48 })
}

/// For a triangle of `count` tiles a side, each of `side` entries a side.
pub fn cholesky(target: &Target, serial: bool, count: u32, side: u32) -> Grid {
    let grid = match (side, count) {
        _ if serial => (1, 1),
        (4, ..=2) => (1, 2),
        (4, ..=6) => (2, count.min(4)),
        (4, ..=8) => (4, 4),
        (4, ..=16) => (4, 8),
        (4, ..=32) => (8, 8),
        (2, ..=8) => (count.div_ceil(4), count),
        (2, ..=16) => (4, 4),
        (2, ..=32) => (8, 8),
        (2, ..=48) => (8, 16),
        (2, ..=72) if target.is_cuda() => (8, 16),
        (2 | 4, _) => (16, 16),
        (_, ..=8) => (1, count),
        (_, ..=16) => (2, 8),
        (_, ..=40) => (4, 8),
        (_, ..=72) => (8, 8),
        (_, ..=128) => (8, 16),
        _ => (16, 16),
    };
    match serial {
        true => Grid {
            down: 1,
            across: 1,
            size: target.knob("size", if count > 4 { WARP } else { 2 * WARP }),
        },
        false => Grid::new(target, grid, WARP),
    }
}

/// For m×n matrices, and how many registers share a branch of the search for the pivot's row.
pub fn lu(
    target: &Target,
    scalar: Scalar,
    (m, n): (u32, u32),
    may_be_serial: bool,
) -> (Columns, u32) {
    let serial_words = u32::from(may_be_serial) * if target.is_cuda() { 100 } else { 64 };
    let phase = match m {
        ..=8 => 1,
        9..=20 => 4,
        21..=64 => 8,
        _ => 16,
    };
    let tuned = columns(target, scalar, (m, n), serial_words, 2 - u32::from(may_be_serial), phase);
    let per_branch = match m {
        ..=8 | 41..=96 => 8_u32,
        9..=40 => 4,
        _ => 16,
    };
    (tuned, target.knob("bunch", per_branch))
}

/// LU by a subgroup, with a lane for each row.
#[derive(Debug)]
pub struct LuRows {
    /// The rows that are transposed at once.
    pub band: u32,
    /// The registers that a lane is held to, or 0.
    pub registers: u32,
}

/// For m×n matrices, if that is the faster way.
pub fn lu_by_rows(
    target: &Target,
    scalar: Scalar,
    (m, n): (u32, u32),
    solves: bool,
) -> Option<LuRows> {
    let fits = target.has_subgroups() && m == n && (2..=SUBGROUP).contains(&n);
    let is_faster = match scalar.size() {
        _ if target.is_cuda() => n > if scalar.is_complex() { 16 } else { 18 },
        8 => n > 28,
        _ => false,
    };
    let band = if target.is_cuda() { scalar.by_size([32, 32, 16]) } else { 8_u32 };
    let registers = if solves { 0_u32 } else { scalar.by_size([80, 128, 0]) };
    (fits && target.knob("by_rows", is_faster) != 0).then(|| LuRows {
        band: target.knob("band", band).min(n),
        registers: target.knob("cap", registers),
    })
}

/// A substitution, whose lanes hold rows.
#[derive(Debug)]
pub struct Rows {
    /// The lanes that share a matrix, unless a factorisation in the same kernel decides that.
    pub lanes: u32,
    /// The most lanes in a workgroup.
    pub size: u32,
}

pub fn solve(target: &Target, serial: bool, n: u32) -> Rows {
    let lanes = match n {
        _ if serial => 1,
        ..=32 => target.knob("lanes", n.div_ceil(2).max(2)),
        33..=64 => target.knob("lanes", n),
        _ => target.knob("lanes", n.next_multiple_of(WARP).min(target.lanes).min(8 * WARP)),
    };
    Rows {
        lanes,
        size: target.knob("size", filled_size(lanes, if n > 16 { WARP } else { 2 * WARP })),
    }
}

/// The coefficients of a row that a lane loads at once, if it has `rows` rows.
pub fn solve_chunk(target: &Target, scalar: Scalar, n: u32, rows: u32) -> u32 {
    let chunk = if rows * n <= 64 { n } else { 32 / rows.min(4) };
    // They take at most a quarter of a class's registers.
    let fitting = target.class().map_or(chunk, |class| class.registers() / (rows * scalar.size()));
    n.div_ceil(n.div_ceil(target.knob("chunk", fitting.clamp(1, chunk))))
}

/// If lanes should own right-hand sides, and not rows: how many each, and the columns of a panel of the factors.
pub fn solve_by_columns(
    target: &Target,
    scalar: Scalar,
    lanes: u32,
    [n, columns]: [u32; 2],
) -> Option<(u32, u32)> {
    let words = n * scalar.size() / 4;
    let [longest, longest_paired] = target.class().map_or([64, 32], classes::solution_words);
    let fits = words <= if target.is_software() { 12 } else { longest };
    let is_faster = target.knob("columns", fits && columns >= 5.max(n / 4)) != 0;
    let width = if columns > lanes && words <= longest_paired { 2_u32 } else { 1 };
    (lanes > 1 && is_faster).then(|| {
        (
            target.knob("width", width),
            target.knob("chunk", if words <= 32 { 16_u32 } else { 8 }).min(n),
        )
    })
}

/// Whether tiles in workgroup memory are faster for a product that would fit the registers.
pub fn prefers_tiles(target: &Target, [m, n, depth]: [u32; 3]) -> bool {
    target.knob("tiles", m.min(n) > 24 && depth >= 16) != 0
}

/// For an m×n product.
pub fn matmul(target: &Target, m: u32, n: u32) -> Grid {
    let across = match n {
        ..=8 => n,
        9..=32 => 8,
        _ => 16,
    };
    Grid::new(target, (m.div_ceil(if m > 32 { 8 } else { 4 }), across), 2 * WARP)
}
