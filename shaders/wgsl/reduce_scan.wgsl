// Segmented reduction of scalars and narrow rows: a workgroup scans one tile.
//
// A lane owns a run of DEPTH rows in registers, and scans it, starting again at each segment. A scan
// across the runs follows. Then a segment's result is the entry at its last row, after the prefix of
// the runs before. The runs begin at a multiple of four rows, so that they load as vectors.
//
// Launch: one workgroup of RUNS lanes a tile, which is four rows shorter than the runs.

#include "shared/tile.wgsl"
#include "shared/run_scan.wgsl"
#set columns = range(width)

const DEPTH = {{ depth }}u;

#if not gather
// The same bytes as `values`, but for up to three at their end.
@group(0) @binding(10) var<storage, read> quads: array<vec4<T>>;
#endif

// Padded, so that the runs begin in different banks.
var<workgroup> wg_scan: array<array<Partial, {{ depth * width + pad }}>, RUNS>;
// Bit i is set where a segment starts at a run's row i.
var<workgroup> wg_starts: array<atomic<u32>, RUNS>;

// The result for some rows of the runs, which are a segment's part in this tile.
fn scanned(rows: vec2u) -> array<Partial, WIDTH> {
    var totals = array({% for c in columns %}identity(), {% endfor %});
    if (rows.x < rows.y) {
        let run = (rows.y - 1u) / DEPTH;
        let at = (rows.y - 1u) % DEPTH * WIDTH;
        totals = array({% for c in columns %}wg_scan[run][at + {{ c }}u], {% endfor %});
        if (rows.x < run * DEPTH) {
            let before = prefix_of(run - 1u).totals;
            totals = array({% for c in columns %}combine(before[{{ c }}], totals[{{ c }}]), {% endfor %});
        }
    }
    return totals;
}

// The bit of a row in a run's marks, if it lies in that run.
fn mark(run: u32, row: u32) -> u32 {
    return select(0u, 1u << (row % DEPTH), row / DEPTH == run);
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) run: u32) {
    let index = params.first + group.x;
    let tile = tile_at(index);
    if (!in_window(tile)) { return; }
    // The tile, with the rows before it that the runs also hold.
    let lead = {{ "0u" if gather else "tile.first_row % 4u" }};
    let held = Tile(tile.first_row - lead, tile.rows + lead, tile.first_end, tile.ends);
    atomicStore(&wg_starts[run], 0u);
    workgroupBarrier(); // The marks are clear.

    // The loads go out before anything waits for one. What lies past the tile is never looked up.
    let row = held.first_row + run * DEPTH;
#for i in range(depth)
#for c in columns
    var value{{ i }}_{{ c }}: Partial;
#endfor
#endfor
    if (run * DEPTH < held.rows) {
#if not gather
        let quad = (row * WIDTH - params.rows_base) / 4u;
        if (quad + {{ depth * width // 4 }}u <= arrayLength(&quads)) {
#for at in range(depth * width)
#if at % 4 == 0
            let quad{{ at // 4 }} = quads[quad + {{ at // 4 }}u];
#endif
            value{{ at // width }}_{{ at % width }} = single(quad{{ at // 4 }}[{{ at % 4 }}], row + {{ at // width }}u);
#endfor
        } else
#endif
        {
            let last = held.first_row + held.rows - 1u;
#for i in range(depth)
#for c in columns
            value{{ i }}_{{ c }} = load(min(row + {{ i }}u, last), {{ c }}u);
#endfor
#endfor
        }
    }
    var first = vec2(0u);
    if (tile.ends > 0u) { first = first_bounds(tile); }
    for (var n = run + 1u; n < tile.ends; n += {{ ahead }}u * SIZE) {
#for i in range(ahead)
        let segment{{ i }} = bounds(tile.first_end + min(n + {{ i }}u * SIZE, tile.ends - 1u));
#endfor
#for i in range(ahead)
        if ((n + {{ i }}u * SIZE < tile.ends) & (segment{{ i }}.x < segment{{ i }}.y)) {
            let end = min(segment{{ i }}.y - held.first_row, held.rows);
            atomicOr(&wg_starts[end / DEPTH], 1u << (end % DEPTH));
        }
#endfor
    }
    workgroupBarrier(); // The marks are published.

    let head = vec2(lead, max(lead, piece(held, first).y));
    let starts = atomicLoad(&wg_starts[run]) | mark(run, head.x) | mark(run, head.y);
    // A run is scanned in chains, so that no row goes through more roundings than in numpy's sum.
#for i in range(depth)
#set link = i % chain
#for c in columns
#if link > 0
    if ((starts & {{ 2 ** i }}u) == 0u) {
        value{{ i }}_{{ c }} = combine(value{{ i - 1 }}_{{ c }}, value{{ i }}_{{ c }});
    }
#endif
    var total{{ i }}_{{ c }} = value{{ i }}_{{ c }};
#if i >= chain
    if ((starts & {{ 2 ** (i + 1) - 2 ** (i - link) }}u) == 0u) {
        total{{ i }}_{{ c }} = combine(total{{ i - link - 1 }}_{{ c }}, total{{ i }}_{{ c }});
    }
#endif
    wg_scan[run][{{ i * width + c }}] = total{{ i }}_{{ c }};
#endfor
#endfor
    scan_runs(run, Prefix(array({% for c in columns %}total{{ depth - 1 }}_{{ c }}, {% endfor %}), starts));

    for (var n = run + 1u; n < tile.ends; n += SIZE) {
        let segment = bounds(tile.first_end + n);
        let length = length_of(segment);
        let totals = scanned(min(segment - held.first_row, vec2(held.rows)));
#for c in columns
        finish(tile.first_end + n - 1u, {{ c }}u, totals[{{ c }}], length);
#endfor
    }
    if (run == 0u && tile.ends > 0u) {
        check_tile(index);
        let totals = scanned(head);
#for c in columns
        close_first(index, tile, first, {{ c }}u, totals[{{ c }}]);
#endfor
    }
#if carries
    if (run == RUNS - 1u) {
        var start = head.y;
        if (tile.ends > 1u) { start = piece(held, bounds(tile.first_end + tile.ends - 1u)).y; }
        let totals = scanned(vec2(start, held.rows));
#for c in columns
        leave_open(index, tile, {{ c }}u, totals[{{ c }}]);
#endfor
    }
#endif
}
