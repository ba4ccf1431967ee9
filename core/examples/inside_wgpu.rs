//! manymat inside an existing wgpu program: its own device, buffers, encoder and shader. Each frame,
//! the program's kernel writes stress tensors, and a plan finds their principal stresses in the same
//! submit.
//!
//!     cargo run --release -p manymat --example inside_wgpu

use manymat::gpu::{EighOutputs, Layout};
use manymat::{EighOptions, Gpu, failures, wgpu};

const COUNT: usize = 64 * 1024;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // What the program has already. WebGPU's default limits are enough.
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let [tensors, principal, status] = [48, 12, 4].map(|bytes| {
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: bytes * COUNT as u64,
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        })
    });
    let simulate = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::include_wgsl!("inside_wgpu.wgsl")),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &simulate.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: tensors.as_entire_binding() }],
    });

    // Once: a plan for WGSL's mat3x3f, whose three columns are each padded to four floats.
    let gpu = Gpu::from_device(&device, &queue);
    let layout = Layout::new(COUNT, 3, 3).strides(12, 1, 4);
    let plan = gpu.plan_eigvalsh::<f32>(layout, &EighOptions::new())?;

    for _frame in 0..3 {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&simulate);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(COUNT as u32 / 64, 1, 1);
        drop(pass);
        plan.record(&mut encoder, &tensors, EighOutputs::new(&principal, &status))?;
        queue.submit([encoder.finish()]);
    }

    // Three frames of shear have built up, so the principal stresses are −3, 0 and 3.
    let stresses = gpu.read_blocking::<f32>(&principal)?;
    let failed = failures(&gpu.read_blocking(&status)?).count();
    println!(
        "{COUNT} tensors, {failed} failed; the last has the stresses {:.3?}",
        &stresses[3 * COUNT - 3..]
    );
    assert!(
        stresses.iter().zip([-3.0, 0.0, 3.0].iter().cycle()).all(|(a, b)| (a - b).abs() < 1e-2)
    );
    Ok(())
}
