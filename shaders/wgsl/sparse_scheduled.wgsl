// A sparse matrix times a narrow one, by one level of the pattern's schedule.
//
// A tile is whole rows or a piece of one, so nothing is carried between workgroups. The sums of pieces are
// the terms of the next level, which gathers nothing. Columns are clamped, since no schedule vouches for them.
//
// A run of lanes, one for each pack of the dense rows, owns DEPTH neighbouring entries, and the
// schedule tells it which of them end a row. It leaves those sums in workgroup memory, and completes
// its first after a scan across the runs. The scan reaches only as far as the tile's longest row.
//
// Launch: one workgroup of RUNS × WIDTH lanes for a tile, and any that follow it.

#include "shared/segments.wgsl"
#include "shared/partial.wgsl"
#include "shared/run_scan.wgsl"
#include "shared/lane_prefixes.wgsl"
#include "shared/schedule.wgsl"
#set quads = range(depth // 4)

@group(0) @binding(5) var<storage, read> schedule: array<u32>;
@group(0) @binding(3) var<storage, read> values: array<Partial>;
@group(0) @binding(8) var<storage, read_write> pieces: array<Partial>;
#if gather
// These two are also bound as quads, but for up to three entries at their ends.
@group(0) @binding(6) var<storage, read> indices: array<u32>;
@group(0) @binding(11) var<storage, read> weights: array<T>;
@group(0) @binding(9) var<storage, read> index_quads: array<vec4u>;
@group(0) @binding(10) var<storage, read> weight_quads: array<vec4<T>>;
#endif

var<workgroup> wg_sums: array<Partial, {{ rows }}u * WIDTH>;

// Every lane calls it, with the word of its run.
fn multiply_tile(tile: Tile, word: u32, lane: u32) {
    let run = lane / WIDTH;
    let column = lane % WIDTH;
    let first = (tile.first & ~3u) + run * DEPTH;
    let first_sum = (word >> 16u) * WIDTH + column;
    var sum = identity();
    // What follows the tile's last entry is added up too, and dropped.
    if (first < tile.stop) {
#if gather
        var index = array<vec4u, DEPTH / 4u>();
        var weight = array<vec4<T>, DEPTH / 4u>();
        if (first + DEPTH <= params.rows) {
#for q in quads
            index[{{ q }}] = index_quads[first / 4u + {{ q }}u];
            weight[{{ q }}] = weight_quads[first / 4u + {{ q }}u];
#endfor
        } else {
#for q in quads
            let at{{ q }} = min(first + {{ 4 * q }}u + vec4(0u, 1u, 2u, 3u), vec4(params.rows - 1u));
            index[{{ q }}] = vec4({% for i in range(4) %}indices[at{{ q }}[{{ i }}]], {% endfor %});
            weight[{{ q }}] = vec4({% for i in range(4) %}weights[at{{ q }}[{{ i }}]], {% endfor %});
#endfor
        }
        {{ unroll("index[{0}] = min(index[{0}], vec4(params.source_rows - 1u));", quads) }}
        let across = column * params.source_strides.y - params.source_base;
#for i in range(depth)
        let term{{ i }} = weight[{{ i // 4 }}][{{ i % 4 }}] * values[index[{{ i // 4 }}][{{ i % 4 }}] * params.source_strides.x + across];
#endfor
#else
        {{ unroll("let term{0} = values[min(first + {0}u, params.rows - 1u) * WIDTH + column];", depth) }}
#endif
        var next_sum = first_sum;
#for i in range(depth)
        sum += {% if i < 3 %}select(term{{ i }}, identity(), first + {{ i }}u < tile.first){% else %}term{{ i }}{% endif %};
        if ((word & {{ 2 ** i }}u) != 0u) {
            wg_sums[next_sum] = sum;
            next_sum += WIDTH;
            sum = identity();
        }
#endfor
    }
    let ends = word & 0xffffu;
    scan_runs(lane, Prefix(array<Partial, 1>(sum), ends), tile.reach);
    if (ends != 0u && run > 0u) { wg_sums[first_sum] += wg_totals[lane - WIDTH]; }
    workgroupBarrier(); // The sums are whole.

    if ((tile.rows == 0u) & (tile.first < tile.stop) & (run == 0u)) { pieces[tile.output * WIDTH + column] = wg_sums[column]; }
    for (var n = run; n < tile.rows; n += RUNS) {
#if gather
        var place = n;
        if (tile.has_empty_row) { place = schedule[params.list + tile.output + n]; }
        var total = identity();
        if (place != NO_SUM) { total = wg_sums[place * WIDTH + column]; }
        finish(tile.output + n, column, total, 0u);
#else
        finish(schedule[params.list + tile.output + n], column, wg_sums[n * WIDTH + column], 0u);
#endif
    }
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    var number = params.first + group.x;
    loop {
        let at = number * (TILE_WORDS + RUNS);
        let tile = tile_of(vec4({% for i in range(4) %}schedule[at + {{ i }}u], {% endfor %}));
        // The zero stops the compiler from keeping the lane's addresses in registers across the loop.
        multiply_tile(tile, schedule[at + TILE_WORDS + lane / WIDTH], lane + number * params.zero);
        if (!tile.is_followed) { break; }
        number += params.count;
        workgroupBarrier(); // The last tile's sums have been read.
    }
}
