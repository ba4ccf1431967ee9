//! WGSL's operations on scalars, each as a function over all lanes. None panics on any bits, since
//! idle lanes compute too.

#![expect(clippy::unnecessary_cast, reason = "one closure serves every type")]

use std::cell::Cell;

use half::f16;
use naga::{BinaryOperator, MathFunction, Scalar, UnaryOperator};

/// A register: the bits of one scalar for each lane, zero-extended.
pub type Row<'a> = &'a [Cell<u64>];

/// Fills a row from up to three others.
pub type Lanewise = fn(Row, [Row; 3]);

/// Applies an operation to one lane's values.
pub fn once(apply: Lanewise, args: [u64; 3]) -> u64 {
    let (out, [a, b, c]) = ([Cell::new(0)], args.map(|arg| [Cell::new(arg)]));
    apply(&out, [&a, &b, &c]);
    out[0].get()
}

pub trait Bits {
    const SCALAR: Scalar;
    fn decode(bits: u64) -> Self;
    fn encode(self) -> u64;
}

macro_rules! bits {
    ($($type:ty, $scalar:ident, $decode:expr, $encode:expr;)*) => {$(
        impl Bits for $type {
            const SCALAR: Scalar = Scalar::$scalar;

            fn decode(bits: u64) -> Self {
                $decode(bits)
            }

            fn encode(self) -> u64 {
                $encode(self)
            }
        }
    )*};
}

bits! {
    bool, BOOL, |bits| bits != 0, u64::from;
    u32, U32, |bits| bits as u32, u64::from;
    i32, I32, |bits| bits as i32, |x| u64::from(x as u32);
    u64, U64, |bits| bits, |x| x;
    i64, I64, |bits| bits as i64, |x| x as u64;
    f32, F32, |bits| f32::from_bits(bits as u32), |x: f32| u64::from(x.to_bits());
    f64, F64, f64::from_bits, f64::to_bits;
}

/// A closure of one, two or three scalars.
pub trait Apply<Args> {
    fn apply(self, out: Row, args: [Row; 3]);
}

macro_rules! apply {
    ($($type:ident $row:ident),*) => {
        impl<F: Fn($($type),*) -> R, R: Bits, $($type: Bits),*> Apply<($($type,)*)> for F {
            fn apply(self, out: Row, [$($row,)* ..]: [Row; 3]) {
                $(let $row = &$row[..out.len()];)*
                for (lane, out) in out.iter().enumerate() {
                    out.set(self($($type::decode($row[lane].get())),*).encode());
                }
            }
        }
    };
}

apply!(A a);
apply!(A a, B b);
apply!(A a, B b, C c);

/// Makes a [`Lanewise`] of a closure.
macro_rules! lanewise {
    ($f:expr) => {
        (|out, args| $crate::lanewise::Apply::apply($f, out, args)) as $crate::lanewise::Lanewise
    };
}
pub(crate) use lanewise;

/// The closure with `T` as the scalar's type, if that is in the family.
macro_rules! over {
    (floats $($rest:tt)*) => { over!([f32, f64] $($rest)*) };
    (signed $($rest:tt)*) => { over!([i32, i64] $($rest)*) };
    (unsigned $($rest:tt)*) => { over!([u32, u64] $($rest)*) };
    (integers $($rest:tt)*) => { over!([i32, u32, i64, u64] $($rest)*) };
    (numbers $($rest:tt)*) => { over!([f32, f64, i32, u32, i64, u64] $($rest)*) };
    ([$($type:ty),*] $scalar:ident: $f:expr) => {
        match $scalar {
            $(<$type as Bits>::SCALAR => {
                type T = $type;
                Some(lanewise!($f))
            })*
            _ => None,
        }
    };
}

pub const COPY: Lanewise = lanewise!(|a: u64| a);
pub const SELECT: Lanewise = lanewise!(|no: u64, yes: u64, test: bool| if test { yes } else { no });

pub fn unary(op: UnaryOperator, scalar: Scalar) -> Option<Lanewise> {
    match op {
        UnaryOperator::Negate => {
            over!(floats scalar: |a: T| -a).or(over!(integers scalar: T::wrapping_neg))
        }
        UnaryOperator::LogicalNot => Some(lanewise!(|a: bool| !a)),
        UnaryOperator::BitwiseNot => over!(integers scalar: |a: T| !a),
    }
}

