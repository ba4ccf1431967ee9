//! The arithmetic that checks are made of, and the CPU's forms of routines that have no kernel there.

#![allow(missing_docs)]

use std::ops::{Index, IndexMut};

use crate::field::{Field, conjugated, parts, widened};
use crate::{Array, Scalar, Transpose, Triangle};

/// One row-major matrix in double precision.
#[derive(Clone)]
pub struct Matrix<F = f64> {
    pub rows: usize,
    pub cols: usize,
    pub entries: Vec<F>,
}

impl<F> Index<[usize; 2]> for Matrix<F> {
    type Output = F;

    fn index(&self, [i, j]: [usize; 2]) -> &F {
        &self.entries[i * self.cols + j]
    }
}

impl<F> IndexMut<[usize; 2]> for Matrix<F> {
    fn index_mut(&mut self, [i, j]: [usize; 2]) -> &mut F {
        &mut self.entries[i * self.cols + j]
    }
}

impl<F: Field> Matrix<F> {
    pub fn from_fn(rows: usize, cols: usize, entry: impl Fn(usize, usize) -> F) -> Self {
        let mut entries = Vec::with_capacity(rows * cols);
        (0..rows).for_each(|i| entries.extend((0..cols).map(|j| entry(i, j))));
        Self { rows, cols, entries }
    }

    pub fn member<T: Scalar<Wide = F>>(
        array: &Array<T>,
        index: usize,
        rows: usize,
        cols: usize,
    ) -> Self {
        let entries = &array.data()[index * rows * cols..][..rows * cols];
        Self { rows, cols, entries: widened(entries) }
    }

    /// The whole of a symmetric or Hermitian n×n matrix of which `stored` holds one triangle. The
    /// imaginary parts of the diagonal are not read.
    pub fn symmetric<T: Scalar<Wide = F>>(stored: &[T], n: usize, triangle: Triangle) -> Self {
        Self::from_fn(n, n, |i, j| match (i > j) == (triangle == Triangle::Lower) {
            _ if i == j => stored[i * n + j].widen().re().into(),
            true => stored[i * n + j].widen(),
            false => stored[j * n + i].widen().conj(),
        })
    }

    /// One triangle, with zeros in the other, and perhaps with ones on the diagonal.
    pub fn triangle(&self, triangle: Triangle, unit_diagonal: bool) -> Self {
        Self::from_fn(self.rows, self.cols, |i, j| match i == j {
            true if unit_diagonal => F::ONE,
            false if (i > j) != (triangle == Triangle::Lower) => F::ZERO,
            _ => self.at(i, j),
        })
    }

    pub fn identity(n: usize) -> Self {
        Self::from_fn(n, n, |i, j| f64::from(i == j).into())
    }

    pub fn at(&self, i: usize, j: usize) -> F {
        self.entries[i * self.cols + j]
    }

    /// The 2-norm of all its entries.
    pub fn length(&self) -> f64 {
        let scale = self.unit_scale();
        parts(&self.entries).iter().map(|x| (x * scale).powi(2)).sum::<f64>().sqrt() / scale
    }

    /// ‖I − AᴴA‖, or for a wide matrix ‖I − AAᴴ‖.
    pub fn departure_from_orthonormal(&self) -> f64 {
        let gram = if self.rows < self.cols {
            self.times(&self.adjoint())
        } else {
            self.adjoint().times(self)
        };
        Self::identity(gram.rows).minus(&gram).norm()
    }

    /// With each column j times `factor(j)`.
    #[must_use]
    pub fn with_columns_times(&self, factor: impl Fn(usize) -> F) -> Self {
        Self::from_fn(self.rows, self.cols, |i, j| self.at(i, j) * factor(j))
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.cols, self.rows, |i, j| self.at(j, i))
    }

    pub fn adjoint(&self) -> Self {
        Self { entries: conjugated(self.transposed().entries), rows: self.cols, cols: self.rows }
    }

    /// As it is, transposed, or the adjoint.
    #[must_use]
    pub fn used(self, transpose: Transpose) -> Self {
        match transpose {
            Transpose::No => self,
            Transpose::Yes => self.transposed(),
            Transpose::Conjugate => self.adjoint(),
        }
    }

    pub fn column(&self, j: usize) -> Self {
        Self::from_fn(self.rows, 1, |i, _| self.at(i, j))
    }

    /// The largest modulus that is not a NaN.
    pub fn largest(&self) -> f64 {
        self.entries.iter().fold(0.0, |max: f64, x| max.max(x.modulus()))
    }

    /// The power of two that brings the largest entry near 1.
    pub fn unit_scale(&self) -> f64 {
        let largest = self.largest();
        if largest == 0.0 { 1.0 } else { (-largest.log2().round()).clamp(-1022.0, 1022.0).exp2() }
    }

    #[must_use]
    pub fn scaled(mut self, scale: f64) -> Self {
        self.entries.iter_mut().for_each(|x| *x *= scale);
        self
    }

    /// Scaled by two factors, whose product may be out of range.
    #[must_use]
    pub fn scaled_twice(self, first: f64, second: f64) -> Self {
        let both = first * second;
        if both.is_normal() { self.scaled(both) } else { self.scaled(first).scaled(second) }
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self::from_fn(self.rows, self.cols, |i, j| self.at(i, j) - other.at(i, j))
    }

    pub fn times(&self, other: &Self) -> Self {
        let (rows, cols) = (self.rows, other.cols);
        let mut entries = vec![F::ZERO; rows * cols];
        // Rows go in blocks, which share each row of `other` while it is in the cache.
        const BLOCK: usize = 16;
        let multiply = |(block, sums): (usize, &mut [F])| {
            for (k, other_row) in other.entries.chunks(cols).enumerate() {
                for (i, row) in (block * BLOCK..).zip(sums.chunks_mut(cols)) {
                    let factor = self.at(i, k);
                    row.iter_mut().zip(other_row).for_each(|(sum, &x)| *sum += factor * x);
                }
            }
        };
        match rows * cols {
            #[cfg(feature = "cpu")]
            4_000_000.. if super::memory::threads().is_ok() => {
                use rayon::prelude::*;
                entries.par_chunks_mut(BLOCK * cols).enumerate().for_each(multiply);
            }
            _ => entries.chunks_mut(BLOCK * cols.max(1)).enumerate().for_each(multiply),
        }
        Self { rows, cols, entries }
    }

    /// The 1-norm, which is NaN if an entry is.
    pub fn norm(&self) -> f64 {
        self.norm_of(|i, j| self.at(i, j))
    }

    /// ‖self − other‖ / ‖self‖, which is 0 for equal matrices and NaN if either holds a NaN.
    pub fn relative_distance(&self, other: &Self) -> f64 {
        let distance = self.norm_of(|i, j| self.at(i, j) - other.at(i, j));
        if distance == 0.0 { 0.0 } else { distance / self.norm() }
    }

    fn norm_of(&self, entry: impl Fn(usize, usize) -> F) -> f64 {
        let sums =
            (0..self.cols).map(|j| (0..self.rows).map(|i| entry(i, j).modulus()).sum::<f64>());
        sums.fold(0.0, |max, sum| if sum > max || sum.is_nan() { sum } else { max })
    }
}
