// Records the range of a band of each member or of each column, and any entry that is not finite.
//
// A lane owns a chunk of a column. Atomics on one word are serialised, so the lanes of a workgroup's first
// member reduce in workgroup memory first, as far as that has ranges.

#include "shared/views.wgsl"
#include "shared/column_chunk.wgsl"
#include "shared/range.wgsl"

const RANGES = min(SIZE, 16u);
var<workgroup> wg_ranges: array<array<atomic<u32>, 2>, RANGES>;

fn raise_range(index: u32, number: u32, range: vec2u) {
    let word = select(LARGEST, OWN + 2u * number, params.by_column != 0u);
    raise_state(index, 0u, word, range.x);
    raise_state(index, 0u, word + 1u, range.y);
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let chunk = column_chunk_of(item_of(group, lane));
    let first = column_chunk_of(item_of(group, 0u)).index;
    // Lanes past the end repeat the last member's work.
    let index = min(chunk.index, params.count - 1u);
    if (lane < RANGES) { atomicStore(&wg_ranges[lane][0], 0u); atomicStore(&wg_ranges[lane][1], 0u); }
    var range = vec2(0u);
    if (meets_band(chunk.top, chunk.column, DEPTH)) {
#for t in range(depth)
    let i{{ t }} = min(chunk.top + {{ t }}u, params.rows - 1u);
    let entry{{ t }} = select(E(0), as_read(get_a(index, i{{ t }}, chunk.column), i{{ t }}, chunk.column), in_band(i{{ t }}, chunk.column));
#endfor
    {{ unroll("range = max(range, vec2(largest_part(entry{0}), min_key_of(entry{0})));", depth) }}
    }
    raise_state(index, 0u, FAILURE, select(0u, NON_FINITE_INPUT, range.x >= INFINITE));
    workgroupBarrier(); // The words are clear.
    let number = select(0u, chunk.column, params.by_column != 0u);
    if (index == first && number < RANGES) {
        atomicMax(&wg_ranges[number][0], range.x);
        atomicMax(&wg_ranges[number][1], range.y);
    } else {
        raise_range(index, number, range);
    }
    workgroupBarrier(); // Every lane has added.
    if (lane < min(RANGES, params.columns)) { raise_range(first, lane, vec2(atomicLoad(&wg_ranges[lane][0]), atomicLoad(&wg_ranges[lane][1]))); }
}
