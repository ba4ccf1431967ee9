//! Compiles the kernels of calls that are yet to be made.

use manymat_shaders::Kernel;

use super::call::Call;
use crate::{Context, Dtype, Result};

/// The kernels of some calls, to be compiled side by side before the first of them is made. A kernel serves
/// any batch of its shape, and the typed methods of [`Context`] as well. The CPU and the vendors' libraries
/// have nothing to compile.
///
/// ```
/// use manymat::registry::Preparation;
/// use manymat::{Context, Dtype, routines};
///
/// let (context, call) = (Context::gpu_blocking()?, routines::find("inv")?.call());
/// let mut preparation = Preparation::new(&context);
/// for n in 2..=4 {
///     preparation.add(&call, Dtype::F32, &[&[1000, n, n]])?;
/// }
/// preparation.compile(|done, all| eprintln!("{done} of {all} kernels"))?;
/// # Ok::<(), manymat::Error>(())
/// ```
#[derive(Debug)]
pub struct Preparation {
    context: Context,
    /// The one that has the kernels, which `auto` may have chosen.
    compiler: Option<Context>,
    kernels: Vec<Kernel>,
}

impl Preparation {
    /// With no calls yet.
    pub fn new(context: &Context) -> Self {
        Self { context: context.clone(), compiler: None, kernels: Vec::new() }
    }

    /// Adds a call on inputs of this type and these shapes. It fails as that call would for them.
    pub fn add(&mut self, call: &Call, dtype: Dtype, shapes: &[&[usize]]) -> Result<&mut Self> {
        #[cfg(feature = "cpu")]
        let chosen = self.context.backend.choose(&call.work(dtype, shapes)?);
        #[cfg(not(feature = "cpu"))]
        let chosen = None;
        let context = chosen.as_ref().unwrap_or(&self.context);
        match call.dry_run(dtype, shapes, context.limits()) {
            Ok((_, totals)) if !totals.kernels.is_empty() => {
                self.compiler = Some(context.clone());
                self.kernels.extend(totals.kernels);
            }
            // `auto` leaves to the CPU what the GPU refuses.
            Err(why) if chosen.is_none() => return Err(why),
            _ => {}
        }
        Ok(self)
    }

    /// Compiles those that are new, on all cores. `progress` is told how many of them are done, and how many
    /// there are: first with 0, and then after each, on any thread.
    pub fn compile(&self, progress: impl Fn(usize, usize) + Sync) -> Result<()> {
        self.compiler
            .iter()
            .try_for_each(|context| context.backend.compile(&self.kernels, &progress))
    }
}
