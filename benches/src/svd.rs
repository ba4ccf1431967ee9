//! The cases of the SVD and of the reductions to a band, on batches of random square matrices.

use manymat::backend::Field;
use manymat::gpu::{BandOutputs, Layout, SvdOutputs};
use manymat::wgpu::Buffer;
use manymat::{Array, Context, Gpu, Scalar, Triangle, View, check};
use manymat_vendor::peer::{self as cuda, Cuda};

use crate::Result;
use crate::rig::Run;
use crate::workload::{Peer, Workload, all_pass, read_first, run_on_poison, transposed, uniform};

/// The longest side that `gesvdjBatched` takes.
const BATCHED_SIDE: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Routine {
    Svd,
    Sytrd,
    Gebrd,
}

impl Routine {
    pub fn named(name: &str) -> Option<Self> {
        let names = [("svd", Self::Svd), ("sytrd", Self::Sytrd), ("gebrd", Self::Gebrd)];
        names.into_iter().find_map(|(known, routine)| (known == name).then_some(routine))
    }
}

pub struct TwoSided<T> {
    routine: Routine,
    n: usize,
    batch: usize,
    input: Vec<T>,
    a: Buffer,
    /// U and Vᴴ, or Q and Pᴴ; and the packed factors.
    matrices: [Buffer; 3],
    /// The singular values or the diagonal, the entries beside that, and the two τ. The first two are real.
    rows: [Buffer; 4],
    status: Buffer,
}

impl<T: Scalar> TwoSided<T> {
    pub fn new(gpu: &Gpu, routine: Routine, n: usize, batch: usize) -> Result<Self> {
        let len = n.saturating_mul(n).saturating_mul(batch);
        let (matrix, row) = (|| gpu.buffer::<T>(len), || gpu.buffer::<T>(batch * n));
        let real = || gpu.buffer::<T::Real>(batch * n);
        let (matrices, rows) =
            ([matrix()?, matrix()?, matrix()?], [real()?, real()?, row()?, row()?]);
        let input = uniform::<T>(len, 1);
        let (a, status) = (gpu.upload(&input)?, gpu.buffer::<i32>(batch)?);
        Ok(Self { routine, n, batch, input, a, matrices, rows, status })
    }

    fn layout(&self) -> Layout {
        Layout::new(self.batch, self.n, self.n)
    }

    /// Judges row-major results for the first members.
    fn judge(
        &self,
        [left, right]: [Vec<T>; 2],
        [middle, beside]: [Vec<T::Real>; 2],
        status: &[i32],
    ) -> Result<()> {
        let (members, n) = (status.len(), self.n);
        let square = |entries| Array::new([members, n, n], entries);
        let (a, left) = (square(self.input[..left.len()].to_vec())?, square(left)?);
        let (middle, beside) =
            (Array::new([members, n], middle)?, Array::new([members, n - 1], beside));
        let ratios = match self.routine {
            Routine::Svd => check::svd(&a, &left, &middle, &square(right)?),
            Routine::Sytrd => check::tridiagonal(&a, Triangle::Lower, &left, &middle, &beside?),
            Routine::Gebrd => check::bidiagonal(&a, &left, &middle, &beside?, &square(right)?),
        };
        all_pass(&ratios?, status)
    }

    /// Forms the Q and Pᴴ of a reduction, which only its check needs.
    fn form(&self, gpu: &Gpu) -> Result<()> {
        let ([q, ph, factors], [_, _, tau_q, tau_p]) = (&self.matrices, &self.rows);
        let (layout, status) = (self.layout(), gpu.buffer::<i32>(self.batch)?);
        let plans = match self.routine {
            Routine::Svd => vec![],
            Routine::Sytrd => {
                vec![gpu.plan_form_tridiagonal_q::<T>(layout, Triangle::Lower, layout)?]
            }
            Routine::Gebrd => vec![
                gpu.plan_form_bidiagonal_q::<T>(layout, layout)?,
                gpu.plan_form_bidiagonal_ph::<T>(layout, layout)?,
            ],
        };
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        for (plan, (tau, formed)) in plans.iter().zip([(tau_q, q), (tau_p, ph)]) {
            plan.record(&mut encoder, factors, tau, formed, &status)?;
        }
        gpu.queue().submit([encoder.finish()]);
        Ok(())
    }
}

