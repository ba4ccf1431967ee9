//! The pseudoinverse, from the SVD of a tiny matrix, or else from that of the triangle of a QR.

use manymat_shaders::blocked::Band;

use super::least_squares::{Cutoff, Gels};
use super::prelude::*;
use crate::exec::wgpu::{Gpu, Plan};
use crate::plan::Groups;
use crate::{LeastSquares, LeastSquaresOptions};

/// A⁺ is the X of least norm for A·X = I. A tall A is transposed first, so that I is small.
#[derive(Clone, Debug)]
pub struct Pinv(pub LeastSquaresOptions);

/// The rank always follows the singular values, as Penrose's conditions ask.
fn rcond(cutoff: Cutoff) -> f64 {
    let (Cutoff::Distance(rcond) | Cutoff::SingularValues(rcond)) = cutoff;
    rcond
}

impl Pinv {
    #[cfg(feature = "cpu")]
    fn options<T: Scalar>(&self, [m, n]: [usize; 2]) -> LeastSquaresOptions {
        self.0.rcond(rcond(self.0.cutoff(T::DTYPE, m, n)))
    }

    fn of(call: &Call) -> Self {
        Self(LeastSquaresOptions { rcond: call.number("rcond"), ridge: 0.0 })
    }
}

impl Signature for Pinv {
    fn operands(&self) -> Vec<Operand> {
        let rank = Operand::output("rank").of(Extent::Single, Entries::I32);
        vec![Operand::input("a"), Operand::output("x"), rank, Operand::STATUS]
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        ensure!(self.0.ridge == 0.0, Input, "pinv takes no ridge: call least_squares_with");
        self.0.validate().map(|()| vec![[given[0][1], given[0][0]]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let [a, x, rank, status] = views.of(["a", "x", "rank", "status"]);
        if a.is_empty() {
            planner.zeros(x, rank);
            return planner.succeed(status);
        }
        let (batch, [tall, of_tall]) =
            (planner.batch, [a, x].map(|view| view.transposed_if(a.rows < a.cols)));
        if let Some(kernel) =
            manymat_shaders::pinv(batch.target, batch.scalar, tall.shape(), of_tall.shape())
        {
            let cutoff = rcond(self.0.cutoff(planner.real(), a.rows as usize, a.cols as usize));
            let ([low, high], views) = (
                batch.scalar.words_of(cutoff),
                [("a", tall), ("x", of_tall), ("rank", rank), ("status", status)],
            );
            let params = [planner.one_sided_tolerance(), low, high];
            return planner.run_kernel(
                kernel,
                &views.map(|(name, view)| (name, Some(view))),
                &params,
            );
        }
        let [a, x] = [a, x].map(|view| view.transposed_if(a.rows > a.cols));
        let (identity, state) = (planner.matrix(a.rows, a.rows), planner.state(0));
        planner.fill(identity, Band::ALL, state);
        let mut design = Gels { factors: None, options: self.0, ranked: true }.design(a, None);
        design.cutoff = Cutoff::SingularValues(rcond(design.cutoff));
        planner.least_squares(design, [identity, x], [rank, status]);
    }
}

impl Dense for Pinv {
    fn lapack_name(&self) -> &'static str {
        "pinv"
    }

    fn is_zero(&self, inputs: &[[usize; 2]]) -> bool {
        inputs[0].contains(&0)
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, inputs: &[Matrices]) -> Option<CpuKernel> {
        let rcond = rcond(self.0.cutoff(inputs[0].dtype, inputs[0].rows, inputs[0].cols));
        Some(CpuKernel::Pseudoinverse { rcond })
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        use super::least_squares::cpu::{Design, Fit};

        let (a, [m, n]) = (inputs[0], inputs[0].shape());
        let fit = Fit { factors: None, options: self.options::<T>([m, n]) };
        for_counted_members::<T, 1>(a.batch, 2 * m * n, [m * n], Some(1), |index| {
            let design = Design::new::<T>(a, fit, index)?;
            let identity = Matrix::identity(m.min(n)).entries;
            // The columns of A⁺, or if A is tall those of its adjoint.
            let columns = if m == n { design.fit(identity) } else { design.least_norm(&identity) };
            let x = Matrix { rows: m.min(n), cols: m.max(n), entries: columns };
            let x = if m <= n { x.transposed() } else { x.adjoint().transposed() };
            Some(Outcome { counts: vec![design.rank()], ..[x.entries].into() })
        })
    }
}

impl Declaration for Pinv {
    const INFO: Info = Info {
        name: "pinv",
        summary: "Find the pseudoinverse of each matrix",
        inputs: &[InputKind::Matrices.named("a")],
        options: &[OptionKind::Number.named(
            "rcond",
            "Take singular values of up to this share of the largest for zero; by default a few \
             rounding errors",
        )],
        results: &[
            ResultInfo::new("pinv", "(…, n, m)", "A⁺"),
            ResultInfo::new("rank", "(…)", "How many singular values counted").of(Entries::I32),
            ResultInfo::STATUS,
        ],
        cause: Some(Cause::NoConvergence),
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Self::of(call), inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl Checked for Pinv {
    fn ratios<T: Scalar>(
        call: &Call,
        inputs: &[&Array<T>],
        results: &Results,
    ) -> Result<Vec<Ratios>> {
        use super::least_squares::check;
        use crate::judge::ratios::{expect_shape, for_members, split};

        let (a, x, rank) = (inputs[0], results["pinv"].typed()?, results["rank"].typed::<i32>()?);
        let (dims, m, n) = split(a, "A")?;
        expect_shape(x, "A⁺", dims, &[n, m])?;
        expect_shape(rank, "the rank", dims, &[])?;
        let options = Self::of(call).options::<T>([m, n]);
        check::probe([a, a, x])?;
        for_members(dims, &[a, x], |index| {
            let [a, x] = [Matrix::member(a, index, m, n), Matrix::member(x, index, n, m)]
                .map(|matrix| if m > n { matrix.transposed() } else { matrix });
            let system = [a, Matrix::identity(m.min(n)), x];
            check::judge::<T>(system, &options, Some(rank.data()[index]))
        })
    }
}

impl Context {
    /// The pseudoinverses `(…, n, m)` of matrices `(…, m, n)`, and their ranks. Singular values of up to
    /// `rcond` times the largest count as zero; by default that share is the distance of
    /// [`LeastSquaresOptions::new`].
    pub fn pinv<'a, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        options: &LeastSquaresOptions,
    ) -> Result<LeastSquares<T>> {
        self.call(&Pinv(*options), &[&self.upload(a)?.0]).map(LeastSquares::new)
    }
}

impl Gpu {
    /// Plans [`Context::pinv`]. The plan's buffers are `a`, `x`, and the ranks and the statuses (one `i32`
    /// a member each).
    pub fn plan_pinv<T: Scalar>(
        &self,
        a: impl Groups,
        x: impl Groups,
        options: &LeastSquaresOptions,
    ) -> Result<Plan> {
        self.plan::<T>(&Pinv(*options), &[a.as_ref(), x.as_ref()])
    }
}
