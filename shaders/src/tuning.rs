//! The tuning table: every choice that affects speed alone.

use crate::{Op, Reduction, Scalar, Target};

pub const WARP: u32 = 32;
pub const COPY_SIZE: u32 = 256;
pub const COPY_DEPTH: u32 = 8;
pub const SPLIT_SIZE: u32 = 64;
pub const CARRY_SPAN: u32 = 8;

pub const LONGEST_CHAIN: u32 = 16;
pub const WALK_WHOLE: u32 = 257;
pub const WALK_WHOLE_TILE: u32 = 16;

pub struct Columns {
    pub lanes: u32,
    pub size: u32,
    pub phase: u32,
    pub ways: u32,
    pub staged: bool,
    pub relay: bool,
    pub reload: bool,
}

fn columns(target: &Target, scalar: Scalar, m: u32, n: u32, apply: bool) -> Columns {
    let words = m * scalar.size() / 4;
    let slots = if words * n <= 64 && !apply {
        n
    } else if words <= 32 {
        2
    } else {
        1
    };
    let lanes = target.knob(
        "lanes",
        n.div_ceil(target.knob("slots", slots)).max(if apply { m / 4 } else { 1 }).max(1),
    );
    Columns {
        lanes,
        size: target.knob("size", 64_u32),
        phase: target.knob("phase", if m > 16 || apply { 8_u32 } else { 1 }),
        ways: target.knob("ways", 2_u32),
        staged: target.knob("staged", words * n <= 128) != 0,
        relay: target.knob("relay", false) != 0,
        reload: target.knob("reload", words > 96) != 0,
    }
}

pub fn qr_factor(target: &Target, scalar: Scalar, m: u32, n: u32) -> Columns {
    columns(target, scalar, m, n, false)
}

pub fn qr_apply(target: &Target, scalar: Scalar, m: u32, n: u32) -> Columns {
    columns(target, scalar, m, n, true)
}

pub struct Jacobi {
    pub serial: bool,
    pub size: u32,
    pub split: bool,
    pub rows: u32,
}

pub fn jacobi(target: &Target, scalar: Scalar, n: u32, _vectors: bool) -> Jacobi {
    let words = n * scalar.size() / 4;
    let split = target.knob("split", words > 64) != 0;
    Jacobi {
        serial: n < 3 || target.knob("serial", words * n <= 72) != 0,
        size: target.knob("size", if split { 96_u32 } else { 64 }),
        split,
        rows: target.knob("rows", 1_u32),
    }
}

pub struct Reduce {
    pub walk: bool,
    pub size: u32,
    pub depth: u32,
    pub ahead: u32,
    pub pad: u32,
    pub carry_size: u32,
    pub probe_bits: u32,
}

pub fn reduce(target: &Target, reduction: &Reduction, partial: u32, carry_bytes: u32) -> Reduce {
    let walk =
        reduction.op == Op::Covariance || target.knob("walk", reduction.width * partial > 32) != 0;
    let row_bytes = reduction.width * reduction.scalar.size();
    let depth = if walk {
        (2 * (carry_bytes / row_bytes)).max(64)
    } else {
        1 << (96 / (reduction.width * partial)).max(4).ilog2()
    };
    Reduce {
        walk,
        size: target.knob("size", 128_u32),
        depth: target.knob("depth", depth),
        ahead: target.knob("ahead", 4_u32),
        pad: target.knob("pad", 1_u32),
        carry_size: target.knob("carry", 256_u32),
        probe_bits: target.knob("probe", 2_u32),
    }
}
