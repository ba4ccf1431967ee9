//! Collects what is found about each member.

use rayon::prelude::*;

use super::ratios::{Ratios, probe_members};
use super::report::{Finding, Measure, Subject, Tally};
use crate::{Array, Element, Result};

pub const SIDES: [Subject; 2] = [Subject::First, Subject::Second];

/// Judges `count` members on all cores, each with copies of its matrices in `arrays`. `member` gives
/// each one's index in the whole batch.
pub fn judge_all<T: Element>(
    count: usize,
    arrays: &[&Array<T>],
    member: impl Fn(usize) -> usize + Sync,
    judge: impl Fn(usize, &mut Judge) + Sync,
) -> Result<Tally> {
    probe_members(count, arrays, 0)?;
    tally_all(count, &member, &judge)
}

fn tally_all(
    count: usize,
    member: &(dyn Fn(usize) -> usize + Sync),
    judge: &(dyn Fn(usize, &mut Judge) + Sync),
) -> Result<Tally> {
    let step = |mut tally: Tally, at| {
        tally.reserve_member()?;
        let mut own = Judge { member: member(at), tally: &mut tally, measured: false, both: false };
        judge(at, &mut own);
        tally.compared += usize::from(own.measured && own.both);
        Ok(tally)
    };
    (0..count)
        .into_par_iter()
        .try_fold(Tally::default, step)
        .try_reduce(Tally::default, Tally::merge)
}

/// Takes one member's findings.
pub struct Judge<'a> {
    member: usize,
    tally: &'a mut Tally,
    /// Results can be past judging, as is the determinant of a matrix within rounding of singular.
    measured: bool,
    /// Whether both sides have results.
    both: bool,
}

impl Judge<'_> {
    pub fn measure(&mut self, subject: Subject, measure: Measure, ratio: f64, limit: f64) {
        self.measured = true;
        self.tally.add(Finding { member: self.member, subject, measure, ratio, limit });
    }

    pub fn measure_ratios(
        &mut self,
        subject: Subject,
        Ratios { residual, orthogonality, limit }: Ratios,
    ) {
        self.measure(subject, Measure::Residual, residual, limit);
        if orthogonality != 0.0 {
            self.measure(subject, Measure::Orthogonality, orthogonality, limit);
        }
    }

    pub fn require(&mut self, subject: Subject, measure: Measure, holds: bool) {
        if !holds {
            self.measure(subject, measure, f64::INFINITY, 1.0);
        }
    }

    /// Says that both sides have results.
    pub fn compares(&mut self) {
        self.both = true;
    }
}
