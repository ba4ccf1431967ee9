//! The eigenproblem of general matrices, and their Schur form.

#[cfg(feature = "cpu")]
mod check;
pub(crate) mod host;
#[cfg(feature = "cpu")]
mod schur;
#[cfg(feature = "cpu")]
mod vectors;

use manymat_shaders::{self as shaders, Wanted};

use super::prelude::*;

#[derive(Clone, Debug)]
pub struct Geev(pub Wanted);

impl Geev {
    fn routine(&self) -> &'static str {
        if self.0 == Wanted::Schur { "schur" } else { "eig" }
    }
}

impl Signature for Geev {
    fn operands(&self) -> Vec<Operand> {
        let outputs = self.0.names().iter().map(|&name| match name {
            "values" => Operand::output(name).of(Extent::Diagonal, Entries::Complex),
            "vectors" => Operand::output(name).of(Extent::Matrix, Entries::Complex),
            _ => Operand::output(name),
        });
        [Operand::input("a")].into_iter().chain(outputs).chain([Operand::STATUS]).collect()
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        expect_square(self.routine(), given[0])?;
        Ok(self.0.names().iter().filter(|&&name| name != "values").map(|_| given[0]).collect())
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let a = views["a"];
        if a.is_empty() {
            return planner.succeed(views["status"]);
        }
        if planner.fits_a_workgroup(self.routine(), a) {
            let outputs = Vec::from_iter(self.0.names().iter().map(|&name| views[name].shape()));
            let kernel = shaders::eig(
                planner.batch.target,
                planner.batch.scalar,
                self.0,
                a.shape(),
                &outputs,
            );
            planner.run_kernel(kernel, &all_of(views), &[]);
        }
    }
}

impl Dense for Geev {
    fn lapack_name(&self) -> &'static str {
        if self.0 == Wanted::Schur { "gees" } else { "geev" }
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        let n = inputs[0].rows;
        let work = Work::by_member(
            inputs,
            n.saturating_pow(2).saturating_mul(20 * n + 200),
            n.saturating_pow(2) / 2,
        );
        Work { multiplications: 8.0 * work.multiplications, ..work }
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let (a, n) = (inputs[0], inputs[0].rows);
        let lens = match self.0 {
            Wanted::Values => [Len::Complexes(n), Len::Complexes(0)],
            Wanted::Vectors => [Len::Complexes(n), Len::Complexes(n * n)],
            Wanted::Schur => [Len::Scalars(n * n); 2],
        };
        let mut outputs = for_members::<T, 2>(a.batch, n * n, lens, |index| {
            let a = matrix::<T>(a, index)?;
            let (mut outputs, converged) = match self.0 {
                Wanted::Values => {
                    let form = schur::Form::new(a, self.0, true);
                    ([into_parts(form.values()), Vec::new()], form.converged)
                }
                Wanted::Vectors => {
                    let (pairs, converged) = vectors::eigenpairs(&a);
                    (pairs.map(into_parts), converged)
                }
                Wanted::Schur => {
                    let form = schur::Form::new(a, self.0, false);
                    ([form.t().entries, form.z.entries].map(into_parts), form.converged)
                }
            };
            outputs.iter_mut().filter(|_| !converged).for_each(|output| output.fill(f64::NAN));
            Some(Outcome { status: i32::from(!converged), ..outputs.into() })
        })?;
        outputs.drain(self.0.names().len()..2);
        Ok(outputs)
    }
}

pub struct Eig;

impl Declaration for Eig {
    const INFO: Info = Info {
        name: "eig",
        summary: "Find the eigenvalues and the eigenvectors of each square matrix",
        inputs: &[InputKind::Squares.named("a")],
        options: &[OptionInfo::VALUES_ONLY],
        results: &[
            ResultInfo::new("values", "(…, n)", "The eigenvalues, complex and in no order, except that a real matrix's pairs stand together").of(Entries::Complex),
            ResultInfo::new("vectors", "(…, n, n)", "Column j is the unit eigenvector of value j, complex, with its largest entry positive").of(Entries::Complex).unless_values_only(),
            ResultInfo::STATUS,
        ],
        cause: Some(Cause::NoConvergence),
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        let wanted = if call.has_result("vectors") { Wanted::Vectors } else { Wanted::Values };
        Ok(context.call(&Geev(wanted), inputs)?.into_values())
    }
}

pub struct Schur;

impl Declaration for Schur {
    const INFO: Info = Info {
        name: "schur",
        summary: "Decompose each square matrix as Z·T·Zᴴ, with its eigenvalues on the diagonal of T",
        inputs: &[InputKind::Squares.named("a")],
        options: &[],
        results: &[
            ResultInfo::new(
                "t",
                "(…, n, n)",
                "T, upper triangular but for a 2×2 block for each complex pair of a real matrix",
            ),
            ResultInfo::new("z", "(…, n, n)", "Z, with orthonormal columns"),
            ResultInfo::STATUS,
        ],
        cause: Some(Cause::NoConvergence),
    };

    fn run(context: &Context, _: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Geev(Wanted::Schur), inputs)?.into_values())
    }
}
