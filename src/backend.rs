//! Chooses the back end, and moves a job to the CPU when `auto` finds no GPU that can do it.

use manymat::{Context, ErrorKind, Gpu, wgpu};

use crate::args::Backend;
use crate::console;
use crate::error::{Error, Result};

/// Where a job ran.
pub struct Place {
    pub context: Context,
    /// Why `auto` took the CPU, if it did.
    pub fallback: Option<String>,
}

pub fn run<R>(choice: Backend, job: impl Fn(&Context) -> manymat::Result<R>) -> Result<(R, Place)> {
    let missing = |name| {
        Error::backend(format!("this version has no {name} back end: use --backend wgsl or cpu"))
    };
    let context = match choice {
        Backend::Auto => return run_or_fall_back(hardware(), job),
        Backend::Wgsl => Context::gpu_blocking()?,
        Backend::Cpu => Context::cpu(),
        Backend::Cuda => return Err(missing("CUDA")),
        Backend::Rocm => return Err(missing("ROCm")),
    };
    Ok((job(&context)?, Place { context, fallback: None }))
}

/// The GPU that `auto` takes, or why there is none. A software adapter is slower than the CPU
/// back end.
pub fn hardware() -> std::result::Result<Context, String> {
    let gpu = Gpu::new_blocking().map_err(|why| why.to_string())?;
    let info = gpu.device().adapter_info();
    if info.device_type == wgpu::DeviceType::Cpu {
        return Err(format!("found no GPU, only the software adapter {}", info.name));
    }
    Ok(gpu.into())
}

fn run_or_fall_back<R>(
    gpu: std::result::Result<Context, String>,
    job: impl Fn(&Context) -> manymat::Result<R>,
) -> Result<(R, Place)> {
    let why = match gpu {
        Ok(context) => match job(&context) {
            Err(why) if why.kind() == ErrorKind::Unsupported => why.to_string(),
            result => return Ok((result?, Place { context, fallback: None })),
        },
        Err(why) => why,
    };
    console::tell("note", &format!("running on the CPU back end: {why}"));
    let context = Context::cpu();
    Ok((job(&context)?, Place { context, fallback: Some(why) }))
}

#[cfg(test)]
mod tests {
    use manymat::{Array, QrMode};

    use super::*;

    /// Here a software adapter can stand in for the GPU, which the command itself never lets it.
    #[test]
    fn auto_leaves_the_gpu_only_for_what_it_cannot_do() {
        let gpu = Context::gpu_blocking().unwrap();
        for (rows, backend) in [(4, "wgsl"), (10_000, "cpu")] {
            let a = Array::new([rows, 1], vec![1.0_f32; rows]).unwrap();
            let job = |context: &Context| context.qr(&a)?.r(QrMode::Reduced)?.read_blocking();
            let (r, place) = run_or_fall_back(Ok(gpu.clone()), job).unwrap();
            assert!((r.data()[0] / (rows as f32).sqrt() + 1.0).abs() < 1e-6);
            assert_eq!(place.context.backend(), backend);
            assert_eq!(place.fallback.is_some(), backend == "cpu");
        }
    }
}
