//! The determinant, by LU.

#[cfg(feature = "cpu")]
pub mod cpu;
pub(crate) mod device;
pub(crate) mod host;
pub(crate) mod steps;

#[cfg(feature = "cpu")]
mod check;

use super::prelude::*;
use crate::Transpose;

/// If it is of packed LU factors, with their pivots: how their matrix is used.
#[derive(Clone, Debug)]
pub struct Det(pub Option<Transpose>);

impl Signature for Det {
    fn operands(&self) -> Vec<Operand> {
        let pivots = self.0.map(|_| Operand::input("pivots").of(Extent::Diagonal, Entries::I32));
        let outputs = [("value", Entries::Own), ("sign", Entries::Own), ("log_abs", Entries::Real)]
            .map(|(name, entries)| Operand::output(name).of(Extent::Single, entries));
        [Operand::input("a")]
            .into_iter()
            .chain(pivots)
            .chain(outputs)
            .chain([Operand::STATUS])
            .collect()
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        expect_square("the determinant", given[0]).map(|()| Vec::new())
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let a = views["a"].conjugated_if(self.0 == Some(Transpose::Conjugate));
        planner.determinant(
            a,
            views.get("pivots").copied(),
            views.of(["value", "sign", "log_abs", "status"]),
        );
    }
}

impl Dense for Det {
    fn lapack_name(&self) -> &'static str {
        "det"
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, inputs: &[Matrices]) -> Option<CpuKernel> {
        Some(CpuKernel::Determinant { factored: inputs.len() > 1 })
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        cpu::determinant::<T>(inputs[0], inputs.get(1).map(|pivots| pivots.data))
    }
}

impl Declaration for Det {
    const INFO: Info = Info {
        name: "det",
        summary: "Find each determinant, with its sign and logarithm",
        inputs: &[InputKind::Squares.named("a")],
        options: &[],
        results: &[ResultInfo::new("det", "(…)", "The determinant"), ResultInfo::new("sign", "(…)", "Of modulus 1, or 0 for a singular matrix"), ResultInfo::new("logabsdet", "(…)", "The logarithm of the magnitude, which is right even where the value is out of range").of(Entries::Real), ResultInfo::STATUS],
        cause: Some(Cause::Singular),
    };

    fn run(context: &Context, _: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Self(None), inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl Checked for Det {
    fn judge<T: Scalar>(_: &Call, member: &Member<T>, judge: &mut Judge) {
        check::judge(member, judge);
    }
}
