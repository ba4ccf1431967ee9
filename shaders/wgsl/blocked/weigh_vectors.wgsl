// Multiplies each eigenvector of a Hermitian matrix by a function of its eigenvalue, and tests the matrix. A failure
// leaves a NaN, which the product with the vectors then spreads.
//
// A lane owns one entry.

#include "shared/views.wgsl"
#include "shared/scalar_function.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let item = item_of(group, lane);
    let n = params.order;
    let index = item / (n * n);
    let i = item / n % n;
    let j = item % n;
    if (index >= params.count) { return; }
    let norm = max(abs(get_values(index, 0u, 0u)), abs(get_values(index, 0u, n - 1u)));
    let image = image_of(get_values(index, 0u, j), norm, n);
    let own = get_a(index, i, j);
    var failure = max(image.failure, test_symmetry(largest_part(own - hermitian(get_a(index, max(i, j), min(i, j)), i, j)), norm, n));
    failure = select(failure, NON_FINITE_INPUT, largest_part(own) >= INFINITE);
    raise_state(index, 0u, FAILURE, failure);
    put_weighted(index, i, j, select(get_vectors(index, i, j) * image.value, E(nan()), failure != 0u));
}
