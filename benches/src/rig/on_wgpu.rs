//! The rig on wgpu, timed by timestamps.

use std::sync::Arc;
use std::time::Duration;

use manymat::backend::own;
use manymat::plan::Limits;
use manymat::{Gpu, wgpu};

use super::{Buffer, Device, Run, Step};
use crate::Result;

const COPY_GROUP_BYTES: u64 = 16 << 10;
const INLINE_STAMPS: wgpu::Features = wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS;

pub struct OnWgpu {
    gpu: Gpu,
    copy: wgpu::ComputePipeline,
}

impl OnWgpu {
    /// Opens the adapter that the library would, with timestamps.
    pub fn new() -> Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
                required_features: wgpu::Features::TIMESTAMP_QUERY
                    | adapter.features()
                        & (Gpu::F64_FEATURES | wgpu::Features::SUBGROUP | INLINE_STAMPS),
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

    /// Submits `runs` runs at once, with a timestamp between each two.
    fn time(
        &self,
        run: impl Fn(&mut wgpu::CommandEncoder) -> manymat::Result<()>,
        runs: usize,
    ) -> Result<Vec<Duration>> {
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

impl Device for OnWgpu {
    fn name(&self) -> String {
        self.gpu.device().adapter_info().name
    }

    fn limits(&self) -> &Limits {
        self.gpu.limits()
    }

    fn allocate(&self, bytes: u64) -> manymat::Result<Buffer> {
        Ok(Buffer { data: Arc::new(self.gpu.buffer::<u32>(bytes as usize / 4)?), bytes })
    }

    fn write(&self, buffer: &Buffer, bytes: &[u8]) -> manymat::Result<()> {
        self.gpu.queue().write_buffer(own(&buffer.data), 0, bytes);
        Ok(())
    }

    fn read(&self, buffer: &Buffer, bytes: &mut [u8]) -> Result<()> {
        let part = self.gpu.buffer::<u32>(bytes.len() / 4)?;
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(own(&buffer.data), 0, &part, 0, part.size());
        self.gpu.queue().submit([encoder.finish()]);
        bytes.copy_from_slice(bytemuck::cast_slice(&self.gpu.read_blocking::<u32>(&part)?));
        Ok(())
    }

    fn load(&self, steps: &[Step]) -> Result<Run<'_>> {
        #[expect(unsafe_code)]
        let load = |step: &Step| {
            // SAFETY: see the trait.
            Ok((unsafe { self.gpu.load_unchecked(step.program.clone()) }?, step.buffers.clone()))
        };
        let plans = steps.iter().map(load).collect::<Result<Vec<_>>>()?;
        let record = move |encoder: &mut wgpu::CommandEncoder| {
            plans.iter().try_for_each(|(plan, buffers)| {
                plan.record(
                    encoder,
                    &Vec::from_iter(buffers.iter().map(|buffer| own(&buffer.data))),
                )
            })
        };
        Ok(Box::new(move |runs| self.time(&record, runs)))
    }

    fn copy(&self, bytes: u64) -> Result<Run<'_>> {
        let device = self.gpu.device();
        let limits = device.limits();
        let most_groups = (limits.max_storage_buffer_binding_size / COPY_GROUP_BYTES)
            .min(limits.max_compute_workgroups_per_dimension.into());
        let groups = bytes.div_ceil(2 * COPY_GROUP_BYTES);
        let mut parts = Vec::new();
        for first in (0..groups).step_by(most_groups as usize) {
            let groups = most_groups.min(groups - first);
            let words: Vec<u32> =
                bytemuck::pod_collect_to_vec(&super::random_bytes(groups * COPY_GROUP_BYTES));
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
        let record = move |encoder: &mut wgpu::CommandEncoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.copy);
            for (bind_group, groups) in &parts {
                pass.set_bind_group(0, bind_group, &[]);
                pass.dispatch_workgroups(*groups, 1, 1);
            }
            Ok(())
        };
        Ok(Box::new(move |runs| self.time(&record, runs)))
    }
}
