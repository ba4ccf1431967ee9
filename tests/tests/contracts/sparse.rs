//! Sparse times dense, against serial loops.

use fastrand::Rng;
use manymat::gpu::{CsrBuffers, Encoder, Layout};
use manymat::{Array, Context, ErrorKind, Gpu, Pattern, Real, Reduction, Segments};
use manymat_tests::*;
use manymat_vendor::cross_check::{Contender, CrossCheck};

fn product<T: Real>(context: &Context, pattern: &Pattern, values: &[T], b: &[T]) -> Vec<T> {
    let a = context.prepare(pattern).unwrap().with_values(values).unwrap();
    read(&a.multiply(b).unwrap()).into_data()
}

fn submit(gpu: &Gpu, record: impl FnOnce(&mut dyn Encoder) -> manymat::Result<()>) {
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    record(&mut encoder).unwrap();
    gpu.queue().submit([encoder.finish()]);
}

/// Plain and transposed, with α and β, and then with new values that are already on the back end.
fn products_are_exact<T: Real>(widths: impl IntoIterator<Item = usize>) {
    let mut rng = Rng::with_seed(1);
    for width in widths {
        let a = Triplets::uneven(1200, 300, &mut rng);
        for (a, pattern) in
            [(a.transposed(), a.pattern().transposed().unwrap()), (a.clone(), a.pattern())]
        {
            let [m, n] = a.shape;
            let [b, c] = [n, m].map(|rows| small::<T>(&[rows, width], &mut rng));
            let [first, second] = [(); 2].map(|()| small::<T>(&[a.rows.len()], &mut rng));
            let scaled = a.times(&first, &b).into_iter().zip(wide(&c));
            let scaled: Vec<f64> = scaled.map(|(ab, c)| 0.5 * ab - 2.0 * c).collect();
            for context in backends() {
                let what = format!("{context:?}: {} {m}×{n} times {width}", T::DTYPE);
                let prepared = context.prepare(&pattern).unwrap();
                let [alpha, beta] = [0.5, -2.0].map(T::from_f64);
                let found = prepared.with_values(&first).unwrap().multiply_add(alpha, &b, beta, &c);
                assert_close(&wide(&read(&found.unwrap())), &scaled, 0.0, &what);
                let resident = context.upload(&second).unwrap();
                let found = read(&prepared.with_values(&resident).unwrap().multiply(&b).unwrap());
                assert_eq!(found.shape(), [m, width]);
                assert_close(&wide(&found), &a.times(&second, &b), 0.0, &what);
            }
        }
    }
}

#[test]
fn products_are_exact_in_f32() {
    products_are_exact::<f32>([1, 8, 37]);
}

#[test]
fn products_are_exact_in_f64() {
    products_are_exact::<f64>([1, 64]);
}

#[test]
#[ignore = "hundreds of kernels: for a real GPU"]
fn products_are_exact_at_every_width() {
    for_every_size(|width| {
        products_are_exact::<f32>([width, 5 * width + 64]);
        products_are_exact::<f64>([width]);
    });
}

#[test]
fn repeated_and_unsorted_columns_add_up() {
    let pattern = Pattern::from_csr([1, 2], &[0, 4], &[1, 0, 1, 1]).unwrap();
    for context in backends() {
        assert_eq!(product(&context, &pattern, &[1.0_f32, 2.0, 4.0, 8.0], &[1.0, 10.0]), [132.0]);
    }
}

#[test]
fn old_output_never_survives() {
    let holed = Pattern::from_csr([3, 2], &[0, 0, 1, 1], &[1]).unwrap();
    let no_columns = Pattern::from_csr([3, 0], &[0; 4], &[]).unwrap();
    let no_rows = Pattern::from_triplets([0, 2], &[], &[]).unwrap();
    let cases = [(holed, &[0.0, 6.0, 0.0][..]), (no_columns, &[0.0; 3]), (no_rows, &[])];
    for context in backends() {
        for ((pattern, rows), width) in cases.iter().flat_map(|case| [0, 1, 8].map(|k| (case, k))) {
            let ([m, n], values) = (pattern.shape(), vec![2.0_f32; pattern.columns().len()]);
            let a = context.prepare(pattern).unwrap().with_values(&values[..]).unwrap();
            let b = array(&[n, width], vec![3.0; n * width]);
            let c = array(&[m, width], vec![f64::NAN; m * width]);
            let expected = array(&[m, width], rows.iter().flat_map(|&row| vec![row; width]));
            for beta in [0.0, -0.0] {
                assert_eq!(
                    read(&a.multiply_add(1.0, &b, beta, &c).unwrap()),
                    expected,
                    "{context:?}"
                );
            }
        }
    }
}

