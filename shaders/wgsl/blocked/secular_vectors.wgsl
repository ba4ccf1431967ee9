// A block's eigenvectors in terms of those of its halves: those of the secular equation, with the rotations of
// blocked/deflate.wgsl undone from the last to the first.
//
// A lane owns the vector of one slot.

#include "shared/secular.wgsl"

// An entry of the vector of a root, which is not yet of unit length.
fn entry_at(index: u32, slot: u32, origin: T, offset: T) -> T {
    return get_table(index, EXACT_WEIGHT, slot) / distance_to(get_table(index, POLE, slot), origin, offset);
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane) / params.order;
    let j = item_of(group, lane) % params.order;
    if (index >= params.count) { return; }
    let all_roots = u32(get_places(index, ROOTS, 0u));
    // A vector that has deflated is its own slot's alone.
    let roots = select(0u, all_roots, j < all_roots);
    let origin = get_table(index, ORIGIN, j);
    let offset = get_table(index, OFFSET, j);
    let column = u32(get_places(index, RANK, j));
    var squares = T(0);
    for (var first = 0u; first < roots; first += 4u) {
        {{ unroll("let entry{0} = entry_at(index, first + {0}u, origin, offset);", 4) }}
        squares += {{ each("entry{0} * entry{0}", 4) | join(" + ") }};
    }
    var scale = T(0);
    var held = T(0);
    if (roots > 0u) {
        scale = T(1) / sqrt(squares);
        held = entry_at(index, roots - 1u, origin, offset) * scale;
    }
    for (var end = params.order; end > 0u; end -= 4u) {
#for t in range(1, 5)
        let slot{{ t }} = u32(get_places(index, SLOT, end - {{ t }}u));
        let finished{{ t }} = select(T(slot{{ t }} == j), entry_at(index, min(slot{{ t }}, params.order - 1u), origin, offset) * scale, slot{{ t }} < roots);
        let rotation{{ t }} = vec2(get_table(index, COSINE, end - {{ t }}u), get_table(index, SINE, end - {{ t }}u));
        let row{{ t }} = u32(get_places(index, SOURCE, end - {{ t }}u));
#endfor
#for t in range(1, 5)
        put_joined(index, row{{ t }}, column, rotation{{ t }}.x * held - rotation{{ t }}.y * finished{{ t }});
        held = rotation{{ t }}.x * finished{{ t }} + rotation{{ t }}.y * held;
#endfor
    }
}
