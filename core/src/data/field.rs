//! The numbers that the host computes with, whatever the precision of the data.

#![allow(missing_docs)]

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

#[cfg(not(feature = "cpu"))]
use bytemuck::Pod as Double;
#[cfg(feature = "cpu")]
use manymat_cpu::Double;

use crate::{Complex, Scalar};

/// `f64` or `Complex<f64>`. It has no `/` between two of its numbers, since that of [`Complex`]
/// squares the divisor: see [`over`](Self::over).
pub trait Field:
    Scalar<Real = f64, Wide = Self>
    + Double
    + From<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign<f64>
    + Sum
{
    /// The real numbers that one of these is made of.
    const PARTS: usize = size_of::<Self>() / size_of::<f64>();
    const ZERO: Self;
    const ONE: Self;
    /// NaN in every part.
    const NAN: Self;

    /// A real number drops `im`.
    fn from_parts(re: f64, im: f64) -> Self;
    fn re(self) -> f64;
    fn im(self) -> f64;
    #[must_use]
    fn conj(self) -> Self;
    /// |z|, which is out of range only if it has to be.
    fn modulus(self) -> f64;
    /// |re| + |im|, by which pivots are chosen.
    fn taxicab(self) -> f64;
    /// The quotient, for a divisor of any size.
    #[must_use]
    fn over(self, divisor: Self) -> Self;
    /// z / |z|, for z that is not zero.
    #[must_use]
    fn phase(self) -> Self;

    /// Whether any part is.
    #[inline]
    fn has_nan(self) -> bool {
        self.re().is_nan() || self.im().is_nan()
    }
}

impl Field for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const NAN: Self = f64::NAN;

    #[inline]
    fn from_parts(re: f64, _: f64) -> Self {
        re
    }

    #[inline]
    fn re(self) -> f64 {
        self
    }

    #[inline]
    fn im(self) -> f64 {
        0.0
    }

    #[inline]
    fn conj(self) -> Self {
        self
    }

    #[inline]
    fn modulus(self) -> f64 {
        self.abs()
    }

    #[inline]
    fn taxicab(self) -> f64 {
        self.abs()
    }

    #[inline]
    fn over(self, divisor: Self) -> Self {
        self / divisor
    }

    #[inline]
    fn phase(self) -> Self {
        self.signum()
    }
}

impl Field for Complex<f64> {
    const ZERO: Self = Self::new(0.0, 0.0);
    const ONE: Self = Self::new(1.0, 0.0);
    const NAN: Self = Self::new(f64::NAN, f64::NAN);

    #[inline]
    fn from_parts(re: f64, im: f64) -> Self {
        Self::new(re, im)
    }

    #[inline]
    fn re(self) -> f64 {
        self.re
    }

    #[inline]
    fn im(self) -> f64 {
        self.im
    }

    /// A zero imaginary part gets no minus sign.
    #[inline]
    fn conj(self) -> Self {
        Self::new(self.re, 0.0 - self.im)
    }

    #[inline]
    fn modulus(self) -> f64 {
        length(self.re, self.im)
    }

    #[inline]
    fn taxicab(self) -> f64 {
        self.re.abs() + self.im.abs()
    }

    /// Smith's method.
    #[inline]
    fn over(self, Self { re: c, im: d }: Self) -> Self {
        let Self { re: a, im: b } = self;
        if c.abs() >= d.abs() {
            let ratio = d / c;
            Self::new(a + b * ratio, b - a * ratio) / (c + d * ratio)
        } else {
            let ratio = c / d;
            Self::new(a * ratio + b, b * ratio - a) / (c * ratio + d)
        }
    }

    #[inline]
    fn phase(self) -> Self {
        self / self.modulus()
    }
}

/// As `hypot`, which is slow, and needed only where the squares leave the range.
#[inline]
pub fn length(x: f64, y: f64) -> f64 {
    let squares = x * x + y * y;
    if (1e-290..f64::MAX).contains(&squares) { squares.sqrt() } else { x.hypot(y) }
}

/// xᴴ·y. Long sums are taken pairwise, so that their error hardly grows with their length.
pub fn dot<F: Field>(x: &[F], y: &[F]) -> F {
    let len = x.len().min(y.len());
    if len > 128 {
        return dot(&x[..len / 2], &y[..len / 2]) + dot(&x[len / 2..len], &y[len / 2..len]);
    }
    // Independent partial sums let the compiler use vector instructions.
    let mut sums = [F::ZERO; 4];
    let ((x_quads, x_rest), (y_quads, y_rest)) =
        (x[..len].as_chunks::<4>(), y[..len].as_chunks::<4>());
    for (x, y) in x_quads.iter().zip(y_quads) {
        sums = std::array::from_fn(|i| sums[i] + x[i].conj() * y[i]);
    }
    sums.into_iter().sum::<F>() + x_rest.iter().zip(y_rest).map(|(x, &y)| x.conj() * y).sum::<F>()
}

/// Adds `factor`·`x` to `sum`.
pub fn add_multiple<F: Field>(sum: &mut [F], factor: F, x: &[F]) {
    if factor != F::ZERO {
        sum.iter_mut().zip(x).for_each(|(sum, &x)| *sum += factor * x);
    }
}

/// The real and imaginary parts of some numbers, in turn.
pub fn parts<F: Field>(values: &[F]) -> &[f64] {
    bytemuck::cast_slice(values)
}

/// As [`parts`].
pub fn parts_mut<F: Field>(values: &mut [F]) -> &mut [f64] {
    bytemuck::cast_slice_mut(values)
}

/// As [`parts`].
pub fn into_parts<F: Field>(values: Vec<F>) -> Vec<f64> {
    bytemuck::cast_vec(values)
}

pub fn conjugate<F: Field>(values: &mut [F]) {
    if F::DTYPE.is_complex() {
        values.iter_mut().for_each(|x| *x = x.conj());
    }
}

#[must_use]
pub fn conjugated<F: Field>(mut values: Vec<F>) -> Vec<F> {
    conjugate(&mut values);
    values
}

pub fn widened<T: Scalar>(values: &[T]) -> Vec<T::Wide> {
    values.iter().map(|x| x.widen()).collect()
}
