//! A device with its limits, and the guard that turns wgpu's errors into ours.

use std::collections::BTreeMap;
use std::fmt;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use futures_util::FutureExt;
use manymat_shaders::{Class, SUBGROUP, Target};

use super::pending::{IN_BROWSER, Owned, Pending};
use super::read::staging_pool;
use super::sentinel::Sentinel;
use super::wait::{Waiter, start_waiter};
use crate::error::error;
use crate::exec::{Compiled, Pool};
use crate::plan::{Limits, Program};
use crate::{Dtype, Result};

/// A wgpu device and the pipelines compiled for it. Clones share them.
#[derive(Clone)]
pub struct Gpu {
    shared: Arc<Shared>,
    limits: Arc<Limits>,
    pub(super) compiler: Option<Arc<Compiler>>,
    pub(super) observer: Option<Arc<Observer>>,
    pub(super) sentinel: Option<Arc<Sentinel>>,
    pub(super) is_poisoned: bool,
    /// A larger buffer fails as if the device were full.
    pub(super) most_bytes: u64,
    #[cfg(not(target_arch = "wasm32"))]
    pub(super) cache: Option<Arc<crate::exec::Cache>>,
}

/// Makes a pipeline of a label and a source.
type Compiler = dyn Fn(&wgpu::Device, &str, &str) -> Result<wgpu::ComputePipeline> + Send + Sync;

type Observer = dyn Fn(&Program) + Send + Sync;

struct Shared {
    device: wgpu::Device,
    queue: wgpu::Queue,
    limits: wgpu::Limits,
    pipelines: Compiled<wgpu::ComputePipeline>,
    pending: Mutex<Pending>,
    staging: Pool<u64, wgpu::Buffer>,
    waiter: OnceLock<Result<Waiter>>,
}

impl Gpu {
    /// The features that a device needs for f64. The kernels read exponents through `u64`.
    pub const F64_FEATURES: wgpu::Features =
        wgpu::Features::SHADER_F64.union(wgpu::Features::SHADER_INT64);

    /// Opens the most capable adapter, with all its limits and with f64 if it has it. That may be
    /// a software adapter. wgpu's `WGPU_BACKEND` and `WGPU_POWER_PREF` variables steer the choice.
    pub async fn new() -> Result<Self> {
        let instance = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        let preference = wgpu::PowerPreference::from_env();
        let options = wgpu::RequestAdapterOptions {
            power_preference: preference.unwrap_or(wgpu::PowerPreference::HighPerformance),
            ..Default::default()
        };
        let adapter =
            wgpu::Instance::new(instance).request_adapter(&options).await.map_err(|_| {
                let needed = match IN_BROWSER {
                    true => "WebGPU turned on in this browser",
                    false => "a Vulkan, Metal or DirectX 12 driver installed",
                };
                error!(Device, "found no GPU adapter: is {needed}?")
            })?;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("manymat"),
            required_features: adapter.features()
                & (Self::F64_FEATURES | wgpu::Features::PIPELINE_CACHE | wgpu::Features::SUBGROUP),
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = (adapter.request_device(&descriptor).await)
            .map_err(|why| error!(Device, "cannot open {}: {why}", adapter.get_info().name))?;
        Ok(Self::from_device(&device, &queue))
    }

