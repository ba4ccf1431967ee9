//! A whole call as one program, on matrices with any strides.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use manymat_shaders::View;
use manymat_shaders::blocked::Elementwise;

use super::call::Call;
use super::info::InputInfo;
use crate::backend::{Backend, Context, Data, Download, Matrices, Output, Primitive, own};
use crate::error::{ensure, error};
use crate::plan::{
    Extent, Layout, Limits, Linker, Operand, Place, Planner, Program, Signature, copy_program,
    plan_batch,
};
use crate::{Dtype, Named, Result};

/// The number, the type and the shape of a result.
type Traced = (usize, Dtype, Vec<usize>);

/// Options of a plan for any call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlanOptions {
    pub(crate) shares_buffers: bool,
    pub(crate) is_counted: bool,
}

impl PlanOptions {
    /// For the whole batch, and results in buffers of their own.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets results lie in the buffers of inputs and of each other, as the fields of an array of structs do. They then
    /// pass through scratch, and are written once all inputs have been read.
    #[must_use]
    pub fn shared_buffers(self) -> Self {
        Self { shares_buffers: true, ..self }
    }

    /// Lets each recording on wgpu take only the first members, by a [`Count`](crate::gpu::Count).
    #[must_use]
    pub fn counted(self) -> Self {
        Self { is_counted: true, ..self }
    }
}

impl Call<'_> {
    /// For a routine on matrices. `layouts` has one for each input, and for those results that are not packed. The
    /// program's arguments are the inputs and then the results, by their names. No part of the stable interface.
    #[doc(hidden)]
    pub fn program(
        &self,
        limits: &Limits,
        dtype: Dtype,
        layouts: &[(&str, Layout)],
    ) -> Result<Program> {
        self.program_with(limits, dtype, layouts, PlanOptions::new())
    }

    #[doc(hidden)]
    pub fn program_with(
        &self,
        limits: &Limits,
        dtype: Dtype,
        layouts: &[(&str, Layout)],
        options: PlanOptions,
    ) -> Result<Program> {
        ensure!(self.info().is_dense(), Input, "{self} is no routine on matrices");
        let is_given = |input: &&InputInfo| {
            !input.is_optional || layouts.iter().any(|known| known.0 == input.name)
        };
        let given = Vec::from_iter(self.info().inputs.iter().filter(is_given));
        let names = given.iter().map(|input| input.name);
        let names = Vec::from_iter(names.chain(self.results().map(|result| result.name)));
        for (at, (name, _)) in layouts.iter().enumerate() {
            ensure!(names.contains(name), Input, "{self} has no {name}, only {}", names.join(", "));
            ensure!(
                layouts[..at].iter().all(|earlier| earlier.0 != *name),
                Input,
                "{name} has two layouts"
            );
        }
        let layout_of =
            |name: &str| layouts.iter().find(|known| known.0 == name).map(|known| known.1);
        let inputs = given.iter().map(|input| {
            layout_of(input.name)
                .ok_or_else(|| error!(Input, "{self} needs the layout of {}", input.name))
        });
        let inputs = inputs.collect::<Result<Vec<_>>>()?;

        // A first run finds which arrays are results, so that the second can write them in their places.
        let (results, _) = self.trace(dtype, &inputs, Arrays::default())?;
        let mut arrays = Arrays { limits: Some(limits.clone()), ..Arrays::default() };
        for (array, (input, &layout)) in given.iter().zip(&inputs).enumerate() {
            arrays.known.push((array, arrays.linker.argument(input.name, false), Some(layout)));
        }
        let mut copies = Vec::new();
        for (&name, (array, dtype, shape)) in names[inputs.len()..].iter().zip(results) {
            let (own, place) = (layout_of(name), arrays.linker.argument(name, true));
            let packed = packed_like(name, &shape, own)?;
            // Kernels take strides only for results that hold matrices.
            if options.shares_buffers || own.is_some_and(|own| own != packed && shape.len() < 3) {
                let scratch = arrays.linker.scratch();
                arrays.known.push((array, scratch, Some(packed).filter(|_| shape.len() == 3)));
                own.iter().try_for_each(|own| own.validate(name, true))?;
                copies.push((
                    copy_program(limits, dtype, packed, own.unwrap_or(packed))?,
                    [scratch, place],
                ));
            } else {
                arrays.known.push((array, place, own.filter(|_| shape.len() == 3)));
            }
        }
        let mut linker = self.trace(dtype, &inputs, arrays)?.1.linker;
        copies.into_iter().for_each(|(copy, places)| linker.append(copy, &places));
        Ok(Program { writes_last: options.shares_buffers, ..linker.program })
    }

    fn trace(
        &self,
        dtype: Dtype,
        inputs: &[Layout],
        arrays: Arrays,
    ) -> Result<(Vec<Traced>, Arrays)> {
        let tracer = Tracer(Arc::new(Mutex::new(arrays)));
        let context = Context::with_backend(tracer.clone());
        let tensors = inputs.iter().map(|&Layout { batch, rows, cols, .. }| {
            let shape = vec![batch, rows, cols];
            crate::data::array::element_count(&shape)?;
            Ok(context.tensor(Arc::new(tracer.lock().array()), dtype, shape))
        });
        let tensors = tensors.collect::<Result<Vec<_>>>()?;
        let results = self
            .run(&context, &Vec::from_iter(&tensors))
            .map_err(|why| why.advising(None))?
            .into_values();
        let results = results
            .iter()
            .map(|tensor| (*own(tensor.data()), tensor.dtype(), tensor.shape().to_vec()));
        Ok((results.collect(), std::mem::take(&mut *tracer.lock())))
    }
}

