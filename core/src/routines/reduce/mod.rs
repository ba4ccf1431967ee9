//! Segmented reductions, means and covariances.

pub(crate) mod covariance;
#[cfg(feature = "cpu")]
pub mod cpu;
pub(crate) mod device;
pub(crate) mod host;

#[cfg(feature = "cpu")]
pub(crate) mod compare;

use super::prelude::*;
use crate::backend::segments::{Placed, Validated};
use crate::backend::{Matrices, Output, Primitive};
use crate::data::options::validate_reducible;
use crate::plan::segments::Task;
use crate::plan::{Limits, Program, SegmentLayout};
use crate::{CovarianceOptions, Dtype, Extreme, Reduction, Segments};
#[cfg(feature = "cpu")]
use crate::{for_real, for_reducible};

/// What is found for each segment.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Value(Reduction),
    Row(Extreme),
    /// Its outputs are the covariances, and then the means.
    Covariance(CovarianceOptions),
    /// The same with the last value of each row as its weight. That column of the outputs means nothing.
    WeightedCovariance(CovarianceOptions),
}

impl Operation {
    /// For the device layer, which wants a status.
    pub fn task(self, dtype: Dtype, layout: SegmentLayout) -> Result<Task> {
        Ok(match self {
            Self::Value(reduction) => Task::reduce(dtype, layout, reduction)?,
            Self::Row(extreme) => Task::arg_reduce(dtype, layout, extreme),
            Self::Covariance(options) => Task::covariance(dtype, layout, &options),
            Self::WeightedCovariance(options) => Task {
                op: manymat_shaders::Op::WeightedCovariance,
                ..Task::covariance(dtype, layout, &options)
            },
        })
    }

    fn call(
        self,
        context: &Context,
        values: &AnyTensor,
        segments: Segments,
    ) -> Result<Named<AnyTensor>> {
        validate_reducible(values.dtype())?;
        let placed = segments.on(context, values.shape())?;
        let found = self.on(context, values, &placed)?;
        let results = found.iter().filter(|&(name, _)| name != "status");
        let checked = |(name, result): (_, &AnyTensor)| match found.get("status") {
            Some(status) => Ok((name, context.nan_unless_zero(status, result)?)),
            None => Ok((name, result.clone())),
        };
        results.map(checked).collect()
    }

    /// With a status, unless the segments have been validated.
    pub(super) fn on(
        self,
        context: &Context,
        values: &AnyTensor,
        placed: &Placed,
    ) -> Result<Named<AnyTensor>> {
        let (dtype, values) = (values.dtype(), values.packed()?);
        let &Placed {
            known: Validated { rows, width, segments, fixed, .. },
            keyed,
            is_validated,
            ..
        } = placed;
        let shape = [&[segments], &values.shape()[1..]].concat();
        let output = |name, dtype, shape| Output { name, dtype, shape };
        let mut outputs = match self {
            Self::Value(reduction) => {
                reduction.validate(dtype).map(|()| vec![output("result", dtype, shape)])?
            }
            Self::Row(_) => {
                ensure!(i32::try_from(rows).is_ok(), Input, "an i32 cannot index {rows} rows");
                vec![output("result", Dtype::I32, shape)]
            }
            Self::Covariance(_) | Self::WeightedCovariance(_) => {
                ensure!(
                    matches!(dtype, Dtype::F32 | Dtype::F64),
                    Input,
                    "covariance takes floats, not {dtype}"
                );
                vec![
                    output("matrices", dtype, vec![segments, width, width]),
                    output("means", dtype, vec![segments, width]),
                ]
            }
        };
        outputs.extend((!is_validated).then(|| output("status", Dtype::I32, Vec::new())));
        let gathers = placed.indices.is_some();
        let reduce = Reduce { operation: self, segments, fixed, keyed, gathers, is_validated };
        let lists = [&placed.bounds, placed.indices.as_ref().unwrap_or(&placed.bounds)]
            .map(AnyTensor::as_row);
        context.run(&reduce, &[values.as_matrices(1, [rows, width]), lists[0], lists[1]], outputs)
    }
}

/// Its inputs are the rows of values, the offsets and the indices, of which it may leave two unread.
#[derive(Clone, Copy)]
pub struct Reduce {
    pub operation: Operation,
    pub segments: usize,
    /// The length of every segment, if there are no offsets.
    pub fixed: Option<usize>,
    /// Whether rows are picked through the indices.
    pub gathers: bool,
    /// Whether keys stand in the place of the offsets.
    pub keyed: bool,
    /// If the offsets or keys and the indices have not been, its last output is a status.
    pub is_validated: bool,
}

