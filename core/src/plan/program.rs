//! What a plan is: kernels, and a fixed list of steps on buffers that an executor provides.

use std::ops::Range;

use manymat_shaders::Kernel;

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The buffers that each run is given.
    pub arguments: Vec<Argument>,
    /// The bytes of each buffer of the workspace. It may hold anything when a run begins.
    pub scratch: Vec<u64>,
    /// Each once.
    pub kernels: Vec<Kernel>,
    /// Each sees the results of those before it.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: &'static str,
    /// No byte before this one is touched.
    pub first: u64,
    pub bytes: u64,
    pub written: bool,
}

#[derive(Clone, Debug)]
pub enum Step {
    Launch(Launch),
    /// Copies one argument onto another of its size.
    Copy {
        from: usize,
        to: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Launch {
    /// An index into the kernels.
    pub kernel: usize,
    /// The words of binding 0.
    pub params: Vec<u32>,
    /// The other bindings, by their numbers.
    pub bindings: Vec<(u32, Binding)>,
    /// The workgroups, all along x.
    pub groups: u32,
    /// Its share of [`Limits::budget`](super::Limits::budget).
    pub cost: u64,
    /// Whether it sees each argument through the same bytes as the launch before it.
    pub same_windows: bool,
}

#[derive(Clone, Debug)]
pub enum Binding {
    /// These bytes of the argument with this index.
    Argument(usize, Range<u64>),
    /// The same of a scratch buffer.
    Scratch(usize, Range<u64>),
}

impl Launch {
    /// The most words of parameters. A kernel may declare more than it is given, which are zeros.
    pub const MOST_PARAMS: usize = 64;
}

impl Program {
    pub fn launches(&self) -> impl Iterator<Item = &Launch> {
        self.steps.iter().filter_map(|step| match step {
            Step::Launch(launch) => Some(launch),
            Step::Copy { .. } => None,
        })
    }
}
