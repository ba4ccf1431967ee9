//! The subjects of the sparse products, and of reductions by key. Their sums are exact in any order.

use fastrand::Rng;
use manymat::gpu::{ReduceInputs, SegmentLayout};
use manymat::{Real, Reduction};
use manymat_shaders::{self as shaders, Op, ReduceKernels, Scalar, ScheduleTile, Target};
use manymat_tests::{Triplets, assert_planned_product};

use crate::subjects::{Subject, scalar};

pub fn all() -> [Subject; 5] {
    [
        product::<f64>(8, 2).large(),
        product::<f32>(8, 1).with(&[("depth", 8), ("ahead", 4)]),
        product::<f32>(2, 4).large(),
        product::<f32>(1, 1),
        keys(),
    ]
}

fn steps(target: &Target, scalar: Scalar, op: Op, width: u32) -> ReduceKernels {
    let gather = op != Op::Sum;
    shaders::reduce(target, shaders::Reduction { scalar, op, width, offsets: true, gather })
}

/// Dense rows are `packs` of `pack` values.
fn product<T: Real>(packs: u32, pack: u32) -> Subject {
    let kernels = move |target: &Target| {
        let steps = steps(target, scalar::<T>(), Op::Weighted { pack }, packs);
        let order = shaders::sparse_order(target, scalar::<T>());
        let scheduled = ScheduleTile::new(target).kernels(target, scalar::<T>(), packs, pack);
        [vec![order], scheduled.map_or(vec![steps.tile(true), steps.split, steps.carry], Vec::from)]
            .concat()
    };
    let width = (packs * pack) as usize;
    Subject::new::<T>(format!("sparse times {width} {}", T::DTYPE), kernels, move |gpu, load, _| {
        let a = Triplets::uneven(load.values / 4 / packs as usize, 500, &mut Rng::with_seed(6));
        for _ in 0..load.runs {
            let place = |_| (pack as usize, [width as isize, 1]);
            assert_planned_product::<T>(gpu, (&a, true), (width, 1.0), place);
        }
    })
}

/// Counts the rows of each key, with the kernels of a sum that is swept anyway.
fn keys() -> Subject {
    let kernels = |target: &Target| {
        let steps = steps(target, Scalar::U32, Op::Sum, 20);
        [vec![steps.tile(true), steps.split, steps.carry], steps.keys.into()].concat()
    };
    Subject::new::<u32>("sums by key".into(), kernels, |gpu, load, _| {
        let mut rng = Rng::with_seed(7);
        let counts: Vec<u32> = (0..load.values / 40).map(|_| rng.u32(..5)).collect();
        let keys = counts.iter().zip(0_u32..).flat_map(|(&count, key)| vec![key; count as usize]);
        let keys: Vec<u32> = keys.collect();
        let layout = SegmentLayout::keys(keys.len(), 20, counts.len());
        let plan = gpu.plan_reduce::<u32>(layout, Reduction::Sum).unwrap();
        let [ones, keys, sums, status] =
            &[vec![1; 20 * keys.len()], keys, vec![9; 20 * counts.len()], vec![9]]
                .map(|list| gpu.upload(&list).unwrap());
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        plan.record(&mut encoder, ReduceInputs::new(ones).keys(keys), sums, status).unwrap();
        gpu.queue().submit([encoder.finish()]);
        let expected: Vec<u32> = counts.iter().flat_map(|&count| [count; 20]).collect();
        assert!(gpu.read_blocking::<u32>(sums).unwrap() == expected);
        assert_eq!(gpu.read_blocking::<i32>(status).unwrap(), [0]);
    })
}
