//! The rotation and the translation that best take one set of points to another.

#[cfg(feature = "cpu")]
mod cpu;
pub mod segments;

use manymat_shaders::PointSets;

use super::prelude::*;
use crate::Real;

#[derive(Clone, Debug)]
pub struct Kabsch {
    weighted: bool,
    /// Unless the sets are the members of a batch.
    segments: Option<segments::Cut>,
}

impl Signature for Kabsch {
    fn operands(&self) -> Vec<Operand> {
        let rows = |name| {
            if self.segments.is_some() {
                Operand::input(name).unbounded()
            } else {
                Operand::input(name)
            }
        };
        let words = |name| Operand::input(name).of(Extent::Matrix, Entries::U32);
        let operands = [
            Some(rows("source")),
            Some(rows("target")),
            self.weighted.then(|| rows("weights")),
            self.segments.map(|_| words("offsets")),
            self.segments.filter(|cut| cut.gathers).map(|_| words("indices").unbounded()),
            Some(Operand::output("rotation")),
            Some(Operand::output("translation").of(Extent::Columns, Entries::Own)),
            Some(Operand::STATUS),
        ];
        operands.into_iter().flatten().collect()
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        let ([m, d], [rows, cols]) = (given[0], given[1]);
        ensure!(
            matches!(d, 2 | 3),
            Input,
            "kabsch takes points of 2 or 3 coordinates, a row each, not {d}; for others, take polar of their cross-covariance"
        );
        ensure!(
            [rows, cols] == [m, d],
            Input,
            "the source has {m} points of {d} coordinates, but the target {rows} of {cols}"
        );
        if let Some(&[rows, cols]) = given.get(2).filter(|_| self.weighted) {
            ensure!(
                [rows, cols] == [m, 1],
                Input,
                "{m} points need as many weights, not {}",
                rows * cols
            );
        }
        Ok(vec![[d, d]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let [source, goal, rotation, translation] =
            views.of(["source", "target", "rotation", "translation"]);
        let shape = |name| views.get(name).map(View::shape);
        let positions = views.get("indices").map_or(source.rows, |indices| indices.cols);
        let sets = PointSets {
            source: source.shape(),
            goal: goal.shape(),
            weights: shape("weights"),
            offsets: shape("offsets"),
            indices: shape("indices"),
            lengths: self.segments.map_or([source.rows; 2], |cut| cut.lengths),
        };
        let outputs = [rotation.shape(), translation.shape()];
        let kernel =
            manymat_shaders::kabsch(planner.batch.target, planner.batch.scalar, sets, outputs);
        // WGSL reserves the one name, and the kernel has a function of the other.
        let views = [all_of(views), vec![("goal", Some(goal)), ("rigid_rotation", Some(rotation))]]
            .concat();
        planner.run_kernel(
            kernel,
            &views,
            &[planner.one_sided_tolerance(), positions, source.rows],
        );
    }
}

impl Dense for Kabsch {
    fn lapack_name(&self) -> &'static str {
        "kabsch"
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        let points = self.segments.map_or(inputs[0].rows, |cut| cut.lengths[0] as usize);
        Work::by_member(inputs, 3000 + 40 * points, 1 + points / 1024)
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        crate::for_real!(T::DTYPE, R => cpu::align::<R>(self, inputs))
    }
}

const RESULTS: &[ResultInfo] = &[
    ResultInfo::new(
        "rotation",
        "(…, d, d)",
        "R, of determinant 1, which with t minimises Σ w·‖R·source + t − target‖²",
    ),
    ResultInfo::new("translation", "(…, d)", "t"),
    ResultInfo::STATUS,
];

impl Declaration for Kabsch {
    const INFO: Info = Info {
        name: "kabsch",
        summary: "Find the rotation and the translation that best take each set of points in 2 or 3 dimensions to another",
        inputs: &[
            InputKind::Points.named("source"),
            InputKind::Points.named("target"),
            InputKind::Weights.named("weights").optional(),
        ],
        options: &[],
        results: RESULTS,
        cause: Some(Cause::Weights),
    };

    fn run(context: &Context, _: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context
            .call(&Self { weighted: inputs.len() > 2, segments: None }, inputs)?
            .into_values())
    }
}

#[cfg(feature = "cpu")]
impl ByMember for Kabsch {
    fn member_ratios<T: Scalar>(_: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        cpu::ratios::<T>(inputs, found)
    }

    fn explains<T: Scalar>(_: &Call, member: &Member<T>, status: i32) -> bool {
        let weights = member.inputs.get(2).map_or(&[][..], |weights| &weights.entries);
        match status {
            2 => weights.iter().any(|weight| weight.re() < 0.0),
            _ => {
                status == -2
                    && member.inputs.iter().any(|input| input.norm() > T::DTYPE.range().1 / 4.0)
            }
        }
    }
}

/// For each pair of sets of points, the R and the t that minimise Σ w·‖R·source + t − target‖². Where several do, as
/// for points on a line, it is one of them. With no points or no weight R is the identity.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RigidTransform<T: Real> {
    /// Shape `(…, d, d)`, of determinant 1.
    pub rotation: Tensor<T>,
    /// Shape `(…, d)`.
    pub translation: Tensor<T>,
    /// Shape `(…)`; see [`Cause::Weights`].
    pub status: Tensor<i32>,
}

impl<T: Real> RigidTransform<T> {
    fn new(found: Named<AnyTensor>) -> Self {
        Self {
            rotation: found.tensor("rotation"),
            translation: found.tensor("translation"),
            status: found.tensor("status"),
        }
    }
}

impl Context {
    /// Aligns each set of points of `source` with that of `target`, both of shape `(…, m, d)`, where d is 2 or 3.
    /// Any `weights` have the shape `(…, m)`.
    ///
    /// ```
    /// use manymat::{Array, Context};
    ///
    /// let source = Array::new([2, 2], vec![0.0_f32, 0.0, 1.0, 0.0])?;
    /// let target = Array::new([2, 2], vec![5.0_f32, 0.0, 5.0, 1.0])?;
    /// let found = Context::gpu_blocking()?.kabsch(&source, &target, None)?;
    /// assert!((found.rotation.read_blocking()?.data()[2] - 1.0).abs() < 1e-6);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    pub fn kabsch<'a, 'b, T: Real>(
        &self,
        source: impl Into<Input<'a, T>>,
        target: impl Into<Input<'b, T>>,
        weights: Option<Input<T>>,
    ) -> Result<RigidTransform<T>> {
        let weights = weights.map(|weights| self.upload(weights)?.0.as_columns()).transpose()?;
        let inputs = Vec::from_iter(
            [self.upload(source)?.0, self.upload(target)?.0].into_iter().chain(weights),
        );
        let kabsch = Kabsch { weighted: inputs.len() > 2, segments: None };
        self.call(&kabsch, &Vec::from_iter(&inputs)).map(RigidTransform::new)
    }
}
