// Cuts the rows of one level of a schedule into spans: each tile takes as many whole rows as it holds.
//
// That is serial, so the rows are first cut into chunks, wherever their number or their offset passes a
// multiple of what CHUNK tiles hold. A lane searches for its chunk and walks through it. One dispatch counts
// each chunk's spans, and the next one sums the counts before each chunk and walks again to write them.
//
// Launch: one lane a chunk, SIZE a workgroup.

#from "shared/search.jinja" import partition_point
#include "shared/spans.wgsl"

const CHUNK = {{ chunk }}u;

@group(0) @binding(5) var<storage, read_write> chunk_counts: array<Counts>;

fn add(a: Counts, b: Counts) -> Counts {
    return Counts(a.spans + b.spans, a.tiles + b.tiles, a.long_rows + b.long_rows, a.pieces + b.pieces);
}

#if writes
var<workgroup> wg_counts: array<Counts, SIZE>;

// Every lane calls it. The lanes share out the chunks of earlier workgroups.
fn counts_before(chunk: u32, lane: u32) -> Counts {
    var share = Counts();
    for (var other = lane; other < chunk - lane; other += SIZE) { share = add(share, chunk_counts[other]); }
    wg_counts[lane] = share;
    workgroupBarrier(); // The shares are published.
    var sum = Counts();
    for (var other = 0u; other < SIZE; other++) { sum = add(sum, wg_counts[other]); }
    for (var other = chunk - lane; other < min(chunk, params.count); other++) { sum = add(sum, chunk_counts[other]); }
    return sum;
}
#endif

fn first_row(chunk: u32, rows: u32, largest: u32) -> u32 {
    {{ partition_point("row", "0u", "rows", "min(offsets[probe], largest) / (CHUNK * LENGTH) + probe / (CHUNK * ROWS) < chunk") }}
    return row;
}

@compute @workgroup_size(SIZE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let chunk = params.first + id.x;
    var counts = {{ "counts_before(chunk, lane)" if writes else "Counts()" }};
    if (chunk >= params.count) { return; }
    var rows = params.rows;
    if (params.level > 0u) { rows = level_totals[params.level - 1u].long_rows; }
    let largest = largest_offset();

    let stop = first_row(chunk + 1u, rows, largest);
    for (var row = first_row(chunk, rows, largest); row < stop;) {
#if writes
        spans[counts.spans] = Span(row, counts.tiles, counts.long_rows, counts.pieces);
#endif
        let start = min(offsets[row], largest) & ~3u;
        {{ partition_point("after", "row", "min(row + ROWS, stop)", "min(offsets[probe + 1u], largest) <= start + LENGTH") }}
        if (after > row) {
            counts = add(counts, Counts(1u, 1u, 0u, 0u));
        } else {
            let pieces = (min(offsets[row + 1u], largest) - start + LENGTH - 1u) / LENGTH;
            counts = add(counts, Counts(1u, pieces, 1u, pieces));
        }
        row = max(after, row + 1u);
    }
#if writes
    if (chunk == params.count - 1u) {
        spans[counts.spans] = Span(rows, counts.tiles, counts.long_rows, counts.pieces);
        level_totals[params.level] = counts;
    }
#else
    chunk_counts[chunk] = counts;
#endif
}
