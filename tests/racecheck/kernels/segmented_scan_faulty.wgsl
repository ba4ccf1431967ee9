// A segmented inclusive scan of one workgroup's values, by doubling. A lane owns one slot.

const SIZE = 64u;

@group(0) @binding(0) var<storage, read> rows: array<u32>;
@group(0) @binding(1) var<storage, read_write> values: array<f32>;

var<workgroup> wg_rows: array<u32, SIZE>;
var<workgroup> wg_sums: array<f32, SIZE>;

@compute @workgroup_size(SIZE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let row = rows[id.x];
    var sum = values[id.x];
    wg_rows[lane] = row;
    wg_sums[lane] = sum;
    workgroupBarrier(); // The slots are filled.
    for (var back = 1u; back < SIZE; back *= 2u) {
        if (lane >= back && wg_rows[lane - back] == row) {
            sum += wg_sums[lane - back];
        }
        // FAULT: a lane may overwrite its slot before its neighbour has read it.
        wg_sums[lane] = sum;
        workgroupBarrier(); // The sums are published.
    }
    values[id.x] = sum;
}
