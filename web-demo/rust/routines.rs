//! The table of routines. Each is named as in the command, as are its options and results.

use manymat::{Context, CovarianceOptions, EighMethod, EighOptions, Extreme, QrMode, Reduction};

use crate::arguments::Arguments;
use crate::array::C64;
use crate::error::{Result, error};
use crate::tensor::{Float, Handle, with_tensor};
use crate::{solvers, sparse, two_sided};

/// Queues a routine's work, and names its results. It runs again if a kernel had to be compiled.
pub type Work = Box<dyn Fn(&Context) -> manymat::Result<Vec<(&'static str, Handle)>>>;

/// Takes a routine's arguments.
type Routine = fn(&mut Arguments) -> Result<Work>;

/// A routine in the type of its first argument.
macro_rules! dense {
    ($($path:ident)::+) => {
        |arguments| match arguments.is_complex() {
            true => $($path)::+::<C64>(arguments),
            false => $($path)::+::<f32>(arguments),
        }
    };
}

pub const ROUTINES: &[(&str, Routine)] = &[
    ("upload", upload),
    ("qr", dense!(qr)),
    ("eigh", dense!(eigh)),
    ("svd", dense!(two_sided::svd)),
    ("tridiagonal", dense!(two_sided::tridiagonal)),
    ("bidiagonal", dense!(two_sided::bidiagonal)),
    ("cholesky", dense!(solvers::cholesky)),
    ("lu", dense!(solvers::lu)),
    ("factor", dense!(solvers::factor)),
    ("solve", dense!(solvers::solve)),
    ("solveSpd", dense!(solvers::solve_spd)),
    ("solveTriangular", dense!(solvers::solve_triangular)),
    ("lstsq", dense!(solvers::lstsq)),
    ("inv", dense!(solvers::inv)),
    ("det", dense!(solvers::det)),
    ("matmul", dense!(solvers::matmul)),
    ("sparse", sparse::sparse),
    ("spmm", sparse::spmm),
    ("reduce", reduce),
    ("covariance", covariance),
];

fn upload(arguments: &mut Arguments) -> Result<Work> {
    let array = arguments.array("array")?;
    Ok(Box::new(move |context| {
        Ok(vec![("array", with_tensor!(&array, array => context.upload(array)?.into()))])
    }))
}

fn qr<T: Float>(arguments: &mut Arguments) -> Result<Work> {
    let a = arguments.floats::<T>("a")?;
    let modes = [
        ("reduced", (QrMode::Reduced, true)),
        ("complete", (QrMode::Complete, true)),
        ("r", (QrMode::Reduced, false)),
    ];
    let (mode, with_q) = arguments.choice("mode", &modes)?.unwrap_or(modes[0].1);
    Ok(Box::new(move |context| {
        let qr = context.qr(&a)?;
        let q = with_q.then(|| qr.q(mode)).transpose()?.map(|q| ("q", q.matrices.into()));
        let others = [("r", qr.r(mode)?.into()), ("status", qr.status().clone().into())];
        Ok(q.into_iter().chain(others).collect())
    }))
}

fn eigh<T: Float>(arguments: &mut Arguments) -> Result<Work> {
    let a = arguments.floats::<T>("a")?;
    let values_only = arguments.flag("valuesOnly")?;
    let triangle = arguments.triangle()?;
    let methods = [("auto", EighMethod::Auto), ("jacobi", EighMethod::Jacobi)];
    let method = arguments.choice("method", &methods)?.unwrap_or_default();
    let options = EighOptions::new().triangle(triangle).method(method);
    let options = arguments.number("tol")?.map_or(options, |tol| options.tolerance(tol));
    let options = arguments.count("maxSweeps")?.map_or(options, |most| options.max_sweeps(most));
    Ok(Box::new(move |context| {
        if values_only {
            let spectrum = context.eigvalsh(&a, &options)?;
            return Ok(vec![
                ("values", spectrum.values.into()),
                ("status", spectrum.status.into()),
            ]);
        }
        let eigen = context.eigh(&a, &options)?;
        Ok(vec![
            ("values", eigen.values.into()),
            ("vectors", eigen.vectors.into()),
            ("status", eigen.status.into()),
        ])
    }))
}

fn reduce(arguments: &mut Arguments) -> Result<Work> {
    #[derive(Clone, Copy)]
    enum Op {
        Value(Reduction),
        Row(Extreme),
    }
    let (values, cut) = (arguments.array("values")?, arguments.cut()?);
    let ops = [
        ("sum", Op::Value(Reduction::Sum)),
        ("prod", Op::Value(Reduction::Prod)),
        ("min", Op::Value(Reduction::Min)),
        ("max", Op::Value(Reduction::Max)),
        ("mean", Op::Value(Reduction::Mean)),
        ("argmin", Op::Row(Extreme::Min)),
        ("argmax", Op::Row(Extreme::Max)),
    ];
    let op = (arguments.choice("op", &ops)?)
        .ok_or_else(|| error!(Input, "reduce needs the option op, as in {{ op: \"sum\" }}"))?;
    Ok(Box::new(move |context| {
        let result = with_tensor!(&values, values => match op {
            Op::Value(reduction) => context.reduce(values, cut.segments(), reduction)?.into(),
            Op::Row(extreme) => context.arg_reduce(values, cut.segments(), extreme)?.into(),
        });
        Ok(vec![("result", result)])
    }))
}

fn covariance(arguments: &mut Arguments) -> Result<Work> {
    let (rows, cut) = (arguments.floats::<f32>("rows")?, arguments.cut()?);
    let options = CovarianceOptions::new();
    let options = arguments.count("ddof")?.map_or(options, |ddof| options.ddof(ddof));
    Ok(Box::new(move |context| {
        let found = context.covariance(&rows, cut.segments(), &options)?;
        Ok(vec![("means", found.means.into()), ("matrices", found.matrices.into())])
    }))
}
