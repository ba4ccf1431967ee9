//! Runs every template on the real driver at forced workgroup sizes, up to 1,024 lanes. A compiler
//! that moves an access across a barrier shows only so: the race checker sees the source alone.

mod calls;
mod condensed;
mod solvers;
mod sparse;
mod subjects;
mod tuned;

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use manymat::exec::Executor;
use manymat::wgpu::naga;
use manymat::{Dtype, Gpu};
use manymat_shaders::{Kernel, SOURCES, Target};
use manymat_tests::{abridged, devices, wanted};
use subjects::{Load, Subject};
use tuned::Tuned;

/// Workgroups stop here even where a device has larger ones.
const MOST_LANES: u32 = 1024;

/// Templates, each with the lanes of a workgroup.
type Sizes = BTreeSet<(&'static str, u32)>;

/// One subject at one size.
struct Job<'a> {
    subject: &'a Subject,
    knobs: BTreeMap<String, u32>,
    expected: Sizes,
}

#[test]
fn some_sizes_of_every_template() {
    // A large kernel takes long to compile, so it runs at one size.
    let sizes = |subject: &Subject| match subject.large {
        true => vec![MOST_LANES],
        false => vec![1, 32, 100, 256, 544, MOST_LANES],
    };
    sweep(sizes, Load { groups: 3, values: 100_000, runs: 2 });
}

/// `SWEEP_STEP=1` leaves out no size at all, and takes up to 32 times as long.
#[test]
#[ignore = "hundreds of kernels on large batches: for a real GPU"]
fn all_sizes_on_large_batches() {
    let step = std::env::var("SWEEP_STEP").map_or(32, |step| {
        step.parse().ok().filter(|&step| step > 0).expect("SWEEP_STEP must be a positive number")
    });
    let sizes = |_: &Subject| (1..=MOST_LANES).rev().step_by(step).chain([1, 33, 513]).collect();
    sweep(sizes, Load { groups: 300, values: 1 << 20, runs: 4 });
}

fn sweep(sizes: impl Fn(&Subject) -> Vec<u32>, load: Load) {
    assert!(wanted("wgsl") || !devices().is_empty(), "no executor is wanted, so nothing is tested");
    if wanted("wgsl") {
        // lavapipe compiles a device's kernels on one thread, so each worker has its own.
        sweep_on(&|| Arc::new(Gpu::new_blocking().unwrap().poisoned().executor()), &sizes, load);
    }
    for device in devices() {
        sweep_on(&|| Arc::new(device.executor().unwrap()), &sizes, load);
    }
}

/// Asks for each subject's `sizes`. A kernel takes the largest that it can, up to the one asked for.
fn sweep_on(
    open: &(dyn Fn() -> Arc<dyn Executor> + Sync),
    sizes: impl Fn(&Subject) -> Vec<u32>,
    load: Load,
) {
    let first = open();
    let (device, has_f64) =
        (format!("{} through {}", first.device(), first.name()), first.limits().has_f64);
    let Target { lanes, workgroup_bytes, .. } = first.limits().target;
    let (subjects, mut jobs) = (subjects::all(), Vec::new());
    // Without f64 a device never gets the f64 kernels, and likewise with subgroups.
    let has_subgroups = first.limits().target.knobs.get("subgroups") == Some(&1);
    let can_run = |subject: &&Subject| {
        (has_f64 || subject.dtype.real() != Dtype::F64)
            && (has_subgroups || !subject.knobs.contains(&("subgroups", 1)))
    };
    for subject in subjects.iter().filter(can_run) {
        let mut taken = BTreeSet::new();
        for size in sizes(subject) {
            let knobs = ["size", "carry", "search"].map(|name| (name, size)).into_iter();
            let knobs = knobs
                .chain(subject.knobs.iter().copied())
                .map(|(name, value)| (name.into(), value));
            let target = Target { lanes, workgroup_bytes, knobs: knobs.collect() };
            let expected: Sizes = (subject.kernels)(&target)
                .iter()
                .map(|kernel| (kernel.name(), kernel.size()))
                .collect();
            if taken.insert(expected.clone()) {
                jobs.push(Job { subject, knobs: target.knobs, expected });
            }
        }
    }

    // With six sizes a subject, every fifth job takes the subjects at different ones.
    let taken = abridged(&jobs, if first.name() == "wgpu" { 5 } else { 1 });
    println!("{} of {} jobs on {device}, f64: {has_f64}", taken.len(), jobs.len());
    let (queue, failed) = (Mutex::new(taken.iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    let work = || {
        let executor = open();
        for job in std::iter::from_fn(next) {
            if catch_unwind(AssertUnwindSafe(|| job.run(&executor, load))).is_err() {
                failed.lock().unwrap().push(format!("{} at {:?}", job.subject.name, job.expected));
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(
        failed.is_empty(),
        "{} of {} failed on {device}: {failed:#?}",
        failed.len(),
        taken.len(),
    );

    let used: Sizes = jobs.iter().flat_map(|job| job.expected.clone()).collect();
    let mut lacking = Vec::<&str>::new();
    for (template, _) in SOURCES.iter().filter(|(name, _)| !name.starts_with("shared/")) {
        let sizes: Vec<u32> =
            used.iter().filter(|(name, _)| name == template).map(|&(_, size)| size).collect();
        println!("{template}: {sizes:?}");
        // These have the size of their matrix, and need subgroups.
        if template.ends_with("_rows.wgsl") {
            lacking.extend((has_subgroups && sizes.is_empty()).then_some(*template));
            continue;
        }
        // Those for large matrices mostly have a size of their own, which their tiles decide.
        if template.starts_with("blocked/") {
            lacking.extend(sizes.is_empty().then_some(*template));
            continue;
        }
        // A template's leanest subject takes this many bytes a lane, in whole members.
        let bytes = match *template {
            "qr_strips.wgsl" => 43,
            "cholesky.wgsl" | "lu.wgsl" => 64,
            "tridiagonal.wgsl" | "eigh.wgsl" | "bidiagonal.wgsl" | "svd_serial.wgsl" => 64,
            "svd.wgsl" => 96,
            "qr_iteration.wgsl" => 130,
            "reduce_neighbourhoods.wgsl" => 104,
            "polar.wgsl" | "pinv.wgsl" | "expm_serial.wgsl" => 64,
            "expm.wgsl" => 210,
            "eigh_generalized.wgsl" | "hermitian_function.wgsl" | "kabsch.wgsl" => 160,
            _ => 32,
        };
        let within_reach = MOST_LANES.min(lanes).min(workgroup_bytes / bytes) - 32;
        lacking
            .extend((sizes.len() < 4 || sizes.last() < Some(&within_reach)).then_some(*template));
    }
    assert!(lacking.is_empty(), "these need a subject: {lacking:?}");
}

impl Job<'_> {
    /// Also asserts that the source which the device got has the forced size.
    fn run(&self, executor: &Arc<dyn Executor>, load: Load) {
        let tuned = Tuned::new(executor, self.knobs.clone());
        let largest = self.expected.iter().map(|&(_, size)| size as usize).max().unwrap();
        (self.subject.run)(&tuned, load, largest);
        let declared = |kernel: &Kernel| {
            let module = naga::front::wgsl::parse_str(&kernel.render()).unwrap();
            (kernel.name(), module.entry_points[0].workgroup_size.iter().product())
        };
        assert_eq!(tuned.dispatched().iter().map(declared).collect::<Sizes>(), self.expected);
    }
}
