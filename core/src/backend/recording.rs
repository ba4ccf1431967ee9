//! A sequence of calls that is recorded once, and run many times.

use std::fmt;
use std::sync::OnceLock;

use super::context::Context;
use super::primitive::{Data, Matrices, Output, Primitive};
use super::sequence::Sequence;
use super::tape::{Tape, Trace};
use super::tensor::{AnyTensor, Tensor};
use crate::error::ensure;
use crate::{ErrorKind, Result};

/// What a recording takes and gives: a tensor, or arrays, vectors and tuples of up to four of these.
pub trait Tensors: Clone {
    #[doc(hidden)]
    fn collect<'a>(&'a mut self, all: &mut Vec<&'a mut AnyTensor>);
}

impl Tensors for AnyTensor {
    fn collect<'a>(&'a mut self, all: &mut Vec<&'a mut AnyTensor>) {
        all.push(self);
    }
}

impl<T: Clone> Tensors for Tensor<T> {
    fn collect<'a>(&'a mut self, all: &mut Vec<&'a mut AnyTensor>) {
        all.push(&mut self.0);
    }
}

impl<X: Tensors, const N: usize> Tensors for [X; N] {
    fn collect<'a>(&'a mut self, all: &mut Vec<&'a mut AnyTensor>) {
        self.iter_mut().for_each(|own| own.collect(all));
    }
}

impl<X: Tensors> Tensors for Vec<X> {
    fn collect<'a>(&'a mut self, all: &mut Vec<&'a mut AnyTensor>) {
        self.iter_mut().for_each(|own| own.collect(all));
    }
}

macro_rules! tuples {
    ($(($($X:ident $at:tt),+))+) => {$(
        impl<$($X: Tensors),+> Tensors for ($($X,)+) {
            fn collect<'a>(&'a mut self, all: &mut Vec<&'a mut AnyTensor>) {
                $(self.$at.collect(all);)+
            }
        }
    )+};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

fn each(tensors: &mut impl Tensors) -> Vec<&mut AnyTensor> {
    let mut all = Vec::new();
    tensors.collect(&mut all);
    all
}

/// The calls of [`Context::record`], from inputs `I` to results `O`.
pub struct Recording<I, O> {
    context: Context,
    sequence: Sequence,
    outputs: Vec<Output>,
    constants: Vec<(usize, Data)>,
    /// The placeholders.
    inputs: I,
    results: O,
    /// Where each result's data is among the inputs and then the sequence's outputs, unless it is a constant.
    sources: Vec<Option<usize>>,
    /// Set once the back end has refused the whole sequence.
    refusal: OnceLock<()>,
}

/// A recording that is being made. No part of the stable interface.
#[doc(hidden)]
pub struct Recorder<I> {
    context: Context,
    tape: Tape,
    pub placeholders: I,
}

impl Context {
    /// Records the calls that `calls` makes, for inputs of the types and shapes of these. It is called once, with
    /// placeholders, which any routine takes but nothing can read. What depends on none of them is computed now, and kept.
    ///
    /// On WGSL a [run](Recording::run) is then one submission, or one CUDA graph.
    ///
    /// ```
    /// use manymat::{Array, Context, Transpose::No};
    ///
    /// let context = Context::gpu_blocking()?;
    /// let fibonacci = context.upload(&Array::new([2, 2], vec![0.0_f32, 1.0, 1.0, 1.0])?)?;
    /// let mut x = context.upload(&Array::new([2, 1], vec![0.0, 1.0])?)?;
    /// let step = context.record(&x, |x| Ok(context.matmul(&fibonacci, No, &x, No)?.matrices))?;
    /// for _ in 0..10 {
    ///     x = step.run(&x)?;
    /// }
    /// assert_eq!(x.read_blocking()?.data(), [55.0, 89.0]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn record<I: Tensors, O: Tensors>(
        &self,
        inputs: &I,
        calls: impl FnOnce(I) -> Result<O>,
    ) -> Result<Recording<I, O>> {
        let recorder = Recorder::new(self, inputs)?;
        recorder.finish(calls(recorder.placeholders.clone())?)
    }
}

