//! A routine on a batch, and the choice between lanes and single matrices.

use crate::cost::Cost;
use crate::group::Group;
use crate::matrix::Order;
use crate::number::{Pair, Real};
use crate::routines;

/// The status of a member whose outputs are not to be used: it is not finite, fails, or has numbers near
/// an end of the range.
pub const REDO: i32 = i32::MIN;

/// The status of a determinant that is too large.
pub(crate) const OVERFLOW: i32 = -2;

/// What is computed. Each names its inputs, and then its outputs. All matrices are row-major, and follow
/// LAPACK's conventions.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Routine {
    /// A; the factor.
    Cholesky { upper: bool },
    /// A; the factors and the pivots.
    Lu,
    /// A, any pivots, and B unless it inverts; X.
    Solve { form: Form, inverts: bool },
    /// A, or its factors and pivots; the value, the sign and the logarithm.
    Determinant { factored: bool },
    /// A; the factors and τ.
    Qr,
    /// A; the factors, the diagonal, the entries beside it, and τ.
    Tridiagonal { upper: bool },
    /// A; the same, with the τ of Q and of P.
    Bidiagonal,
    /// A; the values and the vectors.
    Eigh { upper: bool, vectors: bool },
    /// A; U, the values and Vᴴ, or the values alone.
    Svd { vectors: bool },
    /// Factors and τ; so many columns of Q, or rows of Pᴴ.
    FormQ { chain: Chain, cols: usize },
    /// Factors, τ and C; the product of Q or Qᴴ and C, with C and the product in this order.
    ApplyQ { chain: Chain, order: Order, adjoint: bool },
    /// A and B; their product, with each in its order.
    Multiply([Order; 2]),
    /// A, or its factors in some order and τ, and B; X and the rank. Factors go with
    /// [`Rank::Distance`].
    LeastSquares { factors: Option<Order>, rank: Rank },
    /// A; A⁺ and the rank.
    Pseudoinverse { rcond: f64 },
}

/// What the matrices of a square system hold, and the order in which it uses them.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Form {
    General,
    Definite { upper: bool },
    Lu(Order),
    Cholesky { upper: bool },
    Triangular { upper: bool, order: Order, unit: bool },
}

/// Where reflectors lie in packed factors.
#[derive(Clone, Copy, Debug)]
pub struct Chain {
    /// How far beyond the diagonal each has its leading 1.
    pub offset: usize,
    /// Whether their conjugates lie along the rows.
    pub along_rows: bool,
    /// Whether rows, columns and τ are in reverse order.
    pub reversed: bool,
}

/// What counts as a dependent column.
#[derive(Clone, Copy, Debug)]
pub enum Rank {
    /// At unit length, it lies within this distance of the others' span.
    Distance(f64),
    /// A singular value is at most this share of the largest.
    SingularValues(f64),
}

/// A batch of matrices, or of vectors as matrices of one row.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// The entries, aligned for their type.
    pub bytes: &'a [u8],
    /// The rows and columns of one.
    pub shape: [usize; 2],
    /// Whether one serves a batch of several.
    pub shared: bool,
}

/// The outputs of a run of members.
pub struct Outputs<'a> {
    /// The index in the batch of the first.
    pub first: usize,
    /// Aligned for their type.
    pub arrays: Vec<&'a mut [u8]>,
    /// They begin as zeros, and may become [`REDO`].
    pub statuses: &'a mut [i32],
}

/// A routine with its inputs.
pub struct Task<'a> {
    pub(crate) routine: Routine,
    pub(crate) inputs: Vec<Input<'a>>,
    /// The bytes of a real number, and how many of them an entry has.
    pub(crate) part_bytes: usize,
    pub(crate) parts: usize,
}

/// The most real numbers that a member in a lane may have, so that its group stays in the cache.
const MOST_IN_A_LANE: usize = 1 << 13;

/// The bytes that all runs have together, where one run can keep all threads busy.
const MOST_WORKSPACE: usize = 192 << 20;

/// A bound on the bytes in which faer packs the tiles of a product.
pub const PACKING: usize = 8 << 20;

/// The nanoseconds of work that are worth waking a thread for.
const LEAST_RUN: f64 = 30_000.0;

/// The bytes of a SIMD register, or 0 where there are none.
pub(crate) fn register_bytes() -> usize {
    #[cfg(simd)]
    return crate::simd::register_bytes();
    #[cfg(not(simd))]
    0
}

impl<'a> Task<'a> {
    /// For entries of `parts` real numbers of so many bytes. `None` if a matrix is empty, or has more rows
    /// than f32 can count.
    pub fn new(
        routine: Routine,
        [part_bytes, parts]: [usize; 2],
        inputs: Vec<Input<'a>>,
    ) -> Option<Self> {
        let task = Self { routine, inputs, part_bytes, parts };
        let sides = [task.inputs[0].shape, task.other().unwrap_or([1, 1])];
        sides.as_flattened().iter().all(|side| (1..1 << 24).contains(side)).then_some(task)
    }

    /// The shape of the second matrix that a member works on.
    pub(crate) fn other(&self) -> Option<[usize; 2]> {
        match self.routine {
            Routine::FormQ { chain, cols } => {
                Some([self.inputs[0].shape[usize::from(chain.along_rows)], cols])
            }
            Routine::Solve { inverts: true, .. } => Some(self.inputs[0].shape),
            Routine::Solve { .. }
            | Routine::ApplyQ { .. }
            | Routine::Multiply(_)
            | Routine::LeastSquares { .. } => self.inputs.last().map(|input| input.shape),
            _ => None,
        }
    }

