//! LU with partial pivoting.

pub(crate) mod check;
#[cfg(feature = "cpu")]
pub mod cpu;
pub(crate) mod device;
pub(crate) mod host;
pub(crate) mod steps;

use super::prelude::*;

#[derive(Clone, Debug)]
pub struct Getrf;

impl Signature for Getrf {
    fn operands(&self) -> Vec<Operand> {
        let pivots = Operand::output("pivots").of(Extent::Diagonal, Entries::I32);
        vec![Operand::input("a"), Operand::output("factors"), pivots, Operand::STATUS]
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        planner.lu(views["a"], views["factors"], views["pivots"], views["status"]);
    }
}

impl Dense for Getrf {
    fn lapack_name(&self) -> &'static str {
        "getrf"
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, _: &[Matrices]) -> Option<CpuKernel> {
        Some(CpuKernel::Lu)
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        cpu::factor::<T>(inputs[0])
    }
}

impl Declaration for Getrf {
    const INFO: Info = Info {
        name: "lu",
        summary: "Factor each matrix as P·A = L·U, with partial pivoting",
        inputs: &[InputKind::Matrices.named("a")],
        options: &[],
        results: &[
            ResultInfo::new("lu", "(…, m, n)", "U, and below it L without its ones"),
            ResultInfo::new(
                "pivots",
                "(…, k)",
                "Step j exchanged row j with this one, counted from 0",
            )
            .of(Entries::I32),
            ResultInfo::STATUS,
        ],
        cause: Some(Cause::Singular),
    };

    fn run(context: &Context, _: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Self, inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl Checked for Getrf {
    fn ratios<T: Scalar>(_: &Call, inputs: &[&Array<T>], results: &Results) -> Result<Vec<Ratios>> {
        check::lu(inputs[0], results["lu"].typed()?, results["pivots"].typed()?)
    }

    fn judge<T: Scalar>(_: &Call, member: &Member<T>, judge: &mut Judge) {
        use crate::judge::member::all_finite;
        // The factors of a singular matrix are complete.
        let has_results = |found: &Found| {
            found.status == 0 || found.status > 0 && all_finite(&found.matrix::<T>("lu").entries)
        };
        member.judge_solution(judge, &Rules { has_results, ..member.rules(|a, _| a) });
    }
}
