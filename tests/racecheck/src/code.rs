//! The register form of a kernel: calls inlined, and every value taken apart into scalars.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::lanewise::Lanewise;
use crate::shape::{Shape, Unit};

pub struct Code {
    pub body: Vec<Op>,
    pub size: [u32; 3],
    /// The values of registers −1, −2, …
    pub constants: Vec<u64>,
    /// How many registers there are from 0 on.
    pub registers: usize,
    /// The registers that begin with a component of a built-in value.
    pub inputs: Vec<(Reg, Input, usize)>,
    pub variables: Vec<Variable>,
    pub sites: Vec<Site>,
    pub uses_subgroups: bool,
}

impl Code {
    /// A site's line, and then those of the calls that led there.
    pub fn trace(&self, site: usize) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(site), |&site| self.sites[site].caller)
            .map(|site| self.sites[site].line)
    }

    /// The lines in the traces of the chosen checks.
    pub fn lines_of(&self, chosen: impl Fn(usize) -> bool) -> BTreeSet<u32> {
        let checks = (0..self.sites.len()).filter(|&site| self.sites[site].role != Role::Call);
        checks.filter(|&site| chosen(site)).flat_map(|site| self.trace(site)).collect()
    }
}

/// Holds one scalar for each lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reg(pub i32);

/// A value's scalars, in order.
pub type Regs = Arc<[Reg]>;

#[derive(Clone, Copy)]
pub enum Input {
    LocalId,
    LocalIndex,
    GlobalId,
    GroupId,
    Groups,
    Subgroups,
    SubgroupId,
    SubgroupSize,
    SubgroupLane,
}

/// A variable in memory that lanes share.
pub struct Variable {
    pub name: String,
    pub shape: Shape,
    pub space: Space,
    /// A buffer's group and number.
    pub binding: Option<(u32, u32)>,
    /// The fewest bytes that a buffer's binding must have.
    pub least_bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Workgroup,
    Storage,
    /// Uniform buffers, and storage that is only read.
    ReadOnly,
}

impl Space {
    pub fn unit(self) -> Unit {
        if self == Self::Workgroup { Unit::Scalars } else { Unit::Words }
    }
}

/// A line of the source, as one chain of calls reaches it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site {
    pub line: u32,
    pub caller: Option<usize>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Call,
    Check,
    /// A write to one component, which counts as one to its whole vector.
    ComponentWrite,
}

/// An offset in a variable: the sum of a lane's own part and a fixed one.
#[derive(Clone, Copy)]
pub struct Address {
    /// [`NOWHERE`] after an index out of bounds.
    pub own: Reg,
    pub fixed: u32,
}

/// A write to this offset is dropped, and a read gives zero.
pub const NOWHERE: u64 = u64::MAX;

pub enum Op {
    /// Computes for all lanes, idle ones too: nothing reads their results.
    Map {
        apply: Lanewise,
        out: Reg,
        args: [Reg; 3],
    },
    /// Copies for the active lanes.
    Assign {
        to: Reg,
        from: Reg,
    },
    Index(Box<Index>),
    /// Reads and writes of registers, at a place that lanes compute.
    Gather {
        to: Regs,
        from: Regs,
        at: Address,
    },
    Scatter {
        to: Regs,
        at: Address,
        from: Regs,
    },
    Length {
        out: Reg,
        of: Length,
    },
    Load(Box<Transfer>),
    Store(Box<Transfer>),
    Update(Box<Update>),
    Barrier {
        barrier: Barrier,
        site: usize,
    },
    Subgroup {
        op: SubgroupOp,
        out: Reg,
        value: Reg,
    },
    If {
        condition: Reg,
        accept: Vec<Op>,
        reject: Vec<Op>,
    },
    Switch {
        selector: Reg,
        cases: Vec<Case>,
    },
    /// A `break if` is the last operation of `continuing`.
    Loop {
        body: Vec<Op>,
        continuing: Vec<Op>,
        line: u32,
    },
    /// An inlined function, after which the lanes that returned go on.
    Call(Vec<Op>),
    Break,
    Continue,
    Return,
}

/// Checks `index`, and then computes `base + index·stride`.
pub struct Index {
    pub out: Reg,
    pub base: Reg,
    /// Sign-extended to 64 bits.
    pub index: Reg,
    pub stride: u32,
    pub length: Length,
    /// The variable or value, for a finding.
    pub name: Arc<str>,
    pub site: usize,
}

#[derive(Clone, Copy)]
pub enum Length {
    Fixed(u32),
    /// That of a runtime array, which begins at word `start` of a variable.
    Bound {
        variable: usize,
        start: u32,
        stride: u32,
    },
}

/// A value's way between registers and shared memory.
pub struct Transfer {
    pub variable: usize,
    pub at: Address,
    pub leaves: Vec<Leaf>,
    pub atomic: bool,
    /// If it is a component, the place and the extent of its vector.
    pub vector: Option<(Address, u32)>,
    pub site: usize,
}

#[derive(Clone, Copy)]
pub struct Leaf {
    pub reg: Reg,
    pub offset: u32,
    /// The cells of memory that it takes: 1 or 2.
    pub width: u32,
}

/// An atomic read-modify-write. The transfer's one leaf gets the old value.
pub struct Update {
    pub transfer: Transfer,
    /// Gives the new value from the old one and `args`.
    pub apply: Lanewise,
    pub args: [Reg; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Barrier {
    Workgroup,
    Storage,
    Subgroup,
    /// All lanes must reach it, but it orders no memory that the checker models.
    Texture,
}

#[derive(Clone, Copy)]
pub enum SubgroupOp {
    Reduce(Lanewise),
    InclusiveScan(Lanewise),
    /// With the identity.
    ExclusiveScan(Lanewise, Reg),
    /// This 32-bit word of the ballot.
    Ballot(usize),
    First,
    /// Takes the value of the lane that a function gives for the own lane's id and the register.
    Shuffle(fn(u64, u64) -> u64, Reg),
}

pub struct Case {
    /// `None` for the default.
    pub value: Option<u64>,
    pub body: Vec<Op>,
    pub falls_through: bool,
}