#[test]
fn a_nan_reaches_only_the_rows_that_use_it() {
    let mut rng = Rng::with_seed(2);
    let a = Triplets::uneven(1200, 300, &mut rng);
    for width in [1, 8] {
        let mut values = small::<f32>(&[a.rows.len()], &mut rng).into_data();
        let mut b = small::<f32>(&[300, width], &mut rng).into_data();
        for (at, bits) in [0x7fc0_0000, 0xffc0_0001, 0x7f80_0000].into_iter().enumerate() {
            (values[900 * at], b[at * 149 * width]) = (f32::from_bits(bits), f32::from_bits(bits));
        }
        let values = Array::new([values.len()], values).unwrap();
        let b = Array::new([300, width], b).unwrap();
        let expected = a.times(&values, &b);
        assert!(expected.iter().any(|x| x.is_nan()) && expected.iter().any(|x| x.is_normal()));
        for context in backends() {
            let matrix = context.prepare(&a.pattern()).unwrap().with_values(&values).unwrap();
            let mut found = wide(&read(&matrix.multiply(&b).unwrap())).into_iter().zip(&expected);
            let wrong = found.position(|(x, &y)| x != y && !(x.is_nan() && y.is_nan()));
            assert_eq!(wrong, None, "{context:?}, width {width}");
        }
    }
}

#[test]
fn products_repeat_bit_for_bit() {
    let values = [3e7_f32, 1.0, -3e7, 1.0].repeat(25_000);
    let (zeros, counting) = (vec![0; values.len()], Vec::from_iter(0..values.len() as u32));
    let row = Pattern::from_triplets([1, values.len()], &zeros, &counting).unwrap();
    let column = Pattern::from_triplets([values.len(), 1], &counting, &zeros).unwrap();
    for context in own_backends() {
        let [plain, transposed] = [&row, &column.transposed().unwrap()]
            .map(|pattern| context.prepare(pattern).unwrap().with_values(&values[..]).unwrap());
        for (width, runs) in [(1, 50), (8, 3)] {
            let ones = array::<f32>(&[values.len(), width], vec![1.0; values.len() * width]);
            let ones = context.upload(&ones).unwrap();
            let first = read(&plain.multiply(&ones).unwrap());
            for a in [&plain, &transposed].repeat(runs) {
                assert_eq!(bits(read(&a.multiply(&ones).unwrap()).data()), bits(first.data()));
            }
        }
    }
}

#[test]
fn one_long_row_among_short_ones_is_summed_as_pairwise() {
    const LONG: u32 = 1 << 20;
    let offsets: Vec<u32> =
        (0..=50_000).map(|row| if row > 777 { row - 1 + LONG } else { row }).collect();
    let columns: Vec<u32> = (0..offsets[50_000]).map(|at| at % 1000).collect();
    let pattern = Pattern::from_csr([50_000, 1000], &offsets, &columns).unwrap();
    let (tenth, values) = (f64::from(0.1_f32), vec![0.1_f32; columns.len()]);
    for context in backends() {
        let a = context.prepare(&pattern).unwrap().with_values(&values[..]).unwrap();
        for width in [1, 8] {
            let ones = array::<f32>(&[1000, width], vec![1.0; 1000 * width]);
            let mut found = wide(&read(&a.multiply(&ones).unwrap()));
            let long: Vec<f64> = found.drain(777 * width..778 * width).collect();
            let exact = tenth * f64::from(LONG);
            assert_close(
                &long,
                &vec![exact; width],
                20.0 * 2_f64.powi(-24) * exact,
                "the long row",
            );
            assert_close(&found, &vec![tenth; 49_999 * width], 0.0, "the others");
        }
    }
}

