//! Functions of Hermitian matrices: V·f(Λ)·Vᴴ, from their eigenvalues and eigenvectors.

use manymat_shaders::{Function, Scalar as Entry};

use super::prelude::*;

#[derive(Clone, Debug)]
struct Apply(Function);

impl Signature for Apply {
    fn operands(&self) -> Vec<Operand> {
        vec![Operand::input("a"), Operand::output("x"), Operand::STATUS]
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        let exponent = self.0.number();
        ensure!(
            exponent.abs() <= 1e6,
            Input,
            "the exponent must be from −10⁶ to 10⁶, not {exponent}"
        );
        expect_square(self.lapack_name(), given[0]).map(|()| vec![given[0]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let (batch, [a, x, status]) = (planner.batch, views.of(["a", "x", "status"]));
        if a.is_empty() {
            return planner.succeed(status);
        }
        if let Some(kernel) = manymat_shaders::hermitian_function(
            batch.target,
            batch.scalar,
            self.0,
            a.shape(),
            x.shape(),
        ) {
            let params = [planner.jacobi_params(), batch.scalar.words_of(self.0.number())].concat();
            return planner.run_kernel(kernel, &all_of(views), &params);
        }
        let [vectors, weighted] = [(); 2].map(|()| planner.matrix(a.rows, a.cols));
        let (values, converged, state) =
            (planner.values(a.rows), planner.scratch_of(Entry::I32, 1, 1), planner.state(0));
        planner.plain_eigh(a, values, Some(vectors), converged);
        planner.run(|batch| batch.weigh_vectors(self.0, [a, values, vectors], weighted, state));
        planner.multiply(weighted, vectors.adjoint(), x);
        planner.run(|batch| batch.status(state, Some(converged), status));
    }
}

/// The eigenvalues and the eigenvectors of the lower triangle of a finite matrix, in double precision.
#[cfg(feature = "cpu")]
pub(crate) struct Spectral<F> {
    pub values: Vec<f64>,
    vectors: Matrix<F>,
    converged: bool,
}

#[cfg(feature = "cpu")]
impl<F: Field> Spectral<F> {
    pub fn of(a: &Matrix<F>) -> Self {
        let (n, scale) = (a.rows, a.unit_scale());
        if n == 0 {
            return Self { values: Vec::new(), vectors: a.clone(), converged: true };
        }
        let whole = Matrix::symmetric(&a.entries, n, crate::Triangle::Lower).scaled(scale);
        let found = F::eigh(&whole.transposed().entries, n, true);
        let vectors = Matrix { rows: n, cols: n, entries: found.left }.transposed();
        Self {
            values: found.values.iter().map(|value| value / scale).collect(),
            vectors,
            converged: found.converged,
        }
    }

    fn norm(&self) -> f64 {
        self.values.iter().fold(0.0, |most, value| value.abs().max(most))
    }

    /// How negative rounding in `T` may make an eigenvalue, as `shared/scalar_function.wgsl` has it.
    fn noise<T: Scalar>(&self) -> f64 {
        8.0 * self.values.len() as f64 * T::DTYPE.epsilon() * self.norm()
    }

    /// The difference between the triangles of the whole matrix, over what is taken for Hermitian.
    fn asymmetry<T: Scalar>(&self, a: &Matrix<F>) -> f64 {
        ratio(a.minus(&a.adjoint()).largest(), 2.0 * self.noise::<T>())
    }

    fn with_values(&self, values: &[f64]) -> Matrix<F> {
        let x =
            self.vectors.with_columns_times(|j| values[j].into()).times(&self.vectors.adjoint());
        Matrix::symmetric(&x.entries, x.rows, crate::Triangle::Lower)
    }
}

#[cfg(feature = "cpu")]
impl Apply {
    /// The function of an eigenvalue, if it has one. Down to −`noise` that counts as zero.
    fn image(&self, x: f64, noise: f64) -> Option<f64> {
        let rooted = (x >= -noise).then_some(x.max(0.0));
        match self.0 {
            Function::Sqrt => rooted.map(f64::sqrt),
            Function::Log => (x > 0.0).then(|| x.ln()),
            Function::Exp => Some(x.exp()),
            Function::Power(p) => if p.fract() == 0.0 { Some(x) } else { rooted }
                .filter(|&x| x != 0.0 || p >= 0.0)
                .map(|x| x.powf(p)),
        }
    }

    /// The largest entry of X − V·f(Λ)·Vᴴ, over nu‖f(Λ)‖ and what a change of nu‖A‖ in an eigenvalue makes of f. If such
    /// a change could reach a pole nothing is measured, and if X should not exist the residual is infinite.
    fn ratios<T: Scalar>(&self, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        let (a, x) = (&inputs[0], found.matrix::<T>("x"));
        if crate::range::largest(&a.entries).is_none() || x.norm().is_nan() {
            return Ratios::of_residual(f64::NAN);
        }
        let (spectral, unit) = (Spectral::of(a), unit::<T>(2 * a.rows));
        let (noise, change) = (4.0 * spectral.noise::<T>(), unit * spectral.norm());
        if spectral.asymmetry::<T>(a) > 2.0
            || spectral.values.iter().any(|&value| self.image(value + noise, 0.0).is_none())
        {
            return Ratios::of_residual(f64::INFINITY);
        }
        if self.has_pole() && spectral.values.iter().any(|value| value.abs() <= noise) {
            return Ratios::of_residual(0.0);
        }
        let image = |value: f64| self.image(value, f64::INFINITY).unwrap_or(f64::NAN);
        let images = Vec::from_iter(spectral.values.iter().map(|&value| image(value)));
        let tolerance = spectral.values.iter().zip(&images).fold(0.0, |most: f64, (value, own)| {
            most.max(
                (image(value + change) - image(value - change)).abs()
                    + unit * (own.abs() + least_norm::<T>()),
            )
        });
        Ratios::of_residual(ratio(x.minus(&spectral.with_values(&images)).largest(), tolerance))
    }

    fn has_pole(&self) -> bool {
        self.image(0.0, 0.0).is_none()
    }

    fn explains<T: Scalar>(&self, member: &Member<T>, status: i32) -> bool {
        let spectral = Spectral::of(&member.inputs[0]);
        let noise = spectral.noise::<T>();
        let near = spectral.values.iter().flat_map(|&value| [value - noise, value + noise]);
        let mut images = near.map(|value| self.image(value, noise));
        match status {
            2 => spectral.asymmetry::<T>(&member.inputs[0]) > 0.5,
            3 => {
                images.any(|image| image.is_none())
                    || self.has_pole() && spectral.values.iter().any(|value| value.abs() <= noise)
            }
            _ => {
                status == -2
                    && images
                        .flatten()
                        .chain([spectral.norm()])
                        .any(|size| size.abs() > T::DTYPE.range().1 / 4.0)
            }
        }
    }
}

impl Dense for Apply {
    fn lapack_name(&self) -> &'static str {
        match self.0 {
            Function::Sqrt => "sqrtm",
            Function::Log => "logm",
            Function::Exp => "expm",
            Function::Power(_) => "powm",
        }
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        let n = inputs[0].rows;
        Work::by_member(
            inputs,
            n.saturating_pow(2).saturating_mul(6 * n + 100),
            n * (n / 8 + 1).min(40),
        )
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let (a, len) = (inputs[0], inputs[0].rows.pow(2));
        for_members::<T, 1>(a.batch, 2 * len, [len], |index| {
            let a = matrix::<T>(a, index)?;
            let spectral = Spectral::of(&a);
            let images =
                spectral.values.iter().map(|&value| self.image(value, spectral.noise::<T>()));
            let status = match images.collect::<Option<Vec<_>>>() {
                _ if !spectral.converged => 1,
                _ if spectral.asymmetry::<T>(&a) > 1.0 => 2,
                Some(images) => return Some([spectral.with_values(&images).entries].into()),
                None => 3,
            };
            Some(Outcome { status, ..[vec![T::Wide::NAN; len]].into() })
        })
    }
}

macro_rules! declare {
    ($type:ident, $name:literal, $summary:literal, $result:literal, $options:expr, $function:expr) => {
        pub struct $type;

        impl $type {
            fn primitive(call: &Call) -> Apply {
                let function: fn(&Call) -> Function = $function;
                Apply(function(call))
            }
        }

        impl Declaration for $type {
            const INFO: Info = Info {
                name: $name,
                summary: $summary,
                inputs: &[InputKind::WholeHermitian.named("a")],
                options: $options,
                results: &[ResultInfo::new("x", "(…, n, n)", $result), ResultInfo::STATUS],
                cause: Some(Cause::Domain),
            };

            fn run(
                context: &Context,
                call: &Call,
                inputs: &[&AnyTensor],
            ) -> Result<Vec<AnyTensor>> {
                Ok(context.call(&Self::primitive(call), inputs)?.into_values())
            }
        }

        #[cfg(feature = "cpu")]
        impl ByMember for $type {
            fn member_ratios<T: Scalar>(call: &Call, a: &[Matrix<T::Wide>], x: &Found) -> Ratios {
                Self::primitive(call).ratios::<T>(a, x)
            }

            fn explains<T: Scalar>(call: &Call, member: &Member<T>, status: i32) -> bool {
                Self::primitive(call).explains(member, status)
            }
        }
    };
}

declare!(
    Exp,
    "expm_hermitian",
    "Find the exponential of each symmetric or Hermitian matrix, from its eigenvalues",
    "exp(A)",
    &[],
    |_| Function::Exp
);
declare!(
    Sqrt,
    "sqrtm",
    "Find the square root of each positive semidefinite matrix",
    "√A, itself positive semidefinite",
    &[],
    |_| Function::Sqrt
);
declare!(Log, "logm", "Find the logarithm of each positive definite matrix", "log(A)", &[], |_| {
    Function::Log
});
declare!(
    Power,
    "powm",
    "Raise each symmetric or Hermitian matrix to a real power",
    "Aᵖ",
    &[OptionKind::RequiredNumber
        .named("exponent", "The power p; unless it is whole, no eigenvalue may be negative")],
    |call| Function::Power(call.number("exponent").expect("the call has been validated"))
);

/// These take batches of shape `(…, n, n)`, and compute from the lower triangles. A member whose triangles differ by more
/// than 16n·u of its norm fails, as does one with an eigenvalue where the function has no real value: see
/// [`Cause::Domain`].
impl Context {
    /// The square roots of positive semidefinite matrices. An eigenvalue that is negative by at most 8n·u of the largest
    /// counts as zero.
    ///
    /// ```
    /// use manymat::{Array, Context};
    ///
    /// let a = Array::new([2, 2], vec![5.0_f32, 4.0, 4.0, 5.0])?;
    /// let root = Context::gpu_blocking()?.sqrtm(&a)?.matrices.read_blocking()?;
    /// assert!((root.data()[0] - 2.0).abs() < 1e-6 && (root.data()[1] - 1.0).abs() < 1e-6);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn sqrtm<'a, T: Scalar>(&self, a: impl Into<Input<'a, T>>) -> Result<MatrixResult<T>> {
        self.call(&Apply(Function::Sqrt), &[&self.upload(a)?.0]).map(MatrixResult::new)
    }

    /// The logarithms of positive definite matrices.
    pub fn logm<'a, T: Scalar>(&self, a: impl Into<Input<'a, T>>) -> Result<MatrixResult<T>> {
        self.call(&Apply(Function::Log), &[&self.upload(a)?.0]).map(MatrixResult::new)
    }

    /// The exponentials of symmetric or Hermitian matrices, of any size.
    pub fn expm_hermitian<'a, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
    ) -> Result<MatrixResult<T>> {
        self.call(&Apply(Function::Exp), &[&self.upload(a)?.0]).map(MatrixResult::new)
    }

    /// Real powers of symmetric or Hermitian matrices. A fractional one is as [`sqrtm`](Self::sqrtm), and a negative one
    /// needs eigenvalues other than zero.
    #[doc(alias = "fractional_matrix_power")]
    pub fn powm<'a, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        exponent: f64,
    ) -> Result<MatrixResult<T>> {
        self.call(&Apply(Function::Power(exponent)), &[&self.upload(a)?.0]).map(MatrixResult::new)
    }
}
