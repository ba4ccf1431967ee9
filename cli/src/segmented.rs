//! The subcommands that take rows and their segments.

use std::path::PathBuf;

use manymat::cross_check::CrossCheck;
use manymat::registry::{InputKind, Value};
use manymat::{AnyArray, Dtype, Segments};

use crate::args::{Args, STATUS};
use crate::backend::Runner;
use crate::error::{Error, Result};
use crate::input;
use crate::output::{Output, Sink};
use crate::preview::{count, position};
use crate::report::Report;

pub fn run(args: &Args, sink: Sink) -> Result<Report> {
    let op = if let Some(Value::Word(op)) = args.call.option("op") { Some(op) } else { None };
    let (mut arrays, mut offsets) = (Vec::new(), Vec::new());
    for (path, input) in args.paths.iter().zip(args.call.info().inputs) {
        if input.kind == InputKind::Segments {
            offsets = input::offsets(path, &args.common)?;
            continue;
        }
        let values = input::values(path, &args.common)?;
        arrays.push((
            path,
            match (op, values.dtype(), values.shape()) {
                (Some("mean"), dtype @ (Dtype::I32 | Dtype::U32), _) => {
                    let why =
                        format!("the mean is for floats, and these are {dtype}: add --dtype f64");
                    return Err(Error::at(path, why));
                }
                // Weights in text are a row or a column.
                (.., &[len, 1] | &[1, len]) if input.is_optional => input::reshaped(values, &[len]),
                _ => values,
            },
        ));
    }
    let dtypes = Vec::from_iter(arrays.iter().map(|(_, array)| array.dtype()));
    let dtype =
        if op.is_some() { dtypes[0] } else { input::common_dtype(&dtypes, args.common.dtype) };
    let convert = |(path, array): (&PathBuf, AnyArray)| {
        let shape = array.shape().to_vec();
        if array.dtype() == dtype {
            Ok(array)
        } else {
            input::convert(array, dtype, path, |at| position(&shape, at))
        }
    };
    let arrays = arrays.into_iter().map(convert).collect::<Result<Vec<_>>>()?;
    let (inputs, values) = (Vec::from_iter(&arrays), &arrays[0]);
    let call = args.call.clone().with_segments(Segments::offsets(&offsets));
    let runner = Runner::new(
        &call,
        &args.common,
        dtype,
        &Vec::from_iter(arrays.iter().map(AnyArray::shape)),
    );
    let (results, place) = runner.run(&inputs)?;
    let check = runner.check(CrossCheck::new(), &inputs, &results, &place)?;
    let status = results.get(STATUS).map(|status| status.typed::<i32>().cloned()).transpose()?;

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
    if let Some(status) = status {
        report.failures.get_or_insert_default().add(
            status.data(),
            status.shape(),
            call.info().cause,
        );
    }
    Ok(report)
}
