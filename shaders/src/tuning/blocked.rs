//! The tuning of the kernels for matrices that are worked on in blocks. A software adapter takes seconds to
//! compile each, so it gets small tiles, of one size for every shape.

use super::{Family, WARP, register_side, side_of_class};
use crate::{Class, Scalar, Target};

/// The lanes of the kernels in which they work apart.
pub fn size(target: &Target) -> u32 {
    target.knob("size", 128_u32).min(target.lanes)
}

/// The entries that a lane scans, and copies.
pub const SCAN_DEPTH: u32 = 16;
pub const COPY_DEPTH: u32 = 8;
/// Those that it takes in a pass which seldom has anything to do.
pub const FILL_DEPTH: u32 = 512;

/// The columns of a panel.
pub const PANEL: u32 = 16;

/// The order of a triangle, which must fit in workgroup memory.
pub fn triangle(target: &Target, scalar: Scalar) -> u32 {
    if target.is_software() { 16 } else { scalar.by_size([32, 32, 16]) }
}

#[derive(Debug)]
pub struct Panel {
    /// The lanes that share a column.
    pub teams: u32,
    /// The rows that each of them holds.
    pub height: u32,
}

pub fn panel(target: &Target, scalar: Scalar, rows: u32) -> Panel {
    let most_teams = target.knob("teams", 16_u32).min(1 << (target.lanes / PANEL).ilog2());
    let tall = scalar == Scalar::F32 && rows > 32 * most_teams;
    let spills = target.class() == Some(Class::Phone) && (tall || scalar != Scalar::F32);
    if target.is_software() || spills {
        return Panel { teams: most_teams, height: 8 };
    }
    let height = target.knob("height", if tall { 64 } else { scalar.by_size([32_u32, 32, 16]) });
    // Chunks take a dispatch for each column, which short ones finish sooner. But each reads the sums of all.
    let is_short = (height * most_teams + 1..=512 * most_teams).contains(&rows);
    let height = if is_short { target.knob("chunk", 8_u32) } else { height };
    Panel { teams: rows.div_ceil(height).next_power_of_two().clamp(2, most_teams), height }
}

/// A panel whose lanes own rows.
#[derive(Debug)]
pub struct PanelRows {
    pub size: u32,
    /// The rows of a lane.
    pub slots: u32,
}

/// For LU, if there are subgroups and one workgroup holds so many rows.
pub fn lu_panel_rows(target: &Target, scalar: Scalar, rows: u32) -> Option<PanelRows> {
    let most = target.knob("panel_lanes", 256_u32).min(target.lanes);
    let size = rows.div_ceil(target.knob("slots", 2_u32)).next_power_of_two().clamp(2 * WARP, most);
    let slots = rows.div_ceil(size).next_power_of_two();
    // A lane's rows take at most 128 registers, and it needs up to 101 bytes of workgroup memory.
    let fits = size * slots * scalar.size() <= 8192 && size * 101 <= target.workgroup_bytes;
    (target.has_subgroups() && fits && target.knob("by_rows", true) != 0)
        .then_some(PanelRows { size, slots })
}

#[derive(Debug)]
pub struct CholeskyPanel {
    pub size: u32,
    /// The columns that pass through workgroup memory at once, and the steps that share a loop body.
    pub piece: u32,
    pub phase: u32,
}

pub fn cholesky_panel(target: &Target, scalar: Scalar) -> CholeskyPanel {
    if target.is_software() {
        return CholeskyPanel { size: 32, piece: 16, phase: 16 };
    }
    let piece = 64 / scalar.size();
    CholeskyPanel {
        size: target.knob("panel_lanes", 128_u32),
        piece,
        phase: target.knob("steps", 8_u32).min(piece),
    }
}

/// The lanes that swap rows, and twice the swaps that they make at once.
pub fn swap_size(target: &Target, scalar: Scalar) -> u32 {
    if target.is_software() { 8 } else { scalar.by_size([32, 32, 16]) }
}

/// The order at which QR goes on in registers, or 0. One kernel serves all larger ones.
pub fn qr_tail(target: &Target, scalar: Scalar) -> u32 {
    let fitting = scalar.by_size([128, 64, 32]).min(register_side(target, scalar, Family::Qr));
    target.knob("tail", if target.is_software() { 0 } else { fitting })
}

