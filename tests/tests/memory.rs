//! A lack of host memory is an error, wherever the library meets it. An abort fails these tests.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use manymat::Triangle::{Lower, Upper};
use manymat::{
    Array, Context, CovarianceOptions, Dtype, EighOptions, ErrorKind, Pattern, QrMode, Reduction,
    Result, Scalar, Segments, Side, Tensor, Transpose, check, io,
};
use manymat_tests::*;
use manymat_vendor::cross_check::{Contender, CrossCheck};

/// Smaller requests are counted but never refused: no program could even report that.
const LEAST_REFUSED: usize = 8 << 10;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
/// What the last request that was refused would have brought the memory in use to.
static WANTED: AtomicUsize = AtomicUsize::new(0);
/// The limit is the whole process's.
static TURN: Mutex<()> = Mutex::new(());

thread_local! {
    /// A test's thread reports to the harness after its turn, under the next test's limit.
    static IS_EXEMPT: Cell<bool> = const { Cell::new(false) };
}

struct Limited;

#[global_allocator]
static ALLOCATOR: Limited = Limited;

// SAFETY: every call is refused, or passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Limited {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let wanted = IN_USE.fetch_add(layout.size(), Relaxed) + layout.size();
        if layout.size() >= LEAST_REFUSED && wanted > LIMIT.load(Relaxed) && !IS_EXEMPT.get() {
            IN_USE.fetch_sub(layout.size(), Relaxed);
            WANTED.store(wanted, Relaxed);
            return std::ptr::null_mut();
        }
        // SAFETY: passed on to the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: passed on to the caller.
        unsafe { System.dealloc(address, layout) }
    }
}

/// Runs `work` with no memory to spare, and then each time with just what it was last refused, until
/// it succeeds. So whatever follows a probe has no more than the probe asked for.
fn tighten<R>(what: &str, work: impl Fn() -> Result<R>) {
    println!("{what}");
    // Starting rayon takes a fixed amount.
    manymat::memory::threads().unwrap();
    let mut room = 0;
    for _ in 0..1000 {
        let before = IN_USE.load(Relaxed);
        LIMIT.store(before + room, Relaxed);
        IS_EXEMPT.set(false);
        let outcome = work().map(drop);
        IS_EXEMPT.set(true);
        LIMIT.store(usize::MAX, Relaxed);
        let Err(why) = outcome else { return };
        let is_named = why.to_string().contains("out of host memory");
        assert!(why.kind() == ErrorKind::Device && is_named, "{what}: {why}");
        room = WANTED.load(Relaxed) - before;
    }
    panic!("{what} never had enough");
}

/// Square, tall, wide, one column, one row, and many small members.
const SHAPES: [[usize; 3]; 6] =
    [[2, 48, 48], [1, 80, 40], [1, 40, 80], [2, 1100, 1], [2, 1, 1100], [1100, 2, 2]];

/// Only a status is read: a vendor's thread computes while the caller allocates for a read.
fn routines<T: Scalar>(context: &Context, shape @ [batch, m, n]: [usize; 3]) {
    let run = |name, routine: &dyn Fn() -> Result<Tensor<i32>>| {
        tighten(&format!("{name} of {} {shape:?}", T::DTYPE), || routine()?.read_blocking());
    };
    let upload = |shape: [usize; 3]| context.upload(&random::<T>(&shape, 1)).unwrap();
    let (a, b) = (&upload(shape), &upload([batch, m, 30]));
    let qr = context.qr(a).unwrap();
    read(qr.status());
    run("qr", &|| Ok(context.qr(a)?.status().clone()));
    run("q", &|| Ok(qr.q(QrMode::Reduced)?.status));
    run("apply", &|| Ok(qr.apply(Side::Left, Transpose::Yes, b)?.status));
    run("lu", &|| Ok(context.lu(a)?.status().clone()));
    run("lstsq", &|| Ok(context.least_squares(a, b)?.status));
    run("matmul", &|| Ok(context.matmul(a, Transpose::Yes, b, Transpose::No)?.status));
    run("outer", &|| Ok(context.matmul(a, Transpose::No, a, Transpose::Yes)?.status));
    run("svd", &|| Ok(context.svd(a)?.status));
    run("svdvals", &|| Ok(context.svdvals(a)?.status));
    run("bidiagonal", &|| Ok(context.bidiagonal(a)?.status().clone()));
    if m == n {
        for options in [EighOptions::new(), EighOptions::new().max_sweeps(1)] {
            run("eigh", &|| Ok(context.eigh(a, &options)?.status));
            run("eigvalsh", &|| Ok(context.eigvalsh(a, &options)?.status));
        }
        run("tridiagonal", &|| Ok(context.tridiagonal(a, Upper)?.status().clone()));
        run("cholesky", &|| Ok(context.cholesky(a, Upper)?.status().clone()));
        run("solve", &|| Ok(context.solve(a, b)?.status));
        run("solve_spd", &|| Ok(context.solve_spd(a, Upper, b)?.status));
        run("inverse", &|| Ok(context.inverse(a)?.status));
        run("determinant", &|| Ok(context.determinant(a)?.status));
    }
}

