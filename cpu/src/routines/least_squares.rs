//! Least squares: by QR where the rank is clearly full, or by the SVD.

use bytemuck::zeroed_vec;

use super::decompositions::tall;
use crate::elimination::{Triangular, has_moderate_diagonal, substitute};
use crate::group::Group;
use crate::householder::{Product, apply, qr};
use crate::matrix::{Keep, Mut, Order, Owned, Ref, copy};
use crate::number::{Mask, Number, Real};
use crate::svd::Svd;
use crate::task::Rank;
use crate::vector::{dot, largest, multiply, scale, scales};

pub fn solve<N: Number>(group: &mut Group<N::Real>, factors: Option<Order>, rank: Rank) {
    match rank {
        Rank::Distance(cutoff) => by_qr::<N>(group, factors, cutoff),
        Rank::SingularValues(rcond) => by_svd::<N>(group, rcond),
    }
}

fn by_qr<N: Number>(group: &mut Group<N::Real>, factors: Option<Order>, cutoff: f64) {
    let ((order, [m, n]), b_input) = (tall(group.shape(0)), 1 + usize::from(factors.is_some()));
    let used = factors.unwrap_or(order);
    // Aᵀ·x = b is Aᴴ·x̄ = b̄.
    let of_b = Order { transposed: false, conjugated: used.transposed != used.conjugated };
    let sides = group.shape(b_input)[1] * group.side_by_side();
    let (mut a, mut b, mut taus) = (Owned::<N>::zeros(m, n), Owned::zeros(m, sides), zeroed_vec(n));
    let mut work = [Owned::zeros(n, n), Owned::zeros(n, n)];
    // Members near the cutoff are left to the test in double precision.
    let distance = 4.0 * cutoff;
    vectorized!(N, {
        let mut is_regular = N::Real::mask(true);
        while group.advance() {
            if group.is_new(0) {
                group.load(0, a.view_mut(), order, Keep::All);
                match factors {
                    Some(_) => group.load_vector(1, &mut taus),
                    None => qr(a.view_mut(), &mut taus),
                }
                is_regular = a.largest().is_finite()
                    & has_full_rank(a.block(0..n, 0..n), distance, &mut work);
            }
            group.require(is_regular);
            let r = a.block(0..n, 0..n);
            if used.transposed {
                group.load(b_input, b.block_mut(0..n, 0..sides), of_b, Keep::All);
                substitute(
                    r,
                    Triangular { adjoint: true, ..Triangular::UPPER },
                    b.block_mut(0..n, 0..sides),
                );
                (0..sides).for_each(|j| b.column_mut(j)[n..].fill(N::zero()));
                apply(a.view(), &taus, Product::Plain, b.view_mut());
            } else {
                group.load(b_input, b.view_mut(), of_b, Keep::All);
                apply(a.view(), &taus, Product::Adjoint, b.view_mut());
                substitute(r, Triangular::UPPER, b.block_mut(0..n, 0..sides));
            }
            group.store(
                0,
                b.block(0..if used.transposed { m } else { n }, 0..sides),
                of_b,
                Keep::All,
            );
            group.store_counts(1, &[N::Real::splat(n as f64)]);
        }
    });
}

/// Whether each column of the triangle R, at unit length, is further than `distance` from the span of
/// the others. That is 1 over the length of its row in the inverse.
#[inline(always)]
fn has_full_rank<N: Number>(
    r: Ref<N>,
    distance: f64,
    [unit, inverse]: &mut [Owned<N>; 2],
) -> Mask<N> {
    copy(unit.view_mut(), r, Order::PLAIN, Keep::Upper);
    for j in 0..r.cols {
        let column = &mut unit.column_mut(j)[..=j];
        scale(column, scales(largest(column), 1.0)[0]);
        scale(column, N::Real::splat(1.0) / dot(column, column).re().sqrt());
    }
    inverse.set_identity();
    substitute(unit.view(), Triangular { adjoint: true, ..Triangular::UPPER }, inverse.view_mut());
    let mut is_full = has_moderate_diagonal(r);
    for j in 0..r.cols {
        let row = &inverse.column(j)[j..];
        is_full = is_full & dot(row, row).re().less(N::Real::splat(1.0 / (distance * distance)));
    }
    is_full
}

/// A⁺ = `outer`·`inner`ᴴ, of which the first is V·Σ⁺, or for a wide A U·Σ⁺.
struct Pseudoinverse<N: Number> {
    svd: Svd<N>,
    order: Order,
    rank: N::Real,
    is_regular: Mask<N>,
}

impl<N: Number> Pseudoinverse<N> {
    #[inline(always)]
    fn new(shape: [usize; 2]) -> Self {
        let (order, [m, n]) = tall(shape);
        Self {
            svd: Svd::new(m, n, true),
            order,
            rank: N::Real::zero(),
            is_regular: N::Real::mask(true),
        }
    }

    /// Gives the outer and the inner factor.
    #[inline(always)]
    fn load(&mut self, group: &mut Group<N::Real>, rcond: f64) -> [Mut<'_, N>; 2] {
        let (zero, one, is_new) = (N::Real::zero(), N::Real::splat(1.0), group.is_new(0));
        if is_new {
            group.load(0, self.svd.a.view_mut(), self.order, Keep::All);
            (self.is_regular, self.rank) = (self.svd.solve(), zero);
        }
        let Svd { u, values, v, .. } = &mut self.svd;
        let (outer, inner) = if self.order.transposed { (u, v) } else { (v, u) };
        for (j, &value) in values.iter().enumerate().filter(|_| is_new) {
            let counts = (values[0] * N::Real::splat(rcond)).less(value);
            self.is_regular = self.is_regular & (value.is_moderate() | !counts) & value.is_finite();
            self.rank = self.rank + N::Real::select(counts, one, zero);
            scale(outer.column_mut(j), N::Real::select(counts, one / value, zero));
        }
        group.require(self.is_regular);
        group.store_counts(1, &[self.rank]);
        [outer.view_mut(), inner.view_mut()]
    }
}

fn by_svd<N: Number>(group: &mut Group<N::Real>, rcond: f64) {
    let ([m, n], sides) = (group.shape(0), group.shape(1)[1] * group.side_by_side());
    let [mut b, mut along, mut x] = [m, m.min(n), n].map(|rows| Owned::<N>::zeros(rows, sides));
    vectorized!(N, {
        let mut pseudoinverse = Pseudoinverse::new([m, n]);
        while group.advance() {
            let [outer, inner] = pseudoinverse.load(group, rcond);
            group.load(1, b.view_mut(), Order::PLAIN, Keep::All);
            multiply(along.view_mut(), inner.view(), true, b.view());
            multiply(x.view_mut(), outer.view(), false, along.view());
            group.store(0, x.view(), Order::PLAIN, Keep::All);
        }
    });
}

pub fn pseudoinverse<N: Number>(group: &mut Group<N::Real>, rcond: f64) {
    let [m, n] = group.shape(0);
    let (mut adjoint, mut x) = (Owned::<N>::zeros(m.min(n), m), Owned::zeros(n, m));
    vectorized!(N, {
        let mut pseudoinverse = Pseudoinverse::new([m, n]);
        while group.advance() {
            let [outer, inner] = pseudoinverse.load(group, rcond);
            copy(adjoint.view_mut(), inner.view(), Order::ADJOINT, Keep::All);
            multiply(x.view_mut(), outer.view(), false, adjoint.view());
            group.store(0, x.view(), Order::PLAIN, Keep::All);
        }
    });
}
