//! The host layer's inputs, its chains of calls, and the checks that judge results.

use manymat::{
    Array, Context, CovarianceOptions, EighOptions, ErrorKind, Gpu, QrMode, Segments, Tensor,
    Triangle, View, check,
};
use manymat_tests::*;

#[test]
fn views_take_any_strides() {
    let data: Vec<i32> = (0..24).collect();
    let packed = |shape: [usize; 3], strides: [isize; 3], offset| {
        View::strided(shape, strides, offset, &data)
            .and_then(|view| view.to_array())
            .map(Array::into_data)
    };
    assert_eq!(packed([2, 2, 2], [12, 1, 4], 1).unwrap(), [1, 5, 2, 6, 13, 17, 14, 18]);
    assert_eq!(packed([2, 1, 3], [0, 99, -2], 4).unwrap(), [4, 2, 0, 4, 2, 0]);
    assert_eq!(packed([0, 9, 9], [50, 50, 50], 99).unwrap(), []);
    for (strides, offset) in [([12, 1, 4], 7), ([-12, 1, 4], 11), ([isize::MAX; 3], 0)] {
        assert!(
            packed([2, 2, 2], strides, offset).unwrap_err().to_string().contains("the data has 24")
        );
    }
    assert!(Array::new([2, 3], data.clone()).unwrap_err().to_string().contains("6 elements"));
    assert!(
        Array::new([0, 1 << 40, 1 << 40], vec![0; 0])
            .unwrap_err()
            .to_string()
            .contains("too large")
    );
}

#[test]
fn a_column_major_view_gives_the_same_factors() {
    let a = random::<f32>(&[5, 6, 3], 1);
    let stored = View::strided([5, 3, 6], [18, 1, 3], 0, a.data()).unwrap().to_array().unwrap();
    for context in backends() {
        let view = View::strided([5, 6, 3], [18, 1, 6], 0, stored.data()).unwrap();
        assert_eq!(
            read(context.qr(view).unwrap().packed()),
            read(context.qr(&a).unwrap().packed())
        );
    }
}

#[test]
fn ndarrays_convert_both_ways() {
    let array =
        Array::try_from(&ndarray::array![[1.0_f32, 2.0, 3.0], [4.0, 5.0, 6.0]].t()).unwrap();
    assert_eq!((array.shape(), array.data()), (&[3, 2][..], &[1.0, 4.0, 2.0, 5.0, 3.0, 6.0][..]));
    assert_eq!(ndarray::ArrayD::from(array)[[2, 1]], 6.0);
}

#[test]
fn complex_ndarrays_pass_through_a_routine() {
    let a = ndarray::array![[C64::I, C64::ONE], [C64::ZERO, C64::I]];
    let inverse = Context::cpu().inverse(&Array::try_from(&a.t()).unwrap()).unwrap();
    let expected = ndarray::array![[-C64::I, C64::ZERO], [C64::ONE, -C64::I]];
    assert_eq!(ndarray::ArrayD::from(read(&inverse.matrices)), expected.into_dyn());
}

#[test]
fn a_result_feeds_the_next_call_unread() {
    // Four points in the plane z = x, whose normal is (1, 0, −1)/√2.
    let points =
        array::<f32>(&[4, 3], [0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 2.0, 0.0, 1.0, 2.0, 1.0]);
    for context in own_backends() {
        let covariance =
            context.covariance(&points, Segments::fixed(4), &CovarianceOptions::new()).unwrap();
        let eigen = context.eigh(&covariance.matrices, &EighOptions::new()).unwrap();
        assert_close(&wide(&read(&eigen.values)), &[0.0, 2.0 / 3.0, 4.0 / 3.0], 1e-6, "values");
        let v = wide(&read(&eigen.vectors));
        assert_close(&[v[0] * v[6], v[3]], &[-0.5, 0.0], 1e-6, "normal");
    }
}

#[test]
fn a_tensor_of_another_context_is_refused() {
    let tensor = Context::cpu().upload(&random::<f32>(&[2, 2], 2)).unwrap();
    assert_eq!(Context::from(gpu()).qr(&tensor).unwrap_err().kind(), ErrorKind::Input);
}

#[test]
fn contexts_plans_and_reads_cross_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(Context, Gpu, Tensor<f32>, manymat::gpu::EighPlan, manymat::gpu::ReducePlan)>();
    let a = random::<f32>(&[3], 3);
    let tensor = Context::from(gpu()).upload(&a).unwrap();
    let future = tensor.read();
    assert_eq!(
        std::thread::scope(|scope| scope.spawn(|| pollster::block_on(future)).join())
            .unwrap()
            .unwrap(),
        a
    );
}

/// The tests lean on these checks, so they must be able to fail.
#[test]
fn the_checks_catch_one_wrong_entry() {
    let cpu = Context::cpu();
    let a = symmetric::<f32>(KINDS.len(), 6, 4);
    let (q, r) = checked_qr(&cpu, &a, QrMode::Reduced);
    let eigen = checked_eigh(&cpu, &a, &EighOptions::new());
    let (values, vectors) = (read(&eigen.values), read(&eigen.vectors));
    for member in [0, KINDS.iter().position(|&kind| kind == Kind::Tiny).unwrap()] {
        for factor in [1.01, f32::NAN] {
            let corrupt = |array: &Array<f32>| {
                let mut data = array.data().to_vec();
                data[member * (array.data().len() / KINDS.len())] *= factor;
                Array::new(array.shape(), data).unwrap()
            };
            for ratios in [
                check::qr(&a, &corrupt(&q), &r),
                check::qr(&a, &q, &corrupt(&r)),
                check::eigh(&a, Triangle::Lower, &corrupt(&values), &vectors),
                check::eigh(&a, Triangle::Lower, &values, &corrupt(&vectors)),
            ] {
                let failed =
                    ratios.unwrap().into_iter().enumerate().filter(|(_, ratios)| !ratios.passed());
                assert_eq!(failed.map(|(index, _)| index).collect::<Vec<_>>(), [member]);
            }
        }
    }
}

/// A thread that dropped it later could unload the driver while the process exits.
#[test]
fn nothing_holds_the_device_once_a_read_has_returned() {
    for _ in 0..300 {
        let (held, watched) = std::sync::mpsc::channel::<()>();
        let gpu = gpu().with_observer(move |_| _ = held.clone());
        gpu.read_blocking::<u32>(&gpu.upload(&[1_u32]).unwrap()).unwrap();
        drop(gpu);
        assert_eq!(watched.try_recv(), Err(std::sync::mpsc::TryRecvError::Disconnected));
    }
}
