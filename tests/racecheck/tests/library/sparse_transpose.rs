//! Cases for the transposition of a sparse pattern on the device, which is held to the host's.

use fastrand::Rng;
use manymat::Pattern;
use manymat::plan::segments::CsrTranspose;
use manymat_tests::Triplets;

use crate::device::{Buffer, Device};
use crate::emulator::{Case, TARGETS, target};
use crate::segmented::bad_offsets;

pub fn cases() -> Vec<Case> {
    let (mut cases, mut rng) = (Vec::new(), Rng::with_seed(1));
    // Either side of each number of passes, with tiles of several rounds, and with more tiles than lanes.
    for (knobs, tile, cols) in [
        (&[("rounds", 3)][..], 200, 1),
        (&[("rounds", 3)], 200, 255),
        (&[], 60, 256),
        (&[("search", 3), ("rounds", 2)], 8, 300),
        (&[("search", 300), ("rounds", 2)], 200, 7),
        (&[("rounds", 2)], 60, 65_536),
    ] {
        let a = Triplets::uneven(tile, cols, &mut rng).pattern();
        let calls = move |device: &Device| transpose(device, &a);
        cases.push(Case::new(
            format!("transpose of {cols} columns"),
            target(TARGETS[0], knobs),
            calls,
        ));
    }
    let a = Triplets::uneven(1200, 37, &mut rng).pattern();
    cases.push(Case::cramped("transposes".into(), move |device| {
        transpose(device, &a);
        for shape @ [rows, _] in [[0, 0], [0, 3], [3, 0], [2, 3]] {
            transpose(device, &Pattern::from_csr(shape, &vec![0; rows + 1], &[]).unwrap());
        }
    }));
    cases.push(Case::new("transposes of bad input".into(), target(TARGETS[1], &[]), bad_input));
    cases
}

/// The transpose's offsets, columns and order, and the status.
fn run(device: &Device, shape: [usize; 2], lists: [&[u32]; 3]) -> [Vec<u32>; 4] {
    let entries = lists[1].len();
    let mut transpose = CsrTranspose::new(&device.limits, shape, entries).unwrap();
    transpose.reordered = !lists[2].is_empty();
    let outputs = [shape[1] + 1, entries, entries, 1].map(Buffer::poisoned::<u32>);
    let buffers = [&lists.map(Buffer::of)[..], &outputs].concat();
    device.load(transpose.program(&device.limits)).run(&Vec::from_iter(&buffers));
    outputs.map(|buffer| buffer.read())
}

fn transpose(device: &Device, a: &Pattern) {
    let found = run(device, a.shape(), [a.offsets(), a.columns(), a.order().unwrap_or_default()]);
    let (expected, in_order) =
        (a.transposed().unwrap(), Vec::from_iter(0..a.columns().len() as u32));
    let order = expected.order().unwrap_or(&in_order);
    assert!(found == [expected.offsets(), expected.columns(), order, &[0]]);
}

/// Whatever the input, the result is a sound pattern. Unless offsets fall, it is the transpose of the clamped one.
fn bad_input(device: &Device) {
    let (rng, shape @ [rows, cols], entries) = (&mut Rng::with_seed(2), [40, 50], 150);
    let column = |_| [rng.u32(..50), 50, u32::MAX, rng.u32(..)][rng.usize(..4)];
    let columns: Vec<u32> = (0..entries).map(column).collect();
    for (kind, ends) in bad_offsets(entries, rows, rng).into_iter().enumerate() {
        let [offsets, rows_found, order, status] = run(device, shape, [&ends, &columns, &[]]);
        let is_bad = !ends.is_sorted() || ends[rows] > entries;
        assert_eq!(status, [2 + u32::from(is_bad)], "offsets of kind {kind}");
        assert!(rows_found.iter().all(|&row| (row as usize) < rows));
        assert!(order.iter().all(|&place| place < entries));
        let used = offsets[cols] as usize;
        let found = Pattern::from_csr([cols, rows], &offsets, &rows_found[..used]).unwrap();
        if ends.is_sorted() {
            let [first, stop] = [ends[0], ends[rows]].map(|end| end.min(entries));
            let ends = Vec::from_iter(ends.iter().map(|&end| end.min(entries) - first));
            let clamped = Vec::from_iter((first..stop).map(|at| columns[at as usize].min(49)));
            let expected = Pattern::from_csr(shape, &ends, &clamped).unwrap().transposed().unwrap();
            assert!(found.offsets() == expected.offsets() && found.columns() == expected.columns());
            let place = |at: usize| first + expected.order().map_or(at as u32, |order| order[at]);
            assert_eq!(order[..used], Vec::from_iter((0..used).map(place)));
        }
    }
}
