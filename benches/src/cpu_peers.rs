//! faer and nalgebra in a rayon loop over a batch: what a Rust program would do without manymat.
//!
//! faer is called in place, with a workspace for each thread, or with all threads on a batch of one.
//! nalgebra has matrices of a fixed size, and so only the sizes of the listed cases.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::lu::partial_pivoting::{factor as lu, solve as lu_solve};
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::linalg::{evd, svd};
use faer::traits::RealField;
use faer::{ColMut, Mat, MatMut, MatRef, Par};
use manymat::{Dtype, Real};
use nalgebra::{SMatrix, SVector};

/// Computes one member's row-major outputs from its inputs.
pub type Member<T> = Box<dyn FnMut(&[&[T]], &mut [&mut [T]])>;

/// A library's name, and what makes a thread's function of it.
pub type Peer<T> = (&'static str, Box<dyn Fn() -> Member<T> + Sync>);

pub fn faer<T: Real + RealField>(routine: &str, n: usize, batch: usize) -> Option<Peer<T>> {
    let par = if batch == 1 { Par::rayon(0) } else { Par::Seq };
    let make: fn(usize, Par) -> Member<T> = match routine {
        "eigh" => eigh,
        "svd" => singular_values,
        "gesv" => solve,
        "potrf" => cholesky,
        "geqrf" => triangle,
        _ => return None,
    };
    Some(("faer", Box::new(move || make(n, par))))
}

fn rows<T>(entries: &[T], n: usize) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(entries, n, entries.len() / n)
}

fn rows_mut<T>(entries: &mut [T], n: usize) -> MatMut<'_, T> {
    MatMut::from_row_major_slice_mut(entries, n, entries.len() / n)
}

fn eigh<T: Real + RealField>(n: usize, par: Par) -> Member<T> {
    let wanted = evd::ComputeEigenvectors::Yes;
    let mut memory =
        MemBuffer::new(evd::self_adjoint_evd_scratch::<T>(n, wanted, par, Default::default()));
    let mut vectors = Mat::zeros(n, n);
    Box::new(move |inputs, outputs| {
        let (values, stack) =
            (ColMut::from_slice_mut(outputs[0]).as_diagonal_mut(), MemStack::new(&mut memory));
        _ = evd::self_adjoint_evd(
            rows(inputs[0], n),
            values,
            Some(vectors.as_mut()),
            par,
            stack,
            Default::default(),
        );
        rows_mut(outputs[1], n).copy_from(&vectors);
    })
}

/// Row-major matrices are the columns of their transposes, so U and V trade places.
fn singular_values<T: Real + RealField>(n: usize, par: Par) -> Member<T> {
    let wanted = svd::ComputeSvdVectors::Thin;
    let mut memory =
        MemBuffer::new(svd::svd_scratch::<T>(n, n, wanted, wanted, par, Default::default()));
    let mut u = Mat::zeros(n, n);
    Box::new(move |inputs, outputs| {
        let [first, values, vh] = outputs else { unreachable!() };
        let (values, v) =
            (ColMut::from_slice_mut(values).as_diagonal_mut(), rows_mut(vh, n).transpose_mut());
        let stack = MemStack::new(&mut memory);
        _ = svd::svd(
            rows(inputs[0], n),
            values,
            Some(u.as_mut()),
            Some(v),
            par,
            stack,
            Default::default(),
        );
        rows_mut(first, n).copy_from(&u);
    })
}

fn solve<T: Real + RealField>(n: usize, par: Par) -> Member<T> {
    let factoring = lu::lu_in_place_scratch::<usize, T>(n, n, par, Default::default());
    let mut memory =
        MemBuffer::new(factoring.or(lu_solve::solve_in_place_scratch::<usize, T>(n, 1, par)));
    let (mut a, mut forward, mut backward) = (Mat::zeros(n, n), vec![0_usize; n], vec![0; n]);
    Box::new(move |inputs, outputs| {
        a.copy_from(rows(inputs[0], n));
        outputs[0].copy_from_slice(inputs[1]);
        let stack = MemStack::new(&mut memory);
        let (_, swaps) = lu::lu_in_place(
            a.as_mut(),
            &mut forward,
            &mut backward,
            par,
            stack,
            Default::default(),
        );
        let x = ColMut::from_slice_mut(outputs[0]).as_mat_mut();
        lu_solve::solve_in_place(a.as_ref(), a.as_ref(), swaps, x, par, stack);
    })
}

