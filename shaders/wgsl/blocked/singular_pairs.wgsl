// Makes singular values of the upper half of the eigenvalues of Golub and Kahan's matrix, of which one at the size of
// rounding may be negative. Each side's vectors are a Q, whose columns have the signs of the diagonal of its R, so one
// side takes the signs of both.
//
// A lane owns one entry of that side, or else one value.

#include "shared/views.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let rows = {{ "params.order" if vectors else "1u" }};
    let index = item_of(group, lane) / params.order / rows;
    let i = item_of(group, lane) / params.order % rows;
    let j = item_of(group, lane) % params.order;
    if (index >= params.count) { return; }
    if (i == 0u) { put_values(index, 0u, j, abs(max(get_values(index, 0u, j), T(0)))); }
#if vectors
    if ((get_first(index, 0u, j) < T(0)) != (get_second(index, 0u, j) < T(0))) { put_q(index, i, j, -get_q(index, i, j)); }
#endif
}
