//! Condition numbers.

use super::{Norm, Numbers, ORDERS, operands};
use crate::routines::prelude::*;
use crate::routines::substitution::steps::Solution;

#[derive(Clone, Debug)]
pub struct Cond(Norm);

impl Cond {
    /// Whether it is the quotient of two singular values, and needs no inverse.
    fn divides(&self) -> bool {
        matches!(self.0, Norm::Two | Norm::MinusTwo)
    }

    /// Of a finite matrix, in double precision.
    #[cfg(feature = "cpu")]
    fn measure<F: Field>(&self, a: &Matrix<F>) -> f64 {
        let a = a.clone().scaled(a.unit_scale());
        let value = if self.divides() {
            let values = super::singular_values(&a);
            let (largest, least) = (values[0], values[values.len() - 1]);
            if self.0 == Norm::Two { largest / least } else { least / largest }
        } else {
            let inverse = crate::routines::power::inverse(&a)
                .ok()
                .filter(|inverse| inverse.norm().is_finite());
            inverse.map_or(f64::INFINITY, |inverse| self.0.measure(&a) * self.0.measure(&inverse))
        };
        if value.is_nan() { f64::INFINITY } else { value }
    }
}

impl Signature for Cond {
    fn operands(&self) -> Vec<Operand> {
        operands(Entries::Real)
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        if !self.divides() {
            expect_square("a condition number in any norm but 2 and -2", given[0])?;
        }
        Ok(Vec::new())
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let [a, value, status] = views.of(["a", "value", "status"]);
        let operands = if self.divides() {
            let values = planner.singular_values(a, status);
            let (largest, least) = (values.cols(0..1), values.cols(values.cols - 1..values.cols));
            if self.0 == Norm::Two { [largest, least] } else { [least, largest] }
        } else {
            let (x, norms) = (planner.matrix(a.rows, a.cols), [(); 2].map(|()| planner.values(1)));
            planner.with_scratch_scope(|planner| {
                planner.solve_general(a, Solution { b: None, x, status })
            });
            for (matrix, norm) in [a, x].into_iter().zip(norms) {
                planner.without_status(|planner, own| planner.norm(self.0, matrix, norm, own));
            }
            norms
        };
        planner.run(|batch| batch.condition(operands, self.divides(), value, status));
    }
}

impl Dense for Cond {
    fn lapack_name(&self) -> &'static str {
        "cond"
    }

    fn is_zero(&self, inputs: &[[usize; 2]]) -> bool {
        inputs[0].contains(&0)
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        super::work(inputs, true)
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let a = inputs[0];
        for_members::<T, 1>(a.batch, a.rows * a.cols, [Len::Statistic], |index| {
            Some([vec![self.measure(&matrix::<T>(a, index)?)]].into())
        })
    }
}

impl Declaration for Cond {
    const INFO: Info = Info {
        name: "cond",
        summary: "Find the condition number of each matrix, which must be square unless the order is 2 or -2",
        inputs: &[InputKind::Matrices.named("a")],
        options: &[OptionKind::Choice(&["2", "-2", "1", "-1", "inf", "-inf", "fro", "nuc"])
            .named("ord", ORDERS)],
        results: &[
            ResultInfo::new(
                "cond",
                "(…)",
                "‖A‖·‖A⁻¹‖, which is infinite for a singular matrix, and that is no failure",
            )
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
impl ByMember for Cond {
    /// The relative distance from the number in double precision, over max(m, n)·κ·ε, for the κ of the 2-norm. Of a
    /// matrix within rounding of singular nothing is measured.
    fn member_ratios<T: Scalar>(call: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        let (a, value) = (&inputs[0], found.matrix::<T::Real>("cond").entries[0]);
        if value.is_nan() || a.entries.is_empty() || crate::range::largest(&a.entries).is_none() {
            return Ratios::of_residual(if value == 0.0 && a.entries.is_empty() {
                0.0
            } else {
                f64::NAN
            });
        }
        let tolerance = unit::<T>(2 * a.rows.max(a.cols)) * Self(Norm::Two).measure(a);
        Ratios::of_residual(if tolerance < 0.01 {
            (value / Self(Norm::of(call)).measure(a) - 1.0).abs() / tolerance
        } else {
            0.0
        })
    }

    fn explains<T: Scalar>(call: &Call, member: &Member<T>, status: i32) -> bool {
        super::Measure::explains(call, member, status)
    }
}

impl Context {
    /// The condition number ‖A‖·‖A⁻¹‖ of each matrix of a batch of shape `(…, n, n)`, or with [`Norm::Two`] and
    /// [`Norm::MinusTwo`] of any shape. That of a singular matrix is infinite or huge, which is no failure.
    pub fn cond<'a, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        norm: Norm,
    ) -> Result<Numbers<T::Real>> {
        self.call(&Cond(norm), &[&self.upload(a)?.0]).map(Numbers::new)
    }
}
