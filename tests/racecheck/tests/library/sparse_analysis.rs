//! Cases for the analysis of a sparse pattern on the device, which are judged by the products that follow it.

use std::ops::Range;

use fastrand::Rng;
use manymat::Dtype;
use manymat::gpu::Layout;
use manymat::plan::segments::CsrAnalysis;
use manymat_tests::{LaidOutProduct, Triplets};

use crate::device::{Buffer, Device};
use crate::emulator::{Case, TARGETS, target};
use crate::segmented::bad_offsets;

/// Tiles of 8 entries and 4 rows, so that small patterns have many chunks and levels, and workgroups many tiles.
const TINY: &[(&str, u32)] =
    &[("size", 2), ("depth", 4), ("ahead", 4), ("chunk", 2), ("wave", 1), ("search", 3)];

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (knobs, tile) in [(TINY, 8), (&[("chunk", 2), ("wave", 2)], 512)] {
        // The rows that take the most tiles, pieces and levels for their entries.
        let repeats = if tile == 8 { 40 } else { 5 };
        let mut lengths = Vec::from(
            [
                &[1, tile - 1][..],
                &[3, tile - 2, 3],
                &[tile / 2 + 1],
                &[tile - 3],
                &[tile + 1],
                &[0],
            ]
            .map(|rows| rows.repeat(repeats)),
        );
        lengths.extend([vec![], vec![3, 1000, 0, 600]]);
        for (at, lengths) in lengths.into_iter().enumerate() {
            let a = Triplets::with_lengths(&lengths, 9, &mut Rng::with_seed(1));
            let longest = lengths.into_iter().max();
            let name = format!("analysis of pattern {at}");
            cases.push(Case::new(name, target(TARGETS[1], knobs), move |device| {
                multiply(device, &a, 1, None);
                multiply(device, &a, 2, longest);
            }));
        }
    }
    let mut rng = Rng::with_seed(2);
    let a = Triplets::uneven(128, 37, &mut rng);
    let calls =
        move |device: &Device| [3, 5].into_iter().for_each(|k| multiply(device, &a, k, None));
    cases.push(Case::new("analysis of uneven rows".into(), target(TARGETS[1], TINY), calls));
    // One fits the bindings, and the other is only validated.
    for tile in [600, 7000] {
        let a = Triplets::uneven(tile, 37, &mut rng);
        let calls = move |device: &Device| multiply(device, &a, 1, None);
        cases.push(Case::cramped(format!("analysis for tiles of {tile}"), calls));
    }
    cases.push(Case::cramped("a fault at each edge of a window".into(), faults_at_edges));
    cases.extend(bad_input(0..1));
    cases
}

fn multiply(device: &Device, a: &Triplets, width: usize, longest_row: Option<usize>) {
    let product = LaidOutProduct::<f32>::new(a, (width, 1.0), |_| (0, [width as isize, 1]));
    let analysis = CsrAnalysis::new(&device.limits, a.shape, a.rows.len(), longest_row).unwrap();
    let [offsets, columns] =
        &[product.pattern.offsets(), product.pattern.columns()].map(Buffer::of);
    let [schedule, status] = &[analysis.schedule_words(), 1].map(Buffer::poisoned::<u32>);
    device.load(analysis.program(&device.limits)).run(&[offsets, columns, schedule, status]);
    assert_eq!(status.read::<i32>(), [0]);

    let (program, is_scheduled) =
        analysis.product(&device.limits, Dtype::F32, product.layouts, product.factors).unwrap();
    let [values, b, c] =
        &[&product.values[1], &product.dense[0], &product.dense[1]].map(|list| Buffer::of(list));
    let rows = if is_scheduled { schedule } else { offsets };
    device.load(program).run(&[b, rows, columns, c, values, columns]);
    product.assert_result(c.read());
}

