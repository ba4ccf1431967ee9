//! Soft cubes fall on a floor. The simulation is one shader, which calls manymat's polar decomposition to find each
//! cube's rotation.
//!
//!     cargo run --release -p manymat --example soft_bodies

use manymat::{Array, Context, Dtype, Gpu, routines, wgpu};

const BODIES: usize = 4096;
const STEPS: usize = 60;
const STEP: f64 = 1.0 / 60.0;
const STIFFNESS: f64 = 0.2;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// The positions of the eight corners, and then their velocities. WGSL pads a vec3f to four floats.
type Body = [[f64; 4]; 16];

fn corner(i: usize) -> [f64; 3] {
    [0, 1, 2].map(|axis| (i >> axis & 1) as f64 - 0.5)
}

/// Each cube begins sheared and spinning, at a height of its own.
fn body(number: usize) -> Body {
    let share = number as f64 / BODIES as f64;
    std::array::from_fn(|i| match corner(i % 8) {
        [x, y, z] if i < 8 => [x + share * y, y + 1.0 + share, z, 0.0],
        [x, y, z] => [-2.0 * y, 2.0 * x + share * z, -share * y, 0.0],
    })
}

fn main() -> Result<()> {
    let rotation = routines::find("polar")?.call().with("proper", true)?;
    let source = rotation.wgsl(Dtype::F32, 3, "rotation3")? + include_str!("soft_bodies.wgsl");

    let gpu = Gpu::new_blocking()?;
    let device = gpu.device();
    let module = wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    };
    let constants = &[("STEP", STEP), ("STIFFNESS", STIFFNESS)];
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(module),
        entry_point: None,
        compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
        cache: None,
    });
    let bodies =
        gpu.upload(&Vec::from_iter((0..BODIES).flat_map(body).flatten().map(|x| x as f32)))?;
    let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: bodies.as_entire_binding() }],
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bind_group, &[]);
    (0..STEPS).for_each(|_| pass.dispatch_workgroups(BODIES as u32 / 64, 1, 1));
    drop(pass);
    gpu.queue().submit([encoder.finish()]);

    let (found, mut worst) = (gpu.read_blocking::<f32>(&bodies)?, 0.0_f64);
    for number in (0..BODIES).step_by(97) {
        let expected = (0..STEPS).try_fold(body(number), |body, _| step_on_cpu(body))?;
        for (&found, expected) in found[64 * number..].iter().zip(expected[..8].as_flattened()) {
            let distance = (f64::from(found) - expected).abs();
            assert!(distance < 1e-3, "cube {number} is at {found}, not {expected}");
            worst = worst.max(distance);
        }
    }
    println!(
        "{BODIES} cubes, {STEPS} steps; those that the CPU followed in f64 are within {worst:.1e}"
    );
    Ok(())
}

/// The same step in f64, with the rotation from Kabsch's method.
fn step_on_cpu(mut body: Body) -> Result<Body> {
    let fall = [0.0, 9.81 * STEP, 0.0];
    let moved = Vec::from_iter(
        (0..24).map(|at| body[at / 3][at % 3] + STEP * (body[8 + at / 3][at % 3] - fall[at % 3])),
    );
    let rest = Array::new([8, 3], (0..8).flat_map(corner).collect())?;
    let fit = Context::cpu().kabsch(&rest, &Array::new([8, 3], moved.clone())?, None)?;
    let (rotation, centre) = (fit.rotation.read_blocking()?, fit.translation.read_blocking()?);
    for (i, axis) in (0..24).map(|at| (at / 3, at % 3)) {
        let turned: f64 =
            rotation.data()[3 * axis..].iter().zip(corner(i)).map(|(r, x)| r * x).sum();
        let position =
            (1.0 - STIFFNESS) * moved[3 * i + axis] + STIFFNESS * (centre.data()[axis] + turned);
        let position = if axis == 1 { position.max(0.0) } else { position };
        (body[8 + i][axis], body[i][axis]) = ((position - body[i][axis]) / STEP, position);
    }
    Ok(body)
}
