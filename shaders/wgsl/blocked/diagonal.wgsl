// Notes the first pivot of a triangular factor that is zero. If `length` is not 0 the factor is the R
// of columns that long, and a pivot also fails if it is within length·u of its column's norm.
//
// A lane owns one column.

#include "shared/views.wgsl"
#include "shared/range.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane) / params.order;
    let k = item_of(group, lane) % params.order;
    if (index >= params.count) { return; }
    let pivot = get_a(index, k, k);
    let rows = select(k + 1u, 0u, params.length == 0u);
    var largest = largest_part(pivot);
    for (var i = 0u; i < rows; i++) { largest = max(largest, largest_part(get_a(index, i, k))); }
    let scale = power_of_two(shift_to(0i, largest));
    var squares = T();
    for (var i = 0u; i < rows; i++) {
        let entry = get_a(index, i, k) * scale;
        squares += squared(entry);
    }
    let bound = T(params.length) * power_of_two({{ -23 if scalar == "f32" else -52 }}i) * sqrt(squares);
    let failed = is_zero(pivot) || (largest < INFINITE && pivot_size(pivot * scale) <= bound);
    raise_notes(index, 0u, VERDICT, select(0u, failed_at(k), failed));
}
