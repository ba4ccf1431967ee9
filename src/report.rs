//! What a run found, as a summary or as JSON.

use std::path::Path;

use manymat::{Array, Dtype, failures};
use serde_json::{Value, json};

use crate::backend::{self, Place};
use crate::output::Output;
use crate::preview::{count, position, tuple};
use crate::verdict::Verdict;

/// How many failed members are named. `status.npy` has them all.
const NAMED_FAILURES: usize = 5;

const STATUS: &str = "status";

pub struct Report {
    command: &'static str,
    /// The job, in words.
    job: String,
    dtype: Dtype,
    shape: Vec<usize>,
    place: Place,
    status: Option<Array<i32>>,
    pub outputs: Vec<Output>,
    /// The most sweeps and the largest residual of Jacobi.
    pub convergence: Option<(u32, f64)>,
    pub verdict: Option<Verdict>,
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
            status: None,
            outputs,
            convergence: None,
            verdict: None,
        }
    }

    /// The report of a routine on matrices of the given shape, each of which has a status.
    pub fn dense(
        command: &'static str,
        dtype: Dtype,
        shape: &[usize],
        place: Place,
        results: impl IntoIterator<Item = Output>,
        status: Array<i32>,
    ) -> Self {
        let matrices = count(status.data().len(), "matrix", "matrices");
        let (rows, cols) = (shape[shape.len() - 2], shape[shape.len() - 1]);
        Self {
            outputs: results.into_iter().chain([Output::new(STATUS, status.clone())]).collect(),
            status: Some(status),
            ..Self::new(command, format!("{matrices} of {rows}×{cols}"), dtype, shape, place)
        }
    }

    pub fn succeeded(&self) -> bool {
        self.failed() == 0 && self.verdict.as_ref().is_none_or(Verdict::passed)
    }

    fn failed(&self) -> usize {
        self.status.as_ref().map_or(0, |status| failures(status.data()).count())
    }

    /// The first members that failed: the indices in the batch, the status and its meaning.
    fn first_failures(&self) -> impl Iterator<Item = (Vec<usize>, i32, String)> {
        self.status.iter().flat_map(|status| {
            failures(status.data()).take(NAMED_FAILURES).map(|(at, why)| {
                let code = status.data()[at];
                let unconverged = self.convergence.is_some() && code == 1;
                let why = if unconverged {
                    "no convergence within the sweep limit".into()
                } else {
                    why.to_string()
                };
                (position(status.shape(), at), code, why)
            })
        })
    }

    /// `folder` is where the outputs were written. Without one, the first results are shown.
    pub fn summary(&self, folder: Option<&Path>) -> String {
        let mut lines = Vec::new();
        let mut line = |label: &str, text: String| lines.push(format!("{label:8}{text}"));
        let Place { backend, device, reason, .. } = &self.place;
        line(self.command, format!("{}, in {}", self.job, self.dtype));
        line("device", format!("{device}, by the {backend} back end"));
        line("why", reason.clone());
        if let Some(status) = &self.status {
            line("failed", format!("{} of {}", self.failed(), status.data().len()));
        }
        for (index, _, why) in self.first_failures() {
            line("", if index.is_empty() { why } else { format!("matrix {index:?}: {why}") });
        }
        if self.failed() > NAMED_FAILURES {
            line("", format!("and {} more", self.failed() - NAMED_FAILURES));
        }
        // With no sweep and no residual there was nothing for Jacobi to do, or another method ran.
        if let Some((sweeps, residual)) = self.convergence.filter(|&found| found != (0, 0.0)) {
            line("sweeps", format!("{sweeps} at most; the largest residual is {residual:.1e}"));
        }
        for (at, text) in self.verdict.iter().flat_map(Verdict::summary).enumerate() {
            line(if at == 0 { "check" } else { "" }, text);
        }
        if let Some(folder) = folder {
            for output in &self.outputs {
                let path = folder.join(output.file_name());
                line("wrote", format!("{} {}", path.display(), tuple(output.table.shape())));
            }
        } else {
            let shown = self.outputs.iter().filter(|output| output.name != STATUS);
            lines.extend(shown.map(|output| format!("\n{}", output.table.preview(output.name))));
            lines.push("\nAdd -o DIR to write the results in full.".into());
        }
        lines.join("\n")
    }

    pub fn json(&self, folder: Option<&Path>) -> String {
        let failures = self.first_failures();
        let failures = failures
            .map(|(index, status, why)| json!({ "index": index, "status": status, "reason": why }));
        let paths = folder
            .iter()
            .flat_map(|folder| self.outputs.iter().map(|output| folder.join(output.file_name())));
        let mut value = json!({
            "command": self.command,
            "backend": self.place.backend.name(),
            "device": self.place.device,
            "reason": self.place.reason,
            "passed_over": backend::reasons(&self.place.passed_over),
            "dtype": self.dtype.to_string(),
            "shape": self.shape,
            "failed": self.failed(),
            "failures": failures.collect::<Value>(),
            "files": paths.map(|path| path.display().to_string()).collect::<Value>(),
        });
        if let Some((sweeps, residual)) = self.convergence {
            value["sweeps"] = sweeps.into();
            value["residual"] = residual.into();
        }
        if let Some(verdict) = &self.verdict {
            value["check"] = verdict.json();
        }
        value.to_string()
    }
}
