// Swaps rows as a list of pivots says (laswp), in order or in reverse. `gap` columns from `gap_start`
// on are left alone. Pivots that lie outside the matrix are clamped.
//
// A round takes SIZE / 2 swaps. Each lane first traces one of their rows back through them, and then makes all the moves
// in one column, so that no load waits for a store.
//
// Launch: one workgroup for each member and SIZE columns.

#include "shared/views.wgsl"

// The two rows of each swap, and the row from which each of those gets its entries.
var<workgroup> wg_rows: array<u32, SIZE>;
var<workgroup> wg_origins: array<u32, SIZE>;

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let strips = (params.columns + SIZE - 1u) / SIZE;
    let index = group_of(group) / strips;
    let own = group_of(group) % strips * SIZE + lane;
    let j = own + select(0u, params.gap, own >= params.gap_start);
    for (var first = params.first; first < params.end; first += SIZE / 2u) {
        let turn = min(first + lane / 2u, params.end - 1u);
        let k = select(turn, params.first + params.end - 1u - turn, params.reverse != 0u);
        // Past the end of the list, a row is swapped with itself.
        let is_pivot = (lane % 2u == 1u) & (first + lane / 2u < params.end);
        var origin = select(k, min(u32(get_pivots(index, 0u, k)), params.rows - 1u), is_pivot);
        wg_rows[lane] = origin;
        workgroupBarrier(); // The swaps are published.
#for t in range(0, size, 2) | reverse
        origin = select(select(origin, wg_rows[{{ t }}], origin == wg_rows[{{ t + 1 }}]), wg_rows[{{ t + 1 }}], origin == wg_rows[{{ t }}]);
#endfor
        wg_origins[lane] = origin;
        workgroupBarrier(); // The origins are published.
        if (own < params.columns) {
            {{ unroll("let entry{0} = get_a(index, wg_origins[{0}], j);", size) }}
            {{ unroll("put_a(index, wg_rows[{0}], j, entry{0});", size) }}
        }
        workgroupBarrier(); // Both have been used.
    }
}
