//! Times our side alone, over many kernels: every size of a routine, or settings of the tuning knobs.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::Result;
use crate::rig::{Rig, Run, median, round, warm};
use crate::workload::{Workload, workload};

/// The members of each variant's result that are checked.
const SAMPLE: usize = 128;

type Knobs = BTreeMap<String, u32>;

/// Checks and times variants. All are compiled and checked first, so that the GPU stays warm after.
/// Each gives its median in microseconds and its time to plan, or why it has none.
fn time_all(
    rig: &Rig,
    variants: &[(&dyn Workload, Knobs)],
) -> Result<Vec<Result<(f64, Duration)>>> {
    let load = |(workload, knobs): &(&dyn Workload, Knobs)| {
        let (start, mut limits) = (Instant::now(), rig.0.limits().clone());
        limits.target.knobs.extend(knobs.clone());
        Ok((rig.0.load(&workload.plan(rig, &limits)?)?, start.elapsed()))
    };
    let loaded: Vec<Result<_>> = variants.par_iter().map(load).collect();
    let checked = variants.iter().zip(loaded).map(|((workload, _), loaded)| {
        let (run, planning) = loaded?;
        workload.check(rig, &run, SAMPLE).map(|()| (run, planning))
    });
    let checked: Vec<Result<_>> = checked.collect();
    let copy = rig.0.copy(1 << 28)?;
    warm(&copy)?;
    let time = |checked: Result<(Run, Duration)>| {
        let (run, planning) = checked?;
        round(&copy)?;
        Ok((median(round(&run)?), planning))
    };
    Ok(checked.into_iter().map(time).collect())
}

/// Runs n = 2 to 64, and some to 160, of each routine, such as `geqrf/f32`, and compares neighbours' cost per flop.
pub fn sizes(rig: &Rig, routines: &[String]) -> Result<String> {
    let mut csv = String::from("case,ours_us,ps_per_n3,plan_ms\n");
    for routine in routines {
        let sizes: Vec<(usize, usize)> = (2..=64)
            .chain([65, 80, 96, 97, 112, 128, 129, 160])
            .map(|n| (n, (1 << 24) / (n * n)))
            .collect();
        let cases: Vec<String> =
            sizes.iter().map(|(n, batch)| format!("{routine}/n{n}/b{batch}")).collect();
        let workloads: Vec<_> =
            cases.par_iter().map(|case| workload(rig, case)).collect::<Result<_>>()?;
        let variants: Vec<_> =
            workloads.iter().map(|workload| (&**workload, Knobs::new())).collect();
        let (mut costs, mut slowest_plan) = (Vec::new(), Duration::ZERO);
        for ((case, (n, batch)), timed) in cases.iter().zip(sizes).zip(time_all(rig, &variants)?) {
            let (micros, planning) = timed.map_err(|why| format!("{case}: {why}"))?;
            let cost = 1e6 * micros / (batch * n.pow(3)) as f64;
            csv += &format!("{case},{micros:.1},{cost:.3},{}\n", planning.as_millis());
            costs.push((n, cost));
            slowest_plan = slowest_plan.max(planning);
        }
        let steps = costs
            .windows(2)
            .map(|pair| (pair[0].0, (pair[0].1 / pair[1].1).max(pair[1].1 / pair[0].1)));
        let (n, step) = steps.max_by(|a, b| a.1.total_cmp(&b.1)).ok_or("no sizes")?;
        println!(
            "{routine}: the largest step in cost per flop is {step:.2}×, from n = {n} to {}; the slowest plan took {} ms",
            n + 1,
            slowest_plan.as_millis()
        );
    }
    Ok(csv)
}

/// Runs lines such as `geqrf/f32/n32/b16384 lanes=8,16 size=32,64`: a case, with every combination
/// of those values of the knobs in `shaders/src/tuning.rs`.
pub fn knobs(rig: &Rig, lines: &str) -> Result<String> {
    let lines: Vec<Vec<&str>> =
        lines.lines().map(|line| line.split_whitespace().collect()).collect();
    let mut cases: Vec<&str> = lines.iter().filter_map(|words| words.first().copied()).collect();
    cases.dedup();
    let workloads: Vec<_> =
        cases.par_iter().map(|case| workload(rig, case)).collect::<Result<_>>()?;
    let (mut names, mut variants) = (Vec::new(), Vec::new());
    for (case, settings) in lines.iter().filter_map(|words| words.split_first()) {
        let index = cases.iter().position(|known| known == case).ok_or("listed above")?;
        for knobs in combinations(settings)? {
            let words: Vec<_> =
                knobs.iter().map(|(name, value)| format!("{name}={value}")).collect();
            names.push((*case, words.join(" ")));
            variants.push((&*workloads[index], knobs));
        }
    }
    let mut csv = String::from("case,knobs,ours_us,plan_ms\n");
    let mut best: BTreeMap<&str, (f64, String)> = BTreeMap::new();
    for ((case, knobs), timed) in names.into_iter().zip(time_all(rig, &variants)?) {
        match timed {
            Err(why) => println!("{case} {knobs} failed: {why}"),
            Ok((micros, planning)) => {
                csv += &format!("{case},{knobs},{micros:.1},{}\n", planning.as_millis());
                if best.get(case).is_none_or(|(fastest, _)| micros < *fastest) {
                    best.insert(case, (micros, knobs));
                }
            }
        }
    }
    best.iter()
        .for_each(|(case, (micros, knobs))| println!("{case:34}{micros:10.1} µs with {knobs}"));
    Ok(csv)
}

fn combinations(settings: &[&str]) -> Result<Vec<Knobs>> {
    let mut all = vec![Knobs::new()];
    for setting in settings {
        let (name, values) =
            setting.split_once('=').ok_or_else(|| format!("expected name=1,2, not {setting}"))?;
        let values: Vec<u32> =
            values.split(',').map(str::parse).collect::<std::result::Result<_, _>>()?;
        let with = |knobs: &Knobs, value: u32| {
            knobs.clone().into_iter().chain([(name.to_owned(), value)]).collect()
        };
        all = all.iter().flat_map(|knobs| values.iter().map(|&value| with(knobs, value))).collect();
    }
    Ok(all)
}
