//! The generalized eigenproblem A·x = λ·B·x. With B = L·Lᴴ it is the ordinary one of L⁻¹·A·L⁻ᴴ.

use manymat_shaders::Factors;
use manymat_shaders::blocked::Source;

use crate::Triangle;
use crate::routines::prelude::*;
use crate::routines::substitution::steps::Solution;

#[derive(Clone, Debug)]
pub struct Sygv {
    triangle: Triangle,
    vectors: bool,
}

impl Signature for Sygv {
    fn operands(&self) -> Vec<Operand> {
        let values = Operand::output("values").of(Extent::Diagonal, Entries::Real);
        let first = [Operand::input("a"), Operand::input("b"), values].into_iter();
        first
            .chain(self.vectors.then_some(Operand::output("vectors")))
            .chain([Operand::STATUS])
            .collect()
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        expect_square("eigh", given[0])?;
        let ([n, _], [rows, cols]) = (given[0], given[1]);
        ensure!(
            [rows, cols] == [n, n],
            Input,
            "A is {n}×{n}, so B must be too, and not {rows}×{cols}"
        );
        Ok(Vec::from_iter(self.vectors.then_some(given[0])))
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let [a, b] =
            views.of(["a", "b"]).map(|view| view.adjoint_if(self.triangle == Triangle::Upper));
        let ([values, status], vectors) =
            (views.of(["values", "status"]), views.get("vectors").copied());
        if a.is_empty() {
            return planner.succeed(status);
        }
        let (batch, shapes) = (planner.batch, [a.shape(), b.shape()]);
        let fused = manymat_shaders::eigh_generalized(
            batch.target,
            batch.scalar,
            shapes,
            values.shape(),
            vectors.map(|view| view.shape()),
        );
        if let Some(kernel) = fused {
            let views = [&[("a", Some(a)), ("b", Some(b))], &all_of(views)[2..]].concat();
            return planner.run_kernel(kernel, &views, &planner.jacobi_params());
        }

        let [l, whole, half] = [(); 3].map(|()| planner.matrix(a.rows, a.cols));
        let solve = |planner: &mut Planner, l: View, transposed, [b, x]: [View; 2], status| {
            let form = Factors::Triangle { upper: false, transposed, unit: false };
            planner.with_scratch_scope(|planner| {
                planner.solve(l, None, form, Solution { b: Some(b), x, status })
            });
        };
        // The first solve finds the pivot that has failed, since L has zeros from there on.
        planner.without_status(|planner, own| planner.cholesky(b, false, l, own));
        planner.copy(Source::Mirrored(a), whole);
        solve(planner, l, false, [whole, half], status);
        planner
            .without_status(|planner, own| solve(planner, l, false, [half.adjoint(), whole], own));
        planner.with_later_status(status, |planner, later| {
            planner.plain_eigh(whole, values, vectors.map(|_| half), later)
        });
        if let Some(vectors) = vectors {
            planner.with_later_status(status, |planner, later| {
                solve(planner, l.conjugated_if(true), true, [half, vectors], later)
            });
        }
    }
}

impl Dense for Sygv {
    fn lapack_name(&self) -> &'static str {
        "sygv"
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        let n = inputs[0].rows;
        Work::by_member(
            inputs,
            n.saturating_pow(2).saturating_mul(6 * n + 100),
            n * (n / 8 + 3).min(40),
        )
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        use crate::cpu::member;
        use crate::data::status::UNCONVERGED;
        use crate::range::{exponent, shifted, unit_shift};
        use manymat_cpu::Triangular;

        let (n, kept) = (inputs[0].rows, if self.vectors { inputs[0].rows.pow(2) } else { 0 });
        let lens = [Len::Reals(n), Len::Scalars(kept)];
        let mut outputs = for_members::<T, 2>(batch_of(inputs), 2 * n * n, lens, |index| {
            let [a, b] = [0, 1]
                .map(|at| Matrix::symmetric(member::<T>(inputs[at], index), n, self.triangle));
            crate::range::largest(&a.entries).and(crate::range::largest(&b.entries))?;
            // Each unknown is scaled so that B's diagonal is near 1.
            let units = Vec::from_iter((0..n).map(|i| unit_shift(&[b[[i, i]]]) / 2));
            let both = |at: usize| units[at / n] + units[at % n];
            let highest = (0..n * n)
                .filter_map(|at| Some(exponent(a.entries[at])? + both(at)))
                .max()
                .unwrap_or(0);
            let [mut c, mut l] = [(a, -highest), (b, 0)].map(|(x, shift)| {
                Vec::from_iter((0..n * n).map(|at| shifted(x.entries[at].conj(), both(at) + shift)))
            });
            let status = T::Wide::cholesky(&mut l, n);
            if status != 0 || n == 0 {
                return Some(Outcome {
                    status,
                    ..[vec![f64::NAN; n], into_parts(vec![T::Wide::NAN; kept])].into()
                });
            }
            let solve = |adjoint, b: &mut [T::Wide]| {
                T::Wide::substitute(&l, n, n, Triangular { upper: false, adjoint, unit: false }, b)
            };
            solve(false, &mut c);
            c = Matrix { rows: n, cols: n, entries: c }.adjoint().entries;
            solve(false, &mut c);
            let Some(_) = crate::range::largest(&c) else {
                return Some([vec![f64::NAN; n], into_parts(vec![T::Wide::NAN; kept])].into());
            };
            let shift = unit_shift(&c);
            c.iter_mut().for_each(|x| *x = shifted(*x, shift));
            let mut found = T::Wide::eigh(&c, n, self.vectors);
            if self.vectors {
                solve(true, &mut found.left);
            }
            let values =
                found.values.iter().map(|&value| shifted(value, highest - shift)).collect();
            let vectors = (0..kept)
                .map(|at| shifted(found.left[at % n * n + at / n], units[at / n]))
                .collect();
            Some(Outcome {
                status: if found.converged { 0 } else { UNCONVERGED },
                ..[values, into_parts(vectors)].into()
            })
        })?;
        outputs.drain(1 + usize::from(self.vectors)..2);
        Ok(outputs)
    }
}

