//! The `manymat` command: it reads files, calls the library, and reports or writes the results.

mod args;
mod backend;
mod console;
mod devices;
mod eigh;
mod error;
mod input;
mod output;
mod preview;
mod qr;
mod reduce;
mod report;
mod verdict;

use std::process::ExitCode;

use clap::Parser;

use crate::args::{Args, Command};
use crate::error::Result;

fn main() -> ExitCode {
    run(&Args::parse().command).unwrap_or_else(|error| {
        console::tell("error", &error.message);
        ExitCode::from(error.exit_code)
    })
}

fn run(command: &Command) -> Result<ExitCode> {
    let (report, common) = match command {
        Command::Qr(args) => (qr::run(args)?, &args.common),
        Command::Eigh(args) => (eigh::run(args)?, &args.common),
        Command::Reduce(args) => (reduce::run(args)?, &args.common),
        Command::Devices { json } => return devices::run(*json).map(|()| ExitCode::SUCCESS),
    };
    let folder = common.output.as_deref();
    if let Some(folder) = folder {
        output::write(folder, &report.outputs)?;
    }
    console::print(&if common.json { report.json(folder) } else { report.summary(folder) })?;
    Ok(if report.succeeded() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
