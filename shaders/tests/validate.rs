//! naga validates the rendered kernels, and each fits the smallest device that the library takes.

mod variants;

use std::collections::BTreeSet;

use manymat_shaders::{Kernel, SOURCES, Scalar, Target};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use variants::{FAMILIES, FOR_NVIDIA, Variant};

fn smallest_target() -> Target {
    Target { lanes: 128, workgroup_bytes: 16384, knobs: Default::default() }
}

fn cuda_target() -> Target {
    let knobs = [("cuda".into(), 1), ("subgroups".into(), 1)].into();
    Target { lanes: 1024, workgroup_bytes: 48 << 10, knobs }
}

/// Returns the binding numbers that the kernel uses.
fn validate(kernel: &Kernel) -> Vec<u32> {
    let source = kernel.render();
    let module = naga::front::wgsl::parse_str(&source)
        .unwrap_or_else(|error| panic!("{kernel:?}\n{}", error.emit_to_string(&source)));
    // On Chromium's software adapter, a variable with no initialiser keeps its value from a loop's last turn.
    let mut declarations = source.split("var ").skip(1).filter_map(|rest| rest.split(';').next());
    assert_eq!(declarations.find(|text| !text.contains('=')), None, "{kernel:?}");
    let is_for_nvidia = FOR_NVIDIA.contains(&kernel.name());
    let mut capabilities = Capabilities::empty();
    capabilities
        .set(Capabilities::FLOAT64 | Capabilities::SHADER_INT64, source.contains("alias T = f64"));
    capabilities.set(Capabilities::SUBGROUP, is_for_nvidia);
    let info = (Validator::new(ValidationFlags::all(), capabilities).validate(&module))
        .unwrap_or_else(|error| panic!("{kernel:?}\n{}", error.emit_to_string(&source)));

    assert_portable(kernel, &source, &module, &info);

    let used = module
        .global_variables
        .iter()
        .filter(|(handle, _)| !info.get_entry_point(0)[*handle].is_empty());
    let used: Vec<_> = used.map(|(_, variable)| variable).collect();
    let bytes: u32 = (used
        .iter()
        .filter(|variable| variable.space == naga::AddressSpace::WorkGroup))
    .map(|variable| module.types[variable.ty].inner.size(module.to_ctx()).next_multiple_of(16))
    .sum();
    let lanes = module.entry_points[0].workgroup_size[0];
    let target = if is_for_nvidia { cuda_target() } else { smallest_target() };
    assert!(
        bytes <= target.workgroup_bytes && lanes <= target.lanes,
        "{bytes} bytes, {lanes} lanes: {kernel:?}"
    );
    let bindings: Vec<u32> =
        used.iter().filter_map(|variable| Some(variable.binding?.binding)).collect();
    assert!(bindings.len() <= 1 + 8, "too many storage buffers: {kernel:?}");
    bindings
}

/// Names that naga refused up to its release 28, as Deno 2.8 does.
const ONCE_RESERVED: [&str; 14] = [
    "array", "atomic", "bitcast", "bool", "f16", "f32", "handle", "i32", "i64", "inout", "ptr",
    "signed", "u32", "u64",
];

/// What other compilers refuse or fold, though naga takes it.
fn assert_portable(kernel: &Kernel, source: &str, module: &naga::Module, info: &ModuleInfo) {
    let declarations = ["let ", "var ", "const ", "fn "].iter().flat_map(|key| source.split(key));
    let mut names = declarations.filter_map(|rest| rest.split([' ', ':', '(']).next());
    assert_eq!(names.find(|name| ONCE_RESERVED.contains(name)), None, "{kernel:?}");

    // An `|` leaves the ones of a NaN known, so fast math could drop it.
    assert!(!source.contains("| params.zero"), "{kernel:?}");

    // DirectX 12 gets no f64.
    if source.contains("alias T = f64") {
        return;
    }
    // naga writes a helper for each name of a type, and DXC refuses the second: for `E()` beside `f32()`.
    let (mut hlsl, options, entry) = (String::new(), Default::default(), Default::default());
    let mut writer = naga::back::hlsl::Writer::new(&mut hlsl, &options, &entry);
    writer.write(module, info, None).unwrap_or_else(|error| panic!("{kernel:?}: {error}"));
    let mut helpers = BTreeSet::new();
    let heads = hlsl.lines().filter(|line| !line.starts_with(' ') && line.ends_with(") {"));
    heads.for_each(|head| assert!(helpers.insert(head), "{head} stands twice: {kernel:?}"));
}

fn variants_in(scalars: &[Scalar]) -> impl Iterator<Item = Variant> {
    let on = |target: fn() -> Target| {
        scalars.iter().flat_map(move |&scalar| {
            FAMILIES.iter().flat_map(move |family| family(&target(), scalar))
        })
    };
    on(smallest_target).chain(on(cuda_target).filter(|own| FOR_NVIDIA.contains(&own.kernel.name())))
}

fn validate_all(scalars: &[Scalar]) {
    for Variant { kernel, operands } in variants_in(scalars) {
        let bindings = validate(&kernel);
        if let Some(operands) = operands {
            assert_eq!(bindings, Vec::from_iter(0..=operands as u32), "{kernel:?}");
        }
    }
}

#[test]
fn kernels_of_32_bits_are_valid() {
    validate_all(&[Scalar::F32, Scalar::I32, Scalar::U32]);
}

#[test]
fn f64_kernels_are_valid() {
    validate_all(&[Scalar::F64]);
}

#[test]
fn complex_kernels_are_valid() {
    validate_all(&[Scalar::C64, Scalar::C128]);
}

#[test]
fn every_template_has_a_variant() {
    let names = SOURCES.iter().map(|(name, _)| name.to_string());
    let templates: BTreeSet<String> = names.filter(|name| !name.starts_with("shared/")).collect();
    let rendered = variants_in(&[Scalar::F32]).map(|variant| variant.kernel.name().to_owned());
    assert_eq!(BTreeSet::from_iter(rendered), templates, "add its kernels to tests/variants");
}
