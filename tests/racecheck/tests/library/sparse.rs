//! Cases for the sparse products: sound input against a serial loop, and offsets and columns that
//! are already on the device and hold anything.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;
use manymat::gpu::Layout;
use manymat::plan::segments::SparseLayout;
use manymat::{Dtype, Real};
use manymat_shaders::{self as shaders, Kernel, Op, ReduceKernels, Scalar, ScheduleTile, Target};
use manymat_tests::{LaidOutProduct, Triplets, assert_close, read, small, wide};

use crate::device::{Buffer, Device};
use crate::emulator::{Case, TARGETS, target};
use crate::segmented::bad_offsets;

#[derive(Clone, Copy, Debug)]
struct Problem {
    scalar: Scalar,
    /// A dense row is `packs` of `pack` values.
    packs: u32,
    pack: u32,
    prepared: bool,
}

impl Problem {
    fn steps(self, target: &Target) -> ReduceKernels {
        let (scalar, op, width) = (self.scalar, Op::Weighted { pack: self.pack }, self.packs);
        shaders::reduce(
            target,
            shaders::Reduction { scalar, op, width, offsets: true, gather: true },
        )
    }

    fn scheduled(self, target: &Target) -> Option<[Kernel; 2]> {
        let kernels = ScheduleTile::new(target).kernels(target, self.scalar, self.packs, self.pack);
        kernels.filter(|_| self.prepared)
    }

    fn tile_length(self, target: &Target) -> usize {
        let ScheduleTile { runs, depth, .. } = ScheduleTile::new(target);
        self.scheduled(target).map_or(self.steps(target).tile_length, |_| runs * depth) as usize
    }

    fn tunings(self, target: &Target) -> BTreeSet<String> {
        let steps = self.steps(target);
        let unscheduled = vec![steps.tile(true), steps.split, steps.carry];
        let analysis = ScheduleTile::new(target).analysis(target);
        let scheduled = self.scheduled(target).map(|kernels| [&kernels[..], &analysis].concat());
        let mut kernels = scheduled.unwrap_or(unscheduled);
        kernels.extend(self.prepared.then(|| shaders::sparse_order(target, self.scalar)));
        kernels.iter().map(|kernel| kernel.tuning()).collect()
    }

    fn run(
        self,
        device: &Device,
        a: &Triplets,
        beta: f64,
        place: &dyn Fn(usize) -> (usize, [isize; 2]),
    ) {
        let width_and_beta = ((self.packs * self.pack) as usize, beta);
        match self.scalar {
            Scalar::F32 => {
                self.multiply(device, LaidOutProduct::<f32>::new(a, width_and_beta, place))
            }
            _ => self.multiply(device, LaidOutProduct::<f64>::new(a, width_and_beta, place)),
        }
    }

    fn multiply<T: Real>(self, device: &Device, product: LaidOutProduct<T>) {
        let (a, [b, c]) =
            (&product.pattern, &product.dense.each_ref().map(|dense| Buffer::of(dense)));
        let layout =
            SparseLayout::new(T::DTYPE, a.columns().len(), product.layouts, product.factors)
                .unwrap();
        let [columns, order] = &[a.columns(), a.order().unwrap_or_default()].map(Buffer::of);
        let (values, status) =
            (&Buffer::of(&product.values[usize::from(!self.prepared)]), &Buffer::of(&[9]));
        if self.prepared {
            let (program, schedule) = layout.program_for(&device.limits, a).unwrap();
            let mut rows = Buffer::of(a.offsets());
            if let Some(schedule) = schedule {
                let words = Buffer::poisoned::<u32>(schedule.words());
                device.load(schedule.program(&device.limits)).run(&[&rows, &words]);
                rows = words;
            }
            device.load(program).run(&[b, &rows, columns, c, values, order]);
        } else {
            let plan = device.load(layout.program(&device.limits, None, true).unwrap());
            plan.run(&[b, &Buffer::of(a.offsets()), columns, c, values, order, status]);
            assert_eq!(status.read::<i32>(), [0]);
        }
        product.assert_result(c.read());
    }

