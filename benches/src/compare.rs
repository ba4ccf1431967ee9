//! Runs cases beside their peers and a plain copy.

use std::cell::LazyCell;

use manymat_vendor::peer::Cuda;
use manymat_vendor::{Backend, Backends};

use crate::host::{self, Case};
use crate::rig::{self, LazyRig, Rig, median};
use crate::workload::workload;
use crate::{Result, first, queue};

const CASES: &str = include_str!("../cases.txt");
const ROUNDS: usize = 5;
/// A peer that is this many times slower than the fastest in the first round is not timed again.
const HOPELESS: f64 = 2.0;

/// A case's medians, in microseconds.
pub struct Row {
    pub case: String,
    pub ours: f64,
    pub peer_name: String,
    pub peer: Option<f64>,
    pub copy: Option<f64>,
}

/// Runs the listed cases whose names contain a part of `filter` between commas, or else the cases of those names.
/// A device is opened only for a case that needs it.
pub fn run(rig: &LazyRig, filter: &str) -> Result<Vec<Row>> {
    let cuda = LazyCell::new(|| {
        let cuda =
            Cuda::new().inspect_err(|why| println!("The peer is the CPU back end: {why}.")).ok();
        cuda.inspect(|cuda| println!("CUDA on {}", cuda.device()))
    });
    let (auto, wgsl) =
        (Backends::new().auto(), LazyCell::new(|| Backends::new().context(Backend::Wgsl)));
    let mut cases = Vec::from_iter(
        CASES.lines().filter(|case| filter.split(',').any(|part| case.contains(part))),
    );
    if cases.is_empty() {
        cases.extend(filter.split(','));
    }
    println!(
        "{:38}{:>11}{:>11} {:13}{:>8}{:>9}",
        "case", "ours µs", "peer µs", "peer", "copy µs", "speed-up"
    );
    let mut rows = Vec::new();
    for case in cases {
        let row = || match case.split_once('/').unwrap_or_default() {
            ("host", rest) => host::measure(
                case,
                &Case::named(rest)?,
                [&auto, wgsl.as_ref().map_err(Clone::clone)?],
            ),
            #[cfg(not(feature = "cpu-peers"))]
            ("cpu", _) => Err("it needs the feature cpu-peers".into()),
            #[cfg(feature = "cpu-peers")]
            ("cpu", rest) => crate::cpu::measure(case, &Case::named(rest)?),
            ("queue", rest) => {
                queue::measure(case, &Case::named(rest)?, wgsl.as_ref().map_err(Clone::clone)?)
            }
            ("first", rest) => first::measure(case, rest),
            _ => measure(rig.as_ref().map_err(ToString::to_string)?, cuda.as_ref(), case),
        };
        let row = row().map_err(|why| format!("{case}: {why}"))?;
        let (ours, speed_up) =
            (row.ours, row.peer.map_or(String::new(), |peer| format!("{:.2}", peer / row.ours)));
        println!(
            "{case:38}{ours:11.1}{:>11} {:13}{:>8}{speed_up:>9}",
            shown(row.peer),
            row.peer_name,
            shown(row.copy)
        );
        rows.push(row);
    }
    Ok(rows)
}

fn shown(time: Option<f64>) -> String {
    time.map_or(String::new(), |time| format!("{time:.1}"))
}

/// A case on the device.
fn measure(rig: &Rig, cuda: Option<&Cuda>, case: &str) -> Result<Row> {
    let workload = workload(rig, case)?;
    let run = rig.0.load(&workload.plan(rig, rig.0.limits())?)?;
    workload.check(rig, &run, usize::MAX)?;
    let mut peers: Vec<_> =
        workload.peers(cuda)?.into_iter().map(|peer| (peer, Vec::new())).collect();
    let copy = rig.0.copy(workload.bytes(rig)?)?;

    rig::warm(&copy)?;
    let (mut ours, mut copies) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        ours.extend(rig::round(&run)?);
        copies.extend(rig::round(&copy)?);
        // The GPU would idle during the CPU's rounds, so those come last.
        for (peer, times) in peers.iter_mut().filter(|(peer, _)| !peer.is_cpu()) {
            times.extend(rig::round(&mut peer.time)?);
        }
        if round == 0 && peers.len() > 1 {
            let fastest =
                peers.iter().map(|(_, times)| median(times.clone())).fold(f64::INFINITY, f64::min);
            peers.retain(|(_, times)| median(times.clone()) < HOPELESS * fastest);
        }
    }
    for (peer, times) in peers.iter_mut().filter(|(peer, _)| peer.is_cpu()) {
        *times = (peer.time)(3)?;
    }
    let medians = peers.into_iter().map(|(peer, times)| (peer.name, median(times)));
    let (peer_name, peer) = medians.min_by(|a, b| a.1.total_cmp(&b.1)).ok_or("no peer")?;
    Ok(Row {
        case: case.into(),
        ours: median(ours),
        peer_name,
        peer: Some(peer),
        copy: Some(median(copies)),
    })
}

pub fn csv(rows: &[Row]) -> String {
    let line = |Row { case, ours, peer_name, peer, copy }: &Row| {
        format!("{case},{ours:.1},{peer_name},{},{}\n", shown(*peer), shown(*copy))
    };
    format!("case,ours_us,peer,peer_us,copy_us\n{}", rows.iter().map(line).collect::<String>())
}
