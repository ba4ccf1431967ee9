//! Kabsch on sets of points that are segments of any length.

use super::{Kabsch, RESULTS, RigidTransform};
use crate::backend::segments::Validated;
use crate::data::strided::Strided;
use crate::plan::{Layout, Limits, Program, plan_batch};
use crate::routines::prelude::*;
use crate::routines::reduce::Operation;
use crate::{Dtype, Real, Reduction, Segments};

/// What planning knows of the segments.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    /// Whether they are of indices, and not of the rows themselves.
    pub gathers: bool,
    /// About their average length and their greatest.
    pub lengths: [u32; 2],
}

impl Cut {
    /// Lengths are rounded, so that like calls share a program. Where the longest is not known, a segment that held
    /// all points would still take a fraction of a second.
    fn new(
        gathers: bool,
        segments: usize,
        positions: usize,
        longest: Option<usize>,
    ) -> Result<Self> {
        ensure!(positions < 1 << 31, Unsupported, "kabsch takes under 2³¹ points, not {positions}");
        Ok(Self {
            gathers,
            lengths: [positions / segments.max(1), longest.unwrap_or(positions / 64)]
                .map(|len| len.next_power_of_two() as u32),
        })
    }
}

/// The source, the target and any weights.
fn align(context: &Context, rows: &[&AnyTensor], segments: Segments) -> Result<Named<AnyTensor>> {
    let (dtype, shapes) = (rows[0].dtype(), Vec::from_iter(rows.iter().map(|own| own.shape())));
    ensure!(
        matches!(dtype, Dtype::F32 | Dtype::F64),
        Input,
        "kabsch takes real floats, not {dtype}"
    );
    ensure!(
        shapes.iter().zip([2, 2, 1]).all(|(shape, rank)| shape.len() == rank),
        Input,
        "kabsch on segments takes points of shape (N, d) and weights of shape (N), not {shapes:?}"
    );
    let placed = segments.on(context, shapes[0])?;
    ensure!(!placed.keyed, Unsupported, "kabsch takes keys from a slice, or a tensor of offsets");
    let Validated { rows: count, segments, fixed, ref offsets, .. } = placed.known;
    let positions = placed.indices.as_ref().map_or(count, |indices| indices.shape()[0]);
    let longest = offsets.windows(2).map(|pair| (pair[1] - pair[0]) as usize).max();
    let cut = Cut::new(placed.indices.is_some(), segments, positions, fixed.or(longest))?;
    let bounds = match fixed {
        Some(length) => {
            let mut offsets = crate::memory::zeroed::<u32>(segments + 1)?;
            offsets.iter_mut().enumerate().for_each(|(at, offset)| *offset = (at * length) as u32);
            context.upload(&offsets[..])?.0
        }
        None => placed.bounds.clone(),
    };

    let mut inputs = vec![rows[0].clone(), rows[1].clone()];
    inputs.extend(rows.get(2).map(|weights| weights.as_columns()).transpose()?);
    inputs.push(bounds.viewed(vec![segments, 1, 2], Strided { offset: 0, strides: vec![1, 0, 1] }));
    inputs.extend(
        placed.indices.as_ref().map(|indices| indices.reshaped([1, positions])).transpose()?,
    );
    let found = context.call(
        &Kabsch { weighted: rows.len() > 2, segments: Some(cut) },
        &Vec::from_iter(&inputs),
    )?;
    if placed.is_validated {
        return Ok(found);
    }
    // The kernel clamps bad offsets and indices without a word, and a reduction reports them.
    let status = &Operation::Value(Reduction::Max).on(context, rows[0], &placed)?["status"];
    found
        .iter()
        .map(|(name, result)| Ok((name, context.nan_unless_zero(status, result)?)))
        .collect()
}

