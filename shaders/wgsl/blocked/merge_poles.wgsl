// Sorts the eigenvalues of two halves, each of which ascend, and finds z from the rows of their vectors beside the cut.
//
// A lane owns one eigenvalue.

#include "shared/secular.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane) / params.order;
    let j = item_of(group, lane) % params.order;
    if (index >= params.count) { return; }
    let half_order = params.order / 2u;
    let side = j / half_order;
    let value = get_values(index, 0u, j);
    var bounds = vec2(0u, half_order);
    while (bounds.x < bounds.y) {
        let middle = (bounds.x + bounds.y) / 2u;
        let other = get_values(index, 0u, (1u - side) * half_order + middle);
        let is_before = (other < value) | ((other == value) & (side == 1u));
        bounds = select(vec2(bounds.x, middle), vec2(middle + 1u, bounds.y), is_before);
    }
    let place = j % half_order + bounds.x;
    let scale = power_of_two(shift_to(0i, get_range(index / params.blocks, 0u, LARGEST)));
    let cut = get_cut(index, 0u, 0u) * scale;
    let z = get_vectors(index, half_order - 1u + side, j % half_order) * sqrt(abs(cut));
    put_table(index, SORTED, place, value * scale);
    put_table(index, Z, place, select(z, -z, (side == 1u) & (cut < T(0))));
    put_places(index, SOURCE, place, i32(j));
}
