// The condition number of each member, from two norms: its own and that of its inverse, or two singular values. It is
// infinite for a singular matrix, which is no failure.
//
// A lane owns one member. It is given the status of the SVD or of the inverse.

#include "shared/views.wgsl"
#include "shared/range.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane);
    if (index >= params.count) { return; }
    let status = get_status(index, 0u, 0u);
    let own = get_first(index, 0u, 0u);
    let other = get_second(index, 0u, 0u);
#if divides
    let scale = power_of_two(shift_to(0i, magnitude(other)));
    let is_singular = magnitude(other) < 1u << FRACTION;
    let value = no_reassociate(own * scale) / no_reassociate(other * scale);
#else
    let is_singular = status != 0i || max(magnitude(own), magnitude(other)) >= INFINITE;
    let value = own * other;
    put_status(index, 0u, 0u, status_of(status == NON_FINITE, magnitude(own) >= INFINITE, 0i));
#endif
    put_condition(index, 0u, 0u, select(select(value, infinity(), is_singular), nan(), status == NON_FINITE));
}