impl<T: Scalar> Workload for TwoSided<T> {
    fn bytes(&self) -> u64 {
        let (matrices, rows) = match self.routine {
            Routine::Svd => (3, 1),
            Routine::Sytrd => (2, 3),
            Routine::Gebrd => (2, 4),
        };
        matrices * self.a.size()
            + self.rows[..rows].iter().map(Buffer::size).sum::<u64>()
            + self.status.size()
    }

    fn plan(&self, gpu: &Gpu) -> manymat::Result<Run<'_>> {
        let Self {
            a,
            matrices: [u, vh, factors],
            rows: [middle, beside, tau_q, tau_p],
            status,
            ..
        } = self;
        let (layout, band) = (self.layout(), BandOutputs::new(factors, middle, beside, status));
        Ok(match self.routine {
            Routine::Svd => {
                let plan = gpu.plan_svd::<T>(layout, layout, layout)?;
                Box::new(move |encoder| {
                    plan.record(encoder, a, SvdOutputs::new(middle, status).vectors(u, vh))
                })
            }
            Routine::Sytrd => {
                let plan = gpu.plan_tridiagonal::<T>(layout, Triangle::Lower, layout)?;
                Box::new(move |encoder| plan.record(encoder, a, band, tau_q))
            }
            Routine::Gebrd => {
                let plan = gpu.plan_bidiagonal::<T>(layout, layout)?;
                Box::new(move |encoder| plan.record(encoder, a, band, tau_q, tau_p))
            }
        })
    }

    fn check(&self, gpu: &Gpu, run: &Run, members: usize) -> Result<()> {
        let (members, n) = (members.min(self.batch), self.n);
        let outputs = Vec::from_iter(self.matrices.iter().chain(&self.rows).chain([&self.status]));
        run_on_poison(gpu, run, &outputs, (members * n * n * size_of::<T>()) as u64)?;
        self.form(gpu)?;
        let matrices = |at: usize| read_first(gpu, &self.matrices[at], members * n * n);
        let reals = |at: usize, len| read_first(gpu, &self.rows[at], members * len);
        self.judge(
            [matrices(0)?, matrices(1)?],
            [reals(0, n)?, reals(1, n - 1)?],
            &read_first(gpu, &self.status, members)?,
        )
    }

    fn peers<'a>(&'a self, cuda: Option<&'a Cuda>) -> Result<Vec<Peer<'a>>> {
        if let Some(cuda) = cuda.filter(|_| self.routine == Routine::Svd && self.n <= BATCHED_SIDE)
        {
            let routine = cuda::Routine::GesvdjBatched;
            let call = cuda.prepare(routine, self.n, &transposed(&self.input, self.n)?)?;
            call.time(1)?;
            let ((u, _, status), v) = (call.results()?, call.right_vectors::<T>()?);
            // V by columns is Vᵀ by rows.
            let vh = v.iter().map(|x| T::narrow(x.widen().conj())).collect();
            let values = call.values::<T>()?;
            match self.judge([transposed(&u, self.n)?, vh], [values, vec![]], &status) {
                Ok(()) => return Ok(vec![Peer::vendor(routine, T::DTYPE, call)]),
                Err(why) => eprintln!("  {routine:?} does not count: {why}"),
            }
        }
        let cpu = Context::cpu();
        let a = cpu.upload(View::new([self.batch, self.n, self.n], &self.input)?)?;
        Ok(vec![Peer::cpu(move || match self.routine {
            Routine::Svd => cpu.svd(&a).map(drop),
            Routine::Sytrd => cpu.tridiagonal(&a, Triangle::Lower).map(drop),
            Routine::Gebrd => cpu.bidiagonal(&a).map(drop),
        })])
    }
}
