//! What the tests share: the back ends under test, seeded matrices, and assertions.

mod backends;
pub mod between;
mod calls;
mod laid_out;
mod matrices;
mod pivoting;
mod stand_in;
mod triplets;
mod two_sided;

use std::io::Write;
use std::path::PathBuf;

pub use backends::{
    abridged, backends, backends_for, devices, gpu, has, limited_gpu, own_backends, portable_gpu,
    present, present_vendors, vendors, wanted, with_target,
};
pub use calls::{assert_agrees, assert_broadcasts};
pub use laid_out::{LaidOutCall, Memories};
use manymat::check::{self, Ratios};
use manymat::field::{Field, widened};
use manymat::registry::{Call, Results};
use manymat::{
    Array, Context, EighOptions, Element, QrMode, Scalar, SymmetricEigen, Tensor, Triangle,
    routines,
};
pub use manymat_needs::needs;
pub use matrices::{
    KINDS, Kind, general, nonsymmetric, positive_definite, random, symmetric, with_spectrum,
};
pub use pivoting::assert_ties_go_to_the_first_row;
use rayon::prelude::*;
pub use stand_in::{Counts, StandIn, compiler_folder, stand_in_folder};
pub use triplets::{LaidOutProduct, Triplets, assert_planned_product, small};
pub use two_sided::{checked_bidiagonal, checked_svd, checked_tridiagonal, oblong};

/// Runs a test's cases in parallel. The threads are its own, since the harness would give a message
/// from one of rayon's global threads to whichever test had started that.
pub fn on_all_cores<C: Send>(cases: impl IntoIterator<Item = C>, test: impl Fn(C) + Sync) {
    let cases = Vec::from_iter(cases).into_par_iter().with_max_len(1);
    rayon::ThreadPoolBuilder::new().build().unwrap().install(|| cases.for_each(&test));
}

/// The complex scalars, named as their [`Dtype`](manymat::Dtype)s are.
pub type C64 = manymat::Complex<f32>;
/// As [`C64`].
pub type C128 = manymat::Complex<f64>;

/// Reads a tensor.
pub fn read<T: Element>(tensor: &Tensor<T>) -> Array<T> {
    tensor.read_blocking().unwrap()
}

/// An array of the given values, rounded to `T`.
pub fn array<T: Scalar>(shape: &[usize], values: impl IntoIterator<Item = T::Wide>) -> Array<T> {
    Array::new(shape, values.into_iter().map(T::narrow).collect()).unwrap()
}

/// An array's values in double precision.
pub fn wide<T: Scalar>(array: &Array<T>) -> Vec<T::Wide> {
    widened(array.data())
}

/// An array's bytes, for comparisons in which NaN equals itself and 0 differs from −0.
pub fn bits<T: Element>(values: &[T]) -> &[u8] {
    bytemuck::cast_slice(values)
}

/// A call of the registry, written as it shows: `qr mode=r`.
pub fn call(text: &str) -> Call<'static> {
    let routine = routines::find(text.split(' ').next().unwrap()).unwrap();
    routine.variants().into_iter().find(|call| call.to_string() == text).unwrap()
}

/// A copy of an array with some entries changed.
pub fn changed<T: Copy>(array: &Array<T>, change: impl FnOnce(&mut [T])) -> Array<T> {
    let mut data = array.data().to_vec();
    change(&mut data);
    Array::new(array.shape(), data).unwrap()
}

/// Results with some entries of one changed.
pub fn changed_result<T: Element>(
    results: &Results,
    name: &'static str,
    change: impl FnOnce(&mut [T]),
) -> Results {
    let mut all = results.clone();
    all.insert(name, changed(results[name].typed().unwrap(), change).into());
    all
}

/// Prints a line that shows even if the test passes, as one from `eprintln!` would not.
pub fn note(line: &str) {
    _ = writeln!(std::io::stderr(), "{line}");
}

/// Whether a context is CUDA or ROCm.
pub fn is_vendor(context: &Context) -> bool {
    matches!(context.backend(), "cuda" | "rocm")
}

/// A file or folder of the public test data, for a test that is marked `#[needs(data)]`.
pub fn shared_data(name: &str) -> PathBuf {
    let default = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data");
    let path = PathBuf::from(std::env::var_os("MANYMAT_TEST_DATA").unwrap_or(default.into()));
    let path = path.join(name);
    assert!(path.exists(), "{path:?} is absent: set MANYMAT_TEST_DATA to the public data's folder");
    path
}

/// Runs a test for each size from 1 to 64, on all cores, since compiling takes most of its time.
pub fn for_every_size(test: impl Fn(usize) + Sync) {
    let (threads, test) = (std::thread::available_parallelism().map_or(1, usize::from), &test);
    std::thread::scope(|scope| {
        for first in 1..=threads {
            scope.spawn(move || (first..=64).step_by(threads).for_each(test));
        }
    });
}

/// Asserts that each value is within `tolerance` of the expected one. A NaN fails.
#[track_caller]
pub fn assert_close<F: Field>(actual: &[F], expected: &[F], tolerance: f64, what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}: lengths");
    for (at, (&a, &e)) in actual.iter().zip(expected).enumerate() {
        assert!(
            (a - e).modulus() <= tolerance,
            "{what}: entry {at} is {a:?}, not {e:?} ± {tolerance:e}"
        );
    }
}

/// Asserts status 0 and passing ratios for every member.
#[track_caller]
pub fn assert_ratios(ratios: &[Ratios], status: &Array<i32>, what: &str) {
    assert_eq!(ratios.len(), status.data().len(), "{what}");
    for (member, (ratios, status)) in ratios.iter().zip(status.data()).enumerate() {
        assert!(
            *status == 0 && ratios.passed(),
            "{what}: member {member}: status {status}, {ratios:?}"
        );
    }
}

/// Factors `a`, asserts LAPACK's ratios and status 0 for every member, and returns Q and R.
#[track_caller]
pub fn checked_qr<T: Scalar>(
    context: &Context,
    a: &Array<T>,
    mode: QrMode,
) -> (Array<T>, Array<T>) {
    let what = format!("{context:?}: {mode:?} QR of {} {:?}", T::DTYPE, a.shape());
    let qr = context.qr(a).unwrap();
    let formed = qr.q(mode).unwrap();
    let (q, r) = (read(&formed.matrices), read(&qr.r(mode).unwrap()));
    let ratios = check::qr(a, &q, &r).unwrap();
    assert_ratios(&ratios, &read(qr.status()), &what);
    assert_ratios(&ratios, &read(&formed.status), &what);
    (q, r)
}

/// Decomposes the lower triangle of `a`, and asserts LAPACK's ratios and status 0 for every member.
#[track_caller]
pub fn checked_eigh<T: Scalar>(
    context: &Context,
    a: &Array<T>,
    options: &EighOptions,
) -> SymmetricEigen<T> {
    let what = format!("{context:?}: eigh of {} {:?}, {options:?}", T::DTYPE, a.shape());
    let eigen = context.eigh(a, options).unwrap();
    let ratios = check::eigh(a, Triangle::Lower, &read(&eigen.values), &read(&eigen.vectors));
    assert_ratios(&ratios.unwrap(), &read(&eigen.status), &what);
    eigen
}
