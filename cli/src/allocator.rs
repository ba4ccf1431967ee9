//! Makes a lack of memory, wherever it is met, exit status 3 and a message, where Rust would abort.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};

use manymat_cli::BACKEND_FAILED;

struct Exiting;

#[global_allocator]
static ALLOCATOR: Exiting = Exiting;

/// It allocates nothing, and runs no exit handler, which might. As with an interrupt, the files of
/// `-o` stay as they were.
fn or_exit(address: *mut u8, bytes: usize) -> *mut u8 {
    if address.is_null() {
        let mut stderr = io::stderr().lock();
        _ = writeln!(stderr, "error: out of host memory: {bytes} more bytes were refused");
        // SAFETY: it may be called at any time.
        unsafe { libc::_exit(BACKEND_FAILED.into()) }
    }
    address
}

// SAFETY: every call is passed on to the system's allocator as it is, and none unwinds.
unsafe impl GlobalAlloc for Exiting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: passed on to the caller.
        or_exit(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: passed on to the caller.
        or_exit(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, address: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: passed on to the caller.
        or_exit(unsafe { System.realloc(address, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: passed on to the caller.
        unsafe { System.dealloc(address, layout) }
    }
}
