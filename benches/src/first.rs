//! The `first/` cases: a new process from its start to its results, with empty caches or on its second run.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use manymat_vendor::{Backend, Backends};

use crate::Result;
use crate::compare::Row;
use crate::host::Case;
use crate::rig::median;
use crate::workload::number;

/// Where manymat and the drivers keep compiled kernels.
const CACHES: [&str; 5] = [
    "MANYMAT_CACHE",
    "CUDA_CACHE_PATH",
    "XDG_CACHE_HOME",
    "__GL_SHADER_DISK_CACHE_PATH",
    "MESA_SHADER_CACHE_DIR",
];

/// Times `auto`, and as its peer WGSL. `case` is like `cold/eigh/f32/n2-65/b1024`, which has one call a size.
pub fn measure(name: &str, case: &str) -> Result<Row> {
    let (is_warm, case) = match case.split_once('/') {
        Some((state @ ("cold" | "warm"), case)) => (state == "warm", case),
        _ => Err("expected first/cold/ or first/warm/")?,
    };
    let time = |backend: &str| {
        let caches = tempfile::tempdir()?;
        let times = (0..if is_warm { 4 } else { 1 })
            .map(|_| spawn(&format!("{backend}/{case}"), caches.path()));
        Ok(median(times.collect::<Result<Vec<_>>>()?.split_off(usize::from(is_warm)))) as Result<_>
    };
    Ok(Row {
        case: name.into(),
        ours: time("auto")?,
        peer_name: "WGSL".into(),
        peer: Some(time("wgsl")?),
        copy: None,
    })
}

/// The time until the child has its results. It checks them after that.
fn spawn(case: &str, caches: &Path) -> Result<std::time::Duration> {
    let (start, mut command) = (Instant::now(), Command::new(std::env::current_exe()?));
    let mut child = command
        .args(["--child", case])
        .envs(CACHES.map(|name| (name, caches)))
        .stdout(Stdio::piped())
        .spawn()?;
    BufReader::new(child.stdout.take().expect("it is piped")).read_line(&mut String::new())?;
    let time = start.elapsed();
    Ok(child.wait()?.success().then_some(time).ok_or("the new process failed")?)
}

pub fn child(case: &str) -> Result<()> {
    let [backend, routine, dtype, sides, batch] = case.split('/').collect::<Vec<_>>()[..] else {
        Err(format!("no case is named {case}"))?
    };
    let context = if backend == "auto" {
        Backends::new().auto()
    } else {
        Backends::new().context(Backend::Wgsl)?
    };
    let (first, last) = sides.split_once('-').unwrap_or((sides, sides.trim_start_matches('n')));
    let mut found = Vec::new();
    for n in number(first, "n")?..=number(last, "")? {
        let case = Case::named(&format!("{routine}/{dtype}/n{n}/{batch}"))?;
        found.push((case.run(&context)?, case));
    }
    println!();
    found.iter().try_for_each(|(results, case)| case.judge(results, 16))
}
