//! Interprets a WGSL compute kernel, and reports its data races, its reads of unwritten workgroup
//! memory, its indices out of bounds and its divergent barriers. `docs/races.md` has the rules.
//!
//! ```
//! use manymat_racecheck::{Kind, Options, Shader};
//!
//! let shader = Shader::new(
//!     "var<workgroup> slot: u32;
//!      @compute @workgroup_size(2)
//!      fn main() { slot = 1u; }",
//! )?;
//! let report = shader.check(&mut shader.zeroed_dispatch(1, 1024), &Options::default())?;
//! assert_eq!(report.findings[0].kind, Kind::WriteAfterWrite);
//! # Ok::<(), manymat_racecheck::Error>(())
//! ```
//!
//! A kernel makes one trip: `source` parses it, `lower` turns naga's IR into the register form of
//! `code`, and `machine` runs that for all lanes of a workgroup at once. Running in step hides no
//! race, since `history` judges two accesses by the barriers between them, not by which ran first.

mod code;
mod finding;
mod history;
mod lanewise;
mod lower;
mod machine;
mod mask;
mod memory;
mod shape;
mod source;
mod subgroup;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;

use code::Code;
use finding::Findings;
pub use finding::{Event, Finding, Kind, Line};
use machine::Machine;
use memory::Memory;
use source::Source;

/// A kernel that uses subgroups runs once at each of these sizes.
pub const SUBGROUP_SIZES: [u32; 6] = [4, 8, 16, 32, 64, 128];

/// The entry point `main` of a WGSL module, ready to run.
pub struct Shader {
    source: Source,
    code: Code,
}

/// What a kernel runs on.
#[derive(Clone, Debug, Default)]
pub struct Dispatch {
    /// The buffers' bytes, which a run updates.
    pub buffers: Vec<Vec<u8>>,
    /// By group and binding number: the index of a buffer, and the bytes of it that are bound.
    pub bindings: BTreeMap<(u32, u32), (usize, Range<usize>)>,
    /// The workgroups, all along x.
    pub groups: u32,
}

/// How strictly and how long to check.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether to report [`Kind::UnorderedAtomics`].
    pub repeatable: bool,
    /// The steps after which a workgroup counts as endless. A step is about one operation of one
    /// lane, idle or not.
    pub steps: u64,
    /// The one size of subgroup that the kernel is written for, in the place of [`SUBGROUP_SIZES`].
    pub subgroup_size: Option<u32>,
}

impl Default for Options {
    fn default() -> Self {
        Self { repeatable: false, steps: 1_000_000_000, subgroup_size: None }
    }
}

/// What a complete run saw.
#[derive(Clone, Debug)]
pub struct Report {
    /// One for each kind, variable and pair of lines, in the order in which they were found.
    pub findings: Vec<Finding>,
    /// Those of [`Shader::checked_lines`] that some lane ran.
    pub lines_run: BTreeSet<u32>,
}

/// Why a kernel cannot be run, or not to its end.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    /// What was found before the run had to stop.
    pub findings: Vec<Finding>,
}

impl Error {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), findings: Vec::new() }
    }

    fn unmodelled(what: impl fmt::Display) -> Self {
        Self::new(format!("cannot model {what}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

type Result<T> = std::result::Result<T, Error>;

impl Shader {
    /// Parses and validates a module. Whatever `main` could reach that the checker cannot model is
    /// an error here, whether or not a run would reach it.
    pub fn new(wgsl: &str) -> Result<Self> {
        let source = Source::new(wgsl)?;
        let (module, info) = source.parse()?;
        let code = lower::lower(&source, &module, &info)?;
        Ok(Self { source, code })
    }

    /// The lanes of a workgroup.
    pub fn lanes(&self) -> u32 {
        self.code.size.iter().product()
    }

    /// Whether it is run at each of [`SUBGROUP_SIZES`].
    pub fn uses_subgroups(&self) -> bool {
        self.code.uses_subgroups
    }

    /// The lines that hold a barrier, a computed index or an access to memory that lanes share,
    /// or that call a function which does.
    pub fn checked_lines(&self) -> BTreeSet<u32> {
        self.code.lines_of(|_| true)
    }

    /// A dispatch in which each binding has a zero-filled buffer of its own.
    pub fn zeroed_dispatch(&self, groups: u32, bytes: usize) -> Dispatch {
        let numbers = self.code.variables.iter().filter_map(|variable| variable.binding);
        let bindings: BTreeMap<_, _> =
            numbers.enumerate().map(|(buffer, number)| (number, (buffer, 0..bytes))).collect();
        Dispatch { buffers: vec![vec![0; bytes]; bindings.len()], bindings, groups }
    }

    /// Runs a dispatch, and leaves its results in its buffers: with subgroups, the largest size's.
    pub fn check(&self, dispatch: &mut Dispatch, options: &Options) -> Result<Report> {
        let sizes = match &options.subgroup_size {
            Some(size) => std::slice::from_ref(size),
            None => &SUBGROUP_SIZES[if self.uses_subgroups() { 0 } else { 5 }..],
        };
        let mut findings = Findings::new(&self.source, &self.code);
        let mut reached = vec![false; self.code.sites.len()];
        for &size in sizes {
            findings.subgroup_size = self.uses_subgroups().then_some(size);
            let memory = Memory::new(&self.code, dispatch, size, options.repeatable)?;
            let machine = Machine::new(&self.code, memory, size, &mut findings, &mut reached);
            match machine.run(dispatch.groups, options.steps) {
                Ok(memory) if Some(&size) == sizes.last() => memory.write_back(dispatch),
                Ok(_) => {}
                Err(error) => return Err(Error { findings: findings.into_list(), ..error }),
            }
        }
        let lines_run = self.code.lines_of(|site| reached[site]);
        Ok(Report { findings: findings.into_list(), lines_run })
    }
}
