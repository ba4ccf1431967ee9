//! The kernel that aligns sets of points.

use crate::dense::members_that_fit;
use crate::one_sided::one_sided;
use crate::tuning::general as tuning;
use crate::{DenseKernel, Operand, Scalar, Shape, Target};

/// Sets of real points of 2 or 3 coordinates, a row each.
#[derive(Clone, Copy, Debug)]
pub struct PointSets {
    /// The points that are moved.
    pub source: Shape,
    /// Where they should go.
    pub goal: Shape,
    /// A column.
    pub weights: Option<Shape>,
    /// If the sets are segments of rows that all share: where each begins and ends.
    pub offsets: Option<Shape>,
    /// If those are segments of indices: a row of them.
    pub indices: Option<Shape>,
    /// How many points a set has on average, and at most.
    pub lengths: [u32; 2],
}

/// Its parameters are the tolerance, the length of what is cut into sets, and the rows.
pub fn kabsch(
    target: &Target,
    scalar: Scalar,
    sets: PointSets,
    [rotation, translation]: [Shape; 2],
) -> DenseKernel {
    let (points, n) = (sets.source.rows, sets.source.cols);
    let tuned = tuning::kabsch(target, scalar, sets.lengths, sets.offsets.is_some());
    // Lanes that share a set take its length from the parameters, so one kernel serves many.
    let input = |name, scalar, shape: Option<Shape>| {
        let any_length = |shape| Shape { rows: 1, cols: 1, ..shape };
        shape.map(|own| {
            Operand::input(name, scalar, if tuned.lanes > 1 { any_length(own) } else { own })
        })
    };
    let operands = [
        input("source", scalar, Some(sets.source)),
        input("goal", scalar, Some(sets.goal)),
        input("weights", scalar, sets.weights),
        input("offsets", Scalar::U32, sets.offsets),
        input("indices", Scalar::U32, sets.indices.map(|shape| Shape { row_stride: 0, ..shape })),
        Some(Operand::output("rigid_rotation", scalar, rotation)),
        Some(Operand::output("translation", scalar, translation)),
        Some(Operand::status()),
    ];
    let operands = Vec::from_iter(operands.into_iter().flatten());
    let kernel = (one_sided("kabsch.wgsl", scalar, [n, n]))
        .with("numbers", vec!["tolerance", "positions", "rows"])
        .with("weighted", sets.weights.is_some())
        .with("segmented", sets.offsets.is_some())
        .with("gathers", sets.indices.is_some());
    if tuned.lanes == 1 {
        let tiles =
            [("source", 0), ("goal", 1), ("rigid_rotation", 2), ("translation", 3), ("weights", 4)];
        return DenseKernel::serial(
            target,
            kernel.with("points", points),
            operands,
            &tiles,
            tuned.size,
        );
    }
    // A lane's total weight, `Centre` and `Moments`.
    let lane_bytes = 33 * scalar.size();
    let lanes =
        tuned.lanes.min(1 << target.lanes.min((target.workgroup_bytes - 144) / lane_bytes).ilog2());
    let members = members_that_fit(target, tuned.size, lanes, lanes * lane_bytes);
    let further_work = 64 * u64::from(sets.lengths[0]);
    DenseKernel { further_work, ..DenseKernel::new(kernel, operands, members, members * lanes) }
}
