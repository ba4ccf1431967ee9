//! Householder reflectors H = I − τ·v·vᴴ, with v₀ = 1, and the factorisations that are made of them.
//! All follow LAPACK's conventions.

use crate::matrix::{Mut, Ref};
use crate::number::{Blend, Number, Real};
use crate::vector::{add_multiple, dot, largest, scale, scales};

/// Turns `x` into (β, v₁, v₂, …) and returns τ, so that Hᴴ maps `x` to (β, 0, 0, …), where β is real. As
/// `larfg`.
#[inline(always)]
fn make_reflector<N: Number>(x: &mut [N]) -> N {
    let (head, tail) = x.split_first_mut().expect("a reflector has an entry");
    if N::PARTS == 1 && tail.is_empty() {
        return N::zero();
    }
    let rest = largest(tail).larger(head.im().abs());
    let is_identity = rest.equals(N::Real::zero());
    let [factor, unscale] = scales(rest.larger(head.re().abs()), 1.0);
    scale(tail, factor);
    let alpha = N::select(is_identity, N::splat(1.0), head.times(factor));
    let beta = -alpha.conj().mul_add(alpha, dot(tail, tail)).re().sqrt().signed_like(alpha.re());
    let inverse = N::splat(1.0).over(alpha - N::real(beta));
    for x in tail {
        *x = *x * inverse;
    }
    Blend::<N::Real>::new(!is_identity).set(head, N::real(beta * unscale));
    N::select(is_identity, N::zero(), (N::real(beta) - alpha).divided(beta))
}

/// Applies H to each column of C, where v is 1 followed by `tail`.
#[inline(always)]
fn reflect<N: Number>(tail: &[N], tau: N, mut c: Mut<N>) {
    for j in 0..c.cols {
        let (head, rest) = c.column_mut(j).split_first_mut().expect("a reflector has an entry");
        let step = tau * (*head + dot(tail, rest));
        *head = *head - step;
        add_multiple(rest, -step, tail);
    }
}

/// Which product of some reflectors Q = H₀·H₁·… is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    /// Q·C.
    Plain,
    /// Qᴴ·C.
    Adjoint,
    /// Q·C, for a C that has zeros below its diagonal.
    OfTriangle,
}

/// Multiplies C by the reflectors that lie below the diagonal of `v`.
pub fn apply<N: Number>(v: Ref<N>, taus: &[N], product: Product, c: Mut<N>) {
    #[cfg(simd)]
    if N::LANES == 1 && taus.len().min(c.cols) >= crate::blocked::PANEL {
        return crate::blocked::apply(v, taus, product, c);
    }
    apply_singly(v, taus, product, c);
}

/// A few columns stay in the cache while the reflectors pass by.
const CACHED_COLUMNS: usize = 32;

fn apply_singly<N: Number>(v: Ref<N>, taus: &[N], product: Product, mut c: Mut<N>) {
    vectorized!(N, {
        for start in (0..c.cols).step_by(CACHED_COLUMNS) {
            let end = c.cols.min(start + CACHED_COLUMNS);
            for step in 0..taus.len() {
                let k = if product == Product::Adjoint { step } else { taus.len() - 1 - step };
                let tau = if product == Product::Adjoint { taus[k].conj() } else { taus[k] };
                let first =
                    if product == Product::OfTriangle { k.clamp(start, end) } else { start };
                reflect(&v.column(k)[k + 1..], tau, c.block_mut(k..c.rows, first..end));
            }
        }
    });
}

/// As `geqrf`.
pub fn qr<N: Number>(a: Mut<N>, taus: &mut [N]) {
    #[cfg(simd)]
    if N::LANES == 1 && taus.len() > 2 * crate::blocked::PANEL {
        return crate::blocked::qr(a, taus);
    }
    unblocked_qr(a, taus);
}

