//! Calls a primitive: checks the inputs' shapes, and gives the outputs theirs.

use super::context::Context;
use super::primitive::{Data, Dense, Matrices, Output, Primitive, member_outputs};
use super::tape::Tape;
use super::tensor::AnyTensor;
use crate::data::array::{element_count, split_matrices};
use crate::data::broadcast::{Broadcast, broadcast};
use crate::error::ensure;
use crate::plan::{Entries, Extent, Operand};
use crate::{Dtype, Error, Named, Result};

impl Context {
    /// Queues a dense primitive. Its inputs are of this context and of the types that it reads.
    pub(crate) fn call(
        &self,
        primitive: &(impl Dense + Clone),
        inputs: &[&AnyTensor],
    ) -> Result<Named<AnyTensor>> {
        self.call_dense(primitive, primitive, inputs)
    }

    /// Fails as a call of it would on these inputs' shapes.
    pub(crate) fn check_shapes(dense: &dyn Dense, inputs: &[&AnyTensor]) -> Result<()> {
        Shapes::of(dense, inputs).map(drop)
    }

    fn call_dense(
        &self,
        dense: &dyn Dense,
        primitive: &dyn Primitive,
        inputs: &[&AnyTensor],
    ) -> Result<Named<AnyTensor>> {
        let operands = dense.operands();
        let Shapes { members, given, dims, outputs } = Shapes::of(dense, inputs)?;
        let count = element_count(&dims)?;
        if self.lacks(inputs[0].dtype())
            && inputs.iter().all(|input| input.computed().is_ok())
            && let Some(outputs) = dense.without_f64(self, inputs)
        {
            return outputs;
        }
        // Each input as its back end takes it: with its strides, or else packed and with any broadcast.
        let mut placed = Vec::new();
        for ((operand, tensor), &(own, _)) in operands.iter().zip(inputs).zip(&members) {
            let (stored, is_matrices) =
                (own.iter().product::<usize>(), operand.extent == Extent::Matrix);
            let is_as_stored = !is_matrices || stored == count || stored == 1 && operand.shared;
            let own_dims = if is_as_stored { own } else { &dims };
            placed.push(match tensor.layout(own_dims).filter(|_| is_matrices && count > 0) {
                Some(view) => ((*tensor).clone(), view.batch, None, Some(view)),
                None if is_as_stored => (tensor.packed()?, stored, None, None),
                None if count == 0 => (self.zeros(tensor.dtype(), vec![0])?, 0, None, None),
                None => (tensor.packed()?, stored, Some(Broadcast::new(own, &dims)), None),
            });
        }
        let batches = Vec::from_iter(placed.iter().zip(&members).map(|(placed, &(_, shape))| {
            let (tensor, batch, broadcast, view) = placed;
            let matrices = Matrices::new(tensor.data(), tensor.dtype(), *batch, shape);
            Matrices { broadcast: broadcast.as_ref(), view: view.as_ref(), ..matrices }
        }));
        let outputs = outputs
            .into_iter()
            .map(|own| Output { shape: [&dims[..], &own.shape].concat(), ..own });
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
        let made = self.queue(primitive, inputs, &outputs)?;
        let tensor =
            |(Output { name, dtype, shape }, data)| (name, self.tensor(data, dtype, shape));
        Ok(outputs.into_iter().zip(made).map(tensor).collect())
    }

    /// Gives it to the back end, or to the recording of which an input is a placeholder.
    pub(super) fn queue(
        &self,
        primitive: &dyn Primitive,
        inputs: &[Matrices],
        outputs: &[Output],
    ) -> Result<Vec<Data>> {
        match Tape::of(inputs) {
            Some(tape) => tape.add(primitive, inputs, outputs),
            None => self.backend.run(primitive, inputs, outputs),
        }
    }

    pub(crate) fn zeros(&self, dtype: Dtype, shape: Vec<usize>) -> Result<AnyTensor> {
        let data = self.backend.zeros(dtype, &shape)?;
        Ok(self.tensor(data, dtype, shape))
    }
}

/// Those of a call that has been checked.
struct Shapes<'a> {
    /// Each input's batch, and its members as matrices.
    members: Vec<(&'a [usize], [usize; 2])>,
    /// Those of the inputs that hold matrices.
    given: Vec<[usize; 2]>,
    /// The results' batch.
    dims: Vec<usize>,
    /// For one member.
    outputs: Vec<Output>,
}

impl<'a> Shapes<'a> {
    fn of(dense: &dyn Dense, inputs: &[&'a AnyTensor]) -> Result<Self> {
        let given = Vec::from_iter(inputs.iter().map(|input| input.shape()));
        let dtype = inputs[0].dtype();
        Self::new(dense, dtype, &given).map_err(|why| explained(why, dense, dtype, &given))
    }

    fn new(dense: &dyn Dense, dtype: Dtype, inputs: &[&'a [usize]]) -> Result<Self> {
        let (mut members, mut matrices, mut given) = (Vec::new(), Vec::new(), Vec::new());
        for (operand, &input) in dense.operands().into_iter().zip(inputs) {
            let (dims, shape) = match (operand.extent, input.split_last()) {
                (Extent::Matrix, _) | (_, None) => split_matrices(input)?,
                (_, Some((&len, dims))) => (dims, [1, len]),
            };
            if operand.extent == Extent::Matrix {
                matrices.push((operand, dims));
                given.push(shape);
            }
            members.push((dims, shape));
        }
        let outputs = member_outputs(dense, dtype, &given)?;
        let dims = batch_shape(&matrices, matrices.len() < inputs.len())?;
        Ok(Self { members, given, dims, outputs })
    }
}

/// An error about the shapes of several inputs, with those, and with the way out if one seems to hold vectors.
fn explained(why: Error, dense: &dyn Dense, dtype: Dtype, inputs: &[&[usize]]) -> Error {
    let named = dense.operands().into_iter().zip(inputs).enumerate();
    let named = Vec::from_iter(
        named.filter(|(_, (x, _))| x.extent == Extent::Matrix && x.entries == Entries::Own),
    );
    if named.len() < 2 {
        return why;
    }
    let for_vectors = named[1..].iter().find_map(|&(at, (operand, shape))| {
        let (mut changed, columns) = (inputs.to_vec(), [shape, &[1][..]].concat());
        changed[at] = &columns;
        Shapes::new(dense, dtype, &changed)
            .is_ok()
            .then(|| format!("pass {}.reshaped({columns:?})", operand.name))
    });
    let each = named.iter().map(|(_, (operand, shape))| format!("{} is {shape:?}", operand.name));
    Error::new(why.kind(), format!("{why} ({})", Vec::from_iter(each).join(", ")))
        .advising(for_vectors)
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
