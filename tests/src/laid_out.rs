//! Whole calls on matrices with strides, and memory for the plans of CUDA and HIP.

#![allow(unsafe_code)]

use std::sync::Arc;

use manymat::cross_check::{Contender, CrossCheck};
use manymat::gpu::Layout;
use manymat::registry::{Call, Results};
use manymat::{AnyArray, Array, Context, Dtype, for_element, with_array};
use manymat_vendor::exec::objects::{Memory, Stream};
use manymat_vendor::exec::staging::Staging;
use manymat_vendor::{Device, Plan};

/// A call whose matrices lie in padded columns, from an odd element on, with the members in reverse.
pub struct LaidOutCall {
    /// The routine.
    pub call: Call<'static>,
    /// Those of its inputs and its results.
    pub layouts: Vec<(&'static str, Layout)>,
    /// What the memory of each input and result holds. Every bit is set but in the inputs' entries.
    pub arrays: Vec<(&'static str, Vec<u8>)>,
    inputs: Vec<AnyArray>,
    results: Vec<(Dtype, Vec<usize>)>,
}

/// The layout of an array, and the element at which each entry lies.
fn place(shape: &[usize]) -> (Layout, Vec<usize>) {
    let [batch, rows, cols] = [0, 1, 2].map(|axis| shape.get(axis).map_or(1, |&len| len));
    let member = (rows + 1) * cols + 2;
    let offset = 3 + batch.saturating_sub(1) * member;
    let layout = Layout::new(batch, rows, cols)
        .strides(-(member as isize), 1, rows as isize + 1)
        .offset(offset);
    let at = |entry: usize| {
        offset - entry / (rows * cols) * member + entry / cols % rows + entry % cols * (rows + 1)
    };
    (layout, (0..batch * rows * cols).map(at).collect())
}

impl LaidOutCall {
    /// On these batches of one dimension.
    pub fn new(call: &Call<'static>, inputs: Vec<AnyArray>) -> Self {
        let shapes = Vec::from_iter(inputs.iter().map(AnyArray::shape));
        let results = call.shapes(inputs[0].dtype(), &shapes).unwrap();
        let given = call.info().inputs.iter().zip(&inputs).map(|(input, array)| {
            (
                input.name,
                array.dtype(),
                array.shape(),
                with_array!(array, array => bytemuck::cast_slice(array.data())),
            )
        });
        let made = results.iter().map(|(name, (dtype, shape))| (name, *dtype, &shape[..], &[][..]));
        let (mut layouts, mut arrays) = (Vec::new(), Vec::new());
        for (name, dtype, shape, entries) in given.chain(made) {
            let ((layout, places), size) = (place(shape), dtype.size());
            let mut bytes = vec![0xff_u8; places.iter().max().map_or(0, |last| last + 1) * size];
            entries
                .chunks(size)
                .zip(places)
                .for_each(|(entry, at)| bytes[at * size..][..size].copy_from_slice(entry));
            layouts.push((name, layout));
            arrays.push((name, bytes));
        }
        Self { call: call.clone(), layouts, arrays, inputs, results: results.into_values() }
    }

    /// On a few small matrices; with one A for all; with no members; and with each side empty in turn.
    pub fn all(call: &Call<'static>) -> Vec<Self> {
        let samples = |dtype, batch, shape| call.samples(dtype, batch, shape).unwrap();
        let mut all = vec![samples(Dtype::C64, 3, [3, 2, 2]), samples(Dtype::F32, 0, [3, 2, 2])];
        all.extend([[0, 2, 1], [2, 0, 1], [2, 2, 0]].map(|shape| samples(Dtype::F32, 2, shape)));
        if let [_, others @ ..] = &samples(Dtype::F64, 3, [3, 2, 2])[..]
            && !others.is_empty()
        {
            all.push([&samples(Dtype::F64, 1, [3, 2, 2])[..1], others].concat());
        }
        all.into_iter().map(|inputs| Self::new(call, inputs)).collect()
    }

    /// The call's type.
    pub fn dtype(&self) -> Dtype {
        self.inputs[0].dtype()
    }

    /// Asserts of what the memory holds after a run that the results agree with the CPU's, and that nothing else
    /// has changed.
    #[track_caller]
    pub fn assert_results(&self, mut found: Vec<Vec<u8>>) {
        let (call, mut results) = (&self.call, Results::from_iter([]));
        let outputs = found.iter_mut().zip(&self.arrays).skip(self.inputs.len());
        for ((bytes, (name, _)), (dtype, shape)) in outputs.zip(&self.results) {
            let size = dtype.size();
            let take = |at: usize| {
                Vec::from_iter(bytes.splice(at * size..(at + 1) * size, vec![0xff; size]))
            };
            let entries = Vec::from_iter(place(shape).1.into_iter().flat_map(take));
            results.insert(name, for_element!(dtype, T => Array::<T>::new(shape.clone(), bytemuck::pod_collect_to_vec(&entries)).unwrap().into()));
        }
        assert!(
            found.iter().eq(self.arrays.iter().map(|(_, bytes)| bytes)),
            "{call} wrote elsewhere"
        );
        let (inputs, cpu) = (Vec::from_iter(&self.inputs), Context::cpu());
        let mut all = call.compute_all(&cpu, &inputs).unwrap();
        if inputs.iter().any(|input| input.shape().contains(&0)) {
            return results
                .iter()
                .for_each(|(name, array)| assert_eq!(*array, all[name], "{call}: {name}"));
        }
        results.into_iter().for_each(|(name, array)| all.insert(name, array));
        let report =
            CrossCheck::new().call(call, &inputs, Contender::given("plan", &all), &cpu).unwrap();
        assert!(report.passed(), "{call}: {report}");
    }
}

/// A stream of a device, with memory for each array of a plan and for its workspace.
pub struct Memories {
    /// The stream.
    pub stream: Arc<Stream>,
    staging: Staging,
    arrays: Vec<(&'static str, Memory)>,
    /// The workspace.
    pub workspace: Memory,
}

impl Memories {
    /// The arrays hold these bytes, and the workspace has every bit set.
    pub fn new(device: &Device, plan: &Plan, arrays: &[(&'static str, Vec<u8>)]) -> Self {
        let stream = device.stream().unwrap();
        let (staging, workspace) =
            (Staging::new(&stream), Memory::new(&stream, plan.workspace_bytes()).unwrap());
        workspace.poison().unwrap();
        let upload = |(name, bytes): &(&'static str, Vec<u8>)| {
            assert!(
                plan.arrays().any(|own| own.0 == *name && own.1 <= bytes.len() as u64),
                "{name}"
            );
            let memory = Memory::new(&stream, bytes.len() as u64).unwrap();
            staging.write(&memory, bytes).unwrap();
            (*name, memory)
        };
        Self { arrays: arrays.iter().map(upload).collect(), stream, staging, workspace }
    }

    /// The arrays' addresses.
    pub fn addresses(&self) -> Vec<(&'static str, u64)> {
        self.arrays.iter().map(|(name, memory)| (*name, memory.address())).collect()
    }

    /// Queues the plan that they were made for.
    pub fn run(&self, plan: &Plan) -> manymat::Result<()> {
        // SAFETY: the memory has the plan's sizes, and waits for the stream when it is dropped.
        unsafe { plan.run(self.stream.0.raw, &self.addresses(), self.workspace.address()) }
    }

    /// What the arrays hold.
    pub fn read(&self) -> Vec<Vec<u8>> {
        let read = |(_, memory): &(_, Memory)| {
            let mut bytes = vec![0; memory.bytes as usize];
            pollster::block_on(self.staging.read(memory, &mut bytes)).unwrap();
            bytes
        };
        self.arrays.iter().map(read).collect()
    }
}
