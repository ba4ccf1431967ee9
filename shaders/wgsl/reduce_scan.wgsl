// Segmented reduction of scalars and narrow rows: a workgroup scans one tile.
//
// Rows load in quads of four, with coalesced accesses, and each quad is reduced from its last
// segment start on. A lane then owns a run of DEPTH rows and scans its quads, starting again at each
// segment, and a scan across the runs follows. A segment's result is the prefix at its last whole
// quad, and up to three more rows, which are read again. Keeping quads and not rows in workgroup
// memory is what lets enough tiles be in flight.
//
// Launch: one workgroup of RUNS lanes a tile. The runs begin at a multiple of four rows, so a tile
// is four rows shorter than they are.

#include "shared/tile.wgsl"
#include "shared/run_scan.wgsl"
#set columns = range(width)
#set turns = range(depth // 4)
{% macro each(text) %}array({% for c in columns %}{{ text | replace("@", c) }}, {% endfor %}){% endmacro %}

const DEPTH = {{ depth }}u;
const QUADS = DEPTH / 4u;

#if not gather
// The same bytes as `values`, but for up to three values at their end.
@group(0) @binding(10) var<storage, read> vectors: array<vec4<T>>;
#endif

alias Row = array<Partial, WIDTH>;
struct Run {
    quads: array<Partial, QUADS * WIDTH>,
    // Bit i is set where a segment starts at row i. This word also spreads the runs over the banks.
    starts: atomic<u32>,
}
var<workgroup> wg_runs: array<Run, RUNS>;

fn load_row(position: u32) -> Row {
    return {{ each("load(position, @u)") }};
}

// The two combined, unless a segment starts between them.
fn joined(earlier: Row, later: Row, apart: bool) -> Row {
    if (apart) { return later; }
    return {{ each("combine(earlier[@], later[@])") }};
}

fn quad_at(run: u32, quad: u32) -> Row {
    return {{ each("wg_runs[run].quads[quad * WIDTH + @u]") }};
}

fn set_quad(run: u32, quad: u32, total: Row) {
#for c in columns
    wg_runs[run].quads[quad * WIDTH + {{ c }}u] = total[{{ c }}];
#endfor
}