impl Declaration for Sygv {
    const INFO: Info = Info {
        name: "eigh_generalized",
        summary: "Solve each A·x = λ·B·x for symmetric or Hermitian A and positive definite B",
        inputs: &[InputKind::Hermitian.named("a"), InputKind::Definite.named("b")],
        options: &[OptionInfo::VALUES_ONLY, OptionInfo::UPPER],
        results: &[
            ResultInfo::new("values", "(…, n)", "The eigenvalues, ascending").of(Entries::Real),
            ResultInfo::new(
                "vectors",
                "(…, n, n)",
                "Column j is the eigenvector of value j, and Xᴴ·B·X = I",
            )
            .unless_values_only(),
            ResultInfo::STATUS,
        ],
        cause: Some(Cause::IndefiniteB),
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        let sygv = Self { triangle: call.triangle(), vectors: call.has_result("vectors") };
        Ok(context.call(&sygv, inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl ByMember for Sygv {
    /// ‖AX − BXΛ‖ / (n(‖A‖ + ‖B‖‖Λ‖)‖X‖u) and ‖I − XᴴBX‖ / (n‖Xᴴ‖‖B‖‖X‖u), against a limit of 50.
    fn member_ratios<T: Scalar>(_: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        let [of_a, of_b] = [0, 1].map(|at| inputs[at].unit_scale());
        let (a, b) = (inputs[0].clone().scaled(of_a), inputs[1].clone().scaled(of_b));
        let values = found.matrix::<T::Real>("values").scaled_twice(of_a, of_b.recip());
        let x = found.matrix::<T>("vectors").scaled(of_b.sqrt().recip());
        let (bx, unit) = (b.times(&x), unit::<T>(2 * a.rows));
        let residual =
            a.times(&x).minus(&bx.with_columns_times(|j| values.entries[j].into())).norm();
        // An eigenvalue may have been flushed to zero.
        let largest = values.largest().max(least_norm::<T>() * of_a / of_b);
        let residual = ratio(residual, (a.norm() + b.norm() * largest) * x.norm() * unit);
        let departure = Matrix::identity(a.rows).minus(&x.adjoint().times(&bx)).norm();
        Ratios {
            residual: if values.entries.is_sorted() { residual } else { f64::INFINITY },
            orthogonality: ratio(departure, x.adjoint().norm() * b.norm() * x.norm() * unit),
            limit: 50.0,
        }
    }

    fn explains<T: Scalar>(_: &Call, member: &Member<T>, status: i32) -> bool {
        let b = crate::routines::hermitian::Spectral::of(&member.inputs[1]).values;
        (1..=b.len() as i32).contains(&status) && b[0] <= LIMIT * member.unit() * b[b.len() - 1]
    }
}

/// The solutions of A·X = B·X·Λ for a batch of pairs of n×n matrices.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GeneralizedEigen<T: Scalar> {
    /// Shape `(…, n)`, ascending.
    pub values: Tensor<T::Real>,
    /// Shape `(…, n, n)`: column j is the eigenvector of value j, and Xᴴ·B·X = I.
    pub vectors: Tensor<T>,
    /// Shape `(…)`; see [`Cause::IndefiniteB`]. The results of a member whose B is not positive definite are NaN.
    pub status: Tensor<i32>,
}

impl Context {
    /// Solves A·x = λ·B·x for symmetric or Hermitian `a` and positive definite `b`, both of shape `(…, n, n)`, from
    /// one triangle of each.
    #[doc(alias = "sygv", alias = "hegv")]
    pub fn eigh_generalized<'a, 'b, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        b: impl Into<Input<'b, T>>,
        triangle: Triangle,
    ) -> Result<GeneralizedEigen<T>> {
        let found = self
            .call(&Sygv { triangle, vectors: true }, &[&self.upload(a)?.0, &self.upload(b)?.0])?;
        Ok(GeneralizedEigen {
            values: found.tensor("values"),
            vectors: found.tensor("vectors"),
            status: found.tensor("status"),
        })
    }
}
