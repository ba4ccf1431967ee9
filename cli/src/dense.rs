//! What every dense subcommand does: it streams a batch through a routine, and sums up the chunks.

use std::ops::Range;
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use manymat::backend::broadcast;
use manymat::cross_check::CrossCheck;
use manymat::registry::{Call, InputKind, Results};
use manymat::{AnyArray, Dtype};

use crate::args::{Args, Common, STATUS};
use crate::backend::Runner;
use crate::convergence::Convergence;
use crate::error::{Error, Result};
use crate::input_file::InputFile;
use crate::output::{Output, Sink};
use crate::preview::count;
use crate::report::Report;
use crate::{chunks, console, input, symmetry};

/// Some members of each input, or all of one that has a single member.
struct Chunk {
    members: Range<usize>,
    arrays: Vec<Arc<AnyArray>>,
}

impl Chunk {
    fn arrays(&self) -> Vec<&AnyArray> {
        self.arrays.iter().map(Arc::as_ref).collect()
    }
}

pub fn run(args: &Args, mut sink: Sink) -> Result<Report> {
    let (call, common, mut files) = (&args.call, &args.common, InputFile::all(args)?);
    let dtype =
        input::common_dtype(&Vec::from_iter(files.iter().map(|file| file.dtype)), common.dtype);
    let dims = files.iter().try_fold(Vec::new(), |dims, file| {
        broadcast(&dims, file.dims()).map_err(|why| Error::at(file.path, why))
    })?;
    let vectors = call.takes_vectors() && files[files.len() - 1].holds_vectors;
    let diagonal = call.info().inputs.iter().position(|input| input.kind == InputKind::Diagonal);
    let a = &files[diagonal.unwrap_or(0)];
    let (path, shape, [rows, cols]) =
        (a.path, a.shape.clone(), diagonal.map_or(a.matrix(), |_| [a.matrix()[0]; 2]));
    // Members of an A that is broadcast are counted as in the results.
    let counted = if a.is_single() { shape.clone() } else { [&dims[..], &a.matrix()].concat() };
    let (batch, a_is_shared) = (dims.iter().product::<usize>(), a.is_single());
    let has_all = a.dims().iter().product::<usize>() == batch;
    let job =
        format!("{} of {rows}×{cols}", count(a.dims().iter().product(), "matrix", "matrices"));
    let job = if !has_all { format!("{job}, for a batch of {batch}") } else { job };

    // The first chunk settles the back end, if the one that was chosen for the batch cannot run it.
    let mut chunks =
        read(&if common.check { call.complete() } else { call.clone() }, dtype, &dims, &mut files)?;
    let first = chunks.next().expect("even an empty batch has a chunk")?;
    let whole = Vec::from_iter(first.arrays().iter().map(|array| {
        let members = if array.shape()[0] == first.members.len() { batch } else { 1 };
        [&[members], &array.shape()[1..]].concat()
    }));
    let runner = Runner::new(call, common, dtype, &Vec::from_iter(whole.iter().map(Vec::as_slice)));
    let bar = progress_bar(batch, first.members.len());
    let (results, place) = runner.run(&first.arrays())?;

    let compute = |(chunk, results): (Chunk, Option<Results>)| {
        let (arrays, first) = (chunk.arrays(), chunk.members.start);
        let results = results.map_or_else(|| runner.compute(&place.context, &arrays), Ok)?;
        let triangle = call.hermitian_triangle().filter(|_| first == 0 || !a_is_shared);
        let warning =
            triangle.and_then(|read| symmetry::warning((path, &counted), first, arrays[0], read));
        let check = match share(common, batch, &chunk.members) {
            0 => None,
            share => runner.check(CrossCheck::new().sample(share), &arrays, &results, &place)?,
        };
        Ok((first, results, check, warning))
    };
    let mut report = Report::new(args.subcommand, job, dtype, &shape, place.clone());
    let mut warned = false;
    let take = |(first, mut results, check, warning): (_, Results, _, Option<String>)| {
        if let Some(warning) = warning.filter(|_| !warned) {
            bar.suspend(|| console::tell("warning", &warning));
            warned = true;
        }
        report.add_chunk(first, check, Convergence::take(&mut results)?);
        let status = results[STATUS].typed()?.data();
        report.failures.get_or_insert_default().add(status, &dims, call.info().cause);
        bar.inc(status.len() as u64);
        let asked = results
            .into_iter()
            .filter(|(name, _)| call.results().any(|result| result.name == *name));
        sink.append(&Vec::from_iter(
            asked.map(|(name, array)| Output::of(name, array).part_of(&dims, vectors)),
        ))
    };
    let later = chunks.map(|chunk| Ok((chunk?, None)));
    chunks::overlap([Ok((first, Some(results)))].into_iter().chain(later), compute, take)?;
    report.outputs = sink.finish()?;
    files.iter().for_each(|file| input::warn_of_rounding(file.path, file.rounded, common.dtype));
    Ok(report)
}

fn read<'a, 'f>(
    call: &Call,
    dtype: Dtype,
    dims: &'a [usize],
    files: &'a mut [InputFile<'f>],
) -> Result<impl Iterator<Item = Result<Chunk>> + Send + use<'a, 'f>> {
    let shapes = Vec::from_iter(files.iter().map(InputFile::matrix));
    let bytes = |dtype: Dtype, shape: &[usize]| {
        shape.iter().fold(dtype.size(), |all, &len| all.saturating_mul(len))
    };
    let results =
        call.shapes(dtype, &Vec::from_iter(shapes.iter().map(|shape| &shape[..])))?.into_values();
    let (mut each, mut once) = (
        results.iter().map(|(dtype, shape)| bytes(*dtype, shape)).fold(0, usize::saturating_add),
        0,
    );
    let mut singles = Vec::new();
    for file in &mut *files {
        let total = if file.is_single() { &mut once } else { &mut each };
        *total = total.saturating_add(bytes(dtype, &file.matrix()));
        singles
            .push(file.is_single().then(|| file.take(dtype, 0..1, &[]).map(Arc::new)).transpose()?);
    }
    Ok(chunks::cut(dims.iter().product(), each, once).map(move |members| {
        let arrays = files.iter_mut().zip(&singles).map(|(file, single)| match single {
            Some(single) => Ok(Arc::clone(single)),
            None => file.take(dtype, members.clone(), dims).map(Arc::new),
        });
        Ok(Chunk { arrays: arrays.collect::<Result<_>>()?, members })
    }))
}

/// How many of these members are checked: their share of the sample, which the first chunk begins.
fn share(common: &Common, batch: usize, members: &Range<usize>) -> usize {
    let sample = common.sample.map_or(batch, |sample| sample.get().min(batch));
    let before = |at: usize| (at as u128 * sample as u128).div_ceil(batch.max(1) as u128) as usize;
    if batch == 0 { 1 } else { before(members.end) - before(members.start) }
}

/// It shows only on a terminal, and for a batch of several chunks.
fn progress_bar(batch: usize, chunk: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len}, {eta} left");
    let bar = if chunk < batch { ProgressBar::new(batch as u64) } else { ProgressBar::hidden() };
    bar.with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear)
}
