// The steps of a sparse pattern's transposition around the sort of its entries by column.
//
// KEYS comes first, and finds each entry's key and row. An entry that lies in no row gets a key after all
// columns. After the sort, OFFSETS searches the keys, and the last step puts each entry's row in its key's place.
//
// Launch: one lane an entry, or for OFFSETS one a column and one more; SIZE a workgroup.

#from "shared/search.jinja" import partition_point

const SIZE = {{ size }}u;

const KEYS = 0u;
const OFFSETS = 1u;

struct Params {
    // This dispatch's first lane, and the lanes of all.
    first: u32,
    count: u32,
    step: u32,
    rows: u32,
    columns: u32,
    entries: u32,
    // Whether the pattern's values are picked through `order`.
    is_reordered: u32,
}
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> offsets: array<u32>;
@group(0) @binding(2) var<storage, read> columns: array<u32>;
@group(0) @binding(3) var<storage, read> order: array<u32>;
@group(0) @binding(4) var<storage, read_write> keys: array<u32>;
@group(0) @binding(5) var<storage, read_write> places: array<u32>;
@group(0) @binding(6) var<storage, read_write> rows: array<u32>;
@group(0) @binding(7) var<storage, read_write> new_offsets: array<u32>;

@compute @workgroup_size(SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let at = params.first + id.x;
    if (at >= params.count) { return; }
    if (params.step == KEYS) {
        {{ partition_point("after", "1u", "params.rows", "offsets[probe] <= at") }}
        let is_in_row = (at >= offsets[0]) & (at < offsets[params.rows]);
        keys[at] = select(params.columns, min(columns[at], params.columns - 1u), is_in_row);
        places[at] = at;
        rows[at] = after - 1u;
    } else if (params.step == OFFSETS) {
        {{ partition_point("offset", "0u", "params.entries", "keys[probe] < at") }}
        new_offsets[at] = offset;
    } else {
        let place = places[at];
        keys[at] = rows[place];
        if (params.is_reordered != 0u) { places[at] = order[place]; }
    }
}
