//! Times every back end from host memory to host memory, for the table by which `auto` chooses.

use std::fmt::Write;
use std::time::{Duration, Instant};

use manymat::{
    Array, Context, EighMethod, EighOptions, ErrorKind, QrMode, Real, Reduction, Segments,
};
use manymat_vendor::cross_check::{Contender, CrossCheck, EighResults, QrResults, Report};
use manymat_vendor::{Backend, Backends};

use crate::Result;
use crate::rig::median;

const ROUTINES: [&str; 6] = ["qr", "geqrf", "eigh", "eigvalsh", "syevj", "sum"];
/// 64 and 65 stand on either side of the largest that WGSL takes.
const SIDES: [usize; 8] = [3, 8, 16, 32, 64, 65, 160, 512];
const LENGTHS: [usize; 3] = [4, 1024, 1 << 20];
/// Batches grow by this factor, up to this many values.
const GROWTH: usize = 16;
const MOST_VALUES: usize = 1 << 22;
/// A back end that takes over this many microseconds is not timed on a larger batch.
const PATIENCE: f64 = 40e3;

/// One case's input, and how to run and judge it.
struct Case<T> {
    routine: &'static str,
    input: Array<T>,
    size: usize,
}

/// The results that a case reads back.
enum Results<T> {
    Qr(QrResults<T>),
    Eigh(EighResults<T>),
    Alone(Array<T>),
}

impl<T: Real> Case<T> {
    fn options(&self) -> EighOptions {
        EighOptions::new().method(if self.routine == "syevj" {
            EighMethod::Jacobi
        } else {
            EighMethod::Auto
        })
    }

    fn run(&self, context: &Context) -> manymat::Result<Results<T>> {
        let (a, options) = (&self.input, self.options());
        Ok(match self.routine {
            "qr" => Results::Qr(QrResults::compute(context, a, QrMode::Reduced)?),
            "eigh" | "syevj" => Results::Eigh(EighResults::compute(context, a, &options)?),
            "geqrf" => Results::Alone(context.qr(a)?.r(QrMode::Reduced)?.read_blocking()?),
            "eigvalsh" => Results::Alone(context.eigvalsh(a, &options)?.values.read_blocking()?),
            _ => Results::Alone(
                context.reduce(a, Segments::fixed(self.size), Reduction::Sum)?.read_blocking()?,
            ),
        })
    }

    /// Judges some members. R and values alone are judged with the other factor of a second run.
    fn check(&self, context: &Context, results: Results<T>) -> manymat::Result<Report> {
        let (a, options, check) = (&self.input, self.options(), CrossCheck::new().sample(2));
        let qr = |results: QrResults<T>| check.qr(a, Contender::given("timed", &results), context);
        let eigh = |results: EighResults<T>| {
            check.eigh(a, &options, Contender::given("timed", &results), context)
        };
        match (results, self.routine) {
            (Results::Qr(results), _) => qr(results),
            (Results::Eigh(results), _) => eigh(results),
            (Results::Alone(r), "geqrf") => QrResults::compute(context, a, QrMode::Reduced)
                .and_then(|full| qr(QrResults::new(full.q, r, full.status))),
            (Results::Alone(values), "eigvalsh") => EighResults::compute(context, a, &options)
                .and_then(|full| eigh(EighResults::new(values, full.vectors, full.status))),
            (Results::Alone(sums), _) => check.reduce(
                a,
                Segments::fixed(self.size),
                Reduction::Sum,
                Contender::given("timed", &sums),
                context,
            ),
        }
    }

    /// The median in microseconds, or `None` if the back end refuses the case.
    fn time(&self, context: &Context) -> Result<Option<f64>> {
        let report = match self.run(context) {
            Err(why) if why.kind() == ErrorKind::Unsupported => return Ok(None),
            results => self.check(context, results?)?,
        };
        if !report.passed() {
            Err(format!("{} of {:?} on {context:?}: {report}", self.routine, self.input.shape()))?;
        }
        let (mut times, begun) = (Vec::new(), Instant::now());
        while times.is_empty() || times.len() < 9 && begun.elapsed() < Duration::from_millis(40) {
            let start = Instant::now();
            self.run(context)?;
            times.push(start.elapsed());
        }
        Ok(Some(median(times)))
    }
}

/// The table, as CSV.
pub fn table() -> Result<String> {
    let backends = Backends::new();
    let device = backends.context(Backend::Wgsl)?.device().replace(',', ";");
    let contexts: Vec<_> =
        Backend::ALL.iter().map(|&backend| backends.context(backend).ok()).collect();
    let mut csv =
        "device,threads,routine,dtype,size,batch,wgsl_us,cuda_us,rocm_us,cpu_us\n".to_owned();
    for routine in ROUTINES {
        let sizes = match routine {
            "sum" => &LENGTHS[..],
            // Up to 32 a side it is the same as eigh.
            "syevj" => &SIDES[4..],
            _ => &SIDES,
        };
        for &size in sizes {
            for line in
                [series::<f32>(routine, size, &contexts)?, series::<f64>(routine, size, &contexts)?]
                    .concat()
            {
                println!("{line}");
                writeln!(csv, "{device},{},{line}", rayon::current_num_threads())?;
            }
        }
    }
    Ok(csv)
}

/// One routine and size, on growing batches, for as long as there is a choice to make.
fn series<T: Real>(
    routine: &'static str,
    size: usize,
    contexts: &[Option<Context>],
) -> Result<Vec<String>> {
    let (mut contexts, mut lines, mut rng) =
        (contexts.to_vec(), Vec::new(), fastrand::Rng::with_seed(1));
    let (mut batch, len) = (1, if routine == "sum" { size } else { size * size });
    while batch * len <= MOST_VALUES && contexts.iter().flatten().count() > 1 {
        let shape = if routine == "sum" { vec![batch * size] } else { vec![batch, size, size] };
        let input = Array::new(
            shape,
            (0..batch * len).map(|_| T::from_f64(2.0 * rng.f64() - 1.0)).collect(),
        )?;
        let (case, mut line) =
            (Case { routine, input, size }, format!("{routine},{},{size},{batch}", T::DTYPE));
        for slot in &mut contexts {
            let time = slot.as_ref().map(|context| case.time(context)).transpose()?.flatten();
            write!(line, ",{}", time.map_or(String::new(), |time| format!("{time:.0}")))?;
            slot.take_if(|_| time.is_none_or(|time| time > PATIENCE));
        }
        lines.push(line);
        batch *= GROWTH;
    }
    Ok(lines)
}