impl Primitive for Reduce {
    fn name(&self) -> &'static str {
        "reduce"
    }

    fn program(&self, limits: &Limits, inputs: &[Matrices]) -> Result<Program> {
        let Matrices { dtype, rows, cols: width, .. } = inputs[0];
        let layout = match self.fixed {
            Some(length) => SegmentLayout::fixed(rows, width, length),
            None if self.keyed => SegmentLayout::keys(rows, width, self.segments),
            None => SegmentLayout::offsets(rows, width, self.segments),
        };
        let layout = if self.gathers { layout.through(inputs[2].cols) } else { layout };
        Task { reports: !self.is_validated, ..self.operation.task(dtype, layout)? }.program(limits)
    }

    #[cfg(feature = "cpu")]
    fn work(&self, inputs: &[Matrices]) -> Work {
        let Matrices { dtype, rows, cols, .. } = inputs[0];
        let values = cols as f64 * if self.gathers { inputs[2].cols } else { rows } as f64;
        let is_covariance = !matches!(self.operation, Operation::Value(_) | Operation::Row(_));
        Work::pass(dtype, if is_covariance { values * (1.0 + cols as f64 / 4.0) } else { values })
    }

    #[cfg(feature = "cpu")]
    fn on_cpu(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        if !self.is_validated {
            return self.validating(inputs);
        }
        let (input, dtype) =
            (self.segmented(inputs[0], [inputs[1].data, inputs[2].data]), inputs[0].dtype);
        match self.operation {
            Operation::Value(reduction) => {
                Ok(vec![for_reducible!(dtype, T => cpu::reduce::<T>(input, reduction))?])
            }
            Operation::Row(extreme) => {
                Ok(vec![for_reducible!(dtype, T => cpu::arg_reduce::<T>(input, extreme))?])
            }
            Operation::Covariance(options) => {
                for_real!(dtype, T => cpu::covariance::<T>(input, &options))
            }
            Operation::WeightedCovariance(options) => {
                for_real!(dtype, T => cpu::weighted_covariance::<T>(input, &options))
            }
        }
    }

    fn shared(&self) -> std::sync::Arc<dyn Primitive> {
        std::sync::Arc::new(*self)
    }
}

impl Reduce {
    fn operation(call: &Call) -> Operation {
        let values = [
            ("sum", Reduction::Sum),
            ("prod", Reduction::Prod),
            ("min", Reduction::Min),
            ("max", Reduction::Max),
            ("mean", Reduction::Mean),
        ];
        match values.into_iter().find(|&(word, _)| call.has("op", word)) {
            Some((_, reduction)) => Operation::Value(reduction),
            None => {
                Operation::Row(if call.has("op", "argmin") { Extreme::Min } else { Extreme::Max })
            }
        }
    }
}

impl Declaration for Reduce {
    const INFO: Info = Info {
        name: "reduce",
        summary: "Reduce each segment of an array to one value or row",
        inputs: &[InputKind::Rows.named("values"), InputKind::Segments.named("offsets")],
        options: &[OptionKind::Required(&[
            "sum", "prod", "min", "max", "mean", "argmin", "argmax",
        ])
        .named("op", "The reduction; each column is reduced by itself")],
        results: &[ResultInfo::new(
            "result",
            "(segments) or (segments, k)",
            "The values; or for an arg reduction rows of the whole array, and −1 for none",
        )],
        cause: None,
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(Self::operation(call).call(context, inputs[0], call.segments()?)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl Checked for Reduce {
    fn cross_check(
        check: CrossCheck,
        call: &Call,
        inputs: &[&AnyArray],
        [first, second]: [Contender<Results>; 2],
    ) -> Result<Report> {
        let (segments, name) = (call.segments()?, "result");
        call.shapes_for(inputs)?;
        for_reducible!(inputs[0].dtype(), T => match (Self::operation(call), inputs[0].typed::<T>()?) {
            (Operation::Value(reduction), values) => check.reduce(values, segments, reduction, first.of(name)?, second.of(name)?),
            (Operation::Row(extreme), values) => check.arg_reduce(values, segments, extreme, first.of(name)?, second.of(name)?),
            _ => unreachable!("a covariance is no option"),
        })
    }
}
