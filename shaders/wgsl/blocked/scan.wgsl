// Notes the largest magnitude in a band of each member or of each column, and any that is not finite.
//
// A lane owns a slab. Atomics on one word take turns, so the lanes of a workgroup's first member meet
// in its memory first.

#include "shared/views.wgsl"
#include "shared/slab.wgsl"

var<workgroup> wg_largest: atomic<u32>;

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let slab = slab_of(item_of(group, lane));
    let first = slab_of(item_of(group, 0u)).index;
    // Lanes past the end repeat the last member's work.
    let index = min(slab.index, params.count - 1u);
    if (lane == 0u) { atomicStore(&wg_largest, 0u); }
    var largest = 0u;
#for t in range(depth)
    let i{{ t }} = min(slab.top + {{ t }}u, params.rows - 1u);
    let entry{{ t }} = as_read(get_a(index, i{{ t }}, slab.column), i{{ t }}, slab.column);
#endfor
#for t in range(depth)
    largest = max(largest, select(0u, largest_part(entry{{ t }}), in_band(i{{ t }}, slab.column)));
#endfor
    raise_notes(index, 0u, VERDICT, select(0u, SPOILT, largest >= INFINITE));
    workgroupBarrier(); // The word is clear.
    if (params.by_column != 0u) {
        raise_notes(index, 0u, OWN + slab.column, largest);
    } else if (index != first) {
        raise_notes(index, 0u, LARGEST, largest);
    } else {
        atomicMax(&wg_largest, largest);
    }
    workgroupBarrier(); // Every lane has added.
    if (lane == 0u) { raise_notes(first, 0u, LARGEST, atomicLoad(&wg_largest)); }
}
