//! Cases for every routine on matrices that the registry has, with each of its options, in registers and
//! in blocks; and as one program, on matrices with strides.

use manymat::cross_check::CrossCheck;
use manymat::{Context, Dtype, routines};
use manymat_tests::LaidOutCall;

use crate::device::Buffer;
use crate::emulator::{Case, TARGETS, target};

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for call in routines::dense().flat_map(|routine| routine.variants()) {
        for (dtype, shape, knobs) in [
            (Dtype::F32, [3, 2, 1], &[][..]),
            (Dtype::C64, [5, 9, 2], &[]),
            (Dtype::F64, [10, 6, 3], &[("side", 0)]),
        ] {
            let (name, call) = (format!("{call} of {dtype} {shape:?}"), call.clone());
            cases.push(Case::new(name, target(TARGETS[1], knobs), move |device| {
                let inputs = call.samples(dtype, 3, shape).unwrap();
                let report = CrossCheck::new().call(
                    &call,
                    &Vec::from_iter(&inputs),
                    &device.context(),
                    &Context::cpu(),
                );
                assert!(report.as_ref().is_ok_and(|report| report.passed()), "{report:?}");
            }));
        }
        let name = format!("{call} as one program");
        cases.push(Case::new(name, target(TARGETS[1], &[]), move |device| {
            for case in LaidOutCall::all(&call) {
                let program = call.program(&device.limits, case.dtype(), &case.layouts).unwrap();
                let words = |bytes: &[u8]| Buffer::of::<u32>(&bytemuck::pod_collect_to_vec(bytes));
                let buffers = Vec::from_iter(case.arrays.iter().map(|(_, bytes)| words(bytes)));
                device.load(program).run(&Vec::from_iter(&buffers));
                case.assert_results(
                    buffers
                        .iter()
                        .map(|buffer| bytemuck::pod_collect_to_vec(&buffer.read::<u32>()))
                        .collect(),
                );
            }
        }));
    }
    cases
}