    /// The entries of a result that may be larger than both matrices.
    pub(crate) fn result(&self) -> usize {
        let [a, b] = [self.inputs[0].shape, self.other().unwrap_or([0, 0])];
        match self.routine {
            Routine::Multiply([of_a, of_b]) => of_a.shape(a)[0].saturating_mul(of_b.shape(b)[1]),
            Routine::LeastSquares { .. } => a[0].max(a[1]).saturating_mul(b[1]),
            _ => 0,
        }
    }

    /// The entries of a member's matrices that all share, and of its own.
    fn entries(&self) -> [usize; 2] {
        let shared = self.shared().map_or(0, |[shared, _]| shared.shape[0] * shared.shape[1]);
        let both =
            [self.inputs[0].shape, self.other().unwrap_or([0, 0])].map(|[rows, cols]| rows * cols);
        [shared, (both[0] + both[1] - shared).saturating_add(self.result())]
    }

    /// The matrix that serves all members, and the other one.
    fn shared(&self) -> Option<[&Input<'a>; 2]> {
        let [first, last] = [&self.inputs[0], self.inputs.last()?];
        if first.shared { Some([first, last]) } else { last.shared.then_some([last, first]) }
    }

    /// Whether members go one to a lane. The limits are where that stops being about twice as fast, since a lone
    /// member takes as long as a full group.
    pub(crate) fn is_in_lanes(&self) -> bool {
        let [rows, cols] = self.shared().map_or(&self.inputs[0], |[shared, _]| shared).shape;
        let limit = match self.routine {
            _ if self.shared().is_some() => 16,
            Routine::Multiply(_) => 12,
            Routine::Cholesky { .. }
            | Routine::Lu
            | Routine::Solve { .. }
            | Routine::Determinant { .. } => 40,
            Routine::Qr
            | Routine::FormQ { .. }
            | Routine::ApplyQ { .. }
            | Routine::LeastSquares { .. } => 48,
            // With wider registers than these, a group of larger matrices leaves the cache.
            _ if register_bytes() <= 32 => 64,
            _ => 48,
        };
        let [shared, own] = self.entries();
        rows.min(cols) <= limit && shared.saturating_add(own) <= MOST_IN_A_LANE / self.parts
    }

    /// With one lane, how many members go into one product or solve.
    pub(crate) fn side_by_side(&self) -> usize {
        self.shared().map_or(1, |[_, Input { shape: [rows, cols], .. }]| {
            (128 / rows.min(cols)).min((1 << 20) / self.entries()[1]).max(1)
        })
    }

    /// The members that are computed together. Runs of a multiple of it waste no lanes.
    pub(crate) fn group(&self) -> usize {
        match register_bytes() {
            bytes @ 1.. if self.is_in_lanes() => 2 * bytes / (self.parts * self.part_bytes),
            _ => self.side_by_side(),
        }
    }

    /// A bound on the bytes that one [`run`](Self::run) allocates.
    pub fn workspace(&self) -> usize {
        let copies = match self.routine {
            Routine::Cholesky { .. }
            | Routine::Lu
            | Routine::Solve { .. }
            | Routine::Determinant { .. } => 1,
            Routine::Eigh { .. } | Routine::Svd { .. } | Routine::Pseudoinverse { .. } => 10,
            Routine::LeastSquares { rank: Rank::SingularValues(_), .. } => 10,
            _ => 3,
        };
        let [shared, own] = self.entries().map(|entries| entries as f64);
        let group = self.group() as f64;
        let entries =
            if self.is_in_lanes() { 2.0 * (shared + own) * group } else { shared + own * group };
        // The conversion saturates.
        (entries * (copies * self.parts * self.part_bytes) as f64) as usize
    }

    /// What a member takes.
    pub fn cost(&self) -> Cost {
        crate::cost::of(self)
    }

    /// How many members of a batch one [`run`](Self::run) should take.
    pub fn run_len(&self, batch: usize, threads: usize) -> usize {
        let cost = self.cost();
        // A thread that waits for a large matrix's tiles may begin another run, with its workspace.
        let most = match self.workspace() {
            _ if self.is_in_lanes() || cost.is_iterated => 4 * threads,
            // Each run loads what is shared, and may factor it.
            bytes if self.shared().is_some() => threads.min(MOST_WORKSPACE / bytes),
            bytes => (4 * threads).min(MOST_WORKSPACE / bytes),
        };
        let runs = most.min((batch as f64 * cost.nanoseconds / LEAST_RUN) as usize).max(1);
        batch.div_ceil(runs).next_multiple_of(cost.group)
    }

    /// Computes some members, on this thread and for large matrices on others of its pool. Says whether
    /// any of them has the status [`REDO`].
    pub fn run(&self, Outputs { first, arrays, statuses }: Outputs) -> bool {
        let outputs = Outputs { first, arrays, statuses };
        match self.is_in_lanes() {
            #[cfg(simd)]
            true => crate::simd::run(self, outputs),
            _ => self.run_on::<f32, f64, f32, f64>(outputs),
        }
        statuses.contains(&REDO)
    }

    /// With these types for real numbers, and for the parts of complex ones.
    pub(crate) fn run_on<Single: Real, Double: Real, SinglePart: Real, DoublePart: Real>(
        &self,
        outputs: Outputs,
    ) {
        match (self.part_bytes, self.parts) {
            (4, 1) => routines::run::<Single>(self.routine, &mut Group::new(self, outputs)),
            (4, _) => {
                routines::run::<Pair<SinglePart>>(self.routine, &mut Group::new(self, outputs))
            }
            (_, 1) => routines::run::<Double>(self.routine, &mut Group::new(self, outputs)),
            _ => routines::run::<Pair<DoublePart>>(self.routine, &mut Group::new(self, outputs)),
        }
    }
}