/// A pattern of 5,000 entries that are not in order, with as many values.
fn sparse() -> (Pattern, Array<f64>) {
    let places = Vec::from_iter((0..5000).map(|at| at * 7 % 2500));
    (Pattern::from_triplets([2500, 5000], &places, &places).unwrap(), random(&[5000], 2))
}

#[test]
fn on_the_cpu() {
    let (_turn, cpu) = (TURN.lock(), Context::cpu());
    for shape in SHAPES {
        routines::<f32>(&cpu, shape);
        routines::<C128>(&cpu, shape);
    }
    let ((pattern, values), keys) = (sparse(), Vec::from_iter(0..5000));
    let rows = random::<f64>(&[5000, 2], 3);
    tighten("runs", || cpu.reduce(&values, Segments::runs(&keys), Reduction::Sum));
    tighten("keys", || {
        cpu.covariance(&rows, Segments::keys(&keys, 5000), &CovarianceOptions::new())
    });
    tighten("csr", || Pattern::from_csr(pattern.shape(), pattern.offsets(), pattern.columns()));
    tighten("transposed", || pattern.transposed());
    tighten("spmm", || cpu.prepare(&pattern)?.with_values(&values)?.multiply(&rows));
}

#[needs(stand_in)]
#[test]
fn in_a_vendors_host_step() {
    let (_turn, stand_in) = (TURN.lock(), StandIn::required());
    let context = stand_in.context();
    SHAPES.into_iter().for_each(|shape| routines::<f32>(&context, shape));
    let (pattern, values) = sparse();
    let matrix = context.prepare(&pattern).unwrap().with_values(&values).unwrap();
    let values = context.upload(&values).unwrap();
    // A sum has no status, and a sum of its result is short.
    let total = |sums: Tensor<f64>| {
        context.reduce(&sums, Segments::fixed(sums.shape()[0]), Reduction::Sum)?.read_blocking()
    };
    tighten("sums", || total(context.reduce(&values, Segments::fixed(2), Reduction::Sum)?));
    tighten("spmm", || total(matrix.multiply(&values)?));
}

#[test]
fn in_the_checks() {
    let (_turn, cpu, cross) = (TURN.lock(), &Context::cpu(), CrossCheck::new());
    for shape @ [batch, m, n] in SHAPES {
        let a = &random::<f64>(&shape, 1);
        tighten(&format!("qr of {shape:?}"), || cross.qr(a, cpu, cpu));
        tighten("svd", || cross.svd(a, cpu, cpu));
        if m == n {
            tighten("eigh", || cross.eigh(a, &EighOptions::new(), cpu, cpu));
            let diagonal = random::<f64>(&[batch, n], 3);
            let beside = random::<f64>(&[batch, n - 1], 3);
            tighten("tridiagonal", || check::tridiagonal(a, Lower, a, &diagonal, &beside));
            tighten("bidiagonal", || check::bidiagonal(a, a, &diagonal, &beside, a));
        }
        for call in manymat::routines::dense()
            .filter(|routine| m == n || !routine.info.inputs[0].kind.is_square())
            .map(|routine| routine.variants().swap_remove(0))
        {
            let inputs = call.samples(Dtype::F64, batch, [m, n, 2]).unwrap();
            let inputs = Vec::from_iter(&inputs);
            // Wrong results take the check's longer ways, and leave findings.
            let (mut wrong, name) =
                (call.compute(cpu, &inputs).unwrap(), call.info().results[0].name);
            wrong.insert(name, manymat::with_array!(&wrong[name], array => changed(array, |x| x.rotate_left(1)).into()));
            let given = || Contender::given("wrong", &wrong);
            tighten(&call.to_string(), || cross.call(&call, &inputs, given(), given()));
        }
    }
    let (pattern, values) = sparse();
    let given = || Contender::given("values", &values);
    tighten("sums", || cross.reduce(&values, Segments::fixed(1), Reduction::Sum, given(), cpu));
    tighten("spmm", || cross.spmm(&pattern, values.data(), &values, cpu, cpu));
}

#[test]
fn in_the_file_readers() {
    let _turn = TURN.lock();
    let mut npy = Vec::new();
    io::write_npy(&mut npy, &random::<f32>(&[70, 70], 1)).unwrap();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut gzip, &npy).unwrap();
    let entries = (2..=300).flat_map(|i| (1..i.min(5)).map(move |j| [[i, j], [j, i]][i % 2]));
    let lines = Vec::from_iter(entries.map(|[i, j]| format!("{i} {j} 1\n")));
    let banner = "%%MatrixMarket matrix coordinate real symmetric\n";
    let mtx = format!("{banner}300 300 {}\n{}", lines.len(), lines.concat()).into_bytes();
    let latin1 = [&mtx[..], b"%", &[0xe9; 9000]].concat();
    for file in [npy, gzip.finish().unwrap(), mtx, latin1] {
        tighten("dense", || io::read(&file)?.array.into_f64());
        tighten("sparse", || io::read_sparse(&file));
    }
}
