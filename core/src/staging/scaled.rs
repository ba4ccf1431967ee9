//! One member, screened and scaled.

use super::member;
use crate::backend::{Matrices, Matrix};
use crate::{Real, Side, Transpose, Triangle};

/// A member's entries in f64, and the powers of two that undo their scaling. Each constructor
/// brings the largest magnitudes near 2^`exponent`, or gives `None` for a NaN or an infinity.
pub struct Scaled {
    pub entries: Vec<f64>,
    pub unscales: Vec<f64>,
}

impl Scaled {
    pub fn parts(self) -> (Vec<f64>, Vec<f64>) {
        (self.entries, self.unscales)
    }

    /// The vectors that a reflector on `side` acts on, one after another and each scaled by itself:
    /// the columns for the left, and the rows for the right.
    pub fn vectors<T: Real>(a: Matrices, index: usize, side: Side, exponent: i64) -> Option<Self> {
        let stored = member::<T>(a, index);
        let (mut entries, count, len) = match side {
            Side::Left => (transposed(stored, a.rows, a.cols), a.cols, a.rows),
            Side::Right => (stored.iter().map(|&x| x.into()).collect(), a.rows, a.cols),
        };
        let unscales = (0..count).map(|at| normalise(&mut entries[at * len..][..len], exponent));
        Some(Self { unscales: unscales.collect::<Option<_>>()?, entries })
    }

    /// The whole symmetric matrix, from one triangle, with one scale.
    pub fn symmetric<T: Real>(
        a: Matrices,
        index: usize,
        triangle: Triangle,
        exponent: i64,
    ) -> Option<Self> {
        let mut entries = Matrix::symmetric(member::<T>(a, index), a.rows, triangle).entries;
        Some(Self { unscales: vec![normalise(&mut entries, exponent)?], entries })
    }

    /// The same, with the triangle that is read as the lower one: for the upper, rows and columns are
    /// in reverse order.
    pub fn lower<T: Real>(
        a: Matrices,
        index: usize,
        triangle: Triangle,
        exponent: i64,
    ) -> Option<Self> {
        let mut scaled = Self::symmetric::<T>(a, index, triangle, exponent)?;
        if triangle == Triangle::Upper {
            scaled.entries.reverse();
        }
        Some(scaled)
    }

    /// The columns of the matrix, or of its transpose if it is wide, with one scale.
    pub fn tall<T: Real>(a: Matrices, index: usize, exponent: i64) -> Option<Self> {
        let transpose = if a.rows < a.cols { Transpose::No } else { Transpose::Yes };
        let mut entries = rows_of::<T>(a, index, transpose)?;
        Some(Self { unscales: vec![normalise(&mut entries, exponent)?], entries })
    }
}

/// The row-major packed factors of a matrix, from those of its scaled columns. Only R has a scale.
pub fn unscale_factors(mut columns: Vec<f64>, rows: usize, unscales: &[f64]) -> Vec<f64> {
    for (j, unscale) in unscales.iter().enumerate() {
        columns[j * rows..][..rows.min(j + 1)].iter_mut().for_each(|r| *r *= unscale);
    }
    transposed(&columns, unscales.len(), rows)
}

/// Undoes [`Scaled::vectors`], for vectors of length `len`.
pub fn unscale_vectors(
    mut vectors: Vec<f64>,
    len: usize,
    side: Side,
    unscales: &[f64],
) -> Vec<f64> {
    for (vector, unscale) in vectors.chunks_mut(len.max(1)).zip(unscales) {
        vector.iter_mut().for_each(|x| *x *= unscale);
    }
    if side == Side::Left { transposed(&vectors, unscales.len(), len) } else { vectors }
}

/// The largest magnitude, or `None` if any value is a NaN or an infinity.
pub fn largest(values: &[f64]) -> Option<f64> {
    // Magnitudes are ordered as their bits are, with the infinity and then the NaNs on top.
    let largest = f64::from_bits(values.iter().map(|x| x.abs().to_bits()).max().unwrap_or(0));
    largest.is_finite().then_some(largest)
}

pub fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// x·2^`shift`, for any shift.
pub fn shifted(x: f64, shift: i64) -> f64 {
    let shift = shift.clamp(-3000, 3000);
    let third = power_of_two(shift / 3);
    x * third * third * power_of_two(shift - 2 * (shift / 3))
}

/// The power of two that brings a magnitude near 2^`exponent`, as far as a normal factor can.
pub fn shift_to(exponent: i64, magnitude: f64) -> i64 {
    (exponent + 1023 - (magnitude.to_bits() >> 52) as i64).clamp(-1022, 1022)
}

/// Scales values so that the largest is near 2^`exponent`. Returns the factor that undoes it, or
/// `None` if a value is not finite.
pub fn normalise(values: &mut [f64], exponent: i64) -> Option<f64> {
    let shift = shift_to(exponent, largest(values)?);
    values.iter_mut().for_each(|x| *x *= power_of_two(shift));
    Some(power_of_two(-shift))
}

/// The transpose of a row-major matrix, in f64.
pub fn transposed<T: Real>(a: &[T], rows: usize, cols: usize) -> Vec<f64> {
    let mut entries = Vec::with_capacity(a.len());
    (0..cols).for_each(|j| entries.extend((0..rows).map(|i| a[i * cols + j].into())));
    entries
}

/// `count` unit vectors of length `len`, one after another.
pub fn unit_vectors(count: usize, len: usize) -> Vec<f64> {
    (0..count * len).map(|at| f64::from(at / len == at % len)).collect()
}

/// The rows of a member or of its transpose, unscaled, or `None` for a NaN or an infinity.
pub fn rows_of<T: Real>(a: Matrices, index: usize, transpose: Transpose) -> Option<Vec<f64>> {
    let stored = member::<T>(a, index);
    let rows = match transpose {
        Transpose::No => stored.iter().map(|&x| x.into()).collect(),
        Transpose::Yes | Transpose::Conjugate => transposed(stored, a.rows, a.cols),
    };
    largest(&rows).map(|_| rows)
}