/// The packed layout of a result of this shape. A vector is a row or a column, as the caller's `own` layout has it.
fn packed_like(name: &str, shape: &[usize], own: Option<Layout>) -> Result<Layout> {
    let (batch, len) = (shape[0], shape[1..].iter().product());
    let [rows, cols] = match *shape {
        [_, rows, cols] => [rows, cols],
        _ if own.is_some_and(|own| own.rows == 1) => [1, len],
        _ => [len, 1],
    };
    if let Some(own) = own.map(|own| [own.batch, own.rows, own.cols]) {
        ensure!(
            own == [batch, rows, cols],
            Input,
            "{name} must have the shape {:?}, not {own:?}",
            [batch, rows, cols]
        );
    }
    Ok(Layout::new(batch, rows, cols))
}

/// The arrays of a call's primitives. They have numbers, in the order in which they are made.
#[derive(Default)]
struct Arrays {
    /// Without them it only numbers the arrays.
    limits: Option<Limits>,
    count: usize,
    /// Those that have a place, with any layout of their matrices.
    known: Vec<(usize, Place, Option<Layout>)>,
    linker: Linker,
}

impl Arrays {
    fn array(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }

    fn layout(&self, array: usize) -> Option<Layout> {
        self.known.iter().find(|known| known.0 == array)?.2
    }

    fn place(&mut self, array: usize) -> Place {
        let known = self.known.iter().find(|known| known.0 == array).map(|known| known.1);
        known.unwrap_or_else(|| self.known.push_mut((array, self.linker.scratch(), None)).1)
    }

    /// Adds a routine on these arrays, of which each that holds matrices has a layout.
    fn add(
        &mut self,
        routine: &dyn Signature,
        dtype: Dtype,
        arrays: &[usize],
        layouts: &[Layout],
    ) -> Result<()> {
        let Some(limits) = &self.limits else { return Ok(()) };
        let part = plan_batch(limits, dtype, routine, layouts)?;
        let places = Vec::from_iter(arrays.iter().map(|&array| self.place(array)));
        self.linker.append(part, &places);
        Ok(())
    }
}

/// Writes zeros to matrices.
struct Clear;

impl Signature for Clear {
    fn operands(&self) -> Vec<Operand> {
        vec![Operand::output("zeros")]
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        planner.elementwise(Elementwise::Identity(0.0), &[], views["zeros"]);
    }
}

/// The back end whose arrays are numbers.
#[derive(Clone)]
struct Tracer(Arc<Mutex<Arrays>>);

impl Tracer {
    fn lock(&self) -> MutexGuard<'_, Arrays> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Backend for Tracer {
    fn name(&self) -> &'static str {
        "tracer"
    }

    fn device(&self) -> String {
        "no device".into()
    }

    fn upload(&self, _: &[u8]) -> Result<Data> {
        unreachable!("no routine on matrices uploads")
    }

    fn zeros(&self, dtype: Dtype, shape: &[usize]) -> Result<Data> {
        let mut known = self.lock();
        let array = known.array();
        let packed = || Layout::new(shape[0], 1, shape[1..].iter().product());
        let layout = known.layout(array).unwrap_or_else(packed);
        // The zero of an integer has the bits of a float's.
        let dtype = if dtype == Dtype::I32 { Dtype::F32 } else { dtype };
        known.add(&Clear, dtype, &[array], &[layout])?;
        Ok(Arc::new(array))
    }

    fn download<'a>(&'a self, _: &Data, _: &'a mut [u8]) -> Download<'a> {
        unreachable!("no routine reads")
    }

    fn run(
        &self,
        primitive: &dyn Primitive,
        inputs: &[Matrices],
        outputs: &[Output],
    ) -> Result<Vec<Data>> {
        let (mut known, dense) = (self.lock(), primitive.as_dense().expect("the routine is dense"));
        let mut arrays = Vec::from_iter(inputs.iter().map(|input| *own::<usize>(input.data)));
        arrays.extend(outputs.iter().map(|_| known.array()));
        let shapes = inputs.iter().map(|a| vec![a.batch, a.rows, a.cols]);
        let shapes = shapes.chain(outputs.iter().map(|output| output.shape.clone()));
        let operands = dense.operands().into_iter().zip(arrays.iter().zip(shapes));
        let layouts = operands.filter(|(operand, _)| operand.extent == Extent::Matrix).map(
            |(_, (&array, shape))| {
                known.layout(array).unwrap_or_else(|| Layout::new(shape[0], shape[1], shape[2]))
            },
        );
        let layouts = Vec::from_iter(layouts);
        known.add(dense, inputs[0].dtype, &arrays, &layouts)?;
        Ok(arrays[inputs.len()..].iter().map(|&array| Arc::new(array) as Data).collect())
    }
}
