//! A copy between two layouts, as a part of other programs.

use manymat_shaders::View;
use manymat_shaders::blocked::Elementwise;

use super::{Layout, Limits, Operand, Planner, Program, Signature, plan_batch};
use crate::{Dtype, Named, Result};

/// Its arguments are the source and the result.
pub fn copy_program(limits: &Limits, dtype: Dtype, from: Layout, to: Layout) -> Result<Program> {
    plan_batch(limits, dtype, &Copy, &[from, to])
}

struct Copy;

impl Signature for Copy {
    fn operands(&self) -> Vec<Operand> {
        vec![Operand::input("source"), Operand::output("result")]
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        planner.elementwise(Elementwise::Copy, &[views["source"]], views["result"]);
    }
}
