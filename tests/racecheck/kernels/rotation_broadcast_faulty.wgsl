// One round of Jacobi rotations on the columns of an N×N matrix, and then its squared norm.
// A lane owns one row. Even lanes also find the rotation of their pair of columns.

const N = 16u;

@group(0) @binding(0) var<storage, read_write> matrices: array<array<array<f32, N>, N>>;
@group(0) @binding(1) var<storage, read_write> norms: array<f32>;

// First each pair's cosine and sine, and then each row's sum of squares.
var<workgroup> wg_slots: array<f32, N>;

@compute @workgroup_size(N)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let a = &matrices[group.x];
    var row = (*a)[lane];
    if (lane % 2u == 0u) {
        let angle = 0.5 * atan2(2.0 * row[lane + 1u], (*a)[lane + 1u][lane + 1u] - row[lane]);
        wg_slots[lane] = cos(angle);
        wg_slots[lane + 1u] = sin(angle);
    }
    workgroupBarrier(); // The rotations are published.
    var squares = 0.0;
    for (var p = 0u; p < N; p += 2u) {
        let turn = vec2(wg_slots[p], wg_slots[p + 1u]);
        let pair = mat2x2(turn, vec2(-turn.y, turn.x)) * vec2(row[p], row[p + 1u]);
        row[p] = pair.x;
        row[p + 1u] = pair.y;
        squares += dot(pair, pair);
    }
    // FAULT: a lane may reuse its slot while others still read a rotation from it.
    wg_slots[lane] = squares;
    storageBarrier(); // The diagonal has been read.
    (*a)[lane] = row;
    workgroupBarrier(); // The sums are published.
    if (lane == 0u) {
        var total = 0.0;
        for (var i = 0u; i < N; i++) { total += wg_slots[i]; }
        norms[group.x] = total;
    }
}
