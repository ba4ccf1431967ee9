//! naga validates the rendered kernels, and each fits the smallest device that the library takes.

use manymat_shaders::*;
use naga::valid::{Capabilities, ValidationFlags, Validator};

const FLOATS: [Scalar; 2] = [Scalar::F32, Scalar::F64];

fn smallest_target() -> Target {
    Target { lanes: 128, workgroup_bytes: 16384, knobs: Default::default() }
}

/// Returns the binding numbers that the kernel uses.
fn validate(kernel: &Kernel) -> Vec<u32> {
    let source = kernel.render();
    let module = naga::front::wgsl::parse_str(&source)
        .unwrap_or_else(|error| panic!("{kernel:?}\n{}", error.emit_to_string(&source)));
    // No subgroups, and f64 only where the kernel's type is f64.
    let f64 = source.contains("alias T = f64");
    let capabilities = if f64 {
        Capabilities::FLOAT64 | Capabilities::SHADER_INT64
    } else {
        Capabilities::empty()
    };
    let info = (Validator::new(ValidationFlags::all(), capabilities).validate(&module))
        .unwrap_or_else(|error| panic!("{kernel:?}\n{}", error.emit_to_string(&source)));

    let used = module
        .global_variables
        .iter()
        .filter(|(handle, _)| !info.get_entry_point(0)[*handle].is_empty());
    let used: Vec<_> = used.map(|(_, variable)| variable).collect();
    let bytes: u32 = (used
        .iter()
        .filter(|variable| variable.space == naga::AddressSpace::WorkGroup))
    .map(|variable| module.types[variable.ty].inner.size(module.to_ctx()).next_multiple_of(16))
    .sum();
    let lanes = module.entry_points[0].workgroup_size[0];
    let target = smallest_target();
    assert!(
        bytes <= target.workgroup_bytes && lanes <= target.lanes,
        "{bytes} bytes, {lanes} lanes: {kernel:?}"
    );
    let bindings: Vec<u32> =
        used.iter().filter_map(|variable| Some(variable.binding?.binding)).collect();
    assert!(bindings.len() <= 1 + 8, "too many storage buffers: {kernel:?}");
    bindings
}

fn validate_dense(dense: &DenseKernel) {
    let expected: Vec<u32> = (0..=dense.operands.len() as u32).collect();
    assert_eq!(validate(&dense.kernel), expected, "{:?}", dense.kernel);
}

/// Column-major, padded, and with the members in reverse.
fn strided(rows: u32, cols: u32) -> Shape {
    Shape { rows, cols, batch_stride: -5000, row_stride: 1, col_stride: 70, aligned: false }
}

#[test]
fn qr_kernels_are_valid() {
    let target = smallest_target();
    for scalar in FLOATS {
        for m in 1..=MAX_SIDE {
            let n = if m % 2 == 0 || m < 12 { m } else { 1 + m * 37 % MAX_SIDE };
            let (packed, other) = (Shape::packed(m, n), strided(m, n));
            let a = [Some(packed), Some(other), None][m as usize % 3];
            validate_dense(&qr_factor(&target, scalar, a, packed));
            let reflected =
                [Reflected::Identity, Reflected::ByQ(packed), Reflected::ByTranspose(other)];
            let product = if m % 3 == 0 { Shape::packed(m, m) } else { other };
            validate_dense(&qr_apply(&target, scalar, packed, reflected[m as usize % 3], product));
            validate_dense(&qr_triangle(&target, scalar, other, packed));
        }
        for (m, n) in [(1, 64), (2, 64), (64, 1), (64, 2)] {
            let shape = Shape::packed(m, n);
            validate_dense(&qr_factor(&target, scalar, Some(shape), shape));
            validate_dense(&qr_apply(
                &target,
                scalar,
                Shape::packed(m, m),
                Reflected::ByQ(shape),
                shape,
            ));
            validate_dense(&qr_apply(
                &target,
                scalar,
                Shape::packed(m, 0),
                Reflected::ByQ(shape),
                shape,
            ));
        }
    }
}

#[test]
fn jacobi_kernels_are_valid() {
    let target = smallest_target();
    for scalar in FLOATS {
        for n in 1..=MAX_SIDE {
            validate_dense(&jacobi(
                &target,
                scalar,
                Shape::packed(n, n),
                false,
                Some(strided(n, n)),
            ));
            validate_dense(&jacobi(&target, scalar, strided(n, n), true, None));
        }
        validate_dense(&empty(scalar, false));
        validate_dense(&empty(scalar, true));
    }
}

#[test]
fn reduction_kernels_are_valid() {
    use Op::*;
    for scalar in [Scalar::F32, Scalar::F64, Scalar::I32, Scalar::U32] {
        for op in [Sum, Prod, Min, Max, Mean, ArgMin, ArgMax, Covariance] {
            if matches!(op, Mean | Covariance) && !FLOATS.contains(&scalar) {
                continue;
            }
            for (case, width) in [1, 1, 3, 15, 16, 64].into_iter().enumerate() {
                let reduction =
                    Reduction { scalar, op, width, offsets: case % 2 == 0, gather: case % 3 == 2 };
                let kernels = reduce(&smallest_target(), reduction);
                for kernel in
                    [kernels.tile(true), kernels.tile(false), kernels.split, kernels.carry]
                {
                    validate(&kernel);
                }
            }
        }
    }
}
