//! The cases on batches of matrices: any routine of the registry, or a part of one under LAPACK's name.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use manymat::backend::{Backend, Data, Download, Matrices, Output, Primitive, own};
use manymat::cpu::Cpu;
use manymat::plan::Limits;
use manymat::registry::{Call, Results};
use manymat::{
    AnyArray, AnyTensor, Array, Complex, Context, Named, QrMode, Scalar, Side, Transpose,
    for_dtype, for_scalar, routines,
};
use manymat_vendor::peer::Cuda;

use crate::recorder::Arrays;
use crate::rig::{Buffer, Rig, Run, Step};
use crate::samples::{judge, members_of};
use crate::workload::{CPU, Peer, Shape, Workload};
use crate::{Result, nvidia};

/// Names of cases that are not the registry's: each with its routine, and the primitives that are timed,
/// unless all are.
const PARTS: &[(&str, &str, &[&str])] = &[
    ("geqrf", "qr", &["geqrf"]),
    ("qr", "qr", &["geqrf", "orgqr"]),
    ("orgqr", "qr", &["orgqr"]),
    ("ormqr", "qr", &["ormqr"]),
    ("syevj", "eigh", &[]),
    ("sytrd", "tridiagonal", &["sytrd"]),
    ("gebrd", "bidiagonal", &["gebrd"]),
    ("potrf", "cholesky", &[]),
    ("getrf", "lu", &[]),
    ("getrs", "solve", &["getrs"]),
    ("gesv", "solve", &[]),
    ("posv", "solve_spd", &[]),
    ("gels", "lstsq", &[]),
    ("gemm", "matmul", &[]),
    ("gtsv", "solve_tridiagonal", &[]),
    ("eigh-generalized", "eigh_generalized", &[]),
    ("polar-proper", "polar", &[]),
];

/// The call that a case's routine is, or is a part of.
pub fn call_of(name: &str) -> Result<Call<'static>> {
    let routine =
        routines::find(PARTS.iter().find(|part| part.0 == name).map_or(name, |part| part.1))?;
    let call = routine.variants().swap_remove(0);
    Ok(match name {
        "syevj" => call.with("method", "jacobi")?,
        "polar-proper" => call.with("proper", true)?,
        _ => call,
    })
}

pub struct Dense {
    name: String,
    call: Call<'static>,
    timed: &'static [&'static str],
    inputs: Vec<AnyArray>,
    arrays: Arrays,
}

impl Dense {
    pub fn new(Shape { routine, dtype, batch, sides, spectrum }: Shape) -> Result<Self> {
        let timed = PARTS.iter().find(|part| part.0 == routine).map_or(&[][..], |part| part.2);
        let call = call_of(routine)?;
        let inputs = spectrum.inputs(&call, dtype, batch, sides)?;
        Ok(Self { name: routine.into(), call, timed, inputs, arrays: Arrays::default() })
    }

    fn queue(&self, context: &Context) -> manymat::Result<Named<AnyTensor>> {
        let inputs = self
            .inputs
            .iter()
            .map(|input| context.upload_any(input))
            .collect::<manymat::Result<Vec<_>>>()?;
        match &*self.name {
            "ormqr" | "getrs" => {
                for_scalar!(inputs[0].dtype(), T => self.queue_on_factors::<T>(context, &inputs))
            }
            _ => self.call.run(context, &Vec::from_iter(&inputs)),
        }
    }

    /// The call's results by way of factors, which the registry does not hand out. R is Qᴴ·A.
    fn queue_on_factors<T: Scalar>(
        &self,
        context: &Context,
        inputs: &[AnyTensor],
    ) -> manymat::Result<Named<AnyTensor>> {
        let a = inputs[0].typed::<T>()?;
        if let [_, b] = inputs {
            let x = context.lu(&a)?.solve(Transpose::No, &b.typed()?)?;
            return Ok(Named::from_iter([("x", x.matrices.into()), ("status", x.status.into())]));
        }
        let qr = context.qr(&a)?;
        let (r, q) = (qr.apply(Side::Left, Transpose::Conjugate, &a)?, qr.q(QrMode::Complete)?);
        Ok(Named::from_iter([
            ("q", q.matrices.into()),
            ("r", r.matrices.into()),
            ("status", r.status.into()),
        ]))
    }

    /// The steps before those that are timed, those, and those after them; and the results.
    fn steps(
        &self,
        rig: &Rig,
        limits: &Limits,
    ) -> manymat::Result<([Vec<Step>; 3], Named<AnyTensor>)> {
        let (mut before, results) =
            self.arrays.record(rig, limits, |context| self.queue(context))?;
        let is_timed = |step: &Step| is_timed(self.timed, step.primitive);
        let after = before.split_off(before.iter().rposition(is_timed).expect("one is timed") + 1);
        let timed = before.split_off(before.iter().position(is_timed).expect("one is timed"));
        Ok(([before, timed, after], results))
    }

