//! The cases of QR and the eigenproblem, on batches of random square matrices.

use manymat::backend::Field;
use manymat::check;
use manymat::gpu::{EighOutputs, Layout};
use manymat::wgpu::Buffer;
use manymat::{
    Array, Context, EighMethod, EighOptions, Gpu, QrMode, Scalar, Side, Transpose, Triangle, View,
};
use manymat_vendor::peer::{self as cuda, Cuda};

use crate::Result;
use crate::rig::Run;
use crate::workload::{
    Peer, Workload, all_pass, mirror, read_first, run_on_poison, transposed, uniform,
};

#[derive(Clone, Copy, PartialEq)]
enum Routine {
    Geqrf,
    /// Factors, and forms Q.
    Qr,
    Orgqr,
    /// Qᴴ·A, which is R.
    Ormqr,
    Eigh(EighMethod),
}

pub struct Dense<T> {
    routine: Routine,
    n: usize,
    batch: usize,
    /// Symmetric or Hermitian for `Eigh`, with parts uniform between −1 and 1.
    input: Vec<T>,
    a: Buffer,
    /// The packed factors and τ, or the eigenvectors and the eigenvalues.
    matrices: Buffer,
    vectors: Buffer,
    product: Buffer,
    status: Buffer,
}

impl<T: Scalar> Dense<T> {
    pub fn new(gpu: &Gpu, routine: &str, n: usize, batch: usize) -> Result<Self> {
        let routine = match routine {
            "geqrf" => Routine::Geqrf,
            "qr" => Routine::Qr,
            "orgqr" => Routine::Orgqr,
            "ormqr" => Routine::Ormqr,
            "syevj" => Routine::Eigh(EighMethod::Jacobi),
            "eigh" => Routine::Eigh(EighMethod::Auto),
            _ => Err(format!("no routine is named {routine}"))?,
        };
        let len = n.saturating_mul(n).saturating_mul(batch);
        let matrices = gpu.buffer::<T>(len)?;
        let mut input = uniform::<T>(len, 1);
        let vectors = if let Routine::Eigh(_) = routine {
            mirror(&mut input, n, 0.0);
            gpu.buffer::<T::Real>(batch * n)?
        } else {
            gpu.buffer::<T>(batch * n)?
        };
        let a = gpu.upload(&input)?;
        let (product, status) = (gpu.buffer::<T>(len)?, gpu.buffer::<i32>(batch)?);
        let this = Self { routine, n, batch, input, a, matrices, vectors, product, status };
        if matches!(routine, Routine::Orgqr | Routine::Ormqr) {
            run_on_poison(gpu, &this.factor(gpu)?, &[], 0)?;
        }
        Ok(this)
    }

    fn layout(&self) -> Layout {
        Layout::new(self.batch, self.n, self.n)
    }