/// Each back end, plain and transposed, against the serial product and through the cross-check.
fn public_matrix<T: Real>(path: &std::path::Path, widths: &[usize]) {
    let file = manymat::io::read_sparse(&std::fs::read(path).unwrap()).unwrap();
    let plain = Triplets { shape: file.shape, rows: file.rows, columns: file.columns };
    let values = array::<T>(&[file.values.len()], file.values);
    let absolute = |array: &Array<T>| array.map(|&x| x.into().abs());
    let transposed = (plain.transposed(), plain.pattern().transposed().unwrap());
    for (a, pattern) in [(plain.clone(), plain.pattern()), transposed] {
        for &width in widths {
            let mut rng = Rng::with_seed(width as u64);
            let b = (0..a.shape[1] * width).map(|_| 2.0 * rng.f64() - 1.0);
            let b = array::<T>(&[a.shape[1], width], b);
            let (serial, scale) =
                (a.times(&values, &b), a.times(&absolute(&values), &absolute(&b)));
            for context in backends() {
                let what = format!("{context:?}: {} {} times {width}", T::DTYPE, path.display());
                let matrix = context.prepare(&pattern).unwrap().with_values(&values).unwrap();
                let found = read(&matrix.multiply(&b).unwrap());
                for (at, x) in wide(&found).into_iter().enumerate() {
                    let ends = &pattern.offsets()[at / width..];
                    let bound = f64::from(ends[1] - ends[0]) * T::EPSILON * scale[at];
                    assert_close(&[x], &[serial[at]], bound, &what);
                }
                let (given, cpu) = (Contender::given("found", &found), Context::cpu());
                let report =
                    CrossCheck::new().spmm(&pattern, values.data(), &b, given, &cpu).unwrap();
                assert!(report.passed(), "{what}: {report}");
            }
        }
    }
}

#[needs(data)]
#[test]
fn every_suitesparse_matrix() {
    let folder = shared_data("suitesparse");
    let paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        public_matrix::<f32>(&path, &[8]);
        public_matrix::<f64>(&path, &[1, 64]);
    }
}

/// The matrix on which rocSPARSE lost partial sums.
#[test]
#[ignore = "128 kernels: for a real GPU"]
fn chebyshev2_at_every_width() {
    let path = shared_data("suitesparse/Chebyshev2.mtx");
    for_every_size(|width| public_matrix::<f64>(&path, &[width]));
}

#[test]
fn plans_take_any_strides() {
    let a = Triplets::uneven(1200, 300, &mut Rng::with_seed(3));
    for (width, prepared) in [(1, true), (1, false), (8, true), (37, false)] {
        let (gpu, a, k) = (gpu(), (&a, prepared), width as isize);
        assert_planned_product::<f32>(&gpu, a, (width, 0.0), |_| (4, [k + 4, 1]));
        assert_planned_product::<f32>(&gpu, a, (width, -1.0), |rows| (rows * width, [-k, 1]));
        if width != 8 {
            assert_planned_product::<f32>(&gpu, a, (width, 0.5), |rows| {
                (3, [1, rows as isize + 1])
            });
        }
    }
}

#[test]
fn columns_on_the_device_are_clamped_and_reported() {
    let gpu = gpu();
    for width in [1, 8] {
        let [b, c] = [3, 2].map(|rows| Layout::new(1, rows, width));
        let plan = gpu.plan_spmm_csr(1.0_f32, 3, b, 0.0, c).unwrap();
        let b = gpu.upload(&[1.0_f32, 10.0, 100.0].map(|x| vec![x; width]).concat()).unwrap();
        let (c, status) = (gpu.buffer::<f32>(2 * width).unwrap(), gpu.buffer::<i32>(1).unwrap());
        for (offsets, columns, expected, code) in [
            ([0_u32, 1, 3], [3_u32, 0, u32::MAX], [100.0, 101.0], 2),
            ([0, 1, 9], [0, 1, 1], [1.0, 20.0], 1),
            ([0, 2, 3], [0, 1, 2], [11.0, 100.0], 0),
        ] {
            let [offsets, columns] = &[&offsets, &columns].map(|list| gpu.upload(list).unwrap());
            let a = CsrBuffers { offsets, columns, values: &gpu.upload(&[1.0_f32; 3]).unwrap() };
            submit(&gpu, |encoder| plan.record(encoder, a, &b, &c, &status));
            assert_eq!(
                gpu.read_blocking::<f32>(&c).unwrap(),
                expected.map(|x| vec![x; width]).concat()
            );
            assert_eq!(gpu.read_blocking::<i32>(&status).unwrap(), [code]);
        }
    }
}

