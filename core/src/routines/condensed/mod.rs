//! The reductions to tridiagonal and to bidiagonal form.

pub(crate) mod check;
#[cfg(feature = "cpu")]
pub mod cpu;
pub(crate) mod device;
mod divide;
pub(crate) mod host;
pub(crate) mod steps;

use steps::Condensed;

use super::prelude::*;
use super::qr::{Chain, Orgqr};
use crate::{QrMode, Triangle};

/// The operands of a reduction that has these τ.
fn operands(taus: &[&'static str], extent: Extent) -> Vec<Operand> {
    let band = [("diagonal", Extent::Diagonal), ("off_diagonal", Extent::OffDiagonal)]
        .map(|(name, extent)| Operand::output(name).of(extent, Entries::Real));
    let taus = taus.iter().map(|name| Operand::output(name).of(extent, Entries::Own));
    [Operand::input("a"), Operand::output("factors")]
        .into_iter()
        .chain(band)
        .chain(taus)
        .chain([Operand::STATUS])
        .collect()
}

/// The band, the factors that are `formed` from each τ, and the status.
fn results(
    context: &Context,
    reduced: &Named<AnyTensor>,
    formed: &[(&str, Orgqr)],
) -> Result<Vec<AnyTensor>> {
    let mut results = reduced.of(["diagonal", "off_diagonal"]).to_vec();
    for (tau, orgqr) in formed {
        results.push(
            context.call(orgqr, &[&reduced["factors"], &reduced[tau]])?.into_values().remove(0),
        );
    }
    Ok([results, vec![reduced["status"].clone()]].concat())
}

/// It reads this triangle.
#[derive(Clone, Debug)]
pub struct Sytrd(pub Triangle);

impl Signature for Sytrd {
    fn operands(&self) -> Vec<Operand> {
        operands(&["tau"], Extent::OffDiagonal)
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        expect_square("the tridiagonal reduction", given[0]).map(|()| vec![given[0]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        // The upper triangle is the lower one with every order reversed.
        let [a, factors, diagonal, off_diagonal, tau, status] = views
            .of(["a", "factors", "diagonal", "off_diagonal", "tau", "status"])
            .map(|view| view.reversed_if(self.0 == Triangle::Upper));
        planner.tridiagonal(a, Condensed { factors, diagonal, off_diagonal, status }, tau);
    }
}

impl Dense for Sytrd {
    fn lapack_name(&self) -> &'static str {
        "sytrd"
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, _: &[Matrices]) -> Option<CpuKernel> {
        Some(CpuKernel::Tridiagonal { upper: self.0 == Triangle::Upper })
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        cpu::tridiagonal::<T>(inputs[0], self.0)
    }
}

impl Declaration for Sytrd {
    const INFO: Info = Info {
        name: "tridiagonal",
        summary: "Reduce each symmetric or Hermitian matrix to Q·T·Qᴴ, where T is real and tridiagonal",
        inputs: &[InputKind::Hermitian.named("a")],
        options: &[
            OptionInfo::UPPER,
            OptionKind::Choice(&["complete", "band"]).named("mode", "T and Q, or T alone"),
        ],
        results: &[
            ResultInfo::new("diagonal", "(…, n)", "The diagonal of T").of(Entries::Real),
            ResultInfo::new("off_diagonal", "(…, n − 1)", "The entries beside it")
                .of(Entries::Real),
            ResultInfo::new("q", "(…, n, n)", "Q").unless_mode("band"),
            ResultInfo::STATUS,
        ],
        cause: None,
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        let q = call
            .has_result("q")
            .then(|| ("tau", Orgqr(Chain::Tridiagonal(call.triangle()), QrMode::Complete)));
        results(context, &context.call(&Self(call.triangle()), inputs)?, q.as_slice())
    }
}

#[cfg(feature = "cpu")]
impl Checked for Sytrd {
    fn ratios<T: Scalar>(
        call: &Call,
        inputs: &[&Array<T>],
        results: &Results,
    ) -> Result<Vec<Ratios>> {
        check::tridiagonal(
            inputs[0],
            call.triangle(),
            results["q"].typed()?,
            results["diagonal"].typed()?,
            results["off_diagonal"].typed()?,
        )
    }

    fn judge<T: Scalar>(_: &Call, member: &Member<T>, judge: &mut Judge) {
        check::judge_two_sided(member, judge);
    }
}

#[derive(Clone, Debug)]
pub struct Gebrd;

impl Signature for Gebrd {
    fn operands(&self) -> Vec<Operand> {
        operands(&["tau_q", "tau_p"], Extent::Diagonal)
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let wide = views["a"].rows < views["a"].cols;
        let [a, factors] = views.of(["a", "factors"]).map(|view| view.adjoint_if(wide));
        let [diagonal, off_diagonal, status] = views.of(["diagonal", "off_diagonal", "status"]);
        let taus = views.of(if wide { ["tau_p", "tau_q"] } else { ["tau_q", "tau_p"] });
        planner.bidiagonal(a, Condensed { factors, diagonal, off_diagonal, status }, taus);
    }
}

impl Dense for Gebrd {
    fn lapack_name(&self) -> &'static str {
        "gebrd"
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, _: &[Matrices]) -> Option<CpuKernel> {
        Some(CpuKernel::Bidiagonal)
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        cpu::bidiagonal::<T>(inputs[0])
    }
}

impl Declaration for Gebrd {
    const INFO: Info = Info {
        name: "bidiagonal",
        summary: "Reduce each matrix to Q·B·Pᴴ, where B is real and upper bidiagonal, or lower if A is wide",
        inputs: &[InputKind::Matrices.named("a")],
        options: &[OptionKind::Choice(&["reduced", "complete", "band"])
            .named("mode", "Q of m×k and Pᴴ of k×n, Q of m×m and Pᴴ of n×n, or B alone")],
        results: &[
            ResultInfo::new("diagonal", "(…, k)", "The diagonal of B").of(Entries::Real),
            ResultInfo::new("off_diagonal", "(…, k − 1)", "The entries beside it")
                .of(Entries::Real),
            ResultInfo::new("q", "(…, m, k)", "Q").unless_mode("band"),
            ResultInfo::new("ph", "(…, k, n)", "Pᴴ").unless_mode("band"),
            ResultInfo::STATUS,
        ],
        cause: None,
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        let formed = [("tau_q", Chain::BidiagonalQ), ("tau_p", Chain::BidiagonalP)]
            .map(|(tau, chain)| (tau, Orgqr(chain, call.mode())));
        results(
            context,
            &context.call(&Self, inputs)?,
            if call.has_result("q") { &formed } else { &[] },
        )
    }
}

#[cfg(feature = "cpu")]
impl Checked for Gebrd {
    fn ratios<T: Scalar>(_: &Call, inputs: &[&Array<T>], results: &Results) -> Result<Vec<Ratios>> {
        check::bidiagonal(
            inputs[0],
            results["q"].typed()?,
            results["diagonal"].typed()?,
            results["off_diagonal"].typed()?,
            results["ph"].typed()?,
        )
    }

    fn judge<T: Scalar>(_: &Call, member: &Member<T>, judge: &mut Judge) {
        check::judge_two_sided(member, judge);
    }
}
