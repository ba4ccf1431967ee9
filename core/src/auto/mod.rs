//! The back end that gives each call to the CPU or to a GPU. No part of the stable interface.

#![allow(missing_docs)]

mod cost;

use std::sync::{Arc, OnceLock};

pub use cost::GpuKind;

use crate::backend::{
    Backend, Block, Context, Data, Download, Matrices, Output, Primitive, Work, elements, own,
    run_in_chunks,
};
use crate::{Gpu, Result};

impl Context {
    /// The CPU or the GPU, whichever is faster for each call. It works on any machine, and opens the device
    /// of [`Gpu::new`] only for the first call that a GPU could win.
    ///
    /// The choice follows the routine, the type, the shapes, where the inputs are, and the machine. So a
    /// program that runs again gets the same bits.
    ///
    /// ```
    /// use manymat::{Array, Context};
    ///
    /// let inverse = Context::auto().inverse(&Array::new([1, 1], vec![4.0_f32])?)?;
    /// assert_eq!(inverse.matrices.read_blocking()?.data(), [0.25]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn auto() -> Self {
        Self::auto_with(|| {
            let gpu = Gpu::new_blocking().ok()?;
            GpuKind::of(&gpu).map(|kind| (gpu.into(), kind))
        })
    }

    /// The same with the GPU that `open` gives.
    #[doc(hidden)]
    pub fn auto_with(open: impl Fn() -> Opened + Send + Sync + 'static) -> Self {
        Self::with_backend(Auto { cpu: Self::cpu(), gpu: OnceLock::new(), open: Box::new(open) })
    }
}

/// The WGSL back end on a GPU, if there is one.
type Opened = Option<(Context, GpuKind)>;

struct Auto {
    cpu: Context,
    gpu: OnceLock<Opened>,
    open: Box<dyn Fn() -> Opened + Send + Sync>,
}

/// An array where it was made, and its copy on the other side once that has been needed.
struct Placed {
    own: Data,
    is_on_gpu: bool,
    copy: OnceLock<Data>,
}

impl Placed {
    fn data(own: Data, is_on_gpu: bool) -> Data {
        Arc::new(Self { own, is_on_gpu, copy: OnceLock::new() })
    }
}

impl Auto {
    fn gpu_for(&self, work: &Work) -> Option<&Context> {
        let (gpu, kind) =
            GpuKind::FASTEST.pays(work, 0.0).then(|| self.gpu.get_or_init(&self.open))?.as_ref()?;
        (kind.pays(work, 0.0) && (gpu.limits()?.has_f64 || !work.is_double)).then_some(gpu)
    }

    fn side(&self, on_gpu: bool) -> &dyn Backend {
        let gpu = self.gpu.get().and_then(Option::as_ref).filter(|_| on_gpu);
        &*gpu.map_or(&self.cpu, |(gpu, _)| gpu).backend
    }

    /// The inputs as one side has them.
    fn bring<'a>(&self, inputs: &[Matrices<'a>], to_gpu: bool) -> Result<Vec<Matrices<'a>>> {
        let bring = |input: &Matrices<'a>| {
            let placed: &Placed = own(input.data);
            if placed.is_on_gpu == to_gpu {
                return Ok(Matrices { data: &placed.own, ..*input });
            }
            if placed.copy.get().is_none() {
                _ = placed.copy.set(if to_gpu {
                    self.side(true).upload(elements(&placed.own))?
                } else {
                    let mut block = Block::typed(input.dtype, input.len())?;
                    pollster::block_on(
                        self.side(true).download(&placed.own, block.elements_mut()),
                    )?;
                    block.into_data()
                });
            }
            Ok(Matrices { data: placed.copy.get().expect("it has just been set"), ..*input })
        };
        inputs.iter().map(bring).collect()
    }

    fn run_on(
        &self,
        gpu: bool,
        primitive: &dyn Primitive,
        inputs: &[Matrices],
        outputs: &[Output],
    ) -> Result<Vec<Data>> {
        let made = self.side(gpu).run(primitive, &self.bring(inputs, gpu)?, outputs)?;
        Ok(made.into_iter().map(|data| Placed::data(data, gpu)).collect())
    }

    /// For a batch that the GPU cannot hold. Its outputs are on the host.
    fn stream(
        &self,
        primitive: &dyn Primitive,
        inputs: &[Matrices],
        outputs: &[Output],
    ) -> Result<Vec<Data>> {
        let blocks =
            run_in_chunks(self.side(true), primitive, &self.bring(inputs, false)?, outputs)?;
        Ok(blocks.into_iter().map(|block| Placed::data(block.into_data(), false)).collect())
    }
}

/// With the bytes that each side would have to be brought. All outputs are taken to be read.
fn work_of(primitive: &dyn Primitive, inputs: &[Matrices], outputs: &[Output]) -> Work {
    let bytes = |on_gpu: bool| {
        let there = inputs.iter().filter(|input| own::<Placed>(input.data).is_on_gpu == on_gpu);
        there.map(|input| (input.len() * input.dtype.size()) as f64).sum::<f64>()
    };
    let written = outputs.iter().map(|output| output.bytes() as f64).sum::<f64>();
    Work { to_gpu: bytes(false) + written, to_cpu: bytes(true), ..primitive.work(inputs) }
}

impl Backend for Auto {
    fn name(&self) -> &'static str {
        "auto"
    }

    fn device(&self) -> String {
        match self.gpu.get() {
            Some(Some((gpu, _))) => format!("{} or {}", self.cpu.device(), gpu.device()),
            Some(None) => self.cpu.device(),
            None => format!("{} or any GPU", self.cpu.device()),
        }
    }

    fn upload(&self, bytes: &[u8]) -> Result<Data> {
        self.adopt(Block::copy_of(bytes)?)
    }

    fn adopt(&self, block: Block) -> Result<Data> {
        Ok(Placed::data(block.into_data(), false))
    }

    fn on_host<'a>(&self, data: &'a Data) -> Option<&'a Block> {
        own::<Placed>(data).own.downcast_ref()
    }

    fn download<'a>(&'a self, data: &Data, bytes: &'a mut [u8]) -> Download<'a> {
        let placed: &Placed = own(data);
        self.side(placed.is_on_gpu).download(&placed.own, bytes)
    }

    fn choose(&self, work: &Work) -> Option<Context> {
        Some(self.gpu_for(work).unwrap_or(&self.cpu).clone())
    }

    fn release_memory(&self) {
        self.side(true).release_memory();
    }

    fn run(
        &self,
        primitive: &dyn Primitive,
        inputs: &[Matrices],
        outputs: &[Output],
    ) -> Result<Vec<Data>> {
        let on_cpu = || self.run_on(false, primitive, inputs, outputs);
        if self.gpu_for(&work_of(primitive, inputs, outputs)).is_none() {
            return on_cpu();
        }
        let found = self.run_on(true, primitive, inputs, outputs).or_else(|why| {
            let fits_in_chunks = why.is_out_of_memory && primitive.as_dense().is_some();
            if fits_in_chunks { self.stream(primitive, inputs, outputs) } else { Err(why) }
        });
        found.or_else(|why| why.unless_of_input().and_then(|()| on_cpu()))
    }
}
