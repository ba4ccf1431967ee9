//! The primitive with which a back end that runs programs analyses a pattern.

use std::sync::Arc;

use crate::Result;
#[cfg(feature = "cpu")]
use crate::backend::{Data, Work};
use crate::backend::{Matrices, Primitive};
use crate::plan::segments::Schedule;
use crate::plan::{Limits, Program};

/// Writes the words of a schedule. Its input is the offsets of a validated pattern.
#[derive(Clone)]
pub struct WriteSchedule(pub Arc<Schedule>);

impl Primitive for WriteSchedule {
    fn name(&self) -> &'static str {
        "csr_analysis"
    }

    fn program(&self, limits: &Limits, _: &[Matrices]) -> Result<Program> {
        Ok(self.0.program(limits))
    }

    fn shared(&self) -> Arc<dyn Primitive> {
        Arc::new(self.clone())
    }

    #[cfg(feature = "cpu")]
    fn work(&self, inputs: &[Matrices]) -> Work {
        Work::pass(inputs[0].dtype, inputs[0].len() as f64)
    }

    #[cfg(feature = "cpu")]
    fn on_cpu(&self, _: &[Matrices]) -> Result<Vec<Data>> {
        Err(crate::error::error!(Unsupported, "only the WGSL back end multiplies by a schedule"))
    }
}