/// `scalar` is the left operand's type.
pub fn binary(op: BinaryOperator, scalar: Scalar) -> Option<Lanewise> {
    use BinaryOperator::*;
    match op {
        Add => over!(floats scalar: |a: T, b: T| a + b).or(over!(integers scalar: T::wrapping_add)),
        Subtract => {
            over!(floats scalar: |a: T, b: T| a - b).or(over!(integers scalar: T::wrapping_sub))
        }
        Multiply => {
            over!(floats scalar: |a: T, b: T| a * b).or(over!(integers scalar: T::wrapping_mul))
        }
        Divide => over!(floats scalar: |a: T, b: T| a / b)
            .or(over!(integers scalar: |a: T, b: T| a.checked_div(b).unwrap_or(a))),
        Modulo => over!(floats scalar: |a: T, b: T| a % b)
            .or(over!(integers scalar: |a: T, b: T| a.checked_rem(b).unwrap_or(0))),
        Equal => {
            over!(floats scalar: |a: T, b: T| a == b).or(Some(lanewise!(|a: u64, b: u64| a == b)))
        }
        NotEqual => {
            over!(floats scalar: |a: T, b: T| a != b).or(Some(lanewise!(|a: u64, b: u64| a != b)))
        }
        Less => over!(numbers scalar: |a: T, b: T| a < b),
        LessEqual => over!(numbers scalar: |a: T, b: T| a <= b),
        Greater => over!(numbers scalar: |a: T, b: T| a > b),
        GreaterEqual => over!(numbers scalar: |a: T, b: T| a >= b),
        And | LogicalAnd => Some(lanewise!(|a: u64, b: u64| a & b)),
        InclusiveOr | LogicalOr => Some(lanewise!(|a: u64, b: u64| a | b)),
        ExclusiveOr => Some(lanewise!(|a: u64, b: u64| a ^ b)),
        ShiftLeft => over!(integers scalar: T::wrapping_shl),
        ShiftRight => over!(integers scalar: T::wrapping_shr),
    }
}

pub fn convert(from: Scalar, to: Scalar) -> Option<Lanewise> {
    // A bool's bits are those of a u32.
    let from = if from == Scalar::BOOL { Scalar::U32 } else { from };
    match to {
        Scalar::BOOL => over!(numbers from: |a: T| a != T::default()),
        Scalar::F32 => over!(numbers from: |a: T| a as f32),
        Scalar::F64 => over!(numbers from: |a: T| a as f64),
        Scalar::I32 => over!(numbers from: |a: T| a as i32),
        Scalar::U32 => over!(numbers from: |a: T| a as u32),
        Scalar::I64 => over!(numbers from: |a: T| a as i64),
        Scalar::U64 => over!(numbers from: |a: T| a as u64),
        _ => None,
    }
}

/// The built-in functions that work on each component alone. `scalar` is the first argument's type.
pub fn math(function: MathFunction, scalar: Scalar) -> Option<Lanewise> {
    use MathFunction::*;
    match function {
        Abs => over!(floats scalar: T::abs)
            .or(over!(signed scalar: T::wrapping_abs))
            .or(over!(unsigned scalar: |a: T| a)),
        Min => over!(numbers scalar: |a: T, b: T| a.min(b)),
        Max => over!(numbers scalar: |a: T, b: T| a.max(b)),
        Clamp => over!(numbers scalar: |a: T, low: T, high: T| a.max(low).min(high)),
        Saturate => over!(floats scalar: |a: T| a.clamp(0.0, 1.0)),
        Sign => over!(floats scalar: |a: T| if a == 0.0 { a } else { a.signum() })
            .or(over!(signed scalar: T::signum)),
        Cos => over!(floats scalar: T::cos),
        Cosh => over!(floats scalar: T::cosh),
        Sin => over!(floats scalar: T::sin),
        Sinh => over!(floats scalar: T::sinh),
        Tan => over!(floats scalar: T::tan),
        Tanh => over!(floats scalar: T::tanh),
        Acos => over!(floats scalar: T::acos),
        Asin => over!(floats scalar: T::asin),
        Atan => over!(floats scalar: T::atan),
        Atan2 => over!(floats scalar: T::atan2),
        Asinh => over!(floats scalar: T::asinh),
        Acosh => over!(floats scalar: T::acosh),
        Atanh => over!(floats scalar: T::atanh),
        Radians => over!(floats scalar: T::to_radians),
        Degrees => over!(floats scalar: T::to_degrees),
        Ceil => over!(floats scalar: T::ceil),
        Floor => over!(floats scalar: T::floor),
        Round => over!(floats scalar: T::round_ties_even),
        Fract => over!(floats scalar: |a: T| a - a.floor()),
        Trunc => over!(floats scalar: T::trunc),
        Ldexp => over!(floats scalar: |a: T, exponent: i32| ldexp(a as f64, exponent) as T),
        Exp => over!(floats scalar: T::exp),
        Exp2 => over!(floats scalar: T::exp2),
        Log => over!(floats scalar: T::ln),
        Log2 => over!(floats scalar: T::log2),
        Pow => over!(floats scalar: T::powf),
        Sqrt => over!(floats scalar: T::sqrt),
        InverseSqrt => over!(floats scalar: |a: T| a.sqrt().recip()),
        Fma => over!(floats scalar: T::mul_add),
        Mix => over!(floats scalar: |a: T, b: T, t: T| a * (1.0 - t) + b * t),
        Step => over!(floats scalar: |edge: T, a: T| T::from(edge <= a)),
        SmoothStep => over!(floats scalar: |low: T, high: T, a: T| {
            let t = ((a - low) / (high - low)).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        }),
        QuantizeToF16 => over!([f32] scalar: |a: T| f16::from_f32(a).to_f32()),
        CountTrailingZeros => over!(integers scalar: T::trailing_zeros),
        CountLeadingZeros => over!(integers scalar: T::leading_zeros),
        CountOneBits => over!(integers scalar: T::count_ones),
        ReverseBits => over!(integers scalar: T::reverse_bits),
        FirstTrailingBit => {
            over!(integers scalar: |a: T| if a == 0 { !0 } else { a.trailing_zeros() as T })
        }
        FirstLeadingBit => over!(unsigned scalar: |a: T| a.checked_ilog2().map_or(!0, T::from))
            .or(over!(signed scalar: |a: T| a.max(!a).checked_ilog2().map_or(-1, |bit| bit as T))),
        ExtractBits => over!(integers scalar: |a: T, offset: u32, count: u32| {
            let count = count.min(T::BITS.saturating_sub(offset));
            if count == 0 { 0 } else { a << (T::BITS - offset - count) >> (T::BITS - count) }
        }),
        _ => None,
    }
}

