//! What the checker finds, and how it is put into words.

use std::collections::HashSet;
use std::fmt;

use crate::code::{Code, Index, Role, Space};
use crate::history::Access;
use crate::mask::Mask;
use crate::memory::Target;
use crate::source::Source;

/// The most characters of a line that are shown.
const WIDEST: usize = 140;

/// A sort of fault. The three races within a workgroup are named for the order in which the checker
/// met their accesses; a device may take either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// A lane reads what another wrote, with no barrier of the right kind between.
    ReadAfterWrite,
    /// A lane overwrites what another read, likewise.
    WriteAfterRead,
    /// Two lanes write one location, likewise, even with the same value.
    WriteAfterWrite,
    /// Two workgroups touch one location of storage, and one of them writes.
    BetweenWorkgroups,
    /// No race, but a result that depends on timing: of an atomic's loads, stores and updates, two
    /// of different sorts are unordered. Reported only for [`repeatable`](crate::Options::repeatable).
    UnorderedAtomics,
    /// A read of workgroup memory that nothing wrote.
    Unwritten,
    /// An index past an array, matrix or vector, whether or not the element is then used.
    OutOfBounds,
    /// A barrier that only some lanes reach.
    DivergentBarrier,
}

/// One fault, at its first occurrence.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its sort.
    pub kind: Kind,
    /// The fault in one line, with the variable and the index.
    pub summary: String,
    /// The two accesses of a race, the earlier first; otherwise the one operation at fault.
    pub events: Vec<Event>,
    /// The smallest subgroup size at which it occurs, if the kernel uses subgroups.
    pub subgroup_size: Option<u32>,
}

/// Something that one lane does.
#[derive(Clone, Debug)]
pub struct Event {
    /// The workgroup's index.
    pub group: usize,
    /// The lane's `local_invocation_index`.
    pub lane: usize,
    /// What it does, such as "writes".
    pub action: &'static str,
    /// Where it does so, and then the calls that led there.
    pub lines: Vec<Line>,
}

/// A line of the source.
#[derive(Clone, Debug)]
pub struct Line {
    /// Counted from 1.
    pub number: u32,
    /// Without its indentation.
    pub text: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        if let Some(size) = self.subgroup_size {
            write!(f, " (subgroup size {size})")?;
        }
        for Event { group, lane, action, lines } in &self.events {
            write!(f, "\n  lane {lane} of workgroup {group} {action}")?;
            for (depth, Line { number, text }) in lines.iter().enumerate() {
                let how = if depth == 0 { "at" } else { "called from" };
                let more = if text.chars().count() > WIDEST { " …" } else { "" };
                write!(f, "\n    {how} line {number}: {text:.WIDEST$}{more}")?;
            }
        }
        Ok(())
    }
}

/// One side of a race.
#[derive(Clone, Copy)]
pub struct Touch {
    pub access: Access,
    pub group: usize,
    pub lane: usize,
    pub site: usize,
}

/// Collects one finding for each kind, variable and pair of lines.
pub struct Findings<'a> {
    pub subgroup_size: Option<u32>,
    /// Counts every occurrence of a fault, for the step budget.
    pub occurrences: u64,
    source: &'a Source,
    code: &'a Code,
    seen: HashSet<(Kind, &'a str, [u32; 2])>,
    /// By site, the kinds and the other sites met there: a loop can repeat a fault a billion times,
    /// and this is much quicker to search.
    met: Vec<Vec<(Kind, usize)>>,
    list: Vec<Finding>,
}

impl<'a> Findings<'a> {
    pub fn new(source: &'a Source, code: &'a Code) -> Self {
        let met = vec![Vec::new(); code.sites.len()];
        Self {
            subgroup_size: None,
            occurrences: 0,
            source,
            code,
            seen: HashSet::new(),
            met,
            list: Vec::new(),
        }
    }

    pub fn into_list(self) -> Vec<Finding> {
        self.list
    }

