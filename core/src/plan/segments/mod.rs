//! Plans segmented reductions, and sparse products as weighted sums of the rows that columns pick.

mod analysis;
mod check;
mod product;
mod schedule;
mod scheduled;
mod strided;
mod task;
mod tiling;
mod transpose;

pub use analysis::CsrAnalysis;
pub use product::SparseLayout;
pub(crate) use product::expect_rows;
pub use schedule::Schedule;
pub use task::Task;
pub use transpose::CsrTranspose;