    fn factor(&self, gpu: &Gpu) -> manymat::Result<Run<'_>> {
        let plan = gpu.plan_qr::<T>(self.layout(), self.layout())?;
        Ok(Box::new(move |encoder| {
            plan.record(encoder, &self.a, &self.matrices, &self.vectors, &self.status)
        }))
    }

    fn form_q(&self, gpu: &Gpu) -> manymat::Result<Run<'_>> {
        let plan = gpu.plan_form_q::<T>(self.layout(), self.layout())?;
        Ok(Box::new(move |encoder| {
            plan.record(encoder, &self.matrices, &self.vectors, &self.product, &self.status)
        }))
    }

    fn array(&self, matrices: Vec<T>) -> Result<Array<T>> {
        Ok(Array::new([matrices.len() / (self.n * self.n), self.n, self.n], matrices)?)
    }

    /// Judges row-major results for the first members.
    fn judge_eigh(&self, vectors: Vec<T>, values: Vec<T::Real>, status: &[i32]) -> Result<()> {
        let a = self.array(self.input[..vectors.len()].to_vec())?;
        let values = Array::new([status.len(), self.n], values)?;
        all_pass(&check::eigh(&a, Triangle::Lower, &values, &self.array(vectors)?)?, status)
    }

    /// The same. Q and R come from the packed factors, by a textbook loop, unless they are given.
    fn judge_qr(
        &self,
        packed: &[T],
        taus: &[T],
        product: Option<Vec<T>>,
        status: &[i32],
    ) -> Result<()> {
        let (n, zero) = (self.n, T::narrow(T::Wide::ZERO));
        let a = self.array(self.input[..packed.len()].to_vec())?;
        let upper = |(at, &x): (usize, &T)| if at / n % n <= at % n { x } else { zero };
        let triangle = || packed.iter().enumerate().map(upper).collect();
        let (q, r) = match product {
            Some(r) if self.routine == Routine::Ormqr => (q_of(packed, taus, n), r),
            Some(q) => (q, triangle()),
            None => (q_of(packed, taus, n), triangle()),
        };
        all_pass(&check::qr(&a, &self.array(q)?, &self.array(r)?)?, status)
    }

    fn vendor_peer<'a>(&self, cuda: &'a Cuda, routine: cuda::Routine) -> Result<Peer<'a>> {
        let call = cuda.prepare(routine, self.n, &transposed(&self.input, self.n)?)?;
        call.time(1)?;
        let (matrices, taus, status) = call.results()?;
        let matrices = transposed(&matrices, self.n)?;
        match self.routine {
            Routine::Eigh(_) => self.judge_eigh(matrices, call.values::<T>()?, &status),
            _ => self.judge_qr(&matrices, &taus, None, &status),
        }?;
        Ok(Peer::vendor(routine, T::DTYPE, call))
    }

    fn cpu_peer(&self) -> Result<Peer<'_>> {
        let cpu = Context::cpu();
        let a = cpu.upload(View::new([self.batch, self.n, self.n], &self.input)?)?;
        let qr = (!matches!(self.routine, Routine::Eigh(_))).then(|| cpu.qr(&a)).transpose()?;
        if let Some(qr) = &qr {
            let (packed, taus) = (qr.packed().read_blocking()?, qr.tau().read_blocking()?);
            self.judge_qr(packed.data(), taus.data(), None, qr.status().read_blocking()?.data())?;
        } else {
            let eigen = cpu.eigh(&a, &EighOptions::new())?;
            self.judge_eigh(
                eigen.vectors.read_blocking()?.into_data(),
                eigen.values.read_blocking()?.into_data(),
                eigen.status.read_blocking()?.data(),
            )?;
        }
        Ok(Peer::cpu(move || match (self.routine, &qr) {
            (Routine::Geqrf, _) => cpu.qr(&a).map(drop),
            (Routine::Qr, _) => cpu.qr(&a)?.q(QrMode::Reduced).map(drop),
            (Routine::Orgqr, Some(qr)) => qr.q(QrMode::Reduced).map(drop),
            (Routine::Ormqr, Some(qr)) => qr.apply(Side::Left, Transpose::Conjugate, &a).map(drop),
            _ => cpu.eigh(&a, &EighOptions::new()).map(drop),
        }))
    }
}

/// Each Q of packed row-major factors, independently of the library: the identity times H₀·H₁·….
fn q_of<T: Scalar>(factors: &[T], taus: &[T], n: usize) -> Vec<T> {
    use rayon::prelude::*;
    let member = |(packed, taus): (&[T], &[T])| {
        let mut q: Vec<T::Wide> = (0..n * n).map(|at| f64::from(at / n == at % n).into()).collect();
        for (k, &tau) in taus.iter().enumerate() {
            let v: Vec<_> = (k..n)
                .map(|i| if i == k { T::Wide::ONE } else { packed[i * n + k].widen() })
                .collect();
            for row in q.chunks_mut(n) {
                let step =
                    tau.widen() * row[k..].iter().zip(&v).map(|(&x, &v)| x * v).sum::<T::Wide>();
                row[k..].iter_mut().zip(&v).for_each(|(x, v)| *x -= step * v.conj());
            }
        }
        q.into_iter().map(T::narrow)
    };
    factors.par_chunks(n * n).zip(taus.par_chunks(n)).flat_map_iter(member).collect()
}

