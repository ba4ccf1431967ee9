//! Least squares, and solutions of least norm, at any rank.

pub(crate) mod check;
#[cfg(feature = "cpu")]
pub mod cpu;
pub(crate) mod device;
pub(crate) mod host;
pub(crate) mod steps;
mod tall;

pub mod pseudoinverse;

use steps::Design;

use super::join::UnderIdentity;
use super::prelude::*;
use crate::data::array::split_matrices;
pub use crate::data::options::Cutoff;
use crate::{Dtype, LeastSquaresOptions, Transpose};

#[derive(Clone, Copy, Debug)]
pub struct Gels {
    /// If the matrices are packed factors, with their τ: whether the system is that of A, Aᵀ or Aᴴ.
    pub factors: Option<Transpose>,
    pub options: LeastSquaresOptions,
    /// Whether it gives the ranks, as it always does on the host layer.
    pub ranked: bool,
}

impl Gels {
    /// The equations and the unknowns of a system whose matrices are stored in this shape.
    pub fn shape(self, [rows, cols]: [usize; 2]) -> (usize, usize) {
        self.factors.unwrap_or(Transpose::No).shape(rows, cols)
    }

    /// The planner's form of the matrices `a`, which have entries, and of any τ.
    pub(crate) fn design(self, a: View, tau: Option<View>) -> Design {
        let is_wide = a.rows < a.cols;
        let dtype =
            if a.scalar.real() == manymat_shaders::Scalar::F32 { Dtype::F32 } else { Dtype::F64 };
        // Aᵀ is the adjoint of the conjugates.
        let seen = |view: View| view.conjugated_if(self.factors == Some(Transpose::Yes));
        Design {
            a: seen(a).adjoint_if(is_wide),
            tau: tau.map(seen),
            adjoint: is_wide || self.factors.is_some_and(|transpose| transpose != Transpose::No),
            cutoff: self.options.cutoff(dtype, a.rows as usize, a.cols as usize),
        }
    }

    pub(crate) fn of(call: &Call) -> Self {
        Self {
            factors: None,
            options: LeastSquaresOptions {
                rcond: call.number("rcond"),
                ridge: call.number("ridge").unwrap_or(0.0),
            },
            ranked: true,
        }
    }

    /// With a ridge: what goes above an A of so many columns and above B, and the problem of those.
    pub(crate) fn augmented(self, columns: usize) -> Option<([UnderIdentity; 2], Self)> {
        let above =
            [self.options.ridge.sqrt(), 0.0].map(|factor| UnderIdentity { rows: columns, factor });
        (self.options.ridge > 0.0)
            .then_some((above, Self { options: self.options.ridge(0.0), ..self }))
    }

    /// Back ends take no ridge, and no B without columns, for which A has a rank even so.
    fn call(&self, context: &Context, inputs: &[&AnyTensor]) -> Result<Named<AnyTensor>> {
        self.options.validate()?;
        Context::check_shapes(self, inputs)?;
        if let Some((above, plain)) = self.augmented(split_matrices(inputs[0].shape())?.1[1]) {
            let [a, b] = [0, 1].map(|at| context.call(&above[at], &[inputs[at]]));
            return plain.call(context, &[&a?["both"], &b?["both"]]);
        }
        let (b, matrices) = inputs.split_last().expect("B is last");
        let (dims, [rows, 0]) = split_matrices(b.shape())? else {
            return context.call(self, inputs);
        };
        let column = context.zeros(b.dtype(), [dims, &[rows, 1]].concat())?;
        let mut found = context.call(self, &[matrices, &[&column]].concat())?;
        let shape = found["x"].shape();
        found.insert("x", context.zeros(b.dtype(), [&shape[..shape.len() - 1], &[0]].concat())?);
        Ok(found)
    }
}

