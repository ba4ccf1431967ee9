//! What a process has opened. A child of a fork begins anew, since it has none of its parent's threads.

use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use manymat::{Context, Error, ErrorKind, Result};
use manymat_vendor::{Backend, Backends, Device, Executor};
use pyo3::prelude::*;

use crate::raise;

/// It is never freed: Python may exit while other threads compute.
pub struct Process {
    backends: Backends,
    auto: OnceLock<Context>,
    devices: Mutex<Vec<((Executor, usize), Device)>>,
    /// Whether it has reached for a GPU, and whether an ancestor had before it forked. No driver survives that.
    has_used_gpu: AtomicBool,
    has_lost_gpu: bool,
    /// In a child, where rayon's own pool may have lost its threads.
    pool: Option<OnceLock<Result<rayon::ThreadPool>>>,
}

static CURRENT: AtomicPtr<Process> = AtomicPtr::new(std::ptr::null_mut());

impl Process {
    fn new(parent: Option<&Self>) -> &'static mut Self {
        Box::leak(Box::new(Self {
            backends: Backends::new(),
            auto: OnceLock::new(),
            devices: Mutex::default(),
            has_used_gpu: AtomicBool::new(false),
            has_lost_gpu: parent.is_some_and(|parent| {
                parent.has_lost_gpu || parent.has_used_gpu.load(Ordering::SeqCst)
            }),
            pool: parent.map(|_| OnceLock::new()),
        }))
    }

    pub fn current() -> &'static Self {
        if CURRENT.load(Ordering::Acquire).is_null() {
            _ = CURRENT.compare_exchange(
                std::ptr::null_mut(),
                Self::new(None),
                Ordering::AcqRel,
                Ordering::Acquire,
            );
        }
        // SAFETY: it has been set, to something that is never freed.
        unsafe { &*CURRENT.load(Ordering::Acquire) }
    }

    /// Runs work with threads that this process has.
    pub fn run<R: Send>(&self, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
        let Some(pool) = &self.pool else { return work() };
        let start = || {
            let failed = |why| {
                Error::new(ErrorKind::Device, format!("cannot start the CPU's threads: {why}"))
            };
            rayon::ThreadPoolBuilder::new().build().map_err(failed)
        };
        pool.get_or_init(start).as_ref().map_err(Clone::clone)?.install(work)
    }

    /// That of a `backend=` keyword.
    pub fn context(&'static self, name: &str) -> Result<Context> {
        if name == "auto" {
            let open = || {
                self.gpus().ok().and_then(|all| all.context(Backend::Wgsl).ok().zip(all.gpu_kind()))
            };
            return Ok(self.auto.get_or_init(|| Context::auto_with(open)).clone());
        }
        match Backend::ALL.iter().find(|backend| backend.name() == name) {
            Some(&Backend::Cpu) => self.backends.context(Backend::Cpu),
            Some(&backend) => self.gpus()?.context(backend),
            None => Err(Error::new(
                ErrorKind::Input,
                format!("there is no backend {name:?}; there are auto, wgsl, cpu, cuda and rocm"),
            )),
        }
    }

    pub fn device(&self, executor: Executor, ordinal: usize) -> Result<Device> {
        let mut known = self.devices.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, device)) = known.iter().find(|own| own.0 == (executor, ordinal)) {
            return Ok(device.clone());
        }
        self.gpus()?;
        let device =
            if executor == Executor::Cuda { Device::cuda(ordinal) } else { Device::hip(ordinal) }?;
        known.push(((executor, ordinal), device.clone()));
        Ok(device)
    }

    fn gpus(&self) -> Result<&Backends> {
        self.has_used_gpu.store(true, Ordering::SeqCst);
        let lost = "this process was forked from one that had opened a GPU, so it has only the CPU: start it with multiprocessing's spawn method";
        (!self.has_lost_gpu)
            .then_some(&self.backends)
            .ok_or_else(|| Error::new(ErrorKind::Device, lost))
    }
}

#[pyfunction]
pub fn after_fork() {
    CURRENT.store(Process::new(Some(Process::current())), Ordering::Release);
}

/// As JSON.
#[pyfunction]
pub fn devices(py: Python) -> PyResult<String> {
    let process = Process::current();
    py.detach(|| process.run(|| manymat_cli::devices(process.gpus()?))).map_err(raise)
}

#[pyfunction]
pub fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| manymat_cli::main(arguments))
}
