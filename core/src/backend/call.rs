//! Calls a primitive: checks the inputs' shapes, and gives the outputs theirs.

use super::context::Context;
use super::primitive::{Dense, Matrices, Output, Primitive};
use super::tensor::AnyTensor;
use crate::data::array::{element_count, split_matrices};
use crate::data::broadcast::{Broadcast, broadcast};
use crate::error::ensure;
use crate::memory::zeroed;
use crate::plan::{Extent, Operand};
use crate::{Dtype, Named, Result};

impl Context {
    /// Queues a dense primitive. Its inputs are of this context and of the types that it reads.
    pub(crate) fn call(
        &self,
        primitive: &impl Dense,
        inputs: &[&AnyTensor],
    ) -> Result<Named<AnyTensor>> {
        self.call_dense(primitive, primitive, inputs)
    }

    fn call_dense(
        &self,
        dense: &dyn Dense,
        primitive: &dyn Primitive,
        inputs: &[&AnyTensor],
    ) -> Result<Named<AnyTensor>> {
        let operands = dense.operands();
        let (mut batches, mut matrices, mut given) = (Vec::new(), Vec::new(), Vec::new());
        for (&operand, tensor) in operands.iter().zip(inputs) {
            let (dims, shape) = match (operand.extent, tensor.shape().split_last()) {
                (Extent::Matrix, _) | (_, None) => split_matrices(tensor.shape())?,
                (_, Some((&len, dims))) => (dims, [1, len]),
            };
            if operand.extent == Extent::Matrix {
                matrices.push((operand, dims));
                given.push(shape);
            }
            batches.push(tensor.as_matrices(dims.iter().product(), shape));
        }
        let mut shapes = dense.shapes(&given)?.into_iter();
        let dims = batch_shape(&matrices, matrices.len() < inputs.len())?;
        let (count, mut own_dims) = (element_count(&dims)?, matrices.iter().map(|(_, own)| own));
        let broadcasts = Vec::from_iter(operands.iter().zip(&batches).map(|(operand, input)| {
            let own = (operand.extent == Extent::Matrix).then(|| own_dims.next()).flatten()?;
            let is_as_stored = input.batch == count || input.batch == 1 && operand.shared;
            (!is_as_stored).then(|| Broadcast::new(own, &dims))
        }));
        for (input, broadcast) in batches.iter_mut().zip(&broadcasts) {
            match broadcast {
                Some(_) if count == 0 => input.batch = 0,
                _ => input.broadcast = broadcast.as_ref(),
            }
        }
        let outputs = operands.iter().filter(|operand| operand.written).map(|operand| {
            let member = match operand.extent {
                Extent::Matrix => shapes.next().expect("each has its shape").to_vec(),
                Extent::Single => Vec::new(),
                extent => vec![extent.entries(given[0])],
            };
            let dtype = operand.entries.of(inputs[0].dtype());
            Output { name: operand.name, dtype, shape: [&dims[..], &member].concat() }
        });
        match dense.is_zero(&given) {
            true => outputs.map(|x| Ok((x.name, self.zeros(x.dtype, x.shape)?))).collect(),
            false => self.run(primitive, &batches, outputs.collect()),
        }
    }

    /// Queues any primitive, on inputs that have been checked.
    pub(crate) fn run(
        &self,
        primitive: &dyn Primitive,
        inputs: &[Matrices],
        outputs: Vec<Output>,
    ) -> Result<Named<AnyTensor>> {
        outputs.iter().try_for_each(|output| element_count(&output.shape).map(drop))?;
        let made = self.backend.run(primitive, inputs, &outputs)?;
        let tensor =
            |(Output { name, dtype, shape }, data)| (name, self.tensor(data, dtype, shape));
        Ok(outputs.into_iter().zip(made).map(tensor).collect())
    }

    pub(crate) fn zeros(&self, dtype: Dtype, shape: Vec<usize>) -> Result<AnyTensor> {
        let data = self.backend.upload(&zeroed(element_count(&shape)? * dtype.size())?)?;
        Ok(self.tensor(data, dtype, shape))
    }
}

/// That of the results, from that of each input that holds matrices. Factors that come `with_vectors`, such as their
/// pivots, are broadcast only from a single member.
fn batch_shape(inputs: &[(Operand, &[usize])], with_vectors: bool) -> Result<Vec<usize>> {
    let dims = inputs.iter().try_fold(Vec::new(), |all, (_, dims)| broadcast(&all, dims))?;
    let (first, factors) = inputs[0];
    let stored = factors.iter().product::<usize>();
    ensure!(
        !with_vectors || stored == element_count(&dims)? || stored == 1 && first.shared,
        Input,
        "the factors have the batch shape {factors:?}, but are needed for {dims:?}: factor matrices of that shape"
    );
    Ok(dims)
}
