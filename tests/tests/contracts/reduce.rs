//! Segmented reductions, against serial loops.

use fastrand::Rng;
use manymat::{Array, Context, Dtype, Element, ErrorKind, Extreme, Real, Reduction, Segments};
use manymat_tests::*;

/// An element with the arithmetic of the serial reference. Test values keep it exact in any order.
pub trait Exact: Element + PartialOrd + From<u8> {
    const RANGE: [Self; 2];
    fn draw(rng: &mut Rng, reduction: Reduction) -> Self;
    fn apply(self, reduction: Reduction, other: Self) -> Self;
}

macro_rules! exact {
    (floats $($float:ty),*; integers $($integer:ty),*) => {
        $(impl Exact for $float {
            const RANGE: [Self; 2] = [Self::NEG_INFINITY, Self::INFINITY];
            fn draw(rng: &mut Rng, reduction: Reduction) -> Self {
                match reduction {
                    Reduction::Prod if rng.u32(..2000) == 0 => 2.0,
                    Reduction::Prod => rng.choice([1.0, -1.0]).unwrap(),
                    _ => rng.choice([-100.0, -3.0, 0.5, 1.0, 2.0, 7.0, 90.0]).unwrap() + Self::from(rng.u8(..20)),
                }
            }
            fn apply(self, reduction: Reduction, other: Self) -> Self {
                if reduction == Reduction::Sum { self + other } else { self * other }
            }
        })*
        $(impl Exact for $integer {
            const RANGE: [Self; 2] = [Self::MIN, Self::MAX];
            fn draw(rng: &mut Rng, _: Reduction) -> Self {
                (rng.u32(..) | 1) as Self
            }
            fn apply(self, reduction: Reduction, other: Self) -> Self {
                if reduction == Reduction::Sum { self.wrapping_add(other) } else { self.wrapping_mul(other) }
            }
        })*
    };
}
exact!(floats f32, f64; integers i32, u32);

