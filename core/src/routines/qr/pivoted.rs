//! Householder QR with column pivoting.

use super::{Chain, FormR, MODE, Orgqr, Q, R, unpack};
use crate::QrMode;
use crate::routines::prelude::*;

#[derive(Clone, Debug)]
pub struct Geqp3;

impl Signature for Geqp3 {
    fn operands(&self) -> Vec<Operand> {
        vec![
            Operand::input("a"),
            Operand::output("factors"),
            Operand::output("tau").of(Extent::Diagonal, Entries::Own),
            Operand::output("permutation").of(Extent::Columns, Entries::I32),
            Operand::STATUS,
        ]
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let a = views["a"];
        if a.cols == 0 {
            return planner.succeed(views["status"]);
        }
        // Without rows there are still columns to number.
        if planner.fits_a_workgroup("pivoted QR", View { rows: a.rows.max(1), ..a }) {
            let outputs = views.of(["factors", "tau", "permutation"]).map(|view| view.shape());
            let kernel = manymat_shaders::qr_pivoted(
                planner.batch.target,
                planner.batch.scalar,
                a.shape(),
                outputs,
            );
            planner.run_kernel(kernel, &all_of(views), &[]);
        }
    }
}

impl Dense for Geqp3 {
    fn lapack_name(&self) -> &'static str {
        "geqp3"
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        let [m, n] = inputs[0].shape();
        Work::by_member(inputs, (m * n).saturating_mul(3 * m.min(n) + 20), m * n / 8)
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        let (a, [m, n]) = (inputs[0], inputs[0].shape());
        for_counted_members::<T, 2>(a.batch, m * n, [m * n, m.min(n)], Some(n), |index| {
            Some(factor(matrix::<T>(a, index)?))
        })
    }
}

#[cfg(feature = "cpu")]
fn factor<F: Field>(mut a: Matrix<F>) -> Outcome<2> {
    use crate::cpu::Reflector;
    use crate::range::{shifted, unit_shift};

    // This leaves room for sums of squares.
    let (m, n, shift) = (a.rows, a.cols, 480 + unit_shift(&a.entries));
    a.entries.iter_mut().for_each(|x| *x = shifted(*x, shift));
    let (mut numbers, mut taus, mut squares) =
        (Vec::from_iter(0..n as u32), Vec::new(), vec![0.0; n]);
    for k in 0..m.min(n) {
        squares.fill(0.0);
        for row in a.entries.chunks(n).skip(k) {
            squares.iter_mut().zip(row).skip(k).for_each(|(sum, &x)| *sum += (x.conj() * x).re());
        }
        let longest =
            (k..n).fold(k, |longest, j| if squares[j] > squares[longest] { j } else { longest });
        a.entries.chunks_mut(n).for_each(|row| row.swap(k, longest));
        numbers.swap(k, longest);
        let mut column = Vec::from_iter((k..m).map(|i| a[[i, k]]));
        let reflector = Reflector::new(&mut column);
        reflector.reflect_columns(&mut a, k, k + 1..n);
        (k..m).zip(reflector.v).for_each(|(i, &v)| a[[i, k]] = v);
        a[[k, k]] = reflector.beta.into();
        taus.push(reflector.tau);
    }
    let factors = Matrix::from_fn(m, n, |i, j| shifted(a[[i, j]], if i <= j { -shift } else { 0 }));
    Outcome { counts: numbers, ..[factors.entries, taus].into() }
}

impl Declaration for Geqp3 {
    const INFO: Info = Info {
        name: "qr_pivoted",
        summary: "Factor each matrix as Q·R with its columns reordered, so that the diagonal of R falls in magnitude",
        inputs: &[InputKind::Matrices.named("a")],
        options: &[MODE],
        results: &[
            Q,
            R,
            ResultInfo::new(
                "permutation",
                "(…, n)",
                "Column j of Q·R is this column of A, counted from 0",
            )
            .of(Entries::I32),
            ResultInfo::STATUS,
        ],
        cause: None,
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        unpack(context, call, context.call(&Self, inputs)?)
    }
}

#[cfg(feature = "cpu")]
impl ByMember for Geqp3 {
    /// Those of QR for the reordered matrix. The residual also has by how much any column of R, from row k on, is
    /// longer than entry k of the diagonal.
    fn member_ratios<T: Scalar>(_: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        let (a, order, scale) = (&inputs[0], found.counts("permutation"), inputs[0].unit_scale());
        let mut sorted = order.to_vec();
        sorted.sort_unstable();
        if !sorted.into_iter().eq(0..a.cols as i32) {
            return Ratios::of_residual(f64::INFINITY);
        }
        let a = Matrix::from_fn(a.rows, a.cols, |i, j| a[[i, order[j] as usize]] * scale);
        let (q, r) = (found.matrix::<T>("q"), found.matrix::<T>("r").scaled(scale));
        let mut error = a.minus(&q.times(&r.triangle(crate::Triangle::Upper, false))).norm();
        for j in 0..r.cols {
            let mut squares = 0.0;
            for k in (0..r.rows).rev() {
                squares += r[[k, j]].modulus().powi(2);
                error =
                    larger(error, squares.sqrt() - if k <= j { r[[k, k]].modulus() } else { 0.0 });
            }
        }
        let unit = unit::<T>(a.rows);
        Ratios {
            orthogonality: q.departure_from_orthonormal() / unit,
            ..Ratios::of_residual(ratio(error, a.norm() * unit))
        }
    }

    fn explains<T: Scalar>(_: &Call, member: &Member<T>, status: i32) -> bool {
        member.length_explains(status)
    }
}

/// The factorisations A·P = Q·R of a batch of m×n matrices, in which the diagonal of R falls in magnitude.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PivotedQr<T: Scalar> {
    /// As [`Qr::q`](crate::Qr::q) gives it.
    pub q: Tensor<T>,
    /// As [`Qr::r`](crate::Qr::r) gives it.
    pub r: Tensor<T>,
    /// Shape `(…, n)`: column j of Q·R is this column of A, counted from 0.
    pub permutation: Tensor<i32>,
    /// Shape `(…)`; see [`failures`](crate::failures).
    pub status: Tensor<i32>,
}

impl Context {
    /// The QR factorisation of each matrix of a batch of shape `(…, m, n)`, with the longest remaining column taken
    /// first at each step. So R shows the rank.
    #[doc(alias = "geqp3")]
    pub fn qr_pivoted<'a, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        mode: QrMode,
    ) -> Result<PivotedQr<T>> {
        let found = self.call(&Geqp3, &[&self.upload(a)?.0])?;
        Ok(PivotedQr {
            q: self.call(&Orgqr(Chain::Qr, mode), &[&found["factors"], &found["tau"]])?.tensor("q"),
            r: self.call(&FormR(mode), &[&found["factors"]])?.tensor("r"),
            permutation: found.tensor("permutation"),
            status: found.tensor("status"),
        })
    }
}
