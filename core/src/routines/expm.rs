//! The matrix exponential, by scaling and squaring. `shared/exponential.wgsl` says how.

use super::prelude::*;

#[derive(Clone, Debug)]
pub struct Expm;

impl Signature for Expm {
    fn operands(&self) -> Vec<Operand> {
        vec![Operand::input("a"), Operand::output("x"), Operand::STATUS]
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        expect_square("expm", given[0]).map(|()| vec![given[0]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let [a, x, status] = views.of(["a", "x", "status"]);
        if a.is_empty() {
            return planner.succeed(status);
        }
        if planner.fits_a_workgroup("expm", a) {
            let kernel = manymat_shaders::expm(
                planner.batch.target,
                planner.batch.scalar,
                a.shape(),
                x.shape(),
            );
            planner.run_kernel(kernel, &all_of(views), &[]);
        }
    }
}

/// Of a finite matrix, which is halved until its norm is under `reach`: at most 1.09.
#[cfg(feature = "cpu")]
fn exponential<F: Field>(a: &Matrix<F>, reach: f64) -> Matrix<F> {
    const DEGREE: usize = 18;
    let (n, scale) = (a.rows, a.unit_scale());
    let squarings =
        ((a.clone().scaled(scale).norm() / reach).log2() - scale.log2()).ceil().max(0.0) as i64;
    let a = Matrix::from_fn(n, n, |i, j| crate::range::shifted(a[[i, j]], -squarings));
    let square = a.times(&a);
    let cube = square.times(&a);
    let over_factorial =
        |k: usize| if k == 0 { 0.0 } else { (1..=k).map(|i| i as f64).product::<f64>().recip() };
    let mut x = cube.clone().scaled(over_factorial(DEGREE));
    for power in (0..DEGREE).step_by(3).rev() {
        if power + 3 < DEGREE {
            x = x.times(&cube);
        }
        let [c0, c1, c2] = [0, 1, 2].map(|k| over_factorial(power + k));
        (x.entries.iter_mut().zip(&a.entries).zip(&square.entries))
            .for_each(|((x, &a), &square)| *x += square * c2 + a * c1);
        (0..n).for_each(|i| x[[i, i]] += c0.into());
    }
    let mut ones = vec![1.0; n];
    for _ in 0..squarings {
        let product = x.times(&x);
        x = Matrix::from_fn(n, n, |i, j| product[[i, j]] + x[[i, j]] * (ones[i] + ones[j]));
        for (i, one) in ones.iter_mut().enumerate() {
            if x[[i, i]].re() < -0.5 {
                x[[i, i]] += std::mem::take(one).into();
            }
        }
    }
    (0..n).for_each(|i| x[[i, i]] += ones[i].into());
    x
}

impl Dense for Expm {
    fn lapack_name(&self) -> &'static str {
        "expm"
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        let n = inputs[0].rows;
        Work::by_member(
            inputs,
            n.saturating_pow(2).saturating_mul(6 * n + 100),
            n.saturating_pow(3) / 4096,
        )
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let (a, len) = (inputs[0], inputs[0].rows.pow(2));
        for_members::<T, 1>(a.batch, 2 * len, [len], |index| {
            Some([exponential(&matrix::<T>(a, index)?, 1.09).entries].into())
        })
    }
}

impl Declaration for Expm {
    const INFO: Info = Info {
        name: "expm",
        summary: "Find the exponential of each square matrix",
        inputs: &[InputKind::Squares.named("a")],
        options: &[],
        results: &[ResultInfo::new("x", "(…, n, n)", "exp(A)"), ResultInfo::STATUS],
        cause: None,
    };

    fn run(context: &Context, _: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Self, inputs)?.into_values())
    }
}

/// The exponential in double precision with more squarings, and how far rounding A in `T` may move it, as two fixed
/// perturbations show.
#[cfg(feature = "cpu")]
fn reference<T: Scalar>(a: &Matrix<T::Wide>) -> (Matrix<T::Wide>, f64) {
    let (n, unit) = (a.rows, unit::<T>(a.rows));
    let (exact, size) = (exponential(a, 0.2), 16.0 * unit * a.norm());
    let scattered = |i: usize, j: usize| {
        (((i * n + j + 1).pow(2) as f64 * std::f64::consts::GOLDEN_RATIO).fract() * 4.0 - 2.0)
            / n as f64
    };
    let moved = |direction: &dyn Fn(usize, usize) -> f64| {
        let near = Matrix::from_fn(n, n, |i, j| a[[i, j]] + (size * direction(i, j)).into());
        if near.norm().is_finite() {
            exponential(&near, 1.09).minus(&exact).norm() / 16.0
        } else {
            f64::INFINITY
        }
    };
    let spread = larger(moved(&scattered), moved(&|i, j| f64::from(i == j)));
    let tolerance = unit * (exact.norm() + least_norm::<T>()) + spread;
    (exact, tolerance)
}

#[cfg(feature = "cpu")]
impl ByMember for Expm {
    /// The distance from a [`reference`], over what rounding explains. Where that has no bound, nothing is measured.
    fn member_ratios<T: Scalar>(_: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        let x = found.matrix::<T>("x");
        if x.norm().is_nan() || crate::range::largest(&inputs[0].entries).is_none() {
            return Ratios::of_residual(f64::NAN);
        }
        let (exact, tolerance) = reference::<T>(&inputs[0]);
        Ratios::of_residual(if tolerance.is_finite() {
            ratio(x.minus(&exact).norm(), tolerance)
        } else {
            0.0
        })
    }

    fn explains<T: Scalar>(_: &Call, member: &Member<T>, status: i32) -> bool {
        let (exact, tolerance) = reference::<T>(&member.inputs[0]);
        let bound = exact.norm() + LIMIT * tolerance;
        status == -2 && (bound.is_nan() || bound > T::DTYPE.range().1 / 4.0)
    }
}

impl Context {
    /// The exponential of each matrix of a batch of shape `(…, n, n)`. Each is scaled and squared as its own norm needs.
    ///
    /// ```
    /// use manymat::{Array, Context};
    ///
    /// let turn = Array::new([2, 2], vec![0.0_f32, -1.0, 1.0, 0.0])?;
    /// let x = Context::gpu_blocking()?.expm(&turn)?.matrices.read_blocking()?;
    /// assert!((x.data()[2] - 1.0_f32.sin()).abs() < 1e-6);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    #[doc(alias = "matrix_exp")]
    pub fn expm<'a, T: Scalar>(&self, a: impl Into<Input<'a, T>>) -> Result<MatrixResult<T>> {
        self.call(&Expm, &[&self.upload(a)?.0]).map(MatrixResult::new)
    }
}
