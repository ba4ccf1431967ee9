//! Tridiagonal systems: short ones by elimination with partial pivoting, and on a GPU long ones in partitions.

use manymat_shaders::blocked::Links;

use super::prelude::*;

#[derive(Clone, Debug)]
pub struct Gtsv;

const INPUTS: [&str; 4] = ["lower", "diagonal", "upper", "b"];

impl Signature for Gtsv {
    fn operands(&self) -> Vec<Operand> {
        [&INPUTS.map(Operand::input)[..], &[Operand::output("x"), Operand::STATUS]].concat()
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        let ([n, _], [rows, _]) = (given[1], given[3]);
        for (at, len) in [(1, n), (0, n.saturating_sub(1)), (2, n.saturating_sub(1))] {
            let (name, [own, cols]) = (INPUTS[at], given[at]);
            ensure!(
                cols == 1,
                Input,
                "{name} must be vectors, as matrices of one column, not of {cols}"
            );
            ensure!(
                own == len,
                Input,
                "the diagonal has {n} entries, so {name} needs {len}, not {own}"
            );
        }
        ensure!(rows == n, Input, "the diagonal has {n} entries, so B needs {n} rows, not {rows}");
        Ok(vec![given[3]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let (batch, [x, status], inputs) =
            (planner.batch, views.of(["x", "status"]), views.of(INPUTS));
        if x.is_empty() {
            return planner.succeed(status);
        }
        let shapes = [inputs[0], inputs[1], inputs[2], inputs[3], x].map(|view| view.shape());
        if let Some(kernel) = manymat_shaders::gtsv(batch.target, batch.scalar, shapes) {
            return planner.run_kernel(kernel, &all_of(views), &[]);
        }

        let (state, run, mut levels) =
            (planner.state(0), batch.run_of_links(), Vec::<Links>::new());
        while levels.last().is_none_or(|level| level.merged.cols > x.cols) {
            let span = levels.last().map_or(1, |level| level.span * run);
            let columns = x.rows.div_ceil(2).div_ceil(span).div_ceil(run) * x.cols;
            let (pivots, merged) =
                (planner.matrix(14 * (run - 1), columns), planner.matrix(10, columns));
            let (level, from) = (
                Links { x, span, pivots, merged, state },
                levels.last().map(|level| [level.merged]),
            );
            planner.run(|batch| {
                batch.merge_links(level, from.as_ref().map_or(&inputs[..], |links| links))
            });
            levels.push(level);
        }
        levels.into_iter().rev().for_each(|level| planner.run(|batch| batch.solve_links(level)));
        planner.report(state, status);
    }
}

/// Overwrites B by X, or gives the pivot that is zero, counted from 1.
#[cfg(feature = "cpu")]
fn eliminate<F: Field>(
    [lower, diagonal, upper]: [&[F]; 3],
    b: &mut Matrix<F>,
) -> std::result::Result<(), usize> {
    let (n, at) = (b.rows, |band: &[F], k: usize| band.get(k).copied().unwrap_or(F::ZERO));
    let (mut u, mut own) = (Vec::with_capacity(n), [at(diagonal, 0), at(upper, 0), F::ZERO]);
    for k in 0..n {
        let mut next = [at(lower, k), at(diagonal, k + 1), at(upper, k + 1)];
        let swaps = next[0].taxicab() > own[0].taxicab();
        if swaps {
            (own, next) = (next, own);
        }
        if own[0] == F::ZERO {
            return Err(k + 1);
        }
        let multiplier = next[0].over(own[0]);
        for j in (0..b.cols).filter(|_| k + 1 < n) {
            let (kept, other) =
                if swaps { (b[[k + 1, j]], b[[k, j]]) } else { (b[[k, j]], b[[k + 1, j]]) };
            (b[[k, j]], b[[k + 1, j]]) = (kept, other - multiplier * kept);
        }
        u.push(own);
        own = [next[1] - multiplier * own[1], next[2] - multiplier * own[2], F::ZERO];
    }
    for (k, row) in u.iter().enumerate().rev() {
        for j in 0..b.cols {
            let known = (k + 1..n).zip(&row[1..]).map(|(i, &u)| u * b[[i, j]]).sum();
            // A pivot that has overflowed must not give a quotient of zero.
            b[[k, j]] = if row[0].taxicab().is_finite() {
                (b[[k, j]] - known).over(row[0])
            } else {
                F::NAN
            };
        }
    }
    Ok(())
}

impl Dense for Gtsv {
    fn lapack_name(&self) -> &'static str {
        "gtsv"
    }

    fn is_zero(&self, inputs: &[[usize; 2]]) -> bool {
        inputs[3].contains(&0)
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        Work::by_member(inputs, inputs[3].rows * (20 + 10 * inputs[3].cols), 10)
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let [n, p] = inputs[3].shape();
        for_members::<T, 1>(batch_of(inputs), n * (3 + p), [n * p], |index| {
            let [lower, diagonal, upper, b] = [0, 1, 2, 3].map(|at| matrix::<T>(inputs[at], index));
            let (bands, mut x) = ([lower?, diagonal?, upper?], b?);
            Some(match eliminate(bands.each_ref().map(|band| &band.entries[..]), &mut x) {
                Ok(()) => [x.entries].into(),
                Err(pivot) => {
                    Outcome { status: pivot as i32, ..[vec![T::Wide::NAN; n * p]].into() }
                }
            })
        })
    }
}

impl Declaration for Gtsv {
    const INFO: Info = Info {
        name: "solve_tridiagonal",
        summary: "Solve each A·X = B for tridiagonal A, with pivoting",
        inputs: &[
            InputKind::OffDiagonal.named("lower"),
            InputKind::Diagonal.named("diagonal"),
            InputKind::OffDiagonal.named("upper"),
            InputKind::Sides.named("b"),
        ],
        options: &[],
        results: super::solve::SOLUTION,
        cause: Some(Cause::Singular),
    };

