//! The ratios of the general eigenproblem and of the Schur form, against a limit of 50.

use super::{Eig, Schur};
use crate::Complex;
use crate::routines::condensed::check::two_sided;
use crate::routines::prelude::*;

impl ByMember for Eig {
    /// ‖AV − VΛ‖ / (n‖A‖‖V‖u), and the same for the trace, which shows an eigenvalue that is missing. The
    /// orthogonality is how far a vector's length is from 1, over nu.
    fn member_ratios<T: Scalar>(_: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        let (n, scale, unit) =
            (inputs[0].rows, inputs[0].unit_scale(), unit::<T>(2 * inputs[0].rows));
        let a = Matrix::from_fn(n, n, |i, j| {
            Complex::new(inputs[0][[i, j]].re(), inputs[0][[i, j]].im()) * scale
        });
        let values = found.matrix::<T::Complex>("values").scaled(scale).entries;
        let v = found.matrix::<T::Complex>("vectors");
        let residual = a.times(&v).minus(&v.with_columns_times(|j| values[j])).norm();
        let trace = (0..n).map(|j| a[[j, j]] - values[j]).sum::<Complex<f64>>().modulus();
        Ratios {
            residual: larger(ratio(residual, a.norm() * v.norm()), ratio(trace, a.norm())) / unit,
            orthogonality: (0..n)
                .map(|j| (v.column(j).length() - 1.0).abs() / unit)
                .fold(0.0, larger),
            limit: 50.0,
        }
    }
}

impl ByMember for Schur {
    /// ‖A − ZTZᴴ‖ / (n‖A‖u) and ‖I − ZᴴZ‖ / (nu). A T of another form has an infinite residual.
    fn member_ratios<T: Scalar>(_: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios {
        let [t, z] = ["t", "z"].map(|name| found.matrix::<T>(name));
        let is_zero = |i, j| t[[i, j]] == T::Wide::ZERO;
        let has_pair = |k: usize| {
            !T::DTYPE.is_complex()
                && t[[k, k]] == t[[k - 1, k - 1]]
                && (t[[k, k - 1]].re() < 0.0) != (t[[k - 1, k]].re() < 0.0)
                && (k == 1 || is_zero(k - 1, k - 2))
        };
        let has_form =
            (1..t.rows).all(|i| (0..i).all(|j| is_zero(i, j) || j + 1 == i && has_pair(i)));
        let ratios = two_sided::<T>(inputs[0].clone(), &z, t, &z.adjoint());
        if has_form { ratios } else { Ratios { residual: f64::INFINITY, ..ratios } }
    }
}
