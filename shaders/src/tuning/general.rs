//! The tuning of the general eigenproblem, pivoted QR, the exponential, tridiagonal systems and Kabsch.

use super::WARP;
use crate::{Scalar, Target};

pub struct Workspace {
    /// Whether a member has one lane, or else a workgroup.
    pub serial: bool,
    /// The most lanes in a workgroup.
    pub size: u32,
}

/// For a workspace of so many bytes, and a matrix whose longer side is `side`.
pub fn workspace(target: &Target, bytes: u32, side: u32) -> Workspace {
    let serial = target.knob("serial", bytes <= if target.is_cuda() { 1450 } else { 700 }) != 0;
    let size = match side {
        ..=4 if serial && target.is_cuda() => 4 * WARP,
        _ if serial || target.is_software() => WARP,
        ..=48 => WARP,
        49..=96 => 2 * WARP,
        _ => 8 * WARP,
    };
    Workspace { serial, size: target.knob("size", size) }
}

pub struct Expm {
    /// The side of a lane's tile, unless it holds a whole matrix.
    pub tile: Option<u32>,
    /// The most lanes in a workgroup.
    pub size: u32,
}

pub fn expm(target: &Target, scalar: Scalar, n: u32) -> Expm {
    let most_serial = if target.is_software() { 3 } else { scalar.by_size([6, 4, 3]) };
    let tile =
        if scalar == Scalar::C128 || target.is_software() { scalar.pack().max(2) } else { 4 };
    let tile = (target.knob("serial", n <= most_serial) == 0).then(|| target.knob("tile", tile));
    let size = match n {
        ..=20 => WARP,
        21..=32 => 2 * WARP,
        _ => 8 * WARP,
    };
    Expm { tile, size: target.knob("size", size) }
}

pub struct Gtsv {
    /// The most systems in a workgroup.
    pub members: u32,
    /// The lanes that stage them.
    pub size: u32,
}

/// For systems of so many bytes, unless partitions are the faster way.
pub fn gtsv(target: &Target, bytes: u64) -> Option<Gtsv> {
    let fits = 8 * bytes + 512 <= target.workgroup_bytes.into();
    let size = match bytes {
        ..=256 => WARP,
        257..=2048 => 4 * WARP,
        _ => 8 * WARP,
    };
    let members = if bytes > 512 && !target.is_cuda() { WARP / 2 } else { WARP };
    (target.knob("serial", fits) != 0)
        .then(|| Gtsv { members: target.knob("members", members), size: target.knob("size", size) })
}

/// The links of a long tridiagonal system that a lane merges.
pub fn run_of_links(target: &Target) -> u32 {
    target.knob("run", 4_u32)
}

pub struct Kabsch {
    /// The lanes that share a set: a power of two.
    pub lanes: u32,
    /// The most lanes in a workgroup.
    pub size: u32,
}

/// For sets of this average and greatest length.
pub fn kabsch(
    target: &Target,
    scalar: Scalar,
    [average, most]: [u32; 2],
    segmented: bool,
) -> Kabsch {
    let most_staged = match () {
        () if target.is_software() => 4,
        () if target.is_cuda() => 128 / scalar.size(),
        () => 64 / scalar.size(),
    };
    if !segmented && most > 0 && target.knob("serial", most <= most_staged) != 0 {
        return Kabsch { lanes: 1, size: target.knob("size", WARP) };
    }
    // No lane should take more than some thousands of points.
    let lanes = (average / 16).max(most / 4096).clamp(4, 8 * WARP).next_power_of_two();
    Kabsch { lanes: target.knob("lanes", lanes).max(2), size: target.knob("size", 4 * WARP) }
}
