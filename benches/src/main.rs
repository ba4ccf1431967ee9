//! manymat beside its peers. `docs/benchmarks.md` gives the method and the current figures.

mod choice;
mod compare;
#[cfg(feature = "cpu-peers")]
mod cpu;
#[cfg(feature = "cpu-peers")]
mod cpu_peers;
mod dense;
mod first;
mod host;
mod nvidia;
mod plot;
mod queue;
mod recorder;
mod rig;
mod samples;
mod segmented;
mod sparse;
mod sparse_analysis;
mod sparse_transpose;
mod sweep;
mod workload;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Times manymat's kernels beside NVIDIA's libraries, or else its CPU back end, and a plain copy.
#[derive(Parser)]
#[command(name = "manymat-bench")]
struct Arguments {
    /// Runs the listed cases whose names contain one of these, separated by commas, or else the cases of these names, such as
    /// syevj/f64/n20/b10000
    #[arg(default_value = "")]
    filter: String,
    /// Writes the figures to this file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Draws the speed-ups into this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Times n = 2 to 160 of these routines instead, such as geqrf/f32,syevj/f64
    #[arg(long, value_name = "ROUTINES", value_delimiter = ',', conflicts_with_all = ["filter", "plot", "tune"])]
    sizes: Vec<String>,
    /// Times the tuning knobs in this file instead. A line is: CASE knob=1,2 other=3,4
    #[arg(long, value_name = "FILE", conflicts_with_all = ["filter", "plot"])]
    tune: Option<PathBuf>,
    /// Times WGSL and the CPU from host memory to host memory instead, beside what `auto` expects of them.
    /// FILTER then picks routines, such as svd, svd/c64 or /c64
    #[arg(long, conflicts_with_all = ["plot", "tune", "sizes"])]
    host: bool,
    /// Is the new process of a first/ case
    #[arg(long, hide = true)]
    child: bool,
}

fn run(arguments: Arguments) -> Result<()> {
    let lazy_rig = rig::LazyRig::new(rig::Rig::new);
    let rig = || lazy_rig.as_ref().map_err(ToString::to_string);
    let write = |path: &Option<PathBuf>, text: String| match path {
        Some(path) => fs::write(path, text).map_err(|why| format!("{}: {why}", path.display())),
        None => Ok(()),
    };
    if arguments.child {
        first::child(&arguments.filter)?;
    } else if let Some(path) = &arguments.tune {
        let lines = fs::read_to_string(path).map_err(|why| format!("{}: {why}", path.display()))?;
        write(&arguments.csv, sweep::knobs(rig()?, &lines)?)?;
    } else if arguments.host {
        write(&arguments.csv, choice::table(&arguments.filter)?)?;
    } else if !arguments.sizes.is_empty() {
        write(&arguments.csv, sweep::sizes(rig()?, &arguments.sizes)?)?;
    } else {
        let rows = compare::run(&lazy_rig, &arguments.filter)?;
        write(&arguments.csv, compare::csv(&rows))?;
        if arguments.plot.is_some() {
            write(&arguments.plot, plot::svg(&rows, &rig()?.0.name()))?;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    run(Arguments::parse()).map_or_else(
        |why| {
            eprintln!("error: {why}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
