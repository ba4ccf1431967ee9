// Brings a sparse matrix's values from the caller's order into that of its rows. The order is a
// validated pattern's.
//
// Launch: one lane an entry, SIZE a workgroup.

#include "shared/segments.wgsl"
alias Partial = T;

@group(0) @binding(3) var<storage, read> values: array<T>;
@group(0) @binding(6) var<storage, read> order: array<u32>;
@group(0) @binding(11) var<storage, read_write> weights: array<T>;

@compute @workgroup_size(SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let at = params.first + id.x;
    if (at < params.rows) { weights[at] = values[order[at]]; }
}
