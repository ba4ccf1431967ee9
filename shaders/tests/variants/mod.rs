//! The variants of every template that compilers are tried on: by naga in `validate.rs`, by DXC and RADV in
//! `platforms`, and by Chromium through `examples/browser_kernels.rs`.

mod blocked;
mod condensed;
mod general;
mod solvers;

use manymat_shaders::*;

/// The longest side that every dense kernel holds in registers.
fn max_side(scalar: Scalar) -> u32 {
    if scalar == Scalar::C128 { 32 } else { 64 }
}

/// The sides up to that. Complex kernels share the real ones' index arithmetic, so a few serve.
fn sides(scalar: Scalar) -> impl Iterator<Item = u32> {
    (1..=max_side(scalar)).filter(move |side| !scalar.is_complex() || *side < 9 || side % 13 == 0)
}

/// A kernel, and what is known of it.
pub struct Variant {
    pub kernel: Kernel,
    /// For a dense kernel, how many operands it must bind after its parameters.
    pub operands: Option<usize>,
}

impl From<DenseKernel> for Variant {
    fn from(dense: DenseKernel) -> Self {
        Self { kernel: dense.kernel, operands: Some(dense.operands.len()) }
    }
}

impl From<Kernel> for Variant {
    fn from(kernel: Kernel) -> Self {
        Self { kernel, operands: None }
    }
}

/// The variants of one family of routines for a type: none, if it does not take that type.
pub type Family = fn(&Target, Scalar) -> Vec<Variant>;

/// A template that none of these renders fails `every_template_has_a_variant`.
pub const FAMILIES: &[Family] = &[
    qr_variants,
    solvers::variants,
    blocked::variants,
    jacobi_variants,
    condensed::variants,
    general::variants,
    reduction_variants,
    sparse_variants,
];

/// The templates that only NVIDIA's GPUs get, through CUDA or with subgroups.
pub const FOR_NVIDIA: [&str; 3] =
    ["lu_rows.wgsl", "blocked/lu_panel_rows.wgsl", "blocked/product_packs.wgsl"];

fn is_float(scalar: Scalar) -> bool {
    matches!(scalar.real(), Scalar::F32 | Scalar::F64)
}

/// Column-major, padded, and with the members in reverse.
fn strided(rows: u32, cols: u32) -> Shape {
    Shape {
        batch_stride: -5000,
        row_stride: 1,
        col_stride: 70,
        aligned: false,
        ..Shape::packed(rows, cols)
    }
}

fn qr_variants(target: &Target, scalar: Scalar) -> Vec<Variant> {
    if !is_float(scalar) {
        return Vec::new();
    }
    let mut kernels = Vec::new();
    let most = max_side(scalar);
    let tau = |m: u32, n| Shape::packed(1, m.min(n));
    for m in sides(scalar).chain([register_side(target, scalar, manymat_shaders::Family::Qr)]) {
        let n = if m % 2 == 0 || m < 12 { m } else { 1 + m * 37 % most };
        let (packed, other) = (Shape::packed(m, n), strided(m, n));
        let a = [Some(packed), Some(other), None][m as usize % 3];
        let reflected = [Reflected::Identity, Reflected::ByQ(packed), Reflected::ByAdjoint(other)];
        let product = if m % 3 == 0 { Shape::packed(m, m) } else { other };
        let report = if m % 3 > 0 && m % 4 < 2 { Report::State } else { Report::Status };
        kernels.extend([
            qr_factor(target, scalar, a, packed, tau(m, n), report),
            qr_apply(
                target,
                scalar,
                [packed, tau(m, n)],
                m % 2,
                reflected[m as usize % 3],
                product,
                report,
            ),
            qr_triangle(target, scalar, other, packed),
        ]);
    }
    for (m, n) in [(1, most), (2, most), (most, 1), (most, 2)] {
        let shape = Shape::packed(m, n);
        kernels.extend([
            qr_factor(target, scalar, Some(shape), shape, tau(m, n), Report::Status),
            qr_apply(
                target,
                scalar,
                [Shape::packed(m, m), tau(m, m)],
                0,
                Reflected::ByQ(shape),
                shape,
                Report::Status,
            ),
            qr_apply(
                target,
                scalar,
                [Shape::packed(m, 0), tau(m, 0)],
                0,
                Reflected::ByQ(shape),
                shape,
                Report::Status,
            ),
        ]);
    }
    kernels.into_iter().map(Variant::from).collect()
}

fn jacobi_variants(target: &Target, scalar: Scalar) -> Vec<Variant> {
    if !is_float(scalar) {
        return Vec::new();
    }
    let mut kernels = vec![empty(target, scalar, false), empty(target, scalar, true)];
    for n in sides(scalar).chain([register_side(target, scalar, manymat_shaders::Family::Jacobi)]) {
        kernels.extend([
            jacobi(target, scalar, Shape::packed(n, n), Shape::packed(1, n), Some(strided(n, n))),
            jacobi(target, scalar, strided(n, n), Shape::packed(1, n), None),
        ]);
    }
    kernels.into_iter().map(Variant::from).collect()
}

fn reduction_variants(target: &Target, scalar: Scalar) -> Vec<Variant> {
    use Op::*;
    if scalar.is_complex() {
        return Vec::new();
    }
    let mut kernels = Vec::new();
    if is_float(scalar) {
        let steps = reduce(
            target,
            Reduction { scalar, op: WeightedCovariance, width: 4, offsets: true, gather: true },
        );
        kernels.extend([steps.tile(true), steps.carry]);
    }
    for op in [Sum, Prod, Min, Max, Mean, ArgMin, ArgMax, Covariance] {
        if matches!(op, Mean | Covariance) && !is_float(scalar) {
            continue;
        }
        for (case, width) in [1, 1, 3, 15, 16, 64, 1, 4].into_iter().enumerate() {
            let reduction =
                Reduction { scalar, op, width, offsets: case % 2 == 0, gather: case % 3 == 2 };
            let steps = reduce(target, reduction);
            kernels.extend([steps.tile(true), steps.tile(false), steps.split, steps.carry]);
            kernels.extend(steps.keys.into_iter().filter(|_| op == Sum && case == 0));
        }
    }
    kernels.into_iter().map(Variant::from).collect()
}

fn sparse_variants(target: &Target, scalar: Scalar) -> Vec<Variant> {
    if !is_float(scalar) || scalar.is_complex() {
        return Vec::new();
    }
    let mut kernels = vec![sparse_order(target, scalar), sparse_check(target)];
    kernels.extend(ScheduleTile::new(target).analysis(target));
    let TransposeKernels { around, sort, .. } = TransposeKernels::new(target);
    kernels.extend(sort.into_iter().chain([around]));
    for pack in [1, 2, 4].into_iter().filter(|pack| pack * scalar.size() <= 16) {
        for width in [1, 2, 3, 8, 37] {
            let op = Op::Weighted { pack };
            let steps =
                reduce(target, Reduction { scalar, op, width, offsets: true, gather: true });
            kernels.extend([steps.tile(true), steps.carry]);
            let scheduled = ScheduleTile::new(target).kernels(target, scalar, width, pack);
            kernels.extend(scheduled.into_iter().flatten());
        }
    }
    kernels.into_iter().map(Variant::from).collect()
}
