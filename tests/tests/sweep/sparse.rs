//! The subjects of the sparse products, and of reductions by key. Their sums are exact in any order.

use fastrand::Rng;
use manymat::exec::Executor;
use manymat::gpu::SegmentLayout;
use manymat::plan::segments::{CsrAnalysis, CsrTranspose, SparseLayout, Task};
use manymat::{Dtype, Real, Reduction};
use manymat_shaders::blocked::{Batch, Elementwise};
use manymat_shaders::{
    self as shaders, Op, ReduceKernels, Scalar, ScheduleTile, Target, TransposeKernels, View,
};
use manymat_tests::{LaidOutProduct, Triplets, bits};

use crate::subjects::{Subject, scalar};

pub fn all() -> [Subject; 7] {
    [
        product::<f64>(8, 2).large(),
        product::<f32>(8, 1).with(&[("depth", 8), ("ahead", 4)]),
        product::<f32>(2, 4).large(),
        product::<f32>(1, 1),
        analysis().with(&[("chunk", 4), ("wave", 1)]),
        transposition(),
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
        let tile = ScheduleTile::new(target);
        let scheduled = tile.kernels(target, scalar::<T>(), packs, pack);
        let scheduled = scheduled.map(|kernels| [&kernels[..], &tile.analysis(target)].concat());
        let addend = View::packed(0, scalar::<T>(), 1, 1);
        let batch = Batch { target, scalar: scalar::<T>(), count: 1 };
        let copy = batch.elementwise(Elementwise::Copy, &[addend], View { buffer: 1, ..addend });
        [
            vec![copy.kernel, order],
            scheduled.unwrap_or(vec![steps.tile(true), steps.split, steps.carry]),
        ]
        .concat()
    };
    let width = (packs * pack) as usize;
    Subject::new::<T>(format!("sparse times {width} {}", T::DTYPE), kernels, move |gpu, load, _| {
        let a = Triplets::uneven(load.values / 4 / packs as usize, 500, &mut Rng::with_seed(6));
        let product =
            LaidOutProduct::<T>::new(&a, (width, 1.0), |_| (pack as usize, [width as isize, 1]));
        let LaidOutProduct { pattern, values: [values, _], dense: [b, c], .. } = &product;
        let layout =
            SparseLayout::new(T::DTYPE, values.len(), product.layouts, product.factors).unwrap();
        let (program, schedule) =
            layout.with_addend(true).program_for(gpu.limits(), pattern).unwrap();
        let offsets = bits(pattern.offsets());
        let words =
            schedule.map(|schedule| gpu.compute(schedule.program(gpu.limits()), &[offsets]));
        let inputs = [
            bits(b),
            words.as_ref().map_or(offsets, |words| &words[0]),
            bits(pattern.columns()),
            bits(values),
            bits(pattern.order().unwrap_or_default()),
            bits(c),
        ];
        for _ in 0..load.runs {
            product.assert_result(bytemuck::pod_collect_to_vec(
                &gpu.compute(program.clone(), &inputs)[0],
            ));
        }
    })
}

/// Validates and analyses a pattern on the device in each run, and multiplies by that.
fn analysis() -> Subject {
    let kernels = |target: &Target| {
        let tile = ScheduleTile::new(target);
        let product = tile.kernels(target, Scalar::F32, 1, 1).unwrap();
        [&[shaders::sparse_check(target)][..], &tile.analysis(target), &product].concat()
    };
    Subject::new::<f32>("sparse analysis".into(), kernels, |gpu, load, _| {
        let a = Triplets::uneven(load.values / 4, 500, &mut Rng::with_seed(8));
        let product = LaidOutProduct::<f32>::new(&a, (1, 0.0), |_| (0, [1, 1]));
        let LaidOutProduct { pattern, values: [_, values], dense: [b, _], .. } = &product;
        let analysis = CsrAnalysis::new(gpu.limits(), a.shape, values.len(), None).unwrap();
        let (program, _) =
            analysis.product(gpu.limits(), Dtype::F32, product.layouts, product.factors).unwrap();
        let [offsets, columns] = [pattern.offsets(), pattern.columns()].map(bits);
        for _ in 0..load.runs {
            let found = gpu.compute(analysis.program(gpu.limits()), &[offsets, columns]);
            assert_eq!(found[1], bits(&[0]));
            let c = gpu.compute(program.clone(), &[bits(b), &found[0], columns, bits(values), &[]]);
            product.assert_result(bytemuck::pod_collect_to_vec(&c[0]));
        }
    })
}

/// In two passes, against the host's.
fn transposition() -> Subject {
    let kernels = |target: &Target| {
        let TransposeKernels { around, sort, .. } = TransposeKernels::new(target);
        [&[shaders::sparse_check(target), around][..], &sort].concat()
    };
    Subject::new::<u32>("sparse transposition".into(), kernels, |gpu, load, _| {
        let a = Triplets::uneven(load.values / 16, 500, &mut Rng::with_seed(9)).pattern();
        let mut transpose = CsrTranspose::new(gpu.limits(), a.shape(), a.columns().len()).unwrap();
        transpose.reordered = true;
        let transposed = a.transposed().unwrap();
        let [given, expected] =
            [&a, &transposed].map(|a| [a.offsets(), a.columns(), a.order().unwrap()].map(bits));
        for _ in 0..load.runs {
            let found = gpu.compute(transpose.program(gpu.limits()), &given);
            assert!(found[..3] == expected && found[3] == bits(&[0]));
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
        let program = Task::reduce(Dtype::U32, layout, Reduction::Sum)
            .unwrap()
            .program(gpu.limits())
            .unwrap();
        let found = gpu.compute(program, &[bits(&vec![1; 20 * keys.len()]), bits(&keys), &[]]);
        let expected: Vec<u32> = counts.iter().flat_map(|&count| [count; 20]).collect();
        assert!(found == [bits(&expected), bits(&[0])]);
    })
}
