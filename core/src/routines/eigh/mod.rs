//! The symmetric or Hermitian eigenproblem.

pub(crate) mod check;
#[cfg(feature = "cpu")]
pub mod cpu;
pub(crate) mod device;
pub(crate) mod generalized;
pub(crate) mod host;
pub(crate) mod steps;

#[cfg(feature = "cpu")]
mod compare;
#[cfg(feature = "cpu")]
mod jacobi;

use steps::Eigenproblem;

use super::prelude::*;
use crate::{Dtype, EighMethod, EighOptions, Triangle};

#[derive(Clone, Copy, Debug)]
pub struct Syev {
    pub options: EighOptions,
    pub vectors: bool,
    /// Whether it gives the sweeps and the residuals.
    pub statistics: bool,
}

impl Syev {
    fn of(call: &Call) -> Self {
        let options = EighOptions {
            triangle: call.triangle(),
            method: if call.has("method", "jacobi") {
                EighMethod::Jacobi
            } else {
                EighMethod::Auto
            },
            tolerance: call.number("tol"),
            max_sweeps: call.count("max_sweeps"),
        };
        Self { options, vectors: call.has_result("vectors"), statistics: call.has_result("sweeps") }
    }

    /// Those that it gives of the values, the vectors, the sweeps, the residuals and the status.
    pub fn outputs<X>(self, all: impl IntoIterator<Item = X>) -> Vec<X> {
        let wanted = [true, self.vectors, self.statistics, self.statistics, true];
        all.into_iter()
            .zip(wanted)
            .filter_map(|(output, is_wanted)| is_wanted.then_some(output))
            .collect()
    }
}

/// What [`EighOptions`] come to for one type.
#[derive(Clone, Copy, Debug)]
pub struct EighSettings {
    pub triangle: Triangle,
    /// Whether no other method will do.
    pub jacobi: bool,
    pub tolerance: f64,
    pub sweeps: u32,
    /// Whether the sweeps are fewer than the default, which is always enough.
    pub has_few_sweeps: bool,
}

impl EighSettings {
    pub fn new(options: &EighOptions, dtype: Dtype) -> Self {
        Self {
            triangle: options.triangle,
            jacobi: options.needs_jacobi(),
            tolerance: options.tolerance_for(dtype),
            sweeps: options.sweep_limit(),
            has_few_sweeps: options.sweep_limit() < EighOptions::new().sweep_limit(),
        }
    }
}

impl Signature for Syev {
    fn operands(&self) -> Vec<Operand> {
        let outputs = self.outputs([
            Operand::output("values").of(Extent::Diagonal, Entries::Real),
            Operand::output("vectors"),
            Operand::output("sweeps").of(Extent::Single, Entries::U32),
            Operand::output("residuals").of(Extent::Single, Entries::Real),
            Operand::STATUS,
        ]);
        [vec![Operand::input("a")], outputs].concat()
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        expect_square("eigh", given[0]).and(self.options.validate())?;
        Ok(Vec::from_iter(self.vectors.then_some(given[0])))
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        planner.eigh(&Eigenproblem {
            a: views["a"],
            upper: self.options.triangle == Triangle::Upper,
            values: views["values"],
            vectors: views.get("vectors").copied(),
            status: views["status"],
            statistics: self.statistics.then(|| views.of(["sweeps", "residuals"])),
            max_sweeps: self.options.sweep_limit(),
            tolerance: self.options.tolerance_for(planner.real()),
            needs_jacobi: self.options.needs_jacobi(),
        });
    }
}

impl Dense for Syev {
    fn lapack_name(&self) -> &'static str {
        "syev"
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, _: &[Matrices]) -> Option<CpuKernel> {
        let upper = self.options.triangle == Triangle::Upper;
        (!self.options.needs_jacobi()).then_some(CpuKernel::Eigh { upper, vectors: self.vectors })
    }

    /// Jacobi takes about eight sweeps of 2n³ multiplications.
    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        let Matrices { dtype, batch, rows, .. } = inputs[0];
        let (batch, n) = (batch as f64, rows as f64);
        let multiplications = batch * 16.0 * n.powi(3) * if dtype.is_complex() { 4.0 } else { 1.0 };
        let microseconds = 8e-4 * multiplications + 0.1 * batch * n * n;
        Work { multiplications, steps: 8.0 * n, ..Work::on_cpu(dtype, microseconds, batch, 0.0) }
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        Ok(self.outputs(cpu::eigh::<T>(inputs[0], self.vectors, &self.options)?))
    }
}

impl Declaration for Syev {
    const INFO: Info = Info {
        name: "eigh",
        summary: "Diagonalise each symmetric or Hermitian matrix",
        inputs: &[InputKind::Hermitian.named("a")],
        options: &[OptionKind::Choice(&["auto", "jacobi"]).named("method", "The faster method for the size, or Jacobi, which finds small eigenvalues accurately"), OptionInfo::VALUES_ONLY, OptionInfo::UPPER, OptionKind::Number.named("tol", "Use Jacobi, and stop once every |a_pq| ≤ tol·√|a_pp·a_qq|; by default tol is the machine epsilon").loosening(), OptionKind::Count.named("max_sweeps", "Use Jacobi, and give up after so many sweeps: by default 100, and at most 500").loosening()],
        results: &[ResultInfo::new("values", "(…, n)", "The eigenvalues, ascending").of(Entries::Real), ResultInfo::new("vectors", "(…, n, n)", "Column j is the unit eigenvector of value j").unless_values_only(), ResultInfo::new("sweeps", "(…)", "The sweeps that Jacobi took").of(Entries::U32).statistic(), ResultInfo::new("residuals", "(…)", "The largest entry that Jacobi left off the diagonal, over that of A").of(Entries::Real).statistic(), ResultInfo::STATUS],
        cause: Some(Cause::NoConvergence),
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Self::of(call), inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl Checked for Syev {
    fn ratios<T: Scalar>(
        call: &Call,
        inputs: &[&Array<T>],
        results: &Results,
    ) -> Result<Vec<Ratios>> {
        check::eigh(
            inputs[0],
            call.triangle(),
            results["values"].typed()?,
            results["vectors"].typed()?,
        )
    }

    fn judge<T: Scalar>(call: &Call, member: &Member<T>, judge: &mut Judge) {
        compare::judge(
            member,
            judge,
            EighSettings::new(&Self::of(call).options, T::DTYPE).has_few_sweeps,
        );
    }
}
