//! The stand-in for a GPU and its libraries, from tests/stand-in, which the real binding code loads.

#![allow(unsafe_code)]

use std::fs;
use std::path::PathBuf;

use manymat::Context;
use manymat_vendor::{Backend, Backends, Device, Executor};

use crate::present;

/// Where `scripts/rocm-stand-in` puts the library. AMD's headers are in `../headers`.
pub fn stand_in_folder() -> PathBuf {
    let default = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/rocm/stand-in");
    std::env::var_os("MANYMAT_TEST_ROCM").unwrap_or(default.into()).into()
}

/// Where `scripts/compilers` puts one.
pub fn compiler_folder(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../target/compilers", name].iter().collect()
}

/// A copy of the library with a device of its own.
pub struct StandIn {
    folder: tempfile::TempDir,
    library: libloading::Library,
}

/// What the stand-in has seen.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Counts {
    /// Calls that can fail, other than waits.
    pub calls: i64,
    /// Waits for a stream.
    pub waits: i64,
    /// Allocations, handles, descriptors and streams that exist.
    pub alive: i64,
    /// The most device memory ever in use.
    pub peak_bytes: i64,
}

impl StandIn {
    /// For a test that is marked `#[needs(stand_in)]`.
    pub fn required() -> Self {
        Self::new().expect("the stand-in is absent: run scripts/rocm-stand-in")
    }

    /// `None`, with a note, where the stand-in has not been built.
    pub fn new() -> Option<Self> {
        let built = Some(stand_in_folder()).filter(|folder| folder.is_dir());
        let built = present("stand-in", built.ok_or("run scripts/rocm-stand-in".into()))?;
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("libamdhip64.so");
        fs::copy(built.join("libamdhip64.so"), &file).unwrap();
        for name in ["librocblas.so", "librocsolver.so", "librocsparse.so"] {
            fs::hard_link(&file, folder.path().join(name)).unwrap();
        }
        let kernels = folder.path().join("rocblas/library");
        fs::create_dir_all(&kernels).unwrap();
        fs::write(kernels.join("TensileLibrary_lazy_gfx1030.dat"), "").unwrap();
        // SAFETY: its initialisers only construct its own globals.
        Some(Self { library: unsafe { libloading::Library::new(&file) }.unwrap(), folder })
    }

    /// Back ends among which this is ROCm, and CUDA is absent.
    pub fn backends(&self) -> Backends {
        Backends::new().with_libraries(self.folder.path())
    }

    /// A new context on it.
    pub fn context(&self) -> Context {
        self.backends().context(Backend::Rocm).unwrap()
    }

    /// Gives the library these names too.
    #[must_use]
    pub fn also_as(self, names: &[&str]) -> Self {
        let folder = self.folder.path();
        names.iter().for_each(|name| {
            fs::hard_link(folder.join("libamdhip64.so"), folder.join(name)).unwrap()
        });
        self
    }

    /// One with what CUDA or HIP needs to run manymat's own kernels, which g++ compiles for the CPU.
    pub fn for_executor(executor: Executor) -> Self {
        let is_cuda = executor == Executor::Cuda;
        Self::required().also_as(if is_cuda {
            &["libcuda.so.1", "libnvrtc.so.13"]
        } else {
            &["libhiprtc.so"]
        })
    }

    /// One of its two devices.
    pub fn device(&self, executor: Executor, ordinal: usize) -> Device {
        self.backends().devices(executor).unwrap().remove(ordinal).unwrap().poisoned()
    }

    /// As CUDA, it has a driver for this version, such as 12040, and this compute capability, such as 75.
    pub fn set_cuda(&self, driver: i64, capability: i64) {
        self.set("stand_in_set_driver", driver);
        self.set("stand_in_set_capability", capability);
    }

    /// The calling thread's device.
    pub fn current(&self) -> i32 {
        let mut device = -2;
        // SAFETY: it writes one number.
        unsafe { self.library.get::<extern "C" fn(&mut i32) -> i32>("hipGetDevice") }.unwrap()(
            &mut device,
        );
        device
    }

    /// Makes one call other than a wait fail, after `skip` more have not. −1 takes that back.
    pub fn fail_call(&self, skip: i64) {
        self.set("stand_in_fail_call", skip);
    }

    /// The same for a wait, which loses the work that it was for.
    pub fn fail_wait(&self, skip: i64) {
        self.set("stand_in_fail_wait", skip);
    }

    /// Gives the device this much memory.
    pub fn set_capacity(&self, bytes: i64) {
        self.set("stand_in_set_capacity", bytes);
    }

    fn set(&self, function: &str, value: i64) {
        // SAFETY: this is the type of all its setters.
        unsafe { self.library.get::<extern "C" fn(i64)>(function) }.unwrap()(value);
    }

    /// What it has seen so far.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        // SAFETY: it writes four numbers.
        unsafe { self.library.get::<extern "C" fn(&mut Counts)>("stand_in_counts") }.unwrap()(
            &mut counts,
        );
        counts
    }
}
