//! The device under test, with its timers and the copy that is its yardstick.

use std::time::{Duration, Instant};

use manymat::{Gpu, wgpu};

use crate::Result;

/// Records one run of what is timed.
pub type Run<'a> = Box<dyn Fn(&mut wgpu::CommandEncoder) -> manymat::Result<()> + Send + Sync + 'a>;

/// One round of timing aims at this much device time, in at most [`MOST_RUNS`] runs.
const ROUND: Duration = Duration::from_millis(20);
const MOST_RUNS: usize = 40;
const COPY_GROUP_BYTES: u64 = 16 << 10;
const INLINE_STAMPS: wgpu::Features = wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS;

pub type LazyRig = std::cell::LazyCell<Result<Rig>>;

pub struct Rig {
    pub gpu: Gpu,
    copy: wgpu::ComputePipeline,
}

impl Rig {
    /// Opens the adapter that the library would, with timestamps.
    pub fn new() -> Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let info = adapter.get_info();
        println!("WGSL on {} ({}, {} {})", info.name, info.backend, info.driver, info.driver_info);
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
                required_features: wgpu::Features::TIMESTAMP_QUERY
                    | adapter.features() & (Gpu::F64_FEATURES | INLINE_STAMPS),
                required_limits: adapter.limits(),
                ..Default::default()
            }))?;
        let copy = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::include_wgsl!("copy.wgsl")),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Ok(Self { gpu: Gpu::from_device(&device, &queue), copy })
    }

    /// A copy that reads and writes this many bytes in all.
    pub fn copy(&self, bytes: u64) -> Result<Run<'_>> {
        let device = self.gpu.device();
        let limits = device.limits();
        let most_groups = (limits.max_storage_buffer_binding_size / COPY_GROUP_BYTES)
            .min(limits.max_compute_workgroups_per_dimension.into());
        let groups = bytes.div_ceil(2 * COPY_GROUP_BYTES);
        let mut rng = fastrand::Rng::with_seed(0);
        let mut parts = Vec::new();
        for first in (0..groups).step_by(most_groups as usize) {
            let groups = most_groups.min(groups - first);
            let words: Vec<u32> = (0..groups * COPY_GROUP_BYTES / 4).map(|_| rng.u32(..)).collect();
            let buffers = [self.gpu.upload(&words)?, self.gpu.buffer::<u32>(words.len())?];
            let entry = |binding: u32| wgpu::BindGroupEntry {
                binding,
                resource: buffers[binding as usize].as_entire_binding(),
            };
            let layout = &self.copy.get_bind_group_layout(0);
            let descriptor =
                wgpu::BindGroupDescriptor { label: None, layout, entries: &[entry(0), entry(1)] };
            parts.push((device.create_bind_group(&descriptor), groups as u32));
        }
        Ok(Box::new(move |encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.copy);
            for (bind_group, groups) in &parts {
                pass.set_bind_group(0, bind_group, &[]);
                pass.dispatch_workgroups(*groups, 1, 1);
            }
            Ok(())
        }))
    }

    /// Keeps the device busy. An idle GPU drops its clocks, for instance while a kernel compiles.
    pub fn warm(&self, run: &Run, duration: Duration) -> Result<()> {
        let start = Instant::now();
        while start.elapsed() < duration {
            self.round(run)?;
        }
        Ok(())
    }

    /// The times of one round of runs.
    pub fn round(&self, run: &Run) -> Result<Vec<Duration>> {
        round(|runs| self.time(run, runs))
    }

    fn stamp(&self, encoder: &mut wgpu::CommandEncoder, query_set: &wgpu::QuerySet, index: u32) {
        if self.gpu.device().features().contains(INLINE_STAMPS) {
            return encoder.write_timestamp(query_set, index);
        }
        // An empty pass serves too, but its own few microseconds count.
        let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(index),
        });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
    }

    /// Submits `runs` runs at once, with a timestamp between each two. A run waits for the one
    /// before it, since both write the same buffers.
    pub fn time(&self, run: &Run, runs: usize) -> Result<Vec<Duration>> {
        let (device, count) = (self.gpu.device(), runs as u32 + 1);
        let ty = wgpu::QueryType::Timestamp;
        let query_set =
            &device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count });
        let mut encoder = device.create_command_encoder(&Default::default());
        for index in 0..count {
            self.stamp(&mut encoder, query_set, index);
            if index + 1 < count {
                run(&mut encoder)?;
            }
        }
        let resolved = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 8 * u64::from(count),
            usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        });
        encoder.resolve_query_set(query_set, 0..count, &resolved, 0);
        self.gpu.queue().submit([encoder.finish()]);
        let ticks: Vec<u64> =
            bytemuck::pod_collect_to_vec(&self.gpu.read_blocking::<u32>(&resolved)?);
        let seconds = f64::from(self.gpu.queue().get_timestamp_period()) * 1e-9;
        Ok(ticks
            .windows(2)
            .map(|t| Duration::from_secs_f64(t[1].saturating_sub(t[0]) as f64 * seconds))
            .collect())
    }
}

/// Times one run, and then as many as fill a round. The first counts only if it fills one itself.
pub fn round(mut time: impl FnMut(usize) -> Result<Vec<Duration>>) -> Result<Vec<Duration>> {
    let first = time(1)?;
    match (ROUND.div_duration_f64(first[0]) as usize).min(MOST_RUNS) {
        0 => Ok(first),
        runs => time(runs),
    }
}

/// The median, in microseconds.
pub fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e6
}
