//! Who has touched each cell of memory, and whether a barrier has ordered that before the present.

use std::collections::HashMap;

use crate::code::{Barrier, Space};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    AtomicLoad,
    AtomicStore,
    AtomicUpdate,
}

impl Access {
    pub fn is_atomic(self) -> bool {
        !matches!(self, Self::Read | Self::Write)
    }

    pub fn reads(self) -> bool {
        !matches!(self, Self::Write | Self::AtomicStore)
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::AtomicLoad)
    }

    /// What this must not meet unordered. Atomics of different sorts count only if runs must repeat.
    fn rivals(self, repeatable: bool) -> &'static [Self] {
        use Access::*;
        let (all, racing): (&[Self], usize) = match self {
            Read => (&[Write, AtomicStore, AtomicUpdate], 3),
            Write => (&[Write, Read, AtomicLoad, AtomicStore, AtomicUpdate], 5),
            AtomicLoad => (&[Write, AtomicStore, AtomicUpdate], 1),
            AtomicStore => (&[Write, Read, AtomicLoad, AtomicUpdate], 2),
            AtomicUpdate => (&[Write, Read, AtomicLoad, AtomicStore], 2),
        };
        if repeatable { all } else { &all[..racing] }
    }
}

/// When, by whom and where an access was made. The default, at time 0, stands for none.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    time: u64,
    pub lane: u32,
    pub site: u32,
}

/// Time moves on at each barrier and with each workgroup.
pub struct Clock {
    now: u64,
    /// When each workgroup so far began, and when the present one did.
    starts: Vec<u64>,
    start: u64,
    /// When the last barrier of each kind was passed.
    workgroup_fence: u64,
    storage_fence: u64,
    subgroup_fences: Vec<u64>,
    subgroup_bits: u32,
}

impl Clock {
    pub fn new(lanes: u32, subgroup_size: u32) -> Self {
        Self {
            now: 0,
            starts: Vec::new(),
            start: 0,
            workgroup_fence: 0,
            storage_fence: 0,
            subgroup_fences: vec![0; lanes.div_ceil(subgroup_size) as usize],
            subgroup_bits: subgroup_size.ilog2(),
        }
    }

    pub fn begin_workgroup(&mut self) {
        self.now += 1;
        self.starts.push(self.now);
        self.start = self.now;
        // Earlier workgroups had workgroup memory of their own.
        self.workgroup_fence = self.now;
    }

    /// `subgroups` are those that pass it.
    pub fn pass(&mut self, barrier: Barrier, subgroups: impl Iterator<Item = usize>) {
        self.now += 1;
        match barrier {
            Barrier::Workgroup => self.workgroup_fence = self.now,
            Barrier::Storage => self.storage_fence = self.now,
            Barrier::Subgroup => subgroups.for_each(|at| self.subgroup_fences[at] = self.now),
            Barrier::Texture => {}
        }
    }

    pub fn stamp(&self, lane: usize, site: usize) -> Stamp {
        Stamp { time: self.now, lane: lane as u32, site: site as u32 }
    }

    pub fn workgroup_of(&self, stamp: Stamp) -> usize {
        self.starts.partition_point(|&start| start <= stamp.time) - 1
    }

    fn subgroup_of(&self, stamp: Stamp) -> usize {
        (stamp.lane >> self.subgroup_bits) as usize
    }

    /// Whether an earlier access, if it is one, surely happens before a present one.
    fn orders(&self, space: Space, earlier: Stamp, present: Stamp) -> bool {
        if space == Space::Workgroup {
            let subgroup = self.subgroup_of(present);
            earlier.time < self.workgroup_fence
                || earlier.lane == present.lane
                || (self.subgroup_of(earlier) == subgroup
                    && earlier.time < self.subgroup_fences[subgroup])
        } else if earlier.time < self.start {
            earlier.time == 0
        } else {
            earlier.time < self.storage_fence || earlier.lane == present.lane
        }
    }
}

/// The accesses to one buffer or workgroup variable.
pub struct History {
    space: Space,
    cells: usize,
    /// For each sort of access that has occurred and each cell, two that nothing orders. They are
    /// chosen so that whatever is unordered with some access of the sort is so with one of the two.
    witnesses: [Vec<[Stamp; 2]>; 5],
    /// For workgroup memory: the present workgroup's first write to each cell, and later ones
    /// that are not ordered after that.
    first_writes: Vec<Stamp>,
    rival_writes: HashMap<usize, Vec<Stamp>>,
}

impl History {
    pub fn new(space: Space, cells: usize) -> Self {
        let first_writes =
            vec![Stamp::default(); if space == Space::Workgroup { cells } else { 0 }];
        Self {
            space,
            cells,
            witnesses: Default::default(),
            first_writes,
            rival_writes: HashMap::new(),
        }
    }

    /// Notes an access, and reports the earlier ones that it conflicts with.
    pub fn touch(
        &mut self,
        clock: &Clock,
        cell: usize,
        (access, stamp): (Access, Stamp),
        repeatable: bool,
        mut conflict: impl FnMut((Access, Stamp)),
    ) {
        let ordered = |earlier: Stamp| clock.orders(self.space, earlier, stamp);
        for &rival in access.rivals(repeatable) {
            for &earlier in self.witnesses[rival as usize].get(cell).into_iter().flatten() {
                if !ordered(earlier) {
                    conflict((rival, earlier));
                }
            }
        }
        let witnesses = &mut self.witnesses[access as usize];
        if witnesses.is_empty() {
            witnesses.resize(self.cells, Default::default());
        }
        let [first, second] = &mut witnesses[cell];
        match (ordered(*first), ordered(*second)) {
            (true, true) => (*first, *second) = (stamp, Stamp::default()),
            (true, false) => *first = stamp,
            (false, true) => *second = stamp,
            // No subgroup barrier orders both of two subgroups, so such a pair is worth more.
            _ if clock.subgroup_of(*first) != clock.subgroup_of(stamp) => *second = stamp,
            _ => {}
        }
    }

    /// Notes that a cell of workgroup memory has a value.
    pub fn initialise(&mut self, clock: &Clock, cell: usize, stamp: Stamp) {
        if self.first_writes[cell].time < clock.start {
            self.first_writes[cell] = stamp;
            if !self.rival_writes.is_empty() {
                self.rival_writes.remove(&cell);
            }
        } else if !self.surely_initialised(clock, cell, stamp) {
            self.rival_writes.entry(cell).or_default().push(stamp);
        }
    }

    /// Whether a cell of workgroup memory has a value. A plain read that is unordered with the
    /// write is a race, and is reported as that. An atomic one is not, so the order is checked here.
    pub fn initialised(
        &self,
        clock: &Clock,
        cell: usize,
        (access, stamp): (Access, Stamp),
    ) -> bool {
        self.first_writes[cell].time >= clock.start
            && (!access.is_atomic() || self.surely_initialised(clock, cell, stamp))
    }

    fn surely_initialised(&self, clock: &Clock, cell: usize, stamp: Stamp) -> bool {
        let ordered = |&write: &Stamp| clock.orders(Space::Workgroup, write, stamp);
        ordered(&self.first_writes[cell])
            || self.rival_writes.get(&cell).is_some_and(|writes| writes.iter().any(ordered))
    }
}
