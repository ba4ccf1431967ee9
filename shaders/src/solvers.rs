//! The kernels of Cholesky, LU and the solves, for matrices that are held in registers.

use minijinja::{Value, context};

use crate::dense::{REDUCTIONS, column_bytes, members_that_fit, phases, staged_len};
use crate::qr::columns_kernel;
use crate::tuning::solvers as tuning;
use crate::{DenseKernel, Family, Kernel, Operand, Scalar, Shape, Target};

/// What a square matrix holds, and so how a system is solved with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Factors {
    /// Packed L and U, which come with pivots.
    Lu {
        transposed: bool,
    },
    Cholesky {
        upper: bool,
    },
    Triangle {
        upper: bool,
        transposed: bool,
        unit: bool,
    },
}

/// One substitution: with the `lower` triangle or else the upper, of the matrix or its transpose.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Pass {
    pub lower: bool,
    pub transposed: bool,
    pub conjugated: bool,
    pub unit: bool,
}

impl Factors {
    /// The substitutions that solve a system, in order.
    pub fn passes(self) -> Vec<Pass> {
        let hermitian = matches!(self, Self::Cholesky { .. });
        let pass = |lower, transposed, unit| Pass {
            lower,
            transposed,
            conjugated: transposed && hermitian,
            unit,
        };
        match self {
            Self::Lu { transposed } => {
                vec![pass(true, transposed, !transposed), pass(false, transposed, transposed)]
            }
            Self::Cholesky { upper } => vec![pass(true, upper, false), pass(false, !upper, false)],
            Self::Triangle { upper, transposed, unit } => {
                vec![pass(upper == transposed, transposed, unit)]
            }
        }
    }
}

/// The right-hand sides, or none for the identity, and the solutions. They have entries.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Sides {
    pub b: Option<Shape>,
    pub x: Shape,
}

/// What the kernel of an LU factorisation makes of its factors.
#[derive(Clone, Copy, Debug)]
pub enum Sequel {
    /// Writes them, and pivots of this shape.
    Keep(Shape),
    /// Solves with them. They pass through `factors`, unless a lane has all of them.
    Solve(Sides),
    /// Multiplies their diagonal.
    Determinant,
}

/// Builds a kernel, and counts the workgroup memory that a member takes beside its tiles.
struct Builder {
    kernel: Kernel,
    operands: Vec<Operand>,
    bytes: u32,
    scalar: Scalar,
    lanes: u32,
}

impl Builder {
    /// The inputs and outputs of a factorisation, of `a` or else in place. Its lanes are `lanes`.
    fn factorisation(
        kernel: Kernel,
        (scalar, lanes, in_packs): (Scalar, u32, bool),
        a: Option<Shape>,
        factors: Option<(Shape, bool)>,
    ) -> Self {
        let a = a.map(|a| Operand::input("a", scalar, a));
        let factors = factors.map(|(shape, is_read)| {
            Operand::output("factors", scalar, shape).also_read(is_read || a.is_none())
        });
        let operands =
            a.into_iter().chain(factors).map(|x| x.staged(lanes == 1, 0).in_packs(in_packs));
        let kernel = kernel.with("in_place", a.is_none()).with("passes", false);
        Self { kernel, operands: operands.collect(), bytes: 0, scalar, lanes }
    }

