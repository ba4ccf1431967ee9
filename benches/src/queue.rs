//! The `queue/` cases: the host's time to queue one call on arrays that are on the device.

use std::time::Instant;

use manymat::Context;
use manymat::gpu::Layout;
use manymat_vendor::exec::objects::Memory;
use manymat_vendor::{Backends, Executor};

use crate::Result;
use crate::compare::Row;
use crate::host::Case;
use crate::rig::median;

/// The median of calls in rounds that are short enough for the device's queue. `wait` follows each round.
fn time<R>(call: impl Fn() -> manymat::Result<R>, wait: impl Fn(R) -> Result<()>) -> Result<f64> {
    const CALLS: u32 = 100;
    let round = |_| {
        let start = Instant::now();
        (1..CALLS).try_for_each(|_| call().map(drop))?;
        let (last, time) = (call()?, start.elapsed());
        wait(last).map(|()| time / CALLS)
    };
    Ok(median((0..50).map(round).collect::<Result<_>>()?))
}

/// Times the host layer. On CUDA and HIP its peer is the device layer.
pub fn measure(name: &str, case: &Case, context: &Context) -> Result<Row> {
    case.check(context)?;
    let inputs = case.inputs.iter().map(|input| context.upload_any(input));
    let inputs = inputs.collect::<manymat::Result<Vec<_>>>()?;
    let ours = time(
        || case.call.run(context, &Vec::from_iter(&inputs)),
        |results| Ok(pollster::block_on(results["status"].read()).map(drop)?),
    )?;
    let executor: Executor = context.executor().expect("it runs kernels").parse()?;
    let peer = (executor != Executor::Wgpu).then(|| time_plan(case, executor)).transpose()?;
    let peer_name = peer.map_or("", |_| "Plan::run").into();
    Ok(Row { case: name.into(), ours, peer_name, peer, copy: None })
}

fn time_plan(case: &Case, executor: Executor) -> Result<f64> {
    let device = Backends::new().devices(executor)?.remove(0)?;
    let layouts = case.call.info().inputs.iter().zip(&case.inputs).map(|(input, array)| {
        (input.name, Layout::new(array.shape()[0], array.shape()[1], array.shape()[2]))
    });
    let plan = device.plan(&case.call, case.inputs[0].dtype(), &Vec::from_iter(layouts))?;
    let stream = device.stream()?;
    let sizes = plan.arrays().map(|(_, bytes)| bytes).chain([plan.workspace_bytes()]);
    let memory =
        sizes.map(|bytes| Memory::new(&stream, bytes)).collect::<manymat::Result<Vec<_>>>()?;
    memory.iter().try_for_each(Memory::poison)?;
    let arrays =
        Vec::from_iter(plan.arrays().zip(&memory).map(|((name, _), own)| (name, own.address())));
    #[expect(unsafe_code)]
    // SAFETY: the memory has those sizes, and waits for the stream when it is dropped.
    let run = || unsafe { plan.run(stream.0.raw, &arrays, memory[arrays.len()].address()) };
    time(run, |()| Ok(stream.wait()?))
}
