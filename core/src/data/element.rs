//! The types that arrays hold.

use std::fmt;

use num_complex::Complex;

use crate::field::Field;

/// An element type, as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dtype {
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `Complex<f32>`, which is numpy's `complex64`.
    C64,
    /// `Complex<f64>`, which is numpy's `complex128`.
    C128,
    /// `i32`
    I32,
    /// `u32`
    U32,
}

impl Dtype {
    /// The size of one element in bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F64 | Self::C64 => 8,
            Self::C128 => 16,
        }
    }

    /// The type of a complex number's parts. Any other type is its own.
    #[must_use]
    pub const fn real(self) -> Self {
        match self {
            Self::C64 => Self::F32,
            Self::C128 => Self::F64,
            other => other,
        }
    }

    /// The type of complex numbers with a float's precision.
    pub(crate) const fn complex(self) -> Self {
        if matches!(self.real(), Self::F32) { Self::C64 } else { Self::C128 }
    }

    /// The machine epsilon of a float, or of its parts.
    pub(crate) const fn epsilon(self) -> f64 {
        if matches!(self.real(), Self::F32) { f32::EPSILON as f64 } else { f64::EPSILON }
    }

    /// A float's least normal and largest finite numbers. A GPU may flush anything under the first. No
    /// part of the stable interface.
    #[doc(hidden)]
    pub fn range(self) -> (f64, f64) {
        match self.real() {
            Self::F32 => (f32::MIN_POSITIVE.into(), f32::MAX.into()),
            _ => (f64::MIN_POSITIVE, f64::MAX),
        }
    }

    /// Whether an element has a real and an imaginary part, in that order.
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C64 | Self::C128)
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::C64 => "c64",
            Self::C128 => "c128",
            Self::I32 => "i32",
            Self::U32 => "u32",
        })
    }
}

mod sealed {
    pub trait Sealed {}
}

/// A type that arrays hold: a [`Scalar`], `i32` or `u32`. Sealed.
pub trait Element:
    sealed::Sealed + bytemuck::Pod + PartialEq + fmt::Debug + Send + Sync + 'static
{
    /// This type, as a value.
    const DTYPE: Dtype;
}

/// A type that the matrix routines take: `f32`, `f64`, or a [`Complex`] of either. Sealed.
pub trait Scalar: Element {
    /// The type of eigenvalues and norms.
    type Real: Real;

    /// The complex type of its precision: that of a general matrix's eigenvalues.
    type Complex: Scalar<Real = Self::Real, Wide = Complex<f64>>;

    /// The type in which the host computes. No part of the stable interface.
    #[doc(hidden)]
    type Wide: Field;

    #[doc(hidden)]
    fn widen(self) -> Self::Wide;

    #[doc(hidden)]
    fn narrow(value: Self::Wide) -> Self;
}

/// A real floating-point type: `f32` or `f64`. Sealed.
pub trait Real: Scalar<Real = Self, Wide = f64> + PartialOrd + Into<f64> {
    /// The distance from 1 to the next larger number, which is twice the unit round-off.
    const EPSILON: f64;

    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;
}

macro_rules! elements {
    ($($type:ty: $dtype:ident),*) => {$(
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const DTYPE: Dtype = Dtype::$dtype;
        }
    )*};
}

macro_rules! reals {
    ($($type:ty),*) => {$(
        impl Scalar for $type {
            type Real = Self;
            type Complex = Complex<Self>;
            type Wide = f64;

            #[inline]
            fn widen(self) -> f64 {
                self.into()
            }

            #[inline]
            fn narrow(value: f64) -> Self {
                value as Self
            }
        }
        impl Scalar for Complex<$type> {
            type Real = $type;
            type Complex = Self;
            type Wide = Complex<f64>;

            #[inline]
            fn widen(self) -> Complex<f64> {
                Complex::new(self.re.into(), self.im.into())
            }

            #[inline]
            fn narrow(value: Complex<f64>) -> Self {
                Self::new(value.re as $type, value.im as $type)
            }
        }
        impl Real for $type {
            const EPSILON: f64 = <$type>::EPSILON as f64;

            fn from_f64(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}

elements!(f32: F32, f64: F64, Complex<f32>: C64, Complex<f64>: C128, i32: I32, u32: U32);
reals!(f32, f64);

/// Evaluates an expression in which `T` is the type that a [`Dtype`] names, of those that are listed.
#[doc(hidden)]
#[macro_export]
macro_rules! for_dtype {
    ($dtype:expr, $T:ident => $body:expr, $($name:ident $type:ty),+) => {
        match $dtype {
            $($crate::Dtype::$name => {
                type $T = $type;
                $body
            })+
            #[allow(unreachable_patterns)]
            other => unreachable!("{other} has been refused"),
        }
    };
}

/// The same for any [`Real`].
#[doc(hidden)]
#[macro_export]
macro_rules! for_real {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::for_dtype!($dtype, $T => $body, F32 f32, F64 f64)
    };
}

/// The same for any [`Scalar`].
#[doc(hidden)]
#[macro_export]
macro_rules! for_scalar {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::for_dtype!($dtype, $T => $body, F32 f32, F64 f64, C64 $crate::Complex<f32>, C128 $crate::Complex<f64>)
    };
}

/// The same for any [`Element`].
#[doc(hidden)]
#[macro_export]
macro_rules! for_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::for_dtype!(
            $dtype, $T => $body,
            F32 f32, F64 f64, C64 $crate::Complex<f32>, C128 $crate::Complex<f64>, I32 i32, U32 u32
        )
    };
}

/// The same for any [`Element`] that is not complex.
#[doc(hidden)]
#[macro_export]
macro_rules! for_reducible {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::for_dtype!($dtype, $T => $body, F32 f32, F64 f64, I32 i32, U32 u32)
    };
}