    #[cold]
    pub fn race(&mut self, target: Target, earlier: Touch, later: Touch) {
        let (kind, name) = match (earlier.access, later.access) {
            (a, b) if a.is_atomic() && b.is_atomic() => {
                (Kind::UnorderedAtomics, "unordered atomics")
            }
            _ if earlier.group != later.group => {
                (Kind::BetweenWorkgroups, "race between workgroups")
            }
            (a, b) if a.writes() && b.writes() => {
                (Kind::WriteAfterWrite, "race: write after write")
            }
            (a, _) if a.writes() => (Kind::ReadAfterWrite, "race: read after write"),
            _ => (Kind::WriteAfterRead, "race: write after read"),
        };
        let variable = &self.code.variables[target.variable];
        if self.is_new(kind, &variable.name, [earlier.site, later.site]) {
            let why = match variable.space {
                _ if earlier.group != later.group => "which no barrier can order",
                Space::Workgroup => "with no workgroupBarrier() between",
                _ => "with no storageBarrier() between",
            };
            let summary = format!("{name} on `{}`, {why}", self.location(target));
            self.add(kind, summary, vec![self.access(earlier), self.access(later)]);
        }
    }

    #[cold]
    pub fn unwritten(&mut self, target: Target, read: Touch) {
        let name = &self.code.variables[target.variable].name;
        if self.is_new(Kind::Unwritten, name, [read.site; 2]) {
            let location = self.location(target);
            let summary =
                format!("uninitialised read of `{location}`: no write surely comes first");
            self.add(Kind::Unwritten, summary, vec![self.access(read)]);
        }
    }

    #[cold]
    pub fn out_of_bounds(
        &mut self,
        op: &'a Index,
        index: u64,
        len: u64,
        group: usize,
        lane: usize,
    ) {
        if self.is_new(Kind::OutOfBounds, &op.name, [op.site; 2]) {
            let (index, name) = (index as i64, &op.name);
            let summary =
                format!("index {index} is out of bounds in `{name}`: the length is {len}");
            self.add(Kind::OutOfBounds, summary, vec![self.event(group, lane, "indexes", op.site)]);
        }
    }

    #[cold]
    pub fn divergent_barrier(&mut self, site: usize, group: usize, present: Mask, absent: Mask) {
        if self.is_new(Kind::DivergentBarrier, "", [site; 2]) {
            let summary = format!("divergent barrier: it is not reached by {}", in_words(absent));
            let waiting =
                present.lanes().take(1).map(|lane| self.event(group, lane, "waits", site));
            self.add(Kind::DivergentBarrier, summary, waiting.collect());
        }
    }

    fn is_new(&mut self, kind: Kind, variable: &'a str, sites: [usize; 2]) -> bool {
        self.occurrences += 1;
        let met = &mut self.met[sites[1]];
        if met.contains(&(kind, sites[0])) {
            return false;
        }
        met.push((kind, sites[0]));
        self.seen.insert((kind, variable, sites.map(|site| self.code.sites[site].line)))
    }

    fn add(&mut self, kind: Kind, summary: String, events: Vec<Event>) {
        self.list.push(Finding { kind, summary, events, subgroup_size: self.subgroup_size });
    }

    fn location(&self, target: Target) -> String {
        let variable = &self.code.variables[target.variable];
        let mut path = variable.name.clone();
        variable.shape.describe(variable.space.unit(), target.offset as u32, &mut path);
        path
    }

    fn access(&self, Touch { access, group, lane, site }: Touch) -> Event {
        let action = match access {
            Access::Write if self.code.sites[site].role == Role::ComponentWrite => {
                "writes a component, which WGSL counts as writing the whole vector"
            }
            Access::Read => "reads",
            Access::Write => "writes",
            Access::AtomicLoad => "loads atomically",
            Access::AtomicStore => "stores atomically",
            Access::AtomicUpdate => "updates atomically",
        };
        self.event(group, lane, action, site)
    }

    fn event(&self, group: usize, lane: usize, action: &'static str, site: usize) -> Event {
        let lines = self.code.trace(site).map(|number| self.source.line(number)).collect();
        Event { group, lane, action, lines }
    }
}

/// Such as "lanes 0, 4 to 7".
fn in_words(lanes: Mask) -> String {
    const MOST_RUNS: usize = 4;
    let lanes: Vec<usize> = lanes.lanes().collect();
    let runs = lanes.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first} to {last}"),
        _ => run[0].to_string(),
    });
    let mut runs: Vec<String> = runs.collect();
    if runs.len() > MOST_RUNS {
        runs.truncate(MOST_RUNS);
        runs.push("…".into());
    }
    format!("lane{} {}", if lanes.len() == 1 { "" } else { "s" }, runs.join(", "))
}
