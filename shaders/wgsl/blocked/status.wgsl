// Turns the notes on each member into its status.
//
// A lane owns one member.

#include "shared/views.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane);
    if (index >= params.count) { return; }
    let overflowed = get_notes(index, 0u, PEAK) != 0u;
    var verdict = max(get_notes(index, 0u, VERDICT), u32(overflowed));
#if nested
    // An iteration within the routine has a status of its own.
    verdict = max(verdict, select(0u, failed_at(0u), get_inner(index, 0u, 0u) > 0i));
#endif
    put_status(index, 0u, 0u, status_from(verdict));
}