/// For packed points of `[N, d]` and `segments + 1` offsets, on a device. The arguments are the source, the target, any
/// weights, the offsets, any of so many indices, and the results.
pub fn program(
    limits: &Limits,
    dtype: Dtype,
    ([rows, d], weighted): ([usize; 2], bool),
    segments: usize,
    indices: Option<usize>,
) -> Result<Program> {
    let positions = indices.unwrap_or(rows);
    ensure!(rows > 0 || positions == 0, Input, "there are indices, but no rows for them to name");
    let cut = Cut::new(indices.is_some(), segments, positions, None)?;
    let layouts = [
        Some(Layout::new(1, rows, d)),
        Some(Layout::new(1, rows, d)),
        weighted.then(|| Layout::new(1, rows, 1)),
        Some(Layout::new(segments, 1, 2).strides(1, 0, 1)),
        indices.map(|len| Layout::new(1, 1, len)),
        Some(Layout::new(segments, d, d)),
    ];
    let layouts = Vec::from_iter(layouts.into_iter().flatten());
    plan_batch(limits, dtype, &Kabsch { weighted, segments: Some(cut) }, &layouts)
}

pub struct OnSegments;

impl Declaration for OnSegments {
    const INFO: Info = Info {
        name: "kabsch_segments",
        summary: "Find the rotation and the translation that best take each segment of points in 2 or 3 dimensions to that of other points",
        inputs: &[
            InputKind::Rows.named("source"),
            InputKind::Rows.named("target"),
            InputKind::Segments.named("offsets"),
            InputKind::RowWeights.named("weights").optional(),
        ],
        options: &[],
        results: RESULTS,
        cause: Some(Cause::Weights),
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(align(context, inputs, call.segments()?)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl Checked for OnSegments {
    fn cross_check(
        _: CrossCheck,
        call: &Call,
        inputs: &[&AnyArray],
        sides: [Contender<Results>; 2],
    ) -> Result<Report> {
        use crate::judge::findings::judge_all;

        let shapes = call.shapes_for(inputs)?;
        let Validated { segments, offsets, fixed, indices, .. } =
            call.segments()?.of(inputs[0].shape())?;
        let [first, second] = sides.map(|side| {
            side.results(
                |context| call.compute(context, inputs),
                |given| call.expect_shapes(given, &shapes).map(|()| given.clone()),
            )
        });
        let sides = [first?, second?];
        let offset = |at: usize| fixed.map_or_else(|| offsets[at] as usize, |length| at * length);
        let tally = crate::for_real!(inputs[0].dtype(), T => {
            let inputs = inputs.iter().map(|input| input.typed::<T>()).collect::<Result<Vec<_>>>()?;
            judge_all(segments, &[] as &[&Array<T>], |at| at, |at, judge| {
                let row = |i: usize| indices.map_or(offset(at) + i, |indices| indices[offset(at) + i] as usize);
                let pick = |a: &&Array<T>| {
                    let width = a.shape().get(1).map_or(1, |&width| width);
                    Matrix::from_fn(offset(at + 1) - offset(at), width, |i, j| a.data()[row(i) * width + j].widen())
                };
                let inputs = Vec::from_iter(inputs.iter().map(pick));
                let sides = sides.each_ref().map(|(_, results)| {
                    let found = Found { results, at, status: 0, ratios: None };
                    Found { status: found.counts("status")[0], ratios: Some(super::cpu::ratios::<T>(&inputs, &found)), ..found }
                });
                Kabsch::judge(call, &Member::<T> { inputs, sides, cause: None, reference: Default::default() }, judge);
            })
        })?;
        Ok(tally.report(sides.map(|(name, _)| name), segments))
    }
}

impl Context {
    /// As [`kabsch`](Self::kabsch), for each segment of the rows of `source` and `target`, of shape `(N, d)`, and of any
    /// `weights`, of shape `(N)`.
    pub fn kabsch_segments<'a, 'b, T: Real>(
        &self,
        source: impl Into<Input<'a, T>>,
        target: impl Into<Input<'b, T>>,
        segments: Segments,
        weights: Option<Input<T>>,
    ) -> Result<RigidTransform<T>> {
        let weights = weights.map(|weights| self.upload(weights)).transpose()?;
        let rows =
            Vec::from_iter([self.upload(source)?, self.upload(target)?].into_iter().chain(weights));
        align(self, &Vec::from_iter(rows.iter().map(|own| &own.0)), segments)
            .map(RigidTransform::new)
    }
}
