//! The types that arrays hold.

use std::fmt;

/// An element type, as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dtype {
    /// `f32`
    F32,
    /// `f64`
    F64,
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
            Self::F64 => 8,
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::I32 => "i32",
            Self::U32 => "u32",
        })
    }
}

mod sealed {
    pub trait Sealed {}
}

/// A type that arrays hold and reductions take: `f32`, `f64`, `i32` or `u32`. Sealed.
pub trait Element:
    sealed::Sealed + bytemuck::Pod + PartialEq + fmt::Debug + Send + Sync + 'static
{
    /// This type, as a value.
    const DTYPE: Dtype;
}

/// A type that the matrix routines take: `f32` or `f64`. Sealed.
pub trait Scalar: Element {
    /// The type of eigenvalues and norms.
    type Real: Real;
}

/// A real floating-point type: `f32` or `f64`. Sealed.
pub trait Real: Scalar<Real = Self> + PartialOrd + Into<f64> {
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
        }
        impl Real for $type {
            const EPSILON: f64 = <$type>::EPSILON as f64;

            fn from_f64(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}

elements!(f32: F32, f64: F64, i32: I32, u32: U32);
reals!(f32, f64);
