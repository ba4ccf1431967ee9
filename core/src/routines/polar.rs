//! The polar decomposition, from the SVD.

use manymat_shaders::Scalar as Entry;
use manymat_shaders::blocked::Source;

use super::prelude::*;

#[derive(Clone, Debug)]
pub struct Polarise {
    /// Whether U has to be a rotation. The matrices are then real.
    proper: bool,
}

impl Signature for Polarise {
    fn operands(&self) -> Vec<Operand> {
        vec![Operand::input("a"), Operand::output("u"), Operand::output("p"), Operand::STATUS]
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        if self.proper {
            expect_square("a proper rotation", given[0])?;
        }
        Ok(vec![given[0], [given[0][1]; 2]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let (batch, [a, u, p, status]) = (planner.batch, views.of(["a", "u", "p", "status"]));
        if a.is_empty() {
            return planner.zeros(p, status);
        }
        let shapes = [a, u, p].map(|view| view.shape());
        let fused = (a.rows >= a.cols)
            .then(|| manymat_shaders::polar(batch.target, batch.scalar, shapes, self.proper));
        if let Some(kernel) = fused.flatten() {
            return planner.run_kernel(kernel, &all_of(views), &[planner.one_sided_tolerance()]);
        }

        let k = a.rows.min(a.cols);
        let (left, values, right) =
            (planner.matrix(a.rows, k), planner.values(k), planner.matrix(k, a.cols));
        planner.with_scratch_scope(|planner| planner.svd(a, values, Some([left, right]), status));
        planner.multiply(left, right, u);
        if self.proper {
            // The last left vector takes the sign of the determinant.
            let [value, sign, logarithm] = [(); 3].map(|()| planner.matrix(1, 1));
            let (last, signed, unused) =
                (left.cols(k - 1..k), planner.matrix(k, 1), planner.scratch_of(Entry::I32, 1, 1));
            planner.with_scratch_scope(|planner| {
                planner.determinant(u, None, [value, sign, logarithm, unused])
            });
            planner.multiply(last, sign, signed);
            planner.copy(Source::Plain(signed), last);
            planner.multiply(left, right, u);
        }
        let product = planner.matrix(p.rows, p.cols);
        planner.multiply(u.adjoint(), a, product);
        planner.copy(Source::Mirrored(product), p);
    }
}

/// U and P, and whether the SVD has converged.
#[cfg(feature = "cpu")]
pub(super) fn decompose<F: Field>(a: Matrix<F>, proper: bool) -> ([Matrix<F>; 2], bool) {
    use crate::judge::condition::Reference;
    let (scale, is_wide, [m, n]) =
        (a.unit_scale(), a.rows < a.cols, [a.rows.max(a.cols), a.rows.min(a.cols)]);
    let svd = F::svd(
        &crate::cpu::tall_columns(&a.clone().scaled(scale).entries, a.rows, a.cols),
        m,
        n,
        true,
    );
    let [left, right] = [(svd.left, m), (svd.right, n)]
        .map(|(entries, cols)| Matrix { rows: n, cols, entries }.transposed());
    let (left, right) = if is_wide { (right, left) } else { (left, right) };
    let mirrors = proper && Reference::new(&left.times(&right.adjoint())).sign.re() < 0.0;
    let sign = |j: usize| if mirrors && j + 1 == n { -1.0 } else { 1.0 };
    let u = left.with_columns_times(|j| sign(j).into()).times(&right.adjoint());
    let p = right.with_columns_times(|j| (sign(j) * svd.values[j]).into()).times(&right.adjoint());
    (
        [u, Matrix::symmetric(&p.entries, a.cols, crate::Triangle::Lower).scaled(scale.recip())],
        svd.converged,
    )
}

/// How far a matrix is from Hermitian and positive semidefinite, or if `proper` from having at most its least
/// eigenvalue negative, and by no more than the next.
#[cfg(feature = "cpu")]
pub(super) fn departure_from_stretch<F: Field>(p: &Matrix<F>, proper: bool) -> f64 {
    let asymmetry = p.minus(&p.adjoint()).norm();
    if !asymmetry.is_finite() || proper && p.rows < 2 {
        return asymmetry;
    }
    let values = super::hermitian::Spectral::of(p).values;
    asymmetry.max(-values.iter().take(1 + usize::from(proper)).sum::<f64>())
}

/// How far a matrix is from orthonormal, or infinity if it should be a rotation and mirrors.
#[cfg(feature = "cpu")]
pub(super) fn departure_from_rotation<F: Field>(u: &Matrix<F>, proper: bool) -> f64 {
    let mirrors = proper && crate::judge::condition::Reference::new(u).sign.re() < 0.0;
    if mirrors { f64::INFINITY } else { u.departure_from_orthonormal() }
}

impl Dense for Polarise {
    fn lapack_name(&self) -> &'static str {
        "polar"
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        let ([m, n], k) = (inputs[0].shape(), inputs[0].rows.min(inputs[0].cols));
        Work::by_member(inputs, (m * n).saturating_mul(12 * k + 150), k * (k / 8 + 1).min(40))
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let (a, [m, n]) = (inputs[0], inputs[0].shape());
        for_members::<T, 2>(a.batch, 2 * m * n, [m * n, n * n], |index| {
            let (factors, converged) = decompose(matrix::<T>(a, index)?, self.proper);
            Some(Outcome {
                status: i32::from(!converged),
                ..factors.map(|factor| factor.entries).into()
            })
        })
    }
}

impl Declaration for Polarise {
    const INFO: Info = Info {
        name: "polar",
        summary: "Decompose each matrix as U·P, where U is the nearest matrix with orthonormal columns or rows",
        inputs: &[InputKind::Matrices.named("a")],
        options: &[OptionKind::Flag.named(
            "proper",
            "Make U the nearest rotation, of determinant 1; for real square matrices",
        )],
        results: &[
            ResultInfo::new("u", "(…, m, n)", "U"),
            ResultInfo::new(
                "p",
                "(…, n, n)",
                "P, Hermitian and positive semidefinite; with a proper U its least eigenvalue has the sign of A's determinant",
            ),
            ResultInfo::STATUS,
        ],
        cause: Some(Cause::NoConvergence),
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Self { proper: call.has("proper", true) }, inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl ByMember for Polarise {
    /// With p = max(m, n): ‖A − UP‖ / (p‖A‖u), the same for P's departure from its form, and ‖I − UᴴU‖ / (pu),
    /// against a limit of 50.
    fn member_ratios<T: Scalar>(call: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        let proper = call.has("proper", true);
        let (scale, unit) =
            (inputs[0].unit_scale(), unit::<T>(2 * inputs[0].rows.max(inputs[0].cols)));
        let (a, u, p) = (
            inputs[0].clone().scaled(scale),
            found.matrix::<T>("u"),
            found.matrix::<T>("p").scaled(scale),
        );
        let error = larger(a.minus(&u.times(&p)).norm(), departure_from_stretch(&p, proper));
        Ratios {
            residual: ratio(error, a.norm() * unit),
            orthogonality: departure_from_rotation(&u, proper) / unit,
            limit: 50.0,
        }
    }

    fn explains<T: Scalar>(_: &Call, member: &Member<T>, status: i32) -> bool {
        member.length_explains(status)
    }
}

/// The decompositions A = U·P of a batch of m×n matrices.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Polar<T: Scalar> {
    /// Shape `(…, m, n)`, with orthonormal columns, or rows if it is wide, whatever the rank.
    pub u: Tensor<T>,
    /// Shape `(…, n, n)`, exactly Hermitian.
    pub p: Tensor<T>,
    /// Shape `(…)`; see [`failures`](crate::failures). Status 1 means no convergence.
    pub status: Tensor<i32>,
}

impl Context {
    /// The polar decomposition of each matrix of a batch of shape `(…, m, n)`. P is positive semidefinite.
    pub fn polar<'a, T: Scalar>(&self, a: impl Into<Input<'a, T>>) -> Result<Polar<T>> {
        self.polar_of(&self.upload(a)?, false)
    }

    /// The same for square matrices, with the nearest rotation as U. Where A mirrors, P has one negative eigenvalue,
    /// which is the least in magnitude.
    ///
    /// ```
    /// use manymat::{Array, Context};
    ///
    /// let a = Array::new([2, 2], vec![3.0_f32, 0.0, 0.0, -2.0])?;
    /// let rotation = Context::gpu_blocking()?.polar_proper(&a)?.u.read_blocking()?;
    /// assert_eq!(rotation.data(), [1.0, 0.0, 0.0, 1.0]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn polar_proper<'a, T: crate::Real>(&self, a: impl Into<Input<'a, T>>) -> Result<Polar<T>> {
        self.polar_of(&self.upload(a)?, true)
    }

    fn polar_of<T: Scalar>(&self, a: &Tensor<T>, proper: bool) -> Result<Polar<T>> {
        let found = self.call(&Polarise { proper }, &[&a.0])?;
        Ok(Polar { u: found.tensor("u"), p: found.tensor("p"), status: found.tensor("status") })
    }
}
