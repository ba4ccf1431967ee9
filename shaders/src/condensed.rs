//! The kernels that reduce whole matrices to a band, and those that go on to diagonalise it.

use minijinja::{Value, context};

use crate::dense::{members_that_fit, phases};
use crate::jacobi::eigen_operands;
use crate::one_sided::one_sided;
use crate::tuning::WARP;
use crate::tuning::condensed::{self as tuning, Condensed, Log, Stage};
use crate::{DenseKernel, Kernel, Operand, ROTATIONS, Report, Scalar, Shape, Target};

/// Reduces the lower triangle of `a`, which has entries. The outputs are the packed factors, the
/// diagonal, the entries beside it and τ.
pub fn tridiagonal(
    target: &Target,
    scalar: Scalar,
    a: Shape,
    outputs: [Shape; 4],
    report: Report,
) -> DenseKernel {
    let mut operands =
        operands(scalar, a, &["factors", "diagonal", "off_diagonal", "tau"], &outputs);
    operands[5] = report.operand(0, false, 0);
    let kernel =
        Kernel::new("tridiagonal.wgsl", scalar).with("writes_state", report == Report::State);
    let tuned = tuning::tridiagonal(target, scalar, a.rows, Stage::Reduce);
    whole(target, kernel.with("stage", "Whole"), (a, scalar), &tuned, operands, Work::default())
}

/// The kernels that diagonalise the lower triangle of `a`, which has entries.
pub fn eigh(
    target: &Target,
    scalar: Scalar,
    a: Shape,
    values: Shape,
    vectors: Option<Shape>,
) -> Vec<DenseKernel> {
    let mut operands = eigen_operands(scalar, a, values);
    operands.extend(vectors.map(|shape| Operand::output("vectors", scalar, shape).also_read(true)));
    let kernel = Kernel::new("eigh.wgsl", scalar).with("singular", false);
    stages(target, kernel, false, operands, |stage| {
        let tuned = tuning::tridiagonal(target, scalar, a.rows, stage);
        let rows = Vec::from_iter((0..tuned.slots).map(|slot| format!("a{slot}_")));
        let sides = vectors.map(|_| side("vectors", rows, a.rows, 1, a.rows - 1, &tuned));
        (tuned, Vec::from_iter(sides))
    })
}

/// Reduces `a`, which has entries and is not wide. The outputs are the packed factors, the diagonal,
/// the entries beside it, and the τ of Q and of P.
pub fn bidiagonal(target: &Target, scalar: Scalar, a: Shape, outputs: [Shape; 5]) -> DenseKernel {
    let names = ["factors", "diagonal", "off_diagonal", "tau_q", "tau_p"];
    let tuned = tuning::bidiagonal(target, scalar, a.rows, Stage::Reduce);
    let operands = operands(scalar, a, &names, &outputs);
    let kernel = Kernel::new("bidiagonal.wgsl", scalar).with("stage", "Whole");
    whole(target, kernel, (a, scalar), &tuned, operands, Work::default())
}

/// The kernels that decompose `a`, which has entries and is not wide. The vectors are U and Vᴴ.
pub fn svd(
    target: &Target,
    scalar: Scalar,
    a: Shape,
    values: Shape,
    vectors: Option<[Shape; 2]>,
) -> Vec<DenseKernel> {
    let (m, n) = (a.rows, a.cols);
    let mut operands = operands(scalar, a, &["values"], &[values]);
    let outputs = ["u", "vh"].into_iter().zip(vectors.into_iter().flatten());
    operands.extend(outputs.map(|(name, shape)| Operand::output(name, scalar, shape)));
    if let Some(size) = tuning::serial_svd(target, scalar, m, n) {
        let kernel =
            one_sided("svd_serial.wgsl", scalar, [m, n]).with("vectors", vectors.is_some());
        // U takes the tile of A.
        let tiles = [("a", 0), ("values", 1), ("u", 0), ("vh", 2)];
        return vec![DenseKernel::serial(target, kernel, operands, &tiles, size)];
    }
    operands[3..].iter_mut().for_each(|operand| *operand = operand.also_read(true));
    let kernel = Kernel::new("svd.wgsl", scalar).with("singular", true);
    stages(target, kernel, true, operands, |stage| {
        let tuned = tuning::bidiagonal(target, scalar, m, stage);
        let sides = vectors.map(|_| {
            vec![
                side("vh", vec!["r".into()], n, 1, n - 1, &tuned),
                side("u", vec!["c".into()], m, 0, n, &tuned),
            ]
        });
        (tuned, sides.unwrap_or_default())
    })
}

