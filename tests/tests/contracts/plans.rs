//! The device layer: the caller's buffers, layouts and encoders.

use manymat::gpu::{EighOutputs, Layout, ReduceInputs, SegmentLayout};
use manymat::wgpu::{self, Buffer, CommandEncoder};
use manymat::{
    Context, CovarianceOptions, EighOptions, ErrorKind, Gpu, QrMode, Reduction, Result, Side,
    Transpose,
};
use manymat_tests::*;

const PADDING: f32 = -77.0;

pub fn submit(gpu: &Gpu, record: impl FnOnce(&mut CommandEncoder) -> Result<()>) {
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    record(&mut encoder).unwrap();
    gpu.queue().submit([encoder.finish()]);
}

/// Where matrices lie in a buffer whose other elements hold [`PADDING`].
pub struct Placement {
    pub layout: Layout,
    places: Vec<usize>,
}

impl Placement {
    /// Padded rows; padded columns with the members in reverse; members interleaved; and packed
    /// from an odd element and from an aligned one.
    pub fn all(batch: usize, m: usize, n: usize) -> [Self; 5] {
        let (b, rows, cols) = (batch as isize, m as isize, n as isize);
        let member = (rows + 2) * (cols + 2) + 3;
        [
            ([member, cols + 2, 1], 5),
            ([-member, 1, rows + 1], b * member),
            ([1, b * cols, b], 70),
            ([rows * cols, cols, 1], 3),
            ([rows * cols, cols, 1], 68),
        ]
        .map(|(s, offset)| {
            let place = |at: isize| {
                offset + at / (rows * cols) * s[0] + at / cols % rows * s[1] + at % cols * s[2]
            };
            Self {
                layout: Layout::new(batch, m, n).strides(s[0], s[1], s[2]).offset(offset as usize),
                places: (0..b * rows * cols).map(|at| place(at) as usize).collect(),
            }
        })
    }

    pub fn scatter(&self, packed: &[f32]) -> Vec<f32> {
        let mut data = vec![PADDING; self.places.iter().max().unwrap() + 9];
        self.places.iter().zip(packed).for_each(|(&at, &value)| data[at] = value);
        data
    }

    pub fn buffer(&self, gpu: &Gpu, packed: &[f32]) -> Buffer {
        gpu.upload(&self.scatter(packed)).unwrap()
    }

    /// Asserts the matrices, to rounding, and that the padding is untouched.
    #[track_caller]
    pub fn assert_holds(&self, gpu: &Gpu, buffer: &Buffer, packed: &[f32]) {
        let widen = |values: Vec<f32>| values.into_iter().map(f64::from).collect::<Vec<_>>();
        let (actual, expected) = (gpu.read_blocking(buffer).unwrap(), self.scatter(packed));
        assert_close(&widen(actual), &widen(expected), 1e-5, &format!("{:?}", self.layout));
    }
}

#[test]
fn qr_plans_take_any_layout_and_leave_padding_alone() {
    let (gpu, batch) = (portable_gpu(), 70);
    for (m, n) in [(4, 4), (13, 9)] {
        let a = random::<f32>(&[batch, m, n], 1);
        let qr = Context::from(gpu.clone()).qr(&a).unwrap();
        let (packed, q) = (read(qr.packed()), read(&qr.q(QrMode::Reduced).unwrap().matrices));
        let r = read(&qr.r(QrMode::Complete).unwrap());
        let places = Placement::all(batch, m, n);
        for (from, to) in
            abridged(places.iter().zip(places.iter().cycle().skip(1)), if n > 4 { 5 } else { 1 })
        {
            let (input, factors) = (from.buffer(&gpu, a.data()), to.buffer(&gpu, &[]));
            let [q_out, r_out, product] = [(); 3].map(|()| from.buffer(&gpu, &[]));
            let (tau, status) =
                (gpu.buffer::<f32>(batch * n).unwrap(), gpu.upload(&vec![9; batch]).unwrap());
            let (from_layout, to_layout) = (from.layout, to.layout);
            submit(&gpu, |encoder| {
                gpu.plan_qr::<f32>(from_layout, to_layout)?
                    .record(encoder, &input, &factors, &tau, &status)?;
                gpu.plan_form_q::<f32>(to_layout, from_layout)?
                    .record(encoder, &factors, &tau, &q_out, &status)?;
                gpu.plan_form_r::<f32>(to_layout, from_layout)?
                    .record(encoder, &factors, &r_out)?;
                let apply = gpu.plan_apply_q::<f32>(
                    to_layout,
                    Side::Left,
                    Transpose::Yes,
                    from_layout,
                    from_layout,
                )?;
                apply.record(encoder, &factors, &tau, &input, &product, &status)?;
                gpu.plan_qr_in_place::<f32>(from_layout)?.record(encoder, &input, &tau, &status)
            });
            to.assert_holds(&gpu, &factors, packed.data());
            from.assert_holds(&gpu, &q_out, q.data());
            from.assert_holds(&gpu, &r_out, r.data());
            from.assert_holds(&gpu, &product, r.data());
            from.assert_holds(&gpu, &input, packed.data());
            assert_eq!(gpu.read_blocking::<i32>(&status).unwrap(), vec![0; batch]);
        }
    }
}

