//! The devices under test. With no adapter every test that needs one fails.

use std::sync::LazyLock;

use manymat::registry::Call;
use manymat::{Context, Gpu, wgpu};
use manymat_shaders::Target;
use manymat_vendor::{Backend, Backends, Device};

use crate::{StandIn, note};

/// What `MANYMAT_REQUIRE` and `MANYMAT_ONLY` can name.
const NAMES: [&str; 10] =
    ["cpu", "wgsl", "wgsl-cuda", "wgsl-hip", "cuda", "rocm", "stand-in", "hip", "nvrtc", "hiprtc"];

/// The adapter with all its limits, as the library opens it. On every device here, scratch and results
/// begin as NaN.
pub fn gpu() -> Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| {
        Gpu::new_blocking().expect("the tests need an adapter: run scripts/test").poisoned()
    });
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
    Gpu::from_device(&device, &queue).poisoned()
}

/// The same adapter within WebGPU's default limits, and without subgroups.
pub fn portable_gpu() -> Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| limited_gpu(wgpu::Limits::default(), true));
    GPU.clone()
}

/// A device with kernels that are tuned for other limits.
pub fn with_target(gpu: &Gpu, target: Target) -> Gpu {
    #[expect(unsafe_code)]
    // SAFETY: the tests ask only for sizes and switches that the kernels are written for.
    unsafe {
        gpu.with_target(target)
    }
}

/// A software adapter takes long to compile each kernel, so it gets fewer cases, unless `MANYMAT_REQUIRE` or
/// `MANYMAT_ONLY` names WGSL.
fn is_abridged() -> bool {
    let is_software = || gpu().device().adapter_info().device_type == wgpu::DeviceType::Cpu;
    wanted("wgsl") && !required("wgsl") && is_software()
}

/// All cases, or on such an adapter every `step`-th.
pub fn abridged<C>(cases: impl IntoIterator<Item = C>, step: usize) -> Vec<C> {
    cases.into_iter().step_by(if is_abridged() { step } else { 1 }).collect()
}

/// The back ends for the case with this number: all, but such an adapter only for every `step`-th.
pub fn backends_for(case: usize, step: usize) -> Vec<Context> {
    let is_left_out = is_abridged() && !case.is_multiple_of(step);
    backends().into_iter().filter(|own| !(is_left_out && own.executor() == Some("wgpu"))).collect()
}

/// The back ends that are always there, and have every routine: the CPU, WGSL within WebGPU's default
/// limits, unless the cases are abridged WGSL with all the adapter's, and WGSL on any device of CUDA or HIP.
pub fn own_backends() -> Vec<Context> {
    let mut all = Vec::from_iter(wanted("cpu").then(Context::cpu));
    if wanted("wgsl") {
        all.push(portable_gpu().into());
        all.extend((!is_abridged()).then(|| gpu().into()));
    }
    all.extend(devices().iter().map(|device| device.context().unwrap()));
    all
}

/// The first device of CUDA and of HIP, as far as they are present and wanted.
pub fn devices() -> Vec<Device> {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
        let platforms = [("wgsl-cuda", Device::cuda as fn(_) -> _), ("wgsl-hip", Device::hip)];
        let open = |(name, open): (_, fn(usize) -> manymat::Result<Device>)| {
            present(name, open(0).map_err(|why| why.to_string()))
        };
        let found = platforms.into_iter().filter(|(name, _)| wanted(name)).filter_map(open);
        found
            .map(|device| device.poisoned())
            .inspect(|device| note(&format!("testing {device:?}")))
            .collect()
    });
    DEVICES.clone()
}

/// Every back end that is present.
pub fn backends() -> Vec<Context> {
    static VENDORS: LazyLock<Vec<Context>> = LazyLock::new(present_vendors);
    [own_backends(), VENDORS.clone()].concat()
}

/// Whether a back end has the routine of a call.
pub fn has(context: &Context, call: &Call) -> bool {
    let backend = Backend::ALL.iter().find(|backend| backend.name() == context.backend());
    backend.unwrap().has(call.info().name)
        && !(crate::is_vendor(context) && call.option("full").is_some())
}

/// The vendor back ends, for a test of nothing else, which is marked `#[needs(vendor)]`.
pub fn vendors() -> Vec<Context> {
    let found = present_vendors();
    assert!(!found.is_empty(), "no vendor back end is present and wanted, so nothing is tested");
    found
}

/// Opens CUDA, ROCm and the stand-in for ROCm, as far as they are present, and says which are.
pub fn present_vendors() -> Vec<Context> {
    let real = Backends::new();
    let mut found = Vec::new();
    for (name, backend) in [("cuda", Backend::Cuda), ("rocm", Backend::Rocm)] {
        if wanted(name) {
            found.extend(present(name, real.context(backend).map_err(|why| why.to_string())));
        }
    }
    found
        .extend(wanted("stand-in").then(StandIn::new).flatten().map(|stand_in| stand_in.context()));
    found.iter().for_each(|context| note(&format!("testing {context:?}")));
    found
}

/// The names in a variable, which are separated by commas.
fn names(variable: &str) -> Vec<String> {
    let list = std::env::var(variable).unwrap_or_default();
    let names: Vec<String> = list
        .split(',')
        .map(|name| name.trim().into())
        .filter(|name: &String| !name.is_empty())
        .collect();
    assert!(
        names.iter().all(|name| NAMES.contains(&&**name)),
        "{variable} takes {NAMES:?}, not {list}"
    );
    names
}

fn required(name: &str) -> bool {
    [names("MANYMAT_REQUIRE"), names("MANYMAT_ONLY")].concat().contains(&name.into())
}

/// Whether a back end is among those that `MANYMAT_ONLY` names, if that is set.
pub fn wanted(name: &str) -> bool {
    names("MANYMAT_ONLY").is_empty() || required(name)
}

/// What is absent is skipped with a note, unless `MANYMAT_REQUIRE` or `MANYMAT_ONLY` names it.
pub fn present<T>(name: &str, found: Result<T, String>) -> Option<T> {
    let absent = |why: &String| {
        assert!(!required(name), "{name} is required, but absent: {why}");
        note(&format!("skipped: {name} is absent: {why}"));
    };
    found.inspect_err(absent).ok()
}
