//! Makes pipelines of kernels.

use manymat_shaders::Kernel;

use super::device::Gpu;
use crate::Result;
use crate::backend::Progress;

impl Gpu {
    pub(super) fn pipelines_of(
        &self,
        kernels: &[Kernel],
        progress: Progress,
    ) -> Result<Vec<wgpu::ComputePipeline>> {
        self.pipelines()
            .all(kernels, progress, &|kernel| self.compile(kernel.name(), &kernel.render()))
    }

    pub(super) fn compile(&self, label: &str, source: &str) -> Result<wgpu::ComputePipeline> {
        #[cfg(not(target_arch = "wasm32"))]
        if let Some(cache) = self.cache.as_ref().filter(|_| self.compiler.is_none()) {
            return self.compile_through(cache, label, source);
        }
        self.guarded(|device| match &self.compiler {
            Some(compiler) => compiler(device, label, source),
            None => Ok(compile(device, label, wgpu::ShaderSource::Wgsl(source.into()), None)),
        })?
    }

    /// The cache has a kernel as naga's IR, since parsing takes it a time that grows with the square of a
    /// function's length, and as the driver compiled it, if it gives that out.
    #[cfg(not(target_arch = "wasm32"))]
    fn compile_through(
        &self,
        disk: &crate::exec::Cache,
        label: &str,
        source: &str,
    ) -> Result<wgpu::ComputePipeline> {
        let stored = disk.get(source).and_then(|bytes| postcard::from_bytes(&bytes).ok());
        let is_new = stored.is_none();
        let parse =
            || naga::front::wgsl::parse_str(source).map(|module| (module, Vec::<u8>::new()));
        let (module, compiled) = stored.map_or_else(parse, Ok).map_err(|why| {
            crate::error::error!(Device, "the GPU failed: {}", why.emit_to_string(source))
        })?;
        let open = |data| {
            let descriptor = wgpu::PipelineCacheDescriptor { label: None, data, fallback: true };
            #[expect(unsafe_code)]
            // SAFETY: the data came from `get_data`, as its checksum shows. wgpu and the driver ignore that of
            // another version.
            self.guarded(|device| unsafe { device.create_pipeline_cache(&descriptor) })
        };
        let has_feature = self.device().features().contains(wgpu::Features::PIPELINE_CACHE);
        let data = (!compiled.is_empty()).then_some(&compiled[..]);
        let cache = has_feature.then(|| open(data).or_else(|_| open(None))).transpose()?;
        let ir = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module.clone()));
        let pipeline = self.guarded(|device| compile(device, label, ir, cache.as_ref()))?;

        let found = self.guarded(|_| cache.and_then(|cache| cache.get_data()))?;
        if is_new || found.as_ref().is_some_and(|found| found.len() != compiled.len()) {
            let bytes = postcard::to_stdvec(&(module, found.unwrap_or_default()));
            bytes.iter().for_each(|bytes| disk.put(source, bytes));
        }
        Ok(pipeline)
    }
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
