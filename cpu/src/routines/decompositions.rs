//! The decompositions that are made of reflectors and rotations.

use bytemuck::zeroed_vec;

use crate::eigh::Eigenproblem;
use crate::group::Group;
use crate::householder::{self, bidiagonalise, tridiagonalise};
use crate::matrix::{Keep, Order, Owned};
use crate::number::Number;
use crate::svd::Svd;

pub fn qr<N: Number>(group: &mut Group<N::Real>) {
    let [m, n] = group.shape(0);
    let (mut a, mut taus) = (Owned::<N>::zeros(m, n), zeroed_vec(m.min(n)));
    while group.advance() {
        group.load(0, a.view_mut(), Order::PLAIN, Keep::All);
        householder::qr(a.view_mut(), &mut taus);
        group.store(0, a.view(), Order::PLAIN, Keep::All);
        group.store_vector(1, &taus);
    }
}

/// The upper triangle is reduced as a lower one, with rows and columns in reverse order.
pub fn tridiagonal<N: Number>(group: &mut Group<N::Real>, upper: bool) {
    let ([n, _], keep) = (group.shape(0), Keep::Lower.transposed_if(upper));
    let (mut a, mut taus, mut work) = (Owned::<N>::zeros(n, n), zeroed_vec(n - 1), zeroed_vec(n));
    let mut band = Vec::with_capacity(n);
    while group.advance() {
        group.load(0, a.view_mut(), Order::PLAIN, keep);
        a.make_hermitian();
        if upper {
            a.reverse();
        }
        tridiagonalise(a.view_mut(), &mut taus, &mut work);
        if upper {
            a.reverse();
            taus.reverse();
        }
        group.store(0, a.view(), Order::PLAIN, keep);
        store_band(group, &a, upper, &mut band);
        group.store_vector(3, &taus);
    }
}

/// A wide matrix is reduced as its adjoint.
pub fn bidiagonal<N: Number>(group: &mut Group<N::Real>) {
    let (order, [m, n]) = tall(group.shape(0));
    let (mut a, mut work) = (Owned::<N>::zeros(m, n), zeroed_vec(m + n));
    let (mut left, mut right, mut band) = (zeroed_vec(n), zeroed_vec(n), Vec::with_capacity(n));
    while group.advance() {
        group.load(0, a.view_mut(), order, Keep::All);
        bidiagonalise(a.view_mut(), [&mut left, &mut right], &mut work);
        group.store(0, a.view(), order, Keep::All);
        store_band(group, &a, true, &mut band);
        group.store_vector(3 + usize::from(order.transposed), &left);
        group.store_vector(4 - usize::from(order.transposed), &right);
    }
}

/// Writes the diagonal to output 1, and the entries above or below it to output 2.
fn store_band<N: Number>(
    group: &mut Group<N::Real>,
    a: &Owned<N>,
    upper: bool,
    band: &mut Vec<N::Real>,
) {
    band.clear();
    band.extend((0..a.cols).map(|k| a[(k, k)].re()));
    group.store_vector(1, band);
    band.clear();
    band.extend((1..a.cols).map(|k| a[if upper { (k - 1, k) } else { (k, k - 1) }].re()));
    group.store_vector(2, band);
}

pub fn eigh<N: Number>(group: &mut Group<N::Real>, upper: bool, vectors: bool) {
    let mut problem = Eigenproblem::<N>::new(group.shape(0)[0], vectors);
    vectorized!(N, {
        while group.advance() {
            group.load(0, problem.a.view_mut(), Order::adjoint_if(upper), Keep::Lower);
            group.require(problem.solve());
            group.store_vector(0, &problem.values);
            group.store(1, problem.vectors.view(), Order::PLAIN, Keep::All);
        }
    });
}

pub fn svd<N: Number>(group: &mut Group<N::Real>, vectors: bool) {
    let (order, [m, n]) = tall(group.shape(0));
    let mut svd = Svd::<N>::new(m, n, vectors);
    vectorized!(N, {
        while group.advance() {
            group.load(0, svd.a.view_mut(), order, Keep::All);
            group.require(svd.solve());
            let (u, v) = if order.transposed { (&svd.v, &svd.u) } else { (&svd.u, &svd.v) };
            group.store_vector(usize::from(vectors), &svd.values);
            group.store(0, u.view(), Order::PLAIN, Keep::All);
            group.store(2, v.view(), Order::ADJOINT, Keep::All);
        }
    });
}

/// The order in which a matrix is not wide, and its shape then.
pub fn tall(shape: [usize; 2]) -> (Order, [usize; 2]) {
    let order = Order::adjoint_if(shape[0] < shape[1]);
    (order, order.shape(shape))
}
