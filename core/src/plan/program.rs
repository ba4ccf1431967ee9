//! What a plan is: kernels, and a fixed list of launches on buffers that an executor provides.

use std::collections::BTreeSet;
use std::ops::Range;

use manymat_shaders::Kernel;
use manymat_shaders::blocked::Groups;

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The buffers that each run is given.
    pub arguments: Vec<Argument>,
    /// The bytes of each buffer of the workspace. It may hold anything when a run begins.
    pub scratch: Vec<u64>,
    /// Each once.
    pub kernels: Vec<Kernel>,
    /// Each sees the results of those before it.
    pub launches: Vec<Launch>,
    /// Whether it is made to be run many times.
    pub is_repeated: bool,
    /// Whether it writes its results only once it has read all inputs, one result a launch. They may then share
    /// memory with the inputs and with each other.
    pub writes_last: bool,
}

impl Program {
    /// A routine may ask for scratch that its kernels then do not bind.
    pub(super) fn without_unbound_scratch(mut self) -> Self {
        let bindings = self.launches.iter_mut().flat_map(|launch| &mut launch.bindings);
        let numbers = Vec::from_iter(bindings.filter_map(|(_, binding)| match binding {
            Binding::Scratch(at, _) => Some(at),
            Binding::Argument(..) => None,
        }));
        let bound = Vec::from_iter(BTreeSet::from_iter(numbers.iter().map(|at| **at)));
        numbers.into_iter().for_each(|at| *at = bound.partition_point(|own| own < at));
        self.scratch = bound.iter().map(|&at| self.scratch[at]).collect();
        self
    }
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: &'static str,
    /// No byte before this one is touched.
    pub first: u64,
    pub bytes: u64,
    pub written: bool,
}

#[derive(Clone, Debug, Default)]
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
    /// In a routine on matrices.
    pub members: Option<Members>,
}

/// What a launch becomes for only the first members of the batch.
#[derive(Clone, Debug)]
pub struct Members {
    /// Those that its step works on.
    pub chunk: Range<u32>,
    /// The step's matrices for each of those.
    pub blocks: u32,
    /// The step's workgroups for some matrices, and the first of those that this launch has.
    pub groups: Groups,
    pub first_group: u32,
    /// The parameter at this place counts the step's matrices, less so many that earlier launches have.
    pub count_at: usize,
    pub skipped: u32,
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