    /// On packed rows, whose offset allows no larger packs.
    fn run_packed(self, device: &Device, a: &Triplets, beta: f64) {
        self.run(device, a, beta, &|_| {
            (self.pack as usize, [(self.packs * self.pack) as isize, 1])
        });
    }
}

/// Every type and pack, at widths well past the table's last switch.
fn problems() -> Vec<Problem> {
    use Scalar::*;
    let mut problems = Vec::new();
    for packs in 1..=40 {
        for (scalar, pack) in [(F32, 1), (F32, 2), (F32, 4), (F64, 1), (F64, 2)] {
            problems.extend([true, false].map(|prepared| Problem {
                scalar,
                packs,
                pack,
                prepared,
            }));
        }
    }
    problems
}

pub fn tunings() -> BTreeSet<String> {
    let on = |limits| problems().into_iter().flat_map(move |p| p.tunings(&target(limits, &[])));
    TARGETS.into_iter().flat_map(on).collect()
}

/// One problem for each design of kernel.
fn designs() -> [Problem; 5] {
    [
        (Scalar::F32, 1, 1, true),
        (Scalar::F64, 1, 1, false),
        (Scalar::F32, 3, 2, true),
        (Scalar::F32, 2, 4, false),
        (Scalar::F64, 19, 1, false),
    ]
    .map(|(scalar, packs, pack, prepared)| Problem { scalar, packs, pack, prepared })
}

pub fn cases() -> Vec<Case> {
    let (mut cases, mut reached, mut rng) = (Vec::new(), BTreeSet::new(), Rng::with_seed(1));
    for (limits, problem) in
        TARGETS.into_iter().flat_map(|l| problems().into_iter().map(move |p| (l, p)))
    {
        let target = target(limits, &[]);
        if !problem.tunings(&target).is_subset(&reached) {
            reached.extend(problem.tunings(&target));
            let a = Triplets::uneven(problem.tile_length(&target), 37, &mut rng);
            let beta = f64::from(rng.u8(..2));
            let calls = move |device: &Device| problem.run_packed(device, &a, beta);
            cases.push(Case::new(format!("{problem:?}"), target, calls));
        }
    }
    for problem in designs() {
        let default = target(TARGETS[1], &[]);
        let tile = problem.tile_length(&default);
        // Next to nothing, and rows on either side of a tile's edge at every alignment.
        let mut lengths: Vec<Vec<usize>> = (0..6).map(|length| vec![length]).collect();
        lengths.extend([vec![], vec![0, 0], vec![1; tile + 1], vec![16; tile / 8]]);
        lengths.extend((0..5).map(|lead| vec![lead, tile - 2, tile + 1, 0]));
        let edges: Vec<_> =
            lengths.iter().map(|l| Triplets::with_lengths(l, 5, &mut rng)).collect();
        let a = Triplets::uneven(tile / 4, 37, &mut rng);
        cases.push(Case::new(format!("{problem:?}, edges and strides"), default, move |device| {
            edges.iter().for_each(|a| problem.run_packed(device, a, 0.0));
            problem.run_packed(
                device,
                &Triplets::with_lengths(&[0; 3], 0, &mut Rng::with_seed(0)),
                1.0,
            );
            let width = (problem.packs * problem.pack) as usize;
            problem.run(device, &a, 1.0, &|rows| (70, [1, rows as isize + 3]));
            problem.run(device, &a, 0.0, &|rows| (rows * width + 100, [-(width as isize), -1]));
        }));

        // The smallest workgroups, whose carries and pieces take many levels, and the largest.
        for size in [1, 24, 1024] {
            let target = target(TARGETS[0], &[("size", size), ("carry", size), ("search", size)]);
            let tile = problem.tile_length(&target);
            let a = Triplets::uneven(if size < 1024 { 12 * tile } else { tile }, 37, &mut rng);
            let calls = move |device: &Device| problem.run_packed(device, &a, 1.0);
            cases.push(Case::new(format!("{problem:?}, long rows"), target, calls));
        }

        let width = (problem.packs * problem.pack) as usize;
        let a = Triplets::uneven(if width == 1 { 7000 } else { 20_000 / width }, 37, &mut rng);
        let few = Triplets::uneven(1200, 37, &mut rng);
        cases.push(Case::cramped(format!("{problem:?}"), move |device| {
            for a in [&a, &few].into_iter().take(if width == 1 { 2 } else { 1 }) {
                let rng = &mut Rng::with_seed(2);
                let (values, b) = (small::<f32>(&[a.rows.len()], rng), small(&[37, width], rng));
                let c = small(&[a.shape[0], width], rng);
                let pattern = device.context().prepare(&a.pattern()).unwrap();
                let found = pattern.with_values(&values).unwrap().multiply_add(1.0, &b, 1.0, &c);
                let sums = a.times(&values, &b).into_iter().zip(wide(&c));
                let expected: Vec<f64> = sums.map(|(ab, c)| ab + c).collect();
                assert_close(&wide(&read(&found.unwrap())), &expected, 0.0, "A·B + C");
            }
        }));
    }
    cases.extend(bad_input(0..1));
    cases
}