/// It gives the upper factor, whose rows are the columns of L.
fn cholesky<T: Real + RealField>(n: usize, par: Par) -> Member<T> {
    let mut memory =
        MemBuffer::new(llt::cholesky_in_place_scratch::<T>(n, par, Default::default()));
    Box::new(move |inputs, outputs| {
        let mut l = rows_mut(outputs[0], n).transpose_mut();
        l.copy_from_triangular_lower(rows(inputs[0], n).transpose());
        _ = llt::cholesky_in_place(
            l,
            Default::default(),
            par,
            MemStack::new(&mut memory),
            Default::default(),
        );
        outputs[0].chunks_mut(n).enumerate().for_each(|(i, row)| row[..i].fill(T::from_f64(0.0)));
    })
}

fn triangle<T: Real + RealField>(n: usize, par: Par) -> Member<T> {
    let block = qr::recommended_block_size::<T>(n, n);
    let mut memory =
        MemBuffer::new(qr::qr_in_place_scratch::<T>(n, n, block, par, Default::default()));
    let (mut a, mut factors) = (Mat::zeros(n, n), Mat::zeros(block, n));
    Box::new(move |inputs, outputs| {
        a.copy_from(rows(inputs[0], n));
        qr::qr_in_place(
            a.as_mut(),
            factors.as_mut(),
            par,
            MemStack::new(&mut memory),
            Default::default(),
        );
        rows_mut(outputs[0], n).copy_from_triangular_upper(&a);
    })
}

/// nalgebra's matrices are column-major too.
macro_rules! fixed {
    ($type:ty, $n:literal, |$a:ident, $inputs:ident, $outputs:ident| $body:block) => {{
        let member = |$inputs: &[&[$type]], $outputs: &mut [&mut [$type]]| {
            let $a = SMatrix::<$type, $n, $n>::from_row_slice($inputs[0]);
            $body
        };
        let peer: Peer<$type> = ("nalgebra", Box::new(move || Box::new(member)));
        Box::new(peer)
    }};
}

macro_rules! fixed_eigh {
    ($type:ty, $n:literal) => {
        fixed!($type, $n, |a, inputs, outputs| {
            let eigen = a.symmetric_eigen();
            let mut order: [usize; $n] = std::array::from_fn(|j| j);
            order.sort_unstable_by(|&i, &j| eigen.eigenvalues[i].total_cmp(&eigen.eigenvalues[j]));
            for (j, &from) in order.iter().enumerate() {
                outputs[0][j] = eigen.eigenvalues[from];
                (0..$n).for_each(|i| outputs[1][i * $n + j] = eigen.eigenvectors[(i, from)]);
            }
        })
    };
}

pub fn nalgebra<T: Real>(routine: &str, n: usize) -> Option<Peer<T>> {
    let peer: Box<dyn std::any::Any> = match (routine, T::DTYPE, n) {
        ("eigh", Dtype::F32, 3) => fixed_eigh!(f32, 3),
        ("eigh", Dtype::F64, 16) => fixed_eigh!(f64, 16),
        ("svd", Dtype::F32, 3) => fixed!(f32, 3, |a, inputs, outputs| {
            let svd = a.svd(true, true);
            outputs[0].copy_from_slice(svd.u.unwrap_or_default().transpose().as_slice());
            outputs[1].copy_from_slice(svd.singular_values.as_slice());
            outputs[2].copy_from_slice(svd.v_t.unwrap_or_default().transpose().as_slice());
        }),
        ("gesv", Dtype::F64, 6) => fixed!(f64, 6, |a, inputs, outputs| {
            let mut x = SVector::<f64, 6>::from_column_slice(inputs[1]);
            a.lu().solve_mut(&mut x);
            outputs[0].copy_from_slice(x.as_slice());
        }),
        ("potrf", Dtype::F32, 8) => fixed!(f32, 8, |a, inputs, outputs| {
            a.cholesky()
                .into_iter()
                .for_each(|l| outputs[0].copy_from_slice(l.unpack().as_slice()));
        }),
        ("geqrf", Dtype::F32, 16) => fixed!(f32, 16, |a, inputs, outputs| {
            outputs[0].copy_from_slice(a.qr().unpack_r().transpose().as_slice());
        }),
        _ => return None,
    };
    peer.downcast().ok().map(|peer| *peer)
}
