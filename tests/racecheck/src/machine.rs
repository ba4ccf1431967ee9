//! Runs the register form: one workgroup after another, and all lanes of one at once, under a mask.

use std::cell::Cell;

use crate::code::{Address, Barrier, Case, Code, Index, Input, NOWHERE, Op, Reg, Transfer, Update};
use crate::finding::Findings;
use crate::history::Access;
use crate::lanewise::{COPY, Row, once};
use crate::mask::Mask;
use crate::memory::{Memory, Target};
use crate::{Error, Result, subgroup};

/// What an access to shared memory and a fault cost, in steps. The budget so follows the time taken.
const ACCESS_STEPS: usize = 8;
const FAULT_STEPS: u64 = 32;
/// An operation of a smaller workgroup takes as long as one of this many lanes.
const LEAST_LANES: usize = 16;

pub struct Registers {
    cells: Vec<Cell<u64>>,
    constants: i32,
    lanes: usize,
}

impl Registers {
    pub fn row(&self, reg: Reg) -> Row<'_> {
        &self.cells[(reg.0 + self.constants) as usize * self.lanes..][..self.lanes]
    }

    /// The offset that an address has for a lane, unless an index was out of bounds.
    fn offset(&self, at: Address, lane: usize) -> Option<usize> {
        let own = self.row(at.own)[lane].get();
        (own != NOWHERE).then(|| own as usize + at.fixed as usize)
    }
}

/// The lanes that have left the innermost loop or switch, and that wait for the loop's next turn.
#[derive(Default)]
struct Exits {
    broke: Mask,
    continued: Mask,
}

pub struct Machine<'a, 'run> {
    code: &'a Code,
    registers: Registers,
    memory: Memory,
    findings: &'run mut Findings<'a>,
    /// Which sites some lane has run.
    reached: &'run mut [bool],
    all: Mask,
    subgroup_size: usize,
    group: usize,
    steps: u64,
    budget: u64,
}

impl<'a, 'run> Machine<'a, 'run> {
    pub fn new(
        code: &'a Code,
        memory: Memory,
        subgroup_size: u32,
        findings: &'run mut Findings<'a>,
        reached: &'run mut [bool],
    ) -> Self {
        let lanes = code.size.iter().product::<u32>() as usize;
        let rows = code.constants.iter().rev().chain(std::iter::repeat_n(&0, code.registers));
        let cells = rows.flat_map(|&value| std::iter::repeat_n(Cell::new(value), lanes)).collect();
        Self {
            code,
            registers: Registers { cells, constants: code.constants.len() as i32, lanes },
            memory,
            findings,
            reached,
            all: (0..lanes).collect(),
            subgroup_size: subgroup_size as usize,
            group: 0,
            steps: 0,
            budget: 0,
        }
    }

    /// Each workgroup may take `budget` steps.
    pub fn run(mut self, groups: u32, budget: u64) -> Result<Memory> {
        for group in 0..groups as usize {
            (self.group, self.steps, self.budget) = (group, 0, budget);
            self.memory.begin_workgroup();
            for &(reg, input, axis) in &self.code.inputs {
                for (lane, cell) in self.registers.row(reg).iter().enumerate() {
                    cell.set(u64::from(self.input(input, lane, groups as usize)[axis] as u32));
                }
            }
            self.block(&self.code.body, self.all, &mut Exits::default())?;
        }
        Ok(self.memory)
    }

    fn input(&self, input: Input, lane: usize, groups: usize) -> [usize; 3] {
        let [width, height, _] = self.code.size.map(|size| size as usize);
        let [x, y, z] = [lane % width, lane / width % height, lane / width / height];
        match input {
            Input::LocalId => [x, y, z],
            Input::LocalIndex => [lane; 3],
            Input::GlobalId => [self.group * width + x, y, z],
            Input::GroupId => [self.group, 0, 0],
            Input::Groups => [groups, 1, 1],
            Input::Subgroups => [self.registers.lanes.div_ceil(self.subgroup_size); 3],
            Input::SubgroupId => [lane / self.subgroup_size; 3],
            Input::SubgroupSize => [self.subgroup_size; 3],
            Input::SubgroupLane => [lane % self.subgroup_size; 3],
        }
    }

    fn spend(&mut self, operations: usize) {
        self.steps += (operations * self.registers.lanes.max(LEAST_LANES)) as u64;
    }

