//! What every plan is inside: a fixed list of dispatches, and the buffers that they expect.

use std::fmt;
use std::ops::Range;

use manymat_shaders::Kernel;

use crate::error::{ensure, error};
use crate::{Gpu, Result};

/// The bytes of a kernel's `Params`, padded.
const PARAMS_SIZE: usize = 96;
/// This many dispatches share a buffer for them, so that it fits any device.
const PARAMS_PER_BUFFER: usize = 64;

/// An array on the device: one buffer, or several of one size and a last that may be shorter. Only
/// the host layer has several, for an array past the device's largest buffer.
pub(super) type Chunks<'a> = &'a [wgpu::Buffer];

/// A buffer that the caller passes when recording.
pub(super) struct Argument {
    pub name: &'static str,
    pub bytes: u64,
    pub written: bool,
}

/// What one binding of one dispatch is bound to.
#[derive(Clone)]
pub(super) enum Binding {
    /// These bytes of the argument with this index.
    Argument(usize, Range<u64>),
    /// A buffer that the plan owns.
    Scratch(wgpu::Buffer),
}

struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bindings: Vec<(u32, Binding)>,
    groups: u32,
}

/// Collects the dispatches of a [`Program`].
pub(super) struct Builder<'a> {
    gpu: &'a Gpu,
    arguments: Vec<Argument>,
    dispatches: Vec<Dispatch>,
    params: Vec<u8>,
    scratch_bytes: u64,
}

impl<'a> Builder<'a> {
    pub fn new(gpu: &'a Gpu, arguments: Vec<Argument>) -> Self {
        Self { gpu, arguments, dispatches: Vec::new(), params: Vec::new(), scratch_bytes: 0 }
    }

    pub fn scratch(&mut self, bytes: u64) -> Result<Binding> {
        self.scratch_bytes += bytes;
        Ok(Binding::Scratch(self.gpu.storage(bytes)?))
    }

    /// Binds some elements of an argument, and says at which element the binding really begins.
    /// wgpu binds nothing empty, so a stand-in of one vector serves for no elements.
    pub fn window(
        &mut self,
        argument: usize,
        size: u32,
        elements: Range<u64>,
    ) -> Result<(Binding, u64)> {
        if elements.is_empty() {
            return Ok((self.scratch(4 * u64::from(size))?, 0));
        }
        let alignment = u64::from(self.gpu.limits().min_storage_buffer_offset_alignment);
        let size = u64::from(size);
        let start = elements.start * size / alignment * alignment;
        Ok((Binding::Argument(argument, start..elements.end * size), start / size))
    }

    /// Adds a dispatch. Each has parameters of its own, written once.
    pub fn dispatch(
        &mut self,
        kernel: &Kernel,
        params: &[u32],
        bindings: Vec<(u32, Binding)>,
        groups: u32,
    ) -> Result<()> {
        let end = self.params.len() + params_stride(self.gpu);
        self.params.extend_from_slice(bytemuck::cast_slice(params));
        self.params.resize(end, 0);
        self.dispatches.push(Dispatch { pipeline: self.gpu.pipeline(kernel)?, bindings, groups });
        Ok(())
    }

    pub fn finish(self) -> Result<Program> {
        let Self { gpu, arguments, dispatches, params, scratch_bytes } = self;
        let params = params.chunks(PARAMS_PER_BUFFER * params_stride(gpu));
        let params = params
            .map(|bytes| gpu.filled(bytes, wgpu::BufferUsages::UNIFORM))
            .collect::<Result<_>>()?;
        Ok(Program { gpu: gpu.clone(), arguments, dispatches, params, scratch_bytes })
    }
}

fn params_stride(gpu: &Gpu) -> usize {
    PARAMS_SIZE.next_multiple_of(gpu.limits().min_uniform_buffer_offset_alignment as usize)
}

pub(super) struct Program {
    gpu: Gpu,
    arguments: Vec<Argument>,
    dispatches: Vec<Dispatch>,
    params: Vec<wgpu::Buffer>,
    pub scratch_bytes: u64,
}

impl Program {
    pub fn arguments(&self) -> &[Argument] {
        &self.arguments
    }

