//! Kabsch on the CPU, and its ratios.

use super::Kabsch;
use crate::Real;
use crate::cpu::{elements, member};
use crate::routines::polar::{decompose, departure_from_rotation, departure_from_stretch};
use crate::routines::prelude::*;

/// Two sets of points, with any weights, as far as their alignment depends on them.
struct Moments {
    /// As columns.
    means: [Matrix; 2],
    /// The root mean square of each set's distances from its mean.
    spreads: [f64; 2],
    /// The covariance of the target with the source, over both spreads.
    correlation: Matrix,
}

impl Moments {
    fn new<F: Field>(sets: &[Matrix<F>]) -> Self {
        let (m, d, scale) =
            (sets[0].rows, sets[0].cols, sets.get(2).map_or(1.0, Matrix::unit_scale));
        let weight = |i: usize| sets.get(2).map_or(1.0, |weights| weights.entries[i].re() * scale);
        let total = (0..m).map(weight).sum::<f64>();
        let counted =
            Vec::from_iter((0..m).filter(|&i| weight(i) > 0.0).map(|i| (i, weight(i) / total)));
        let [(source, of_source), (target, of_target)] = [0, 1].map(|at| {
            let mut mean = Matrix::from_fn(d, 1, |_, _| 0.0);
            // The second pass finds the rounding error of the first.
            for j in (0..d).chain(0..d) {
                let known = mean.entries[j];
                mean.entries[j] += counted
                    .iter()
                    .map(|&(i, share)| share * (sets[at][[i, j]].re() - known))
                    .sum::<f64>();
            }
            let deviation = |row: usize, j: usize| {
                counted[row].1.sqrt() * (sets[at][[counted[row].0, j]].re() - mean.entries[j])
            };
            let deviations = Matrix::from_fn(counted.len(), d, deviation);
            (mean, deviations)
        });
        let spreads = [of_source.length(), of_target.length()];
        let unit = |deviations: Matrix, spread: f64| {
            deviations.scaled(spread.max(f64::MIN_POSITIVE).recip())
        };
        let correlation =
            unit(of_target, spreads[1]).transposed().times(&unit(of_source, spreads[0]));
        Self { means: [source, target], spreads, correlation }
    }

    fn translation(&self, rotation: &Matrix) -> Matrix {
        self.means[1].minus(&rotation.times(&self.means[0]))
    }
}

pub fn align<T: Real>(kabsch: &Kabsch, inputs: &[Matrices]) -> Result<Vec<Data>> {
    let ((sets, cut), d) = (inputs.split_at(2 + usize::from(kabsch.weighted)), inputs[0].cols);
    let longest = kabsch.segments.map_or(inputs[0].rows, |cut| cut.lengths[1] as usize);
    for_members::<T, 2>(batch_of(inputs), 3 * longest * d, [d * d, d], |index| {
        let [start, end] = cut.first().map_or([0, inputs[0].rows], |bounds| {
            // As in the kernel, offsets and indices from a tensor are clamped.
            let positions = cut.get(1).map_or(inputs[0].rows, |indices| indices.cols);
            let [start, end] = [0, 1]
                .map(|at| positions.min(elements::<u32>(bounds.data)[2 * index + at] as usize));
            [start.min(end), end]
        });
        let row = |at: usize| {
            cut.get(1).map_or(start + at, |indices| {
                (elements::<u32>(indices.data)[start + at] as usize).min(inputs[0].rows - 1)
            })
        };
        let pick = |&a: &Matrices| {
            Matrix::from_fn(end - start, a.cols, |at, j| {
                member::<T>(a, index)[row(at) * a.cols + j].into()
            })
        };
        let sets = Vec::from_iter(sets.iter().map(pick));
        sets.iter().try_for_each(|set| crate::range::largest(&set.entries).map(drop))?;
        let failed =
            |status| Outcome { status, ..[d * d, d].map(|len| vec![f64::NAN; len]).into() };
        if sets.get(2).is_some_and(|weights| weights.entries.iter().any(|&weight| weight < 0.0)) {
            return Some(failed(2));
        }
        let moments = Moments::new(&sets);
        if !moments.correlation.norm().is_finite() {
            return Some(failed(0));
        }
        let ([rotation, _], converged) = decompose(moments.correlation.clone(), true);
        let translation = moments.translation(&rotation).entries;
        Some(Outcome { status: i32::from(!converged), ..[rotation.entries, translation].into() })
    })
}

/// R is optimal if Rᵀ times the correlation has the form of a proper polar factor. With p = d + log₂m, the residual
/// has its departure from that over pε, and the error of t over that of the points; and the orthogonality is
/// ‖I − RᵀR‖ / (pε).
pub fn ratios<T: Scalar>(sets: &[Matrix<T::Wide>], found: &Found) -> Ratios {
    let (moments, unit) =
        (Moments::new(sets), unit::<T>(sets[0].cols + sets[0].rows.max(1).ilog2() as usize));
    let [rotation, translation] =
        ["rotation", "translation"].map(|name| found.matrix::<T::Real>(name));
    let sizes = [0, 1].map(|at| moments.means[at].norm() + moments.spreads[at]);
    let of_translation = ratio(
        moments.translation(&rotation).minus(&translation.transposed()).norm(),
        sizes[0] + sizes[1],
    );
    let of_rotation =
        departure_from_stretch(&rotation.transposed().times(&moments.correlation), true);
    // Points that differ only in their last digits have a correlation of few digits.
    let noise = [0, 1]
        .map(|at| ratio(T::Real::EPSILON * sizes[at], moments.spreads[at].max(f64::MIN_POSITIVE)));
    Ratios {
        orthogonality: departure_from_rotation(&rotation, true) / unit,
        ..Ratios::of_residual(
            larger(of_translation, of_rotation / (1.0 + noise[0] + noise[1])) / unit,
        )
    }
}