impl<T: Scalar> Workload for Dense<T> {
    fn bytes(&self) -> u64 {
        let matrices = if matches!(self.routine, Routine::Qr | Routine::Ormqr) { 3 } else { 2 };
        matrices * self.a.size() + self.vectors.size() + self.status.size()
    }

    fn plan(&self, gpu: &Gpu) -> manymat::Result<Run<'_>> {
        let layout = self.layout();
        let Self { a, matrices, vectors, product, status, .. } = self;
        Ok(match self.routine {
            Routine::Geqrf => self.factor(gpu)?,
            Routine::Orgqr => self.form_q(gpu)?,
            Routine::Qr => {
                let (factor, form_q) = (self.factor(gpu)?, self.form_q(gpu)?);
                Box::new(move |encoder| factor(encoder).and_then(|()| form_q(encoder)))
            }
            Routine::Ormqr => {
                let plan = gpu.plan_apply_q::<T>(
                    layout,
                    Side::Left,
                    Transpose::Conjugate,
                    layout,
                    layout,
                )?;
                Box::new(move |encoder| plan.record(encoder, matrices, vectors, a, product, status))
            }
            Routine::Eigh(method) => {
                let plan =
                    gpu.plan_eigh::<T>(layout, layout, &EighOptions::new().method(method))?;
                Box::new(move |encoder| {
                    plan.record(encoder, a, EighOutputs::new(vectors, status).vectors(matrices))
                })
            }
        })
    }

    fn check(&self, gpu: &Gpu, run: &Run, members: usize) -> Result<()> {
        let members = members.min(self.batch);
        let len = members * self.n * self.n;
        let outputs = match self.routine {
            Routine::Orgqr | Routine::Ormqr => vec![&self.product, &self.status],
            _ => vec![&self.product, &self.status, &self.matrices, &self.vectors],
        };
        run_on_poison(gpu, run, &outputs, (len * size_of::<T>()) as u64)?;
        let (matrices, status) =
            (read_first(gpu, &self.matrices, len)?, read_first(gpu, &self.status, members)?);
        if let Routine::Eigh(_) = self.routine {
            return self.judge_eigh(
                matrices,
                read_first(gpu, &self.vectors, members * self.n)?,
                &status,
            );
        }
        let product = (self.routine != Routine::Geqrf).then(|| read_first(gpu, &self.product, len));
        let taus = read_first(gpu, &self.vectors, members * self.n)?;
        self.judge_qr(&matrices, &taus, product.transpose()?, &status)
    }

    fn peers<'a>(&'a self, cuda: Option<&'a Cuda>) -> Result<Vec<Peer<'a>>> {
        let routines: &[cuda::Routine] = match self.routine {
            // Below this size a loop is hundreds of times slower.
            Routine::Geqrf if self.n > 64 => {
                &[cuda::Routine::GeqrfBatched, cuda::Routine::GeqrfLooped]
            }
            Routine::Geqrf | Routine::Qr => &[cuda::Routine::GeqrfBatched],
            Routine::Eigh(_) => &[cuda::Routine::SyevjBatched, cuda::Routine::XsyevBatched],
            Routine::Orgqr | Routine::Ormqr => &[],
        };
        let mut peers = Vec::new();
        for (cuda, &routine) in cuda.into_iter().cycle().zip(routines) {
            match self.vendor_peer(cuda, routine) {
                Ok(peer) => peers.push(peer),
                Err(why) => eprintln!("  {routine:?} does not count: {why}"),
            }
        }
        if peers.is_empty() {
            peers.push(self.cpu_peer()?);
        }
        Ok(peers)
    }
}
