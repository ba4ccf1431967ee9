//! Cases for QR and Jacobi. Their shapes are drawn from the tuning table, so that they follow it.

use std::collections::BTreeSet;

use fastrand::Rng;
use manymat::check::{self, Ratios};
use manymat::field::Field;
use manymat::{
    Array, Context, EighMethod, EighOptions, QrMode, Real, Scalar as Number, Side, Transpose,
    Triangle, failures,
};
use manymat_shaders::{
    self as shaders, DenseKernel, Family, Reflected, Report, Scalar, Shape, Target,
};
use manymat_tests::{array, assert_close, general, random, read, symmetric, wide};

use crate::device::Device;
use crate::emulator::{Answer, CUDA, Case, SCALARS, TARGETS, all_targets, target};

/// The members of each batch that hold a NaN, and that overflow.
pub const NON_FINITE: usize = 1;
pub const HUGE: usize = 2;

#[derive(Clone, Copy, Debug)]
enum Routine {
    /// Factors m×n matrices, and forms R.
    Factor,
    /// Forms an m×n Q, which needs n ≤ m.
    FormQ,
    /// Multiplies an m×n matrix by Q or Qᴴ.
    Apply,
    Eigh,
    Eigvalsh,
}

#[derive(Clone, Debug)]
struct Problem {
    routine: Routine,
    scalar: Scalar,
    m: u32,
    n: u32,
    target: Target,
}

impl Problem {
    /// The columns of the matrix whose reflectors are applied. Half the shapes have one panel.
    fn reflectors(&self) -> u32 {
        match self.routine {
            Routine::Apply if self.n.is_multiple_of(2) => self.m.min(self.n),
            Routine::Apply => self.m.min(3),
            _ => self.n,
        }
    }

    fn kernel(&self) -> DenseKernel {
        let (target, scalar, shape) = (&self.target, self.scalar, Shape::packed(self.m, self.n));
        let factors = Shape::packed(self.m, self.reflectors());
        let row = Shape::packed(1, self.m.min(self.reflectors()));
        match self.routine {
            Routine::Factor => {
                shaders::qr_factor(target, scalar, Some(shape), shape, row, Report::Status)
            }
            Routine::FormQ => shaders::qr_apply(
                target,
                scalar,
                [factors, row],
                0,
                Reflected::Identity,
                shape,
                Report::Status,
            ),
            Routine::Apply => shaders::qr_apply(
                target,
                scalar,
                [factors, row],
                0,
                Reflected::ByQ(shape),
                shape,
                Report::Status,
            ),
            Routine::Eigh => shaders::jacobi(target, scalar, shape, row, Some(shape)),
            Routine::Eigvalsh => shaders::jacobi(target, scalar, shape, row, None),
        }
    }

    fn case(self) -> Case {
        let batch = batch_for(&self.kernel());
        let name = format!("{:?} of {batch} {:?} {}×{}", self.routine, self.scalar, self.m, self.n);
        let mut target = self.target.clone();
        target.knobs.insert("tall".into(), 0);
        Case::new(name, target, move |device| {
            crate::typed!(self.scalar, self.run::<T>(device, batch))
        })
    }

    fn run<T: Number>(&self, device: &Device, batch: usize) {
        let [m, n, k] = [self.m, self.n, self.reflectors()].map(|side| side as usize);
        match self.routine {
            Routine::Factor => factor::<T>(device, batch, m, n),
            Routine::FormQ => crate::layouts::form_q::<T>(device, batch, m, n),
            Routine::Apply => {
                let transpose =
                    if (m + n / 2) % 2 == 0 { Transpose::No } else { Transpose::Conjugate };
                crate::layouts::apply_q::<T>(device, batch, (m, n, k), transpose);
            }
            Routine::Eigh => jacobi::<T>(device, batch, n),
            Routine::Eigvalsh => jacobi_values::<T>(device, batch, n),
        }
    }
}

/// A batch that fills one workgroup and a part of the next, or more.
pub fn batch_for(kernel: &DenseKernel) -> usize {
    let members = kernel.members as usize;
    (members.max(3) + 1..).find(|batch| members == 1 || batch % members != 0).unwrap()
}

/// Every shape to 64×64, and those on either side of each switch from there on.
pub fn shapes() -> impl Iterator<Item = (u32, u32)> {
    let sides = || (1..=64).chain([65, 72, 73, 96, 97, 112, 128, 129, 160]);
    sides().flat_map(move |m| sides().map(move |n| (m, n)))
}

