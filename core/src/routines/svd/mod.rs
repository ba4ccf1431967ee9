//! The singular value decomposition.

pub(crate) mod check;
#[cfg(feature = "cpu")]
pub mod cpu;
pub(crate) mod device;
mod full;
pub(crate) mod host;
pub(crate) mod steps;

#[cfg(feature = "cpu")]
mod compare;

use super::prelude::*;

#[derive(Clone, Copy, Debug)]
pub struct Gesvd {
    pub vectors: bool,
}

impl Gesvd {
    /// Those that it gives of U, the values, Vᴴ and the status.
    pub fn outputs<X>(self, all: impl IntoIterator<Item = X>) -> Vec<X> {
        let wanted = all.into_iter().zip([self.vectors, true, self.vectors, true]);
        wanted.filter_map(|(output, is_wanted)| is_wanted.then_some(output)).collect()
    }
}

impl Signature for Gesvd {
    fn operands(&self) -> Vec<Operand> {
        let values = Operand::output("values").of(Extent::Diagonal, Entries::Real);
        let outputs =
            self.outputs([Operand::output("u"), values, Operand::output("vh"), Operand::STATUS]);
        [vec![Operand::input("a")], outputs].concat()
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        let [m, n] = given[0];
        Ok(if self.vectors { vec![[m, m.min(n)], [m.min(n), n]] } else { Vec::new() })
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        planner.svd(
            views["a"],
            views["values"],
            self.vectors.then(|| views.of(["u", "vh"])),
            views["status"],
        );
    }
}

impl Dense for Gesvd {
    fn lapack_name(&self) -> &'static str {
        "gesvd"
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, _: &[Matrices]) -> Option<CpuKernel> {
        Some(CpuKernel::Svd { vectors: self.vectors })
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        Ok(self.outputs(cpu::svd::<T>(inputs[0], self.vectors)?))
    }
}

impl Declaration for Gesvd {
    const INFO: Info = Info {
        name: "svd",
        summary: "Decompose each matrix as U·Σ·Vᴴ",
        inputs: &[InputKind::Matrices.named("a")],
        options: &[
            OptionInfo::VALUES_ONLY,
            OptionKind::Flag
                .named("full", "Complete U to m×m and Vᴴ to n×n, with bases of the null spaces"),
        ],
        results: &[
            ResultInfo::new("u", "(…, m, k)", "Column j is the left vector of value j")
                .unless_values_only(),
            ResultInfo::new("s", "(…, k)", "The singular values, descending").of(Entries::Real),
            ResultInfo::new(
                "vh",
                "(…, k, n)",
                "Row j is the conjugate of the right vector of value j",
            )
            .unless_values_only(),
            ResultInfo::STATUS,
        ],
        cause: Some(Cause::NoConvergence),
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        let found = context.call(&Self { vectors: call.has_result("u") }, inputs)?;
        Ok(if call.has("full", true) { full::completed(context, found)? } else { found }
            .into_values())
    }
}

#[cfg(feature = "cpu")]
impl Checked for Gesvd {
    fn ratios<T: Scalar>(_: &Call, inputs: &[&Array<T>], results: &Results) -> Result<Vec<Ratios>> {
        check::svd(inputs[0], results["u"].typed()?, results["s"].typed()?, results["vh"].typed()?)
    }

    fn judge<T: Scalar>(_: &Call, member: &Member<T>, judge: &mut Judge) {
        compare::judge(member, judge);
    }
}
