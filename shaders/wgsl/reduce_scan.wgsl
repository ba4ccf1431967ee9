// Segmented reduction of scalars and narrow rows: a workgroup scans one tile.
//
// The tile's rows come into workgroup memory with coalesced loads. A lane owns one column of a run
// of DEPTH rows, and scans it, starting again at each segment. A scan across the runs follows. Then
// a segment's result is the entry at its last row, after the prefix of the runs before.
//
// Launch: one workgroup of RUNS × WIDTH lanes a tile.

#include "shared/tile.wgsl"
#include "shared/run_scan.wgsl"

// Odd, so that the runs begin in different banks.
const DEPTH = {{ depth }}u;

var<workgroup> wg_scan: array<Partial, SIZE * DEPTH>;
// Bit i is set where a segment starts at a run's row i.
var<workgroup> wg_starts: array<atomic<u32>, RUNS>;

fn scanned(rows: vec2u, column: u32) -> Partial {
    if (rows.x >= rows.y) { return identity(); }
    let run = (rows.y - 1u) / DEPTH;
    let part = wg_scan[(rows.y - 1u) * WIDTH + column];
    if (rows.x >= run * DEPTH) { return part; }
    return combine(prefix_of((run - 1u) * WIDTH + column).total, part);
}

fn mark_start(tile: Tile, segment: vec2u) {
    let rows = piece(tile, segment);
    if (rows.x < rows.y && rows.y < tile.rows) {
        atomicOr(&wg_starts[rows.y / DEPTH], 1u << (rows.y % DEPTH));
    }
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = params.first + group.x;
    let tile = tile_at(index);
    if (!in_window(tile)) { return; }
    let run = lane / WIDTH;
    let column = lane % WIDTH;
    if (lane < RUNS) { atomicStore(&wg_starts[lane], 0u); }
    workgroupBarrier(); // The marks are clear.

    // All loads go out before anything waits for one. Past the last row, nothing is looked up.
#for i in range(depth)
    var value{{ i }}: Partial;
#endfor
    if (tile.rows > 0u) {
#for i in range(depth)
        value{{ i }} = load(tile.first_row + min(run + {{ i * runs }}u, tile.rows - 1u), column);
#endfor
    }
    for (var first = lane; first < tile.ends; first += {{ ahead }}u * SIZE) {
#for i in range(ahead)
        let segment{{ i }} = bounds(tile.first_end + min(first + {{ i }}u * SIZE, tile.ends - 1u));
#endfor
#for i in range(ahead)
        if (first + {{ i }}u * SIZE < tile.ends) { mark_start(tile, segment{{ i }}); }
#endfor
    }
#for i in range(depth)
    wg_scan[lane + {{ i }}u * SIZE] = value{{ i }};
#endfor
    workgroupBarrier(); // The rows and the marks are published.

    let starts = atomicLoad(&wg_starts[run]);
    let own = run * DEPTH * WIDTH + column;
    var total = wg_scan[own];
#for i in range(1, depth)
    {
        let value = wg_scan[own + {{ i }}u * WIDTH];
        total = combine(total, value);
        if ((starts & {{ 2 ** i }}u) != 0u) { total = value; }
        wg_scan[own + {{ i }}u * WIDTH] = total;
    }
#endfor
    scan_runs(lane, Prefix(total, starts));

    for (var n = run; n < tile.ends; n += RUNS) {
        let segment = bounds(tile.first_end + n);
        close(index, tile, n, segment, column, scanned(piece(tile, segment), column));
    }
    if (lane == 0u) { check_tile(index); }
#if carries
    if (run == RUNS - 1u) {
        var start = 0u;
        if (tile.ends > 0u) { start = piece(tile, bounds(tile.first_end + tile.ends - 1u)).y; }
        leave_open(index, tile, column, scanned(vec2(start, tile.rows), column));
    }
#endif
}
