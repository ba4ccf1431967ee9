//! The subjects for the solvers, the product and the routines on large matrices.

use std::sync::{Arc, Mutex};

use manymat::backend::{Data, Download};
use manymat::check::{self, Ratios};
use manymat::exec::Executor;
use manymat::plan::{Limits, Program};
use manymat::{
    Array, Context, EighMethod, EighOptions, MatrixResult, QrMode, Real, Scalar, Tensor, Transpose,
    Triangle,
};
use manymat_shaders::{Kernel, Target};
use manymat_tests::*;

use crate::subjects::{PERIOD, Subject, assert_passed, distinct, repeated};

/// Matrices are worked on in blocks, whose panels are cut into chunks.
const BLOCKS: &[(&str, u32)] = &[("side", 0), ("teams", 2), ("height", 16)];

/// LU takes subgroups.
const BY_ROWS: &[(&str, u32)] = &[("subgroups", 1), ("by_rows", 1)];

/// Gives results from A and B.
pub type Calls<T> = fn(&Context, &Tensor<T>, &Tensor<T>) -> Vec<Tensor<T>>;
/// Judges them, given A and B.
pub type Judge<T> = fn(&Array<T>, &Array<T>, &[Array<T>]) -> Vec<Ratios>;

pub fn all() -> Vec<Subject> {
    vec![
        blocks::<f32>(40).with(BLOCKS).large(),
        blocks::<f64>(40).with(&[("side", 0)]).large(),
        solves::<f64>(24).large(),
        solves::<C64>(9).large(),
        solves::<f32>(9),
        solves::<f32>(32).with(BY_ROWS).large(),
        solves::<f64>(19).with(BY_ROWS).large(),
        solves::<C64>(5).with(BY_ROWS).large(),
        solves::<f32>(140).with(BY_ROWS).large(),
        subject::<f32>(
            "products in packs",
            64,
            |context, a, _| vec![matrices(context.matmul(a, Transpose::No, a, Transpose::No))],
            |a, _, results| check::matmul(a, Transpose::No, a, Transpose::No, &results[0]).unwrap(),
        )
        .with(&[("packs", 1), ("across", 8), ("height", 8)])
        .large(),
        subject::<f32>(
            "products",
            6,
            |context, a, b| vec![matrices(context.matmul(a, Transpose::No, b, Transpose::No))],
            |a, b, results| check::matmul(a, Transpose::No, b, Transpose::No, &results[0]).unwrap(),
        ),
    ]
}

pub fn matrices<T: Scalar>(result: manymat::Result<MatrixResult<T>>) -> Tensor<T> {
    result.unwrap().matrices
}

/// Notes the kernels of each call, and runs nothing.
struct KernelList(Limits, Arc<Mutex<Vec<Kernel>>>);

impl Executor for KernelList {
    fn name(&self) -> &'static str {
        "list"
    }

    fn device(&self) -> String {
        "no device".into()
    }

    fn limits(&self) -> &Limits {
        &self.0
    }

    fn upload(&self, _: &[u8]) -> manymat::Result<Data> {
        Ok(Arc::new(()))
    }

    fn download<'a>(&'a self, _: &Data, _: &'a mut [u8]) -> Download<'a> {
        unreachable!("no call reads")
    }

    fn run(&self, _: &str, program: &Arc<Program>, _: &[&Data]) -> manymat::Result<Vec<Data>> {
        self.1.lock().unwrap().extend(program.kernels.clone());
        program
            .arguments
            .iter()
            .filter(|argument| argument.written)
            .map(|_| self.upload(&[]))
            .collect()
    }
}