#[derive(Debug)]
pub struct Product {
    /// The grid of lanes. Each has `tall` rows of `wide` times four entries.
    pub down: u32,
    pub across: u32,
    pub tall: u32,
    pub wide: u32,
    /// The terms of each sum that pass through workgroup memory at once.
    pub depth: u32,
    /// Whether tiles that lie wholly within C have code of their own, which tests no index.
    pub has_interior: bool,
    /// The registers that a lane is held to, or 0.
    pub registers: u32,
}

impl Product {
    /// The rows and the columns of a workgroup's tile, and the terms of a panel.
    pub fn tile(&self) -> [u32; 3] {
        [self.down * self.tall, 4 * self.wide * self.across, self.depth]
    }
}

/// What is known of a product beside the shape of C.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sums {
    /// They are long, and C is only written.
    Long,
    /// An operand holds reflectors.
    Reflectors,
    Other,
}

pub fn product(
    target: &Target,
    scalar: Scalar,
    [rows, columns, terms]: [u32; 3],
    sums: Sums,
) -> Product {
    let least = Product {
        down: 8,
        across: 8,
        tall: 4,
        wide: 1,
        depth: 8,
        has_interior: false,
        registers: 0,
    };
    // Larger tiles of c128 would fit neither registers nor workgroup memory.
    if scalar == Scalar::C128 || target.is_software() || target.class() == Some(Class::Phone) {
        return least;
    }
    let fills = |side: u32| 10 * side.next_multiple_of(128) <= 11 * side.next_multiple_of(64);
    let is_large = scalar == Scalar::F32
        && target.lanes >= 256
        && sums == Sums::Long
        && fills(rows)
        && fills(columns);
    if target.knob("large", true) != 0 && is_large {
        return Product { down: 16, across: 16, tall: 8, wide: 2, ..least };
    }
    let middle = target
        .knob("middle", if sums == Sums::Reflectors && !target.is_cuda() { 16_u32 } else { 32 });
    // Else a tile's side is the longest that wastes little.
    let [height, width] = [rows, columns].map(|side| {
        let wastes_little =
            |tile: &u32| 10 * side.next_multiple_of(*tile) <= 13 * side.next_multiple_of(16);
        [64, middle].into_iter().find(wastes_little).unwrap_or(16)
    });
    let (tall, is_cuda) = (if height * width > 1024 { 8 } else { 4 }, target.is_cuda());
    let depth = match tall {
        8 => 64 / scalar.size(),
        _ if is_cuda && scalar == Scalar::F32 && terms >= 32 => 32,
        _ => 16,
    };
    Product {
        down: height / tall,
        across: width / 4,
        tall,
        wide: 1,
        depth: target.knob("terms", depth),
        has_interior: target.knob("interior", true) != 0,
        registers: if is_cuda && scalar == Scalar::F32 { 128 } else { 0 },
    }
}

/// For matrices that lie in aligned packs, if they are whole tiles.
pub fn product_of_packs(target: &Target, scalar: Scalar, sides: [u32; 3]) -> Option<Product> {
    let (down, across) = (target.knob("down", 8_u32), target.knob("across", 16_u32));
    let (tall, wide, depth) = (target.knob("height", 16_u32), 2, target.knob("terms", 16_u32));
    let tuned = Product { down, across, tall, wide, depth, has_interior: false, registers: 0 };
    let is_whole =
        sides.into_iter().zip(tuned.tile()).all(|(side, tile)| side.is_multiple_of(tile));
    (scalar == Scalar::F32 && is_whole && target.knob("packs", target.is_cuda()) != 0)
        .then_some(tuned)
}

/// The terms that share a loop body there.
pub const UNROLLED: u32 = 8;

/// The order of a pair of Jacobi's blocks in an n×n matrix. Larger ones mean fewer rounds, but may
/// need more padding.
pub fn pair_order(target: &Target, scalar: Scalar, n: u32) -> u32 {
    let fits = |&order: &u32| {
        let bytes = 2 * order * (order + 4) * scalar.size();
        bytes < target.workgroup_bytes
            && order * order / 16 <= target.lanes
            && order * scalar.size() <= 256
            && order <= side_of_class(target, scalar, Family::Jacobi)
    };
    let cost = |order: &u32| {
        u64::from(n.next_multiple_of(*order)).pow(3) * u64::from(order + 40) / u64::from(*order)
    };
    let orders: &[u32] = if target.is_software() { &[32] } else { &[16, 32, 48, 64] };
    target.knob("pair", orders.iter().copied().filter(fits).min_by_key(cost).unwrap_or(16))
}

