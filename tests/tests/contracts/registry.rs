//! What holds for every routine of the registry.

use manymat::cross_check::CrossCheck;
use manymat::registry::{Call, Routine};
use manymat::{AnyArray, Array, Context, Dtype, ErrorKind, Segments, routines};
use manymat_tests::*;

use crate::solvers::with_backends;

fn dense_calls() -> impl Iterator<Item = Call<'static>> {
    routines::dense().flat_map(Routine::variants)
}

fn calls_on(context: &Context) -> impl Iterator<Item = Call<'static>> {
    dense_calls().filter(|call| has(context, call))
}

#[test]
fn a_back_end_refuses_the_routines_that_it_lacks() {
    for (context, call) in with_backends(&Vec::from_iter(dense_calls())) {
        let inputs = call.samples(Dtype::F32, 7, [5, 3, 2]).unwrap();
        let refusal = call.compute(&context, &Vec::from_iter(&inputs)).err();
        let expected = (!has(&context, call)).then_some(ErrorKind::Unsupported);
        assert_eq!(refusal.map(|why| why.kind()), expected, "{context:?}: {call}");
    }
}

#[test]
fn every_call_gives_what_it_declares_and_agrees_with_the_cpu() {
    for (at, call) in dense_calls().enumerate() {
        let real = backends().into_iter().map(|context| (context, Dtype::F32, [5, 3, 2]));
        let complex =
            backends_for(at, 3).into_iter().map(|context| (context, Dtype::C128, [2, 3, 1]));
        for (context, dtype, shape) in
            real.chain(complex).filter(|(context, ..)| has(context, &call))
        {
            let what = format!("{context:?}: {call} of {dtype} {shape:?}");
            let inputs = call.samples(dtype, 7, shape).unwrap();
            let dtype = inputs[0].dtype();
            let (inputs, shapes) =
                (Vec::from_iter(&inputs), Vec::from_iter(inputs.iter().map(AnyArray::shape)));
            let results =
                call.compute(&context, &inputs).unwrap_or_else(|why| panic!("{what}: {why}"));
            let found =
                results.iter().map(|(name, array)| (name, (array.dtype(), array.shape().to_vec())));
            assert_eq!(call.shapes(dtype, &shapes).unwrap(), found.collect(), "{what}");
            for result in call.results() {
                let (array, rank) = (&results[result.name], result.shape.split(',').count());
                assert_eq!(
                    (array.dtype(), array.shape().len()),
                    (result.entries.of(dtype), rank),
                    "{what}: {}",
                    result.name
                );
            }
            let report = CrossCheck::new().call(&call, &inputs, &context, &Context::cpu()).unwrap();
            assert!(report.passed() && report.compared == 7, "{what}: {report}");
        }
    }
}

#[test]
fn every_call_takes_empty_batches_and_matrices() {
    for (context, call) in
        backends().iter().flat_map(|context| calls_on(context).map(move |call| (context, call)))
    {
        for (batch, shape) in [(0, [5, 3, 2]), (2, [0, 0, 1]), (2, [2, 0, 0])] {
            let inputs = call.samples(Dtype::F32, batch, shape).unwrap();
            let results = call
                .compute(context, &Vec::from_iter(&inputs))
                .unwrap_or_else(|why| panic!("{context:?}: {call} of {shape:?}: {why}"));
            assert_eq!(
                results["status"].typed::<i32>().unwrap().data(),
                vec![0; batch],
                "{context:?}: {call} of {shape:?}"
            );
        }
    }
}

#[test]
fn a_call_that_is_wrong_says_why() {
    let cpu = Context::cpu();
    let [single, double]: [AnyArray; 2] =
        [random::<f32>(&[2, 2], 1).into(), random::<f64>(&[2, 2], 1).into()];
    let integers = Array::new([1, 1], vec![1]).unwrap().into();
    let reduce = routines::find("reduce").unwrap().call();
    for (error, cause) in [
        (routines::find("qz").unwrap_err(), "there is no routine qz; there are qr, "),
        (call("qr").with("upper", true).unwrap_err(), "qr has no option upper"),
        (call("qr").with("mode", "raw").unwrap_err(), "takes one of reduced, complete, r, not raw"),
        (call("eigh").with("tol", true).unwrap_err(), "takes a number, not true"),
        (call("solve").compute(&cpu, &[&single]).unwrap_err(), "takes 2 arrays, not 1"),
        (call("solve").compute(&cpu, &[&single, &double]).unwrap_err(), "arrays of one type"),
        (call("lu").compute(&cpu, &[&integers]).unwrap_err(), "takes floats, not i32"),
        (call("reduce op=sum").compute(&cpu, &[&single]).unwrap_err(), "needs segments"),
        (
            reduce.with_segments(Segments::fixed(1)).compute(&cpu, &[&single]).unwrap_err(),
            "needs the option op",
        ),
        (call("spmm").compute(&cpu, &[&single, &single]).unwrap_err(), "needs a pattern"),
    ] {
        assert!(error.kind() == ErrorKind::Input && error.to_string().contains(cause), "{error}");
    }
}
