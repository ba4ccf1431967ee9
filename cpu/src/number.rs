//! The numbers that kernels compute with: real or complex, with one member of a batch in each lane.
//!
//! Their operations are always inlined, so that they take the instruction set of the function that
//! [`vectorized!`] makes. Closures would not, so kernels use plain loops.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use bytemuck::{Pod, Zeroable};
use num_complex::Complex;

/// Evaluates a block in a function that is compiled for the instruction set of a [`Number`].
macro_rules! vectorized {
    ($number:ty, $body:block) => {
        <<$number as $crate::number::Number>::Real as $crate::number::Real>::vectorize(
            #[inline(always)]
            || $body,
        )
    };
}

pub type Mask<N> = <<N as Number>::Real as Real>::Mask;
pub type PartOf<N> = <<N as Number>::Real as Real>::Part;

/// The type of one lane.
pub trait Plain: Pod {
    /// Itself. As a supertrait, faer's bounds would have to be repeated wherever it is named.
    #[cfg(simd)]
    type Field: faer::traits::ComplexField + Pod;
}

pub trait Number:
    Pod
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
{
    type Real: Real;
    type Plain: Plain;
    /// The real numbers that it is made of.
    const PARTS: usize = size_of::<Self>() / size_of::<Self::Real>();
    const LANES: usize = size_of::<Self>() / size_of::<Self::Plain>();

    /// A real number drops `im`.
    fn new(re: Self::Real, im: Self::Real) -> Self;
    fn re(self) -> Self::Real;
    fn im(self) -> Self::Real;
    fn conj(self) -> Self;
    /// self·`factor` + `sum`, which may be fused.
    fn mul_add(self, factor: Self, sum: Self) -> Self;
    /// The quotient, for a divisor of any size.
    fn over(self, divisor: Self) -> Self;
    fn select(mask: Mask<Self>, if_set: Self, otherwise: Self) -> Self;

    #[inline(always)]
    fn zero() -> Self {
        Self::zeroed()
    }

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self::real(Self::Real::splat_part(Part::from_f64(value)))
    }

    #[inline(always)]
    fn real(re: Self::Real) -> Self {
        Self::new(re, Self::Real::zero())
    }

    #[inline(always)]
    fn times(self, factor: Self::Real) -> Self {
        Self::new(self.re() * factor, self.im() * factor)
    }

    #[inline(always)]
    fn divided(self, divisor: Self::Real) -> Self {
        Self::new(self.re() / divisor, self.im() / divisor)
    }

    /// |re| + |im|.
    #[inline(always)]
    fn taxicab(self) -> Self::Real {
        if Self::PARTS == 1 { self.re().abs() } else { self.re().abs() + self.im().abs() }
    }

    /// Whether it lies so far inside the range that its square does too.
    #[inline(always)]
    fn is_moderate(self) -> Mask<Self> {
        let (size, bound) = (self.taxicab(), PartOf::<Self>::MODERATE);
        Self::Real::splat(1.0 / bound).less(size) & size.less(Self::Real::splat(bound))
    }
}

/// Selects by bits, for a result that goes back where one of its sides came from. Of [`Number::select`] the
/// compiler would make a masked store, which takes AMD's processors tens of cycles.
#[derive(Clone, Copy)]
pub struct Blend<R>(R);

impl<R: Real> Blend<R> {
    #[inline(always)]
    pub fn new(mask: R::Mask) -> Self {
        let mut ones = R::zero();
        bytemuck::bytes_of_mut(&mut ones).fill(0xff);
        Self(std::hint::black_box(R::select(mask, ones, R::zero())))
    }

    #[inline(always)]
    pub fn swap<N: Number<Real = R>>(self, x: &mut N, y: &mut N) {
        let (re, im) = (x.re().xor(y.re()).and(self.0), x.im().xor(y.im()).and(self.0));
        *x = N::new(x.re().xor(re), x.im().xor(im));
        *y = N::new(y.re().xor(re), y.im().xor(im));
    }

    #[inline(always)]
    pub fn set<N: Number<Real = R>>(self, x: &mut N, mut value: N) {
        self.swap(x, &mut value);
    }
}

pub trait Real: Number<Real = Self> + Div<Output = Self> {
    type Part: Part;
    /// One of the registers that it is made of.
    type Register: Real<Part = Self::Part>;
    type Mask: Copy
        + BitAnd<Output = Self::Mask>
        + BitOr<Output = Self::Mask>
        + Not<Output = Self::Mask>;

    fn vectorize<T>(work: impl FnOnce() -> T) -> T;
    fn splat_part(part: Self::Part) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    /// Of two numbers with no sign. It compares their bits, so a NaN is the larger.
    fn larger(self, other: Self) -> Self;
    /// Of their bits.
    fn and(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn less(self, other: Self) -> Self::Mask;
    fn equals(self, other: Self) -> Self::Mask;
    fn any(mask: Self::Mask) -> bool;

    /// The lanes of two registers in turn. It is not called with one lane.
    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        [self, other]
    }

    /// The power of two at or under the magnitude, or 0 for a subnormal number.
    #[inline(always)]
    fn binade(self) -> Self {
        self.and(Self::splat(f64::INFINITY))
    }

    #[inline(always)]
    fn is_finite(self) -> Self::Mask {
        self.abs().less(Self::splat(f64::INFINITY))
    }

    /// With the sign of `other`. Either zero counts as positive.
    #[inline(always)]
    fn signed_like(self, other: Self) -> Self {
        Self::select(other.less(Self::zero()), -self, self)
    }

