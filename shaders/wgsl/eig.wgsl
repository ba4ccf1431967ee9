// The Schur form of a general matrix, and its eigenvalues and eigenvectors (gees, geev).
//
// The workspace has Z, if anything is wanted of it, above the matrix H, so that a reflector from the right treats
// both as one. Lanes own the columns for a reflector from the left, and the rows for one from the right.
//
// Launch: MEMBERS × LANES lanes a workgroup, of which one is 1.

#include "shared/workspace.wgsl"
#include "shared/workspace_reflectors.wgsl"

const N = {{ n }}u;
// The row at which H begins.
const TOP = {{ 0 if wanted == "Values" else n }}u;
// H is scaled so that its largest entry is at 2^GENERAL, which leaves room for the growth of an eigenvector.
const GENERAL = {{ 20 if scalar == "f32" else 200 }}i;
const ULP = T({{ "0x1p-23" if scalar == "f32" else "0x1p-52" }});

fn h(i: u32, j: u32) -> E {
    return entry_at(TOP + i, j);
}

fn set_h(i: u32, j: u32, x: E) {
    set_entry(TOP + i, j, x);
}

// H has been scaled by 2^shift. `largest` is the largest magnitude in A.
struct Form {
    largest: u32,
    shift: i32,
    converged: bool,
}

#include "shared/balance.wgsl"
#include "shared/francis.wgsl"
#if wanted != "Schur"
#include "shared/eigenpairs.wgsl"
#endif

// Makes H upper Hessenberg (gehrd).
fn reduce() {
    for (var k = 0u; k + 2u < N; k++) {
        let rows = vec2(TOP + k + 1u, TOP + N);
        let tau = make_reflector(rows, k);
        for (var j = k + 1u + own_lane; j < N; j += LANES) { reflect_column(rows, k, tau, j); }
        synchronise();
        for (var i = own_lane; i < TOP + N; i += LANES) {
            var sum = entry_at(i, k + 1u);
            for (var j = k + 2u; j < N; j++) { sum = plus_times(sum, entry_at(i, j), h(j, k)); }
            let step = times(sum, tau);
            set_entry(i, k + 1u, entry_at(i, k + 1u) - step);
            for (var j = k + 2u; j < N; j++) { set_entry(i, j, minus_times(entry_at(i, j), step, conj(h(j, k)))); }
        }
        synchronise();
        for (var i = k + 2u + own_lane; i < N; i += LANES) { set_h(i, k, E(0)); }
    }
    synchronise();
}

fn find_form(index: u32, scales: bool) -> Form {
#if wanted != "Values"
    for (var at = own_lane; at < N * PITCH; at += LANES) {
        set_entry(at / PITCH, at % PITCH, from_real(T(at / PITCH == at % PITCH)));
    }
#endif
    let largest = load_workspace(index, TOP);
    let shift = shift_to(GENERAL, balance(scales));
    shift_workspace(TOP, shift);
    reduce();
    return Form(largest, shift, iterate());
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = enter_workspace(group.x, lane);
    if (index >= params.count) { return; }
    var form = Form(0u, 0i, false);
#if wanted == "Vectors"
    // The scales of balancing can ruin the vectors of a nearly triangular matrix, which is then solved without them.
    for (var turn = 0u; turn < 2u; turn++) {
        form = find_form(index, turn == 0u);
        find_vectors();
        if (turn > 0u || agreed_max(u32(scaling_cost_accuracy(index, form))) == 0u) { break; }
        synchronise();
    }
#else
    form = find_form(index, true);
#endif
    let shift = form.shift;
    let non_finite = form.largest >= INFINITE;
    let failed = non_finite || !form.converged;

#if wanted == "Schur"
    var peak = 0u;
    for (var at = own_lane; at < N * N; at += LANES) {
        let x = h(at / N, at % N) * power_of_two(-shift);
        peak = max(peak, largest_part(x));
        put_t(index, 0u, at / N, at % N, select(x, E(nan()), failed));
        put_z(index, 0u, at / N, at % N, select(entry_at(at / N, at % N), E(nan()), failed));
    }
#else
    let peak = write_values(index, -shift, failed);
#endif
#if wanted == "Vectors"
    write_vectors(index, failed);
#endif
    let overflowed = agreed_max(peak) >= INFINITE;
    if (own_lane == 0u) { put_status(index, 0u, 0u, 0u, status_of(non_finite, overflowed, i32(!form.converged))); }
}
