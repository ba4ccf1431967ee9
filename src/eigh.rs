//! `manymat eigh`

use manymat::{Array, EighMethod, EighOptions, Real, Spectrum, SymmetricEigen, Triangle};
use manymat_vendor::Job;
use manymat_vendor::cross_check::{Contender, EighResults};

use crate::args::{self, Method};
use crate::backend::Runner;
use crate::console;
use crate::error::Result;
use crate::input::{self, Matrices};
use crate::output::{Number, Output};
use crate::preview::position;
use crate::report::Report;

/// Mirrored entries that differ by this share of the largest are past any rounding, even f32's.
const CLEAR_ASYMMETRY: f64 = 1e-4;

pub fn run(args: &args::Eigh) -> Result<Report> {
    match input::matrices(&args.a, args.common.dtype)? {
        Matrices::F32(a) => decompose(&a, args),
        Matrices::F64(a) => decompose(&a, args),
    }
}

fn decompose<T: Real + Number>(a: &Array<T>, args: &args::Eigh) -> Result<Report> {
    let n = match *a.shape() {
        [.., rows, cols] if rows == cols => rows,
        _ => return Err(input::wrong_shape(&args.a, "square matrices", a.shape())),
    };
    warn_if_unsymmetric(a, n, args);
    let triangle = if args.upper { Triangle::Upper } else { Triangle::Lower };
    let options = options(args).triangle(triangle);

    let job = if args.values_only { Job::eigvalsh } else { Job::eigh };
    let runner = Runner::new(&args.common, job(T::DTYPE, a.shape(), &options));
    let (found, place) = runner.run(|context| {
        let a = context.upload(a)?;
        let (values, vectors, status, sweeps, residuals) = if args.values_only {
            let Spectrum { values, status, sweeps, residuals, .. } =
                context.eigvalsh(&a, &options)?;
            // The check judges these very values, with the vectors of a second run.
            let second = args.common.check.then(|| context.eigh(&a, &options)).transpose()?;
            (values, second.map(|eigen| eigen.vectors), status, sweeps, residuals)
        } else {
            let SymmetricEigen { values, vectors, status, sweeps, residuals, .. } =
                context.eigh(&a, &options)?;
            (values, Some(vectors), status, sweeps, residuals)
        };
        let vectors = vectors.map(|vectors| vectors.read_blocking()).transpose()?;
        let sweeps = sweeps.read_blocking()?.into_data().into_iter().max().unwrap_or(0);
        let residual = largest(residuals.read_blocking()?.data());
        Ok((values.read_blocking()?, vectors, status.read_blocking()?, (sweeps, residual)))
    })?;
    let (values, vectors, status, convergence) = found;
    let (values, vectors, status, verdict) = match vectors {
        Some(vectors) => {
            let results = EighResults::new(values, vectors, status);
            let ours = || Contender::given(place.backend.name(), &results);
            let verdict =
                runner.check(&place, |check, other| check.eigh(a, &options, ours(), other))?;
            (
                results.values,
                (!args.values_only).then_some(results.vectors),
                results.status,
                verdict,
            )
        }
        None => (values, None, status, None),
    };

    let vectors = vectors.map(|vectors| Output::new("vectors", vectors));
    let results = [Output::new("values", values)].into_iter().chain(vectors);
    let mut report = Report::dense("eigh", T::DTYPE, a.shape(), place, results, status);
    report.convergence = Some(convergence);
    report.verdict = verdict;
    Ok(report)
}

fn options(args: &args::Eigh) -> EighOptions {
    let options = EighOptions::new().method(match args.method {
        Method::Auto => EighMethod::Auto,
        Method::Jacobi => EighMethod::Jacobi,
    });
    let options = args.tol.map_or(options, |tolerance| options.tolerance(tolerance));
    args.max_sweeps.map_or(options, |limit| options.max_sweeps(limit))
}

/// The largest finite magnitude.
fn largest<T: Real>(values: &[T]) -> f64 {
    values.iter().map(|&x| x.into().abs()).filter(|x| x.is_finite()).fold(0.0, f64::max)
}

fn warn_if_unsymmetric<T: Real>(a: &Array<T>, n: usize, args: &args::Eigh) {
    let mut members = a.data().chunks((n * n).max(1)).enumerate();
    let found = members.find_map(|(member, entries)| {
        let limit = CLEAR_ASYMMETRY * largest(entries);
        let entry = |i: usize, j: usize| -> f64 { entries[i * n + j].into() };
        let mut pairs = (0..n).flat_map(|i| (0..i).map(move |j| (i, j)));
        let (i, j) = pairs.find(|&(i, j)| (entry(i, j) - entry(j, i)).abs() > limit)?;
        Some([i * n + j, j * n + i].map(|at| member * n * n + at))
    });
    if let Some(pair) = found {
        let [lower, upper] =
            pair.map(|at| format!("{:?} is {:?}", position(a.shape(), at), a.data()[at]));
        let (file, read) = (args.a.display(), if args.upper { "upper" } else { "lower" });
        let warning = format!(
            "{file} is not symmetric: entry {lower}, but {upper}; only the {read} triangle is read"
        );
        console::tell("warning", &warning);
    }
}