/// The two members of the result of `modf` or `frexp`.
pub fn split(function: MathFunction, scalar: Scalar) -> Option<[Lanewise; 2]> {
    Some(match function {
        MathFunction::Modf => [over!(floats scalar: T::fract)?, over!(floats scalar: T::trunc)?],
        _ => [
            over!(floats scalar: |a: T| ldexp(a as f64, -exponent(a as f64)) as T)?,
            over!(floats scalar: |a: T| exponent(a as f64))?,
        ],
    })
}

/// The bits that `insertBits` replaces, from its offset and count.
pub fn field(scalar: Scalar) -> Option<Lanewise> {
    over!(integers scalar: |offset: u32, count: u32| {
        let from = |bit: u32| (!T::default()).checked_shl(bit).unwrap_or(0);
        from(offset) & !from(offset.saturating_add(count))
    })
}

/// For a `pack…` function, what turns a component into its field, apart from the field's place.
pub fn pack(function: MathFunction) -> Option<Lanewise> {
    use MathFunction::*;
    fn scaled(a: f32, low: f32, top: f32) -> i32 {
        (0.5 + top * a.clamp(low, 1.0)).floor() as i32
    }
    Some(match function {
        Pack4x8snorm => lanewise!(|a| scaled(a, -1.0, 127.0) & 0xff),
        Pack4x8unorm => lanewise!(|a| scaled(a, 0.0, 255.0)),
        Pack2x16snorm => lanewise!(|a| scaled(a, -1.0, 32767.0) & 0xffff),
        Pack2x16unorm => lanewise!(|a| scaled(a, 0.0, 65535.0)),
        Pack2x16float => lanewise!(|a| u32::from(f16::from_f32(a).to_bits())),
        Pack4xI8 | Pack4xU8 => lanewise!(|a: u32| a & 0xff),
        Pack4xI8Clamp => lanewise!(|a: i32| a.clamp(-128, 127) & 0xff),
        Pack4xU8Clamp => lanewise!(|a: u32| a.min(255)),
        _ => return None,
    })
}

/// For an `unpack…` function, its components, and what makes one of a word's lowest field.
pub fn unpack(function: MathFunction) -> Option<(u64, Lanewise)> {
    use MathFunction::*;
    Some(match function {
        Unpack4x8snorm => (4, lanewise!(|a: u32| (f32::from(a as i8) / 127.0).max(-1.0))),
        Unpack4x8unorm => (4, lanewise!(|a: u32| f32::from(a as u8) / 255.0)),
        Unpack2x16snorm => (2, lanewise!(|a: u32| (f32::from(a as i16) / 32767.0).max(-1.0))),
        Unpack2x16unorm => (2, lanewise!(|a: u32| f32::from(a as u16) / 65535.0)),
        Unpack2x16float => (2, lanewise!(|a: u32| f16::from_bits(a as u16).to_f32())),
        Unpack4xI8 => (4, lanewise!(|a: u32| i32::from(a as i8))),
        Unpack4xU8 => (4, lanewise!(|a: u32| a & 0xff)),
        _ => return None,
    })
}

/// a·2^exponent, in three factors that each stay in range.
fn ldexp(a: f64, exponent: i32) -> f64 {
    let exponent = exponent.clamp(-3000, 3000);
    let third = 2_f64.powi(exponent / 3);
    a * third * third * 2_f64.powi(exponent - exponent / 3 * 2)
}

/// The power of two that leaves a fraction from 1/2 to under 1.
fn exponent(a: f64) -> i32 {
    match a {
        _ if a.is_subnormal() => exponent(ldexp(a, 64)) - 64,
        _ if a.is_normal() => (a.to_bits() >> 52 & 0x7ff) as i32 - 1022,
        _ => 0,
    }
}
