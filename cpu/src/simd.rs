//! Real numbers in SIMD registers, and the choice of an instruction set at run time.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use bytemuck::{NoUninit, Pod, Zeroable, bytes_of, cast};
use pulp::{Arch, Simd, WithSimd};

use crate::number::{Number, Real};
use crate::task::{Outputs, Task};
use crate::twice::Twice;

/// Runs a task on the widest registers that this processor has, or on one lane if it has none.
pub fn run(task: &Task, outputs: Outputs) {
    match Arch::new() {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(_) => run_on::<pulp::x86::V4>(task, outputs),
        #[cfg(target_arch = "x86_64")]
        Arch::V3(_) => run_on::<pulp::x86::V3>(task, outputs),
        #[cfg(target_arch = "aarch64")]
        Arch::Neon(_) => run_on::<pulp::aarch64::Neon>(task, outputs),
        _ => task.run_on::<f32, f64, f32, f64>(outputs),
    }
}

/// Every number is two registers: a complex one has its parts in them, and a real one twice the lanes.
fn run_on<S: Detected>(task: &Task, outputs: Outputs) {
    task.run_on::<Twice<F32s<S>>, Twice<F64s<S>>, F32s<S>, F64s<S>>(outputs);
}

/// The bytes of the registers that [`run`] uses, or 0.
pub fn register_bytes() -> usize {
    match Arch::new() {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(_) => 64,
        #[cfg(target_arch = "x86_64")]
        Arch::V3(_) => 32,
        #[cfg(target_arch = "aarch64")]
        Arch::Neon(_) => 16,
        _ => 0,
    }
}

trait Detected: Simd {
    const SIMD: Self;

    /// The lanes of two registers in turn.
    fn interleave_f32s(a: Self::f32s, b: Self::f32s) -> [Self::f32s; 2];
    fn interleave_f64s(a: Self::f64s, b: Self::f64s) -> [Self::f64s; 2];

    #[inline(always)]
    fn any<M: NoUninit + Zeroable>(mask: M) -> bool {
        bytes_of(&mask) != bytes_of(&M::zeroed())
    }
}

macro_rules! detected {
    ($arch:literal, $type:ty, |$simd:ident, $a:ident, $b:ident| $single:expr, $double:expr $(, $any:expr)?) => {
        #[cfg(target_arch = $arch)]
        impl Detected for $type {
            #[expect(unsafe_code)]
            // SAFETY: only the types of this module use it, and only `run` names those, once it has
            // found their instruction set.
            const SIMD: Self = unsafe { Self::new_unchecked() };

            #[inline(always)]
            fn interleave_f32s(a: Self::f32s, b: Self::f32s) -> [Self::f32s; 2] {
                let ($simd, $a, $b) = (Self::SIMD, cast(a), cast(b));
                cast($single)
            }

            #[inline(always)]
            fn interleave_f64s(a: Self::f64s, b: Self::f64s) -> [Self::f64s; 2] {
                let ($simd, $a, $b) = (Self::SIMD, cast(a), cast(b));
                cast($double)
            }

            $(
                #[inline(always)]
                fn any<M: NoUninit + Zeroable>(mask: M) -> bool {
                    let ($simd, $a) = (Self::SIMD, cast(mask));
                    $any
                }
            )?
        }
    };
}

detected!(
    "x86_64",
    pulp::x86::V3,
    |simd, a, b| {
        let (low, high) = (simd.avx._mm256_unpacklo_ps(a, b), simd.avx._mm256_unpackhi_ps(a, b));
        [
            simd.avx._mm256_permute2f128_ps::<0x20>(low, high),
            simd.avx._mm256_permute2f128_ps::<0x31>(low, high),
        ]
    },
    {
        let (low, high) = (simd.avx._mm256_unpacklo_pd(a, b), simd.avx._mm256_unpackhi_pd(a, b));
        [
            simd.avx._mm256_permute2f128_pd::<0x20>(low, high),
            simd.avx._mm256_permute2f128_pd::<0x31>(low, high),
        ]
    },
    simd.avx._mm256_movemask_ps(a) != 0
);
detected!(
    "x86_64",
    pulp::x86::V4,
    |simd, a, b| {
        let low = cast([0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23_u32]);
        let high = cast([8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31_u32]);
        [
            simd.avx512f._mm512_permutex2var_ps(a, low, b),
            simd.avx512f._mm512_permutex2var_ps(a, high, b),
        ]
    },
    {
        let (low, high) =
            (cast([0, 8, 1, 9, 2, 10, 3, 11_u64]), cast([4, 12, 5, 13, 6, 14, 7, 15_u64]));
        [
            simd.avx512f._mm512_permutex2var_pd(a, low, b),
            simd.avx512f._mm512_permutex2var_pd(a, high, b),
        ]
    }
);
detected!(
    "aarch64",
    pulp::aarch64::Neon,
    |simd, a, b| [simd.neon.vzip1q_f32(a, b), simd.neon.vzip2q_f32(a, b)],
    [simd.neon.vzip1q_f64(a, b), simd.neon.vzip2q_f64(a, b)]
);

