//! The primitive of every square system.

use manymat_shaders::Factors;

use crate::routines::prelude::*;
#[cfg(feature = "cpu")]
use crate::routines::substitution::cpu::Form;
use crate::routines::substitution::steps::Solution;
use crate::{Transpose, Triangle, TriangularOptions};

/// What the matrices of a system hold, and so how it is solved. Results and statuses are those of
/// the [`Context`](crate::Context) methods that each names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum System {
    /// Square matrices, as for [`solve`](crate::Context::solve).
    #[doc(alias = "gesv")]
    General,
    /// One triangle of positive definite ones, as for [`solve_spd`](crate::Context::solve_spd).
    #[doc(alias = "posv")]
    PositiveDefinite(Triangle),
    /// Matrices of any shape, as for [`least_squares`](crate::Context::least_squares).
    /// [`Gpu::plan_least_squares`](crate::Gpu::plan_least_squares) also takes options, and gives the ranks.
    #[doc(alias = "gels")]
    LeastSquares,
    /// Triangles, as for [`solve_triangular`](crate::Context::solve_triangular).
    #[doc(alias = "trsm")]
    Triangular(TriangularOptions),
    /// The factors of [`Gpu::plan_cholesky`](crate::Gpu::plan_cholesky).
    #[doc(alias = "potrs")]
    Cholesky(Triangle),
    /// The factors of [`Gpu::plan_lu`](crate::Gpu::plan_lu), with their pivots beside them. A pivot that is out of range
    /// counts as the last row.
    #[doc(alias = "getrs")]
    Lu(Transpose),
    /// The factors of [`Gpu::plan_qr`](crate::Gpu::plan_qr), with their τ beside them, as for [`Qr::solve`](crate::Qr::solve).
    Qr(Transpose),
}

#[derive(Clone, Copy, Debug)]
pub struct Gesv {
    /// It does not go through QR.
    pub system: System,
    /// Whether there is no B, and the right-hand sides are the identity.
    pub inverts: bool,
}

impl Gesv {
    /// The form of its matrices on the host, from the pivots if it has any.
    #[cfg(feature = "cpu")]
    pub fn form(self, pivots: Option<&Data>) -> Form<'_> {
        match (self.system, pivots) {
            (System::PositiveDefinite(triangle), _) => Form::PositiveDefinite(triangle),
            (System::Cholesky(triangle), _) => Form::Cholesky(triangle),
            (System::Triangular(options), _) => Form::Triangular(options),
            (System::Lu(transpose), Some(pivots)) => Form::Lu { pivots, transpose },
            _ => Form::General,
        }
    }

    /// Its pivots and its B among the inputs, as far as it has them.
    pub fn split<X: Copy>(self, inputs: &[X]) -> [Option<X>; 2] {
        [
            matches!(self.system, System::Lu(_)).then(|| inputs[1]),
            (!self.inverts).then(|| inputs[inputs.len() - 1]),
        ]
    }
}

impl Signature for Gesv {
    fn operands(&self) -> Vec<Operand> {
        let pivots = Operand::input("pivots").of(Extent::Diagonal, Entries::I32).shared();
        let [pivots, b] = self.split(&[pivots, pivots, Operand::input("b")]);
        let inputs = [Operand::input("a").shared()].into_iter().chain(pivots).chain(b);
        inputs.chain([Operand::output("x"), Operand::STATUS]).collect()
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        expect_square(if self.inverts { "the inverse" } else { "a solve" }, given[0])?;
        let ([n, _], [rows, cols]) = (given[0], given[usize::from(!self.inverts)]);
        ensure!(rows == n, Input, "the system is {n}×{n}, so B needs {n} rows, not {rows}");
        Ok(vec![[n, cols]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let transpose = match self.system {
            System::Lu(transpose) => transpose,
            System::Triangular(options) => options.transpose,
            _ => Transpose::No,
        };
        // Aᴴ is the transpose of the conjugates.
        let (a, transposed) = (
            views["a"].conjugated_if(transpose == Transpose::Conjugate),
            transpose != Transpose::No,
        );
        let solution =
            Solution { b: views.get("b").copied(), x: views["x"], status: views["status"] };
        let is_upper = |triangle| triangle == Triangle::Upper;
        let factors = match self.system {
            _ if solution.x.is_empty() => return planner.succeed(solution.status),
            System::PositiveDefinite(triangle) => {
                return planner.solve_positive_definite(a, is_upper(triangle), solution);
            }
            System::Triangular(TriangularOptions { triangle, unit_diagonal: unit, .. }) => {
                Factors::Triangle { upper: is_upper(triangle), transposed, unit }
            }
            System::Cholesky(triangle) => Factors::Cholesky { upper: is_upper(triangle) },
            System::Lu(_) => Factors::Lu { transposed },
            _ => return planner.solve_general(a, solution),
        };
        planner.solve(a, views.get("pivots").copied(), factors, solution);
    }
}

impl Dense for Gesv {
    fn lapack_name(&self) -> &'static str {
        match self.system {
            _ if self.inverts => "getri",
            System::PositiveDefinite(_) => "posv",
            System::Triangular(_) => "trsm",
            System::Cholesky(_) => "potrs",
            System::Lu(_) => "getrs",
            _ => "gesv",
        }
    }

    #[cfg(all(feature = "cpu", not(target_arch = "wasm32")))]
    fn without_f64(
        &self,
        context: &Context,
        inputs: &[&AnyTensor],
    ) -> Option<Result<Named<AnyTensor>>> {
        use crate::routines::refine::{Problem, refine};
        (self.system == System::General)
            .then(|| refine(context, Problem::Square, inputs, &|cpu, left| cpu.call(self, left)))
    }

    fn is_zero(&self, inputs: &[[usize; 2]]) -> bool {
        !self.inverts && inputs[1].contains(&0)
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, _: &[Matrices]) -> Option<CpuKernel> {
        use crate::Triangle::Upper;
        use manymat_cpu::Form;
        let form = match self.system {
            System::PositiveDefinite(triangle) => Form::Definite { upper: triangle == Upper },
            System::Cholesky(triangle) => Form::Cholesky { upper: triangle == Upper },
            System::Lu(transpose) => Form::Lu(transpose.into()),
            System::Triangular(TriangularOptions { triangle, transpose, unit_diagonal }) => {
                Form::Triangular {
                    upper: triangle == Upper,
                    order: transpose.into(),
                    unit: unit_diagonal,
                }
            }
            _ => Form::General,
        };
        Some(CpuKernel::Solve { form, inverts: self.inverts })
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let [pivots, b] = self.split(inputs);
        super::cpu::solve::<T>(inputs[0], self.form(pivots.map(|pivots| pivots.data)), b)
    }
}
