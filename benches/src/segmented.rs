//! The cases on segments of 2²⁶ random f32 values.

use fastrand::Rng;
use manymat::gpu::SegmentLayout;
use manymat::plan::Limits;
use manymat::plan::segments::Task;
use manymat::{Context, CovarianceOptions, Dtype, Extreme, Reduction, Segments, Tensor, View};
use manymat_vendor::peer::Cuda;

use crate::Result;
use crate::rig::{Buffer, Rig, Run, Step};
use crate::workload::{Peer, Workload, number};

const VALUES: usize = 1 << 26;

#[derive(Clone, Copy, PartialEq)]
enum Routine {
    Sum,
    ArgMax,
    Covariance,
}

pub struct Segmented {
    routine: Routine,
    layout: SegmentLayout,
    width: usize,
    offsets: Vec<u32>,
    fixed: bool,
    indices: Option<Vec<u32>>,
    cpu: Context,
    cpu_values: Tensor<f32>,
    /// The CPU back end's results, with rows as floats' bits.
    expected: Vec<f32>,
    /// The values, the offsets and the indices.
    inputs: [Buffer; 3],
    results: Buffer,
    means: Buffer,
    status: Buffer,
}

/// The offsets of a pattern of segments over `rows` rows.
fn offsets(pattern: &str, rows: usize, rng: &mut Rng) -> Result<Vec<u32>> {
    let mut next: Box<dyn FnMut() -> usize> = match pattern {
        "one-segment" => Box::new(|| rows),
        "power-law" => Box::new(|| (1.0 - rng.f64()).powf(-0.9) as usize),
        "mostly-empty" => {
            // A quarter as many segments as rows. Every tenth, on average, ends at a random row.
            let filled: Vec<bool> = (0..rows / 4).map(|_| rng.u32(..10) == 0).collect();
            let mut ends: Vec<u32> =
                filled.iter().filter(|&&f| f).map(|_| rng.u32(..rows as u32)).collect();
            ends.sort_unstable();
            ends.pop();
            let mut ends = ends.into_iter();
            let each = filled.iter().scan(0, |end, &filled| {
                *end = if filled { ends.next().unwrap_or(rows as u32) } else { *end };
                Some(*end)
            });
            return Ok([0].into_iter().chain(each).collect());
        }
        _ => {
            let length =
                number(pattern, if pattern.starts_with("fixed") { "fixed" } else { "len" })?;
            return Ok((0..=rows as u32).step_by(length).collect());
        }
    };
    let ends = std::iter::successors(Some(0), |&end| {
        (end < rows).then(|| end.saturating_add(next()).min(rows))
    });
    Ok(ends.map(|end| end as u32).collect())
}

impl Segmented {
    /// `more` may hold `k3` for rows of 3, and `gather` to pick the rows of a sixteenth as many
    /// through indices, each within 256 of its own place, as a point's neighbours are.
    pub fn new(rig: &Rig, routine: &str, pattern: &str, more: &[&str]) -> Result<Self> {
        let routine = match routine {
            "sum" => Routine::Sum,
            "argmax" => Routine::ArgMax,
            _ => Routine::Covariance,
        };
        let gather = more.contains(&"gather");
        let width =
            more.iter().find(|&&part| part != "gather").map_or(Ok(1), |part| number(part, "k"))?;
        let mut rng = Rng::with_seed(1);
        let offsets = offsets(pattern, VALUES / width, &mut rng)?;
        let (segments, positions) = (offsets.len() - 1, offsets[offsets.len() - 1] as usize);
        let rows = if gather { positions.div_ceil(16) } else { positions };
        let values: Vec<f32> = (0..rows * width).map(|_| rng.f32()).collect();
        let near = |at: usize| ((at / 16 + rng.usize(..256)) % rows) as u32;
        let indices: Option<Vec<u32>> = gather.then(|| (0..positions).map(near).collect());
        let fixed = pattern.starts_with("fixed");
        let layout = match fixed {
            true => SegmentLayout::fixed(rows, width, number(pattern, "fixed")?),
            false => SegmentLayout::offsets(rows, width, segments),
        };
        let means = if routine == Routine::Covariance { segments * width } else { 0 };
        let cpu = Context::cpu();
        let mut this = Self {
            routine,
            layout: if gather { layout.through(positions) } else { layout },
            width,
            fixed,
            cpu_values: cpu.upload(View::new([rows, width], &values)?)?,
            cpu,
            expected: Vec::new(),
            inputs: [
                rig.upload(&values)?,
                rig.upload(if fixed { &[] } else { &offsets })?,
                rig.upload(indices.as_deref().unwrap_or_default())?,
            ],
            results: rig.buffer::<f32>(segments.max(means) * width)?,
            means: rig.buffer::<f32>(means)?,
            status: rig.buffer::<i32>(1)?,
            offsets,
            indices,
        };
        this.expected = this.on_cpu()?();
        Ok(this)
    }

