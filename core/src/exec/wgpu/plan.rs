//! A program that is loaded on a device: with its pipelines, parameters and scratch.

use std::fmt;
use std::sync::Arc;

use wgpu::{Buffer, BufferSlice, BufferUsages as Usages};

use super::count::Count;
use super::device::Gpu;
use super::encoder::Encoder;
use super::passes::{Chunks, Pass, Resources, passes};
use super::sentinel::{self, Guard, Sentinel};
use crate::error::{ensure, error};
use crate::plan::{Argument, Layout, Placement, Program, Signature, plan_dense};
use crate::{Result, Scalar};

/// A routine for one shape, ready to be recorded. The method that makes it names its buffers.
pub struct Plan {
    gpu: Gpu,
    program: Arc<Program>,
    resources: Resources,
    guard: Option<Guard>,
}

impl Gpu {
    /// Plans a dense routine, from the layouts of each of its operands that holds matrices.
    pub(crate) fn plan<T: Scalar>(
        &self,
        routine: &dyn Signature,
        matrices: &[&[Layout]],
    ) -> Result<Plan> {
        self.load(plan_dense(self.limits(), T::DTYPE, routine, Placement::Apart(matrices))?)
    }

    pub(crate) fn plan_in_place<T: Scalar>(
        &self,
        routine: &dyn Signature,
        a: &[Layout],
    ) -> Result<Plan> {
        self.load(plan_dense(self.limits(), T::DTYPE, routine, Placement::InPlace(a))?)
    }

    /// The program has been planned with this device's limits.
    pub(crate) fn load(&self, program: impl Into<Arc<Program>>) -> Result<Plan> {
        self.load_counted(program.into(), false)
    }

    pub(crate) fn load_counted(&self, program: Arc<Program>, is_counted: bool) -> Result<Plan> {
        self.observer.iter().for_each(|observer| observer(&program));
        let resources = Resources::new(self, &program, is_counted);
        let guard = self.sentinel.as_ref().map(|sentinel| self.guard(sentinel)).transpose();
        Ok(Plan { gpu: self.clone(), program, resources: resources?, guard: guard? })
    }

    /// For the benchmark, which records the host layer's programs. No part of the stable interface.
    ///
    /// # Safety
    ///
    /// Kernels run without bounds checks. The program must be as it was planned for this device.
    #[doc(hidden)]
    #[expect(unsafe_code)]
    pub unsafe fn load_unchecked(&self, program: Arc<Program>) -> Result<Plan> {
        self.load(program)
    }

    fn guard(&self, sentinel: &Sentinel) -> Result<Guard> {
        let pipeline = match sentinel.pipeline.get() {
            Some(pipeline) => pipeline,
            None => {
                let compiled = self.compile("sentinel", sentinel::SOURCE)?;
                sentinel.pipeline.get_or_init(|| compiled)
            }
        };
        let stride = self.device_limits().min_uniform_buffer_offset_alignment.max(16) as usize;
        let mut flags = vec![0; 2 * stride];
        flags[stride..][..4].copy_from_slice(&1_u32.to_ne_bytes());
        let flags = self.filled(&flags, Usages::UNIFORM)?;
        let [begin, end] = [0, stride as u64].map(|at| {
            self.bind(
                pipeline,
                &[(0, flags.clone(), at..at + 16), (1, sentinel.counter.clone(), 0..4)],
            )
        });
        Ok(Guard { pipeline: pipeline.clone(), bind_groups: [begin?, end?] })
    }
}

impl Plan {
    /// Checks the buffers, and records. An error records nothing.
    pub fn record(&self, encoder: &mut dyn Encoder, buffers: &[&Buffer]) -> Result<()> {
        let whole = buffers.iter().map(|&buffer| (buffer, 0, buffer.size()));
        self.record_parts(encoder, &Vec::from_iter(whole), Count::All)
    }

    /// The same on ranges of buffers, from whose starts the layouts count. Each begins at a multiple of the device's
    /// `min_storage_buffer_offset_alignment`; for matrices that begin elsewhere, give their layout an
    /// [`offset`](Layout::offset). Any `count` but all needs a [counted](crate::gpu::PlanOptions::counted) plan.
    pub fn record_ranges(
        &self,
        encoder: &mut dyn Encoder,
        ranges: &[BufferSlice],
        count: Count,
    ) -> Result<()> {
        let parts = ranges.iter().map(|range| (range.buffer(), range.offset(), range.size()));
        self.record_parts(encoder, &Vec::from_iter(parts), count)
    }

    /// The name of each buffer that it takes, in order, with the bytes that it spans. One of none may be any buffer.
    pub fn buffers(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.program.arguments.iter().map(|argument| (argument.name, argument.bytes))
    }

