// Householder QR with column pivoting (geqp3).
//
// Lanes own columns of the workspace. Below A it has a row of their sums of squares, which are found anew at each
// step and so never need downdating, and a row of their numbers.
//
// Launch: MEMBERS × LANES lanes a workgroup, of which one is 1.

#include "shared/workspace.wgsl"
#include "shared/workspace_reflectors.wgsl"

const M = {{ m }}u;
const N = {{ n }}u;
const SQUARES = M;
const NUMBERS = M + 1u;

fn measure_column(top: u32, j: u32) {
    var sum = T(0);
    for (var i = top; i < M; i++) { sum += squared(entry_at(i, j)); }
    set_entry(SQUARES, j, from_real(sum));
}

// Brings the first of the longest columns from k on to place k.
fn pivot(k: u32) {
    var longest = k;
    for (var j = k + 1u; j < N; j++) {
        longest = select(longest, j, re(entry_at(SQUARES, j)) > re(entry_at(SQUARES, longest)));
    }
    synchronise();
    for (var i = own_lane; i <= NUMBERS; i += LANES) { swap_entries(vec2(i, k), vec2(i, longest)); }
    synchronise();
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = enter_workspace(group.x, lane);
    if (index >= params.count) { return; }
    let largest = load_workspace(index, 0u);
    let non_finite = largest >= INFINITE;
    // This leaves room for the sum of 2¹⁶ squares.
    let shift = select(shift_to(SCALED - 2i, largest), 0i, non_finite);
    shift_workspace(0u, shift);
    for (var j = own_lane; j < N; j += LANES) {
        measure_column(0u, j);
        set_entry(NUMBERS, j, from_real(T(j)));
    }
    synchronise();

    for (var k = 0u; k < min(M, N) && !non_finite; k++) {
        pivot(k);
        let tau = make_reflector(vec2(k, M), k);
        for (var j = k + 1u + own_lane; j < N; j += LANES) {
            reflect_column(vec2(k, M), k, tau, j);
            measure_column(k + 1u, j);
        }
        if (own_lane == 0u) { set_entry(SQUARES, k, tau); }
        synchronise();
    }

    var peak = 0u;
    for (var at = own_lane; at < M * N; at += LANES) {
        let x = entry_at(at / N, at % N) * select(T(1), power_of_two(-shift), at / N <= at % N);
        peak = max(peak, largest_part(x));
        put_factors(index, 0u, at / N, at % N, select(x, E(nan()), non_finite));
    }
    for (var j = own_lane; j < N; j += LANES) {
        put_permutation(index, 0u, 0u, j, i32(re(entry_at(NUMBERS, j))));
        if (j < M) { put_tau(index, 0u, 0u, j, select(entry_at(SQUARES, j), E(nan()), non_finite)); }
    }
    let overflowed = agreed_max(peak) >= INFINITE;
    if (own_lane == 0u) { put_status(index, 0u, 0u, 0u, status_of(non_finite, overflowed, 0i)); }
}
