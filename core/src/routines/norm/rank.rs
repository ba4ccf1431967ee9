//! Ranks, from singular values.

use super::{Numbers, operands};
use crate::Dtype;
use crate::routines::prelude::*;

/// Up to which size a singular value counts as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum RankTolerance {
    /// max(m, n) machine epsilons of the largest, as in numpy.
    #[default]
    Rounding,
    /// This share of the largest.
    Relative(f64),
    /// This number.
    Absolute(f64),
}

#[derive(Clone, Debug)]
pub struct Rank(RankTolerance);

impl Rank {
    fn of(call: &Call) -> Result<Self> {
        let (absolute, relative) = (
            call.number("tol").map(RankTolerance::Absolute),
            call.number("rtol").map(RankTolerance::Relative),
        );
        ensure!(
            absolute.is_none() || relative.is_none(),
            Input,
            "matrix_rank takes tol or rtol, not both"
        );
        Ok(Self(absolute.or(relative).unwrap_or_default()))
    }

    /// The tolerance, and whether it is a share of the largest value.
    fn cutoff(&self, dtype: Dtype, longer_side: usize) -> (f64, bool) {
        match self.0 {
            RankTolerance::Rounding => (longer_side as f64 * dtype.epsilon(), true),
            RankTolerance::Relative(share) => (share, true),
            RankTolerance::Absolute(size) => (size, false),
        }
    }

    /// Of a finite matrix, with each value moved by a `share` of the largest.
    #[cfg(feature = "cpu")]
    fn count<T: Scalar>(&self, a: &Matrix<T::Wide>, share: f64) -> u32 {
        let (scale, (cutoff, is_share)) =
            (a.unit_scale(), self.cutoff(T::DTYPE, a.rows.max(a.cols)));
        let values = super::singular_values(&a.clone().scaled(scale));
        values
            .iter()
            .filter(|&value| {
                value + share * values[0] > cutoff * if is_share { values[0] } else { scale }
            })
            .count() as u32
    }
}

impl Signature for Rank {
    fn operands(&self) -> Vec<Operand> {
        operands(Entries::I32)
    }

    fn shapes(&self, _: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        let (cutoff, _) = self.cutoff(Dtype::F64, 0);
        ensure!(
            (0.0..=f64::MAX).contains(&cutoff),
            Input,
            "the tolerance must be finite and not negative, not {cutoff}"
        );
        Ok(Vec::new())
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let a = views["a"];
        let (values, cutoff) = (
            planner.singular_values(a, views["status"]),
            self.cutoff(planner.real(), a.rows.max(a.cols) as usize),
        );
        planner.run(|batch| batch.count_values(values, cutoff, views["value"]));
    }
}

impl Dense for Rank {
    fn lapack_name(&self) -> &'static str {
        "matrix_rank"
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
        for_counted_members::<T, 0>(a.batch, a.rows * a.cols, [0; 0], Some(1), |index| {
            Some(Outcome {
                outputs: [],
                status: 0,
                counts: vec![self.count::<T>(&matrix::<T>(a, index)?, 0.0)],
            })
        })
    }
}

impl Declaration for Rank {
    const INFO: Info = Info {
        name: "matrix_rank",
        summary: "Count the singular values of each matrix that are over a tolerance",
        inputs: &[InputKind::Matrices.named("a")],
        options: &[
            OptionKind::Number.named(
                "rtol",
                "The tolerance as a share of the largest; by default max(m, n) machine epsilons",
            ),
            OptionKind::Number.named("tol", "The tolerance itself"),
        ],
        results: &[ResultInfo::new("rank", "(…)", "The rank").of(Entries::I32), ResultInfo::STATUS],
        cause: Some(Cause::NoConvergence),
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Self::of(call)?, inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl ByMember for Rank {
    /// The residual is 0 for a rank that singular values within 4·max(m, n)·u of the true ones give, and else infinite.
    fn member_ratios<T: Scalar>(call: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        let rank = Self::of(call).expect("the call has been validated");
        let (a, share) = (&inputs[0], unit::<T>(8 * inputs[0].rows.max(inputs[0].cols)));
        let possible = crate::range::largest(&a.entries)
            .map(|_| rank.count::<T>(a, -share)..=rank.count::<T>(a, share));
        let fits = possible.is_some_and(|ranks| ranks.contains(&(found.counts("rank")[0] as u32)));
        Ratios::of_residual(if fits { 0.0 } else { f64::INFINITY })
    }

    fn explains<T: Scalar>(call: &Call, member: &Member<T>, status: i32) -> bool {
        super::Measure::explains(call, member, status)
    }
}

impl Context {
    /// How many singular values of each matrix of a batch of shape `(…, m, n)` are over a tolerance.
    pub fn matrix_rank<'a, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        tolerance: RankTolerance,
    ) -> Result<Numbers<i32>> {
        self.call(&Rank(tolerance), &[&self.upload(a)?.0]).map(Numbers::new)
    }
}