/// One analysis serves narrow and wide products, which follow it from one pattern to the next.
#[test]
fn a_pattern_on_the_device_is_analysed_for_many_products() {
    let (gpu, mut rng) = (gpu(), Rng::with_seed(4));
    let first = Triplets::uneven(40_000, 300, &mut rng);
    let (rows, entries) = (first.shape[0], first.rows.len());
    let spread = Vec::from_iter((0..rows).map(|row| (entries + row) / rows));
    let second = Triplets::with_lengths(&spread, 300, &mut rng);
    let analysis = gpu.plan_csr_analysis(first.shape, entries, None).unwrap();
    let plans = [1, 8, 37].map(|width| {
        let [b, c] = [300, rows].map(|rows| Layout::new(1, rows, width));
        (width, gpu.plan_spmm_analysed(2.0_f32, &analysis, b, -1.0, c).unwrap())
    });
    for a in [&first, &second] {
        let pattern = a.pattern();
        let [offsets, columns] =
            &[pattern.offsets(), pattern.columns()].map(|list| gpu.upload(list).unwrap());
        let status = gpu.upload(&[9]).unwrap();
        submit(&gpu, |encoder| analysis.record(encoder, offsets, columns, &status));
        for &(width, ref plan) in &plans {
            let product =
                LaidOutProduct::<f32>::new(a, (width, -1.0), |_| (0, [width as isize, 1]));
            let [values, b, c] = &[&product.values[1], &product.dense[0], &product.dense[1]]
                .map(|list| gpu.upload(list).unwrap());
            let a = CsrBuffers { offsets, columns, values };
            submit(&gpu, |encoder| plan.record(encoder, a, b, c));
            product.assert_result(gpu.read_blocking(c).unwrap());
        }
        assert_eq!(gpu.read_blocking::<i32>(&status).unwrap(), [0]);
    }
}

#[test]
fn the_analysis_clamps_and_reports_a_bad_pattern() {
    let gpu = gpu();
    let analysis = gpu.plan_csr_analysis([2, 3], 3, Some(2)).unwrap();
    let [b, c] = [3, 2].map(|rows| Layout::new(1, rows, 1));
    let plan = gpu.plan_spmm_analysed(1.0_f32, &analysis, b, 0.0, c).unwrap();
    let [values, b] = &[[1.0_f32; 3], [1.0, 10.0, 100.0]].map(|list| gpu.upload(&list).unwrap());
    let (c, status) = (gpu.buffer::<f32>(2).unwrap(), gpu.buffer::<i32>(1).unwrap());
    for (offsets, columns, expected, code) in [
        ([0_u32, 1, 3], [3_u32, 0, u32::MAX], Some([100.0, 101.0]), 2),
        ([0, 1, 9], [0, 1, 1], Some([1.0, 20.0]), 1),
        ([0, 2, 1], [0, 1, 3], None, 3),
        ([0, 0, 3], [0, 1, 2], None, 4),
        ([1, 1, 2], [0, 1, 2], Some([0.0, 10.0]), 0),
    ] {
        let [offsets, columns] = &[&offsets, &columns].map(|list| gpu.upload(list).unwrap());
        submit(&gpu, |encoder| {
            analysis.record(encoder, offsets, columns, &status)?;
            plan.record(encoder, CsrBuffers { offsets, columns, values }, b, &c)
        });
        assert_eq!(gpu.read_blocking::<i32>(&status).unwrap(), [code]);
        if let Some(expected) = expected {
            assert_eq!(gpu.read_blocking::<f32>(&c).unwrap(), expected);
        }
    }
}

#[test]
fn the_device_transposes_a_pattern_as_the_host_does() {
    let (gpu, mut rng) = (gpu(), Rng::with_seed(5));
    for cols in [3, 256, 70_001] {
        let shuffled = Triplets::uneven(10_000, cols, &mut rng).pattern();
        let a =
            Pattern::from_csr(shuffled.shape(), shuffled.offsets(), shuffled.columns()).unwrap();
        let (expected, entries) = (a.transposed().unwrap(), a.columns().len());
        let plan = gpu.plan_csr_transpose(a.shape(), entries).unwrap();
        let given = [a.offsets(), a.columns()].map(|list| gpu.upload(list).unwrap());
        let [offsets, columns, order, status] =
            &[cols + 1, entries, entries, 1].map(|len| gpu.upload(&vec![9_u32; len]).unwrap());
        submit(&gpu, |encoder| {
            plan.record(encoder, given.each_ref(), [offsets, columns, order], status)
        });
        let found =
            [offsets, columns, order, status].map(|list| gpu.read_blocking::<u32>(list).unwrap());
        assert!(found == [expected.offsets(), expected.columns(), expected.order().unwrap(), &[0]]);
    }
    let too_wide = gpu.plan_csr_transpose([1, (1 << 31) - 1], 1).unwrap_err();
    assert_eq!(too_wide.kind(), ErrorKind::Unsupported);
}

