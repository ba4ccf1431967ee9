//! The `cpu/` cases: the CPU back end beside faer and nalgebra, from an array to fresh arrays.

use faer::traits::RealField;
use manymat::backend::Block;
use manymat::registry::Results;
use manymat::{Array, Context, Dtype, Real, Transpose, View, for_scalar, routines};
use rayon::prelude::*;

use crate::Result;
use crate::compare::Row;
use crate::cpu_peers::{self, Peer};
use crate::host::{Case, ROUND, medians};
use crate::samples::judge;

pub fn measure(name: &str, case: &Case) -> Result<Row> {
    let cpu = Context::cpu();
    case.check(&cpu)?;
    let mut runs: Vec<Timed> = vec![(
        "",
        Box::new(|| match &*case.routine {
            "geqrf" => for_scalar!(case.inputs[0].dtype(), T => {
                let qr = cpu.qr(case.inputs[0].typed::<T>()?)?;
                Ok(qr.packed().read_blocking().and(qr.tau().read_blocking()).map(drop)?)
            }),
            _ => Ok(case.run(&cpu).map(drop)?),
        }),
    )];
    runs.extend(match case.inputs[0].dtype() {
        Dtype::F32 => peers::<f32>(case)?,
        Dtype::F64 => peers::<f64>(case)?,
        _ => Vec::new(),
    });
    let times = medians(&Vec::from_iter(runs.iter().map(|(_, run)| &**run)), ROUND)?;
    let fastest = runs.iter().zip(&times).skip(1).min_by(|a, b| a.1.total_cmp(b.1));
    let (peer_name, peer) = fastest.map_or(("", None), |((name, _), &time)| (*name, Some(time)));
    Ok(Row { case: name.into(), ours: times[0], peer_name: peer_name.into(), peer, copy: None })
}

type Timed<'a> = (&'static str, Box<dyn Fn() -> Result<()> + 'a>);

fn peers<T: Real + RealField>(case: &Case) -> Result<Vec<Timed<'_>>> {
    let (&[batch, m, n], routine) = (case.inputs[0].shape(), &*case.routine) else {
        unreachable!()
    };
    let peers = [cpu_peers::faer::<T>(routine, n, batch), cpu_peers::nalgebra(routine, n)];
    let timed = |peer: Peer<T>| {
        // A peer's time counts even if it is less accurate, as nalgebra's SVD of 3×3 is.
        if let Err(why) = check::<T>(case, run(case, &peer)?) {
            println!("{} is not as accurate as LAPACK: {why}", peer.0);
        }
        Ok((peer.0, Box::new(move || run(case, &peer).map(drop)) as _))
    };
    peers.into_iter().flatten().filter(|_| m == n).map(timed).collect()
}

/// The name of each output of a peer, and a member's shape in it.
fn outputs(case: &Case) -> Vec<(&'static str, Vec<usize>)> {
    let n = case.inputs[0].shape()[2];
    match &*case.routine {
        "eigh" => vec![("values", vec![n]), ("vectors", vec![n, n])],
        "svd" => vec![("u", vec![n, n]), ("s", vec![n]), ("vh", vec![n, n])],
        "gesv" => vec![("x", vec![n, 1])],
        _ => vec![("upper", vec![n, n])],
    }
}

/// Its outputs are allocated as ours are.
fn run<T: Real>(case: &Case, (_, make): &Peer<T>) -> Result<Vec<Block>> {
    let batch = case.inputs[0].shape()[0];
    let inputs = case
        .inputs
        .iter()
        .map(|input| input.typed::<T>().map(Array::data))
        .collect::<manymat::Result<Vec<_>>>()?;
    let lens =
        Vec::from_iter(outputs(case).iter().map(|(_, shape)| shape.iter().product::<usize>()));
    let mut blocks = lens
        .iter()
        .map(|len| Block::typed(T::DTYPE, batch * len))
        .collect::<manymat::Result<Vec<_>>>()?;
    let run = batch.div_ceil(4 * rayon::current_num_threads());
    let mut parts = Vec::from_iter(
        blocks
            .iter_mut()
            .zip(&lens)
            .map(|(block, len)| block.elements_mut::<T>().chunks_mut(run * len)),
    );
    let runs = Vec::from_iter(
        (0..batch)
            .step_by(run)
            .map(|first| (first, Vec::from_iter(parts.iter_mut().flat_map(Iterator::next)))),
    );
    runs.into_par_iter().for_each(|(first, mut rests)| {
        let mut member = make();
        let sizes = [0, inputs.len() - 1].map(|at| (inputs[at], inputs[at].len() / batch));
        for at in first..batch.min(first + run) {
            let mut own: [&mut [T]; 3] = Default::default();
            for ((own, rest), &len) in own.iter_mut().zip(&mut rests).zip(&lens) {
                *own = rest.split_off_mut(..len).expect("sized for the run");
            }
            member(&sizes.map(|(all, len)| &all[at * len..][..len]), &mut own);
        }
    });
    Ok(blocks)
}

/// A triangle is judged as the upper Cholesky factor: of A, or for QR of Aᵀ·A.
fn check<T: Real>(case: &Case, blocks: Vec<Block>) -> Result<()> {
    let (a, batch) = (case.inputs[0].typed::<T>()?, case.inputs[0].shape()[0]);
    let array = |((name, shape), block): ((_, Vec<usize>), Block)| {
        Ok((
            name,
            Array::new([&[batch], &shape[..]].concat(), block.elements::<T>().to_vec())?.into(),
        ))
    };
    let mut results =
        outputs(case).into_iter().zip(blocks).map(array).collect::<Result<Results>>()?;
    results.insert("status", Array::new([batch], vec![0_i32; batch])?.into());
    if let Some(upper) = results.remove("upper") {
        let (&[_, n, _], entries) = (upper.shape(), upper.typed::<T>()?.data()) else {
            unreachable!()
        };
        let lower =
            View::strided([batch, n, n], [n * n, 1, n].map(|stride| stride as isize), 0, entries)?;
        results.insert("l", lower.to_array()?.into());
    }
    match &*case.routine {
        "geqrf" => {
            let gram = Context::cpu().matmul(a, Transpose::Yes, a, Transpose::No)?;
            judge(
                &routines::find("cholesky")?.call(),
                &[gram.matrices.read_blocking()?.into()],
                &results,
            )
        }
        _ => judge(&case.call, &case.inputs, &results),
    }
}
