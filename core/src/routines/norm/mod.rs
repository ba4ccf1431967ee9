//! Norms of matrices, and what is made of them.

pub(crate) mod condition;
pub(crate) mod rank;

use manymat_shaders::blocked::Fold;

use super::prelude::*;
use crate::Element;

/// A norm of matrices, or one of numpy's like measures that take a least value in the place of a largest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Norm {
    /// The root of the sum of the entries' squares.
    Frobenius,
    /// The sum of the singular values.
    Nuclear,
    /// The largest sum of a column's moduli.
    One,
    /// The least such sum.
    MinusOne,
    /// The largest singular value.
    Two,
    /// The least singular value.
    MinusTwo,
    /// The largest sum of a row's moduli.
    Infinity,
    /// The least such sum.
    MinusInfinity,
}

/// One number for each member of a batch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Numbers<T: Element> {
    /// Shape `(…)`.
    pub values: Tensor<T>,
    /// Shape `(…)`; see [`failures`](crate::failures). Status 1 means that the SVD has not converged.
    pub status: Tensor<i32>,
}

impl<T: Element> Numbers<T> {
    fn new(found: Named<AnyTensor>) -> Self {
        Self { values: found.tensor("value"), status: found.tensor("status") }
    }
}

impl Norm {
    fn of(call: &Call) -> Self {
        match call.word("ord").unwrap_or(call.info().options[0].kind.words()[0]) {
            "fro" => Self::Frobenius,
            "nuc" => Self::Nuclear,
            "1" => Self::One,
            "-1" => Self::MinusOne,
            "2" => Self::Two,
            "-2" => Self::MinusTwo,
            "inf" => Self::Infinity,
            _ => Self::MinusInfinity,
        }
    }

    fn is_of_values(self) -> bool {
        matches!(self, Self::Nuclear | Self::Two | Self::MinusTwo)
    }

    fn is_of_rows(self) -> bool {
        matches!(self, Self::Infinity | Self::MinusInfinity)
    }

    /// How it folds each column, or row, or singular value; and then those.
    fn folds(self) -> [Fold; 2] {
        match self {
            Self::Frobenius => [Fold::Length, Fold::Sum],
            Self::Nuclear => [Fold::Sum, Fold::Sum],
            Self::One | Self::Two | Self::Infinity => [Fold::Sum, Fold::Largest],
            Self::MinusOne | Self::MinusTwo | Self::MinusInfinity => [Fold::Sum, Fold::Least],
        }
    }

    #[cfg(feature = "cpu")]
    fn measure<F: Field>(self, a: &Matrix<F>) -> f64 {
        let terms = match self {
            Self::Frobenius => vec![a.length()],
            _ if self.is_of_values() => singular_values(a),
            _ if self.is_of_rows() => {
                (0..a.rows).map(|i| (0..a.cols).map(|j| a[[i, j]].modulus()).sum()).collect()
            }
            _ => (0..a.cols).map(|j| a.column(j).norm()).collect(),
        };
        let fold = match self.folds()[1] {
            Fold::Largest => f64::max,
            Fold::Least => f64::min,
            _ => |sum, term| sum + term,
        };
        terms.into_iter().reduce(fold).unwrap_or(0.0)
    }

    /// How far rounding in `T` may move it, for a finite matrix.
    #[cfg(feature = "cpu")]
    fn tolerance<T: Scalar>(self, a: &Matrix<T::Wide>) -> f64 {
        let size = if self.is_of_values() { Self::Nuclear } else { self }.measure(a);
        unit::<T>(a.rows.max(a.cols)) * (size + least_norm::<T>())
    }
}

/// Of a finite matrix, in double precision. They are NaN if the iteration has not converged.
#[cfg(feature = "cpu")]
fn singular_values<F: Field>(a: &Matrix<F>) -> Vec<f64> {
    let scale = a.unit_scale();
    let columns = crate::cpu::tall_columns(&a.clone().scaled(scale).entries, a.rows, a.cols);
    let svd = F::svd(&columns, a.rows.max(a.cols), a.rows.min(a.cols), false);
    svd.values.iter().map(|value| if svd.converged { value / scale } else { f64::NAN }).collect()
}

/// The work of a routine that finds singular values, or an inverse, or else passes over the entries.
#[cfg(feature = "cpu")]
fn work(inputs: &[Matrices], decomposes: bool) -> Work {
    let [m, n] = inputs[0].shape();
    let depth = if decomposes { m.min(n) } else { 0 };
    Work::by_member(
        inputs,
        (m * n).saturating_mul(4 + 3 * depth + 60 * usize::from(decomposes)),
        1 + depth * (depth / 8).min(40),
    )
}

/// The entries that a lane folds.
const TILE: u32 = 256;

