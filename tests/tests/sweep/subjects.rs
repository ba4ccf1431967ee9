//! The problems that are swept, each held to its contracts.
//!
//! A dense batch repeats a few matrices. Those are judged by LAPACK's ratios, and since members are
//! independent and runs repeat, every other member of every run must have its twin's bits.

use fastrand::Rng;
use manymat::{
    Array, Context, CovarianceOptions, Dtype, EighMethod, EighOptions, Element, QrMode, Reduction,
    Scalar as Number, Segments, Tensor, Triangle, check,
};
use manymat_shaders::{self as shaders, Kernel, Op, Reflected, Report, Scalar, Shape, Target};
use manymat_tests::*;

use crate::tuned::Tuned;

/// The distinct matrices of a batch. Being prime, it moves each through all places in a workgroup.
pub const PERIOD: usize = 13;

/// How hard a subject is driven.
#[derive(Clone, Copy)]
pub struct Load {
    /// The workgroups to fill, as far as `values` values do.
    pub groups: usize,
    pub values: usize,
    pub runs: usize,
}

impl Load {
    /// For members of `len` values, of which a workgroup has up to `members`.
    pub fn batch(self, len: usize, members: usize) -> usize {
        (self.groups * members).min(self.values / len.max(1)).max(PERIOD) | 1
    }
}

type Kernels = dyn Fn(&Target) -> Vec<Kernel> + Sync;
/// Its last argument is the lanes of the largest workgroup.
type Run = dyn Fn(&Tuned, Load, usize) + Sync;

pub struct Subject {
    pub name: String,
    pub dtype: Dtype,
    /// Those that it sets beside the sizes.
    pub knobs: &'static [(&'static str, u32)],
    /// Whether its kernels are long.
    pub large: bool,
    /// Those that it dispatches.
    pub kernels: Box<Kernels>,
    pub run: Box<Run>,
}

impl Subject {
    pub fn new<T: Element>(
        name: String,
        kernels: impl Fn(&Target) -> Vec<Kernel> + Sync + 'static,
        run: impl Fn(&Tuned, Load, usize) + Sync + 'static,
    ) -> Self {
        let (kernels, run) = (Box::new(kernels), Box::new(run));
        Self { name, dtype: T::DTYPE, knobs: &[], large: false, kernels, run }
    }

    pub fn with(self, knobs: &'static [(&'static str, u32)]) -> Self {
        Self { knobs, ..self }
    }

    pub fn large(self) -> Self {
        Self { large: true, ..self }
    }
}

/// The slowest to compile come first. Each template has one in 32 bits that is lean enough for
/// 1,024 lanes.
pub fn all() -> Vec<Subject> {
    // Only with lanes of their own for the vectors does the smallest order pass 512 lanes.
    let mut subjects = Vec::from([58, 56, 48, 39].map(|n| graded(n).with(&[("split", 1)]).large()));
    subjects.extend([
        graded(39).large(),
        eigh::<f32>(32).large(),
        qr::<f64>(20, 17).large(),
        qr::<C64>(12, 9).large(),
        eigh::<C64>(10).large(),
        qr::<f32>(16, 16),
        qr::<f32>(8, 8),
        qr::<f64>(6, 6),
        qr::<f32>(3, 3),
        qr::<f32>(2, 2),
        eigh::<f32>(9),
        eigh::<f32>(4).with(&[("serial", 0), ("split", 1)]),
        eigh::<f64>(3),
        eigh::<f32>(2),
        sum::<i32>(1).with(&[("depth", 16)]),
        sum::<f64>(1),
        sum::<f32>(3),
        sum::<u32>(20),
        covariance(3),
        neighbourhoods(),
        empty(),
    ]);
    subjects.extend(crate::solvers::all());
    subjects.extend(crate::condensed::all());
    subjects.extend(crate::calls::all());
    subjects.extend(crate::sparse::all());
    subjects
}

pub fn scalar<T: Element>() -> Scalar {
    match T::DTYPE {
        Dtype::F32 => Scalar::F32,
        Dtype::F64 => Scalar::F64,
        Dtype::C64 => Scalar::C64,
        Dtype::C128 => Scalar::C128,
        Dtype::I32 => Scalar::I32,
        Dtype::U32 => Scalar::U32,
        other => panic!("no kernel takes {other}"),
    }
}

pub fn repeated<T: Element>(context: &Context, members: &Array<T>, batch: usize) -> Tensor<T> {
    let shape = [batch, members.shape()[1], members.shape()[2]];
    let values = members.data().iter().cycle().take(shape.iter().product()).copied().collect();
    context.upload(&Array::new(shape, values).unwrap()).unwrap()
}

