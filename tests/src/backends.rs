//! The devices under test. With no adapter every test that needs one fails.

use std::sync::LazyLock;

use manymat::{Context, Gpu, wgpu};

/// The adapter with all its limits, as the library opens it.
pub fn gpu() -> Gpu {
    static GPU: LazyLock<Gpu> =
        LazyLock::new(|| Gpu::new_blocking().expect("the tests need an adapter: run scripts/test"));
    GPU.clone()
}

/// A new device with these limits, and with f64 or no features at all.
pub fn limited_gpu(required_limits: wgpu::Limits, f64: bool) -> Gpu {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let wanted = gpu().device().adapter_info();
    let adapter = adapters.iter().find(|adapter| adapter.get_info() == wanted).unwrap();
    let required_features = if f64 { Gpu::F64_FEATURES } else { wgpu::Features::empty() };
    let descriptor =
        wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Gpu::from_device(&device, &queue)
}

/// The same adapter within WebGPU's default limits, and without subgroups.
pub fn portable_gpu() -> Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| limited_gpu(wgpu::Limits::default(), true));
    GPU.clone()
}

/// The CPU, WGSL, and WGSL within WebGPU's default limits.
pub fn backends() -> [Context; 3] {
    [Context::cpu(), gpu().into(), portable_gpu().into()]
}
