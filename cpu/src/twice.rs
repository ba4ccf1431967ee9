//! Two registers as one number. That halves a member's share of the loops' overhead, and one half works
//! while the other waits for a root or a quotient.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use bytemuck::{Pod, Zeroable};

use crate::number::{Number, Real};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Twice<R>([R; 2]);

/// Methods that work on each half.
macro_rules! halves {
    ($($method:ident($($other:ident),*) -> $result:ty),+) => {$(
        #[inline(always)]
        fn $method(self $(, $other: Self)*) -> $result {
            Twice([self.0[0].$method($($other.0[0]),*), self.0[1].$method($($other.0[1]),*)])
        }
    )+};
}

macro_rules! operators {
    ($($trait:ident $method:ident($($other:ident)?)),+) => {$(
        impl<R: Copy + $trait<Output = R>> $trait for Twice<R> {
            type Output = Self;
            halves!($method($($other)?) -> Self);
        }
    )+};
}

operators!(Add add(other), Sub sub(other), Mul mul(other), Div div(other), Neg neg());
operators!(BitAnd bitand(other), BitOr bitor(other), Not not());

impl<R: Real> Number for Twice<R> {
    type Plain = R::Plain;
    real_number!();
    halves!(mul_add(factor, sum) -> Self);

    #[inline(always)]
    fn select(Twice(mask): Twice<R::Mask>, Self(if_set): Self, Self(otherwise): Self) -> Self {
        Self([
            R::select(mask[0], if_set[0], otherwise[0]),
            R::select(mask[1], if_set[1], otherwise[1]),
        ])
    }
}

impl<R: Real> Real for Twice<R> {
    type Part = R::Part;
    type Register = R;
    type Mask = Twice<R::Mask>;
    halves!(abs() -> Self, sqrt() -> Self, larger(other) -> Self, and(other) -> Self, xor(other) -> Self);
    halves!(less(other) -> Self::Mask, equals(other) -> Self::Mask);

    #[inline(always)]
    fn vectorize<T>(work: impl FnOnce() -> T) -> T {
        R::vectorize(work)
    }

    #[inline(always)]
    fn splat_part(part: R::Part) -> Self {
        Self([R::splat_part(part); 2])
    }

    #[inline(always)]
    fn any(Twice([first, second]): Self::Mask) -> bool {
        R::any(first | second)
    }
}