/// Asserts that a result repeats its first members, and that earlier runs gave the same ones.
#[track_caller]
pub fn distinct<T: Element>(result: &Tensor<T>, first_run: &mut Option<Array<T>>) {
    let result = read(result);
    let len = result.data().len() / result.shape()[0];
    let twins = first_run.get_or_insert_with(|| {
        Array::new(
            [&[PERIOD], &result.shape()[1..]].concat(),
            result.data()[..PERIOD * len].to_vec(),
        )
        .unwrap()
    });
    let mut pairs = result.data().chunks(len).zip(twins.data().chunks(len).cycle());
    let odd = pairs.position(|(member, twin)| bits(member) != bits(twin));
    assert_eq!(odd, None, "this member of {:?} differs from its twin", result.shape());
}

#[track_caller]
pub fn assert_passed(ratios: &[check::Ratios]) {
    assert!(ratios.iter().all(check::Ratios::passed), "{ratios:?}");
}

/// Factors, and forms Q and R. `m` is at least `n`.
fn qr<T: Number>(m: u32, n: u32) -> Subject {
    let (shape, scalar) = (Shape::packed(m, n), scalar::<T>());
    let kernels = move |target: &Target| {
        let tau = Shape::packed(1, n);
        vec![
            shaders::qr_factor(target, scalar, Some(shape), shape, tau, Report::Status).kernel,
            shaders::qr_apply(
                target,
                scalar,
                [shape, tau],
                0,
                Reflected::Identity,
                shape,
                Report::Status,
            )
            .kernel,
            shaders::qr_triangle(target, scalar, shape, Shape::packed(n, n)).kernel,
        ]
    };
    let (m, n) = (m as usize, n as usize);
    Subject::new::<T>(format!("QR of {} {m}×{n}", T::DTYPE), kernels, move |gpu, load, lanes| {
        let (context, a) = (gpu.context(), general::<T>(PERIOD, m, n, 1));
        let batch = repeated(&context, &a, load.batch(m * n, lanes));
        let (mut q, mut r, mut status) = (None, None, None);
        for _ in 0..load.runs {
            let qr = context.qr(&batch).unwrap();
            let formed = qr.q(QrMode::Reduced).unwrap();
            distinct(&formed.matrices, &mut q);
            distinct(&qr.r(QrMode::Reduced).unwrap(), &mut r);
            distinct(qr.status(), &mut status);
            distinct(&formed.status, &mut status);
        }
        assert_eq!(status.unwrap().data(), [0; PERIOD]);
        assert_passed(&check::qr(&a, &q.unwrap(), &r.unwrap()).unwrap());
    })
}

/// `judge` gets the input, the values and the vectors.
fn jacobi<T: Number>(
    name: String,
    a: Array<T>,
    options: EighOptions,
    judge: fn(&Array<T>, &Array<T::Real>, &Array<T>),
) -> Subject {
    let n = a.shape()[1];
    let shape = Shape::packed(n as u32, n as u32);
    let kernels = move |target: &Target| {
        vec![
            shaders::jacobi(
                target,
                scalar::<T>(),
                shape,
                Shape::packed(1, shape.rows),
                Some(shape),
            )
            .kernel,
        ]
    };
    Subject::new::<T>(name, kernels, move |gpu, load, lanes| {
        let context = gpu.context();
        let members = if n > 7 { lanes.div_ceil(n) * 2 } else { lanes };
        let batch = repeated(&context, &a, load.batch(n * n, members));
        let (mut values, mut vectors, mut status) = (None, None, None);
        for _ in 0..load.runs {
            let eigen = context.eigh(&batch, &options).unwrap();
            distinct(&eigen.values, &mut values);
            distinct(&eigen.vectors, &mut vectors);
            distinct(&eigen.status, &mut status);
        }
        assert_eq!(status.unwrap().data(), [0; PERIOD]);
        judge(&a, &values.unwrap(), &vectors.unwrap());
    })
}

fn eigh<T: Number>(n: usize) -> Subject {
    let name = format!("eigh of {} {n}×{n}", T::DTYPE);
    jacobi(
        name,
        symmetric::<T>(PERIOD, n, 2),
        EighOptions::new().method(EighMethod::Jacobi),
        |a, values, vectors| {
            assert_passed(&check::eigh(a, Triangle::Lower, values, vectors).unwrap());
        },
    )
}

/// The matrices for which rocSOLVER's syevj gave vectors that were not orthogonal, above 512 lanes.
fn graded(n: usize) -> Subject {
    let (spectrum, mut rng) = ((0..n).map(falling).collect::<Vec<_>>(), Rng::with_seed(3));
    let a =
        array::<f64>(&[PERIOD, n, n], (0..PERIOD).flat_map(|_| with_spectrum(&spectrum, &mut rng)));
    let options = EighOptions::new().tolerance(1e-12).max_sweeps(100);
    jacobi(format!("eigh of graded f64 {n}×{n}"), a, options, |a, values, vectors| {
        let n = a.shape()[1];
        let identity: Vec<f64> = (0..n * n).map(|at| f64::from(at / n == at % n)).collect();
        for (v, values) in vectors.data().chunks(n * n).zip(values.data().chunks(n)) {
            let dot = |at: usize| (0..n).map(|k| v[k * n + at / n] * v[k * n + at % n]).sum();
            assert_close(&(0..n * n).map(dot).collect::<Vec<_>>(), &identity, 1e-13, "VᵀV");
            let ascending: Vec<f64> = (0..n).rev().map(falling).collect();
            assert_close(values, &ascending, 1e-12, "eigenvalues");
        }
    })
}