/// A is n×n and positive definite, and B has two columns.
pub fn subject<T: Scalar>(name: &str, n: usize, calls: Calls<T>, judge: Judge<T>) -> Subject {
    let inputs = move || {
        let a = wide(&positive_definite::<T>(1, n, 5)).repeat(PERIOD);
        let a = a.iter().enumerate().map(|(at, &entry)| entry * (1 + at / (n * n)) as f64);
        (array::<T>(&[PERIOD, n, n], a), random::<T>(&[PERIOD, n, 2], 6))
    };
    let kernels = move |target: &Target| {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let limits = Limits {
            target: target.clone(),
            has_f64: true,
            binding_bytes: 1 << 27,
            alignment: 256,
            groups: 65_535,
            budget: 1 << 32,
        };
        let (context, (a, b)) =
            (Context::with_executor(KernelList(limits, seen.clone())), inputs());
        calls(&context, &context.upload(&a).unwrap(), &context.upload(&b).unwrap());
        std::mem::take(&mut *seen.lock().unwrap())
    };
    Subject::new::<T>(
        format!("{name} of {} {n}×{n}", T::DTYPE),
        kernels,
        move |gpu, load, lanes| {
            let (context, (a, b)) = (gpu.context(), inputs());
            let batch = load.batch(n * n, if n > 32 { 1 } else { lanes });
            let batches = [&a, &b].map(|members| repeated(&context, members, batch));
            let mut first_run = Vec::new();
            for _ in 0..load.runs {
                let results = calls(&context, &batches[0], &batches[1]);
                first_run.resize(results.len(), None);
                results
                    .iter()
                    .zip(&mut first_run)
                    .for_each(|(result, first)| distinct(result, first));
            }
            assert_passed(&judge(&a, &b, &Vec::from_iter(first_run.into_iter().flatten())));
        },
    )
}

fn solutions<T: Scalar>(context: &Context, a: &Tensor<T>, b: &Tensor<T>) -> Vec<Tensor<T>> {
    let (cholesky, lu) = (context.cholesky(a, Triangle::Lower).unwrap(), context.lu(a).unwrap());
    [cholesky.solve(b), lu.solve(Transpose::No, b), context.solve(a, b)].map(matrices).into()
}

fn judge_solutions<T: Scalar>(a: &Array<T>, b: &Array<T>, solutions: &[Array<T>]) -> Vec<Ratios> {
    solutions.iter().flat_map(|x| check::solve(a, b, x).unwrap()).collect()
}

fn solves<T: Scalar>(n: usize) -> Subject {
    subject::<T>("solves", n, solutions, judge_solutions)
}

/// B·Bᵀ, which has rank 2.
fn singular_of<T: Scalar>(context: &Context, b: &Tensor<T>) -> Tensor<T> {
    matrices(context.matmul(b, Transpose::No, b, Transpose::Yes))
}

fn blocks<T: Real>(n: usize) -> Subject {
    let calls: Calls<T> = |context, a, b| {
        let (qr, jacobi) = (context.qr(a).unwrap(), EighOptions::new().method(EighMethod::Jacobi));
        let eigen = context.eigh(a, &jacobi).unwrap();
        let (q, r) = (matrices(qr.q(QrMode::Reduced)), qr.r(QrMode::Reduced).unwrap());
        let logarithm = context.determinant(a).unwrap().log_abs;
        let fit = context.least_squares(&singular_of(context, b), b).unwrap().matrices;
        [vec![q, r, eigen.values, eigen.vectors, logarithm, fit], solutions(context, a, b)].concat()
    };
    subject::<T>("blocks", n, calls, |a, b, results| {
        let [q, r, values, vectors, logarithm, fit, solutions @ ..] = results else {
            unreachable!()
        };
        let n = a.shape()[1];
        let sums = wide(values)
            .chunks(n)
            .map(|values| values.iter().map(|x| x.ln()).sum())
            .collect::<Vec<f64>>();
        assert_close(&wide(logarithm), &sums, 50.0 * (n * n) as f64 * T::EPSILON, "log |det|");
        let eigh = check::eigh(a, Triangle::Lower, values, vectors).unwrap();
        let cpu = Context::cpu();
        let singular = read(&singular_of(&cpu, &cpu.upload(b).unwrap()));
        let fit = check::least_squares(&singular, b, fit).unwrap();
        [check::qr(a, q, r).unwrap(), eigh, fit, judge_solutions(a, b, solutions)].concat()
    })
}
