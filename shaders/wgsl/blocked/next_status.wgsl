// Adds the status of a later step to that of a routine. Input that is not finite means there that an earlier
// step has overflowed.
//
// A lane owns one member.

#include "shared/views.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane);
    if (index >= params.count) { return; }
    let later = get_later(index, 0u, 0u);
    if (later != 0i && get_status(index, 0u, 0u) == 0i) { put_status(index, 0u, 0u, select(UNCONVERGED, OVERFLOW, later < 0i)); }
}