    /// Returns the lanes that reach the block's end.
    fn block(&mut self, ops: &'a [Op], mut mask: Mask, exits: &mut Exits) -> Result<Mask> {
        if mask.is_empty() {
            return Ok(mask);
        }
        self.spend(ops.len() + 1);
        for op in ops {
            mask = match op {
                Op::If { condition, accept, reject } => {
                    let condition = self.registers.row(*condition);
                    let taken = mask.filter(|lane| condition[lane].get() != 0);
                    self.block(accept, taken, exits)? | self.block(reject, mask - taken, exits)?
                }
                Op::Switch { selector, cases } => self.switch(*selector, cases, mask, exits)?,
                Op::Loop { body, continuing, line } => {
                    self.repeat(body, continuing, *line, mask)?
                }
                Op::Call(body) => self.block(body, mask, &mut Exits::default()).map(|_| mask)?,
                Op::Break => {
                    exits.broke = exits.broke | mask;
                    Mask::default()
                }
                Op::Continue => {
                    exits.continued = exits.continued | mask;
                    Mask::default()
                }
                Op::Return => Mask::default(),
                _ => {
                    self.step(op, &mask);
                    continue;
                }
            };
            if mask.is_empty() {
                break;
            }
        }
        Ok(mask)
    }

    fn switch(
        &mut self,
        selector: Reg,
        cases: &'a [Case],
        mask: Mask,
        outer: &mut Exits,
    ) -> Result<Mask> {
        self.spend(cases.len());
        let selector = self.registers.row(selector);
        let choose = |case: &Case| mask.filter(|lane| Some(selector[lane].get()) == case.value);
        let chosen: Vec<Mask> = cases.iter().map(choose).collect();
        let others = chosen.iter().fold(mask, |others, &lanes| others - lanes);
        let (mut exits, mut fallen) = (Exits::default(), Mask::default());
        for (case, lanes) in cases.iter().zip(chosen) {
            let entering = fallen | if case.value.is_some() { lanes } else { others };
            fallen = self.block(&case.body, entering, &mut exits)?;
            if !case.falls_through {
                exits.broke = exits.broke | std::mem::take(&mut fallen);
            }
        }
        outer.continued = outer.continued | exits.continued;
        Ok(exits.broke)
    }

    fn repeat(
        &mut self,
        body: &'a [Op],
        continuing: &'a [Op],
        line: u32,
        mut mask: Mask,
    ) -> Result<Mask> {
        let mut exits = Exits::default();
        while !mask.is_empty() {
            self.steps += FAULT_STEPS * std::mem::take(&mut self.findings.occurrences);
            if self.steps > self.budget {
                return Err(Error::new(format!(
                    "workgroup {} is still in the loop at line {line} after {} steps: is it endless?",
                    self.group, self.budget
                )));
            }
            mask = self.block(body, mask, &mut exits)? | std::mem::take(&mut exits.continued);
            mask = self.block(continuing, mask, &mut exits)?;
        }
        Ok(exits.broke)
    }

    /// Runs an operation that does not change which lanes are active.
    fn step(&mut self, op: &'a Op, mask: &Mask) {
        let registers = &self.registers;
        match op {
            Op::Map { apply, out, args } => {
                apply(registers.row(*out), args.map(|arg| registers.row(arg)))
            }
            Op::Assign { to, from } => {
                let (to, from) = (registers.row(*to), registers.row(*from));
                if *mask == self.all {
                    COPY(to, [from; 3]);
                } else {
                    mask.lanes().for_each(|lane| to[lane].set(from[lane].get()));
                }
            }
            Op::Gather { to, from, at } => {
                for lane in mask.lanes() {
                    let offset = registers.offset(*at, lane);
                    for (leaf, &to) in to.iter().enumerate() {
                        let value = offset.map(|at| registers.row(from[at + leaf])[lane].get());
                        registers.row(to)[lane].set(value.unwrap_or(0));
                    }
                }
                self.spend(to.len());
            }
            Op::Scatter { to, at, from } => {
                for lane in mask.lanes() {
                    let Some(offset) = registers.offset(*at, lane) else { continue };
                    for (&to, &from) in to[offset..].iter().zip(from.iter()) {
                        registers.row(to)[lane].set(registers.row(from)[lane].get());
                    }
                }
                self.spend(from.len());
            }
            Op::Length { out, of } => {
                registers.row(*out).iter().for_each(|cell| cell.set(self.memory.length(*of)));
            }
            Op::Subgroup { op, out, value } => {
                subgroup::run(*op, *out, *value, registers, mask, self.subgroup_size);
                self.spend(ACCESS_STEPS);
            }
            Op::Index(index) => self.index(index, mask),
            Op::Load(transfer) => self.load(transfer, mask),
            Op::Store(transfer) => self.store(transfer, mask),
            Op::Update(update) => self.update(update, mask),
            Op::Barrier { barrier, site } => self.barrier(*barrier, *site, mask),
            _ => unreachable!("`block` runs control flow"),
        }
    }