    /// Checks the caller's buffers, one for each argument, and records. An error records nothing.
    pub fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        buffers: &[&wgpu::Buffer],
    ) -> Result<()> {
        for (argument, &buffer) in self.arguments.iter().zip(buffers).filter(|(a, _)| a.bytes > 0) {
            let Argument { name, bytes, .. } = *argument;
            let size = buffer.size();
            ensure!(
                size >= bytes,
                Input,
                "the buffer for {name} has {size} bytes, but needs {bytes}"
            );
            ensure!(
                buffer.usage().contains(wgpu::BufferUsages::STORAGE),
                Input,
                "the buffer for {name} needs the usage STORAGE"
            );
            for (other, &other_buffer) in self.arguments.iter().zip(buffers) {
                ensure!(
                    !argument.written
                        || other.bytes == 0
                        || other.name == name
                        || other_buffer != buffer,
                    Input,
                    "{name} is written, so it cannot share a buffer with {}",
                    other.name
                );
            }
        }
        let chunks: Vec<Chunks> =
            buffers.iter().map(|&buffer| std::slice::from_ref(buffer)).collect();
        self.record_chunks(encoder, &chunks)
    }

    /// Records on arrays of the right sizes. A binding that reaches over two chunks goes through
    /// a copy.
    pub fn record_chunks(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        arrays: &[Chunks],
    ) -> Result<()> {
        let bound: Result<Vec<_>> =
            (0..self.dispatches.len()).map(|at| self.bind(at, arrays)).collect();
        let bound: Vec<_> = self.dispatches.iter().zip(bound?).collect();
        // A pass costs microseconds on the device, so dispatches share one unless a copy parts them.
        for run in bound.chunk_by(|(_, (_, a)), (_, (_, b))| a.is_empty() && b.is_empty()) {
            let (_, (_, bridges)) = &run[0];
            for Bridge { chunk, at, copy, copy_at, bytes, .. } in bridges {
                encoder.copy_buffer_to_buffer(chunk, *at, copy, *copy_at, *bytes);
            }
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for (dispatch, (bind_group, _)) in run {
                pass.set_pipeline(&dispatch.pipeline);
                pass.set_bind_group(0, bind_group, &[]);
                pass.dispatch_workgroups(dispatch.groups, 1, 1);
            }
            drop(pass);
            for Bridge { chunk, at, copy, copy_at, bytes, .. } in
                bridges.iter().filter(|b| b.written)
            {
                encoder.copy_buffer_to_buffer(copy, *copy_at, chunk, *at, *bytes);
            }
        }
        Ok(())
    }

    fn bind<'a>(
        &self,
        index: usize,
        arrays: &[Chunks<'a>],
    ) -> Result<(wgpu::BindGroup, Vec<Bridge<'a>>)> {
        let dispatch = &self.dispatches[index];
        let params_at = (index % PARAMS_PER_BUFFER * params_stride(&self.gpu)) as u64;
        let mut ranges = vec![(
            0,
            self.params[index / PARAMS_PER_BUFFER].clone(),
            params_at..params_at + PARAMS_SIZE as u64,
        )];
        let mut bridges = Vec::new();
        for (number, binding) in &dispatch.bindings {
            let (buffer, range) = match binding {
                Binding::Scratch(buffer) => (buffer.clone(), 0..buffer.size()),
                Binding::Argument(argument, range) => {
                    let written = self.arguments[*argument].written;
                    self.locate(arrays[*argument], range.clone(), written, &mut bridges)?
                }
            };
            ranges.push((*number, buffer, range));
        }
        let entries: Vec<_> = (ranges.iter())
            .map(|(binding, buffer, range)| wgpu::BindGroupEntry {
                binding: *binding,
                resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer,
                    offset: range.start,
                    size: wgpu::BufferSize::new(range.end - range.start),
                }),
            })
            .collect();
        let bind_group = self.gpu.guarded(|device| {
            let layout = &dispatch.pipeline.get_bind_group_layout(0);
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries,
            })
        })?;
        Ok((bind_group, bridges))
    }

    /// The buffer and the range in it that stand for some bytes of an array.
    fn locate<'a>(
        &self,
        chunks: Chunks<'a>,
        range: Range<u64>,
        written: bool,
        bridges: &mut Vec<Bridge<'a>>,
    ) -> Result<(wgpu::Buffer, Range<u64>)> {
        let size = chunks[0].size();
        let (first, last) = (range.start / size, (range.end - 1) / size);
        if first == last {
            return Ok((
                chunks[first as usize].clone(),
                range.start % size..range.end - first * size,
            ));
        }
        let copy = self.gpu.storage(range.end - range.start)?;
        for index in first..=last {
            let (start, end) = (range.start.max(index * size), range.end.min((index + 1) * size));
            let (chunk, copy) = (&chunks[index as usize], copy.clone());
            let (at, copy_at, bytes) = (start % size, start - range.start, end - start);
            bridges.push(Bridge { chunk, at, copy, copy_at, bytes, written });
        }
        Ok((copy, 0..range.end - range.start))
    }
}

/// One chunk's share in a binding that is served by a copy.
struct Bridge<'a> {
    chunk: &'a wgpu::Buffer,
    at: u64,
    copy: wgpu::Buffer,
    copy_at: u64,
    bytes: u64,
    written: bool,
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} dispatches on {:?}", self.dispatches.len(), self.gpu)
    }
}

/// Checks that an optional buffer is there exactly if the plan was made for it.
pub(super) fn optional<'a>(
    name: &str,
    planned: bool,
    buffer: Option<&'a wgpu::Buffer>,
) -> Result<Option<&'a wgpu::Buffer>> {
    match (planned, buffer) {
        (true, None) => Err(error!(Input, "this plan needs a buffer of {name}")),
        (false, Some(_)) => Err(error!(Input, "this plan was made without {name}")),
        _ => Ok(buffer),
    }
}
