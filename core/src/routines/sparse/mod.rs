//! A sparse matrix times a dense one.

#[cfg(feature = "cpu")]
pub mod cpu;
pub(crate) mod device;
pub(crate) mod host;
mod preparation;

#[cfg(feature = "cpu")]
mod compare;

use std::sync::Arc;

use super::prelude::*;
use crate::backend::{Matrices, Primitive};
use crate::error::ensure;
use crate::plan::segments::{Schedule, SparseLayout};
use crate::plan::{Layout, Limits, Program};
#[cfg(feature = "cpu")]
use crate::{
    AnyArray,
    judge::report::Report,
    registry::cross_check::{Contender, CrossCheck},
};
use crate::{Dtype, for_real};

/// α·A·B + β·C. Its inputs are B; A's offsets, which run from 0, or the words of its schedule; its columns;
/// its values; one that is not read; and C, unless β is 0.
#[derive(Clone)]
pub struct Csrmm {
    pub rows: usize,
    pub alpha: f64,
    pub beta: f64,
    schedule: Option<Arc<Schedule>>,
}

impl Csrmm {
    fn layout(&self, b: Matrices, entries: usize) -> Result<SparseLayout> {
        let dense = [b.rows, self.rows].map(|rows| Layout::new(1, rows, b.cols));
        let layout = SparseLayout::new(b.dtype, entries, dense, [self.alpha, self.beta])?;
        Ok(layout.with_addend(self.beta != 0.0))
    }
}

impl Primitive for Csrmm {
    fn name(&self) -> &'static str {
        "csrmm"
    }

    fn program(&self, limits: &Limits, inputs: &[Matrices]) -> Result<Program> {
        self.layout(inputs[0], inputs[2].cols)?.program(limits, self.schedule.as_deref(), false)
    }

    fn shared(&self) -> Arc<dyn Primitive> {
        Arc::new(self.clone())
    }

    #[cfg(feature = "cpu")]
    fn work(&self, inputs: &[Matrices]) -> Work {
        Work::pass(inputs[0].dtype, inputs[2].cols as f64 * inputs[0].cols as f64)
    }

    #[cfg(feature = "cpu")]
    fn on_cpu(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        Ok(vec![for_real!(inputs[0].dtype, T => cpu::multiply::<T>(self, inputs))?])
    }
}

fn expect_real(dtype: Dtype) -> Result<()> {
    ensure!(matches!(dtype, Dtype::F32 | Dtype::F64), Input, "spmm takes real floats, not {dtype}");
    Ok(())
}

impl Declaration for Csrmm {
    const INFO: Info = Info {
        name: "spmm",
        summary: "Multiply a sparse matrix by a dense one",
        inputs: &[InputKind::Sparse.named("a"), InputKind::Rows.named("b")],
        options: &[],
        results: &[ResultInfo::new("c", "(m) or (m, k)", "A·B")],
        cause: None,
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        expect_real(inputs[0].dtype())?;
        let pattern = context.prepare(call.pattern()?)?;
        for_real!(inputs[0].dtype(), T => {
            Ok(vec![pattern.with_values(&inputs[0].typed::<T>()?)?.multiply(&inputs[1].typed()?)?.into()])
        })
    }
}

#[cfg(feature = "cpu")]
impl Checked for Csrmm {
    fn cross_check(
        check: CrossCheck,
        call: &Call,
        inputs: &[&AnyArray],
        [first, second]: [Contender<Results>; 2],
    ) -> Result<Report> {
        expect_real(inputs[0].dtype())?;
        for_real!(inputs[0].dtype(), T => {
            check.spmm(call.pattern()?, inputs[0].typed::<T>()?.data(), inputs[1].typed()?, first.of("c")?, second.of("c")?)
        })
    }
}
