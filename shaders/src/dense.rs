//! What the dense kernels share: operands with their strides, and members packed into workgroups.

use minijinja::{Value, context};

use crate::{Kernel, Scalar, Target, tuning};

/// The max-reductions across the lanes of a member, unless its kernel asks for more.
pub(crate) const REDUCTIONS: u32 = 3;

/// The operand that is a kernel's own scratch.
pub const WORK: &str = "work";

/// The operand that is the scratch which the stages of a QR iteration share.
pub const ROTATIONS: &str = "rotations";

/// The size of a batch's matrices, and its strides in elements.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Shape {
    pub rows: u32,
    pub cols: u32,
    pub batch_stride: i32,
    pub row_stride: i32,
    pub col_stride: i32,
    /// Whether the first member begins at a multiple of 16 bytes.
    pub aligned: bool,
    /// Whether the buffer holds the conjugates of the entries.
    pub conjugated: bool,
    /// How many [outer axes](crate::OuterAxes) the batch has.
    pub outer_axes: u32,
}

impl Shape {
    /// Row-major, with no gaps.
    pub fn packed(rows: u32, cols: u32) -> Self {
        Self {
            rows,
            cols,
            batch_stride: (rows * cols) as i32,
            row_stride: cols as i32,
            col_stride: 1,
            aligned: true,
            conjugated: false,
            outer_axes: 0,
        }
    }

    /// Whether entries lie row by row with no gaps. The stride of a lone row or column is free.
    fn is_packed(&self) -> bool {
        self.batch_stride == (self.rows * self.cols) as i32
            && self.outer_axes == 0
            && (self.rows == 1 || self.row_stride == self.cols as i32)
            && (self.cols == 1 || self.col_stride == 1)
    }

    /// Whether every row is a whole number of aligned packs.
    pub(crate) fn lies_in_packs(&self, scalar: Scalar) -> bool {
        let pack = scalar.pack();
        pack > 1 && self.is_packed() && self.aligned && self.cols.is_multiple_of(pack)
    }

    /// The same, for a kernel that indexes its tile entry by entry.
    pub(crate) fn in_entries(self) -> Self {
        Self { aligned: false, ..self }
    }

    pub(crate) fn len(&self) -> u32 {
        self.rows * self.cols
    }
}

/// One storage binding of a dense kernel.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// The name under which the template knows it.
    pub name: &'static str,
    pub(crate) scalar: Scalar,
    pub(crate) shape: Shape,
    read: bool,
    written: bool,
    /// If it is staged in workgroup memory, the number of its tile.
    tile: Option<usize>,
    /// Whether lanes take its rows a pack at a time, with no tile between.
    in_packs: bool,
}

impl Operand {
    pub(crate) fn input(name: &'static str, scalar: Scalar, shape: Shape) -> Self {
        Self { name, scalar, shape, read: true, written: false, tile: None, in_packs: false }
    }

    pub(crate) fn output(name: &'static str, scalar: Scalar, shape: Shape) -> Self {
        Self { read: false, written: true, ..Self::input(name, scalar, shape) }
    }

    /// An output with one entry a member.
    pub(crate) fn report(name: &'static str, scalar: Scalar) -> Self {
        Self::output(name, scalar, Shape::packed(1, 1))
    }

    pub(crate) fn status() -> Self {
        Self::report("status", Scalar::I32)
    }

    pub(crate) fn also_read(self, read: bool) -> Self {
        Self { read, ..self }
    }

    /// Stages it in a tile, which operands of one size may share. A member must have one lane.
    pub(crate) fn staged(self, staged: bool, tile: usize) -> Self {
        Self { tile: staged.then_some(tile), ..self }
    }

    pub(crate) fn in_packs(self, in_packs: bool) -> Self {
        assert!(!in_packs || self.shape.lies_in_packs(self.scalar));
        Self { in_packs, ..self }
    }

    fn value(&self) -> Value {
        let Self { name, scalar, shape, read, written, tile, in_packs } = *self;
        // Index arithmetic wraps, which serves negative strides.
        context! {
            name, scalar, read, written, tile, in_packs,
            rows => shape.rows,
            cols => shape.cols,
            packed => shape.is_packed(),
            conjugated => shape.conjugated,
            outer_axes => shape.outer_axes,
            batch_stride => shape.batch_stride as u32,
            row_stride => shape.row_stride as u32,
            col_stride => shape.col_stride as u32,
        }
    }
}

/// A kernel that works on whole members of a batch.
#[derive(Clone, Debug)]
pub struct DenseKernel {
    /// The kernel. Binding 0 is its `Params`, as `shared/dense.wgsl` declares them.
    pub kernel: Kernel,
    /// Bindings 1, 2, …
    pub operands: Vec<Operand>,
    /// The members that one workgroup takes.
    pub members: u32,
    /// The multiplications for each that its operands' shapes do not show.
    pub(crate) further_work: u64,
}

