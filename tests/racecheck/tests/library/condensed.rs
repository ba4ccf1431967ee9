//! Cases for the reductions to a band, and for the eigensolver and the SVD that go through them.

use std::collections::BTreeSet;

use fastrand::Rng;
use manymat::{Context, EighOptions, QrMode, Real, Scalar as Number, Triangle, check};
use manymat_shaders::{self as shaders, DenseKernel, Family, Report, Scalar, Shape, Target};
use manymat_tests::{assert_close, general, random, read, symmetric, wide};

use crate::dense::{self, HUGE, NON_FINITE, assert_members, batch_for, shapes, with_failures};
use crate::device::Device;
use crate::emulator::{Answer, CUDA, Case, SCALARS, TARGETS, target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Routine {
    Tridiagonal,
    Eigh,
    Eigvalsh,
    Bidiagonal,
    Svd,
    Svdvals,
}

use Routine::*;

/// One kernel does all, wherever it can.
const WHOLE: &[(&str, u32)] = &[("iterate", 1), ("divide", 0), ("tall", 0)];

#[derive(Clone, Debug)]
struct Problem {
    routine: Routine,
    scalar: Scalar,
    shape: (u32, u32),
    target: Target,
}

impl Problem {
    fn kernels(&self) -> Vec<DenseKernel> {
        let Self { scalar, shape: (m, n), ref target, .. } = *self;
        let (m, n) = (m.max(n), m.min(n));
        let [a, row, square] = [(m, n), (1, n), (n, n)].map(|(m, n)| Shape::packed(m, n));
        match self.routine {
            Tridiagonal => {
                vec![shaders::tridiagonal(target, scalar, a, [a, row, row, row], Report::Status)]
            }
            Eigh => shaders::eigh(target, scalar, a, row, Some(a)),
            Eigvalsh => shaders::eigh(target, scalar, a, row, None),
            Bidiagonal => vec![shaders::bidiagonal(target, scalar, a, [a, row, row, row, row])],
            Svd => shaders::svd(target, scalar, a, row, Some([a, square])),
            Svdvals => shaders::svd(target, scalar, a, row, None),
        }
    }

    fn fits(&self) -> bool {
        let family =
            if self.routine < Bidiagonal { Family::Tridiagonal } else { Family::Bidiagonal };
        self.shape.0.max(self.shape.1) <= shaders::register_side(&self.target, self.scalar, family)
    }

    fn case(self) -> Case {
        // Beside the two members that fail, one of each kind is worth its time only if it is small.
        let batch = if self.fits() { batch_for(&self.kernels()[0]) } else { 4 };
        let name = format!("{:?} of {batch} {:?} {:?}", self.routine, self.scalar, self.shape);
        Case::new(name, self.target.clone(), move |device| {
            crate::typed!(self.scalar, self.run::<T>(device, batch))
        })
    }

    fn run<T: Number>(&self, device: &Device, batch: usize) {
        let (context, m, n) = (device.context(), self.shape.0 as usize, self.shape.1 as usize);
        match self.routine {
            Tridiagonal => tridiagonal::<T>(&context, batch, n),
            Eigh => dense::eigh::<T>(device, &symmetric(batch, n, 2), &EighOptions::new()),
            Eigvalsh => {
                dense::eigvalsh::<T>(device, &random(&[batch, n, n], 3), EighOptions::new())
            }
            Bidiagonal => bidiagonal::<T>(&context, batch, m, n),
            Svd => svd::<T>(&context, batch, m, n),
            Svdvals => svdvals::<T>(&context, batch, m, n),
        }
    }
}

/// Every routine, type and shape that is not wide and fits registers.
fn problems() -> Vec<Problem> {
    let (mut problems, targets) =
        (Vec::new(), [&[], CUDA].map(|knobs| target(TARGETS[0], &[knobs, WHOLE].concat())));
    for (shape, target) in shapes()
        .filter(|(m, n)| m >= n)
        .flat_map(|shape| targets.each_ref().map(|target| (shape, target)))
    {
        let routines = [Bidiagonal, Svd, Svdvals, Tridiagonal, Eigh, Eigvalsh];
        for &routine in &routines[..if shape.0 == shape.1 { 6 } else { 3 }] {
            let problem = |scalar| Problem { routine, scalar, shape, target: target.clone() };
            problems.extend(SCALARS.map(problem).into_iter().filter(Problem::fits));
        }
    }
    problems
}

pub fn every_shape() -> Vec<Case> {
    problems().into_iter().map(Problem::case).collect()
}

pub fn cases() -> Vec<Case> {
    // Nearly every order has a workgroup size of its own, so here those count as one tuning. Of each
    // other tuning, one of its least shapes is drawn.
    let mut problems = problems();
    Rng::with_seed(1).shuffle(&mut problems);
    problems.sort_by_key(|problem| (problem.shape.0 / 4, problem.shape.1 < problem.shape.0.min(9)));
    let mut reached = BTreeSet::new();
    problems.retain(|problem| {
        let answers = Vec::from_iter(problem.kernels().iter().map(|x| x.kernel.rough_answer()));
        reached.insert((problem.routine, answers))
            || problem.shape.0 <= 3 && problem.target.knobs.len() == WHOLE.len()
    });
    problems.sort_by_key(|problem| problem.shape);

    let mut add = |routine, scalar, shape, limits, knobs: &[_]| {
        let target = target(limits, &[WHOLE, knobs].concat());
        problems.push(Problem { routine, scalar, shape, target });
    };
    for routine in [Tridiagonal, Eigh, Eigvalsh, Bidiagonal, Svd, Svdvals] {
        add(routine, Scalar::F32, (11, 11), TARGETS[2], &[]);
        add(routine, Scalar::F32, (21, 21), TARGETS[3], &[("software", 1)]);
        add(routine, Scalar::F32, (19, 19), TARGETS[1], &[("side", 0), ("waves", 2)]);
        add(routine, Scalar::F64, (9, 9), TARGETS[2], &[("side", 0), ("teams", 32)]);
        add(routine, Scalar::C64, (10, 10), TARGETS[1], &[("side", 0)]);
    }
    // In stages: with several workgroups of bands, with many pages, and with too few.
    for (routine, scalar) in [(Eigh, Scalar::F32), (Svd, Scalar::F64), (Eigh, Scalar::C64)] {
        for room in [40, 1] {
            let knobs = [("stages", 1), ("serial", 0), ("size", 16), ("page", 20), ("room", room)];
            add(routine, scalar, (7, 7), TARGETS[1], &knobs);
        }
    }
    add(Svd, Scalar::F32, (14, 2), TARGETS[1], &[("stages", 1)]);
    add(Eigh, Scalar::F32, (70, 70), TARGETS[0], &[("side", 0)]);
    for (turn, scalar) in SCALARS.into_iter().enumerate() {
        add(
            [Eigh, Eigvalsh][turn % 2],
            scalar,
            (13, 13),
            TARGETS[1],
            &[("divide", 1), ("leaf", 4)],
        );
    }
    add(Eigh, Scalar::C64, (14, 14), TARGETS[1], &[("side", 0), ("tail", 9)]);
    add(Tridiagonal, Scalar::F32, (14, 14), TARGETS[1], &[("side", 0), ("tail", 3)]);
    add(Svdvals, Scalar::F32, (9, 9), TARGETS[1], &[("side", 0), ("divide", 1), ("leaf", 4)]);
    add(
        Eigh,
        Scalar::F32,
        (37, 37),
        TARGETS[1],
        &[("side", 0), ("lanes", 16), ("strip", 4), ("leaf", 6)],
    );
    add(Eigh, Scalar::F32, (13, 13), TARGETS[0], &[("lanes", 4), ("size", 1024)]);
    for routine in [Bidiagonal, Svd, Svdvals] {
        add(routine, Scalar::F32, (2, 5), TARGETS[1], &[]);
        add(routine, Scalar::F64, (7, 14), TARGETS[1], &[]);
        add(routine, Scalar::C64, (6, 11), TARGETS[1], &[]);
        add(routine, Scalar::C128, (5, 12), TARGETS[1], &[("side", 0)]);
        add(routine, Scalar::F32, (15, 1), TARGETS[1], &[]);
        add(routine, Scalar::F32, (400, 3), TARGETS[1], &[]);
        add(routine, Scalar::F64, (5, 12), TARGETS[1], &[("side", 0)]);
    }
    let mut cases = Vec::from_iter(problems.into_iter().map(Problem::case));
    for scalar in SCALARS {
        let halves = target(TARGETS[1], &[("iterate", 1), ("side", 0), ("divide", 1), ("leaf", 4)]);
        cases.push(Case::new(
            format!("every kind of {scalar:?}, divided"),
            halves,
            move |device| {
                crate::typed!(
                    scalar,
                    dense::eigh::<T>(device, &symmetric(16, 15, 2), &EighOptions::new())
                );
                crate::typed!(scalar, svd::<T>(&device.context(), 16, 9, 9));
            },
        ));
    }
    for (batch, n) in [(2001, 2), (151, 9)] {
        cases.push(Case::cramped(format!("the SVD of {batch} of order {n}"), move |device| {
            svd::<f32>(&device.context(), batch, n, n);
        }));
    }
    cases
}

fn tridiagonal<T: Number>(context: &Context, batch: usize, n: usize) {
    let a = with_failures(&symmetric::<T>(batch, n, 1));
    let triangle = if n % 2 == 1 { Triangle::Upper } else { Triangle::Lower };
    let reduced = context.tridiagonal(&a, triangle).unwrap();
    let (q, [d, e]) =
        (reduced.q().unwrap(), [reduced.diagonal(), reduced.off_diagonal()].map(read));
    let ratios = check::tridiagonal(&a, triangle, &read(&q.matrices), &d, &e).unwrap();
    assert_members(read(reduced.status()).data(), &ratios, n > 2);
}

fn bidiagonal<T: Number>(context: &Context, batch: usize, m: usize, n: usize) {
    let a = with_failures(&general::<T>(batch, m, n, 2));
    let reduced = context.bidiagonal(&a).unwrap();
    let [q, ph] = [reduced.q(QrMode::Reduced), reduced.ph(QrMode::Reduced)]
        .map(|formed| read(&formed.unwrap().matrices));
    let ratios =
        check::bidiagonal(&a, &q, &read(reduced.diagonal()), &read(reduced.off_diagonal()), &ph);
    assert_members(read(reduced.status()).data(), &ratios.unwrap(), m * n > 1);
}

pub fn svd<T: Number>(context: &Context, batch: usize, m: usize, n: usize) {
    let a = with_failures(&general::<T>(batch, m, n, 3));
    let svd = context.svd(&a).unwrap();
    let ratios = check::svd(&a, &read(&svd.u), &read(&svd.values), &read(&svd.vh));
    assert_members(read(&svd.status).data(), &ratios.unwrap(), m * n > 1);
}

pub fn svdvals<T: Number>(context: &Context, batch: usize, m: usize, n: usize) {
    let (a, k) = (with_failures(&random::<T>(&[batch, m, n], 4)), m.min(n));
    let [ours, cpu] = [context, &Context::cpu()].map(|context| context.svdvals(&a).unwrap());
    assert_eq!(read(&ours.status).data(), read(&cpu.status).data());
    let [ours, cpu] = [ours, cpu].map(|singular| {
        let mut values = wide(&read(&singular.values));
        values.drain(NON_FINITE * k..(HUGE + 1) * k);
        values
    });
    // Entries are under 1, so ‖A‖ is under the longer side.
    assert_close(&ours, &cpu, 50.0 * m.max(n) as f64 * T::Real::EPSILON, "singular values");
}