/// The same, with pairwise sums throughout.
pub fn unblocked_qr<N: Number>(mut a: Mut<N>, taus: &mut [N]) {
    vectorized!(N, {
        let (m, n) = (a.rows, a.cols);
        for start in (0..n).step_by(CACHED_COLUMNS) {
            let (done, mut rest) = a.split(start);
            let mut panel = rest.block_mut(0..m, 0..CACHED_COLUMNS.min(n - start));
            if start > 0 {
                apply_singly(
                    done.view(),
                    &taus[..start.min(m)],
                    Product::Adjoint,
                    panel.view_mut(),
                );
            }
            for k in start..taus.len().min(start + panel.cols) {
                let (mut done, mut rest) = panel.split(k - start + 1);
                let v = &mut done.column_mut(k - start)[k..];
                taus[k] = make_reflector(v);
                reflect(&v[1..], taus[k].conj(), rest.block_mut(k..m, 0..rest.cols));
            }
        }
    });
}

/// Reduces the lower triangle, as `hetd2`. `work` is as long as a column.
pub fn tridiagonalise<N: Number>(mut a: Mut<N>, taus: &mut [N], work: &mut [N]) {
    vectorized!(N, {
        let n = a.rows;
        for (k, tau) in taus.iter_mut().enumerate() {
            let (mut done, mut rest) = a.split(k + 1);
            let (v, w) = (&mut done.column_mut(k)[k + 1..], &mut work[k + 1..n]);
            *tau = make_reflector(v);
            if N::PARTS == 1 && v.len() == 1 {
                break;
            }
            let beta = std::mem::replace(&mut v[0], N::splat(1.0));
            // Hᴴ·B·H = B − v·wᴴ − w·vᴴ, with p = τ·B·v and w = p − (τ/2)·(pᴴ·v)·v.
            let mut b = rest.block_mut(k + 1..n, 0..rest.cols);
            w.fill(N::zero());
            for j in 0..b.cols {
                let column = &b.column(j)[j..];
                w[j] = tau.mul_add(dot(column, &v[j..]), w[j]);
                add_multiple(&mut w[j + 1..], *tau * v[j], &column[1..]);
            }
            let along = tau.times(N::Real::splat(-0.5)) * dot(w, v);
            add_multiple(w, along, v);
            for j in 0..b.cols {
                let (v_j, w_j) = (-v[j].conj(), -w[j].conj());
                for ((x, &v), &w) in b.column_mut(j)[j..].iter_mut().zip(&v[j..]).zip(&w[j..]) {
                    *x = v.mul_add(w_j, w.mul_add(v_j, *x));
                }
            }
            b.make_hermitian();
            v[0] = beta;
        }
    });
}

/// Reduces a matrix that is not wide, as `gebd2`, which leaves the conjugates of the reflectors on the
/// right. `work` is as long as a row and a column.
pub fn bidiagonalise<N: Number>(mut a: Mut<N>, [left, right]: [&mut [N]; 2], work: &mut [N]) {
    vectorized!(N, {
        let (m, n) = (a.rows, a.cols);
        for k in 0..n {
            let (mut done, mut rest) = a.split(k + 1);
            let mut b = rest.block_mut(k..m, 0..n - k - 1);
            let u = &mut done.column_mut(k)[k..];
            (left[k], right[k]) = (make_reflector(u), N::zero());
            reflect(&u[1..], left[k].conj(), b.view_mut());
            if b.cols == 0 || N::PARTS == 1 && b.cols == 1 {
                continue;
            }
            let (v, w) = work[..b.cols + b.rows - 1].split_at_mut(b.cols);
            for (j, v) in v.iter_mut().enumerate() {
                *v = b[(0, j)].conj();
            }
            right[k] = make_reflector(v);
            for (j, v) in v.iter().enumerate() {
                b[(0, j)] = v.conj();
            }
            // B·H = B − τ·w·vᴴ, with w = B·v.
            v[0] = N::splat(1.0);
            w.fill(N::zero());
            for (j, &v) in v.iter().enumerate() {
                add_multiple(w, v, &b.column(j)[1..]);
            }
            for (j, v) in v.iter().enumerate() {
                add_multiple(&mut b.column_mut(j)[1..], -right[k] * v.conj(), w);
            }
        }
    });
}
