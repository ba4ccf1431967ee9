//! Finds out what tests can use on this machine. Cargo runs it again when that changes.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=MANYMAT_REQUIRE");
    let list = env::var("MANYMAT_REQUIRE").unwrap_or_default();
    let required = |name| list.split(',').any(|listed| listed.trim() == name);

    let data = has_folder("MANYMAT_TEST_DATA", "../shared/data")?;
    // What is required may still be building.
    let stand_in = required("stand-in") || has_folder("MANYMAT_TEST_ROCM", "target/rocm/stand-in")?;
    let found = [
        ("data", data),
        ("stand_in", stand_in),
        ("vendor", stand_in || required("cuda") || required("rocm")),
        ("cuda", required("cuda")),
        ("hip", required("hip")),
        ("nvrtc", required("nvrtc")),
        ("hiprtc", required("hiprtc")),
    ];
    let present = Vec::from_iter(found.iter().filter(|(_, is)| *is).map(|(name, _)| *name));
    println!("cargo::rustc-env=PRESENT={}", present.join(","));
    Ok(())
}

/// Whether `variable` names a folder, or else the default one, from the workspace's root, exists.
fn has_folder(variable: &str, default: &str) -> io::Result<bool> {
    println!("cargo::rerun-if-env-changed={variable}");
    if env::var_os(variable).is_some() {
        return Ok(true);
    }
    let folder = env::current_dir()?.join("../..").join(default);
    let exists = folder.is_dir();
    let watched = if exists || !cfg!(unix) { folder } else { dangling_link(variable, &folder)? };
    println!("cargo::rerun-if-changed={}", watched.display());
    Ok(exists)
}

/// A folder that holds only a link to `target`. Cargo takes a missing path for one that has changed,
/// and would build every test each time, but it overlooks a link until that leads somewhere.
fn dangling_link(name: &str, target: &Path) -> io::Result<PathBuf> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder)?;
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, folder.join("link"))?;
    fs::File::open(&folder)?.set_modified(std::time::UNIX_EPOCH)?;
    Ok(folder)
}
