//! Segmented reductions, means and covariances.

#[cfg(feature = "cpu")]
pub mod cpu;
pub(crate) mod device;
pub(crate) mod host;

#[cfg(feature = "cpu")]
pub(crate) mod compare;

use super::prelude::*;
use crate::backend::{Matrices, Output, Primitive};
use crate::data::options::validate_reducible;
use crate::data::segments::Validated;
use crate::error::ensure;
use crate::plan::segments::Task;
use crate::plan::{Limits, Program, SegmentLayout};
#[cfg(feature = "cpu")]
use crate::{
    AnyArray, for_real, for_reducible,
    judge::report::Report,
    registry::cross_check::{Contender, CrossCheck},
};
use crate::{CovarianceOptions, Dtype, Extreme, Reduction, Segments};

/// What is found for each segment.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Value(Reduction),
    Row(Extreme),
    /// Its outputs are the covariances, and then the means.
    Covariance(CovarianceOptions),
}

impl Operation {
    /// For the device layer, which wants a status.
    pub fn task(self, dtype: Dtype, layout: SegmentLayout) -> Result<Task> {
        Ok(match self {
            Self::Value(reduction) => Task::reduce(dtype, layout, reduction)?,
            Self::Row(extreme) => Task::arg_reduce(dtype, layout, extreme),
            Self::Covariance(options) => Task::covariance(dtype, layout, &options),
        })
    }

    fn call(
        self,
        context: &Context,
        values: &AnyTensor,
        segments: Segments,
    ) -> Result<Named<AnyTensor>> {
        let dtype = values.dtype();
        validate_reducible(dtype)?;
        let Validated { rows, width, segments, offsets, fixed, indices } =
            segments.of(values.shape())?;
        let shape = [&[segments], &values.shape()[1..]].concat();
        let output = |name, dtype, shape| Output { name, dtype, shape };
        let outputs = match self {
            Self::Value(reduction) => {
                reduction.validate(dtype).map(|()| vec![output("result", dtype, shape)])?
            }
            Self::Row(_) => {
                ensure!(i32::try_from(rows).is_ok(), Input, "an i32 cannot index {rows} rows");
                vec![output("result", Dtype::I32, shape)]
            }
            Self::Covariance(_) => {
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
        let reduce = Reduce { operation: self, segments, fixed, gathers: indices.is_some() };
        let (offsets, indices) =
            (context.upload(&*offsets)?, context.upload(indices.unwrap_or_default())?);
        context.run(
            &reduce,
            &[values.as_matrices(1, [rows, width]), offsets.0.as_row(), indices.0.as_row()],
            outputs,
        )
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
}

impl Primitive for Reduce {
    fn name(&self) -> &'static str {
        "reduce"
    }

    fn program(&self, limits: &Limits, inputs: &[Matrices]) -> Result<Program> {
        let Matrices { dtype, rows, cols: width, .. } = inputs[0];
        let layout = match self.fixed {
            Some(length) => SegmentLayout::fixed(rows, width, length),
            None => SegmentLayout::offsets(rows, width, self.segments),
        };
        let layout = if self.gathers { layout.through(inputs[2].cols) } else { layout };
        Task { reports: false, ..self.operation.task(dtype, layout)? }.program(limits)
    }

    #[cfg(feature = "cpu")]
    fn work(&self, inputs: &[Matrices]) -> Work {
        let Matrices { dtype, rows, cols, .. } = inputs[0];
        let values = cols as f64 * if self.gathers { inputs[2].cols } else { rows } as f64;
        let is_covariance = matches!(self.operation, Operation::Covariance(_));
        Work::pass(dtype, if is_covariance { values * (1.0 + cols as f64 / 4.0) } else { values })
    }

    #[cfg(feature = "cpu")]
    fn on_cpu(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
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
        }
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
        call.shapes(inputs[0].dtype(), &[inputs[0].shape()])?;
        for_reducible!(inputs[0].dtype(), T => match (Self::operation(call), inputs[0].typed::<T>()?) {
            (Operation::Value(reduction), values) => check.reduce(values, segments, reduction, first.of(name)?, second.of(name)?),
            (Operation::Row(extreme), values) => check.arg_reduce(values, segments, extreme, first.of(name)?, second.of(name)?),
            (Operation::Covariance(_), _) => unreachable!("it is no option"),
        })
    }
}

pub struct Cov;

impl Cov {
    fn options(call: &Call) -> CovarianceOptions {
        call.count("ddof").map_or_else(CovarianceOptions::new, |ddof| CovarianceOptions { ddof })
    }
}

impl Declaration for Cov {
    const INFO: Info = Info {
        name: "covariance",
        summary: "Find the mean and the covariance of each segment of rows",
        inputs: &[InputKind::Rows.named("rows"), InputKind::Segments.named("offsets")],
        options: &[OptionKind::Count
            .named("ddof", "Divide by a segment's length less this, which is 1 by default")],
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
        let found = Operation::Covariance(Self::options(call)).call(
            context,
            inputs[0],
            call.segments()?,
        )?;
        Ok(found.of(["means", "matrices"]).into())
    }
}

#[cfg(feature = "cpu")]
impl Checked for Cov {
    fn cross_check(
        _: CrossCheck,
        call: &Call,
        inputs: &[&AnyArray],
        sides: [Contender<Results>; 2],
    ) -> Result<Report> {
        call.shapes(inputs[0].dtype(), &[inputs[0].shape()])?;
        for_real!(inputs[0].dtype(), T => compare::covariance::<T>(inputs[0].typed()?, call.segments()?, &Self::options(call), sides))
    }
}