#[test]
fn eigh_plans_take_any_layout_and_leave_padding_alone() {
    let (gpu, batch, options) = (portable_gpu(), 70, EighOptions::new());
    for n in [4, 9] {
        let a = random::<f32>(&[batch, n, n], 2);
        let eigen = checked_eigh(&gpu.clone().into(), &a, &options);
        let places = Placement::all(batch, n, n);
        for (from, to) in
            abridged(places.iter().zip(places.iter().cycle().skip(1)), if n > 4 { 5 } else { 1 })
        {
            let (input, vectors) = (from.buffer(&gpu, a.data()), to.buffer(&gpu, &[]));
            let [values, residuals] = [batch * n, batch].map(|len| gpu.buffer::<f32>(len).unwrap());
            let [status, sweeps] = [(); 2].map(|()| gpu.buffer::<u32>(batch).unwrap());
            let plan = gpu.plan_eigh::<f32>(from.layout, to.layout, &options).unwrap();
            let outputs = EighOutputs::new(&values, &status).vectors(&vectors);
            submit(&gpu, |encoder| plan.record(encoder, &input, outputs));
            to.assert_holds(&gpu, &vectors, read(&eigen.vectors).data());
            submit(&gpu, |encoder| {
                plan.record(encoder, &input, outputs.statistics(&sweeps, &residuals))
            });
            assert_eq!(gpu.read_blocking::<u32>(&sweeps).unwrap(), read(&eigen.sweeps).data());
        }
    }
}

#[test]
fn one_matrix_may_stand_for_a_whole_batch() {
    let gpu = gpu();
    let plan = gpu
        .plan_eigvalsh::<f32>(Layout::new(100, 2, 2).strides(0, 2, 1), &EighOptions::new())
        .unwrap();
    let a = gpu.upload(&[2.0_f32, 1.0, 1.0, 2.0]).unwrap();
    let (values, status) = (gpu.buffer::<f32>(200).unwrap(), gpu.buffer::<i32>(100).unwrap());
    submit(&gpu, |encoder| plan.record(encoder, &a, EighOutputs::new(&values, &status)));
    let values: Vec<f64> =
        gpu.read_blocking::<f32>(&values).unwrap().into_iter().map(f64::from).collect();
    assert_close(&values, &[1.0, 3.0].repeat(100), 1e-6, "values");
}

#[test]
fn encoders_may_be_reordered_or_dropped() {
    let (gpu, rows) = (gpu(), 30_000);
    let layout = Layout::new(rows, 1, 1);
    let qr = gpu.plan_qr::<f32>(layout, layout).unwrap();
    let sum = gpu.plan_reduce::<f32>(SegmentLayout::offsets(rows, 1, 2), Reduction::Sum).unwrap();
    // R of a 1×1 matrix is itself, so each encoder sums its own value over its own offsets.
    let [first, second, dropped] = [1_u16, 2, 3].map(|case| {
        let a = gpu.upload(&vec![f32::from(case); rows]).unwrap();
        let offsets = gpu.upload(&[0, 5000 * u32::from(case), rows as u32]).unwrap();
        let [r, tau, status, sums] =
            [rows, rows, rows, 2].map(|len| gpu.buffer::<f32>(len).unwrap());
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        qr.record(&mut encoder, &a, &r, &tau, &status).unwrap();
        sum.record(&mut encoder, ReduceInputs::new(&r).offsets(&offsets), &sums, &status).unwrap();
        (encoder, sums)
    });
    drop((dropped.0, qr, sum));
    gpu.queue().submit([second.0.finish()]);
    gpu.queue().submit([first.0.finish()]);
    let sums = [first.1, second.1, dropped.1].map(|sums| gpu.read_blocking::<f32>(&sums).unwrap());
    assert_eq!(sums, [[5000.0, 25_000.0], [20_000.0, 40_000.0], [0.0, 0.0]]);
}

