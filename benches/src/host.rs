//! The `host/` cases: a whole call by the wall clock, from an array in host memory to fresh arrays there.

use std::time::{Duration, Instant};

use manymat::registry::{Call, Results};
use manymat::{AnyArray, Context, Dtype};

use crate::Result;
use crate::compare::Row;
use crate::dense::call_of;
use crate::rig::median;
use crate::samples::{Spectrum, judge, members_of};
use crate::workload::Shape;

/// So many members are checked, spread over the batch.
const CHECKED: usize = 4096;

pub struct Case {
    #[cfg_attr(not(feature = "cpu-peers"), expect(dead_code))]
    pub routine: String,
    pub call: Call<'static>,
    pub inputs: Vec<AnyArray>,
}

impl Case {
    /// From a name such as `eigh/f32/n3/b64`.
    pub fn named(name: &str) -> Result<Self> {
        let Shape { routine, dtype, batch, sides, spectrum } = Shape::parse(name)?;
        let call = call_of(routine)?;
        Ok(Self {
            routine: routine.into(),
            inputs: spectrum.inputs(&call, dtype, batch, sides)?,
            call,
        })
    }

    pub fn random(call: &Call<'static>, dtype: Dtype, batch: usize, n: usize) -> Result<Self> {
        let inputs = Spectrum::Random.inputs(call, dtype, batch, [n; 2])?;
        Ok(Self { routine: call.info().name.into(), call: call.clone(), inputs })
    }

    pub fn run(&self, context: &Context) -> manymat::Result<Results> {
        self.call.compute(context, &Vec::from_iter(&self.inputs))
    }

    pub fn check(&self, context: &Context) -> Result<()> {
        self.judge(&self.call.compute_all(context, &Vec::from_iter(&self.inputs))?, CHECKED)
    }

    pub fn judge(&self, results: &Results, most: usize) -> Result<()> {
        let batch = self.inputs[0].shape()[0];
        let members = Vec::from_iter((0..batch).rev().step_by(batch.div_ceil(most)));
        let inputs = Vec::from_iter(self.inputs.iter().map(|input| members_of(input, &members)));
        judge(
            &self.call,
            &inputs,
            &results.iter().map(|(name, array)| (name, members_of(array, &members))).collect(),
        )
    }
}

/// The median microseconds of each of some runs, which take turns for three rounds.
pub fn medians(runs: &[&dyn Fn() -> Result<()>], round: Duration) -> Result<Vec<f64>> {
    let mut times = vec![Vec::new(); runs.len()];
    for _ in 0..3 {
        for (run, times) in runs.iter().zip(&mut times) {
            let (begun, before) = (Instant::now(), times.len());
            while times.len() == before || begun.elapsed() < round {
                let start = Instant::now();
                run()?;
                times.push(start.elapsed());
            }
        }
    }
    Ok(times.into_iter().map(median).collect())
}

pub const ROUND: Duration = Duration::from_millis(150);

/// Times `auto`. Its peer is the faster of the two back ends that it chooses from.
pub fn measure(name: &str, case: &Case, [auto, wgsl]: [&Context; 2]) -> Result<Row> {
    let cpu = Context::cpu();
    [auto, &cpu, wgsl].into_iter().try_for_each(|context| case.check(context))?;
    let run = |context| Ok(case.run(context).map(drop)?);
    let typed = || Ok(case.call.compute_whole(wgsl, &Vec::from_iter(&case.inputs)).map(drop)?);
    let times = medians(&[&|| run(auto), &|| run(&cpu), &|| run(wgsl), &typed], ROUND)?;
    let [ours, cpu, wgsl, typed] = times[..] else { unreachable!() };
    println!("{name}: the CPU takes {cpu:.0} µs, and WGSL {wgsl:.0}, or with tensors {typed:.0}");
    let (peer_name, peer) = if cpu < wgsl { ("CPU back end", cpu) } else { ("WGSL", wgsl) };
    Ok(Row { case: name.into(), ours, peer_name: peer_name.into(), peer: Some(peer), copy: None })
}
