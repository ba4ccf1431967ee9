//! What a call would do, from a run on a back end that computes nothing.

use std::sync::{Arc, Mutex, PoisonError};

use manymat_shaders::Kernel;

use super::call::Call;
#[cfg(feature = "cpu")]
use crate::backend::Work;
use crate::backend::{Backend, Context, Data, Download, Matrices, Output, Primitive};
use crate::data::array::element_count;
use crate::plan::Limits;
use crate::{Dtype, Named, Result};

/// The type and the shape of each result.
pub type Shapes = Named<(Dtype, Vec<usize>)>;

/// What the primitives of a call come to.
#[derive(Default)]
pub(super) struct Totals {
    #[cfg(feature = "cpu")]
    pub work: Work,
    /// The bytes of all outputs.
    pub written: usize,
    /// Those of their programs, if they were planned.
    pub kernels: Vec<Kernel>,
}

impl Call<'_> {
    /// The type and the shape of each result, for inputs of this type and these shapes, or the error that
    /// they would give on any back end.
    pub fn shapes(&self, dtype: Dtype, inputs: &[&[usize]]) -> Result<Named<(Dtype, Vec<usize>)>> {
        Ok(self.dry_run(dtype, inputs, None)?.0)
    }

    /// What it takes from host memory to host memory. No part of the stable interface.
    #[cfg(feature = "cpu")]
    #[doc(hidden)]
    pub fn work(&self, dtype: Dtype, inputs: &[&[usize]]) -> Result<Work> {
        Ok(self.dry_run(dtype, inputs, None)?.1.work)
    }

    /// With `limits`, it plans each primitive.
    pub(super) fn dry_run(
        &self,
        dtype: Dtype,
        inputs: &[&[usize]],
        limits: Option<&Limits>,
    ) -> Result<(Shapes, Totals)> {
        let totals = Arc::new(Mutex::new(Totals::default()));
        let context =
            Context::with_backend(DryRun { limits: limits.cloned(), totals: totals.clone() });
        let input = |shape: &&[usize]| {
            element_count(shape).map(|_| context.tensor(Arc::new(()), dtype, shape.to_vec()))
        };
        let inputs = inputs.iter().map(input).collect::<Result<Vec<_>>>()?;
        let results = self.run(&context, &Vec::from_iter(&inputs))?;
        #[cfg_attr(not(feature = "cpu"), expect(unused_mut))]
        let mut totals =
            std::mem::take(&mut *totals.lock().unwrap_or_else(PoisonError::into_inner));
        #[cfg(feature = "cpu")]
        for tensor in inputs.iter().chain(results.iter().map(|(_, tensor)| tensor)) {
            totals.work.to_gpu +=
                (tensor.shape().iter().product::<usize>() * tensor.dtype().size()) as f64;
        }
        let shapes =
            results.iter().map(|(name, tensor)| (name, (tensor.dtype(), tensor.shape().to_vec())));
        Ok((shapes.collect(), totals))
    }
}

struct DryRun {
    limits: Option<Limits>,
    totals: Arc<Mutex<Totals>>,
}

impl Backend for DryRun {
    fn name(&self) -> &'static str {
        "dry run"
    }

    fn device(&self) -> String {
        "no device".into()
    }

    fn limits(&self) -> Option<&Limits> {
        self.limits.as_ref()
    }

    fn upload(&self, _: &[u8]) -> Result<Data> {
        Ok(Arc::new(()))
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
        let mut totals = self.totals.lock().unwrap_or_else(PoisonError::into_inner);
        #[cfg(feature = "cpu")]
        {
            totals.work = totals.work + primitive.work(inputs);
        }
        totals.written =
            outputs.iter().map(Output::bytes).fold(totals.written, usize::saturating_add);
        if let Some(limits) = &self.limits {
            totals.kernels.extend(primitive.program(limits, inputs)?.kernels);
        }
        Ok(vec![self.upload(&[])?; outputs.len()])
    }
}
