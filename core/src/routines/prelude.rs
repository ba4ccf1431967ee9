//! The names that every declaration uses.

pub(crate) use manymat_shaders::View;

pub(crate) use crate::backend::{AnyTensor, Context, Dense};
pub(crate) use crate::error::ensure;
pub(crate) use crate::plan::{Entries, Extent, Operand, Planner, Signature, expect_square};
pub(crate) use crate::registry::{
    Call, Declaration, Info, InputKind, OptionInfo, OptionKind, ResultInfo,
};
#[cfg(feature = "cpu")]
pub(crate) use crate::{
    AnyArray, Array,
    backend::{Data, Matrices, Work, batch_of},
    cpu::{Double, Len, Outcome, for_counted_members, for_members, matrix},
    field::{Field, into_parts},
    judge::findings::Judge,
    judge::member::{Found, LIMIT, Member, Rules, least_norm},
    judge::ratios::{Ratios, larger, ratio, unit},
    judge::report::Report,
    matrix::Matrix,
    registry::cross_check::{Contender, CrossCheck},
    registry::{ByMember, Checked, Results},
};
pub(crate) use crate::{Cause, Input, MatrixResult, Named, Result, Scalar, Tensor};
#[cfg(feature = "cpu")]
pub(crate) use manymat_cpu::Routine as CpuKernel;

/// For a kernel whose operands have the routine's names.
pub(crate) fn all_of(views: &Named<View>) -> Vec<(&'static str, Option<View>)> {
    views.iter().map(|(name, &view)| (name, Some(view))).collect()
}
