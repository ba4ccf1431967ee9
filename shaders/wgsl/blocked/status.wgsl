// Turns the notes on each member into its status.
//
// A lane owns one member.

#include "shared/views.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane);
    if (index >= params.count) { return; }
    let overflowed = get_notes(index, 0u, PEAK) != 0u;
    put_status(index, 0u, 0u, status_from(max(get_notes(index, 0u, VERDICT), u32(overflowed))));
}
