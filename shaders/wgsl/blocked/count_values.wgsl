// The rank of each member: how many of its singular values pass a tolerance, or a share of the largest.
//
// A lane owns one member. The launch's number is the tolerance or the share.

#include "shared/views.wgsl"
#include "shared/number.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane);
    if (index >= params.count) { return; }
    let largest = get_values(index, 0u, 0u);
    let cutoff = number() * select(T(1), largest, params.is_share != 0u);
    var count = 0i;
    for (var j = 0u; j < params.order; j++) { count += i32(get_values(index, 0u, j) > cutoff); }
    put_rank(index, 0u, 0u, select(count, 0i, magnitude(largest) >= INFINITE));
}
