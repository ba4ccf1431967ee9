//! `manymat reduce`

use manymat::io::AnyArray;
use manymat::{Array, Context, Dtype, Element, Extreme, Reduction, Segments};

use crate::args::{self, Common, Op};
use crate::backend::{self, Place};
use crate::error::{Error, Result};
use crate::input;
use crate::output::{Number, Output};
use crate::preview::count;
use crate::report::Report;
use crate::verdict::{Verdict, rounding_bound};

pub fn run(args: &args::Reduce) -> Result<Report> {
    let values = input::values(&args.values, args.common.dtype)?;
    let offsets = input::offsets(&args.offsets)?;
    match values {
        AnyArray::F32(values) => reduce(&values, &offsets, args),
        AnyArray::I32(values) => reduce(&values, &offsets, args),
        AnyArray::U32(values) => reduce(&values, &offsets, args),
        other => reduce(&other.into_f64()?, &offsets, args),
    }
}

fn reduce<T: Element + Number + Into<f64>>(
    values: &Array<T>,
    offsets: &[u32],
    args: &args::Reduce,
) -> Result<Report> {
    if args.op == Op::Mean && matches!(T::DTYPE, Dtype::I32 | Dtype::U32) {
        let why = format!("the mean is for floats, and these are {}: add --dtype f64", T::DTYPE);
        return Err(Error::at(&args.values, why));
    }
    let (segments, width) = (Segments::offsets(offsets), values.shape().get(1).map_or(1, |&k| k));
    let of_values = |reduction| {
        let job = |context: &Context| context.reduce(values, segments, reduction)?.read_blocking();
        let bound = |at: usize, expected| {
            let (segment, column) = (at / width, at % width);
            let rows = offsets[segment] as usize..offsets[segment + 1] as usize;
            let value = |row: usize| values.data()[row * width + column].into();
            rounding_bound(reduction, T::DTYPE, rows, value, expected)
        };
        let (result, place, verdict) = compute(&args.common, job, bound)?;
        Result::Ok((Output::new("result", result), place, verdict))
    };
    let of_indices = |extreme| {
        let job =
            |context: &Context| context.arg_reduce(values, segments, extreme)?.read_blocking();
        let (rows, place, verdict) = compute(&args.common, job, |_, _| 0.0)?;
        // numpy's indices are int64.
        Ok((Output::new("result", rows.map(|&row| i64::from(row))), place, verdict))
    };
    let (output, place, verdict) = match args.op {
        Op::Sum => of_values(Reduction::Sum),
        Op::Prod => of_values(Reduction::Prod),
        Op::Min => of_values(Reduction::Min),
        Op::Max => of_values(Reduction::Max),
        Op::Mean => of_values(Reduction::Mean),
        Op::Argmin => of_indices(Extreme::Min),
        Op::Argmax => of_indices(Extreme::Max),
    }?;
    let job = format!(
        "{} of {} in {}",
        format!("{:?}", args.op).to_lowercase(),
        count(offsets.len() - 1, "segment", "segments"),
        count(values.shape()[0], "row", "rows"),
    );
    let mut report = Report::new("reduce", job, T::DTYPE, values.shape(), place);
    report.outputs.push(output);
    report.verdict = verdict;
    Ok(report)
}

/// Runs a job, and for `--check` runs it again on the CPU.
fn compute<U: Copy + Into<f64>>(
    common: &Common,
    job: impl Fn(&Context) -> manymat::Result<Array<U>>,
    bound: impl Fn(usize, f64) -> f64,
) -> Result<(Array<U>, Place, Option<Verdict>)> {
    let (result, place) = backend::run(common.backend, &job)?;
    let expected = common.check.then(|| job(&Context::cpu())).transpose()?;
    let verdict = expected.map(|expected| Verdict::of_comparison(&result, &expected, bound));
    Ok((result, place, verdict))
}
