//! Runs cases with the checker in the device's place, and notes what it sees.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use manymat::plan::Limits;
use manymat_racecheck::{Dispatch, Finding, Kind, Options, Shader};
use manymat_shaders::{Kernel, SUBGROUP, Scalar, Target};

use crate::device::Device;
use crate::origins::{Origin, Traced};
use crate::translated::Sample;

/// Lanes and bytes of workgroup memory: NVIDIA's under Vulkan, WebGPU's default, the least that
/// the library takes, lavapipe's and Apple's, and AMD's. No case depends on the adapter's own.
pub const TARGETS: [(u32, u32); 5] =
    [(1024, 49_152), (256, 16_384), (128, 16_384), (1024, 32_768), (1024, 65_536)];

pub const CUDA: &[(&str, u32)] = &[("cuda", 1), ("subgroups", 1)];

/// NVIDIA's under Vulkan, on a device that has asked for them.
pub const SUBGROUPS: &[(&str, u32)] = &[("subgroups", 1)];

pub const SCALARS: [Scalar; 4] = [Scalar::F32, Scalar::F64, Scalar::C64, Scalar::C128];

/// Evaluates an expression in which `T` is the type of one of those.
#[macro_export]
macro_rules! typed {
    ($scalar:expr, $call:expr) => {
        $crate::typed!($scalar, $call, F32 f32, F64 f64, C64 manymat_tests::C64, C128 manymat_tests::C128)
    };
    ($scalar:expr, $call:expr, $($name:ident $type:ty),*) => {
        match $scalar {
            $(manymat_shaders::Scalar::$name => {
                type T = $type;
                $call
            })*
            other => panic!("no dense kernel takes {other:?}"),
        }
    };
}

/// The answers of the tuning table that count as distinct.
pub trait Answer {
    /// The tuning, without the size of the workgroup.
    fn rough_answer(&self) -> String;
    /// Workgroups are shared out alike for real and complex entries, so their sizes count only once.
    fn answer(&self) -> String;
}

impl Answer for Kernel {
    fn rough_answer(&self) -> String {
        let is_size = |part: &str| part.starts_with("size") || part.starts_with("members");
        Vec::from_iter(self.tuning().split(", ").filter(|part| !is_size(part))).join(", ")
    }

    fn answer(&self) -> String {
        if self.is_complex() { self.rough_answer() } else { self.tuning() }
    }
}

pub fn target((lanes, workgroup_bytes): (u32, u32), knobs: &[(&str, u32)]) -> Target {
    let knobs = knobs.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    Target { lanes, workgroup_bytes, knobs }
}

/// Those five, the first again with subgroups, and last CUDA's.
pub fn all_targets() -> Vec<Target> {
    TARGETS
        .iter()
        .map(|&limits| target(limits, &[]))
        .chain([SUBGROUPS, CUDA].map(|knobs| target(TARGETS[0], knobs)))
        .collect()
}

/// Some calls of the library, which assert their own results.
pub struct Case {
    name: String,
    limits: Limits,
    calls: Box<dyn Fn(&Device) + Send + Sync>,
}

impl Case {
    /// Within WebGPU's default limits on buffers and launches.
    pub fn new(
        name: String,
        target: Target,
        calls: impl Fn(&Device) + Send + Sync + 'static,
    ) -> Self {
        let name = format!("{name} for {target:?}");
        let limits = Limits {
            target,
            has_f64: true,
            binding_bytes: 128 << 20,
            alignment: 256,
            groups: 65_535,
            budget: 1 << 32,
        };
        Self { name, limits, calls: Box::new(calls) }
    }

    /// Within limits that cut small data into many windows and launches.
    pub fn cramped(name: String, calls: impl Fn(&Device) + Send + Sync + 'static) -> Self {
        Self::new(name, target(TARGETS[1], &[("software", 1)]), calls).within_tiny_limits()
    }

    pub fn within_tiny_limits(self) -> Self {
        let limits = Limits { binding_bytes: 20_000, groups: 5, ..self.limits };
        Self { name: format!("{} within tiny limits", self.name), limits, ..self }
    }
}

#[derive(Default)]
pub struct Seen {
    pub cases: usize,
    pub kernels: usize,
    pub dispatches: usize,
    pub failed_cases: Vec<String>,
    /// One for each kind and place in the templates.
    pub findings: BTreeMap<(Kind, Vec<Origin>), String>,
    pub tunings: BTreeSet<String>,
    /// The templates' lines that were in some kernel, those of them that hold something to check,
    /// and those of these that some lane ran.
    pub rendered: BTreeSet<Origin>,
    pub checked: BTreeSet<Origin>,
    pub run: BTreeSet<Origin>,
    /// Each barrier in each template that has or calls it, with the first objection to its removal.
    pub barriers: BTreeMap<(&'static str, Origin), Option<String>>,
    /// For each template, with entries of 4 bytes and with wider ones, a dispatch that is worth repeating in C++.
    pub samples: BTreeMap<(&'static str, bool), Sample>,
}

/// Runs the cases on all cores.
pub fn run(cases: Vec<Case>) -> Seen {
    let seen = Arc::new(Mutex::new(Seen { cases: cases.len(), ..Seen::default() }));
    let queue = Mutex::new(cases.into_iter());
    let next = || lock(&queue).next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                let emulator =
                    Emulator { case: String::new(), seen: seen.clone(), kernels: HashMap::new() };
                let emulator = Arc::new(Mutex::new(emulator));
                std::iter::from_fn(next).for_each(|case| run_case(case, &emulator, &seen));
            });
        }
    });
    std::mem::take(&mut lock(&seen))
}

