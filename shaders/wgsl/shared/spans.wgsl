// What the kernels that make one level of a schedule share. A span is the rows of one tile, or one long row.

#include "shared/schedule.wgsl"

const SIZE = {{ size }}u;
// The most runs, entries and rows of a tile.
const RUNS = {{ runs }}u;
const LENGTH = RUNS * DEPTH;
const ROWS = {{ rows }}u;

struct Params {
    // This dispatch's first lane, and the lanes of all.
    first: u32,
    count: u32,
    level: u32,
    // The most that the level has. The first has just these rows.
    rows: u32,
    entries: u32,
    // Whether `sparse_check.wgsl` has judged these offsets. Otherwise they are known to be sound.
    is_checked: u32,
    // The level's first tile, and the workgroups that a product launches for it.
    first_tile: u32,
    groups: u32,
    // Where the schedule has its list, and that of the next level.
    list: u32,
    next_list: u32,
}
@group(0) @binding(0) var<uniform> params: Params;

struct Counts {
    spans: u32,
    tiles: u32,
    long_rows: u32,
    pieces: u32,
}

// A span's first row, and what the level has before that. One more stands after the last span.
struct Span {
    row: u32,
    tile: u32,
    long_row: u32,
    piece: u32,
}

@group(0) @binding(1) var<storage, read> offsets: array<u32>;
@group(0) @binding(2) var<storage, read> is_rejected: u32;
@group(0) @binding(3) var<storage, read_write> level_totals: array<Counts>;
@group(0) @binding(4) var<storage, read_write> spans: array<Span>;

// Offsets are clamped to this, so they never fall: rejected ones leave every row empty.
fn largest_offset() -> u32 {
    return select(params.entries, 0u, (params.is_checked != 0u) & (is_rejected != 0u));
}
