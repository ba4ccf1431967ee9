//! Cholesky, LU, and what is made of them.

use std::f64::consts::LN_2;

use bytemuck::zeroed_vec;

use crate::elimination::{self, Triangular, has_moderate_diagonal, permute, substitute};
use crate::group::Group;
use crate::matrix::{Keep, Order, Owned, by_panels};
use crate::number::{Mask, Number, Pair, Part, PartOf, Real};
use crate::task::{Form, OVERFLOW, REDO};

pub fn cholesky<N: Number>(group: &mut Group<N::Real>, upper: bool) {
    let ([n, _], order) = (group.shape(0), Order::adjoint_if(upper));
    let mut a = Owned::<N>::zeros(n, n);
    vectorized!(N, {
        while group.advance() {
            group.load(0, a.view_mut(), order, Keep::Lower);
            a.make_hermitian();
            elimination::cholesky(a.view_mut());
            group.require(has_moderate_diagonal(a.view()));
            group.store(0, a.view(), order, Keep::Lower);
        }
    });
}

/// Whether LU factors have moderate pivots, and no entry so large that a multiplier which underflowed would
/// have counted.
#[inline(always)]
fn are_moderate<N: Number>(factors: &Owned<N>) -> Mask<N> {
    has_moderate_diagonal(factors.view())
        & factors.largest().less(N::Real::splat(PartOf::<N>::MODERATE))
}

pub fn lu<N: Number>(group: &mut Group<N::Real>) {
    let [m, n] = group.shape(0);
    let (mut a, mut pivots) = (Owned::<N>::zeros(m, n), zeroed_vec(m.min(n)));
    vectorized!(N, {
        while group.advance() {
            group.load(0, a.view_mut(), Order::PLAIN, Keep::All);
            elimination::lu(a.view_mut(), &mut pivots);
            group.require(are_moderate(&a));
            group.store(0, a.view(), Order::PLAIN, Keep::All);
            group.store_counts(1, &pivots);
        }
    });
}

pub fn solve<N: Number>(group: &mut Group<N::Real>, form: Form, inverts: bool) {
    let ([n, _], b_input) = (group.shape(0), if matches!(form, Form::Lu(_)) { 2 } else { 1 });
    let sides = if inverts { n } else { group.shape(b_input)[1] * group.side_by_side() };
    let (mut a, mut b, mut pivots) =
        (Owned::<N>::zeros(n, n), Owned::zeros(n, sides), zeroed_vec(n));
    let (lower, unit_upper) = (Triangular::LOWER, Triangular { unit: true, ..Triangular::UPPER });
    // A is loaded as the system uses it, and these are its triangles in the order of their turns.
    let (order, keep, triangles) = match form {
        Form::General => (Order::PLAIN, Keep::All, vec![Triangular::UNIT_LOWER, Triangular::UPPER]),
        Form::Lu(order) if order.transposed => (order, Keep::All, vec![lower, unit_upper]),
        Form::Lu(order) => (order, Keep::All, vec![Triangular::UNIT_LOWER, Triangular::UPPER]),
        Form::Definite { upper } | Form::Cholesky { upper } => (
            Order::adjoint_if(upper),
            Keep::Lower,
            vec![lower, Triangular { adjoint: true, ..lower }],
        ),
        Form::Triangular { upper, order, unit } => {
            let upper = upper != order.transposed;
            (order, Keep::Lower.transposed_if(upper), vec![Triangular { upper, unit, ..lower }])
        }
    };
    let is_pivoted = matches!(form, Form::General | Form::Lu(_));
    vectorized!(N, {
        let mut is_regular = N::Real::mask(true);
        while group.advance() {
            if group.is_new(0) {
                group.load(0, a.view_mut(), order, keep);
                match form {
                    Form::General => elimination::lu(a.view_mut(), &mut pivots),
                    Form::Lu(_) => group.load_indices(1, &mut pivots),
                    Form::Definite { .. } => {
                        a.make_hermitian();
                        elimination::cholesky(a.view_mut());
                    }
                    Form::Cholesky { .. } | Form::Triangular { .. } => {}
                }
                is_regular = match form {
                    Form::General => are_moderate(&a),
                    Form::Triangular { unit: true, .. } => is_regular,
                    _ => has_moderate_diagonal(a.view()),
                };
            }
            group.require(is_regular);
            if inverts {
                b.set_identity();
            } else {
                group.load(b_input, b.view_mut(), Order::PLAIN, Keep::All);
            }
            // A column of a tiny system costs its loops more than its arithmetic.
            by_panels(b.view_mut(), n * n / 4 + 512, &|mut b| {
                if is_pivoted && !order.transposed {
                    permute(b.view_mut(), &pivots, true);
                }
                triangles.iter().for_each(|&triangle| substitute(a.view(), triangle, b.view_mut()));
                if is_pivoted && order.transposed {
                    permute(b, &pivots, false);
                }
            });
            group.store(0, b.view(), Order::PLAIN, Keep::All);
        }
    });
}

