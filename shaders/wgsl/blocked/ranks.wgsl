// The end of block Jacobi: ranks the diagonal, and notes the largest magnitude that is left off it.
// Ties keep their order.
//
// A lane owns one column.

#include "shared/views.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane) / params.order;
    let j = item_of(group, lane) % params.order;
    if (index >= params.count) { return; }
    let own = get_a(index, j, j);
    var rank = 0u;
    var left = 0u;
    for (var i = 0u; i < params.order; i++) {
        let other = get_a(index, i, i);
        rank += u32(other < own || (other == own && i < j));
        left = max(left, select(magnitude(get_a(index, i, j)), 0u, i == j));
    }
    put_ranks(index, 0u, j, rank);
    raise_left(index, 0u, 0u, left);
}
