//! What a run found, as a summary or as JSON.

use std::path::Path;

use manymat::{Cause, Dtype, failures};
use serde_json::{Value, json};

use crate::args::{STATUS, file_name};
use crate::backend::{self, Place};
use crate::check_outcome::CheckOutcome;
use crate::convergence::Convergence;
use crate::preview::{Preview, position, tuple};

/// How many failed members are named. `status.npy` has them all.
const NAMED_FAILURES: usize = 5;

/// The members of a batch that failed.
#[derive(Default)]
pub struct Failures {
    members: usize,
    count: usize,
    /// The first few: the indices in the batch, the status and its meaning.
    first: Vec<(Vec<usize>, i32, String)>,
}

impl Failures {
    /// Takes the next statuses of a batch of shape `dims`.
    pub fn add(&mut self, status: &[i32], dims: &[usize], cause: Option<Cause>) {
        for (at, why) in failures(status) {
            self.count += 1;
            if self.count <= NAMED_FAILURES {
                let why = cause.map_or_else(|| why.to_string(), |cause| why.explain(cause));
                self.first.push((position(dims, self.members + at), status[at], why));
            }
        }
        self.members += status.len();
    }
}

pub struct Report {
    command: &'static str,
    /// The job, in words.
    job: String,
    dtype: Dtype,
    shape: Vec<usize>,
    place: Place,
    pub failures: Option<Failures>,
    pub outputs: Vec<Preview>,
    convergence: Option<Convergence>,
    pub check: Option<CheckOutcome>,
}

impl Report {
    pub fn new(
        command: &'static str,
        job: String,
        dtype: Dtype,
        shape: &[usize],
        place: Place,
    ) -> Self {
        let (shape, outputs) = (shape.to_vec(), Vec::new());
        Self {
            command,
            job,
            dtype,
            shape,
            place,
            failures: None,
            outputs,
            convergence: None,
            check: None,
        }
    }

    /// Takes in what was found for the members from `first` on.
    pub fn add_chunk(
        &mut self,
        first: usize,
        check: Option<CheckOutcome>,
        convergence: Option<Convergence>,
    ) {
        match (&mut self.check, check) {
            (Some(earlier), Some(later)) => earlier.report.append(later.report, first),
            (earlier @ None, check) => *earlier = check,
            _ => {}
        }
        let both = self.convergence.into_iter().chain(convergence);
        self.convergence = both.reduce(Convergence::worst);
    }

    pub fn succeeded(&self) -> bool {
        self.failed() == 0 && !self.check.as_ref().is_some_and(|check| check.report.failed())
    }

    fn failed(&self) -> usize {
        self.failures.as_ref().map_or(0, |failures| failures.count)
    }

    fn first_failures(&self) -> impl Iterator<Item = &(Vec<usize>, i32, String)> {
        self.failures.iter().flat_map(|failures| &failures.first)
    }

    /// `folder` is where the outputs were written. Without one, the first results are shown.
    pub fn summary(&self, folder: Option<&Path>) -> String {
        let mut lines = Vec::new();
        let mut line = |label: &str, text: String| lines.push(format!("{label:7} {text}"));
        let Place { backend, context, reason, .. } = &self.place;
        line(self.command, format!("{}, in {}", self.job, self.dtype));
        line("device", format!("{}, by the {backend} back end", backend::device(context)));
        line("why", reason.clone());
        if let Some(Failures { count, members, .. }) = &self.failures {
            line("failed", format!("{count} of {members}"));
        }
        for (index, _, why) in self.first_failures() {
            line(
                "",
                if index.is_empty() { why.clone() } else { format!("matrix {index:?}: {why}") },
            );
        }
        if self.failed() > NAMED_FAILURES {
            line("", format!("and {} more", self.failed() - NAMED_FAILURES));
        }
        // With no sweep and no residual there was nothing for Jacobi to do, or another method ran.
        let convergence = self.convergence.and_then(Convergence::known);
        if let Some((sweeps, residual)) = convergence.filter(|&found| found != (0, 0.0)) {
            line("sweeps", format!("{sweeps} at most; the largest residual is {residual:.1e}"));
        }
        for (at, text) in self.check.iter().flat_map(CheckOutcome::summary).enumerate() {
            line(if at == 0 { "check" } else { "" }, text);
        }
        if let Some(folder) = folder {
            for output in &self.outputs {
                let path = folder.join(file_name(output.name));
                line("wrote", format!("{} {}", path.display(), tuple(&output.shape)));
            }
        } else {
            let shown = self.outputs.iter().filter(|output| output.name != STATUS);
            lines.extend(shown.map(|output| format!("\n{}", output.text())));
            lines.push("\nAdd -o DIR to write the results in full.".into());
        }
        lines.join("\n")
    }

    pub fn json(&self, folder: Option<&Path>) -> String {
        let failures = self.first_failures();
        let failures = failures
            .map(|(index, status, why)| json!({ "index": index, "status": status, "reason": why }));
        let paths = folder.iter().flat_map(|folder| {
            self.outputs.iter().map(|output| folder.join(file_name(output.name)))
        });
        let mut value = json!({
            "command": self.command,
            "backend": self.place.backend.name(),
            "device": self.place.context.device(),
            "executor": self.place.context.executor(),
            "reason": self.place.reason,
            "passed_over": backend::reasons(&self.place.passed_over),
            "dtype": self.dtype.to_string(),
            "shape": self.shape,
            "failed": self.failed(),
            "failures": failures.collect::<Value>(),
            "files": paths.map(|path| path.display().to_string()).collect::<Value>(),
        });
        if let Some(convergence) = self.convergence {
            let (sweeps, residual) = convergence.known().unzip();
            value["sweeps"] = sweeps.into();
            value["residual"] = residual.into();
        }
        if let Some(check) = &self.check {
            value["check"] = check.json();
        }
        value.to_string()
    }
}