/// The sums round, so their bits show the order of their terms. The larger patterns are transposed by the device.
#[test]
fn a_prepared_transpose_has_the_bits_of_the_transposed_pattern() {
    let mut rng = Rng::with_seed(6);
    let [few, many] = [100, 30_000].map(|tile| Triplets::uneven(tile, 70, &mut rng).pattern());
    let by_rows = Pattern::from_csr(many.shape(), many.offsets(), many.columns()).unwrap();
    for pattern in [few, many, by_rows] {
        let values = random::<f32>(&[pattern.columns().len()], 1);
        let b = random::<f32>(&[pattern.shape()[0]], 2);
        for context in own_backends() {
            let [found, expected] = [
                context.prepare_transposed(&pattern),
                context.prepare(&pattern.transposed().unwrap()),
            ]
            .map(|a| read(&a.unwrap().with_values(&values).unwrap().multiply(&b).unwrap()));
            assert_eq!(bits(found.data()), bits(expected.data()), "{context:?}");
        }
    }
}

#[test]
fn wrong_sparse_input_is_named() {
    let pattern = Pattern::from_csr([2, 3], &[0, 1, 2], &[0, 2]).unwrap();
    let prepared = Context::cpu().prepare(&pattern).unwrap();
    let ones = |len: usize| &[1.0_f32; 4][..len];
    let a = prepared.with_values(ones(2)).unwrap();
    let column = |rows| Layout::new(1, rows, 1);
    let plan = |b, c| gpu().plan_spmm(1.0_f32, &pattern, b, 0.0, c).err();
    let gpu = gpu();
    let analysis = gpu.plan_csr_analysis([2, 3], 2, None).unwrap();
    let cases = [
        (gpu.plan_csr_analysis([2, 0], 1, None).err(), "no columns"),
        (gpu.plan_spmm_analysed(1.0_f32, &analysis, column(3), 0.0, column(3)).err(), "and C 2"),
        (plan(column(2), column(2)), "B needs 3 rows"),
        (plan(column(3), Layout::new(1, 2, 2)), "but C has 2"),
        (plan(Layout::new(2, 3, 1), column(2)), "not a batch of 2"),
        (plan(column(3), column(2).strides(0, 0, 1)), "overlap"),
        (
            Pattern::from_csr([2, 3], &[0, 1, 2], &[0, 3]).err(),
            "entry 1 is in column 3, but there are 3",
        ),
        (Pattern::from_csr([2, 3], &[0, 2, 1], &[0, 1]).err(), "fall from 2 to 1"),
        (Pattern::from_csr([2, 3], &[0, 1, 3], &[0, 1]).err(), "there are 2 entries"),
        (Pattern::from_csr([2, 3], &[1, 1, 2], &[0, 1]).err(), "not from 1 to 2"),
        (Pattern::from_csr([2, 3], &[0, 2], &[0, 1]).err(), "one offset more"),
        (Pattern::from_csr([0, 3], &[], &[]).err(), "offsets are empty"),
        (Pattern::from_triplets([2, 3], &[2], &[0]).err(), "entry 0 is in row 2"),
        (Pattern::from_triplets([2, 3], &[0, 1], &[0]).err(), "2 rows for 1 columns"),
        (Pattern::from_triplets([usize::MAX, 3], &[], &[]).err(), "under 2³²"),
        (prepared.with_values(ones(3)).err(), "values of shape [2], not [3]"),
        (a.multiply(ones(2)).err(), "B needs the shape (3) or (3, k)"),
        (a.multiply_add(1.0, ones(3), 1.0, ones(3)).err(), "C needs the shape [2]"),
        (a.multiply(&Context::cpu().upload(ones(3)).unwrap()).err(), "another context"),
    ];
    for (error, words) in cases {
        let error = error.expect(words);
        assert!(error.kind() == ErrorKind::Input && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn keys_cut_rows_into_segments() {
    let (values, keys): (&[f32], _) = (&[1.0, 2.0, 4.0, 8.0, 16.0], [1, 1, 3, 4, 4]);
    for context in backends() {
        let sums = |segments| context.reduce(values, segments, Reduction::Sum);
        let found = |segments| read(&sums(segments).unwrap()).into_data();
        assert_eq!(found(Segments::keys(&keys, 6)), [0.0, 3.0, 0.0, 4.0, 24.0, 0.0]);
        assert_eq!(found(Segments::runs(&[9, 9, u32::MAX, 2, 2])), [3.0, 4.0, 24.0]);
        assert_eq!(found(Segments::keys(&[0, 0, 1], 2).through(&[4, 0, 4])), [17.0, 16.0]);
        assert_eq!(found(Segments::runs(&[]).through(&[])), []);
        for (segments, words) in [
            (Segments::keys(&keys, 4), "the last key is 4, but there are 4 segments"),
            (Segments::keys(&[0, 2, 1, 2, 2], 3), "fall from 2 to 1 at entry 2"),
            (Segments::runs(&[0]), "1 keys, but 5 rows"),
        ] {
            assert!(sums(segments).unwrap_err().to_string().contains(words), "{words}");
        }
    }
}
