// Sorts a block's eigenvalues, and finds the weights for which its roots are exact, by Löwner's formula. Vectors from those
// are orthogonal however close the roots lie (Gu and Eisenstat, 1995).
//
// A lane owns one slot.

#include "shared/secular.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane) / params.order;
    let i = item_of(group, lane) % params.order;
    if (index >= params.count) { return; }
    let value = get_table(index, VALUE, i);
    var rank = 0u;
    for (var first = 0u; first < params.order; first += 4u) {
        {{ unroll("let other{0} = get_table(index, VALUE, first + {0}u);", 4) }}
        {{ unroll("rank += u32((other{0} < value) | ((other{0} == value) & (first + {0}u < i)));", 4) }}
    }

    let roots = u32(get_places(index, ROOTS, 0u));
    let pole = get_table(index, POLE, i);
    let weight = get_table(index, WEIGHT, i);
    var product = T(1);
    for (var first = 0u; first < select(0u, roots, i < roots); first += 4u) {
#for t in range(4)
        let j{{ t }} = first + {{ t }}u;
        let to_root{{ t }} = distance_to(pole, get_table(index, ORIGIN, j{{ t }}), get_table(index, OFFSET, j{{ t }}));
        let to_pole{{ t }} = select(pole - get_table(index, POLE, j{{ t }}), T(1), j{{ t }} == i);
#endfor
        {{ unroll("product = no_reassociate(product * select(T(1), to_root{0} / to_pole{0}, j{0} < roots));", 4) }}
    }
    let size = select(T(0), sqrt(abs(product)), i < roots);
    put_table(index, EXACT_WEIGHT, i, select(size, -size, weight < T(0)));
    put_places(index, RANK, i, i32(rank));
    put_values(index, 0u, rank, value * power_of_two(-shift_to(0i, get_range(index / params.blocks, 0u, LARGEST))));
}
