//! A whole call as one program, on matrices with any strides.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use manymat_shaders::View;

use super::call::Call;
use super::info::InputInfo;
use crate::backend::{Backend, Context, Data, Download, Matrices, Output, Primitive, own};
use crate::error::{ensure, error};
use crate::plan::{
    Argument, Binding, Extent, Layout, Limits, Operand, Placement, Planner, Program, Signature,
    Step, plan_dense,
};
use crate::{Dtype, Named, Result};

/// The number and the shape of a result.
type Traced = (usize, Vec<usize>);

impl Call<'_> {
    /// For a routine on matrices. `layouts` has one for each input, and for those results that hold matrices
    /// and are not packed. The program's arguments are the inputs and then the results, by their names. No
    /// part of the stable interface.
    #[doc(hidden)]
    pub fn program(
        &self,
        limits: &Limits,
        dtype: Dtype,
        layouts: &[(&str, Layout)],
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
        let (results, _) = self.trace(dtype, &inputs, Linker::default())?;
        let mut linker = Linker { limits: Some((limits.clone(), dtype)), ..Linker::default() };
        let arrays = (0..inputs.len())
            .map(|array| (array, None))
            .chain(results.into_iter().map(|(array, shape)| (array, Some(shape))));
        for (name, (array, shape)) in names.into_iter().zip(arrays) {
            let layout = layout_of(name);
            if let Some((own, shape)) = layout.zip(shape.as_ref()) {
                ensure!(
                    shape.len() == 3,
                    Input,
                    "{name} holds no matrices, so it is packed and takes no layout"
                );
                let own = [own.batch, own.rows, own.cols];
                ensure!(
                    own[..] == shape[..],
                    Input,
                    "{name} must have the shape {shape:?}, not {own:?}"
                );
            }
            linker.given.push((array, layout));
            linker.program.arguments.push(Argument {
                name,
                first: 0,
                bytes: 0,
                written: shape.is_some(),
            });
        }
        Ok(self.trace(dtype, &inputs, linker)?.1.program)
    }

    fn trace(
        &self,
        dtype: Dtype,
        inputs: &[Layout],
        linker: Linker,
    ) -> Result<(Vec<Traced>, Linker)> {
        let tracer = Tracer(Arc::new(Mutex::new(linker)));
        let context = Context::with_backend(tracer.clone());
        let tensors = inputs.iter().map(|&Layout { batch, rows, cols, .. }| {
            let shape = vec![batch, rows, cols];
            crate::data::array::element_count(&shape)?;
            Ok(context.tensor(Arc::new(tracer.lock().array()), dtype, shape))
        });
        let tensors = tensors.collect::<Result<Vec<_>>>()?;
        let results = self.run(&context, &Vec::from_iter(&tensors))?.into_values();
        let results = results.iter().map(|tensor| (*own(tensor.data()), tensor.shape().to_vec()));
        Ok((results.collect(), std::mem::take(&mut *tracer.lock())))
    }
}

/// Joins the programs of a call's primitives. Arrays have numbers, in the order in which they are made.
#[derive(Default)]
struct Linker {
    /// With the call's type. Without them it only numbers the arrays.
    limits: Option<(Limits, Dtype)>,
    arrays: usize,
    /// The array of each of the program's arguments.
    given: Vec<(usize, Option<Layout>)>,
    /// The array that each scratch buffer holds, or else its number within a primitive's own program.
    scratch: Vec<Scratch>,
    program: Program,
}

#[derive(PartialEq)]
enum Scratch {
    Array(usize),
    Own(usize),
}

impl Linker {
    fn array(&mut self) -> usize {
        self.arrays += 1;
        self.arrays - 1
    }

    fn layout(&self, array: usize) -> Option<Layout> {
        self.given.iter().find(|given| given.0 == array)?.1
    }

