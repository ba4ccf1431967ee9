//! The WGSL back end of the host layer: each call plans, allocates its outputs and submits.

use std::sync::Arc;

use super::program::{Chunks, Program};
use super::task::Task;
use super::{Layout, SegmentLayout};
use crate::backend::{
    Backend, Bounds, Data, Download, Eigen, Matrices, Reflectors, Segmented, own,
};
use crate::{CovarianceOptions, EighOptions, Extreme, Gpu, Reduction, Result, Side, Transpose};

pub(crate) struct Wgsl(pub Gpu);

fn chunks(data: &Data) -> Chunks<'_> {
    own::<Vec<wgpu::Buffer>>(data)
}

fn layout(matrices: Matrices) -> Layout {
    Layout::new(matrices.batch, matrices.rows, matrices.cols)
}

fn segment_layout(input: Segmented) -> SegmentLayout {
    let layout = match input.bounds {
        Bounds::Offsets(_) => SegmentLayout::offsets(input.rows, input.width, input.segments),
        Bounds::Fixed(length) => SegmentLayout::fixed(input.rows, input.width, length),
    };
    input.indices.map_or(layout, |indices| layout.through(indices.len()))
}

impl Wgsl {
    /// The largest buffer at whose multiples a binding can begin.
    fn chunk_size(&self) -> usize {
        let limits = self.0.limits();
        let alignment = limits.min_storage_buffer_offset_alignment as usize;
        usize::try_from(limits.max_buffer_size).unwrap_or(usize::MAX) / alignment * alignment
    }

    /// Submits a program whose arguments are `inputs` and then `N` outputs, and returns those.
    fn run<const N: usize>(&self, program: &Program, inputs: &[&Data]) -> Result<[Data; N]> {
        let mut outputs: Vec<Data> = Vec::new();
        for argument in &program.arguments()[inputs.len()..] {
            let sizes = (0..argument.bytes).step_by(self.chunk_size());
            let sizes = sizes.map(|start| (argument.bytes - start).min(self.chunk_size() as u64));
            outputs.push(Arc::new(
                sizes.map(|size| self.0.storage(size)).collect::<Result<Vec<_>>>()?,
            ));
        }
        let arrays: Vec<_> = inputs.iter().copied().chain(&outputs).map(chunks).collect();
        self.0.submit(|encoder| program.record_chunks(encoder, &arrays))?;
        Ok(outputs.try_into().expect("the caller knows its program's outputs"))
    }

    /// The outputs are the status, which is 0 for what the host has validated, and the results.
    fn run_segmented<const N: usize>(&self, task: Task, input: Segmented) -> Result<[Data; N]> {
        let program = task.program(&self.0)?;
        let offsets = if let Bounds::Offsets(offsets) = input.bounds { offsets } else { &[] };
        let offsets = self.upload(bytemuck::cast_slice(offsets))?;
        let indices = self.upload(bytemuck::cast_slice(input.indices.unwrap_or_default()))?;
        self.run(&program, &[input.data, &offsets, &indices])
    }
}

impl Backend for Wgsl {
    fn name(&self) -> &'static str {
        "wgsl"
    }

    fn device(&self) -> String {
        self.0.device().adapter_info().name
    }

    fn upload(&self, bytes: &[u8]) -> Result<Data> {
        let buffers = bytes.chunks(self.chunk_size()).map(|bytes| self.0.filled_storage(bytes));
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        // wgpu holds on to a write until the next submit, which a call that fails never reaches.
        if !buffers.is_empty() {
            self.0.submit(|_| Ok(()))?;
        }
        Ok(Arc::new(buffers))
    }

    fn download<'a>(&'a self, data: &'a Data, bytes: &'a mut [u8]) -> Download<'a> {
        Box::pin(async move {
            for (buffer, bytes) in chunks(data).iter().zip(bytes.chunks_mut(self.chunk_size())) {
                self.0.read_into(buffer, bytes).await?;
            }
            Ok(())
        })
    }

    fn qr(&self, a: Matrices) -> Result<[Data; 3]> {
        self.run(&self.0.qr_program(a.dtype, Some(layout(a)), layout(a))?, &[a.data])
    }

    fn form_q(&self, Reflectors { packed, tau }: Reflectors, cols: usize) -> Result<[Data; 2]> {
        let q = layout(Matrices { cols, ..packed });
        self.run(&self.0.form_q_program(packed.dtype, layout(packed), q)?, &[packed.data, tau])
    }

    fn form_r(&self, packed: Matrices, rows: usize) -> Result<Data> {
        let r = layout(Matrices { rows, ..packed });
        let [r] =
            self.run(&self.0.form_r_program(packed.dtype, layout(packed), r)?, &[packed.data])?;
        Ok(r)
    }

    fn apply_q(
        &self,
        Reflectors { packed, tau }: Reflectors,
        side: Side,
        transpose: Transpose,
        c: Matrices,
    ) -> Result<[Data; 2]> {
        let program = self.0.apply_q_program(
            c.dtype,
            layout(packed),
            side,
            transpose,
            layout(c),
            layout(c),
        )?;
        self.run(&program, &[packed.data, tau, c.data])
    }

    fn eigh(&self, a: Matrices, vectors: bool, options: &EighOptions) -> Result<Eigen> {
        let program =
            self.0.eigh_program(a.dtype, layout(a), vectors.then(|| layout(a)), options, true)?;
        Ok(if vectors {
            let [values, status, sweeps, residuals, vectors] = self.run(&program, &[a.data])?;
            Eigen { values, vectors: Some(vectors), status, sweeps, residuals }
        } else {
            let [values, status, sweeps, residuals] = self.run(&program, &[a.data])?;
            Eigen { values, vectors: None, status, sweeps, residuals }
        })
    }

    fn reduce(&self, input: Segmented, reduction: Reduction) -> Result<Data> {
        let task = Task::reduce(input.dtype, segment_layout(input), reduction)?;
        self.run_segmented(task, input).map(|[_, results]| results)
    }

    fn arg_reduce(&self, input: Segmented, extreme: Extreme) -> Result<Data> {
        let task = Task::arg_reduce(input.dtype, segment_layout(input), extreme);
        self.run_segmented(task, input).map(|[_, rows]| rows)
    }

    fn covariance(&self, input: Segmented, options: &CovarianceOptions) -> Result<[Data; 2]> {
        let task = Task::covariance(input.dtype, segment_layout(input), options);
        self.run_segmented(task, input).map(|[_, matrices, means]| [means, matrices])
    }
}
