//! Assertions about any call of the registry.

use manymat::backend::{Broadcast, broadcast};
use manymat::cross_check::{Contender, CrossCheck};
use manymat::registry::{Call, Results};
use manymat::{AnyArray, Array, Context, Dtype, Scalar};

/// Asserts that a call passes the cross-check against the CPU, and gives its results.
#[track_caller]
pub fn assert_agrees<T: Scalar>(context: &Context, call: &Call, inputs: &[&Array<T>]) -> Results {
    let inputs = Vec::from_iter(inputs.iter().map(|&input| AnyArray::from(input.clone())));
    let (inputs, what) = (
        Vec::from_iter(&inputs),
        format!("{context:?}: {call} of {} {:?}", T::DTYPE, inputs[0].shape()),
    );
    let results = call.compute_all(context, &inputs).unwrap_or_else(|why| panic!("{what}: {why}"));
    let report = CrossCheck::new()
        .call(call, &inputs, Contender::given(context.backend(), &results), &Context::cpu())
        .unwrap();
    assert!(report.passed() && report.compared > 0, "{what}: {report}");
    results
}

/// Asserts that inputs with these batch shapes, of which the last serves any further ones, give what their copies for
/// each member give: as tensors, and from host memory.
#[track_caller]
pub fn assert_broadcasts(context: &Context, call: &Call, dims: [&[usize]; 3], shape: [usize; 3]) {
    let own_dims = Vec::from_iter((0..call.info().inputs.len()).map(|at| dims[at.min(2)]));
    let all = own_dims.iter().fold(Vec::new(), |all, own| broadcast(&all, own).unwrap());
    let (mut inputs, mut copies) = (Vec::new(), Vec::<AnyArray>::new());
    for (at, own) in own_dims.into_iter().enumerate() {
        let sample = call.samples(Dtype::F32, own.iter().product(), shape).unwrap().swap_remove(at);
        let (sample, broadcast) = (sample.typed::<f32>().unwrap(), Broadcast::new(own, &all));
        let member = &sample.shape()[1..];
        let mut entries = vec![0.0; broadcast.batch() * member[0] * member[1]];
        broadcast.gather(sample.data(), 0, &mut entries);
        copies.push(Array::new([&all, member].concat(), entries).unwrap().into());
        inputs.push(AnyArray::from(
            Array::new([own, member].concat(), sample.data().to_vec()).unwrap(),
        ));
    }
    for compute in [Call::compute_whole, Call::compute] {
        let results = compute(call, context, &Vec::from_iter(&inputs)).unwrap();
        for given in [&copies, &inputs] {
            let report = CrossCheck::new()
                .call(
                    call,
                    &Vec::from_iter(given),
                    Contender::given("broadcast", &results),
                    &Context::cpu(),
                )
                .unwrap();
            assert!(
                report.passed() && report.compared == all.iter().product(),
                "{context:?}: {call} of {dims:?}: {report}"
            );
        }
    }
}
