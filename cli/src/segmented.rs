//! The subcommands that take rows and their segments.

use manymat::cross_check::CrossCheck;
use manymat::registry::Value;
use manymat::{AnyArray, Dtype, Segments};

use crate::args::Args;
use crate::backend::Runner;
use crate::error::{Error, Result};
use crate::input;
use crate::output::{Output, Sink};
use crate::preview::count;
use crate::report::Report;

pub fn run(args: &Args, sink: Sink) -> Result<Report> {
    let values = input::values(&args.paths[0], args.common.dtype)?;
    let offsets = input::offsets(&args.paths[1])?;
    let op = if let Some(Value::Word(op)) = args.call.option("op") { Some(op) } else { None };
    let values = match (op, values.dtype()) {
        (None, Dtype::I32 | Dtype::U32) => values.into_f64()?.into(),
        (Some("mean"), dtype @ (Dtype::I32 | Dtype::U32)) => {
            let why = format!("the mean is for floats, and these are {dtype}: add --dtype f64");
            return Err(Error::at(&args.paths[0], why));
        }
        _ => values,
    };
    let call = args.call.clone().with_segments(Segments::offsets(&offsets));
    let runner = Runner::new(&call, &args.common, values.dtype(), &[values.shape()]);
    let (results, place) = runner.run(&[&values])?;
    let check = runner.check(CrossCheck::new(), &[&values], &results, &place)?;

    let outputs = results.into_iter().map(|(name, array)| match array {
        // numpy's indices are int64.
        AnyArray::I32(rows) if op.is_some_and(|op| op.starts_with("arg")) => {
            Output::new(name, rows.map(|&row| i64::from(row)))
        }
        array => Output::of(name, array),
    });
    let job = format!(
        "{}{} in {}",
        op.map_or(String::new(), |op| format!("{op} of ")),
        count(offsets.len().saturating_sub(1), "segment", "segments"),
        count(values.shape()[0], "row", "rows"),
    );
    let mut report = Report::new(args.subcommand, job, values.dtype(), values.shape(), place);
    report.outputs = sink.deliver(&Vec::from_iter(outputs))?;
    report.check = check;
    Ok(report)
}
