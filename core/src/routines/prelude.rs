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
    backend::{Data, Matrices, Work},
    judge::{findings::Judge, member::Member, ratios::Ratios},
    registry::{Checked, Results},
};
pub(crate) use crate::{Cause, Named, Result};
#[cfg(feature = "cpu")]
pub(crate) use manymat_cpu::Routine as CpuKernel;
