// Writes the tiles of one level of a schedule from its spans, and the offsets and the list of the next level.
//
// A lane searches for its tile's span, and walks through the rows to mark their ends. A product launches
// its workgroups without knowing how many tiles there are. So each that is left over gets an empty tile, and
// each tile that is left over follows another.
//
// Launch: one lane for each tile that the level may have, SIZE a workgroup.

#from "shared/search.jinja" import partition_point
#include "shared/spans.wgsl"

@group(0) @binding(6) var<storage, read_write> schedule: array<u32>;
@group(0) @binding(7) var<storage, read_write> next_offsets: array<u32>;

// Writes the words of the runs that end a row, from `at` on, and completes the tile.
fn mark_ends(tile: ptr<function, Tile>, first_row: u32, stop_row: u32, at: u32) {
    let is_listed = (params.level == 0u) & ((*tile).rows > 0u);
    var sums = 0u;
    var run = 0u;
    var word = 0u;
    var start = (*tile).first;
    for (var row = first_row; row < stop_row; row++) {
        let end = min(offsets[row + 1u], (*tile).stop);
        if (is_listed) { schedule[params.list + row] = select(NO_SUM, sums, end > start); }
        if (end > start) {
            let last = end - 1u - ((*tile).first & ~3u);
            if (last / DEPTH > run) { word = sums << 16u; }
            word |= 1u << (last % DEPTH);
            (*tile).reach = max((*tile).reach, last / DEPTH - run);
            run = last / DEPTH;
            schedule[at + run] = word;
            sums++;
        }
        start = end;
    }
    (*tile).has_empty_row = sums < (*tile).rows;
}

// Makes a long row one of the next level's.
fn pass_on(span: Span, next: Span) {
    var row = span.row;
    if (params.level > 0u) { row = schedule[params.list + row]; }
    schedule[params.next_list + span.long_row] = row;
    if (span.long_row == 0u) { next_offsets[0] = 0u; }
    next_offsets[next.long_row] = next.piece;
}

@compute @workgroup_size(SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = params.first + id.x;
    let totals = level_totals[params.level];
    if (index >= max(totals.tiles, params.groups)) { return; }
    let at = (params.first_tile + index) * (TILE_WORDS + RUNS);
    for (var run = 0u; run < RUNS; run++) { schedule[at + TILE_WORDS + run] = 0u; }

    var tile = Tile();
    if (index < totals.tiles) {
        {{ partition_point("after", "1u", "totals.spans", "spans[probe].tile <= index") }}
        let span = spans[after - 1u];
        let next = spans[after];
        let entries = min(vec2(offsets[span.row], offsets[next.row]), vec2(largest_offset()));
        let piece = index - span.tile;
        let start = (entries.x & ~3u) + piece * LENGTH;
        tile.first = max(entries.x, start);
        tile.stop = min(entries.y, start + LENGTH);
        if (next.long_row == span.long_row) {
            tile.rows = next.row - span.row;
            tile.output = span.row;
        } else {
            tile.output = span.piece + piece;
            if (piece == 0u) { pass_on(span, next); }
        }
        tile.is_followed = index + params.groups < totals.tiles;
        mark_ends(&tile, span.row, next.row, at + TILE_WORDS);
    }
    let words = words_of(tile);
    {{ unroll("schedule[at + {0}u] = words[{0}];", 4) }}
}