    #[inline(always)]
    fn mask(is_set: bool) -> Self::Mask {
        Self::zero().less(Self::splat(f64::from(is_set)))
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> f64 {
        bytemuck::cast_slice::<Self, Self::Part>(std::slice::from_ref(self))[lane].into()
    }

    #[inline(always)]
    fn set_lane(&mut self, lane: usize, value: f64) {
        bytemuck::cast_slice_mut(std::slice::from_mut(self))[lane] = Self::Part::from_f64(value);
    }
}

/// `f32` or `f64`.
pub trait Part: Pod + Into<f64> + Send + Sync {
    const EPSILON: f64;
    const MIN_POSITIVE: f64;
    const MODERATE: f64;
    type Complex: Plain;

    fn from_f64(value: f64) -> Self;
}

/// The methods of [`Number`] that every [`Real`] has in common.
macro_rules! real_number {
    () => {
        type Real = Self;

        #[inline(always)]
        fn new(re: Self, _: Self) -> Self {
            re
        }

        #[inline(always)]
        fn re(self) -> Self {
            self
        }

        #[inline(always)]
        fn im(self) -> Self {
            Self::zero()
        }

        #[inline(always)]
        fn conj(self) -> Self {
            self
        }

        #[inline(always)]
        fn over(self, divisor: Self) -> Self {
            self / divisor
        }
    };
}

macro_rules! one_lane {
    ($type:ident, $moderate:expr) => {
        impl Plain for $type {
            #[cfg(simd)]
            type Field = Self;
        }

        impl Plain for Complex<$type> {
            #[cfg(simd)]
            type Field = Self;
        }

        impl Part for $type {
            const EPSILON: f64 = $type::EPSILON as f64;
            const MIN_POSITIVE: f64 = $type::MIN_POSITIVE as f64;
            const MODERATE: f64 = $moderate;
            type Complex = Complex<Self>;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
        }

        impl Number for $type {
            type Plain = Self;
            real_number!();

            #[inline(always)]
            fn mul_add(self, factor: Self, sum: Self) -> Self {
                self * factor + sum
            }

            #[inline(always)]
            fn select(mask: bool, if_set: Self, otherwise: Self) -> Self {
                if mask { if_set } else { otherwise }
            }
        }

        impl Real for $type {
            type Part = Self;
            type Register = Self;
            type Mask = bool;

            /// The compiler vectorises the loops along a column. It fuses nothing, so the bits are the same.
            #[inline(never)]
            fn vectorize<T>(work: impl FnOnce() -> T) -> T {
                #[cfg(target_arch = "x86_64")]
                if let Some(avx2) = pulp::x86::V3::try_new() {
                    return avx2.vectorize(work);
                }
                work()
            }

            #[inline(always)]
            fn splat_part(part: Self) -> Self {
                part
            }

            #[inline(always)]
            fn abs(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn larger(self, other: Self) -> Self {
                Self::from_bits(self.to_bits().max(other.to_bits()))
            }

            #[inline(always)]
            fn and(self, other: Self) -> Self {
                Self::from_bits(self.to_bits() & other.to_bits())
            }

            #[inline(always)]
            fn xor(self, other: Self) -> Self {
                Self::from_bits(self.to_bits() ^ other.to_bits())
            }

            #[inline(always)]
            fn less(self, other: Self) -> bool {
                self < other
            }

            #[inline(always)]
            fn equals(self, other: Self) -> bool {
                self == other
            }

            #[inline(always)]
            fn any(mask: bool) -> bool {
                mask
            }
        }
    };
}

one_lane!(f32, 1e15);
one_lane!(f64, 1e135);

/// A complex number: all lanes' real parts, and then their imaginary parts.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Pair<R>([R; 2]);

impl<R: Real> Number for Pair<R> {
    type Real = R;
    type Plain = <R::Part as Part>::Complex;

    #[inline(always)]
    fn new(re: R, im: R) -> Self {
        Self([re, im])
    }

    #[inline(always)]
    fn re(self) -> R {
        self.0[0]
    }

    #[inline(always)]
    fn im(self) -> R {
        self.0[1]
    }

    /// A zero imaginary part gets no minus sign.
    #[inline(always)]
    fn conj(self) -> Self {
        Self([self.re(), R::zero() - self.im()])
    }

    #[inline(always)]
    fn mul_add(self, Self([c, d]): Self, Self([re, im]): Self) -> Self {
        let Self([a, b]) = self;
        Self([(-b).mul_add(d, a.mul_add(c, re)), b.mul_add(c, a.mul_add(d, im))])
    }

    /// Smith's method, with no branch.
    #[inline(always)]
    fn over(self, divisor: Self) -> Self {
        let direction = divisor.divided(divisor.re().abs().larger(divisor.im().abs())).conj();
        (self * direction).divided((divisor * direction).re())
    }

    #[inline(always)]
    fn select(mask: R::Mask, Self([a, b]): Self, Self([c, d]): Self) -> Self {
        Self([R::select(mask, a, c), R::select(mask, b, d)])
    }
}

impl<R: Real> Add for Pair<R> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self([self.re() + other.re(), self.im() + other.im()])
    }
}

impl<R: Real> Sub for Pair<R> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self([self.re() - other.re(), self.im() - other.im()])
    }
}

impl<R: Real> Mul for Pair<R> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, Self([c, d]): Self) -> Self {
        let Self([a, b]) = self;
        Self([a * c - b * d, a * d + b * c])
    }
}

impl<R: Real> Neg for Pair<R> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self([-self.re(), -self.im()])
    }
}
