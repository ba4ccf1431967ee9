//! Products of matrices, and of reflectors.

use bytemuck::zeroed_vec;

use crate::group::Group;
use crate::householder::{Product, apply};
use crate::matrix::{Keep, Mut, Order, Owned};
use crate::number::{Number, Real};
use crate::task::Chain;
use crate::vector;

pub fn multiply<N: Number>(group: &mut Group<N::Real>, orders: [Order; 2]) {
    // A shared operand goes on the left. Else it is Cᵀ = Bᵀ·Aᵀ, whose columns are the stored rows.
    let ([left, right], order) = match group.is_shared(0) {
        true => ([0, 1], Order::PLAIN),
        false => ([1, 0], Order::PLAIN.transposed()),
    };
    let orders = orders.map(|own| if order.transposed { own.transposed() } else { own });
    let ([m, inner], [_, n]) =
        (orders[left].shape(group.shape(left)), orders[right].shape(group.shape(right)));
    let n = n * group.side_by_side();
    let (mut a, mut b, mut c) =
        (Owned::<N>::zeros(m, inner), Owned::zeros(inner, n), Owned::zeros(m, n));
    while group.advance() {
        if group.is_new(left) {
            group.load(left, a.view_mut(), orders[left], Keep::All);
        }
        group.load(right, b.view_mut(), orders[right], Keep::All);
        vector::multiply(c.view_mut(), a.view(), false, b.view());
        group.store(0, c.view(), order, Keep::All);
    }
}

pub fn form_q<N: Number>(group: &mut Group<N::Real>, chain: Chain, cols: usize) {
    let mut reflectors = Reflectors::<N>::new(group, chain);
    let mut q = Owned::zeros(reflectors.factors.rows, cols);
    vectorized!(N, {
        while group.advance() {
            reflectors.load(group);
            q.set_identity();
            reflectors.apply(Product::OfTriangle, q.block_mut(0..q.rows, chain.offset..cols));
            if chain.reversed {
                q.reverse();
            }
            group.store(0, q.view(), Order::adjoint_if(chain.along_rows), Keep::All);
        }
    });
}

pub fn apply_q<N: Number>(group: &mut Group<N::Real>, chain: Chain, order: Order, adjoint: bool) {
    let (mut reflectors, [m, n]) =
        (Reflectors::<N>::new(group, chain), order.shape(group.shape(2)));
    let mut c = Owned::zeros(m, n);
    vectorized!(N, {
        while group.advance() {
            reflectors.load(group);
            group.load(2, c.view_mut(), order, Keep::All);
            if chain.reversed {
                c.reverse_rows();
            }
            reflectors.apply(if adjoint { Product::Adjoint } else { Product::Plain }, c.view_mut());
            if chain.reversed {
                c.reverse_rows();
            }
            group.store(0, c.view(), order, Keep::All);
        }
    });
}

/// Those of the first two inputs, as columns that run downwards.
struct Reflectors<N> {
    chain: Chain,
    factors: Owned<N>,
    taus: Vec<N>,
}

impl<N: Number> Reflectors<N> {
    fn new(group: &Group<N::Real>, chain: Chain) -> Self {
        let [rows, cols] = Order::adjoint_if(chain.along_rows).shape(group.shape(0));
        Self { chain, factors: Owned::zeros(rows, cols), taus: zeroed_vec(group.shape(1)[1]) }
    }

    #[inline(always)]
    fn load(&mut self, group: &mut Group<N::Real>) {
        group.load(0, self.factors.view_mut(), Order::adjoint_if(self.chain.along_rows), Keep::All);
        group.load_vector(1, &mut self.taus);
        // A member that was not finite may have no reflector to hold its NaN.
        group.require(self.factors[(0, 0)].taxicab().is_finite());
        if self.chain.reversed {
            self.factors.reverse();
            self.taus.reverse();
        }
    }

    fn apply(&self, product: Product, mut c: Mut<N>) {
        let (rows, offset) = (self.factors.rows, self.chain.offset);
        let count = rows.min(self.factors.cols) - offset;
        let v = self.factors.block(offset..rows, 0..count);
        apply(v, &self.taus[..count], product, c.block_mut(offset..rows, 0..c.cols));
    }
}
