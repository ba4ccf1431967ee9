//! The cases that validate and transpose a sparse pattern which is on the device.

use fastrand::Rng;
use manymat::Pattern;
use manymat::plan::Limits;
use manymat::plan::segments::CsrTranspose;
use manymat_vendor::peer::Cuda;

use crate::Result;
use crate::rig::{Buffer, Rig, Run, Step};
use crate::sparse::{SIDE, csr};
use crate::workload::{Peer, Workload};

pub struct Transposition {
    pattern: Pattern,
    expected: Pattern,
    /// The offsets and the columns.
    inputs: [Buffer; 2],
    /// The transpose's offsets, columns and order, and the status.
    outputs: [Buffer; 4],
}

impl Transposition {
    pub fn new(rig: &Rig, pattern: &str) -> Result<Self> {
        let (offsets, columns) = csr(pattern, &mut Rng::with_seed(1))?;
        let (list, entries) = (|len| rig.buffer::<u32>(len), columns.len());
        let inputs = [rig.upload(&offsets)?, rig.upload(&columns)?];
        let outputs = [list(SIDE + 1)?, list(entries)?, list(entries)?, list(1)?];
        let pattern = Pattern::from_csr_vecs([SIDE; 2], offsets, columns)?;
        Ok(Self { expected: pattern.transposed()?, pattern, inputs, outputs })
    }
}

impl Workload for Transposition {
    fn bytes(&self, _: &Rig) -> Result<u64> {
        Ok(self.inputs.iter().chain(&self.outputs).map(|buffer| buffer.bytes).sum())
    }

    fn plan(&self, _: &Rig, limits: &Limits) -> manymat::Result<Vec<Step>> {
        let transpose = CsrTranspose::new(limits, [SIDE; 2], self.pattern.columns().len())?;
        let [offsets, columns] = &self.inputs;
        let buffers = [&[offsets, columns, columns][..], &self.outputs.each_ref()].concat();
        Ok(vec![Step::new("csr_transpose", transpose.program(limits), &buffers)])
    }

    fn check(&self, rig: &Rig, run: &Run, _: usize) -> Result<()> {
        rig.run_on_poison(run, &self.outputs.each_ref(), u64::MAX)?;
        let (a, names) = (&self.expected, ["offsets", "columns", "order", "status"]);
        let lists = [a.offsets(), a.columns(), a.order().ok_or("no entry has moved")?, &[0]];
        for ((buffer, list), name) in self.outputs.iter().zip(lists).zip(names) {
            if rig.read_first::<u32>(buffer, list.len())? != list {
                Err(format!("wrong {name}"))?;
            }
        }
        Ok(())
    }

    /// The host's transposition.
    fn peers<'a>(&'a self, _: Option<&'a Cuda>) -> Result<Vec<Peer<'a>>> {
        Ok(vec![Peer::cpu(|| self.pattern.transposed().map(drop))])
    }
}