    /// Each part is a buffer, an offset and a size.
    fn record_parts(
        &self,
        encoder: &mut dyn Encoder,
        parts: &[(&Buffer, u64, u64)],
        count: Count,
    ) -> Result<()> {
        let (arguments, alignment) = (&self.program.arguments, self.gpu.limits().alignment);
        ensure!(
            parts.len() == arguments.len(),
            Input,
            "this plan takes the buffers {:?}, but was given {}",
            Vec::from_iter(self.buffers().map(|(name, _)| name)),
            parts.len()
        );
        ensure!(
            matches!(count, Count::All) || self.resources.counter.is_some(),
            Input,
            "this plan takes no count: make it by plan_call_with and PlanOptions::counted"
        );
        let used = || arguments.iter().zip(parts).filter(|(argument, _)| argument.bytes > 0);
        for (&Argument { name, bytes, written, .. }, &(buffer, offset, size)) in used() {
            ensure!(
                size >= bytes,
                Input,
                "the buffer for {name} has {size} bytes, but needs {bytes}"
            );
            ensure!(
                buffer.usage().contains(Usages::STORAGE),
                Input,
                "the buffer for {name} needs the usage STORAGE"
            );
            ensure!(
                offset.is_multiple_of(alignment.into()),
                Input,
                "the range for {name} begins at byte {offset}, which is no multiple of {alignment}: begin it at one, \
                 and give its layout an offset"
            );
            for (Argument { name: other, .. }, _) in used().filter(|(_, other)| other.0 == buffer) {
                ensure!(
                    !written || *other == name || self.program.writes_last,
                    Input,
                    "{name} is written, so it cannot share a buffer with {other}, unless the plan is made by \
                     plan_call_with and PlanOptions::shared_buffers"
                );
            }
        }
        let arrays = Vec::from_iter(
            parts.iter().map(|&(buffer, offset, _)| Chunks(std::slice::from_ref(buffer), offset)),
        );
        self.passes(&arrays, count)?
            .iter()
            .for_each(|pass| pass.record(encoder, self.guard.as_ref()));
        Ok(())
    }

    /// The device memory that this plan holds for partial results.
    pub fn scratch_bytes(&self) -> u64 {
        self.program.scratch.iter().sum()
    }

    /// No part of the stable interface.
    #[doc(hidden)]
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Runs on the chunks of arrays of the right sizes, with a submission for each pass.
    pub(crate) fn submit(&self, arrays: &[&[Buffer]]) -> Result<()> {
        let submit =
            |pass: &Pass| self.gpu.submit(|encoder| pass.record(encoder, self.guard.as_ref()));
        let arrays = Vec::from_iter(arrays.iter().map(|chunks| Chunks(chunks, 0)));
        self.passes(&arrays, Count::All)?.iter().try_for_each(submit)
    }

    fn passes(&self, arrays: &[Chunks], count: Count) -> Result<Vec<Pass>> {
        passes(&self.gpu, &self.program, &self.resources, arrays, count)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} dispatches on {:?}", self.program.launches.len(), self.gpu)
    }
}

/// Declares a plan whose `record` names each of its buffers.
macro_rules! typed_plan {
    ($(#[$about:meta])* $name:ident; $(#[$how:meta])* record($($buffer:ident),+)) => {
        $(#[$about])*
        #[derive(Debug)]
        pub struct $name(pub(crate) $crate::exec::wgpu::Plan);

        $crate::exec::wgpu::lends_plan!($name, 0);

        impl $name {
            $(#[$how])*
            pub fn record(
                &self,
                encoder: &mut dyn $crate::exec::wgpu::Encoder,
                $($buffer: &wgpu::Buffer),+
            ) -> $crate::Result<()> {
                self.0.record(encoder, &[$($buffer),+])
            }
        }
    };
}

/// Lets a typed plan be used as the [`Plan`] in one of its fields, which takes ranges of buffers.
macro_rules! lends_plan {
    ($name:ident, $($field:tt).+) => {
        impl AsRef<$crate::exec::wgpu::Plan> for $name {
            fn as_ref(&self) -> &$crate::exec::wgpu::Plan {
                &self.$($field).+
            }
        }
    };
}

pub(crate) use {lends_plan, typed_plan};

/// Checks that an optional buffer is there exactly if the plan was made for it.
pub(crate) fn optional<'a>(
    name: &str,
    planned: bool,
    buffer: Option<&'a Buffer>,
) -> Result<Option<&'a Buffer>> {
    match (planned, buffer) {
        (true, None) => Err(error!(Input, "this plan needs a buffer of {name}")),
        (false, Some(_)) => Err(error!(Input, "this plan was made without {name}")),
        _ => Ok(buffer),
    }
}