/// Each plan meets every kind of bad offsets, with the scratch that the last kind left.
pub fn bad_input(rounds: Range<u64>) -> Vec<Case> {
    let mut cases = Vec::new();
    for (seed, width) in rounds.flat_map(|seed| [1, 3, 8].map(|width| (seed, width))) {
        let name = format!("bad sparse input {seed} of width {width}");
        let calls = move |most: usize| {
            move |device: &Device| {
                let mut rng = Rng::with_seed(seed);
                let [large, other] = [(); 2].map(|()| rng.usize(most / 2..most));
                let (small, tiny) = (rng.usize(1..70), rng.usize(1..4));
                for sizes in [(large, other), (large, tiny), (small, other), (0, tiny)] {
                    run_on_bad_input(device, width, sizes, &mut rng);
                }
            }
        };
        cases.push(Case::new(name.clone(), target(TARGETS[1], &[("carry", 16)]), calls(2500)));
        cases.extend((width == 8).then(|| Case::cramped(name, calls(1500))));
    }
    cases
}

fn run_on_bad_input(device: &Device, width: usize, (entries, rows): (usize, usize), rng: &mut Rng) {
    let [b, c] = [50, rows].map(|rows| Layout::new(1, rows, width));
    let layout = SparseLayout::new(Dtype::F32, entries, [b, c], [1.0; 2]).unwrap();
    let plan = device.load(layout.program(&device.limits, None, true).unwrap());
    let ones = |len: usize| Buffer::of(&vec![1.0_f32; len]);
    let [values, b, c, status] = &[entries, 50 * width, rows * width, 1].map(ones);
    let column = |_| [rng.u32(..50), 50, u32::MAX, rng.u32(..)][rng.usize(..4)];
    let list: Vec<u32> = (0..entries).map(column).collect();
    let columns = &Buffer::of(&list);
    for (kind, ends) in bad_offsets(entries as u32, rows, rng).into_iter().enumerate() {
        plan.run(&[b, &Buffer::of(&ends), columns, c, values, columns, status]);
        let status = status.read::<i32>()[0];
        let bad = !ends.is_sorted() || ends[rows] as usize > entries;
        assert_eq!(status & 1, i32::from(bad), "offsets of kind {kind}");
        let used = list.get(ends[0] as usize..ends[rows] as usize).filter(|_| !bad);
        let clamped = used.is_some_and(|used| used.iter().any(|&column| column >= 50));
        assert!(status & 2 != 0 || !clamped, "status {status}");
    }
}
