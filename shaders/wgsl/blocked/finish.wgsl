// Turns the state of each member into its status, and its result into NaN if its input was not finite.
//
// A member has `lanes` lanes, which take turns at its entries.

#include "shared/views.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane) / params.lanes;
    let first = item_of(group, lane) % params.lanes;
    if (index >= params.count) { return; }
    let failure = max(get_state(index, 0u, FAILURE), u32(get_state(index, 0u, PEAK) != 0u));
    if (first == 0u) { put_status(index, 0u, 0u, status_from(failure)); }
    for (var at = first; at < select(0u, params.rows * params.columns, failure == NON_FINITE_INPUT); at += params.lanes) {
        put_result(index, at / params.columns, at % params.columns, E(nan()));
    }
}