/// Every routine, type and shape, on these targets.
fn problems(targets: &[Target]) -> Vec<Problem> {
    use Routine::*;
    let mut problems = Vec::new();
    for (m, n) in shapes() {
        let routines = [Factor, Apply, FormQ, Eigh, Eigvalsh];
        for &routine in &routines[..if m == n { 5 } else { 2 + usize::from(n < m) }] {
            for (scalar, target) in SCALARS
                .into_iter()
                .flat_map(|scalar| targets.iter().map(move |target| (scalar, target.clone())))
            {
                let family =
                    if matches!(routine, Eigh | Eigvalsh) { Family::Jacobi } else { Family::Qr };
                if m.max(n) <= shaders::register_side(&target, scalar, family) {
                    problems.push(Problem { routine, scalar, m, n, target });
                }
            }
        }
    }
    problems
}

pub fn tunings() -> BTreeSet<String> {
    problems(&all_targets()).iter().map(|problem| problem.kernel().kernel.answer()).collect()
}

pub fn every_shape() -> Vec<Case> {
    problems(&[target(TARGETS[0], &[]), target(TARGETS[0], CUDA)])
        .into_iter()
        .map(Problem::case)
        .collect()
}

pub fn cases() -> Vec<Case> {
    // All tiny shapes, every order of the real eigensolver, and for each other tuning of each routine
    // one shape drawn at random.
    let mut problems = problems(&all_targets());
    Rng::with_seed(1).shuffle(&mut problems);
    let always = |&Problem { routine, scalar, m, n, ref target }: &Problem| {
        let is_jacobi = matches!(routine, Routine::Eigh | Routine::Eigvalsh);
        target.workgroup_bytes == TARGETS[0].1
            && if scalar.is_complex() { m == n && n <= 10 } else { m.max(n) <= 6 || is_jacobi }
            && (target.knobs.is_empty() || n <= 9 && is_jacobi)
    };
    problems.sort_by_key(|problem| !always(problem));
    let mut reached = BTreeSet::new();
    problems.retain(|problem| {
        reached.insert((problem.routine as u8, problem.kernel().kernel.answer())) || always(problem)
    });

    // The largest workgroups, which only a knob gives.
    for (routine, scalar, m, n) in [
        (Routine::Factor, Scalar::F32, 3, 3),
        (Routine::Factor, Scalar::F64, 19, 17),
        (Routine::Apply, Scalar::F32, 19, 10),
        (Routine::Eigh, Scalar::F32, 3, 3),
        (Routine::Eigh, Scalar::F64, 11, 11),
    ] {
        problems.push(Problem {
            routine,
            scalar,
            m,
            n,
            target: target(TARGETS[0], &[("size", 1024)]),
        });
    }
    for routine in [Routine::Factor, Routine::FormQ, Routine::Apply] {
        let target = target(TARGETS[3], &[("software", 1)]);
        problems.push(Problem { routine, scalar: Scalar::F32, m: 23, n: 20, target });
    }
    // A barrier's removal is tried until it is noticed, which is cheapest on small shapes.
    problems.sort_by_key(|problem| problem.m * problem.n);
    let mut cases: Vec<Case> = problems.into_iter().map(Problem::case).collect();
    cases.push(Case::new("empty matrices".into(), target(TARGETS[1], &[]), empty));
    for (batch, n) in [(7001, 2), (301, 9), (7, 40)] {
        cases.push(Case::cramped(format!("{batch} of order {n}"), move |device| {
            factor::<f32>(device, batch, n, n);
            jacobi::<f32>(device, batch, n);
        }));
    }
    cases
}

/// The batch with a NaN in one member, and the largest finite number throughout another.
pub fn with_failures<T: Number>(batch: &Array<T>) -> Array<T> {
    let (mut values, len) = (wide(batch), batch.shape()[1] * batch.shape()[2]);
    values[(NON_FINITE + 1) * len - 1] = T::Wide::NAN;
    let largest = if size_of::<T::Real>() == 4 { f32::MAX.into() } else { f64::MAX };
    values[HUGE * len..][..len].fill(largest.into());
    array(batch.shape(), values)
}

/// Asserts the two failures, and that all other members pass.
pub fn assert_members(status: &[i32], ratios: &[Ratios], overflows: bool) {
    assert_eq!(status.len(), ratios.len());
    for (member, (&status, ratios)) in status.iter().zip(ratios).enumerate() {
        let expected = match member {
            NON_FINITE => -1,
            HUGE if overflows => -2,
            _ => 0,
        };
        let passed = status == expected && (status != 0 || ratios.passed());
        assert!(passed, "member {member}: status {status}, {ratios:?}");
    }
}

pub fn factor<T: Number>(device: &Device, batch: usize, m: usize, n: usize) {
    let a = with_failures(&general::<T>(batch, m, n, 1));
    let qr = device.context().qr(&a).unwrap();
    let (packed, tau) = (wide(&read(qr.packed())), wide(&read(qr.tau())));
    let k = m.min(n);
    let identity = (0..batch * m * k).map(|at| f64::from(at / k % m == at % k).into()).collect();
    let q = array(&[batch, m, k], reflect(&packed, &tau, identity, batch, m, Transpose::No));
    let ratios = check::qr(&a, &q, &read(&qr.r(QrMode::Reduced).unwrap())).unwrap();
    assert_members(read(qr.status()).data(), &ratios, m > 1);
}

