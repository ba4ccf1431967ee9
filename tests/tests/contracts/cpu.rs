//! The CPU's kernels, on either side of each size at which they change their method.

use manymat::field::Field;
use manymat::registry::{Call, InputKind, Results, Routine};
use manymat::{AnyArray, Array, Context, Dtype, Scalar, for_scalar, routines, with_array};
use manymat_tests::*;

const DTYPES: [Dtype; 4] = [Dtype::F32, Dtype::F64, Dtype::C64, Dtype::C128];

/// Rows, columns and right-hand sides. The first are in lanes, then come some that only the eigenproblem and
/// QR take there, and the last are cut into blocks.
const SHAPES: [[usize; 3]; 9] = [
    [1, 1, 1],
    [3, 2, 1],
    [4, 4, 5],
    [7, 17, 2],
    [33, 12, 1],
    [50, 50, 3],
    [700, 13, 9],
    [67, 90, 9],
    [130, 129, 1],
];

fn calls() -> impl Iterator<Item = Call<'static>> {
    let all = routines::dense()
        .flat_map(Routine::variants)
        .filter(|call| call.option("method").is_none());
    all.chain([call("lstsq").with("rcond", 1e-5).unwrap()])
}

fn compute(call: &Call, inputs: &[AnyArray]) -> Results {
    call.compute_all(&Context::cpu(), &Vec::from_iter(inputs)).unwrap()
}

fn picked(array: &AnyArray, members: &[usize]) -> AnyArray {
    let (inner, len) = (&array.shape()[1..], array.shape()[1..].iter().product::<usize>());
    with_array!(array, array => {
        let entries = members.iter().flat_map(|member| &array.data()[member * len..][..len]);
        Array::new([&[members.len()], inner].concat(), entries.copied().collect()).unwrap().into()
    })
}

#[track_caller]
fn assert_same_bits(found: &Results, expected: &Results, members: &[usize], what: &str) {
    let bytes = |array: &AnyArray| with_array!(array, array => bits(array.data()).to_vec());
    for (name, array) in found.iter() {
        assert!(bytes(array) == bytes(&picked(&expected[name], members)), "{what}: {name}");
    }
}

/// With a matrix of every kind, if the routine takes any.
fn inputs<T: Scalar>(call: &Call, batch: usize, shape: [usize; 3]) -> Vec<AnyArray> {
    let mut inputs = call.samples(T::DTYPE, batch, shape).unwrap();
    let &[_, m, n] = inputs[0].shape() else { unreachable!() };
    inputs[0] = match (call.info().inputs[0].kind, call.info().name) {
        (InputKind::Hermitian, _) => symmetric::<T>(batch, n, 1).into(),
        (InputKind::Definite, "cholesky") => positive_definite::<T>(batch, n, 1).into(),
        (_, "qr" | "svd" | "bidiagonal") => general::<T>(batch, m, n, 1).into(),
        _ => return inputs,
    };
    inputs
}

#[test]
fn every_method_is_accurate_and_a_member_has_its_bits_anywhere() {
    // The routines that no vendor has take one member at a time, by one method at every size.
    let has_methods = |call: &Call| {
        manymat_vendor::Backend::Cuda.has(call.info().name) || call.info().name == "pinv"
    };
    let cases = calls().flat_map(|call| SHAPES.map(|shape| (call.clone(), shape)));
    let cases = cases.filter(|(call, [m, n, _])| has_methods(call) || m * n < 200).enumerate();
    on_all_cores(cases, |(at, (call, shape))| {
        let is_large = shape[0] * shape[1] > 2000;
        let batch = if is_large { KINDS.len() } else { 37 };
        for &dtype in if is_large { &DTYPES[at % 4..][..1] } else { &DTYPES } {
            let what = format!("{call} of {dtype} {shape:?}");
            let given = for_scalar!(dtype, T => inputs::<T>(&call, batch, shape));
            let results = compute(&call, &given);
            let (ratios, status) =
                (call.ratios(&Vec::from_iter(&given), &results).unwrap(), &results["status"]);
            if !ratios.is_empty() {
                assert_ratios(&ratios, status.typed().unwrap(), &what);
            }
            for members in [&[batch - 1][..], &[9, 2, 2, 5, 0]] {
                let others = Vec::from_iter(given.iter().map(|input| picked(input, members)));
                assert_same_bits(&compute(&call, &others), &results, members, &what);
            }
        }
    });
}

