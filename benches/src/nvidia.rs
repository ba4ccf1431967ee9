//! NVIDIA's routines for the cases on square matrices, with their results in our form, to be judged alike.

use manymat::field::Field;
use manymat::registry::{Call, Results};
use manymat::{AnyArray, Array, Element, Scalar, View, for_scalar};
use manymat_vendor::peer::{self, Cuda, Routine};
use rayon::prelude::*;

use crate::Result;
use crate::samples::judge;
use crate::workload::Peer;

/// Those whose results pass.
pub fn peers<'a>(cuda: &'a Cuda, case: &str, call: &Call, inputs: &[AnyArray]) -> Vec<Peer<'a>> {
    use Routine::*;
    let [batch, m, n] = inputs[0].shape().try_into().unwrap_or([0, 0, 1]);
    // A loop is hundreds of times slower on many small matrices, and a batched routine on a few large ones.
    let (is_large, is_few) = (n > 64 && batch <= 8 * n, n > 512 && batch <= 4);
    let routines: &[(Routine, bool)] = match (case, call.info().name) {
        _ if m != n => &[],
        ("geqrf", _) => &[(GeqrfBatched, !is_few), (GeqrfLooped, is_large)],
        ("qr", _) => &[(GeqrfBatched, !is_few)],
        ("getrs", _) => &[(GetrsBatched, true)],
        (_, "eigh") => {
            &[(SyevjBatched, n <= 128), (XsyevBatched, true), (SyevdLooped, n > 128 && batch <= 32)]
        }
        (_, "svd") => &[(GesvdjBatched, n <= 32), (GesvdLooped, n > 32 && batch <= 32)],
        (_, "cholesky") => &[(PotrfBatched, true), (PotrfLooped, is_large)],
        (_, "lu") => &[(GetrfBatched, !is_few), (GetrfLooped, is_large)],
        (_, "matmul") => &[(GemmStridedBatched, true)],
        _ => &[],
    };
    let checked = |&(routine, _): &(Routine, bool)| {
        let peer = for_scalar!(inputs[0].dtype(), T => peer::<T>(cuda, routine, call, inputs));
        peer.inspect_err(|why| eprintln!("  {routine:?} does not count: {why}")).ok()
    };
    routines.iter().filter(|(_, applies)| *applies).filter_map(checked).collect()
}

fn peer<'a, T: Scalar>(
    cuda: &'a Cuda,
    routine: Routine,
    call: &Call,
    inputs: &[AnyArray],
) -> Result<Peer<'a>> {
    let (a, n) = (inputs[0].typed::<T>()?, inputs[0].shape()[2]);
    let mut prepared = cuda.prepare(routine, n, &transposed(a.data(), n)?)?;
    if let [_, b] = inputs {
        let b = b.typed::<T>()?.data();
        let by_columns =
            if routine == Routine::GemmStridedBatched { &transposed(b, n)? } else { b };
        prepared = prepared.with_right_sides(by_columns)?;
    }
    prepared.time(1)?;
    judge(call, inputs, &results::<T>(&prepared, routine, n)?)?;

    let mut name = format!("{routine:?}");
    if T::DTYPE.is_complex() {
        name = name.replace("Syev", "heev");
    }
    if routine != Routine::XsyevBatched {
        name[..1].make_ascii_lowercase();
    }
    Ok(Peer { name, time: Box::new(move |runs| Ok(prepared.time(runs)?)) })
}

fn results<T: Scalar>(call: &peer::Call, routine: Routine, n: usize) -> Result<Results> {
    fn batch<T: Element>(member: &[usize], entries: Vec<T>) -> AnyArray {
        let shape = [&[entries.len() / member.iter().product::<usize>()], member].concat();
        Array::new(shape, entries).expect("they fill it").into()
    }
    let (by_columns, vectors, status) = call.results::<T>()?;
    let (matrices, square) = (transposed(&by_columns, n)?, |entries| batch(&[n, n], entries));
    let triangle = |is_kept: fn(&usize, &usize) -> bool| {
        let entry = |(at, &x): (usize, &T)| {
            if is_kept(&(at / n % n), &(at % n)) { x } else { T::narrow(T::Wide::ZERO) }
        };
        square(matrices.iter().enumerate().map(entry).collect())
    };
    let found = match routine {
        Routine::GeqrfBatched | Routine::GeqrfLooped => {
            vec![("q", square(q_of(&by_columns, &vectors, n))), ("r", triangle(usize::le))]
        }
        Routine::GemmStridedBatched => vec![("c", square(matrices))],
        Routine::PotrfBatched | Routine::PotrfLooped => vec![("l", triangle(usize::ge))],
        Routine::GetrfBatched | Routine::GetrfLooped => {
            vec![("lu", square(matrices)), ("pivots", batch(&[n], call.pivots()?))]
        }
        Routine::GetrsBatched => vec![("x", batch(&[n, 1], vectors))],
        Routine::SyevjBatched | Routine::XsyevBatched | Routine::SyevdLooped => {
            vec![("values", batch(&[n], call.values::<T>()?)), ("vectors", square(matrices))]
        }
        Routine::GesvdjBatched | Routine::GesvdLooped => {
            let right = call.right_vectors::<T>()?;
            let vh = match routine {
                Routine::GesvdLooped => transposed(&right, n)?,
                // V by columns is Vᵀ by rows.
                _ => right.iter().map(|x| T::narrow(x.widen().conj())).collect(),
            };
            vec![
                ("u", square(matrices)),
                ("s", batch(&[n], call.values::<T>()?)),
                ("vh", square(vh)),
            ]
        }
    };
    Ok(found.into_iter().chain([("status", batch(&[], status))]).collect())
}

/// Row-major n×n matrices as column-major ones, or the reverse.
fn transposed<T: Scalar>(matrices: &[T], n: usize) -> Result<Vec<T>> {
    let (shape, n) = ([matrices.len() / (n * n), n, n], n as isize);
    Ok(View::strided(shape, [n * n, 1, n], 0, matrices)?.to_array()?.into_data())
}

/// Each Q of packed column-major factors, by rows, and independently of the library: the identity times H₀·H₁·….
fn q_of<T: Scalar>(factors: &[T], taus: &[T], n: usize) -> Vec<T> {
    let row_of = |at: usize| {
        let mut row = Vec::from_iter((0..n).map(|j| T::Wide::from(f64::from(j == at % n))));
        for k in 0..n {
            let (column, (head, tail)) = (at / n * n + k, row[k..].split_at_mut(1));
            let v = factors[column * n..][k + 1..n].iter().map(|v| v.widen());
            let along = tail.iter().zip(v.clone()).map(|(&x, v)| x * v).sum::<T::Wide>();
            let step = taus[column].widen() * (head[0] + along);
            head[0] -= step;
            tail.iter_mut().zip(v).for_each(|(x, v)| *x -= step * v.conj());
        }
        row.into_iter().map(T::narrow)
    };
    (0..taus.len()).into_par_iter().flat_map_iter(row_of).collect()
}
