// What the tile kernels share: where a tile lies, how it reads rows and offsets, and what it
// does with a segment that ends in it. Offsets and indices are clamped, which sets a status bit.

#include "shared/segments.wgsl"
#include "shared/partial.wgsl"

@group(0) @binding(3) var<storage, read> values: array<{{ "Partial" if op == "weighted" else "T" }}>;
#if offsets
@group(0) @binding(4) var<storage, read> offsets: array<u32>;
@group(0) @binding(5) var<storage, read> splits: array<u32>;
#endif
#if gather
@group(0) @binding(6) var<storage, read> indices: array<u32>;
#endif
#if offsets or gather
@group(0) @binding(7) var<storage, read_write> status: atomic<u32>;
#endif
#if carries
@group(0) @binding(8) var<storage, read_write> carries: array<Carry>;
#endif
#if op == "weighted"
@group(0) @binding(11) var<storage, read> weights: array<T>;
#endif

struct Tile {
    first_row: u32,
    rows: u32,
    first_end: u32,
    ends: u32,
}

// The rows and the ends that come before a tile.
fn split(tile: u32) -> vec2u {
    let items = tile * params.tile_length;
#if offsets
    let ends = splits[tile];
    return vec2(min(items - min(ends, items), params.rows), ends);
#else
    // End 0 is left out here, so that tiles of whole segments have no segment over their edges.
    let closed = min(items / (params.fixed_length + 1u), params.ends - 1u);
    return vec2(min(items - closed, params.rows), closed + 1u);
#endif
}

fn tile_at(tile: u32) -> Tile {
    let start = split(tile);
    let end = split(tile + 1u);
    // These bounds matter only if the offsets decrease.
    let extent = min(max(end, start) - start, vec2(params.tile_length));
    return Tile(start.x, extent.x, start.y, extent.y);
}

fn in_window(tile: Tile) -> bool {
    return tile.first_row >= params.first_row && tile.first_row <= params.last_row
        && tile.first_end >= params.first_end && tile.first_end <= params.last_end;
}

fn report_offsets() {
#if offsets
    atomicOr(&status, OFFSETS_CLAMPED);
#endif
}

// Whether a tile has more ends than room, and so leaves some segments unwritten.
fn has_excess_ends(index: u32, tile: Tile) -> bool {
    return {{ "splits[index + 1u] - tile.first_end > tile.ends" if offsets else "false" }};
}

// The row before which an end stands, as given.
fn offset(end: u32) -> u32 {
    return {{ "offsets[end - params.offsets_base]" if offsets else "end * params.fixed_length" }};
}

// The first row and the row after the last of the segment that an end closes.
fn bounds(end: u32) -> vec2u {
    return vec2(select(offset(max(end, 1u) - 1u), 0u, end == 0u), offset(end));
}

// Such bounds within a tile, counted from its first row.
fn piece(tile: Tile, segment: vec2u) -> vec2u {
    return min(max(segment, vec2(tile.first_row)) - tile.first_row, vec2(tile.rows));
}

#if gather
// A branch for each index would make the loads wait for each other.
var<private> largest_index = 0u;

fn clamped_index(index: u32) -> u32 {
    largest_index = max(largest_index, index);
    return min(index, params.source_rows - 1u);
}

fn picked(position: u32) -> u32 {
    return clamped_index(indices[position - params.rows_base]);
}
#endif

// Follows a lane's loads.
fn report_indices() {
#if gather
    if (largest_index >= max(params.source_rows, 1u)) { atomicOr(&status, INDICES_CLAMPED); }
#endif
}

#if op == "weighted"
fn weight(position: u32) -> T {
    return weights[position - params.weights_base];
}

fn load(position: u32, column: u32) -> Partial {
    let strides = params.source_strides;
    return weight(position) * values[picked(position) * strides.x + column * strides.y - params.source_base];
}
#else
fn load(position: u32, column: u32) -> Partial {
#if gather
    let row = picked(position);
    let at = row * WIDTH;
#else
    let row = position;
    let at = row * WIDTH - params.rows_base;
#endif
#if op == "covariance"
    let pair = coordinates(column);
    let point = vec2(values[at + pair.x], values[at + pair.y]);
    // A lone row deviates by zero, unless it is not finite.
    let finite = max(magnitude(point.x), magnitude(point.y)) < INFINITE;
#if has_weights
    let weight = values[at + WIDTH - 1u];
    let counts = magnitude(weight) >> FRACTION != 0u;
    // A negative weight, or one that is not finite, makes the mean NaN too.
    let is_valid = word_of(weight) < INFINITE;
    let moment = select(nan(), T(0), finite & is_valid);
    return Partial(select(vec2(nan()), point, is_valid), vec2<T>(0), moment, u32(counts), select(T(1), weight, is_valid), T(0));
#else
    return Partial(point, vec2<T>(0), select(nan(), T(0), finite), 1u);
#endif
#else
    return single(values[at + column], row);
#endif
}
#endif

fn length_of(segment: vec2u) -> u32 {
    let last = min(segment.y, params.rows);
    return last - min(segment.x, last);
}

// Takes the tile's part of the segment that its first end closes. If the segment began in an earlier
// tile, the part is handed on.
fn close_first(index: u32, tile: Tile, segment: vec2u, column: u32, part: Partial) {
    let length = length_of(segment);
#if carries
    let carry = &carries[index * COLUMNS + column];
    let pending = tile.first_end > 0u && segment.x < tile.first_row;
    (*carry).head = part;
    (*carry).segment = select(COMPLETE, tile.first_end - 1u, pending);
    (*carry).length = length;
    if (pending) { return; }
#endif
    if (tile.first_end > 0u) { finish(tile.first_end - 1u, column, part, length); }
}

#if carries
// Hands on the part of the segment that is still open at the tile's end.
fn leave_open(index: u32, tile: Tile, column: u32, part: Partial) {
    let carry = &carries[index * COLUMNS + column];
    (*carry).tail = part;
    if (tile.ends == 0u) { (*carry).segment = OPEN; }
}
#endif
