//! Householder QR.

pub(crate) mod chain;
pub(crate) mod check;
#[cfg(feature = "cpu")]
pub mod cpu;
pub(crate) mod device;
pub(crate) mod host;
pub(crate) mod pivoted;
#[cfg(feature = "cpu")]
pub mod reflectors;
pub(crate) mod steps;

#[cfg(feature = "cpu")]
mod compare;

pub use chain::{Chain, Orgqr, Ormqr};

use super::prelude::*;
use crate::QrMode;

#[derive(Clone, Debug)]
pub struct Geqrf;

impl Signature for Geqrf {
    fn operands(&self) -> Vec<Operand> {
        let tau = Operand::output("tau").of(Extent::Diagonal, Entries::Own);
        vec![Operand::input("a"), Operand::output("factors"), tau, Operand::STATUS]
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        planner.qr(views["a"], views["factors"], views["tau"], views["status"]);
    }
}

impl Dense for Geqrf {
    fn lapack_name(&self) -> &'static str {
        "geqrf"
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, _: &[Matrices]) -> Option<CpuKernel> {
        Some(CpuKernel::Qr)
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        cpu::factor::<T>(inputs[0])
    }
}

/// Copies R out of packed factors.
#[derive(Clone, Debug)]
pub struct FormR(pub QrMode);

impl FormR {
    /// The rows of R, from factors of this shape.
    pub fn rows(&self, factors: [usize; 2]) -> usize {
        self.0.inner_size(factors)
    }
}

impl Signature for FormR {
    fn operands(&self) -> Vec<Operand> {
        vec![Operand::input("factors"), Operand::output("r")]
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        let rows = chain::inner_size(self.0, given[0], given.get(1).map(|r| r[0]), ["r", "rows"])?;
        Ok(vec![[rows, given[0][1]]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        planner.form_r(views["factors"], views["r"]);
    }
}

impl Dense for FormR {
    fn lapack_name(&self) -> &'static str {
        "lacpy"
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        Ok(vec![cpu::form_r::<T>(inputs[0], self.rows(inputs[0].shape()))?])
    }
}

const MODE: OptionInfo = OptionKind::Choice(&["reduced", "complete", "r"])
    .named("mode", "Q of m×k and R of k×n, Q of m×m and R of m×n, or R of k×n alone");
const Q: ResultInfo =
    ResultInfo::new("q", "(…, m, k)", "Q, with orthonormal columns").unless_mode("r");
const R: ResultInfo = ResultInfo::new("r", "(…, k, n)", "R, with zeros below its real diagonal");

/// Puts Q and R, as the call wants them, in the place of the first two outputs: the packed factors and τ.
fn unpack(context: &Context, call: &Call, outputs: Named<AnyTensor>) -> Result<Vec<AnyTensor>> {
    let [factors, tau] = outputs.of(["factors", "tau"]);
    let q = call
        .has_result("q")
        .then(|| context.call(&Orgqr(Chain::Qr, call.mode()), &[&factors, &tau]));
    let q = q.transpose()?.map(|formed| formed["q"].clone());
    let r = context.call(&FormR(call.mode()), &[&factors])?.into_values();
    Ok(q.into_iter().chain(r).chain(outputs.into_values().split_off(2)).collect())
}

impl Declaration for Geqrf {
    const INFO: Info = Info {
        name: "qr",
        summary: "Factor each matrix as Q·R, by Householder reflections",
        inputs: &[InputKind::Matrices.named("a")],
        options: &[MODE],
        results: &[Q, R, ResultInfo::STATUS],
        cause: None,
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        unpack(context, call, context.call(&Self, inputs)?)
    }
}

#[cfg(feature = "cpu")]
impl Checked for Geqrf {
    fn ratios<T: Scalar>(_: &Call, inputs: &[&Array<T>], results: &Results) -> Result<Vec<Ratios>> {
        check::qr(inputs[0], results["q"].typed()?, results["r"].typed()?)
    }

    fn judge<T: Scalar>(_: &Call, member: &Member<T>, judge: &mut Judge) {
        compare::judge(member, judge);
    }
}

pub struct Raw;

impl Declaration for Raw {
    const INFO: Info = Info {
        name: "qr_raw",
        summary: "Factor each matrix as Q·R, and leave Q as reflectors, as LAPACK does",
        inputs: &[InputKind::Matrices.named("a")],
        options: &[],
        results: &[
            ResultInfo::new(
                "factors",
                "(…, m, n)",
                "R, and below it the reflectors' vectors without their leading ones",
            ),
            ResultInfo::new("tau", "(…, k)", "Reflector j is I − τⱼ·v·vᴴ"),
            ResultInfo::STATUS,
        ],
        cause: None,
    };

    fn run(context: &Context, _: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Geqrf, inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl Checked for Raw {
    fn ratios<T: Scalar>(_: &Call, inputs: &[&Array<T>], results: &Results) -> Result<Vec<Ratios>> {
        let (cpu, call) =
            (Context::cpu(), const { crate::registry::Routine::of::<Geqrf>() }.call());
        let packed = ["factors", "tau"].map(|name| Ok((name, cpu.upload_any(&results[name])?)));
        let formed = unpack(&cpu, &call, packed.into_iter().collect::<Result<_>>()?)?;
        check::qr(inputs[0], &formed[0].typed()?.wait()?, &formed[1].typed()?.wait()?)
    }

    fn judge<T: Scalar>(_: &Call, member: &Member<T>, judge: &mut Judge) {
        member.judge_each(judge, |status| member.length_explains(status));
    }
}