    fn run(context: &Context, _: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(context.call(&Self, inputs)?.into_values())
    }
}

/// The three diagonals with their largest entry near 1, and that scale.
#[cfg(feature = "cpu")]
fn unit_bands<F: Field>(inputs: &[Matrix<F>]) -> ([Vec<F>; 3], f64) {
    let scale = inputs[..3]
        .iter()
        .filter(|band| band.largest() > 0.0)
        .map(Matrix::unit_scale)
        .reduce(f64::min)
        .unwrap_or(1.0);
    ([0, 1, 2].map(|at| inputs[at].clone().scaled(scale).entries), scale)
}

#[cfg(feature = "cpu")]
impl ByMember for Gtsv {
    /// The worst column's ‖b − Ax‖ / (‖A‖‖x‖ε), against a limit of 30.
    fn member_ratios<T: Scalar>(_: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        let (([lower, diagonal, upper], scale), x) = (unit_bands(inputs), found.matrix::<T>("x"));
        let at = |band: &[T::Wide], k: usize| band.get(k).copied().unwrap_or(T::Wide::ZERO);
        let norm = (0..x.rows).map(|j| {
            at(&upper, j.wrapping_sub(1)).modulus()
                + diagonal[j].modulus()
                + at(&lower, j).modulus()
        });
        let norm = norm.fold(0.0, larger);
        let of_column = |j| {
            let own = x.column(j).unit_scale();
            let (b, x) =
                (inputs[3].column(j).scaled_twice(scale, own).entries, x.column(j).scaled(own));
            let term = |band: &[T::Wide], k: usize, i: usize| at(band, k) * at(&x.entries, i);
            let residual = |i: usize| {
                b[i] - term(&lower, i.wrapping_sub(1), i.wrapping_sub(1))
                    - term(&diagonal, i, i)
                    - term(&upper, i, i + 1)
            };
            // Entries of x may have been flushed to zero.
            let size = x.norm() + x.rows as f64 * least_norm::<T>() * own;
            ratio((0..x.rows).map(|i| residual(i).modulus()).sum(), norm * size * unit::<T>(1))
        };
        Ratios::of_residual((0..x.cols).map(of_column).fold(0.0, larger))
    }

    /// A failure has to be of a matrix within rounding of singular, which the growth of one solution shows.
    fn explains<T: Scalar>(_: &Call, member: &Member<T>, status: i32) -> bool {
        let (bands, scale) = unit_bands(&member.inputs);
        let scattered =
            |i: usize, _| ((i + 1).pow(2) as f64 * std::f64::consts::GOLDEN_RATIO).fract().into();
        let mut x = Matrix::from_fn(bands[1].len(), 1, scattered);
        let is_regular = eliminate(bands.each_ref().map(|band| &band[..]), &mut x).is_ok()
            && x.norm() * LIMIT * T::DTYPE.epsilon() < 0.01;
        !is_regular
            || status == -2
                && scale.recip().max(member.inputs[3].largest()) > T::DTYPE.range().1 / 256.0
    }
}

impl Context {
    /// Solves A·X = B for the tridiagonal matrices of which `diagonal`, of shape `(…, n)`, is the diagonal, and `lower`
    /// and `upper`, of shape `(…, n − 1)`, are the entries below and above it. `b` has the shape `(…, n, p)`. Status k
    /// means that pivot k is zero, and X is then NaN.
    ///
    /// ```
    /// use manymat::{Array, Context};
    ///
    /// let [lower, diagonal, upper]: [&[f32]; 3] = [&[3.0], &[0.0, 1.0], &[2.0]];
    /// let b = Array::new([2, 1], vec![4.0, 5.0])?;
    /// let x = Context::gpu_blocking()?.solve_tridiagonal(lower, diagonal, upper, &b)?.matrices.read_blocking()?;
    /// assert!((x.data()[0] - 1.0).abs() < 1e-6 && x.data()[1] == 2.0);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    #[doc(alias = "gtsv")]
    pub fn solve_tridiagonal<'a, T: Scalar>(
        &self,
        lower: impl Into<Input<'a, T>>,
        diagonal: impl Into<Input<'a, T>>,
        upper: impl Into<Input<'a, T>>,
        b: impl Into<Input<'a, T>>,
    ) -> Result<MatrixResult<T>> {
        let [lower, diagonal, upper] = [lower.into(), diagonal.into(), upper.into()]
            .map(|band| self.upload(band)?.0.as_columns());
        self.call(&Gtsv, &[&lower?, &diagonal?, &upper?, &self.upload(b)?.0]).map(MatrixResult::new)
    }
}
