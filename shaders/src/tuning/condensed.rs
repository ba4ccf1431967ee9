//! The tuning of the reductions to a band in registers, and of the QR iteration that follows them.

use super::{Family, WARP, filled_size, side_of_class};
use crate::{Scalar, Target};

#[derive(Debug)]
pub struct Condensed {
    /// The lanes that share a matrix: at least two.
    pub lanes: u32,
    /// The columns that each of them holds.
    pub slots: u32,
    /// The most lanes in a workgroup.
    pub size: u32,
    /// The steps that share a loop body.
    pub phase: u32,
    /// The rotations that share a test of the sweep's length.
    pub per_branch: u32,
    /// The entries of the band that a sweep loads at once.
    pub ahead: u32,
    /// The longest reflector that stays in registers between its two uses.
    pub longest_in_registers: u32,
    /// The registers that a lane is held to, or 0.
    pub registers: u32,
}

/// What a kernel does of a reduction and the QR iteration that may follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Whole,
    Reduce,
    /// It forms the vectors, and applies the rotations that another kernel has logged.
    Finish,
}

/// `size` is for a whole QR iteration. The more members a workgroup has, the fewer instructions each pays
/// for finding its rotations, but the longer it waits for the slowest.
fn condensed(
    target: &Target,
    scalar: Scalar,
    order: u32,
    [lanes, size]: [u32; 2],
    stage: Stage,
) -> Condensed {
    let lanes = target.knob(if stage == Stage::Finish { "rows" } else { "lanes" }, lanes).max(2);
    let holds_two_long_rows = scalar == Scalar::F32 && order > 56 && lanes < order;
    let phase = match order {
        _ if target.is_software() => 64,
        ..=8 => 2,
        9..=32 => 4,
        33..=80 => 8,
        _ => 16_u32,
    };
    Condensed {
        lanes,
        slots: order.div_ceil(lanes),
        size: match stage {
            Stage::Whole => target.knob("size", size),
            Stage::Reduce => target.knob("size", 2 * WARP),
            Stage::Finish => target.knob("size", filled_size(lanes, 2 * WARP)),
        },
        phase: target.knob("phase", phase),
        per_branch: target.knob("bunch", if order > 24 { 8_u32 } else { 4 }),
        ahead: target.knob("ahead", 4_u32),
        longest_in_registers: target.knob("held", 128 / scalar.size()),
        registers: target
            .knob("cap", if stage == Stage::Finish && holds_two_long_rows { 168_u32 } else { 0 }),
    }
}

pub fn tridiagonal(target: &Target, scalar: Scalar, n: u32, stage: Stage) -> Condensed {
    // Two columns a lane halve the reads of workgroup memory, as long as they fit the registers.
    let lanes = if n * scalar.size() <= 256 && !target.is_software() { n.div_ceil(2) } else { n };
    let is_wide = target.is_cuda() && scalar == Scalar::F32 && !(33..=64).contains(&n);
    condensed(target, scalar, n, [lanes, if is_wide { 8 * WARP } else { 4 * WARP }], stage)
}

/// For m rows.
pub fn bidiagonal(target: &Target, scalar: Scalar, m: u32, stage: Stage) -> Condensed {
    // So large a workgroup holds NVIDIA's compiler to 128 registers, of which it would take just more.
    let caps_registers =
        scalar == Scalar::F32 && (29..=32).contains(&m) && target.lanes >= 16 * WARP;
    let is_nvidia = !target.is_software() && target.class().is_none();
    let size = if caps_registers && is_nvidia { 16 * WARP } else { 4 * WARP };
    let tuned = condensed(target, scalar, m, [m, size], stage);
    // The SVD has four reflections a phase. Longer phases halve its time to compile, and hardly slow it.
    let phase = if stage != Stage::Reduce && m > 48 {
        target.knob("phase", tuned.phase.max(24))
    } else {
        tuned.phase
    };
    Condensed { lanes: m.max(2), slots: 1, phase, ..tuned }
}

/// The room for the rotations of a QR iteration in three dispatches.
pub struct Log {
    pub page_len: u32,
    pub pages: u32,
    /// The most lanes in a workgroup that finds them.
    pub size: u32,
}

/// For a band of order n, if three dispatches are faster than one. The pages hold what nearly every matrix needs.
pub fn log(target: &Target, scalar: Scalar, n: u32, singular: bool) -> Option<Log> {
    let page_len = target.knob("page", 4 * n.next_multiple_of(16));
    let sixteenths = target.knob("room", if scalar.real() == Scalar::F32 { 20_u32 } else { 25 });
    let pages = (sixteenths * n * (n + 6) / 16).div_ceil(page_len).max(1);
    let least = match (target.is_cuda(), singular) {
        (true, true) if scalar == Scalar::F32 => 11,
        (true, true) => 8,
        (true, false) => 17,
        // Its pages would take too much of Vulkan's workgroup memory.
        _ if scalar.real() == Scalar::F64 => u32::MAX,
        (false, true) => 16,
        (false, false) => 22,
    };
    let size = target.knob("size", WARP);
    (target.knob("stages", n >= least) != 0 && n > 1).then_some(Log { page_len, pages, size })
}

/// Whether the tridiagonal form is faster than Jacobi at this order. The QR iteration does a tenth of the
/// arithmetic, but finds its rotations one after another, which only a software adapter does not mind.
pub fn prefers_qr_iteration(target: &Target, scalar: Scalar, n: u32) -> bool {
    let least = match scalar {
        _ if target.is_software() => 13,
        Scalar::F32 => 13,
        // Complex entries make Jacobi dearer, while the band stays real.
        Scalar::C64 | Scalar::C128 => 11,
        _ if target.is_cuda() => 17,
        _ => 36,
    };
    let leaves_registers = n > side_of_class(target, scalar, Family::Jacobi);
    target.knob("iterate", n >= least || leaves_registers) != 0
}

/// Whether divide and conquer is faster than the QR iteration, where that would fit the registers.
pub fn prefers_division(target: &Target, scalar: Scalar, n: u32) -> bool {
    let least = match scalar {
        _ if target.is_software() => 32,
        Scalar::F32 => 88,
        Scalar::C64 => 72,
        _ if target.is_cuda() => 48,
        _ => 32,
    };
    target.knob("divide", n >= least) != 0
}

/// The same for the SVD of a matrix that does not fit them.
pub fn prefers_division_for_svd(target: &Target, n: u32) -> bool {
    target.knob("divide", n > 32) != 0
}

/// The most lanes in a workgroup, if one lane takes the SVD of a whole m×n matrix.
pub fn serial_svd(target: &Target, scalar: Scalar, m: u32, n: u32) -> Option<u32> {
    let fits = m <= 12 && (m + n) * n * scalar.size() <= if target.is_cuda() { 650 } else { 300 };
    (target.knob("serial", fits) != 0).then(|| target.knob("size", 2 * WARP))
}
