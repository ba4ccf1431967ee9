//! The primitive that works entry by entry, on operands with any strides.

use std::sync::Arc;

use manymat_shaders::View;
use manymat_shaders::blocked::Elementwise;

use super::context::Context;
use super::primitive::{Matrices, Output, Primitive};
use super::tensor::AnyTensor;
#[cfg(feature = "cpu")]
use super::{Data, Work};
use crate::data::broadcast::broadcast;
use crate::data::strided::{Strided, joined};
use crate::error::error;
use crate::plan::{
    Entries, Extent, Layout, Limits, Operand, Planner, Program, Signature, plan_batch,
};
use crate::{Dtype, Named, Result};

/// The inner axes count as one matrix as far as that has at most so many entries, and fits a binding.
const MATRIX_ENTRIES: usize = 1 << 16;

/// Its inputs are all that the operands' data holds.
#[derive(Clone, Debug)]
pub struct Map {
    pub op: Elementwise,
    /// The result's, which has elements.
    pub shape: Vec<usize>,
    /// Each in that shape.
    pub operands: Vec<Strided>,
}

impl Context {
    /// Queues an operation on named operands, whose types fit it and whose shapes broadcast.
    pub(crate) fn elementwise(
        &self,
        op: Elementwise,
        operands: &[(&str, &AnyTensor)],
    ) -> Result<AnyTensor> {
        let shape =
            operands.iter().try_fold(Vec::new(), |all, (_, own)| broadcast(&all, own.shape()));
        let shape = shape.map_err(|_| {
            let each = operands.iter().map(|(name, own)| format!("{name} {:?}", own.shape()));
            error!(
                Input,
                "the shapes of {} do not broadcast: counted from the last, two lengths must agree, or one must be 1",
                Vec::from_iter(each).join(" and ")
            )
        })?;
        let dtype = if op == Elementwise::Less { Dtype::I32 } else { operands[0].1.dtype() };
        if shape.contains(&0) {
            return self.zeros(dtype, shape);
        }
        let views = operands.iter().map(|(_, own)| own.strided().broadcast(own.shape(), &shape));
        let map = Map { op, operands: views.collect(), shape: shape.clone() };
        let inputs = Vec::from_iter(operands.iter().map(|(_, own)| own.as_row()));
        Ok(self
            .run(&map, &inputs, vec![Output { name: "result", dtype, shape }])?
            .into_values()
            .remove(0))
    }
}

impl Map {
    /// Those of the operands, and last that of the result. A matrix spans at most so many elements of any.
    fn layouts(&self, span: usize) -> Result<Vec<Layout>> {
        let result = Strided::packed(&self.shape);
        let views = Vec::from_iter(self.operands.iter().chain([&result]));
        let (mut batch, mut sides) = (joined(&self.shape, &views), Vec::new());
        if self.op == Elementwise::AddDiagonal {
            let rows = self.shape.len() - 2;
            let side = |axis| {
                (self.shape[axis], Vec::from_iter(views.iter().map(|own| own.strides[axis])))
            };
            (batch, sides) =
                (joined(&self.shape[..rows], &views), vec![side(rows + 1), side(rows)]);
        }
        while sides.len() < 2 {
            let most = MATRIX_ENTRIES / sides.first().map_or(1, |side| side.0);
            let fits = |(len, strides): &mut (usize, Vec<isize>)| {
                *len <= most
                    && strides.iter().all(|stride| *len * stride.unsigned_abs() <= span / 2)
            };
            sides.push(batch.pop_if(fits).unwrap_or((1, vec![0; views.len()])));
        }
        let layout = |(at, view): (usize, &&Strided)| {
            let matrices = Layout::new(1, sides[1].0, sides[0].0).offset(view.offset);
            let axes = Vec::from_iter(batch.iter().map(|(len, strides)| (*len, strides[at])));
            matrices.strides(0, sides[1].1[at], sides[0].1[at]).batch_axes(&axes)
        };
        views.iter().enumerate().map(layout).collect()
    }
}

impl Signature for Map {
    fn operands(&self) -> Vec<Operand> {
        let mask = Operand::input("mask").of(Extent::Matrix, Entries::I32);
        let inputs =
            [Operand::input("a"), Operand::input("b"), mask].into_iter().take(self.operands.len());
        let entries = if self.op == Elementwise::Less { Entries::I32 } else { Entries::Own };
        inputs.chain([Operand::output("result").of(Extent::Matrix, entries)]).collect()
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let all = views.clone().into_values();
        planner.elementwise(self.op, &all[..self.operands.len()], views["result"]);
    }
}

impl Primitive for Map {
    fn name(&self) -> &'static str {
        "elementwise"
    }

    fn program(&self, limits: &Limits, inputs: &[Matrices]) -> Result<Program> {
        let layouts = self.layouts(limits.binding_room() as usize / inputs[0].dtype.size())?;
        plan_batch(limits, inputs[0].dtype, self, &layouts)
    }

    #[cfg(feature = "cpu")]
    fn on_cpu(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        Ok(vec![super::cpu::map(self, inputs)?])
    }

    #[cfg(feature = "cpu")]
    fn work(&self, inputs: &[Matrices]) -> Work {
        Work::pass(inputs[0].dtype, self.shape.iter().product::<usize>() as f64)
    }

    fn key(&self) -> Option<String> {
        Some(format!("{self:?}"))
    }

    fn is_elementwise(&self) -> bool {
        true
    }

    fn shared(&self) -> Arc<dyn Primitive> {
        Arc::new(self.clone())
    }
}
