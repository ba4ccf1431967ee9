//! Subgroup operations. Subgroup s is the lanes from s·size on, and only active lanes take part.

use crate::code::{Reg, SubgroupOp};
use crate::lanewise::{Row, once};
use crate::machine::Registers;
use crate::mask::Mask;

pub fn run(op: SubgroupOp, out: Reg, value: Reg, registers: &Registers, mask: &Mask, size: usize) {
    let (out, value) = (registers.row(out), registers.row(value));
    let active: Vec<usize> = mask.lanes().collect();
    for lanes in active.chunk_by(|a, b| a / size == b / size) {
        let fill = |result: u64| lanes.iter().for_each(|&lane| out[lane].set(result));
        match op {
            SubgroupOp::Reduce(apply) => {
                fill(scan(lanes, value, out, |a, b| once(apply, [a, b, 0])))
            }
            SubgroupOp::InclusiveScan(apply) => {
                scan(lanes, value, out, |a, b| once(apply, [a, b, 0]));
            }
            SubgroupOp::ExclusiveScan(apply, identity) => {
                let mut total = registers.row(identity)[0].get();
                for &lane in lanes {
                    out[lane].set(total);
                    total = once(apply, [total, value[lane].get(), 0]);
                }
            }
            SubgroupOp::Ballot(word) => {
                let voters = lanes.iter().filter(|&&lane| lane % size / 32 == word);
                fill(voters.map(|&lane| value[lane].get() << (lane % size % 32)).sum());
            }
            SubgroupOp::First => fill(value[lanes[0]].get()),
            SubgroupOp::Shuffle(partner, operand) => {
                for &lane in lanes {
                    let id = partner((lane % size) as u64, registers.row(operand)[lane].get());
                    // WGSL leaves the value of an absent lane open.
                    let source = (id < size as u64).then(|| lane / size * size + id as usize);
                    let source = source.filter(|&source| mask.contains(source));
                    out[lane].set(source.map_or(0, |source| value[source].get()));
                }
            }
        }
    }
}

/// Writes the inclusive scan, and returns its last entry.
fn scan(lanes: &[usize], value: Row, out: Row, combine: impl Fn(u64, u64) -> u64) -> u64 {
    let mut total = value[lanes[0]].get();
    out[lanes[0]].set(total);
    for &lane in &lanes[1..] {
        total = combine(total, value[lane].get());
        out[lane].set(total);
    }
    total
}
