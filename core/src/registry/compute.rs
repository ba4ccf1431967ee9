//! A call from host memory to host memory.

use super::call::{Call, Results};
use super::dry_run::Shapes;
use crate::backend::stream::{Chunking, Source, stream};
use crate::backend::{AnyTensor, Block, Broadcast, Context, Data};
use crate::error::ensure;
use crate::memory::map_pages;
use crate::{AnyArray, Dtype, Element, Result, View, with_array};

/// The CPU takes a batch in chunks if it would else hold more than this between two primitives.
const MOST_INTERMEDIATE_BYTES: usize = 16 << 20;

/// Memory of the caller's for one result of [`Call::compute_into`]: a mutable slice of its type, with as
/// many elements as [`Call::shapes`] gives it.
#[derive(Debug)]
pub struct Destination<'a> {
    dtype: Dtype,
    bytes: &'a mut [u8],
}

impl<'a, T: Element> From<&'a mut [T]> for Destination<'a> {
    fn from(elements: &'a mut [T]) -> Self {
        Self { dtype: T::DTYPE, bytes: bytemuck::cast_slice_mut(elements) }
    }
}

/// Inputs in host memory.
struct Given<'a> {
    dtype: Dtype,
    shapes: Vec<&'a [usize]>,
    bytes: Vec<&'a [u8]>,
}

