// Householder reduction of a Hermitian matrix to tridiagonal form (sytrd, hetrd), from the lower triangle.
// shared/tridiagonalise.jinja says what a lane owns, and shared/band_memory.wgsl how it is launched.
//
// For divide and conquer it leaves the band scaled, or zeros if A is not finite, and writes the state.

#include "shared/band_memory.wgsl"
#if writes_state
#include "shared/member_state.wgsl"
#endif
#from "shared/dense.jinja" import prologue, reduce_status
#from "shared/tridiagonalise.jinja" import load_hermitian, tridiagonalise

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    {{ prologue() }}
    {{ load_hermitian() }}
    {{ tridiagonalise() }}

    let unscale = {{ "T(1)" if writes_state else "power_of_two(-shift) * nan_if_non_finite" }};
    var peak = 0u;
#for c in range(slots)
    if (live && column{{ c }} < {{ n }}u) {
        let column = column{{ c }};
        var band = vec2(wg_band[member][column].x, wg_band[member][min(column + 1u, {{ n - 1 }}u)].y) * unscale;
#if writes_state
        band = select(band, vec2<T>(0), non_finite);
#endif
        peak = max(peak, max(magnitude(band.x), magnitude(band.y)));
        put_diagonal(index, member, 0u, column, band.x);
        if (column + 1u < {{ n }}u) {
            put_off_diagonal(index, member, 0u, column, band.y);
            put_tau(index, member, 0u, column, tau{{ c }} * nan_if_non_finite);
        }
#for i in range(n)
        let vector{{ i }} = select(E(0), times(a{{ c }}_{{ i }}, scale{{ c }}), column < {{ i }}u);
        let near{{ i }} = select(select(vector{{ i }}, from_real(band.y), column + 1u == {{ i }}u), from_real(band.x), column == {{ i }}u);
        put_factors(index, member, {{ i }}u, column, select(near{{ i }}, E(nan_if_non_finite), non_finite));
#endfor
    }
#endfor
#if writes_state
    if (live && j == 0u) {
        put_state(index, member, 0u, FAILURE, select(0u, NON_FINITE_INPUT, non_finite));
        put_state(index, member, 0u, LARGEST, largest);
        {{ unroll("put_state(index, member, 0u, {0}, 0u);", ["PEAK", "LARGEST + 1u"]) }}
    }
#else
    {{ reduce_status("non_finite", "peak >= INFINITE") }}
#endif
}