#[test]
fn offsets_and_indices_on_the_device_are_clamped_and_reported() {
    let gpu = gpu();
    for width in [1, 20] {
        let rows = 9000;
        let values: Vec<u32> = (0..rows * width).map(|at| (at / width) as u32).collect();
        let values = gpu.upload(&values).unwrap();
        let status = gpu.buffer::<i32>(1).unwrap();
        let run = |offsets: &[u32], indices: Option<&[u32]>| {
            let layout = SegmentLayout::offsets(rows, width, offsets.len() - 1);
            let layout = indices.map_or(layout, |indices| layout.through(indices.len()));
            let results = gpu.buffer::<u32>((offsets.len() - 1) * width).unwrap();
            let (offsets, indices) =
                (gpu.upload(offsets).unwrap(), indices.map(|i| gpu.upload(i).unwrap()));
            let inputs = ReduceInputs::new(&values).offsets(&offsets);
            let inputs = indices.as_ref().map_or(inputs, |indices| inputs.indices(indices));
            let plan = gpu.plan_reduce::<u32>(layout, Reduction::Max).unwrap();
            submit(&gpu, |encoder| plan.record(encoder, inputs, &results, &status));
            let results = gpu.read_blocking::<u32>(&results).unwrap().into_iter().step_by(width);
            (gpu.read_blocking::<i32>(&status).unwrap()[0], results.collect::<Vec<_>>())
        };
        assert_eq!(run(&[0, 10, 9001, u32::MAX], None), (1, vec![9, 8999, 0]));
        assert_eq!(run(&[0, 10, 9000], None), (0, vec![9, 8999]));
        assert_eq!(run(&[0, 2, 5], Some(&[4, 1, 7, u32::MAX, 2])), (2, vec![4, 8999]));
        assert_eq!(run(&[0, 2, 6], Some(&[9000, 1, 7, 3, 2])), (3, vec![8999, 7]));
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..20 {
            let mut offsets: Vec<u32> = (0..9000).collect();
            let at = rng.usize(1..8999);
            offsets[at] = if rng.bool() { rng.u32(..at as u32) / 2 } else { offsets[at + 1] + 1 };
            assert_eq!(run(&offsets, None).0, i32::from(!offsets.is_sorted()));
            rng.shuffle(&mut offsets);
            assert_eq!(run(&offsets, None).0, 1);
        }
    }
}

#[test]
fn scratch_is_smaller_than_the_input() {
    let gpu = portable_gpu();
    // Rows, their width, segments and indices.
    for (rows, width, segments, indices) in [
        (200_000, 1, 10, 0),
        (200_000, 3, 10, 0),
        (200_000, 8, 10, 0),
        (2_560_000, 64, 10_000, 0),
        (1000, 20, 1_000_000, 0),
        (100_000, 3, 100_000, 3_200_000),
        (10_000, 16, 10_000, 320_000),
    ] {
        let layout = SegmentLayout::offsets(rows, width, segments);
        let layout = if indices > 0 { layout.through(indices) } else { layout };
        let scratch = [
            gpu.plan_reduce::<f32>(layout, Reduction::Sum).unwrap().scratch_bytes(),
            gpu.plan_covariance::<f32>(layout, &CovarianceOptions::new()).unwrap().scratch_bytes(),
        ];
        let input = 4 * (rows * width + segments + indices) as u64;
        assert!(scratch.iter().all(|bytes| (1..=input).contains(bytes)), "{layout:?}: {scratch:?}");
    }
}

#[test]
fn wrong_layouts_and_buffers_are_named() {
    let gpu = gpu();
    let layout = Layout::new(2, 3, 3);
    let assert_named = |result: Result<()>, words: &str| {
        let error = result.unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.to_string().contains(words), "{error}");
    };
    for (factors, words) in [
        (Layout::new(2, 3, 4), "must be 3×3"),
        (Layout::new(5, 3, 3), "2 members, but factors has 5"),
        (layout.strides(8, 3, 1), "overlap"),
        (layout.strides(0, 3, 1), "overlap"),
        (layout.strides(-9, 3, 1), "reaches elements -9"),
        (layout.strides(isize::MAX, 3, 1), "no buffer has"),
    ] {
        assert_named(gpu.plan_qr::<f32>(layout, factors).map(drop), words);
    }
    assert_named(gpu.plan_form_q::<f32>(layout, Layout::new(2, 3, 4)).map(drop), "3 to 3 columns");
    assert_named(
        gpu.plan_reduce::<f32>(SegmentLayout::fixed(7, 1, 2), Reduction::Sum).map(drop),
        "segments of 2",
    );

    let [a, factors, tau, status] = [18, 18, 6, 2].map(|len| gpu.buffer::<f32>(len).unwrap());
    let usage = wgpu::BufferUsages::UNIFORM;
    let uniform = gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 72,
        usage,
        mapped_at_creation: false,
    });
    let qr = gpu.plan_qr::<f32>(layout, layout).unwrap();
    let eigh = gpu.plan_eigh::<f32>(layout, layout, &EighOptions::new()).unwrap();
    let sum = gpu.plan_reduce::<f32>(SegmentLayout::offsets(18, 1, 1), Reduction::Sum).unwrap();
    // The encoder stays valid through all of them.
    submit(&gpu, |encoder| {
        assert_named(
            qr.record(encoder, &a, &factors, &status, &tau),
            "tau has 8 bytes, but needs 24",
        );
        assert_named(qr.record(encoder, &a, &a, &tau, &status), "cannot share a buffer");
        assert_named(qr.record(encoder, &uniform, &factors, &tau, &status), "STORAGE");
        assert_named(
            eigh.record(encoder, &a, EighOutputs::new(&tau, &status)),
            "needs a buffer of vectors",
        );
        assert_named(
            sum.record(encoder, ReduceInputs::new(&a), &tau, &status),
            "needs a buffer of offsets",
        );
        qr.record(encoder, &a, &factors, &tau, &status)
    });
    assert_named(gpu.read_blocking::<f32>(&uniform).map(drop), "COPY_SRC");
}