fn falling(k: usize) -> f64 {
    if k < 8 { 1e-12_f64.powf(k as f64 / 7.0) } else { 1e-16 }
}

/// Compares with the CPU back end, on small integers in segments whose lengths follow a power law.
fn segmented<T: Element + From<u8>>(
    op: Op,
    width: usize,
    tolerance: f64,
    call: fn(&Context, &Array<T>, Segments) -> Vec<f64>,
) -> Subject {
    let reduction = shaders::Reduction {
        scalar: scalar::<T>(),
        op,
        width: width as u32,
        offsets: true,
        gather: false,
    };
    let kernels = move |target: &Target| {
        let steps = shaders::reduce(target, reduction);
        vec![steps.tile(true), steps.split, steps.carry]
    };
    Subject::new::<T>(format!("{op:?} of {width} {}", T::DTYPE), kernels, move |gpu, load, _| {
        let (rows, mut rng) = (load.values / width, Rng::with_seed(4));
        let values = (0..rows * width).map(|_| rng.u8(..10).into()).collect();
        let values = Array::new([rows, width], values).unwrap();
        let mut offsets = vec![0];
        while let Some(&end) = offsets.last().filter(|&&end| end < rows as u32) {
            let length = (rng.f64().powf(-1.2) as u32 - 1).min(rows as u32 / 4);
            offsets.push((end + length).min(rows as u32));
        }
        let run = |context: &Context| call(context, &values, Segments::offsets(&offsets));
        let context = gpu.context();
        let first = run(&context);
        // A segment of under two rows has no covariance.
        let numbers = |results: &[f64]| {
            results.iter().map(|&x| if x.is_nan() { -999.0 } else { x }).collect::<Vec<_>>()
        };
        assert_close(&numbers(&first), &numbers(&run(&Context::cpu())), tolerance, "results");
        assert!((1..load.runs).all(|_| bits(&run(&context)) == bits(&first)), "runs differ");
    })
}

/// These sums are exact in any order.
fn sum<T: Element + From<u8> + Into<f64>>(width: usize) -> Subject {
    segmented::<T>(Op::Sum, width, 0.0, |context, values, segments| {
        let sums = read(&context.reduce(values, segments, Reduction::Sum).unwrap());
        sums.into_data().into_iter().map(T::into).collect()
    })
}

/// The tolerance is a few roundings of products under 100.
fn covariance(width: usize) -> Subject {
    segmented::<f64>(Op::Covariance, width, 400.0 * f64::EPSILON, |context, values, segments| {
        let result = context.covariance(values, segments, &CovarianceOptions::new()).unwrap();
        [wide(&read(&result.means)), wide(&read(&result.matrices))].concat()
    })
}

/// The same in segments of one length.
fn neighbourhoods() -> Subject {
    let reduction = shaders::Reduction {
        scalar: Scalar::F32,
        op: Op::Covariance,
        width: 2,
        offsets: false,
        gather: false,
    };
    let kernels = move |target: &Target| {
        vec![
            shaders::reduce(target, reduction).tile(false),
            shaders::reduce(target, reduction).split,
        ]
    };
    Subject::new::<f32>("covariances of neighbourhoods".into(), kernels, |gpu, load, _| {
        let values = manymat_tests::random::<f32>(&[load.values / 10 * 5, 2], 4);
        let run = |context: &Context| {
            let result =
                context.covariance(&values, Segments::fixed(5), &CovarianceOptions::new()).unwrap();
            [wide(&read(&result.means)), wide(&read(&result.matrices))].concat()
        };
        let (context, expected) = (gpu.context(), run(&Context::cpu()));
        let first = run(&context);
        assert_close(&first, &expected, 8.0 * f64::from(f32::EPSILON), "results");
        assert!((1..load.runs).all(|_| bits(&run(&context)) == bits(&first)), "runs differ");
    })
}

fn empty() -> Subject {
    let kernels = |target: &Target| {
        [false, true]
            .map(|statistics| shaders::empty(target, Scalar::F32, statistics).kernel)
            .into()
    };
    Subject::new::<f32>("eigh of 0×0".into(), kernels, |gpu, load, lanes| {
        let batch = load.batch(0, lanes);
        for _ in 0..load.runs {
            let nothing = array::<f32>(&[batch, 0, 0], []);
            let found = gpu.context().eigvalsh(&nothing, &EighOptions::new()).unwrap();
            assert!(read(&found.status).data() == vec![0; batch]);
        }
    })
}
