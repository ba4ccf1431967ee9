//! The kernels of other makers' GPUs, through the compilers of their platforms. The tests that need DXC or RADV are
//! ignored: run `scripts/shader-compilers` first. `MANYMAT_VARIANTS=all` takes every variant in place of a sample.

mod compilers;
mod rows;
mod sides;
mod translate;
#[path = "../variants/mod.rs"]
#[expect(dead_code, reason = "only naga's test looks at the operands")]
mod variants;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Mutex;
use std::{env, thread};

use compilers::{Dxc, Radv};
use manymat_shaders::{Class, Family, Kernel, SOURCES, Scalar, Target, register_side};
use translate::Shader;

/// The bytes of workgroup memory that wgpu gives on Metal and on DirectX 12, and on RADV.
const METAL_AND_DIRECTX: u32 = 32 << 10;
const RADV: u32 = 64 << 10;

/// Metal and DirectX 12 get no f64.
const SINGLE: &[Scalar] = &[Scalar::F32, Scalar::C64, Scalar::I32, Scalar::U32];
const DOUBLE: &[Scalar] = &[Scalar::F64, Scalar::C128];
const FLOATS: &[Scalar] = &[Scalar::F32, Scalar::C64, Scalar::F64, Scalar::C128];

/// With no class it is NVIDIA's.
fn target(class: Option<Class>, workgroup_bytes: u32) -> Target {
    Target { lanes: 1024, workgroup_bytes, knobs: class.map(Class::knob).into_iter().collect() }
}

fn wants_all() -> bool {
    env::var("MANYMAT_VARIANTS").is_ok_and(|value| value == "all")
}

/// Every variant for these targets, once.
fn all_variants(targets: &[Target], scalars: &[Scalar]) -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for (target, &scalar) in targets.iter().flat_map(|x| scalars.iter().map(move |y| (x, y))) {
        let variants = variants::FAMILIES.iter().flat_map(|family| family(target, scalar));
        kernels.extend(variants.map(|variant| variant.kernel));
    }
    let mut seen = HashSet::new();
    kernels.retain(|kernel| seen.insert(kernel.clone()));
    kernels
}

/// One of the first variants of each template in f32, and of every other template in one of the other types. The
/// templates take turns at the targets.
fn sample(targets: &[Target], scalars: &[Scalar]) -> Vec<Kernel> {
    if wants_all() {
        return all_variants(targets, scalars);
    }
    let by_template = |scalar: Scalar| {
        let mut templates = BTreeMap::<&str, Vec<Kernel>>::new();
        for target in targets {
            let all = all_variants(std::slice::from_ref(target), &[scalar]);
            for name in BTreeSet::from_iter(all.iter().map(Kernel::name)) {
                let own = all.iter().filter(|kernel| kernel.name() == name).take(5).last();
                templates.entry(name).or_default().extend(own.cloned());
            }
        }
        let in_turn = |(turn, own): (usize, Vec<Kernel>)| own[turn % own.len()].clone();
        Vec::from_iter(templates.into_values().enumerate().map(in_turn))
    };
    let mut kernels = by_template(Scalar::F32);
    let templates = SOURCES.iter().filter(|(name, _)| !name.starts_with("shared/"));
    let templates = templates.filter(|(name, _)| !variants::FOR_NVIDIA.contains(name));
    assert_eq!(kernels.len(), templates.count(), "a template has no variant for these targets");
    let others = Vec::from_iter(scalars.iter().filter(|&x| FLOATS[1..].contains(x)));
    for (turn, &&scalar) in others.iter().enumerate() {
        kernels.extend(by_template(scalar).into_iter().skip(2 * turn).step_by(2 * others.len()));
    }
    kernels
}

