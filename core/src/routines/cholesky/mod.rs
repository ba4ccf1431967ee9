//! The Cholesky factorisation.

pub(crate) mod check;
#[cfg(feature = "cpu")]
pub mod cpu;
pub(crate) mod device;
pub(crate) mod host;
pub(crate) mod steps;

use super::prelude::*;
use crate::Triangle;

/// It reads this triangle.
#[derive(Clone, Debug)]
pub struct Potrf(pub Triangle);

impl Signature for Potrf {
    fn operands(&self) -> Vec<Operand> {
        vec![Operand::input("a"), Operand::output("factor"), Operand::STATUS]
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        expect_square("Cholesky", given[0]).map(|()| vec![given[0]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        planner.cholesky(views["a"], self.0 == Triangle::Upper, views["factor"], views["status"]);
    }
}

impl Dense for Potrf {
    fn lapack_name(&self) -> &'static str {
        "potrf"
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, _: &[Matrices]) -> Option<CpuKernel> {
        Some(CpuKernel::Cholesky { upper: self.0 == Triangle::Upper })
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        cpu::factor::<T>(inputs[0], self.0)
    }
}

impl Declaration for Potrf {
    const INFO: Info = Info {
        name: "cholesky",
        summary: "Factor each positive definite matrix as L·Lᴴ, from its lower triangle",
        inputs: &[InputKind::Definite.named("a")],
        options: &[],
        results: &[
            ResultInfo::new("l", "(…, n, n)", "L, with zeros above its diagonal"),
            ResultInfo::STATUS,
        ],
        cause: Some(Cause::Indefinite),
    };

    fn run(context: &Context, _: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Self(Triangle::Lower), inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl Checked for Potrf {
    fn ratios<T: Scalar>(_: &Call, inputs: &[&Array<T>], results: &Results) -> Result<Vec<Ratios>> {
        check::cholesky(inputs[0], Triangle::Lower, results["l"].typed()?)
    }

    fn judge<T: Scalar>(_: &Call, member: &Member<T>, judge: &mut Judge) {
        member.judge_solution(judge, &member.rules(|a, _| a));
    }
}