fn run_case(
    Case { name, limits, calls }: Case,
    emulator: &Arc<Mutex<Emulator>>,
    seen: &Mutex<Seen>,
) {
    lock(emulator).case.clone_from(&name);
    // Only the kernels in blocks serve many shapes.
    lock(emulator).kernels.retain(|kernel, _| kernel.name().starts_with("blocked/"));
    let device = Device { limits, emulator: emulator.clone() };
    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| calls(&device))) {
        let why = panic.downcast_ref::<String>().map_or("see above", String::as_str);
        lock(seen).failed_cases.push(format!("{name}: {why}"));
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Checks the launches of one case after another.
pub struct Emulator {
    case: String,
    seen: Arc<Mutex<Seen>>,
    kernels: HashMap<Kernel, Compiled>,
}

struct Compiled {
    traced: Traced,
    shader: Shader,
    /// The lines that have run.
    run: BTreeSet<u32>,
    /// Its barriers, each with the kernel that lacks it once that has been needed.
    mutants: BTreeMap<Origin, Option<Shader>>,
}

impl Compiled {
    fn new(kernel: &Kernel, seen: &Mutex<Seen>) -> Self {
        let traced = Traced::new(kernel);
        let shader = Shader::new(&traced.source).unwrap_or_else(|why| panic!("{kernel:?}: {why}"));
        let rendered = traced.all();
        // These leave out what stands in a function that `main` never calls.
        let checked: Vec<Origin> =
            shader.checked_lines().into_iter().flat_map(|line| traced.of(line)).copied().collect();
        let barriers = checked.iter().copied().filter(Origin::is_barrier);
        let mutants: BTreeMap<_, _> = barriers.map(|barrier| (barrier, None)).collect();
        let mut seen = lock(seen);
        seen.kernels += 1;
        seen.tunings.insert(kernel.answer());
        seen.checked.extend(checked);
        seen.rendered.extend(rendered);
        for &barrier in mutants.keys() {
            seen.barriers.entry((kernel.name(), barrier)).or_default();
        }
        Self { traced, shader, run: BTreeSet::new(), mutants }
    }
}

impl Emulator {
    pub fn launch(&mut self, kernel: &Kernel, dispatch: &mut Dispatch) {
        let Self { case, seen, kernels } = self;
        let Compiled { traced, shader, run, mutants } =
            kernels.entry(kernel.clone()).or_insert_with(|| Compiled::new(kernel, seen));
        // The library promises that runs repeat.
        let options =
            Options { repeatable: true, subgroup_size: Some(SUBGROUP), ..Options::default() };

        // The largest Jacobi kernels take more steps than the default allows.
        let (before, patient) = (dispatch.clone(), Options { steps: 8 * options.steps, ..options });
        let report = shader.check(dispatch, &patient).unwrap_or_else(|why| panic!("{why}"));
        let mut notes = lock(seen);
        notes.dispatches += 1;
        Sample::offer(
            &mut notes.samples,
            kernel,
            [&before, dispatch],
            report.lines_run.len(),
            traced.source.len(),
        );
        let new_lines = report.lines_run.iter().filter(|&&line| run.insert(line));
        notes.run.extend(new_lines.flat_map(|&line| traced.of(line)));
        for finding in &report.findings {
            let (origins, text) = explain(finding, traced);
            let entry = notes.findings.entry((finding.kind, origins));
            entry.or_insert_with(|| format!("{case}, {}: {text}", kernel.name()));
        }
        drop(notes);

        // Only against a clean run is a mutant's finding the removal's doing.
        for (&barrier, mutant) in mutants.iter_mut().filter(|_| report.findings.is_empty()) {
            let key = (kernel.name(), barrier);
            if lock(seen).barriers[&key].is_none() {
                let mutant =
                    mutant.get_or_insert_with(|| Shader::new(&traced.without(barrier)).unwrap());
                let outcome = mutant.check(&mut before.clone(), &options);
                let findings = outcome.map_or_else(|why| why.findings, |report| report.findings);
                if let Some(finding) = findings.into_iter().next() {
                    lock(seen).barriers.insert(key, Some(finding.summary));
                }
            }
        }
    }
}

/// The templates' lines behind a finding, and the finding in words, followed by them.
fn explain(finding: &Finding, traced: &Traced) -> (Vec<Origin>, String) {
    let lines = finding.events.iter().flat_map(|event| &event.lines);
    let origins: Vec<Origin> = lines.flat_map(|line| traced.of(line.number)).copied().collect();
    let listed: String = origins.iter().map(|origin| format!("\n    {origin}")).collect();
    (origins, format!("{finding}\n  in the templates, those lines are{listed}\n"))
}
