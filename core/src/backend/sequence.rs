//! Several primitives as one, whose program is theirs in turn.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

#[cfg(feature = "cpu")]
use super::Work;
use super::primitive::{Data, Matrices, Output, Primitive};
use crate::data::broadcast::Broadcast;
use crate::error::ensure;
use crate::plan::{Layout, Limits, Linker, Place, Program};
use crate::{Dtype, Result};

/// One of the primitives, on arrays by their numbers.
pub struct Node {
    pub primitive: Arc<dyn Primitive>,
    pub inputs: Vec<NodeInput>,
    /// Their numbers run from `first` on.
    pub outputs: Vec<Output>,
    pub first: usize,
}

/// [`Matrices`] with a number in the place of their data.
pub struct NodeInput {
    array: usize,
    pub dtype: Dtype,
    sizes: [usize; 3],
    broadcast: Option<Broadcast>,
    view: Option<Layout>,
}

impl NodeInput {
    pub fn new(array: usize, of: &Matrices) -> Self {
        let (broadcast, view) = (of.broadcast.cloned(), of.view.copied());
        Self { array, dtype: of.dtype, sizes: [of.batch, of.rows, of.cols], broadcast, view }
    }

    fn with<'a>(&'a self, data: &'a Data) -> Matrices<'a> {
        let (&Self { dtype, sizes: [batch, rows, cols], .. }, view) = (self, self.view.as_ref());
        Matrices { data, dtype, batch, rows, cols, broadcast: self.broadcast.as_ref(), view }
    }
}

impl Node {
    fn inputs<'a>(&'a self, data: impl Fn(usize) -> &'a Data) -> Vec<Matrices<'a>> {
        self.inputs.iter().map(|input| input.with(data(input.array))).collect()
    }

    fn made(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.outputs.len()
    }
}

#[derive(Clone)]
pub struct Sequence {
    id: u64,
    nodes: Arc<[Node]>,
    /// The arrays that are its inputs, and its outputs.
    given: Vec<usize>,
    wanted: Vec<usize>,
    /// For each array, the last node that needs it, unless it is one of those.
    last_uses: Vec<Option<usize>>,
}

/// Runs one primitive.
type Run<'a> = &'a dyn Fn(&dyn Primitive, &[Matrices], &[Output]) -> Result<Vec<Data>>;

impl Sequence {
    pub fn new(nodes: Vec<Node>, arrays: usize, given: Vec<usize>, wanted: Vec<usize>) -> Self {
        static IDS: AtomicU64 = AtomicU64::new(0);
        let mut last_uses = vec![None; arrays];
        for (at, node) in nodes.iter().enumerate() {
            let used = node.inputs.iter().map(|input| input.array).chain(node.made());
            used.for_each(|array| last_uses[array] = Some(at));
        }
        given.iter().chain(&wanted).for_each(|&array| last_uses[array] = None);
        Self {
            id: IDS.fetch_add(1, Ordering::Relaxed),
            nodes: nodes.into(),
            given,
            wanted,
            last_uses,
        }
    }

    pub fn outputs(&self) -> Vec<Output> {
        let output = |array: &usize| {
            let node =
                self.nodes.iter().find(|node| node.made().contains(array)).expect("one makes it");
            node.outputs[array - node.first].clone()
        };
        self.wanted.iter().map(output).collect()
    }

    /// An input that is a constant, as the first node that reads it has it.
    pub fn constant<'a>(&self, array: usize, data: &'a Data) -> Matrices<'a> {
        let mut inputs = self.nodes.iter().flat_map(|node| &node.inputs);
        let own = inputs.find(|input| input.array == array).expect("one reads it");
        Matrices::new(data, own.dtype, 1, [1, own.sizes.iter().product()])
    }

    /// The arrays that nothing needs after a node.
    fn ended(&self, at: usize) -> Vec<usize> {
        let node = &self.nodes[at];
        let mut arrays =
            Vec::from_iter(node.inputs.iter().map(|input| input.array).chain(node.made()));
        arrays.retain(|&array| self.last_uses[array] == Some(at));
        arrays.sort_unstable();
        arrays.dedup();
        arrays
    }

    /// Its outputs, from its primitives one by one.
    pub fn in_turn(&self, inputs: &[Matrices], run: Run) -> Result<Vec<Data>> {
        let mut arrays = vec![None; self.last_uses.len()];
        self.given
            .iter()
            .zip(inputs)
            .for_each(|(&array, input)| arrays[array] = Some(input.data.clone()));
        for (at, node) in self.nodes.iter().enumerate() {
            let inputs = node.inputs(|array| arrays[array].as_ref().expect("it is still needed"));
            let made = run(&*node.primitive, &inputs, &node.outputs)?;
            node.made().zip(made).for_each(|(array, data)| arrays[array] = Some(data));
            self.ended(at).into_iter().for_each(|array| arrays[array] = None);
        }
        Ok(self
            .wanted
            .iter()
            .map(|&array| arrays[array].take().expect("it has been made"))
            .collect())
    }
}

impl Primitive for Sequence {
    fn name(&self) -> &'static str {
        "recording"
    }

    /// An array between two primitives lies in scratch, which a later one takes over.
    fn program(&self, limits: &Limits, _: &[Matrices]) -> Result<Program> {
        let (mut linker, mut places) = (Linker::default(), vec![None; self.last_uses.len()]);
        for (arrays, name, written) in
            [(&self.given, "an input", false), (&self.wanted, "a result", true)]
        {
            arrays.iter().for_each(|&array| places[array] = Some(linker.argument(name, written)));
        }
        let (nothing, mut free): (Data, Vec<Place>) = (Arc::new(()), Vec::new());
        for (at, node) in self.nodes.iter().enumerate() {
            for (array, output) in node.made().zip(&node.outputs) {
                if places[array].is_none() {
                    let bytes = output.bytes() as u64;
                    ensure!(
                        bytes <= limits.binding_bytes,
                        Unsupported,
                        "scratch must fit one binding"
                    );
                    places[array] = Some(linker.scratch_among(&mut free, bytes));
                }
            }
            let part = node.primitive.program(limits, &node.inputs(|_| &nothing))?;
            let (mut inputs, mut outputs) =
                (node.inputs.iter().map(|input| input.array), node.made());
            let own = part.arguments.iter().map(|argument| {
                let array = if argument.written { outputs.next() } else { inputs.next() };
                array.and_then(|array| places[array]).expect("each has its place")
            });
            let own = Vec::from_iter(own);
            linker.append(part, &own);
            free.extend(self.ended(at).into_iter().flat_map(|array| places[array]));
        }
        Ok(Program { is_repeated: true, ..linker.program })
    }

    #[cfg(feature = "cpu")]
    fn on_cpu(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        use super::Backend;
        self.in_turn(inputs, &|primitive, inputs, outputs| {
            super::cpu::Cpu.run(primitive, inputs, outputs)
        })
    }

    #[cfg(feature = "cpu")]
    fn work(&self, _: &[Matrices]) -> Work {
        let nothing: Data = Arc::new(());
        let each = self.nodes.iter().map(|node| node.primitive.work(&node.inputs(|_| &nothing)));
        each.fold(Work::default(), std::ops::Add::add)
    }

    fn key(&self) -> Option<String> {
        Some(format!("recording {}", self.id))
    }

    fn shared(&self) -> Arc<dyn Primitive> {
        Arc::new(self.clone())
    }
}