impl DenseKernel {
    /// About how many multiplications one workgroup is worth. Those of an iteration count for its usual
    /// sweeps, and each entry for the time that it takes to move.
    pub fn work(&self) -> u64 {
        let weight = match self.kernel.name() {
            "eig.wgsl" => 200,
            "jacobi_ring.wgsl" | "jacobi_serial.wgsl" | "svd.wgsl" | "svd_serial.wgsl" => 24,
            "eigh_generalized.wgsl" | "hermitian_function.wgsl" => 24,
            "polar.wgsl" | "pinv.wgsl" | "kabsch.wgsl" | "qr_pivoted.wgsl" => 24,
            "eigh.wgsl" | "expm.wgsl" | "expm_serial.wgsl" => 12,
            "tridiagonal.wgsl" | "bidiagonal.wgsl" => 4,
            _ => 1,
        };
        let work = |&Operand { shape, .. }: &Operand| {
            u64::from(shape.len()) * u64::from(shape.rows.max(shape.cols).min(256) + 8)
        };
        let operands =
            self.operands.iter().filter(|operand| ![WORK, ROTATIONS].contains(&operand.name));
        let own = weight * operands.map(work).max().unwrap_or(0) + self.further_work;
        u64::from(self.members) * own
    }

    /// The type and the shape of a member's operand of this name, if it has one.
    pub fn scratch(&self, name: &str) -> Option<(Scalar, [u32; 2])> {
        let operand = self.operands.iter().find(|operand| operand.name == name)?;
        Some((operand.scalar, [operand.shape.rows, operand.shape.cols]))
    }

    pub(crate) fn new(kernel: Kernel, operands: Vec<Operand>, members: u32, size: u32) -> Self {
        let kernel =
            (kernel.or_with("reductions", REDUCTIONS).with("members", members).with("size", size))
                .or_with("is_subgroup", false)
                .or_with("numbers", vec!["max_sweeps", "tolerance", "statistics"])
                .with(
                    "tiles",
                    Vec::from_iter(
                        tiles(&operands)
                            .map(|(scalar, pack, pitch)| context! { scalar, pack, pitch }),
                    ),
                )
                .with("operands", operands.iter().map(Operand::value).collect::<Vec<_>>());
        Self { kernel, operands, members, further_work: 0 }
    }

    /// With one lane a member, in up to `size` lanes. The operands named in `tiles` are staged in those.
    pub(crate) fn serial(
        target: &Target,
        kernel: Kernel,
        mut operands: Vec<Operand>,
        tiles: &[(&str, usize)],
        size: u32,
    ) -> Self {
        for x in &mut operands {
            x.tile = tiles.iter().find(|(name, _)| *name == x.name).map(|&(_, tile)| tile);
        }
        let bytes = staged_len(&operands) * operands[0].scalar.size();
        let members = members_that_fit(target, size, 1, bytes);
        Self::new(kernel, operands, members, members)
    }
}

/// For each tile, its type, the entries in one of its elements, and the elements of workgroup memory that a
/// member takes. Elements are packs if all its operands lie so. Padding to an odd length spreads
/// members over the banks, unless `shared/dense.wgsl` has a way that takes less memory.
fn tiles(operands: &[Operand]) -> impl Iterator<Item = (Scalar, u32, u32)> {
    (0..).map_while(|tile| {
        let mut sharers = operands.iter().filter(|x| x.tile == Some(tile)).peekable();
        let (len, scalar) = sharers.peek().map(|x| (x.shape.len(), x.scalar))?;
        let pack = scalar.pack();
        let in_packs = pack > 1
            && len.is_multiple_of(pack)
            && sharers.all(|x| x.shape.is_packed() && x.shape.aligned);
        let pack = if in_packs { pack } else { 1 };
        let pitch = match len / pack {
            1 if in_packs => 0,
            packs @ (2 | 4 | 8) if in_packs => packs,
            elements => elements | 1,
        };
        Some((scalar, pack, pitch))
    })
}

/// The entries of workgroup memory that a member's staged operands take.
pub(crate) fn staged_len(operands: &[Operand]) -> u32 {
    tiles(operands).map(|(_, pack, pitch)| pack * pitch).sum()
}

/// How many members of `lanes` lanes and `bytes` of workgroup memory fit in `size` lanes.
pub(crate) fn members_that_fit(target: &Target, size: u32, lanes: u32, bytes: u32) -> u32 {
    // Room for the flags of each member, and for each variable to be rounded up to 16 bytes.
    let by_memory = (target.workgroup_bytes - 128) / (bytes + 16);
    (size.min(target.lanes) / lanes).min(by_memory).max(1)
}

/// A column in workgroup memory: an odd number of packs.
pub(crate) fn column_bytes(scalar: Scalar, rows: u32) -> u32 {
    (rows.div_ceil(scalar.pack()) | 1) * scalar.pack() * scalar.size()
}

/// Cuts `steps` into runs of at most `longest` that cross no multiple of `period`.
pub(crate) fn phases(steps: u32, longest: u32, period: u32) -> Vec<Vec<u32>> {
    let mut phases = Vec::new();
    let mut first = 0;
    while first < steps {
        let left = (period - first % period).min(steps - first);
        let end = first + left.div_ceil(left.div_ceil(longest));
        phases.push(vec![first, end]);
        first = end;
    }
    phases
}

/// The kernel for matrices without entries. With `statistics` it also clears those of Jacobi.
pub fn empty(target: &Target, scalar: Scalar, statistics: bool) -> DenseKernel {
    let mut operands = vec![Operand::status()];
    if statistics {
        operands.extend(crate::jacobi::statistics(scalar));
    }
    let size = target.knob("size", tuning::EMPTY_SIZE).min(target.lanes);
    DenseKernel::new(Kernel::new("empty.wgsl", scalar), operands, size, size)
}
