//! Runs a job on the back end that the options ask for, and its check on another.

use std::sync::Once;

use manymat::{Context, Result};
use manymat_vendor::cross_check::{self, CrossCheck};
use manymat_vendor::{Backend, Backends, Choice, Job};

use crate::args::{self, Common};
use crate::console;
use crate::verdict::Verdict;

/// Where a job ran, and why there.
#[derive(Clone)]
pub struct Place {
    pub backend: Backend,
    pub context: Context,
    pub reason: String,
    pub passed_over: Vec<(Backend, String)>,
}

pub struct Runner<'a> {
    backends: Backends,
    job: Job,
    common: &'a Common,
    /// The notes on the check are the same for every chunk of a batch.
    noted: Once,
}

impl<'a> Runner<'a> {
    pub fn new(common: &'a Common, job: Job) -> Self {
        Self {
            backends: Backends::new(),
            job: if common.check { job.checked() } else { job },
            common,
            noted: Once::new(),
        }
    }

    pub fn run<R>(&self, work: impl Fn(&Context) -> Result<R>) -> Result<(R, Place)> {
        let backend = match self.common.backend {
            args::Backend::Auto => return self.run_anywhere(work),
            args::Backend::Wgsl => Backend::Wgsl,
            args::Backend::Cuda => Backend::Cuda,
            args::Backend::Rocm => Backend::Rocm,
            args::Backend::Cpu => Backend::Cpu,
        };
        let (context, reason) = (self.backends.context(backend)?, format!("--backend {backend}"));
        Ok((work(&context)?, Place { backend, context, reason, passed_over: Vec::new() }))
    }

    fn run_anywhere<R>(&self, work: impl Fn(&Context) -> Result<R>) -> Result<(R, Place)> {
        let (result, choice) = self.backends.run(&self.job, work)?;
        let (backend, context, reason) = (choice.backend, choice.context, choice.reason);
        if !choice.passed_over.is_empty() {
            console::tell("note", &format!("running on the {backend} back end, since {reason}"));
        }
        Ok((result, Place { backend, context, reason, passed_over: choice.passed_over }))
    }

    /// With `--check`, calls `compare` with a second back end for the results from `place`.
    pub fn check(
        &self,
        place: &Place,
        compare: impl Fn(CrossCheck, &Context) -> Result<cross_check::Report>,
    ) -> Result<Option<Verdict>> {
        if !self.common.check {
            return Ok(None);
        }
        let (report, against) = self
            .backends
            .run_against(place.backend, &self.job, |context| compare(CrossCheck::new(), context))?;
        self.noted.call_once(|| self.note(place, &against));
        Ok(Some(Verdict { report, against }))
    }

    /// Says why the check is not against a better back end.
    fn note(&self, place: &Place, against: &Choice) {
        let (failed, absent): (Vec<_>, Vec<_>) = against
            .passed_over
            .iter()
            .partition(|(backend, _)| self.backends.context(*backend).is_ok());
        for (backend, why) in failed {
            console::tell("note", &format!("not checking against {backend}: {why}"));
        }
        if against.backend == Backend::Cpu && !absent.is_empty() {
            let absent: Vec<_> = absent.iter().map(|(backend, _)| backend.name()).collect();
            console::tell(
                "note",
                &format!(
                    "checking against the CPU; `manymat devices` says why these are absent: {}",
                    absent.join(", ")
                ),
            );
        }
        if against.backend == place.backend {
            console::tell(
                "note",
                "no second back end can run this job, so the CPU is checked against itself",
            );
        }
    }
}

/// The back ends that were tried first, as JSON.
pub fn reasons(passed_over: &[(Backend, String)]) -> serde_json::Value {
    passed_over.iter().map(|(backend, why)| (backend.name(), why.as_str())).collect()
}
