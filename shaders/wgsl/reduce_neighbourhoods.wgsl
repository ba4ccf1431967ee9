// Covariances of narrow rows in segments of one length, none of which reaches over a tile's edge.
//
// A lane owns a tile. It holds all rows of a segment that `is_short`, or else some at a time, and finds all their moments in two passes. The results
// of a segment from each lane pass through workgroup memory, as do any indices, so that neighbouring lanes move neighbours.
//
// Launch: one lane a tile, SIZE a workgroup.

#include "shared/tile.wgsl"

alias Totals = array<Partial, COLUMNS>;
alias Row = vec{{ width }}<T>;

const NO_SEGMENT = 0xffffffffu;
// The segment that each lane works on.
var<workgroup> wg_segments: array<u32, SIZE>;
#if gather
var<workgroup> wg_picked: array<array<u32, {{ held + 1 }}>, SIZE>;

// Publishes the rows that the lanes are to hold, from place `first` of their segments on.
fn pick_rows(lane: u32, first: u32) {
    workgroupBarrier(); // The segments are published, and the last rows have been loaded.
#for t in range(held)
    let at{{ t }} = lane + {{ t * size }}u;
    let segment{{ t }} = wg_segments[at{{ t }} / {{ held }}u];
    var row{{ t }} = 0u;
    if (segment{{ t }} != NO_SEGMENT) { row{{ t }} = indices[segment{{ t }} * params.fixed_length + min(first + at{{ t }} % {{ held }}u, params.fixed_length - 1u) - params.rows_base]; }
#endfor
    {{ unroll("wg_picked[at{0} / {1}u][at{0} % {1}u] = row{0};", held, [held]) }}
    workgroupBarrier(); // The rows are published.
}
#endif

// The t-th of the rows that a lane holds, which lies at this position.
fn row_at(lane: u32, t: u32, position: u32) -> Row {
    let at = {{ "clamped_index(wg_picked[lane][t]) * WIDTH" if gather else "position * WIDTH - params.rows_base" }};
    return Row({{ each("values[at + {0}u]", width) | join(", ") }});
}

fn are_finite(row: Row) -> vec{{ width }}<bool> {
    return vec{{ width }}({{ each("magnitude(row[{0}]) < INFINITE", width) | join(", ") }});
}

## The sum of `term` over the held rows {0}, in fours.
{% macro sum(term) %}{% for four in range(held) | batch(4) %}{{ " + " if not loop.first }}({{ each(term, four) | join(" + ") }}){% endfor %}{% endmacro %}

// Of the rows from `first` on, as far as they are held.
fn moments_of(lane: u32, first: u32, end: u32) -> Totals {
    let count = min(end - first, {{ held }}u);
    let weight = T(1) / T(count);
    {{ unroll("let row{0} = row_at(lane, {0}u, first + min({0}u, count - 1u));", held) }}
    {{ unroll("let weight{0} = select(T(0), weight, {0}u < count);", held) }}
    // Measured from a row, the mean of equal rows is exact. Past the range it is a plain weighted mean.
    var pivot = row0 + ({{ sum("weight{0} * (row{0} - row0)") }});
    if (!all(are_finite(pivot))) {
        pivot = select({{ sum("select(Row(0), weight * row{0}, {0}u < count)") }}, pivot, are_finite(pivot));
    }
    {{ unroll("let deviation{0} = row{0} - pivot; let weighted{0} = weight{0} * deviation{0};", held) }}
    let rounding = {{ sum("weighted{0}") }};
    let shift = select(Row(0), rounding, are_finite(rounding));
    return Totals(
#for i in range(width)
#for j in range(i + 1)
        Partial(
            vec2(pivot[{{ i }}], pivot[{{ j }}]),
            vec2(shift[{{ i }}], shift[{{ j }}]),
            {{ sum("weighted{0}[" ~ i ~ "] * deviation{0}[" ~ j ~ "]") }} - shift[{{ i }}] * shift[{{ j }}],
            count,
        ),
#endfor
#endfor
    );
}

fn combine_all(a: Totals, b: Totals) -> Totals {
    return Totals({{ each("combine(a[{0}], b[{0}])", columns) | join(", ") }});
}

const ENTRIES = WIDTH * WIDTH;

// For each lane: the matrix and then the means.
var<workgroup> wg_results: array<array<T, (ENTRIES + WIDTH) | 1u>, SIZE>;

fn publish(lane: u32, rows: vec2u, is_live: bool) {
    var totals = Totals({{ each("identity()", columns) | join(", ") }});
    for (var first = 0u; first < {{ "1u" if is_short else "params.fixed_length" }}; first += {{ held }}u) {
#if gather
        pick_rows(lane, first);
#endif
        if (is_live) { totals = combine_all(totals, moments_of(lane, rows.x + first, rows.y)); }
    }
#for i in range(width)
#for j in range(width)
#set low, high = [i, j] | sort
    wg_results[lane][{{ i * width + j }}] = covariance_of(totals[{{ high * (high + 1) // 2 + low }}], rows.y - rows.x);
#endfor
    wg_results[lane][ENTRIES + {{ i }}u] = mean_of(totals[{{ i * (i + 3) // 2 }}], rows.y - rows.x);
#endfor
}

## Stores the `len` results from `first` on of each lane.
#macro store(buffer, first, len)
#for t in range(len)
        {
            let at = lane + {{ t * size }}u;
            let segment = wg_segments[at / {{ len }}u];
            if (segment != NO_SEGMENT) { {{ buffer }}[segment * {{ len }}u + at % {{ len }}u - params.{{ buffer }}_base] = wg_results[at / {{ len }}u][{{ first }}u + at % {{ len }}u]; }
        }
#endfor
#endmacro

@compute @workgroup_size(SIZE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = params.first + id.x;
    let tile = tile_at(index);
    let ends = select(0u, tile.ends, index < params.count && in_window(tile));
    for (var n = 0u; n * (params.fixed_length + 1u) < params.tile_length; n++) {
        wg_segments[lane] = select(NO_SEGMENT, tile.first_end + n - 1u, n < ends);
        publish(lane, bounds(tile.first_end + n), n < ends);
        workgroupBarrier(); // The results are published.
        {{ store("results", 0, width * width) }}
        {{ store("means", width * width, width) }}
        workgroupBarrier(); // They have been stored.
    }
    report_indices();
}
