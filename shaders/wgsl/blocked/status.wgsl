// Turns the state of each member into its status. For least squares its matrix has a state of its own, which
// also gives the rank.
//
// A lane owns one member.

#if ranked
#include "shared/basis.wgsl"
#else
#include "shared/views.wgsl"
#endif

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane);
    if (index >= params.count{{ " || get_rank(index, 0u, 0u) != PENDING" if ranked and pending }}) { return; }
    let overflowed = get_state(index, 0u, PEAK) != 0u;
    var failure = max(get_state(index, 0u, FAILURE), u32(overflowed));
#if nested
    // An iteration within the routine has a status of its own.
    failure = max(failure, select(0u, failed_at(0u), get_inner(index, 0u, 0u) > 0i));
#endif
#if ranked
    failure = max(failure, get_matrix(index, 0u, FAILURE));
    put_rank(index, 0u, 0u, select(i32(params.order - get_matrix(index, 0u, NULLITY)), 0i, failure == NON_FINITE_INPUT));
#endif
    put_status(index, 0u, 0u, status_from(failure));
}
