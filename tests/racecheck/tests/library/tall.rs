//! Cases for the kernels on tall matrices of few columns.

use manymat_shaders::Scalar;

use crate::device::Device;
use crate::emulator::{CUDA, Case, SCALARS, TARGETS, target};
use crate::solvers::{Problem, Routine};
use crate::{condensed, dense, layouts, typed};

fn factorisations<T: manymat::Scalar>(device: &Device, batch: usize, [m, n]: [usize; 2]) {
    dense::factor::<T>(device, batch, m, n);
    layouts::form_q::<T>(device, batch, m, n);
    condensed::svd::<T>(&device.context(), batch, m, n);
    // These lie by columns.
    condensed::svd::<T>(&device.context(), 5, n, m);
    condensed::svdvals::<T>(&device.context(), batch, m, n);
}

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    // From several members a workgroup to several teams of lanes a member.
    for (turn, (batch, shape)) in
        [(19, [17, 2]), (13, [70, 1]), (13, [61, 7]), (13, [200, 3]), (4, [600, 5]), (4, [65, 16])]
            .into_iter()
            .enumerate()
    {
        for scalar in [Scalar::F32, SCALARS[1 + turn % 3]] {
            let name = format!("{batch} tall matrices of {scalar:?} {shape:?}");
            cases.push(Case::new(name, target(TARGETS[turn % 3], &[("tall", 1)]), move |device| {
                typed!(scalar, factorisations::<T>(device, batch, shape))
            }));
        }
    }
    cases.push(Case::new(
        "a column through Q".into(),
        target(TARGETS[1], &[("fused", 0)]),
        |device| condensed::svd::<f32>(&device.context(), 5, 70, 1),
    ));
    for style in 1..5 {
        cases.push(Case::new(
            format!("tall matrices in layout {style}"),
            target(TARGETS[0], &[("tall", 1)]),
            move |device| typed!(SCALARS[style % 2 * 2], layouts::all::<T>(device, style, 9, 5)),
        ));
    }
    let chunks: &[_] = &[("lanes", 4), ("registers", 16)];
    for (turn, (shape, knobs)) in [
        ([1, 1, 1], &[][..]),
        ([16, 3, 1], CUDA),
        ([6, 6, 4], &[]),
        ([64, 7, 2], &[("warps", 2)]),
        ([300, 10, 1], &[]),
        ([150, 2, 1], chunks),
        ([40, 2, 2], &[("lanes", 8), ("registers", 8)]),
    ]
    .into_iter()
    .enumerate()
    {
        // The variant 16 has an `rcond`.
        for (scalar, variant) in
            [(Scalar::F32, 0), (SCALARS[1 + turn % 3], 0), (SCALARS[turn % 4], 16)]
        {
            let problem = Problem { routine: Routine::LeastSquares, scalar, shape, variant };
            cases.push(Case::new(
                format!("{problem:?}"),
                target(TARGETS[1], knobs),
                move |device| problem.run(device, 19),
            ));
        }
    }
    cases
}