    /// [`new`](Self::new), blocking this thread.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn new_blocking() -> Result<Self> {
        pollster::block_on(Self::new())
    }

    /// Works on your device, within its limits; WebGPU's defaults are enough. f64 needs
    /// [`F64_FEATURES`](Self::F64_FEATURES). The device's error handlers are left as they are.
    pub fn from_device(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let adapter = device.adapter_info();
        let shared = Shared {
            device: device.clone(),
            queue: queue.clone(),
            limits: device.limits(),
            pipelines: Compiled::default(),
            pending: Mutex::default(),
            staging: staging_pool(),
            waiter: OnceLock::new(),
        };
        Self {
            shared: Arc::new(shared),
            limits: Arc::new(limits_of(device, &adapter)),
            compiler: None,
            observer: None,
            sentinel: Sentinel::is_needed(&adapter).then(|| Arc::new(Sentinel::new(device, queue))),
            is_poisoned: false,
            most_bytes: u64::MAX,
            #[cfg(not(target_arch = "wasm32"))]
            cache: crate::exec::Cache::of((
                adapter.backend,
                adapter.vendor,
                adapter.device,
                adapter.driver,
                adapter.driver_info,
            ))
            .map(Arc::new),
        }
    }

    /// The same device, as one that drops work without a word and has this many multiplications of f32
    /// before its watchdog. For tests.
    #[doc(hidden)]
    #[must_use]
    pub fn with_watchdog(&self, budget: u64) -> Self {
        let sentinel = Some(Arc::new(Sentinel::new(self.device(), self.queue())));
        Self {
            limits: Arc::new(Limits { budget, ..self.limits().clone() }),
            sentinel,
            ..self.clone()
        }
    }

    /// The same device, with kernels tuned for other limits. For tests.
    ///
    /// # Safety
    ///
    /// Kernels run without bounds checks, which the race checker shows to be needless only for the
    /// tuning table's own values. The caller answers for kernels that stay within their arrays, and end.
    #[doc(hidden)]
    #[must_use]
    #[expect(unsafe_code)]
    pub unsafe fn with_target(&self, target: Target) -> Self {
        Self { limits: Arc::new(Limits { target, ..self.limits().clone() }), ..self.clone() }
    }

    /// The same device, which shows each program to `observer` before it is loaded. For tests.
    #[doc(hidden)]
    #[must_use]
    pub fn with_observer(&self, observer: impl Fn(&Program) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self.clone() }
    }

    /// The same device, whose scratch and results begin with every bit set: NaN, or a status of −1. For
    /// tests.
    #[doc(hidden)]
    #[must_use]
    pub fn poisoned(&self) -> Self {
        Self { is_poisoned: true, ..self.clone() }
    }

    /// The same device, which has no room for a buffer of more than so many bytes. For tests.
    #[doc(hidden)]
    #[must_use]
    pub fn with_room_for(&self, most_bytes: u64) -> Self {
        Self { most_bytes, ..self.clone() }
    }

    /// The same device, with its pipelines made by `compiler`, from a label and a source. Its error
    /// is the call's. For the browser package, which compiles in the background.
    #[doc(hidden)]
    #[must_use]
    pub fn with_compiler(
        &self,
        compiler: impl Fn(&wgpu::Device, &str, &str) -> Result<wgpu::ComputePipeline>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self { compiler: Some(Arc::new(compiler)), ..self.clone() }
    }

    /// The device.
    pub fn device(&self) -> &wgpu::Device {
        &self.shared.device
    }

    /// The device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.shared.queue
    }

    /// Whether kernels on this device can use a type.
    pub fn supports(&self, dtype: Dtype) -> bool {
        dtype.real() != Dtype::F64 || self.limits.has_f64
    }

    /// What programs for this device are planned with. No part of the stable interface.
    #[doc(hidden)]
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub(super) fn device_limits(&self) -> &wgpu::Limits {
        &self.shared.limits
    }

    pub(super) fn pipelines(&self) -> &Compiled<wgpu::ComputePipeline> {
        &self.shared.pipelines
    }

    pub(super) fn staging(&self) -> &Pool<u64, wgpu::Buffer> {
        &self.shared.staging
    }

    pub(super) fn waiter(&self) -> Result<&Waiter> {
        self.shared.waiter.get_or_init(start_waiter).as_ref().map_err(Clone::clone)
    }

    pub(super) fn pending(&self) -> MutexGuard<'_, Pending> {
        self.shared.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs wgpu calls whose failure would otherwise reach the device's handler, which panics.
    pub(super) fn guarded<R>(&self, calls: impl FnOnce(&wgpu::Device) -> R) -> Result<R> {
        // A scope costs a browser a round trip, so tracked work shares one set of them.
        let tracked = IN_BROWSER && self.pending().buffers.is_some();
        if tracked { Ok(calls(self.device())) } else { self.scoped(calls) }
    }

    /// Native error scopes belong to their thread, and answer at once. A browser's answer later,
    /// and so stay pending.
    fn scoped<R>(&self, calls: impl FnOnce(&wgpu::Device) -> R) -> Result<R> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|f| self.device().push_error_scope(f));
        let result = calls(self.device());
        let popped: Vec<_> = scopes.into_iter().rev().map(|scope| scope.pop()).collect();
        let mut answer = Box::pin(async {
            for scope in popped {
                if let Some(why) = scope.await {
                    let (is_full, error) = (
                        matches!(why, wgpu::Error::OutOfMemory { .. }),
                        error!(Device, "the GPU failed: {why}"),
                    );
                    return Err(if is_full { error.out_of_memory() } else { error });
                }
            }
            Ok(())
        });
        match answer.as_mut().now_or_never() {
            Some(answer) => answer?,
            None => self.pending().errors.push(answer),
        }
        Ok(result)
    }

    /// Runs work with pending errors of its own, and with the buffers that it makes.
    pub(super) fn tracked<R>(&self, work: impl FnOnce() -> Result<R>) -> (Result<R>, Pending) {
        if !IN_BROWSER {
            return (work(), Pending::default());
        }
        let own = Pending { buffers: Some(Owned::default()), ..Pending::default() };
        let outer = mem::replace(&mut *self.pending(), own);
        let result = self.scoped(|_| work()).flatten();
        (result, mem::replace(&mut *self.pending(), outer))
    }
}

fn limits_of(device: &wgpu::Device, adapter: &wgpu::AdapterInfo) -> Limits {
    const NVIDIA: u32 = 0x10de;
    let (limits, software) = (device.limits(), adapter.device_type == wgpu::DeviceType::Cpu);
    // No API promises that a workgroup's subgroups are full, so only the driver that was tested gets them.
    let has_subgroups = adapter.backend == wgpu::Backend::Vulkan
        && adapter.vendor == NVIDIA
        && device.features().contains(wgpu::Features::SUBGROUP)
        && [adapter.subgroup_min_size, adapter.subgroup_max_size] == [SUBGROUP; 2];
    let target = Target {
        lanes: limits
            .max_compute_invocations_per_workgroup
            .min(limits.max_compute_workgroup_size_x),
        workgroup_bytes: limits.max_compute_workgroup_storage_size,
        knobs: BTreeMap::from_iter(match software {
            true => Some(("software".into(), 1)),
            false if has_subgroups => Some(("subgroups".into(), 1)),
            false => Class::of(adapter.vendor, &adapter.name).map(Class::knob),
        }),
    };
    Limits {
        target,
        has_f64: device.features().contains(Gpu::F64_FEATURES),
        binding_bytes: limits
            .max_storage_buffer_binding_size
            .min(limits.max_buffer_size)
            .min(1 << 31),
        alignment: limits.min_storage_buffer_offset_alignment,
        groups: limits.max_compute_workgroups_per_dimension,
        // The slowest GPUs of each kind take at most about a second for this. NVIDIA's driver for Linux
        // waits longer than the others.
        budget: match adapter.device_type {
            wgpu::DeviceType::DiscreteGpu if adapter.vendor == NVIDIA && !cfg!(windows) => 1 << 37,
            wgpu::DeviceType::DiscreteGpu => 1 << 36,
            _ => 1 << 32,
        },
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gpu({})", self.device().adapter_info().name)
    }
}
