//! A back end, and the primitives that it runs.

use std::any::Any;
use std::fmt::Debug;
use std::pin::Pin;
use std::sync::Arc;

use manymat_shaders::Kernel;

use super::block::Block;
use super::stream::Chunking;
#[cfg(feature = "cpu")]
use super::work::Work;
use super::{context::Context, tensor::AnyTensor};
use crate::data::array::element_count;
use crate::data::broadcast::Broadcast;
use crate::memory::zeroed;
use crate::plan::{Extent, Layout, Limits, Program, Signature, plan_batch};
use crate::{Dtype, Named, Result};

/// An array's elements, wherever and however its back end keeps them.
pub type Data = Arc<dyn Any + Send + Sync>;

/// A read that finishes once the work before it has.
pub type Download<'a> = Pin<Box<dyn Future<Output = Result<()>> + Send + 'a>>;

/// Told how many things are done, of how many, on any thread.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// An input, as a batch of matrices. Vectors are matrices of one row.
#[derive(Clone, Copy)]
pub struct Matrices<'a> {
    pub data: &'a Data,
    pub dtype: Dtype,
    /// The members that it holds.
    pub batch: usize,
    pub rows: usize,
    pub cols: usize,
    /// Unless it holds each member of the result's batch, or one that the primitive shares.
    pub broadcast: Option<&'a Broadcast>,
    /// Where a view lies in the data. Only a back end that runs programs is given one.
    pub view: Option<&'a Layout>,
}

impl<'a> Matrices<'a> {
    /// With no broadcast.
    pub fn new(data: &'a Data, dtype: Dtype, batch: usize, [rows, cols]: [usize; 2]) -> Self {
        Self { data, dtype, batch, rows, cols, broadcast: None, view: None }
    }

    fn layout(self) -> Result<Layout> {
        let packed = self.view.copied().unwrap_or(Layout::new(self.batch, self.rows, self.cols));
        self.broadcast.map_or(Ok(packed), |own| packed.batch_axes(&own.axes(self.rows * self.cols)))
    }

    pub fn shape(self) -> [usize; 2] {
        [self.rows, self.cols]
    }

    /// The entries of all members.
    #[expect(clippy::len_without_is_empty)]
    pub fn len(self) -> usize {
        self.batch * self.rows * self.cols
    }
}

/// An array that a primitive makes.
#[derive(Clone)]
pub struct Output {
    pub name: &'static str,
    pub dtype: Dtype,
    pub shape: Vec<usize>,
}

impl Output {
    pub fn elements(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> usize {
        self.elements() * self.dtype.size()
    }
}

/// Calls queue in order, and only `download` waits.
pub trait Backend: Send + Sync {
    /// The name that the command's `--backend` takes.
    fn name(&self) -> &'static str;
    /// The device, in words.
    fn device(&self) -> String;
    /// The name of what runs its programs, if it has any.
    fn executor(&self) -> Option<&'static str> {
        None
    }

    /// What it plans for, if it runs programs.
    fn limits(&self) -> Option<&Limits> {
        None
    }

    fn upload(&self, bytes: &[u8]) -> Result<Data>;
    /// The copy may be queued at once, before the future is polled.
    fn download<'a>(&'a self, data: &Data, bytes: &'a mut [u8]) -> Download<'a>;

    fn zeros(&self, dtype: Dtype, shape: &[usize]) -> Result<Data> {
        self.upload(&zeroed(element_count(shape)? * dtype.size())?)
    }

    /// As `upload`, for elements that it may keep.
    fn adopt(&self, block: Block) -> Result<Data> {
        self.upload(block.elements())
    }

    /// An array's elements, if they are ready in host memory.
    fn on_host<'a>(&self, data: &'a Data) -> Option<&'a Block> {
        data.downcast_ref()
    }

    fn chunking(&self) -> Chunking {
        Chunking::Never
    }

    /// The context to which it leaves some work, if it only chooses between others.
    #[cfg(feature = "cpu")]
    fn choose(&self, _work: &Work) -> Option<Context> {
        None
    }

    /// Makes kernels ready. `progress` gets the number of new ones that are done, and of all new ones.
    fn compile(&self, _kernels: &[Kernel], _progress: Progress) -> Result<()> {
        Ok(())
    }

    /// What runs its programs, if it has any.
    fn as_executor(&self) -> Option<&dyn Any> {
        None
    }

    /// Frees what it keeps for later calls, other than kernels.
    fn release_memory(&self) {}

    /// Gives the primitive's outputs. A vendor's library recognises the
    /// primitives that it has by their types, and refuses the others.
    fn run(
        &self,
        primitive: &dyn Primitive,
        inputs: &[Matrices],
        outputs: &[Output],
    ) -> Result<Vec<Data>>;
}

/// One operation of a back end, with its options.
pub trait Primitive: Any + Send + Sync {
    /// LAPACK's name for it, where there is one.
    fn name(&self) -> &'static str;

    /// The arguments that its program reads are the inputs, and those that it writes the outputs.
    fn program(&self, limits: &Limits, inputs: &[Matrices]) -> Result<Program>;