    fn cpu_peer(&self) -> Result<Peer<'_>> {
        let spent = Arc::new(Mutex::new(Duration::ZERO));
        let cpu = Context::with_backend(Stopwatch { timed: self.timed, spent: spent.clone() });
        let results = self
            .queue(&cpu)?
            .into_iter()
            .map(|(name, tensor)| Ok((name, pollster::block_on(tensor.read())?)));
        judge(&self.call, &self.inputs, &results.collect::<Result<_>>()?)?;
        let once = move || {
            *spent.lock().unwrap() = Duration::ZERO;
            self.queue(&cpu).map(|_| *spent.lock().unwrap())
        };
        Ok(Peer {
            name: CPU.into(),
            time: Box::new(move |runs| (0..runs).map(|_| Ok(once()?)).collect()),
        })
    }
}

fn is_timed(timed: &[&str], primitive: &str) -> bool {
    timed.is_empty() || timed.contains(&primitive)
}

impl Workload for Dense {
    fn bytes(&self, rig: &Rig) -> Result<u64> {
        let ([_, timed, _], _) = self.steps(rig, rig.0.limits())?;
        let all = Vec::from_iter(timed.iter().flat_map(|step| &step.buffers));
        Ok(all
            .iter()
            .enumerate()
            .filter(|(at, buffer)| !all[..*at].contains(buffer))
            .map(|(_, buffer)| buffer.bytes)
            .sum())
    }

    fn plan(&self, rig: &Rig, limits: &Limits) -> manymat::Result<Vec<Step>> {
        self.steps(rig, limits).map(|([_, timed, _], _)| timed)
    }

    fn check(&self, rig: &Rig, run: &Run, members: usize) -> Result<()> {
        let ([before, timed, after], tensors) = self.steps(rig, rig.0.limits())?;
        let (batch, outputs) =
            (self.inputs[0].shape()[0], Vec::from_iter(timed.iter().flat_map(Step::outputs)));
        let members = members.min(batch);
        let bytes = outputs.iter().map(|output| output.bytes / batch as u64 * members as u64).max();
        rig.0.load(&before)?(1)?;
        rig.run_on_poison(run, &outputs, bytes.unwrap_or(0))?;
        rig.0.load(&after)?(1)?;
        let read = |(name, tensor): (&'static str, AnyTensor)| {
            let (shape, buffer) =
                ([&[members], &tensor.shape()[1..]].concat(), own::<Buffer>(tensor.data()));
            let array = for_dtype!(
                tensor.dtype(), T => Array::new(shape.clone(), rig.read_first::<T>(buffer, shape.iter().product())?)?.into(),
                F32 f32, F64 f64, C64 Complex<f32>, C128 Complex<f64>, I32 i32, U32 u32
            );
            Ok((name, array))
        };
        let results: Results = tensors.into_iter().map(read).collect::<Result<_>>()?;
        let first = Vec::from_iter(0..members);
        judge(
            &self.call,
            &Vec::from_iter(self.inputs.iter().map(|input| members_of(input, &first))),
            &results,
        )
    }

    fn peers<'a>(&'a self, cuda: Option<&'a Cuda>) -> Result<Vec<Peer<'a>>> {
        let peers = cuda
            .map_or(Vec::new(), |cuda| nvidia::peers(cuda, &self.name, &self.call, &self.inputs));
        Ok(if peers.is_empty() { vec![self.cpu_peer()?] } else { peers })
    }
}

/// The CPU back end, which adds up the time of some primitives.
struct Stopwatch {
    timed: &'static [&'static str],
    spent: Arc<Mutex<Duration>>,
}

impl Backend for Stopwatch {
    fn name(&self) -> &'static str {
        Cpu.name()
    }

    fn device(&self) -> String {
        Cpu.device()
    }

    fn upload(&self, bytes: &[u8]) -> manymat::Result<Data> {
        Cpu.upload(bytes)
    }

    fn download<'a>(&'a self, data: &Data, bytes: &'a mut [u8]) -> Download<'a> {
        Cpu.download(data, bytes)
    }

    fn run(
        &self,
        primitive: &dyn Primitive,
        inputs: &[Matrices],
        outputs: &[Output],
    ) -> manymat::Result<Vec<Data>> {
        let (start, outputs) = (Instant::now(), Cpu.run(primitive, inputs, outputs));
        if is_timed(self.timed, primitive.name()) {
            *self.spent.lock().unwrap() += start.elapsed();
        }
        outputs
    }
}