    /// Adds what `shared/substitution.wgsl` needs.
    fn substitute(
        &mut self,
        target: &Target,
        factors: Factors,
        sides: Sides,
        fused: bool,
        in_packs: bool,
    ) {
        let Self { scalar, lanes, .. } = *self;
        let (n, columns) = (sides.x.rows, sides.x.cols);
        let b = sides.b.map(|b| Operand::input("b", scalar, b));
        let x = Operand::output("x", scalar, sides.x);
        self.operands.extend(b.into_iter().chain([x]).map(|x| x.staged(lanes == 1, 1)));
        let by_columns = tuning::solve_by_columns(target, scalar, lanes, [n, columns]);
        let (width, chunk) = by_columns.unwrap_or_else(|| {
            let chunk = if lanes == 1 {
                n
            } else {
                tuning::solve_chunk(target, scalar, n, n.div_ceil(lanes))
            };
            (
                columns.div_ceil(columns.div_ceil(4)),
                chunk.next_multiple_of(if in_packs { scalar.pack() } else { 1 }),
            )
        });
        let pivoted = matches!(factors, Factors::Lu { .. });
        self.bytes += 4 * (n | 1) * u32::from(pivoted);
        self.bytes += match by_columns {
            Some(_) => (chunk | 1) * column_bytes(scalar, n) + (n | 1) * (2 * scalar.size() + 4),
            None => (8 * scalar.size() + 4 * columns + 4) * u32::from(lanes > 1),
        };
        let pass = |Pass { lower, transposed, conjugated, unit }| context! { lower, transposed, conjugated, unit };
        self.kernel = (self.kernel.clone().with("n", n).with("lanes", lanes))
            .with("passes", factors.passes().into_iter().map(pass).collect::<Vec<Value>>())
            .or_with("reductions", REDUCTIONS + u32::from(fused))
            .with("columns", columns)
            .with("width", width)
            .with("chunk", chunk)
            .with("by_columns", by_columns.is_some())
            .with("factors_in_packs", in_packs)
            .with("identity", b.is_none())
            .with("pivoted", pivoted)
            .with("swaps_last", factors == Factors::Lu { transposed: true })
            .with("fused", fused);
    }

    fn finish(mut self, target: &Target, size: u32) -> DenseKernel {
        self.operands.push(Operand::status());
        let bytes = self.bytes + staged_len(&self.operands) * self.scalar.size();
        let members = members_that_fit(target, size, self.lanes, bytes);
        DenseKernel::new(self.kernel, self.operands, members, members * self.lanes)
    }
}

/// Whether the right-hand sides are few enough for the tile of a member with one lane.
fn are_few(target: &Target, scalar: Scalar, sides: Option<Sides>) -> bool {
    sides.is_none_or(|sides| sides.x.len() <= tuning::serial_sides(target, scalar))
}

/// Factors one triangle of `a`, or `factors` in place if there is no `a`; and solves, if there are
/// `sides`. The matrices have entries.
pub fn cholesky(
    target: &Target,
    scalar: Scalar,
    a: Option<Shape>,
    factors: Shape,
    upper: bool,
    sides: Option<Sides>,
) -> DenseKernel {
    let n = factors.rows;
    let serial =
        tuning::is_serial(target, scalar, Family::Cholesky, n) && are_few(target, scalar, sides);
    let in_packs = a.into_iter().chain([factors]).all(|shape| shape.lies_in_packs(scalar));
    let in_packs = in_packs && n > scalar.pack().max(4) && !serial;
    let side = if in_packs { scalar.pack() } else { 1 };
    let count = n / side;
    let tuned = tuning::cholesky(target, serial, count.max(2), side);
    let (down, across) = (tuned.down, tuned.across);
    let slots = (0..count.div_ceil(down))
        .flat_map(|r| (0..count.div_ceil(across)).map(move |c| vec![r, c]));
    let kept: Vec<_> = slots.filter(|slot| (slot[0] + 1) * down > slot[1] * across).collect();
    let starts: Vec<u32> =
        (0..=count).filter(|&at| at % down == 0 || at % across == 0 || at == count).collect();
    let kernel = (Kernel::new("cholesky.wgsl", scalar).with("n", n).with("upper", upper))
        .with("side", side)
        .with("down", down)
        .with("across", across)
        .with("kept", kept)
        .with("phases", starts.windows(2).map(<[u32]>::to_vec).collect::<Vec<_>>())
        .tuned((&tuned, side));
    let factors = (sides.is_none() || !serial).then_some((factors, sides.is_some()));
    let mut builder = Builder::factorisation(kernel, (scalar, tuned.lanes(), in_packs), a, factors);
    if !serial {
        builder.bytes += (2 * side * (count.next_multiple_of(down) | 1) + (n | 1)) * scalar.size();
    }
    if let Some(sides) = sides {
        builder.substitute(target, Factors::Cholesky { upper }, sides, true, in_packs);
    }
    builder.finish(target, tuned.size)
}

