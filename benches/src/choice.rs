//! Times WGSL and the CPU from host memory to host memory, and shows how well `auto` chooses between them.

use std::fmt::Write;
use std::time::Duration;

use manymat::auto::GpuKind;
use manymat::registry::{Call, Preparation};
use manymat::{Context, Dtype, routines};
use manymat_vendor::{Backend, Backends};

use crate::Result;
use crate::host::{Case, medians};
use crate::workload::DTYPES;

const SIDES: [usize; 8] = [3, 8, 16, 32, 64, 128, 256, 512];

/// Batches have about so many entries, and a member at least.
const ENTRIES: [usize; 4] = [1 << 12, 1 << 16, 1 << 20, 1 << 23];

/// A case that is expected to take either side more microseconds is left out.
const LONGEST: f64 = 2e5;

/// The calls whose times differ: each routine on matrices, also without its vectors and by each method.
fn calls() -> impl Iterator<Item = Call<'static>> {
    routines::dense().flat_map(|routine| {
        let (default, variants) =
            (routine.call().results().count(), routine.variants().into_iter().enumerate());
        let differs = move |at, call: &Call| {
            at == 0 || call.results().count() < default || call.option("method").is_some()
        };
        variants.filter(move |(at, call)| differs(*at, call)).map(|(_, call)| call)
    })
}

/// The routines and types, named as `svd/c64` is, that contain a part of `filter` between commas, as CSV.
pub fn table(filter: &str) -> Result<String> {
    let is_wanted = |(call, dtype): &(Call, Dtype)| {
        filter.split(',').any(|part| format!("{}/{dtype}", call.info().name).contains(part))
    };
    let routines = Vec::from_iter(
        calls().flat_map(|call| DTYPES.map(|dtype| (call.clone(), dtype))).filter(is_wanted),
    );
    if routines.is_empty() {
        Err(format!(
            "no routine's name, with /f32, /f64, /c64 or /c128 after it, contains {filter:?}"
        ))?;
    }
    let backends = Backends::new();
    let (kind, wgsl, cpu) = (backends.gpu_kind(), backends.context(Backend::Wgsl)?, Context::cpu());
    let mut csv = "routine,dtype,size,batch,wgsl_us,cpu_us,expected_wgsl_us,expected_cpu_us,chosen_over_best\n".to_owned();
    let (mut ratios, mut preparation) = (Vec::new(), Preparation::new(&wgsl));
    for ((call, dtype), n) in routines.iter().flat_map(|routine| SIDES.map(|n| (routine, n))) {
        preparation.add(call, *dtype, &shapes(&Case::random(call, *dtype, 1, n)?))?;
    }
    preparation.compile(|_, _| {})?;
    for ((call, dtype), n) in routines.iter().flat_map(|routine| SIDES.map(|n| (routine, n))) {
        let mut batches = Vec::from(ENTRIES.map(|entries| (entries / (n * n)).max(1)));
        batches.dedup();
        for batch in batches {
            let case = Case::random(call, *dtype, batch, n)?;
            let work = call.work(*dtype, &shapes(&case))?;
            let expected = kind.unwrap_or(GpuKind::Integrated).time(&work);
            if expected.max(work.cpu) > LONGEST {
                break;
            }
            // The first run is not timed. It is checked where it has all results, and determinants fit f32.
            for context in [&wgsl, &cpu] {
                let results = case.run(context)?;
                if call.results().count() == call.complete().results().count()
                    && n <= if call.info().name == "det" { 32 } else { 128 }
                {
                    case.judge(&results, 1)?;
                }
            }
            let run = |context| Ok(case.run(context).map(drop)?);
            let times = medians(&[&|| run(&wgsl), &|| run(&cpu)], Duration::from_millis(2))?;
            let ratio = times[usize::from(!kind.is_some_and(|kind| kind.pays(&work, 0.0)))]
                / times[0].min(times[1]);
            let line = format!(
                "{call},{dtype},{n},{batch},{:.0},{:.0},{expected:.0},{:.0},{ratio:.2}",
                times[0], times[1], work.cpu
            );
            println!("{line}");
            writeln!(csv, "{line}")?;
            ratios.push(ratio);
        }
    }
    let (within, worst) = (
        ratios.iter().filter(|&&ratio| ratio <= 1.5).count(),
        ratios.iter().fold(1.0, |a, &b| b.max(a)),
    );
    println!(
        "auto is within 1.5 times of the faster in {within} of {} cases, and at worst {worst:.2}",
        ratios.len()
    );
    Ok(csv)
}

fn shapes(case: &Case) -> Vec<&[usize]> {
    case.inputs.iter().map(|input| input.shape()).collect()
}