fn faults_at_edges(device: &Device) {
    let room = device.limits.binding_room() as usize / 4;
    let len = room + 100;
    let analysis = CsrAnalysis::new(&device.limits, [len, 1], len, Some(1)).unwrap();
    let (plan, status) = (device.load(analysis.program(&device.limits)), &Buffer::of(&[9]));
    for at in [2, room - 1, room, len - 1] {
        let (mut offsets, mut columns) = (Vec::from_iter(0..=len as u32), vec![0_u32; len]);
        // One offset falls, and the row after it is too long.
        (offsets[at], columns[at]) = (offsets[at] - 2, 1);
        plan.run(&[&Buffer::of(&offsets), &Buffer::of(&columns), &Buffer::of::<u32>(&[]), status]);
        assert_eq!(status.read::<i32>(), [7], "at {at}");
    }
}

/// Each pair of plans meets every kind of bad offsets, with the schedule and the scratch that the last kind left.
pub fn bad_input(rounds: Range<u64>) -> Vec<Case> {
    let case = |seed, knobs, most: usize| {
        let name = format!("analysis of bad input {seed}");
        Case::new(name, target(TARGETS[1], knobs), move |device| {
            let mut rng = Rng::with_seed(seed);
            let [large, other] = [(); 2].map(|()| rng.usize(most / 2..most));
            let (small, tiny) = (rng.usize(1..70), rng.usize(1..4));
            for sizes in [(large, other / 4), (large, tiny), (small, other), (0, tiny)] {
                run_on_bad_input(device, sizes, None, &mut rng);
            }
            run_on_bad_input(device, (large, other), Some(5), &mut rng);
        })
    };
    rounds.flat_map(|seed| [case(seed, TINY, 200), case(seed, &[], 1500)]).collect()
}

fn run_on_bad_input(
    device: &Device,
    (entries, rows): (usize, usize),
    longest_row: Option<usize>,
    rng: &mut Rng,
) {
    let analysis = CsrAnalysis::new(&device.limits, [rows, 50], entries, longest_row).unwrap();
    let dense = [50, rows].map(|rows| Layout::new(1, rows, 1));
    let (program, is_scheduled) =
        analysis.product(&device.limits, Dtype::F32, dense, [1.0, 0.0]).unwrap();
    assert!(is_scheduled);
    let [analyse, multiply] = [analysis.program(&device.limits), program].map(|p| device.load(p));
    let [values, b] = &[entries, 50].map(|len| Buffer::of(&vec![1.0_f32; len]));
    let [schedule, status] = &[analysis.schedule_words(), 1].map(Buffer::poisoned::<u32>);
    let column = |_| [rng.u32(..50), 50, u32::MAX, rng.u32(..)][rng.usize(..4)];
    let list: Vec<u32> = (0..entries).map(column).collect();
    let columns = &Buffer::of(&list);
    for (kind, ends) in bad_offsets(entries as u32, rows, rng).into_iter().enumerate() {
        let c = &Buffer::poisoned::<f32>(rows);
        analyse.run(&[&Buffer::of(&ends), columns, schedule, status]);
        multiply.run(&[b, schedule, columns, c, values, columns]);

        let clamped = Vec::from_iter(ends.iter().map(|&end| (end as usize).min(entries)));
        let lengths =
            Vec::from_iter(clamped.windows(2).map(|ends| ends[1].saturating_sub(ends[0])));
        let is_long = lengths.iter().any(|&length| length > longest_row.unwrap_or(entries));
        let expected = i32::from(!ends.is_sorted() || ends[rows] as usize > entries)
            + 2 * i32::from(list.iter().any(|&column| column >= 50))
            + 4 * i32::from(is_long);
        assert_eq!(status.read::<i32>(), [expected], "offsets of kind {kind}");
        if ends.is_sorted() && !is_long {
            let sums = Vec::from_iter(lengths.iter().map(|&length| length as f32));
            assert_eq!(c.read::<f32>(), sums, "offsets of kind {kind}");
        }
    }
}