    /// Runs the CPU back end, and returns what reads its results.
    fn on_cpu(&self) -> manymat::Result<Box<dyn Fn() -> Vec<f32>>> {
        fn reader<T: manymat::Element>(tensor: Tensor<T>) -> Box<dyn Fn() -> Vec<f32>> {
            Box::new(move || {
                tensor
                    .read_blocking()
                    .map_or(Vec::new(), |array| bytemuck::pod_collect_to_vec(array.data()))
            })
        }
        let segments = if self.fixed {
            Segments::fixed(self.offsets[1] as usize)
        } else {
            Segments::offsets(&self.offsets)
        };
        let segments = self.indices.as_ref().map_or(segments, |indices| segments.through(indices));
        let (cpu, values) = (&self.cpu, &self.cpu_values);
        Ok(match self.routine {
            Routine::Sum => reader(cpu.reduce(values, segments, Reduction::Sum)?),
            Routine::ArgMax => reader(cpu.arg_reduce(values, segments, Extreme::Max)?),
            Routine::Covariance => reader(
                cpu.covariance(values, segments, &CovarianceOptions::new().ddof(0))?.matrices,
            ),
        })
    }
}

impl Workload for Segmented {
    fn bytes(&self, _: &Rig) -> Result<u64> {
        Ok(self.inputs.iter().chain([&self.results, &self.means]).map(|buffer| buffer.bytes).sum())
    }

    fn plan(&self, _: &Rig, limits: &Limits) -> manymat::Result<Vec<Step>> {
        let task = match self.routine {
            Routine::Sum => Task::reduce(Dtype::F32, self.layout, Reduction::Sum)?,
            Routine::ArgMax => Task::arg_reduce(Dtype::F32, self.layout, Extreme::Max),
            Routine::Covariance => {
                Task::covariance(Dtype::F32, self.layout, &CovarianceOptions::new().ddof(0))
            }
        };
        let means = (self.routine == Routine::Covariance).then_some(&self.means);
        let buffers = self.inputs.iter().chain([&self.results]).chain(means).chain([&self.status]);
        Ok(vec![Step::new("reduce", task.program(limits)?, &Vec::from_iter(buffers))])
    }

    fn check(&self, rig: &Rig, run: &Run, members: usize) -> Result<()> {
        let len = (self.results.bytes as usize / 4).min(members.saturating_mul(self.width));
        rig.run_on_poison(run, &[&self.results, &self.status], 4 * len as u64)?;
        let results = rig.read_first::<f32>(&self.results, len)?;
        // Values are between 0 and 1, so a sum is its own scale.
        let agree = |(ours, theirs): (&f32, &f32)| match self.routine {
            Routine::Sum => (ours - theirs).abs() <= 13.0 * f32::EPSILON * theirs,
            Routine::ArgMax => ours.to_bits() == theirs.to_bits(),
            Routine::Covariance => (ours - theirs).abs() <= 4.0 * f32::EPSILON,
        };
        let agreeing = results.iter().zip(&self.expected).take_while(|&pair| agree(pair)).count();
        let status = rig.read_first::<i32>(&self.status, 1)?[0];
        if agreeing < len || status != 0 {
            Err(format!(
                "status {status}, and only the first {agreeing} of {len} results are right"
            ))?;
        }
        Ok(())
    }

    fn peers<'a>(&'a self, _: Option<&'a Cuda>) -> Result<Vec<Peer<'a>>> {
        Ok(vec![Peer::cpu(|| self.on_cpu().map(drop))])
    }
}