    fn index(&mut self, op: &'a Index, mask: &Mask) {
        self.reached[op.site] = true;
        let [out, base, index] = [op.out, op.base, op.index].map(|reg| self.registers.row(reg));
        let len = self.memory.length(op.length);
        for lane in mask.lanes() {
            let (base, index) = (base[lane].get(), index[lane].get());
            if index >= len {
                self.findings.out_of_bounds(op, index, len, self.group, lane);
            }
            let valid = index < len && base != NOWHERE;
            out[lane].set(if valid { base + index * u64::from(op.stride) } else { NOWHERE });
        }
    }

    fn begin(&mut self, transfer: &Transfer) {
        self.reached[transfer.site] = true;
        self.spend(ACCESS_STEPS * transfer.leaves.len());
    }

    fn target(&self, transfer: &Transfer, at: Address, lane: usize) -> Option<Target> {
        let (offset, stamp) =
            (self.registers.offset(at, lane)?, self.memory.clock.stamp(lane, transfer.site));
        Some(Target { variable: transfer.variable, offset, stamp })
    }

    fn load(&mut self, transfer: &Transfer, mask: &Mask) {
        self.begin(transfer);
        let access = if transfer.atomic { Access::AtomicLoad } else { Access::Read };
        for lane in mask.lanes() {
            let target = self.target(transfer, transfer.at, lane);
            for &leaf in &transfer.leaves {
                let value = target.map(|at| self.memory.read(at, leaf, access, self.findings));
                self.registers.row(leaf.reg)[lane].set(value.unwrap_or(0));
            }
        }
    }

    fn store(&mut self, transfer: &Transfer, mask: &Mask) {
        self.begin(transfer);
        let access = if transfer.atomic { Access::AtomicStore } else { Access::Write };
        for lane in mask.lanes() {
            let Some(target) = self.target(transfer, transfer.at, lane) else { continue };
            for &leaf in &transfer.leaves {
                let own =
                    (Address { fixed: transfer.at.fixed + leaf.offset, ..transfer.at }, leaf.width);
                let (at, cells) = transfer.vector.unwrap_or(own);
                if let Some(touched) = self.target(transfer, at, lane) {
                    self.memory.touch(touched, cells, access, self.findings);
                }
                self.memory.set(target, leaf, access, self.registers.row(leaf.reg)[lane].get());
            }
        }
    }

    fn update(&mut self, Update { transfer, apply, args }: &Update, mask: &Mask) {
        self.begin(transfer);
        let (leaf, access) = (transfer.leaves[0], Access::AtomicUpdate);
        for lane in mask.lanes() {
            let mut old = 0;
            if let Some(target) = self.target(transfer, transfer.at, lane) {
                old = self.memory.read(target, leaf, access, self.findings);
                let [a, b] = args.map(|arg| self.registers.row(arg)[lane].get());
                self.memory.set(target, leaf, access, once(*apply, [old, a, b]));
            }
            self.registers.row(leaf.reg)[lane].set(old);
        }
    }

    /// A divergent barrier still counts as passed, so that one fault gives one finding.
    fn barrier(&mut self, barrier: Barrier, site: usize, mask: &Mask) {
        self.reached[site] = true;
        let size = self.subgroup_size;
        let subgroups: Mask = mask.lanes().map(|lane| lane / size).collect();
        let mut absent = self.all - *mask;
        if barrier == Barrier::Subgroup {
            absent = absent.filter(|lane| subgroups.contains(lane / size));
        }
        if !absent.is_empty() {
            self.findings.divergent_barrier(site, self.group, *mask, absent);
        }
        self.memory.clock.pass(barrier, subgroups.lanes());
    }
}