/// Factors `a`, or `factors` in place if there is no `a`. The matrices have entries.
pub fn lu(
    target: &Target,
    scalar: Scalar,
    a: Option<Shape>,
    factors: Shape,
    sequel: Sequel,
) -> DenseKernel {
    let (m, n) = (factors.rows, factors.cols);
    let sides = if let Sequel::Solve(sides) = sequel { Some(sides) } else { None };
    let (tuned, per_branch) = tuning::lu(target, scalar, (m, n), are_few(target, scalar, sides));
    let (kernel, lanes, size) = match tuning::lu_by_rows(target, scalar, (m, n), sides.is_some()) {
        Some(tuning::LuRows { band, registers }) => {
            let kernel = (Kernel::new("lu_rows.wgsl", scalar).with("m", n).with("n", n))
                .with("lanes", n)
                .with("slots", 1)
                .with("band", band)
                // A substitution needs the barriers of reductions in workgroup memory.
                .with("is_subgroup", sides.is_none())
                .within(target, registers)
                .tuned(band < n);
            (kernel, n, n)
        }
        None => {
            let kernel = columns_kernel("lu.wgsl", scalar, factors, &tuned)
                .with("phases", phases(m.min(n), tuned.phase, tuned.lanes))
                .with("per_branch", per_branch);
            (kernel, tuned.lanes, tuned.size)
        }
    };
    let serial = lanes == 1;
    let kernel = kernel
        .with("reductions", REDUCTIONS + 1 + u32::from(sides.is_some()))
        .with("determinant", matches!(sequel, Sequel::Determinant));
    let factors = match sequel {
        Sequel::Keep(_) => Some((factors, !serial)),
        Sequel::Solve(_) if !serial => Some((factors, true)),
        _ => None,
    };
    let mut builder = Builder::factorisation(kernel, (scalar, lanes, false), a, factors);
    builder.bytes += (2 * column_bytes(scalar, m) + 4 * scalar.size()) * u32::from(!serial);
    match sequel {
        Sequel::Keep(pivots) => {
            builder.operands.push(Operand::output("pivots", Scalar::I32, pivots).staged(serial, 1));
        }
        Sequel::Solve(sides) => {
            builder.substitute(target, Factors::Lu { transposed: false }, sides, true, false);
        }
        Sequel::Determinant => {
            builder.bytes += (n | 1) * scalar.size();
            let reports = [("value", scalar), ("signs", scalar), ("log_abs", scalar.real())];
            builder.operands.extend(reports.map(|(name, scalar)| Operand::report(name, scalar)));
        }
    }
    builder.finish(target, size)
}

/// Solves with the square `matrices`, which have `pivots` if they are LU factors.
pub fn solve(
    target: &Target,
    scalar: Scalar,
    (matrices, pivots): (Shape, Option<Shape>),
    factors: Factors,
    sides: Sides,
) -> DenseKernel {
    let n = matrices.rows;
    let serial =
        tuning::is_serial(target, scalar, Family::Solve, n) && are_few(target, scalar, Some(sides));
    let tuned = tuning::solve(target, serial, n);
    let by_rows = factors.passes().iter().any(|pass| !pass.transposed);
    let in_packs = !serial && by_rows && matrices.lies_in_packs(scalar);
    let mut operands =
        vec![Operand::input("factors", scalar, matrices).staged(serial, 0).in_packs(in_packs)];
    operands.extend(pivots.map(|pivots| Operand::input("pivots", Scalar::I32, pivots)));
    let kernel = Kernel::new("solve.wgsl", scalar).tuned(&tuned);
    let mut builder = Builder { kernel, operands, bytes: 0, scalar, lanes: tuned.lanes };
    builder.substitute(target, factors, sides, false, in_packs);
    builder.finish(target, tuned.size)
}