#[test]
fn one_matrix_serves_many_wherever_they_stand() {
    let shares = |call: &Call| call.info().inputs.len() == 2;
    let cases = calls()
        .filter(shares)
        .flat_map(|call| [[5, 3, 1], [40, 30, 1], [20, 70, 3]].map(|shape| (call.clone(), shape)));
    on_all_cores(cases.enumerate(), |(at, (call, shape))| {
        let (dtype, batch, members) = (DTYPES[at % 4], 300, [299, 0, 131, 7]);
        for single in 0..if call.info().name == "matmul" { 2 } else { 1 } {
            let what = format!("{call} of {dtype} {shape:?} with one of input {single}");
            let mut given = call.samples(dtype, batch, shape).unwrap();
            given[single] = picked(&given[single], &[0]);
            let results = compute(&call, &given);
            assert_ratios(
                &call.ratios(&Vec::from_iter(&given), &results).unwrap(),
                results["status"].typed().unwrap(),
                &what,
            );

            // A neighbour that is not finite changes nothing either.
            given[1 - single] = for_scalar!(dtype, T => {
                let others = picked(&given[1 - single], &[&members[..], &[1]].concat());
                let corrupt = |entries: &mut [T]| entries[entries.len() - 1] = T::narrow(Field::NAN);
                changed(others.typed().unwrap(), corrupt).into()
            });
            let found = compute(&call, &given);
            assert_eq!(found["status"].typed::<i32>().unwrap().data(), [0, 0, 0, 0, -1], "{what}");
            let found =
                found.iter().map(|(name, array)| (name, picked(array, &[0, 1, 2, 3]))).collect();
            assert_same_bits(&found, &results, &members, &what);
        }
    });
}

#[test]
fn tiles_give_the_same_bits_on_any_number_of_threads() {
    for (name, shape) in [
        ("cholesky", [520, 520, 0]),
        ("solve", [330, 330, 150]),
        ("solve", [3, 3, 20_000]),
        ("qr", [400, 330, 0]),
        ("lstsq", [9000, 20, 9]),
    ] {
        let (call, what) = (call(name), format!("{name} of {shape:?}"));
        let given = call.samples(Dtype::F32, 1, shape).unwrap();
        let [one, three] = [1, 3].map(|threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| compute(&call, &given))
        });
        assert_same_bits(&one, &three, &[0], &what);
        assert_ratios(
            &call.ratios(&Vec::from_iter(&given), &one).unwrap(),
            one["status"].typed().unwrap(),
            &what,
        );
    }
}

#[test]
fn a_failed_pivot_in_any_block_leaves_the_factor_before_it() {
    let (n, cpu) = (300, Context::cpu());
    let a = call("cholesky").samples(Dtype::F64, 1, [n, n, 0]).unwrap().remove(0);
    let whole = compute(&call("cholesky"), std::slice::from_ref(&a));
    for k in [0, 5, 127, 128, 202, 299] {
        let corrupted = changed(a.typed::<f64>().unwrap(), |a| a[k * n + k] = -1.0);
        let found = cpu.cholesky(&corrupted, manymat::Triangle::Lower).unwrap();
        assert_eq!(read(found.status()).data(), [k as i32 + 1]);
        let expected = changed(whole["l"].typed::<f64>().unwrap(), |l| l[k * n..].fill(0.0));
        assert_close(read(found.factor()).data(), expected.data(), 1e-12, "the leading rows");
    }
}

#[test]
fn arrays_and_tensors_share_their_elements() {
    let a = random::<f32>(&[100, 2, 2], 1);
    for context in [Context::cpu(), Context::auto()] {
        assert_eq!(read(&context.upload(&a).unwrap()).data().as_ptr(), a.data().as_ptr());
        let inverses = context.inverse(&a).unwrap().matrices;
        let (first, second) = (read(&inverses), read(&inverses));
        assert_eq!(first.data().as_ptr(), second.data().as_ptr());
        let mut taken = first.into_data();
        taken.fill(0.0);
        assert!(read(&inverses) == second && second.data() != taken);
    }
}

#[test]
fn a_multiplier_that_underflows_is_not_lost() {
    let (cpu, a) = (Context::cpu(), array::<f32>(&[2, 2], [1e14, 1e37, 1e-33, 1e-11]));
    assert_close(&wide(&read(&cpu.determinant(&a).unwrap().value)), &[-9000.0], 0.01, "det");
    let x = wide(&read(&cpu.solve(&a, &array::<f32>(&[2, 1], [2e37, 1.1e-10])).unwrap().matrices));
    assert_close(&[x[0] / 1e23, x[1]], &[1.0, 1.0], 1e-5, "x");
}

#[test]
fn a_tall_matrix_keeps_its_nearly_dependent_columns() {
    let (m, n, step) = (3000, 70, 1e-5);
    let entries = wide(&random::<f32>(&[m, n], 1));
    let entry =
        |at: usize| if at % n == 1 { entries[at - 1] + step * entries[at] } else { entries[at] };
    let a = array::<f32>(&[m, n], (0..m * n).map(entry));
    let least = wide(&read(&checked_svd(&Context::cpu(), &a).values))[n - 1];
    // The difference of the two columns has the length step·√(m/3).
    assert_close(&[least / (step * (m as f64 / 6.0).sqrt())], &[1.0], 0.1, "the least value");
}
