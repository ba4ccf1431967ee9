// The Cholesky factor of a diagonal block of up to SIZE rows, in place (potf2). The block begins at
// row `offset` of its matrix.
//
// A workgroup owns one member's block, and a lane one row in its registers. Each update moves a row left by one register,
// so that all steps share one loop body.

#include "shared/views.wgsl"
#include "shared/range.wgsl"

// Column k from the diagonal down, by the parity of k.
var<workgroup> wg_column: array<array<E, SIZE>, 2>;

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) i: u32) {
    let index = group_of(group);
    {{ unroll("var a{0} = E(0);", size) }}
    if (i < params.order) { {{ unroll("a{0} = get_a(index, i, min({0}u, i));", size) }} }

    var failure = 0u;
    for (var k = 0u; k < params.order; k++) {
        let column = &wg_column[k % 2u];
        (*column)[(i - k) % SIZE] = select(E(0), a0, i >= k);
        workgroupBarrier(); // Column k is published, and step k − 1 has read the other buffer.
        let pivot = re((*column)[0]);
        failure = max(failure, select(failed_at(params.offset + k), 0u, is_positive(pivot)));
        let root = sqrt(pivot);
        if (i >= k && i < params.order) { put_a(index, i, k, select(a0 / root, from_real(root), i == k)); }
        let prescale = prescale_of(from_real(pivot));
        let step = no_reassociate_entry(no_reassociate_entry(a0 / no_reassociate(pivot * prescale)) * prescale);
#for c in range(1, size)
        a{{ c - 1 }} = minus_times(a{{ c }}, step, conj((*column)[{{ c }}]));
#endfor
    }
    if (i == 0u) { raise_state(index, 0u, FAILURE, failure); }
}
