//! The subcommands that take a sparse matrix and a dense one.

use manymat::cross_check::CrossCheck;
use manymat::io::{self, Entries};
use manymat::{Array, Pattern};

use crate::args::Args;
use crate::backend::Runner;
use crate::error::{Error, Result};
use crate::input;
use crate::output::{Output, Sink};
use crate::preview::{count, position, tuple};
use crate::report::Report;

pub fn run(args: &Args, sink: Sink) -> Result<Report> {
    let (a_path, b_path, precision) = (&args.paths[0], &args.paths[1], args.common.dtype);
    let bytes = crate::npz::bytes(a_path)?;
    let a = io::read_sparse(&bytes).map_err(|why| Error::reading(a_path, why))?;
    drop(bytes);
    input::warn_of_rounding(a_path, a.rounded, precision);
    let b = input::values(b_path, &args.common)?;
    let dtype = input::common_dtype(&[a.dtype, b.dtype()], precision);

    let Entries { shape: [m, n], rows, columns, values, .. } = a;
    let (entries, locate) =
        (values.len(), |at: usize| vec![rows[at] as usize, columns[at] as usize]);
    let values = input::convert(Array::new([entries], values)?.into(), dtype, a_path, locate)?;
    let (shape, rows, columns, which) = match args.transposes_sparse {
        true => ([n, m], columns, rows, "transposed "),
        false => ([m, n], rows, columns, ""),
    };
    let b_shape = b.shape().to_vec();
    if b_shape[0] != shape[1] {
        let expected = format!("{} rows for the {which}{m}×{n} matrix", shape[1]);
        return Err(input::wrong_shape(b_path, &expected, &b_shape));
    }
    let b = input::convert(b, dtype, b_path, |at| position(&b_shape, at))?;
    let pattern = Pattern::from_triplets(shape, &rows, &columns)?;
    drop((rows, columns));

    let (call, inputs) = (args.call.clone().with_pattern(&pattern), [&values, &b]);
    let runner = Runner::new(&call, &args.common, b.dtype(), &[values.shape(), b.shape()]);
    let (results, place) = runner.run(&inputs)?;
    let check = runner.check(CrossCheck::new(), &inputs, &results, &place)?;
    let entries = count(entries, "entry", "entries");
    let job = format!("a {which}{m}×{n} matrix of {entries} times {}", tuple(&b_shape));
    let mut report = Report::new(args.subcommand, job, dtype, &[m, n], place);
    report.outputs = sink.deliver(&Vec::from_iter(
        results.into_iter().map(|(name, array)| Output::of(name, array)),
    ))?;
    report.check = check;
    Ok(report)
}
