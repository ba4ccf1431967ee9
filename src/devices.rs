//! `manymat devices`

use manymat::{Context, Gpu, wgpu};
use serde_json::{Value, json};

use crate::error::Result;
use crate::{backend, console};

pub fn run(as_json: bool) -> Result<()> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let backends = descriptor.backends;
    let adapters = pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    let (mut texts, mut devices): (Vec<_>, Vec<_>) = adapters.iter().map(describe).unzip();

    let cpu = Context::cpu();
    texts.push(format!("cpu   {}\n      f64: yes; matrices of any size", cpu.device()));
    devices.push(json!({ "backend": "cpu", "device": cpu.device(), "type": "cpu", "f64": true }));

    let (auto, fallback) =
        backend::hardware().map_or_else(|why| (cpu, Some(why)), |gpu| (gpu, None));
    let (backend, device) = (auto.backend(), auto.device());
    if as_json {
        let auto = json!({ "backend": backend, "device": device, "fallback": fallback });
        return console::print(&format!("{:#}", json!({ "devices": devices, "auto": auto })));
    }
    let why = fallback.unwrap_or_else(|| "the CPU takes the jobs that this GPU cannot".into());
    console::print(&format!("{}\n\nauto takes {backend}, on {device}: {why}", texts.join("\n")))
}

/// An adapter in words, and as JSON.
fn describe(adapter: &wgpu::Adapter) -> (String, Value) {
    let (info, limits) = (adapter.get_info(), adapter.limits());
    let kind = match info.device_type {
        wgpu::DeviceType::DiscreteGpu => "discrete GPU",
        wgpu::DeviceType::IntegratedGpu => "integrated GPU",
        wgpu::DeviceType::VirtualGpu => "virtual GPU",
        wgpu::DeviceType::Cpu => "software",
        wgpu::DeviceType::Other => "unknown type",
    };
    let (name, api) = (&info.name, info.backend.to_str());
    let driver = format!("{} {}", info.driver, info.driver_info).trim().to_owned();
    let has_f64 = adapter.features().contains(Gpu::F64_FEATURES);
    let text = format!(
        "wgsl  {name}\n      {kind}; {api}; driver: {driver}\n      f64: {}; workgroups of {} \
         lanes and {} KiB; buffers of {} MiB, bindings of {} MiB",
        if has_f64 { "yes" } else { "no" },
        limits.max_compute_invocations_per_workgroup,
        limits.max_compute_workgroup_storage_size >> 10,
        limits.max_buffer_size >> 20,
        limits.max_storage_buffer_binding_size >> 20,
    );
    let value = json!({
        "backend": "wgsl", "device": name, "type": kind, "api": api, "driver": driver,
        "f64": has_f64,
        "limits": {
            "workgroup_lanes": limits.max_compute_invocations_per_workgroup,
            "workgroup_bytes": limits.max_compute_workgroup_storage_size,
            "buffer_bytes": limits.max_buffer_size,
            "binding_bytes": limits.max_storage_buffer_binding_size,
        },
    });
    (text, value)
}
