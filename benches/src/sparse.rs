//! The cases of a sparse matrix of 2²⁰ rows and columns times a dense one.

use std::time::{Duration, Instant};

use fastrand::Rng;
use manymat::gpu::Layout;
use manymat::plan::Limits;
use manymat::plan::segments::{CsrAnalysis, SparseLayout};
use manymat::{Array, Context, Error, ErrorKind, Pattern, Real, SparseMatrix, Tensor};
use manymat_vendor::peer::{Cuda, SparseCall, SparseProblem};
use rayon::prelude::*;

use crate::Result;
use crate::rig::{Buffer, Rig, Run, Step};
use crate::workload::{Peer, Workload};

pub const SIDE: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Plain,
    Transposed,
    /// The pattern is on the device, and is not analysed.
    Unprepared,
    /// The pattern is on the device, which has analysed it with no bound on a row's length.
    Analysed,
}

pub struct Sparse<T: Real> {
    /// A, as both sides are given it.
    pub pattern: Pattern,
    values: Vec<T>,
    form: Form,
    b: Array<T>,
    /// op(A), and how long the host took to arrange it.
    arranged: Pattern,
    analysis: Duration,
    on_cpu: (SparseMatrix<T>, Tensor<T>),
    expected: Vec<T>,
    /// The offsets, the columns, the values, B, C and the status.
    pub buffers: [Buffer; 6],
}

/// The offsets and the columns of a pattern.
pub fn csr(name: &str, rng: &mut Rng) -> Result<(Vec<u32>, Vec<u32>)> {
    let (mut offsets, mut columns, side) = (vec![0], Vec::new(), SIDE as u32);
    for row in 0..side {
        match name {
            "banded" => columns.extend((row..row + 16).map(|column| column % side)),
            "power-law" => {
                let length = (2.0 * (1.0 - rng.f64()).powf(-0.9).floor()) as usize;
                columns.extend((0..length.min(SIDE)).map(|_| rng.u32(..side)));
            }
            _ => Err(format!("expected the pattern banded or power-law, not {name}"))?,
        }
        offsets.push(columns.len() as u32);
    }
    Ok((offsets, columns))
}

pub fn workload<T: Real>(
    rig: &Rig,
    routine: &str,
    pattern: &str,
    width: usize,
) -> Result<Box<dyn Workload>> {
    let form = match routine {
        "csrmm" => Form::Plain,
        "csrmm-transposed" => Form::Transposed,
        "csrmm-unprepared" => Form::Unprepared,
        "csrmm-analysed" => Form::Analysed,
        _ => Err(format!("no routine is named {routine}"))?,
    };
    Ok(Box::new(Sparse::<T>::new(rig, form, pattern, width)?))
}

impl<T: Real> Sparse<T> {
    pub fn new(rig: &Rig, form: Form, pattern: &str, width: usize) -> Result<Self> {
        let mut rng = Rng::with_seed(1);
        let (offsets, columns) = csr(pattern, &mut rng)?;
        let mut random = |len| (0..len).map(|_| T::from_f64(rng.f64())).collect::<Vec<_>>();
        let (values, b) = (random(columns.len()), Array::new([SIDE, width], random(SIDE * width))?);

        let start = Instant::now();
        let pattern = Pattern::from_csr([SIDE; 2], &offsets, &columns)?;
        let transposed = (form == Form::Transposed).then(|| pattern.transposed()).transpose()?;
        let analysis = start.elapsed();
        let arranged = transposed.unwrap_or_else(|| pattern.clone());

        let cpu = Context::cpu();
        let on_cpu = (cpu.prepare(&arranged)?.with_values(&values[..])?, cpu.upload(&b)?);
        Ok(Self {
            expected: on_cpu.0.multiply(&on_cpu.1)?.read_blocking()?.into_data(),
            buffers: [
                rig.upload(arranged.offsets())?,
                rig.upload(arranged.columns())?,
                rig.upload(&values)?,
                rig.upload(b.data())?,
                rig.buffer::<T>(SIDE * width)?,
                rig.upload(&[0_i32])?,
            ],
            pattern,
            values,
            form,
            b,
            arranged,
            analysis,
            on_cpu,
        })
    }

    /// With no bound on a row's length.
    pub fn device_analysis(&self, limits: &Limits) -> manymat::Result<CsrAnalysis> {
        CsrAnalysis::new(limits, [SIDE; 2], self.values.len(), None)
    }

