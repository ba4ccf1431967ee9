// Householder QR of tall matrices of few columns, into LAPACK's packed form (geqrf). For the SVD it writes R apart,
// as that of the matrix at the scale of shared/condensed.wgsl, and the state in the place of a status.
//
// Lanes own rows, as shared/tall.wgsl says.
//
// Launch: MEMBERS × LANES lanes a workgroup.

#include "shared/views.wgsl"
#include "shared/range.wgsl"
#include "shared/tall.wgsl"
#if singular
#include "shared/condensed.wgsl"
#endif
#from "shared/tall.jinja" import declare_heads, find_rows, load_rows, reflect_rows, scale_columns, store_rows
#set top_slots = (n + lanes - 1) // lanes

{{ declare_heads(n) }}

#macro store_row_of_r(k)
    if (leads) {
        {{ unroll("put_r(own.index, {0}u, {1}u, E(0));", [k], k) }}
        {{ unroll("put_r(own.index, {0}u, {1}u, shifted_entry(r{0}_{1}, common_shift - shift{1}) + guard.y);", [k], range(k, n)) }}
    }
#endmacro

## Scales R back, and stores the status.
#macro finish_r()
    var peak = 0u;
#for c in range(n)
    let unscale{{ c }} = power_of_two(-shift{{ c }}) + guard.y;
#for r in range(c // lanes + 1)
    a{{ c }}_{{ r }} *= select(T(1), unscale{{ c }}, j + {{ r * lanes }}u <= {{ c }}u);
    peak = max(peak, largest_part(a{{ c }}_{{ r }}));
#endfor
#endfor
    offer_word(lane, 0u, peak);
    merge_lanes(lane, 1u, true);
    if (leads) { put_status(own.index, 0u, 0u, status_of(non_finite, total_word(member, 0u) >= INFINITE, 0i)); }
#endmacro

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    {{ find_rows() }}
    {{ load_rows("a", n) }}
    {{ scale_columns() }}
    let guard = guard_of(non_finite);
#if singular
    let common_shift = shift_to(CONDENSED, largest);
    if (leads) {
        put_state(own.index, 0u, FAILURE, select(0u, NON_FINITE_INPUT, non_finite));
        put_state(own.index, 0u, LARGEST, largest);
        {{ unroll("put_state(own.index, 0u, {0}, 0u);", ["PEAK", "LARGEST + 1u"]) }}
    }
#endif

    {{ unroll("var tau{0} = E(0);", top_slots) }}
#for k in range(n)
    {{ reflect_rows(k, n, "guard") }}
    tau{{ k // lanes }} = select(tau{{ k // lanes }}, h{{ k }}.tau, j == {{ k % lanes }}u);
    {{ store_row_of_r(k) if singular }}
#endfor

    {{ finish_r() if not singular }}
#if packs
#if in_place and staged
    storageBarrier(); // All rows have been read.
#endif
#for r in range(top_slots)
    if (j + {{ r * lanes }}u < min({{ n }}u, own.end)) { put_tau(own.index, 0u, j + {{ r * lanes }}u, tau{{ r }}); }
#endfor
#call(r) store_rows("factors")
        {{ unroll("let out{0} = a{0}_{1};", n, [r]) }}
#endcall
#endif
}
