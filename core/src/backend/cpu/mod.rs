//! The CPU back end. A dense primitive runs the kernels of `manymat-cpu` on its batch. The members that those leave
//! over take the routine's own form in double precision, [`Dense::cpu`](super::Dense::cpu).

mod batch;
mod elementwise;

pub(super) use batch::{compute, work};
pub(super) use elementwise::map;

use super::{
    Backend, Block, Chunking, Context, Data, Download, Matrices, Output, Primitive, elements,
    run_in_chunks,
};
use crate::{Result, memory};

pub struct Cpu;

impl Context {
    /// The CPU back end, which takes any size and computes on all cores during each call.
    pub fn cpu() -> Self {
        Self::with_backend(Cpu)
    }
}

impl Backend for Cpu {
    fn name(&self) -> &'static str {
        "cpu"
    }

    fn device(&self) -> String {
        format!("CPU ({} threads)", memory::threads().unwrap_or(0))
    }

    fn upload(&self, bytes: &[u8]) -> Result<Data> {
        self.adopt(Block::copy_of(bytes)?)
    }

    fn adopt(&self, block: Block) -> Result<Data> {
        Ok(block.into_data())
    }

    fn download<'a>(&'a self, data: &Data, bytes: &'a mut [u8]) -> Download<'a> {
        memory::copy(bytes, elements(data));
        Box::pin(std::future::ready(Ok(())))
    }

    fn chunking(&self) -> Chunking {
        Chunking::SideBySide
    }

    fn run(
        &self,
        primitive: &dyn Primitive,
        inputs: &[Matrices],
        outputs: &[Output],
    ) -> Result<Vec<Data>> {
        memory::threads()?;
        if inputs.iter().any(|input| input.broadcast.is_some()) {
            let blocks = run_in_chunks(self, primitive, inputs, outputs)?;
            return Ok(blocks.into_iter().map(Block::into_data).collect());
        }
        primitive.on_cpu(inputs)
    }
}
