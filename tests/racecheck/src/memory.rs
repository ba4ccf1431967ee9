//! Buffers and workgroup variables, with every access checked.

use crate::code::{Code, Leaf, Length, Space};
use crate::finding::{Findings, Touch};
use crate::history::{Access, Clock, History, Stamp};
use crate::{Dispatch, Error, Result};

pub struct Memory {
    pub clock: Clock,
    /// The dispatch's buffers, and then the workgroup variables.
    regions: Vec<Region>,
    /// One for each variable. Several may overlap in a buffer.
    views: Vec<View>,
    repeatable: bool,
}

struct Region {
    /// A buffer's words, or a workgroup variable's scalars.
    cells: Vec<u64>,
    /// None where nothing can write.
    history: Option<History>,
}

#[derive(Clone, Copy)]
struct View {
    space: Space,
    region: usize,
    start: usize,
    len: usize,
}

/// Where in a variable one lane makes an access.
#[derive(Clone, Copy)]
pub struct Target {
    pub variable: usize,
    pub offset: usize,
    pub stamp: Stamp,
}

impl Memory {
    pub fn new(
        code: &Code,
        dispatch: &Dispatch,
        subgroup_size: u32,
        repeatable: bool,
    ) -> Result<Self> {
        let region = |bytes: &Vec<u8>| {
            let words = bytes.as_chunks().0.iter();
            Region {
                cells: words.map(|&word| u32::from_le_bytes(word).into()).collect(),
                history: None,
            }
        };
        let mut regions: Vec<Region> = dispatch.buffers.iter().map(region).collect();
        let mut views = Vec::new();
        for variable in &code.variables {
            let (name, space) = (&variable.name, variable.space);
            let view = if let Some(number) = variable.binding {
                let (region, bytes) = (dispatch.bindings.get(&number))
                    .ok_or_else(|| Error::new(format!("nothing is bound to `{name}`")))?;
                let size = dispatch.buffers.get(*region).map_or(0, Vec::len);
                let (has, needs) = (bytes.len(), variable.least_bytes);
                if bytes.end > size || bytes.start % 4 != 0 {
                    return Err(Error::new(format!(
                        "`{name}` cannot be bound to bytes {bytes:?} of a buffer of {size}"
                    )));
                } else if has < needs {
                    return Err(Error::new(format!(
                        "`{name}` needs {needs} bytes, but its binding has {has}"
                    )));
                }
                View { space, region: *region, start: bytes.start / 4, len: has / 4 }
            } else {
                let len = variable.shape.scalars() as usize;
                regions.push(Region { cells: vec![0; len], history: None });
                View { space, region: regions.len() - 1, start: 0, len }
            };
            if space != Space::ReadOnly {
                let region = &mut regions[view.region];
                region.history = Some(History::new(space, region.cells.len()));
            }
            views.push(view);
        }
        let clock = Clock::new(code.size.iter().product(), subgroup_size);
        Ok(Self { clock, regions, views, repeatable })
    }

    pub fn write_back(&self, dispatch: &mut Dispatch) {
        for (bytes, region) in dispatch.buffers.iter_mut().zip(&self.regions) {
            for (word, &cell) in bytes.as_chunks_mut().0.iter_mut().zip(&region.cells) {
                *word = (cell as u32).to_le_bytes();
            }
        }
    }

    /// Workgroup memory is cleared, so that a read of what nothing wrote is the same each time.
    pub fn begin_workgroup(&mut self) {
        self.clock.begin_workgroup();
        for view in self.views.iter().filter(|view| view.space == Space::Workgroup) {
            self.regions[view.region].cells.fill(0);
        }
    }

    pub fn length(&self, length: Length) -> u64 {
        match length {
            Length::Fixed(len) => len.into(),
            Length::Bound { variable, start, stride } => {
                (self.views[variable].len as u64 - u64::from(start)) / u64::from(stride)
            }
        }
    }

    /// Checks an access to one scalar, and returns the value that it finds there.
    pub fn read(
        &mut self,
        target: Target,
        leaf: Leaf,
        access: Access,
        findings: &mut Findings,
    ) -> u64 {
        let target = Target { offset: target.offset + leaf.offset as usize, ..target };
        self.touch(target, leaf.width, access, findings);
        let View { space, region, start, .. } = self.views[target.variable];
        let (Region { cells, history }, cell) = (&self.regions[region], start + target.offset);
        if let (Space::Workgroup, Some(history)) = (space, history)
            && !history.initialised(&self.clock, cell, (access, target.stamp))
        {
            findings.unwritten(target, touch(&self.clock, (access, target.stamp)));
        }
        if leaf.width == 2 { cells[cell] | cells[cell + 1] << 32 } else { cells[cell] }
    }

    /// Changes a scalar whose access has been checked.
    pub fn set(&mut self, target: Target, leaf: Leaf, access: Access, value: u64) {
        let View { space, region, start, .. } = self.views[target.variable];
        let Region { cells, history } = &mut self.regions[region];
        let cell = start + target.offset + leaf.offset as usize;
        if leaf.width == 2 {
            (cells[cell], cells[cell + 1]) = (value & 0xffff_ffff, value >> 32);
        } else {
            cells[cell] = value;
        }
        if let (Space::Workgroup, Some(history), false) = (space, history, access.reads()) {
            history.initialise(&self.clock, cell, target.stamp);
        }
    }

    /// Checks an access to some cells for races.
    pub fn touch(&mut self, target: Target, cells: u32, access: Access, findings: &mut Findings) {
        let View { region, start, .. } = self.views[target.variable];
        let Some(history) = &mut self.regions[region].history else { return };
        let (clock, present) = (&self.clock, (access, target.stamp));
        for offset in target.offset..target.offset + cells as usize {
            history.touch(clock, start + offset, present, self.repeatable, |earlier| {
                findings.race(
                    Target { offset, ..target },
                    touch(clock, earlier),
                    touch(clock, present),
                );
            });
        }
    }
}

fn touch(clock: &Clock, (access, stamp): (Access, Stamp)) -> Touch {
    let (lane, site) = (stamp.lane as usize, stamp.site as usize);
    Touch { access, group: clock.workgroup_of(stamp), lane, site }
}