/// Multiplies each m-row matrix of `c` by its Q or Qᴴ, on the host.
pub fn reflect<F: Field>(
    packed: &[F],
    tau: &[F],
    mut c: Vec<F>,
    batch: usize,
    m: usize,
    transpose: Transpose,
) -> Vec<F> {
    let [n, k, columns] = [packed.len() / m, tau.len(), c.len() / m].map(|len| len / batch);
    for (member, c) in c.chunks_mut(m * columns).enumerate() {
        for turn in 0..k {
            let j = if transpose == Transpose::No { k - 1 - turn } else { turn };
            let tau = tau[member * k + j];
            let tau = if transpose == Transpose::No { tau } else { tau.conj() };
            let v = |i: usize| if i == j { F::ONE } else { packed[(member * m + i) * n + j] };
            for column in 0..columns {
                let along: F = (j..m).map(|i| v(i).conj() * c[i * columns + column]).sum();
                (j..m).for_each(|i| c[i * columns + column] -= tau * along * v(i));
            }
        }
    }
    c
}

/// Sweeps are slow to interpret, so large matrices are made nearly diagonal, and then take few.
fn nearly_diagonal<T: Number>(a: Array<T>) -> Array<T> {
    let (n, random) = (a.shape()[1], wide(&random::<T>(a.shape(), 2)));
    let entry = |at: usize| match (at / n % n, at % n) {
        (i, j) if i == j => ((i + 1) as f64 / n as f64).into(),
        _ => random[at] * T::Real::EPSILON.powf(0.3) / n as f64,
    };
    if n > 24 { array(a.shape(), (0..random.len()).map(entry)) } else { a }
}

pub fn jacobi<T: Number>(device: &Device, batch: usize, n: usize) {
    let (a, options) = (nearly_diagonal(symmetric::<T>(batch, n, 2)), EighOptions::new());
    eigh(device, &a, &options.method(EighMethod::Jacobi));
    // One sweep is too few for the first member, which is random.
    if (3..=24).contains(&n) {
        let one_sweep = device.context().eigh(&a, &options.max_sweeps(1)).unwrap();
        assert_eq!(read(&one_sweep.status).data()[0], 1);
    }
}

pub fn jacobi_values<T: Number>(device: &Device, batch: usize, n: usize) {
    let a = nearly_diagonal(random::<T>(&[batch, n, n], 3));
    eigvalsh(device, &a, EighOptions::new().method(EighMethod::Jacobi));
}

pub fn eigh<T: Number>(device: &Device, a: &Array<T>, options: &EighOptions) {
    let a = with_failures(a);
    let eigen = device.context().eigh(&a, options).unwrap();
    let ratios = check::eigh(&a, Triangle::Lower, &read(&eigen.values), &read(&eigen.vectors));
    assert_members(read(&eigen.status).data(), &ratios.unwrap(), a.shape()[1] > 1);
}

pub fn eigvalsh<T: Number>(device: &Device, a: &Array<T>, options: EighOptions) {
    let (n, a, options) = (a.shape()[1], with_failures(a), options.triangle(Triangle::Upper));
    let [ours, cpu] =
        [device.context(), Context::cpu()].map(|context| context.eigvalsh(&a, &options).unwrap());
    assert_eq!(read(&ours.status).data(), read(&cpu.status).data());
    let [ours, cpu] = [ours, cpu].map(|spectrum| {
        let mut values = wide(&read(&spectrum.values));
        values.drain(NON_FINITE * n..(HUGE + 1) * n);
        values
    });
    // Entries are under 1, so ‖A‖ is under n.
    assert_close(&ours, &cpu, 50.0 * n as f64 * T::Real::EPSILON, "eigenvalues");
}

fn empty(device: &Device) {
    let context = device.context();
    let qr = context.qr(&random::<f32>(&[70, 3, 0], 4)).unwrap();
    let c = with_failures(&random::<f32>(&[70, 3, 2], 5));
    let product = qr.apply(Side::Left, Transpose::No, &c).unwrap();
    assert_eq!(read(&product.matrices).data()[6 * HUGE..], c.data()[6 * HUGE..]);
    let failed: Vec<_> = failures(read(&product.status).data()).map(|(member, _)| member).collect();
    assert_eq!(failed, [NON_FINITE]);
    let q = qr.q(QrMode::Complete).unwrap();
    assert_eq!(wide(&read(&q.matrices)), [1., 0., 0., 0., 1., 0., 0., 0., 1.].repeat(70));
    let eigen = context.eigh(&random::<f64>(&[70, 0, 0], 6), &EighOptions::new()).unwrap();
    for status in [qr.status(), &q.status, &eigen.status] {
        assert_eq!(read(status).data(), [0; 70]);
    }
}
