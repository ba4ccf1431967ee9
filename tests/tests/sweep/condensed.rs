//! The subjects for the reductions to a band, and for the eigensolver and the SVD that follow them.

use manymat::{Context, EighOptions, Real, Triangle, check};
use manymat_tests::{C64, assert_close, read, wide};

use crate::solvers::subject;
use crate::subjects::Subject;

pub fn all() -> Vec<Subject> {
    vec![
        spectra::<f64>(9).with(&[("iterate", 1), ("phase", 8)]).large(),
        spectra::<f32>(14).with(&[("side", 0)]).large(),
        spectra::<f32>(14).with(&[("side", 0), ("divide", 1)]).large(),
        spectra::<f32>(4).with(&[("iterate", 1), ("serial", 0), ("lanes", 4)]),
        spectra::<f32>(4).with(&[("iterate", 1), ("serial", 0), ("lanes", 4), ("stages", 1)]),
        // The log is full after a few sweeps.
        spectra::<f32>(9).with(&[("iterate", 1), ("stages", 1), ("page", 32), ("room", 1)]).large(),
        bands::<f32>(4).with(&[("lanes", 4)]),
        spectra::<f32>(2),
        complex_spectra(9).with(&[("iterate", 1)]).large(),
    ]
}

fn spectra<T: Real>(n: usize) -> Subject {
    subject::<T>(
        "eigh and SVD",
        n,
        |context, a, _| {
            let (eigen, svd) =
                (context.eigh(a, &EighOptions::new()).unwrap(), context.svd(a).unwrap());
            vec![eigen.values, eigen.vectors, svd.u, svd.values, svd.vh]
        },
        |a, _, results| {
            let [values, vectors, u, singular, vh] = results else { unreachable!() };
            let eigh = check::eigh(a, Triangle::Lower, values, vectors).unwrap();
            [eigh, check::svd(a, u, singular, vh).unwrap()].concat()
        },
    )
}

/// Its results are the vectors. The CPU's values must fit them.
fn complex_spectra(n: usize) -> Subject {
    subject::<C64>(
        "eigh and SVD",
        n,
        |context, a, _| {
            let svd = context.svd(a).unwrap();
            vec![context.eigh(a, &EighOptions::new()).unwrap().vectors, svd.u, svd.vh]
        },
        |a, _, results| {
            let (cpu, [vectors, u, vh]) = (Context::cpu(), results) else { unreachable!() };
            let values = read(&cpu.eigvalsh(a, &EighOptions::new()).unwrap().values);
            let singular = read(&cpu.svdvals(a).unwrap().values);
            let eigh = check::eigh(a, Triangle::Lower, &values, vectors).unwrap();
            [eigh, check::svd(a, u, &singular, vh).unwrap()].concat()
        },
    )
}

/// Both reductions keep the sum of the squares.
fn bands<T: Real>(n: usize) -> Subject {
    subject::<T>(
        "reductions to a band",
        n,
        |context, a, _| {
            let (t, b) =
                (context.tridiagonal(a, Triangle::Lower).unwrap(), context.bidiagonal(a).unwrap());
            [t.diagonal(), t.off_diagonal(), b.diagonal(), b.off_diagonal(), t.packed(), b.packed()]
                .map(Clone::clone)
                .into()
        },
        |a, _, results| {
            let (members, n) = (a.shape()[0], a.shape()[1]);
            let squares = |x| {
                let x: Vec<f64> = wide(x);
                Vec::from_iter(
                    x.chunks(x.len() / members).map(|x| x.iter().map(|x| x * x).sum::<f64>()),
                )
            };
            for (band, weight) in results.chunks(2).zip([2.0, 1.0]) {
                let parts = squares(&band[0]).into_iter().zip(squares(&band[1])).zip(squares(a));
                let shares = Vec::from_iter(parts.map(|((d, e), whole)| (d + weight * e) / whole));
                assert_close(&shares, &vec![1.0; members], 4.0 * n as f64 * T::EPSILON, "squares");
            }
            Vec::new()
        },
    )
}
