//! Solutions in double precision from a GPU that has none. It factors in single precision and solves for corrections,
//! the host finds the residuals, and the CPU back end takes the members that do not converge.

use rayon::prelude::*;

use super::prelude::*;
use crate::data::broadcast::{Broadcast, broadcast};
use crate::memory::{probe, threads};
use crate::{Complex, Dtype, QrMode, Real, Transpose, Triangle, TriangularOptions};

/// A member whose error does not halve in a step is given up before.
const MOST_STEPS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Problem {
    /// With no B, the inverse.
    Square,
    /// Only tall matrices of full rank converge.
    LeastSquares,
}

/// The primitive itself, on a context.
type Exact<'a> = &'a dyn Fn(&Context, &[&AnyTensor]) -> Result<Named<AnyTensor>>;

/// The outputs of a primitive whose shapes have been checked.
pub fn refine(
    context: &Context,
    problem: Problem,
    inputs: &[&AnyTensor],
    exact: Exact,
) -> Result<Named<AnyTensor>> {
    match inputs[0].dtype() {
        Dtype::F64 => refine_in::<f64, f32>(context, problem, inputs, exact),
        _ => refine_in::<Complex<f64>, Complex<f32>>(context, problem, inputs, exact),
    }
}

/// One system. The columns of A are scaled by powers of two, and the rows of X by their inverses.
struct Member<F> {
    a: Matrix<F>,
    b: Matrix<F>,
    x: Matrix<F>,
    /// B − A·X
    residual: Matrix<F>,
    /// Those of the entries of A and of B.
    moduli: [Matrix; 2],
    scales: Vec<f64>,
    /// Over what is accepted. NaN once it has been given up.
    error: f64,
}

fn refine_in<T: Scalar, S: Scalar<Wide = T::Wide>>(
    context: &Context,
    problem: Problem,
    inputs: &[&AnyTensor],
    exact: Exact,
) -> Result<Named<AnyTensor>> {
    let arrays =
        inputs.iter().map(|input| input.typed::<T>()?.wait()).collect::<Result<Vec<_>>>()?;
    let split = |a: &Array<T>| {
        crate::data::array::split_matrices(a.shape()).map(|(dims, sides)| (dims.to_vec(), sides))
    };
    let shapes = arrays.iter().map(split).collect::<Result<Vec<_>>>()?;
    let dims = shapes.iter().try_fold(Vec::new(), |all, (own, _)| broadcast(&all, own))?;
    let (batch, [m, n], k) =
        (dims.iter().product::<usize>(), shapes[0].1, shapes[shapes.len() - 1].1[1]);
    let broadcasts = Vec::from_iter(shapes.iter().map(|(own, _)| Broadcast::new(own, &dims)));
    let matrix = |input: usize, index: usize| {
        Matrix::member(&arrays[input], broadcasts[input].member(index), m, shapes[input].1[1])
    };
    probe::<T>(batch.saturating_mul(5 * m * n + 6 * m * k + 4 * n * k + 48))?;
    threads()?;
    let member = |index: usize| {
        let a = matrix(0, index);
        let scales = Vec::from_iter((0..n).map(|j| a.column(j).unit_scale()));
        let b = if arrays.len() > 1 { matrix(1, index) } else { Matrix::identity(n) };
        let error = if m >= n && m * n * k > 0 { f64::INFINITY } else { f64::NAN };
        let x = Matrix::from_fn(n, k, |_, _| T::Wide::ZERO);
        let a = a.with_columns_times(|j| scales[j].into());
        Member { residual: b.clone(), moduli: [&a, &b].map(moduli), a, b, x, scales, error }
    };
    let mut members: Vec<_> = (0..batch).into_par_iter().map(member).collect();
    if members.iter().any(Member::is_active) {
        iterate::<S>(context, problem, &mut members, broadcasts[0].stored() == 1)?;
    }

    let solution =
        |own: &Member<T::Wide>| Matrix::from_fn(n, k, |i, j| own.x[[i, j]] * own.scales[i]).entries;
    let mut x = Vec::from_iter(members.iter().flat_map(solution).map(T::narrow));
    let is_left = |&index: &usize| {
        let is_finite =
            x[index * n * k..][..n * k].iter().all(|own| own.widen().taxicab().is_finite());
        !(members[index].error <= 1.0 && is_finite)
    };
    let (left, cpu) = (Vec::from_iter((0..batch).filter(is_left)), Context::cpu());
    let pick = |input: usize| {
        let entries = left.iter().flat_map(|&index| matrix(input, index).entries).map(T::narrow);
        Ok(cpu.upload(&Array::new([left.len(), m, shapes[input].1[1]], entries.collect())?)?.into())
    };
    let picked = (0..arrays.len()).map(pick).collect::<Result<Vec<AnyTensor>>>()?;
    let merge = |(name, found): (&'static str, AnyTensor)| {
        let tensor = match name {
            "x" => merged(
                context,
                std::mem::take(&mut x),
                [&dims[..], &[n, k]].concat(),
                &left,
                found.typed()?,
            ),
            _ => merged(
                context,
                vec![if name == "rank" { n as i32 } else { 0 }; batch],
                dims.clone(),
                &left,
                found.typed()?,
            ),
        };
        Ok((name, tensor?))
    };
    exact(&cpu, &Vec::from_iter(&picked))?.into_iter().map(merge).collect()
}

