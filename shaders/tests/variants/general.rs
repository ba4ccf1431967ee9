//! The variants of the general eigenproblem, of functions of matrices, and of the other routines on tiny ones.

use manymat_shaders::blocked::{Batch, Fold, Links};
use manymat_shaders::*;

use super::{Variant, is_float, strided};

const FUNCTIONS: [Function; 4] =
    [Function::Sqrt, Function::Log, Function::Exp, Function::Power(0.0)];

pub fn variants(target: &Target, scalar: Scalar) -> Vec<Variant> {
    if !is_float(scalar) {
        return Vec::new();
    }
    let mut kernels = Vec::new();
    for n in [1, 2, 3, 4, 13, 70] {
        let (a, row) = (Shape::packed(n, n), Shape::packed(1, n));
        let (broadcast, column) = (Shape { outer_axes: 2, ..a }, |len| Shape::packed(len, 1));
        kernels.extend([
            eig(target, scalar, Wanted::Vectors, a, &[row, strided(n, n)]),
            eig(target, scalar, Wanted::Values, strided(n, n), &[row]),
            eig(target, scalar, Wanted::Schur, a, &[a, a]),
            qr_pivoted(target, scalar, a, [a, row, row]),
            expm(target, scalar, a, strided(n, n)),
        ]);
        let systems = [column(n - 1), column(n), column(n - 1), strided(n, 2), Shape::packed(n, 2)];
        let fused = [
            eigh_generalized(target, scalar, [a, broadcast], row, Some(a)),
            eigh_generalized(target, scalar, [a, a], row, None),
            polar(target, scalar, [a; 3], !scalar.is_complex()),
            pinv(target, scalar, strided(n + 1, n), Shape::packed(n, n + 1)),
            gtsv(target, scalar, systems),
        ];
        let functions =
            FUNCTIONS.map(|function| hermitian_function(target, scalar, function, a, a));
        kernels.extend(fused.into_iter().chain(functions).flatten());
    }
    for (points, n, is_cut) in [(5, 3, false), (3, 2, false), (100, 3, true), (1 << 20, 2, false)] {
        let (source, goal) = (Shape::packed(points, n), strided(points, n));
        let (weights, offsets) =
            ((n == 3).then(|| Shape::packed(points, 1)), is_cut.then(|| Shape::packed(1, 2)));
        let sets =
            PointSets { source, goal, weights, offsets, indices: offsets, lengths: [points; 2] };
        let outputs = [Shape::packed(n, n), Shape::packed(1, n)];
        kernels.extend((!scalar.is_complex()).then(|| kabsch(target, scalar, sets, outputs)));
    }
    kernels
        .into_iter()
        .map(Variant::from)
        .chain(steps(Batch { target, scalar, count: 3 }))
        .collect()
}

fn steps(batch: Batch) -> impl Iterator<Item = Variant> {
    let [a, b, c, d, e, f] = std::array::from_fn(|buffer| View::packed(buffer, batch.scalar, 9, 9));
    let [real, other_real] = [6, 7].map(|buffer| View::packed(buffer, batch.scalar.real(), 1, 9));
    let [status, rank] = [8, 9].map(|buffer| View::packed(buffer, Scalar::I32, 1, 1));
    let state = View::packed(10, Scalar::U32, 1, 6);
    let broadcast = View { outer: OuterAxes { first: 0, axes: [Some((3, -81)), None, None] }, ..a };
    let level = Links { x: a, span: 1, pivots: e, merged: f, state };
    let steps = [
        batch.merge_links(level, &[broadcast, b, c, d]),
        batch.merge_links(level, &[a]),
        batch.solve_links(level),
        batch.next_status(rank, status),
        batch.fold((a, true), [Fold::Length, Fold::Sum], real, Some(status)),
        batch.fold((a, true), [Fold::Sum, Fold::Least], real, None),
        batch.condition([real; 2], true, other_real, status),
        batch.condition([real; 2], false, other_real, status),
        batch.count_values(real, (0.0, true), rank),
    ];
    let weighed = FUNCTIONS.map(|function| batch.weigh_vectors(function, [a, real, b], c, state));
    steps.into_iter().chain(weighed).map(|step| step.kernel.into())
}
