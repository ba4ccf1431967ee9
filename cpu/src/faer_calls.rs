//! faer's routines on matrices of one lane.
//!
//! faer runs on one thread. Large work is cut into tiles here, by its shape alone, so that results do not
//! depend on the number of threads, and tiles and members can share one pool.

use bytemuck::{cast, cast_slice, cast_slice_mut, zeroed_vec};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{self as llt, LltError};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::{evd, matmul, svd as faer_svd, triangular_solve as solve};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::ComplexField;
use faer::traits::math_utils::{from_f64, nan, one};
use faer::{Accum, ColMut, Conj, Mat, MatMut, MatRef, Par};

use crate::elimination::Triangular;
use crate::matrix::{Mut, ONE_THREAD, Ref};
use crate::number::{Number, Plain, Real};
use crate::probe::decomposes;
use crate::vector::{normalise, scale};

/// faer finds the eigenvalues and the singular values of matrices with more columns than this.
pub const LEAST_ITERATED: usize = 16;

type Field<N> = <<N as Number>::Plain as Plain>::Field;

fn view<N: Number>(a: Ref<'_, N>) -> MatRef<'_, Field<N>> {
    MatRef::from_column_major_slice_with_stride(cast_slice(a.entries), a.rows, a.cols, a.stride)
}

fn view_mut<N: Number>(a: Mut<'_, N>) -> MatMut<'_, Field<N>> {
    MatMut::from_column_major_slice_with_stride_mut(
        cast_slice_mut(a.entries),
        a.rows,
        a.cols,
        a.stride,
    )
}

fn half(len: usize) -> usize {
    (len / 2).next_multiple_of(32)
}

/// Adds ±A·B to C, or replaces C by it. Each side may be conjugated.
fn product<T: ComplexField>(
    c: MatMut<T>,
    accum: Accum,
    sign: f64,
    [(a, of_a), (b, of_b)]: [(MatRef<T>, Conj); 2],
) {
    let (m, n, inner) = (c.nrows(), c.ncols(), a.ncols());
    let part = |c: MatMut<T>, accum, a: MatRef<T>, b: MatRef<T>| {
        product(c, accum, sign, [(a, of_a), (b, of_b)])
    };
    if m * n * inner <= 2 * ONE_THREAD || m.max(n) <= 128 {
        matmul::matmul_with_conj(c, accum, a, of_a, b, of_b, from_f64(sign), Par::Seq);
    } else if m > n {
        let ((upper, lower), (above, below)) =
            (c.split_at_row_mut(half(m)), a.split_at_row(half(m)));
        rayon::join(|| part(upper, accum, above, b), || part(lower, accum, below, b));
    } else {
        let ((left, right), (early, late)) = (c.split_at_col_mut(half(n)), b.split_at_col(half(n)));
        rayon::join(|| part(left, accum, a, early), || part(right, accum, a, late));
    }
}

/// Sets C to A·B, or with `adjoint` to Aᴴ·B.
pub fn multiply<N: Number>(c: Mut<N>, a: Ref<N>, adjoint: bool, b: Ref<N>) {
    match adjoint {
        true => long_sums(view_mut(c), (view(a).transpose(), Conj::Yes), view(b), SHORT_SUM),
        false => long_sums(view_mut(c), (view(a), Conj::No), view(b), 4096),
    }
}

/// faer adds a sum's terms one after another. Over more than these, the error of a reflection could make a
/// dependent column look independent.
const SHORT_SUM: usize = 48;

/// Sets C to A·B, from sums of `run` terms. A few of those are added in turn, and the rest pairwise.
fn long_sums<T: ComplexField>(
    mut c: MatMut<T>,
    (a, conj): (MatRef<T>, Conj),
    b: MatRef<T>,
    run: usize,
) {
    let inner = a.ncols();
    if inner <= 16 * run {
        for start in (0..inner).step_by(run) {
            let (len, accum) =
                (run.min(inner - start), if start == 0 { Accum::Replace } else { Accum::Add });
            product(
                c.rb_mut(),
                accum,
                1.0,
                [(a.subcols(start, len), conj), (b.subrows(start, len), Conj::No)],
            );
        }
        return;
    }
    let ((left, right), (upper, lower)) =
        (a.split_at_col(half(inner)), b.split_at_row(half(inner)));
    let (mut rest, is_large) =
        (Mat::zeros(c.nrows(), c.ncols()), c.nrows() * c.ncols() * inner > ONE_THREAD);
    let mut first = || long_sums(c.rb_mut(), (left, conj), upper, run);
    let mut second = || long_sums(rest.as_mut(), (right, conj), lower, run);
    if is_large {
        rayon::join(first, second);
    } else {
        first();
        second();
    }
    c += rest;
}

pub fn subtract_product<N: Number>(c: Mut<N>, a: Ref<N>, b: Ref<N>) {
    product(view_mut(c), Accum::Add, -1.0, [(view(a), Conj::No), (view(b), Conj::No)]);
}

/// Subtracts L times the first rows of C from its others.
pub fn update_below<N: Number>(c: Mut<N>, l: Ref<N>) {
    let (upper, lower) = view_mut(c).split_at_row_mut(l.cols);
    product(lower, Accum::Add, -1.0, [(view(l), Conj::No), (upper.rb(), Conj::No)]);
}

pub fn substitute<N: Number>(
    a: Ref<N>,
    Triangular { upper, adjoint, unit }: Triangular,
    b: Mut<N>,
) {
    let (a, conj) = if adjoint { (view(a).transpose(), Conj::Yes) } else { (view(a), Conj::No) };
    match upper != adjoint {
        true => solve_lower(a.reverse_rows_and_cols(), conj, unit, view_mut(b).reverse_rows_mut()),
        false => solve_lower(a, conj, unit, view_mut(b)),
    }
}

fn solve_lower<T: ComplexField>(l: MatRef<T>, conj: Conj, unit: bool, b: MatMut<T>) {
    let (n, sides) = b.shape();
    if sides > 64 && n * n * sides > ONE_THREAD / 4 {
        let (left, right) = b.split_at_col_mut(half(sides));
        rayon::join(|| solve_lower(l, conj, unit, left), || solve_lower(l, conj, unit, right));
    } else if unit {
        solve::solve_unit_lower_triangular_in_place_with_conj(l, conj, b, Par::Seq);
    } else {
        solve::solve_lower_triangular_in_place_with_conj(l, conj, b, Par::Seq);
    }
}

pub fn cholesky<N: Number>(mut a: Mut<N>) {
    cholesky_blocks(view_mut(a.view_mut()));
    a.make_hermitian();
}

fn cholesky_blocks<T: ComplexField>(mut a: MatMut<T>) {
    let n = a.nrows();
    if n <= 192 {
        let mut memory =
            MemBuffer::new(llt::cholesky_in_place_scratch::<T>(n, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut memory);
        let factored = llt::cholesky_in_place(
            a.rb_mut(),
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        );
        if let Err(LltError::NonPositivePivot { index }) = factored {
            a[(index, index)] = nan();
        }
        return;
    }
    let (mut first, _, mut below, mut rest) = a.split_at_mut(128, 128);
    cholesky_blocks(first.rb_mut());
    solve_lower(first.rb(), Conj::Yes, false, below.rb_mut().transpose_mut());
    subtract_gram(rest.rb_mut(), below.rb());
    cholesky_blocks(rest);
}

/// Subtracts L·Lᴴ from the lower triangle.
fn subtract_gram<T: ComplexField>(c: MatMut<T>, l: MatRef<T>) {
    let n = c.nrows();
    if n <= 128 {
        let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        return triangular::matmul(
            c,
            lower,
            Accum::Add,
            l,
            whole,
            l.adjoint(),
            whole,
            -one::<T>(),
            Par::Seq,
        );
    }
    let ((first, _, below, last), (upper, lower)) =
        (c.split_at_mut(half(n), half(n)), l.split_at_row(half(n)));
    rayon::join(
        || product(below, Accum::Add, -1.0, [(lower, Conj::No), (upper.transpose(), Conj::Yes)]),
        || rayon::join(|| subtract_gram(first, upper), || subtract_gram(last, lower)),
    );
}

fn reals<N: Number>(values: &mut [N::Real], found: &[Field<N>]) {
    values.iter_mut().zip(found).for_each(|(value, &found)| *value = cast::<_, N>(found).re());
}

/// Says whether A was finite, and the result passed its [probe](decomposes).
pub fn eigh<N: Number>(mut a: Mut<N>, values: &mut [N::Real], mut vectors: Mut<N>) -> bool {
    use evd::ComputeEigenvectors::{No, Yes};
    a.make_hermitian();
    let (unscale, mut found) = (normalise(a.view_mut(), 1.0), zeroed_vec(values.len()));
    let wanted = if vectors.cols > 0 { Yes } else { No };
    let mut memory = MemBuffer::new(evd::self_adjoint_evd_scratch::<Field<N>>(
        a.rows,
        wanted,
        Par::Seq,
        Default::default(),
    ));
    let (s, u) = (
        ColMut::from_slice_mut(&mut found).as_diagonal_mut(),
        (vectors.cols > 0).then(|| view_mut(vectors.view_mut())),
    );
    let converged = N::Real::any(unscale.is_finite())
        && evd::self_adjoint_evd(
            view(a.view()),
            s,
            u,
            Par::Seq,
            MemStack::new(&mut memory),
            Default::default(),
        )
        .is_ok();
    reals::<N>(values, &found);
    let passes = converged
        && values.is_sorted_by_key(|value| value.lane(0))
        && decomposes(a.view(), true, values, [vectors.view(), vectors.view()]);
    scale(values, unscale);
    passes
}

/// As [`eigh`].
pub fn svd<N: Number>(mut a: Mut<N>, values: &mut [N::Real], mut u: Mut<N>, mut v: Mut<N>) -> bool {
    use faer_svd::ComputeSvdVectors::{No, Thin};
    let (unscale, mut found) = (normalise(a.view_mut(), 1.0), zeroed_vec(values.len()));
    let wanted = if u.cols > 0 { Thin } else { No };
    let mut memory = MemBuffer::new(faer_svd::svd_scratch::<Field<N>>(
        a.rows,
        a.cols,
        wanted,
        wanted,
        Par::Seq,
        Default::default(),
    ));
    let [left, right] =
        [u.view_mut(), v.view_mut()].map(|vectors| (vectors.cols > 0).then(|| view_mut(vectors)));
    let s = ColMut::from_slice_mut(&mut found).as_diagonal_mut();
    let converged = N::Real::any(unscale.is_finite())
        && faer_svd::svd(
            view(a.view()),
            s,
            left,
            right,
            Par::Seq,
            MemStack::new(&mut memory),
            Default::default(),
        )
        .is_ok();
    reals::<N>(values, &found);
    let passes = converged
        && [0.0].into_iter().chain(values.iter().rev().map(|value| value.lane(0))).is_sorted()
        && decomposes(a.view(), false, values, [u.view(), v.view()]);
    scale(values, unscale);
    passes
}
