// Step k of the reduction of a whole Hermitian matrix to tridiagonal form (sytd2), in one pass over the rows after k.
// It makes the last step's update A −= v·pᴴ + p·vᴴ − conj(τ)·(vᴴ·p)·v·vᴴ, and multiplies the result by its own column k,
// from which its v and its p = τ·A·v follow. `pending` holds those two, by the parity of the step that reads them. The
// lower triangle becomes LAPACK's packed form.
//
// Where a kernel in registers takes over, it only makes the update, from row and column k on, into `rest`.
//
// A workgroup takes a strip of ROWS rows, and makes the reflector for itself. Lanes take turns at the columns.
//
// Launch: one workgroup for each member and strip, and at least one a member.

#include "shared/views.wgsl"
#include "shared/merge.wgsl"
#include "shared/reflector.wgsl"

const ROWS = {{ rows }}u;

// For each row of the strip and then for row k: the last v and p, and the entry in column k + 1.
var<workgroup> wg_pending: array<Two, ROWS + 1u>;
var<workgroup> wg_heads: array<E, ROWS + 1u>;
// The strip's part of column k.
var<workgroup> wg_column: array<E, ROWS>;

// Entry i of the last v and p.
fn last_vectors(index: u32, i: u32) -> Two {
    let row = params.step % 2u * 2u;
    return select(Two(0), Two(get_pending(index, row, i), get_pending(index, row + 1u, i)), params.step > 0u);
}

// The same for a column, whose p takes the last term of the update, with both conjugated.
fn for_column(pending: Two, correction: T) -> Two {
    return Two(conj(first_of(pending)), conj(second_of(pending) - correction * first_of(pending)));
}

fn updated(entry: E, row: Two, column: Two) -> E {
    return minus_times(minus_times(entry, first_of(row), second_of(column)), second_of(row), first_of(column));
}

// Gives conj(τ)·vᴴ·p, and publishes wg_pending.
fn find_correction(index: u32, lane: u32, top: u32) -> T {
    let k = params.step;
    var tau = E(0);
    if (k > 0u) { tau = get_tau(index, 0u, k - 1u); }
    if (lane <= ROWS) { wg_pending[lane] = last_vectors(index, select(min(top + lane, params.order - 1u), k, lane == ROWS)); }
    var sum = E(0);
    for (var i = k + lane; i < params.order; i += SIZE) {
        let pending = last_vectors(index, i);
        sum = plus_times(sum, conj(first_of(pending)), second_of(pending));
    }
    offer(lane, 0u, sum);
    merge_lanes(lane, 1u, false);
    return re(times(conj(tau), wg_totals[0][0]));
}

#if hands_over
@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = group_of(group) / params.strips;
    let k = params.step;
    let top = k + group_of(group) % params.strips * ROWS;
    let correction = find_correction(index, lane, top);
    for (var j = k + lane; j < params.order; j += SIZE) {
        let column = for_column(last_vectors(index, j), correction);
        for (var i = top; i < min(top + ROWS, params.order); i++) {
            put_rest(index, i - k, j - k, updated(get_a(index, i, j), wg_pending[i - top], column));
        }
    }
}
#else
// Updates the strip, and merges its products with column k below the head, and that column's squares.
fn update_and_multiply(index: u32, lane: u32, top: u32, correction: T) {
    let k = params.step;
    {{ unroll("var sum{0} = E(0);", rows + 1) }}
    for (var j = k + 1u + lane; j < params.order; j += SIZE) {
        {{ unroll("let old{0} = get_a(index, min(top + {0}u, params.order - 1u), j);", rows) }}
        let column = for_column(last_vectors(index, j), correction);
        let x = conj(updated(get_a(index, k, j), wg_pending[ROWS], column));
        {{ unroll("let entry{0} = updated(old{0}, wg_pending[{0}], column);", rows) }}
        {{ unroll("if (top + {0}u < params.order) { put_a(index, top + {0}u, j, entry{0}); }", rows) }}
        if (j - top < ROWS) { wg_column[j - top] = x; }
        if (j == k + 1u) {
            {{ unroll("wg_heads[{0}] = entry{0};", rows) }}
            wg_heads[ROWS] = x;
        }
        let below = select(x, E(0), j == k + 1u);
        {{ unroll("sum{0} = plus_times(sum{0}, entry{0}, below);", rows) }}
        sum{{ rows }} += from_real(squared(below));
    }
    {{ unroll("offer(lane, {0}u, sum{0});", rows + 1) }}
    merge_lanes(lane, ROWS + 1u, false);
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = group_of(group) / params.strips;
    let k = params.step;
    let top = k + 1u + group_of(group) % params.strips * ROWS;
    let i = top + lane;
    var diagonal = E(0);
    if (i == k + 1u) { diagonal = get_a(index, k, k); }
    let correction = find_correction(index, lane, top);
    update_and_multiply(index, lane, top, correction);
    if (i == k + 1u) {
        put_a(index, k, k, from_real(re(updated(diagonal, wg_pending[ROWS], for_column(wg_pending[ROWS], correction)))));
    }
    if (lane >= ROWS || i >= params.order) { return; }
    let h = reflector(wg_heads[ROWS], re(wg_totals[0][ROWS]), guard_of(false));
    let v = select(times(wg_column[lane], h.scale), from_real(T(1)), i == k + 1u);
    put_pending(index, ~k % 2u * 2u, i, v);
    put_pending(index, ~k % 2u * 2u + 1u, i, times(h.tau, plus_times(wg_heads[lane], h.scale, wg_totals[0][lane])));
    put_a(index, i, k, select(v, from_real(h.beta), i == k + 1u));
    if (i == k + 1u) { put_tau(index, 0u, k, h.tau); }
}
#endif