impl<I: Tensors> Recorder<I> {
    pub fn new(context: &Context, inputs: &I) -> Result<Self> {
        let mut placeholders = inputs.clone();
        let all = each(&mut placeholders);
        let tape = Tape::new(all.len());
        for (array, input) in all.into_iter().enumerate() {
            context.expect_own(input)?;
            *input = context.tensor(tape.placeholder(array), input.dtype, input.shape.clone());
        }
        Ok(Self { context: context.clone(), tape, placeholders })
    }

    pub fn finish<O: Tensors>(&self, mut results: O) -> Result<Recording<I, O>> {
        let mut inputs = self.placeholders.clone();
        let (count, mut wanted, mut sources) = (each(&mut inputs).len(), Vec::new(), Vec::new());
        for result in each(&mut results) {
            self.context.expect_own(result)?;
            sources.push(self.tape.array(&result.data)?.map(|array| {
                if array >= count && !wanted.contains(&array) {
                    wanted.push(array);
                }
                wanted.iter().position(|&own| own == array).map_or(array, |at| count + at)
            }));
        }
        let Trace { arrays, nodes, constants } = self.tape.end();
        let given = (0..count).chain(constants.iter().map(|&(array, _)| array)).collect();
        let sequence = Sequence::new(nodes, arrays, given, wanted);
        let (context, outputs) = (self.context.clone(), sequence.outputs());
        let refusal = OnceLock::new();
        Ok(Recording { context, sequence, outputs, constants, inputs, results, sources, refusal })
    }
}

impl<I> Drop for Recorder<I> {
    fn drop(&mut self) {
        self.tape.end();
    }
}

impl<I: Tensors, O: Tensors> Recording<I, O> {
    /// Queues the calls on these inputs, which have the types and the shapes of the recorded ones, and gives new results.
    pub fn run(&self, inputs: &I) -> Result<O> {
        let (mut inputs, mut recorded) = (inputs.clone(), self.inputs.clone());
        let (mut inputs, recorded) = (each(&mut inputs), each(&mut recorded));
        let (count, expected) = (inputs.len(), recorded.len());
        ensure!(count == expected, Input, "the recording takes {expected} inputs, not {count}");
        for (at, (input, AnyTensor { dtype, shape, .. })) in
            inputs.iter_mut().zip(recorded).enumerate()
        {
            self.context.expect_own(input)?;
            ensure!(
                input.dtype == *dtype && input.shape == *shape,
                Input,
                "input {at} was recorded as {dtype} {shape:?}, but is {} {:?}",
                input.dtype,
                input.shape
            );
            **input = input.packed()?;
        }
        let constants =
            self.constants.iter().map(|(array, data)| self.sequence.constant(*array, data));
        let given = Vec::from_iter(inputs.iter().map(|input| input.as_row()).chain(constants));
        let run = |primitive: &dyn Primitive, inputs: &[Matrices], outputs: &[Output]| {
            self.context.queue(primitive, inputs, outputs)
        };
        // A vendor's library takes the primitives only one by one, and so does a device with too small bindings.
        let whole =
            self.refusal.get().is_none().then(|| run(&self.sequence, &given, &self.outputs));
        let made = match whole {
            Some(Ok(made)) => made,
            Some(Err(why)) if why.kind() != ErrorKind::Unsupported => return Err(why),
            _ => {
                _ = self.refusal.set(());
                self.sequence.in_turn(&given, &run)?
            }
        };
        let all = Vec::from_iter(inputs.iter().map(|input| &input.data).chain(&made));
        let mut results = self.results.clone();
        for (result, source) in each(&mut results).into_iter().zip(&self.sources) {
            source.inspect(|&at| result.data = all[at].clone());
        }
        Ok(results)
    }
}

impl<I: fmt::Debug, O: fmt::Debug> fmt::Debug for Recording<I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recording({:?} to {:?})", self.inputs, self.results)
    }
}
