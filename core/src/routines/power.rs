//! Whole powers of square matrices, by repeated squaring.

use manymat_shaders::blocked::{Band, Pass, Scaling, Source};

use super::prelude::*;
use super::substitution::steps::Solution;

#[derive(Clone, Debug)]
pub struct Power(i32);

impl Power {
    fn of(call: &Call) -> Result<Self> {
        let exponent = call.number("exponent").expect("the call has been validated");
        ensure!(
            f64::from(exponent as i32) == exponent,
            Input,
            "the exponent must be a whole number under 2³¹, not {exponent}; powm takes any of a Hermitian matrix"
        );
        Ok(Self(exponent as i32))
    }

    /// The products after A or its inverse itself: each squares the result, or else multiplies it by that base.
    fn squarings(&self) -> Vec<bool> {
        let size = self.0.unsigned_abs();
        let of_bit = |bit: u32| [true, false].into_iter().take(1 + (size >> bit & 1) as usize);
        (0..size.checked_ilog2().unwrap_or(0)).rev().flat_map(of_bit).collect()
    }
}

impl Signature for Power {
    fn operands(&self) -> Vec<Operand> {
        vec![Operand::input("a"), Operand::output("x"), Operand::STATUS]
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        expect_square("a power", given[0]).map(|()| vec![given[0]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let ([a, x, status], squarings) = (views.of(["a", "x", "status"]), self.squarings());
        if a.is_empty() {
            return planner.succeed(status);
        }
        if let 0 | 1 = self.0 {
            let (state, source) =
                (planner.state(0), if self.0 == 0 { Source::Identity } else { Source::Plain(a) });
            planner.scan(a, Band::ALL, state);
            planner.copy_out(Pass::new(source, x, Scaling::None), state);
            return planner.report(state, status);
        }
        let mut base = a;
        if self.0 < 0 {
            base = if squarings.is_empty() { x } else { planner.matrix(a.rows, a.cols) };
            planner.with_scratch_scope(|planner| {
                planner.solve_general(a, Solution { b: None, x: base, status })
            });
        }
        // The products take turns in the result and in scratch. A failure of any shows in the last.
        let (mut known, spare) =
            (base, if squarings.len() > 1 { planner.matrix(a.rows, a.cols) } else { x });
        for (turn, &squares) in squarings.iter().enumerate() {
            let left = squarings.len() - turn - 1;
            let (other, next) =
                (if squares { known } else { base }, if left % 2 == 0 { x } else { spare });
            let product =
                |planner: &mut Planner, status| planner.matmul(known, other, next, status);
            match left {
                _ if turn == 0 && self.0 > 0 => {
                    planner.with_scratch_scope(|planner| product(planner, status))
                }
                0 => planner.with_later_status(status, product),
                _ => planner.without_status(product),
            }
            known = next;
        }
    }
}

#[cfg(feature = "cpu")]
impl Power {
    /// Of A, or for a negative power of its inverse. With it comes a bound on its error, from a relative one in the base
    /// and in each product.
    fn raise<F: Field>(
        &self,
        base: &Matrix<F>,
        [of_base, of_product]: [f64; 2],
    ) -> (Matrix<F>, f64) {
        let base_error = of_base * base.norm();
        let first =
            (if self.0 == 0 { Matrix::identity(base.rows) } else { base.clone() }, base_error);
        self.squarings().into_iter().fold(first, |(known, error), squares| {
            let (other, other_error) = if squares { (&known, error) } else { (base, base_error) };
            let (norm, other_norm) = (known.norm(), other.norm());
            (
                known.times(other),
                error * other_norm + (norm + error) * other_error + of_product * norm * other_norm,
            )
        })
    }
}

/// The inverse of a finite matrix in double precision, or the pivot that is zero, counted from 1.
#[cfg(feature = "cpu")]
pub(super) fn inverse<F: Field>(a: &Matrix<F>) -> std::result::Result<Matrix<F>, i32> {
    use manymat_cpu::Triangular;
    let (n, scale) = (a.rows, a.unit_scale());
    let (mut factors, mut x) = (a.transposed().scaled(scale), Matrix::identity(n));
    for (k, row) in F::lu(&mut factors.entries, n, n).into_iter().enumerate() {
        if factors[[k, k]] == F::ZERO {
            return Err(k as i32 + 1);
        }
        x.entries.chunks_mut(n).for_each(|column| column.swap(k, row as usize));
    }
    for upper in [false, true].into_iter().filter(|_| n > 0) {
        F::substitute(
            &factors.entries,
            n,
            n,
            Triangular { upper, adjoint: false, unit: !upper },
            &mut x.entries,
        );
    }
    Ok(x.transposed().scaled(scale))
}

impl Dense for Power {
    fn lapack_name(&self) -> &'static str {
        "matrix_power"
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        let (n, products) = (inputs[0].rows, self.squarings().len() + 1);
        Work::by_member(
            inputs,
            n.saturating_pow(2).saturating_mul(n / 2 + 10).saturating_mul(products),
            4 * products,
        )
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let (a, len) = (inputs[0], inputs[0].rows.pow(2));
        for_members::<T, 1>(a.batch, len, [len], |index| {
            let a = matrix::<T>(a, index)?;
            Some(match if self.0 < 0 { inverse(&a) } else { Ok(a) } {
                Ok(base) => [self.raise(&base, [0.0; 2]).0.entries].into(),
                Err(status) => Outcome { status, ..[vec![T::Wide::NAN; len]].into() },
            })
        })
    }
}

impl Declaration for Power {
    const INFO: Info = Info {
        name: "matrix_power",
        summary: "Raise each square matrix to a whole power",
        inputs: &[InputKind::Squares.named("a")],
        options: &[OptionKind::RequiredNumber
            .named("exponent", "The power p, a whole number; a negative one inverts first")],
        results: &[ResultInfo::new("x", "(…, n, n)", "Aᵖ"), ResultInfo::STATUS],
        cause: Some(Cause::Singular),
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Self::of(call)?, inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl ByMember for Power {
    /// The distance from the power in double precision, over the bound on its rounding errors. Where there is none, as
    /// for a negative power of a singular matrix, nothing is measured.
    fn member_ratios<T: Scalar>(call: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        let power = Self::of(call).expect("the call has been validated");
        let (a, x, unit) = (&inputs[0], found.matrix::<T>("x"), unit::<T>(inputs[0].rows));
        let base =
            if power.0 < 0 && a.norm().is_finite() { inverse(a).ok() } else { Some(a.clone()) };
        let reference = base.map(|base| {
            let of_base = if power.0 < 0 { unit * a.norm() * base.norm() } else { 0.0 };
            (power.raise(&base, [of_base, unit]), of_base)
        });
        Ratios::of_residual(
            match reference.filter(|((_, bound), of_base)| bound.is_finite() && *of_base < 0.01) {
                Some(((exact, bound), _)) => {
                    ratio(x.minus(&exact).norm(), bound + unit * least_norm::<T>())
                }
                None => 0.0 * x.norm(),
            },
        )
    }

    fn explains<T: Scalar>(call: &Call, member: &Member<T>, _: i32) -> bool {
        let inverts = Self::of(call).is_ok_and(|power| power.0 < 0);
        inverts && member.is_singular()
    }
}

impl Context {
    /// A whole power of each matrix of a batch of shape `(…, n, n)`. A negative one is that of the inverse, and has its
    /// statuses.
    pub fn matrix_power<'a, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        exponent: i32,
    ) -> Result<MatrixResult<T>> {
        self.call(&Power(exponent), &[&self.upload(a)?.0]).map(MatrixResult::new)
    }
}