    /// Adds a routine on these arrays, of which each that holds matrices has a layout.
    fn add(&mut self, routine: &dyn Signature, arrays: &[usize], layouts: &[Layout]) -> Result<()> {
        let Some((limits, dtype)) = &self.limits else { return Ok(()) };
        let placement = Placement::Apart(&Vec::from_iter(layouts.chunks(1)));
        let Program { arguments, scratch, kernels, steps } =
            plan_dense(limits, *dtype, routine, placement)?;
        for (argument, array) in arguments.iter().zip(arrays) {
            if let Some(at) = self.given.iter().position(|given| given.0 == *array) {
                let own = &mut self.program.arguments[at];
                (own.first, own.bytes) = (argument.first, argument.bytes);
            }
        }
        for step in steps {
            let Step::Launch(mut launch) = step else { unreachable!("no dense routine copies") };
            let (known, kernel) = (&mut self.program.kernels, &kernels[launch.kernel]);
            launch.kernel = known.iter().position(|own| own == kernel).unwrap_or_else(|| {
                known.push(kernel.clone());
                known.len() - 1
            });
            for (_, binding) in &mut launch.bindings {
                *binding = match binding.clone() {
                    Binding::Scratch(at, range) => {
                        Binding::Scratch(self.scratch(Scratch::Own(at), scratch[at]), range)
                    }
                    Binding::Argument(at, range) => {
                        match self.given.iter().position(|given| given.0 == arrays[at]) {
                            Some(given) => Binding::Argument(given, range),
                            None => Binding::Scratch(
                                self.scratch(Scratch::Array(arrays[at]), arguments[at].bytes),
                                range,
                            ),
                        }
                    }
                };
            }
            self.program.steps.push(Step::Launch(launch));
        }
        Ok(())
    }

    /// The index of the scratch buffer for this use, which then has at least so many bytes.
    fn scratch(&mut self, purpose: Scratch, bytes: u64) -> usize {
        let at = self.scratch.iter().position(|known| *known == purpose).unwrap_or_else(|| {
            self.scratch.push(purpose);
            self.program.scratch.push(0);
            self.scratch.len() - 1
        });
        self.program.scratch[at] = self.program.scratch[at].max(bytes);
        at
    }
}

/// Writes zeros to matrices, and to a word for each member.
struct Clear;

impl Signature for Clear {
    fn operands(&self) -> Vec<Operand> {
        vec![Operand::output("zeros"), Operand::STATUS]
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        planner.zeros(views["zeros"], views["status"]);
    }
}

/// The back end whose arrays are the linker's numbers.
#[derive(Clone)]
struct Tracer(Arc<Mutex<Linker>>);

impl Tracer {
    fn lock(&self) -> MutexGuard<'_, Linker> {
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

    /// A routine on matrices uploads only zeros, where its input has no entries.
    fn upload(&self, zeros: &[u8]) -> Result<Data> {
        let mut linker = self.lock();
        let (array, unused) = (linker.array(), linker.array());
        match linker.layout(array) {
            Some(layout) => linker.add(&Clear, &[array, unused], &[layout]),
            None => linker.add(&Clear, &[unused, array], &[Layout::new(zeros.len() / 4, 0, 0)]),
        }?;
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
        let (mut linker, dense) =
            (self.lock(), primitive.as_dense().expect("the routine is dense"));
        let mut arrays = Vec::from_iter(inputs.iter().map(|input| *own::<usize>(input.data)));
        arrays.extend(outputs.iter().map(|_| linker.array()));
        let shapes = inputs.iter().map(|a| vec![a.batch, a.rows, a.cols]);
        let shapes = shapes.chain(outputs.iter().map(|output| output.shape.clone()));
        let operands = dense.operands().into_iter().zip(arrays.iter().zip(shapes));
        let layouts = operands.filter(|(operand, _)| operand.extent == Extent::Matrix).map(
            |(_, (&array, shape))| {
                linker.layout(array).unwrap_or_else(|| Layout::new(shape[0], shape[1], shape[2]))
            },
        );
        let layouts = Vec::from_iter(layouts);
        linker.add(dense, &arrays, &layouts)?;
        Ok(arrays[inputs.len()..].iter().map(|&array| Arc::new(array) as Data).collect())
    }
}
