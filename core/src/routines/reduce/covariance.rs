//! Means and covariances of segments, with any weights, and between two sets of rows.

use super::Operation;

use crate::routines::join::Beside;
use crate::routines::prelude::*;
use crate::{CovarianceOptions, Dtype, Segments};

/// The means of each of the `sets` of rows, and then the covariances of the first set with the last. The sets and the
/// weights are put side by side, and those are parts of the results for such rows.
pub(super) fn moments(
    context: &Context,
    sets: &[&AnyTensor],
    weights: Option<&AnyTensor>,
    segments: Segments,
    options: CovarianceOptions,
) -> Result<Vec<AnyTensor>> {
    if let ([rows], None) = (sets, weights) {
        return Ok(Operation::Covariance(options)
            .call(context, rows, segments)?
            .of(["means", "matrices"])
            .into());
    }
    let (dtype, shapes) = (sets[0].dtype(), Vec::from_iter(sets.iter().map(|set| set.shape())));
    ensure!(
        matches!(dtype, Dtype::F32 | Dtype::F64),
        Input,
        "covariance takes floats, not {dtype}"
    );
    ensure!(
        shapes
            .iter()
            .all(|shape| matches!(shape.len(), 1 | 2) && shape.first() == shapes[0].first()),
        Input,
        "expected as many rows in each set, of shape (N) or (N, k), not {shapes:?}"
    );
    let (count, widths) =
        (shapes[0][0], Vec::from_iter(shapes.iter().map(|shape| shape.get(1).map_or(1, |&k| k))));
    if let Some(shape) = weights.map(AnyTensor::shape) {
        ensure!(
            shape == [count],
            Input,
            "{count} rows need weights of the shape [{count}], not {shape:?}"
        );
    }
    let mut parts =
        sets.iter().copied().zip(widths.iter().copied()).chain(weights.map(|weights| (weights, 1)));
    let as_rows = |(part, width): (&AnyTensor, usize)| part.reshaped([count, 1, width]);
    let first = as_rows(parts.next().expect("there is a set"))?;
    let rows = parts.try_fold(first, |all, part| {
        Result::Ok(context.call(&Beside, &[&all, &as_rows(part)?])?["both"].clone())
    })?;
    let operation = if weights.is_some() {
        Operation::WeightedCovariance(options)
    } else {
        Operation::Covariance(options)
    };
    let found = operation.call(context, &rows.reshaped([count, rows.shape()[2]])?, segments)?;

    let columns =
        Vec::from_iter((0..sets.len()).map(|at| at * widths[0]..at * widths[0] + widths[at]));
    let means = columns.iter().map(|own| found["means"].slice(1, own.clone()));
    let matrices =
        found["matrices"].slice(1, columns[0].clone())?.slice(2, columns[sets.len() - 1].clone());
    means.chain([matrices]).map(|view| view?.packed()).collect()
}

/// Of a call on so many sets.
fn run(
    context: &Context,
    call: &Call,
    inputs: &[&AnyTensor],
    sets: usize,
) -> Result<Vec<AnyTensor>> {
    let options =
        call.count("ddof").map_or_else(CovarianceOptions::new, |ddof| CovarianceOptions { ddof });
    moments(context, &inputs[..sets], inputs.get(sets).copied(), call.segments()?, options)
}

const DDOF: OptionInfo = OptionKind::Count.named(
    "ddof",
    "Divide by a segment's length less this, which is 1 by default; with weights by Σw − ddof·Σw²/Σw",
);

/// Of so many sets of rows.
pub struct Cov<const SETS: usize>;

impl Declaration for Cov<1> {
    const INFO: Info = Info {
        name: "covariance",
        summary: "Find the mean and the covariance of each segment of rows",
        inputs: &[
            InputKind::Rows.named("rows"),
            InputKind::Segments.named("offsets"),
            InputKind::RowWeights.named("weights").optional(),
        ],
        options: &[DDOF],
        results: &[
            ResultInfo::new("means", "(segments, k)", "The means"),
            ResultInfo::new(
                "matrices",
                "(segments, k, k)",
                "The covariances, exactly symmetric; NaN for a segment of at most ddof rows",
            ),
        ],
        cause: None,
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        run(context, call, inputs, 1)
    }
}

impl Declaration for Cov<2> {
    const INFO: Info = Info {
        name: "cross_covariance",
        summary: "Find the covariance of each segment of rows with that of other rows",
        inputs: &[
            InputKind::Rows.named("x"),
            InputKind::Rows.named("y"),
            InputKind::Segments.named("offsets"),
            InputKind::RowWeights.named("weights").optional(),
        ],
        options: &[DDOF],
        results: &[
            ResultInfo::new("x_means", "(segments, k)", "The means of X"),
            ResultInfo::new("y_means", "(segments, l)", "The means of Y, whose rows have l values"),
            ResultInfo::new(
                "matrices",
                "(segments, k, l)",
                "The covariance of each column of X with each of Y; NaN for a segment of at most ddof rows",
            ),
        ],
        cause: None,
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        run(context, call, inputs, 2)
    }
}

#[cfg(feature = "cpu")]
impl<const SETS: usize> Checked for Cov<SETS>
where
    Self: Declaration,
{
    fn cross_check(
        _: CrossCheck,
        call: &Call,
        inputs: &[&AnyArray],
        sides: [Contender<Results>; 2],
    ) -> Result<Report> {
        call.shapes_for(inputs)?;
        crate::for_real!(inputs[0].dtype(), T => super::compare::covariance::<T>(call, inputs, SETS, sides))
    }
}
