//! The kernels that a device has compiled, which it keeps for later plans.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

use manymat_shaders::Kernel;

use crate::Result;
use crate::backend::Progress;

/// A kernel takes up to a few megabytes in a driver.
const CAPACITY: usize = 512;

/// The ones that were used last. A plan holds its own, whatever is dropped here.
pub struct Compiled<P>(Mutex<Known<P>>);

struct Known<P> {
    /// Each with the time of its last use.
    kernels: HashMap<Kernel, (P, u64)>,
    clock: u64,
}

impl<P> Default for Compiled<P> {
    fn default() -> Self {
        Self(Mutex::new(Known { kernels: HashMap::new(), clock: 0 }))
    }
}

impl<P: Clone + Send + Sync> Compiled<P> {
    /// Those that are new compile side by side, and each is tried even if another fails.
    pub fn all(
        &self,
        kernels: &[Kernel],
        progress: Progress,
        compile: &(dyn Fn(&Kernel) -> Result<P> + Sync),
    ) -> Result<Vec<P>> {
        let known = |kernel| self.get(kernel).map_or_else(OnceLock::new, |known| Ok(known).into());
        let slots = Vec::from_iter(kernels.iter().map(known));
        let new =
            Vec::from_iter(kernels.iter().zip(&slots).filter(|(_, slot)| slot.get().is_none()));
        let (next, done) = (AtomicUsize::new(0), Mutex::new(0));
        if !new.is_empty() {
            progress(0, new.len());
        }
        let work = || {
            while let Some(&(kernel, slot)) = new.get(next.fetch_add(1, Ordering::Relaxed)) {
                _ = slot.set(compile(kernel).inspect(|made| self.insert(kernel, made)));
                let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
                *done += 1;
                progress(*done, new.len());
            }
        };
        match if new.len() > 1 { new.len().min(cores()) } else { 1 } {
            1 => work(),
            threads => thread::scope(|scope| {
                // A thread that cannot start leaves its share to the others.
                (1..threads).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, work));
                work();
            }),
        }
        slots.into_iter().map(|slot| slot.into_inner().expect("each has been tried")).collect()
    }

    fn get(&self, kernel: &Kernel) -> Option<P> {
        let Known { kernels, clock } = &mut *self.lock();
        let (compiled, used) = kernels.get_mut(kernel)?;
        *clock += 1;
        *used = *clock;
        Some(compiled.clone())
    }

    fn insert(&self, kernel: &Kernel, compiled: &P) {
        let mut known = self.lock();
        let Known { kernels, clock } = &mut *known;
        *clock += 1;
        let replaced = kernels.insert(kernel.clone(), (compiled.clone(), *clock));
        let oldest =
            kernels.values().map(|&(_, used)| used).min().filter(|_| kernels.len() > CAPACITY);
        let evicted = kernels.extract_if(|_, &mut (_, used)| Some(used) == oldest).next();
        // Dropping one may wait for its device.
        drop((known, replaced, evicted));
    }

    fn lock(&self) -> MutexGuard<'_, Known<P>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

pub(super) fn distinct<'a>(kernels: impl IntoIterator<Item = &'a Kernel>) -> Vec<Kernel> {
    let mut seen = HashSet::new();
    kernels.into_iter().filter(|&kernel| seen.insert(kernel)).cloned().collect()
}

#[cfg(test)]
mod tests {
    use manymat_shaders::{Scalar, Shape, Target, qr_triangle};

    use super::*;

    #[test]
    fn ever_new_shapes_push_out_the_least_recently_used() {
        let target = Target { lanes: 256, workgroup_bytes: 16384, knobs: Default::default() };
        let kernel = |n: usize| {
            let shape = Shape::packed(1, n as u32);
            qr_triangle(&target, Scalar::F32, shape, shape).kernel
        };
        let compiled = Compiled::default();
        for n in 1..=3 * CAPACITY {
            compiled.insert(&kernel(n), &n);
            assert_eq!(compiled.get(&kernel(1)), Some(1));
        }
        assert_eq!(compiled.lock().kernels.len(), CAPACITY);
        let last = [2 * CAPACITY + 1, 2 * CAPACITY + 2];
        assert_eq!(last.map(|n| compiled.get(&kernel(n))), [None, Some(last[1])]);
    }
}