/// Checks the kernels on all cores, each with its own compiler, and reports every failure.
fn assert_all<C>(
    kernels: Vec<Kernel>,
    start: impl Fn() -> C + Sync,
    check: impl Fn(&mut C, &Shader) -> Result<(), String> + Sync,
) {
    assert!(!kernels.is_empty());
    println!("{} kernels", kernels.len());
    let (queue, failures) = (Mutex::new(kernels), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().pop();
    let work = || {
        let mut compiler = start();
        while let Some(kernel) = next() {
            let shader = Shader::parse(&kernel.render());
            if let Err(why) = shader.and_then(|shader| check(&mut compiler, &shader)) {
                failures.lock().unwrap().push(format!("{why}\n    in {kernel:?}\n"));
                compiler = start();
            }
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(work)));
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{} kernels failed:\n{}", failures.len(), failures.concat());
}

/// A row allows a kernel a quarter more registers than its class has, with the spilled values counted.
fn check_registers(class: Class, radv: &mut Radv, shader: &Shader) -> Result<(), String> {
    let usage = radv.compile(shader)?;
    match usage.registers + usage.spilled <= class.registers() * 5 / 4 {
        true => Ok(()),
        false => Err(format!("too many registers for {class:?}: {usage:?}")),
    }
}

#[test]
fn naga_writes_msl_and_hlsl_within_their_limits() {
    let classes = [None].into_iter().chain(Class::ALL.map(Some));
    let targets = Vec::from_iter(classes.map(|class| target(class, METAL_AND_DIRECTX)));
    assert_all(
        sample(&targets, SINGLE),
        || (),
        |(), shader| {
            shader.fits(1024, METAL_AND_DIRECTX)?;
            shader.msl().and(shader.hlsl()).map(drop)
        },
    );
}

#[test]
#[ignore = "needs scripts/shader-compilers"]
fn dxc_compiles_every_template() {
    let classes = [None, Some(Class::Amd), Some(Class::Intel), Some(Class::Phone)];
    let targets = classes.map(|class| target(class, METAL_AND_DIRECTX));
    assert_all(sample(&targets, SINGLE), Dxc::start, |dxc, shader| {
        dxc.compile(&shader.hlsl()?).map(drop)
    });
}

/// RDNA 2 and GCN 5.
#[test]
#[ignore = "needs scripts/shader-compilers"]
fn radv_compiles_every_template() {
    let kernels = sample(&[target(Some(Class::Amd), RADV)], &[SINGLE, DOUBLE].concat());
    let start = || ["navi21", "vega10"].map(Radv::start);
    assert_all(kernels, start, |compilers, shader| {
        shader.fits(1024, RADV)?;
        compilers.iter_mut().try_for_each(|radv| radv.compile(shader).map(drop))
    });
}

#[test]
#[ignore = "needs scripts/shader-compilers"]
fn the_longest_sides_of_each_row_about_fit_its_registers() {
    // Apple's row is Intel's, without f64.
    for (class, types) in [(Class::Amd, 4), (Class::Intel, 4), (Class::Phone, 2)] {
        let (target, mut kernels) = (target(Some(class), RADV), Vec::new());
        for &scalar in &FLOATS[..if wants_all() { types } else { 1 }] {
            for family in sides::GROWING {
                let side = register_side(&target, scalar, family);
                // Block Jacobi would hold as much.
                if family != Family::Jacobi || side > 16 {
                    kernels.extend(sides::kernels(&target, scalar, family, side));
                }
            }
        }
        assert_all(
            kernels,
            || Radv::start("navi21"),
            |radv, shader| check_registers(class, radv, shader),
        );
    }
}

/// A kernel that passes through so many words of workgroup memory.
fn staging(scalar: &str, words: u32) -> Shader {
    let enables = if scalar == "f64" { "enable wgpu_f64;" } else { "" };
    let wgsl = format!(
        "{enables}
        @group(0) @binding(0) var<storage, read_write> x: array<{scalar}>;
        var<workgroup> staged: array<{scalar}, {words}>;
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) lane: u32) {{
            staged[u32(x[lane])] = x[lane];
            workgroupBarrier();
            x[lane] = staged[lane];
        }}"
    );
    Shader::parse(&wgsl).unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, String>, reason: &str) {
    let why = outcome.unwrap_err();
    assert!(why.contains(reason), "{why}");
}

#[test]
fn wrong_kernels_fail_the_translation() {
    assert_eq!(staging("f32", 8192).fits(1024, METAL_AND_DIRECTX), Ok(()));
    assert_refused(staging("f32", 8193).fits(1024, METAL_AND_DIRECTX), "too large");
    assert_refused(staging("f32", 64).fits(32, METAL_AND_DIRECTX), "too large");
    assert!(staging("f32", 64).msl().is_ok());
    assert_refused(staging("f64", 64).msl(), "FLOAT64");
}

#[test]
#[ignore = "needs scripts/shader-compilers"]
fn wrong_kernels_fail_the_compilers() {
    let mut dxc = Dxc::start();
    let hlsl = staging("f32", 8192).hlsl().unwrap();
    assert!(dxc.compile(&hlsl).unwrap() > 0);
    assert_refused(dxc.compile(&hlsl.repeat(2)), "redefinition");
    // This one comes from its validator.
    assert_refused(dxc.compile(&staging("f32", 8193).hlsl().unwrap()), "32768");

    assert_refused(Radv::start("no such GPU").compile(&staging("f32", 64)), "has ended");
    let nvidias = &sides::kernels(&target(None, RADV), Scalar::F32, Family::Jacobi, 96)[0];
    let shader = Shader::parse(&nvidias.render()).unwrap();
    assert_refused(check_registers(Class::Amd, &mut Radv::start("navi21"), &shader), "too many");
}