impl Call<'_> {
    /// Uploads, [runs](Self::run) and reads, blocking this thread. On a GPU a batch of matrices passes through
    /// in chunks, so its copies overlap with its kernels, and it may be larger than the device's memory.
    pub fn compute(&self, context: &Context, inputs: &[&AnyArray]) -> Result<Results> {
        self.validate(inputs.iter().map(|input| input.dtype()))?;
        if !self.info().is_dense() {
            return self.compute_whole(context, inputs);
        }
        let given = Given {
            dtype: inputs[0].dtype(),
            shapes: inputs.iter().map(|input| input.shape()).collect(),
            bytes: inputs
                .iter()
                .map(|input| with_array!(input, array => bytemuck::cast_slice(array.data())))
                .collect(),
        };

        self.placed(context, &given, &mut |context, shapes, intermediate| {
            let is_whole = match context.backend.chunking() {
                Chunking::InTurn => false,
                Chunking::SideBySide => intermediate <= MOST_INTERMEDIATE_BYTES,
                Chunking::Never => true,
            };
            if is_whole {
                return self.compute_whole(context, inputs);
            }
            let blocks = shapes
                .iter()
                .map(|(_, (dtype, shape))| Block::typed(*dtype, shape.iter().product()));
            let mut blocks = blocks.collect::<Result<Vec<_>>>()?;
            let mut results = Vec::from_iter(blocks.iter_mut().map(Block::elements_mut));
            results.iter_mut().for_each(|bytes| map_pages(bytes));
            self.fill(context, &given, shapes, &mut results)?;
            let arrays = shapes.iter().zip(blocks);
            arrays
                .map(|((name, (dtype, shape)), block)| Ok((name, block.into_array(*dtype, shape)?)))
                .collect()
        })
    }

    /// The same through tensors of the whole batch, as the typed methods do it. No part of the stable interface.
    #[doc(hidden)]
    pub fn compute_whole(&self, context: &Context, inputs: &[&AnyArray]) -> Result<Results> {
        let inputs =
            inputs.iter().map(|input| context.upload_any(input)).collect::<Result<Vec<_>>>()?;
        let results = self.run(context, &Vec::from_iter(&inputs))?;
        drop(inputs);
        results
            .into_iter()
            .map(|(name, tensor)| Ok((name, pollster::block_on(tensor.read())?)))
            .collect()
    }

    /// As [`compute`](Self::compute), from borrowed inputs into memory of your own, with a destination for each
    /// of the [results](Self::results) in turn. After an error they may hold anything.
    ///
    /// ```
    /// use manymat::{Context, View, routines};
    ///
    /// let (mut inverses, mut status) = ([0.0_f32; 2], [0; 2]);
    /// let a = View::new([2, 1, 1], &[2.0_f32, 4.0])?;
    /// let results = [inverses.as_mut_slice().into(), status.as_mut_slice().into()];
    /// routines::find("inv")?.call().compute_into(&Context::auto(), &[a], results)?;
    /// assert_eq!(inverses, [0.5, 0.25]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn compute_into<'a, T: Element>(
        &self,
        context: &Context,
        inputs: &[View<T>],
        results: impl IntoIterator<Item = Destination<'a>>,
    ) -> Result<()> {
        let packed = inputs.iter().map(View::packed).collect::<Result<Vec<_>>>()?;
        let given = Given {
            dtype: T::DTYPE,
            shapes: inputs.iter().map(View::shape).collect(),
            bytes: packed.iter().map(|elements| bytemuck::cast_slice(elements)).collect(),
        };
        let mut results = Vec::from_iter(results);
        self.placed(context, &given, &mut |context, shapes, _| {
            let (count, given_count) = (shapes.iter().count(), results.len());
            ensure!(given_count == count, Input, "{self} has {count} results, not {given_count}");
            for ((name, (dtype, shape)), Destination { dtype: own, bytes }) in
                shapes.iter().zip(&results)
            {
                let (len, own_len) = (shape.iter().product::<usize>(), bytes.len() / own.size());
                ensure!(
                    (own, own_len) == (dtype, len),
                    Input,
                    "{name} needs {len} elements of {dtype}, not {own_len} of {own}"
                );
            }
            self.fill(
                context,
                &given,
                shapes,
                &mut Vec::from_iter(results.iter_mut().map(|result| &mut *result.bytes)),
            )
        })
    }

    /// Gives `compute` the context that does the whole call, the results' shapes, and the bytes of other outputs.
    fn placed<R>(
        &self,
        context: &Context,
        given: &Given,
        compute: &mut dyn FnMut(&Context, &Shapes, usize) -> Result<R>,
    ) -> Result<R> {
        let (shapes, totals) = self.dry_run(given.dtype, &given.shapes, None)?;
        let bytes =
            shapes.iter().map(|(_, (dtype, shape))| dtype.size() * shape.iter().product::<usize>());
        let intermediate = bytes.fold(totals.written, usize::saturating_sub);
        #[cfg(feature = "cpu")]
        if let Some(chosen) = context.backend.choose(&totals.work) {
            let is_cpu = chosen.limits().is_none();
            return compute(&chosen, &shapes, intermediate).or_else(|why| match is_cpu {
                true => Err(why),
                false => why
                    .unless_of_input()
                    .and_then(|()| compute(&Context::cpu(), &shapes, intermediate)),
            });
        }
        compute(context, &shapes, intermediate)
    }

    fn fill(
        &self,
        context: &Context,
        given: &Given,
        shapes: &Shapes,
        results: &mut [&mut [u8]],
    ) -> Result<()> {
        // Each dense routine has a status for each member. Any other call counts as one member.
        let status = shapes.get("status").filter(|_| self.info().is_dense());
        let batch =
            status.map(|(_, shape)| shape.iter().product()).filter(|&batch: &usize| batch > 1);
        let dims = status.map_or(&[][..], |(_, dims)| dims);
        let broadcasts = Vec::from_iter(given.shapes.iter().map(|shape| {
            batch
                .map(|_| Broadcast::new(&shape[..shape.len() - 2], dims))
                .filter(|own| own.stored() < own.batch())
        }));
        let sources =
            Vec::from_iter(given.bytes.iter().zip(&broadcasts).map(|(bytes, broadcast)| {
                match broadcast {
                    Some(broadcast) if broadcast.stored() == 1 => Source::Shared(bytes),
                    Some(broadcast) => Source::Broadcast(bytes, broadcast),
                    None => Source::Each(bytes),
                }
            }));
        let run = |count: usize, chunks: &[Data]| {
            let inputs =
                given.shapes.iter().zip(&sources).zip(chunks).map(|((shape, source), data)| {
                    let members = if matches!(source, Source::Shared(_)) { 1 } else { count };
                    let shape = batch.map_or(shape.to_vec(), |_| {
                        [&[members], &shape[shape.len() - 2..]].concat()
                    });
                    context.tensor(data.clone(), given.dtype, shape)
                });
            let inputs = Vec::from_iter(inputs);
            let results = self.run(context, &Vec::from_iter(&inputs))?.into_values();
            Ok(results.iter().map(AnyTensor::data).cloned().collect())
        };
        stream(&*context.backend, batch.unwrap_or(1), &sources, results, &run)
    }
}
