// Validates a sparse pattern. One dispatch clears the status, and others take a window of the offsets or
// of the columns each.
//
// Launch: one lane for DEPTH words that lie SIZE apart, SIZE a workgroup.

const SIZE = {{ size }}u;
const DEPTH = {{ depth }}u;

const CLEAR = 0u;
const OFFSETS = 1u;

// The bits of the status.
const BAD_OFFSET = 1u;
const BAD_COLUMN = 2u;
const LONG_ROW = 4u;

struct Params {
    // This dispatch's first workgroup, and the last word of the window.
    first: u32,
    last: u32,
    // CLEAR, OFFSETS, or else the columns.
    step: u32,
    // The largest sound word, and the most entries of a row.
    largest: u32,
    longest_row: u32,
}
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> words: array<u32>;
// Set where clamping does not mend the offsets.
@group(0) @binding(2) var<storage, read_write> is_rejected: atomic<u32>;
@group(0) @binding(3) var<storage, read_write> status: atomic<u32>;

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if (params.step == CLEAR) {
        if (lane == 0u) {
            atomicStore(&is_rejected, 0u);
            atomicStore(&status, 0u);
        }
        return;
    }
    let first = (params.first + group.x) * SIZE * DEPTH + lane;
    var largest = 0u;
    {{ unroll("let at{0} = min(first + {0}u * SIZE, params.last);", depth) }}
    {{ unroll("let word{0} = words[at{0}];", depth) }}
    {{ unroll("largest = max(largest, word{0});", depth) }}
    var found = select(0u, select(BAD_COLUMN, BAD_OFFSET, params.step == OFFSETS), largest > params.largest);
    if (params.step == OFFSETS) {
        var rejected = 0u;
#for i in range(depth)
        let before{{ i }} = words[max(at{{ i }}, 1u) - 1u];
        let is_long{{ i }} = min(word{{ i }}, params.largest) - min(before{{ i }}, params.largest) > params.longest_row;
        rejected |= select(select(0u, LONG_ROW, is_long{{ i }}), BAD_OFFSET, word{{ i }} < before{{ i }});
#endfor
        if (rejected != 0u) { atomicOr(&is_rejected, 1u); }
        found |= rejected;
    }
    if (found != 0u) { atomicOr(&status, found); }
}