/// A QR iteration in one dispatch, or in three. The first operand is A, and `tuned` gives a stage's tuning and sides.
fn stages(
    target: &Target,
    kernel: Kernel,
    singular: bool,
    operands: Vec<Operand>,
    tuned: impl Fn(Stage) -> (Condensed, Vec<Value>),
) -> Vec<DenseKernel> {
    let Operand { scalar, shape: a @ Shape { cols: n, .. }, .. } = operands[0];
    let stage = |stage: Stage, kernel: Kernel, operands, page_len| {
        let (tuned, sides) = tuned(stage);
        let kernel = kernel.with("stage", format!("{stage:?}")).with("shears", false);
        let work = Work { iterates: stage != Stage::Reduce, sides, page_len };
        whole(target, kernel, (a, scalar), &tuned, operands, work)
    };
    let Some(Log { page_len, pages, size }) = tuning::log(target, scalar, n, singular) else {
        return vec![stage(Stage::Whole, kernel, operands, 0)];
    };

    // As `shared/rotation_log.wgsl` lays it out.
    let (real, sides, summary) =
        (scalar.real(), tuned(Stage::Finish).1, (2 * n).next_multiple_of(4));
    let shape = Shape::packed(1, summary + 4 + sides.len() as u32 * pages * page_len);
    let logging = |kernel: Kernel| kernel.with("summary", summary).with("page_len", page_len);
    let written = Operand::output(ROTATIONS, real, shape);
    let reduced = operands.iter().filter(|x| ["a", "vectors", "u", "vh"].contains(&x.name));
    let finished = operands[1..].iter().copied().chain([Operand::input(ROTATIONS, real, shape)]);

    let iteration = (logging(Kernel::new("qr_iteration.wgsl", real)).with("singular", singular))
        .with("n", n)
        .with("band_len", n | 1)
        .with("pages", pages)
        .with("ahead", 4)
        .with("vectors", !sides.is_empty())
        .with("shears", !sides.is_empty())
        .with("sides", vec![0; sides.len()]);
    let members = members_that_fit(
        target,
        size,
        1,
        (2 * (n | 1) + sides.len() as u32 * (n + 12)) * real.size(),
    );
    let updated = vec![written.also_read(true).in_packs(true)];
    let iteration = DenseKernel::new(iteration, updated, members, members);
    vec![
        stage(
            Stage::Reduce,
            logging(kernel.clone()),
            reduced.copied().chain([written]).collect(),
            0,
        ),
        DenseKernel { further_work: 256 * u64::from(n * n), ..iteration },
        stage(Stage::Finish, logging(kernel), finished.collect(), page_len),
    ]
}

/// A, these outputs and the status.
fn operands(scalar: Scalar, a: Shape, names: &[&'static str], outputs: &[Shape]) -> Vec<Operand> {
    let outputs = names.iter().zip(outputs).map(|(&name, &shape)| {
        let is_real = matches!(name, "values" | "diagonal" | "off_diagonal");
        Operand::output(name, if is_real { scalar.real() } else { scalar }, shape)
    });
    let a = Operand::input("a", scalar, a);
    [a].into_iter().chain(outputs).chain([Operand::status()]).collect()
}

/// The vectors in the operand `name`, of which a lane holds the `rows` in registers of these names.
/// They begin as the product of `steps` reflectors, whose 1 lies `offset` past the diagonal.
fn side(
    name: &str,
    rows: Vec<String>,
    order: u32,
    offset: u32,
    steps: u32,
    tuned: &Condensed,
) -> Value {
    context! { name, rows, order, offset, steps, phases => phases(steps, tuned.phase, tuned.lanes) }
}

/// What a kernel does beside a reduction.
#[derive(Default)]
struct Work {
    iterates: bool,
    sides: Vec<Value>,
    /// The rotations of each side that it takes from a log at once.
    page_len: u32,
}

/// Lays out the workgroup memory of `shared/band_memory.wgsl`.
fn whole(
    target: &Target,
    kernel: Kernel,
    (Shape { rows: m, cols: n, .. }, scalar): (Shape, Scalar),
    tuned: &Condensed,
    operands: Vec<Operand>,
    Work { iterates, sides, page_len }: Work,
) -> DenseKernel {
    let pack = scalar.pack();
    // Parts begin at whole packs, and an odd number of those spreads members over the banks.
    let pairs_in_pack = pack.div_ceil(2);
    let in_pair = if scalar.is_complex() { 1 } else { 2 };
    let odd = |len: u32, unit: u32| (len.div_ceil(unit) | 1) * unit;
    let broadcast_len = m.div_ceil(in_pair).next_multiple_of(pairs_in_pack);
    let rotations_len = (n + tuned.per_branch - 2).next_multiple_of(pairs_in_pack);
    let rotations = u32::from(iterates) * sides.len() as u32 * page_len.max(2 * rotations_len);
    let broadcast_pitch = odd(rotations.max(2 * broadcast_len), pairs_in_pack);
    let gather_len = (tuned.lanes * tuned.slots + 1).next_multiple_of(pack);
    let (band_len, gather_pitch) = (n | 1, odd(2 * gather_len, pack));
    let bytes = (in_pair * (band_len + broadcast_pitch) + gather_pitch + 3) * scalar.size();
    let members = members_that_fit(target, tuned.size, tuned.lanes, bytes);
    let values = [
        ("m", m),
        ("n", n),
        ("lanes", tuned.lanes),
        ("slots", tuned.slots),
        ("per_branch", tuned.per_branch),
        ("ahead", tuned.ahead),
        ("longest_in_registers", tuned.longest_in_registers),
        ("warp", WARP),
        ("in_pair", in_pair),
        ("broadcast_len", broadcast_len),
        ("rotations_len", rotations_len),
        ("broadcast_pitch", broadcast_pitch),
        ("gather_len", gather_len),
        ("gather_pitch", gather_pitch),
        ("band_len", band_len),
    ];
    let kernel = (values.into_iter().fold(kernel, |kernel, (name, x)| kernel.with(name, x)))
        .with("phases", phases(n - 1, tuned.phase, tuned.lanes))
        .with("iterates", iterates)
        .with("vectors", !sides.is_empty())
        .with("sides", sides)
        // Each order has its own lanes, which says nothing more about the code.
        .tuned((tuned.slots, tuned.phase, tuned.per_branch));
    DenseKernel::new(
        kernel.within(target, tuned.registers),
        operands,
        members,
        members * tuned.lanes,
    )
}
