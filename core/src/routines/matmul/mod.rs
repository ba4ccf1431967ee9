//! The matrix product.

pub(crate) mod add;
pub(crate) mod check;
#[cfg(feature = "cpu")]
pub mod cpu;
pub(crate) mod device;
pub(crate) mod host;
pub(crate) mod steps;

use super::prelude::*;
use crate::Transpose;

/// How A and B are used.
#[derive(Clone, Debug)]
pub struct Gemm(pub [Transpose; 2]);

impl Signature for Gemm {
    fn operands(&self) -> Vec<Operand> {
        vec![
            Operand::input("a").shared(),
            Operand::input("b").shared(),
            Operand::output("product"),
            Operand::STATUS,
        ]
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        let [(m, inner), (rows, n)] = [0, 1].map(|at| self.0[at].shape(given[at][0], given[at][1]));
        ensure!(inner == rows, Input, "cannot multiply {m}×{inner} by {rows}×{n} matrices");
        Ok(vec![[m, n]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let [a, b] = self.used(views);
        planner.matmul(a, b, views["product"], views["status"]);
    }
}

impl Dense for Gemm {
    fn lapack_name(&self) -> &'static str {
        "gemm"
    }

    fn is_zero(&self, inputs: &[[usize; 2]]) -> bool {
        inputs.as_flattened().contains(&0)
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, _: &[Matrices]) -> Option<CpuKernel> {
        Some(CpuKernel::Multiply(self.0.map(Into::into)))
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        cpu::multiply::<T>(inputs[0], inputs[1], self.0)
    }
}

impl Gemm {
    fn used(&self, views: &Named<View>) -> [View; 2] {
        [("a", self.0[0]), ("b", self.0[1])].map(|(name, transpose)| {
            views[name]
                .transposed_if(transpose != Transpose::No)
                .conjugated_if(transpose == Transpose::Conjugate)
        })
    }

    fn of(call: &Call) -> Self {
        Self(["transpose_a", "transpose_b"].map(|name| call.transpose(name)))
    }
}

impl Declaration for Gemm {
    const INFO: Info = Info {
        name: "matmul",
        summary: "Multiply each A by its B",
        inputs: &[InputKind::Matrices.named("a"), InputKind::RightFactors.named("b")],
        options: &[
            OptionKind::Transpose.named("transpose_a", "Use the transpose of A"),
            OptionKind::Transpose
                .named("transpose_b", "Use the transpose of B, which must then be matrices"),
        ],
        results: &[ResultInfo::new("c", "(…, m, p)", "A·B"), ResultInfo::STATUS],
        cause: None,
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Self::of(call), inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl Checked for Gemm {
    fn ratios<T: Scalar>(
        call: &Call,
        inputs: &[&Array<T>],
        results: &Results,
    ) -> Result<Vec<Ratios>> {
        let Self([of_a, of_b]) = Self::of(call);
        check::matmul(inputs[0], of_a, inputs[1], of_b, results["c"].typed()?)
    }

    fn judge<T: Scalar>(call: &Call, member: &Member<T>, judge: &mut Judge) {
        let norms = member
            .inputs
            .iter()
            .zip(Self::of(call).0)
            .map(|(a, transpose)| a.clone().used(transpose).norm());
        let overflows = Some(norms.product::<f64>() > T::DTYPE.range().1 / 2.0);
        member.judge_solution(judge, &Rules { overflows, ..member.rules(|a, b| a * b) });
    }
}
