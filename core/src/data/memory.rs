//! Host memory and threads, whose lack has to be an error where Rust would abort or panic. It is no
//! part of the stable interface.
//!
//! Whole batches are allocated fallibly. What code allocates in the ordinary way is probed first:
//! allocated, left untouched and freed.

#[cfg(feature = "cpu")]
use rayon::prelude::*;

use crate::error::error;
use crate::{Dtype, Result};

/// Systems that overcommit refuse only a single request that is over all their memory, and what a
/// probe stands for is many.
const LARGEST_REQUEST: usize = 1 << 30;

/// For the small things that are allocated along the way.
const MARGIN: usize = 4096;

/// Host memory is copied in pieces of this many bytes, one a thread.
#[cfg(feature = "cpu")]
pub(crate) const PIECE: usize = 256 << 10;

/// An allocator gives a request of more bytes fresh pages, and clears one of fewer on the calling thread.
#[cfg(feature = "cpu")]
const LARGEST_CLEARED: usize = 32 << 20;

const HUGE_PAGE: usize = 2 << 20;

/// A vector of zeros, or an error where the host has no room for it.
pub fn zeroed<T: bytemuck::Pod + Send>(len: usize) -> Result<Vec<T>> {
    let error =
        || error!(Device, "out of host memory for {len} elements of {} bytes", size_of::<T>());
    #[cfg(feature = "cpu")]
    if (HUGE_PAGE..=LARGEST_CLEARED).contains(&len.saturating_mul(size_of::<T>()))
        && threads().is_ok()
    {
        let mut zeros = Vec::new();
        zeros.try_reserve_exact(len).map_err(|_| error())?;
        prefer_huge_pages(&zeros);
        zeros.par_extend(
            rayon::iter::repeat_n(T::zeroed(), len).with_min_len(PIECE / size_of::<T>()),
        );
        return Ok(zeros);
    }
    bytemuck::try_zeroed_vec::<T>(len).map_err(|()| error()).inspect(prefer_huge_pages)
}

/// Has the system map the pages of new zeros, on all cores. A copy that comes in pieces would have too few of
/// them at a time.
#[cfg_attr(not(feature = "cpu"), expect(unused_variables))]
pub fn map_pages(zeros: &mut [u8]) {
    #[cfg(feature = "cpu")]
    if zeros.len() > LARGEST_CLEARED && threads().is_ok() {
        let touch = |piece: &mut [u8]| piece.iter_mut().step_by(4096).for_each(|byte| *byte = 0);
        zeros.par_chunks_mut(HUGE_PAGE).for_each(touch);
    }
}

/// Small pages take three times as long to map and to free.
fn prefer_huge_pages<T>(vector: &Vec<T>) {
    let (address, bytes) = (vector.as_ptr().cast::<u8>(), vector.capacity() * size_of::<T>());
    let start = address.align_offset(HUGE_PAGE);
    if bytes.saturating_sub(start) >= HUGE_PAGE {
        #[cfg(target_os = "linux")]
        #[expect(unsafe_code)]
        // SAFETY: these pages are the vector's own, and this advice changes no byte of them.
        unsafe {
            let len = (bytes - start) / HUGE_PAGE * HUGE_PAGE;
            libc::madvise(address.add(start).cast_mut().cast(), len, libc::MADV_HUGEPAGE);
        }
    }
}

/// `copy_from_slice`, on all cores.
pub fn copy(to: &mut [u8], from: &[u8]) {
    #[cfg(feature = "cpu")]
    if from.len() > 2 * PIECE && to.len() == from.len() && threads().is_ok() {
        let pieces = to.par_chunks_mut(PIECE).zip(from.par_chunks(PIECE));
        return pieces.for_each(|(to, from)| to.copy_from_slice(from));
    }
    to.copy_from_slice(from);
}

/// Fails unless the host has room for `len` elements.
pub fn probe<T>(len: usize) -> Result<()> {
    let (bytes, mut held) = (len.saturating_mul(size_of::<T>()).saturating_add(MARGIN), Vec::new());
    for start in (0..bytes).step_by(LARGEST_REQUEST) {
        let mut piece = Vec::<u8>::new();
        (piece.try_reserve_exact(LARGEST_REQUEST.min(bytes - start)))
            .map_err(|_| error!(Device, "out of host memory for {bytes} bytes of workspace"))?;
        // The compiler may remove an allocation that nothing uses.
        held.push(std::hint::black_box(piece));
    }
    Ok(())
}

/// Fails unless a loop over `batch` members can run on all threads. A member holds up to `entries`
/// in double precision while it is worked on, and leaves `kept` bytes.
pub fn probe_members(dtype: Dtype, batch: usize, entries: usize, kept: usize) -> Result<()> {
    let entry = size_of::<f64>() * if dtype.is_complex() { 2 } else { 1 };
    #[cfg(feature = "cpu")]
    let entries = entries.saturating_add(manymat_cpu::PACKING / entry);
    let working = entries.saturating_mul(entry * batch.min(threads()?));
    probe::<u8>(working.saturating_add(batch.saturating_mul(kept)))
}

/// How many threads rayon has here. It starts them, since rayon's own start panics if it fails.
#[cfg(feature = "cpu")]
pub fn threads() -> Result<usize> {
    use std::error::Error as _;
    static STARTED: std::sync::LazyLock<Result<()>> = std::sync::LazyLock::new(|| {
        // An error with no source says that the pool runs already.
        match rayon::ThreadPoolBuilder::new().build_global() {
            Err(why) if why.source().is_some() => Err(error!(
                Device,
                "cannot start the CPU's threads: {why}; RAYON_NUM_THREADS sets their number"
            )),
            _ => Ok(()),
        }
    });
    // On WebAssembly rayon makes do with the calling thread.
    if rayon::current_thread_index().is_none() && !cfg!(target_arch = "wasm32") {
        STARTED.clone()?;
    }
    Ok(rayon::current_num_threads())
}

/// Without the CPU back end, loops run on the calling thread.
#[cfg(not(feature = "cpu"))]
pub fn threads() -> Result<usize> {
    Ok(1)
}
