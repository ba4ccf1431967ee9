//! Cases for the general eigenproblem, functions of matrices, rotations, tridiagonal systems, norms and broadcasts.
//! Each kernel that has several forms runs in each: one lane a member, several in workgroup memory, and in storage.

use manymat::cross_check::CrossCheck;
use manymat::{AnyArray, Array, Context, Dtype, Scalar, Segments, routines};
use manymat_tests::*;

use crate::emulator::{CUDA, Case, SCALARS, TARGETS, target};
use crate::typed;

const SHARED: &[(&str, u32)] = &[("serial", 0)];
const STORED: &[(&str, u32)] = &[("serial", 0), ("storage", 1), ("size", 3)];

fn with_nan<T: Scalar>(a: &Array<T>) -> Array<T> {
    changed(a, |entries| entries[entries.len() - 1] = T::narrow(f64::NAN.into()))
}

fn squares<T: Scalar>(context: &Context, n: usize) {
    let a = with_nan(&nonsymmetric::<T>(21, n, 1));
    for name in ["eig", "eig values_only=true", "schur", "expm", "qr_pivoted", "polar"] {
        // Huge members would take a thousand squarings.
        let moderate =
            changed(&a, |entries| entries[6 * n * n..7 * n * n].fill(T::narrow(200.0.into())));
        assert_agrees(context, &call(name), &[if name == "expm" { &moderate } else { &a }]);
    }
}

fn hermitian<T: Scalar>(context: &Context, n: usize) {
    let (a, b) = (with_nan(&symmetric::<T>(13, n, 1)), positive_definite::<T>(13, n, 2));
    let b = changed(&b, |b| b[0] = T::narrow((-1.0).into()));
    for name in ["sqrtm", "logm", "expm_hermitian", "powm exponent=3"] {
        assert_agrees(context, &call(name), &[&a]);
    }
    assert_agrees(context, &call("eigh_generalized"), &[&a, &b]);
}

fn systems<T: Scalar>(context: &Context, [n, p]: [usize; 2]) {
    let [lower, diagonal, upper] =
        [(n - 1, 1), (n, 2), (n - 1, 3)].map(|(len, seed)| random::<T>(&[35, len, 1], seed));
    let diagonal = changed(&diagonal, |entries| entries[..n].fill(T::narrow(0.0.into())));
    // The last member but one has a solution that overflows.
    let b = changed(&random::<T>(&[35, n, p], 4), |b| {
        b[33 * n * p..34 * n * p].fill(T::narrow((0.9 * T::DTYPE.range().1).into()))
    });
    assert_agrees(context, &call("solve_tridiagonal"), &[&lower, &diagonal, &upper, &with_nan(&b)]);
}

fn point_sets(context: &Context, dtype: Dtype, [m, d]: [usize; 2]) {
    let passes = |call, inputs: &[AnyArray]| {
        let report = CrossCheck::new()
            .call(&call, &Vec::from_iter(inputs), context, &Context::cpu())
            .unwrap();
        assert!(report.passed(), "{call}: {report}");
    };
    let inputs = call("kabsch").samples(dtype, 35, [m, d, 0]).unwrap();
    passes(call("kabsch"), &inputs);
    passes(call("kabsch"), &inputs[..2]);
    let rows = [vec![35 * m, d], vec![35 * m, d], vec![35 * m]].into_iter().zip(inputs);
    let rows = Vec::from_iter(rows.map(|(shape, own)| manymat::with_array!(own, own => Array::new(shape, own.into_data()).unwrap().into())));
    let (offsets, indices) = ([0, 0, 1, 4, 35 * m as u32], [5, 3, 0, 34, 34, 7]);
    passes(call("kabsch_segments").with_segments(Segments::offsets(&offsets)), &rows);
    passes(call("kabsch_segments").with_segments(Segments::fixed(3).through(&indices)), &rows[..2]);
}

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add =
        |name: String, knobs: &[(&str, u32)], calls: Box<dyn Fn(&Context) + Send + Sync>| {
            cases.push(Case::new(
                format!("{name} with {knobs:?}"),
                target(TARGETS[0], knobs),
                move |device| calls(&device.context()),
            ));
        };
    for scalar in SCALARS {
        for (n, knobs) in [(3, &[][..]), (5, STORED), (6, SHARED)] {
            add(
                format!("squares of {scalar:?} {n}"),
                knobs,
                Box::new(move |context| typed!(scalar, squares::<T>(context, n))),
            );
        }
        for knobs in [&[][..], SHARED] {
            add(
                format!("Hermitian matrices of {scalar:?}"),
                knobs,
                Box::new(move |context| typed!(scalar, hermitian::<T>(context, 3))),
            );
        }
        for (shape, knobs) in [
            ([1, 1], &[][..]),
            ([24, 2], CUDA),
            ([5, 1], SHARED),
            ([37, 2], &[("serial", 0), ("run", 3)]),
        ] {
            add(
                format!("systems of {scalar:?} {shape:?}"),
                knobs,
                Box::new(move |context| typed!(scalar, systems::<T>(context, shape))),
            );
        }
    }
    add(
        "a power that overflows".into(),
        &[],
        Box::new(|context| {
            assert_agrees(
                context,
                &call("matrix_power exponent=3"),
                &[&array::<f32>(&[2, 1, 1], [1e15, 2.0])],
            );
        }),
    );
    for knobs in [&[][..], SHARED, STORED] {
        // Balancing ruins its vectors, so it is solved twice.
        let a = array::<f32>(&[3, 3], [-2., 2., -2., 1e-18, -2., 2., 0., -1e-18, 0.]);
        add(
            "a nearly triangular matrix".into(),
            knobs,
            Box::new(move |context| _ = assert_agrees(context, &call("eig"), &[&a])),
        );
    }
    add("squares".into(), CUDA, Box::new(|context| squares::<f32>(context, 9)));
    for (dtype, shape) in [(Dtype::F32, [4, 3]), (Dtype::F64, [3, 2]), (Dtype::F32, [70, 3])] {
        add(
            format!("point sets of {dtype} {shape:?}"),
            &[],
            Box::new(move |context| point_sets(context, dtype, shape)),
        );
    }
    for (name, [m, n]) in [("norm", [600, 2]), ("norm ord=-inf", [300, 3])] {
        add(
            name.into(),
            &[],
            Box::new(move |context| {
                _ = assert_agrees(context, &call(name), &[&with_nan(&general::<C64>(13, m, n, 1))])
            }),
        );
    }
    for call in
        routines::dense().map(|routine| routine.call()).filter(|call| call.info().inputs.len() > 1)
    {
        for knobs in [&[][..], &[("side", 0), ("serial", 0)]] {
            let call = call.clone();
            add(
                format!("{call}, broadcast"),
                knobs,
                Box::new(move |context| {
                    assert_broadcasts(context, &call, [&[2, 1, 3], &[2, 2, 1], &[2, 1]], [3, 3, 2])
                }),
            );
        }
    }
    cases
}
