// The Cholesky factor of a diagonal block of up to SIZE rows, in place (potf2). The block begins at
// row `offset` of its matrix.
//
// A workgroup owns one member's block, and a lane one row in its registers. Each update moves a row left by one register,
// so that all steps share one loop body.

#include "shared/views.wgsl"
#include "shared/range.wgsl"

// Column k from the diagonal down.
var<workgroup> wg_column: array<E, SIZE>;
var<workgroup> wg_pivot: T;

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) i: u32) {
    let index = group_of(group);
    {{ unroll("var a{0} = E(0);", size) }}
    if (i < params.order) { {{ unroll("a{0} = get_a(index, i, min({0}u, i));", size) }} }

    var failure = 0u;
    for (var k = 0u; k < params.order; k++) {
        if (i == k) { wg_pivot = re(a0); }
        workgroupBarrier(); // The pivot is published, and step k − 1 has read the column.
        let pivot = wg_pivot;
        // The column takes a share of a large pivot, so that no multiplier that matters underflows.
        let prescale = select(T(1), power_of_two(-BIAS / 4), exponent_of(magnitude(pivot)) > BIAS / 2);
        wg_column[(i - k) % SIZE] = select(E(0), a0 * prescale, i >= k);
        workgroupBarrier(); // Column k is published, and the pivot has been read.
        failure = max(failure, select(failed_at(params.offset + k), 0u, is_positive(pivot)));
        let root = sqrt(pivot);
        if (i >= k && i < params.order) { put_a(index, i, k, select(a0 / root, from_real(root), i == k)); }
        let step = a0 / no_reassociate(pivot * prescale);
#for c in range(1, size)
        a{{ c - 1 }} = minus_times(a{{ c }}, step, conj(wg_column[{{ c }}]));
#endfor
    }
    if (i == 0u) { raise_state(index, 0u, FAILURE, failure); }
}