// The result for a segment's part in this tile, given as rows of the runs.
fn scanned(held: Tile, rows: vec2u) -> Row {
    var total = {{ each("identity()") }};
    let edge = rows.y & ~3u;
    if (rows.x < edge) {
        let run = (edge - 1u) / DEPTH;
        total = quad_at(run, (edge - 1u) % DEPTH / 4u);
        if (rows.x < run * DEPTH) { total = joined(prefix_of(run - 1u).totals, total, false); }
    }
    let first = max(rows.x, edge);
    if (first < rows.y) {
#for i in range(3)
        let row{{ i }} = load_row(held.first_row + min(first + {{ i }}u, rows.y - 1u));
#endfor
        var rest = row0;
        if (first + 1u < rows.y) { rest = joined(rest, row1, false); }
        if (first + 2u < rows.y) { rest = joined(rest, row2, false); }
        total = joined(total, rest, false);
    }
    return total;
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = params.first + group.x;
    let tile = tile_at(index);
    if (!in_window(tile)) { return; }
    // The tile, with the rows before it that the runs also hold.
    let lead = {{ "0u" if gather else "tile.first_row % 4u" }};
    let held = Tile(tile.first_row - lead, tile.rows + lead, tile.first_end, tile.ends);
#if not gather
    let first_vector = (held.first_row * WIDTH - params.rows_base) / 4u;
#endif
    atomicStore(&wg_runs[lane].starts, 0u);
    workgroupBarrier(); // The marks are clear.

    // The loads go out before anything waits for one. Only whole quads are ever looked up.
    let quads = held.rows / 4u;
#for t in turns
    var rows{{ t }}: array<Row, 4>;
#endfor
    if (quads > 0u) {
#for t in turns
        let row{{ t }} = held.first_row + 4u * min(lane + {{ t }}u * SIZE, quads - 1u);
#if gather
        rows{{ t }} = array({% for i in range(4) %}load_row(row{{ t }} + {{ i }}u), {% endfor %});
#else
#for c in columns
        let vector{{ t }}_{{ c }} = vectors[first_vector + min(lane + {{ t }}u * SIZE, quads - 1u) * WIDTH + {{ c }}u];
#endfor
#for at in range(4 * width)
        rows{{ t }}[{{ at // width }}][{{ at % width }}] = single(vector{{ t }}_{{ at // 4 }}[{{ at % 4 }}], row{{ t }} + {{ at // width }}u);
#endfor
#endif
#endfor
    }
    let stop = tile.first_end + tile.ends;
    // A lane takes neighbouring ends, and marks those of one run at once.
    for (var end = tile.first_end + lane * {{ ahead }}u; end < stop; end += {{ ahead }}u * SIZE) {
#for i in range(ahead)
        let start{{ i }} = min(offset(min(end + {{ i }}u, stop - 1u)) - held.first_row, held.rows);
#endfor
        var marks = 0u;
#for i in range(ahead)
        marks |= 1u << (start{{ i }} % DEPTH);
        {% if not loop.last %}if (start{{ i }} / DEPTH != start{{ i + 1 }} / DEPTH) {% endif %}{
            atomicOr(&wg_runs[start{{ i }} / DEPTH].starts, marks);
            marks = 0u;
        }
#endfor
    }
    if (lane == 0u) { atomicOr(&wg_runs[0].starts, 1u << lead); }
    workgroupBarrier(); // The marks are published.

#for t in turns
    {
        let run = lane / QUADS + {{ t * runs // (depth // 4) }}u;
        let starts = atomicLoad(&wg_runs[run].starts) >> (lane % QUADS * 4u);
        var total = rows{{ t }}[0];
#for i in range(1, 4)
        total = joined(total, rows{{ t }}[{{ i }}], (starts & {{ 2 ** i }}u) != 0u);
#endfor
        set_quad(run, lane % QUADS, total);
    }
#endfor
    workgroupBarrier(); // The quads are published.

    let starts = atomicLoad(&wg_runs[lane].starts);
    var total = quad_at(lane, 0u);
#for t in turns if t > 0
    total = joined(total, quad_at(lane, {{ t }}u), (starts & {{ 15 * 16 ** t }}u) != 0u);
    set_quad(lane, {{ t }}u, total);
#endfor
    scan_runs(lane, Prefix(total, starts));

    var fell = false;
    var next = vec2(0u);
    if (tile.ends > 1u) { next = bounds(min(tile.first_end + lane + 1u, stop - 1u)); }
    for (var end = tile.first_end + lane + 1u; end < stop; end += SIZE) {
        let segment = next;
        next = bounds(min(end + SIZE, stop - 1u));
        fell |= segment.x > segment.y;
        let totals = scanned(held, min(segment - held.first_row, vec2(held.rows)));
#for c in columns
        finish(end - 1u, {{ c }}u, totals[{{ c }}], length_of(segment));
#endfor
    }
    if (fell) { report_offsets(); }

    // The last two lanes take the segments at the tile's edges, in step.
    if (lane < RUNS - 2u) { return; }
    let head = lane == RUNS - 2u;
    var first = vec2(0u);
    var rows = vec2(lead, held.rows);
    if (tile.ends > 0u) {
        first = first_bounds(tile);
        let cuts = max(piece(held, vec2(first.y, offset(stop - 1u))), vec2(lead));
        rows = select(vec2(cuts.y, held.rows), vec2(lead, cuts.x), head);
    }
    let totals = scanned(held, rows);
    if (head && tile.ends > 0u) {
        check_tile(index, tile);
#for c in columns
        close_first(index, tile, first, {{ c }}u, totals[{{ c }}]);
#endfor
    }
#if carries
    if (!head) {
#for c in columns
        leave_open(index, tile, {{ c }}u, totals[{{ c }}]);
#endfor
    }
#endif
}