impl Signature for Gels {
    fn operands(&self) -> Vec<Operand> {
        let tau =
            self.factors.map(|_| Operand::input("tau").of(Extent::Diagonal, Entries::Own).shared());
        let rank = self.ranked.then_some(Operand::output("rank").of(Extent::Single, Entries::I32));
        let all = [
            Some(Operand::input("a").shared()),
            tau,
            Some(Operand::input("b")),
            Some(Operand::output("x")),
            rank,
        ];
        all.into_iter().flatten().chain([Operand::STATUS]).collect()
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        self.options.validate()?;
        let ((m, n), [rows, cols]) = (self.shape(given[0]), given[1]);
        let [height, width] = given[0];
        ensure!(
            self.factors.is_none() || height >= width,
            Input,
            "the QR of a wide {height}×{width} matrix solves nothing: factor its transpose, or call \
             least_squares"
        );
        ensure!(rows == m, Input, "the system is {m}×{n}, so B needs {m} rows, not {rows}");
        Ok(vec![[n, cols]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let [a, b, x, status] = views.of(["a", "b", "x", "status"]);
        if let Some((above, plain)) = self.augmented(a.cols as usize) {
            let mut views = views.clone();
            for (name, above) in ["a", "b"].into_iter().zip(above) {
                let both = planner.matrix(a.rows + a.cols, views[name].cols);
                above.steps(planner, views[name], both);
                views.insert(name, both);
            }
            return plain.plan(planner, &views);
        }
        let rank = views.get("rank").copied();
        let rank = rank.unwrap_or_else(|| planner.scratch_of(manymat_shaders::Scalar::I32, 1, 1));
        if a.is_empty() {
            planner.zeros(x, rank);
            return planner.succeed(status);
        }
        planner.least_squares(self.design(a, views.get("tau").copied()), [b, x], [rank, status]);
    }
}

impl Dense for Gels {
    fn lapack_name(&self) -> &'static str {
        "gels"
    }

    #[cfg(all(feature = "cpu", not(target_arch = "wasm32")))]
    fn without_f64(
        &self,
        context: &Context,
        inputs: &[&AnyTensor],
    ) -> Option<Result<Named<AnyTensor>>> {
        use crate::routines::refine::{Problem, refine};
        (self.factors.is_none() && self.options.rcond.is_none()).then(|| {
            refine(context, Problem::LeastSquares, inputs, &|cpu, left| cpu.call(self, left))
        })
    }

    fn is_zero(&self, inputs: &[[usize; 2]]) -> bool {
        inputs[0].contains(&0)
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, inputs: &[Matrices]) -> Option<CpuKernel> {
        let rank = match self.options.cutoff(inputs[0].dtype, inputs[0].rows, inputs[0].cols) {
            Cutoff::Distance(distance) => manymat_cpu::Rank::Distance(distance),
            Cutoff::SingularValues(_) if self.factors.is_some() => return None,
            Cutoff::SingularValues(rcond) => manymat_cpu::Rank::SingularValues(rcond),
        };
        Some(CpuKernel::LeastSquares { factors: self.factors.map(Into::into), rank })
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let tau = self.factors.map(|_| inputs[1].data);
        cpu::solve::<T>(
            inputs[0],
            cpu::Fit { factors: tau.zip(self.factors), options: self.options },
            inputs[inputs.len() - 1],
        )
    }
}

impl Declaration for Gels {
    const INFO: Info = Info {
        name: "lstsq",
        summary: "Find the X of least norm that minimises each ‖A·X − B‖",
        inputs: &[InputKind::Matrices.named("a"), InputKind::Sides.named("b")],
        options: &[OptionKind::Number.named("rcond", "Take singular values of up to this share of the largest for zero, as numpy does; by default the rank does not depend on the units of the columns"), OptionKind::Number.named("ridge", "Minimise ‖A·X − B‖² + λ·‖X‖² for this λ, as the problem of √λ·I over A")],
        results: &[ResultInfo::new("x", "(…, n, p)", "X"), ResultInfo::new("rank", "(…)", "The rank that A was taken to have; a low one is no failure").of(Entries::I32), ResultInfo::STATUS],
        cause: Some(Cause::NoConvergence),
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(Self::of(call).call(context, inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl Checked for Gels {
    fn ratios<T: Scalar>(
        call: &Call,
        inputs: &[&Array<T>],
        results: &Results,
    ) -> Result<Vec<Ratios>> {
        check::least_squares_with(
            inputs[0],
            inputs[1],
            &Self::of(call).options,
            results["x"].typed()?,
            results["rank"].typed()?,
        )
    }
}
