//! The primitive with which a back end that runs programs prepares a validated pattern.

use std::sync::Arc;

use crate::Result;
#[cfg(feature = "cpu")]
use crate::backend::{Data, Work};
use crate::backend::{Matrices, Primitive};
use crate::plan::segments::{CsrTranspose, Schedule};
use crate::plan::{Limits, Program};

#[derive(Clone)]
pub enum PatternStep {
    /// Writes the words of a schedule, from the offsets.
    Schedule(Arc<Schedule>),
    /// Writes the transpose's offsets, columns and order, from the pattern's.
    Transpose(CsrTranspose),
}

impl Primitive for PatternStep {
    fn name(&self) -> &'static str {
        match self {
            Self::Schedule(_) => "csr_analysis",
            Self::Transpose(_) => "csr_transpose",
        }
    }

    fn program(&self, limits: &Limits, _: &[Matrices]) -> Result<Program> {
        Ok(match self {
            Self::Schedule(schedule) => schedule.program(limits),
            Self::Transpose(transpose) => transpose.program(limits),
        })
    }

    fn shared(&self) -> Arc<dyn Primitive> {
        Arc::new(self.clone())
    }

    #[cfg(feature = "cpu")]
    fn work(&self, inputs: &[Matrices]) -> Work {
        Work::pass(inputs[0].dtype, inputs.iter().map(|list| list.len() as f64).sum())
    }

    #[cfg(feature = "cpu")]
    fn on_cpu(&self, _: &[Matrices]) -> Result<Vec<Data>> {
        Err(crate::error::error!(Unsupported, "only the WGSL back end has {}", self.name()))
    }
}