/// The workgroups that a step of block Jacobi spreads over. They cost time even if the matrices have
/// converged, so there are fewer in the sweeps that most matrices do not need.
pub fn jacobi_groups(target: &Target, sweep: u32) -> u32 {
    if sweep < 12 { target.knob("spread", 1024_u32) } else { 512 }
}

/// The rows that a lane has in flight as it applies one reflector.
pub const REFLECT_DEPTH: u32 = 8;

/// For one reflector of this length: the lanes that share a column, and the columns of a workgroup.
pub fn reflect(target: &Target, rows: u32) -> (u32, u32) {
    let teams = target.knob("teams", if rows <= 384 { 8_u32 } else { 32 });
    (teams, (teams * 16).min(256).min(target.lanes) / teams)
}

/// The most iterations that a lane's loops take in one dispatch, where a step can be cut up. lavapipe leaves its
/// loops after 65,535 in all.
pub fn most_iterations(target: &Target) -> u32 {
    target.knob("iterations", if target.is_software() { 50_000_u32 } else { 1 << 18 })
}

/// The lanes of a workgroup that tests the rank of small triangles.
pub const RANK_SIZE: u32 = 64;

/// Their largest order, at which they fit 16 KiB of workgroup memory.
pub fn tested_order(scalar: Scalar) -> u32 {
    scalar.by_size([64, 32, 16])
}

/// The columns of a pending member's basis that one lane makes.
pub const COLUMNS_OF_A_LANE: u32 = 4;

/// The lanes of a workgroup that makes the bases of n×n triangles.
pub fn basis_size(target: &Target, n: u32) -> u32 {
    target.knob("size", if n <= 128 { 128_u32 } else { 1024 }).min(target.lanes)
}

/// The lanes that find rotations in one workgroup. They are few, since their accesses are scattered.
pub const SWEEPS_SIZE: u32 = 4;
/// The entries of the band that each of them loads at once.
pub const SWEEPS_AHEAD: u32 = 8;
/// The sweeps that one pass along a row applies.
pub const WAVE: u32 = 8;

/// The sweeps in one dispatch, in whole waves. Their loops stay short enough for lavapipe.
pub fn sweeps(target: &Target, n: u32) -> u32 {
    WAVE * target.knob("waves", (16_384 / n).clamp(1, 8))
}

/// For a step of the tridiagonal reduction that has so many rows left: the lanes and the rows of a workgroup.
pub fn tridiagonalise(target: &Target, scalar: Scalar, left: u32) -> (u32, u32) {
    if target.is_software() {
        return (16, 4);
    }
    let rows = target.knob("strip", scalar.by_size([8_u32, 8, 4]));
    let lanes = match left {
        ..=256 => WARP,
        257..=512 => 4 * WARP,
        _ => 8 * WARP,
    };
    let lanes = target.knob("lanes", lanes);
    let fitting = (target.workgroup_bytes - 2048) / ((rows + 1) * scalar.size());
    (lanes.min(1 << fitting.min(target.lanes).ilog2()), rows)
}

/// The order at which the reduction goes on in registers, or 0. One kernel serves all larger ones.
pub fn tridiagonal_tail(target: &Target, scalar: Scalar) -> u32 {
    let fitting =
        scalar.by_size([128, 64, 32]).min(register_side(target, scalar, Family::Tridiagonal));
    target.knob("tail", if target.is_software() { 0 } else { fitting })
}

/// The largest order of a leaf of divide and conquer. It is even.
pub fn leaf(target: &Target) -> u32 {
    target.knob("leaf", if target.is_software() { 4_u32 } else { 16 })
}

/// The lanes of a workgroup that deflates. They are few, since their accesses are scattered.
pub const DEFLATE_SIZE: u32 = 16;

/// The entries that a lane of `elementwise.wgsl` has in flight.
pub fn elementwise_depth(target: &Target) -> u32 {
    target.knob("entries", 4_u32)
}
