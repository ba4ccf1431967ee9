//! The cases that validate and analyse a sparse pattern which is on the device.

use manymat::gpu::Layout;
use manymat::plan::Limits;
use manymat::plan::segments::CsrAnalysis;
use manymat::{Error, ErrorKind, Pattern, Real};
use manymat_vendor::peer::{Cuda, SparseCall};

use crate::Result;
use crate::rig::{Buffer, Rig, Run, Step};
use crate::sparse::{Form, SIDE, Sparse};
use crate::workload::{Peer, Workload};

struct Analysis<T: Real> {
    /// The product with a vector, by which the schedule is judged.
    product: Sparse<T>,
    analysis: CsrAnalysis,
    schedule: Buffer,
}

pub fn workload<T: Real>(rig: &Rig, pattern: &str) -> Result<Box<dyn Workload>> {
    let product = Sparse::<T>::new(rig, Form::Analysed, pattern, 1)?;
    let analysis = product.device_analysis(rig.0.limits())?;
    let schedule = rig.buffer::<u32>(analysis.schedule_words())?;
    Ok(Box::new(Analysis { product, analysis, schedule }))
}

impl<T: Real> Workload for Analysis<T> {
    fn bytes(&self, _: &Rig) -> Result<u64> {
        Ok(self.product.buffers[..2].iter().map(|buffer| buffer.bytes).sum())
    }

    fn plan(&self, _: &Rig, limits: &Limits) -> manymat::Result<Vec<Step>> {
        if self.product.device_analysis(limits)? != self.analysis {
            return Err(Error::new(ErrorKind::Unsupported, "these knobs change the schedule"));
        }
        let [offsets, columns, .., status] = &self.product.buffers;
        let buffers = [offsets, columns, &self.schedule, status];
        Ok(vec![Step::new("csr_analysis", self.analysis.program(limits), &buffers)])
    }

    fn check(&self, rig: &Rig, run: &Run, members: usize) -> Result<()> {
        let [_, columns, values, b, c, status] = &self.product.buffers;
        rig.run_on_poison(run, &[&self.schedule, status], u64::MAX)?;
        let dense = [Layout::new(1, SIDE, 1); 2];
        let (program, _) = self.analysis.product(rig.0.limits(), T::DTYPE, dense, [1.0, 0.0])?;
        let step = Step::new("csrmm", program, &[b, &self.schedule, columns, c, values, columns]);
        self.product.check(rig, &rig.0.load(&[step])?, members)
    }

    /// cuSPARSE's analyses, which validate nothing, by the wall clock; or else the host's validation.
    fn peers<'a>(&'a self, cuda: Option<&'a Cuda>) -> Result<Vec<Peer<'a>>> {
        let a = &self.product.pattern;
        let validate = || Pattern::from_csr(a.shape(), a.offsets(), a.columns()).map(drop);
        let Some(cuda) = cuda else {
            return Ok(vec![Peer::cpu(validate)]);
        };
        let peer = |(name, call): (&str, SparseCall<'a>)| Peer {
            name: name.into(),
            time: Box::new(move |runs| (0..runs).map(|_| Ok(call.time(1)?.0)).collect()),
        };
        Ok(self.product.checked_calls(cuda)?.into_iter().map(peer).collect())
    }
}
