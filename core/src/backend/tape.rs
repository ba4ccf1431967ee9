//! Collects the primitives of a recording. Its inputs are placeholders, and so is every result that depends on one.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::primitive::{Data, Matrices, Output, Primitive};
use super::sequence::{Node, NodeInput};
use super::tensor::AnyTensor;
use crate::Result;
use crate::error::{ensure, error};

/// Empty once its recording has been made or given up.
#[derive(Clone)]
pub struct Tape(Arc<Mutex<Option<Trace>>>);

/// Arrays have numbers, in the order in which they are met.
#[derive(Default)]
pub struct Trace {
    pub arrays: usize,
    pub nodes: Vec<Node>,
    /// The arrays that depend on no input, with their data.
    pub constants: Vec<(usize, Data)>,
}

/// The data of a placeholder.
struct Traced {
    tape: Tape,
    array: usize,
}

impl Tape {
    /// The first arrays are the inputs.
    pub fn new(inputs: usize) -> Self {
        Self(Arc::new(Mutex::new(Some(Trace { arrays: inputs, ..Trace::default() }))))
    }

    /// That of the first placeholder among these.
    pub fn of<'a>(inputs: &[Matrices<'a>]) -> Option<&'a Self> {
        inputs
            .iter()
            .find_map(|input| input.data.downcast_ref().map(|traced: &Traced| &traced.tape))
    }

    pub fn placeholder(&self, array: usize) -> Data {
        Arc::new(Traced { tape: self.clone(), array })
    }

    /// The number of a placeholder, or none for computed data.
    pub fn array(&self, data: &Data) -> Result<Option<usize>> {
        let Some(Traced { tape, array }) = data.downcast_ref() else { return Ok(None) };
        ensure!(
            Arc::ptr_eq(&tape.0, &self.0),
            Input,
            "the tensor is a placeholder of another recording"
        );
        Ok(Some(*array))
    }

    /// Gives a placeholder for each output.
    pub fn add(
        &self,
        primitive: &dyn Primitive,
        inputs: &[Matrices],
        outputs: &[Output],
    ) -> Result<Vec<Data>> {
        let mut guard = self.lock();
        let trace = guard.as_mut().ok_or_else(|| {
            error!(Input, "the tensor is a placeholder of a recording that has ended: use what its `run` gives")
        })?;
        let operand = |input: &Matrices| {
            let array = self.array(input.data)?.unwrap_or_else(|| trace.constant(input.data));
            Ok(NodeInput::new(array, input))
        };
        let inputs = inputs.iter().map(operand).collect::<Result<_>>()?;
        let first = trace.arrays;
        trace.arrays += outputs.len();
        trace.nodes.push(Node {
            primitive: primitive.shared(),
            inputs,
            outputs: outputs.to_vec(),
            first,
        });
        Ok((first..trace.arrays).map(|array| self.placeholder(array)).collect())
    }

    pub fn end(&self) -> Trace {
        self.lock().take().unwrap_or_default()
    }

    fn lock(&self) -> MutexGuard<'_, Option<Trace>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Trace {
    fn constant(&mut self, data: &Data) -> usize {
        let known = self.constants.iter().find(|(_, known)| Arc::ptr_eq(known, data));
        known.map(|&(array, _)| array).unwrap_or_else(|| {
            self.constants.push((self.arrays, data.clone()));
            self.arrays += 1;
            self.arrays - 1
        })
    }
}

impl AnyTensor {
    /// Itself, unless it is a placeholder. No part of the stable interface.
    #[doc(hidden)]
    pub fn computed(&self) -> Result<&Self> {
        ensure!(
            !self.data.is::<Traced>(),
            Input,
            "a tensor within a recording has no elements yet: return it from the recording, and use what `run` gives"
        );
        Ok(self)
    }
}