/// A result with the CPU's in the place of some members.
fn merged<E: crate::Element>(
    context: &Context,
    mut all: Vec<E>,
    shape: Vec<usize>,
    members: &[usize],
    theirs: Tensor<E>,
) -> Result<AnyTensor> {
    let (theirs, len) = (theirs.wait()?, theirs.shape()[1..].iter().product::<usize>());
    for (&index, own) in members.iter().zip(theirs.data().chunks(len.max(1))) {
        all[index * len..][..len].copy_from_slice(own);
    }
    Ok(context.upload(&Array::new(shape, all)?)?.into())
}

/// Solves for a batch of right-hand sides on the GPU.
type Solve<'a, S> = Box<dyn Fn(&Array<S>) -> Result<Tensor<S>> + 'a>;

fn iterate<S: Scalar>(
    context: &Context,
    problem: Problem,
    members: &mut [Member<S::Wide>],
    is_shared: bool,
) -> Result<()> {
    let narrowed = |matrices: &[&Matrix<S::Wide>]| {
        let entries = matrices.iter().flat_map(|own| &own.entries).map(|&entry| S::narrow(entry));
        Array::new([matrices.len(), matrices[0].rows, matrices[0].cols], entries.collect())
    };
    let distinct = if is_shared { 1 } else { members.len() };
    let a = narrowed(&Vec::from_iter(members[..distinct].iter().map(|own| &own.a)))?;
    let solve: Solve<S> = match problem {
        Problem::Square => {
            let lu = context.lu(&a)?;
            Box::new(move |sides| Ok(lu.solve(Transpose::No, sides)?.matrices))
        }
        // By the semi-normal equations Rᴴ·R·X = Aᴴ·B, which would also converge to some X for an A of low rank.
        Problem::LeastSquares => {
            let (qr, &[_, m, n]) = (context.qr(&a)?, a.shape()) else {
                unreachable!("it has three axes")
            };
            let ranks =
                qr.solve(Transpose::No, &Array::new([m, 1], vec![S::zeroed(); m])?)?.rank.wait()?;
            let ranks = members.iter_mut().zip(ranks.data().iter().cycle());
            ranks.filter(|&(_, &rank)| rank != n as i32).for_each(|(own, _)| own.error = f64::NAN);
            let (r, upper) =
                (qr.r(QrMode::Reduced)?, TriangularOptions::new().triangle(Triangle::Upper));
            Box::new(move |sides| {
                let halfway =
                    context.solve_triangular(&r, sides, &upper.transpose(Transpose::Conjugate))?;
                Ok(context.solve_triangular(&r, &halfway.matrices, &upper)?.matrices)
            })
        }
    };
    for _ in 0..MOST_STEPS {
        let sides: Vec<_> = members.par_iter().map(|own| own.sides(problem)).collect();
        let found =
            solve(&narrowed(&Vec::from_iter(sides.iter().map(|(sides, _)| sides)))?)?.wait()?;
        members.par_iter_mut().enumerate().filter(|(_, own)| own.is_active()).for_each(
            |(index, own)| {
                let step = Matrix::member(&found, index, own.x.rows, own.x.cols);
                own.correct(
                    problem,
                    &step.with_columns_times(|j| (-1.0 / sides[index].1[j]).into()),
                );
            },
        );
        if !members.iter().any(Member::is_active) {
            break;
        }
    }
    Ok(())
}

fn moduli<F: Field>(a: &Matrix<F>) -> Matrix {
    Matrix::from_fn(a.rows, a.cols, |i, j| a[[i, j]].modulus())
}

impl<F: Field> Member<F> {
    fn is_active(&self) -> bool {
        self.error > 1.0
    }

    /// Those for the next correction, each column scaled into range, and the scales.
    fn sides(&self, problem: Problem) -> (Matrix<F>, Vec<f64>) {
        let sides = match problem {
            _ if !self.is_active() => self.x.clone().scaled(0.0),
            Problem::Square => self.residual.clone(),
            Problem::LeastSquares => self.a.adjoint().times(&self.residual),
        };
        let scales = Vec::from_iter((0..sides.cols).map(|j| sides.column(j).unit_scale()));
        (sides.with_columns_times(|j| scales[j].into()), scales)
    }

    /// Takes an `excess` from X. A square system is solved when each equation holds to the rounding of its own terms, and
    /// a fit when each column of A·X has changed by no more than the rounding of its own.
    fn correct(&mut self, problem: Problem, excess: &Matrix<F>) {
        self.x = self.x.minus(excess);
        self.residual = self.b.minus(&self.a.times(&self.x));
        let mut sizes = self.moduli[0].times(&moduli(&self.x));
        sizes.entries.iter_mut().zip(&self.moduli[1].entries).for_each(|(size, b)| *size += b);
        let (errors, sizes) = match problem {
            Problem::Square => (moduli(&self.residual).entries, sizes.entries),
            Problem::LeastSquares => {
                let change = moduli(&self.a.times(excess));
                [change, sizes]
                    .map(|own| Vec::from_iter((0..own.cols).map(|j| own.column(j).norm())))
                    .into()
            }
        };
        let unit = (self.a.rows + 2) as f64 * <f64 as Real>::EPSILON;
        let ratio = |(error, size): (f64, f64)| match size {
            _ if error == 0.0 => 0.0,
            // Near the ends of the range, terms are lost.
            1e-290..1e290 => error / size / unit,
            _ => f64::NAN,
        };
        let error = errors.into_iter().zip(sizes).map(ratio).fold(0.0, larger);
        self.error = if error <= 1.0 || error <= self.error / 2.0 && error.is_finite() {
            error
        } else {
            f64::NAN
        };
    }
}