    /// The outputs, from inputs in host memory.
    #[cfg(feature = "cpu")]
    fn on_cpu(&self, inputs: &[Matrices]) -> Result<Vec<Data>>;

    /// What it takes to compute, from the inputs' shapes alone.
    #[cfg(feature = "cpu")]
    fn work(&self, inputs: &[Matrices]) -> Work;

    fn as_dense(&self) -> Option<&dyn Dense> {
        None
    }

    /// Equal for primitives whose programs are, on inputs of the same shapes.
    fn key(&self) -> Option<String> {
        None
    }

    /// Whether it only passes over its entries. A vendor's back end does that on the host.
    fn is_elementwise(&self) -> bool {
        false
    }

    /// A copy, for a recording to keep.
    fn shared(&self) -> Arc<dyn Primitive>;
}

/// A primitive that works on each member of a batch of matrices.
pub trait Dense: Signature + Any + Debug + Send + Sync {
    /// As [`Primitive::name`].
    fn lapack_name(&self) -> &'static str;

    /// As [`Primitive::is_elementwise`].
    fn only_copies(&self) -> bool {
        false
    }

    /// Its outputs in double precision on a device that has none, if it has a way to them.
    fn without_f64(
        &self,
        _context: &Context,
        _inputs: &[&AnyTensor],
    ) -> Option<Result<Named<AnyTensor>>> {
        None
    }

    /// Whether every output is zero for input matrices of these shapes, so that no back end is asked.
    fn is_zero(&self, _inputs: &[[usize; 2]]) -> bool {
        false
    }

    /// What computes it on the CPU in the inputs' own precision, if anything does.
    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, _inputs: &[Matrices]) -> Option<manymat_cpu::Routine> {
        None
    }

    /// As [`Primitive::work`], where it has no kernel for the CPU: by default that of a copy.
    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        Work::pass(inputs[0].dtype, inputs[0].len() as f64)
    }

    /// The outputs of any members, scaled and in double precision.
    #[cfg(feature = "cpu")]
    fn cpu<T: crate::Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>>
    where
        Self: Sized;
}

impl<D: Dense + Clone> Primitive for D {
    fn name(&self) -> &'static str {
        self.lapack_name()
    }

    fn program(&self, limits: &Limits, inputs: &[Matrices]) -> Result<Program> {
        packed_program(self, limits, inputs)
    }

    #[cfg(feature = "cpu")]
    fn on_cpu(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let scaled =
            |inputs: &[Matrices]| crate::for_scalar!(inputs[0].dtype, T => self.cpu::<T>(inputs));
        super::cpu::compute(self, inputs, &scaled)
    }

    #[cfg(feature = "cpu")]
    fn work(&self, inputs: &[Matrices]) -> Work {
        super::cpu::work(self, inputs)
    }

    fn as_dense(&self) -> Option<&dyn Dense> {
        Some(self)
    }

    fn key(&self) -> Option<String> {
        Some(format!("{self:?}"))
    }

    fn is_elementwise(&self) -> bool {
        self.only_copies()
    }

    fn shared(&self) -> Arc<dyn Primitive> {
        Arc::new(self.clone())
    }
}

/// The outputs for one member of this type, whose input matrices have the shapes `given`.
pub(super) fn member_outputs(
    dense: &dyn Dense,
    dtype: Dtype,
    given: &[[usize; 2]],
) -> Result<Vec<Output>> {
    let mut matrices = dense.shapes(given)?.into_iter();
    let outputs = dense.operands().into_iter().filter(|operand| operand.written).map(|operand| {
        let shape = match operand.extent {
            Extent::Matrix => matrices.next().expect("each has its shape").to_vec(),
            Extent::Single => Vec::new(),
            extent => vec![extent.entries(given[0])],
        };
        Output { name: operand.name, dtype: operand.entries.of(dtype), shape }
    });
    Ok(outputs.collect())
}

/// The members of a result of these inputs, of which some may be broadcast.
pub fn batch_of(inputs: &[Matrices]) -> usize {
    inputs
        .iter()
        .map(|input| input.broadcast.map_or(input.batch, Broadcast::batch))
        .find(|&batch| batch != 1)
        .unwrap_or(1)
}

fn packed_program(
    routine: &dyn Signature,
    limits: &Limits,
    inputs: &[Matrices],
) -> Result<Program> {
    let batch = batch_of(inputs);
    let matrices =
        routine.operands().into_iter().zip(inputs).filter(|(x, _)| x.extent == Extent::Matrix);
    let mut layouts = matrices.map(|(_, a)| a.layout()).collect::<Result<Vec<_>>>()?;
    let outputs = routine.shapes(&Vec::from_iter(layouts.iter().map(Layout::shape)))?;
    layouts.extend(outputs.into_iter().map(|[rows, cols]| Layout::new(batch, rows, cols)));
    plan_batch(limits, inputs[0].dtype, routine, &layouts)
}

/// The back end's own form of an array that it made.
pub fn own<T: 'static>(data: &Data) -> &T {
    data.downcast_ref().expect("the host layer refuses a tensor of another context")
}