pub fn determinant<N: Number>(group: &mut Group<N::Real>, factored: bool) {
    let [n, _] = group.shape(0);
    let (mut a, mut pivots) = (Owned::<N>::zeros(n, n), zeroed_vec::<N::Real>(n));
    vectorized!(N, {
        while group.advance() {
            group.load(0, a.view_mut(), Order::PLAIN, Keep::All);
            if factored {
                group.load_indices(1, &mut pivots);
            } else {
                elimination::lu(a.view_mut(), &mut pivots);
            }
            let [mut re, mut im, mut sign_re, mut sign_im, mut log] = [N::Real::zero(); 5];
            for lane in 0..N::LANES {
                let mut product = Product { fraction: Pair::splat(1.0), exponent: 0 };
                for (k, row) in pivots.iter().enumerate() {
                    let pivot = Pair::new(a[(k, k)].re().lane(lane), a[(k, k)].im().lane(lane));
                    product.multiply(if row.lane(lane) == k as f64 { pivot } else { -pivot });
                }
                let (value, sign, log_abs) = product.forms();
                re.set_lane(lane, value.re());
                im.set_lane(lane, value.im());
                sign_re.set_lane(lane, sign.re());
                sign_im.set_lane(lane, sign.im());
                log.set_lane(lane, log_abs);
            }
            group.store_vector(0, &[N::new(re, im)]);
            for status in group.statuses().iter_mut().filter(|status| **status == REDO) {
                *status = OVERFLOW;
            }
            group.store_vector(1, &[N::new(sign_re, sign_im)]);
            group.store_vector(2, &[log]);
            group.require(are_moderate(&a));
        }
    });
}

/// A product of moderate numbers, as a moderate number and a power of two.
struct Product {
    fraction: Pair<f64>,
    exponent: i64,
}

impl Product {
    #[inline(always)]
    fn multiply(&mut self, factor: Pair<f64>) {
        self.fraction = self.fraction * factor;
        if !self.fraction.is_moderate() {
            let binade = self.fraction.taxicab().binade();
            self.fraction = self.fraction.divided(binade);
            self.exponent += (binade.to_bits() >> 52) as i64 - 1023;
        }
    }

    /// Its value, its sign and the logarithm of its magnitude.
    fn forms(self) -> (Pair<f64>, Pair<f64>, f64) {
        let (re, im) = (self.fraction.re(), self.fraction.im());
        let modulus = if im == 0.0 { re.abs() } else { (re * re + im * im).sqrt() };
        let exponent = self.exponent.clamp(-2044, 2044);
        let [first, second] = [exponent / 2, exponent - exponent / 2]
            .map(|part| f64::from_bits(((part + 1023) as u64) << 52));
        let log = match modulus * first * second {
            magnitude if magnitude.is_normal() => magnitude.ln(),
            _ => modulus.ln() + self.exponent as f64 * LN_2,
        };
        (self.fraction.times(first).times(second), self.fraction.divided(modulus), log)
    }
}
