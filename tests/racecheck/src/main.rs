//! The `racecheck` command.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use manymat_racecheck::{Finding, Options, Shader};

const BUFFER_BYTES: usize = 64 << 10;
/// naga recurses once for each operator of an expression.
const STACK_BYTES: usize = 1 << 30;

/// Runs the entry point `main` of a WGSL file on zero-filled buffers of 64 KiB, and reports data
/// races, reads of unwritten workgroup memory, indices out of bounds and divergent barriers.
#[derive(Parser)]
#[command(
    name = "racecheck",
    version,
    after_help = "Exit status: 0 clean; 1 findings; 2 the file cannot be run."
)]
struct Args {
    /// The kernel.
    file: PathBuf,
    /// The workgroups to run, along x.
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=65_535))]
    workgroups: u32,
    /// Also report atomics whose result depends on timing, such as a load that is unordered with
    /// another lane's update.
    #[arg(long)]
    repeatable: bool,
    /// The steps after which a workgroup counts as endless.
    #[arg(long, default_value_t = Options::default().steps)]
    steps: u64,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let outcome = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = thread.spawn_scoped(scope, || check(&args)).map_err(|why| why.to_string())?;
        thread.join().unwrap_or_else(|_| Err("the checker itself failed".into()))
    });
    outcome.unwrap_or_else(|why| {
        _ = writeln!(std::io::stderr(), "error: {}: {why}", args.file.display());
        ExitCode::from(2)
    })
}

fn check(args: &Args) -> Result<ExitCode, String> {
    let wgsl = std::fs::read_to_string(&args.file).map_err(|why| why.to_string())?;
    let shader = Shader::new(&wgsl).map_err(|why| why.to_string())?;
    let options = Options { repeatable: args.repeatable, steps: args.steps, ..Options::default() };
    // With a closed stdout, the exit status is still the answer.
    let say = |text: &str| _ = writeln!(std::io::stdout(), "{}: {text}", args.file.display());
    let list = |findings: &[Finding]| findings.iter().for_each(|found| say(&format!("{found}\n")));

    let report = (shader
        .check(&mut shader.zeroed_dispatch(args.workgroups, BUFFER_BYTES), &options))
    .inspect_err(|why| list(&why.findings))
    .map_err(|why| why.to_string())?;
    list(&report.findings);
    let sizes = if shader.uses_subgroups() { ", at subgroup sizes 4 to 128" } else { "" };
    say(&format!(
        "{} in {} of {}{sizes}",
        counted(report.findings.len(), "finding"),
        counted(args.workgroups as usize, "workgroup"),
        counted(shader.lanes() as usize, "lane"),
    ));
    let missed: Vec<_> =
        (&shader.checked_lines() - &report.lines_run).iter().map(u32::to_string).collect();
    if !missed.is_empty() {
        say(&format!("never ran, and so not checked: line {}", missed.join(", ")));
    }
    Ok(u8::from(!report.findings.is_empty()).into())
}

fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}