impl Planner<'_> {
    /// Of matrices with entries.
    fn norm(&mut self, norm: Norm, a: View, value: View, status: View) {
        self.with_scratch_scope(|planner| {
            if !norm.is_of_values() {
                return planner.fold(
                    (a.transposed_if(norm.is_of_rows()), true),
                    norm.folds(),
                    value,
                    status,
                );
            }
            let values = planner.singular_values(a, status);
            planner.with_later_status(status, |planner, later| {
                planner.fold((values, false), norm.folds(), value, later)
            });
        });
    }

    fn singular_values(&mut self, a: View, status: View) -> View {
        let values = self.values(a.rows.min(a.cols));
        self.with_scratch_scope(|planner| planner.svd(a, values, None, status));
        values
    }

    /// A large matrix is folded down its columns first, and then across, a tile's length at a time.
    fn fold(
        &mut self,
        (a, is_input): (View, bool),
        [down, across]: [Fold; 2],
        value: View,
        status: View,
    ) {
        if u64::from(a.rows) * u64::from(a.cols) <= TILE.into() {
            return self
                .run(|batch| batch.fold((a, is_input), [down, across], value, Some(status)));
        }
        if a.rows == 1 {
            let folds = if down == Fold::Length { [down, across] } else { [across, Fold::Sum] };
            return self.fold((a.transposed(), is_input), folds, value, status);
        }
        let folded = self.scratch_of(a.scalar.real(), a.rows.div_ceil(TILE), a.cols);
        self.run(|batch| batch.fold((a, is_input), [down, Fold::Sum], folded, None));
        self.fold((folded, false), [down, across], value, status);
    }
}

fn operands(entries: Entries) -> Vec<Operand> {
    vec![Operand::input("a"), Operand::output("value").of(Extent::Single, entries), Operand::STATUS]
}

#[derive(Clone, Debug)]
pub struct Measure(Norm);

impl Signature for Measure {
    fn operands(&self) -> Vec<Operand> {
        operands(Entries::Real)
    }

    fn shapes(&self, _: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        Ok(Vec::new())
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        planner.norm(self.0, views["a"], views["value"], views["status"]);
    }
}

impl Dense for Measure {
    fn lapack_name(&self) -> &'static str {
        "lange"
    }

    fn is_zero(&self, inputs: &[[usize; 2]]) -> bool {
        inputs[0].contains(&0)
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        work(inputs, self.0.is_of_values())
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let a = inputs[0];
        for_members::<T, 1>(a.batch, a.rows * a.cols, [Len::Reals(1)], |index| {
            let value = self.0.measure(&matrix::<T>(a, index)?);
            Some(Outcome { status: value.is_nan().into(), ..[vec![value]].into() })
        })
    }
}

const ORDERS: &str = "As in numpy: Frobenius, the sum of the singular values, and the largest or for a negative order the \
    least of the columns' sums (1), of the singular values (2) or of the rows' sums (inf)";

impl Declaration for Measure {
    const INFO: Info = Info {
        name: "norm",
        summary: "Find a norm of each matrix",
        inputs: &[InputKind::Matrices.named("a")],
        options: &[OptionKind::Choice(&["fro", "nuc", "1", "-1", "2", "-2", "inf", "-inf"])
            .named("ord", ORDERS)],
        results: &[
            ResultInfo::new("norm", "(…)", "The norm, which is 0 without entries")
                .of(Entries::Real),
            ResultInfo::STATUS,
        ],
        cause: Some(Cause::NoConvergence),
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Self(Norm::of(call)), inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl ByMember for Measure {
    /// The distance from the norm in double precision, over max(m, n)·ε of it, or of the sum of the singular values.
    fn member_ratios<T: Scalar>(call: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        let norm = Norm::of(call);
        let (a, value) = (&inputs[0], found.matrix::<T::Real>("norm").entries[0]);
        let error = crate::range::largest(&a.entries)
            .map(|_| (value - norm.measure(a)).abs() / norm.tolerance::<T>(a));
        Ratios::of_residual(error.unwrap_or(f64::NAN))
    }

    fn explains<T: Scalar>(_: &Call, member: &Member<T>, status: i32) -> bool {
        let a = &member.inputs[0];
        status == -2 && a.length() > T::DTYPE.range().1 / 2.0 / (a.rows.max(a.cols) as f64).sqrt()
    }
}

impl Context {
    /// A norm of each matrix of a batch of shape `(…, m, n)`. No square overflows or underflows on the way.
    #[doc(alias = "lange", alias = "matrix_norm")]
    pub fn norm<'a, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        norm: Norm,
    ) -> Result<Numbers<T::Real>> {
        self.call(&Measure(norm), &[&self.upload(a)?.0]).map(Numbers::new)
    }
}
