//! NVIDIA's and AMD's real compilers take every template. They need no GPU, and a process in which no Vulkan
//! driver has loaded another LLVM.

#[path = "../../shaders/tests/variants/mod.rs"]
#[expect(dead_code, reason = "only naga's test looks at the operands")]
mod variants;

use std::collections::BTreeMap;

use manymat_shaders::{Kernel, Scalar, Target};
use manymat_tests::*;
use manymat_vendor::exec::compiler::Compiler;

/// For each family, one of the first variants of each of its templates in this type.
fn kernels(scalar: Scalar) -> impl Iterator<Item = Vec<Kernel>> {
    let knobs = [("cuda".into(), 1), ("subgroups".into(), 1)].into();
    let target = Target { lanes: 1024, workgroup_bytes: 48 << 10, knobs };
    variants::FAMILIES.iter().map(move |family| {
        let mut templates = BTreeMap::<_, Vec<_>>::new();
        family(&target, scalar)
            .into_iter()
            .for_each(|own| templates.entry(own.kernel.name()).or_default().push(own.kernel));
        templates.into_values().map(|mut all| all.swap_remove((all.len() - 1).min(2))).collect()
    })
}

fn assert_compiles(compiler: &Compiler, kernel: &Kernel) {
    let image = compiler
        .image(&kernel.render(), "kernel")
        .unwrap_or_else(|why| panic!("{kernel:?}: {why}"));
    assert!(image.starts_with(b"\x7fELF"), "{kernel:?}");
}

#[needs(nvrtc)]
#[test]
fn nvrtc_compiles_every_template() {
    let compilers = [90, 75]
        .map(|capability| Compiler::nvrtc(Some(&compiler_folder("cuda")), 13, capability).unwrap());
    let all = [Scalar::F32, Scalar::C128].into_iter().zip(&compilers);
    let all = all.flat_map(|(scalar, compiler)| {
        kernels(scalar).flatten().map(move |kernel| (compiler, kernel))
    });
    on_all_cores(all, |(compiler, kernel)| assert_compiles(compiler, &kernel));
}

/// A family's templates take turns at the architectures, the last of which has waves of 32 lanes.
#[needs(hiprtc)]
#[test]
fn hiprtc_compiles_every_family_for_three_architectures() {
    let compilers = ["gfx90a", "gfx942", "gfx1100"]
        .map(|name| Compiler::hiprtc(Some(&compiler_folder("hip")), name).unwrap());
    for (single, double) in kernels(Scalar::F32).zip(kernels(Scalar::C128)) {
        for turn in 0..single.len().max(compilers.len()) {
            let kernel =
                double.get(turn).filter(|own| turn % 2 == 1 && own.name() == single[turn].name());
            assert_compiles(
                &compilers[turn % compilers.len()],
                kernel.unwrap_or(&single[turn % single.len()]),
            );
        }
    }
}
