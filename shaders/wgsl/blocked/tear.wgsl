// Tears a tridiagonal matrix into dense leaves, one below another, by taking a matrix of rank one out at each cut. Rows
// past its order are padding, whose eigenvalue is above all others.
//
// A lane owns one column of a leaf.

#include "shared/views.wgsl"

// The entry that joins row k to the one before it.
fn before(index: u32, k: u32) -> T {
    if (k - 1u >= params.order - 1u) { return T(0); }
    return get_off_diagonal(index, 0u, k - 1u);
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane) / params.padded;
    let k = item_of(group, lane) % params.padded;
    if (index >= params.count) { return; }
    let j = k % params.leaf;
    let after = before(index, k + 1u);
    var diagonal = T(7) * power_of_two(-shift_to(0i, get_range(index, 0u, LARGEST)));
    if (k < params.order) { diagonal = get_diagonal(index, 0u, k); }
    if (j == 0u) { diagonal -= abs(before(index, k)); }
    if (j == params.leaf - 1u) {
        diagonal -= abs(after);
        put_cuts(index, 0u, k / params.leaf, after);
    }
    for (var i = 0u; i < params.leaf; i++) {
        put_leaves(index, k - j + i, j, select(select(T(0), after, i == j + 1u), diagonal, i == j));
    }
}