pub fn offsets_of(lengths: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let ends = lengths.into_iter().scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

/// Long runs of empty segments, tiny ones, and some that span many tiles; with rows left over
/// before the first offset.
pub fn mixed_offsets(rng: &mut Rng, scale: u32) -> Vec<u32> {
    let mut lengths = Vec::new();
    for _ in 0..3 {
        lengths.extend((0..scale / 4).map(|_| rng.u32(..6)));
        lengths.push(rng.u32(scale..3 * scale));
        lengths.extend((0..scale / 40).map(|_| rng.u32(..100)));
        lengths.extend((0..scale).map(|_| 0));
    }
    offsets_of(lengths).iter().map(|offset| offset + scale).collect()
}

/// Runs one operation, with its arg form where it has one, against serial loops.
pub fn assert_matches<T: Exact>(
    context: &Context,
    reduction: Reduction,
    offsets: &[u32],
    segments: Segments,
    (rows, width): (usize, usize),
    indices: Option<&[u32]>,
) {
    let mut rng = Rng::with_seed(rows as u64);
    let values = (0..rows * width).map(|_| T::draw(&mut rng, reduction)).collect();
    let values = Array::new([rows, width], values).unwrap();
    let segments = indices.map_or(segments, |indices| segments.through(indices));
    let (mut expected, mut expected_rows) = (Vec::new(), Vec::new());
    for bounds in offsets.windows(2) {
        for column in 0..width {
            let picked =
                (bounds[0]..bounds[1]).map(|at| indices.map_or(at, |indices| indices[at as usize]));
            let entries =
                picked.map(|row| (row as i32, values.data()[row as usize * width + column]));
            let (row, value) = match reduction {
                Reduction::Min => entries
                    .reduce(|a, b| if b.1 < a.1 { b } else { a })
                    .unwrap_or((-1, T::RANGE[1])),
                Reduction::Max => entries
                    .reduce(|a, b| if b.1 > a.1 { b } else { a })
                    .unwrap_or((-1, T::RANGE[0])),
                _ => {
                    let identity = T::from(u8::from(reduction == Reduction::Prod));
                    (0, entries.fold(identity, |total, (_, value)| total.apply(reduction, value)))
                }
            };
            expected.push(value);
            expected_rows.push(row);
        }
    }
    let what = format!("{context:?}: {reduction:?} of {} {rows}×{width}", T::DTYPE);
    let results = context.reduce(&values, segments, reduction);
    if is_vendor(context)
        && (reduction != Reduction::Sum || matches!(T::DTYPE, Dtype::I32 | Dtype::U32))
    {
        return assert_eq!(results.unwrap_err().kind(), ErrorKind::Unsupported, "{what}");
    }
    let results = read(&results.unwrap());
    assert_eq!(results.shape(), [offsets.len() - 1, width], "{what}");
    let wrong = results.data().iter().zip(&expected).enumerate().find(|(_, (a, b))| a != b);
    assert_eq!(wrong, None, "{what}");
    if let Reduction::Min | Reduction::Max = reduction {
        let extreme = if reduction == Reduction::Min { Extreme::Min } else { Extreme::Max };
        let rows = read(&context.arg_reduce(&values, segments, extreme).unwrap());
        let wrong = rows.data().iter().zip(&expected_rows).enumerate().find(|(_, (a, b))| a != b);
        assert_eq!(wrong, None, "arg {what}");
    }
}

fn every_operation_matches<T: Exact>() {
    let mut rng = Rng::with_seed(1);
    for context in backends() {
        for (width, scale) in [(1, 5000), (3, 2000), (37, 200)] {
            let offsets = mixed_offsets(&mut rng, scale);
            let rows = (offsets[offsets.len() - 1] + scale) as usize;
            for reduction in [Reduction::Sum, Reduction::Prod, Reduction::Min, Reduction::Max] {
                let segments = Segments::offsets(&offsets);
                assert_matches::<T>(&context, reduction, &offsets, segments, (rows, width), None);
            }
        }
    }
}

#[test]
fn every_operation_matches_in_f32() {
    every_operation_matches::<f32>();
}

#[test]
fn every_operation_matches_in_f64() {
    every_operation_matches::<f64>();
}

#[test]
fn every_operation_matches_and_wraps_in_i32() {
    every_operation_matches::<i32>();
}

#[test]
fn every_operation_matches_and_wraps_in_u32() {
    every_operation_matches::<u32>();
}

#[test]
fn seeded_widths_lengths_and_indices() {
    let mut rng = Rng::with_seed(2);
    for case in abridged(0..48, 3) {
        let width = rng.choice([1, 1, 2, 5, 6, 7, 130]).unwrap();
        let longest = rng.choice([1, 4, 70, 300, 5000]).unwrap();
        let (count, length) =
            (rng.usize(..=20_000 / longest as usize / width + 2), rng.u32(1..=longest));
        let fixed = case % 2 == 0;
        let offsets =
            offsets_of((0..count).map(|_| if fixed { length } else { rng.u32(..=longest) }));
        let segments =
            if fixed { Segments::fixed(length as usize) } else { Segments::offsets(&offsets) };
        let indices =
            (case % 4 < 2).then(|| (0..offsets[count]).map(|_| rng.u32(..50)).collect::<Vec<_>>());
        let rows = if indices.is_some() { 50 } else { offsets[count] as usize };
        let reduction = if rng.bool() { Reduction::Sum } else { Reduction::Max };
        for context in backends() {
            let matches =
                if is_vendor(&context) { assert_matches::<f64> } else { assert_matches::<i32> };
            matches(&context, reduction, &offsets, segments, (rows, width), indices.as_deref());
        }
    }
}

fn reduce_f32(
    context: &Context,
    values: &[f32],
    offsets: &[u32],
    reduction: Reduction,
) -> Vec<f32> {
    read(&context.reduce(values, Segments::offsets(offsets), reduction).unwrap()).into_data()
}

#[test]
fn means_divide_by_the_whole_length() {
    let offsets = offsets_of([3, 0, 10_000, 1]);
    let values: Vec<f32> = (0..10_004).map(|at| (at % 2) as f32).collect();
    for context in backends() {
        let means = reduce_f32(&context, &values, &offsets, Reduction::Mean);
        assert!(means[1].is_nan());
        assert_close(
            &[means[0], means[2], means[3]].map(f64::from),
            &[1.0 / 3.0, 0.5, 1.0],
            1e-7,
            "means",
        );
        let error = context.reduce(&[1_i32][..], Segments::fixed(1), Reduction::Mean).unwrap_err();
        assert!(error.to_string().contains("the mean is for floats"));
    }
}

#[test]
fn empty_segments_give_the_identity() {
    let low = f32::NEG_INFINITY;
    let (values, offsets) = ([-7.0, -2.0, low, -5.0], [0, 0, 2, 2, 3, 4, 4]);
    for context in own_backends() {
        assert_eq!(
            reduce_f32(&context, &values, &offsets, Reduction::Max),
            [low, -2.0, low, low, -5.0, low]
        );
        let rows =
            context.arg_reduce(&values[..], Segments::offsets(&offsets), Extreme::Max).unwrap();
        assert_eq!(read(&rows).data(), [-1, 1, -1, 2, 3, -1]);
        assert_eq!(reduce_f32(&context, &[], &[0, 0, 0], Reduction::Prod), [1.0, 1.0]);
    }
    for context in backends() {
        assert_eq!(
            reduce_f32(&context, &values, &offsets, Reduction::Sum),
            [0.0, -9.0, 0.0, low, -5.0, 0.0]
        );
        assert_eq!(reduce_f32(&context, &[], &[0, 0, 0], Reduction::Sum), [0.0, 0.0]);
        assert_eq!(reduce_f32(&context, &values, &[2], Reduction::Sum), []);
        assert_matches::<f32>(
            &context,
            Reduction::Sum,
            &[0, 2, 4],
            Segments::fixed(2),
            (4, 0),
            None,
        );
        assert_matches::<f32>(&context, Reduction::Sum, &[0], Segments::fixed(2), (0, 3), None);
    }
}

#[test]
fn nans_propagate_and_the_first_is_found() {
    let mut values = vec![1.0_f32; 30_000];
    for (at, bits) in [
        (1, 0x7fc0_0000),
        (2, 0xffc0_0001),
        (9000, 0xffc0_0001),
        (20_000, 0x7fc0_0000),
        (29_999, 0x7f80_0000),
    ] {
        values[at] = f32::from_bits(bits);
    }
    let offsets = [0, 4, 25_000, 29_000, 30_000];
    let doubles: Vec<f64> = values
        .iter()
        .map(|&x| if x.is_nan() { f64::from_bits(0x7ff0_0000_0000_0001) } else { x.into() })
        .collect();
    for context in backends() {
        let reductions =
            [Reduction::Sum, Reduction::Mean, Reduction::Prod, Reduction::Min, Reduction::Max];
        for reduction in reductions.into_iter().take(if is_vendor(&context) { 2 } else { 5 }) {
            let results = reduce_f32(&context, &values, &offsets, reduction);
            assert!(
                results[0].is_nan() && results[1].is_nan() && results[2].is_finite(),
                "{results:?}"
            );
            assert_eq!(results[3], if reduction == Reduction::Min { 1.0 } else { f32::INFINITY });
        }
    }
    for context in own_backends() {
        for (extreme, last) in [(Extreme::Min, 29_000), (Extreme::Max, 29_999)] {
            let segments = Segments::offsets(&offsets);
            for rows in [
                context.arg_reduce(&values[..], segments, extreme),
                context.arg_reduce(&doubles[..], segments, extreme),
            ] {
                assert_eq!(read(&rows.unwrap()).data(), [1, 9000, 25_000, last]);
            }
        }
    }
}

#[test]
fn arg_reductions_rank_zeros_and_the_ends_of_the_range() {
    fn rows<T: Element>(context: &Context, values: &[T]) -> [Vec<i32>; 2] {
        let rows = |extreme| context.arg_reduce(values, Segments::fixed(2), extreme).unwrap();
        [Extreme::Min, Extreme::Max].map(|extreme| read(&rows(extreme)).into_data())
    }
    let expected = [[0, 2, 4, 7], [0, 2, 5, 6]];
    for context in own_backends() {
        let floats = [-0.0, 0.0, 0.0, -0.0, f32::NEG_INFINITY, f32::MIN, 2e-44, 1e-44];
        assert_eq!(rows(&context, &floats), expected);
        assert_eq!(rows(&context, &floats.map(f64::from)), expected);
        let [low, high] = [i32::MIN, i32::MAX];
        assert_eq!(rows(&context, &[low, low, high, high, low, high, 0, -1]), expected);
        assert_eq!(rows(&context, &[0, 0, u32::MAX, u32::MAX, 0, u32::MAX, 1 << 31, 7]), expected);
    }
}

#[test]
fn a_product_overflows_only_as_a_whole() {
    fn products<T: Real>(context: &Context, huge: f64) -> Vec<f64> {
        let counting = |len: u32| (0..len).map(f64::from).collect::<Vec<_>>();
        let segments = [
            counting(100),
            counting(9000),
            [vec![huge; 5000], vec![1.0 / huge; 5000], vec![3.0]].concat(),
            vec![-huge; 3],
            vec![1.0 / huge; 3],
            vec![1.0 / huge, 1.0 / huge, f64::INFINITY],
            vec![f64::INFINITY, 0.0],
        ];
        let offsets = offsets_of(segments.iter().map(|segment| segment.len() as u32));
        let values = array::<T>(&[offsets[segments.len()] as usize], segments.concat());
        wide(&read(&context.reduce(&values, Segments::offsets(&offsets), Reduction::Prod).unwrap()))
    }
    for context in own_backends() {
        for all in
            [products::<f32>(&context, 2_f64.powi(100)), products::<f64>(&context, 2_f64.powi(900))]
        {
            assert_eq!(all[..6], [0.0, 0.0, 3.0, f64::NEG_INFINITY, 0.0, f64::INFINITY]);
            assert!(all[6].is_nan());
        }
    }
}

#[test]
fn segments_across_tile_edges() {
    let lengths = [1, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1025].repeat(40);
    let offsets = offsets_of(lengths.clone());
    let ones = vec![1.0; offsets[lengths.len()] as usize];
    for context in backends() {
        let sums = reduce_f32(&context, &ones, &offsets, Reduction::Sum);
        assert_eq!(sums, lengths.iter().map(|&length| length as f32).collect::<Vec<_>>());
    }
}

#[test]
fn more_segments_than_a_float_counts() {
    let offsets: Vec<u32> = (0..=(1 << 24) + 3).collect();
    let ones = vec![1.0; offsets.len() - 1];
    for context in backends() {
        assert!(reduce_f32(&context, &ones, &offsets, Reduction::Sum) == ones);
    }
}

#[test]
fn one_long_segment_is_summed_whole() {
    let quarters = vec![0.25; 20_000_000];
    for context in backends() {
        assert_eq!(reduce_f32(&context, &quarters, &[0, 20_000_000], Reduction::Sum), [5e6]);
    }
}

#[test]
fn sums_are_as_accurate_as_pairwise_ones() {
    for (rows, width) in [(3_000_000, 1), (200_000, 16)] {
        let values = Array::new([rows, width], vec![0.1_f32; rows * width]).unwrap();
        let exact = rows as f64 * f64::from(0.1_f32);
        for context in backends() {
            let sums = wide(&read(
                &context.reduce(&values, Segments::fixed(rows), Reduction::Sum).unwrap(),
            ));
            let bound = (rows as f64).log2() * 2_f64.powi(-24) * exact;
            assert_close(&sums, &vec![exact; width], bound, "sums");
        }
    }
}

#[test]
fn runs_repeat_bit_for_bit() {
    let values = [3e7, 1.0, -3e7, 1.0].repeat(25_000);
    for context in own_backends() {
        let first = reduce_f32(&context, &values, &[0, 100_000], Reduction::Sum);
        for _ in 0..100 {
            assert_eq!(
                bits(&reduce_f32(&context, &values, &[0, 100_000], Reduction::Sum)),
                bits(&first)
            );
        }
    }
}

#[test]
fn wrong_segments_are_named() {
    let values: &[f32] = &[1.0; 6];
    let cases = [
        (Segments::offsets(&[]), "offsets are empty"),
        (Segments::offsets(&[0, 4, 3, 6]), "fall from 4 to 3 at entry 2"),
        (Segments::offsets(&[0, 7]), "the last is 7, but there are 6 rows"),
        (Segments::offsets(&[0, 3]).through(&[0, 1]), "there are 2 indices"),
        (Segments::fixed(4), "segments of 4"),
        (Segments::fixed(0), "segments of 0"),
        (Segments::fixed(1).through(&[0, 6]), "index 1 is 6"),
    ];
    for context in backends() {
        for (segments, words) in cases {
            let error = context.reduce(values, segments, Reduction::Sum).unwrap_err();
            assert!(
                error.kind() == ErrorKind::Input && error.to_string().contains(words),
                "{error}"
            );
        }
    }
}