    /// cuSPARSE's algorithms that take the case. Each has given the right product.
    pub fn checked_calls<'a>(&self, cuda: &'a Cuda) -> Result<Vec<(&'static str, SparseCall<'a>)>> {
        let Self { pattern, values, form, b, .. } = self;
        let problem = SparseProblem {
            pattern,
            values,
            transpose: *form == Form::Transposed,
            b: b.data(),
            width: self.width(),
        };
        let millis = |time: Duration| time.as_secs_f64() * 1e3;
        let mut notes = format!(
            "  {} entries; analysis in ms: ours on the host {:.1}",
            values.len(),
            millis(self.analysis)
        );
        let mut calls = Vec::new();
        for (name, call) in cuda.sparse_calls(problem)? {
            // The first run also loads the algorithm's kernels.
            if let Err(why) = call.time(1) {
                println!("  {name} does not take this case: {why}");
                continue;
            }
            notes += &format!(", {name} {:.2}", millis(call.time(1)?.0));
            // cuSPARSE promises no order of summation.
            self.judge(&call.result()?, |len| len).map_err(|why| format!("{name}: {why}"))?;
            calls.push((name, call));
        }
        println!("{notes}");
        Ok(calls)
    }

    fn width(&self) -> usize {
        self.b.shape()[1]
    }

    /// Each result may be off by `roundings(its row's length)`. No term is negative, so a sum is
    /// its own scale.
    fn judge(&self, results: &[T], roundings: fn(f64) -> f64) -> Result<()> {
        let offsets = self.arranged.offsets();
        let right = |&(at, (&ours, &theirs)): &(usize, (&T, &T))| {
            let (row, theirs): (_, f64) = (at / self.width(), theirs.into());
            let len = f64::from(offsets[row + 1] - offsets[row]);
            (ours.into() - theirs).abs() <= roundings(len + 1.0) * T::EPSILON * theirs
        };
        match results.par_iter().zip(&self.expected).enumerate().find_first(|pair| !right(pair)) {
            Some((at, (ours, theirs))) => Err(format!("result {at} is {ours:?}, not {theirs:?}"))?,
            None => Ok(()),
        }
    }
}

impl<T: Real> Workload for Sparse<T> {
    fn bytes(&self, _: &Rig) -> Result<u64> {
        Ok(self.buffers.iter().map(|buffer| buffer.bytes).sum())
    }

    fn plan(&self, rig: &Rig, limits: &Limits) -> manymat::Result<Vec<Step>> {
        let dense = [Layout::new(1, SIDE, self.width()); 2];
        let product = SparseLayout::new(T::DTYPE, self.values.len(), dense, [1.0, 0.0])?;
        let [offsets, columns, values, b, c, status] = &self.buffers;
        if self.form == Form::Unprepared {
            let buffers = [b, offsets, columns, c, values, columns, status];
            return Ok(vec![Step::new("csrmm", product.program(limits, None, true)?, &buffers)]);
        }
        // The analysis runs now, and is not timed.
        let analyse = |program, buffers: &[&Buffer]| {
            let run = rig.0.load(&[Step::new("csr_analysis", program, buffers)]);
            run.and_then(|run| run(1)).map_err(|why| Error::new(ErrorKind::Device, why.to_string()))
        };
        let mut rows = offsets.clone();
        let program = if self.form == Form::Analysed {
            let analysis = self.device_analysis(limits)?;
            let (program, is_scheduled) = analysis.product(limits, T::DTYPE, dense, [1.0, 0.0])?;
            if is_scheduled {
                rows = rig.buffer::<u32>(analysis.schedule_words())?;
                analyse(analysis.program(limits), &[offsets, columns, &rows, status])?;
            }
            program
        } else {
            let (program, schedule) = product.program_for(limits, &self.arranged)?;
            if let Some(schedule) = schedule {
                rows = rig.buffer::<u32>(schedule.words())?;
                analyse(schedule.program(limits), &[offsets, &rows])?;
            }
            program
        };
        let order = &rig.upload(self.arranged.order().unwrap_or_default())?;
        Ok(vec![Step::new("csrmm", program, &[b, &rows, columns, c, values, order])])
    }

    fn check(&self, rig: &Rig, run: &Run, members: usize) -> Result<()> {
        let ([.., c, status], len) = (&self.buffers, SIDE.min(members) * self.width());
        rig.run_on_poison(run, &[c], (len * size_of::<T>()) as u64)?;
        match rig.read_first::<i32>(status, 1)?[0] {
            0 => self.judge(&rig.read_first(c, len)?, |len| len.min(8.0 + len.log2() / 2.0)),
            status => Err(format!("status {status}"))?,
        }
    }

    fn peers<'a>(&'a self, cuda: Option<&'a Cuda>) -> Result<Vec<Peer<'a>>> {
        let Some(cuda) = cuda else {
            return Ok(vec![Peer::cpu(|| self.on_cpu.0.multiply(&self.on_cpu.1).map(drop))]);
        };
        let peer = |(name, call): (&str, SparseCall<'a>)| Peer {
            name: name.into(),
            time: Box::new(move |runs| Ok(call.time(runs)?.1)),
        };
        Ok(self.checked_calls(cuda)?.into_iter().map(peer).collect())
    }
}
