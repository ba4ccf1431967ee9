//! Makes pipelines of kernels.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;

use manymat_shaders::Kernel;

use super::device::Gpu;
use crate::Result;
use crate::backend::Progress;

impl Gpu {
    /// The pipelines of these kernels. Those that are new compile side by side, and each is tried even if
    /// another fails.
    pub(super) fn pipelines_of(
        &self,
        kernels: &[Kernel],
        progress: Progress,
    ) -> Result<Vec<wgpu::ComputePipeline>> {
        let known = |kernel| {
            self.pipelines().get(kernel).map_or_else(OnceLock::new, |known| Ok(known).into())
        };
        let slots = Vec::from_iter(kernels.iter().map(known));
        let new =
            Vec::from_iter(kernels.iter().zip(&slots).filter(|(_, slot)| slot.get().is_none()));
        let (next, done) = (AtomicUsize::new(0), Mutex::new(0));
        if !new.is_empty() {
            progress(0, new.len());
        }
        let work = || {
            while let Some(&(kernel, slot)) = new.get(next.fetch_add(1, Ordering::Relaxed)) {
                let pipeline = self.compile(kernel.name(), &kernel.render());
                _ = slot.set(
                    pipeline.inspect(|made| self.pipelines().insert(kernel.clone(), made.clone())),
                );
                let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
                *done += 1;
                progress(*done, new.len());
            }
        };
        match if new.len() > 1 { new.len().min(cores()) } else { 1 } {
            1 => work(),
            threads => thread::scope(|scope| {
                // A thread that cannot start leaves its share to the others.
                (1..threads).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, work));
                work();
            }),
        }
        slots.into_iter().map(|slot| slot.into_inner().expect("each has been tried")).collect()
    }

    pub(super) fn compile(&self, label: &str, source: &str) -> Result<wgpu::ComputePipeline> {
        #[cfg(not(target_arch = "wasm32"))]
        if let Some(cache) = self.cache.as_ref().filter(|_| self.compiler.is_none()) {
            return cache.compile(self, source, |source, cache| {
                self.guarded(|device| compile(device, label, source, cache))
            });
        }
        self.guarded(|device| match &self.compiler {
            Some(compiler) => compiler(device, label, source),
            None => Ok(compile(device, label, wgpu::ShaderSource::Wgsl(source.into()), None)),
        })?
    }
}

pub(super) fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

fn compile(
    device: &wgpu::Device,
    label: &str,
    source: wgpu::ShaderSource,
    cache: Option<&wgpu::PipelineCache>,
) -> wgpu::ComputePipeline {
    let label = Some(label);
    let checks = wgpu::ShaderRuntimeChecks {
        bounds_checks: false,
        force_loop_bounding: false,
        ..wgpu::ShaderRuntimeChecks::checked()
    };
    #[expect(unsafe_code)]
    // SAFETY: the source is one of the library's templates, all of whose loops have bounds. Recording
    // checks each buffer's size, kernels clamp the offsets and indices that they read, and the race
    // checker's tests show every line of every template to stay within its arrays and bindings.
    let module = &unsafe {
        device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label, source }, checks)
    };
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: None,
        module,
        entry_point: Some("main"),
        // No result depends on workgroup memory that its kernel has not written.
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache,
    })
}
