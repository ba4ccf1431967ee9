//! The names that every declaration uses.

pub(crate) use manymat_shaders::View;

pub(crate) use crate::backend::{AnyTensor, Context, Dense};
pub(crate) use crate::plan::{Entries, Extent, Operand, Planner, Signature};
pub(crate) use crate::registry::{
    Call, Declaration, Info, InputKind, OptionInfo, OptionKind, ResultInfo,
};
#[cfg(feature = "cpu")]
pub(crate) use crate::{
    Array, Scalar,
    backend::{Data, Matrices, Work, batch_of},
    cpu::{Len, Outcome, for_counted_members, for_members, matrix},
    field::{Field, into_parts},
    judge::{findings::Judge, member::Member, ratios::Ratios},
    matrix::Matrix,
    registry::{Checked, Results},
};
pub(crate) use crate::{Cause, Named, Result};
#[cfg(feature = "cpu")]
pub(crate) use manymat_cpu::Routine as CpuKernel;

/// For a kernel whose operands have the routine's names.
pub(crate) fn all_of(views: &Named<View>) -> Vec<(&'static str, Option<View>)> {
    views.iter().map(|(name, &view)| (name, Some(view))).collect()
}