struct Work<F>(F);

impl<T, F: FnOnce() -> T> WithSimd for Work<F> {
    type Output = T;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> T {
        self.0()
    }
}

macro_rules! operators {
    ($type:ident: $($trait:ident $method:ident($($other:ident)?) $simd:ident),+) => {$(
        impl<S: Detected> $trait for $type<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self $(, $other: Self)?) -> Self {
                Self(S::SIMD.$simd(self.0 $(, $other.0)?))
            }
        }
    )+};
}

/// Declares a register and its mask, from pulp's names for their types and operations.
macro_rules! register {
    (
        $type:ident($floats:ident, $part:ident), $mask:ident($masks:ident),
        $add:ident $sub:ident $mul:ident $div:ident $neg:ident $mul_add:ident $abs:ident $sqrt:ident
        $splat:ident $select:ident $less:ident $equal:ident
        $max_bits:ident $and:ident $or:ident $not:ident $interleave:ident
    ) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        struct $type<S: Simd>(S::$floats);

        #[derive(Clone, Copy)]
        struct $mask<S: Simd>(S::$masks);

        #[expect(unsafe_code)]
        // SAFETY: it is a transparent wrapper of a type that is `Pod`.
        unsafe impl<S: Simd> Zeroable for $type<S> {}
        #[expect(unsafe_code)]
        // SAFETY: likewise.
        unsafe impl<S: Simd> Pod for $type<S> {}

        operators!($type: Add add(other) $add, Sub sub(other) $sub, Mul mul(other) $mul);
        operators!($type: Div div(other) $div, Neg neg() $neg);
        operators!($mask: BitAnd bitand(other) $and, BitOr bitor(other) $or, Not not() $not);

        impl<S: Detected> Number for $type<S> {
            type Plain = $part;
            real_number!();

            #[inline(always)]
            fn mul_add(self, factor: Self, sum: Self) -> Self {
                Self(S::SIMD.$mul_add(self.0, factor.0, sum.0))
            }

            #[inline(always)]
            fn select(mask: $mask<S>, if_set: Self, otherwise: Self) -> Self {
                Self(S::SIMD.$select(mask.0, if_set.0, otherwise.0))
            }
        }

        impl<S: Detected> Real for $type<S> {
            type Part = $part;
            type Register = Self;
            type Mask = $mask<S>;

            #[inline(always)]
            fn vectorize<T>(work: impl FnOnce() -> T) -> T {
                Simd::vectorize(S::SIMD, Work(work))
            }

            #[inline(always)]
            fn splat_part(part: $part) -> Self {
                Self(S::SIMD.$splat(part))
            }

            #[inline(always)]
            fn abs(self) -> Self {
                Self(S::SIMD.$abs(self.0))
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                Self(S::SIMD.$sqrt(self.0))
            }

            #[inline(always)]
            fn larger(self, other: Self) -> Self {
                cast(S::SIMD.$max_bits(cast(self), cast(other)))
            }

            #[inline(always)]
            fn and(self, other: Self) -> Self {
                cast(S::SIMD.and_u32s(cast(self), cast(other)))
            }

            #[inline(always)]
            fn xor(self, other: Self) -> Self {
                cast(S::SIMD.xor_u32s(cast(self), cast(other)))
            }

            #[inline(always)]
            fn less(self, other: Self) -> $mask<S> {
                $mask(S::SIMD.$less(self.0, other.0))
            }

            #[inline(always)]
            fn equals(self, other: Self) -> $mask<S> {
                $mask(S::SIMD.$equal(self.0, other.0))
            }

            #[inline(always)]
            fn any(mask: $mask<S>) -> bool {
                S::any(mask.0)
            }

            #[inline(always)]
            fn interleave(self, other: Self) -> [Self; 2] {
                cast(S::$interleave(self.0, other.0))
            }
        }
    };
}

register!(
    F32s(f32s, f32), M32s(m32s),
    add_f32s sub_f32s mul_f32s div_f32s neg_f32s mul_add_f32s abs_f32s sqrt_f32s
    splat_f32s select_f32s less_than_f32s equal_f32s
    max_u32s and_m32s or_m32s not_m32s interleave_f32s
);
register!(
    F64s(f64s, f64), M64s(m64s),
    add_f64s sub_f64s mul_f64s div_f64s neg_f64s mul_add_f64s abs_f64s sqrt_f64s
    splat_f64s select_f64s less_than_f64s equal_f64s
    max_u64s and_m64s or_m64s not_m64s interleave_f64s
);
