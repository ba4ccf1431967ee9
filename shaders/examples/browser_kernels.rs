//! Writes the kernels that a browser can be given into a folder, for the test that compiles them in
//! Chromium. They are the tests' variants within WebGPU's default limits, without f64.
//!
//!     cargo run -p manymat-shaders --example browser_kernels FOLDER

#[path = "../tests/variants/mod.rs"]
#[expect(dead_code, reason = "only naga's test looks at the operands")]
mod variants;

use std::collections::HashSet;
use std::path::PathBuf;
use std::{env, fs, io};

use manymat_shaders::{Scalar, Target};

fn main() -> io::Result<()> {
    let folder = env::args_os().nth(1).ok_or_else(|| io::Error::other("name a folder"))?;
    let folder = PathBuf::from(folder);
    fs::create_dir_all(&folder)?;
    let target = Target { lanes: 256, workgroup_bytes: 16384, knobs: Default::default() };
    let mut seen = HashSet::new();
    for scalar in [Scalar::F32, Scalar::C64, Scalar::I32, Scalar::U32] {
        for variant in variants::FAMILIES.iter().flat_map(|family| family(&target, scalar)) {
            let (kernel, source) = (&variant.kernel, variant.kernel.render());
            if seen.insert(source.clone()) {
                let file =
                    folder.join(format!("{:04}-{}", seen.len(), kernel.name().replace('/', ".")));
                fs::write(file, format!("// {kernel:?}\n{source}"))?;
            }
        }
    }
    Ok(())
}
